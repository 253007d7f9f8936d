//! Rough sizes in bits, by which the encoder chooses.

/// One bit, in the unit of [`log2`].
pub(super) const BIT: u64 = 1 << (f32::MANTISSA_DIGITS - 1);

/// The logarithm of a number from 1 up, to a tenth of a bit. It is read off the bits, so it is the same everywhere.
pub(super) fn log2(number: f32) -> u64 {
    // NaNs differ between CPUs, and this makes each the largest number.
    (number.min(f32::MAX).to_bits() - 1_f32.to_bits()).into()
}
