//! Comparing two runs of floats.
