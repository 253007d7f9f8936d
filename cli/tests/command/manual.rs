#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use crate::Sandbox;

/// Runs each shell block that starts with the command, in order and in one folder for each page.
#[test]
fn the_manuals_examples_run() {
    let binary = Path::new(env!("CARGO_BIN_EXE_ndpress"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let pages = [
        include_str!("../../../README.md"),
        include_str!("../../../docs/command.md"),
        include_str!("../../../docs/models.md"),
        include_str!("../../../docs/checkpoints.md"),
    ];
    for page in pages {
        let sandbox = Sandbox::new();
        let source = ndpress::Reader::open(sandbox.path("m.safetensors")).unwrap();
        let mut model = ndpress::Writer::create(sandbox.path("model.safetensors")).unwrap();
        for (name, from) in [("dense.weight", "b.weight"), ("dense.bias", "a.norm"), ("norm.weight", "a.norm")] {
            model.write(name, &source.read(from).unwrap()).unwrap();
        }
        model.finish().unwrap();
        std::fs::create_dir(sandbox.path("model")).unwrap();
        sandbox.write("model/model.safetensors", sandbox.read("model.safetensors"));
        std::fs::create_dir(sandbox.path("run")).unwrap();
        sandbox.write("tuned.safetensors", sandbox.read("model.safetensors"));
        // A file's format is told by its content, so these stand in for PyTorch's.
        let mut checkpoint = ndpress::Writer::create(sandbox.path("step.safetensors")).unwrap();
        for name in ["model.weight", "optimizer.state.0.exp_avg"] {
            checkpoint.write(name, &source.read("b.weight").unwrap()).unwrap();
        }
        checkpoint.finish().unwrap();
        (1..=4).for_each(|step| sandbox.write(&format!("step-{step}.pt"), sandbox.read("step.safetensors")));
        sandbox.write("model/config.json", "{}");
        sandbox.write("model/train.log", "done");

        let blocks: Vec<_> = page
            .split("```")
            .filter_map(|block| block.strip_prefix("sh\n"))
            .filter(|block| block.starts_with("ndpress "))
            .collect();
        assert!(!blocks.is_empty());
        for block in blocks {
            let ran = Command::new("sh")
                .args(["-ec", block])
                .env("PATH", &path)
                .current_dir(sandbox.path(""))
                .output()
                .unwrap();
            assert!(ran.status.success(), "{block}{}", String::from_utf8_lossy(&ran.stderr));
        }
    }
}
