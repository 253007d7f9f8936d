//! Moves eight fields of bits at a time to a stream, and back, in AVX-512.
//!
//! A field is a lane of 64 bits, and has at most [`MAX_BITS`](super::MAX_BITS).

use std::arch::x86_64::*;

use bytemuck::{bytes_of, cast};

use super::{BitReader, BitWriter};

/// The bytes of a vector.
pub(in crate::kernel::delta) const VECTOR: usize = 64;

#[inline(always)]
pub(in crate::kernel::delta) fn load(from: &[u8]) -> __m512i {
    // SAFETY: the slice has a vector's bytes, and any bytes are a vector.
    unsafe { from[..VECTOR].as_ptr().cast::<__m512i>().read_unaligned() }
}

#[inline(always)]
pub(in crate::kernel::delta) fn to_bytes(vector: __m512i) -> [u8; VECTOR] {
    // SAFETY: a vector has no padding.
    unsafe { std::mem::transmute(vector) }
}

/// Starts a stream. A [`BitWriter`] goes on with it.
pub(in crate::kernel::delta) struct FieldWriter<'a> {
    room: &'a mut [u8],
    /// The bits written.
    position: usize,
    /// The last 64 of those, in each lane.
    tail: __m512i,
}

impl<'a> FieldWriter<'a> {
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn new(room: &'a mut [u8]) -> Self {
        Self { room, position: 0, tail: _mm512_setzero_si512() }
    }

    /// Whether [`put`](Self::put) may be called.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.position / 8 + VECTOR <= self.room.len()
    }

    /// Appends the low `counts` bits of the `fields`, which have none above those.
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi2")]
    pub fn put(&mut self, fields: __m512i, counts: __m512i) {
        // A scan finds where each field ends, and the 64 bits that end there.
        let (mut ends, mut tails) = (counts, _mm512_sllv_epi64(fields, _mm512_sub_epi64(splat(64), counts)));
        (ends, tails) = reach_back::<7>(ends, tails);
        (ends, tails) = reach_back::<6>(ends, tails);
        (ends, tails) = reach_back::<4>(ends, tails);
        tails = _mm512_or_si512(tails, _mm512_srlv_epi64(self.tail, ends));

        // Each field takes over the unfinished byte before it, and gives the bytes that it finishes.
        let starts = _mm512_add_epi64(_mm512_sub_epi64(ends, counts), splat(self.position));
        let unfinished = _mm512_and_si512(starts, splat(7));
        let lanes = _mm512_shldv_epi64(fields, _mm512_alignr_epi64::<7>(tails, self.tail), unfinished);
        let finished = _mm512_andnot_si512(splat(7), _mm512_add_epi64(unfinished, counts));
        let past = _mm512_sllv_epi64(_mm512_set1_epi8(-1), finished);
        let bytes = _mm512_maskz_compress_epi8(_mm512_testn_epi8_mask(past, past), lanes);
        self.room[self.position / 8..][..VECTOR].copy_from_slice(&to_bytes(bytes));
        self.position += last(ends) as usize;
        self.tail = _mm512_permutexvar_epi64(splat(7), tails);
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn finish(self) -> BitWriter<'a> {
        let (len, pending_count) = (self.position / 8, self.position as u32 % 8);
        let pending = last(self.tail).unbounded_shr(64 - pending_count);
        if pending_count > 0 {
            self.room[len] = pending as u8;
        }
        BitWriter { room: self.room, len, pending, pending_count }
    }
}

impl BitReader<'_> {
    /// Takes the next `counts` bits for each lane in turn. The bits above those are unspecified.
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
    pub(in crate::kernel::delta) fn take_fields(&mut self, counts: __m512i) -> __m512i {
        /// For a shuffle, which counts within 16 bytes: the low byte of each lane, in all its bytes.
        const LOW_BYTES: [u64; 8] = {
            const ODD: u64 = 0x0808_0808_0808_0808;
            [0, ODD, 0, ODD, 0, ODD, 0, ODD]
        };
        let mut ends = _mm512_add_epi64(counts, _mm512_alignr_epi64::<7>(counts, splat(0)));
        ends = _mm512_add_epi64(ends, _mm512_alignr_epi64::<6>(ends, splat(0)));
        ends = _mm512_add_epi64(ends, _mm512_alignr_epi64::<4>(ends, splat(0)));
        let starts = _mm512_add_epi64(_mm512_sub_epi64(ends, counts), splat(self.position % 8));
        let first_bytes = _mm512_shuffle_epi8(_mm512_srli_epi64::<3>(starts), load(bytes_of(&LOW_BYTES)));
        let places = _mm512_add_epi8(first_bytes, splat(0x0706_0504_0302_0100));
        let lanes = _mm512_permutexvar_epi8(places, load(&self.bytes::<VECTOR>()));
        self.position += last(ends) as usize;
        _mm512_srlv_epi64(lanes, _mm512_and_si512(starts, splat(7)))
    }
}

/// A step of the writer's scan: each lane takes in the one that is `8 - TURN` lanes before it.
#[inline]
#[target_feature(enable = "avx512f")]
fn reach_back<const TURN: i32>(ends: __m512i, tails: __m512i) -> (__m512i, __m512i) {
    let earlier_tails = _mm512_srlv_epi64(_mm512_alignr_epi64::<TURN>(tails, splat(0)), ends);
    (_mm512_add_epi64(ends, _mm512_alignr_epi64::<TURN>(ends, splat(0))), _mm512_or_si512(tails, earlier_tails))
}

#[inline]
#[target_feature(enable = "avx512f")]
fn splat(number: usize) -> __m512i {
    _mm512_set1_epi64(number as i64)
}

#[inline(always)]
fn last(lanes: __m512i) -> u64 {
    cast::<_, [u64; 8]>(to_bytes(lanes))[7]
}
