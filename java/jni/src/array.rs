//! Arrays: making them, views, elements, arithmetic and the layout planner.

use jni::objects::{JByteArray, JObject};
use ndpress::{Array, Coder, Context, DType, Layout, Loss, Memory, Op, Operand, Order, Scalar, planner};

use crate::call::{Result, failure, natives};
use crate::convert::{from_java, to_java};
use crate::handle::Handle;
use crate::region::Region;
use crate::wire::{Fields, Record, put, record};

put! {
    Loss: |loss| [
        loss.max_abs_error(), loss.relative_rmse(), loss.clamped(), loss.became_nan(), loss.became_infinite(),
        loss.became_finite(),
    ];
}

/// Makes a handle of `array`, and says all about it that never changes, then the bytes that it adds to the process.
pub fn share(array: Array) -> Record {
    let held = match array.compressed() {
        _ if array.is_view() => 0,
        Some(compressed) => compressed.payload().len(),
        None => array.byte_len().unwrap_or_default(),
    };
    let (layout, dtype, is_view) = (array.layout().clone(), array.dtype(), array.is_view());
    let id = Handle::new(array).into_id();
    record![id, held, dtype, layout.shape(), layout.strides(), layout.offset(), layout.order(), is_view]
}

/// The second operand of an element-wise call.
pub enum Other {
    Array(Handle<Array>),
    Scalar(Scalar),
}

impl Other {
    fn operand(&self) -> Operand<'_> {
        match self {
            Self::Array(array) => Operand::Array(array),
            Self::Scalar(scalar) => Operand::Scalar(*scalar),
        }
    }

    fn read(mut fields: Fields) -> Result<Self> {
        Ok(match fields.long() as u8 {
            b'J' => Self::Scalar(Scalar::Int(fields.long())),
            b'D' => Self::Scalar(Scalar::Float(fields.double())),
            _ => Self::Array(fields.handle("operand")?),
        })
    }
}

from_java! {
    Op: i32, "I", |_, ordinal, _| Ok([Op::Add, Op::Subtract, Op::Multiply][ordinal as usize]);
    Other: JObject<'a>, "Lio/ndpress/Wire$Out;", |env, raw, name| Other::read(Fields::from_java(env, raw, name)?);
    Vec<Handle<Array>>: JObject<'a>, "Lio/ndpress/Wire$Out;",
        |env, raw, name| Fields::from_java(env, raw, name)?.list(|fields| fields.handle("array"));
}

to_java! {
    Array: JByteArray<'a>, "[B", |env, array| share(array).to_java(env);
    f64: f64, "D", |_, value| Ok(value);
}

pub fn borrow(arrays: &[Handle<Array>]) -> Vec<&Array> {
    arrays.iter().map(|array| &**array).collect()
}

natives! {
    fn array_zeros(_, dtype: DType, order: Order, shape: Vec<usize>) -> Array {
        Ok(Array::zeros(dtype, &shape, order)?)
    }

    fn array_over(_, memory: Memory, dtype: DType, order: Order, shape: Vec<usize>) -> Array {
        Ok(Array::from_memory(dtype, &shape, order, memory)?)
    }

    fn array_of_strings(_, values: Fields, shape: Vec<usize>) -> Array {
        Ok(Array::from_strings(&{ values }.list(Fields::text)?, &shape)?)
    }

    fn array_to_bytes(_, context: Handle<Context>, array: Handle<Array>, codec: Option<Handle<Coder>>) -> Memory {
        Ok(array.to_bytes(&context, codec.as_deref())?)
    }

    fn array_from_bytes(_, context: Handle<Context>, bytes: Memory) -> Array {
        Ok(Array::from_bytes(&context, bytes)?)
    }

    fn array_is_compressed(_, array: Handle<Array>) -> bool {
        Ok(array.is_compressed())
    }

    fn array_is_writable(_, array: Handle<Array>) -> bool {
        Ok(array.buffer().is_writable())
    }

    fn array_byte_length(_, array: Handle<Array>) -> usize {
        Ok(array.byte_len()?)
    }

    fn array_slice(_, array: Handle<Array>, dimension: isize, start: usize, count: usize, step: isize) -> Array {
        Ok(array.slice(dimension, start, count, step)?)
    }

    fn array_permute(_, array: Handle<Array>, dimensions: Vec<isize>) -> Array {
        Ok(array.permute(&dimensions)?)
    }

    fn array_reshape(_, array: Handle<Array>, shape: Vec<usize>) -> Array {
        Ok(array.reshape(&shape)?)
    }

    fn array_broadcast(_, array: Handle<Array>, shape: Vec<usize>) -> Array {
        Ok(array.broadcast(&shape)?)
    }

    fn array_strided(
        _, array: Handle<Array>, shape: Vec<usize>, strides: Vec<isize>, offset: usize, order: Order,
    ) -> Array {
        Ok(Array::new(array.buffer().clone(), Layout::new(&shape, &strides, offset, order)?)?)
    }

    fn array_tensor_count(_, array: Handle<Array>, dimensions: Vec<isize>) -> usize {
        Ok(array.tensor_count(&dimensions)?)
    }

    fn array_tensor_along(_, array: Handle<Array>, index: usize, dimensions: Vec<isize>) -> Array {
        Ok(array.tensor_along(index, &dimensions)?)
    }

    fn array_duplicate(_, array: Handle<Array>, order: Order) -> Array {
        Ok(array.duplicate(order)?)
    }

    fn array_convert(_, array: Handle<Array>, dtype: DType) -> Array {
        Ok(array.to_dtype(dtype)?)
    }

    fn array_copy_to(env, array: Handle<Array>, dst: Region, order: Order, dtype: DType) -> usize {
        let converted = (dtype != array.dtype()).then(|| array.to_dtype(dtype)).transpose()?;
        dst.store_array(env, None, converted.as_ref().unwrap_or(&array), order)
    }

    fn array_strings(_, array: Handle<Array>) -> Record {
        Ok(record![array.to_strings()?])
    }

    fn array_get_double(_, array: Handle<Array>, index: Vec<usize>) -> f64 {
        Ok(array.get(&index)?.to_f64())
    }

    fn array_get_long(_, array: Handle<Array>, index: Vec<usize>) -> i64 {
        Ok(match array.get(&index)? {
            Scalar::UInt(bits) => bits as i64,
            other => other.to_i64(),
        })
    }

    fn array_get_string(_, array: Handle<Array>, index: Vec<usize>) -> String {
        String::from_utf8(array.get_string(&index)?)
            .map_err(|_| failure!(Unsupported, "the string at {index:?} is not UTF-8; copyTo gives its bytes"))
    }

    fn array_set_double(_, array: Handle<Array>, index: Vec<usize>, value: f64) -> () {
        Ok(array.set(&index, value)?)
    }

    fn array_set_long(_, array: Handle<Array>, index: Vec<usize>, value: i64) -> () {
        let value = if array.dtype() == DType::UInt64 { Scalar::UInt(value as u64) } else { Scalar::Int(value) };
        Ok(array.set(&index, value)?)
    }

    fn array_assign(_, array: Handle<Array>, source: Other) -> () {
        Ok(array.assign(source.operand())?)
    }

    fn array_apply(_, array: Handle<Array>, op: Op, other: Other) -> Array {
        Ok(array.apply(op, other.operand())?)
    }

    fn array_apply_into(_, array: Handle<Array>, op: Op, other: Other, target: Handle<Array>) -> () {
        Ok(array.apply_into(op, other.operand(), &target)?)
    }

    fn array_equals_within(_, array: Handle<Array>, operand: Handle<Array>, tolerance: f64) -> bool {
        Ok(array.equals_within(&operand, tolerance)?)
    }

    fn loss_between(_, original: Handle<Array>, result: Handle<Array>) -> Record {
        Ok(record![Loss::between(&original, &result)?])
    }

    fn plan_directly(_, arrays: Vec<Handle<Array>>) -> bool {
        Ok(planner::can_do_op_directly(&borrow(&arrays))?)
    }

    fn plan_dimension(_, arrays: Vec<Handle<Array>>) -> usize {
        Ok(planner::choose_element_wise_dimension(&borrow(&arrays))?)
    }

    fn plan_is_vector(_, array: Handle<Array>) -> bool {
        Ok(array.layout().is_vector())
    }

    fn plan_stride(_, array: Handle<Array>) -> Record {
        Ok(record![array.layout().element_wise_stride()])
    }

    fn plan_tensor_stats(_, array: Handle<Array>, dimension: isize) -> Record {
        let it = planner::tensor_stats(&array, dimension)?;
        Ok(record![it.first_offset, it.tensor_count, it.tensor_length, it.separation, it.element_wise_stride])
    }
}
