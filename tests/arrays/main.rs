//! Arrays, the layout planner, the compressor and the context.

mod callbacks;
mod compressor;
mod context;
mod elementwise;
mod importing;
mod planner;
mod scalars;
mod views;

use std::fmt::Debug;

use ndpress::{Array, Buffer, ErrorKind, Layout, Order};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

#[track_caller]
fn refused<T: Debug>(outcome: ndpress::Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

/// An int32 array whose buffer holds 0, 1, 2 and so on, so that each element tells its position.
fn numbered(shape: &[usize], strides: &[isize], offset: usize, order: Order, buffer_len: usize) -> Array {
    let buffer = Buffer::from_slice(&(0..buffer_len as i32).collect::<Vec<_>>()).unwrap();
    Array::new(buffer, Layout::new(shape, strides, offset, order).unwrap()).unwrap()
}

/// The buffer position of each element in row-major order, by the definition of strides.
fn positions(shape: &[usize], strides: &[isize], offset: usize) -> Vec<i32> {
    shape.iter().zip(strides).fold(vec![offset as i32], |outer, (&size, &stride)| {
        outer.iter().flat_map(|start| (0..size as i32).map(move |at| start + at * stride as i32)).collect()
    })
}

/// Strides that step, reverse and permute `shape` without repeating an element, an offset, and a buffer's length.
fn strided(shape: Vec<usize>) -> impl Strategy<Value = (Vec<isize>, usize, usize)> {
    let axes = Just((0..shape.len()).collect::<Vec<_>>()).prop_shuffle();
    let steps = prop::collection::vec(prop::sample::select(vec![1isize, 1, 1, 2, -1, -3]), shape.len());
    (axes, steps, 0..3usize).prop_map(move |(axes, steps, mut offset)| {
        let (mut strides, mut extent) = (vec![0; shape.len()], 1);
        for axis in axes {
            strides[axis] = steps[axis] * extent as isize;
            offset += if steps[axis] < 0 { shape[axis].saturating_sub(1) * strides[axis].unsigned_abs() } else { 0 };
            extent *= shape[axis].max(1) * steps[axis].unsigned_abs();
        }
        (strides, offset, extent + 3)
    })
}

fn shapes() -> impl Strategy<Value = Vec<usize>> {
    prop_oneof![prop::collection::vec(0..5usize, 0..5), prop::collection::vec(1..45usize, 2..4)]
}
