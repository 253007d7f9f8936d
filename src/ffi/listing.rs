//! What a reader says about its file, in the form that C reads.

use std::ffi::c_char;

use super::array::{c_shape, c_strides};
use super::bytes::Texts;
use super::dtype::{ndpress_dtype, ndpress_order, order_code};
use crate::format::TensorInfo;

/// A key and its value. It comes in lists, so it never grows.
#[repr(C)]
pub struct ndpress_pair {
    pub key: *const c_char,
    pub key_len: usize,
    pub value: *const c_char,
    pub value_len: usize,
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
}

/// Pairs, and the text that they point to.
#[derive(Default)]
pub(super) struct Pairs {
    pub(super) list: Vec<ndpress_pair>,
    texts: Texts,
}

impl Pairs {
    pub(super) fn new(pairs: &[(String, String)]) -> Self {
        let mut texts = Texts::default();
        let lend = |(key, value): &(String, String)| ndpress_pair {
            key: texts.keep(key),
            key_len: key.len(),
            value: texts.keep(value),
            value_len: value.len(),
        };
        Self { list: pairs.iter().map(lend).collect(), texts }
    }
}

/// A tensor's description, and all that it points to.
pub(super) struct Listed {
    pub(super) info: ndpress_tensor_info,
    shape: Vec<i64>,
    strides: Vec<i64>,
    options: Pairs,
    notes: Pairs,
    texts: Texts,
}

impl Listed {
    pub(super) fn new(index: usize, tensor: &TensorInfo) -> Self {
        let (name, codec, mut texts) = (tensor.full_name(), tensor.codec.as_ref(), Texts::default());
        let (shape, strides) = (c_shape(&tensor.shape), c_strides(&tensor.strides));
        let options = codec.map(|codec| Pairs::new(&codec.options)).unwrap_or_default();
        let notes = Pairs::new(&tensor.notes);
        let info = ndpress_tensor_info {
            index,
            name: texts.keep(&name),
            name_len: name.len(),
            path_len: tensor.member.len(),
            dtype: tensor.dtype.code(),
            order: order_code(tensor.order),
            shape: shape.as_ptr(),
            rank: shape.len(),
            strides: strides.as_ptr(),
            count: tensor.count() as i64,
            nbytes: tensor.byte_len,
            stored_len: tensor.stored_len,
            type_text: texts.keep_optional(tensor.type_text.as_deref()),
            codec: texts.keep_optional(codec.map(|codec| codec.name.as_str())),
            options: options.list.as_ptr(),
            option_count: options.list.len(),
            notes: notes.list.as_ptr(),
            note_count: notes.list.len(),
            is_lossless: !tensor.is_lossy(),
        };
        Self { info, shape, strides, options, notes, texts }
    }
}
