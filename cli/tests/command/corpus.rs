//! Every real file in the folder that `NDPRESS_CORPUS` names goes through the command.

use std::io::Write;
use std::path::{Path, PathBuf};

use ndpress::{DType, Order, Reader};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::Sandbox;

/// The corpus hashes the values in row-major order, and a string as its length and its bytes.
fn hash(reader: &Reader, name: &str) -> String {
    let array = reader.read(name).unwrap();
    let digest = if array.dtype() == DType::Utf8 {
        let strings = array.to_strings().unwrap();
        Sha256::digest(
            strings.iter().flat_map(|text| [&text.len().to_le_bytes(), text.as_bytes()].concat()).collect::<Vec<_>>(),
        )
    } else {
        array.with_bytes(Order::C, |bytes| Sha256::digest(bytes)).unwrap()
    };
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn assert_holds(path: &Path, tensors: &[Value], what: &str) {
    let reader = Reader::open(path).unwrap();
    assert_eq!(reader.tensors().len(), tensors.len(), "{what}");
    for tensor in tensors {
        let name = tensor["name"].as_str().unwrap();
        let info = &reader.tensors()[reader.find(name).unwrap()];
        assert!(
            info.dtype.name() == tensor["dtype"] && Value::from(&info.shape[..]) == tensor["shape"],
            "{what}: {info:?}"
        );
        assert_eq!(hash(&reader, name), tensor["sha256"], "{what}: {name}");
    }
}

#[test]
fn every_file_gives_its_tensors_and_survives_each_command() {
    let Some(corpus) = std::env::var_os("NDPRESS_CORPUS").map(PathBuf::from) else {
        // Unlike `eprintln!`, this gets past the harness's capture.
        return std::io::stderr()
            .write_all(b"skipped: NDPRESS_CORPUS does not name the folder of real files\n")
            .unwrap();
    };
    let expected: Value = serde_json::from_slice(&std::fs::read(corpus.join("expected.json")).unwrap()).unwrap();
    let (sandbox, files) = (Sandbox::new(), expected["files"].as_object().unwrap());
    assert!(!files.is_empty());
    for (name, entry) in files {
        let (original, tensors) = (std::fs::read(corpus.join(name)).unwrap(), entry["tensors"].as_array().unwrap());
        std::fs::write(sandbox.path("in"), &original).unwrap();
        assert_eq!(sandbox.ok("info in --json").json()["format"], entry["kind"], "{name}");
        for line in
            ["verify in", "compress in -f", "verify in.ndp", "decompress in.ndp -f -o back", "convert in -f -o out.npz"]
        {
            sandbox.ok(line);
        }
        ["in", "in.ndp", "back", "out.npz"]
            .iter()
            .for_each(|file| assert_holds(&sandbox.path(file), tensors, &format!("{name} as {file}")));
        assert!(original.starts_with(b"PK") || sandbox.read("back") == original, "{name}");
    }
}
