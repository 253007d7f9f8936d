//! Transposing tiles.
