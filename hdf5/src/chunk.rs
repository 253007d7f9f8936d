//! Turns a chunk into a frame, and back.

use std::cell::OnceCell;

use ndpress::{CodecKind, Coder, Context, DType, Error, ErrorKind, FrameInfo, FrameLayout, Result, hdf5};

use crate::dataset::Dataset;

/// The most that a chunk may decode to if nothing tells its size. HDF5's own limit was the same until release 2.
const MAX_CHUNK_BYTES: usize = u32::MAX as usize;
/// Earlier filters may double a chunk's size, and add this much.
const FILTER_ALLOWANCE_BYTES: usize = 4096;

/// The calling thread's context, which keeps working memory from chunk to chunk. It starts no threads: programs that
/// use HDF5 bring their own, or fork.
pub fn context() -> Result<Context> {
    thread_local!(static CONTEXT: OnceCell<Context> = const { OnceCell::new() });
    let new = || Context::new().with("threads", "1");
    let kept = CONTEXT.try_with(|kept| match kept.get() {
        Some(context) => Ok(context.clone()),
        None => new().map(|context| kept.get_or_init(|| context).clone()),
    });
    // HDF5 flushes its chunks when the process exits, which is after the thread's own variables are gone.
    kept.unwrap_or_else(|_| new())
}

/// Refuses a chunk of `len` bytes that cannot belong to the dataset.
fn check_len(dataset: Option<&Dataset>, len: usize) -> Result<()> {
    let (least, most) = match dataset {
        Some(dataset) => {
            let whole = dataset.layout.byte_len()?;
            if dataset.follows_filters { (1, 2 * whole + FILTER_ALLOWANCE_BYTES) } else { (whole, whole) }
        }
        None => (1, MAX_CHUNK_BYTES),
    };
    if (least..=most).contains(&len) {
        return Ok(());
    }
    let expected = if least == most { most.to_string() } else { format!("{least} to {most}") };
    Err(Error::new(ErrorKind::Corrupt, format!("the chunk has {len} bytes, but those of this dataset have {expected}")))
}

pub struct Encoding<'a> {
    coder: Coder,
    layout: FrameLayout,
    chunk: &'a [u8],
}

impl<'a> Encoding<'a> {
    pub fn new(parameters: &[u32], chunk: &'a [u8]) -> Result<Self> {
        let mut coder = hdf5::coder(&context()?, parameters)?;
        let dataset = Dataset::from_parameters(parameters)?;
        check_len(dataset.as_ref(), chunk.len())?;
        let layout = match dataset {
            Some(dataset) if !dataset.follows_filters => {
                coder = coder.keeping_fill_value(dataset.layout.dtype, dataset.fill_value)?;
                dataset.layout
            }
            _ if coder.kind() == CodecKind::Lossy => {
                let message = format!("{} is lossy, and does not know what this chunk's bytes mean", coder.name());
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            dataset => flat_layout(dataset.map(|dataset| dataset.layout), chunk.len()),
        };
        Ok(Self { coder, layout, chunk })
    }

    pub fn bound(&self) -> Result<usize> {
        self.coder.frame_bound(&self.layout)
    }

    pub fn run(&self, dst: &mut [u8]) -> Result<usize> {
        self.coder.encode_frame(&self.layout, None, self.chunk, dst)
    }
}

/// A layout for any `len` bytes, which keeps as much of the dataset's type as fits.
fn flat_layout(of_dataset: Option<FrameLayout>, len: usize) -> FrameLayout {
    let (dtype, big_endian) = of_dataset.map_or((DType::UInt8, false), |layout| (layout.dtype, layout.big_endian));
    let fitting = |dtype: DType| {
        let width = dtype.size().filter(|&width| len.is_multiple_of(width))?;
        Some(FrameLayout::new(dtype, &[len / width]).with_big_endian(big_endian))
    };
    // A checksum of 4 bytes leaves wider elements in halves.
    let halves = || fitting(DType::UInt32).filter(|_| dtype.size() > Some(4));
    fitting(dtype).or_else(halves).unwrap_or_else(|| FrameLayout::new(DType::UInt8, &[len]))
}

pub struct Decoding<'a> {
    frame: &'a [u8],
    len: usize,
}

impl<'a> Decoding<'a> {
    /// The frame says all that decoding needs. The parameters only tell whether HDF5 expects that many bytes.
    pub fn new(parameters: &[u32], frame: &'a [u8]) -> Result<Self> {
        let len = FrameInfo::read(frame)?.layout.byte_len()?;
        check_len(Dataset::from_parameters(parameters)?.as_ref(), len)?;
        Ok(Self { frame, len })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn run(&self, dst: &mut [u8]) -> Result<usize> {
        context()?.decode_frame(None, self.frame, dst).map(|_| self.len)
    }
}
