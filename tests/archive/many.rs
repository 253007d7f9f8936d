//! Writing and reading many tensors in one call.

use std::fs;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use ndpress::format::{self, Progress, Rules, TensorInfo};
use ndpress::{Array, Context, DType, ErrorKind, Input, Order, Output, ReadOptions, Reader, WriteOptions, Writer};

use crate::{assert_same, codec, memory, names, open, records, refused, wave, written};

/// One array of each kind that takes another way through a writer or a reader.
fn assorted() -> Vec<(&'static str, Array)> {
    let large = wave(&[900, 1000]);
    vec![
        ("large", large.clone()),
        ("scalar", wave(&[])),
        ("empty", wave(&[0, 3])),
        ("medium", wave(&[300, 700])),
        ("rows", large.slice(0, 100, 400, 1).unwrap()),
        ("strided", large.slice(1, 1, 300, 3).unwrap()),
        ("fortran", wave(&[200, 300]).duplicate(Order::F).unwrap()),
        ("packed", codec("GZIP").compress(&wave(&[5000])).unwrap()),
        ("again", large),
        ("doubles", wave(&[70_001]).to_dtype(DType::Float64).unwrap()),
    ]
}

fn borrowed<'a>(tensors: &'a [(&'static str, Array)]) -> Vec<(&'static str, &'a Array)> {
    tensors.iter().map(|(name, array)| (*name, array)).collect()
}

fn threads(count: &str) -> Context {
    Context::new().with("threads", count).unwrap()
}

/// An observer that notes all that it is told.
fn noting() -> (Arc<Mutex<Vec<Progress>>>, impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) {
    let notes = Arc::new(Mutex::new(Vec::new()));
    let kept = Arc::clone(&notes);
    (notes, move |progress| {
        kept.lock().unwrap().push(progress);
        ControlFlow::Continue(())
    })
}

#[track_caller]
fn assert_counts_up_to(notes: &Mutex<Vec<Progress>>, tensors: &[(&str, Array)]) {
    let total: u64 = tensors.iter().map(|(_, array)| array.byte_len().unwrap() as u64).sum();
    let notes = std::mem::take(&mut *notes.lock().unwrap());
    assert!(notes.is_sorted_by_key(|note| note.done) && notes.iter().all(|note| note.total == Some(total)));
    assert_eq!(notes.last().unwrap().done, total);
}

#[test]
fn writing_many_gives_the_file_of_writing_each() {
    let mut tensors = assorted();
    tensors.insert(4, ("text", Array::from_strings(&["a", "bc"], &[2]).unwrap()));
    type Setup = fn(&mut Writer) -> ndpress::Result<()>;
    let setups: [(&str, Setup); 4] = [
        ("ndp", |_| Ok(())),
        ("ndp", |writer| writer.set_codec(Some(&codec("BFLOAT16")))),
        ("ndp", |writer| writer.set_tile(Some(&[128, 200]))),
        ("npz", |_| Ok(())),
    ];
    for (format, set_up) in setups {
        let expected = written(format, |writer| {
            set_up(writer)?;
            tensors.iter().try_for_each(|(name, array)| writer.write(name, array))
        });
        for count in ["1", "3"] {
            let (notes, observer) = noting();
            let options = WriteOptions::new(&threads(count)).with("format", format).unwrap().with_progress(observer);
            let mut writer = Writer::with_options(Output::memory(), &options).unwrap();
            set_up(&mut writer).unwrap();
            writer.write_many(&borrowed(&tensors)).unwrap();
            assert!(writer.finish().unwrap().unwrap()[..] == expected, "{format} on {count} threads");
            assert_counts_up_to(&notes, &tensors);
        }
    }
}

#[test]
fn saving_gives_the_file_of_writing_each_and_reports_on_every_tensor() {
    let mut tensors = assorted();
    tensors.retain(|(name, _)| !matches!(*name, "fortran" | "packed"));
    let plan = |(name, array): &(&str, Array)| TensorInfo::planned(name, array.dtype(), array.shape()).unwrap();
    let planned: Vec<_> = tensors.iter().map(plan).collect();
    let options = WriteOptions::new(&threads("3")).with("deduplicate", "true").unwrap();
    let mut each = Writer::with_options(Output::memory(), &options).unwrap();
    tensors.iter().for_each(|(name, array)| each.write(name, &array.duplicate(Order::C).unwrap()).unwrap());

    let (notes, observer) = noting();
    let writer = Writer::with_options(Output::memory(), &options.with_progress(observer)).unwrap();
    let report = format::save(&planned, writer, &Rules::new(), |at| Ok(tensors[at].1.clone())).unwrap();
    assert!(report.output.unwrap()[..] == each.finish().unwrap().unwrap()[..]);
    assert!(report.tensors.iter().map(|tensor| &tensor.info.name).eq(planned.iter().map(|info| &info.name)));
    assert_eq!(report.shared_len, 900 * 1000 * 4, "the large tensor comes twice");
    assert_counts_up_to(&notes, &tensors);
}

#[cfg(unix)]
#[test]
fn a_file_keeps_no_blocks_beyond_its_end() {
    use std::os::unix::fs::MetadataExt;

    let (folder, array) = (tempfile::tempdir().unwrap(), wave(&[1_000_000]));
    let path = folder.path().join("large.ndp");
    let spare_len = || path.metadata().map(|file| (file.blocks() * 512).saturating_sub(file.len())).unwrap();
    let mut writer = Writer::create(&path).unwrap();
    writer.write_many(&[("a", &array), ("b", &array), ("c", &array)]).unwrap();
    writer.flush().unwrap();
    assert!(spare_len() < 1 << 20);
    writer.write("d", &array).unwrap();
    writer.finish().unwrap();
    assert!(spare_len() < 1 << 20);
    Reader::open(&path).unwrap().read_many(0..4).unwrap().iter().for_each(|found| assert_same(found, &array));
}

#[test]
fn a_refused_name_or_type_leaves_the_writer_as_it_was() {
    let (one, text) = (wave(&[1]), Array::from_strings(&["a"], &[1]).unwrap());
    let file = written("safetensors", |writer| {
        writer.write("old", &one)?;
        refused(writer.write_many(&[("a", &one), ("old", &one)]), ErrorKind::InvalidArgument, "\"old\"");
        refused(writer.write_many(&[("a", &one), ("a", &one)]), ErrorKind::InvalidArgument, "\"a\"");
        refused(writer.write_many(&[("a", &one), ("text", &text)]), ErrorKind::Unsupported, "\"text\"");
        writer.write_many(&[])
    });
    assert_eq!(names(&open(&file).unwrap()), ["old"]);
}

#[test]
fn reading_many_gives_what_went_in() {
    let (tensors, folder) = (assorted(), tempfile::tempdir().unwrap());
    for format in ["ndp", "safetensors", "npz", "binaryserde"] {
        let path = folder.path().join(format);
        fs::write(&path, written(format, |writer| writer.write_many(&borrowed(&tensors)))).unwrap();
        let (notes, observer) = noting();
        let options = ReadOptions::new(&threads("3")).with("format", format).unwrap().with_progress(observer);
        let reader = Reader::with_options(Input::path(&path), &options).unwrap();
        // BinarySerde has no names.
        let index = |at: usize| reader.find(tensors[at].0).unwrap_or(at);
        let backwards = || (0..tensors.len()).rev();

        let arrays = reader.read_many(backwards().map(index)).unwrap();
        assert_counts_up_to(&notes, &tensors);
        for (array, at) in arrays.into_iter().zip(backwards()) {
            assert_eq!(array.is_compressed(), tensors[at].0 == "packed" && matches!(format, "ndp" | "binaryserde"));
            assert!(array.buffer().is_writable());
            assert_same(&array, &tensors[at].1);
        }
        for order in [Order::C, Order::F] {
            let mut rooms: Vec<_> = tensors.iter().map(|(_, array)| vec![7; array.byte_len().unwrap() + 1]).collect();
            let targets = rooms.iter_mut().enumerate().map(|(at, room)| (index(at), &mut room[..]));
            reader.read_many_into(targets, order).unwrap();
            for (room, (name, array)) in rooms.iter().zip(&tensors) {
                assert!(array.with_bytes(order, |bytes| *room == [bytes, &[7]].concat()).unwrap(), "{format}: {name}");
            }
        }
    }
}

#[test]
fn arrays_that_were_read_together_are_freed_apart() {
    let tensors: Vec<_> = (0..12).map(|at| wave(&[100_000 + at])).collect();
    let file =
        written("safetensors", |writer| (10..).zip(&tensors).try_for_each(|(at, t)| writer.write(&at.to_string(), t)));
    let arrays = open(&file).unwrap().read_many(0..tensors.len()).unwrap();
    let kept: Vec<_> = arrays.into_iter().zip(&tensors).skip(1).step_by(2).collect();
    kept.iter().for_each(|(found, expected)| assert_same(found, expected));
}

#[test]
fn a_failure_names_its_own_tensor() {
    let tensors: Vec<_> =
        ["a", "b", "c", "d", "e"].into_iter().zip(0..).map(|(name, at)| (name, wave(&[500_000 + at]))).collect();
    let mut archive = written("ndp", |writer| writer.write_many(&borrowed(&tensors)));
    let first_segment = records(&archive).into_iter().find(|record| record.1 == 5).unwrap().0;
    archive[first_segment] ^= 1;
    let reader = Reader::with_options(memory(&archive), &ReadOptions::new(&threads("2"))).unwrap();
    let error = reader.read_many(0..5).unwrap_err();
    assert!(error.to_string().starts_with("tensor \"a\": the record"), "{error}");
    assert_eq!(reader.read_many(1..5).unwrap().len(), 4);
    refused(reader.read_many(["b", "z"]), ErrorKind::NotFound, "\"z\"");

    let (mut enough, mut short) = (vec![7; 2_000_004], vec![7; 8]);
    let outcome = reader.read_many_into([("b", &mut enough[..]), ("c", &mut short[..])], Order::C);
    refused(outcome, ErrorKind::TooSmall, "\"c\"");
    assert!(enough.iter().all(|&byte| byte == 7));

    let strict = ReadOptions::new(&Context::new().with("max_bytes", "3M").unwrap());
    refused(Reader::with_options(memory(&archive), &strict).unwrap().read_many(1..3), ErrorKind::Limit, "max_bytes");
}

#[test]
fn a_callback_of_the_input_stays_on_the_calling_thread() {
    let tensors = assorted();
    for format in ["ndp", "safetensors"] {
        let file = written(format, |writer| writer.write_many(&borrowed(&tensors)));
        let caller = std::thread::current().id();
        let input = Input::positioned(file.len() as u64, move |offset, buffer| {
            assert_eq!(std::thread::current().id(), caller);
            std::io::Read::read(&mut &file[offset as usize..], buffer)
        });
        let reader = Reader::with_options(input, &ReadOptions::new(&threads("3"))).unwrap();
        assert_same(&reader.read_many(["large", "medium"]).unwrap()[0], &tensors[0].1);
    }
}
