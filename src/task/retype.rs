//! Changes a tensor's element type on its way to another file.

use std::cell::Cell;

use crate::array::Loss;
use crate::array::convert::convert;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::io::PIECE;
use crate::tensor::{TensorInfo, TensorSource, Workspace};

/// Whether a tensor of type `from` is changed when `to` is asked for. Only the same kind of number is, so that a
/// model's indices and masks stay what they are.
pub(super) fn applies(from: DType, to: DType) -> bool {
    let is_integer =
        |dtype: DType| dtype.size().is_some() && !(dtype.is_float() || dtype.is_complex() || dtype == DType::Bool);
    let kinds: [&dyn Fn(DType) -> bool; 3] = [&DType::is_float, &DType::is_complex, &is_integer];
    from != to && kinds.iter().any(|is_kind| is_kind(from) && is_kind(to))
}

/// The tensor with another type, plain and with the same order of elements.
pub(super) fn retyped(info: &TensorInfo, dtype: DType) -> Result<TensorInfo> {
    let plain = TensorInfo::laid_out(&info.name, dtype, &info.layout()?)?;
    Ok(TensorInfo { member: info.member.clone(), axes: info.axes.clone(), ..plain })
}

pub(super) struct Retyped<'a> {
    pub source: Box<dyn TensorSource + 'a>,
    pub from: DType,
    pub to: DType,
    pub loss: &'a Cell<Loss>,
    pub workspace: &'a Workspace,
}

impl TensorSource for Retyped<'_> {
    fn fill(&mut self, mut dst: &mut [u8]) -> Result<()> {
        self.for_each_piece(&mut |piece| Ok(std::io::Write::write_all(&mut dst, piece)?))
    }

    fn fill_box(&mut self, _: &[usize], _: &[usize], _: &mut [u8]) -> Result<()> {
        Err(error!(Internal, "a tensor that changes its type is read whole"))
    }

    fn for_each_piece(&mut self, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let Workspace { runtime, pieces, .. } = self.workspace;
        let (from_width, to_width) = (self.from.width()?, self.to.width()?);
        let step = PIECE / from_width.max(to_width) * from_width;
        self.source.for_each_piece(&mut |piece| {
            piece.chunks(step).try_for_each(|original| {
                let mut converted = pieces.take(original.len() / from_width * to_width)?;
                convert(runtime, self.from, original, self.to, converted.bytes_mut()?)?;
                self.loss.set(self.loss.get().merged(Loss::of(runtime, self.from, original, self.to, &converted)?));
                visit(&converted)
            })
        })
    }
}
