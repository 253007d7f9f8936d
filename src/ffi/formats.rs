//! The list of formats.

use std::ffi::c_char;
use std::ptr;

use super::kept::Exposed;
use crate::format::{FormatInfo, formats};
use crate::runtime::Lazy;

/// A file format. It is never freed, and a later release may add fields at the end.
#[repr(C)]
pub struct ndpress_format_info {
    /// The value of the option "format".
    pub name: *const c_char,
    /// The extensions that choose it for an output, without the dot.
    pub extensions: *const *const c_char,
    pub extension_count: usize,
    /// Whether ndpress writes it, as well as reads it.
    pub is_writable: bool,
    /// Whether its files have checksums, so that verifying can find damage in the data.
    pub is_checksummed: bool,
}

struct Formats(Exposed<Vec<ndpress_format_info>>);

// SAFETY: the pointers lead to what the list keeps, and nothing changes that.
unsafe impl Send for Formats {}
// SAFETY: as above.
unsafe impl Sync for Formats {}

static FORMATS: Lazy<Formats> = Lazy::new(|| {
    Formats(Exposed::new(|kept| {
        let describe = |format: FormatInfo| ndpress_format_info {
            name: kept.text(format.name),
            extensions: kept.lines(format.extensions),
            extension_count: format.extensions.len(),
            is_writable: format.writable,
            is_checksummed: format.checksummed,
        };
        formats().into_iter().map(describe).collect()
    }))
});

/// ==== File formats ====
///
/// The number of formats.
#[unsafe(no_mangle)]
pub extern "C" fn ndpress_file_format_count() -> usize {
    FORMATS.0.value.len()
}

/// Describes format `index`, or is NULL past the last one.
#[unsafe(no_mangle)]
pub extern "C" fn ndpress_file_format(index: usize) -> *const ndpress_format_info {
    FORMATS.0.value.get(index).map_or(ptr::null(), ptr::from_ref)
}
