//! Kernels of quant.
