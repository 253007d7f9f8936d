//! The header of a `.npy` file: a Python literal that gives the type, the order and the shape.

use super::literal::{Literal, malformed};
use crate::array::Order;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::io::Cursor;
use crate::limits::MAX_NPY_HEADER_BYTES;

pub(super) const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// The data starts at a multiple of this.
const ALIGN: usize = 64;

/// NumPy's names of the types that ndpress interprets, without the byte order.
const TYPES: &[(DType, &str)] = &[
    (DType::Bool, "b1"),
    (DType::Int8, "i1"),
    (DType::Int16, "i2"),
    (DType::Int32, "i4"),
    (DType::Int64, "i8"),
    (DType::UInt8, "u1"),
    (DType::UInt16, "u2"),
    (DType::UInt32, "u4"),
    (DType::UInt64, "u8"),
    (DType::Float16, "f2"),
    (DType::Float32, "f4"),
    (DType::Float64, "f8"),
    (DType::Complex64, "c8"),
    (DType::Complex128, "c16"),
];

pub(super) struct Header {
    pub descr: Literal,
    pub order: Order,
    pub shape: Vec<usize>,
}

impl Header {
    pub(super) fn read(cursor: &mut Cursor) -> Result<Self> {
        ensure!(cursor.array()? == *MAGIC, Corrupt, "this is not a .npy file: it lacks NumPy's magic number");
        let [version, _] = cursor.array()?;
        let len = match version {
            1 => usize::from(u16::from_le_bytes(cursor.array()?)),
            2 | 3 => u32::from_le_bytes(cursor.array()?) as usize,
            _ => return Err(error!(Unsupported, "this .npy file has version {version}, but ndpress reads 1 to 3")),
        };
        ensure!(
            len <= MAX_NPY_HEADER_BYTES,
            Limit,
            "the .npy header has {len} bytes, but at most {MAX_NPY_HEADER_BYTES} are supported"
        );
        let mut bytes = vec![0; len];
        cursor.fill(&mut bytes)?;
        let text = match version {
            3 => String::from_utf8(bytes).map_err(|_| malformed("it is not UTF-8"))?,
            _ => bytes.into_iter().map(char::from).collect(),
        };
        let fields = Literal::parse(&text)?;
        let field = |key: &str| fields.get(key).ok_or_else(|| malformed(&format!("it has no {key}")));
        let &Literal::Bool(fortran) = field("fortran_order")? else {
            return Err(malformed("fortran_order is not a bool"));
        };
        Ok(Self {
            descr: field("descr")?.clone(),
            order: if fortran { Order::F } else { Order::C },
            shape: sizes(field("shape")?)?,
        })
    }

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        let shape = Literal::Tuple(self.shape.iter().map(|&size| Literal::Size(size as u64)).collect());
        let fortran = Literal::Bool(self.order == Order::F);
        // Literals print as ASCII, so version 3 is never needed.
        let text = format!("{{'descr': {}, 'fortran_order': {fortran}, 'shape': {shape}, }}", self.descr);
        let padded = |prefix: usize| (prefix + text.len() + 1).next_multiple_of(ALIGN) - prefix;
        let (mut bytes, len) = match u16::try_from(padded(10)) {
            Ok(len) => ([&MAGIC[..], &[1, 0], &len.to_le_bytes()].concat(), padded(10)),
            Err(_) => ([&MAGIC[..], &[2, 0], &(padded(12) as u32).to_le_bytes()].concat(), padded(12)),
        };
        ensure!(len <= MAX_NPY_HEADER_BYTES, Limit, "the type's description is too long for a .npy header");
        bytes.extend(text.bytes().chain(std::iter::repeat(b' ')).take(len - 1).chain([b'\n']));
        Ok(bytes)
    }

    /// The type without its byte order, and whether that is big-endian. `None` for records.
    pub(super) fn plain_type(&self) -> Option<(&str, bool)> {
        self.descr.text().map(|text| (text.trim_start_matches(['<', '>', '|', '=']), text.starts_with('>')))
    }
}

pub(super) fn dtype_of(name: &str) -> Option<DType> {
    TYPES.iter().find(|(_, known)| *known == name).map(|(dtype, _)| *dtype)
}

pub(super) fn descr_of(dtype: DType) -> Option<Literal> {
    let order = if dtype.size() == Some(1) { '|' } else { '<' };
    TYPES.iter().find(|(known, _)| *known == dtype).map(|(_, name)| Literal::Text(format!("{order}{name}")))
}

/// The bytes in one element of any type.
pub(super) fn item_size(descr: &Literal) -> Result<u64> {
    let size = match descr {
        Literal::Text(text) => {
            let mut name = text.trim_start_matches(['<', '>', '|', '=']).chars();
            let kind = name.next();
            ensure!(
                kind != Some('O'),
                Unsupported,
                "this is an object array, stored as a pickle, which only running its code can read; save it with a numeric or string type"
            );
            let count = name.as_str().split('[').next().and_then(|digits| digits.parse::<u64>().ok());
            count.and_then(|count| count.checked_mul(if kind == Some('U') { 4 } else { 1 }))
        }
        Literal::List(fields) => {
            let sizes = fields.iter().map(field_size).collect::<Result<Vec<_>>>()?;
            sizes.into_iter().try_fold(0u64, |total, size| total.checked_add(size?))
        }
        _ => None,
    };
    size.filter(|&size| size <= u64::MAX / 8).ok_or_else(|| malformed("its descr gives no element size"))
}

fn field_size(field: &Literal) -> Result<Option<u64>> {
    Ok(match field.items() {
        Some([_, descr]) => Some(item_size(descr)?),
        Some([_, descr, shape]) => {
            sizes(shape)?.iter().try_fold(item_size(descr)?, |total, &size| total.checked_mul(size as u64))
        }
        _ => None,
    })
}

fn sizes(shape: &Literal) -> Result<Vec<usize>> {
    let size = |size: &Literal| if let &Literal::Size(size) = size { usize::try_from(size).ok() } else { None };
    let sizes = shape.items().and_then(|sizes| sizes.iter().map(size).collect());
    sizes.ok_or_else(|| malformed("a shape is not a tuple of sizes"))
}
