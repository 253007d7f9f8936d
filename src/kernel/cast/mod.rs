//! Kernels of cast.
