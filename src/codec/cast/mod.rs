//! The casts.

use std::sync::Arc;

use super::Codec;

pub(super) fn codecs() -> Vec<Arc<dyn Codec>> {
    Vec::new()
}
