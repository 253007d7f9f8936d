//! The parameters of the HDF5 filter.

use super::codec::{coder, ndpress_codec};
use super::error::{ndpress_error, ndpress_status};
use super::guard::answer;
use crate::hdf5;

/// The id of the HDF5 filter, for `H5Pset_filter` and `nc_def_var_filter`.
pub const NDPRESS_HDF5_FILTER_ID: u32 = 52804;
/// The number of parameters that `ndpress_hdf5_parameters` gives.
pub const NDPRESS_HDF5_PARAMETER_COUNT: usize = 7;
const _: () =
    assert!(NDPRESS_HDF5_FILTER_ID == hdf5::FILTER_ID && NDPRESS_HDF5_PARAMETER_COUNT == hdf5::PARAMETER_COUNT);

/// ==== HDF5 ====
///
/// Writes the `NDPRESS_HDF5_PARAMETER_COUNT` parameters with which the HDF5 filter uses this codec and its options.
/// The filter itself is a plug-in, which HDF5 finds through HDF5_PLUGIN_PATH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_hdf5_parameters(
    codec: *const ndpress_codec,
    parameters: *mut u32,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    let parameters = parameters.cast::<[u32; hdf5::PARAMETER_COUNT]>();
    // SAFETY: the caller keeps the header's rules.
    unsafe { answer((parameters, "parameters"), err, || hdf5::parameters(coder(codec)?)) }
}
