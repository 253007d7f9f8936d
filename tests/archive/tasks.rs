use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ndpress::format::{self, Choice};
use ndpress::{Array, Context, ErrorKind, Input, Output, ReadOptions, Reader, WriteOptions, Writer};

use crate::{
    assert_same, codec, compress, decompress, memory, names, noise, open, open_with, records, refused, trickle, wave,
    written,
};

fn model(names: &[&str]) -> Vec<u8> {
    written("safetensors", |writer| names.iter().try_for_each(|name| writer.write(name, &wave(&[name.len() * 90_000]))))
}

fn convert(
    reader: &Reader,
    format: &str,
    choose: impl FnMut(&ndpress::TensorInfo) -> Choice,
) -> ndpress::Result<format::Report> {
    format::convert(
        reader,
        Writer::with_options(Output::memory(), &WriteOptions::default().with("format", format)?)?,
        choose,
    )
}

#[test]
fn an_archive_is_the_same_from_a_pipe_and_at_any_thread_count_or_level() {
    let source = model(&["weight", "b", "norm"]);
    let archive = compress(&open(&source).unwrap()).unwrap();
    assert!(compress(&open_with(trickle(&source), "one_pass").unwrap()).unwrap() == archive);
    assert!(decompress(&open_with(trickle(&archive), "one_pass").unwrap()).unwrap().output.unwrap()[..] == source);
    for (threads, cpu) in [("1", "scalar"), ("2", "avx2"), ("8", "auto")] {
        let options = ReadOptions::new(&Context::new().with("threads", threads).unwrap().with("cpu", cpu).unwrap());
        assert!(compress(&Reader::with_options(memory(&source), &options).unwrap()).unwrap() == archive);
        assert!(
            decompress(&Reader::with_options(memory(&archive), &options).unwrap()).unwrap().output.unwrap()[..]
                == source
        );
    }
    refused(
        compress(&open_with(trickle(&source[..source.len() - 1]), "one_pass").unwrap()),
        ErrorKind::Corrupt,
        "\"norm\": the file is cut short",
    );
}

#[test]
fn a_fill_value_that_sets_the_range_gets_a_warning_that_names_the_option() {
    let sea: Vec<f32> = (0..10_000).map(|at| if at % 7 == 0 { 1e20 } else { 280.0 + at as f32 / 500.0 }).collect();
    let source = written("npy", |writer| writer.write("sea", &Array::from_slice(&sea, &[sea.len()])?));
    let compressed = |coder: &ndpress::Coder| {
        let writer = Writer::with_options(Output::memory(), &WriteOptions::default()).unwrap();
        format::compress(&open(&source).unwrap(), writer, |_| Choice::Codec(coder.clone())).unwrap()
    };
    let coder = Context::global().codec("BOUNDED").unwrap().with("rel_error", "1e-4").unwrap();
    let warnings = compressed(&coder).warnings;
    assert!(matches!(&warnings[..], [warning] if warning.contains("set fill_value=1e20;")), "{warnings:?}");

    let report = compressed(&coder.with("fill_value", "1e20").unwrap());
    assert!(report.warnings.is_empty() && report.loss().max_abs_error() <= 20e-4, "{report:?}");
}

#[test]
fn a_lossy_archive_restores_a_file_of_the_decoded_values() {
    let values = Array::from_slice(&[1.5f32, 1005.0, -3.75, f32::INFINITY], &[4]).unwrap();
    let source =
        written("safetensors", |writer| writer.write("w", &values).and_then(|()| writer.write("bias", &values)));
    let writer = Writer::with_options(Output::memory(), &WriteOptions::default()).unwrap();
    let report = format::compress(&open(&source).unwrap(), writer, |tensor| {
        if tensor.name == "w" { Choice::Codec(codec("INT8")) } else { Choice::Keep }
    })
    .unwrap();
    let losses: Vec<_> = report
        .tensors
        .iter()
        .map(|tensor| (tensor.info.is_lossy(), tensor.loss.max_abs_error(), tensor.loss.clamped()))
        .collect();
    assert_eq!(losses, [(true, 878.0, 1), (false, 0.0, 0)]);

    let restored = open(&decompress(&open(&report.output.unwrap()).unwrap()).unwrap().output.unwrap()).unwrap();
    assert_eq!(restored.read("w").unwrap().to_vec::<f32>().unwrap(), [1.0, 127.0, -3.0, 127.0]);
    assert_same(&restored.read("bias").unwrap(), &values);
}

#[test]
fn convert_keeps_codecs_between_archives_and_says_what_it_drops() {
    let archive = written("ndp", |writer| {
        writer.set_metadata("licence", "MIT")?;
        writer.set_codec(Some(&codec("BFLOAT16")))?;
        writer.set_tile(Some(&[3, 3]))?;
        ["a", "b"].into_iter().try_for_each(|name| writer.write(name, &wave(&[7, 5])))
    });
    let reader = open(&archive).unwrap();
    let only_b = |tensor: &ndpress::TensorInfo| if tensor.name == "b" { Choice::Keep } else { Choice::Skip };
    let copy = open(&convert(&reader, "ndp", only_b).unwrap().output.unwrap()).unwrap();
    assert_eq!((copy.tensors(), copy.metadata()), (&reader.tensors()[1..], reader.metadata()));

    let report = convert(&reader, "npy", only_b).unwrap();
    assert!(report.warnings[0].contains("the metadata \"licence\""));
    assert_same(
        &open(&report.output.unwrap()).unwrap().read(0).unwrap(),
        &codec("BFLOAT16").compress(&wave(&[7, 5])).unwrap(),
    );
    refused(convert(&reader, "npy", |_| Choice::Keep), ErrorKind::Unsupported, "holds one tensor, but there are 2");
    refused(convert(&reader, "npz", |_| Choice::Codec(codec("GZIP"))), ErrorKind::Unsupported, "no compressed tensors");
    assert_eq!(open(&decompress(&reader).unwrap().output.unwrap()).unwrap().format(), "safetensors");
}

/// Each file's content, and `None` for each folder.
fn tree(root: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(root).follow_links(true).into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().strip_prefix(root).unwrap().to_owned(), fs::read(entry.path()).ok())).collect()
}

fn checkpoint(root: &Path) -> PathBuf {
    let folder = root.join("model");
    fs::create_dir_all(folder.join("空/empty")).unwrap();
    let files = [
        ("one.safetensors", model(&["w", "shared"])),
        ("空/two.safetensors", model(&["v", "shared"])),
        ("config.json", b"{\"layers\": 2}\r\n".to_vec()),
        (".hidden", Vec::new()),
        ("cut.safetensors", model(&["w"])[..1000].to_vec()),
        ("inner.ndp", written("ndp", |writer| writer.write("inner", &Array::from_slice(&noise(5000, 1), &[5000])?))),
        ("noise.bin", noise(2_500_000, 2)),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    #[cfg(unix)]
    {
        fs::write(root.join("blob"), "tokens").unwrap();
        std::os::unix::fs::symlink("../blob", folder.join("tokenizer.txt")).unwrap();
    }
    folder
}

fn restore(reader: &Reader, path: &Path, overwrite: bool) -> ndpress::Result<format::Report> {
    let options = WriteOptions::default().with("overwrite", &overwrite.to_string())?.with("sync", "false")?;
    format::decompress(reader, Output::path(path), &options)
}

#[test]
fn a_folder_comes_back_as_the_same_tree() {
    let root = tempfile::tempdir().unwrap();
    let (folder, out) = (checkpoint(root.path()), root.path().join("out"));
    let source = Reader::open(&folder).unwrap();
    assert!(matches!(source.warnings(), [warning] if warning.contains("\"cut.safetensors\" is kept as plain bytes")));
    let archive = compress(&source).unwrap();
    restore(&open_with(trickle(&archive), "one_pass").unwrap(), &out, false).unwrap();
    assert!(tree(&out) == tree(&folder));

    let reader = open(&archive).unwrap();
    assert_same(&reader.read("v").unwrap(), &wave(&[90_000]));
    refused(reader.read("shared"), ErrorKind::InvalidArgument, "several members");
    let merged = open(&convert(&reader, "safetensors", |_| Choice::Keep).unwrap().output.unwrap()).unwrap();
    assert_eq!(names(&merged), ["w", "one.safetensors/shared", "v", "空/two.safetensors/shared"]);

    // Replacing a folder keeps the files that the archive does not have, and follows no link.
    fs::write(out.join("config.json"), "changed").unwrap();
    fs::write(out.join("notes"), "mine").unwrap();
    #[cfg(unix)]
    {
        fs::remove_file(out.join(".hidden")).unwrap();
        std::os::unix::fs::symlink("notes", out.join(".hidden")).unwrap();
    }
    refused(restore(&reader, &out, false), ErrorKind::Io, "already exists");
    restore(&reader, &out, true).unwrap();
    let mut found = tree(&out);
    assert_eq!(found.remove(Path::new("notes")), Some(Some(b"mine".to_vec())));
    assert!(found == tree(&folder));
}

#[test]
fn a_damaged_folder_gives_nothing_or_with_salvage_its_sound_parts() {
    let root = tempfile::tempdir().unwrap();
    let (folder, out) = (checkpoint(root.path()), root.path().join("out"));
    let mut archive = compress(&Reader::open(&folder).unwrap()).unwrap();
    let first_segment = records(&archive).into_iter().find(|record| record.1 == 5).unwrap().0;
    archive[first_segment + 100] ^= 1;
    let before = tree(root.path());
    refused(restore(&open(&archive).unwrap(), &out, false), ErrorKind::Corrupt, "one.safetensors/w");
    assert!(tree(root.path()) == before);

    for len in [archive.len(), archive.len() - 1] {
        let report = restore(&open_with(memory(&archive[..len]), "salvage").unwrap(), &out, true).unwrap();
        assert_eq!(
            report.damage.iter().filter_map(|damage| damage.tensor.as_deref()).collect::<Vec<_>>(),
            ["one.safetensors/w"]
        );
        let (mut found, mut expected) = (tree(&out), tree(&folder));
        expected.remove(Path::new("one.safetensors"));
        let loose = open(&found.remove(Path::new("salvaged.ndp")).unwrap().unwrap()).unwrap();
        assert!(found == expected);
        assert_eq!(names(&loose), ["one.safetensors/shared"]);
    }
}

#[test]
fn any_file_can_be_asked_for_as_bytes() {
    for bytes in [Vec::new(), noise(3 << 20, 5)] {
        let options = ReadOptions::default().with("format", "bytes").unwrap().with("one_pass", "true").unwrap();
        let archive =
            compress(&Reader::with_options(Input::stream(std::io::Cursor::new(bytes.clone())), &options).unwrap())
                .unwrap();
        assert!(archive.len() <= bytes.len() + bytes.len() / 1000 + 400);
        assert!(decompress(&open(&archive).unwrap()).unwrap().output.unwrap()[..] == bytes);
    }
}
