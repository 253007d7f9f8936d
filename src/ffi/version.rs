//! The version, at compile time and at run time.

use std::ffi::c_char;

/// The version of this header. A later library of the same SONAME runs every program built with it.
pub const NDPRESS_VERSION_MAJOR: u32 = 0;
pub const NDPRESS_VERSION_MINOR: u32 = 2;
pub const NDPRESS_VERSION_PATCH: u32 = 0;
/// The version as one number that grows with each release.
pub const NDPRESS_VERSION_NUMBER: u32 =
    NDPRESS_VERSION_MAJOR * 1000000 + NDPRESS_VERSION_MINOR * 1000 + NDPRESS_VERSION_PATCH;

/// ==== Version ====
///
/// The version of the library that is running, such as "0.2.0". The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn ndpress_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The `NDPRESS_VERSION_NUMBER` of the library that is running.
#[unsafe(no_mangle)]
pub extern "C" fn ndpress_version_number() -> u32 {
    NDPRESS_VERSION_NUMBER
}
