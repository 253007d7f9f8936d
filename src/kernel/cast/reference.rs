//! Defines each conversion, one value at a time.

use bytemuck::{bytes_of, pod_read_unaligned as read};
use half::{bf16, f16};

use super::NumberFormat;
use crate::dtype::minifloat::{E3M4, E4M3, E5M2};

#[inline(always)] // so that a loop over one format loses the match
pub(super) fn widen(from: NumberFormat, bytes: &[u8]) -> f32 {
    match from {
        NumberFormat::Float64 => round_to_odd(read(bytes)),
        NumberFormat::Float64RoundedTwice => read::<f64>(bytes) as f32,
        NumberFormat::Float32 => read(bytes),
        NumberFormat::Float16 => read::<f16>(bytes).to_f32_const(),
        NumberFormat::BFloat16 => f32::from_bits(u32::from(read::<u16>(bytes)) << 16),
        NumberFormat::E3M4 => E3M4.decode(bytes[0]),
        NumberFormat::E4M3 => E4M3.decode(bytes[0]),
        NumberFormat::E5M2 => E5M2.decode(bytes[0]),
        NumberFormat::Int8 => read::<i8>(bytes).into(),
        NumberFormat::UInt8 => bytes[0].into(),
        NumberFormat::Int16 => read::<i16>(bytes).into(),
    }
}

#[inline(always)] // so that a loop over one format loses the match
pub(super) fn narrow(value: f32, to: NumberFormat, bytes: &mut [u8]) {
    let mut put = |value: &[u8]| bytes.copy_from_slice(value);
    match to {
        NumberFormat::Float64 | NumberFormat::Float64RoundedTwice => put(bytes_of(&f64::from(value))),
        NumberFormat::Float32 => put(bytes_of(&value)),
        NumberFormat::Float16 => put(bytes_of(&f16::from_f32_const(value))),
        // As in ml_dtypes, a NaN keeps only its sign.
        NumberFormat::BFloat16 if value.is_nan() => put(bytes_of(&((value.to_bits() >> 16) as u16 & 0x8000 | 0x7FC0))),
        NumberFormat::BFloat16 => put(bytes_of(&bf16::from_f32_const(value))),
        NumberFormat::E3M4 => put(&[E3M4.encode(value)]),
        NumberFormat::E4M3 => put(&[E4M3.encode(value)]),
        NumberFormat::E5M2 => put(&[E5M2.encode(value)]),
        NumberFormat::Int8 => put(bytes_of(&(value as i8))),
        NumberFormat::UInt8 => put(&[value as u8]),
        NumberFormat::Int16 => put(bytes_of(&(value as i16))),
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
