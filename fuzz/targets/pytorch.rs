//! PyTorch's files. The old layout records no length for its pickle, so changes to that can grow and shrink it.
#![no_main]

use ndpress::format::{self, Choice, State};
use ndpress_fuzz::reading::{check_file, is_small, open, writer};
use ndpress_fuzz::{STRICT, TRUSTING, accepted, sow};

libfuzzer_sys::fuzz_target!(init: sow(seeds), |bytes: &[u8]| {
    let Some(reader) = accepted(open(&STRICT, bytes, &[("format", "pytorch")])) else { return };
    check_file(bytes, &reader);
    let Some(state) = accepted(reader.state()).flatten() else { return };
    // As text, since a NaN equals nothing.
    let json = |state: State| accepted(state.to_json());
    if is_small(&reader) && let Some(report) = accepted(format::compress(&reader, writer("ndp"), |_| Choice::Keep)) {
        let archive = open(&TRUSTING, &report.output.unwrap(), &[]).unwrap();
        assert!(archive.state().unwrap().map(json) == Some(json(state)), "the archive has another state");
    }
});

fn seeds() -> Vec<Vec<u8>> {
    vec![
        include_bytes!("../../tests/archive/data/models/zip.pt").to_vec(),
        include_bytes!("../../tests/archive/data/models/legacy.pt").to_vec(),
        include_bytes!("../../tests/archive/data/models/legacy-protocol-5.pt").to_vec(),
        include_bytes!("../../tests/archive/data/models/rare.pt").to_vec(),
    ]
}
