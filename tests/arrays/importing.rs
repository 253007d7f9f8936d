//! Memory that another library has laid out, and copies on a context's threads.

use ndpress::{Array, Context, DType, Endianness, ErrorKind, Memory, Order, Strided};
use proptest::prelude::*;

use crate::{positions, refused, seeded};

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_byte_strides_in_either_byte_order_give_the_elements_that_they_place(
        dimensions in prop::collection::vec((0..12usize, -9..10isize), 0..4),
        (dtype, number_width) in prop::sample::select(
            vec![(DType::UInt8, 1), (DType::Float16, 2), (DType::Int32, 4), (DType::Complex64, 4), (DType::Complex128, 8)],
        ),
        step in prop::sample::select(vec![1isize, 2, 4, 16]),
        endianness in prop::sample::select(vec![Endianness::Little, Endianness::Big]),
    ) {
        let (shape, strides): (Vec<_>, Vec<_>) = dimensions.iter().map(|&(size, stride)| (size, stride * step)).unzip();
        let width = dtype.size().unwrap();
        let starts = positions(&shape, &strides, 0);
        let lowest = starts.iter().copied().min().unwrap_or(0);
        let len = starts.iter().max().map_or(0, |highest| (highest - lowest) as usize + width);
        let bytes: Vec<u8> = (0..len).map(|at| (at % 251) as u8).collect();
        let mut expected: Vec<u8> =
            starts.iter().flat_map(|start| &bytes[(start - lowest) as usize..][..width]).copied().collect();
        if endianness == Endianness::Big {
            expected.chunks_mut(number_width).for_each(<[u8]>::reverse);
        }

        let strided = Strided::new(dtype, &shape, &strides, endianness).unwrap();
        prop_assert_eq!((strided.byte_len(), strided.first_element()), (len, -lowest as usize));
        let memory = Memory::copy_of(&bytes).unwrap();
        let first_element = memory.as_raw().wrapping_add(-lowest as usize);
        let array = Context::global().import_array(&strided, memory).unwrap();
        prop_assert_eq!(array.shape(), shape);
        prop_assert_eq!(array.with_bytes(Order::C, <[u8]>::to_vec).unwrap(), expected);
        prop_assert!(len == 0 || strided.is_shareable() == (array.pin().unwrap().first_element() == first_element));
    }
}

#[test]
fn column_major_memory_is_shared_and_bad_descriptions_are_refused() {
    let describe = |dtype, shape: &[usize], strides: &[isize]| Strided::new(dtype, shape, strides, Endianness::Little);
    let columns = describe(DType::Float32, &[2, 1, 3], &[4, 7, 8]).unwrap();
    assert!(columns.is_shareable());
    let import = |len| Context::global().import_array(&columns, Memory::zeroed(len).unwrap());
    assert_eq!(import(24).unwrap().order(), Order::F);
    refused(import(28), ErrorKind::InvalidArgument, "span 24");
    refused(describe(DType::Utf8, &[2], &[8]), ErrorKind::Unsupported, "fixed width");
    refused(describe(DType::Int8, &[2], &[1, 1]), ErrorKind::InvalidArgument, "2 strides");
    for stride in [isize::MAX, isize::MIN, 1 << 62] {
        refused(describe(DType::Int64, &[5], &[stride]), ErrorKind::Limit, "overflows");
    }
}

#[test]
fn a_contexts_threads_copy_and_convert_a_large_view() {
    const SIDE: usize = 1500;
    let context = Context::new().with("threads", "3").unwrap();
    let counted: Vec<i32> = (0..(SIDE * SIDE) as i32).collect();
    let transposed = Array::from_slice(&counted, &[SIDE, SIDE]).unwrap().permute(&[1, 0]).unwrap();
    let expected = positions(&[SIDE, SIDE], &[1, SIDE as isize], 0);

    let mut copy = vec![0i32; expected.len()];
    context.copy_array(&transposed, Order::C, bytemuck::cast_slice_mut(&mut copy)).unwrap();
    assert!(copy == expected);
    assert!(context.duplicate_array(&transposed, Order::C).unwrap().to_vec::<i32>().unwrap() == expected);
    let converted = context.convert_array(&transposed, DType::Float64).unwrap().to_vec::<f64>().unwrap();
    assert!(converted.into_iter().eq(expected.into_iter().map(f64::from)));
}

#[test]
fn types_have_numpys_names() {
    assert_eq!(DType::Float8E4M3.numpy_name(), Some("float8_e4m3fn"));
    assert_eq!(["bool", "bfloat16"].map(DType::from_numpy_name), [Some(DType::Bool), Some(DType::BFloat16)]);
    assert_eq!(["float8_e4m3", "utf8"].map(DType::from_numpy_name), [None; 2]);
    assert_eq!(
        [DType::UInt8, DType::Complex128, DType::BFloat16].map(DType::numpy_typestr),
        [Some("|u1"), Some("<c16"), None]
    );
    assert_eq!(DType::from_numpy_typestr(">i2"), Some((DType::Int16, Endianness::Big)));
    assert_eq!(DType::from_numpy_typestr("f8"), Some((DType::Float64, Endianness::Little)));
    assert_eq!(["<V2", "<<f4", ""].map(DType::from_numpy_typestr), [None; 3]);
}
