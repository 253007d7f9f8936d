//! BinarySerde: rank, type, shape info, descriptor if compressed, and data, all little-endian.

use super::encoder::{self, Wire};
use super::notes::{self, Preamble};
use super::payload;
use super::scan::{peek, scan_row};
use crate::array::{Descriptor, Layout};
use crate::codec::record::{BufferType, Era, read_bytes};
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::foreign::contents::{Body, Contents, Located};
use crate::foreign::handler::Handler;
use crate::foreign::probe::Probe;
use crate::graph::shape_info::ShapeInfo;
use crate::io::Source;
use crate::tensor::TensorInfo;

pub(crate) const HANDLER: Handler = Handler {
    encoder: Some(|sink, options| Ok(encoder::new(WIRE, encoder::Bare { sink, is_single: false }, options))),
    writer_options: &["era"],
    ..Handler::new("binaryserde", scan)
};

const WIRE: Wire = Wire { big_endian: false, plain: plain_header, compressed: compressed_header };

/// More than all that precedes the data at the highest rank.
const HEAD: usize = 1024;

/// The shape info of the BinarySerde message that starts with `head`, as ND4J's `readShapeFromDisk` gives it:
/// the rank, the sizes, the strides, the flags, the element-wise stride, and 99 or 102 for the order.
///
/// The data need not be there: the first 552 bytes are enough at any rank.
pub fn binary_serde_shape_info(mut head: &[u8]) -> Result<Vec<i64>> {
    Ok(Start::read(&mut head)?.shape.words().to_vec())
}

/// What every message starts with.
struct Start {
    era: Era,
    buffer_type: BufferType,
    shape: ShapeInfo,
    layout: Layout,
}

impl Start {
    fn read(head: &mut &[u8]) -> Result<Self> {
        let rank = i64::from(i32::from_le_bytes(read_bytes(head)?));
        let ordinal = i32::from_le_bytes(read_bytes(head)?);
        let count = ShapeInfo::word_count(rank)?;
        // Nothing names the era, so the words are taken as i64 if they make sense that way.
        let wide: Vec<i64> = head.as_chunks().0.iter().take(count).copied().map(i64::from_le_bytes).collect();
        let (era, words) = match wide[..] {
            [first, .., flags, _, 99 | 102] if first == rank && wide.len() == count => {
                *head = &head[size_of_val(&wide[..])..];
                (if BufferType::from_flags(flags).is_some() { Era::C } else { Era::B }, wide)
            }
            _ => (
                Era::A,
                (0..count)
                    .map(|_| read_bytes(head).map(|word| i32::from_le_bytes(word).into()))
                    .collect::<Result<_>>()?,
            ),
        };
        ensure!(words[0] == rank, Corrupt, "the message has rank {rank}, but its shape info has rank {}", words[0]);
        let (shape, layout) = notes::parse_shape(words, era)?;
        Ok(Self { era, buffer_type: BufferType::from_ordinal(ordinal, era)?, shape, layout })
    }
}

fn scan(probe: &Probe<'_>) -> Result<Contents> {
    scan_row(locate, |offset| Ok(probe.source.len() > Some(offset)), probe)
}

fn locate(name: &str, source: &Source, start: u64, context: &Context) -> Result<(Located, u64)> {
    let head = peek(source, start, HEAD)?;
    let mut rest = &head[..];
    let Start { era, buffer_type, shape, layout } = Start::read(&mut rest)?;
    let compressed = buffer_type == BufferType::COMPRESSED;
    let preamble = Preamble { shape_mode: era.mode(), data_mode: notes::data_mode(era, compressed), shape };
    let offset = start + (head.len() - rest.len()) as u64;
    if compressed {
        let form = rest.get(..Descriptor::form_len(era == Era::C));
        let form = form.ok_or_else(|| error!(Corrupt, "the data is cut short inside the descriptor"))?;
        let place = (source, offset + form.len() as u64);
        return payload::locate(name, &preamble, &layout, Descriptor::from_bytes(form)?, place, context);
    }
    let count = layout.len();
    ensure!(notes::fills(&layout, count as u64), Corrupt, "{layout} does not fill the buffer of {count} elements");
    let info = preamble.annotate(TensorInfo::laid_out(name, buffer_type.elements()?, &layout)?);
    let end = offset + info.stored_len;
    Ok((Located { info, body: Body::Elements { offset, big_endian: false } }, end))
}

fn plain_header(preamble: &Preamble, tensor: &TensorInfo) -> Result<Vec<u8>> {
    Ok(start_message(preamble, BufferType::streamed(tensor.dtype, preamble.shape_mode.era())?))
}

fn compressed_header(preamble: &Preamble, _: DType, descriptor: &Descriptor) -> Result<Vec<u8>> {
    let (descriptor, frame) = match descriptor.number() {
        Some(_) => (descriptor.clone(), Vec::new()),
        None => payload::as_custom(descriptor)?,
    };
    let form = descriptor.to_bytes(preamble.shape_mode.era() == Era::C)?;
    Ok([start_message(preamble, BufferType::COMPRESSED), form, frame].concat())
}

fn start_message(preamble: &Preamble, buffer_type: BufferType) -> Vec<u8> {
    let (era, words) = (preamble.shape_mode.era(), preamble.shape.words());
    let mut bytes = [words[0] as i32, buffer_type.ordinal(era)].map(i32::to_le_bytes).concat();
    words.iter().for_each(|word| bytes.extend(&word.to_le_bytes()[..notes::word_type(era).1]));
    bytes
}
