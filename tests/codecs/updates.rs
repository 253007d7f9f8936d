//! Seeded pairs of a base and its elements, which between them reach every stage of a delta.

use ndpress::{Array, DType, Order};

use crate::data::{Kind, Random, make};

#[derive(Debug, Clone, Copy)]
pub enum Update {
    None,
    /// Each weight moves by about this share of the weights' spread, and is rounded to its type.
    Step(f64),
    /// A step of weights that have only the high half of their bits, as after training in a narrower type.
    NarrowStep,
    /// A step, with random bit patterns here and there in both.
    Outliers,
    /// One element in 40 becomes another, which has nothing to do with it.
    Replaced,
    /// A small even number is added to the lowest byte of each.
    LastPlaces,
    Unrelated,
}

pub const UPDATES: [Update; 10] = {
    use Update::*;
    [None, Step(1e-5), Step(3e-4), Step(0.01), Step(0.1), NarrowStep, Outliers, Replaced, LastPlaces, Unrelated]
};

fn rounded(dtype: DType, values: &[f64]) -> Vec<u8> {
    let real = match dtype {
        DType::Complex64 => DType::Float32,
        DType::Complex128 => DType::Float64,
        DType::Bool => DType::UInt8,
        real => real,
    };
    let array = Array::from_slice(values, &[values.len()]).unwrap().to_dtype(real).unwrap();
    array.with_bytes(Order::C, <[u8]>::to_vec).unwrap()
}

/// The base and the elements.
pub fn pair(update: Update, dtype: DType, count: usize, seed: u64) -> [Vec<u8>; 2] {
    let (mut random, size) = (Random(seed), dtype.size().unwrap());
    let word_count = if dtype.is_complex() { 2 * count } else { count };
    let width = if dtype.is_complex() { size / 2 } else { size };
    let spread = if dtype.is_signed_integer() || dtype.is_unsigned_integer() { 8_f64.powi(size as i32) } else { 1.0 };
    let before: Vec<f64> = (0..word_count).map(|_| spread * random.normal()).collect();
    let share = if let Update::Step(share) = update { share } else { 0.02 };
    let after: Vec<f64> = before.iter().map(|weight| weight + share * spread * random.normal()).collect();
    let [mut base, mut stepped] = [before, after].map(|values| rounded(dtype, &values));
    let mut elements = base.clone();
    match update {
        Update::None => {}
        Update::Step(_) => elements = stepped,
        Update::NarrowStep => {
            base.chunks_mut(width).chain(stepped.chunks_mut(width)).for_each(|word| word[..width / 2].fill(0));
            elements = stepped;
        }
        Update::Outliers => {
            for element in base.chunks_mut(size).chain(stepped.chunks_mut(size)) {
                match random.below(60) {
                    0 => element.fill_with(|| random.bits() as u8),
                    1 => element.fill([0, 0xFF][random.below(2)]),
                    _ => {}
                }
            }
            elements = stepped;
        }
        Update::Replaced => {
            let others = make(Kind::Noise, dtype, count, seed);
            let pairs = elements.chunks_mut(size).zip(others.chunks(size));
            pairs.filter(|_| random.below(40) == 0).for_each(|(element, other)| element.copy_from_slice(other));
        }
        Update::LastPlaces => {
            for word in elements.chunks_mut(width) {
                word[0] = (word[0] & !1).wrapping_add(2 + 2 * random.below(3) as u8);
            }
        }
        Update::Unrelated => elements = make(Kind::Field, dtype, count, seed),
    }
    [base, elements]
}
