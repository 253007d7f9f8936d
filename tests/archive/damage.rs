use ndpress::format::{self, Choice};
use ndpress::{ErrorKind, Output, Reader, WriteOptions, Writer};

use crate::{
    assert_same, codec, compress, decompress, memory, names, open, open_with, records, refused, trickle, wave, written,
};

fn model(format: &str) -> Vec<u8> {
    written(format, |writer| {
        if format != "npz" {
            writer.set_metadata("format", "pt")?;
        }
        [("a", 40), ("b", 3), ("c", 0), ("d", 25)]
            .into_iter()
            .try_for_each(|(name, len)| writer.write(name, &wave(&[len])))
    })
}

/// Sound archives with each kind of member.
fn archives() -> [Vec<u8>; 4] {
    let flushed = written("ndp", |writer| {
        writer.set_codec(Some(&codec("NOOP")))?;
        writer.set_tile(Some(&[2, 2]))?;
        writer.write("tiles", &wave(&[3, 4]))?;
        writer.flush()
    });
    let of_file = |format| compress(&open(&model(format)).unwrap()).unwrap();
    let archives = [of_file("safetensors"), of_file("npz"), model("ndp"), flushed];
    for reader in archives.iter().map(|archive| open(archive).unwrap()) {
        assert!(format::verify(&reader).is_ok() && decompress(&reader).is_ok());
    }
    archives
}

fn assert_caught(damaged: &[u8], what: &str) {
    for reader in [|bytes| open(bytes), |bytes| open_with(trickle(bytes), "one_pass")] {
        assert!(reader(damaged).and_then(|reader: Reader| format::verify(&reader)).is_err(), "verify passes {what}");
        assert!(reader(damaged).and_then(|reader| decompress(&reader)).is_err(), "decompress passes {what}");
    }
}

#[test]
fn any_changed_byte_is_caught() {
    for archive in archives() {
        for (at, flip) in (0..archive.len()).flat_map(|at| [(at, 1 << (at % 8)), (at, 0xFF)]) {
            let mut damaged = archive.clone();
            damaged[at] ^= flip;
            assert_caught(&damaged, &format!("a change at byte {at}"));
        }
    }
}

#[test]
fn any_cut_or_addition_is_caught() {
    for archive in archives() {
        (0..archive.len()).for_each(|len| assert_caught(&archive[..len], &format!("a cut at byte {len}")));
        assert_caught(&[&archive[..], &[0]].concat(), "an added byte");
        assert_caught(&archive.repeat(2), "a second archive");
    }
}

/// Whatever byte is hit, salvage loses at most the tensor whose records hold it, and invents nothing.
#[test]
fn salvage_recovers_all_other_tensors() {
    let original = open(&model("safetensors")).unwrap();
    let archive = compress(&original).unwrap();
    // A tensor's record, and its one segment.
    let spans: Vec<_> = records(&archive)
        .windows(2)
        .filter(|pair| pair[0].1 == 4)
        .map(|pair| pair[0].0 - 16..pair[1].0 + pair[1].2)
        .collect();
    for (at, cut) in (0..archive.len()).flat_map(|at| [(at, false), (at, true)]) {
        // Without its last byte, the index is of no help.
        let mut damaged = archive[..archive.len() - usize::from(cut && at + 1 < archive.len())].to_vec();
        damaged[at] ^= 0x40;
        let report = decompress(&open_with(memory(&damaged), "salvage").unwrap()).unwrap();
        let salvaged = open(&report.output.unwrap()).unwrap();
        assert!(!report.damage.is_empty(), "byte {at}");
        for (tensor, span) in original.tensors().iter().zip(&spans) {
            match salvaged.read(&tensor.name) {
                Ok(array) => assert_same(&array, &original.read(&tensor.name).unwrap()),
                Err(_) => assert!(
                    span.contains(&at)
                        && report.damage.iter().any(|damage| damage.tensor.as_ref() == Some(&tensor.name)),
                    "byte {at}"
                ),
            }
        }
    }
}

#[test]
fn salvage_names_what_a_cut_has_taken_and_restores_a_sound_archive() {
    let archive = compress(&open(&model("safetensors")).unwrap()).unwrap();
    let second_segment = records(&archive).into_iter().filter(|record| record.1 == 5).nth(1).unwrap().0;
    let report = decompress(&open_with(trickle(&archive[..second_segment + 2]), "salvage").unwrap()).unwrap();
    assert_eq!(report.damage.iter().filter_map(|damage| damage.tensor.as_deref()).collect::<Vec<_>>(), ["b", "c", "d"]);
    assert_eq!(names(&open(&report.output.unwrap()).unwrap()), ["a"]);

    let report = decompress(&open_with(memory(&archive), "salvage").unwrap()).unwrap();
    assert!(report.damage.is_empty() && report.output.unwrap()[..] == model("safetensors"));
}

#[test]
fn damage_names_its_tensor_and_spares_the_others() {
    for archive in [model("ndp"), compress(&open(&model("safetensors")).unwrap()).unwrap()] {
        let [record, segment] =
            [4, 5].map(|kind| records(&archive).into_iter().rfind(|record| record.1 == kind).unwrap());
        for at in record.0 - 16..segment.0 + segment.2 {
            let mut damaged = archive.clone();
            damaged[at] ^= 1;
            let reader = open(&damaged).unwrap();
            refused(format::verify(&reader), ErrorKind::Corrupt, "tensor \"d\"");
            refused(decompress(&reader), ErrorKind::Corrupt, "tensor \"d\"");
            assert_same(&reader.read("a").unwrap(), &wave(&[40]));
            // The index repeats the tensor's own record.
            assert_eq!(reader.read("d").is_ok(), at < segment.0 - 16);
        }
    }
}

#[test]
fn a_zip_entry_with_a_wrong_checksum_is_not_laundered() {
    let mut npz = model("npz");
    let header = npz.windows(6).position(|window| window == b"\x93NUMPY").unwrap();
    npz[header + 150] ^= 1;
    let reader = open(&npz).unwrap();
    let to_npz =
        Writer::with_options(Output::memory(), &WriteOptions::default().with("format", "npz").unwrap()).unwrap();
    refused(format::convert(&reader, to_npz, |_| Choice::Keep), ErrorKind::Corrupt, "checksum");
    refused(format::verify(&reader), ErrorKind::Corrupt, "\"a.npy\"");
    refused(compress(&reader), ErrorKind::Corrupt, "checksum");
}
