//! NumPy's files, zip, safetensors, and ND4J's streams, BinarySerde messages and descriptors.
#![no_main]

use ndpress::Descriptor;
use ndpress::format::nd4j::binary_serde_shape_info;
use ndpress_fuzz::reading::{check_file, elements, open, read_in_one_pass};
use ndpress_fuzz::{STRICT, accepted, samples, sow};

libfuzzer_sys::fuzz_target!(init: sow(seeds), |bytes: &[u8]| {
    let reader = accepted(open(&STRICT, bytes, &[])).or_else(|| accepted(open(&STRICT, bytes, &[("format", "binaryserde")])));
    // The other formats go through a temporary file, which is slow.
    if bytes.starts_with(b"\x93NUMPY") || bytes.get(8) == Some(&b'{') {
        let passed = read_in_one_pass(bytes);
        if let (Some(passed), Some(reader)) = (passed, &reader) {
            assert!(passed.into_iter().enumerate().all(|(index, passed)| passed == elements(reader.read(index))));
        }
    }
    if let Some(reader) = reader.filter(|reader| reader.format() != "ndp") {
        check_file(bytes, &reader);
    }
    accepted(binary_serde_shape_info(bytes));
    [40, 44].into_iter().filter_map(|len| bytes.split_at_checked(len)).for_each(check_descriptor);
});

fn check_descriptor((form, payload): (&[u8], &[u8])) {
    let Some(mut descriptor) = accepted(Descriptor::from_bytes(form)) else { return };
    assert_eq!(descriptor.to_bytes(form.len() == 44).unwrap(), form);
    let Some(payload) = accepted(descriptor.strip_custom_frame(payload)) else { return };
    elements(
        STRICT
            .compressed_buffer(&descriptor, ndpress::Memory::copy_of(payload).unwrap())
            .map(|buffer| buffer.to_array()),
    );
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = samples::files(&["npy", "npz", "safetensors", "nd4j", "binaryserde", "dataset", "dl4j"]);
    for compressed in samples::arrays().iter().filter_map(ndpress::Array::compressed) {
        seeds.push([&compressed.descriptor().to_bytes(true).unwrap()[..], compressed.payload()].concat());
    }
    // NumPy has types that ndpress reads but never writes.
    for descr in ["'>f8'", "'>c8'", "'<U2'", "'|S8'", "'<M8[ns]'", "[('a', '<i2', (2,)), (('t', 'b'), [('c', '>f4')])]"]
    {
        let header = format!("{{'descr': {descr}, 'fortran_order': True, 'shape': (2, 1), }}\n");
        seeds.push(
            [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &[1; 16]].concat(),
        );
    }
    seeds
}
