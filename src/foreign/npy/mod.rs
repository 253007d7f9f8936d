//! NumPy's `.npy`, versions 1 to 3.

mod header;
mod literal;

use super::contents::{Body, Contents, Located};
use super::encoder::Encoder;
use super::handler::Handler;
use super::probe::Probe;
use crate::array::{Array, Layout, Order, shape, strings};
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::io::{Sink, Source};
use crate::memory::vec_with_room;
use crate::tensor::{ListingBudget, TensorInfo};
use header::{Header, MAGIC};
use literal::Literal;

pub(crate) const HANDLER: Handler = Handler {
    extensions: &["npy"],
    sniff: |head| head.starts_with(MAGIC),
    one_pass: true,
    encoder: Some(|sink, _| Ok(encoder(sink))),
    suits_salvage: |count| count == 1,
    ..Handler::new("npy", scan)
};

/// Goes before the `descr` in an opaque tensor's type text.
const TYPE_PREFIX: &str = "numpy:";

fn scan(probe: &Probe<'_>) -> Result<Contents> {
    let &Probe { source, context, .. } = probe;
    let (first, mut end) = locate("array", source, 0, context)?;
    let mut budget = ListingBudget::new(context);
    let mut tensors = vec![first.within(&mut budget)?];
    // `np.save` may be called again on one open file.
    while source.len().is_some() && source.cursor(end)?.array().is_ok_and(|magic| magic == *MAGIC) {
        let (next, next_end) = locate(&format!("array_{}", tensors.len()), source, end, context)?;
        tensors.push(next.within(&mut budget)?);
        end = next_end;
    }
    let mut contents = Contents::of(source, tensors);
    contents
        .extras
        .extend(source.len().filter(|&len| len > end).map(|len| format!("{} bytes after the array", len - end)));
    Ok(contents)
}

/// Finds the array whose header is at `start`, and where it ends.
pub(super) fn locate(name: &str, source: &Source, start: u64, context: &Context) -> Result<(Located, u64)> {
    let mut cursor = source.cursor(start)?;
    let header = Header::read(&mut cursor)?;
    let (offset, (plain, big_endian)) = (cursor.position(), header.plain_type().unwrap_or_default());
    let known = header::dtype_of(plain);
    let info = match known {
        Some(dtype) => TensorInfo::new(name, dtype, &header.shape, header.order)?,
        None => {
            let bits = 8 * header::item_size(&header.descr)?;
            TensorInfo::opaque(name, format!("{TYPE_PREFIX}{}", header.descr), bits, &header.shape, header.order)?
        }
    };
    source.require(offset, info.stored_len)?;
    let end = offset + info.stored_len;
    if plain.starts_with('U')
        && let Some(array) = load_unicode(source, offset, &info, big_endian, context)?
    {
        let info = TensorInfo { stored_len: info.stored_len, ..TensorInfo::of_array(name, &array)? };
        return Ok((Located { info, body: Body::Loaded(array) }, end));
    }
    Ok((Located { info, body: Body::Elements { offset, big_endian: big_endian && known.is_some() } }, end))
}

/// Turns UTF-32 that is padded with zeros into strings. What is not Unicode stays uninterpreted.
fn load_unicode(
    source: &Source,
    offset: u64,
    info: &TensorInfo,
    big_endian: bool,
    context: &Context,
) -> Result<Option<Array>> {
    let (runtime, width) = (context.runtime(), (info.bits / 8) as usize);
    if width == 0 {
        return Ok(None);
    }
    runtime.admit(info.stored_len.saturating_mul(3).saturating_add((info.count() as u64).saturating_mul(16)))?;
    let stored = source.load(offset, info.stored_len, &runtime)?;
    let (mut text, mut ends) = (vec_with_room::<u8>(stored.len())?, vec_with_room(info.count() + 1)?);
    ends.push(0);
    for element in stored.chunks_exact(width) {
        let words = element.as_chunks::<4>().0;
        for &word in &words[..words.iter().rposition(|word| *word != [0; 4]).map_or(0, |last| last + 1)] {
            let code = if big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) };
            let Some(character) = char::from_u32(code) else { return Ok(None) };
            text.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
        ends.push(text.len());
    }
    let block = strings::pack(ends.windows(2).map(|pair| &text[pair[0]..pair[1]]))?;
    Array::from_memory(DType::Utf8, &info.shape, info.order, block).map(Some)
}

/// What holds the `.npy` files that are written: a file of their own, or a zip file.
pub(super) trait Container: Send + 'static {
    const IS_SINGLE: bool;
    fn check(tensor: &TensorInfo) -> Result<()>;
    fn start(&mut self, name: &str, size: u64) -> Result<()>;
    fn put(&mut self, bytes: &[u8]) -> Result<()>;
    fn finish(self) -> Result<Sink>;
}

impl Container for Sink {
    const IS_SINGLE: bool = true;

    fn check(_: &TensorInfo) -> Result<()> {
        Ok(())
    }

    fn start(&mut self, _: &str, size: u64) -> Result<()> {
        self.expect(size as usize)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        Sink::put(self, bytes)
    }

    fn finish(self) -> Result<Sink> {
        Ok(self)
    }
}

pub(super) fn encoder(container: impl Container) -> Box<dyn Encoder> {
    Box::new(NpyEncoder(container))
}

struct NpyEncoder<C>(C);

impl<C: Container> NpyEncoder<C> {
    fn start(&mut self, tensor: &TensorInfo, descr: Literal, data_len: usize) -> Result<()> {
        let header = Header { descr, order: order_of(tensor), shape: tensor.shape.clone() }.to_bytes()?;
        self.0.start(&tensor.name, header.len() as u64 + data_len as u64)?;
        self.0.put(&header)
    }
}

fn order_of(tensor: &TensorInfo) -> Order {
    let is_dense = |order| tensor.layout().is_ok_and(|layout: Layout| layout.is_dense(order));
    [tensor.order, Order::C, Order::F].into_iter().find(|&order| is_dense(order)).unwrap_or(tensor.order)
}

fn descr_of(tensor: &TensorInfo) -> Result<Literal> {
    let type_name = tensor.type_text.as_deref().unwrap_or(tensor.dtype.name());
    let descr = type_name.strip_prefix(TYPE_PREFIX).map(Literal::parse).transpose()?;
    let descr = descr.filter(|descr| header::item_size(descr).is_ok_and(|size| 8 * size == tensor.bits));
    let descr = descr.or_else(|| header::descr_of(tensor.dtype));
    descr.ok_or_else(|| {
        error!(Unsupported, "NumPy has no type for {}; safetensors or ndp can hold it", type_name.escape_debug())
    })
}

impl<C: Container> Encoder for NpyEncoder<C> {
    fn check(&self, tensor: &TensorInfo) -> Result<()> {
        C::check(tensor)?;
        if tensor.dtype == DType::Utf8 { Ok(()) } else { descr_of(tensor).map(drop) }
    }

    fn is_single(&self) -> bool {
        C::IS_SINGLE
    }

    fn axes(&self, tensor: &TensorInfo) -> Vec<usize> {
        order_of(tensor).axes(tensor.shape.len())
    }

    fn begin(&mut self, tensor: &TensorInfo) -> Result<()> {
        self.start(tensor, descr_of(tensor)?, tensor.byte_len)
    }

    fn elements(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.put(bytes)
    }

    fn strings(&mut self, tensor: &TensorInfo, array: &Array) -> Result<()> {
        let values = array.along(&order_of(tensor).axes(array.rank()))?.to_strings()?;
        if let Some(at) = values.iter().position(|value| value.ends_with('\0')) {
            return Err(error!(Unsupported, "string {at} ends with a NUL, which NumPy would drop"));
        }
        let longest = values.iter().map(|value| value.chars().count()).max().unwrap_or(0).max(1);
        self.start(tensor, Literal::Text(format!("<U{longest}")), shape::byte_count(&tensor.shape, 4 * longest)?)?;
        values.iter().try_for_each(|value| {
            let codes: Vec<u32> = value.chars().map(u32::from).chain(std::iter::repeat(0)).take(longest).collect();
            self.0.put(bytemuck::cast_slice(&codes))
        })
    }

    fn finish(self: Box<Self>) -> Result<Sink> {
        self.0.finish()
    }
}
