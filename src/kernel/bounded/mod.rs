//! Kernels of bounded.
