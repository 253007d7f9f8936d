//! ND4J's gradient encodings.

use super::arg;
use super::array::{array_of, ndpress_array};
use super::context::{ndpress_context, resolve};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, guard};
use crate::gradient;

/// As the `boundary` of `ndpress_gradient_encode_threshold`: every element may take a step.
pub const NDPRESS_NO_BOUNDARY: i64 = -1;

/// ==== Gradient encodings ====
///
/// Encoding CHANGES `source`: what the message holds is subtracted, and the residual stays for the next round. A
/// message is an ordinary int32 array, laid out as ND4J's, and counts the elements in their array's own order.
///
/// Takes one step of `threshold` from each element of at least that magnitude, or from the first `boundary` of them.
/// Makes a message of 4 words and one for each step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_gradient_encode_threshold(
    context: *const ndpress_context,
    source: *mut ndpress_array,
    threshold: f32,
    boundary: i64,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let boundary = (boundary != NDPRESS_NO_BOUNDARY).then(|| arg::size(boundary, "boundary")).transpose()?;
            gradient::encode_threshold(resolve(context), array_of(source, "source")?, threshold, boundary)
        })
    }
}

/// Takes the same steps, and half a step from the other elements of at most `-threshold / 2`. Makes a message of
/// `count / 16 + 5` words. Unless `marked` is NULL, it receives the number of elements that took a step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_gradient_encode_bitmap(
    context: *const ndpress_context,
    source: *mut ndpress_array,
    threshold: f32,
    marked: *mut i64,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let (message, count) = gradient::encode_bitmap(resolve(context), array_of(source, "source")?, threshold)?;
            arg::put(marked, count as i64);
            Ok(message)
        })
    }
}

/// ADDS the steps of either kind of message to `target`, which has as many elements as the source had.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_gradient_add_message(
    context: *const ndpress_context,
    target: *mut ndpress_array,
    message: *const ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            gradient::add_message(resolve(context), array_of(message, "message")?, array_of(target, "target")?)
        })
    }
}
