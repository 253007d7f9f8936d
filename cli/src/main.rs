//! The `ndpress` command.

fn main() {}
