#![cfg(unix)]

use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::Sandbox;

#[test]
fn a_signal_leaves_no_file() {
    let sandbox = Sandbox::new();
    let (model, folder) = (sandbox.read("m.safetensors"), sandbox.ok("compress . -c").stdout);
    for (line, input, signal) in [("compress - -o out", &model, 2), ("decompress - -o out", &folder, 15)] {
        // Tests that run in the background inherit an ignored SIGINT, and so would the command.
        let script = format!("exec env --default-signal=INT \"$0\" {line}");
        let mut child = shell(&sandbox, &script).stdin(Stdio::piped()).spawn().unwrap();
        // The pipe holds far less, so the command has begun its output when this returns. Then it waits for the rest.
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(&input[..input.len() - 1000]).unwrap();
        assert_eq!(sandbox.listing().len(), 2);
        assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(sandbox.listing(), ["m.safetensors"]);
    }
}

#[test]
fn a_full_disk_leaves_no_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("compress m.safetensors -o m.ndp");
    for line in ["compress m.safetensors -o out", "decompress m.ndp -o out", "convert m.ndp -o out.npz"] {
        let script = format!("ulimit -f 200 && exec \"$0\" {line}");
        let ran = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_ndpress")])
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        let stderr = String::from_utf8(ran.stderr).unwrap();
        assert!(
            ran.status.code() == Some(1) && stderr.contains("writing the output: File too large"),
            "{line}: {stderr}"
        );
        assert_eq!(sandbox.listing(), ["m.ndp", "m.safetensors"]);
    }
}

#[test]
fn a_closed_pipe_is_an_error_and_no_panic() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command("compress m.safetensors -c").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let ran = child.wait_with_output().unwrap();
    assert!(ran.status.code() == Some(1) && String::from_utf8(ran.stderr).unwrap().contains("Broken pipe"));
}

#[test]
fn an_ignored_interrupt_stays_ignored() {
    let sandbox = Sandbox::new();
    let model = sandbox.read("m.safetensors");
    let mut child =
        shell(&sandbox, "trap '' INT && exec \"$0\" compress - -o out").stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let (most, rest) = model.split_at(model.len() - 1000);
    stdin.write_all(most).unwrap();
    assert!(shell(&sandbox, &format!("kill -INT {}", child.id())).status().unwrap().success());
    stdin.write_all(rest).unwrap();
    drop(stdin);
    assert!(child.wait().unwrap().success());
    assert!(sandbox.ok("decompress out -c").stdout == model);
}

#[test]
fn an_open_descriptor_takes_the_output() {
    let sandbox = Sandbox::new();
    for script in [
        "\"$0\" compress m.safetensors -o /dev/fd/3 3>out",
        "\"$0\" compress m.safetensors -o /dev/fd/3 3>&1 | cat >out",
    ] {
        assert!(shell(&sandbox, script).status().unwrap().success(), "{script}");
        assert!(sandbox.ok("decompress out -c").stdout == sandbox.read("m.safetensors"));
    }
    let unopened = shell(&sandbox, "\"$0\" compress m.safetensors -f -o /dev/fd/3").output().unwrap();
    assert_eq!(unopened.status.code(), Some(1));
    sandbox.ok("verify m.safetensors");
}

/// In the script, `$0` is the command.
fn shell(sandbox: &Sandbox, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_ndpress")]).current_dir(sandbox.path(""));
    command
}
