//! The settings of the tasks that go from an input to an output.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::guard::Protected;
use super::rules::Rules;
use crate::codec::Coder;
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::file::{BaseList, ReadOptions, Reader, WriteOptions, flag};
use crate::tensor::Progress;

/// All that the command does to files, with its safeguards: an output is never an input, is no more readable than
/// its input, and appears only if the input did not change meanwhile.
///
/// ```
/// use ndpress::format::Task;
/// use ndpress::{Context, Input, Output};
///
/// # let folder = tempfile::tempdir()?;
/// # let (model, archive) = (folder.path().join("model.safetensors"), folder.path().join("model.ndp"));
/// # let mut writer = ndpress::Writer::create(&model)?;
/// # writer.write("norm.weight", &ndpress::Array::from_slice(&[0.1f32], &[1])?)?;
/// # writer.finish()?;
/// let task = Task::new(Context::global()).with("codec", "BFLOAT16")?.with("rule", "*norm*=EXACT")?;
/// let report = task.compress(Input::path(&model), Output::path(&archive))?;
/// assert_eq!(report.loss().max_abs_error(), 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Task {
    pub(super) read: ReadOptions,
    pub(super) write: WriteOptions,
    pub(super) rules: Rules,
    pub(super) tile: Option<Vec<usize>>,
    pub(super) dtype: Option<DType>,
    pub(super) remove_input: bool,
    /// The bases of what `rebase` writes. All others are those of `read`.
    pub(super) onto: BaseList,
    /// `None` leaves it to the task.
    pub(super) deduplicate: Option<bool>,
    pub(super) protected: Arc<Protected>,
    /// The options that have been given, so that one without effect can be named.
    pub(super) given: BTreeSet<String>,
}

const KEYS: &str = "codec, rule, only, min_rank, exclude, from, format, dtype, tile, deflate, era, salvage, overwrite, sync, remove_input, base, onto, deduplicate";

impl Task {
    /// The defaults, with the codecs, threads and limits of `context`.
    pub fn new(context: &Context) -> Self {
        Self {
            read: ReadOptions::new(context),
            write: WriteOptions { overwrite: false, sync: false, ..WriteOptions::new(context) },
            rules: Rules::new(),
            tile: None,
            dtype: None,
            remove_input: false,
            onto: BaseList::default(),
            deduplicate: None,
            protected: Arc::default(),
            given: BTreeSet::new(),
        }
    }

    /// Sets an option. For `rule`, `only`, `exclude`, `base` and `onto`, each call adds one more.
    ///
    /// | key | values |
    /// | --- | --- |
    /// | `codec` | `NAME[,KEY=VALUE]...`, for the tensors that no rule matches. An optimizer's state is rounded only if a rule or `only` names it |
    /// | `rule` | `GLOB=NAME[,KEY=VALUE]...`; the first that matches a tensor counts |
    /// | `only` | a glob: for `compress` the tensors that get `codec`, for `convert` those to write, and for `decompress` the files to take out |
    /// | `min_rank` | tensors with fewer dimensions get neither `codec` nor `dtype` |
    /// | `exclude` | a glob for the files and folders to leave out of a folder |
    /// | `from`, `format` | the format of the input and of the output; by default `auto` |
    /// | `dtype` | for `convert`: a new type for the tensors of its kind (floats, integers or complex numbers) |
    /// | `tile` | for `convert` to an archive: sizes with commas between them, as for [`Writer::set_tile`](crate::Writer::set_tile) |
    /// | `deflate`, `era` | as in [`WriteOptions::set`] |
    /// | `salvage` | `true` takes what is sound of a damaged input, and reports the rest |
    /// | `overwrite` | `true` replaces an existing output |
    /// | `sync` | `true` waits until the output is on disk, as `rebase` always does |
    /// | `remove_input` | `true` makes `compress` and `decompress` remove the input once the output is on disk and holds all of it |
    /// | `base`, `onto` | the path of a base, as for [`add_base`](Self::add_base) and [`add_onto`](Self::add_onto). It is opened at once |
    /// | `deduplicate` | as in [`WriteOptions::set`]. By default, `auto`, it is on when `compress` goes from a path to a path |
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let context = &self.read.context;
        match key {
            "codec" => self.rules.set_codec(Some(&context.parse_codec(value)?)),
            "rule" => self.rules.parse_rule(context, value)?,
            "only" => self.rules.add_only(value),
            "min_rank" => self.rules.set_min_rank(count(key, value)?),
            "from" => self.read.set("format", value)?,
            "exclude" | "salvage" | "base" => self.read.set(key, value)?,
            "format" | "deflate" | "era" | "overwrite" | "sync" => self.write.set(key, value)?,
            "dtype" => {
                let dtype: DType = value.parse()?;
                ensure!(
                    dtype.size().is_some() && dtype != DType::Bool,
                    InvalidArgument,
                    "dtype must be a type of numbers"
                );
                self.dtype = Some(dtype);
            }
            "tile" => self.tile = Some(value.split(',').map(|size| count(key, size)).collect::<Result<_>>()?),
            "onto" => self.onto.add_path(value.as_ref(), context)?,
            "deduplicate" => self.deduplicate = (value != "auto").then(|| flag(key, value)).transpose()?,
            "remove_input" => self.remove_input = flag(key, value)?,
            _ => return Err(error!(NotFound, "a task has no option {key:?}; its options are {KEYS}")),
        }
        if matches!(value, "false" | "auto") {
            self.given.remove(key);
        } else {
            self.given.insert(key.to_owned());
        }
        Ok(())
    }

    /// [`set`](Self::set), for chaining.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        self.set(key, value)?;
        Ok(self)
    }

    /// The option `codec`, from a codec with the options that it has now.
    pub fn set_codec(&mut self, codec: &Coder) {
        self.rules.set_codec(Some(codec));
        self.given.insert("codec".to_owned());
    }

    /// The option `rule`, from a codec with the options that it has now.
    pub fn add_rule(&mut self, glob: &str, codec: &Coder) {
        self.rules.add_rule(glob, codec);
        self.given.insert("rule".to_owned());
    }

    /// Adds a [base](ReadOptions::add_base). An input that needs a base is read with it. Otherwise an archive that
    /// `compress` or `convert` writes is [stored against it](WriteOptions::add_base). No output replaces a base, and
    /// no task removes one.
    pub fn add_base(&mut self, base: &Reader) -> Result<()> {
        self.read.add_base(base)?;
        self.given.insert("base".to_owned());
        Ok(())
    }

    /// Adds a base for [`rebase`](Self::rebase) to store its output against.
    pub fn add_onto(&mut self, base: &Reader) -> Result<()> {
        base.add_to(&mut self.onto)?;
        self.given.insert("onto".to_owned());
        Ok(())
    }

    /// Refuses any output that would change this file or folder, such as an input whose turn has not come yet.
    pub fn protect(&mut self, path: impl AsRef<Path>) {
        Arc::make_mut(&mut self.protected).add_path(path.as_ref());
    }

    /// Calls `observer` about once a MiB, on the calling thread. `Break` cancels the task, which leaves no output.
    #[must_use]
    pub fn with_progress(self, observer: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self { read: self.read.with_progress(observer), ..self }
    }
}

fn count(key: &str, value: &str) -> Result<usize> {
    value.trim().parse().map_err(|_| error!(InvalidArgument, "{key} has {value:?}, which is not a count"))
}

impl std::fmt::Debug for Task {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Task").field("given", &self.given).finish()
    }
}
