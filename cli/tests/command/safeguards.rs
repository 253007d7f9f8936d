//! `--rm`, outputs that are inputs, and modes and times.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::{Duration, UNIX_EPOCH};

use ndpress::{Array, WriteOptions, Writer};

use crate::Sandbox;

const SECONDS: u64 = 1_580_000_000;

impl Sandbox {
    fn set_attributes(&self, name: &str, mode: u32) {
        File::open(self.path(name)).unwrap().set_modified(UNIX_EPOCH + Duration::new(SECONDS, 5000)).unwrap();
        fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().mode() & 0o7777
    }

    fn has_old_time(&self, name: &str) -> bool {
        self.path(name).metadata().unwrap().modified().unwrap() == UNIX_EPOCH + Duration::new(SECONDS, 5000)
    }
}

/// The same zip file with bytes before its central directory, by the layout of PKWARE's APPNOTE.
fn with_gap(zip: &[u8], gap: &[u8]) -> Vec<u8> {
    let offset_field = zip.len() - 6;
    let directory = u32::from_le_bytes(zip[offset_field..][..4].try_into().unwrap());
    let (entries, rest) = zip[..offset_field].split_at(directory as usize);
    [entries, gap, rest, &(directory + gap.len() as u32).to_le_bytes(), &[0, 0]].concat()
}

#[test]
fn a_zip_file_comes_back_with_its_stray_bytes() {
    let sandbox = Sandbox::new();
    for flag in ["", " --deflate"] {
        let zip = sandbox.ok(&format!("convert m.safetensors -o - --format npz --only b.* --only ids{flag}")).stdout;
        let mut variants = vec![[&zip, b"a signature".as_slice()].concat(), with_gap(&zip, b"between")];
        variants.extend(flag.is_empty().then(|| zip.clone()));
        for variant in variants {
            sandbox.write("z.npz", &variant);
            sandbox.ok("compress z.npz --rm");
            assert_eq!(sandbox.ok("info z.npz.ndp --json").json()["parameters"], 643);
            sandbox.ok("decompress z.npz.ndp --rm");
            assert!(sandbox.read("z.npz") == variant && sandbox.listing() == ["m.safetensors", "z.npz"]);
        }
    }
    sandbox.ok("convert m.safetensors -f -o z.npz --deflate --only ids");
    assert!(sandbox.ok("compress z.npz --rm").stderr.contains("the same entries, but not byte for byte"));
}

#[test]
fn an_archive_stays_if_it_holds_more_than_was_restored() {
    let sandbox = Sandbox::new();
    sandbox.ok("compress m.safetensors -o m.ndp");
    let packed = sandbox.read("m.ndp");
    let additions: [fn(&mut Writer); 2] = [
        |writer| writer.set_metadata("note", "later").unwrap(),
        |writer| writer.write("more", &Array::from_slice(&[1u8], &[1]).unwrap()).unwrap(),
    ];
    for add in additions {
        sandbox.write("m.ndp", &packed);
        let options = WriteOptions::default().with("append", "true").unwrap();
        let mut writer = Writer::with_options(ndpress::Output::path(sandbox.path("m.ndp")), &options).unwrap();
        add(&mut writer);
        writer.finish().unwrap();
        assert!(sandbox.ok("decompress m.ndp -f -o back.safetensors --rm").stderr.contains("the archive is kept"));
        assert!(sandbox.path("m.ndp").exists());
    }
}

#[test]
fn removing_a_link_frees_nothing_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.link("m.safetensors", "link");
    assert!(sandbox.ok("compress link --rm").stderr.contains("freed no space"));
    assert_eq!(sandbox.listing(), ["link.ndp", "m.safetensors"]);
}

#[test]
fn of_a_folder_only_what_was_stored_is_removed() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("m/sub")).unwrap();
    fs::create_dir(sandbox.path("outside")).unwrap();
    for name in ["m/sub/a.txt", "m/run.log", "outside/b.txt"] {
        sandbox.write(name, name);
    }
    sandbox.link("../m.safetensors", "m/model.safetensors");
    sandbox.link("../outside", "m/linked");
    sandbox.ok("compress m --rm --exclude *.log");
    let left: Vec<_> = sandbox.path("m").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["run.log"]);
    sandbox.ok("decompress m.ndp -o back --rm");
    assert!(sandbox.read("back/model.safetensors") == sandbox.read("m.safetensors"));
    assert_eq!(sandbox.read("back/linked/b.txt"), sandbox.read("outside/b.txt"));
    assert_eq!(sandbox.listing(), ["back", "m", "m.safetensors", "outside"]);
}

#[test]
fn the_output_is_never_an_input() {
    let sandbox = Sandbox::new();
    let model = sandbox.read("m.safetensors");
    sandbox.write("m.safetensors.ndp", &model);
    sandbox.pipe("compress -f m.safetensors m.safetensors.ndp", &[], 2);
    fs::create_dir(sandbox.path("m")).unwrap();
    sandbox.link("../m.safetensors", "m/link");
    fs::hard_link(sandbox.path("m.safetensors"), sandbox.path("second")).unwrap();
    for line in ["compress m -f -o m.safetensors", "compress m -o m/inside.ndp", "compress second -f -o m.safetensors"]
    {
        sandbox.fails(line, 2, "would change the input");
    }
    let appending = File::options().append(true).open(sandbox.path("m.safetensors")).unwrap();
    let ran = sandbox.command("compress m.safetensors -c").stdout(appending).output().unwrap();
    assert_eq!(ran.status.code(), Some(2));
    assert!(sandbox.read("m.safetensors") == model && sandbox.read("m.safetensors.ndp") == model);
}

#[test]
fn a_file_keeps_its_mode_and_time_but_no_set_id_bit() {
    let sandbox = Sandbox::new();
    sandbox.set_attributes("m.safetensors", 0o4640);
    sandbox.ok("convert m.safetensors -o m.npz");
    sandbox.ok("compress m.safetensors --rm");
    assert_eq!([sandbox.mode("m.npz"), sandbox.mode("m.safetensors.ndp")], [0o640; 2]);
    sandbox.ok("decompress m.safetensors.ndp");
    assert!(sandbox.mode("m.safetensors") == 0o640 && sandbox.has_old_time("m.safetensors"));
    for (replaced, expected) in [(0o600, 0o600), (0o666, 0o640)] {
        sandbox.set_attributes("m.npz", replaced);
        sandbox.ok("convert m.safetensors -f -o m.npz");
        assert_eq!(sandbox.mode("m.npz"), expected);
    }
}

#[test]
fn a_folder_keeps_its_modes_and_times() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("m/locked")).unwrap();
    sandbox.write("m/locked/token", "secret");
    sandbox.write("m/run", "#!/bin/sh");
    let entries = [("/locked/token", 0o400), ("/run", 0o6755), ("/locked", 0o750), ("", 0o700)];
    entries.iter().for_each(|(path, mode)| sandbox.set_attributes(&format!("m{path}"), *mode));
    sandbox.ok("compress m");
    assert_eq!(sandbox.mode("m.ndp"), 0o600);
    sandbox.ok("decompress m.ndp -o back");
    for (path, mode) in entries.map(|(path, mode)| (format!("back{path}"), mode)) {
        assert!(sandbox.mode(&path) == mode & 0o777 && sandbox.has_old_time(&path), "{path}");
    }
}
