//! The HDF5 filter, as a plug-in. It stores each chunk as a frame. `docs/hdf5-and-zarr.md` is its manual.
//!
//! It links to no libhdf5, since a process may have several, each private to a Python package. When a dataset is
//! created, it asks the `host` that called it about the `dataset`. Coding a `chunk` needs no call into HDF5.
#![cfg(unix)]

mod chunk;
mod dataset;
mod host;
mod plugin;
