//! Deflate's inner loops for AVX2 and AVX-512.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{BitWriter, compare_with, put_literals_scalar};

#[target_feature(enable = "avx2,popcnt")]
pub(super) fn compare_avx2(a: &[u8], b: &[u8], masks: &mut [u64]) -> usize {
    compare_with(a, b, masks, |&a, &b| {
        let (a, b): ([__m256i; 2], [__m256i; 2]) = (cast(a), cast(b));
        let half = |at: usize| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(a[at], b[at])) as u32);
        half(0) | half(1) << 32
    })
}

/// AVX2 cannot look up 256 codes in registers, but BMI2's shifts speed up the scalar loop.
#[target_feature(enable = "bmi2")]
pub(super) fn put_literals_bmi2(codes: &[u16; 256], lengths: &[u8; 256], bytes: &[u8], out: &mut BitWriter<'_>) {
    put_literals_scalar(codes, lengths, bytes, out);
}

/// Joins the codes in lanes, moves each lane to its place within a byte, passes its partial byte on to
/// the next, and packs the whole bytes together.
///
/// In one loop those steps would form a chain too long for the CPU to overlap, so they take turns on a batch.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi2,popcnt")]
pub(super) fn put_literals_avx512(codes: &[u16; 256], lengths: &[u8; 256], bytes: &[u8], out: &mut BitWriter<'_>) {
    const BATCH: usize = 8;
    // Four codes of one bit make no whole byte, so their lane would have to hand on what it is handed.
    if lengths.contains(&1) {
        return put_literals_bmi2(codes, lengths, bytes, out);
    }
    let tables = [codes.map(|code| code as u8), codes.map(|code| (code >> 8) as u8), *lengths]
        .map(|table| cast::<_, [[u8; 64]; 4]>(table).map(to_vector));
    let (zero, seven) = (_mm512_setzero_si512(), _mm512_set1_epi64(7));
    // The partial byte is in the last lane of `carries`, and its length, modulo 8, in every lane of `carried_bits`.
    let mut carries = _mm512_set1_epi64(out.pending as i64);
    let mut carried_bits = _mm512_set1_epi64(out.pending_bits.into());
    // Codes in 64-bit lanes, and the bits in each lane.
    let mut joined = [[(zero, zero); 2]; BATCH];
    let mut done = 0;
    for batch in bytes.as_chunks::<64>().0.chunks(BATCH) {
        let Some(room) = out.out.get_mut(out.len..out.len + 2 * 64 * BATCH) else { break };
        for (&symbols, halves) in batch.iter().zip(&mut joined) {
            *halves = join_codes(&tables, to_vector(symbols));
        }
        let joined = joined[..batch.len()].as_flattened_mut();
        for (lanes, bits) in &mut *joined {
            let sums = running_sums(*bits);
            let offsets = _mm512_and_si512(_mm512_add_epi64(_mm512_sub_epi64(sums, *bits), carried_bits), seven);
            (*lanes, *bits) = (_mm512_rolv_epi64(*lanes, offsets), _mm512_add_epi64(*bits, offsets));
            carried_bits = _mm512_add_epi64(carried_bits, _mm512_permutexvar_epi64(seven, sums));
        }
        let mut written = 0;
        for &(lanes, bits) in &*joined {
            let whole_bits = _mm512_and_si512(bits, _mm512_set1_epi64(56));
            let partial = _mm512_srlv_epi64(lanes, whole_bits);
            let complete = _mm512_or_si512(lanes, _mm512_alignr_epi64::<7>(partial, carries));
            let whole = _mm512_cmpeq_epi8_mask(_mm512_sllv_epi64(_mm512_set1_epi8(-1), whole_bits), zero);
            room[written..][..64].copy_from_slice(&to_bytes(_mm512_mask_compress_epi8(complete, whole, complete)));
            written += whole.count_ones() as usize;
            carries = partial;
        }
        out.len += written;
        done += size_of_val(batch);
    }
    let [.., pending]: [u64; 8] = cast(to_bytes(carries));
    let [pending_bits, ..]: [u64; 8] = cast(to_bytes(carried_bits));
    (out.pending, out.pending_bits) = (pending, pending_bits as u32 % 8);
    put_literals_scalar(codes, lengths, &bytes[done..], out);
}

/// For each half of the symbols: their codes, four to a 64-bit lane, and the bits in each lane. The tables hold
/// the codes' low bytes, their high bytes and their lengths.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2")]
fn join_codes(tables: &[[__m512i; 4]; 3], symbols: __m512i) -> [(__m512i, __m512i); 2] {
    // Unpacking works within 128-bit lanes; this order makes up for it.
    let symbols = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), symbols);
    let (low, high, lengths) =
        (look_up(&tables[0], symbols), look_up(&tables[1], symbols), look_up(&tables[2], symbols));
    let zero = _mm512_setzero_si512();
    let join = |codes, lengths| (join_fours(codes, lengths), _mm512_sad_epu8(lengths, zero));
    [
        join(_mm512_unpacklo_epi8(low, high), _mm512_unpacklo_epi8(lengths, zero)),
        join(_mm512_unpackhi_epi8(low, high), _mm512_unpackhi_epi8(lengths, zero)),
    ]
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
fn look_up(table: &[__m512i; 4], symbols: __m512i) -> __m512i {
    let below_128 = _mm512_permutex2var_epi8(table[0], symbols, table[1]);
    let from_128 = _mm512_permutex2var_epi8(table[2], symbols, table[3]);
    _mm512_mask_blend_epi8(_mm512_movepi8_mask(symbols), below_128, from_128)
}

/// Joins the 16-bit codes of each 64-bit lane, the first lowest.
///
/// Two fields join when the lower is rotated to the top of its half, and the upper to the bottom of its own.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi2")]
fn join_fours(codes: __m512i, lengths: __m512i) -> __m512i {
    let weighted = |weights: [i16; 4], plus: i32| {
        _mm512_add_epi32(_mm512_madd_epi16(lengths, _mm512_set1_epi64(cast(weights))), _mm512_set1_epi32(plus))
    };
    let pairs = _mm512_mask_shrdv_epi16(codes, 0x5555_5555, codes, lengths);
    let fours = _mm512_rorv_epi32(pairs, weighted([0, 1, -1, 0], 16));
    _mm512_rolv_epi64(fours, weighted([1, 1, 0, 0], 32))
}

/// Each 64-bit lane plus all before it.
#[inline]
#[target_feature(enable = "avx512f")]
fn running_sums(values: __m512i) -> __m512i {
    let zero = _mm512_setzero_si512();
    let twos = _mm512_add_epi64(values, _mm512_alignr_epi64::<7>(values, zero));
    let fours = _mm512_add_epi64(twos, _mm512_alignr_epi64::<6>(twos, zero));
    _mm512_add_epi64(fours, _mm512_alignr_epi64::<4>(fours, zero))
}

#[inline(always)]
fn to_vector(bytes: [u8; 64]) -> __m512i {
    // SAFETY: both are 64 bytes of plain data.
    unsafe { std::mem::transmute(bytes) }
}

#[inline(always)]
fn to_bytes(vector: __m512i) -> [u8; 64] {
    // SAFETY: both are 64 bytes of plain data.
    unsafe { std::mem::transmute(vector) }
}
