//! Q8_0 and Q4_0.

use std::sync::Arc;

use super::Codec;

pub(super) fn codecs() -> Vec<Arc<dyn Codec>> {
    Vec::new()
}
