//! Transposing in tiles, so that both sides use whole cache lines.

use std::array;

use super::Level;

/// Where the rows of a matrix lie in a run of elements. The elements of a row are adjacent.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    /// The position of the first row, in elements.
    pub start: isize,
    /// From one row to the next, in elements.
    pub stride: isize,
}

/// A matrix of `rows` by `columns` elements of `width` bytes (1, 2, 4, 8 or 16), and its two places.
#[derive(Clone, Copy)]
pub(crate) struct Transposition {
    pub width: usize,
    pub rows: usize,
    pub columns: usize,
    pub from: Rows,
    pub to: Rows,
}

/// Copies row `r`, column `c` of `src` to row `c`, column `r` of `dst`.
pub(crate) fn transpose(level: Level, matrix: Transposition, src: &[u8], dst: &mut [u8]) {
    match matrix.width {
        1 => tiles::<1, 16>(level, matrix, src, dst),
        2 => tiles::<2, 8>(level, matrix, src, dst),
        4 => tiles::<4, 4>(level, matrix, src, dst),
        8 => tiles::<8, 2>(level, matrix, src, dst),
        _ => tiles::<16, 1>(level, matrix, src, dst),
    }
}

/// A tile becomes this many rows of `dst`, with [`TILE_ROW`] bytes in each.
const TILE_COLUMNS: usize = 64;
const TILE_ROW: usize = 256;

impl Rows {
    #[inline(always)]
    fn at(self, row: usize, column: usize) -> usize {
        (self.start + row as isize * self.stride) as usize + column
    }

    /// Whether `rows` rows of `columns` elements all lie in a run of `len` elements.
    fn fit(self, rows: usize, columns: usize, len: usize) -> bool {
        let (first, last) = (self.start as i128, self.start as i128 + (rows as i128 - 1) * self.stride as i128);
        first.min(last) >= 0 && first.max(last) + columns as i128 <= len as i128
    }
}

/// `SIDE` elements of `WIDTH` bytes fill a vector.
fn tiles<const WIDTH: usize, const SIDE: usize>(level: Level, matrix: Transposition, src: &[u8], dst: &mut [u8]) {
    if matrix.rows * matrix.columns * WIDTH <= TILE_COLUMNS * TILE_ROW {
        return directly::<WIDTH, SIDE>(level, matrix, src, dst);
    }
    // Rows a power of two apart share a few cache sets, so each is written once, from this copy.
    #[repr(align(64))]
    struct Tile([[u8; TILE_ROW]; TILE_COLUMNS]);
    let tile = &mut Tile([[0; _]; _]).0;
    let tile_rows = TILE_ROW / WIDTH;
    for left in (0..matrix.columns).step_by(TILE_COLUMNS) {
        let columns = TILE_COLUMNS.min(matrix.columns - left);
        for top in (0..matrix.rows).step_by(tile_rows) {
            let rows = tile_rows.min(matrix.rows - top);
            let from = Rows { start: matrix.from.at(top, left) as isize, ..matrix.from };
            let to = Rows { start: 0, stride: tile_rows as isize };
            directly::<WIDTH, SIDE>(
                level,
                Transposition { rows, columns, from, to, ..matrix },
                src,
                tile.as_flattened_mut(),
            );
            for row in top + rows..matrix.rows.min(top + 2 * rows) {
                prefetch(&src[matrix.from.at(row, left) * WIDTH..][..columns * WIDTH]);
            }
            for (column, row) in tile[..columns].iter().enumerate() {
                let place = &mut dst[matrix.to.at(left + column, top) * WIDTH..][..rows * WIDTH];
                place.copy_from_slice(&row[..rows * WIDTH]);
            }
        }
    }
}

/// A CPU does not foresee reads that are each on another page.
#[inline(always)]
pub(super) fn prefetch(_bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    for byte in _bytes.iter().step_by(64).chain(_bytes.last()) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 CPU has SSE.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast()) };
    }
}

fn directly<const WIDTH: usize, const SIDE: usize>(level: Level, matrix: Transposition, src: &[u8], dst: &mut [u8]) {
    let Transposition { rows, columns, from, to, .. } = matrix;
    let (src, dst) = (src.as_chunks::<WIDTH>().0, dst.as_chunks_mut::<WIDTH>().0);
    if level == Level::SCALAR || rows < SIDE || columns < SIDE {
        for row in 0..rows {
            (0..columns).for_each(|column| dst[to.at(column, row)] = src[from.at(row, column)]);
        }
        return;
    }
    assert!(
        WIDTH * SIDE == size_of::<Vector>() && from.fit(rows, columns, src.len()) && to.fit(columns, rows, dst.len())
    );
    // At the edges, the last square overlaps the one before it.
    let starts = |len: usize| (0..len.div_ceil(SIDE)).map(move |square| (square * SIDE).min(len - SIDE));
    for top in starts(rows) {
        for left in starts(columns) {
            // SAFETY: the square lies in the matrix, whose rows fit in `src`.
            let load = |row| unsafe { src.as_ptr().add(from.at(top + row, left)).cast::<Vector>().read_unaligned() };
            for (column, vector) in square::<WIDTH, SIDE>(array::from_fn(load)).into_iter().enumerate() {
                // SAFETY: likewise in `dst`.
                unsafe { dst.as_mut_ptr().add(to.at(left + column, top)).cast::<Vector>().write_unaligned(vector) };
            }
        }
    }
}

/// Each round of interleaving moves one bit of an element's row number into its column number.
#[inline(always)]
fn square<const WIDTH: usize, const SIDE: usize>(mut rows: [Vector; SIDE]) -> [Vector; SIDE] {
    for _ in 0..SIDE.ilog2() {
        let before = rows;
        for pair in 0..SIDE / 2 {
            [rows[2 * pair], rows[2 * pair + 1]] = interleave::<WIDTH>(before[pair], before[pair + SIDE / 2]);
        }
    }
    rows
}

// Sixteen bytes are enough at every level: memory sets the pace, not the shuffles.
type Vector = [u64; 2];

/// The elements of `a` and `b` in turn.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
#[allow(clippy::missing_transmute_annotations)]
fn interleave<const WIDTH: usize>(a: Vector, b: Vector) -> [Vector; 2] {
    #[cfg(target_arch = "aarch64")]
    use std::arch::aarch64::{
        vzip1q_u8 as low_1, vzip1q_u16 as low_2, vzip1q_u32 as low_4, vzip2q_u8 as high_1, vzip2q_u16 as high_2,
        vzip2q_u32 as high_4,
    };
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::{
        _mm_unpackhi_epi8 as high_1, _mm_unpackhi_epi16 as high_2, _mm_unpackhi_epi32 as high_4,
        _mm_unpacklo_epi8 as low_1, _mm_unpacklo_epi16 as low_2, _mm_unpacklo_epi32 as low_4,
    };
    use std::mem::transmute as cast;

    // SAFETY: every CPU of the architecture has these instructions, and each vector is 16 plain bytes.
    unsafe {
        match WIDTH {
            1 => cast([low_1(cast(a), cast(b)), high_1(cast(a), cast(b))]),
            2 => cast([low_2(cast(a), cast(b)), high_2(cast(a), cast(b))]),
            4 => cast([low_4(cast(a), cast(b)), high_4(cast(a), cast(b))]),
            _ => [[a[0], b[0]], [a[1], b[1]]],
        }
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn interleave<const WIDTH: usize>(_: Vector, _: Vector) -> [Vector; 2] {
    unreachable!("other architectures have only the scalar level")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(level: Level, width: usize, rows: usize, columns: usize) {
        // The source's rows are padded and run backwards; the destination's are padded.
        let (src_stride, dst_stride) = (columns + 3, rows + 1);
        let src: Vec<u8> = (0..=250).cycle().take(rows * src_stride * width).collect();
        let mut expected = vec![0xFF; (2 + columns * dst_stride) * width];
        let mut dst = expected.clone();
        for (row, elements) in src.chunks(src_stride * width).rev().enumerate() {
            for (column, element) in elements.chunks(width).take(columns).enumerate() {
                expected[(2 + column * dst_stride + row) * width..][..width].copy_from_slice(element);
            }
        }
        let from = Rows { start: ((rows - 1) * src_stride) as isize, stride: -(src_stride as isize) };
        let to = Rows { start: 2, stride: dst_stride as isize };
        transpose(level, Transposition { width, rows, columns, from, to }, &src, &mut dst);
        assert!(dst == expected, "{level:?}, {rows} by {columns} of {width} bytes");
    }

    #[test]
    fn every_level_width_and_edge_moves_each_element_to_its_place() {
        let sizes = [1, 2, 3, 4, 7, 8, 9, 16, 17, 33, 64, 65, 129, 275];
        for (level, width) in
            Level::available().into_iter().flat_map(|level| [1, 2, 4, 8, 16].map(|width| (level, width)))
        {
            sizes.iter().for_each(|&rows| sizes.iter().for_each(|&columns| check(level, width, rows, columns)));
        }
    }
}
