//! The archive, the reader and the writer.

mod append;
mod bases;
mod changing;
mod comparing;
mod crafted;
mod damage;
mod duplicates;
mod family;
mod hostile;
mod long;
mod many;
mod models;
mod reading;
mod remote;
mod rounding;
mod sharing;
mod slices;
mod state;
mod tasks;
mod writing;

use std::fmt::Debug;
use std::io::{self, Read};

use ndpress::format::{self, Choice, Report};
use ndpress::{Array, Context, ErrorKind, Input, Memory, Output, ReadOptions, Reader, WriteOptions, Writer};

#[track_caller]
fn refused<T: Debug>(outcome: ndpress::Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[track_caller]
fn assert_same(found: &Array, expected: &Array) {
    let bytes = |array: &Array| array.with_bytes(ndpress::Order::C, <[u8]>::to_vec).unwrap();
    assert_eq!((found.dtype(), found.shape()), (expected.dtype(), expected.shape()));
    assert!(bytes(found) == bytes(expected), "the elements differ");
}

fn noise(len: usize, seed: u64) -> Vec<u8> {
    let step =
        |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407));
    std::iter::successors(Some(seed), step).skip(2).map(|state| (state >> 56) as u8).take(len).collect()
}

/// Floats that are all different, and that every lossy codec takes.
fn wave(shape: &[usize]) -> Array {
    let values: Vec<f32> =
        (0..shape.iter().product()).map(|at: usize| (at as f32 * 0.013).sin() * 3.0 + at as f32 * 1e-6).collect();
    Array::from_slice(&values, shape).unwrap()
}

fn written(format: &str, write: impl FnOnce(&mut Writer) -> ndpress::Result<()>) -> Vec<u8> {
    let mut writer =
        Writer::with_options(Output::memory(), &WriteOptions::default().with("format", format).unwrap()).unwrap();
    write(&mut writer).unwrap();
    writer.finish().unwrap().unwrap().to_vec()
}

fn memory(bytes: &[u8]) -> Input {
    Input::memory(Memory::copy_of(bytes).unwrap())
}

/// A stream that gives a few bytes at a time, as a pipe may.
fn trickle(bytes: &[u8]) -> Input {
    struct Trickle(io::Cursor<Vec<u8>>);
    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let most = buffer.len().min(3 + self.0.position() as usize / 2);
            self.0.read(&mut buffer[..most])
        }
    }
    Input::stream(Trickle(io::Cursor::new(bytes.to_vec())))
}

fn open_with(input: Input, option: &str) -> ndpress::Result<Reader> {
    Reader::with_options(input, &ReadOptions::default().with(option, "true")?)
}

fn open(bytes: &[u8]) -> ndpress::Result<Reader> {
    Reader::with_options(memory(bytes), &ReadOptions::default())
}

fn compress(reader: &Reader) -> ndpress::Result<Vec<u8>> {
    let writer = Writer::with_options(Output::memory(), &WriteOptions::default())?;
    Ok(format::compress(reader, writer, |_| Choice::Keep)?.output.unwrap().to_vec())
}

fn decompress(reader: &Reader) -> ndpress::Result<Report> {
    format::decompress(reader, Output::memory(), &WriteOptions::default())
}

fn codec(name: &str) -> ndpress::Coder {
    let coder = Context::global().codec(name).unwrap();
    if name == "BOUNDED" { coder.with("abs_error", "0.01").unwrap() } else { coder }
}

fn names(reader: &Reader) -> Vec<String> {
    reader.tensors().iter().map(|tensor| tensor.full_name()).collect()
}

/// The start, the kind and the length of each record's body, by the framing in `docs/format.md`.
fn records(archive: &[u8]) -> Vec<(usize, u8, usize)> {
    let record = |start: usize| {
        let header = archive.get(start..start + 16)?;
        Some((start + 16, header[1], (u64::from_le_bytes(header[..8].try_into().unwrap()) >> 16) as usize))
    };
    std::iter::successors(record(16), |&(start, _, len)| record(start + len)).collect()
}
