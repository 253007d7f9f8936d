//! What the filter learns of a dataset when that is created, and keeps in the parameters after the user's.

use std::ffi::c_int;

use ndpress::{CodecKind, DType, Error, ErrorKind, FrameLayout, Result, bf16, f16, hdf5};

use crate::chunk;
use crate::host::{Filter, Host, Id};

// `H5T_class_t`.
const INTEGER: c_int = 0;
const FLOAT: c_int = 1;
const COMPOUND: c_int = 6;
const COMPLEX: c_int = 11;
// `H5T_order_t`.
const LITTLE_ENDIAN: c_int = 0;
const BIG_ENDIAN: c_int = 1;
/// `H5Z_FILTER_FLETCHER32`, which appends a checksum and changes nothing else.
const FLETCHER32: u32 = 3;

/// IEEE's floats and bfloat16, with the bits of their exponent and of their mantissa.
const FLOATS: [(DType, usize, usize); 4] =
    [(DType::Float16, 5, 10), (DType::BFloat16, 8, 7), (DType::Float32, 8, 23), (DType::Float64, 11, 52)];

/// Some programs read only 16 parameters, which leaves room for this many dimensions.
const MAX_RANK: usize = 6;
// The first of the filter's own parameters: the number of the type in its low byte, and these flags.
const IS_BIG_ENDIAN: u32 = 1 << 8;
const FOLLOWS_FILTERS: u32 = 1 << 9;

pub struct Dataset {
    /// That of a chunk. Elements that are not numbers count as several unsigned integers.
    pub layout: FrameLayout,
    /// Whether other filters encode first, so that the bytes of a chunk may be more or fewer.
    pub follows_filters: bool,
    /// NaN unless the elements are floats.
    pub fill_value: f64,
}

impl Dataset {
    /// `None` if the parameters have only the user's part.
    pub fn from_parameters(parameters: &[u32]) -> Result<Option<Self>> {
        let Some([kind, fill_low, fill_high, shape @ ..]) = parameters.get(hdf5::PARAMETER_COUNT..) else {
            return Ok(None);
        };
        let shape: Vec<usize> = shape.iter().map(|&size| size as usize).collect();
        let layout = FrameLayout::new(DType::from_code((kind & 0xFF) as i32)?, &shape);
        Ok(Some(Self {
            layout: layout.with_big_endian(kind & IS_BIG_ENDIAN != 0),
            follows_filters: kind & FOLLOWS_FILTERS != 0,
            fill_value: f64::from_bits(u64::from(*fill_high) << 32 | u64::from(*fill_low)),
        }))
    }

    fn to_parameters(&self) -> Result<Vec<u32>> {
        let mut kind = self.layout.dtype.code() as u32;
        kind |= if self.layout.big_endian { IS_BIG_ENDIAN } else { 0 };
        kind |= if self.follows_filters { FOLLOWS_FILTERS } else { 0 };
        let fill_bits = self.fill_value.to_bits();
        let mut parameters = vec![kind, fill_bits as u32, (fill_bits >> 32) as u32];

        // The codecs predict along the last dimensions, so the first ones may count as one.
        let shape = &self.layout.shape;
        let (merged, kept) = shape.split_at(shape.len().saturating_sub(MAX_RANK - 1).max(1));
        for size in [merged.iter().product()].iter().chain(kept) {
            let too_large = |_| Error::new(ErrorKind::Limit, format!("a chunk of shape {shape:?} is too large"));
            parameters.push(u32::try_from(*size).map_err(too_large)?);
        }
        Ok(parameters)
    }
}

/// Checks that the user's codec suits a new dataset, and completes the filter's parameters.
pub fn describe(host: &Host, properties: Id, datatype: Id) -> Result<()> {
    let filters = host.filters(properties)?;
    let is_ours = |filter: &&Filter| filter.id == hdf5::FILTER_ID;
    let mut ours = filters.iter().filter(is_ours);
    let (Some(filter), None) = (ours.next(), ours.next()) else {
        return Err(Error::new(ErrorKind::InvalidArgument, "a dataset may have the filter only once"));
    };
    let earlier: Vec<u32> = filters.iter().take_while(|filter| !is_ours(filter)).map(|filter| filter.id).collect();
    let coder = hdf5::coder(&chunk::context()?, &filter.parameters)?;

    let mut layout = chunk_layout(host, properties, datatype)?;
    let mut fill_value = f64::NAN;
    if coder.kind() == CodecKind::Lossy {
        let refusal =
            |why: &str| Err(Error::new(ErrorKind::Unsupported, format!("{} is lossy, so {why}", coder.name())));
        if !earlier.is_empty() {
            return refusal("it must be the first filter; turn off shuffle, and any checksum that comes before it");
        }
        if !coder.accepts(layout.dtype) {
            return refusal("it takes only float16, bfloat16, float32 and float64; use EXACT for this dataset");
        }
        fill_value = value_of(&layout, host.fill_value(properties, datatype)?);
        coder.clone().keeping_fill_value(layout.dtype, fill_value)?;
    }
    if earlier.iter().any(|&id| id != FLETCHER32) {
        layout = FrameLayout::new(DType::UInt8, &[layout.byte_len()?]);
    }
    coder.frame_bound(&layout)?;

    let dataset = Dataset { layout, follows_filters: !earlier.is_empty(), fill_value };
    let parameters = [&hdf5::parameters(&coder)?[..], &dataset.to_parameters()?].concat();
    host.set_parameters(properties, filter.flags, &parameters)
}

fn chunk_layout(host: &Host, properties: Id, datatype: Id) -> Result<FrameLayout> {
    let (mut shape, size) = (host.chunk_shape(properties)?, host.size(datatype)?);
    if let Some((dtype, big_endian)) = number_type(host, datatype)? {
        return Ok(FrameLayout::new(dtype, &shape).with_big_endian(big_endian));
    }
    let words = [(DType::UInt32, 4), (DType::UInt16, 2)].into_iter().find(|&(_, width)| size.is_multiple_of(width));
    let (dtype, width) = words.unwrap_or((DType::UInt8, 1));
    shape.push(size / width);
    Ok(FrameLayout::new(dtype, &shape))
}

/// The type of the elements and whether they are big-endian, if ndpress has that type.
fn number_type(host: &Host, datatype: Id) -> Result<Option<(DType, bool)>> {
    let (class, size) = (host.class(datatype)?, host.size(datatype)?);
    let of_size = |is_kind: fn(DType) -> bool| {
        DType::ALL.iter().copied().find(|&dtype| is_kind(dtype) && dtype.size() == Some(size))
    };
    let dtype = match class {
        INTEGER if host.is_signed(datatype)? => of_size(DType::is_signed_integer),
        INTEGER => of_size(DType::is_unsigned_integer),
        FLOAT => {
            let fields = host.float_fields(datatype)?;
            let is_it = |&(_, exponent, mantissa): &(DType, usize, usize)| {
                let bias = (1 << (exponent - 1)) - 1;
                8 * size == 1 + exponent + mantissa
                    && fields == [exponent + mantissa, mantissa, exponent, 0, mantissa, bias]
            };
            FLOATS.into_iter().find(is_it).map(|(dtype, ..)| dtype)
        }
        COMPLEX => of_size(DType::is_complex),
        // That is how h5py stores complex numbers. Only lossless codecs take them, so a wrong guess costs only size.
        COMPOUND if host.member_classes(datatype)? == [FLOAT, FLOAT] => {
            return Ok(of_size(DType::is_complex).map(|dtype| (dtype, false)));
        }
        _ => None,
    };
    let Some(dtype) = dtype else { return Ok(None) };
    Ok(match host.byte_order(datatype)? {
        LITTLE_ENDIAN => Some((dtype, false)),
        BIG_ENDIAN => Some((dtype, true)),
        _ => None,
    })
}

/// The value of one float element.
fn value_of(layout: &FrameLayout, mut bytes: Vec<u8>) -> f64 {
    if !layout.big_endian {
        bytes.reverse();
    }
    let bits = bytes.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    match layout.dtype {
        DType::Float16 => f16::from_bits(bits as u16).into(),
        DType::BFloat16 => bf16::from_bits(bits as u16).into(),
        DType::Float32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}
