//! Columns of text.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::console::printable;

/// A longer cell pushes its own row aside, rather than widen every row.
const WIDEST_COLUMN: usize = 80;

pub struct Table {
    right_aligned: Vec<bool>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A heading that starts with `>` is that of a right-aligned column.
    pub fn new(headings: &[&str]) -> Self {
        let right_aligned = headings.iter().map(|heading| heading.starts_with('>')).collect();
        Self {
            right_aligned,
            rows: vec![headings.iter().map(|heading| heading.trim_start_matches('>').to_owned()).collect()],
        }
    }

    /// The cells are escaped for the terminal.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(|cell| printable(&cell)).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |column: usize| self.rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max();
        let widths: Vec<usize> =
            (0..self.right_aligned.len()).map(|column| widest(column).unwrap_or(0).min(WIDEST_COLUMN)).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).zip(&self.right_aligned).map(|((cell, width), &right)| {
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                if right { padding + cell } else { cell.clone() + &padding }
            });
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        formatter.write_str(&self.rows.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}
