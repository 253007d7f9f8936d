//! The header of a `.npy` file: a Python literal that gives the type, the order and the shape.

use super::literal::{Literal, malformed};
use crate::array::Order;
use crate::error::{Result, ensure, error};
use crate::io::Cursor;
use crate::limits::MAX_NPY_HEADER_BYTES;

pub(super) const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// The data starts at a multiple of this.
const ALIGN: usize = 64;

const KEYS: [&str; 3] = ["descr", "fortran_order", "shape"];

pub(super) struct Header {
    pub descr: Literal,
    pub order: Order,
    pub shape: Vec<usize>,
}

impl Header {
    pub(super) fn read(cursor: &mut Cursor) -> Result<Self> {
        ensure!(cursor.array()? == *MAGIC, Corrupt, "this is not a .npy file: it lacks NumPy's magic number");
        let [version, minor] = cursor.array()?;
        let len = match (version, minor) {
            (1, 0) => usize::from(u16::from_le_bytes(cursor.array()?)),
            (2 | 3, 0) => u32::from_le_bytes(cursor.array()?) as usize,
            _ => {
                return Err(error!(
                    Unsupported,
                    "this .npy file has version {version}.{minor}, but ndpress reads 1.0, 2.0 and 3.0"
                ));
            }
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
        let fields = Literal::parse(&text, version < 3)?;
        if fields.keys().any(|key| !key.text().is_some_and(|key| KEYS.contains(&key))) {
            return Err(malformed("it has other keys than descr, fortran_order and shape"));
        }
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
}

fn sizes(shape: &Literal) -> Result<Vec<usize>> {
    let size = |size: &Literal| usize::try_from(size.size()?).ok();
    let sizes = if let Literal::Tuple(sizes) = shape { sizes.iter().map(size).collect() } else { None };
    sizes.ok_or_else(|| malformed("its shape is not a tuple of sizes"))
}
