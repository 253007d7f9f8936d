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

mod bytes;
mod detect;
mod flat;
mod folder;
mod handler;
mod info;
mod io;
pub mod nd4j;
mod ndp;
mod npy;
mod npz;
mod options;
mod place;
mod progress;
mod reader;
mod safetensors;
mod samediff;
mod task;
mod writer;
mod zip;

pub use handler::{FormatInfo, formats};
pub use info::{CodecInfo, Damage, MemberInfo, TensorInfo};
pub use io::{Input, Output, abandon_outputs};
pub use options::{ReadOptions, WriteOptions};
pub use progress::Progress;
pub use reader::{Reader, TensorId};
pub use task::{Choice, Report, TensorReport, compress, convert, decompress, verify};
pub use writer::Writer;
