//! The flags that give each tensor its codec.

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct Rules {
    /// The codec; `ndpress codecs` lists them. A tensor whose type it does not take is kept exactly [default: EXACT]
    #[arg(long, value_name = "NAME")]
    codec: Option<String>,
    /// An option of --codec
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// A codec for the tensors that match, ahead of --codec. The first rule that matches counts
    #[arg(long = "rule", value_name = "GLOB=CODEC[,KEY=VALUE]...")]
    rules: Vec<String>,
    /// Keep tensors with fewer dimensions exact, unless a rule matches them. With 2, that is norms and biases
    #[arg(long, value_name = "N")]
    min_rank: Option<usize>,
}

impl Rules {
    /// The task's options that these flags stand for. `default` is the codec that `--set` means if none is named.
    pub fn options(&self, default: Option<&str>) -> Result<Vec<(&'static str, Option<String>)>, Failure> {
        let codec = match (&self.codec, default) {
            (None, _) if self.settings.is_empty() => None,
            (None, None) => return Err(Failure::usage("--set needs --codec")),
            (name, _) => name.as_deref().or(default),
        };
        let with_settings =
            |name: &str| self.settings.iter().fold(name.to_owned(), |text, setting| text + "," + setting);
        let mut options =
            vec![("codec", codec.map(with_settings)), ("min_rank", self.min_rank.map(|rank| rank.to_string()))];
        options.extend(self.rules.iter().map(|rule| ("rule", Some(rule.clone()))));
        Ok(options)
    }
}
