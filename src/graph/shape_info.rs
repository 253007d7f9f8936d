//! ND4J's shape info: `2r + 4` words that give an array's rank, sizes, strides, flags, element-wise
//! stride and order. FlatArray, `Nd4j.write` and BinarySerde all store it.

use crate::array::{Layout, Order};
use crate::codec::record::{BufferType, Era};
use crate::dtype::DType;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::limits::MAX_RANK;

/// The flag of an array without elements.
const EMPTY: i64 = 8;

/// A checked shape info. It gives back the words that it was read from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ShapeInfo {
    words: Vec<i64>,
    layout: Layout,
}

impl ShapeInfo {
    /// The number of words at that rank.
    pub(crate) fn word_count(rank: i64) -> Result<usize> {
        ensure!(rank >= 0, Corrupt, "the shape info has the negative rank {rank}");
        ensure!(rank <= MAX_RANK as i64, Limit, "the rank is {rank}, but at most {MAX_RANK} is supported");
        Ok(2 * rank as usize + 4)
    }

    /// Checks stored words. Whether the strides stay in the buffer is [`check_buffer`](Self::check_buffer)'s to tell.
    pub(crate) fn from_words(words: &[i64]) -> Result<Self> {
        let &rank = words.first().ok_or_else(|| error!(Corrupt, "the shape info has no words"))?;
        let (have, need) = (words.len(), Self::word_count(rank)?);
        ensure!(have == need, Corrupt, "the shape info has {have} words, but rank {rank} needs {need}");
        let (sizes, strides) = words[1..need - 3].split_at(rank as usize);
        let order = match words[need - 1] {
            99 => Order::C,
            102 => Order::F,
            other => return Err(error!(Corrupt, "the shape info's order is {other}, but must be 99 (c) or 102 (f)")),
        };
        let shape = crate::array::shape::from_signed(sizes).map_err(as_corrupt)?;
        let flagged_empty = words[need - 3] & EMPTY != 0;
        let layout = if flagged_empty && shape.is_empty() {
            Layout::dense(&[0], order)?
        } else {
            ensure!(!flagged_empty || shape.contains(&0), Corrupt, "the shape {shape:?} is flagged as empty");
            let strides: Vec<isize> = strides.iter().map(|&stride| stride as isize).collect();
            Layout::new(&shape, &strides, 0, order).map_err(as_corrupt)?
        };
        Ok(Self { words: words.to_vec(), layout })
    }

    /// What ND4J writes in that era for a buffer of its own with these sizes, strides and order.
    /// The layout's offset is not stored.
    pub(crate) fn new(layout: &Layout, dtype: DType, era: Era) -> Result<Self> {
        let buffer_type = BufferType::of(dtype).ok_or_else(|| error!(Unsupported, "ND4J has no {dtype} type"))?;
        let type_bits = if era == Era::C { buffer_type.flags } else { 0 };
        let empty_bit = if layout.is_empty() && era != Era::A { EMPTY } else { 0 };
        let no_element_stride = if era == Era::C { 0 } else { -1 };
        let element_stride = if layout.is_dense(layout.order()) { 1 } else { no_element_stride };
        let mut words = vec![layout.rank() as i64];
        words.extend(layout.shape().iter().map(|&size| size as i64));
        words.extend(layout.strides().iter().map(|&stride| stride as i64));
        words.extend([type_bits | empty_bit, element_stride, if layout.order() == Order::C { 99 } else { 102 }]);
        Self::from_words(&words)
    }

    pub(crate) fn words(&self) -> &[i64] {
        &self.words
    }

    /// Where the elements lie. ND4J's empty array of rank 0 has the shape `[0]` here.
    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The type that the flags name. They name none before era C, and the data's own type outranks it.
    pub(crate) fn buffer_type(&self) -> Option<BufferType> {
        BufferType::from_flags(self.words[self.words.len() - 3])
    }

    /// Checks that every element lies in a buffer of `len` elements, and that the buffer is no shorter than the
    /// array, so that a few stored elements cannot stand for a huge one.
    pub(crate) fn check_buffer(&self, len: u64) -> Result<()> {
        let (shape, strides) = (self.layout.shape(), self.layout.strides());
        let (count, end) = (self.layout.len() as u64, self.layout.span().end as u64);
        ensure!(count <= len, Corrupt, "the shape {shape:?} needs {count} elements, but the data has {len}");
        ensure!(
            end <= len,
            Corrupt,
            "the strides {strides:?} of the shape {shape:?} leave the buffer of {len} elements"
        );
        Ok(())
    }
}

/// A wrong argument that came from a file is damage.
pub(crate) fn as_corrupt(error: Error) -> Error {
    match error.kind() {
        ErrorKind::InvalidArgument => Error::new(ErrorKind::Corrupt, error.to_string()),
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_the_words_of_each_era() {
        let row = Layout::dense(&[1, 5], Order::C).unwrap();
        assert_eq!(ShapeInfo::new(&row, DType::Float32, Era::B).unwrap().words(), [2, 1, 5, 1, 1, 0, 1, 99]);
        assert_eq!(ShapeInfo::new(&row, DType::Float32, Era::C).unwrap().words(), [2, 1, 5, 1, 1, 8192, 1, 99]);
        let permuted = Layout::new(&[3, 77, 10], &[1, 30, 3], 0, Order::C).unwrap();
        assert_eq!(ShapeInfo::new(&permuted, DType::Float64, Era::A).unwrap().words()[7..], [0, -1, 99]);
        assert_eq!(ShapeInfo::new(&permuted, DType::Float64, Era::C).unwrap().words()[7..], [16384, 0, 99]);
    }

    #[test]
    fn rank_zero_is_a_scalar_unless_flagged_empty() {
        assert_eq!(ShapeInfo::from_words(&[0, 8192, 1, 99]).unwrap().layout().shape(), [0usize; 0]);
        let empty = ShapeInfo::from_words(&[0, 8200, 1, 99]).unwrap();
        assert_eq!((empty.layout().shape(), empty.buffer_type()), (&[0][..], BufferType::of(DType::Float32)));
    }

    #[test]
    fn refuses_inconsistent_words() {
        let bad: [&[i64]; 6] =
            [&[], &[-1], &[1, 2, 1, 0, 1], &[1, -2, 1, 0, 1, 99], &[1, 2, -1, 0, 1, 99], &[1, 2, 1, 8, 1, 99]];
        for words in bad {
            assert_eq!(ShapeInfo::from_words(words).unwrap_err().kind(), ErrorKind::Corrupt, "{words:?}");
        }
        let stepped = ShapeInfo::from_words(&[1, 3, 2, 0, 2, 99]).unwrap();
        assert!(stepped.check_buffer(5).is_ok() && stepped.check_buffer(4).is_err());
        assert!(ShapeInfo::from_words(&[1, 1 << 40, 0, 0, 0, 99]).unwrap().check_buffer(1).is_err());
    }
}
