//! The archives in `tests/golden/`, which every later build must decode. They are never changed or removed.
//!
//! Beside each `NAME.ndp`, `NAME.txt` lists what went in: for a lossy tensor, what its release decoded.
//! `tests/peers/families.py` makes those in `references/`, which are each other's bases.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use ndpress::format::{self, Choice};
use ndpress::{
    Array, CodecKind, Coder, Context, DType, Input, Memory, Order, Output, ReadOptions, Reader, WriteOptions, Writer,
};
use sha2::{Digest, Sha256};

use crate::bounded::FLOATS;
use crate::data::{KINDS, Kind, ROW, fixed_width_types, make};
use crate::{encode, interpolation, measured, names, ready, reference, with_threads};

fn golden() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden")
}

fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn tensor_line(name: &str, array: &Array) -> String {
    let elements = match array.dtype() {
        DType::Utf8 => array.to_strings().unwrap().join("\n").into_bytes(),
        _ => array.with_bytes(Order::C, <[u8]>::to_vec).unwrap(),
    };
    let shape: Vec<_> = array.shape().iter().map(usize::to_string).collect();
    let order = if array.order() == Order::C { 'c' } else { 'f' };
    format!("{}  {name}: {} [{}] {order}\n", digest(&elements), array.dtype(), shape.join(", "))
}

fn tree_lines(root: &Path) -> String {
    let line = |entry: walkdir::DirEntry| {
        let parts: Vec<_> =
            entry.path().strip_prefix(root).unwrap().iter().map(|part| part.to_str().unwrap()).collect();
        let content = match fs::read_link(entry.path()) {
            Ok(target) => format!("-> {}", target.display()),
            Err(_) if entry.file_type().is_dir() => "folder".into(),
            Err(_) => digest(&fs::read(entry.path()).unwrap()),
        };
        format!("{content:24}  {}\n", parts.join("/"))
    };
    walkdir::WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter().map(Result::unwrap).map(line).collect()
}

fn open(context: &Context, path: &Path) -> Reader {
    let is_unfinished = path.ends_with("unfinished.ndp");
    let mut options = ReadOptions::new(context).with("salvage", &is_unfinished.to_string()).unwrap();
    if let Some(chains) = path.parent().filter(|folder| folder.ends_with("references")) {
        options = options.with("base", chains.to_str().unwrap()).unwrap();
    }
    let reader = Reader::with_options(Input::path(path), &options).unwrap();
    assert!(is_unfinished || format::verify(&reader).is_ok(), "{path:?}");
    reader
}

#[test]
fn every_golden_archive_decodes_at_every_level() {
    let files = walkdir::WalkDir::new(golden()).into_iter().map(|entry| entry.unwrap().into_path());
    let archives: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "ndp")).collect();
    assert!(archives.len() >= 5);
    for (path, cpu) in archives.iter().flat_map(|path| ["scalar", "avx2", "auto"].map(|cpu| (path, cpu))) {
        let reader = open(&Context::new().with("cpu", cpu).unwrap(), path);
        let found = if path.ends_with("folder.ndp") {
            let parent = tempfile::tempdir().unwrap();
            format::decompress(&reader, Output::path(parent.path().join("out")), &WriteOptions::default()).unwrap();
            tree_lines(&parent.path().join("out"))
        } else {
            let metadata = reader.metadata().into_iter().map(|(key, value)| format!("{key} = {value}\n"));
            let tensors =
                reader.tensors().iter().map(|info| tensor_line(&info.name, &reader.read(&info.name).unwrap()));
            metadata.chain(tensors).collect()
        };
        let expected = fs::read_to_string(path.with_extension("txt")).unwrap();
        assert_eq!(found.lines().collect::<Vec<_>>(), expected.lines().collect::<Vec<_>>(), "{path:?}, {cpu}");
    }
}

#[test]
fn the_golden_archives_have_every_codec_and_stage() {
    let (mut codecs, mut stages) = (BTreeSet::new(), BTreeSet::new());
    for release in golden().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let files = ["codecs.ndp", "stages.ndp", "interpolation.ndp", "measured.ndp"].map(|file| release.join(file));
        for reader in files.iter().filter(|file| file.exists()).map(|file| Reader::open(file).unwrap()) {
            for index in 0..reader.tensors().len() {
                let array = reader.read_compressed(index).unwrap();
                let stored = array.compressed().unwrap();
                if ["EXACT", "BOUNDED"].contains(&stored.descriptor().codec.as_str()) {
                    reference::decode(array.dtype(), stored.payload(), &mut stages);
                }
                codecs.insert(stored.descriptor().codec.clone());
            }
        }
    }
    assert_eq!(codecs, names().collect());
    assert_eq!(stages, BTreeSet::from(reference::STAGES));
}

/// A golden archive and its listing, as they are made.
struct Making {
    path: PathBuf,
    writer: Writer,
    listing: String,
}

impl Making {
    fn new(path: PathBuf) -> Self {
        Self { writer: Writer::create(&path).unwrap(), path, listing: String::new() }
    }

    fn add(&mut self, name: &str, codec: &str, array: &Array) {
        self.add_coded(name, &ready(with_threads(codec, 1)), array);
    }

    fn add_coded(&mut self, name: &str, coder: &Coder, array: &Array) {
        let expected = if coder.kind() == CodecKind::Lossy { &coder.compress(array).unwrap() } else { array };
        self.listing += &tensor_line(name, expected);
        self.writer.set_codec(Some(coder)).unwrap();
        self.writer.write(name, array).unwrap();
    }

    fn finish(self) {
        self.writer.finish().unwrap();
        fs::write(self.path.with_extension("txt"), self.listing).unwrap();
    }
}

fn array(kind: Kind, dtype: DType, shape: &[usize], order: Order) -> Array {
    Array::from_memory(dtype, shape, order, Memory::from_vec(make(kind, dtype, shape.iter().product(), 4))).unwrap()
}

fn make_codecs(mut making: Making) {
    for codec in names() {
        for dtype in fixed_width_types().filter(|&dtype| with_threads(&codec, 1).accepts(dtype)) {
            if dtype != DType::Bool {
                making.add(&format!("{codec} {dtype}"), &codec, &array(Kind::Weights, dtype, &[5, 9], Order::C));
            }
        }
    }
    making.finish();
}

/// For each stage and width, the sample with the smallest payload that has both.
fn make_stages(mut making: Making) {
    use DType::*;
    let mut smallest = BTreeMap::new();
    let exact = [UInt8, Int16, BFloat16, Float32, Int32, Int64, Float64].map(|dtype| ("EXACT", dtype));
    for (codec, dtype) in exact.into_iter().chain([Float16, BFloat16, Float32, Float64].map(|dtype| ("BOUNDED", dtype)))
    {
        for (kind, rows) in KINDS.into_iter().flat_map(|kind| [1, 6, 40, 160, 1400].map(|rows| (kind, rows))) {
            let (coder, mut met) = (ready(with_threads(codec, 1)), BTreeSet::new());
            let payload = encode(&coder, dtype, &[rows, ROW], &make(kind, dtype, rows * ROW, 4));
            reference::decode(dtype, &payload, &mut met);
            let sample = (payload.len(), format!("{codec} {dtype} {kind:?} {rows}"), (codec, dtype, kind, rows));
            for stage in met {
                let known = smallest.entry((stage, codec, dtype.size())).or_insert_with(|| sample.clone());
                if sample.0 < known.0 {
                    *known = sample.clone();
                }
            }
        }
    }
    let small_or_only = |((stage, codec, _), (len, ..)): &(&(&str, &str, _), &(usize, _, _))| {
        let rivals = smallest.iter().filter(|((other, by, _), _)| other == stage && by == codec);
        *len < 8000 || *codec == "EXACT" && rivals.map(|(_, sample)| sample.0).min() == Some(*len)
    };
    let chosen: BTreeMap<_, _> = smallest.iter().filter(small_or_only).map(|(_, (_, name, how))| (name, how)).collect();
    for (name, &(codec, dtype, kind, rows)) in chosen {
        making.add(name, codec, &array(kind, dtype, &[rows, ROW], Order::C));
    }
    making.add("two Huffman blocks", "EXACT", &array(Kind::Skewed, UInt8, &[66_000], Order::C));
    making.finish();
}

fn make_interpolation(mut making: Making) {
    for dtype in FLOATS {
        for (index, (coder, shape, elements)) in interpolation::cases(dtype).into_iter().enumerate() {
            let array = Array::from_memory(dtype, &shape, Order::C, Memory::from_vec(elements)).unwrap();
            making.add_coded(&format!("{dtype} {index}"), &coder, &array);
        }
    }
    making.finish();
}

fn make_measured(mut making: Making) {
    for measured::Case { name, dtype, shape, elements } in measured::small_cases() {
        making.add(&name, "EXACT", &Array::from_memory(dtype, &shape, Order::C, Memory::from_vec(elements)).unwrap());
    }
    making.finish();
}

fn make_layouts(mut making: Making) {
    making.writer.set_metadata("größe", "klein").unwrap();
    making.listing += "größe = klein\n";
    making.add("scalar", "EXACT", &array(Kind::Weights, DType::Float64, &[], Order::C));
    making.add("empty", "EXACT", &array(Kind::Weights, DType::Int32, &[3, 0, 2], Order::C));
    making.add("Fortran", "EXACT", &array(Kind::Weights, DType::Float32, &[7, 5], Order::F));
    making.add("flags", "EXACT", &array(Kind::Constant, DType::UInt8, &[9], Order::C).to_dtype(DType::Bool).unwrap());
    making.add("strings", "EXACT", &Array::from_strings(&["", "naïve", "a\0b", "日本"], &[2, 2]).unwrap());
    making.add("segments", "EXACT", &array(Kind::Curve, DType::Int64, &[300_000], Order::C));
    let compressed = with_threads("Q8_0", 1).compress(&array(Kind::Weights, DType::Float32, &[70], Order::C));
    making.add("written compressed", "EXACT", &compressed.unwrap());
    making.writer.set_tile(Some(&[4, 3, 16])).unwrap();
    making.add("tiles", "EXACT", &array(Kind::Field, DType::Int16, &[6, 5, 20], Order::C));
    making.finish();
}

/// What is on the disk when a writer is killed after a flush.
fn make_unfinished(path: &Path) {
    let (scratch, step) = (tempfile::tempdir().unwrap(), array(Kind::Field, DType::Float32, &[2, ROW], Order::C));
    let (live, options) = (scratch.path().join("live.ndp"), WriteOptions::default().with("append", "true").unwrap());
    let mut writer = Writer::with_options(Output::path(&live), &options).unwrap();
    writer.write("step", &step).and_then(|()| writer.flush()).unwrap();
    fs::copy(live, path).unwrap();
    fs::write(path.with_extension("txt"), tensor_line("step", &step)).unwrap();
}

/// A folder with a file of each format that is restored byte for byte.
fn make_folder(path: &Path) {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("sub/empty")).unwrap();
    fs::write(root.path().join("sub/notes.txt"), "no tensors\n".repeat(9)).unwrap();
    for file in ["model.safetensors", "array.npy", "arrays.npz", "nd4j.bin", "graph.fb"] {
        let mut writer = Writer::create(root.path().join(file)).unwrap();
        writer.write("array", &array(Kind::Weights, DType::Float32, &[6, 11], Order::F)).unwrap();
        writer.finish().unwrap();
    }
    format::compress(&Reader::open(root.path()).unwrap(), Writer::create(path).unwrap(), |_| Choice::Keep).unwrap();
    fs::write(path.with_extension("txt"), tree_lines(root.path())).unwrap();
}

#[test]
#[ignore = "adds this version's archives, which a release does if it has a new codec, stage or record"]
fn make_golden_archives() {
    let folder = golden().join(env!("CARGO_PKG_VERSION"));
    fs::create_dir(&folder).unwrap();
    make_codecs(Making::new(folder.join("codecs.ndp")));
    make_stages(Making::new(folder.join("stages.ndp")));
    make_interpolation(Making::new(folder.join("interpolation.ndp")));
    make_measured(Making::new(folder.join("measured.ndp")));
    make_layouts(Making::new(folder.join("layouts.ndp")));
    make_unfinished(&folder.join("unfinished.ndp"));
    make_folder(&folder.join("folder.ndp"));
}
