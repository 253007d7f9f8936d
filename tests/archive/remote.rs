//! Inputs whose every request is slow.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use ndpress::format::{self, RangeRequest};
use ndpress::{Array, Context, ErrorKind, Input, ReadOptions, Reader};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{assert_same, codec, noise, refused, written};

const MIB: usize = 1 << 20;

/// Serves one file, and notes the ranges of each call.
struct Store {
    file: Vec<u8>,
    calls: Mutex<Vec<Vec<Range<usize>>>>,
    is_down: AtomicBool,
}

/// What a store was asked for.
#[derive(Debug)]
struct Asked {
    calls: usize,
    requests: usize,
    bytes: usize,
}

impl Store {
    fn new(file: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { file, calls: Mutex::default(), is_down: AtomicBool::new(false) })
    }

    fn open(self: &Arc<Self>, context: &Context) -> Reader {
        let store = Arc::clone(self);
        let input = Input::remote(self.file.len() as u64, move |requests| store.serve(requests));
        Reader::with_options(input, &ReadOptions::new(context)).unwrap()
    }

    fn serve(&self, requests: &mut [RangeRequest<'_>]) -> std::io::Result<()> {
        if self.is_down.load(Ordering::Relaxed) {
            return Err(std::io::Error::other("503 Slow Down"));
        }
        let serve = |request: &mut RangeRequest<'_>| {
            let range = request.offset as usize..request.offset as usize + request.dst.len();
            assert!(!range.is_empty());
            request.dst.copy_from_slice(&self.file[range.clone()]);
            range
        };
        let ranges = requests.iter_mut().map(serve).collect();
        self.calls.lock().unwrap().push(ranges);
        Ok(())
    }

    /// Since the last time.
    fn asked(&self) -> Asked {
        let calls = std::mem::take(&mut *self.calls.lock().unwrap());
        let requests = || calls.iter().flatten();
        Asked { calls: calls.len(), requests: requests().count(), bytes: requests().map(Range::len).sum() }
    }
}

fn bytes(len: usize, seed: usize) -> Array {
    Array::from_slice(&noise(len, seed as u64), &[len / 1024, 1024]).unwrap()
}

/// 20 MiB in 80 tensors, of which every other is small.
fn model() -> Vec<Array> {
    (0..80).map(|at| bytes(if at % 2 == 0 { MIB / 2 } else { 1024 }, at)).collect()
}

fn file_of(format: &str, tensors: &[Array]) -> Vec<u8> {
    written(format, |writer| {
        if format == "ndp" {
            writer.set_codec(Some(&codec("NOOP")))?;
        }
        tensors.iter().enumerate().try_for_each(|(at, tensor)| writer.write(&format!("t{at:02}"), tensor))
    })
}

#[test]
fn a_model_opens_in_two_requests_and_loads_in_one_call() {
    let model = model();
    for format in ["ndp", "safetensors"] {
        let store = Store::new(file_of(format, &model));
        let reader = store.open(Context::global());
        let opening = store.asked();
        assert!(opening.requests <= 2 && opening.bytes <= MIB, "{format}: {opening:?}");

        assert_same(&reader.read("t41").unwrap(), &model[41]);
        let small = store.asked();
        assert!(small.requests == 1 && small.bytes <= MIB / 4, "{format}: {small:?}");

        let reader = store.open(Context::global());
        store.asked();
        let loaded = reader.read_many((0..model.len()).rev()).unwrap();
        loaded.iter().rev().zip(&model).for_each(|(found, expected)| assert_same(found, expected));
        let whole = store.asked();
        assert!(whole.calls == 1 && whole.requests == 2 && whole.bytes <= store.file.len(), "{format}: {whole:?}");
    }
}

#[test]
fn tensors_that_lie_apart_are_fetched_in_one_call_without_what_is_between() {
    let model = model();
    for format in ["ndp", "safetensors"] {
        let store = Store::new(file_of(format, &model));
        let reader = store.open(Context::global());
        store.asked();
        assert_same(&reader.read_many(["t50", "t10", "t30"]).unwrap()[1], &model[10]);
        let asked = store.asked();
        assert!(asked.calls == 1 && asked.requests == 3 && asked.bytes < 2 * MIB, "{format}: {asked:?}");
    }
}

#[test]
fn reading_in_order_is_read_ahead_of() {
    let model = model();
    let store = Store::new(file_of("ndp", &model));
    let reader = store.open(Context::global());
    model.iter().enumerate().for_each(|(index, expected)| assert_same(&reader.read(index).unwrap(), expected));
    let one_by_one = store.asked();
    format::verify(&store.open(Context::global())).unwrap();
    for asked in [one_by_one, store.asked()] {
        assert!(asked.requests <= 12 && asked.bytes <= store.file.len(), "{asked:?}");
    }
}

#[test]
fn the_headers_of_a_zip_file_are_fetched_together() {
    let model = model();
    let store = Store::new(file_of("npz", &model));
    let reader = store.open(Context::global());
    let opening = store.asked();
    assert!(opening.calls <= 3 && opening.bytes < 2 * MIB, "{opening:?}");
    assert_same(&reader.read_many(0..model.len()).unwrap()[78], &model[78]);
    assert_eq!(store.asked().calls, 1);
}

#[test]
fn a_box_fetches_little_of_its_tensor() {
    let field = bytes(12 * MIB, 1);
    for format in ["ndp", "safetensors", "npy", "npz"] {
        let store = Store::new(file_of(format, std::slice::from_ref(&field)));
        let reader = store.open(Context::global());
        store.asked();
        let expected = field.slice(0, 9000, 50, 1).unwrap().slice(1, 7, 3, 1).unwrap();
        assert_same(&reader.read_box(0, &[9000, 7], &[50, 3]).unwrap(), &expected);
        let asked = store.asked();
        assert!(asked.requests == 1 && asked.bytes < 2 * MIB, "{format}: {asked:?}");
    }
}

#[test]
fn a_failed_request_fails_that_read_alone() {
    let tensors = [bytes(MIB, 1), bytes(MIB, 2)];
    let store = Store::new(file_of("ndp", &tensors));
    let reader = store.open(Context::global());
    store.is_down.store(true, Ordering::Relaxed);
    refused(reader.read_many([1]), ErrorKind::Io, "tensor \"t01\": 503 Slow Down");
    store.is_down.store(false, Ordering::Relaxed);
    assert_same(&reader.read(1).unwrap(), &tensors[1]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn threads_read_anything_through_a_small_cache(
        rows in prop::collection::vec(0..700usize, 1..12),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 24),
        format in prop::sample::select(&["ndp", "safetensors", "npz"][..]),
    ) {
        let tensors: Vec<_> = rows.iter().enumerate().map(|(at, rows)| bytes(rows * 1024, at)).collect();
        let store = Store::new(file_of(format, &tensors));
        let reader = store.open(&Context::new().with("max_bytes", "2M").unwrap());
        std::thread::scope(|scope| {
            for picks in picks.chunks(8) {
                scope.spawn(|| {
                    for pair in picks.chunks(2) {
                        let indices = [0, 1].map(|at| pair[at].index(tensors.len()));
                        let found = reader.read_many(indices.map(|index| format!("t{index:02}")).iter()).unwrap();
                        found.iter().zip(indices).for_each(|(found, index)| assert_same(found, &tensors[index]));
                    }
                });
            }
        });
        let largest = store.calls.lock().unwrap().iter().map(|call| call.iter().map(Range::len).sum()).max();
        prop_assert!(largest <= Some(MIB));
    }
}
