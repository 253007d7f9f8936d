use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndpress::{
    Array, Buffer, Codec, CodecKind, Context, DType, Descriptor, ErrorKind, Job, Memory, Op, OptionInfo, Order,
};

use crate::{numbered, refused};

/// Stores each byte XORed with the key, after the key, and counts its decodes.
pub struct Xor(pub &'static str, pub Arc<AtomicUsize>);

impl Codec for Xor {
    fn name(&self) -> &str {
        self.0
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossless
    }

    fn options(&self) -> Vec<OptionInfo> {
        vec![OptionInfo::new("key", Some("0"), "a byte")]
    }

    fn configure(&self, _: &str, value: &str) -> ndpress::Result<()> {
        value.parse::<u8>().map(drop).map_err(|_| ndpress::Error::new(ErrorKind::InvalidArgument, "not a byte"))
    }

    fn bound(&self, job: &Job<'_>) -> ndpress::Result<usize> {
        Ok(job.byte_len() + 1)
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<usize> {
        let key: u8 = job.option("key").map_or(0, |key| key.parse().unwrap());
        dst.iter_mut().zip([0].iter().chain(src)).for_each(|(to, from)| *to = from ^ key);
        Ok(dst.len())
    }

    fn decode(&self, _: &Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<()> {
        self.1.fetch_add(1, Ordering::Relaxed);
        dst.iter_mut().zip(&src[1..]).for_each(|(to, from)| *to = from ^ src[0]);
        Ok(())
    }
}

fn floats(values: &[f32]) -> Array {
    Array::from_slice(values, &[values.len()]).unwrap()
}

#[test]
fn the_default_is_float16_and_a_copy_leaves_its_source() {
    let source = floats(&[1.0, 2.0, 3.0, 4.0, 5.0]);
    let small = Context::new().compress(&source).unwrap();
    let compressed = small.compressed().unwrap();
    assert_eq!(compressed.payload(), [0x00, 0x3C, 0x00, 0x40, 0x00, 0x42, 0x00, 0x44, 0x00, 0x45]);
    assert_eq!(*compressed.descriptor(), Descriptor::new("float16", CodecKind::Lossy, DType::Float32, 5, 10).unwrap());
    assert_eq!((small.dtype(), source.is_compressed()), (DType::Float32, false));

    let back = small.decompress_to(DType::Int16).unwrap();
    assert_eq!(
        (back.to_vec::<i16>().unwrap(), back.is_compressed(), small.is_compressed()),
        (vec![1, 2, 3, 4, 5], false, true)
    );
    assert!(source.decompress().unwrap().buffer().is_same(source.buffer()));
    refused(source.buffer().decompress(), ErrorKind::InvalidState, "not compressed");
}

#[test]
fn a_payload_is_in_the_arrays_own_order() {
    let noop = Context::new().codec("noop").unwrap();
    let fortran = Array::from_slice(&[1u8, 2, 3, 4, 5, 6], &[2, 3]).unwrap().duplicate(Order::F).unwrap();
    assert_eq!(noop.compress(&fortran).unwrap().compressed().unwrap().payload(), [1, 4, 2, 5, 3, 6]);
    let raw = noop.compress_values(&[1u8, 4, 2, 5, 3, 6], &[2, 3], Order::F).unwrap();
    assert!(raw.equals_within(&fortran, 0.0).unwrap());
    assert_eq!(noop.compress_vector(&[1.0f64, 2.0]).unwrap().shape(), [1, 2]);
    refused(noop.compress_values(&[1u8, 2], &[2, 3], Order::C), ErrorKind::InvalidArgument, "has 2 bytes");

    let (same, other) = (raw.duplicate(Order::F).unwrap(), raw.duplicate(Order::C).unwrap());
    assert_eq!([&raw, &same, &other].map(Array::is_compressed), [true, true, false]);
    same.assign(0).unwrap();
    assert!(raw.is_compressed() && raw.equals_within(&other, 0.0).unwrap());
}

#[test]
fn views_follow_their_source_into_and_out_of_compression() {
    let int8 = Context::new().codec("INT8").unwrap();
    let array = floats(&[1.5, 1005.0, -3.7]);
    let view = array.slice(0, 1, 2, 1).unwrap();
    refused(int8.compress_in_place(&view), ErrorKind::InvalidState, "view");
    let pinned = array.buffer().pin().unwrap();
    refused(int8.compress_in_place(&array), ErrorKind::InvalidState, "handed out");
    drop(pinned);

    int8.compress_in_place(&array).unwrap();
    assert_eq!((view.to_vec::<f32>().unwrap(), array.is_compressed()), (vec![127.0, -3.0], true));
    refused(int8.compress_in_place(&array), ErrorKind::InvalidState, "already compressed with INT8");
    refused(int8.compress(&array), ErrorKind::InvalidState, "already compressed");
    view.apply_in_place(Op::Multiply, 2).unwrap();
    assert_eq!((array.to_vec::<f32>().unwrap(), array.is_compressed()), (vec![1.0, 254.0, -6.0], false));
}

#[test]
fn permuted_strides_survive_compression_in_place() {
    let array = numbered(&[3, 7, 5], &[1, 15, 3], 0, Order::C, 105);
    let before = array.to_vec::<i32>().unwrap();
    Context::new().codec("EXACT").unwrap().compress_in_place(&array).unwrap();
    assert_eq!((array.decompress().unwrap().to_vec::<i32>().unwrap(), array.strides()), (before, &[1, 15, 3][..]));
}

#[test]
fn threads_that_read_elements_decode_once() {
    let (context, decodes) = (Context::new(), Arc::new(AtomicUsize::new(0)));
    context.register(Xor("xor", Arc::clone(&decodes))).unwrap();
    let array = context
        .codec("XOR")
        .unwrap()
        .with("key", "90")
        .unwrap()
        .compress(&numbered(&[500], &[1], 0, Order::C, 500))
        .unwrap();
    assert_eq!(array.compressed().unwrap().payload()[..6], [90, 90, 90, 90, 90, 91]);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..500).for_each(|at| assert_eq!(array.get(&[at]).unwrap().to_i64(), at as i64)));
        }
    });
    assert!(array.apply(Op::Add, &array).is_ok() && array.is_compressed());
    array.decompress_in_place().unwrap();
    assert_eq!((decodes.load(Ordering::Relaxed), array.is_compressed()), (1, false));
}

#[test]
fn a_failed_decode_changes_no_array() {
    let context = Context::new();
    let wrap = |codec: &str, payload: &[u8]| {
        let descriptor = Descriptor::new(codec, CodecKind::Lossy, DType::Float32, 2, payload.len()).unwrap();
        context.compressed_buffer(&descriptor, Memory::copy_of(payload).unwrap()).unwrap().to_array()
    };
    let (sound, cut, unknown) = (wrap("INT8", &[1, 2]), wrap("INT8", &[1]), wrap("LATER", &[1, 2]));
    refused(Array::auto_decompress(&[&sound, &cut]), ErrorKind::Corrupt, "cut short");
    refused(sound.assign(&cut), ErrorKind::Corrupt, "cut short");
    refused(unknown.decompress_in_place(), ErrorKind::NotFound, "\"LATER\"");
    assert!([&sound, &cut, &unknown].iter().all(|array| array.is_compressed()));
    Array::auto_decompress(&[&sound, &floats(&[])]).unwrap();
    assert_eq!((sound.is_compressed(), sound.to_vec::<f32>().unwrap()), (false, vec![1.0, 2.0]));
}

#[test]
fn a_refused_type_leaves_the_buffer_plain() {
    let (float16, integers) = (Context::new().codec("FP16").unwrap(), Buffer::from_slice(&[1i32, 2]).unwrap());
    refused(float16.compress_buffer_in_place(&integers), ErrorKind::Unsupported, "FLOAT16 does not take int32");
    assert!(!integers.is_compressed());
}

/// A view, in any form, must compress to the payload of its dense copy.
#[test]
fn every_codec_takes_every_kind_of_view() {
    let values: Vec<f32> = (0..40 * 36).map(|at| (at as f32 * 0.37).sin() * 9.0).collect();
    let array = Array::from_slice(&values, &[40, 36]).unwrap();
    let row = array.tensor_along(3, &[1]).unwrap();
    let views = [
        array.permute(&[1, 0]),
        array.slice(1, 1, 11, 3),
        array.slice(0, 39, 40, -1),
        row.broadcast(&[9, 36]),
        array.duplicate(Order::F).unwrap().slice(0, 2, 30, 1),
        array.slice(0, 0, 0, 1),
        row.slice(0, 5, 1, 1).unwrap().reshape(&[]),
    ];
    for coder in Context::new().codecs() {
        let coder = if coder.name() == "BOUNDED" { coder.with("abs_error", "0.01").unwrap() } else { coder };
        for view in views.iter().map(|view| view.as_ref().unwrap()) {
            let dense = Array::zeros(DType::Float32, view.shape(), view.order()).unwrap();
            for flat in 0..view.len() {
                let index: Vec<_> = (0..view.rank())
                    .map(|axis| flat / view.shape()[axis + 1..].iter().product::<usize>() % view.shape()[axis])
                    .collect();
                dense.set(&index, view.get(&index).unwrap()).unwrap();
            }
            let small = coder.compress(view).unwrap();
            coder.compress_in_place(&dense).unwrap();
            assert!(
                small.compressed().unwrap().payload() == dense.compressed().unwrap().payload(),
                "{coder:?}, {view:?}"
            );
            assert!(
                small
                    .decompress()
                    .unwrap()
                    .equals_within(if coder.kind() == CodecKind::Lossless { view } else { &dense }, 0.0)
                    .unwrap()
            );
        }
    }
}

#[test]
fn a_descriptor_cannot_call_a_lossy_codec_lossless() {
    let claim = Descriptor::new("FLOAT16", CodecKind::Lossless, DType::Float32, 1, 2).unwrap();
    let buffer = Context::new().compressed_buffer(&claim, Memory::zeroed(2).unwrap()).unwrap();
    assert_eq!(buffer.compressed().unwrap().descriptor().kind, CodecKind::Lossy);
}
