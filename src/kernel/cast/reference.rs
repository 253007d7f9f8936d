//! Defines each conversion, one value at a time.

use bytemuck::{bytes_of, pod_read_unaligned as read};
use half::{bf16, f16};

use super::Format;
use crate::dtype::minifloat::{E3M4, E4M3, E5M2};

#[inline(always)] // so that a loop over one format loses the match
pub(super) fn widen(from: Format, bytes: &[u8]) -> f32 {
    match from {
        Format::Float64 => round_to_odd(read(bytes)),
        Format::Float64RoundedTwice => read::<f64>(bytes) as f32,
        Format::Float32 => read(bytes),
        Format::Float16 => read::<f16>(bytes).to_f32_const(),
        Format::BFloat16 => f32::from_bits(u32::from(read::<u16>(bytes)) << 16),
        Format::E3M4 => E3M4.decode(bytes[0]),
        Format::E4M3 => E4M3.decode(bytes[0]),
        Format::E5M2 => E5M2.decode(bytes[0]),
        Format::Int8 => read::<i8>(bytes).into(),
        Format::UInt8 => bytes[0].into(),
        Format::Int16 => read::<i16>(bytes).into(),
    }
}

#[inline(always)] // so that a loop over one format loses the match
pub(super) fn narrow(value: f32, to: Format, bytes: &mut [u8]) {
    let mut put = |value: &[u8]| bytes.copy_from_slice(value);
    match to {
        Format::Float64 | Format::Float64RoundedTwice => put(bytes_of(&f64::from(value))),
        Format::Float32 => put(bytes_of(&value)),
        Format::Float16 => put(bytes_of(&f16::from_f32_const(value))),
        // As in ml_dtypes, a NaN keeps only its sign.
        Format::BFloat16 if value.is_nan() => put(bytes_of(&((value.to_bits() >> 16) as u16 & 0x8000 | 0x7FC0))),
        Format::BFloat16 => put(bytes_of(&bf16::from_f32_const(value))),
        Format::E3M4 => put(&[E3M4.encode(value)]),
        Format::E4M3 => put(&[E4M3.encode(value)]),
        Format::E5M2 => put(&[E5M2.encode(value)]),
        Format::Int8 => put(bytes_of(&(value as i8))),
        Format::UInt8 => put(&[value as u8]),
        Format::Int16 => put(bytes_of(&(value as i16))),
    }
}

/// Rounds toward zero, and sets the last bit if anything was lost.
#[inline(always)]
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let (kept, wanted) = (f64::from(nearest).abs(), value.abs());
    let (above, below) = (u32::from(kept > wanted), u32::from(kept < wanted));
    f32::from_bits(nearest.to_bits().wrapping_sub(above) | above | below)
}
