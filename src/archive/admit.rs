//! The door through which a file's tables enter a listing.

use super::header::TensorHeader;
use super::member::Member;
use super::storage::{BaseTensor, Referent, Storage};
use super::tables::{self, Pairs, table};
use crate::array::CodecKind;
use crate::context::Context;
use crate::error::Result;
use crate::tensor::{ListingBudget, Workspace};

/// Holds a listing to `max_bytes`, and believes no file about what a codec loses.
pub(super) struct Admission {
    budget: ListingBudget,
    context: Context,
    /// The longest name and the longest path so far.
    longest: (usize, usize),
}

impl Admission {
    pub(super) fn new(workspace: &Workspace) -> Self {
        Self {
            budget: ListingBudget::new(&workspace.context, None),
            context: workspace.context.clone(),
            longest: (0, 0),
        }
    }

    pub(super) fn tensor(&mut self, stored: table::Tensor<'_>) -> Result<TensorHeader> {
        self.count_pairs(stored.notes())?;
        self.count_pairs(stored.options())?;
        let mut header = tables::tensor(stored)?;
        self.budget.admit_tensor(&header.info)?;
        self.longest.0 = self.longest.0.max(header.info.name.len());
        // It is listed with the full name of the tensor that it refers to.
        match &header.storage {
            Storage::Own => {}
            Storage::Difference(Referent::InBase(BaseTensor { base, name })) => {
                let name_len = name.as_ref().map_or(header.info.name.len() + self.longest.1, String::len);
                self.budget.admit_listed(base.len() + name_len)?;
            }
            _ => self.budget.admit_listed(self.longest.0 + self.longest.1)?,
        }
        if let Some(codec) = &mut header.info.codec {
            let known = self.context.recorded_codec(&codec.name, codec.built_in);
            if known.is_ok_and(|coder| coder.kind() == CodecKind::Lossy) {
                codec.kind = CodecKind::Lossy;
            }
        }
        Ok(header)
    }

    pub(super) fn member(&mut self, stored: table::Member<'_>) -> Result<Member> {
        let member = tables::member(stored)?;
        self.longest.1 = self.longest.1.max(member.path.len());
        let texts = [Some(&member.path), member.format.as_ref(), member.link.as_ref()];
        let text_len: usize = texts.into_iter().flatten().map(String::len).sum();
        self.budget.admit_listed(size_of::<Member>() + text_len + member.comment.len())?;
        Ok(member)
    }

    pub(super) fn pairs(&mut self, stored: Option<Pairs<'_>>) -> Result<Vec<(String, String)>> {
        self.count_pairs(stored)?;
        Ok(tables::pairs(stored))
    }

    /// Each tensor of a member gets a copy of its path.
    pub(super) fn path(&mut self, member: &Member) -> Result<()> {
        self.budget.admit_listed(member.path.len())
    }

    pub(super) fn segments(&mut self, count: usize) -> Result<()> {
        self.budget.admit_listed(count.saturating_mul(size_of::<u64>()))
    }

    /// Before they are copied, since a table may list one long pair many times.
    fn count_pairs(&mut self, stored: Option<Pairs<'_>>) -> Result<()> {
        let len = |pair: table::Pair<'_>| size_of::<(String, String)>() + pair.key().len() + pair.value().len();
        self.budget.admit_listed(stored.into_iter().flatten().map(len).sum())
    }
}
