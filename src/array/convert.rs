//! Converting between element types.

use super::{Array, shape};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::kernel::cast::{self, NumberFormat, TILE};
use crate::kernel::{Level, float_mode, stream};
use crate::memory::Memory;
use crate::runtime::Runtime;

impl Array {
    /// A dense copy in the array's order, with each element converted by [`Scalar`]'s rules.
    pub fn to_dtype(&self, dtype: DType) -> Result<Self> {
        self.convert_on(Runtime::solo(), dtype)
    }

    pub(crate) fn convert_on(&self, runtime: &Runtime, dtype: DType) -> Result<Self> {
        let (from, order) = (self.dtype(), self.order());
        if dtype == from {
            return self.dense_copy(runtime, order);
        }
        ensure!(from.size().and(dtype.size()).is_some(), Unsupported, "{from} cannot be converted to {dtype}");
        let memory = Memory::filled(shape::byte_count(self.shape(), dtype.width()?)?, |dst| {
            self.with_dense(runtime, &order.axes(self.rank()), |src| convert(runtime, from, src, dtype, dst))?
        })?;
        Self::from_memory(dtype, self.shape(), order, memory)
    }
}

/// The elements in one thread's job.
const JOB: usize = 1 << 19;
/// Fewer elements are converted in about the time that waking a thread takes.
const WORTH_THREADS: usize = 2 * JOB;

/// Converts the dense elements of `src` into `dst`, which has room for exactly as many.
pub(crate) fn convert(runtime: &Runtime, from: DType, src: &[u8], to: DType, dst: &mut [u8]) -> Result<()> {
    float_mode::with_default(|| match NumberFormat::of(from).zip(NumberFormat::of(to)) {
        _ if from == to => {
            runtime.copy(src, dst);
            Ok(())
        }
        Some((from, to)) => cast(runtime, from, src, to, dst),
        None => {
            let (level, widths) = (runtime.level(), [from.width()?, to.width()?]);
            in_jobs(runtime, widths, src, dst, &|src, dst| convert_run(level, from, src, to, dst))
        }
    })
}

/// [`convert`] between the formats that have vector kernels. The float mode must be the default one.
pub(crate) fn cast(runtime: &Runtime, from: NumberFormat, src: &[u8], to: NumberFormat, dst: &mut [u8]) -> Result<()> {
    if (from, to) == (NumberFormat::BFloat16, NumberFormat::BFloat16) {
        // As in ml_dtypes, even a NaN stays as it is.
        runtime.copy(src, dst);
        return Ok(());
    }
    let level = runtime.level();
    let kernel = if stream::pays(level, src.len() + dst.len()) { cast::convert_streaming } else { cast::convert };
    in_jobs(runtime, [from.width(), to.width()], src, dst, &|src, dst| kernel(level, from, src, to, dst))
}

fn in_jobs(
    runtime: &Runtime,
    [from, to]: [usize; 2],
    src: &[u8],
    dst: &mut [u8],
    work: &(dyn Fn(&[u8], &mut [u8]) + Sync),
) -> Result<()> {
    if src.len() < WORTH_THREADS * from {
        work(src, dst);
        return Ok(());
    }
    let jobs = src.chunks(JOB * from).zip(dst.chunks_mut(JOB * to));
    runtime.for_each(
        jobs,
        || (),
        |(), (src, dst)| {
            work(src, dst);
            Ok(())
        },
    )
}

/// [`convert`] on this thread, for types of a fixed width. The float mode must be the default one.
pub(super) fn convert_run(level: Level, from: DType, src: &[u8], to: DType, dst: &mut [u8]) {
    /// Gives each of the named types a loop of its own, in which `$dtype` is a constant.
    macro_rules! specialize {
        ($dtype:ident => $call:expr) => {
            specialize!($dtype => $call; Bool Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64 Float32 Float64)
        };
        ($dtype:ident => $call:expr; $($variant:ident)+) => {
            match $dtype {
                $(DType::$variant => {
                    let $dtype = DType::$variant;
                    $call
                })+
                _ => one_by_one(from, src, to, dst),
            }
        };
    }
    if from == to {
        return dst.copy_from_slice(src);
    }
    if let Some((from, to)) = NumberFormat::of(from).zip(NumberFormat::of(to)) {
        return cast::convert(level, from, src, to, dst);
    }
    // Going by way of a type that holds every value takes loops for each type, not for each pair.
    let wide = match from {
        DType::Complex64 | DType::Complex128 | DType::UInt64 => return one_by_one(from, src, to, dst),
        _ if from.is_signed_integer() || from.is_unsigned_integer() || from == DType::Bool => DType::Int64,
        _ => DType::Float64,
    };
    match wide {
        DType::Int64 if from == wide => specialize!(to => each(DType::Int64, src, to, dst)),
        DType::Int64 if to == wide => specialize!(from => each(from, src, DType::Int64, dst)),
        _ if from == wide => specialize!(to => each(DType::Float64, src, to, dst)),
        _ => {
            let mut tile = [0; 8 * TILE];
            for (src, dst) in src.chunks(TILE * width(from)).zip(dst.chunks_mut(TILE * width(to))) {
                let tile = &mut tile[..src.len() / width(from) * 8];
                convert_run(level, from, src, wide, tile);
                convert_run(level, wide, tile, to, dst);
            }
        }
    }
}

#[inline(never)]
fn one_by_one(from: DType, src: &[u8], to: DType, dst: &mut [u8]) {
    each(from, src, to, dst);
}

#[inline(always)]
fn each(from: DType, src: &[u8], to: DType, dst: &mut [u8]) {
    for (element, place) in src.chunks_exact(width(from)).zip(dst.chunks_exact_mut(width(to))) {
        Scalar::load(from, element).store(to, place);
    }
}

#[inline(always)]
fn width(dtype: DType) -> usize {
    dtype.size().expect("callers check for a fixed width")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Elements of every size: random bits, and small numbers and halves beside the integers' limits.
    fn samples(dtype: DType) -> Vec<u8> {
        let bits = (1..=3000u64).flat_map(|index| index.pow(3).wrapping_mul(0x9E37_79B9_7F4A_7C15).to_be_bytes());
        let mut elements: Vec<u8> = bits.collect();
        for (power, step) in (0..65).flat_map(|power| [-1.0, -0.5, -1e-9, 0.0, 1e-9, 1.0].map(|step| (power, step))) {
            for value in [2f64.powi(power) + step, -2f64.powi(power) + step] {
                let at = elements.len();
                elements.resize(at + width(dtype), 0);
                Scalar::Float(value).store(dtype, &mut elements[at..]);
            }
        }
        elements
    }

    #[test]
    fn every_pair_of_types_follows_the_rules_for_one_value() {
        let dtypes = || DType::ALL.iter().copied().filter(|dtype| dtype.size().is_some());
        for (from, to) in dtypes().flat_map(|from| dtypes().map(move |to| (from, to))).filter(|(from, to)| from != to) {
            let src = samples(from);
            let mut dst = vec![0xAB; src.len() / width(from) * width(to)];
            let mut expected = dst.clone();
            convert(Runtime::solo(), from, &src, to, &mut dst).unwrap();
            one_by_one(from, &src, to, &mut expected);
            let is_nan = |element| Scalar::load(to, element).to_f64().is_nan();
            for (index, (found, expected)) in dst.chunks(width(to)).zip(expected.chunks(width(to))).enumerate() {
                assert!(found == expected || is_nan(found) && is_nan(expected), "{from} to {to}, element {index}");
            }
        }
    }
}
