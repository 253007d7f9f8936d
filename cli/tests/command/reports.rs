use ndpress::{Array, Writer};
use serde_json::json;

use crate::Sandbox;

fn codecs_in(sandbox: &Sandbox, archive: &str) -> Vec<String> {
    let info = sandbox.ok(&format!("info {archive} --json")).json();
    info["tensors"].as_array().unwrap().iter().map(|tensor| tensor["codec"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn only_and_rules_pick_each_tensors_codec() {
    let sandbox = Sandbox::new();
    sandbox.ok("compress m.safetensors -o only.ndp --codec q8_0 --only *.weight --only ids");
    assert_eq!(codecs_in(&sandbox, "only.ndp"), ["EXACT", "Q8_0", "EXACT", "Q8_0"]);
    sandbox.ok("compress m.safetensors -o rules.ndp --codec fp16 --rule *norm=EXACT --rule a.*=BOUNDED,abs_error=1e-4");
    assert_eq!(codecs_in(&sandbox, "rules.ndp"), ["EXACT", "BOUNDED", "EXACT", "FLOAT16"]);

    let listing = sandbox.ok("info rules.ndp");
    assert!(
        listing.text().contains("2 LOSSY") && listing.text().contains("BOUNDED abs_error=1e-4 (lossy)"),
        "{}",
        listing.text()
    );
    let tensor = &sandbox.ok("info rules.ndp --json").json()["tensors"][3];
    let expected = json!({
        "name": "b.weight", "member": "", "dtype": "float32", "type_text": null, "bits": 32, "shape": [10, 64],
        "order": "c", "strides": [64, 1], "size": 2560, "stored_size": 1280,
        "codec": "FLOAT16", "user_codec": false, "lossy": true, "options": {}, "depends_on": null,
    });
    assert_eq!(*tensor, expected);
}

#[test]
fn a_lossy_run_says_what_it_lost() {
    let sandbox = Sandbox::new();
    let ran = sandbox.ok("compress m.safetensors --codec INT8");
    assert!(
        ran.text().contains("lossy: 3 of 4 tensors; largest error 5.000e-2, relative RMSE 100%, 0 clamped"),
        "{}",
        ran.text()
    );
    assert!(ran.text().contains("\nworst: "));
    assert!(
        sandbox
            .ok("compress m.safetensors --codec INT8 -qf")
            .stderr
            .contains("INT8 has DESTROYED the data of 3 tensors")
    );
    assert_eq!(sandbox.ok("compress m.safetensors --codec Q4_0 -f").stderr, "");

    let mut writer = Writer::create(sandbox.path("large.npy")).unwrap();
    writer.write("x", &Array::from_slice(&[1.0f32, 70_000.0, -1e9], &[3]).unwrap()).unwrap();
    writer.finish().unwrap();
    assert!(sandbox.ok("compress large.npy --codec FLOAT16").stderr.contains("2 finite values"));
}

#[test]
fn names_do_no_harm_to_the_terminal_or_to_json() {
    let (sandbox, name) = (Sandbox::new(), "\"quote\"\n\x1b[2J\0../\u{9b}\u{202e}é");
    let mut writer = Writer::create(sandbox.path("odd.safetensors")).unwrap();
    writer.set_metadata(name, name).unwrap();
    writer.write(name, &Array::from_slice(&[0.5f32], &[1]).unwrap()).unwrap();
    writer.finish().unwrap();
    let listed = sandbox.ok("info odd.safetensors --json");
    assert_eq!(listed.json()["tensors"][0]["name"], name);
    assert!(!listed.text().contains(['\x1b', '\0', '\u{9b}', '\u{202e}']));
    for (line, status) in [
        ("compress odd.safetensors -v --codec INT8", 0),
        ("info odd.safetensors.ndp", 0),
        ("convert odd.safetensors -o odd.npz", 1),
    ] {
        let ran = sandbox.pipe(line, &[], status);
        let text = ran.text().to_owned() + &ran.stderr;
        assert!(
            text.contains(r"\n\u{1b}[2J\0../\u{9b}\u{202e}é") && !text.contains(['\x1b', '\0', '\u{9b}', '\u{202e}']),
            "{text}"
        );
    }
}

#[test]
fn bench_measures_each_codec_that_applies() {
    let sandbox = Sandbox::new();
    let listed = sandbox.ok("codecs --json").json();
    let results = sandbox.ok("bench m.safetensors --threads 1 --json").json()["results"].as_array().unwrap().clone();
    let measured: Vec<_> = results.iter().map(|row| &row["codec"]).collect();
    assert_eq!(measured[1..], listed.as_array().unwrap().iter().map(|codec| &codec["name"]).collect::<Vec<_>>());
    let int16 = results.iter().find(|row| row["codec"] == "INT16").unwrap();
    assert_eq!((&int16["ratio"], &int16["relative_rmse"]), (&json!(2.0), &json!(1.0)));
    assert!(results.iter().all(|row| row["compress_gb_s"].as_f64().unwrap() > 0.0));

    sandbox.ok("convert m.safetensors -o ids.npy --only ids");
    let table = sandbox.ok("bench ids.npy -T1");
    assert!(
        ["memory copy", "EXACT", "GZIP"].iter().all(|row| table.text().contains(row))
            && !table.text().contains("FLOAT16")
    );
}

#[test]
fn help_codecs_and_completions_print() {
    let sandbox = Sandbox::new();
    assert!(sandbox.ok("compress --help").text().contains("--only <GLOB>"));
    assert!(sandbox.ok("codecs").text().lines().any(|line| line.starts_with("FLOAT16") && line.contains("lossy")));
    assert!(sandbox.ok("completions bash").text().contains("--salvage"));
}
