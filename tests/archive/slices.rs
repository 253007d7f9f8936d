//! Slices with steps, and what they decode.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndpress::format::{self, Rules, Slice};
use ndpress::{Array, DType, ErrorKind, Input, Order, Output, ReadOptions, Reader, TensorInfo, WriteOptions, Writer};

use crate::{assert_same, noise, open, refused, wave, written};

fn picked(array: &Array, slices: &[Slice]) -> Array {
    let pick = |view: Array, (axis, slice): (usize, &Slice)| {
        view.slice(axis as isize, slice.start, slice.count, slice.step).unwrap()
    };
    slices.iter().enumerate().fold(array.clone(), pick)
}

fn random_slices(shape: &[usize], seed: u64) -> Vec<Slice> {
    let slice = |(&size, random): (&usize, &[u8])| {
        let start = usize::from(random[0]) * size / 256;
        let step = [1, 1, 1, 2, 3, 7, 40, -1, -2, -9][usize::from(random[1]) % 10];
        let room = if step > 0 { size - start } else { start + 1 }.div_ceil(isize::unsigned_abs(step));
        Slice { start, count: (usize::from(random[2]) * room).div_ceil(200).min(room), step }
    };
    shape.iter().zip(noise(3 * shape.len(), seed).chunks(3)).map(slice).collect()
}

/// A reader, and the number of bytes that it has read since it was opened.
fn counted(file: Vec<u8>) -> (Reader, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&count);
    let input = Input::positioned(file.len() as u64, move |offset, buffer| {
        let len = std::io::Read::read(&mut &file[offset as usize..], buffer)?;
        counter.fetch_add(len, Ordering::Relaxed);
        Ok(len)
    });
    let reader = Reader::with_options(input, &ReadOptions::default()).unwrap();
    count.store(0, Ordering::Relaxed);
    (reader, count)
}

#[test]
fn slices_are_those_of_the_array() {
    let plain = wave(&[50, 37, 21]);
    for array in [plain.clone(), plain.duplicate(Order::F).unwrap()] {
        for (format, tile) in [("ndp", None), ("ndp", Some(&[8, 5, 6][..])), ("npy", None), ("safetensors", None)] {
            let file = written(format, |writer| writer.set_tile(tile).and_then(|()| writer.write("array", &array)));
            let kept = open(&file).unwrap();
            for seed in 0..60 {
                let slices = &random_slices(array.shape(), seed)[..3 - seed as usize % 5 / 4];
                for reader in [&kept, &open(&file).unwrap()] {
                    let found = reader.read_slice("array", slices).unwrap();
                    assert!(found.layout().is_dense(Order::C));
                    assert_same(&found, &picked(&array, slices));
                }
            }
        }
    }
}

#[test]
fn rows_in_order_read_each_segment_once_and_steps_pass_over_segments() {
    let array = wave(&[5000, 1024]);
    let file = written("ndp", |writer| writer.write("array", &array));
    for batch in [1, 300, 4500] {
        let (reader, count) = counted(file.clone());
        for first in (0..5000).step_by(batch) {
            let rows = [Slice::from(first..(first + batch).min(5000))];
            assert_same(&reader.read_slice(0, &rows).unwrap(), &picked(&array, &rows));
        }
        assert!(count.load(Ordering::Relaxed) < file.len() * 103 / 100, "batches of {batch}");
    }
    // 3 of the 20 segments.
    let (reader, count) = counted(file.clone());
    let rows = [Slice { start: 4000, count: 3, step: -2000 }];
    assert_same(&reader.read_slice(0, &rows).unwrap(), &picked(&array, &rows));
    assert!(count.load(Ordering::Relaxed) < file.len() / 4);
}

#[test]
fn an_uninterpreted_type_is_saved_and_sliced() {
    let bytes = Array::from_slice(&noise(300 * 500, 1), &[300, 500]).unwrap();
    let planned = [TensorInfo::planned_opaque("scales", "safetensors:F8_E8M0", 8, &[300, 500]).unwrap()];
    for format in ["ndp", "safetensors"] {
        let options = WriteOptions::default().with("format", format).unwrap();
        let writer = Writer::with_options(Output::memory(), &options).unwrap();
        let report = format::save(&planned, writer, &Rules::new(), |_| Ok(bytes.clone())).unwrap();
        let reader = open(&report.output.unwrap()).unwrap();
        assert_eq!(reader.tensors()[0].type_text.as_deref(), Some("safetensors:F8_E8M0"));
        for slices in (0..20).map(|seed| random_slices(&[300, 500], seed)) {
            let found = reader.read_slice(0, &slices).unwrap();
            assert_eq!(found.to_vec::<u8>().unwrap(), picked(&bytes, &slices).to_vec::<u8>().unwrap());
        }
    }
}

#[test]
fn bad_slices_and_unplanned_arrays_are_refused() {
    let reader = open(&written("ndp", |writer| writer.write("array", &wave(&[4, 4])))).unwrap();
    let all = Slice::from(0..4);
    refused(reader.read_slice(0, &[all; 3]), ErrorKind::InvalidArgument, "3 slices for 2 dimensions");
    refused(reader.read_slice(0, &[all, (2..5).into()]), ErrorKind::InvalidArgument, "leave dimension 1");
    refused(reader.read_slice(0, &[Slice { step: 0, ..all }]), ErrorKind::InvalidArgument, "must not be 0");

    let planned = [TensorInfo::planned("array", DType::Float32, &[2, 8]).unwrap()];
    let writer = Writer::with_options(Output::memory(), &WriteOptions::default()).unwrap();
    let outcome = format::save(&planned, writer, &Rules::new(), |_| Ok(wave(&[4, 4])));
    refused(outcome, ErrorKind::InvalidArgument, "was planned with float32 and shape [2, 8]");
}
