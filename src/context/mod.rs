//! Settings, the codec registry and the default codec.

mod arrays;
mod compressor;
mod frames;
pub mod gradient;
mod registry;

use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwap;

use crate::codec::{Codec, Coder};
use crate::error::{Error, Result, error};
use crate::runtime::{Lazy, Runtime};
use registry::Registry;

/// Settings, codecs and a private thread pool: ND4J's compressor.
///
/// Clones are the same context, and several threads may use and change it at once. The pool starts on
/// first need, and is joined when the context and everything made from it are gone.
#[derive(Clone)]
pub struct Context(Arc<ArcSwap<State>>);

/// A change replaces it whole. So it needs no lock, which a forked child might find held for ever.
#[derive(Clone)]
struct State {
    runtime: Runtime,
    registry: Registry,
    default_codec: String,
}

// It is never changed in place, so a panic cannot leave it half changed.
impl std::panic::RefUnwindSafe for State {}

impl Context {
    /// A context with the built-in codecs, every core and the best SIMD level.
    pub fn new() -> Self {
        let state = State { runtime: Runtime::new(), registry: Registry::new(), default_codec: "FLOAT16".to_owned() };
        Self(Arc::new(ArcSwap::from_pointee(state)))
    }

    /// The process-wide context, which is ND4J's compressor singleton.
    pub fn global() -> &'static Self {
        static GLOBAL: Lazy<Context> = Lazy::new(Context::new);
        &GLOBAL
    }

    /// Changes a setting, for all that is made from the context afterwards.
    ///
    /// | key | values |
    /// | --- | --- |
    /// | `threads` | a count; `0` (default) is every core that the process may use |
    /// | `cpu` | the highest level to use: `auto` (default), `scalar`, `avx2`, `avx512`, `neon` |
    /// | `max_bytes` | the most that one read from untrusted bytes may allocate; default 64 GiB |
    /// | `default_codec` | the codec of [`compress`](Self::compress); default `FLOAT16`, **which is lossy** |
    /// | `temp_dir` | the folder for the unnamed files that streams are copied to; empty (default) is the system's |
    /// | `compatible` | `0.1` writes only what release 0.1 reads, which may be larger; default `off` |
    pub fn set(&self, key: &str, value: &str) -> Result<()> {
        self.change(|state| match key {
            "threads" => state.runtime.set_threads(value),
            "cpu" => state.runtime.set_cpu(value),
            "max_bytes" => state.runtime.set_max_bytes(value),
            "compatible" => state.runtime.set_compatible(value),
            "temp_dir" => {
                state.runtime.set_temp_dir(value);
                Ok(())
            }
            "default_codec" => {
                state.default_codec = state.registry.find(value)?.name.clone();
                Ok(())
            }
            _ => Err(unknown_key(key)),
        })
    }

    /// [`set`](Self::set), for chaining.
    pub fn with(self, key: &str, value: &str) -> Result<Self> {
        self.set(key, value)?;
        Ok(self)
    }

    /// The value in effect: for `threads` the actual count, and for `cpu` the level that is used.
    pub fn get(&self, key: &str) -> Result<String> {
        let state = self.0.load();
        match key {
            "threads" => Ok(state.runtime.threads().to_string()),
            "cpu" => Ok(state.runtime.level().name().to_owned()),
            "max_bytes" => Ok(state.runtime.max_bytes().to_string()),
            "compatible" => Ok(if state.runtime.is_compatible() { "0.1" } else { "off" }.to_owned()),
            "temp_dir" => Ok(state.runtime.temp_dir().path().display().to_string()),
            "default_codec" => Ok(state.default_codec.clone()),
            _ => Err(unknown_key(key)),
        }
    }

    /// Adds a user's codec. It may take a built-in codec's name and then hides it, but files record
    /// which was meant. Registering one name twice is an error.
    pub fn register(&self, codec: impl Codec + 'static) -> Result<()> {
        let (name, codec) = (codec.name().to_ascii_uppercase(), Arc::new(codec));
        self.change(|state| state.registry.add(name.clone(), codec.clone()))
    }

    /// The codec of that name, in any case.
    pub fn codec(&self, name: &str) -> Result<Coder> {
        let state = self.0.load();
        Ok(state.registry.find(name)?.coder(&state.runtime))
    }

    /// The codec that [`compress`](Self::compress) uses. Unless changed it is FLOAT16, **which is lossy**.
    pub fn default_codec(&self) -> Result<Coder> {
        let state = self.0.load();
        Ok(state.registry.find(&state.default_codec)?.coder(&state.runtime))
    }

    /// Every codec: the built-in ones that are not hidden, then users' in the order of registration.
    pub fn codecs(&self) -> Vec<Coder> {
        let state = self.0.load();
        state.registry.visible().map(|entry| entry.coder(&state.runtime)).collect()
    }

    /// The codec that a file means: the built-in one of that name, or else the user's.
    pub(crate) fn recorded_codec(&self, name: &str, built_in: bool) -> Result<Coder> {
        let state = self.0.load();
        Ok(state.registry.find_recorded(name, built_in)?.coder(&state.runtime))
    }

    pub(crate) fn runtime(&self) -> Runtime {
        self.0.load().runtime.clone()
    }

    /// Applies `change` to a copy of the state, and again if another thread has replaced the state meanwhile.
    fn change(&self, change: impl Fn(&mut State) -> Result<()>) -> Result<()> {
        loop {
            let current = self.0.load_full();
            let mut changed = State::clone(&current);
            change(&mut changed)?;
            if Arc::ptr_eq(&self.0.compare_and_swap(&current, Arc::new(changed)), &current) {
                return Ok(());
            }
        }
    }
}

fn unknown_key(key: &str) -> Error {
    error!(
        NotFound,
        "a context has no option {key:?}; its options are threads, cpu, max_bytes, default_codec, compatible, temp_dir"
    )
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runtime = self.runtime();
        formatter
            .debug_struct("Context")
            .field("threads", &runtime.threads())
            .field("cpu", &runtime.level().name())
            .finish()
    }
}
