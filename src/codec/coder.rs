//! A codec together with its options and the settings that it runs under.

use std::{fmt, sync::Arc};

use super::delta::{self, Deltas};
use super::{Codec, Job, OptionInfo};
use crate::array::CodecKind;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::kernel::float_mode;
use crate::memory::Memory;
use crate::runtime::Runtime;

/// A codec that is ready to run, from [`Context::codec`](crate::Context::codec).
///
/// It keeps the settings that its context had when it was made, and several threads may use it at once.
#[derive(Clone)]
pub struct Coder {
    pub(super) codec: Arc<dyn Codec>,
    built_in: bool,
    /// `None` unless the codec takes a base.
    pub(super) deltas: Option<Arc<Deltas>>,
    options: Vec<(String, String)>,
    runtime: Runtime,
}

impl Coder {
    pub(crate) fn new(codec: Arc<dyn Codec>, built_in: bool, deltas: Option<Arc<Deltas>>, runtime: Runtime) -> Self {
        Self { codec, built_in, deltas, options: Vec::new(), runtime }
    }

    /// The same codec and options on the calling thread alone.
    pub(crate) fn serial(&self) -> Self {
        Self { runtime: self.runtime.serial(), ..self.clone() }
    }

    /// The same codec and options, writing only what release 0.1 reads whatever the context says.
    pub(crate) fn compatible(&self) -> Self {
        Self { runtime: self.runtime.compatible(), ..self.clone() }
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    pub(crate) fn joins_at(&self) -> Option<usize> {
        self.codec.joins_at()
    }

    /// The codec's name, in upper case.
    pub fn name(&self) -> String {
        self.codec.name().to_ascii_uppercase()
    }

    /// Whether decoding gives back every bit.
    pub fn kind(&self) -> CodecKind {
        self.codec.kind()
    }

    /// One line that says what the codec does.
    pub fn summary(&self) -> &str {
        self.codec.summary()
    }

    /// Whether the codec comes with ndpress. A user's codec may have a built-in one's name.
    pub fn is_built_in(&self) -> bool {
        self.built_in
    }

    /// Whether the codec takes this element type.
    pub fn accepts(&self, dtype: DType) -> bool {
        dtype.size().is_some() && self.codec.accepts(dtype)
    }

    /// The options that the codec has.
    pub fn options(&self) -> Vec<OptionInfo> {
        self.codec.options()
    }

    /// The options that were set, sorted by key.
    pub fn settings(&self) -> &[(String, String)] {
        &self.options
    }

    /// Sets an option. After an error the options are as they were.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.option_info(key)?;
        self.codec.configure(key, value).map_err(|error| error.within(self.name()))?;
        self.options.retain(|(set, _)| set != key);
        self.options.push((key.to_owned(), value.to_owned()));
        self.options.sort();
        Ok(())
    }

    /// [`set`](Self::set), for chaining.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        self.set(key, value)?;
        Ok(self)
    }

    /// An option's value: as set, or else its default, if it has one.
    pub fn get(&self, key: &str) -> Result<Option<String>> {
        let set = self.options.iter().find(|(set, _)| set == key).map(|(_, value)| value.clone());
        Ok(set.or(self.option_info(key)?.default))
    }

    /// The room that [`encode`](Self::encode) needs, and [`encode_delta`](Self::encode_delta) too.
    pub fn bound(&self, dtype: DType, shape: &[usize]) -> Result<usize> {
        self.run(dtype, shape, &self.options, |job| self.bound_of(job))
    }

    /// Encodes dense row-major elements into the start of `dst`, and returns the payload's length.
    ///
    /// A `dst` shorter than the [`bound`](Self::bound) is refused before anything is written. After any
    /// other failure, and past the payload, `dst` is unspecified.
    pub fn encode(&self, dtype: DType, shape: &[usize], src: &[u8], dst: &mut [u8]) -> Result<usize> {
        self.encode_run(0, dtype, shape, src, dst)
    }

    /// [`encode`](Self::encode) for elements that follow `first` others of their tensor.
    pub(crate) fn encode_run(
        &self,
        first: usize,
        dtype: DType,
        shape: &[usize],
        src: &[u8],
        dst: &mut [u8],
    ) -> Result<usize> {
        self.run(dtype, shape, &self.options, |job| {
            let job = &job.after(first);
            job.expect_elements("source", src)?;
            self.expect_room(job, dst)?;
            let bound = self.codec.bound(job)?;
            let written = self.codec.encode(job, src, &mut dst[..bound])?;
            ensure!(written <= bound, Codec, "it reports a payload of {written} bytes, past its bound of {bound}");
            Ok(written)
        })
    }

    /// [`encode`](Self::encode), into new memory of the payload's length.
    pub fn encode_new(&self, dtype: DType, shape: &[usize], src: &[u8]) -> Result<Memory> {
        let mut payload = Memory::zeroed(self.bound(dtype, shape)?)?;
        let written = self.encode(dtype, shape, src, payload.as_mut_slice()?)?;
        payload.shrunk_to(written)
    }

    /// Decodes a payload into the start of `dst`. `dtype` and `shape` describe the uncompressed data.
    ///
    /// A `dst` that is too short is refused before anything is written. After any other failure it is
    /// unspecified.
    pub fn decode(&self, dtype: DType, shape: &[usize], src: &[u8], dst: &mut [u8]) -> Result<()> {
        self.run(dtype, shape, &[], |job| {
            self.codec.decode(job, src, job.destination(dst)?).map_err(|error| {
                if self.takes_base() && delta::is_delta(job.runtime(), src) {
                    return error!(InvalidArgument, "the payload is a delta, and needs the base it was made against");
                }
                error
            })
        })
    }

    /// The bound of a payload or a delta.
    fn bound_of(&self, job: &Job<'_>) -> Result<usize> {
        let plain = self.codec.bound(job)?;
        if self.takes_base() {
            job.checked_bound(plain.checked_add(delta::overhead(job.byte_len())))
        } else {
            Ok(plain)
        }
    }

    /// Checks that `dst` has room for the bound, and returns that.
    pub(super) fn expect_room(&self, job: &Job<'_>, dst: &[u8]) -> Result<usize> {
        let (room, bound) = (dst.len(), self.bound_of(job)?);
        ensure!(
            room >= bound,
            TooSmall,
            "the destination holds {room} bytes, but encoding needs {bound}; size it with the bound"
        );
        Ok(bound)
    }

    pub(super) fn run<T>(
        &self,
        dtype: DType,
        shape: &[usize],
        options: &[(String, String)],
        call: impl FnOnce(&Job<'_>) -> Result<T>,
    ) -> Result<T> {
        if !self.accepts(dtype) {
            let accepted: Vec<_> =
                DType::ALL.iter().filter(|&&other| self.accepts(other)).map(|other| other.name()).collect();
            return Err(error!(Unsupported, "{} does not take {dtype}; it takes {}", self.name(), accepted.join(", ")));
        }
        let job = Job::new(dtype, shape, options, &self.runtime)?;
        float_mode::with_default(|| call(&job)).map_err(|error| error.within(self.name()))
    }

    fn option_info(&self, key: &str) -> Result<OptionInfo> {
        let options = self.options();
        options.iter().find(|option| option.key == key).cloned().ok_or_else(|| {
            let keys: Vec<_> = options.iter().map(|option| option.key.as_str()).collect();
            let known = if keys.is_empty() {
                "it has no options".to_owned()
            } else {
                format!("its options are {}", keys.join(", "))
            };
            error!(NotFound, "{} has no option {key:?}; {known}", self.name())
        })
    }
}

impl fmt::Debug for Coder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Coder").field("name", &self.name()).field("options", &self.options).finish()
    }
}
