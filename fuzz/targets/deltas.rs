//! Deltas in both directions. All CPU levels must write the same delta, which must decode as the codec promises. Of any
//! other bytes they must make the same elements, apart and in place, or all refuse them.
//!
//! An input is one byte each for the direction, the codec, the type and the kind of base, and two for the number of
//! elements. Then comes a delta, whose hash a fuzzing build does not heed, or else bits to flip in the updated base.
#![no_main]

use std::sync::LazyLock;

use ndpress::{Array, Coder, DType, Loss, Memory, Order};
use ndpress_fuzz::{LEVELS, accepted, pick, samples, sow};

/// Each codec that takes a base, at each level.
static CODERS: LazyLock<Vec<Vec<Coder>>> = LazyLock::new(|| {
    LEVELS.iter().map(|context| samples::coders(context).into_iter().filter(Coder::takes_base).collect()).collect()
});
static TYPES: LazyLock<Vec<DType>> = LazyLock::new(samples::fixed_types);

/// A first byte of 0 decodes. Any other encodes, after a step of that size.
const DECODE: u8 = 0;
const MAX_COUNT: usize = 1 << 13;

libfuzzer_sys::fuzz_target!(init: sow(seeds), |bytes: &[u8]| {
    let Some((&[step, codec, dtype, kind, low, high], rest)) = bytes.split_first_chunk() else { return };
    let (dtype, count) = (*pick(&TYPES, dtype), usize::from(u16::from_le_bytes([low, high])) % MAX_COUNT);
    let kind = usize::from(kind) % samples::KINDS;
    let mut base = samples::elements(kind, dtype, count);
    let coders: Vec<&Coder> = CODERS.iter().map(|coders| pick(coders, codec)).collect();
    if step == DECODE {
        decode(&coders, dtype, &base, rest);
        return;
    }
    let mut elements = samples::stepped(kind, dtype, count, step);
    let (for_elements, for_base) = rest.split_at(rest.len() / 2);
    for (byte, flips) in elements.iter_mut().zip(for_elements).chain(base.iter_mut().zip(for_base)) {
        *byte ^= flips;
    }
    let shape = if count.is_multiple_of(20) { [count / 20, 20] } else { [1, count] };
    let encode = |coder: &&Coder| accepted(coder.encode_delta_new(dtype, &shape, &base, &elements));
    let deltas: Vec<_> = coders.iter().map(encode).collect();
    assert!(deltas.iter().all(|delta| delta.as_deref() == deltas[0].as_deref()), "the CPU levels disagree");
    let Some(delta) = &deltas[0] else { return };
    let decoded = decode(&coders, dtype, &base, delta).expect("a delta was refused");
    if let Ok(Some(bound)) = coders[0].get("abs_error") {
        let array = |bytes: &[u8]| Array::from_memory(dtype, &shape, Order::C, Memory::copy_of(bytes).unwrap()).unwrap();
        let error = Loss::between(&array(&elements), &array(&decoded)).unwrap().max_abs_error();
        assert!(error <= bound.parse().unwrap(), "an element is off by {error}");
    }
    assert!(coders[0].name() != "EXACT" || decoded == elements, "a lossless codec lost something");
});

fn decode(coders: &[&Coder], dtype: DType, base: &[u8], delta: &[u8]) -> Option<Vec<u8>> {
    let (shape, mut outcomes) = ([base.len() / dtype.size().unwrap()], Vec::new());
    for (level, coder) in coders.iter().enumerate() {
        // Another filling at each level shows any byte that is left unwritten.
        let (mut apart, mut in_place) = (vec![level as u8; base.len()], base.to_vec());
        outcomes.push(accepted(coder.decode_delta(dtype, &shape, base, delta, &mut apart)).map(|()| apart));
        outcomes.push(accepted(coder.decode_delta_in_place(dtype, &shape, delta, &mut in_place)).map(|()| in_place));
    }
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "the CPU levels disagree");
    outcomes.swap_remove(0)
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (codec, coder) in CODERS[0].iter().enumerate() {
        for (code, &dtype) in TYPES.iter().enumerate().filter(|(_, dtype)| coder.accepts(**dtype)) {
            for (kind, count, step) in [(0, 300, 4), (0, 8000, 9), (0, 8000, 16), (1, 600, 6), (3, 40, 2), (6, 300, 8)]
            {
                let head = [&[codec as u8, code as u8, kind as u8], &usize::to_le_bytes(count)[..2]].concat();
                let (base, elements) =
                    (samples::elements(kind, dtype, count), samples::stepped(kind, dtype, count, step));
                let delta = coder.encode_delta_new(dtype, &[count], &base, &elements).unwrap();
                seeds.push([&[DECODE], &head[..], &delta].concat());
                seeds.push([&[step], &head[..], &[0; 32]].concat());
            }
        }
    }
    seeds
}
