use std::sync::Arc;

use ndpress::{Array, Buffer, DType, ErrorKind, Layout, Memory, Order, Scalar};
use proptest::prelude::*;

use crate::{numbered, positions, refused, seeded, shapes, strided};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_way_out_follows_the_strides(
        (shape, (strides, offset, len)) in shapes().prop_flat_map(|shape| (Just(shape.clone()), strided(shape))),
        fortran: bool,
    ) {
        let array = numbered(&shape, &strides, offset, if fortran { Order::F } else { Order::C }, len);
        let expected = positions(&shape, &strides, offset);
        prop_assert_eq!(&array.to_vec::<i32>()?, &expected);

        let reversed = (shape.iter().rev().copied().collect::<Vec<_>>(), strides.iter().rev().copied().collect::<Vec<_>>());
        let mut column_major = vec![0; 4 * expected.len()];
        array.copy_to(Order::F, &mut column_major)?;
        prop_assert_eq!(column_major, bytemuck::cast_slice::<_, u8>(&positions(&reversed.0, &reversed.1, offset)).to_vec());

        for order in [Order::C, Order::F] {
            let copy = array.duplicate(order)?;
            prop_assert!(copy.layout().is_dense(order) && !copy.is_view() && copy.order() == order);
            prop_assert_eq!(&copy.to_vec::<i32>()?, &expected);
        }
        // Each element width has a loop of its own.
        for dtype in [DType::UInt8, DType::Int16, DType::Float64, DType::Complex128] {
            let wide = Array::new(array.buffer().to_array().to_dtype(dtype)?.buffer().clone(), array.layout().clone())?;
            prop_assert!(wide.duplicate(Order::C)?.equals_within(&Array::from_slice(&expected, &shape)?.to_dtype(dtype)?, 0.0)?);
        }
    }
}

#[test]
fn a_large_transposed_view_is_copied_in_slabs() {
    let (rows, columns) = (1031, 777);
    let array = numbered(&[rows, columns], &[1, rows as isize], 0, Order::C, rows * columns);
    let noop = ndpress::Context::new().with("threads", "3").unwrap().codec("NOOP").unwrap();
    let payload = noop.compress(&array).unwrap().compressed().unwrap();
    assert!(payload.payload() == bytemuck::cast_slice::<_, u8>(&positions(array.shape(), array.strides(), 0)));
}

#[test]
fn views_share_their_source() {
    let array = numbered(&[2, 3, 4], &[12, 4, 1], 0, Order::C, 24);
    let values = |view: ndpress::Result<Array>| view.unwrap().to_vec::<i32>().unwrap();
    assert_eq!(values(array.slice(2, 3, 2, -2).unwrap().slice(0, 1, 1, 1)), [15, 13, 19, 17, 23, 21]);
    assert_eq!(values(array.tensor_along(5, &[1])), [13, 17, 21]);
    assert_eq!(values(array.tensor_along(2, &[-1, 0])), [8, 9, 10, 11, 20, 21, 22, 23]);
    assert_eq!(values(array.tensor_along(1, &[0]).unwrap().broadcast(&[2, 2])), [1, 13, 1, 13]);
    assert_eq!(array.reshape(&[6, 4]).unwrap().get(&[4, 1]).unwrap(), Scalar::Int(17));

    let permuted = array.permute(&[2, 0, 1]).unwrap();
    assert_eq!((permuted.shape(), permuted.is_view()), (&[4, 2, 3][..], true));
    permuted.set(&[3, 1, 0], -1).unwrap();
    assert_eq!(array.get(&[1, 0, 3]).unwrap(), Scalar::Int(-1));
}

#[test]
fn scalars_empty_arrays_and_rank_32_work() {
    assert_eq!(Array::from_slice(&[2.5f64], &[]).unwrap().get(&[]).unwrap(), Scalar::Float(2.5));
    let empty = Array::zeros(DType::Float32, &[3, 0, 2], Order::F).unwrap();
    assert_eq!(empty.slice(0, 2, 1, 1).unwrap().duplicate(Order::C).unwrap().shape(), [1, 0, 2]);
    assert_eq!(Array::zeros(DType::Bool, &[1; 32], Order::C).unwrap().to_vec::<bool>().unwrap(), [false]);
    refused(Array::zeros(DType::Bool, &[1; 33], Order::C), ErrorKind::Limit, "rank is 33");
}

#[test]
fn impossible_layouts_are_refused() {
    let array = numbered(&[2, 3], &[3, 1], 0, Order::C, 6);
    let over = |strides: &[isize], offset| {
        Array::new(array.buffer().clone(), Layout::new(&[2, 3], strides, offset, Order::C)?)
    };
    refused(over(&[3, 1], 1), ErrorKind::InvalidArgument, "buffer of 7 elements");
    refused(over(&[-3, 1], 2), ErrorKind::InvalidArgument, "before its buffer");
    refused(over(&[isize::MAX, isize::MAX], 0), ErrorKind::Limit, "overflows");
    refused(over(&[1], 0), ErrorKind::InvalidArgument, "1 strides");
    refused(Array::zeros(DType::Int8, &[1 << 40, 0, 1 << 40], Order::C), ErrorKind::Limit, "overflows");
    refused(Array::zeros(DType::Float64, &[1 << 58], Order::C), ErrorKind::OutOfMemory, "could not allocate");
    refused(Array::from_slice(&[1u8, 2, 3], &[2, 2]), ErrorKind::InvalidArgument, "3 bytes");
    refused(array.slice(1, 1, 2, 2), ErrorKind::InvalidArgument, "leave dimension 1");
    refused(array.permute(&[0, 0]), ErrorKind::InvalidArgument, "once");
    refused(array.tensor_along(2, &[1]), ErrorKind::InvalidArgument, "no tensor 2");
    refused(array.tensor_along(0, &[]), ErrorKind::InvalidArgument, "at least one");
    refused(array.get(&[2, 0]), ErrorKind::InvalidArgument, "outside");
    refused(array.permute(&[1, 0]).unwrap().reshape(&[6]), ErrorKind::InvalidState, "not dense");

    let mut short = [0xAB; 23];
    refused(array.copy_to(Order::C, &mut short), ErrorKind::TooSmall, "needs 24");
    assert_eq!(short, [0xAB; 23]);
}

#[test]
fn lent_memory_is_read_only_and_released_with_its_last_view() {
    let owner: Arc<[u8]> = Arc::new([1, 2, 3, 4]);
    let buffer = Buffer::new(DType::UInt8, Memory::from_owner(Arc::clone(&owner))).unwrap();
    let view = buffer.to_array().slice(0, 1, 2, 1).unwrap();
    drop(buffer);
    refused(view.set(&[0], 9), ErrorKind::InvalidState, "read-only");
    assert_eq!((view.to_vec::<u8>().unwrap(), Arc::strong_count(&owner)), (vec![2, 3], 2));
    drop(view);
    assert_eq!(Arc::strong_count(&owner), 1);
}

#[test]
fn strings_keep_their_bytes_through_views_and_codecs() {
    let array = Array::from_strings(&["", "naïve", "a\0b", "日本"], &[2, 2]).unwrap();
    let transposed = array.permute(&[1, 0]).unwrap();
    assert_eq!(transposed.to_strings().unwrap(), ["", "a\0b", "naïve", "日本"]);
    assert_eq!(transposed.byte_len().unwrap(), 5 * 8 + 15);

    let context = ndpress::Context::new();
    let compressed = context.codec("EXACT").unwrap().compress(&transposed).unwrap();
    assert_eq!(compressed.get_string(&[1, 0]).unwrap(), "naïve".as_bytes());
    refused(context.compress(&array), ErrorKind::Unsupported, "strings");
    refused(array.to_dtype(DType::Int8), ErrorKind::Unsupported, "utf8");
    refused(Array::from_strings(&[b"\xFF"], &[1]).unwrap().to_strings(), ErrorKind::Unsupported, "not UTF-8");
    let falling = Memory::from_vec(vec![0u64, 8, 4, 0]);
    refused(Array::from_memory(DType::Utf8, &[2], Order::C, falling), ErrorKind::InvalidArgument, "offsets");
}

#[test]
fn a_negative_dimension_counts_from_the_end() {
    let array = Array::from_slice(&[0i32, 1, 2, 3, 4, 5], &[2, 3]).unwrap();
    assert_eq!(array.slice(-1, 2, 1, 1).unwrap().to_vec::<i32>().unwrap(), [2, 5]);
    assert_eq!(array.permute(&[-1, 0]).unwrap().to_vec::<i32>().unwrap(), [0, 3, 1, 4, 2, 5]);
    assert_eq!(array.tensor_count(&[-2]).unwrap(), 3);
    refused(array.slice(-3, 0, 1, 1), ErrorKind::InvalidArgument, "no dimension -3");
    refused(array.permute(&[1, -1]), ErrorKind::InvalidArgument, "once");
}

#[test]
fn a_large_integer_differs_from_the_float_that_it_rounds_to() {
    let integer = Array::from_slice(&[(1i64 << 53) + 1], &[]).unwrap();
    let float = Array::from_slice(&[2f64.powi(53)], &[]).unwrap();
    assert!(!integer.equals_within(&float, 0.0).unwrap() && !float.equals_within(&integer, 0.5).unwrap());
    assert!(integer.equals_within(&float, 1.0).unwrap());
}

#[test]
fn comparison_goes_by_value() {
    let close = |a: &Array, b: &Array, tolerance| a.equals_within(b, tolerance).unwrap();
    let floats = Array::from_slice(&[1.0f32, f32::NAN, f32::INFINITY], &[3]).unwrap();
    let doubles = Array::from_slice(&[1.25f64, f64::NAN, f64::INFINITY], &[3]).unwrap();
    assert!(close(&floats, &doubles, 0.25) && !close(&floats, &doubles, 0.24) && close(&floats, &floats, 0.0));
    assert!(!close(&floats, &floats.reshape(&[1, 3]).unwrap(), 1.0));
    let [even, odd] = [0, 1].map(|last| Array::from_slice(&[(1i64 << 60) + last], &[]).unwrap());
    assert!(!close(&even, &odd, 0.5) && close(&even, &odd, 1.0));
    refused(even.equals_within(&odd, f64::NAN), ErrorKind::InvalidArgument, "tolerance");
}
