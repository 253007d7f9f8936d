//! `diff`, the totals and statistics of `info`, and taking files out of an archive.

use std::fs;

use serde_json::json;

use crate::Sandbox;

#[test]
fn diff_exits_as_cmp_does() {
    let sandbox = Sandbox::new();
    sandbox.ok("compress m.safetensors -o exact.ndp");
    assert_eq!(sandbox.ok("diff m.safetensors exact.ndp").text(), "the same: 4 tensors\n");
    sandbox.pipe("diff - m.safetensors", &sandbox.read("exact.ndp"), 0);
    sandbox.ok("convert m.safetensors -o lossy.ndp --only *.weight --rule b.*=BOUNDED,abs_error=0.001");
    let ran = sandbox.pipe("diff m.safetensors lossy.ndp", &[], 1);
    assert!(ran.text().ends_with("1 changed, 0 added, 2 removed, 1 the same\n"), "{}", ran.text());
    let json = sandbox.pipe("diff lossy.ndp m.safetensors --json", &[], 1).json();
    assert_eq!((&json["same"], &json["tensors"][0]["name"]), (&json!(false), &json!("b.weight")));
    assert!((0.0009..=0.001).contains(&json["tensors"][0]["max_abs_error"].as_f64().unwrap()));
    assert_eq!(json["tensors"][1]["change"], "added");
    sandbox.fails("diff m.safetensors absent", 2, "absent");
    sandbox.write("notes.txt", "no tensors");
    sandbox.ok("compress notes.txt --from bytes");
    sandbox.fails("diff notes.txt.ndp notes.txt.ndp", 2, "no tensors");
}

#[test]
fn a_folder_is_compared_with_one_file_by_its_tensors() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("parts")).unwrap();
    sandbox.ok("convert m.safetensors -o parts/a.npz --only a.*");
    sandbox.ok("convert m.safetensors -o parts/b.safetensors --only b.* --only ids");
    sandbox.write("parts/config.json", "{}");
    assert!(sandbox.ok("diff parts m.safetensors").stderr.contains("not compared: 1 file"));
}

#[test]
fn info_adds_up_and_describes() {
    let sandbox = Sandbox::new();
    assert!(sandbox.ok("info m.safetensors").text().ends_with("parameters: 600,707\n"));
    let json = sandbox.ok("info m.safetensors --json --stats").json();
    let floats = json!({"type": "float32", "tensors": 3, "elements": 600_704, "size": 2_402_816});
    assert_eq!(json["totals"], json!([floats, {"type": "int64", "tensors": 1, "elements": 3, "size": 24}]));
    let ids = json["tensors"].as_array().unwrap().iter().find(|tensor| tensor["name"] == "ids").unwrap();
    let rms = (14f64 / 3.0).sqrt();
    assert_eq!(
        ids["stats"],
        json!({"min": 1., "max": 3., "mean": 2., "rms": rms, "zeros": 0, "nans": 0, "infinities": 0})
    );
    let ran = sandbox.ok("info m.safetensors --stats");
    let row = ["ids", "1", "3", "2", "2.160e0", "0", "0", "0"];
    assert!(ran.text().lines().any(|line| line.split_whitespace().eq(row)), "{}", ran.text());
}

#[test]
fn files_come_out_of_an_archive_whose_rest_is_damaged() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("m/sub")).unwrap();
    fs::rename(sandbox.path("m.safetensors"), sandbox.path("m/model.safetensors")).unwrap();
    sandbox.write("m/config.json", "{}");
    sandbox.write("m/sub/vocab.json", "[]");
    sandbox.ok("compress m");
    let json = sandbox.ok("info m.ndp --json").json();
    let stored: u64 = json["members"].as_array().unwrap().iter().map(|it| it["stored_size"].as_u64().unwrap()).sum();
    assert!(json["size"].as_u64().unwrap().checked_sub(stored).is_some_and(|index| index < 2000));
    let mut archive = sandbox.read("m.ndp");
    archive[100_000] ^= 1;
    sandbox.write("m.ndp", archive);
    assert_eq!(sandbox.ok("decompress m.ndp --only config.json -c").text(), "{}");
    sandbox.ok("decompress m.ndp --only *.json -o out");
    assert_eq!([sandbox.read("out/config.json"), sandbox.read("out/sub/vocab.json")], [b"{}", b"[]"]);
    assert!(!sandbox.path("out/model.safetensors").exists());
    sandbox.fails("decompress m.ndp --only *.json -o other --rm", 2, "cannot be removed");
    sandbox.fails("decompress m.ndp --only *.txt -o other", 2, "no file matches");
}
