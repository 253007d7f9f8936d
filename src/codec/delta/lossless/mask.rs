//! A bit for each word, in groups of 64.

use crate::codec::exact::scratch::Arena;
use crate::kernel::Level;
use crate::kernel::delta::places::{GROUP, list};
use crate::kernel::exact::masks;

pub(super) fn groups(count: usize) -> usize {
    count.div_ceil(GROUP)
}

/// The memory for a mask of `count` bits, and for its places.
pub(super) fn room(count: usize) -> usize {
    Arena::cost(size_of::<u64>() * groups(count)) + Arena::cost(size_of::<u32>() * (count + GROUP))
}

/// Room for a mask of `count` bits.
pub(super) fn take<'a>(arena: &mut Arena<'a>, count: usize) -> &'a mut [u64] {
    &mut bytemuck::cast_slice_mut(arena.take(size_of::<u64>() * groups(count)))[..groups(count)]
}

#[derive(Clone, Copy)]
pub(super) struct Mask<'a> {
    pub groups: &'a [u64],
    /// The number of set bits.
    pub ones: usize,
}

impl<'a> Mask<'a> {
    pub fn new(level: Level, groups: &'a [u64]) -> Self {
        Self { groups, ones: masks::count(level, bytemuck::cast_slice(groups)) }
    }

    pub fn bytes(self) -> &'a [u8] {
        bytemuck::cast_slice(self.groups)
    }

    pub fn has(self, place: usize) -> bool {
        self.groups[place / GROUP] >> (place % GROUP) & 1 != 0
    }

    /// The places of the set bits.
    pub fn places<'b>(self, level: Level, arena: &mut Arena<'b>) -> &'b [u32] {
        let places = bytemuck::cast_slice_mut(arena.take(size_of::<u32>() * (self.ones + GROUP)));
        if self.ones > 0 {
            list(level, self.groups, places);
        }
        &places[..self.ones]
    }
}
