use std::fs;
use std::path::Path;

use ndpress::{ErrorKind, Input, Output, Reader, WriteOptions, Writer, format};

use crate::{assert_same, compress, decompress, names, open, open_with, records, refused, wave, written};

fn append(path: &Path) -> ndpress::Result<Writer> {
    Writer::with_options(Output::path(path), &WriteOptions::default().with("append", "true")?.with("sync", "false")?)
}

fn add(path: &Path, name: &str) {
    let mut writer = append(path).unwrap();
    writer.write(name, &wave(&[name.len()])).unwrap();
    writer.finish().unwrap();
}

fn verified_names(path: &Path) -> Vec<String> {
    let reader = Reader::open(path).unwrap();
    format::verify(&reader).unwrap();
    names(&reader).into_iter().inspect(|name| assert_same(&reader.read(name).unwrap(), &wave(&[name.len()]))).collect()
}

#[test]
fn a_writer_killed_at_any_byte_resumes_with_all_that_it_had_flushed() {
    let folder = tempfile::tempdir().unwrap();
    let (path, steps) = (folder.path().join("run.ndp"), ["a", "bb", "ccc"]);
    let mut writer = append(&path).unwrap();
    let flushed_at = steps.map(|name| {
        writer.set_metadata("last", name).unwrap();
        writer.write(name, &wave(&[name.len()])).unwrap();
        writer.flush().unwrap();
        fs::metadata(&path).unwrap().len() as usize
    });
    writer.finish().unwrap();
    let whole = fs::read(&path).unwrap();
    for len in 0..whole.len() {
        fs::write(&path, &whole[..len]).unwrap();
        let flushed = flushed_at.iter().filter(|&&end| end <= len).count();
        if flushed > 0 {
            refused(Reader::open(&path), ErrorKind::Corrupt, "unfinished");
            assert_eq!(names(&open_with(Input::path(&path), "salvage").unwrap())[..flushed], steps[..flushed]);
        }
        add(&path, "next");
        let found = verified_names(&path);
        let (last, earlier) = found.split_last().unwrap();
        assert!(
            last == "next" && earlier.len() >= flushed && earlier == &steps[..earlier.len()],
            "cut at {len}: {found:?}"
        );
    }
}

#[test]
fn a_dropped_writer_takes_back_what_it_had_not_flushed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.ndp");
    drop(append(&path).unwrap());
    assert!(!path.exists());

    add(&path, "a");
    let before = fs::read(&path).unwrap();
    let mut writer = append(&path).unwrap();
    refused(append(&path), ErrorKind::InvalidState, "another writer");
    refused(writer.write("a", &wave(&[1])), ErrorKind::InvalidArgument, "already");
    writer.write("large", &wave(&[500_000])).unwrap();
    drop(writer);
    assert!(fs::read(&path).unwrap() == before);

    let mut writer = append(&path).unwrap();
    writer.write("bb", &wave(&[2])).unwrap();
    writer.flush().unwrap();
    writer.write("large", &wave(&[500_000])).unwrap();
    drop(writer);
    add(&path, "ccc");
    assert_eq!(verified_names(&path), ["a", "bb", "ccc"]);
}

#[test]
fn appending_never_cuts_off_flushed_data_behind_damage() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.ndp");
    let archive = written("ndp", |writer| {
        ["a", "bb"]
            .into_iter()
            .try_for_each(|name| writer.write(name, &wave(&[name.len()])).and_then(|()| writer.flush()))
    });
    let find = |kind: u8| records(&archive).into_iter().filter(move |record| record.1 == kind).map(|record| record.0);
    let mut damaged = archive[..find(9).next().unwrap() - 16].to_vec();
    damaged[find(5).next().unwrap()] ^= 1;
    fs::write(&path, &damaged).unwrap();
    refused(append(&path), ErrorKind::Corrupt, "salvage");
    assert_eq!(fs::read(&path).unwrap(), damaged);

    // A sound tensor behind a hole is not a torn tail, though it was never flushed.
    let mut holed = archive[..find(8).nth(1).unwrap() - 16].to_vec();
    holed[find(8).next().unwrap() - 16..][..16].fill(0);
    fs::write(&path, &holed).unwrap();
    refused(append(&path), ErrorKind::Corrupt, "salvage");
    assert_eq!(fs::read(&path).unwrap(), holed);

    fs::write(&path, "someone's notes, not an archive").unwrap();
    refused(append(&path), ErrorKind::Corrupt, "not an ndpress archive");
    assert_eq!(fs::read_to_string(&path).unwrap(), "someone's notes, not an archive");
}

#[test]
fn appending_keeps_every_tensor_that_salvage_reads() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.ndp");
    let all = ["a", "bb", "ccc"];
    let archive = written("ndp", |writer| all.iter().try_for_each(|name| writer.write(name, &wave(&[name.len()]))));
    let unfinished = &archive[..archive.len() - 30];
    for at in 16..unfinished.len() {
        let (mut flipped, mut shortened) = (unfinished.to_vec(), archive.clone());
        flipped[at] ^= 1;
        shortened.remove(at);
        for damaged in [flipped, shortened] {
            fs::write(&path, &damaged).unwrap();
            let sound = names(&open_with(Input::path(&path), "salvage").unwrap());
            match append(&path).and_then(Writer::finish) {
                Ok(_) => assert_eq!(verified_names(&path), sound, "damage at {at}"),
                Err(error) => assert!(fs::read(&path).unwrap() == damaged && error.to_string().contains("salvage")),
            }
        }
    }
}

#[test]
fn bytes_after_the_end_are_never_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.ndp");
    let archive = written("ndp", |writer| writer.write("a", &wave(&[1])));
    for extra in [&[0][..], b"someone's notes, which are longer than a record's header", &archive] {
        let longer = [&archive[..], extra].concat();
        fs::write(&path, &longer).unwrap();
        refused(append(&path), ErrorKind::Corrupt, "salvage");
        assert!(fs::read(&path).unwrap() == longer);
    }
}

#[test]
fn a_source_file_survives_an_append() {
    let folder = tempfile::tempdir().unwrap();
    let (path, source) = (folder.path().join("a.ndp"), written("safetensors", |writer| writer.write("a", &wave(&[1]))));
    let archive = compress(&open(&source).unwrap()).unwrap();
    fs::write(&path, &archive).unwrap();
    add(&path, "bb");
    assert_eq!(verified_names(&path), ["a", "bb"]);
    let report = decompress(&Reader::open(&path).unwrap()).unwrap();
    assert!(report.output.unwrap()[..] == source && report.warnings[0].contains("appended"));

    let close = records(&archive).into_iter().find(|record| record.1 == 7).unwrap().0;
    fs::write(&path, &archive[..close - 16]).unwrap();
    refused(append(&path), ErrorKind::Corrupt, "inside a source file");
}
