//! 8-bit floats, one value at a time.

/// A float with a sign bit, `7 - fraction_bits` exponent bits and the usual bias.
#[derive(Clone, Copy)]
pub(crate) struct Minifloat {
    pub fraction_bits: u32,
    /// The code of the largest finite magnitude.
    pub largest: u8,
    /// The code of an infinite magnitude; NaN's code where the format has no infinity.
    pub infinity: u8,
    /// The code written for NaN, without a sign.
    pub nan: u8,
    /// Whether finite values past the range become the largest finite value, and NaN keeps its sign.
    /// ND4J's format does neither.
    pub saturates: bool,
}

/// ND4J's FLOAT8.
pub(crate) const E3M4: Minifloat =
    Minifloat { fraction_bits: 4, largest: 0x6F, infinity: 0x70, nan: 0x7F, saturates: false };
/// `float8_e4m3fn`.
pub(crate) const E4M3: Minifloat =
    Minifloat { fraction_bits: 3, largest: 0x7E, infinity: 0x7F, nan: 0x7F, saturates: true };
/// `float8_e5m2`.
pub(crate) const E5M2: Minifloat =
    Minifloat { fraction_bits: 2, largest: 0x7B, infinity: 0x7C, nan: 0x7E, saturates: true };

impl Minifloat {
    pub(crate) const fn bias(self) -> i32 {
        (1 << (6 - self.fraction_bits)) - 1
    }

    /// Rounds to nearest, ties to even.
    pub(crate) fn encode(self, value: f32) -> u8 {
        let sign = (value.to_bits() >> 24) as u8 & 0x80;
        if value.is_nan() {
            return if self.saturates { sign | self.nan } else { self.nan };
        }
        if value.is_infinite() {
            return sign | self.infinity;
        }
        let lowest = 1 - self.bias();
        let exponent = (((value.to_bits() >> 23) & 0xFF) as i32 - 127).max(lowest);
        let steps = f64::from(value.abs()) * power_of_two(self.fraction_bits as i32 - exponent);
        // The implicit leading one carries into the exponent field, and so does rounding up.
        let code = ((exponent - lowest) << self.fraction_bits) + steps.round_ties_even() as i32;
        let overflow = if self.saturates { self.largest } else { self.infinity };
        sign | if code > i32::from(self.largest) { overflow } else { code as u8 }
    }

    /// The exact value of a code.
    pub(crate) fn decode(self, code: u8) -> f32 {
        let (negative, magnitude) = (code >= 0x80, code & 0x7F);
        let value = if magnitude <= self.largest {
            let exponent = i32::from(magnitude >> self.fraction_bits).max(1);
            let steps = i32::from(magnitude) - ((exponent - 1) << self.fraction_bits);
            (f64::from(steps) * power_of_two(exponent - self.bias() - self.fraction_bits as i32)) as f32
        } else if magnitude == self.infinity && self.infinity != self.nan {
            f32::INFINITY
        } else if self.saturates {
            f32::NAN
        } else {
            return f32::NAN;
        };
        if negative { -value } else { value }
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}
