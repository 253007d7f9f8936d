//! Compressed arrays: from what a stream says to a full descriptor, and from an array to the bytes to write.

use super::notes::{Preamble, fills};
use super::scan::peek;
use crate::array::{Compressed, Descriptor, Layout};
use crate::codec::gzip;
use crate::codec::record::Era;
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::foreign::contents::{Body, Located};
use crate::io::Source;
use crate::memory::Memory;
use crate::tensor::TensorInfo;

/// Enough of a payload for a frame, or for the record's header inside GZIP.
const HEAD: usize = 2048;

/// Completes the descriptor of the payload at `offset`, and returns the tensor and where it ends.
pub(super) fn locate(
    name: &str,
    preamble: &Preamble,
    layout: &Layout,
    mut descriptor: Descriptor,
    (source, mut offset): (&Source, u64),
    context: &Context,
) -> Result<(Located, u64)> {
    // ND4J forgets to set NOOP's length, but writes its payload.
    if is_built_in(&descriptor, "NOOP") && descriptor.compressed_len == 0 {
        descriptor.compressed_len = descriptor.original_len;
    }
    source.require(offset, descriptor.compressed_len as u64)?;
    let framed = peek(source, offset, descriptor.compressed_len.min(HEAD))?;
    let head = descriptor.strip_custom_frame(&framed)?;
    offset += (framed.len() - head.len()) as u64;

    let Descriptor { count, original_len, .. } = descriptor;
    let inner = is_built_in(&descriptor, "GZIP").then(|| gzip::record_header(head).ok()?.buffer_type.dtype).flatten();
    let has_len = |dtype: &DType| dtype.size().and_then(|width| width.checked_mul(count)) == Some(original_len);
    let dtype = match descriptor.dtype {
        Some(dtype) => Some(dtype).filter(has_len),
        None => inner.into_iter().chain([DType::Float32, DType::Float64, DType::Float16]).find(has_len),
    };
    let dtype = dtype.ok_or_else(|| {
        error!(Corrupt, "{count} elements of its type do not make the {original_len} bytes that it claims")
    })?;
    ensure!(fills(layout, count as u64), Corrupt, "{layout} disagrees with the payload's {count} elements");
    let coder = context.recorded_codec(&descriptor.codec, descriptor.built_in);
    descriptor.kind = coder.map_or(descriptor.kind, |coder| coder.kind());
    (descriptor.dtype, descriptor.element_size) = (Some(dtype), dtype.width()?);

    let info = preamble.annotate(TensorInfo::laid_out(name, dtype, layout)?.compressed_as(&descriptor));
    let end = offset + info.stored_len;
    Ok((Located { info, body: Body::Payload { offset, descriptor } }, end))
}

/// Refuses a compressed tensor whose type would be read back as another.
pub(super) fn check(tensor: &TensorInfo, era: Era) -> Result<()> {
    let Some(codec) = &tensor.codec else { return Ok(()) };
    let type_is_kept = era == Era::C || tensor.dtype.is_float() || (codec.built_in && codec.name == "GZIP");
    ensure!(
        type_is_kept,
        Unsupported,
        "era {era} takes a {} payload to hold floats, not {}; set era to c, or use GZIP",
        codec.name,
        tensor.dtype
    );
    Ok(())
}

/// A GZIP payload again, if the record inside it is of another era than the stream.
pub(super) fn recoded(compressed: &Compressed, dtype: DType, era: Era, context: &Context) -> Result<Option<Memory>> {
    let descriptor = compressed.descriptor();
    if !is_built_in(descriptor, "GZIP") || gzip::record_header(compressed.payload())?.mode.era() == era {
        return Ok(None);
    }
    let mut coder = context.recorded_codec("GZIP", true)?;
    descriptor.options.iter().try_for_each(|(key, value)| coder.set(key, value))?;
    coder.with(Era::KEY, era.name())?.encode_new(dtype, &[descriptor.count], &compressed.decode()?).map(Some)
}

/// The descriptor to record if the format cannot name the codec, and the frame that does.
pub(super) fn as_custom(descriptor: &Descriptor) -> Result<(Descriptor, Vec<u8>)> {
    let frame = descriptor.custom_frame()?;
    let compressed_len = descriptor.compressed_len + frame.len();
    Ok((
        Descriptor { codec: Descriptor::CUSTOM.to_owned(), built_in: false, compressed_len, ..descriptor.clone() },
        frame,
    ))
}

fn is_built_in(descriptor: &Descriptor, name: &str) -> bool {
    descriptor.built_in && descriptor.codec == name
}
