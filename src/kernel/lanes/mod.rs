//! A small vector trait.
