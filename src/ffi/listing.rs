//! What a reader says about its file, in the form that C reads.

use std::ffi::c_char;
use std::ptr;

use super::array::{c_shape, c_strides};
use super::dtype::{ndpress_dtype, ndpress_order, order_code};
use super::kept::Kept;
use crate::format::{BaseUse, Dependency, MemberInfo, TensorInfo, TypeTotal};

/// A key and its value. It comes in lists, so it never grows.
#[repr(C)]
pub struct ndpress_pair {
    pub key: *const c_char,
    pub key_len: usize,
    pub value: *const c_char,
    pub value_len: usize,
}

/// The tensor that another is stored against. A later release may add fields at the end.
#[repr(C)]
pub struct ndpress_dependency {
    /// The base that holds it, by the file name that it had then, which may be empty. NULL for the same archive.
    pub base: *const c_char,
    /// Its name, with its path.
    pub tensor: *const c_char,
    pub tensor_len: usize,
    /// The bytes of elements that are taken from it as they are, and those that are stored as differences from it.
    pub same_len: u64,
    pub difference_len: u64,
}

/// What all tensors of an archive take from one base. A later release may add fields at the end.
#[repr(C)]
pub struct ndpress_base_use {
    /// The file name that the base had when the archive was written. It is empty if it had none.
    pub name: *const c_char,
    /// The bytes of elements that are taken from it as they are, and those that are stored as differences from it.
    pub same_len: u64,
    pub difference_len: u64,
}

/// A tensor in a file. It belongs to its reader, and a later release may add fields at the end.
#[repr(C)]
pub struct ndpress_tensor_info {
    /// Its place in the file's list.
    pub index: usize,
    /// The name to read it by. For a tensor from a folder, that is its file's path, a '/' and its own name.
    pub name: *const c_char,
    pub name_len: usize,
    /// The bytes of that path, or 0.
    pub path_len: usize,
    pub dtype: ndpress_dtype,
    pub order: ndpress_order,
    pub shape: *const i64,
    pub rank: usize,
    /// The strides as stored.
    pub strides: *const i64,
    /// The number of elements.
    pub count: i64,
    /// The bytes that reading it gives, and the bytes of its data in the file.
    pub nbytes: usize,
    pub stored_len: u64,
    /// For `NDPRESS_OPAQUE`, the source format's name for the type, as in "safetensors:F4". Otherwise NULL.
    pub type_text: *const c_char,
    /// The codec's name, or NULL if the elements are stored as they are.
    pub codec: *const c_char,
    /// The options that the codec was given.
    pub options: *const ndpress_pair,
    pub option_count: usize,
    /// What its format says beyond all this, such as "nd4j.era", which the writer's option "era" takes.
    pub notes: *const ndpress_pair,
    pub note_count: usize,
    /// False if a lossy codec stored it.
    pub is_lossless: bool,
    /// The tensor that it shares its elements with or is a difference from, or NULL if it is stored by itself.
    pub dependency: *const ndpress_dependency,
}

/// A file of a folder or an archive. It belongs to its reader, and a later release may add fields at the end.
#[repr(C)]
pub struct ndpress_member_info {
    /// The path inside the folder, with '/' between its parts. It is empty if there was no folder.
    pub path: *const c_char,
    pub path_len: usize,
    /// The source file's format, which is "bytes" if it was not understood. NULL for a link, and for tensors that
    /// were written to an archive directly.
    pub format: *const c_char,
    /// For a symbolic link inside the folder, its target. Otherwise NULL.
    pub link: *const c_char,
    /// The size of the source file, or of a zip file's entries together; 0 if it is not known.
    pub source_len: u64,
    /// The bytes that it takes in the archive, or on disk. A second name for a file on disk takes none.
    pub stored_len: u64,
    /// The permission bits of a file in a folder, such as 0644, or -1 if they are not known.
    pub mode: i32,
    /// Its text metadata.
    pub metadata: *const ndpress_pair,
    pub metadata_count: usize,
}

/// The tensors of one element type, added up. It belongs to its reader, and a later release may add fields at the end.
#[repr(C)]
pub struct ndpress_type_total {
    /// The type's name; for an opaque one, its `type_text`.
    pub type_name: *const c_char,
    /// The numbers of tensors and of their elements, and the bytes that reading them gives.
    pub tensors: u64,
    pub elements: u64,
    pub nbytes: u64,
}

impl ndpress_dependency {
    fn new(dependency: &Dependency, kept: &mut Kept) -> Self {
        Self {
            base: kept.optional_text(dependency.base.as_deref()),
            tensor: kept.text(&dependency.tensor),
            tensor_len: dependency.tensor.len(),
            same_len: dependency.same_len,
            difference_len: dependency.difference_len,
        }
    }
}

impl ndpress_base_use {
    pub(super) fn new(base: &BaseUse, kept: &mut Kept) -> Self {
        Self { name: kept.text(&base.name), same_len: base.same_len, difference_len: base.difference_len }
    }
}

impl ndpress_type_total {
    pub(super) fn new(total: &TypeTotal, kept: &mut Kept) -> Self {
        let TypeTotal { tensors, elements, byte_len: nbytes, .. } = *total;
        Self { type_name: kept.text(&total.type_name), tensors, elements, nbytes }
    }
}

pub(super) fn pairs(pairs: &[(String, String)], kept: &mut Kept) -> Vec<ndpress_pair> {
    let lend = |(key, value): &(String, String)| ndpress_pair {
        key: kept.text(key),
        key_len: key.len(),
        value: kept.text(value),
        value_len: value.len(),
    };
    pairs.iter().map(lend).collect()
}

impl ndpress_tensor_info {
    pub(super) fn new(index: usize, tensor: &TensorInfo, kept: &mut Kept) -> Self {
        let (name, codec) = (tensor.full_name(), tensor.codec.as_ref());
        let options = codec.map(|codec| pairs(&codec.options, kept)).unwrap_or_default();
        let notes = pairs(&tensor.notes, kept);
        let dependency = tensor.dependency.as_ref().map(|dependency| ndpress_dependency::new(dependency, kept));
        Self {
            index,
            name: kept.text(&name),
            name_len: name.len(),
            path_len: tensor.member.len(),
            dtype: tensor.dtype.code(),
            order: order_code(tensor.order),
            shape: kept.list(c_shape(&tensor.shape)),
            rank: tensor.shape.len(),
            strides: kept.list(c_strides(&tensor.strides)),
            count: tensor.count() as i64,
            nbytes: tensor.byte_len,
            stored_len: tensor.stored_len,
            type_text: kept.optional_text(tensor.type_text.as_deref()),
            codec: kept.optional_text(codec.map(|codec| codec.name.as_str())),
            option_count: options.len(),
            options: kept.list(options),
            note_count: notes.len(),
            notes: kept.list(notes),
            is_lossless: !tensor.is_lossy(),
            dependency: dependency.map_or(ptr::null(), |dependency| kept.one(dependency)),
        }
    }
}

impl ndpress_member_info {
    pub(super) fn new(member: &MemberInfo, kept: &mut Kept) -> Self {
        let metadata = pairs(&member.metadata, kept);
        Self {
            path: kept.text(&member.path),
            path_len: member.path.len(),
            format: kept.optional_text(member.format.as_deref()),
            link: kept.optional_text(member.link.as_deref()),
            source_len: member.source_len,
            stored_len: member.stored_len,
            mode: member.mode.map_or(-1, u32::cast_signed),
            metadata_count: metadata.len(),
            metadata: kept.list(metadata),
        }
    }
}
