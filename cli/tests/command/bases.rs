//! `--base`, `rebase` and `--compatible`.

use std::fs;

use ndpress::{Array, Reader, Writer};

use crate::Sandbox;

/// With `run/1.safetensors` to `run/3.safetensors`, each a small step from the one before.
fn with_run() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("run")).unwrap();
    let mut values: Vec<f32> = (0..20_000).map(|at| (at as f32).powf(1.7).sin()).collect();
    let frozen = Array::from_slice(&values[..5000], &[5000]).unwrap();
    for step in 1..=3 {
        values.iter_mut().skip(step).step_by(7).for_each(|value| *value *= 1.001);
        let mut writer = Writer::create(sandbox.path(&format!("run/{step}.safetensors"))).unwrap();
        writer.write("frozen", &frozen).unwrap();
        writer.write("weight", &Array::from_slice(&values, &[200, 100]).unwrap()).unwrap();
        writer.finish().unwrap();
    }
    sandbox
}

fn bases_of(sandbox: &Sandbox, archive: &str) -> Vec<String> {
    Reader::open(sandbox.path(archive)).unwrap().bases().into_iter().map(|base| base.name).collect()
}

#[test]
fn every_subcommand_takes_a_base_and_names_the_one_that_it_lacks() {
    let sandbox = with_run();
    let closing = sandbox.ok("compress run/2.safetensors -o d.ndp --base run/1.safetensors");
    assert!(closing.text().contains("found in the base 1.safetensors: "), "{}", closing.text());
    assert!(sandbox.ok("info d.ndp").text().contains("difference from weight in the base 1.safetensors"));
    let json = sandbox.ok("info d.ndp --json").json();
    assert_eq!(
        json["bases"],
        serde_json::json!([{"name": "1.safetensors", "same_size": 20_000, "difference_size": 80_000}])
    );

    for (line, status) in [
        ("decompress d.ndp -o out", 1),
        ("convert d.ndp -o out.npz", 1),
        ("convert d.ndp -o out.ndp", 1),
        ("verify d.ndp", 1),
        ("info d.ndp --stats", 1),
        ("rebase d.ndp -o alone.ndp", 1),
        ("diff d.ndp run/2.safetensors", 2),
    ] {
        sandbox.fails(line, status, "needs the base \"1.safetensors\"");
        sandbox.fails(&format!("{line} --base run/3.safetensors"), status, "differs (--base)");
        sandbox.ok(&format!("{line} --base run/1.safetensors"));
    }
    sandbox.fails("decompress d.ndp -o lost --salvage", 1, "needs the base");
    let expected = sandbox.read("run/2.safetensors");
    assert!(sandbox.read("out") == expected && sandbox.ok("decompress alone.ndp -o -").stdout == expected);
    sandbox.ok("diff out.ndp run/2.safetensors");
    assert!(sandbox.pipe("decompress - -o - --base run", &sandbox.read("d.ndp"), 0).stdout == expected);
    assert!(sandbox.pipe("decompress - -o -", &sandbox.read("d.ndp"), 1).stdout.is_empty());

    sandbox.ok("convert run/2.safetensors -o c.ndp --base run/1.safetensors");
    assert_eq!(bases_of(&sandbox, "c.ndp"), ["1.safetensors"]);
    let unrelated = sandbox.ok("compress m.safetensors --base run/1.safetensors");
    assert!(unrelated.stderr.contains("nothing was found in the base"));
}

#[test]
fn a_folder_of_checkpoints_becomes_a_chain_whose_links_can_be_deleted_after_a_rebase() {
    let sandbox = with_run();
    let last = sandbox.read("run/3.safetensors");
    fs::create_dir(sandbox.path("kept")).unwrap();
    for step in 1..=3 {
        let ran = sandbox.ok(&format!("compress run/{step}.safetensors -o kept/{step}.ndp --base kept --rm"));
        assert_eq!(ran.stderr.contains("depends on its base"), step > 1, "{}", ran.stderr);
    }
    assert_eq!([bases_of(&sandbox, "kept/2.ndp"), bases_of(&sandbox, "kept/3.ndp")], [["1.ndp"], ["2.ndp"]]);
    sandbox.fails("verify kept/3.ndp --base kept/2.ndp", 1, "needs the base \"1.ndp\"");
    sandbox.ok("verify kept/3.ndp --base kept/1.ndp --base kept/2.ndp");

    sandbox.ok("rebase kept/2.ndp -o new.ndp --base kept");
    sandbox.ok("rebase kept/3.ndp -o skipping.ndp --base kept --onto kept/1.ndp");
    assert!(sandbox.ok("decompress skipping.ndp -o - --base kept/1.ndp").stdout == last);
    fs::rename(sandbox.path("new.ndp"), sandbox.path("kept/2.ndp")).unwrap();
    fs::remove_file(sandbox.path("kept/1.ndp")).unwrap();
    assert!(sandbox.ok("decompress kept/3.ndp -o - --base kept").stdout == last);
}

#[test]
fn no_base_is_replaced_or_removed_and_no_input_becomes_its_own() {
    let sandbox = with_run();
    sandbox.ok("compress run/1.safetensors -o 1.ndp");
    sandbox.ok("compress run/2.safetensors -o 2.ndp --base 1.ndp");
    for line in [
        "compress run/3.safetensors -f -o 2.ndp --base 2.ndp --base 1.ndp",
        "compress run/3.safetensors -f -o 1.ndp --base 2.ndp --base 1.ndp",
        "decompress 2.ndp -f -o run/1.safetensors --base run",
        "convert 2.ndp -f -o run/1.safetensors --base run/1.safetensors",
        "rebase 2.ndp -f -o 1.ndp --base run/1.safetensors --onto 1.ndp",
    ] {
        sandbox.fails(line, 2, "would replace a base");
    }
    sandbox.fails("compress run/3.safetensors -f -o 1.ndp --base 2.ndp", 1, "needs the base \"1.ndp\"");
    sandbox.fails("compress run/1.safetensors --rm --base run/1.safetensors", 2, "would remove a base");
    sandbox.fails("compress run --rm --base run/1.safetensors", 2, "would remove a base");
    sandbox.fails("compress run --rm --base run", 2, "would remove a base");
    sandbox.fails("compress run/2.safetensors --base 1.ndp --compatible 0.1", 2, "compatible is 0.1");

    // Each file lies in the folder that is its base. When all originals are gone, the archives must still do.
    let originals = [1, 2, 3].map(|step| sandbox.read(&format!("run/{step}.safetensors")));
    for step in [2, 1, 3] {
        sandbox.ok(&format!("compress run/{step}.safetensors --base run"));
    }
    (1..=3).for_each(|step| fs::remove_file(sandbox.path(&format!("run/{step}.safetensors"))).unwrap());
    for (step, original) in (1..).zip(originals) {
        assert!(sandbox.ok(&format!("decompress run/{step}.safetensors.ndp -o - --base run")).stdout == original);
    }
}

#[test]
fn an_original_is_no_base_once_its_archive_lies_beside_it() {
    let sandbox = with_run();
    let originals = [1, 2, 3].map(|step| sandbox.read(&format!("run/{step}.safetensors")));
    for (step, original) in (1..).zip(&originals) {
        fs::create_dir_all(sandbox.path(&format!("folders/{step}"))).unwrap();
        sandbox.write(&format!("folders/{step}/m.safetensors"), original);
    }
    for step in 1..=3 {
        sandbox.ok(&format!("compress run/{step}.safetensors -o run/{step}.ndp --base run"));
        sandbox.ok(&format!("compress folders/{step} --base folders"));
    }
    for step in 1..=3 {
        fs::remove_file(sandbox.path(&format!("run/{step}.safetensors"))).unwrap();
        fs::remove_dir_all(sandbox.path(&format!("folders/{step}"))).unwrap();
    }
    for (step, original) in (1..).zip(originals) {
        assert!(sandbox.ok(&format!("decompress run/{step}.ndp -o - --base run")).stdout == original);
        sandbox.ok(&format!("decompress folders/{step}.ndp -o out-{step} --base folders"));
        assert!(sandbox.read(&format!("out-{step}/m.safetensors")) == original);
    }
    let circular = sandbox.ok("compress out-1/m.safetensors --base out-1/m.safetensors");
    assert!(circular.stderr.contains("the input is its own base"), "{}", circular.stderr);
}

/// With `kept/1.ndp` to `kept/3.ndp`, each stored against the one before.
fn with_chain() -> Sandbox {
    let sandbox = with_run();
    fs::create_dir(sandbox.path("kept")).unwrap();
    for step in 1..=3 {
        sandbox.ok(&format!("compress run/{step}.safetensors -o kept/{step}.ndp --base kept"));
    }
    sandbox
}

#[test]
fn a_rebase_closes_no_loop() {
    let sandbox = with_chain();
    for bases in [
        "--onto kept/2.ndp --base kept",
        "--onto kept/3.ndp --base kept",
        "--onto kept/2.ndp --base kept/1.ndp",
        "--onto kept/2.ndp --base run/1.safetensors",
    ] {
        sandbox.fails(&format!("rebase kept/1.ndp -o new.ndp {bases}"), 2, "is itself stored against the input");
    }
    sandbox.ok("rebase kept/2.ndp -o new.ndp --onto kept --base kept");
    assert_eq!(bases_of(&sandbox, "new.ndp"), ["1.ndp"]);
}

#[test]
fn restoring_removes_only_the_end_of_a_chain() {
    let sandbox = with_chain();
    for step in [1, 2, 3] {
        let ran = sandbox.ok(&format!("decompress kept/{step}.ndp -o out-{step} --base kept --rm"));
        assert_eq!(sandbox.path(&format!("kept/{step}.ndp")).exists(), step < 3, "{}", ran.stderr);
        assert_eq!(ran.stderr.contains("the archive is kept"), step < 3, "{}", ran.stderr);
    }
}

#[test]
fn a_folder_that_is_archived_file_by_file_needs_none_of_its_originals() {
    for (steps, options) in [([1, 2, 3], "--rm"), ([1, 2, 3], "--codec BITROUND"), ([3, 2, 1], "--codec BITROUND")] {
        let sandbox = with_run();
        for step in steps {
            sandbox.ok(&format!("compress run/{step}.safetensors --base run {options}"));
        }
        assert!(bases_of(&sandbox, &format!("run/{}.safetensors.ndp", steps[0])).is_empty());
        (1..=3).for_each(|step| drop(fs::remove_file(sandbox.path(&format!("run/{step}.safetensors")))));
        sandbox.ok("verify run/1.safetensors.ndp run/2.safetensors.ndp run/3.safetensors.ndp --base run");
    }
}

#[cfg(unix)]
#[test]
fn what_cannot_be_read_in_a_bases_folder_is_passed_over() {
    let sandbox = with_chain();
    std::os::unix::fs::symlink("../gone", sandbox.path("kept/latest")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(sandbox.path("kept/socket")).unwrap();
    sandbox.ok("verify kept/3.ndp --base kept");
    sandbox.fails("compress kept", 1, "following the link");
}
