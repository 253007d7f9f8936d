//! Transposing in tiles, so that both sides use whole cache lines.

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
pub(crate) fn transpose(_level: Level, matrix: Transposition, src: &[u8], dst: &mut [u8]) {
    match matrix.width {
        1 => tiles::<1>(matrix, src, dst),
        2 => tiles::<2>(matrix, src, dst),
        4 => tiles::<4>(matrix, src, dst),
        8 => tiles::<8>(matrix, src, dst),
        _ => tiles::<16>(matrix, src, dst),
    }
}

fn tiles<const WIDTH: usize>(matrix: Transposition, src: &[u8], dst: &mut [u8]) {
    const TILE: usize = 32;
    let (src, dst) = (src.as_chunks::<WIDTH>().0, dst.as_chunks_mut::<WIDTH>().0);
    let at = |rows: Rows, row: usize, column: usize| (rows.start + row as isize * rows.stride) as usize + column;
    // Rows a power of two apart share a few cache sets, so each is visited once, through this copy.
    let mut tile = [[[0; WIDTH]; TILE]; TILE];
    for left in (0..matrix.columns).step_by(TILE) {
        let columns = TILE.min(matrix.columns - left);
        for top in (0..matrix.rows).step_by(TILE) {
            let rows = TILE.min(matrix.rows - top);
            for (row, copy) in tile[..rows].iter_mut().enumerate() {
                copy[..columns].copy_from_slice(&src[at(matrix.from, top + row, left)..][..columns]);
            }
            for column in 0..columns {
                let line = &mut dst[at(matrix.to, left + column, top)..][..rows];
                line.iter_mut().zip(&tile).for_each(|(element, copy)| *element = copy[column]);
            }
        }
    }
}
