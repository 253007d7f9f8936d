//! Models that descend from each other, for the tests of bases and of duplicates.

use ndpress::{Array, Output, ReadOptions, Reader, WriteOptions, Writer};

use crate::{assert_same, memory, noise};

pub type Model = Vec<(String, Array)>;

/// Floats with full mantissas, which EXACT cannot make much smaller.
pub fn weights(shape: &[usize], seed: u64) -> Array {
    let bytes = noise(4 * shape.iter().product::<usize>(), seed);
    let values: Vec<f32> = bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word) as f32 * 1e-10).collect();
    Array::from_slice(&values, shape).unwrap()
}

/// The same weights after a small step.
pub fn stepped(array: &Array, seed: u64) -> Array {
    let steps = noise(array.len(), seed).into_iter().map(|byte| (f32::from(byte) - 127.5) * 1e-8);
    let values: Vec<f32> =
        array.to_vec::<f32>().unwrap().into_iter().zip(steps).map(|(old, step)| old + step).collect();
    Array::from_slice(&values, array.shape()).unwrap()
}

/// `frozen` is as large as `rows` of `trained`.
pub fn model(rows: usize, seed: u64) -> Model {
    let tensors = [("trained", vec![rows, 100]), ("frozen", vec![100, rows]), ("tiny", vec![3])];
    tensors.into_iter().zip(3 * seed..).map(|((name, shape), seed)| (name.to_owned(), weights(&shape, seed))).collect()
}

pub fn trained(model: &Model, seed: u64) -> Model {
    let step = |name: &str, array: &Array| if name == "frozen" { array.clone() } else { stepped(array, seed) };
    model.iter().map(|(name, array)| (name.clone(), step(name, array))).collect()
}

pub fn against(bases: &[&[u8]]) -> WriteOptions {
    bases.iter().fold(WriteOptions::default(), |options, base| options.with_base(&crate::open(base).unwrap()).unwrap())
}

pub fn reading_with(bases: &[&[u8]]) -> ReadOptions {
    bases.iter().fold(ReadOptions::default(), |options, base| options.with_base(&crate::open(base).unwrap()).unwrap())
}

pub fn open_on(archive: &[u8], bases: &[&[u8]]) -> Reader {
    Reader::with_options(memory(archive), &reading_with(bases)).unwrap()
}

pub fn stored_after(model: &Model, options: &WriteOptions, prepare: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut writer = Writer::with_options(Output::memory(), options).unwrap();
    prepare(&mut writer);
    model.iter().for_each(|(name, array)| writer.write(name, array).unwrap());
    writer.finish().unwrap().unwrap().to_vec()
}

pub fn stored(model: &Model, options: &WriteOptions) -> Vec<u8> {
    stored_after(model, options, |_| ())
}

pub fn stored_as(model: &Model, format: &str) -> Vec<u8> {
    stored(model, &WriteOptions::default().with("format", format).unwrap())
}

#[track_caller]
pub fn assert_holds(reader: &Reader, model: &Model) {
    assert_eq!(reader.tensors().len(), model.len());
    model.iter().for_each(|(name, array)| assert_same(&reader.read(name).unwrap(), array));
}
