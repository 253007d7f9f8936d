//! A folder of shards, shard indexes and links: read, compressed and restored.
//!
//! An input is steps of three bytes, each of which makes a file or a link: its kind, its path, and its content or
//! target. The byte `{` in place of a kind starts the text that every shard index has.
#![no_main]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ndpress::format::{self, Task};
use ndpress::{DType, Input, Order, Output, ReadOptions, Reader, Result};
use ndpress_fuzz::archives::check_links;
use ndpress_fuzz::reading::elements;
use ndpress_fuzz::{STRICT, accepted, pick, samples, sow};
use walkdir::WalkDir;

const FILE: u8 = 0;
const LINK: u8 = 1;
const HARD_LINK: u8 = 2;
const KINDS: u8 = 3;
const MOST_STEPS: usize = 24;

/// The high half of a byte picks a folder or a way, and the low half a name.
const FOLDERS: [&str; 4] = ["", "sub/", "sub/deep/", ".hidden/"];
const WAYS: [&str; 9] = ["", "./", "../", "../../", "sub/", "sub/../", "link/", "../in/", "../outside/"];
const NAMES: [&str; 9] = [
    "model.safetensors.index.json",
    "1.safetensors",
    "2.safetensors",
    "10.safetensors",
    "link",
    "model.bin.index.json",
    "1.npz",
    "sub",
    ".",
];

static CONTENTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let shard = |format, names: &[&str], kind| {
        let array = samples::array(kind, DType::Float32, &[1100], Order::C);
        samples::file(&[("format", format)], |writer| names.iter().try_for_each(|name| writer.write(name, &array)))
    };
    let shards = [("safetensors", &["a"][..], 0), ("safetensors", &["b"], 1), ("safetensors", &["a", "b"], 0)];
    let mut contents: Vec<_> = shards.iter().filter_map(|&(format, names, kind)| shard(format, names, kind)).collect();
    contents.extend(shard("npz", &["a"], 0));
    contents.push(contents[0][..200].to_vec());
    contents.push(b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 4480\n".to_vec());
    contents.push(Vec::new());
    contents
});

libfuzzer_sys::fuzz_target!(init: sow(seeds), |bytes: &[u8]| {
    let scratch = tempfile::tempdir().unwrap();
    let scratch = scratch.path().canonicalize().unwrap();
    if let Some(root) = build(&scratch.join("files"), bytes) {
        check(&root, &scratch);
    }
});

fn path_of(starts: &[&str], byte: u8) -> String {
    format!("{}{}", pick(starts, byte >> 4), pick(&NAMES, byte & 15))
}

/// Makes the folder `in`, beside one that its links may lead to. `None` if one leads further than that.
fn build(files: &Path, bytes: &[u8]) -> Option<PathBuf> {
    let count = bytes.as_chunks::<3>().0.iter().take(MOST_STEPS).take_while(|step| step[0] != b'{').count();
    let (steps, index) = bytes.split_at(3 * count);
    let root = files.join("in");
    // No folder that a step names is a link, so every step stays inside.
    FOLDERS.iter().for_each(|folder| fs::create_dir_all(root.join(folder)).unwrap());
    fs::create_dir(files.join("outside")).unwrap();
    fs::write(files.join("outside").join(NAMES[1]), &CONTENTS[0]).unwrap();
    for &[kind, path, detail] in steps.as_chunks().0 {
        let path = root.join(path_of(&FOLDERS, path));
        if path.symlink_metadata().is_ok() {
            continue;
        }
        match kind % KINDS {
            FILE if path.extension().is_some_and(|it| it == "json") => fs::write(path, index).unwrap(),
            FILE => fs::write(path, pick(&CONTENTS, detail)).unwrap(),
            LINK => symlink(path_of(&WAYS, detail), path).unwrap(),
            // What it names may not be there.
            _ => drop(fs::hard_link(root.join(path_of(&FOLDERS, detail)), path)),
        }
    }
    let stays = |entry: walkdir::DirEntry| entry.path().canonicalize().ok().is_none_or(|real| real.starts_with(files));
    WalkDir::new(&root).into_iter().flatten().all(stays).then_some(root)
}

/// A link that cannot be followed is an error of the system's.
fn tolerated<T>(outcome: Result<T>) -> Option<T> {
    let is_of_link = outcome.as_ref().is_err_and(|error| error.to_string().contains(" link"));
    if is_of_link { None } else { accepted(outcome) }
}

/// Whether the model is complete, its tensors, and what some names lead to.
fn model(reader: &Reader) -> (bool, Vec<String>, Vec<Option<Vec<u8>>>) {
    let mut primary: Vec<_> = reader.primary_tensors().iter().map(|&at| reader.tensors()[at].full_name()).collect();
    primary.sort();
    let names = ["a", "b", "link/a", "1.safetensors/a", "link/1.safetensors/a", "sub/link/b"];
    (accepted(reader.check_shards()).is_some(), primary, names.map(|name| elements(reader.read(name))).to_vec())
}

fn check(root: &Path, scratch: &Path) -> Option<()> {
    let open = |path: &Path| Reader::with_options(Input::path(path), &ReadOptions::new(&STRICT));
    let (archive, out, task) = (scratch.join("in.ndp"), scratch.join("out"), Task::new(&STRICT));
    let folder = tolerated(open(root))?;
    accepted(task.verify(Input::path(root)));
    accepted(task.clone().with("format", "safetensors").unwrap().convert(Input::path(root), Output::memory()));

    task.compress(Input::path(root), Output::path(&archive)).unwrap();
    let archived = open(&archive).unwrap();
    assert!(model(&folder) == model(&archived), "the archive has another model");
    accepted(format::verify(&archived));

    task.decompress(Input::path(&archive), Output::path(&out)).unwrap();
    check_links(&out);
    for entry in WalkDir::new(root).into_iter().flatten().filter(|entry| entry.path().is_file()) {
        let restored = out.join(entry.path().strip_prefix(root).unwrap());
        assert!(fs::read(&restored).ok() == fs::read(entry.path()).ok(), "{restored:?} differs");
    }
    Some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let sharded = [[FILE, 0, 0], [FILE, 1, 0], [FILE, 2, 1]];
    let folders: [&[[u8; 3]]; 6] = [
        &sharded,
        &[[FILE, 0, 0], [FILE, 1, 4], [FILE, 2, 5], [FILE, 3, 2]],
        &[[FILE, 5, 0], [FILE, 6, 3], [FILE, 1, 2], [HARD_LINK, 3, 1], [FILE, 2, 2]],
        // As in a Hugging Face cache.
        &[[FILE, 0, 0], [FILE, 1, 0], [FILE, 2, 1], [LINK, 0x10, 0x20], [LINK, 0x11, 0x21], [LINK, 0x12, 0x22]],
        &[[FILE, 0, 0], [LINK, 1, 0x81], [LINK, 4, 7], [FILE, 0x12, 1], [LINK, 2, 0x62], [LINK, 0x14, 0x28]],
        &[[LINK, 4, 4], [LINK, 1, 0x72], [FILE, 2, 1], [LINK, 3, 0x52], [FILE, 0x30, 0]],
    ];
    let indexes = [
        r#"{"metadata":{},"weight_map":{"a":"1.safetensors","b":"2.safetensors"}}"#,
        r#"{"weight_map":{"a":"./link/1.safetensors","b":"sub/2.safetensors","c":"../1.npz"}}"#,
    ];
    folders.iter().flat_map(|steps| indexes.map(|index| [steps.as_flattened(), index.as_bytes()].concat())).collect()
}
