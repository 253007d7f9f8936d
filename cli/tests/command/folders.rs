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
    for (target, words) in [("../gone", "link: following the link: No such file"), ("..", "link: the link leads back")]
    {
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.path("m")).unwrap();
        sandbox.link(target, "m/link");
        sandbox.fails("info m", 1, words);
    }
}

#[cfg(unix)]
#[test]
fn links_that_stay_inside_come_back_as_links() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("m/blobs")).unwrap();
    fs::copy(sandbox.path("m.safetensors"), sandbox.path("m/blobs/ab")).unwrap();
    let links = [("model", "blobs/ab"), ("dangling", "gone"), ("self", "."), ("circle", "circle"), ("dir", "blobs")];
    links.iter().for_each(|(name, target)| sandbox.link(target, &format!("m/{name}")));
    sandbox.link(sandbox.path("m/blobs/ab").to_str().unwrap(), "m/absolute");
    sandbox.ok("compress m");
    assert!(sandbox.read("m.ndp").len() < sandbox.read("m.safetensors").len());
    sandbox.ok("decompress m.ndp -o back");
    for (name, target) in links.into_iter().chain([("absolute", "blobs/ab")]) {
        assert_eq!(fs::read_link(sandbox.path("back").join(name)).unwrap().to_str(), Some(target));
    }
    let reader = ndpress::Reader::open(sandbox.path("m.ndp")).unwrap();
    for name in ["model/ids", "self/dir/ab/ids", "ids"] {
        assert_eq!(reader.read(name).unwrap().to_vec::<i64>().unwrap(), [1, 2, 3]);
    }
    assert!(sandbox.ok("decompress m.ndp --only model -c").stdout == sandbox.read("m.safetensors"));
}

#[cfg(unix)]
#[test]
fn restoring_never_writes_through_a_link() {
    let sandbox = Sandbox::new();
    for folder in ["m/sub", "back", "elsewhere"] {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
    }
    sandbox.write("m/sub/a", "new");
    sandbox.write("m/b", "new");
    sandbox.write("elsewhere/b", "old");
    sandbox.link("../elsewhere", "back/sub");
    sandbox.link("../elsewhere/b", "back/b");
    sandbox.ok("compress m");
    for line in
        ["decompress m.ndp -f -o back", "decompress m.ndp -f -o back --only a", "decompress m.ndp -f -o back --only b"]
    {
        sandbox.command(line).output().unwrap();
        assert!(sandbox.read("elsewhere/b") == b"old" && !sandbox.path("elsewhere/a").exists(), "{line}");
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
