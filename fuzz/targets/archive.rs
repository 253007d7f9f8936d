//! The archive: by its index, in one pass and salvaged; verified, decompressed, converted and appended to.
#![no_main]

use std::path::{Component, Path};

use ndpress::format::{self, Choice};
use ndpress::{Array, DType, Input, Order, Output, ReadOptions, Reader, WriteOptions, Writer};
use ndpress_fuzz::archives::{decompress, with_plain_index};
use ndpress_fuzz::reading::{check_convert, elements, is_small, open, read_all, read_in_one_pass, writer};
use ndpress_fuzz::{STRICT, TRUSTING, accepted, samples, sow};

libfuzzer_sys::fuzz_target!(init: sow(seeds), |bytes: &[u8]| {
    // One way for each input, or the slow ones would starve the others.
    match bytes.get(WAY).map_or(0, |way| way % WAYS) {
        0 => by_index(bytes),
        1 => in_one_pass(bytes),
        2 => salvaged(bytes),
        // Without its end, the records count and not the index.
        3 => salvaged(&bytes[..bytes.len() - 1]),
        _ => appended_to(bytes),
    };
});

/// The byte that picks the way. It lies in the header's checksum, which a fuzzing build does not heed.
const WAY: usize = 12;
const WAYS: u8 = 5;

fn by_index(bytes: &[u8]) -> Option<()> {
    let reader = accepted(open(&STRICT, bytes, &[("format", "ndp")]))?;
    for member in reader.members() {
        let stays_inside = Path::new(&member.path).components().all(|part| matches!(part, Component::Normal(_)));
        assert!(stays_inside, "{:?}", member.path);
    }
    let tensors = read_all(&reader);
    if accepted(format::verify(&reader)).is_some() {
        let passed = read_in_one_pass(bytes);
        assert!(passed.is_none_or(|passed| passed == tensors), "the index and the records differ");
    }
    decompress(&reader);
    is_small(&reader).then(|| check_convert(&reader, &tensors, bytes.len() as u8))
}

fn in_one_pass(bytes: &[u8]) -> Option<()> {
    let open = || accepted(open(&STRICT, bytes, &[("format", "ndp"), ("one_pass", "true")]));
    accepted(format::verify(&open()?));
    read_in_one_pass(bytes);
    decompress(&open()?)
}

fn salvaged(bytes: &[u8]) -> Option<()> {
    let reader = accepted(open(&STRICT, bytes, &[("format", "ndp"), ("salvage", "true")]))?;
    let tensors = read_all(&reader);
    decompress(&reader);
    is_small(&reader).then(|| check_convert(&reader, &tensors, bytes.len() as u8))
}

/// Appending keeps every tensor that could be read before.
fn appended_to(bytes: &[u8]) -> Option<()> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let options = WriteOptions::new(&STRICT).with("append", "true").unwrap().with("sync", "false").unwrap();
    let mut writer = accepted(Writer::with_options(Output::path(&file), &options))?;
    accepted(writer.write("appended", &Array::from_slice(&[7u8], &[1]).unwrap()))?;
    writer.finish().unwrap();
    let after = Reader::with_options(Input::path(&file), &ReadOptions::new(&STRICT)).unwrap();
    assert_eq!(elements(after.read(after.tensors().len() - 1)), Some(vec![7]));
    let before = open(&STRICT, bytes, &[]).ok().filter(|before| format::verify(before).is_ok())?;
    assert!((0..before.tensors().len()).all(|index| elements(before.read(index)) == elements(after.read(index))));
    Some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let each_way = |archive: Vec<u8>| (0..WAYS).map(move |way| [&archive[..WAY], &[way], &archive[WAY + 1..]].concat());
    archives().iter().map(|archive| with_plain_index(archive)).flat_map(each_way).collect()
}

fn archives() -> Vec<Vec<u8>> {
    let mut seeds = samples::files(&["ndp"]);
    for coder in samples::coders(&TRUSTING) {
        seeds.extend(samples::file(&[], |writer| {
            writer.set_codec(Some(&coder))?;
            writer.set_tile(Some(&[4, 8]))?;
            writer.write("tiled", &samples::array(1, DType::Float32, &[7, 12], Order::C))?;
            writer.flush()?;
            writer.write("later", &samples::array(3, DType::Float16, &[40], Order::C))
        }));
    }
    let compress =
        |reader: Reader| format::compress(&reader, writer("ndp"), |_| Choice::Keep).unwrap().output.unwrap().to_vec();
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("sub/empty")).unwrap();
    std::fs::write(folder.path().join("sub/notes.txt"), "text ".repeat(40)).unwrap();
    for format in ["npy", "npz", "safetensors", "nd4j", "dataset", "dl4j", "samediff"] {
        let files = samples::files(&[format]);
        seeds.extend(files.iter().step_by(5).map(|file| compress(open(&TRUSTING, file, &[]).unwrap())));
        if format.starts_with("np") {
            std::fs::write(folder.path().join(format), &files[0]).unwrap();
        }
    }
    seeds.push(compress(Reader::open(folder.path()).unwrap()));
    seeds
}
