//! Models in several files, with an index.

use std::fs;

use ndpress::{Array, Reader, Writer};
use serde_json::json;

use crate::Sandbox;

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n";

fn save(sandbox: &Sandbox, path: &str, tensors: &[(&str, f32)]) {
    let mut writer = Writer::create(sandbox.path(path)).unwrap();
    for (name, value) in tensors {
        writer.write(name, &Array::from_slice(&[*value; 4], &[4]).unwrap()).unwrap();
    }
    writer.finish().unwrap();
}

/// The folder `m`, whose first shard also has an outdated `b`.
fn sharded() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("m")).unwrap();
    save(&sandbox, "m/one.safetensors", &[("a", 1.0), ("b", -2.0)]);
    save(&sandbox, "m/two.safetensors", &[("b", 2.0), ("c", 3.0)]);
    let index = json!({"weight_map": {"a": "one.safetensors", "b": "two.safetensors", "c": "two.safetensors"}});
    sandbox.write("m/model.safetensors.index.json", index.to_string());
    sandbox
}

fn values(sandbox: &Sandbox, path: &str) -> Vec<(String, f32)> {
    let reader = Reader::open(sandbox.path(path)).unwrap();
    let value = |name: String| (name.clone(), reader.read(&name).unwrap().to_vec::<f32>().unwrap()[0]);
    reader.primary_tensors().into_iter().map(|index| value(reader.unique_name(index))).collect()
}

#[test]
fn the_index_decides_which_file_holds_a_name() {
    let sandbox = sharded();
    save(&sandbox, "m/old.safetensors", &[("c", -3.0)]);
    let expected = [("a", 1.0), ("b", 2.0), ("c", 3.0)].map(|(name, value)| (name.to_owned(), value));
    sandbox.ok("compress m");
    for input in ["m", "m.ndp"] {
        sandbox.ok(&format!("verify {input}"));
        assert!(sandbox.ok(&format!("convert {input} -f -o all.safetensors")).stderr.contains("left out"));
        assert_eq!(
            [values(&sandbox, input), values(&sandbox, "all.safetensors")],
            [expected.clone(), expected.clone()]
        );
        assert_eq!(sandbox.ok(&format!("info --json {input}")).json()["parameters"], 12);
    }
    sandbox.ok("convert m -o b.npz --only b");
    assert_eq!(values(&sandbox, "b.npz"), [("b".to_owned(), 2.0)]);
    sandbox.ok("convert m -o old.npz --only old.safetensors/*");
    assert_eq!(values(&sandbox, "old.npz")[0].1, -3.0);
}

#[test]
fn a_shard_that_is_not_all_there_fails_by_name() {
    let faults: [fn(&Sandbox); 4] = [
        |sandbox| fs::remove_file(sandbox.path("m/two.safetensors")).unwrap(),
        |sandbox| sandbox.write("m/two.safetensors", &sandbox.read("m/two.safetensors")[..130]),
        |sandbox| sandbox.write("m/two.safetensors", LFS_POINTER),
        |sandbox| save(sandbox, "m/two.safetensors", &[("b", 2.0)]),
    ];
    for fault in faults {
        let sandbox = sharded();
        fault(&sandbox);
        sandbox.fails("verify m", 1, "two.safetensors");
        sandbox.fails("convert m -o all.npz", 1, "two.safetensors");
        assert!(sandbox.ok("compress m").stderr.contains("warning: the shard \"two.safetensors\""));
        assert!(sandbox.ok("verify m.ndp").stderr.contains("warning: the shard \"two.safetensors\""));
        sandbox.fails("convert m.ndp -o all.npz", 1, "two.safetensors");
        sandbox.ok("convert m -o a.npy --only a");
        assert!(sandbox.pipe("convert m -o rest.npz --salvage", &[], 1).stderr.contains("lost: tensor \"c\""));
        assert_eq!(values(&sandbox, "rest.npz")[0], ("a".to_owned(), 1.0));
    }
}

#[test]
fn an_index_is_read_as_people_save_it() {
    let sandbox = sharded();
    let index = sandbox.read("m/model.safetensors.index.json");
    sandbox.write("m/model.safetensors.index.json", [b"\xEF\xBB\xBF".as_slice(), &index, b"\r\n"].concat());
    sandbox.write("m/search.index.json", "[]");
    // Only the safetensors of a model were downloaded, but all of its JSON.
    let other = json!({"weight_map": {"a": "one.bin", "b": "two.bin", "c": "two.bin"}});
    sandbox.write("m/pytorch_model.bin.index.json", other.to_string());
    assert_eq!(sandbox.ok("verify m -q").stderr.matches("shard").count(), 0);
    assert_eq!(values(&sandbox, "m")[1], ("b".to_owned(), 2.0));
    sandbox.write("m/one.bin", LFS_POINTER);
    sandbox.ok("convert m -o all.npz");
    sandbox.write("m/model.safetensors.index.json", &index[..20]);
    sandbox.fails("convert m -o cut.npz", 1, "the shard index \"model.safetensors.index.json\" cannot be read");
}

#[cfg(unix)]
#[test]
fn shards_are_found_through_the_links_of_a_cache() {
    let sandbox = sharded();
    fs::create_dir_all(sandbox.path("cache/snapshots/r")).unwrap();
    fs::create_dir(sandbox.path("cache/blobs")).unwrap();
    for (blob, name) in ["one.safetensors", "two.safetensors", "model.safetensors.index.json"].iter().enumerate() {
        fs::rename(sandbox.path(&format!("m/{name}")), sandbox.path(&format!("cache/blobs/{blob}"))).unwrap();
        sandbox.link(&format!("../../blobs/{blob}"), &format!("cache/snapshots/r/{name}"));
    }
    assert_eq!(values(&sandbox, "cache")[1], ("b".to_owned(), 2.0));
    fs::remove_file(sandbox.path("cache/blobs/1")).unwrap();
    sandbox.fails("verify cache", 1, "the shard \"snapshots/r/two.safetensors\" is missing");
}
