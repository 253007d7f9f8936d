//! GGUF files.
#![no_main]

use ndpress_fuzz::reading::{check_file, open};
use ndpress_fuzz::{STRICT, accepted, sow};

libfuzzer_sys::fuzz_target!(init: sow(seeds), |bytes: &[u8]| {
    if let Some(reader) = accepted(open(&STRICT, bytes, &[("format", "gguf")])) {
        check_file(bytes, &reader);
    }
});

fn seeds() -> Vec<Vec<u8>> {
    let no_tensors = [&b"GGUF\0\0\0\x03"[..], &[0; 16]].concat();
    vec![include_bytes!("../../tests/archive/data/models/small.gguf").to_vec(), no_tensors]
}
