//! Fits a lossy codec to an array that has a fill value, as those of HDF5 and Zarr do.

use super::Coder;
use super::bitround::nearest_bits;
use super::bounded::{FILL_VALUE, REL_ERROR};
use crate::array::CodecKind;
use crate::dtype::DType;
use crate::error::{Result, ensure};

/// An ordinary value, which every codec keeps to within the tolerance unless its neighbour spoils it.
const ORDINARY: f64 = 1.0;
const TOLERANCE: f64 = 0.25;

impl Coder {
    /// The coder for chunks of `dtype` in which `fill` marks missing data, and pads the edges.
    ///
    /// It sets the option `fill_value` where a codec has it and it is not set. It refuses a lossy codec that would
    /// change `fill`, or lose the values beside it.
    pub fn keeping_fill_value(self, dtype: DType, fill: f64) -> Result<Self> {
        if self.kind() != CodecKind::Lossy || !self.accepts(dtype) {
            return Ok(self);
        }
        match self.get(FILL_VALUE) {
            // The codecs with that option keep NaN and the infinities in any case.
            Ok(_) if !fill.is_finite() => Ok(self),
            Ok(None) => self.with(FILL_VALUE, &format!("{fill:e}")),
            Ok(Some(named)) => {
                let is_same = named.parse().is_ok_and(|named| nearest_bits(dtype, named) == nearest_bits(dtype, fill));
                // Zero is what an array has if it was given none.
                ensure!(
                    is_same || fill == 0.0 || !matches!(self.get(REL_ERROR), Ok(Some(_))),
                    InvalidArgument,
                    "{FILL_VALUE} is {named}, but the array's own is {fill:e}, which would set the range of {REL_ERROR}"
                );
                Ok(self)
            }
            Err(_) => {
                ensure!(
                    self.keeps_unaided(fill).unwrap_or(false),
                    Unsupported,
                    "{} would change the fill value {fill:e}, or the values beside it; BOUNDED and BITROUND keep it",
                    self.name()
                );
                Ok(self)
            }
        }
    }

    fn keeps_unaided(&self, fill: f64) -> Result<bool> {
        let (shape, mut decoded) = ([2], [0.0_f64; 2]);
        let payload = self.encode_new(DType::Float64, &shape, bytemuck::bytes_of(&[fill, ORDINARY]))?;
        self.decode(DType::Float64, &shape, &payload, bytemuck::bytes_of_mut(&mut decoded))?;
        let [kept, neighbour] = decoded;
        Ok((kept == fill || kept.is_nan() && fill.is_nan()) && (neighbour - ORDINARY).abs() <= TOLERANCE)
    }
}
