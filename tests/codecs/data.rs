//! Seeded arrays that between them reach every stage.

use std::collections::BTreeMap;

use ndpress::{DType, bf16, f16};

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    /// Between 0 and 1, and neither.
    pub fn uniform(&mut self) -> f64 {
        ((self.bits() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }
}

/// The length of a row of [`Kind::Field`].
pub const ROW: usize = 50;

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Noise,
    Constant,
    Weights,
    /// Weights with a few random bit patterns, which a sample misses.
    Outliers,
    /// Half are zero, of either sign.
    Pruned,
    Sparse,
    Field,
    Sorted,
    /// Steady steps with a little jitter.
    Clock,
    /// Random stretches that come again.
    Repeats,
    /// Each value is half as likely as the one before, which makes a deep tree.
    Skewed,
    /// Phrases of ids from a large vocabulary.
    Tokens,
    /// A cubic, with no noise.
    Curve,
}

pub const KINDS: [Kind; 13] = {
    use Kind::*;
    [Noise, Constant, Weights, Outliers, Pruned, Sparse, Field, Sorted, Clock, Repeats, Skewed, Tokens, Curve]
};

pub fn fixed_width_types() -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(|dtype| dtype.size().is_some())
}

/// The bytes of a number in a type. The types that Rust lacks take it as an integer.
pub fn bytes_of(dtype: DType, value: f64) -> Vec<u8> {
    match dtype {
        DType::Float16 => f16::from_f64(value).to_le_bytes().into(),
        DType::BFloat16 => bf16::from_f64(value).to_le_bytes().into(),
        DType::Float32 => (value as f32).to_le_bytes().into(),
        DType::Float64 => value.to_le_bytes().into(),
        DType::Complex64 => [value, -0.7 * value].iter().flat_map(|&part| (part as f32).to_le_bytes()).collect(),
        DType::Complex128 => [value, -0.7 * value].iter().flat_map(|part| part.to_le_bytes()).collect(),
        _ => (value.round() as i64).to_le_bytes()[..dtype.size().unwrap()].into(),
    }
}

/// The number that the bytes of a float stand for.
pub fn value_of(dtype: DType, bytes: &[u8]) -> f64 {
    match dtype {
        DType::Float16 => f16::from_le_bytes(bytes.try_into().unwrap()).into(),
        DType::BFloat16 => bf16::from_le_bytes(bytes.try_into().unwrap()).into(),
        DType::Float32 => f32::from_le_bytes(bytes.try_into().unwrap()).into(),
        _ => f64::from_le_bytes(bytes.try_into().unwrap()),
    }
}

pub fn make(kind: Kind, dtype: DType, count: usize, seed: u64) -> Vec<u8> {
    let (mut random, size) = (Random(seed), dtype.size().unwrap());
    let (mut elements, mut sum) = (Vec::new(), 0.0);
    while elements.len() < count * size {
        let index = elements.len() / size;
        let value = match kind {
            Kind::Repeats if index > 40 && random.below(20) == 0 => {
                let start = random.below(index - 40) * size;
                elements.extend_from_within(start..start + 40 * size);
                continue;
            }
            Kind::Tokens if index > 6 && random.below(3) == 0 => {
                let start = random.below(index - 6) * size;
                elements.extend_from_within(start..start + 6 * size);
                continue;
            }
            Kind::Tokens => random.below(30_000) as f64,
            Kind::Curve => (index as f64).powi(3),
            Kind::Outliers if random.below(2000) > 0 => 9.0 * random.normal(),
            Kind::Noise | Kind::Repeats | Kind::Outliers => {
                elements.extend((0..size).map(|_| random.bits() as u8));
                continue;
            }
            Kind::Constant => -3.0,
            Kind::Weights => 9.0 * random.normal(),
            Kind::Pruned => 900.0 * random.normal() * random.below(2) as f64,
            Kind::Sparse if random.below(300) > 0 => 0.0,
            Kind::Sparse => 900.0 * random.normal(),
            Kind::Field => {
                let (x, y) = ((index / ROW) as f64, (index % ROW) as f64);
                9000.0 + 4000.0 * (x / 30.0).sin() * (y / 2.0).cos() + random.normal()
            }
            Kind::Sorted => {
                sum -= 100.0 * random.uniform().ln();
                sum
            }
            Kind::Clock => 1000.0 * index as f64 + random.normal(),
            Kind::Skewed => f64::from(random.bits().trailing_zeros()),
        };
        elements.extend(bytes_of(dtype, value));
    }
    elements.truncate(count * size);
    elements
}

/// The order-0 entropy of all the values together.
pub fn entropy_bytes(values: impl Iterator<Item = i64>) -> f64 {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0.0) += 1.0);
    let total: f64 = counts.values().sum();
    counts.values().map(|count| count * (total / count).log2() / 8.0).sum()
}
