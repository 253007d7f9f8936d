//! The reference for [`Simd`], in plain Rust.

use std::array::from_fn;

use super::predict::{value, word};
use super::simd::{ByteMap, Side, Simd};
use super::strips::Strip;

type Vector = [u8; 16];

#[derive(Clone, Copy)]
pub(in crate::kernel) struct Portable;

#[inline]
fn bits_where(holds: impl Fn(usize) -> bool) -> u64 {
    (0..16).fold(0, |bits, lane| bits | u64::from(holds(lane)) << lane)
}

impl Simd for Portable {
    type Vector = Vector;
    const LANES: usize = 16;

    #[inline]
    fn splat(self, byte: u8) -> Vector {
        [byte; 16]
    }

    #[inline]
    fn load(self, from: &[u8]) -> Vector {
        bytemuck::pod_read_unaligned(&from[..16])
    }

    #[inline]
    fn store(self, vector: Vector, to: &mut [u8]) {
        to[..16].copy_from_slice(&vector);
    }

    #[inline]
    fn or(self, a: Vector, b: Vector) -> Vector {
        from_fn(|lane| a[lane] | b[lane])
    }

    #[inline]
    fn and(self, a: Vector, b: Vector) -> Vector {
        from_fn(|lane| a[lane] & b[lane])
    }

    #[inline]
    fn add_words<const W: usize>(self, mut a: Vector, b: Vector) -> Vector {
        for (a, &b) in a.as_chunks_mut::<W>().0.iter_mut().zip(b.as_chunks().0) {
            *a = word(value(*a).wrapping_add(value::<W>(b)));
        }
        a
    }

    #[inline]
    fn slide(self, before: Vector, now: Vector, bytes: usize) -> Vector {
        self.load(&[before, now].as_flattened()[16 - bytes..])
    }

    #[inline]
    fn shift_up(self, vector: Vector, bits: i32) -> Vector {
        from_fn(|lane| vector[lane] << bits)
    }

    #[inline]
    fn shift_down(self, vector: Vector, bits: i32) -> Vector {
        from_fn(|lane| vector[lane] >> bits)
    }

    #[inline]
    fn equal(self, a: Vector, b: Vector) -> u64 {
        bits_where(|lane| a[lane] == b[lane])
    }

    #[inline]
    fn at_least(self, a: Vector, b: Vector) -> u64 {
        bits_where(|lane| a[lane] >= b[lane])
    }

    #[inline]
    fn shift_in(self, vector: Vector, mask: u64) -> Vector {
        from_fn(|lane| vector[lane] << 1 | u8::from(mask >> lane & 1 != 0))
    }

    #[inline]
    fn lookup(self, map: &ByteMap, bytes: Strip<Self>) -> Strip<Self> {
        bytes.map(|vector| vector.map(|byte| map.rows.as_flattened()[usize::from(byte)]))
    }

    #[inline]
    fn zip(self, a: Vector, b: Vector) -> [Vector; 2] {
        let pairs: [[u8; 2]; 16] = from_fn(|lane| [a[lane], b[lane]]);
        bytemuck::cast(pairs)
    }

    #[inline]
    fn unzip(self, a: Vector, b: Vector) -> [Vector; 2] {
        let pairs: [[u8; 2]; 16] = bytemuck::cast([a, b]);
        [from_fn(|lane| pairs[lane][0]), from_fn(|lane| pairs[lane][1])]
    }

    #[inline]
    fn compress(self, vector: Vector, mask: u64, to: &mut [u8]) {
        let (to, mut kept) = (&mut to[..16], 0);
        for (lane, byte) in vector.into_iter().enumerate() {
            to[kept] = byte;
            kept += (mask >> lane & 1) as usize;
        }
    }

    #[inline]
    fn merge(self, mask: u64, clear: Side<'_, Vector>, set: Side<'_, Vector>) -> Vector {
        let sides = [clear, set].map(|side| match side {
            Side::Splat(vector) => vector,
            Side::Bytes(bytes) => self.load(bytes),
        });
        let mut ones = 0;
        from_fn(|lane| {
            let bit = (mask >> lane & 1) as usize;
            let byte = sides[bit][[lane - ones, ones][bit] % 16];
            ones += bit;
            byte
        })
    }
}
