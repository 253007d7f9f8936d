use ndpress::{Array, DType, ErrorKind, Op, Order, f16};
use proptest::prelude::*;

use crate::{numbered, positions, refused, seeded, shapes, strided};

proptest! {
    #![proptest_config(seeded(200))]

    /// With `shared`, all three views lie in one buffer and overlap at random.
    #[test]
    fn results_are_those_of_reading_everything_first(
        (shape, layouts) in shapes().prop_flat_map(|shape| (Just(shape.clone()), [strided(shape.clone()), strided(shape.clone()), strided(shape)])),
        op in prop::option::of(prop::sample::select(vec![Op::Add, Op::Subtract, Op::Multiply])),
        shared: bool,
    ) {
        let len = layouts.iter().map(|layout| layout.2).max().unwrap();
        let [mut x, mut y, z] = layouts.each_ref().map(|(strides, offset, _)| numbered(&shape, strides, *offset, Order::C, len));
        if shared {
            [x, y] = [x, y].map(|array| Array::new(z.buffer().clone(), array.layout().clone()).unwrap());
        }
        let [xs, ys, zs] = layouts.each_ref().map(|(strides, offset, _)| positions(&shape, strides, *offset));
        let mut expected: Vec<i32> = (0..len as i32).collect();
        for ((&x, &y), &z) in xs.iter().zip(&ys).zip(&zs) {
            expected[z as usize] = match op {
                Some(Op::Add) => x + y,
                Some(Op::Subtract) => x - y,
                Some(_) => x.wrapping_mul(y),
                None => x,
            };
        }
        match op {
            Some(op) => x.apply_into(op, &y, &z)?,
            None => z.assign(&x)?,
        }
        prop_assert_eq!(z.buffer().to_array().to_vec::<i32>()?, expected);
    }
}

#[test]
fn scalars_rows_and_vectors_fit_the_target() {
    let matrix = Array::from_slice(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2]).unwrap();
    matrix.apply_in_place(Op::Multiply, &matrix).unwrap();
    matrix.apply_in_place(Op::Subtract, 0.5).unwrap();
    let sum = matrix.apply(Op::Add, &Array::from_slice(&[10.0f32, 20.0], &[2]).unwrap()).unwrap();
    assert_eq!(sum.to_vec::<f32>().unwrap(), [10.5, 23.5, 18.5, 35.5]);

    matrix.slice(1, 0, 1, 1).unwrap().assign(&Array::from_slice(&[7u8, 8], &[1, 2]).unwrap()).unwrap();
    matrix.tensor_along(1, &[0]).unwrap().assign(-1).unwrap();
    assert_eq!(matrix.to_vec::<f32>().unwrap(), [7.0, -1.0, 8.0, -1.0]);
}

#[test]
fn each_kind_of_type_has_its_own_arithmetic() {
    let bytes = Array::from_slice(&[127i8, -128], &[2]).unwrap();
    assert_eq!(bytes.apply(Op::Add, 1).unwrap().to_vec::<i8>().unwrap(), [-128, -127]);
    let halves = Array::from_slice(&[f16::from_f32(2048.0)], &[]).unwrap();
    assert_eq!(halves.apply(Op::Add, 3).unwrap().to_vec::<f16>().unwrap(), [f16::from_f32(2052.0)]);
    let complex = Array::from_slice(&[[1.0f32, 2.0]], &[1]).unwrap();
    assert_eq!(complex.apply(Op::Multiply, &complex).unwrap().to_vec::<[f32; 2]>().unwrap(), [[-3.0, 4.0]]);
}

#[test]
fn a_refused_operation_changes_nothing() {
    let array = numbered(&[2, 3], &[3, 1], 0, Order::C, 6);
    let zeros = |dtype, shape: &[usize]| Array::zeros(dtype, shape, Order::C).unwrap();
    refused(array.apply_in_place(Op::Add, &zeros(DType::Int32, &[3, 2])), ErrorKind::InvalidArgument, "does not match");
    refused(array.apply_in_place(Op::Add, &zeros(DType::Int8, &[2, 3])), ErrorKind::InvalidArgument, "int8 and int32");
    refused(array.apply_in_place(Op::Multiply, 0.5), ErrorKind::InvalidArgument, "cannot hold 0.5");
    refused(array.broadcast(&[2, 2, 3]).unwrap().assign(1), ErrorKind::InvalidState, "stride of 0");
    refused(zeros(DType::Bool, &[1]).apply(Op::Add, true), ErrorKind::Unsupported, "bool");
    assert_eq!(array.to_vec::<i32>().unwrap(), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn an_integer_type_must_hold_a_scalar_exactly() {
    let (signed, unsigned) = (Array::from_slice(&[0i64], &[]).unwrap(), Array::from_slice(&[0u64], &[]).unwrap());
    // Each of these is the same float64 as the value that it would be clamped to.
    refused(signed.apply(Op::Add, 1u64 << 63), ErrorKind::InvalidArgument, "cannot hold 9223372036854775808");
    refused(signed.apply(Op::Add, 2f64.powi(63)), ErrorKind::InvalidArgument, "cannot hold");
    refused(unsigned.apply(Op::Add, 2f64.powi(64)), ErrorKind::InvalidArgument, "cannot hold");
    refused(signed.apply(Op::Add, ndpress::Scalar::Complex(1.0, 2.0)), ErrorKind::InvalidArgument, "hold 1+2i");
    refused(signed.apply(Op::Add, f64::NAN), ErrorKind::InvalidArgument, "cannot hold NaN");
    assert_eq!(signed.apply(Op::Add, -(2f64.powi(63))).unwrap().to_vec::<i64>().unwrap(), [i64::MIN]);
    assert_eq!(unsigned.apply(Op::Add, u64::MAX).unwrap().to_vec::<u64>().unwrap(), [u64::MAX]);
}

#[test]
fn threads_that_write_each_others_sources_do_not_deadlock() {
    let [a, b] = [(); 2].map(|()| Array::zeros(DType::Int64, &[2, 64], Order::C).unwrap());
    std::thread::scope(|scope| {
        for (target, source) in [(&a, &b), (&b, &a), (&a, &b), (&b, &a)] {
            scope.spawn(move || {
                let (counter, zeros) = (target.tensor_along(0, &[1]).unwrap(), source.tensor_along(1, &[1]).unwrap());
                for _ in 0..500 {
                    counter.apply_in_place(Op::Add, &zeros).unwrap();
                    counter.apply_in_place(Op::Add, 1).unwrap();
                }
            });
        }
    });
    assert_eq!([&a, &b].map(|array| array.get(&[0, 63]).unwrap().to_i64()), [1000, 1000]);
}
