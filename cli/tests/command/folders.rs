use std::fs;

use crate::Sandbox;

#[test]
fn a_failed_download_in_a_folder_is_named() {
    let sandbox = Sandbox::new();
    let zip = sandbox.ok("convert m.safetensors -o - --format npz").stdout;
    fs::create_dir(sandbox.path(".no_exist")).unwrap();
    for (name, content) in [(".no_exist/m.safetensors", ""), ("._m.npy", "?"), ("__init__.py", ""), ("args.bin", "?")] {
        fs::write(sandbox.path(name), content).unwrap();
    }
    sandbox.ok("verify .");
    for (name, content, words) in [
        ("cut.zip", &zip[..1000], "cut short"),
        ("empty.safetensors", b"", "the file is empty"),
        ("page.npy", b"<!DOCTYPE html>", "a web page"),
    ] {
        fs::write(sandbox.path(name), content).unwrap();
        sandbox.fails("verify .", 1, words);
        assert!(sandbox.ok("compress . -c").stderr.contains(&format!("{name:?} is kept as plain bytes")));
        fs::remove_file(sandbox.path(name)).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_cannot_be_followed_says_why() {
    for (target, words) in [("gone", "./link: following the link: No such file"), (".", "./link: the link leads back")]
    {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(target, sandbox.path("link")).unwrap();
        sandbox.fails("info .", 1, words);
    }
}

#[test]
fn a_named_format_is_that_of_each_file() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ok("info . --json --from bytes").json()["members"][0]["format"], "bytes");
    sandbox.ok("convert m.safetensors -o message --format binaryserde --only ids");
    let ran = sandbox.ok("info . --json --from binaryserde");
    assert_eq!(ran.json()["tensors"][0]["member"], "message");
    assert!(ran.stderr.contains("\"m.safetensors\" is kept as plain bytes"));
    sandbox.fails("info . --from ndp", 1, "a folder, not an ndpress archive");
}

#[test]
fn metadata_that_another_shard_overrules_gets_a_warning() {
    let sandbox = Sandbox::new();
    for shard in ["1", "2"] {
        let header = format!(r#"{{"__metadata__":{{"format":"pt","shard":"{shard}"}}}}"#);
        fs::write(sandbox.path(shard), [&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat()).unwrap();
    }
    let expected = "ndpress: warning: dropped, since the output has no place for it: \
                    the value that \"1\" gives the metadata \"shard\"\n";
    assert_eq!(sandbox.ok("convert . -q -o - --format safetensors").stderr, expected);
}
