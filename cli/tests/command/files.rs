use std::fs;

use crate::Sandbox;

#[test]
fn the_extension_is_added_and_stripped_and_nothing_is_replaced_unasked() {
    let sandbox = Sandbox::new();
    let original = sandbox.read("m.safetensors");
    assert!(sandbox.ok("compress m.safetensors").text().contains("m.safetensors -> m.safetensors.ndp: 2.40 MB -> "));
    sandbox.fails("compress m.safetensors", 1, "--force");
    sandbox.fails("decompress m.safetensors.ndp", 1, "already exists");

    fs::write(sandbox.path("m.safetensors"), "spoilt").unwrap();
    assert_eq!(sandbox.ok("decompress m.safetensors.ndp --force --rm --quiet").text(), "");
    assert!(sandbox.read("m.safetensors") == original && sandbox.listing() == ["m.safetensors"]);
    sandbox.ok("compress m.safetensors --rm -o M.NDP");
    sandbox.ok("decompress M.NDP");
    assert!(sandbox.read("M") == original && sandbox.listing() == ["M", "M.NDP"]);
}

#[test]
fn pipes_carry_the_data_and_nothing_else() {
    let sandbox = Sandbox::new();
    let original = sandbox.read("m.safetensors");
    let archive = sandbox.pipe("compress -", &original, 0);
    assert!(archive.stderr.contains("ratio") && archive.stdout == sandbox.ok("compress m.safetensors -c").stdout);
    assert!(sandbox.pipe("decompress - -o -", &archive.stdout, 0).stdout == original);
    assert!(sandbox.pipe("verify -", &archive.stdout, 0).text().contains("ok, 4 tensors"));

    let npz = sandbox.pipe("convert - -o - --format npz", &archive.stdout, 0).stdout;
    assert_eq!(sandbox.pipe("info - --json", &npz, 0).json()["tensors"][1]["shape"], serde_json::json!([600, 1000]));
    assert_eq!(sandbox.listing(), ["m.safetensors"]);
}

#[test]
fn several_inputs_go_on_after_a_bad_one() {
    let sandbox = Sandbox::new();
    sandbox.ok("convert m.safetensors -o b.npy --only b.*");
    fs::write(sandbox.path("empty.npy"), "").unwrap();
    fs::create_dir(sandbox.path("out")).unwrap();
    let ran = sandbox.pipe("compress m.safetensors empty.npy missing b.npy -o out", &[], 1);
    assert!(
        ran.stderr.contains("ndpress: empty.npy: the file is empty")
            && ran.stderr.contains("ndpress: missing: No such file")
    );
    sandbox.ok("decompress out/b.npy.ndp out/m.safetensors.ndp");
    assert!(sandbox.read("out/b.npy") == sandbox.read("b.npy"));
}

#[test]
fn no_output_replaces_another_or_the_archive_that_it_comes_from() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("other")).unwrap();
    sandbox.ok("convert m.safetensors -o other/m.safetensors --only ids");
    sandbox.fails(
        "compress m.safetensors other/m.safetensors -o . -f --rm",
        2,
        "both be written to ./m.safetensors.ndp",
    );
    sandbox.fails("compress - -", 2, "both be written to standard output");

    sandbox.ok("compress m.safetensors -o other/other.ndp");
    sandbox.ok("compress other");
    sandbox.fails("decompress other.ndp other/other.ndp -o . -f", 2, "both be written to ./other");
    sandbox.fails("decompress other.ndp -o . -f --rm", 2, "writing ./other.ndp would change the input");
}

#[test]
fn an_archive_under_the_name_of_another_format_gets_a_warning() {
    let sandbox = Sandbox::new();
    assert!(sandbox.ok("compress m.safetensors -o m.npz").stderr.contains("convert writes npz"));
    assert_eq!(sandbox.ok("compress m.safetensors -o m.bin").stderr, "");
}

#[test]
fn verify_reads_a_pipe_to_its_end() {
    let sandbox = Sandbox::new();
    let model = sandbox.read("m.safetensors");
    let ran = sandbox.pipe("verify -", &[&model[..], b"more"].concat(), 1);
    assert!(ran.stderr.contains("4 bytes after its last tensor"), "{}", ran.stderr);
    // A header of 128 bytes, and three int64.
    let npy = sandbox.ok("convert m.safetensors -o - --format npy --only ids").stdout;
    assert!(sandbox.pipe("verify -", &npy, 0).text().contains("ok, 1 tensor, 152 B"));
    assert!(sandbox.pipe("verify -", &model, 0).text().contains("ok, 4 tensors"));
}

#[test]
fn a_folder_is_named_after_itself() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("model")).unwrap();
    fs::rename(sandbox.path("m.safetensors"), sandbox.path("model/m.safetensors")).unwrap();
    sandbox.fails("compress model -o model/self.ndp", 2, "would change the input");
    sandbox.ok("compress model/");
    sandbox.fails("decompress model.ndp -c", 1, "holds a folder");
    sandbox.ok("decompress model.ndp -o copy/");
    assert!(sandbox.read("copy/m.safetensors") == sandbox.read("model/m.safetensors"));
}

#[test]
fn wrong_usage_exits_with_2_and_bad_data_with_1() {
    let sandbox = Sandbox::new();
    fs::hard_link(sandbox.path("m.safetensors"), sandbox.path("link.npz")).unwrap();
    for (line, words) in [
        ("compress", "<IN>"),
        ("compress m.safetensors --codec LZMA", "the codecs are EXACT"),
        ("compress m.safetensors --codec GZIP --set speed=1", "its options are era, level"),
        ("compress m.safetensors --set level", "KEY=VALUE"),
        ("compress m.safetensors --codec BOUNDED", "abs_error"),
        ("compress m.safetensors --codec Q8_0 --only *.wieght", "no tensor matches \"*.wieght\""),
        ("compress m.safetensors --codec Q8_0 --rm", "only exact copy"),
        ("compress m.safetensors --rule *.norm", "GLOB=CODEC"),
        ("compress m.safetensors link.npz -o one.ndp", "an output each"),
        ("compress m.safetensors -f -o ./m.safetensors", "would change the input"),
        ("convert m.safetensors -f -o link.npz", "would change the input"),
        ("convert m.safetensors -o m.txt", "--format"),
        ("convert m.safetensors -o m.npz --codec GZIP", "no compressed tensors"),
        ("decompress m.safetensors", "-o"),
        ("info m.safetensors --threads many", "invalid value"),
    ] {
        sandbox.fails(line, 2, words);
    }
    for (line, words) in [
        ("decompress m.safetensors -o out", "not an ndpress archive"),
        ("convert m.safetensors -o m.npy", "holds one tensor, but there are 4"),
        ("compress m.safetensors -o missing/m.ndp", "No such file"),
        ("compress m.safetensors -o .", "is a folder"),
        ("info m.safetensors --from npy", "not a .npy file"),
    ] {
        sandbox.fails(line, 1, words);
    }
}

#[test]
fn salvage_writes_the_sound_tensors_lists_the_lost_and_exits_with_1() {
    let sandbox = Sandbox::new();
    let mut archive = sandbox.ok("compress m.safetensors -c").stdout;
    let middle = archive.len() / 2;
    archive[middle] ^= 1;
    fs::write(sandbox.path("bad.ndp"), archive).unwrap();
    sandbox.fails("verify bad.ndp", 1, "tensor \"a.weight\"");
    sandbox.fails("decompress bad.ndp", 1, "tensor \"a.weight\"");
    assert!(
        sandbox
            .pipe("decompress bad.ndp --salvage -o rest.safetensors", &[], 1)
            .stderr
            .contains("lost: tensor \"a.weight\"")
    );
    sandbox.ok("convert m.safetensors -o expected.safetensors --only ids --only *.norm --only b.*");
    assert_eq!(sandbox.read("rest.safetensors"), sandbox.read("expected.safetensors"));
}

#[cfg(unix)]
#[test]
fn a_private_file_stays_private() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    fs::set_permissions(sandbox.path("m.safetensors"), PermissionsExt::from_mode(0o600)).unwrap();
    sandbox.ok("compress m.safetensors");
    assert_eq!(sandbox.path("m.safetensors.ndp").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
