//! Files of tensors: one [`Reader`] and one [`Writer`] for every format, and the tasks of the command.
//!
//! ```
//! use ndpress::{Array, Reader, Writer};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("model.ndp");
//! let mut writer = Writer::create(&path)?;
//! writer.write("bias", &Array::from_slice(&[0.5f32, -1.0], &[2])?)?;
//! writer.finish()?;
//!
//! assert_eq!(Reader::open(&path)?.read("bias")?.to_vec::<f32>()?, [0.5, -1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use crate::file::{FormatInfo, ReadOptions, Reader, STATE_KEY, TensorId, TypeTotal, WriteOptions, Writer, formats};
pub use crate::io::{Input, Output, RangeRequest, abandon_outputs};
pub use crate::task::{
    Change, Choice, Diff, Report, Rules, Task, TensorDiff, TensorReport, archive_path, compress, convert, decompress,
    diff, restored_path, save, verify,
};
pub use crate::tensor::{
    BaseUse, CodecInfo, Damage, Dependency, MemberInfo, Placement, Progress, Slice, State, StateTensor, Statistics,
    TensorInfo,
};

/// ND4J's stream formats, which [`Reader`] and [`Writer`] take like any other.
///
/// | format | holds | tensors |
/// | --- | --- | --- |
/// | `nd4j` | what `Nd4j.write` writes | `array`; any that follow it are `array_1`, `array_2` and so on |
/// | `binaryserde` | BinarySerde messages in a row; it has to be asked for | the same |
/// | `dataset` | what `DataSet.save` writes | `features`, `labels`, `featuresMask`, `labelsMask` |
/// | `dl4j` | a DL4J model archive, with the metadata `configuration.json` | `coefficients`, `updaterState` |
///
/// All three eras are read, and a tensor's note `nd4j.era` tells which it was. The writer's option `era` picks
/// the one to write. A compressed array is read as a compressed array, and written as one.
pub mod nd4j {
    pub use crate::foreign::binary_serde_shape_info;
}
