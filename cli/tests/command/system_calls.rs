//! The command on a system whose calls fail, as strace makes them.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use ndpress::{Array, Reader, WriteOptions, Writer, format};

use crate::Sandbox;

/// What `timeout` exits with when it has stopped a command.
const TIMED_OUT: i32 = 124;

/// The content of a file, or of each file in a folder.
type Tree = BTreeMap<String, Vec<u8>>;

fn tree(path: &Path) -> Tree {
    let Ok(entries) = path.read_dir() else {
        return fs::read(path).into_iter().map(|bytes| (String::new(), bytes)).collect();
    };
    let inside = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        tree(&entry.path()).into_iter().map(move |(below, bytes)| (format!("/{name}{below}"), bytes))
    };
    entries.map(Result::unwrap).flat_map(inside).collect()
}

/// What an archive gives back, if it is whole.
fn restored(archive: &Path) -> Option<Tree> {
    let folder = tempfile::tempdir().unwrap();
    let (path, options) = (folder.path().join("out"), WriteOptions::default().with("sync", "false").unwrap());
    format::decompress(&Reader::open(archive).ok()?, ndpress::Output::path(&path), &options).ok()?;
    Some(tree(&path))
}

fn write_model(path: &Path) {
    let options = WriteOptions::default().with("format", "safetensors").unwrap().with("sync", "false").unwrap();
    let mut writer = Writer::with_options(ndpress::Output::path(path), &options).unwrap();
    let weights: Vec<f32> = (0..30_000).map(|at| (at as f32).sin()).collect();
    writer.write("weight", &Array::from_slice(&weights, &[300, 100]).unwrap()).unwrap();
    writer.finish().unwrap();
}

fn write_folder(path: &Path) {
    fs::create_dir_all(path.join("inner")).unwrap();
    write_model(&path.join("inner/model.safetensors"));
    fs::write(path.join("config.json"), "{}").unwrap();
}

/// Runs the command in `folder` under strace. Also returns the trace.
fn traced(folder: &Path, expressions: &[&str], line: &str) -> (Output, String) {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new("timeout");
    command.args(["120", "strace", "--follow-forks", "-qq", "--output"]).arg(trace.path());
    command.args(expressions.iter().flat_map(|expression| ["-e", expression]));
    // Cargo's library path would make the loader try many files.
    command.arg(env!("CARGO_BIN_EXE_ndpress")).args(line.split(' ')).env_remove("LD_LIBRARY_PATH");
    let ran = command.current_dir(folder).output().unwrap();
    let trace = fs::read_to_string(trace).unwrap();
    assert_ne!(ran.status.code(), Some(TIMED_OUT), "ndpress {line} hangs with {expressions:?}");
    assert!(!trace.is_empty() || ran.status.success(), "strace is needed: {}", String::from_utf8_lossy(&ran.stderr));
    (ran, trace)
}

/// Each call of a trace, as its name and its number among those of that name on its thread.
fn calls(trace: &str) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::new();
    for (thread, rest) in trace.lines().filter_map(|line| line.split_once(' ')) {
        let name = rest.trim_start().split('(').next().unwrap();
        if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            *counts.entry((name, thread)).or_insert(0) += 1;
        }
    }
    // Those that start and end the process cannot fail.
    counts.retain(|(name, _), _| !matches!(*name, "execve" | "exit" | "exit_group"));
    let numbered =
        |((name, _), count): ((&str, _), usize)| (1..=count).map(|at| (name.to_owned(), at)).collect::<Vec<_>>();
    let mut calls: Vec<_> = counts.into_iter().flat_map(numbered).collect();
    calls.sort();
    calls.dedup();
    calls
}

/// Runs `line` once for each of its system calls, with that call failed. It turns `data` into `data.ndp` or back.
fn sweep(write_data: fn(&Path), line: &str) {
    let compresses = line.starts_with("compress");
    let original = Sandbox(tempfile::tempdir().unwrap());
    write_data(&original.path("data"));
    original.ok("compress data");
    let expected = tree(&original.path("data"));
    let fresh = || {
        let folder = tempfile::tempdir().unwrap();
        if compresses {
            write_data(&folder.path().join("data"));
        } else {
            fs::copy(original.path("data.ndp"), folder.path().join("data.ndp")).unwrap();
        }
        folder
    };
    let (ran, trace) = traced(fresh().path(), &[], line);
    assert!(ran.status.success());
    let mut failures = 0;
    for (name, number) in calls(&trace) {
        let folder = fresh();
        let expressions = [format!("trace={name}"), format!("inject={name}:error=EIO:when={number}")];
        let (ran, trace) = traced(folder.path(), &[&expressions[0], &expressions[1]], line);
        let in_data = tree(&folder.path().join("data")) == expected;
        let in_archive = restored(&folder.path().join("data.ndp")).is_some_and(|found| found == expected);
        let injected = trace.lines().find(|call| call.ends_with("(INJECTED)"));
        let story = format!("{line}, with {injected:?}: {}", String::from_utf8_lossy(&ran.stderr));
        assert!(in_data || in_archive, "the data is lost: {story}");
        assert!(!ran.status.success() || if compresses { in_archive } else { in_data }, "false success: {story}");
        failures += usize::from(!ran.status.success());
    }
    assert!(failures > 20, "only {failures} of the failed calls were noticed");
}

#[test]
fn no_failed_call_loses_a_file() {
    sweep(write_model, "compress --rm data");
    sweep(write_model, "decompress --rm data.ndp");
}

#[test]
fn no_failed_call_loses_a_folder() {
    sweep(write_folder, "compress --rm data");
    sweep(write_folder, "decompress --rm data.ndp");
}

/// The number of the first call `name` whose line in the trace has `words`, with descriptors shown as paths.
fn number_of(sandbox: &Sandbox, name: &str, words: &str, line: &str) -> usize {
    let (_, trace) = traced(&sandbox.path(""), &[&format!("trace={name}"), "decode-fds=path"], line);
    fs::remove_file(sandbox.path("out")).unwrap();
    1 + trace.lines().position(|call| call.contains(words)).unwrap()
}

#[test]
fn a_quota_that_only_close_reports_leaves_no_file() {
    let (sandbox, line) = (Sandbox::new(), "compress m.safetensors -o out");
    let inject = format!("inject=close:error=EDQUOT:when={}", number_of(&sandbox, "close", "/.ndpress-", line));
    let (ran, _) = traced(&sandbox.path(""), &[&inject], line);
    assert!(ran.status.code() == Some(1) && String::from_utf8(ran.stderr).unwrap().contains("quota"));
    assert_eq!(sandbox.listing(), ["m.safetensors"]);
}

#[test]
fn a_mount_that_lacks_links_locks_and_exclusive_renames_takes_a_file() {
    let sandbox = Sandbox::new();
    let lacking =
        ["inject=renameat2:error=EINVAL", "inject=?link,linkat:error=EPERM", "inject=flock,fallocate:error=ENOSYS"];
    let (ran, trace) = traced(&sandbox.path(""), &lacking, "compress m.safetensors -o out");
    // Another thread's call may part a call's line from that of its result.
    let was_refused = trace.lines().any(|line| line.contains("renameat2") && line.ends_with("(INJECTED)"));
    assert!(ran.status.success() && was_refused, "{trace}");
    assert!(restored(&sandbox.path("out")) == Some(tree(&sandbox.path("m.safetensors"))));
    assert_eq!(sandbox.listing(), ["m.safetensors", "out"]);
}

#[test]
fn a_folder_that_cannot_be_synced_does_not_fail_a_finished_file() {
    let (sandbox, line) = (Sandbox::new(), "compress m.safetensors -o out --synchronous");
    let folder = format!("{}>", sandbox.0.path().file_name().unwrap().display());
    let inject = format!("inject=fsync:error=EIO:when={}", number_of(&sandbox, "fsync", &folder, line));
    let (ran, trace) = traced(&sandbox.path(""), &[&inject], line);
    assert!(ran.status.success() && trace.contains("(INJECTED)"));
    sandbox.ok("verify out");
}
