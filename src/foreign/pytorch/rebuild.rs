//! The storages and tensors among a pickle's nodes: the ids and calls from which PyTorch would rebuild them.

use crate::array::{Layout, Order};
use crate::dtype::DType;
use crate::error::{Error, Result, ensure, error};
use crate::foreign::pickle::{Node, Pickle, Value};
use crate::limits::MAX_RANK;
use crate::tensor::TensorInfo;

/// Goes before PyTorch's name in an opaque tensor's type text.
const TYPE_PREFIX: &str = "pytorch:";

/// What goes before `Storage` in the name of each class of storages, and the name of its type.
const STORAGE_CLASSES: &[(&str, &str)] = &[
    ("Untyped", "uint8"),
    ("Double", "float64"),
    ("Float", "float32"),
    ("Half", "float16"),
    ("BFloat16", "bfloat16"),
    ("Long", "int64"),
    ("Int", "int32"),
    ("Short", "int16"),
    ("Char", "int8"),
    ("Byte", "uint8"),
    ("Bool", "bool"),
    ("ComplexFloat", "complex64"),
    ("ComplexDouble", "complex128"),
    ("QInt8", "qint8"),
    ("QUInt8", "quint8"),
    ("QInt32", "qint32"),
    ("QUInt4x2", "quint4x2"),
    ("QUInt2x4", "quint2x4"),
];

/// One of PyTorch's element types, by its name there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct ElementType<'p> {
    name: &'p str,
    pub width: usize,
}

impl<'p> ElementType<'p> {
    fn named(name: &'p str) -> Result<Self> {
        if let Some(dtype) = DType::from_numpy_name(name) {
            return Ok(Self { name, width: dtype.width()? });
        }
        let is_narrow =
            |kind| name.strip_prefix(kind).is_some_and(|bits: &str| matches!(bits.as_bytes(), [b'1'..=b'7']));
        let width = match name {
            "complex32" | "bcomplex32" | "qint32" => 4,
            "bits16" => 2,
            "qint8" | "quint8" | "quint4x2" | "quint2x4" | "bits8" | "bits1x8" | "bits2x4" | "bits4x2" => 1,
            _ if name.starts_with("float8_") || name == "float4_e2m1fn_x2" || is_narrow("int") || is_narrow("uint") => {
                1
            }
            _ => return Err(error!(Unsupported, "PyTorch's type {name:?} is unknown")),
        };
        Ok(Self { name, width })
    }

    pub(super) fn dtype(self) -> DType {
        DType::from_numpy_name(self.name).unwrap_or(DType::Opaque)
    }

    /// A tensor of this type with the strides of `layout`. One of an opaque type is always read in row-major order.
    pub(super) fn tensor(self, name: &str, layout: &Layout) -> Result<TensorInfo> {
        let shape = layout.shape();
        match (self.dtype(), [Order::C, Order::F].into_iter().find(|&order| layout.is_dense(order))) {
            (DType::Opaque, _) => {
                TensorInfo::opaque(name, format!("{TYPE_PREFIX}{}", self.name), 8 * self.width as u64, shape, Order::C)
            }
            (dtype, Some(order)) => TensorInfo::new(name, dtype, shape, order),
            (dtype, None) => TensorInfo::laid_out(name, dtype, layout),
        }
    }
}

/// A storage, as a persistent id describes it.
#[derive(Clone, Copy)]
pub(super) struct Storage<'p> {
    pub key: &'p str,
    pub element: ElementType<'p>,
    pub byte_len: usize,
    /// Before PyTorch 0.4, a storage could be a part of the one that is saved: its first element and their count.
    part: (usize, usize),
}

impl<'p> Storage<'p> {
    /// `None` if `value` is anything else.
    pub(super) fn of(pickle: &'p Pickle, value: Value) -> Result<Option<Self>> {
        let Some(&Node::Persistent(id)) = pickle.node(value) else { return Ok(None) };
        let Some(&[kind, ref fields @ ..]) = pickle.items(id) else { return Ok(None) };
        if pickle.text(kind) != Some("storage") {
            return Ok(None);
        }
        let malformed = || damaged("a storage's id is malformed");
        let &[class, key, _location, count, ref rest @ ..] = fields else { return Err(malformed()) };
        let class = pickle.global(class).ok_or_else(malformed)?;
        let stem = class.rsplit('.').next().and_then(|name| name.strip_suffix("Storage"));
        let known = STORAGE_CLASSES.iter().find(|(known, _)| Some(*known) == stem);
        let (_, type_name) =
            known.ok_or_else(|| error!(Unsupported, "PyTorch's storage class {class:?} is unknown"))?;
        let element = ElementType::named(type_name)?;
        let count = count.size().ok_or_else(malformed)?;
        let part = match rest.first().and_then(|&part| pickle.items(part)) {
            Some(&[_key, first, count]) => first.size().zip(count.size()).ok_or_else(malformed)?,
            _ => (0, count),
        };
        let byte_len = count.checked_mul(element.width).ok_or_else(malformed)?;
        Ok(Some(Self { key: pickle.text(key).ok_or_else(malformed)?, element, byte_len, part }))
    }
}

/// Where a tensor's elements lie. Two that are equal are one tensor under two names.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Tensor<'p> {
    pub storage: &'p str,
    pub element: ElementType<'p>,
    pub layout: Layout,
    /// PyTorch changes these signs only when the elements are used.
    pub conjugated: bool,
    pub negated: bool,
}

/// The calls that make a tensor of a storage, an offset, a shape and strides, with the place of the argument that
/// holds its lazy flags.
const REBUILDS: &[(&str, Option<usize>)] = &[
    ("torch._utils._rebuild_tensor", None),
    ("torch._utils._rebuild_tensor_v2", Some(6)),
    (TYPED_REBUILD, Some(7)),
    (QUANTIZED_REBUILD, None),
];
const TYPED_REBUILD: &str = "torch._utils._rebuild_tensor_v3";
const TYPE_ARGUMENT: usize = 6;
pub(super) const QUANTIZED_REBUILD: &str = "torch._utils._rebuild_qtensor";

/// An object's call. For a subclass of `Tensor`, the call that makes the tensor.
pub(super) fn inner_call(pickle: &Pickle, value: Value) -> Option<(&str, &[Value])> {
    match pickle.call(value)? {
        ("torch._tensor._rebuild_from_type_v2" | "torch._tensor._rebuild_from_type", &[function, _, arguments, _]) => {
            pickle.global(function).zip(pickle.items(arguments))
        }
        call => Some(call),
    }
}

/// Whether `value` is a call that makes a tensor of a storage.
pub(super) fn is_rebuild(pickle: &Pickle, value: Value) -> bool {
    inner_call(pickle, value).is_some_and(|(name, _)| REBUILDS.iter().any(|(known, _)| *known == name))
}

impl<'p> Tensor<'p> {
    /// `None` if `value` is neither a tensor nor a storage, which counts as a vector.
    pub(super) fn of(pickle: &'p Pickle, value: Value) -> Result<Option<Self>> {
        if let Some(storage) = Storage::of(pickle, value)? {
            return Self::in_storage(&storage, storage.element, &[storage.part.1], &[1], 0).map(Some);
        }
        let Some((name, arguments)) = inner_call(pickle, value) else { return Ok(None) };
        let Some(&(_, flags_at)) = REBUILDS.iter().find(|(known, _)| *known == name) else { return Ok(None) };
        let malformed = || damaged("a tensor's arguments are malformed");
        let &[stored, offset, shape, strides, ..] = arguments else { return Err(malformed()) };
        let storage = Storage::of(pickle, stored)?.ok_or_else(malformed)?;
        if matches!(storage.element.name, "quint4x2" | "quint2x4") {
            // The shape counts values, of which a byte holds several.
            return Self::of(pickle, stored);
        }
        let element = if name == TYPED_REBUILD {
            let dtype = arguments.get(TYPE_ARGUMENT).and_then(|&dtype| pickle.global(dtype)?.strip_prefix("torch."));
            ElementType::named(dtype.ok_or_else(malformed)?)?
        } else {
            storage.element
        };
        let (shape, strides) = sizes(pickle, shape)?.zip(sizes(pickle, strides)?).ok_or_else(malformed)?;
        let mut tensor = Self::in_storage(&storage, element, &shape, &strides, offset.size().ok_or_else(malformed)?)?;
        let flags = flags_at.and_then(|at| pickle.entries(*arguments.get(at)?)).unwrap_or_default();
        ensure!(flags.len() <= 2, Unsupported, "a tensor has flags that ndpress does not know");
        for &[flag, is_set] in flags {
            match pickle.text(flag).unwrap_or_default() {
                "conj" => tensor.conjugated = is_set == Value::Bool(true),
                "neg" => tensor.negated = is_set == Value::Bool(true),
                flag => return Err(error!(Unsupported, "PyTorch's flag {flag:?} is unknown")),
            }
        }
        Ok(Some(tensor))
    }

    fn in_storage(
        storage: &Storage<'p>,
        element: ElementType<'p>,
        shape: &[usize],
        strides: &[usize],
        offset: usize,
    ) -> Result<Self> {
        let strides: Vec<isize> = strides.iter().map(|&stride| stride as isize).collect();
        let layout = Layout::new(shape, &strides, offset.saturating_add(storage.part.0), Order::C);
        let layout = layout.map_err(|error| damaged(&error.to_string()))?;
        let count = storage.byte_len / element.width;
        ensure!(
            layout.span().end <= count,
            Corrupt,
            "the view of {layout} lies outside its storage of {count} elements"
        );
        Ok(Self { storage: storage.key, element, layout, conjugated: false, negated: false })
    }
}

/// A tuple of sizes, or a `torch.Size`.
fn sizes(pickle: &Pickle, value: Value) -> Result<Option<Vec<usize>>> {
    let tuple = if let Some(("torch.Size", &[tuple])) = pickle.call(value) { tuple } else { value };
    let Some(items) = pickle.items(tuple) else { return Ok(None) };
    ensure!(items.len() <= MAX_RANK, Limit, "the rank is {}, but at most {MAX_RANK} is supported", items.len());
    Ok(items.iter().map(|size| size.size()).collect())
}

/// What turns a quantized tensor's integers into values, as far as that is not in tensors of their own.
pub(super) fn quantizer_notes(pickle: &Pickle, value: Value) -> Vec<(String, String)> {
    let Some((QUANTIZED_REBUILD, &[_, _, _, _, quantizer, ..])) = inner_call(pickle, value) else { return Vec::new() };
    match pickle.items(quantizer) {
        Some(&[_, Value::Float(scale), Value::Int(zero_point)]) => {
            vec![("scale".to_owned(), scale.to_string()), ("zero_point".to_owned(), zero_point.to_string())]
        }
        Some(&[_, _, _, Value::Int(axis)]) => vec![("axis".to_owned(), axis.to_string())],
        _ => Vec::new(),
    }
}

pub(super) fn damaged(why: &str) -> Error {
    error!(Corrupt, "the PyTorch file is damaged: {why}")
}
