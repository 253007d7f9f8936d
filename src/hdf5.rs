//! The parameters of the HDF5 filter, which choose its codec. The filter itself is the plug-in in `hdf5/`.
//!
//! The first parameter is the codec's number, and its options follow: an integer in one parameter, and a float64 in
//! two, low half first. Files keep these numbers, so they never change.
//!
//! ```
//! use ndpress::{Context, hdf5};
//!
//! let coder = Context::global().codec("BITROUND")?.with("keep_bits", "10")?;
//! assert_eq!(hdf5::parameters(&coder)?, [2, 10, 0, 0, 0, 0, 0]);
//! # Ok::<(), ndpress::Error>(())
//! ```

use crate::codec::Coder;
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};

/// The filter's id, from the range for private use.
pub const FILTER_ID: u32 = 52804;

/// The parameters that choose the codec. The filter adds its own after them.
pub const PARAMETER_COUNT: usize = 7;

/// How an option is kept.
#[derive(Clone, Copy)]
enum Slot {
    Integer(&'static str),
    /// With the value that stands for an option that is not set.
    Float(&'static str, f64),
}

impl Slot {
    fn key(self) -> &'static str {
        match self {
            Self::Integer(key) | Self::Float(key, _) => key,
        }
    }
}

/// The codecs, in the order of their numbers.
const CODECS: &[(&str, &[Slot])] = &[
    ("EXACT", &[]),
    ("BOUNDED", &[Slot::Float("abs_error", 0.0), Slot::Float("rel_error", 0.0), Slot::Float("fill_value", f64::NAN)]),
    ("BITROUND", &[Slot::Integer("keep_bits")]),
    ("FLOAT16", &[]),
    ("BFLOAT16", &[]),
    ("FLOAT8_E4M3", &[]),
    ("FLOAT8_E5M2", &[]),
    ("FLOAT8", &[]),
    ("INT8", &[]),
    ("UINT8", &[]),
    ("INT16", &[]),
    ("Q8_0", &[]),
    ("Q4_0", &[]),
    ("GZIP", &[Slot::Integer("level")]),
    ("NOOP", &[]),
];

/// The parameters with which the filter uses this codec and its options.
pub fn parameters(coder: &Coder) -> Result<[u32; PARAMETER_COUNT]> {
    let name = coder.name();
    let number = CODECS.iter().position(|(known, _)| *known == name && coder.is_built_in()).ok_or_else(|| {
        let known: Vec<_> = CODECS.iter().map(|(known, _)| *known).collect();
        error!(Unsupported, "the HDF5 filter does not take {name}; it takes the built-in {}", known.join(", "))
    })?;
    let slots = CODECS[number].1;
    for (key, _) in coder.settings() {
        ensure!(
            slots.iter().any(|slot| slot.key() == key),
            Unsupported,
            "the HDF5 filter does not take {name}'s {key}"
        );
    }
    // This refuses a codec that lacks an option which it needs.
    coder.bound(DType::Float32, &[0])?;

    let mut values = vec![number as u32];
    for &slot in slots {
        let value = coder.get(slot.key())?;
        let no_number = || error!(Unsupported, "the HDF5 filter needs a number for {name}'s {}", slot.key());
        match slot {
            Slot::Integer(_) => values.push(value.and_then(|value| value.parse().ok()).ok_or_else(no_number)?),
            Slot::Float(_, unset) => {
                let bits = value.map_or(Some(unset), |value| value.parse().ok()).ok_or_else(no_number)?.to_bits();
                values.extend([bits as u32, (bits >> 32) as u32]);
            }
        }
    }
    Ok(std::array::from_fn(|index| values.get(index).copied().unwrap_or(0)))
}

/// The codec that the filter's first parameters choose. With none, that is EXACT, and options that are left off the
/// end are not set.
pub fn coder(context: &Context, parameters: &[u32]) -> Result<Coder> {
    let parameters = &parameters[..parameters.len().min(PARAMETER_COUNT)];
    let (&number, mut rest) = parameters.split_first().unwrap_or((&0, &[]));
    let (name, slots) = CODECS.get(number as usize).ok_or_else(|| {
        error!(Unsupported, "the first parameter is {number}, but the codecs are 0 (EXACT) to {}", CODECS.len() - 1)
    })?;
    let mut coder = context.recorded_codec(name, true)?;
    for &slot in *slots {
        match (slot, rest) {
            (_, []) => break,
            (Slot::Integer(key), [value, later @ ..]) => {
                coder.set(key, &value.to_string())?;
                rest = later;
            }
            (Slot::Float(key, unset), [low, high, later @ ..]) => {
                let value = f64::from_bits(u64::from(*high) << 32 | u64::from(*low));
                let is_unset = value == unset || value.is_nan() && unset.is_nan();
                if !is_unset {
                    coder.set(key, &format!("{value:e}"))?;
                }
                rest = later;
            }
            (Slot::Float(key, _), [_]) => {
                return Err(error!(InvalidArgument, "{name}'s {key} is a float64, which takes two parameters"));
            }
        }
    }
    ensure!(
        rest.iter().all(|&unused| unused == 0),
        InvalidArgument,
        "the parameters are {parameters:?}, but {name} has no use for the last {}",
        rest.len()
    );
    coder.bound(DType::Float32, &[0])?;
    Ok(coder)
}
