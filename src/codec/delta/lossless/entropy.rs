//! Estimates of sizes, in bits. They use only the basic operations of IEEE 754, so every CPU makes the same choices.

/// What each distinct symbol adds to a sample's bits, to correct for the sample's size as Miller and Madow do.
const NEW_SYMBOL_BITS: f64 = 0.72;
/// What a symbol that was seen once adds besides. Such symbols stand for many more that the sample missed.
const LONE_SYMBOL_BITS: f64 = 1.5;

/// `log2(value)` to about 1e-9, for a normal number above 0.
fn log2(value: f64) -> f64 {
    const MANTISSA: u64 = (1 << 52) - 1;
    let exponent = (value.to_bits() >> 52) as i32 - 1023;
    let mantissa = f64::from_bits(value.to_bits() & MANTISSA | 1_f64.to_bits());
    // ln(m) = 2 atanh((m - 1) / (m + 1)), whose series converges fast.
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    const INVERSE_ODDS: [f64; 8] =
        [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0, 1.0 / 13.0, 1.0 / 15.0];
    let series = INVERSE_ODDS.iter().rfold(0.0, |sum, term| sum * (ratio * ratio) + term);
    f64::from(exponent) + 2.0 * std::f64::consts::LOG2_E * ratio * series
}

fn weighted_log2(count: f64) -> f64 {
    if count < 1.0 { 0.0 } else { count * log2(count) }
}

/// The bits that say which items are of one kind, and which of another, given how many there are of each.
pub(super) fn split_bits(some: f64, others: f64) -> f64 {
    weighted_log2(some + others) - weighted_log2(some) - weighted_log2(others)
}

/// How often each symbol occurs in a sample.
#[derive(Clone)]
pub(super) struct Histogram([u16; 256]);

impl Histogram {
    pub fn new() -> Self {
        Self([0; 256])
    }

    pub fn of(symbols: impl IntoIterator<Item = u8>) -> Self {
        let mut histogram = Self::new();
        for symbol in symbols {
            histogram.add(symbol);
        }
        histogram
    }

    pub fn add(&mut self, symbol: u8) {
        self.0[usize::from(symbol)] += 1;
    }

    /// The sum of several histograms.
    pub fn merged(parts: &[Self]) -> Self {
        let mut sum = Self::new();
        for part in parts {
            for (sum, count) in sum.0.iter_mut().zip(&part.0) {
                *sum += count;
            }
        }
        sum
    }

    pub fn total(&self) -> usize {
        self.0.iter().sum::<u16>().into()
    }

    /// The entropy of all the sample's symbols together.
    pub fn bits(&self) -> f64 {
        let seen = self.0.iter().filter(|&&count| count > 0);
        let saved: f64 = seen.map(|&count| weighted_log2(count.into()) - NEW_SYMBOL_BITS).sum();
        let lone: u16 = self.0.iter().map(|&count| u16::from(count == 1)).sum();
        (weighted_log2(self.total() as f64) - saved - NEW_SYMBOL_BITS).max(0.0) + LONE_SYMBOL_BITS * f64::from(lone)
    }
}

/// About the bits that signed integers take: the entropy of their signs and lengths, and the bits below the highest.
pub(super) fn integer_bits(integers: impl Iterator<Item = i64> + Clone) -> f64 {
    // EXACT's stages fold integers around their median.
    let mut few: Vec<i64> = integers.clone().step_by(15).collect();
    let middle = few.len() / 2;
    let center = if few.is_empty() { 0 } else { *few.select_nth_unstable(middle).1 };
    let (mut kinds, mut low_bits) = (Histogram::new(), 0);
    for integer in integers {
        let offset = integer.wrapping_sub(center);
        let length = 64 - offset.unsigned_abs().leading_zeros();
        kinds.add(2 * length as u8 + u8::from(offset < 0));
        low_bits += length.saturating_sub(1);
    }
    kinds.bits() + f64::from(low_bits)
}

#[cfg(test)]
mod tests {
    use super::log2;

    #[test]
    fn logarithms_are_near_the_standard_library_s() {
        for value in (1..3000).map(|step| 1.0 + f64::from(step * step) / 7.0) {
            assert!((log2(value) - value.log2()).abs() < 1e-8, "{value}");
        }
    }
}
