//! The `descr` of a `.npy` header, in every spelling that `numpy.dtype` takes.

use std::collections::HashSet;

use super::literal::{Literal, malformed};
use crate::dtype::DType;
use crate::error::{Error, Result};

/// NumPy counts the bytes of an element in a C `int`.
const MAX_ITEM_SIZE: u64 = i32::MAX as u64;
const BYTE_ORDERS: [char; 4] = ['<', '>', '|', '='];
const TIME_UNITS: &[&str] = &["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "μs", "ns", "ps", "fs", "as", "generic"];

/// A kind and a size, with its one-letter codes and its names.
type Spelling = (char, u64, &'static str, &'static [&'static str]);

/// C's types have the sizes that they have on 64-bit Linux.
const SPELLINGS: &[Spelling] = &[
    ('b', 1, "?", &["bool", "bool_"]),
    ('i', 1, "b", &["int8", "byte"]),
    ('i', 2, "h", &["int16", "short"]),
    ('i', 4, "i", &["int32", "intc"]),
    ('i', 8, "lqpn", &["int64", "int", "int_", "intp", "long", "longlong"]),
    ('u', 1, "B", &["uint8", "ubyte"]),
    ('u', 2, "H", &["uint16", "ushort"]),
    ('u', 4, "I", &["uint32", "uintc"]),
    ('u', 8, "LQPN", &["uint64", "uint", "uintp", "ulong", "ulonglong"]),
    ('f', 2, "e", &["float16", "half"]),
    ('f', 4, "f", &["float32", "single"]),
    ('f', 8, "d", &["float64", "float", "double"]),
    ('f', 16, "g", &["float128", "longdouble"]),
    ('c', 8, "F", &["complex64", "csingle"]),
    ('c', 16, "D", &["complex128", "complex", "cdouble"]),
    ('c', 32, "G", &["complex256", "clongdouble"]),
    ('M', 8, "M", &[]),
    ('m', 8, "m", &[]),
    ('S', 0, "S", &["a", "bytes", "bytes_"]),
    ('S', 1, "c", &[]),
    ('U', 0, "U", &["str", "str_", "unicode"]),
    ('V', 0, "V", &["void"]),
    ('O', 8, "OT", &["object", "object_"]),
    // Only by kind and size: the long doubles and pointers of 32-bit machines.
    ('f', 12, "", &[]),
    ('c', 24, "", &[]),
    ('O', 4, "", &[]),
];

/// What a `descr` says of one element.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub kind: Kind,
    pub size: u64,
    pub big_endian: bool,
    /// How many values of that kind it holds, if it is a subarray.
    pub repeats: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Number(DType),
    /// UTF-32, padded with zeros.
    Unicode,
    /// It is or holds Python objects, so the array is stored as a pickle.
    Object,
    /// Bytes with no meaning, as between the fields of a record.
    Void,
    /// Byte strings.
    Bytes,
    /// Dates, long doubles and records.
    Other,
}

impl Element {
    pub(super) fn of(descr: &Literal) -> Result<Self> {
        match descr {
            Literal::Text(text) => Self::of_text(text),
            Literal::List(fields) => Self::of_fields(fields),
            Literal::Tuple(items) if items.len() >= 2 => Self::of(&items[0])?.repeated(&items[1]),
            _ => Err(no_type()),
        }
    }

    fn of_text(text: &str) -> Result<Self> {
        let unordered = text.strip_prefix(BYTE_ORDERS).unwrap_or(text);
        let has_shape = unordered.starts_with(|first: char| first.is_ascii_digit()) || unordered.starts_with("()");
        if has_shape || text.contains(',') { Self::of_list(text) } else { Self::of_scalar(text) }
    }

    /// A type such as `<f4`, `d`, `float32` or `M8[ns]`.
    fn of_scalar(text: &str) -> Result<Self> {
        let unordered = text.strip_prefix(BYTE_ORDERS).unwrap_or(text);
        let unit = ["M8", "m8", "datetime64", "timedelta64"].iter().find_map(|name| unordered.strip_prefix(name));
        let mut characters = unordered.chars();
        let (first, rest) = (characters.next().ok_or_else(no_type)?, characters.as_str());
        let found = match (unit, first, c_integer(rest)) {
            (Some(unit), ..) => is_time_unit(unit).then_some(('M', 8)),
            _ if rest.is_empty() => spelled(|(_, _, codes, names)| codes.contains(first) || names.contains(&text)),
            (_, 'S' | 'a', Some(count)) => Some(('S', count)),
            (_, 'V', Some(count)) => Some(('V', count)),
            (_, 'U', Some(count)) => Some(('U', count.saturating_mul(size_of::<char>() as u64))),
            (.., Some(count)) => spelled(|&(kind, size, ..)| (kind, size) == (first, count)),
            // A name takes no byte order.
            _ => spelled(|(.., names)| names.contains(&text)),
        };
        let (kind, size) = found.ok_or_else(no_type)?;
        let kind = match kind {
            'U' => Kind::Unicode,
            'O' => Kind::Object,
            'V' => Kind::Void,
            'S' => Kind::Bytes,
            _ => DType::from_numpy_typestr(&format!("{kind}{size}")).map_or(Kind::Other, |(it, _)| Kind::Number(it)),
        };
        Self { kind, size, big_endian: text.starts_with('>'), repeats: 1 }.checked()
    }

    /// Types with a shape before each, as in `3f4`. With commas between them, as in `i4, (2,3)f8`, they are a record.
    fn of_list(text: &str) -> Result<Self> {
        let (mut rest, mut fields) = (text, Vec::new());
        loop {
            let outer_order = take(&mut rest, 1, |it| BYTE_ORDERS.contains(&it));
            let before_shape = rest;
            take(&mut rest, usize::MAX, |it| it == ' ');
            take(&mut rest, 1, |it| it == '(');
            take(&mut rest, usize::MAX, |it| matches!(it, ' ' | ',' | '0'..='9'));
            take(&mut rest, 1, |it| it == ')');
            take(&mut rest, usize::MAX, |it| it == ' ');
            let shape = &before_shape[..before_shape.len() - rest.len()];
            let inner_order = take(&mut rest, 1, |it| BYTE_ORDERS.contains(&it));
            let name = take(&mut rest, usize::MAX, |it| it.is_ascii_alphanumeric() || it == '?');
            let unit_len = if rest.starts_with('[') { rest.find(']').map_or(0, |end| end + 1) } else { 0 };
            let unit;
            (unit, rest) = rest.split_at(unit_len);

            let [outer, inner] = [outer_order, inner_order].map(|order| order.replace('=', "<"));
            if !outer.is_empty() && !inner.is_empty() && outer != inner {
                return Err(no_type());
            }
            let order = if outer == ">" || inner == ">" { ">" } else { "" };
            let field = Self::of_scalar(&format!("{order}{name}{unit}"))?;
            let field = match shape {
                "" => field,
                _ if shape.trim().is_empty() => return Err(no_type()),
                _ => field.repeated(&Literal::parse(&format!("({shape})"), false)?)?,
            };
            rest = rest.trim_start();
            if rest.is_empty() && fields.is_empty() {
                return Ok(field);
            }
            fields.push(field);
            if !rest.is_empty() {
                rest = rest.strip_prefix(',').ok_or_else(no_type)?.trim_start();
            }
            if rest.is_empty() {
                return Self::record(&fields);
            }
        }
    }

    /// A record's fields, each a name, a type and perhaps a shape. A name may come after a title.
    fn of_fields(fields: &[Literal]) -> Result<Self> {
        let mut names = HashSet::new();
        let mut elements = Vec::new();
        for field in fields {
            let (name, element) = match field.items() {
                Some([name, descr]) => (name, Self::of(descr)?),
                Some([name, descr, shape]) => (name, Self::of(descr)?.repeated(shape)?),
                _ => return Err(no_type()),
            };
            let is_padding = name.text() == Some("") && (element.kind == Kind::Void || element.repeats != 1);
            let (title, name) = match name {
                Literal::Tuple(pair) if pair.len() == 2 => (pair[0].text(), pair[1].text()),
                _ => (None, name.text()),
            };
            let name = name.ok_or_else(no_type)?;
            if !is_padding && !title.into_iter().chain([name]).all(|name| names.insert(name)) {
                return Err(malformed("two fields of its descr have one name"));
            }
            elements.push(element);
        }
        Self::record(&elements)
    }

    fn record(fields: &[Self]) -> Result<Self> {
        let has_object = fields.iter().any(|field| field.kind == Kind::Object);
        let size = fields.iter().map(|field| field.size).fold(0, u64::saturating_add);
        Self { kind: if has_object { Kind::Object } else { Kind::Other }, size, big_endian: false, repeats: 1 }
            .checked()
    }

    /// A subarray of that shape. After a type that has no length, a number gives that instead.
    fn repeated(self, shape: &Literal) -> Result<Self> {
        let is_unsized = self.size == 0 && self.repeats == 1;
        match (self.kind, shape) {
            (Kind::Unicode, &Literal::Size(count)) if is_unsized => {
                return Self { size: count.saturating_mul(size_of::<char>() as u64), ..self }.checked();
            }
            (Kind::Bytes | Kind::Void, &Literal::Size(size)) if is_unsized => return Self { size, ..self }.checked(),
            (Kind::Unicode | Kind::Bytes | Kind::Void, _) if is_unsized => return Err(no_type()),
            _ => {}
        }
        let sizes = shape.items().unwrap_or(std::slice::from_ref(shape));
        let count = sizes.iter().try_fold(1u64, |count, size| count.checked_mul(size.size()?)).ok_or_else(no_type)?;
        Self { size: self.size.saturating_mul(count), repeats: self.repeats.saturating_mul(count), ..self }.checked()
    }

    fn checked(self) -> Result<Self> {
        if self.size <= MAX_ITEM_SIZE { Ok(self) } else { Err(malformed("its descr gives too large an element")) }
    }
}

/// The kind and the size of the first spelling that passes `test`.
fn spelled(test: impl Fn(&Spelling) -> bool) -> Option<(char, u64)> {
    SPELLINGS.iter().find(|spelling| test(spelling)).map(|&(kind, size, ..)| (kind, size))
}

/// A count as C's `strtol` reads it, with nothing after it.
fn c_integer(text: &str) -> Option<u64> {
    text.trim_ascii_start().parse().ok()
}

/// Nothing, or a unit such as `[ns]` or `[10ms]`. It may have a divisor, as in `[D/4]`.
fn is_time_unit(text: &str) -> bool {
    let Some(inside) = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')) else { return text.is_empty() };
    let (unit, divisor) = inside.split_once('/').unwrap_or((inside, "1"));
    TIME_UNITS.contains(&unit.trim_start_matches(|it: char| it.is_ascii_digit())) && c_integer(divisor) > Some(0)
}

/// Takes at most `most` ASCII characters that pass `test` off the start of `text`.
fn take<'t>(text: &mut &'t str, most: usize, test: impl Fn(char) -> bool) -> &'t str {
    let (taken, rest) = text.split_at(text.chars().take(most).take_while(|&it| test(it)).count());
    *text = rest;
    taken
}

fn no_type() -> Error {
    malformed("its descr is no type that NumPy knows")
}
