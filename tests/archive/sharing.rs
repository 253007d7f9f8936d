//! Several writers and readers at one path.

use std::fs;
use std::path::{Path, PathBuf};

use ndpress::{ErrorKind, Input, Output, Reader, WriteOptions, Writer};

use crate::{names, open_with, refused, wave};

fn place() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.ndp");
    (folder, path)
}

/// A writer that has been given one tensor.
fn writing(path: &Path, option: (&str, &str), name: &str) -> ndpress::Result<Writer> {
    let options = WriteOptions::default().with("sync", "false")?.with(option.0, option.1)?;
    let mut writer = Writer::with_options(Output::path(path), &options)?;
    writer.write(name, &wave(&[9]))?;
    Ok(writer)
}

const APPEND: (&str, &str) = ("append", "true");
const REPLACE: (&str, &str) = ("overwrite", "true");
const CREATE: (&str, &str) = ("overwrite", "false");

fn held(path: &Path) -> Vec<String> {
    names(&Reader::open(path).unwrap())
}

#[test]
fn a_writer_that_has_flushed_or_appends_shuts_out_all_others() {
    for option in [REPLACE, APPEND] {
        let (_folder, path) = place();
        let mut first = writing(&path, option, "first").unwrap();
        first.flush().unwrap();
        refused(writing(&path, APPEND, "second"), ErrorKind::InvalidState, "another writer");
        refused(writing(&path, REPLACE, "second"), ErrorKind::InvalidState, "another writer");
        first.finish().unwrap();
        writing(&path, APPEND, "second").unwrap().finish().unwrap();
        assert_eq!(held(&path), ["first", "second"]);
    }
}

#[test]
fn of_two_writers_at_once_only_one_succeeds() {
    for was_there in [false, true] {
        for other in [REPLACE, APPEND] {
            let (folder, path) = place();
            if was_there {
                writing(&path, CREATE, "old").unwrap().finish().unwrap();
            }
            let slow = writing(&path, REPLACE, "slow").unwrap();
            writing(&path, other, "quick").unwrap().finish().unwrap();
            refused(slow.finish(), ErrorKind::InvalidState, "another writer has written");
            assert_eq!(held(&path).last().unwrap(), "quick");
            assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        }
    }
    let (_folder, path) = place();
    let slow = writing(&path, CREATE, "slow").unwrap();
    writing(&path, CREATE, "quick").unwrap().finish().unwrap();
    refused(slow.finish(), ErrorKind::Io, "already exists");
    assert_eq!(held(&path), ["quick"]);
}

#[test]
fn writers_of_the_same_bytes_all_succeed() {
    let (_folder, path) = place();
    for rank in [(); 3].map(|()| writing(&path, REPLACE, "weights").unwrap()) {
        rank.finish().unwrap();
    }
    assert_eq!(held(&path), ["weights"]);
}

#[test]
fn a_writer_whose_file_is_taken_away_fails_and_spares_what_is_there() {
    let replace = |path: &Path| {
        fs::write(path.with_extension("new"), "theirs").unwrap();
        fs::rename(path.with_extension("new"), path).unwrap();
    };
    type Taking<'a> = &'a dyn Fn(&Path);
    let takings: [(Taking, Option<&str>); 3] = [
        (&replace, Some("theirs")),
        (&|path| fs::remove_file(path).unwrap(), None),
        (&|path| fs::write(path, "theirs").unwrap(), Some("theirs")),
    ];
    for (take, left) in takings {
        for option in [REPLACE, APPEND] {
            let (_folder, path) = place();
            let mut writer = writing(&path, option, "first").unwrap();
            writer.flush().unwrap();
            take(&path);
            refused(writer.finish(), ErrorKind::Io, "while it was being written");
            assert_eq!(fs::read(&path).ok().map(|bytes| bytes.starts_with(b"theirs")), left.map(|_| true));
        }
    }
}

#[test]
fn a_reader_that_meets_an_appender_is_told_so() {
    let (_folder, path) = place();
    writing(&path, CREATE, "old").unwrap().finish().unwrap();
    let earlier = Reader::open(&path).unwrap();
    let mut appender = writing(&path, APPEND, "new").unwrap();
    refused(Reader::open(&path), ErrorKind::InvalidState, "still appending");
    assert_eq!(earlier.read("old").unwrap().len(), 9);
    appender.flush().unwrap();
    assert_eq!(names(&open_with(Input::path(&path), "salvage").unwrap()), ["old", "new"]);
    drop(appender);
    refused(Reader::open(&path), ErrorKind::Corrupt, "unfinished");
}
