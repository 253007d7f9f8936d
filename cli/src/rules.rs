//! Which tensor gets which codec.

use ndpress::format::Choice;
use ndpress::{Coder, Context, DType, TensorInfo};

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
}

/// Matches a tensor's name or its full name. `*` also matches `/` and `.`.
pub struct Pattern {
    text: String,
    /// `None` for text that is no glob, and can only be a name.
    glob: Option<glob::Pattern>,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), glob: glob::Pattern::new(text).ok() }
    }

    pub fn matches(&self, tensor: &TensorInfo) -> bool {
        let matches = |name: &str| name == self.text || self.glob.as_ref().is_some_and(|glob| glob.matches(name));
        matches(&tensor.name) || matches(&tensor.full_name())
    }

    /// A pattern that matches nothing is most likely mistyped.
    fn check(&self, tensors: &[TensorInfo]) -> Result<(), Failure> {
        if tensors.iter().any(|tensor| self.matches(tensor)) {
            return Ok(());
        }
        Err(Failure::usage(format!("no tensor matches {:?}; `ndpress info` lists the names", self.text)))
    }
}

/// The rules, ready to be applied.
pub struct Chooser {
    codec: Option<Coder>,
    rules: Vec<(Pattern, Coder)>,
    only: Vec<Pattern>,
}

impl Rules {
    /// `default` is the codec to use if none is named.
    pub fn resolve(&self, context: &Context, only: &[String], default: Option<&str>) -> Result<Chooser, Failure> {
        let name = self.codec.as_deref().or(default);
        if name.is_none() && !self.settings.is_empty() {
            return Err(Failure::usage("--set needs --codec"));
        }
        let rule = |rule: &String| {
            let malformed =
                || Failure::usage(format!("the rule {rule:?} must have the form GLOB=CODEC[,KEY=VALUE]..."));
            let (glob, codec) = rule.split_once('=').ok_or_else(malformed)?;
            let mut parts = codec.split(',');
            Ok((Pattern::new(glob), coder(context, parts.next().unwrap_or_default(), parts)?))
        };
        Ok(Chooser {
            codec: name.map(|name| coder(context, name, self.settings.iter().map(String::as_str))).transpose()?,
            rules: self.rules.iter().map(rule).collect::<Result<_, Failure>>()?,
            only: only.iter().map(|glob| Pattern::new(glob)).collect(),
        })
    }
}

/// A codec with options of the form KEY=VALUE. One that lacks an option that it needs is refused.
pub fn coder<'a>(context: &Context, name: &str, settings: impl IntoIterator<Item = &'a str>) -> Result<Coder, Failure> {
    let mut coder = context.codec(name).map_err(Failure::usage)?;
    for setting in settings {
        let (key, value) = setting
            .split_once('=')
            .ok_or_else(|| Failure::usage(format!("the option {setting:?} must have the form KEY=VALUE")))?;
        coder.set(key, value).map_err(Failure::usage)?;
    }
    coder.bound(DType::Float32, &[0]).map_err(Failure::usage)?;
    Ok(coder)
}

impl Chooser {
    pub fn check(&self, tensors: &[TensorInfo]) -> Result<(), Failure> {
        self.only
            .iter()
            .chain(self.rules.iter().map(|(pattern, _)| pattern))
            .try_for_each(|pattern| pattern.check(tensors))
    }

    pub fn coders(&self) -> impl Iterator<Item = &Coder> {
        self.codec.iter().chain(self.rules.iter().map(|(_, coder)| coder))
    }

    /// Whether `--only` lets the tensor through.
    pub fn selects(&self, tensor: &TensorInfo) -> bool {
        self.only.is_empty() || self.only.iter().any(|pattern| pattern.matches(tensor))
    }

    pub fn choose(&self, tensor: &TensorInfo) -> Choice {
        let rule = self.rules.iter().find(|(pattern, _)| pattern.matches(tensor)).map(|(_, coder)| coder);
        rule.or(self.codec.as_ref().filter(|_| self.selects(tensor))).cloned().map_or(Choice::Keep, Choice::Codec)
    }
}
