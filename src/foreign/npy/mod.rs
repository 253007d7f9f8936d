//! NumPy's `.npy`, versions 1 to 3.

mod descr;
mod header;
mod literal;

use super::contents::{Body, Contents, Located};
use super::encoder::Encoder;
use super::handler::Handler;
use super::probe::Probe;
use crate::array::{Array, Layout, Order, shape, strings};
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Error, Result, error};
use crate::io::{Sink, Source};
use crate::memory::vec_with_room;
use crate::tensor::TensorInfo;
use descr::{Element, Kind};
use header::{Header, MAGIC};
use literal::{Literal, malformed};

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
    let source = probe.source;
    let (first, mut end) = locate("array", source, 0, probe)?.ok_or_else(object_array)?;
    let mut tensors = vec![first];
    // `np.save` may be called again on one open file.
    while source.len().is_some() && source.cursor(end)?.array().is_ok_and(|magic| magic == *MAGIC) {
        let Some((next, next_end)) = locate(&format!("array_{}", tensors.len()), source, end, probe)? else { break };
        tensors.push(next);
        end = next_end;
    }
    let mut contents = Contents::of(source, tensors);
    contents
        .extras
        .extend(source.len().filter(|&len| len > end).map(|len| format!("{} bytes after the array", len - end)));
    Ok(contents)
}

fn object_array() -> Error {
    error!(
        Unsupported,
        "this is an object array, stored as a pickle, which only running its code can read; save it with a numeric or \
         string type"
    )
}

pub(super) fn starts_as_array(source: &Source) -> Result<bool> {
    Ok(source.head(MAGIC.len())? == MAGIC)
}

/// Finds the array whose header is at `start`, and where it ends. `None` if it holds objects, and so is a pickle.
pub(super) fn locate(name: &str, source: &Source, start: u64, probe: &Probe<'_>) -> Result<Option<(Located, u64)>> {
    let mut cursor = source.cursor(start)?;
    let Header { descr, order, shape } = Header::read(&mut cursor)?;
    let offset = cursor.position();
    // A header that deflates to little may still take long to parse.
    probe.budget.admit_description((offset - start) as usize)?;
    let Element { kind, size, big_endian, repeats } = Element::of(&descr)?;
    if repeats != 1 && !shape.contains(&0) {
        return Err(malformed("its descr is a subarray, which its shape has no room for"));
    }
    let info = match kind {
        Kind::Object => return Ok(None),
        Kind::Number(dtype) => TensorInfo::new(name, dtype, &shape, order)?,
        _ => TensorInfo::opaque(name, format!("{TYPE_PREFIX}{descr}"), 8 * size, &shape, order)?,
    };
    source.require(offset, info.stored_len)?;
    let end = offset + info.stored_len;
    let located = if kind == Kind::Unicode
        && let Some(array) = load_unicode(source, offset, &info, big_endian, probe.context)?
    {
        let info = TensorInfo { stored_len: info.stored_len, ..TensorInfo::of_array(name, &array)? };
        Located { info, body: Body::Loaded(array) }
    } else {
        Located { info, body: Body::Elements { offset, big_endian: big_endian && matches!(kind, Kind::Number(_)) } }
    };
    Ok(Some((located.within(&probe.budget)?, end)))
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
    let descr = type_name.strip_prefix(TYPE_PREFIX).map(|text| Literal::parse(text, false)).transpose()?;
    let descr =
        descr.filter(|descr| Element::of(descr).is_ok_and(|it| it.kind != Kind::Object && 8 * it.size == tensor.bits));
    let descr = descr.or_else(|| tensor.dtype.numpy_typestr().map(|typestr| Literal::Text(typestr.to_owned())));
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
