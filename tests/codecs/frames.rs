//! Frames give back what their codec does, with its layout, and are checksummed under every codec.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use ndpress::{
    Array, Coder, Context, DType, ErrorKind, FrameInfo, FrameLayout, Memory, Order, Reader, Writer, bf16, hdf5,
};
use sha2::{Digest, Sha256};

use crate::data::{Kind, fixed_width_types, make};
use crate::payload_format::hex_examples;
use crate::updates::{UPDATES, Update, pair};
use crate::{decode, encode, names, ready, reference, with_threads};

fn decoded(context: &Context, frame: &[u8], base: Option<&[u8]>) -> Vec<u8> {
    let mut elements = vec![0xA5; FrameInfo::read(frame).unwrap().layout.byte_len().unwrap()];
    context.decode_frame(base, frame, &mut elements).unwrap();
    elements
}

fn bytes(array: &Array) -> Vec<u8> {
    array.with_bytes(Order::C, <[u8]>::to_vec).unwrap()
}

#[test]
fn a_frame_holds_what_its_codec_gives_for_any_type_and_shape() {
    for coder in names().map(|name| ready(with_threads(&name, 1))) {
        for dtype in fixed_width_types().filter(|&dtype| coder.accepts(dtype) && dtype != DType::Bool) {
            for shape in [&[][..], &[3, 0], &[5, 9]] {
                let (count, layout) = (shape.iter().product(), FrameLayout::new(dtype, shape));
                let elements = make(Kind::Weights, dtype, count, 1);
                let frame = coder.encode_frame_new(&layout, None, &elements).unwrap();
                let info = FrameInfo::read(&frame).unwrap();
                assert_eq!((info.layout, info.codec, info.is_delta), (layout, coder.name(), false));
                let expected = decode(&coder, dtype, count, &encode(&coder, dtype, shape, &elements)).unwrap();
                assert!(decoded(Context::global(), &frame, None) == expected, "{coder:?} {dtype} {shape:?}");
            }
        }
    }
}

#[test]
fn any_changed_byte_and_any_other_length_is_refused_under_every_codec() {
    let array = Array::from_slice(&[1.0_f32, 2.5, 3.0, -4.0, 5.0, 6.0], &[2, 3]).unwrap();
    assert!(with_threads("EXACT", 1).to_frame(&array, None).unwrap().len() <= 72);
    for coder in names().map(|name| ready(with_threads(&name, 1))) {
        let frame = coder.to_frame(&array, None).unwrap().to_vec();
        for at in 0..frame.len() {
            assert_eq!(FrameInfo::read(&frame[..at]).unwrap_err().kind(), ErrorKind::Corrupt);
            let mut damaged = frame.clone();
            damaged[at] ^= 1 << (at % 8);
            let error = Context::global().from_frame(&damaged, None).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Corrupt, "{coder:?}: {error}");
        }
        assert!(FrameInfo::read(&[&frame[..], &[0]].concat()).unwrap_err().to_string().contains("too long"));
    }
}

#[test]
fn a_frame_past_max_bytes_is_refused() {
    let frame =
        with_threads("EXACT", 1).to_frame(&Array::zeros(DType::Int8, &[5000], Order::C).unwrap(), None).unwrap();
    let error = Context::new().with("max_bytes", "4999").unwrap().from_frame(&frame, None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn the_orders_of_dimensions_and_of_bytes_are_kept_also_in_place() {
    let (context, exact) = (Context::global(), with_threads("EXACT", 1));
    let layout = FrameLayout::new(DType::Int16, &[2, 3]).with_order(Order::F).with_big_endian(true);
    let [base, elements] = [[1, 4, 2, 5, 3, 0], [1, 4, 2, 5, 3, 6]].map(|values| values.map(i16::to_be_bytes).concat());
    for base_of_frame in [None, Some(&base[..])] {
        let frame = exact.encode_frame_new(&layout, base_of_frame, &elements).unwrap();
        assert_eq!(decoded(context, &frame, Some(&base)), elements);
        let mut in_place = base.clone();
        assert_eq!(context.decode_frame_in_place(&frame, &mut in_place).unwrap().layout, layout);
        assert_eq!(in_place, elements);
        // Only a delta minds that it was applied already.
        assert_eq!(context.decode_frame_in_place(&frame, &mut in_place).is_ok(), base_of_frame.is_none());
        assert_eq!(in_place, elements);
        let row_major = Array::from_slice(&[1_i16, 2, 3, 4, 5, 0], &[2, 3]).unwrap();
        assert_eq!(context.from_frame(&frame, Some(&row_major)).unwrap().to_vec::<i16>().unwrap(), [1, 2, 3, 4, 5, 6]);
    }
}

#[test]
fn weights_that_were_cast_take_next_to_nothing_against_their_originals() {
    let values: Vec<f32> = (0..6000).map(|index| (index as f32).sin()).collect();
    let cast: Vec<bf16> = values.iter().copied().map(bf16::from_f32).collect();
    let base = Array::from_slice(&values, &[60, 100]).unwrap().permute(&[1, 0]).unwrap();
    let array = Array::from_slice(&cast, &[60, 100]).unwrap().permute(&[1, 0]).unwrap();
    let frame = with_threads("EXACT", 1).to_frame(&array, Some(&base)).unwrap();
    assert!(frame.len() < 60);
    assert!(bytes(&Context::global().from_frame(&frame, Some(&base)).unwrap()) == bytes(&array));
    assert!(Context::global().from_frame(&frame, None).unwrap_err().to_string().contains("needs the base"));
}

#[test]
fn the_example_of_the_page_is_what_is_written() {
    let frame = with_threads("NOOP", 1).encode_frame_new(&FrameLayout::new(DType::UInt8, &[2, 2]), None, &[1, 2, 3, 4]);
    assert_eq!(hex_examples(include_str!("../../docs/format-frames.md")), [frame.unwrap().to_vec()]);
}

#[test]
fn the_hdf5_filter_numbers_the_codecs_as_its_page_says() {
    let numbered =
        "EXACT BOUNDED BITROUND FLOAT16 BFLOAT16 FLOAT8_E4M3 FLOAT8_E5M2 FLOAT8 INT8 UINT8 INT16 Q8_0 Q4_0 GZIP NOOP";
    for (name, number) in numbered.split(' ').zip(0..) {
        let coder = ready(with_threads(name, 1));
        let parameters = hdf5::parameters(&coder).unwrap();
        let again = hdf5::coder(Context::global(), &parameters).unwrap();
        assert_eq!((parameters[0], again.name()), (number, coder.name()));
        assert_eq!(hdf5::parameters(&again).unwrap(), parameters);
    }
    assert_eq!(hdf5::parameters(&with_threads("THRESHOLD", 1)).unwrap_err().kind(), ErrorKind::Unsupported);
}

/// Frames that every later build must decode. Each is a tensor of bytes, with any base under its name and ` base`.
/// The metadata has the digest of its elements.
fn golden() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "golden", "0.2.0", "frames.safetensors"].iter().collect()
}

fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Notes the stages of a frame that is a delta. Its payload starts after the header's checksum.
fn note_stages(frame: &[u8], base: &[u8], met: &mut BTreeSet<&'static str>) -> Vec<u8> {
    let start = (4..).find(|&end| crc32fast::hash(&frame[..end - 4]).to_le_bytes() == frame[end - 4..end]).unwrap();
    reference::delta::decode(FrameInfo::read(frame).unwrap().layout.dtype, base, &frame[start..], met)
}

#[test]
fn the_golden_frames_decode_at_every_level_and_have_every_stage() {
    let (reader, mut met) = (Reader::open(golden()).unwrap(), BTreeSet::new());
    for (name, expected) in reader.metadata() {
        let frame = bytes(&reader.read(&name).unwrap());
        let base = reader.read(&format!("{name} base")).ok().map(|base| bytes(&base));
        for cpu in ["scalar", "avx2", "auto"] {
            let context = Context::new().with("cpu", cpu).unwrap();
            assert_eq!(digest(&decoded(&context, &frame, base.as_deref())), *expected, "{name}, {cpu}");
        }
        if let Some(base) = base {
            assert_eq!(digest(&note_stages(&frame, &base, &mut met)), *expected, "{name}");
        }
    }
    assert!(met.is_superset(&reference::delta::STAGES.into()), "{met:?}");
}

#[test]
#[ignore = "made the golden frames, which are never changed"]
fn make_golden_frames() {
    use DType::*;
    assert!(!golden().exists());
    let mut writer = Writer::create(golden()).unwrap();
    let mut add = |name: &str, coder: &Coder, layout: &FrameLayout, base: Option<&[u8]>, elements: &[u8]| {
        let frame = coder.encode_frame_new(layout, base, elements).unwrap();
        let expected = if coder.name() == "EXACT" { elements } else { &decoded(Context::global(), &frame, base) };
        writer.set_metadata(name, &digest(expected)).unwrap();
        let tensor =
            |bytes| Array::from_memory(UInt8, &[<[u8]>::len(bytes)], Order::C, Memory::copy_of(bytes).unwrap());
        writer.write(name, &tensor(&frame).unwrap()).unwrap();
        if let Some(base) = base {
            writer.write(&format!("{name} base"), &tensor(base).unwrap()).unwrap();
        }
    };
    let turned = FrameLayout::new(Float32, &[2, 3]).with_order(Order::F).with_big_endian(true);
    let floats = [1.0, -2.5, 3.25, 40.0, 0.0, 6.0].map(f32::to_be_bytes).concat();
    for name in names() {
        add(&name, &ready(with_threads(&name, 1)), &turned, None, &floats);
    }
    let exact = with_threads("EXACT", 1);
    add("scalar", &exact, &FrameLayout::new(Int8, &[]), None, &[7]);
    add("empty", &exact, &FrameLayout::new(Int8, &[3, 0]), Some(&[]), &[]);
    for coder in [with_threads("BOUNDED", 1).with("abs_error", "0.003").unwrap(), with_threads("BITROUND", 1)] {
        let [base, elements] = pair(Update::Step(0.01), Float32, 300, 1);
        add(&format!("{} delta", coder.name()), &coder, &FrameLayout::new(Float32, &[300]), Some(&base), &elements);
    }
    // For each type and each stage that it reaches, the shortest sample. Only bfloat16 gets long ones.
    let mut chosen = BTreeMap::new();
    for dtype in [Float8E4M3, Float8E5M2, BFloat16, Float16, Float32, Float64, Complex64, Int16, Int64] {
        let (counts, mut met) = (if dtype == BFloat16 { &[300, 3000, 12_000][..] } else { &[260] }, BTreeSet::new());
        for (&count, update) in counts.iter().flat_map(|count| UPDATES.map(|update| (count, update))) {
            let ([base, elements], layout) = (pair(update, dtype, count, 1), FrameLayout::new(dtype, &[count]));
            let mut stages = BTreeSet::new();
            note_stages(&exact.encode_frame_new(&layout, Some(&base), &elements).unwrap(), &base, &mut stages);
            stages.retain(|stage| reference::delta::STAGES.contains(stage));
            let is_plain = stages.iter().all(|stage| ["same", "itself"].contains(stage));
            if !stages.is_subset(&met) && (!is_plain || dtype == Int16) {
                met.extend(stages);
                chosen.insert(format!("{dtype} {update:?} {count}"), (layout, base, elements));
            }
        }
    }
    for (name, (layout, base, elements)) in &chosen {
        add(name, &exact, layout, Some(base), elements);
    }
    writer.finish().unwrap();
}
