//! Element-wise assignment and arithmetic.

use std::ops::{Add, Mul, Sub};

use half::{bf16, f16};

use super::copy::{self, copy_run};
use super::runs::Runs;
use super::{Array, Layout};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::runtime::Runtime;

/// The bytes of each operand that are worked on at a time.
const BLOCK: usize = 4096;

/// An element-wise operation. Integers wrap around.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op {
    /// `x + y`
    Add,
    /// `x - y`
    Subtract,
    /// `x * y`
    Multiply,
}

/// The second operand: an array, or one value for every element.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Operand<'a> {
    /// An array of the target's shape, one that broadcasts to it, or a vector of the target vector's length.
    Array(&'a Array),
    /// One value.
    Scalar(Scalar),
}

impl<'a> From<&'a Array> for Operand<'a> {
    fn from(array: &'a Array) -> Self {
        Self::Array(array)
    }
}

impl<T: Into<Scalar>> From<T> for Operand<'_> {
    fn from(value: T) -> Self {
        Self::Scalar(value.into())
    }
}

impl Array {
    /// Sets every element from `source`, converting by [`Scalar`]'s rules. The two may overlap.
    pub fn assign<'a>(&self, source: impl Into<Operand<'a>>) -> Result<()> {
        let width = self.check_target()?;
        let source = match source.into() {
            Operand::Scalar(value) => self.filled_with(value)?,
            Operand::Array(array) if array.dtype() != self.dtype() => array.to_dtype(self.dtype())?,
            Operand::Array(array) => array.clone(),
        };
        let Some(source) = self.prepare(&source)? else { return self.decompress_in_place() };
        self.with_sources([Some(&source)], |dst, [src]| {
            copy::copy(Runtime::solo().level(), width, source.layout(), src.unwrap_or_default(), self.layout(), dst);
        })
    }

    /// `self op other`, as a new array.
    pub fn apply<'a>(&self, op: Op, other: impl Into<Operand<'a>>) -> Result<Self> {
        let result = Self::zeros(self.dtype(), self.shape(), self.order())?;
        self.apply_into(op, other, &result)?;
        Ok(result)
    }

    /// `self = self op other`.
    pub fn apply_in_place<'a>(&self, op: Op, other: impl Into<Operand<'a>>) -> Result<()> {
        self.apply_into(op, other, self)
    }

    /// `target = self op other`. The arrays must have one type, and may overlap.
    ///
    /// A scalar is first converted to that type; an integer type must hold it exactly.
    pub fn apply_into<'a>(&self, op: Op, other: impl Into<Operand<'a>>, target: &Self) -> Result<()> {
        let (dtype, width) = (target.dtype(), target.check_target()?);
        ensure!(dtype != DType::Bool, Unsupported, "bool has no arithmetic; convert the array first");
        let other = match other.into() {
            Operand::Array(array) => array.clone(),
            Operand::Scalar(value) => {
                let operand = target.filled_with(value)?;
                let whole = dtype.is_signed_integer() || dtype.is_unsigned_integer();
                let exact = operand.get(&[])?.to_whole() == value.to_whole();
                ensure!(!whole || exact, InvalidArgument, "{dtype} cannot hold {value}");
                operand
            }
        };
        for found in [self.dtype(), other.dtype()] {
            ensure!(found == dtype, InvalidArgument, "the arrays hold {found} and {dtype}; convert one first");
        }
        let sources = [target.prepare(self)?, target.prepare(&other)?];
        let [x, y] = sources.each_ref().map(|source| source.as_ref().unwrap_or(target));
        target.with_sources(sources.each_ref().map(Option::as_ref), |dst, bytes| {
            if target.is_empty() {
                return;
            }
            let mut runs = Runs::new([target, x, y].map(|array| (array.layout(), array.buffer().len())));
            let run = runs.take_run();
            let mut blocks = [[0u128; BLOCK / 16]; 2];
            runs.for_each(|starts| {
                for done in (0..run.size).step_by(BLOCK / width) {
                    let count = (run.size - done).min(BLOCK / width);
                    let place = |n: usize| (starts[n] + done as isize * run.strides[n], run.strides[n]);
                    let [a, b] = blocks.each_mut().map(|block| &mut bytemuck::cast_slice_mut(block)[..count * width]);
                    copy_run(width, count, bytes[0].unwrap_or(dst), place(1), a, (0, 1));
                    copy_run(width, count, bytes[1].unwrap_or(dst), place(2), b, (0, 1));
                    combine(op, dtype, a, b);
                    copy_run(width, count, a, (0, 1), dst, place(0));
                }
            });
        })
    }

    /// Returns the element width.
    pub(crate) fn check_target(&self) -> Result<usize> {
        let repeats = self.shape().iter().zip(self.strides()).any(|(&size, &stride)| size > 1 && stride == 0);
        ensure!(
            !repeats || self.is_empty(),
            InvalidState,
            "the array repeats elements with a stride of 0, so it cannot be written"
        );
        self.dtype().width()
    }

    fn filled_with(&self, value: Scalar) -> Result<Self> {
        let scalar = Self::zeros(self.dtype(), &[], self.order())?;
        scalar.set(&[], value)?;
        Ok(scalar)
    }

    /// `source` in this target's shape and in other memory, or `None` if it is the target itself.
    fn prepare(&self, source: &Self) -> Result<Option<Self>> {
        let fit = |source: &Self| {
            let (from, to) = (source.layout(), self.layout());
            if !(from.is_vector() && to.is_vector() && from.len() == to.len()) {
                return source.broadcast(to.shape());
            }
            let strides = vec![from.element_wise_stride().unwrap_or(1); to.rank()];
            Ok(source.view(Layout::new(to.shape(), &strides, from.offset(), to.order())?))
        };
        let same_buffer = self.buffer().is_same(source.buffer());
        if same_buffer && self.layout() == source.layout() {
            return Ok(None);
        }
        let fitted = fit(source)?;
        let aliased = same_buffer || self.buffer().to_array().shared_bytes(&source.buffer().to_array()).is_some();
        if aliased { fit(&source.dense_copy(Runtime::solo(), source.order())?).map(Some) } else { Ok(Some(fitted)) }
    }

    /// Locks this array's buffer for writing and the sources' for reading, in an order that cannot deadlock.
    fn with_sources<const N: usize>(
        &self,
        sources: [Option<&Self>; N],
        work: impl FnOnce(&mut [u8], [Option<&[u8]>; N]),
    ) -> Result<()> {
        let mut buffers: Vec<_> = sources.iter().flatten().map(|source| source.buffer()).collect();
        buffers.sort_by_key(|buffer| buffer.id());
        buffers.dedup_by_key(|buffer| buffer.id());
        // A source that cannot be decoded must fail before the target is decompressed.
        buffers.iter().try_for_each(|buffer| buffer.read().map(drop))?;
        let (before, after) = buffers.split_at(buffers.partition_point(|buffer| buffer.id() < self.buffer().id()));
        let mut locked = before.iter().map(|buffer| buffer.read()).collect::<Result<Vec<_>>>()?;
        let mut target = self.buffer().write()?;
        locked.extend(after.iter().map(|buffer| buffer.read()).collect::<Result<Vec<_>>>()?);
        let bytes =
            |source: &Self| buffers.iter().position(|buffer| buffer.is_same(source.buffer())).map(|at| &*locked[at]);
        work(target.get()?, sources.map(|source| source.and_then(bytes)));
        Ok(())
    }
}

/// `a = a op b` on aligned, dense elements.
fn combine(op: Op, dtype: DType, a: &mut [u8], b: &[u8]) {
    use std::num::Wrapping;
    match dtype {
        DType::Int8 | DType::UInt8 => combine_as::<Wrapping<u8>>(op, a, b),
        DType::Int16 | DType::UInt16 => combine_as::<Wrapping<u16>>(op, a, b),
        DType::Int32 | DType::UInt32 => combine_as::<Wrapping<u32>>(op, a, b),
        DType::Int64 | DType::UInt64 => combine_as::<Wrapping<u64>>(op, a, b),
        DType::Float16 => combine_as::<f16>(op, a, b),
        DType::BFloat16 => combine_as::<bf16>(op, a, b),
        DType::Float32 => combine_as::<f32>(op, a, b),
        DType::Float64 => combine_as::<f64>(op, a, b),
        _ => {
            let width = dtype.size().unwrap_or(1);
            for (a, b) in a.chunks_exact_mut(width).zip(b.chunks_exact(width)) {
                combine_widened(op, Scalar::load(dtype, a), Scalar::load(dtype, b)).store(dtype, a);
            }
        }
    }
}

fn combine_as<T: bytemuck::Pod + Add<Output = T> + Sub<Output = T> + Mul<Output = T>>(op: Op, a: &mut [u8], b: &[u8]) {
    let pairs = bytemuck::cast_slice_mut::<u8, T>(a).iter_mut().zip(bytemuck::cast_slice::<u8, T>(b));
    match op {
        Op::Add => pairs.for_each(|(a, &b)| *a = *a + b),
        Op::Subtract => pairs.for_each(|(a, &b)| *a = *a - b),
        Op::Multiply => pairs.for_each(|(a, &b)| *a = *a * b),
    }
}

/// For complex numbers and 8-bit floats.
fn combine_widened(op: Op, x: Scalar, y: Scalar) -> Scalar {
    let (a, b, c, d) = (x.to_f64(), x.imaginary(), y.to_f64(), y.imaginary());
    match op {
        Op::Add => Scalar::Complex(a + c, b + d),
        Op::Subtract => Scalar::Complex(a - c, b - d),
        Op::Multiply => Scalar::Complex(a * c - b * d, a * d + b * c),
    }
}
