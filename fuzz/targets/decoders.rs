//! Every codec's decoder, and gradient messages. All CPU levels must give the same elements, or all refuse.
//!
//! An input is a byte for the codec, one for the type, three for the number of elements, and the payload.
//! With the number's top bit set, a chunk's first byte and its body stand for the payload, so that lengths stay right.
#![no_main]

use std::sync::LazyLock;

use ndpress::{Array, Coder, DType, Memory, Order, gradient};
use ndpress_fuzz::reading::elements;
use ndpress_fuzz::{LEVELS, MAX_BYTES, TRUSTING, accepted, chunk, pick, samples, sow};

/// Each codec at each level.
static CODERS: LazyLock<Vec<Vec<Coder>>> = LazyLock::new(|| LEVELS.iter().map(samples::coders).collect());
static TYPES: LazyLock<Vec<DType>> = LazyLock::new(samples::fixed_types);

const BARE: u8 = 0x80;

libfuzzer_sys::fuzz_target!(init: sow(seeds), |bytes: &[u8]| {
    let Some((&[codec, dtype, a, b, c], payload)) = bytes.split_first_chunk() else { return };
    let (dtype, count) = (*pick(&TYPES, dtype), u32::from_le_bytes([a, b, c & !BARE, 0]) as usize);
    let len = count * dtype.size().unwrap();
    if len > MAX_BYTES / 2 {
        return;
    }
    let payload = &match payload {
        [format, body @ ..] if c & BARE != 0 => chunk(*format, count, body),
        _ => payload.to_vec(),
    };
    assert_same(CODERS.iter().enumerate().map(|(level, coders)| {
        // Another filling at each level shows any byte that is left unwritten.
        let mut decoded = vec![level as u8; len];
        accepted(pick(coders, codec).decode(dtype, &[count], payload, &mut decoded)).map(|()| decoded)
    }));
    if pick(&CODERS[0], codec).name() == "THRESHOLD" {
        let (words, _) = payload.as_chunks::<4>();
        let message = Array::from_memory(DType::Int32, &[words.len()], Order::C, Memory::from_vec(words.concat())).unwrap();
        assert_same(LEVELS.iter().map(|context| {
            let target = Array::zeros(dtype, &[count], Order::C).unwrap();
            let added = accepted(gradient::add_message(context, &message, &target));
            let target = elements(Ok(target)).unwrap();
            assert!(added.is_some() || target == vec![0; len], "a refused message changed its target");
            added.map(|()| target)
        }));
    }
});

fn assert_same(mut outcomes: impl Iterator<Item = Option<Vec<u8>>>) {
    let scalar = outcomes.next().unwrap();
    assert!(outcomes.all(|outcome| outcome == scalar), "the CPU levels disagree");
}

/// A chunk without its two numbers and its checksum.
fn bare(chunk: &[u8]) -> Vec<u8> {
    let numbers: usize = chunk[1..].split_inclusive(|&byte| byte < 0x80).take(2).map(<[u8]>::len).sum();
    [&chunk[..1], &chunk[1 + numbers..chunk.len() - 4]].concat()
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (codec, coder) in CODERS[0].iter().enumerate() {
        // The other codecs treat all data and most types alike.
        let has_stages = matches!(coder.name().as_str(), "EXACT" | "BOUNDED");
        let (kinds, counts) = if has_stages { (samples::KINDS, &[3, 300, 2000, 70_000][..]) } else { (1, &[70][..]) };
        for (code, &dtype) in TYPES.iter().enumerate().filter(|(_, dtype)| coder.accepts(**dtype)) {
            for (kind, &count) in (0..kinds).flat_map(|kind| counts.iter().map(move |count| (kind, count))) {
                if count * dtype.size().unwrap() > MAX_BYTES / 2 || (count > 2000 && kind < 4) {
                    continue;
                }
                let shape = if count > 100 { [count / 100, 5, 20] } else { [1, 1, count] };
                let array = samples::array(kind, dtype, &shape, Order::C);
                let head = [&[codec as u8, code as u8], &count.to_le_bytes()[..3]].concat();
                let compressed = coder.compress(&array).unwrap().compressed().unwrap();
                if has_stages && (300..=2000).contains(&count) {
                    seeds.push([&head[..4], &[BARE], &bare(compressed.payload())].concat());
                } else {
                    seeds.push([&head, compressed.payload()].concat());
                }
                if coder.name() == "THRESHOLD" {
                    let (bitmap, _) = gradient::encode_bitmap(&TRUSTING, &array, 1.0).unwrap();
                    seeds.push([head, elements(Ok(bitmap)).unwrap()].concat());
                }
            }
        }
    }
    seeds
}
