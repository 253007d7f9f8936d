//! What the tests of the casts and of the block codecs share: float formats from their definitions,
//! and coders at every CPU level.

use std::sync::LazyLock;

use ndpress::{Coder, DType};

use crate::data::Random;
use crate::{at_each_level, coder, decode, encode};

pub const FLOATS: [DType; 4] = [DType::Float16, DType::BFloat16, DType::Float32, DType::Float64];

pub static HALF: LazyLock<Grid> = LazyLock::new(|| Grid::new(5, 10, 0x7C00));
pub static BRAIN: LazyLock<Grid> = LazyLock::new(|| Grid::new(8, 7, 0x7F80));

/// A float format as the list of its finite magnitudes, in the order of their codes.
pub struct Grid {
    /// Ends with the value that the first code past the finite ones would have.
    pub magnitudes: Vec<f64>,
    pub sign: u64,
}

impl Grid {
    pub fn new(exponent_bits: i32, fraction_bits: i32, finite_codes: i32) -> Self {
        let bias = (1 << (exponent_bits - 1)) - 1;
        let magnitude = |code: i32| {
            let fraction = f64::from(code % (1 << fraction_bits)) / f64::from(1 << fraction_bits);
            match code >> fraction_bits {
                0 => fraction * 2f64.powi(1 - bias),
                exponent => (1.0 + fraction) * 2f64.powi(exponent - bias),
            }
        };
        Self { magnitudes: (0..=finite_codes).map(magnitude).collect(), sign: 1 << (exponent_bits + fraction_bits) }
    }

    /// The first code past the finite ones.
    pub fn end(&self) -> u64 {
        self.magnitudes.len() as u64 - 1
    }

    pub fn sign_of(&self, value: f64) -> u64 {
        if value.is_sign_negative() { self.sign } else { 0 }
    }

    /// The code of the nearest magnitude, the even one in a tie, and at most [`end`](Self::end).
    pub fn nearest(&self, value: f64) -> u64 {
        let above = self.magnitudes.partition_point(|&other| other < value.abs()).clamp(1, self.magnitudes.len() - 1);
        let middle = (self.magnitudes[above - 1] + self.magnitudes[above]) / 2.0;
        (above - usize::from(value.abs() < middle || value.abs() == middle && above % 2 == 1)) as u64
    }

    /// A code's value, if the end is infinity and what follows is NaN.
    pub fn value(&self, code: u64) -> f64 {
        let magnitude = match code & !self.sign {
            code if code < self.end() => self.magnitudes[code as usize],
            code if code == self.end() => f64::INFINITY,
            _ => f64::NAN,
        };
        if code & self.sign == 0 { magnitude } else { -magnitude }
    }
}

/// Little-endian words of `width` bytes.
pub fn words(bytes: &[u8], width: usize) -> impl Iterator<Item = u64> {
    bytes.chunks(width).map(|word| word.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}

pub fn bytes(words: impl IntoIterator<Item = u64>, width: usize) -> Vec<u8> {
    words.into_iter().flat_map(|word| word.to_le_bytes().into_iter().take(width)).collect()
}

pub fn width(dtype: DType) -> usize {
    dtype.size().unwrap()
}

pub fn values(dtype: DType, elements: &[u8]) -> Vec<f64> {
    let value = |bits: u64| match dtype {
        DType::Float16 => HALF.value(bits),
        DType::BFloat16 => BRAIN.value(bits),
        DType::Float32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    words(elements, width(dtype)).map(value).collect()
}

/// The nearest elements of a type.
pub fn elements(dtype: DType, values: &[f64]) -> Vec<u8> {
    let code = |grid: &Grid, value: f64| {
        grid.sign_of(value) | if value.is_nan() { grid.sign - 1 } else { grid.nearest(value) }
    };
    let bits = |&value: &f64| match dtype {
        DType::Float16 => code(&HALF, value),
        DType::BFloat16 => code(&BRAIN, value),
        DType::Float32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    bytes(values.iter().map(bits), width(dtype))
}

pub fn random(seed: u64) -> impl Iterator<Item = u64> {
    let mut random = Random(seed);
    std::iter::repeat_with(move || random.bits())
}

/// One codec at each level of this CPU. Its calls check that all give the same bytes.
pub struct AtEveryLevel(pub Vec<Coder>);

impl AtEveryLevel {
    pub fn new(name: &str) -> Self {
        Self(at_each_level(name))
    }

    pub fn encode(&self, dtype: DType, src: &[u8]) -> Vec<u8> {
        self.agreed(dtype, |coder| encode(coder, dtype, &[src.len() / width(dtype)], src))
    }

    pub fn decode(&self, dtype: DType, count: usize, payload: &[u8]) -> Vec<u8> {
        self.agreed(dtype, |coder| decode(coder, dtype, count, payload).unwrap())
    }

    fn agreed(&self, dtype: DType, call: impl Fn(&Coder) -> Vec<u8>) -> Vec<u8> {
        let first = call(&self.0[0]);
        for (index, coder) in self.0.iter().enumerate().skip(1) {
            let differs = first.iter().zip(call(coder)).position(|(&first, other)| first != other);
            assert_eq!(differs, None, "{coder:?} on {dtype}: level {index} differs from the scalar one at this byte");
        }
        first
    }
}

/// Checks that a large array gives the bytes of its parts, on any threads and at any alignment.
/// `part` is a whole number of the codec's blocks.
pub fn check_large(name: &str, dtype: DType, part: &[u8], repeats: usize) {
    let levels = AtEveryLevel::new(name);
    let (payload, count) = (levels.encode(dtype, part), part.len() / width(dtype));
    let restored = levels.decode(dtype, count, &payload);
    let shifted = |bytes: &[u8], shift: usize| [vec![0; shift], bytes.repeat(repeats)].concat();
    for (cpu, threads, shift) in [("auto", 1, 0), ("avx2", 2, 4), ("auto", 8, 3)] {
        let (coder, shape) = (coder(name, cpu, threads), [repeats, count]);
        let mut encoded = vec![0; shift + payload.len() * repeats];
        coder.encode(dtype, &shape, &shifted(part, shift)[shift..], &mut encoded[shift..]).unwrap();
        assert!(encoded == shifted(&payload, shift), "{name} encodes {dtype} differently on {threads} threads");
        let mut decoded = vec![0; shift + part.len() * repeats];
        coder.decode(dtype, &shape, &encoded[shift..], &mut decoded[shift..]).unwrap();
        assert!(decoded == shifted(&restored, shift), "{name} decodes {dtype} differently on {threads} threads");
    }
}

/// Checks the refusal of other types, and of payloads of the wrong length.
pub fn check_refusals(name: &str) {
    let coder = coder(name, "auto", 1);
    let error = coder.encode_new(DType::Int32, &[1], &[0; 4]).unwrap_err();
    assert!(error.to_string().contains("does not take int32"), "{error}");
    let len = coder.bound(DType::Float32, &[40]).unwrap();
    for (len, fault) in [(len - 1, "cut short"), (len + 1, "too long")] {
        let error = coder.decode(DType::Float32, &[40], &vec![0; len], &mut [0; 160]).unwrap_err();
        assert!(error.kind() == ndpress::ErrorKind::Corrupt && error.to_string().contains(fault), "{error}");
    }
}
