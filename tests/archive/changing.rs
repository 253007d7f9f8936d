//! Inputs that change while they are read.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Once;

use ndpress::format::Task;
use ndpress::{Context, Input, Output};

use crate::{wave, written};

type Change = fn(&Path);

const CHANGES: [(&str, Change); 5] = [
    ("grown", |path| File::options().append(true).open(path).unwrap().write_all(b"more").unwrap()),
    ("cut", |path| File::options().write(true).open(path).unwrap().set_len(1000).unwrap()),
    ("replaced", |path| {
        let other = path.with_extension("new");
        fs::copy(path, &other).unwrap();
        fs::rename(other, path).unwrap();
    }),
    ("rewritten", |path| {
        let mut file = File::options().write(true).open(path).unwrap();
        file.seek(SeekFrom::Start(500)).unwrap();
        file.write_all(b"other").unwrap();
    }),
    ("rewritten, with its old time", |path| {
        let mut file = File::options().write(true).open(path).unwrap();
        let time = file.metadata().unwrap().modified().unwrap();
        file.seek(SeekFrom::Start(500)).unwrap();
        file.write_all(b"other").unwrap();
        file.set_modified(time).unwrap();
    }),
];

/// A task that removes its input, and makes the change when it first reports progress.
fn interrupted(path: &Path, change: Change) -> Task {
    let (once, path) = (Once::new(), path.to_owned());
    Task::new(Context::global()).with("remove_input", "true").unwrap().with_progress(move |_| {
        once.call_once(|| change(&path));
        ControlFlow::Continue(())
    })
}

fn model() -> Vec<u8> {
    written("safetensors", |writer| writer.write("w", &wave(&[700, 1000])))
}

#[test]
fn any_change_to_a_file_fails_by_name_and_removes_nothing() {
    let model = model();
    for (what, change) in CHANGES {
        for is_in_folder in [false, true] {
            let root = tempfile::tempdir().unwrap();
            let (folder, archive) = (root.path().join("m"), root.path().join("m.ndp"));
            let file = folder.join("w.safetensors");
            fs::create_dir(&folder).unwrap();
            fs::write(&file, &model).unwrap();
            let input = Input::path(if is_in_folder { &folder } else { &file });
            let error = interrupted(&file, change).compress(input, Output::path(&archive)).expect_err(what);
            assert!(error.to_string().contains("w.safetensors"), "{what}: {error}");
            assert!(file.exists() && root.path().read_dir().unwrap().count() == 1, "{what}");
        }
    }
}

#[test]
fn an_archive_that_changes_is_not_removed() {
    let packed = crate::compress(&crate::open(&model()).unwrap()).unwrap();
    for (what, change) in CHANGES {
        let root = tempfile::tempdir().unwrap();
        let archive = root.path().join("m.ndp");
        fs::write(&archive, &packed).unwrap();
        let output = Output::path(root.path().join("m.safetensors"));
        let error = interrupted(&archive, change).decompress(Input::path(&archive), output).expect_err(what);
        assert!(error.to_string().contains("m.ndp"), "{what}: {error}");
        assert!(archive.exists() && root.path().read_dir().unwrap().count() == 1, "{what}");
    }
}

#[test]
fn a_file_that_appears_in_a_folder_is_never_removed() {
    let root = tempfile::tempdir().unwrap();
    let (folder, archive) = (root.path().join("m"), root.path().join("m.ndp"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("w.safetensors"), model()).unwrap();
    let task = interrupted(&folder.join("new"), |path| fs::write(path, "new").unwrap());
    let report = task.compress(Input::path(&folder), Output::path(&archive)).unwrap();
    assert!(report.warnings.iter().any(|warning| warning.starts_with("kept")), "{:?}", report.warnings);
    assert_eq!(fs::read(folder.join("new")).unwrap(), b"new");
    assert!(!folder.join("w.safetensors").exists());
}
