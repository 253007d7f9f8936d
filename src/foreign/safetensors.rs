//! safetensors: the length of a JSON header, the header, and the tensors' bytes.

use std::cmp::Reverse;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use ::safetensors::tensor::{Dtype, Metadata};
use serde_json::{Map, Value, json};

use super::contents::{Body, Contents, Located};
use super::encoder::Encoder;
use super::handler::Handler;
use super::probe::Probe;
use crate::array::Order;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::io::{OwnedFile, Sink};
use crate::limits::MAX_TEXT_BYTES;
use crate::tensor::TensorInfo;

pub(crate) const HANDLER: Handler = Handler {
    extensions: &["safetensors"],
    sniff,
    one_pass: true,
    encoder: Some(|sink, _| {
        Ok(Box::new(SafetensorsEncoder {
            sink,
            metadata: Map::new(),
            planned: false,
            spool: None,
            spooled: Vec::new(),
        }))
    }),
    check_piped_len: |probe, len| check_end(len, scan_header(probe)?.1),
    list_from_header: Some(|probe| Ok(scan_header(probe)?.0)),
    suits_salvage: |_| true,
    ..Handler::new("safetensors", scan)
};

const TYPE_PREFIX: &str = "safetensors:";
const METADATA_KEY: &str = "__metadata__";
const TYPES: &[(DType, Dtype)] = &[
    (DType::Bool, Dtype::BOOL),
    (DType::Int8, Dtype::I8),
    (DType::Int16, Dtype::I16),
    (DType::Int32, Dtype::I32),
    (DType::Int64, Dtype::I64),
    (DType::UInt8, Dtype::U8),
    (DType::UInt16, Dtype::U16),
    (DType::UInt32, Dtype::U32),
    (DType::UInt64, Dtype::U64),
    (DType::Float8E4M3, Dtype::F8_E4M3),
    (DType::Float8E5M2, Dtype::F8_E5M2),
    (DType::Float16, Dtype::F16),
    (DType::BFloat16, Dtype::BF16),
    (DType::Float32, Dtype::F32),
    (DType::Float64, Dtype::F64),
    (DType::Complex64, Dtype::C64),
];

/// A length, and the start of a JSON object. The brace alone would be any dump of int64 whose second number is 123.
fn sniff(head: &[u8]) -> bool {
    let [_, _, _, _, 0, 0, 0, 0, json @ ..] = head else { return false };
    let members = json.trim_ascii_start().strip_prefix(b"{");
    members.is_some_and(|members| matches!(members.trim_ascii_start(), [] | [b'"' | b'}', ..]))
}

fn scan(probe: &Probe<'_>) -> Result<Contents> {
    let source = probe.source;
    let (contents, end) = scan_header(probe)?;
    source.require(0, end)?;
    source.len().map_or(Ok(()), |len| check_end(len, end))?;
    Ok(contents)
}

/// Refuses a file of `len` bytes whose header accounts for only `end`.
fn check_end(len: u64, end: u64) -> Result<()> {
    ensure!(len <= end, Corrupt, "the file has {} bytes after its last tensor, which safetensors forbids", len - end);
    Ok(())
}

/// Reads the header alone, and returns the length of the file that it describes.
fn scan_header(probe: &Probe<'_>) -> Result<(Contents, u64)> {
    let &Probe { source, context, .. } = probe;
    let len = u64::from_le_bytes(source.cursor(0)?.array()?);
    source.require(8, len)?;
    ensure!(
        len <= MAX_TEXT_BYTES as u64,
        Limit,
        "the safetensors header has {len} bytes, but at most {MAX_TEXT_BYTES} are allowed"
    );
    let header: Metadata = serde_json::from_slice(&source.load(8, len, &context.runtime())?).map_err(|cause| {
        error!(Corrupt, "the safetensors header is not valid: {}", cause.to_string().escape_debug())
    })?;
    let mut listed: Vec<_> = header.tensors().into_iter().collect();
    listed.sort_by(|(a, x), (b, y)| (x.data_offsets, a).cmp(&(y.data_offsets, b)));
    let locate = |(name, tensor): (String, &::safetensors::tensor::TensorInfo)| {
        let info = match TYPES.iter().find(|(_, theirs)| *theirs == tensor.dtype) {
            Some(&(dtype, _)) => TensorInfo::new(&name, dtype, &tensor.shape, Order::C),
            None => TensorInfo::opaque(
                &name,
                format!("{TYPE_PREFIX}{}", tensor.dtype),
                tensor.dtype.bitsize() as u64,
                &tensor.shape,
                Order::C,
            ),
        };
        let body = Body::Elements { offset: (8 + len).saturating_add(tensor.data_offsets.0 as u64), big_endian: false };
        Located { info: info.map_err(|error| error.within(format_args!("tensor {name:?}")))?, body }
            .within(&probe.budget)
    };
    let mut contents = Contents::of(source, listed.into_iter().map(locate).collect::<Result<_>>()?);
    contents.metadata.extend(header.metadata().clone().into_iter().flatten());
    contents.metadata.sort();
    Ok((contents, (8 + len).saturating_add(header.data_len() as u64)))
}

/// The header comes first. Unless the tensors are known in advance, their bytes wait in a temporary file.
struct SafetensorsEncoder {
    sink: Sink,
    metadata: Map<String, Value>,
    planned: bool,
    spool: Option<BufWriter<OwnedFile>>,
    spooled: Vec<TensorInfo>,
}

fn dtype_of(tensor: &TensorInfo) -> Result<Dtype> {
    let type_name = tensor.type_text.as_deref().unwrap_or(tensor.dtype.name());
    let opaque = type_name.strip_prefix(TYPE_PREFIX).and_then(|name| serde_json::from_value::<Dtype>(name.into()).ok());
    let known = TYPES.iter().find(|(ours, _)| *ours == tensor.dtype).map(|(_, theirs)| *theirs);
    let dtype = known.or(opaque).filter(|dtype| dtype.bitsize() as u64 == tensor.bits);
    dtype.ok_or_else(|| {
        error!(Unsupported, "safetensors has no type for {}; npz or ndp can hold it", type_name.escape_debug())
    })
}

/// Keeps the order, unless that leaves a tensor unaligned for readers that map the file.
fn aligned_order(tensors: &[TensorInfo]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..tensors.len()).collect();
    let next = |offset: u64, tensor: &TensorInfo| {
        offset.is_multiple_of(tensor.bits.div_ceil(8)).then(|| offset.wrapping_add(tensor.byte_len as u64))
    };
    if tensors.iter().try_fold(0, next).is_none() {
        order.sort_by_key(|&at| Reverse(tensors[at].bits));
    }
    order
}

impl Encoder for SafetensorsEncoder {
    fn check(&self, tensor: &TensorInfo) -> Result<()> {
        ensure!(tensor.name != METADATA_KEY, Unsupported, "safetensors reserves this name");
        dtype_of(tensor).map(drop)
    }

    fn metadata(&mut self, key: &str, value: &str) -> Result<bool> {
        self.metadata.insert(key.to_owned(), value.into());
        Ok(true)
    }

    fn plan(&mut self, tensors: &[TensorInfo]) -> Result<Vec<usize>> {
        let (order, mut header, mut end) = (aligned_order(tensors), Map::new(), 0u64);
        if !self.metadata.is_empty() {
            header.insert(METADATA_KEY.to_owned(), Value::Object(std::mem::take(&mut self.metadata)));
        }
        for tensor in order.iter().map(|&at| &tensors[at]) {
            let start = end;
            end = end.saturating_add(tensor.byte_len as u64);
            header.insert(
                tensor.name.clone(),
                json!({"dtype": dtype_of(tensor)?, "shape": tensor.shape, "data_offsets": [start, end]}),
            );
        }
        let mut text = Value::Object(header).to_string().into_bytes();
        text.resize(text.len().next_multiple_of(8), b' ');
        ensure!(
            text.len() <= MAX_TEXT_BYTES,
            Limit,
            "the safetensors header would have {} bytes, but at most {MAX_TEXT_BYTES} are allowed",
            text.len()
        );
        self.sink.put(&(text.len() as u64).to_le_bytes())?;
        self.sink.put(&text)?;
        self.planned = true;
        Ok(order)
    }

    fn begin(&mut self, tensor: &TensorInfo) -> Result<()> {
        if !self.planned {
            self.spooled.push(tensor.clone());
        }
        Ok(())
    }

    fn elements(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.spool {
            _ if self.planned => self.sink.put(bytes),
            Some(spool) => Ok(spool.write_all(bytes)?),
            None => Ok(self.spool.insert(BufWriter::new(self.sink.spool()?)).write_all(bytes)?),
        }
    }

    fn finish(mut self: Box<Self>) -> Result<Sink> {
        if self.planned {
            return Ok(self.sink);
        }
        let tensors = std::mem::take(&mut self.spooled);
        let order = self.plan(&tensors)?;
        if let Some(spool) = self.spool.take() {
            let mut spool = spool.into_inner().map_err(io::IntoInnerError::into_error)?;
            let lens = tensors.iter().map(|tensor| tensor.byte_len as u64);
            let starts: Vec<u64> = lens.scan(0, |end, len| Some(std::mem::replace(end, *end + len))).collect();
            for at in order {
                spool.seek(SeekFrom::Start(starts[at]))?;
                io::copy(&mut (&mut spool).take(tensors[at].byte_len as u64), &mut self.sink)?;
            }
        }
        Ok(self.sink)
    }
}
