//! Kernels of threshold.
