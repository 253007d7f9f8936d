//! DL4J's model archive: a zip file with the network's description, its parameters and the optimizer's state.

use super::encoder::{self, Container};
use super::scan::locate_with;
use super::stream;
use crate::error::{Result, ensure, error};
use crate::foreign::contents::Contents;
use crate::foreign::handler::Handler;
use crate::foreign::probe::Probe;
use crate::io::Sink;
use crate::io::zip::{self, ZipEntry, ZipSink};
use crate::limits::MAX_TEXT_BYTES;

pub(crate) const HANDLER: Handler = Handler {
    sniff: zip::sniff,
    confirm: |probe| probe.is_zip_with(|zip| Ok(zip.has(|name| name == CONFIGURATION)), |name| name == CONFIGURATION),
    checksummed: true,
    describes_model: true,
    is_optimizer_state: |tensor| tensor.name == UPDATER_STATE,
    encoder: Some(|sink, options| {
        let model = Model { zip: ZipSink::new(sink, &[])?, configuration: None, has_parameters: false };
        Ok(encoder::new(stream::WIRE, model, options))
    }),
    writer_options: &["era"],
    ..Handler::new("dl4j", scan)
};

/// The entry, and the key of the metadata that has its text.
const CONFIGURATION: &str = "configuration.json";
const NO_PARAMETERS: &str = "noParams.marker";
const UPDATER_STATE: &str = "updaterState";
const SUFFIX: &str = ".bin";

fn scan(probe: &Probe<'_>) -> Result<Contents> {
    let context = probe.context;
    let mut contents = Contents::of_zip(probe.zip()?);
    ensure!(
        probe.zip()?.has(|name| name == CONFIGURATION),
        Corrupt,
        "the zip file is no DL4J model: it has no {CONFIGURATION}"
    );
    for part in &mut contents.parts {
        let (entry, len) = (part.name(), part.source.len().unwrap_or(0));
        if let Some(name) = entry.strip_suffix(SUFFIX).filter(|name| Model::NAMES.contains(name)) {
            if len > 0 {
                let (located, _) = locate_with(stream::locate, name, &part.source, 0, context)?;
                part.tensors.push(located.within(&probe.budget)?);
            }
        } else if entry == CONFIGURATION
            && len < (MAX_TEXT_BYTES - CONFIGURATION.len()) as u64
            && let Ok(text) = str::from_utf8(&part.source.load(0, len, &context.runtime())?)
        {
            contents.metadata.push((CONFIGURATION.to_owned(), text.to_owned()));
        } else if entry != NO_PARAMETERS {
            contents.extras.push(format!("the zip entry {entry:?}"));
        }
    }
    Ok(contents)
}

struct Model {
    zip: ZipSink,
    configuration: Option<String>,
    has_parameters: bool,
}

impl Model {
    fn start_entry(&mut self, name: String, len: usize) -> Result<()> {
        self.zip.start(&ZipEntry { name, size: len as u64, deflated: true, modified: (0, 0), mode: 0 })
    }
}

impl Container for Model {
    const NAMES: &[&str] = &["coefficients", UPDATER_STATE];
    const MAY_BE_EMPTY: bool = true;

    fn metadata(&mut self, key: &str, value: &str) -> Result<bool> {
        if key == CONFIGURATION {
            self.configuration = Some(value.to_owned());
        }
        Ok(key == CONFIGURATION)
    }

    fn start(&mut self, place: usize, len: usize) -> Result<()> {
        self.has_parameters |= place == 0;
        self.start_entry(format!("{}{SUFFIX}", Self::NAMES[place]), len)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.zip.put(bytes)
    }

    fn finish(mut self) -> Result<Sink> {
        let missing =
            || error!(InvalidState, "a DL4J model needs the network's description: set the metadata {CONFIGURATION}");
        let configuration = self.configuration.take().ok_or_else(missing)?;
        if !self.has_parameters {
            self.start(0, 0)?;
            self.start_entry(NO_PARAMETERS.to_owned(), 0)?;
        }
        self.start_entry(CONFIGURATION.to_owned(), configuration.len())?;
        self.zip.put(configuration.as_bytes())?;
        self.zip.finish()
    }
}
