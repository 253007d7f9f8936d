//! `Nd4j.write`: two big-endian buffer records, the shape info and the data.

use super::encoder::{self, Wire};
use super::notes::{self, Preamble};
use super::payload;
use super::scan::{peek, scan_row};
use crate::array::{Array, Buffer, CodecKind, Descriptor, Layout, Order};
use crate::codec::record::{
    BufferType, Era, Header, Mode, is_name, read_bytes, read_string, stored_size, write_string,
};
use crate::codec::threshold::message_len;
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::foreign::contents::{Body, Contents, Located};
use crate::foreign::handler::Handler;
use crate::foreign::probe::Probe;
use crate::graph::shape_info::{ShapeInfo, as_corrupt};
use crate::io::{Cursor, Source};
use crate::kernel::swap::swap_bytes;
use crate::limits::MAX_RANK;
use crate::tensor::TensorInfo;

pub(crate) const HANDLER: Handler = Handler {
    extensions: &["bin"],
    vague_extensions: &["bin"],
    sniff,
    encoder: Some(|sink, options| Ok(encoder::new(WIRE, encoder::Bare { sink, is_single: true }, options))),
    writer_options: &["era"],
    ..Handler::new("nd4j", scan)
};

pub(super) const WIRE: Wire = Wire { big_endian: true, plain: plain_header, compressed: compressed_header };

/// The names that mean a built-in codec. The list is part of the format: any other name is a user's codec,
/// so a later built-in one goes in a frame.
const BUILT_IN_NAMES: [&str; 15] = [
    "NOOP",
    "GZIP",
    "FLOAT16",
    "FLOAT8",
    "INT8",
    "UINT8",
    "INT16",
    "THRESHOLD",
    "EXACT",
    "BFLOAT16",
    "FLOAT8_E4M3",
    "FLOAT8_E5M2",
    "Q8_0",
    "Q4_0",
    "BOUNDED",
];

pub(super) fn sniff(head: &[u8]) -> bool {
    read_string(&mut &head[..]).is_ok_and(|name| Mode::named(&name).is_some())
}

fn scan(probe: &Probe<'_>) -> Result<Contents> {
    // `Nd4j.write` may be called again on one stream.
    scan_row(locate, |offset| Ok(sniff(&peek(probe.source, offset, Header::MAX_LEN)?)), probe)
}

pub(super) fn locate(name: &str, source: &Source, start: u64, context: &Context) -> Result<(Located, u64)> {
    let mut cursor = source.cursor(start)?;
    let (shape_mode, shape, layout) =
        read_shape_record(&mut cursor).map_err(|error| error.within("the shape record"))?;
    if let Some(dtype) = type_without_data(&shape, &cursor)? {
        let preamble = Preamble { shape_mode, data_mode: shape_mode, shape };
        let mut info = preamble.annotate(TensorInfo::laid_out(name, dtype, &layout)?);
        info.notes.push(no_data_note());
        let end = cursor.position();
        return Ok((Located { info, body: Body::Elements { offset: end, big_endian: true } }, end));
    }
    let data = Header::read(&mut cursor).map_err(|error| error.within("the data record"))?;
    let preamble = Preamble { shape_mode, data_mode: data.mode, shape };
    if data.buffer_type == BufferType::COMPRESSED {
        let descriptor = read_descriptor(&data, &mut cursor)?;
        return payload::locate(name, &preamble, &layout, descriptor, (source, cursor.position()), context);
    }

    let (dtype, offset) = (data.buffer_type.elements()?, cursor.position());
    let stored_len = data.length.saturating_mul(dtype.width()? as u64);
    source.require(offset, stored_len)?;
    let whole = if notes::fills(&layout, data.length) {
        Some(layout.clone())
    } else {
        message_layout(&data, &layout, &mut cursor)?
    };
    let (info, body) = match whole {
        Some(layout) => (TensorInfo::laid_out(name, dtype, &layout)?, Body::Elements { offset, big_endian: true }),
        None => {
            preamble.shape.check_buffer(data.length)?;
            let (shape, count, have) = (layout.shape(), layout.len(), data.length);
            let is_view = layout.offset() > 0 || layout.dense_axes().is_none();
            ensure!(is_view, Corrupt, "the shape {shape:?} has {count} elements, but the data has {have}");
            let runtime = context.runtime();
            let mut memory = source.load(offset, stored_len, &runtime)?;
            swap_bytes(runtime.level(), dtype.width()?, memory.as_mut_slice()?);
            let view = Array::new(Buffer::new(dtype, memory)?, layout).map_err(as_corrupt)?;
            (TensorInfo { stored_len, ..TensorInfo::of_array(name, &view)? }, Body::Loaded(view))
        }
    };
    Ok((Located { info: preamble.annotate(info), body }, offset + stored_len))
}

fn read_shape_record(cursor: &mut Cursor) -> Result<(Mode, ShapeInfo, Layout)> {
    let Header { mode, length, buffer_type } = Header::read(cursor)?;
    let most = ShapeInfo::word_count(MAX_RANK as i64)?;
    ensure!(length <= most as u64, Limit, "it has {length} words, but rank {MAX_RANK}, the highest, needs {most}");
    let narrow = buffer_type == BufferType::INT;
    ensure!(narrow || buffer_type == BufferType::LONG, Corrupt, "it holds {}, not INT or LONG", buffer_type.name);
    let mut word = || {
        if narrow {
            read_bytes(cursor).map(i32::from_be_bytes).map(i64::from)
        } else {
            read_bytes(cursor).map(i64::from_be_bytes)
        }
    };
    let words = (0..length).map(|_| word()).collect::<Result<_>>()?;
    let (shape, layout) = notes::parse_shape(words, if narrow { Era::A } else { Era::C })?;
    Ok((mode, shape, layout))
}

/// For its empty array of rank 0, ND4J 1.0.0-M2.1 writes the shape record alone. Returns such an array's type.
fn type_without_data(shape: &ShapeInfo, cursor: &Cursor) -> Result<Option<DType>> {
    let Some(buffer_type) = shape.buffer_type().filter(|_| is_bare_empty(shape)) else { return Ok(None) };
    let next = peek(cursor.source(), cursor.position(), Header::MAX_LEN)?;
    // The next array's shape record cannot have length 0.
    let has_data = Header::read(&mut &next[..]).is_ok_and(|header| header.length == 0);
    (!has_data).then(|| buffer_type.elements()).transpose()
}

fn is_bare_empty(shape: &ShapeInfo) -> bool {
    shape.words()[0] == 0 && shape.layout().is_empty()
}

fn no_data_note() -> (String, String) {
    ("nd4j.data_record".to_owned(), "none".to_owned())
}

/// Up to 1.0.0-beta3 a gradient message was written with its source's shape. Returns the message's own.
fn message_layout(data: &Header, source_layout: &Layout, cursor: &mut Cursor) -> Result<Option<Layout>> {
    if data.buffer_type != BufferType::INT || data.mode.era() == Era::C || data.length < 4 {
        return Ok(None);
    }
    let header = cursor.array::<16>()?;
    let header = std::array::from_fn(|word| i32::from_be_bytes(header.as_chunks().0[word]));
    let len = message_len(header).filter(|&len| len as u64 == data.length && header[1] as usize == source_layout.len());
    len.map(|len| Layout::dense(&[len], Order::C)).transpose()
}

/// Reads what follows a `COMPRESSED` header. The kind and the element size are not stored.
fn read_descriptor(data: &Header, cursor: &mut Cursor) -> Result<Descriptor> {
    let codec = read_string(cursor)?.to_ascii_uppercase();
    ensure!(is_name(codec.as_bytes()), Corrupt, "{codec:?} is not a codec's name");
    let mut size = || stored_size(i64::from_be_bytes(read_bytes(cursor)?));
    let (compressed_len, original_len, count) = (size()?, size()?, size()?);
    let length = data.length;
    ensure!(
        length == compressed_len as u64,
        Corrupt,
        "the payload is said to have both {length} and {compressed_len} bytes"
    );
    let dtype = match data.mode.era() {
        Era::C => Some(BufferType::from_ordinal(i32::from_be_bytes(read_bytes(cursor)?), Era::C)?.elements()?),
        Era::A | Era::B => None,
    };
    let built_in = BUILT_IN_NAMES.contains(&codec.as_str());
    // Of a codec that we lack, nothing may be promised.
    let kind = CodecKind::Lossy;
    Ok(Descriptor {
        kind,
        codec,
        built_in,
        options: Vec::new(),
        original_len,
        compressed_len,
        count,
        element_size: 0,
        dtype,
    })
}

fn plain_header(preamble: &Preamble, tensor: &TensorInfo) -> Result<Vec<u8>> {
    if is_bare_empty(&preamble.shape) && tensor.notes.contains(&no_data_note()) {
        return shape_record(preamble);
    }
    let length = preamble.shape.layout().len() as u64;
    start_records(preamble, length, BufferType::streamed(tensor.dtype, preamble.shape_mode.era())?)
}

fn compressed_header(preamble: &Preamble, dtype: DType, descriptor: &Descriptor) -> Result<Vec<u8>> {
    let name = descriptor.codec.as_str();
    let name_is_clear = BUILT_IN_NAMES.contains(&name) == descriptor.built_in && name != Descriptor::CUSTOM;
    let (descriptor, frame) = match name_is_clear && is_name(name.as_bytes()) {
        true => (descriptor.clone(), Vec::new()),
        false => payload::as_custom(descriptor)?,
    };
    let mut bytes = start_records(preamble, descriptor.compressed_len as u64, BufferType::COMPRESSED)?;
    write_string(&descriptor.codec, &mut bytes);
    for size in [descriptor.compressed_len, descriptor.original_len, descriptor.count] {
        bytes.extend((size as u64).to_be_bytes());
    }
    if preamble.data_mode.era() == Era::C {
        bytes.extend(BufferType::streamed(dtype, Era::C)?.ordinal(Era::C).to_be_bytes());
    }
    Ok([bytes, frame].concat())
}

/// The shape record, and the data record's header.
fn start_records(preamble: &Preamble, length: u64, buffer_type: BufferType) -> Result<Vec<u8>> {
    let mut bytes = shape_record(preamble)?;
    Header { mode: preamble.data_mode, length, buffer_type }.write(&mut bytes)?;
    Ok(bytes)
}

fn shape_record(preamble: &Preamble) -> Result<Vec<u8>> {
    let (words, mut bytes) = (preamble.shape.words(), Vec::new());
    let (word_type, width) = notes::word_type(preamble.shape_mode.era());
    Header { mode: preamble.shape_mode, length: words.len() as u64, buffer_type: word_type }.write(&mut bytes)?;
    words.iter().for_each(|word| bytes.extend(&word.to_be_bytes()[size_of::<i64>() - width..]));
    Ok(bytes)
}
