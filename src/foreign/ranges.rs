//! A tensor of a foreign file as a run of bytes, for what is stored against it.

use super::contents::{Body, Located, Part};
use crate::error::Result;
use crate::io::Cursor;
use crate::kernel::swap::swap_bytes;
use crate::runtime::Runtime;
use crate::tensor::{HeldRanges, Meter, Ranges, ShiftedRanges, Workspace};

impl Located {
    /// The tensor, which lies in `part`. Unless its elements are in one run there, they are held in memory.
    pub(crate) fn ranges(&self, part: &Part, workspace: &Workspace) -> Result<Box<dyn Ranges>> {
        let info = &self.info;
        Ok(match &self.body {
            &Body::Elements { offset, big_endian } => Box::new(ElementRanges {
                cursor: part.source.cursor(offset)?,
                offset,
                swapped_word_len: big_endian.then(|| info.word_len()),
                runtime: workspace.runtime.clone(),
            }),
            Body::View { storage, layout } if layout.is_dense_along(&info.axes) => Box::new(ShiftedRanges {
                storage: part.tensors[*storage].ranges(part, workspace)?,
                first_byte: layout.offset() * (info.bits as usize / 8),
            }),
            _ => Box::new(HeldRanges::read_from(&mut *self.open(part, workspace, &Meter::silent())?, info, workspace)?),
        })
    }
}

struct ElementRanges {
    cursor: Cursor,
    offset: u64,
    /// `None` if the file is little-endian.
    swapped_word_len: Option<usize>,
    runtime: Runtime,
}

impl Ranges for ElementRanges {
    fn read(&mut self, first_byte: usize, dst: &mut [u8]) -> Result<()> {
        self.cursor.move_to(self.offset + first_byte as u64)?;
        self.cursor.fill(dst)?;
        if let Some(word_len) = self.swapped_word_len {
            swap_bytes(self.runtime.level(), word_len, dst);
        }
        Ok(())
    }
}
