//! Frames in both directions. All ways of decoding one must agree, and its elements must go through a frame again.
//!
//! An input is a frame. If it is a delta, a sample of its type and size serves as the base.
#![no_main]

use ndpress::{Array, FrameInfo, FrameLayout, Memory, Order};
use ndpress_fuzz::{MAX_BYTES, STRICT, TRUSTING, accepted, samples, sow};

libfuzzer_sys::fuzz_target!(init: sow(seeds), |frame: &[u8]| {
    let Some(FrameInfo { layout, is_delta, .. }) = accepted(FrameInfo::read(frame)) else { return };
    let len = layout.byte_len().unwrap();
    if len > MAX_BYTES / 16 {
        accepted(STRICT.from_frame(frame, None));
        return;
    }
    let base = samples::elements(0, layout.dtype, len / layout.dtype.size().unwrap());
    let (mut apart, mut in_place) = (vec![0xA5; len], base.clone());
    let is_sound = accepted(STRICT.decode_frame(Some(&base), frame, &mut apart)).is_some();
    assert_eq!(accepted(STRICT.decode_frame_in_place(frame, &mut in_place)).is_some(), is_sound);
    if !is_sound {
        // A delta that passes its checks may fail halfway, and a fuzzing build has no checks.
        assert!(is_delta || in_place == base, "a refused frame changed its target");
        return;
    }
    assert!(apart == in_place, "decoding in place gave other elements");

    let exact = TRUSTING.codec("EXACT").unwrap();
    let again = exact.encode_frame_new(&layout, Some(&base), &apart).unwrap();
    in_place.copy_from_slice(&base);
    assert_eq!(TRUSTING.decode_frame_in_place(&again, &mut in_place).unwrap().layout, layout);
    assert!(in_place == apart, "a frame lost something");

    if !layout.big_endian {
        let base = Array::from_memory(layout.dtype, &layout.shape, layout.order, Memory::from_vec(base)).unwrap();
        let array = STRICT.from_frame(frame, Some(&base)).unwrap();
        assert!(array.with_bytes(layout.order, |bytes| bytes == apart).unwrap(), "the array has other elements");
    }
});

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for coder in samples::coders(&TRUSTING) {
        for dtype in samples::fixed_types().into_iter().filter(|&dtype| coder.accepts(dtype)) {
            for (shape, order) in [(&[][..], Order::C), (&[2, 0], Order::C), (&[3, 4, 5], Order::F)] {
                let (layout, count) = (FrameLayout::new(dtype, shape).with_order(order), shape.iter().product());
                let (base, elements) = (samples::elements(0, dtype, count), samples::stepped(0, dtype, count, 6));
                for base in [None, Some(&base[..])] {
                    seeds.extend(coder.encode_frame_new(&layout, base, &elements).map(|frame| frame.to_vec()));
                }
            }
        }
    }
    seeds
}
