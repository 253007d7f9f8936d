use ndpress::{Array, DType, Order, Scalar};

fn stored(value: impl Into<Scalar>, dtype: DType) -> Scalar {
    let array = Array::zeros(dtype, &[], Order::C).unwrap();
    array.set(&[], value).unwrap();
    array.get(&[]).unwrap()
}

#[test]
fn integers_drop_the_fraction_and_clamp() {
    assert_eq!(stored(-3.7, DType::Int8), Scalar::Int(-3));
    assert_eq!(stored(1005, DType::Int8), Scalar::Int(127));
    assert_eq!(stored(-1, DType::UInt64), Scalar::UInt(0));
    assert_eq!(stored(u64::MAX, DType::Int64), Scalar::Int(i64::MAX));
    assert_eq!(stored(f64::NEG_INFINITY, DType::Int32), Scalar::Int(i32::MIN.into()));
    assert_eq!(stored(f64::NAN, DType::Int16), Scalar::Int(0));
    assert_eq!(stored(i64::MAX - 1, DType::UInt64), Scalar::UInt(i64::MAX as u64 - 1));
}

#[test]
fn narrow_floats_round_once() {
    // Just past a midpoint, by less than float32 can tell.
    assert_eq!(stored(1.0 + 2f64.powi(-11) + 2f64.powi(-40), DType::Float16), Scalar::Float(1.0 + 2f64.powi(-10)));
    assert_eq!(stored(1.0 + 2f64.powi(-11), DType::Float16), Scalar::Float(1.0));
    assert_eq!(stored((1i64 << 40) + (1 << 32) + 1, DType::BFloat16), Scalar::Float(2f64.powi(40) + 2f64.powi(33)));
    assert_eq!(stored(1e300, DType::Float16), Scalar::Float(f64::INFINITY));
    assert_eq!(stored(1e300, DType::Float8E4M3), Scalar::Float(448.0));
}

#[test]
fn bool_and_complex_convert_as_documented() {
    assert_eq!(stored(0.25, DType::Bool), Scalar::Bool(true));
    assert_eq!(stored(-0.0, DType::Bool), Scalar::Bool(false));
    assert_eq!(stored(true, DType::Complex64), Scalar::Complex(1.0, 0.0));
    assert_eq!(stored(Scalar::Complex(1.5, 2.0), DType::Float32), Scalar::Float(1.5));
}

#[test]
fn type_numbers_are_samediffs() {
    let numbers = "bool 1 float16 3 float32 5 float64 6 int8 7 int16 8 int32 9 int64 10 uint8 11 uint16 12 uint32 13 \
                   uint64 14 bfloat16 17 utf8 50";
    for [name, code] in numbers.split(' ').collect::<Vec<_>>().as_chunks().0 {
        assert_eq!(DType::from_code(code.parse().unwrap()).unwrap(), name.parse().unwrap());
    }
    assert!([0, 2, 4, 15, 16, 51].iter().all(|&code| DType::from_code(code).is_err()));
}
