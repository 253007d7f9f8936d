//! Real files that ND4J and DL4J wrote, from the folder that `NDPRESS_CORPUS` names.

use std::io::Write;
use std::path::PathBuf;

use crate::{converted, entries, open, packed_and_restored, writer};
use ndpress::{Array, Context, DType, Order, Reader, gradient};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

fn corpus() -> Option<PathBuf> {
    let folder = std::env::var_os("NDPRESS_CORPUS").map(PathBuf::from);
    if folder.is_none() {
        // Unlike `eprintln!`, this gets past the harness's capture.
        std::io::stderr().write_all(b"skipped: NDPRESS_CORPUS does not name the folder of real files\n").unwrap();
    }
    folder
}

/// Calls `check` with the name, the bytes and the expected values of each file of a kind.
fn for_each_file(kinds: &[&str], check: impl Fn(&str, &[u8], &Value)) {
    let Some(folder) = corpus() else { return };
    let expected: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for &kind in kinds {
        let files = expected["files"].as_object().unwrap().iter().filter(|(_, entry)| entry["kind"] == kind);
        let checked = files.map(|(name, entry)| check(name, &std::fs::read(folder.join(name)).unwrap(), entry)).count();
        assert!(checked > 0, "the corpus has no {kind} file");
    }
}

fn assert_tensors(name: &str, reader: &Reader, expected: &Value) {
    let expected = expected["tensors"].as_array().unwrap();
    assert_eq!(reader.tensors().len(), expected.len(), "{name}");
    for (index, (info, expected)) in reader.tensors().iter().zip(expected).enumerate() {
        let digest = reader.read(index).unwrap().with_bytes(Order::C, |bytes| Sha256::digest(bytes)).unwrap();
        let found = json!({
            "name": info.name,
            "dtype": info.dtype.name(),
            "shape": info.shape,
            "order": info.order.to_string(),
            "strides": info.strides,
            "sha256": digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
        });
        for (key, value) in found.as_object().unwrap() {
            assert_eq!(value, &expected[key], "{name}: {key}");
        }
    }
}

fn era(reader: &Reader) -> &str {
    &reader.tensors()[0].notes.iter().find(|(key, _)| key == "nd4j.era").unwrap().1
}

#[test]
fn every_file_gives_its_tensors_and_survives_an_archive() {
    for_each_file(&["nd4j", "dl4j", "dataset"], |name, file, expected| {
        let reader = open("auto", file);
        assert_eq!(reader.format(), expected["kind"], "{name}");
        assert_tensors(name, &reader, expected);
        let restored = packed_and_restored(&reader);
        assert!(
            if reader.format() == "dl4j" { entries(&restored) == entries(file) } else { restored == file },
            "{name}"
        );
    });
}

#[test]
fn a_file_written_in_its_own_era_is_the_same() {
    for_each_file(&["nd4j", "dataset"], |name, file, _| {
        let reader = open("auto", file);
        assert!(converted(&reader, reader.format(), era(&reader)) == file, "{name}");
        let mut writer = writer(reader.format(), era(&reader));
        reader.tensors().iter().for_each(|info| writer.write(&info.name, &reader.read(&info.name).unwrap()).unwrap());
        assert!(*writer.finish().unwrap().unwrap() == *file, "{name}");
    });
    for_each_file(&["dl4j"], |name, file, _| {
        let reader = open("auto", file);
        let written = entries(&converted(&reader, "dl4j", era(&reader)));
        assert!(
            written.len() == entries(file).len() && entries(file).iter().all(|entry| written.contains(entry)),
            "{name}"
        );
    });
}

#[test]
fn an_array_keeps_its_values_in_every_era_of_both_formats() {
    for_each_file(&["nd4j"], |name, file, expected| {
        for (format, era) in
            ["nd4j", "binaryserde"].into_iter().flat_map(|format| ["a", "b", "c"].map(|era| (format, era)))
        {
            assert_tensors(name, &open(format, &converted(&open("auto", file), format, era)), expected);
        }
    });
}

#[test]
fn a_real_gradient_is_its_message_plus_its_residual() {
    let Some(folder) = corpus() else { return };
    let input = Reader::open(folder.join("nd4j/LenetMnist_flattenedGradients.bin")).unwrap().read(0).unwrap();
    let (context, threshold) = (Context::global(), 1e-3);
    let values = input.to_vec::<f32>().unwrap();
    let large = values.iter().filter(|value| value.abs() >= threshold).count();
    assert!(large > 1000 && large < values.len() - 1000);
    for bitmap in [false, true] {
        let residual = input.duplicate(input.order()).unwrap();
        let message = match bitmap {
            true => gradient::encode_bitmap(context, &residual, threshold).unwrap().0,
            false => gradient::encode_threshold(context, &residual, threshold, None).unwrap(),
        };
        assert_eq!(message.len(), if bitmap { values.len() / 16 + 5 } else { large + 4 });
        let sent = Array::zeros(DType::Float32, input.shape(), input.order()).unwrap();
        gradient::add_message(context, &message, &sent).unwrap();
        let (sent, residual) = (sent.to_vec::<f32>().unwrap(), residual.to_vec::<f32>().unwrap());
        assert_eq!(sent.iter().filter(|step| step.abs() == threshold).count(), large);
        for ((value, sent), residual) in values.iter().zip(sent).zip(residual) {
            assert!((sent + residual - value).abs() <= value.abs() * f32::EPSILON, "{sent} + {residual} for {value}");
        }
    }
}
