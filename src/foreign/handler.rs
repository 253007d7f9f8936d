//! All that ndpress knows of a foreign format.

use super::contents::Contents;
use super::encoder::NewEncoder;
use super::probe::Probe;
use crate::error::Result;
use crate::tensor::TensorInfo;

/// One foreign format. Start from [`Handler::new`], and set what differs.
pub(crate) struct Handler {
    /// The value of the option `format`.
    pub name: &'static str,
    /// The extensions of its files, in lower case. If it has an encoder, they choose it for an output.
    pub extensions: &'static [&'static str],
    /// Those of the extensions that files of all kinds have, so that they promise nothing about the content.
    pub vague_extensions: &'static [&'static str],
    /// Whether a file that starts with these bytes (64, unless it is shorter) may be of this format.
    pub sniff: fn(&[u8]) -> bool,
    /// Settles it, for formats whose first bytes do not. A damaged file of this format should pass.
    pub confirm: fn(&Probe<'_>) -> Result<bool>,
    /// Whether a file that passes both is surely of this format, and so is damaged if it cannot be scanned.
    pub has_signature: bool,
    /// Finds the tensors. It checks every size against the file's length, and reads no more than it must.
    pub scan: fn(&Probe<'_>) -> Result<Contents>,
    /// Whether `confirm` and `scan` read only a header and need no length. Otherwise a pipe is spooled first.
    pub one_pass: bool,
    /// Refuses a pipe that was read in one pass, now that its length is known.
    pub check_piped_len: fn(&Probe<'_>, u64) -> Result<()>,
    /// Lists the tensors from the bytes before the first of them, so that salvage can name those that are lost.
    pub list_from_header: Option<fn(&Probe<'_>) -> Result<Contents>>,
    /// Whether its files have checksums.
    pub checksummed: bool,
    /// Whether its files describe a model beyond the tensors and the metadata, which `convert` would drop.
    pub describes_model: bool,
    /// Whether its tensors stand back in a folder that also has others: they leave their names to those, and are
    /// converted or rounded only if named. So it is for each format that release 0.1 took as plain bytes, whose users
    /// rely on that.
    pub secondary: bool,
    /// Whether a tensor is an optimizer's state. Rounding that spoils training, so it needs to be asked for.
    pub is_optimizer_state: fn(&TensorInfo) -> bool,
    /// `None` if the format is only read.
    pub encoder: Option<NewEncoder>,
    /// The writer's options that only some formats have, and that apply to this one.
    pub writer_options: &'static [&'static str],
    /// Whether salvage may write this many tensors in this format, only because the output has its extension.
    pub suits_salvage: fn(usize) -> bool,
}

impl Handler {
    /// A format that is only read, only when it is asked for, and has nothing special.
    pub(super) const fn new(name: &'static str, scan: fn(&Probe<'_>) -> Result<Contents>) -> Self {
        Self {
            name,
            extensions: &[],
            vague_extensions: &[],
            sniff: |_| false,
            confirm: |_| Ok(true),
            has_signature: true,
            scan,
            one_pass: false,
            check_piped_len: |_, _| Ok(()),
            list_from_header: None,
            checksummed: false,
            describes_model: false,
            secondary: false,
            is_optimizer_state: |_| false,
            encoder: None,
            writer_options: &[],
            suits_salvage: |_| false,
        }
    }
}
