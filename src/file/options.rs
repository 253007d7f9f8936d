//! The settings of a reader and of a writer.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::base_list::BaseList;
use super::format::Format;
use super::pattern::Pattern;
use crate::codec::record::Era;
use crate::context::Context;
use crate::error::{Result, error};
use crate::foreign::EncoderOptions;
use crate::io::SinkOptions;
use crate::tensor::{Observer, Progress};

/// How to open a [`Reader`](crate::Reader).
#[derive(Clone)]
pub struct ReadOptions {
    pub(crate) context: Context,
    pub(crate) format: Option<Format>,
    pub(crate) one_pass: bool,
    pub(crate) salvage: bool,
    pub(crate) any_file: bool,
    pub(crate) skip_unreadable: bool,
    pub(crate) exclude: Vec<Pattern>,
    pub(crate) bases: BaseList,
    pub(crate) observer: Option<Observer>,
}

impl ReadOptions {
    /// The defaults, with the codecs, threads and `max_bytes` of `context`.
    pub fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            format: None,
            one_pass: false,
            salvage: false,
            any_file: false,
            skip_unreadable: false,
            exclude: Vec::new(),
            bases: BaseList::default(),
            observer: None,
        }
    }

    /// Sets an option.
    ///
    /// | key | values |
    /// | --- | --- |
    /// | `format` | one of [`formats`](crate::format::formats), or `auto` (default) to tell it from the content |
    /// | `one_pass` | `true` reads a stream as it arrives, through [`Reader::next_tensor`](crate::Reader::next_tensor). By default it is first copied to an unnamed temporary file |
    /// | `salvage` | `true` opens an archive that is unfinished, cut or damaged, with the tensors that are left |
    /// | `any_file` | `true` opens a file of no known format as plain bytes, for [`compress`](crate::format::compress). A damaged tensor file is still refused |
    /// | `skip_unreadable` | `true` leaves out of a folder, with a warning, what cannot be read or is still being written. That suits a base |
    /// | `exclude` | a glob for the files and folders to leave out of a folder, by path or by name. Each call adds one |
    /// | `base` | the path of a [base](Self::add_base), which is opened at once. Each call adds one |
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            "format" => self.format = format(value)?,
            "one_pass" => self.one_pass = flag(key, value)?,
            "exclude" => self.exclude.push(Pattern::for_paths(value)),
            "base" => self.bases.add_path(value.as_ref(), &self.context)?,
            "any_file" => self.any_file = flag(key, value)?,
            "skip_unreadable" => self.skip_unreadable = flag(key, value)?,
            "salvage" => self.salvage = flag(key, value)?,
            _ => {
                return Err(error!(
                    NotFound,
                    "a reader has no option {key:?}; its options are format, one_pass, salvage, any_file, \
                     skip_unreadable, exclude, base"
                ));
            }
        }
        Ok(())
    }

    /// [`set`](Self::set), for chaining.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        self.set(key, value)?;
        Ok(self)
    }

    /// Calls `observer` about once a MiB, on the thread that reads. `Break` cancels that read.
    #[must_use]
    pub fn with_progress(self, observer: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }
}

/// How to create a [`Writer`](crate::Writer).
#[derive(Clone)]
pub struct WriteOptions {
    pub(crate) context: Context,
    pub(crate) format: Option<Format>,
    pub(crate) append: bool,
    pub(crate) overwrite: bool,
    pub(crate) sync: bool,
    pub(crate) deflate: bool,
    pub(crate) era: Era,
    pub(crate) bases: BaseList,
    pub(crate) deduplicate: bool,
    pub(crate) observer: Option<Observer>,
}

impl WriteOptions {
    /// The defaults, with the threads of `context`.
    pub fn new(context: &Context) -> Self {
        let context = context.clone();
        Self {
            context,
            format: None,
            append: false,
            overwrite: true,
            sync: true,
            deflate: false,
            era: Era::C,
            bases: BaseList::default(),
            deduplicate: false,
            observer: None,
        }
    }

    /// Sets an option.
    ///
    /// | key | values |
    /// | --- | --- |
    /// | `format` | one of [`formats`](crate::format::formats), or `auto` (default): by the path's extension, or else `ndp` |
    /// | `append` | `true` adds to the archive at the path, finished or not, or starts one |
    /// | `overwrite` | `false` refuses to replace an existing file; default `true` |
    /// | `sync` | `false` lets `finish` return before the file is on disk; default `true` |
    /// | `deflate` | `true` writes `.npz` as `savez_compressed` does |
    /// | `era` | for ND4J's streams: `a` (up to 1.0.0-beta), `b` (beta2, beta3) or `c` (default; from beta4) |
    /// | `base` | the path of a [base](Self::add_base), which is opened at once. Each call adds one |
    /// | `deduplicate` | `true` makes an archive store once what comes again, and store a tensor that resembles an earlier one as a difference. Unless the output is a file, a temporary file gets a copy of it |
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            "format" => self.format = format(value)?,
            "append" => self.append = flag(key, value)?,
            "overwrite" => self.overwrite = flag(key, value)?,
            "sync" => self.sync = flag(key, value)?,
            "deflate" => self.deflate = flag(key, value)?,
            "base" => self.bases.add_path(value.as_ref(), &self.context)?,
            "deduplicate" => self.deduplicate = flag(key, value)?,
            "era" => self.era = value.parse()?,
            _ => {
                return Err(error!(
                    NotFound,
                    "a writer has no option {key:?}; its options are format, append, overwrite, sync, deflate, era, base, deduplicate"
                ));
            }
        }
        Ok(())
    }

    /// [`set`](Self::set), for chaining.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        self.set(key, value)?;
        Ok(self)
    }

    /// Calls `observer` about once a MiB, on the thread that writes. `Break` cancels, and ends the writer.
    #[must_use]
    pub fn with_progress(self, observer: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }
}

impl WriteOptions {
    pub(crate) fn for_sink(&self) -> SinkOptions {
        SinkOptions { overwrite: self.overwrite, sync: self.sync, temp_dir: self.context.runtime().temp_dir().clone() }
    }

    pub(super) fn for_encoder(&self) -> EncoderOptions {
        EncoderOptions { context: self.context.clone(), deflate: self.deflate, era: self.era }
    }
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self::new(Context::global())
    }
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self::new(Context::global())
    }
}

fn format(value: &str) -> Result<Option<Format>> {
    if value == "auto" { Ok(None) } else { Format::named(value).map(Some) }
}

pub(crate) fn flag(key: &str, value: &str) -> Result<bool> {
    value.parse().map_err(|_| error!(InvalidArgument, "{key} is {value:?}, but must be true or false"))
}
