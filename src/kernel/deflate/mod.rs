//! Kernels of deflate.
