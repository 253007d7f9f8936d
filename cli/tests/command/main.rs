//! The command, as people run it.

mod bases;
mod bombs;
mod corpus;
mod files;
mod folders;
mod graph;
mod interruptions;
mod looking;
mod manual;
mod options;
mod reports;
mod safeguards;
mod shards;
mod system_calls;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use ndpress::{Array, Writer};

/// A folder to run the command in.
struct Sandbox(tempfile::TempDir);

struct Ran {
    stdout: Vec<u8>,
    stderr: String,
}

impl Ran {
    fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }
}

impl Sandbox {
    /// With `m.safetensors` in it: two matrices of weights, a norm and some integers.
    fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        let weights = |count: usize| (0..count).map(|at| (at as f32 * 0.7).sin() * 0.05).collect::<Vec<_>>();
        let mut writer = Writer::create(sandbox.path("m.safetensors")).unwrap();
        writer.set_metadata("format", "pt").unwrap();
        writer.write("ids", &Array::from_slice(&[1i64, 2, 3], &[3]).unwrap()).unwrap();
        writer.write("a.weight", &Array::from_slice(&weights(600_000), &[600, 1000]).unwrap()).unwrap();
        writer.write("a.norm", &Array::from_slice(&weights(64), &[64]).unwrap()).unwrap();
        writer.write("b.weight", &Array::from_slice(&weights(640), &[10, 64]).unwrap()).unwrap();
        writer.finish().unwrap();
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    #[cfg(unix)]
    fn link(&self, target: &str, name: &str) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    fn listing(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ndpress"));
        command
            .args(line.split(' '))
            .current_dir(self.0.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    #[track_caller]
    fn pipe(&self, line: &str, input: &[u8], status: i32) -> Ran {
        let mut child = self.command(line).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // The command may stop reading early.
            scope.spawn(move || stdin.write_all(input).is_ok());
            child.wait_with_output().unwrap()
        });
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "ndpress {line}: {stderr}");
        Ran { stdout: output.stdout, stderr }
    }

    #[track_caller]
    fn ok(&self, line: &str) -> Ran {
        self.pipe(line, &[], 0)
    }

    /// Also checks that no file came or went.
    #[track_caller]
    fn fails(&self, line: &str, status: i32, words: &str) {
        let before = self.listing();
        let ran = self.pipe(line, &[], status);
        assert!(ran.stderr.contains(words), "ndpress {line}: {}", ran.stderr);
        assert_eq!(self.listing(), before, "ndpress {line}");
    }
}
