//! The data to measure on.

use ndpress::{Array, DType, Memory, Order, Reader};

use crate::failure::Failure;

/// More than the caches hold, and little enough for the slowest codec to take a second or two.
const MOST_BYTES: usize = 256 << 20;

pub struct Sample {
    pub label: String,
    /// Plain and dense, in order `c`.
    pub array: Array,
}

impl Sample {
    /// 64 MiB that are distributed as a trained layer's weights are, and are the same in every run.
    pub fn generated() -> Result<Self, Failure> {
        let mut state = 0x9E37_79B9_7F4A_7C15u64;
        let mut uniform = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 32) as f64 / f64::from(u32::MAX) - 0.5
        };
        // The sum of four uniform values is close to normal.
        let values: Vec<f32> =
            (0..4096 * 4096).map(|_| (0.08 * (uniform() + uniform() + uniform() + uniform())) as f32).collect();
        Ok(Self { label: "generated weights".to_owned(), array: Array::from_slice(&values, &[4096, 4096])? })
    }

    /// The tensors of the type that has most bytes, joined, up to [`MOST_BYTES`]. A lone tensor keeps its shape.
    pub fn of_file(label: &str, reader: &Reader) -> Result<Self, Failure> {
        let of_type = |dtype: DType| {
            reader.tensors().iter().enumerate().filter(move |(_, tensor)| tensor.dtype == dtype && tensor.byte_len > 0)
        };
        let total = |dtype: DType| of_type(dtype).fold(0usize, |sum, (_, tensor)| sum.saturating_add(tensor.byte_len));
        let types =
            DType::ALL.iter().filter_map(|&dtype| Some((dtype, dtype.size()?))).filter(|&(dtype, _)| total(dtype) > 0);
        let (dtype, width) = types
            .max_by_key(|&(dtype, _)| total(dtype))
            .ok_or_else(|| Failure::data("there are no numbers to measure on"))?;
        let mut memory = Memory::zeroed(total(dtype).min(MOST_BYTES))?;
        let (mut filled, mut shapes) = (0, Vec::new());
        for (index, tensor) in of_type(dtype) {
            let shape = leading_box(&tensor.shape, (memory.len() - filled) / width);
            // ND4J's tensors in order `f` are measured as they are stored.
            let stored: Vec<usize> =
                if tensor.order == Order::F { shape.iter().rev().copied().collect() } else { shape.clone() };
            reader.read_box_into(
                index,
                &vec![0; shape.len()],
                &shape,
                tensor.order,
                &mut memory.as_mut_slice()?[filled..],
            )?;
            filled += shape.iter().product::<usize>() * width;
            shapes.push(stored);
            if shape != tensor.shape || filled == memory.len() {
                break;
            }
        }
        let shape = if let [only] = shapes.as_slice() { only.clone() } else { vec![filled / width] };
        let memory = if filled == memory.len() { memory } else { Memory::copy_of(&memory[..filled])? };
        Ok(Self { label: label.to_owned(), array: Array::from_memory(dtype, &shape, Order::C, memory)? })
    }
}

/// The first rows of `shape`, or the start of its first row, with at most `room` elements.
fn leading_box(shape: &[usize], room: usize) -> Vec<usize> {
    let mut fitted = shape.to_vec();
    let mut left = room;
    for size in fitted.iter_mut().rev() {
        *size = left.clamp(1, *size);
        left /= *size;
    }
    fitted
}
