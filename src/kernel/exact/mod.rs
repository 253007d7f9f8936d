//! Kernels of exact.
