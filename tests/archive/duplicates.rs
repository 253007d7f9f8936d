//! What one archive has several times is stored once.

use std::fs;
use std::path::Path;

use ndpress::format::{self, Report, Task};
use ndpress::{Array, Context, DType, ErrorKind, Input, Output, Reader, WriteOptions, Writer};

use crate::crafted::replaced;
use crate::family::*;
use crate::{assert_same, codec, memory, noise, open, open_with, records, refused, trickle};

fn deduplicating() -> WriteOptions {
    WriteOptions::default().with("deduplicate", "true").unwrap()
}

fn stored_len(reader: &Reader, name: &str) -> u64 {
    reader.tensors()[reader.find(name).unwrap()].stored_len
}

fn tied(rows: usize) -> Model {
    let embedding = weights(&[rows, 100], 1);
    let reshaped = Array::from_slice(&embedding.to_vec::<f32>().unwrap(), &[50, 2, rows]).unwrap();
    let arrays = [embedding.clone(), weights(&[rows, 100], 2), embedding, reshaped];
    ["embedding", "other", "head", "reshaped"].map(str::to_owned).into_iter().zip(arrays).collect()
}

/// Compresses the folder `root`, and checks that it comes back from a pipe.
fn round_trip(root: &Path, task: &Task) -> (Vec<u8>, Report) {
    let scratch = tempfile::tempdir().unwrap();
    let (archive, out) = (scratch.path().join("a.ndp"), scratch.path().join("out"));
    let report = task.compress(Input::path(root), Output::path(&archive)).unwrap();
    let archive = fs::read(archive).unwrap();
    Task::new(Context::global()).decompress(trickle(&archive), Output::path(&out)).unwrap();
    for entry in root.read_dir().unwrap().map(Result::unwrap) {
        assert!(fs::read(entry.path()).unwrap() == fs::read(out.join(entry.file_name())).unwrap(), "{entry:?}");
    }
    (archive, report)
}

#[test]
fn a_writer_stores_identical_tensors_once_when_asked() {
    let model = tied(6000);
    assert!(open(&stored_as(&model, "ndp")).unwrap().tensors().iter().all(|tensor| tensor.dependency.is_none()));
    let archive = stored(&model, &deduplicating());
    for reader in [open(&archive).unwrap(), open_with(trickle(&archive), "one_pass").unwrap()] {
        assert_holds(&reader, &model);
        assert_eq!([stored_len(&reader, "head"), stored_len(&reader, "reshaped")], [0, 0]);
        assert_eq!(reader.tensors()[3].dependency.as_ref().unwrap().tensor, "embedding");
        assert_same(
            &reader.read_box("reshaped", &[20, 0, 0], &[9, 2, 6000]).unwrap(),
            &model[3].1.slice(0, 20, 9, 1).unwrap(),
        );
        assert_same(&reader.read_compressed("head").unwrap(), &model[0].1);
        assert_eq!(format::verify(&reader).unwrap().shared_len, 4_800_000);
    }
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::with_options(Output::path(folder.path().join("a.ndp")), &deduplicating()).unwrap();
    model.iter().for_each(|(name, array)| writer.write(name, array).unwrap());
    writer.finish().unwrap();
    assert!(fs::read(folder.path().join("a.ndp")).unwrap() == archive);
}

#[test]
fn tensors_that_differ_only_far_from_their_start_stay_apart() {
    let first = weights(&[600_000], 1);
    let mut values = first.to_vec::<f32>().unwrap();
    values[599_990] += 1.0;
    let second = Array::from_slice(&values, &[600_000]).unwrap();
    let model: Model = ["a", "b", "c"].map(str::to_owned).into_iter().zip([first.clone(), first, second]).collect();
    for name in ["EXACT", "NOOP", "BFLOAT16", "BOUNDED"] {
        let with_codec = |writer: &mut Writer| writer.set_codec(Some(&codec(name))).unwrap();
        let plain = open(&stored_after(&model, &WriteOptions::default(), with_codec)).unwrap();
        let shared = open(&stored_after(&model, &deduplicating(), with_codec)).unwrap();
        assert!(stored_len(&shared, "b") == 0 && stored_len(&shared, "c") > 0, "{name}");
        assert_same(&shared.read("b").unwrap(), &plain.read("b").unwrap());
        let changed = shared.read("c").unwrap().to_vec::<f32>().unwrap()[599_990];
        assert!((changed - values[599_990]).abs() <= 0.01, "{name}");
    }
}

#[test]
fn a_folder_has_each_file_and_tensor_once_and_later_checkpoints_as_differences() {
    let (root, first) = (tempfile::tempdir().unwrap(), model(3000, 1));
    let blob = noise((1 << 20) + 100, 3);
    fs::write(root.path().join("1.safetensors"), stored_as(&first, "safetensors")).unwrap();
    fs::write(root.path().join("blob"), &blob).unwrap();
    let task = Task::new(Context::global());
    let (alone, _) = round_trip(root.path(), &task);
    assert!(records(&alone).iter().all(|&(_, kind, _)| kind <= 10));

    fs::write(root.path().join("1.twin.npz"), stored_as(&first, "npz")).unwrap();
    fs::write(root.path().join("copy of blob"), &blob).unwrap();
    let (with_copies, report) = round_trip(root.path(), &task);
    assert!(with_copies.len() < alone.len() + 3000 && report.shared_len == 2_400_000);

    let second = stored_as(&trained(&first, 2), "safetensors");
    fs::write(root.path().join("2.safetensors"), &second).unwrap();
    let (archive, _) = round_trip(root.path(), &task);
    assert!(archive.len() < with_copies.len() + second.len() / 4);
    let serial = Task::new(&Context::new().with("threads", "1").unwrap());
    assert!(round_trip(root.path(), &serial).0 == archive);

    let rebased = task.rebase(memory(&archive), Output::memory()).unwrap().output.unwrap();
    assert!(rebased[..] == archive);
    let reader = open(&archive).unwrap();
    assert!(reader.read_member("2.safetensors").unwrap()[..] == second);
    assert!(reader.read_member("copy of blob").unwrap()[..] == blob);

    let compatible = Task::new(&Context::new().with("compatible", "0.1").unwrap());
    for task in [compatible, task.with("deduplicate", "false").unwrap()] {
        let (archive, report) = round_trip(root.path(), &task);
        assert!(report.shared_len == 0 && records(&archive).iter().all(|&(_, kind, _)| kind <= 10));
    }
}

#[cfg(unix)]
#[test]
fn hard_links_are_stored_once_also_in_a_stream() {
    let root = tempfile::tempdir().unwrap();
    let with_payload = vec![("array".to_owned(), codec("FLOAT16").compress(&weights(&[9000], 1)).unwrap())];
    let files = [stored_as(&model(3000, 1), "npz"), stored_as(&with_payload, "nd4j"), noise(3 << 19, 1)];
    files.iter().enumerate().for_each(|(at, file)| fs::write(root.path().join(format!("a{at}")), file).unwrap());
    let task = Task::new(Context::global());
    let once = round_trip(root.path(), &task).0;
    for at in 0..files.len() {
        fs::hard_link(root.path().join(format!("a{at}")), root.path().join(format!("b{at}"))).unwrap();
    }
    let twice = round_trip(root.path(), &task).0;
    assert!(twice.len() < once.len() + 2000);
    assert!(task.compress(Input::path(root.path()), Output::memory()).unwrap().output.unwrap()[..] == twice);
    assert_same(&open(&twice).unwrap().read("b1/array").unwrap(), &with_payload[0].1);

    // Two names for one file may get different codecs.
    let lossy =
        task.with("rule", "b0/*=BFLOAT16").unwrap().compress(Input::path(root.path()), Output::memory()).unwrap();
    let reader = open(&lossy.output.unwrap()).unwrap();
    let exact = reader.read("a0/trained").unwrap();
    assert_same(&exact, &model(3000, 1)[0].1);
    let rounded = exact.to_dtype(DType::BFloat16).unwrap().to_dtype(DType::Float32).unwrap();
    assert_same(&reader.read("b0/trained").unwrap(), &rounded);
}

#[test]
fn a_tensor_is_lost_with_the_one_that_it_refers_to() {
    let mut archive = stored(&tied(20), &deduplicating());
    let (start, ..) = records(&archive).into_iter().find(|&(_, kind, _)| kind == 5).unwrap();
    archive[start + 9] ^= 1;
    refused(open(&archive).unwrap().read("head"), ErrorKind::Corrupt, "damaged");
    for len in [archive.len(), archive.len() - 1] {
        let reader = open_with(memory(&archive[..len]), "salvage").unwrap();
        let lost: Vec<_> = reader.damage().iter().filter_map(|damage| damage.tensor.as_deref()).collect();
        assert_eq!(lost, ["embedding", "head", "reshaped"]);
        assert_holds(&reader, &tied(20)[1..2].to_vec());
    }
}

#[test]
fn a_reference_leads_only_back_and_only_to_segments() {
    let model: Model = [("a", 1), ("same as a", 1), ("b", 2), ("same as b", 2)]
        .map(|(name, seed)| (name.to_owned(), weights(&[2000], seed)))
        .into();
    let archive = stored(&model, &deduplicating());
    let ends: Vec<_> =
        records(&archive).into_iter().filter(|&(_, kind, _)| kind == 4).map(|(start, _, len)| start + len).collect();
    for (from, to, name, words) in
        [(0, 1, "same as a", "lost"), (0, 2, "same as a", "lost"), (2, 1, "same as b", "no segments")]
    {
        let edited = replaced(&archive, &ends[from].to_le_bytes(), &ends[to].to_le_bytes());
        // Without its end, the records count and not the index.
        let salvaged = open_with(memory(&edited[..edited.len() - 1]), "salvage").unwrap();
        refused(salvaged.read(name), ErrorKind::Corrupt, words);
    }
}

#[test]
fn under_compatible_no_payload_of_a_later_stage_is_passed_on() {
    let array = crate::wave(&[60, 70]);
    let later = stored_after(&vec![("a".to_owned(), array.clone())], &WriteOptions::default(), |writer| {
        writer.write("compressed", &codec("BITROUND").compress(&array).unwrap()).unwrap();
        writer.write("cast", &codec("FLOAT16").compress(&array).unwrap()).unwrap();
        writer.set_codec(Some(&codec("BOUNDED"))).unwrap();
    });
    let task = Task::new(&Context::new().with("compatible", "0.1").unwrap()).with("format", "ndp").unwrap();
    let converted = open(&task.convert(memory(&later), Output::memory()).unwrap().output.unwrap()).unwrap();
    let codecs: Vec<_> =
        converted.tensors().iter().map(|tensor| tensor.codec.as_ref().unwrap().name.as_str()).collect();
    assert_eq!(codecs, ["EXACT", "FLOAT16", "EXACT"]);
    (0..3).for_each(|index| assert_same(&converted.read(index).unwrap(), &open(&later).unwrap().read(index).unwrap()));
}

#[test]
fn a_tensor_that_is_the_same_as_one_of_another_codec_is_converted_with_its_values() {
    let array = crate::wave(&[60, 70]);
    let through = |name: &str, array: &Array| {
        Array::from_slice(&codec(name).compress(array).unwrap().to_vec::<f32>().unwrap(), &[60, 70]).unwrap()
    };
    for (first, second) in [("NOOP", "EXACT"), ("GZIP", "BITROUND"), ("BOUNDED", "EXACT"), ("EXACT", "BOUNDED")] {
        let held = through(second, &through(first, &array));
        let archive = stored_after(&vec![("b".to_owned(), held.clone())], &deduplicating(), |writer| {
            writer.set_codec(Some(&codec(first))).unwrap();
            writer.write("a", &held).unwrap();
            writer.set_codec(Some(&codec(second))).unwrap();
        });
        let reader = open(&archive).unwrap();
        assert_eq!(stored_len(&reader, "b"), 0, "{first} {second}");
        let task = Task::new(Context::global()).with("format", "ndp").unwrap();
        let converted = open(&task.convert(memory(&archive), Output::memory()).unwrap().output.unwrap()).unwrap();
        assert_same(&converted.read("b").unwrap(), &reader.read("b").unwrap());
    }
}

#[test]
fn arrays_that_come_compressed_are_stored_once_too() {
    let mut values = weights(&[90_000], 1).to_vec::<f32>().unwrap();
    let compressed =
        |values: &[f32]| codec("FLOAT16").compress(&Array::from_slice(values, &[90_000]).unwrap()).unwrap();
    let first = compressed(&values);
    values[89_999] += 1.0;
    let model: Model =
        ["a", "b", "c"].map(str::to_owned).into_iter().zip([first.clone(), first, compressed(&values)]).collect();
    let reader = open(&stored(&model, &deduplicating())).unwrap();
    assert_holds(&reader, &model);
    assert_eq!(["a", "b", "c"].map(|name| stored_len(&reader, name)), [180_000, 0, 180_000]);

    let root = tempfile::tempdir().unwrap();
    for tensor in &model {
        fs::write(root.path().join(&tensor.0), stored_as(&vec![tensor.clone()], "nd4j")).unwrap();
    }
    assert_eq!(round_trip(root.path(), &Task::new(Context::global())).1.shared_len, 360_000);
}

/// The full name of the tensor that each depends on, in the order of the archive.
fn referents(archive: &[u8]) -> Vec<(String, Option<String>)> {
    let reader = open(archive).unwrap();
    reader.tensors().iter().map(|tensor| (tensor.full_name(), tensor.dependency.clone().map(|it| it.tensor))).collect()
}

#[test]
fn each_checkpoint_is_stored_against_the_step_before_however_many_tensors_are_named_alike() {
    const MANY: u64 = 10;
    let (root, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let layers = |rank| (0..MANY).map(move |at| (format!("layer_{at}/q/kernel"), weights(&[600], rank * MANY + at)));
    let mut ranks: Vec<Model> = (0..MANY).map(|rank| layers(rank).collect()).collect();
    for step in [8, 9, 10] {
        fs::create_dir_all(root.path().join(format!("run/step-{step}"))).unwrap();
        for (rank, model) in ranks.iter_mut().enumerate() {
            *model = trained(&trained(model, 1), 1);
            fs::write(root.path().join(format!("run/step-{step}/{rank}.st")), stored_as(model, "safetensors")).unwrap();
        }
    }
    // A folder of steps as the base.
    let (run, last) = (root.path().join("run"), scratch.path().join("step-10"));
    fs::rename(run.join("step-10"), &last).unwrap();
    let task = Task::new(Context::global()).with("base", run.to_str().unwrap()).unwrap();
    let found = referents(&task.compress(Input::path(&last), Output::memory()).unwrap().output.unwrap());
    assert!(
        found.len() == 100 && found.iter().all(|(name, base)| *base == Some(format!("step-9/{name}"))),
        "{found:?}"
    );
    fs::rename(last, run.join("step-10")).unwrap();

    // The second name of a file comes first among the steps.
    fs::write(run.join("step-10/notes"), noise(5000, 1)).unwrap();
    fs::hard_link(run.join("step-10/notes"), run.join("step-8/notes")).unwrap();
    let (archive, task) = (scratch.path().join("run.ndp"), Task::new(Context::global()));
    task.with("remove_input", "true").unwrap().compress(Input::path(&run), Output::path(&archive)).unwrap();
    let found = referents(&fs::read(archive).unwrap());
    assert!(!run.exists() && found[..100].iter().all(|(name, base)| name.starts_with("step-8/") && base.is_none()));
    assert!(found.iter().zip(&found[100..]).all(|(before, (_, base))| base.as_ref() == Some(&before.0)), "{found:?}");
}

#[test]
fn files_that_are_no_series_keep_the_order_of_their_names() {
    let root = tempfile::tempdir().unwrap();
    for seed in [9, 10] {
        let file = stored_as(&vec![("array".to_owned(), weights(&[5000], seed))], "npy");
        fs::write(root.path().join(format!("{seed}.npy")), file).unwrap();
    }
    let found = referents(&round_trip(root.path(), &Task::new(Context::global())).0);
    assert_eq!(found, [("10.npy/array".to_owned(), None), ("9.npy/array".to_owned(), None)]);
}
