//! ND4J's byte forms of a descriptor, and the frame of a `CUSTOM` payload.

use ndpress::{CodecKind, DType, Descriptor, ErrorKind};

fn form(kind: i32, codec: i32, sizes: [i64; 4], dtype: Option<i32>) -> Vec<u8> {
    let sizes = sizes.map(i64::to_le_bytes);
    let dtype = dtype.map(i32::to_le_bytes);
    [&kind.to_le_bytes(), &codec.to_le_bytes(), sizes.as_flattened(), dtype.as_slice().as_flattened()].concat()
}

#[test]
fn the_short_form_is_nd4js_example() {
    let mut descriptor = Descriptor::new("GZIP", CodecKind::Lossy, DType::Float32, 4, 4).unwrap();
    (descriptor.original_len, descriptor.dtype) = (4, None);
    assert_eq!(descriptor.to_bytes(false).unwrap(), form(1, 2, [4; 4], None));
    assert_eq!(Descriptor::from_bytes(&form(1, 2, [4; 4], None)).unwrap(), descriptor);
    assert_eq!(descriptor.to_bytes(true).unwrap_err().kind(), ErrorKind::InvalidState);
}

#[test]
fn the_long_form_has_each_codecs_number_and_the_type() {
    let numbers = [("FLOAT8", 0), ("FLOAT16", 1), ("GZIP", 2), ("INT8", 3), ("INT16", 4), ("NOOP", 5), ("UINT8", 6)];
    for (codec, number) in numbers {
        let descriptor = Descriptor::new(codec, CodecKind::Lossless, DType::BFloat16, 5, 7).unwrap();
        let bytes = form(0, number, [10, 7, 5, 2], Some(11));
        assert_eq!(descriptor.to_bytes(true).unwrap(), bytes);
        assert_eq!(Descriptor::from_bytes(&bytes).unwrap(), descriptor);
    }
}

#[test]
fn a_frame_names_the_codec_behind_custom() {
    for (codec, built_in, frame) in
        [("EXACT", true, &b"\x89NDC\x01\x05EXACT"[..]), ("GZIP", false, b"\x89NDC\0\x04GZIP")]
    {
        let mut descriptor = Descriptor::new(codec, CodecKind::Lossless, DType::Float32, 5, 3).unwrap();
        descriptor.built_in = built_in;
        assert_eq!(descriptor.to_bytes(true).unwrap(), form(0, 7, [20, 3, 5, 4], Some(1)));
        assert_eq!(descriptor.custom_frame().unwrap(), frame);

        let custom = Descriptor::from_bytes(&form(0, 7, [20, frame.len() as i64 + 3, 5, 4], Some(1))).unwrap();
        let mut named = custom.clone();
        assert_eq!(named.strip_custom_frame(b"no frame").unwrap(), b"no frame");
        for len in 4..frame.len() {
            assert_eq!(named.strip_custom_frame(&frame[..len]).unwrap_err().kind(), ErrorKind::Corrupt);
        }
        assert_eq!(named, custom);
        assert_eq!(named.strip_custom_frame(&[frame, b"abc"].concat()).unwrap(), b"abc");
        assert_eq!(named, descriptor);
    }
}

#[test]
fn a_damaged_form_is_refused() {
    let cases = [
        (form(0, 0, [4; 4], None)[..39].to_vec(), "has 39"),
        (form(2, 0, [4; 4], None), "compression type is 2"),
        (form(0, 8, [4; 4], None), "the number 8"),
        (form(0, 0, [4, -1, 4, 4], None), "size -1"),
        (form(0, 0, [4; 4], Some(15)), "the number 15"),
        (form(0, 0, [4; 4], Some(10)), "COMPRESSED"),
    ];
    for (bytes, cause) in cases {
        let error = Descriptor::from_bytes(&bytes).unwrap_err();
        assert!(error.kind() == ErrorKind::Corrupt && error.to_string().contains(cause), "{error}");
    }
}
