//! ND4J's gradient encodings, which send steps of a threshold and keep the rest for the next round.
//!
//! Encoding **changes its source**: what the message holds is subtracted, and the residual stays.
//! Decoding **adds** into a target. A message is an ordinary int32 array of rank 1, and counts the
//! elements in their array's own [order](Array::order). After an error every array is as it was.
//!
//! ```
//! use ndpress::{Array, Context, DType, Order, gradient};
//!
//! let context = Context::global();
//! let source = Array::from_slice(&[0.75f32, 0.25, -2.0], &[3])?;
//! let message = gradient::encode_threshold(context, &source, 0.5, None)?;
//! assert_eq!(source.to_vec::<f32>()?, [0.25, 0.25, -1.5]);
//!
//! let target = Array::zeros(DType::Float32, &[3], Order::C)?;
//! gradient::add_message(context, &message, &target)?;
//! assert_eq!(target.to_vec::<f32>()?, [0.5, 0.0, -0.5]);
//! # Ok::<(), ndpress::Error>(())
//! ```

use crate::array::{Array, Buffer, Layout, Order, copy};
use crate::codec::threshold::{Message, MessageFormat, Request};
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{ErrorKind, Result, ensure};
use crate::kernel::float_mode;
use crate::memory::Memory;
use crate::runtime::Runtime;

/// Takes one step of `threshold` from each element of at least that magnitude, and lists their positions.
///
/// The message has 4 words and one for each step. With a `boundary`, only that many elements take a
/// step: the first. The sign of `threshold` does not matter.
pub fn encode_threshold(context: &Context, source: &Array, threshold: f32, boundary: Option<usize>) -> Result<Array> {
    encode(context, MessageFormat::Threshold, source, threshold, boundary).map(|(message, _)| message)
}

/// Takes the same steps as [`encode_threshold`], and half a step from the other elements of at most
/// `-threshold / 2`. Returns the message, and how many elements took a step.
///
/// The message has two bits for each element, in `source.len() / 16 + 5` words.
pub fn encode_bitmap(context: &Context, source: &Array, threshold: f32) -> Result<(Array, usize)> {
    encode(context, MessageFormat::Bitmap, source, threshold, None)
}

/// Adds the steps of a threshold or bitmap message to `target`, which has as many elements as the source had.
pub fn add_message(context: &Context, message: &Array, target: &Array) -> Result<()> {
    let found = message.dtype();
    ensure!(found == DType::Int32, InvalidArgument, "a message is an int32 array, but this one holds {found}");
    let runtime = context.runtime();
    let (dtype, count) = (target.dtype(), target.len());
    float_mode::with_default(|| {
        // Owned, so that the words stay as they were checked, and only one buffer is locked at a time.
        let message = message.with_dense(&runtime, &Order::C.axes(message.rank()), |words| {
            Message::check(&runtime, words, dtype, count, ErrorKind::InvalidArgument)?.into_owned()
        })??;
        change_dense(&runtime, target, |elements| message.add_to(&runtime, elements))
    })
}

fn encode(
    context: &Context,
    format: MessageFormat,
    source: &Array,
    threshold: f32,
    boundary: Option<usize>,
) -> Result<(Array, usize)> {
    let runtime = context.runtime();
    float_mode::with_default(|| {
        let request = Request::new(format, source.dtype(), source.len(), threshold)?;
        change_dense(&runtime, source, |elements| {
            let mut selection = request.select(&runtime, elements)?;
            selection.keep_first(boundary.unwrap_or(usize::MAX))?;
            let marked = selection.marked();
            Ok((Buffer::new(DType::Int32, selection.send(elements)?)?.to_array(), marked))
        })
    })
}

/// Lets `change` work on the elements, side by side in the array's own order, while the buffer is locked.
fn change_dense<T>(runtime: &Runtime, array: &Array, change: impl FnOnce(&mut [u8]) -> Result<T>) -> Result<T> {
    let width = array.check_target()?;
    let layout = array.layout().permute(&array.order().axes(array.rank()))?;
    let mut locked = array.buffer().write()?;
    let bytes = locked.get()?;
    if layout.is_dense(Order::C) {
        return change(&mut bytes[layout.offset() * width..][..layout.len() * width]);
    }
    let side_by_side = Layout::dense(layout.shape(), Order::C)?;
    let mut dense = Memory::filled(array.byte_len()?, |dense| copy::gather(runtime, width, &layout, bytes, dense))?;
    let outcome = change(dense.as_mut_slice()?)?;
    copy::copy(runtime.level(), width, &side_by_side, &dense, &layout, bytes);
    Ok(outcome)
}
