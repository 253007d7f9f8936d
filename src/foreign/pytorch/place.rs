//! Lays the tensors of one storage out in its part of the file, so that each byte belongs to one of them at most.

use std::ops::Range;

use super::names::{Named, Names};
use super::rebuild::{ElementType, Storage, quantizer_notes};
use crate::array::{Layout, Order};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::foreign::contents::{Body, Located, Part};
use crate::foreign::pickle::{Pickle, Value};
use crate::foreign::probe::Probe;
use crate::tensor::{Meter, OpenTensor, TensorInfo, Workspace};

/// A shorter stretch of a storage that no tensor uses is left among the file's other bytes.
const LEAST_UNUSED_BYTES: usize = 4096;

/// Adds a storage's tensors to the part that holds its bytes.
pub(super) struct Placer<'a, 'p> {
    pub probe: &'a Probe<'a>,
    pub pickle: &'p Pickle,
    pub names: &'a mut Names,
    pub part: &'a mut Part,
    pub storage: &'a Storage<'p>,
    /// Where the storage starts in the part.
    pub offset: u64,
    pub big_endian: bool,
}

impl<'p> Placer<'_, 'p> {
    /// Tensors whose elements interleave or overlap form a group. One that is dense and spans its group owns the
    /// bytes, and the others are views of it. Where there is none, the owner is a storage that is not listed.
    pub(super) fn place(mut self, mut tensors: Vec<Named<'p>>) -> Result<()> {
        tensors.sort_by_key(|named| (named.tensor.element, named.tensor.layout.span().start));
        let mut used = Vec::new();
        let mut rest = &tensors[..];
        while let Some(first) = rest.first() {
            let element = first.tensor.element;
            let mut span = first.tensor.layout.span();
            let mut len = 1;
            while let Some(next) = rest.get(len).map(|named| &named.tensor)
                && next.element == element
                && (next.layout.span().start < span.end || next.layout.is_empty())
            {
                span.end = span.end.max(next.layout.span().end);
                len += 1;
            }
            let (group, after) = rest.split_at(len);
            self.group(group, element, &span)?;
            used.push(span.start * element.width..span.end * element.width);
            rest = after;
        }
        self.unused(used)
    }

    fn group(&mut self, group: &[Named<'p>], element: ElementType<'p>, span: &Range<usize>) -> Result<()> {
        let infos = group.iter().map(|named| self.describe(named)).collect::<Result<Vec<_>>>()?;
        let owns = |(named, info): (&Named<'_>, &TensorInfo)| {
            let layout = &named.tensor.layout;
            layout.span() == *span && layout.is_dense_along(&info.axes) && !changes_signs(named)
        };
        let owner = group.iter().zip(&infos).position(owns);
        let storage = self.part.tensors.len();
        match owner {
            Some(owner) => self.add_elements(infos[owner].clone(), span.start * element.width)?,
            None => self.add_unlisted(element, span)?,
        }
        for (_, (named, info)) in group.iter().zip(infos).enumerate().filter(|(at, _)| Some(*at) != owner) {
            let layout = &named.tensor.layout;
            if layout.is_empty() {
                self.add_elements(info, 0)?;
                continue;
            }
            let layout = Layout::new(layout.shape(), layout.strides(), layout.offset() - span.start, Order::C)?;
            let view = Located { info: TensorInfo { stored_len: 0, ..info }, body: Body::View { storage, layout } };
            let view = if changes_signs(named) { self.with_signs_changed(view, named)? } else { view };
            self.part.tensors.push(view.within(&self.probe.budget)?);
        }
        Ok(())
    }

    fn describe(&self, named: &Named<'p>) -> Result<TensorInfo> {
        let info = named.tensor.element.tensor(&named.name, &named.tensor.layout);
        let mut info = info.map_err(|error| error.within(format_args!("tensor {:?}", named.name)))?;
        info.notes = quantizer_notes(self.pickle, Value::Node(named.node));
        if named.is_optimizer_state {
            info.mark_as_optimizer_state();
        }
        Ok(info)
    }

    /// A slice is saved with all of its storage. The rest holds numbers too, and compresses as such.
    fn unused(&mut self, mut used: Vec<Range<usize>>) -> Result<()> {
        let Storage { element, byte_len, .. } = *self.storage;
        used.push(byte_len..byte_len);
        used.sort_by_key(|bytes| bytes.start);
        let mut start = 0;
        for bytes in used {
            if bytes.start >= start + LEAST_UNUSED_BYTES {
                self.add_unlisted(element, &(start.div_ceil(element.width)..bytes.start / element.width))?;
            }
            start = start.max(bytes.end);
        }
        Ok(())
    }

    fn add_unlisted(&mut self, element: ElementType<'p>, span: &Range<usize>) -> Result<()> {
        let name = self.names.unique(&format!("storage {}[{}:{}]", self.storage.key, span.start, span.end));
        let info = element.tensor(&name, &Layout::dense(&[span.len()], Order::C)?)?;
        self.add_elements(TensorInfo { listed: false, ..info }, span.start * element.width)
    }

    fn add_elements(&mut self, info: TensorInfo, first_byte: usize) -> Result<()> {
        let big_endian = self.big_endian && info.dtype != DType::Opaque;
        let body = Body::Elements { offset: self.offset + first_byte as u64, big_endian };
        self.part.tensors.push(Located { info, body }.within(&self.probe.budget)?);
        Ok(())
    }

    /// Loads a view that PyTorch would conjugate or negate, and does that.
    fn with_signs_changed(&self, view: Located, named: &Named<'p>) -> Result<Located> {
        let info = &view.info;
        let is_complex = info.dtype.is_complex();
        ensure!(
            is_complex || info.dtype.is_float(),
            Unsupported,
            "tensor {:?} is a lazily negated view of {}, which ndpress does not read",
            info.name,
            info.dtype
        );
        self.probe.budget.admit_bytes(info.byte_len as u64)?;
        let workspace = Workspace::new(self.probe.context);
        let meter = Meter::silent();
        let source = view.open(self.part, &workspace, &meter)?;
        let memory = crate::memory::Memory::filled(info.byte_len, |bytes| {
            OpenTensor { info, source, runtime: &workspace.runtime }.fill(Order::C, bytes)?;
            for (index, word) in bytes.chunks_exact_mut(info.word_len()).enumerate() {
                let is_imaginary = is_complex && index % 2 == 1;
                if named.tensor.negated != (named.tensor.conjugated && is_imaginary) {
                    word[word.len() - 1] ^= 0x80;
                }
            }
            Ok(())
        })?;
        let info =
            TensorInfo { notes: info.notes.clone(), ..TensorInfo::new(&info.name, info.dtype, &info.shape, Order::C)? };
        Ok(Located { body: Body::Loaded(info.array(memory)?), info })
    }
}

fn changes_signs(named: &Named<'_>) -> bool {
    named.tensor.conjugated || named.tensor.negated
}
