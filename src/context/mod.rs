//! Settings, the codec registry and the default codec.

mod compressor;
mod frames;
pub mod gradient;
mod registry;

use std::fmt;
use std::sync::{Arc, LazyLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::codec::{Codec, Coder};
use crate::error::{Error, Result, error};
use crate::runtime::Runtime;
use registry::Registry;

/// Settings, codecs and a private thread pool: ND4J's compressor.
///
/// Clones are the same context, and several threads may use and change it at once. The pool starts on
/// first need, and is joined when the context and everything made from it are gone.
#[derive(Clone)]
pub struct Context(Arc<RwLock<State>>);

struct State {
    runtime: Runtime,
    registry: Registry,
    default_codec: String,
}

impl Context {
    /// A context with the built-in codecs, every core and the best SIMD level.
    pub fn new() -> Self {
        let state = State { runtime: Runtime::new(), registry: Registry::new(), default_codec: "FLOAT16".to_owned() };
        Self(Arc::new(RwLock::new(state)))
    }

    /// The process-wide context, which is ND4J's compressor singleton.
    pub fn global() -> &'static Self {
        static GLOBAL: LazyLock<Context> = LazyLock::new(Context::new);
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
    /// | `compatible` | `0.1` writes only what release 0.1 reads, which may be larger; default `off` |
    pub fn set(&self, key: &str, value: &str) -> Result<()> {
        let mut state = self.write();
        // Replacing the pool may join its threads, which should not happen under the lock.
        let previous = state.runtime.clone();
        let outcome = match key {
            "threads" => state.runtime.set_threads(value),
            "cpu" => state.runtime.set_cpu(value),
            "max_bytes" => state.runtime.set_max_bytes(value),
            "compatible" => state.runtime.set_compatible(value),
            "default_codec" => {
                state.registry.find(value).map(|entry| entry.name.clone()).map(|name| state.default_codec = name)
            }
            _ => Err(unknown_key(key)),
        };
        drop(state);
        drop(previous);
        outcome
    }

    /// [`set`](Self::set), for chaining.
    pub fn with(self, key: &str, value: &str) -> Result<Self> {
        self.set(key, value)?;
        Ok(self)
    }

    /// The value in effect: for `threads` the actual count, and for `cpu` the level that is used.
    pub fn get(&self, key: &str) -> Result<String> {
        let state = self.read();
        match key {
            "threads" => Ok(state.runtime.threads().to_string()),
            "cpu" => Ok(state.runtime.level().name().to_owned()),
            "max_bytes" => Ok(state.runtime.max_bytes().to_string()),
            "compatible" => Ok(if state.runtime.is_compatible() { "0.1" } else { "off" }.to_owned()),
            "default_codec" => Ok(state.default_codec.clone()),
            _ => Err(unknown_key(key)),
        }
    }

    /// Adds a user's codec. It may take a built-in codec's name and then hides it, but files record
    /// which was meant. Registering one name twice is an error.
    pub fn register(&self, codec: impl Codec + 'static) -> Result<()> {
        let (name, codec) = (codec.name().to_ascii_uppercase(), Arc::new(codec));
        // A refused codec is dropped after the lock is, since its drop may call this context.
        self.write().registry.add(name, codec.clone())
    }

    /// The codec of that name, in any case.
    pub fn codec(&self, name: &str) -> Result<Coder> {
        let state = self.read();
        Ok(state.registry.find(name)?.coder(&state.runtime))
    }

    /// The codec that [`compress`](Self::compress) uses. Unless changed it is FLOAT16, **which is lossy**.
    pub fn default_codec(&self) -> Result<Coder> {
        let state = self.read();
        Ok(state.registry.find(&state.default_codec)?.coder(&state.runtime))
    }

    /// Every codec: the built-in ones that are not hidden, then users' in the order of registration.
    pub fn codecs(&self) -> Vec<Coder> {
        let state = self.read();
        state.registry.visible().map(|entry| entry.coder(&state.runtime)).collect()
    }

    /// The codec that a file means: the built-in one of that name, or else the user's.
    pub(crate) fn recorded_codec(&self, name: &str, built_in: bool) -> Result<Coder> {
        let state = self.read();
        Ok(state.registry.find_recorded(name, built_in)?.coder(&state.runtime))
    }

    pub(crate) fn runtime(&self) -> Runtime {
        self.read().runtime.clone()
    }

    fn read(&self) -> RwLockReadGuard<'_, State> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

fn unknown_key(key: &str) -> Error {
    error!(
        NotFound,
        "a context has no option {key:?}; its options are threads, cpu, max_bytes, default_codec, compatible"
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
