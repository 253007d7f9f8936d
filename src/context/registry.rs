//! The codecs of one context, by name.

use std::sync::Arc;

use crate::codec::delta::Deltas;
use crate::codec::{self, Codec, Coder};
use crate::error::{Result, ensure, error};
use crate::limits::MAX_CODEC_NAME_BYTES;
use crate::runtime::Runtime;

/// Other names of built-in codecs.
const ALIASES: &[(&str, &str)] = &[("FP16", "FLOAT16")];

/// The built-in codecs, then users'.
#[derive(Clone)]
pub(super) struct Registry(Vec<Entry>);

#[derive(Clone)]
pub(super) struct Entry {
    /// In upper case.
    pub name: String,
    built_in: bool,
    codec: Arc<dyn Codec>,
    deltas: Option<Arc<Deltas>>,
}

impl Entry {
    pub(super) fn coder(&self, runtime: &Runtime) -> Coder {
        Coder::new(Arc::clone(&self.codec), self.built_in, self.deltas.clone(), runtime.clone())
    }
}

impl Registry {
    pub(super) fn new() -> Self {
        let entry = |codec: Arc<dyn Codec>| Entry {
            name: codec.name().to_owned(),
            built_in: true,
            deltas: Deltas::of(codec.name()).map(Arc::new),
            codec,
        };
        Self(codec::built_in().into_iter().map(entry).collect())
    }

    pub(super) fn add(&mut self, name: String, codec: Arc<dyn Codec>) -> Result<()> {
        let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        ensure!(
            plain && (1..=MAX_CODEC_NAME_BYTES).contains(&name.len()),
            InvalidArgument,
            "the codec name {name:?} must be 1 to {MAX_CODEC_NAME_BYTES} ASCII letters, digits, '_', '-' or '.'"
        );
        ensure!(self.exact(&name, false).is_none(), InvalidState, "a codec named {name} is already registered");
        self.0.push(Entry { name, built_in: false, codec, deltas: None });
        Ok(())
    }

    pub(super) fn visible(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(|entry| !entry.built_in || self.exact(&entry.name, false).is_none())
    }

    /// The codec that a caller means: a user's before a built-in one.
    pub(super) fn find(&self, name: &str) -> Result<&Entry> {
        self.exact(name, false).or_else(|| self.exact(name, true)).ok_or_else(|| {
            let known: Vec<_> = self.visible().map(|entry| entry.name.as_str()).collect();
            error!(NotFound, "unknown codec {name:?}; the codecs are {}", known.join(", "))
        })
    }

    pub(super) fn find_recorded(&self, name: &str, built_in: bool) -> Result<&Entry> {
        self.exact(name, built_in).ok_or_else(|| {
            let way_out =
                if built_in { "it needs a newer ndpress" } else { "it is a user's codec, so register it first" };
            error!(NotFound, "unknown codec {name:?}; {way_out}")
        })
    }

    fn exact(&self, name: &str, built_in: bool) -> Option<&Entry> {
        let alias = ALIASES.iter().find(|(alias, _)| built_in && alias.eq_ignore_ascii_case(name));
        let name = alias.map_or(name, |(_, meant)| meant);
        self.0.iter().find(|entry| entry.built_in == built_in && entry.name.eq_ignore_ascii_case(name))
    }
}
