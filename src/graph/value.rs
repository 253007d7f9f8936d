//! The one value type, which properties have and fields are carried in.

use super::FlatArray;
use crate::array::Array;
use crate::error::{Result, ensure, error};

/// The elements of a [`Value`], in row-major order.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub enum Data {
    /// No value.
    #[default]
    Null,
    /// Bools.
    Bool(Vec<bool>),
    /// 32-bit integers.
    Int(Vec<i32>),
    /// 64-bit integers.
    Long(Vec<i64>),
    /// Floats.
    Double(Vec<f64>),
    /// Strings. ND4J stores enums and element types in properties as their names.
    String(Vec<String>),
    /// Arrays.
    Array(Vec<FlatArray>),
}

impl Data {
    /// `null`, `bool`, `int`, `long`, `double`, `string` or `array`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Long(_) => "long",
            Self::Double(_) => "double",
            Self::String(_) => "string",
            Self::Array(_) => "array",
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        match self {
            Self::Null => 0,
            Self::Bool(values) => values.len(),
            Self::Int(values) => values.len(),
            Self::Long(values) => values.len(),
            Self::Double(values) => values.len(),
            Self::String(values) => values.len(),
            Self::Array(values) => values.len(),
        }
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Floats are compared by their bits. Data without elements are all equal, since a file does not keep their kind.
impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Long(a), Self::Long(b)) => a == b,
            (Self::Double(a), Self::Double(b)) => same_bits(a, b),
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => a == b,
            _ => self.is_empty() && other.is_empty(),
        }
    }
}

pub(super) fn same_bits(a: &[f64], b: &[f64]) -> bool {
    bytemuck::cast_slice::<_, u64>(a) == bytemuck::cast_slice::<_, u64>(b)
}

/// Nothing, one element, a list, or a block of any rank.
///
/// `Value::from(3)`, `Value::from("SAME")` and `Value::from(vec![1i64, 2])` make the usual ones.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Value {
    shape: Vec<usize>,
    data: Data,
}

impl Value {
    /// No value.
    pub const NULL: Self = Self { shape: Vec::new(), data: Data::Null };

    /// A block of that shape, which is `[]` for one element. [`Data::Null`] goes with any shape.
    pub fn new(data: Data, shape: &[usize]) -> Result<Self> {
        let too_large = shape.iter().any(|&size| size > i32::MAX as usize);
        ensure!(!too_large, Limit, "the shape {shape:?} has a size that does not fit in 31 bits");
        let (have, need) = (data.len(), shape.iter().fold(1usize, |product, &size| product.saturating_mul(size)));
        let fits = have == need || matches!(data, Data::Null);
        ensure!(fits, InvalidArgument, "there are {have} values, but the shape {shape:?} needs {need}");
        Ok(Self { shape: shape.to_vec(), data })
    }

    /// The size of each dimension. One element has none.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// Whether this is no value.
    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    /// The elements as `T`. Integers convert to the other width and to floats where that keeps their value.
    pub fn to_vec<T: ValueElement>(&self) -> Result<Vec<T>> {
        if self.data.is_empty() {
            return Ok(Vec::new());
        }
        let (have, need) = (self.data.kind(), T::wrap(Vec::new()).kind());
        T::convert(&self.data).ok_or_else(|| error!(InvalidArgument, "these {have} values cannot be taken as {need}"))
    }

    /// The only element, as [`to_vec`](Self::to_vec) converts it.
    pub fn to_one<T: ValueElement>(&self) -> Result<T> {
        let count = self.data.len();
        ensure!(count == 1, InvalidArgument, "one value is needed, but there are {count}");
        Ok(self.to_vec()?.remove(0))
    }
}

/// What a [`Value`] can hold: `bool`, `i32`, `i64`, `f64`, `String` and [`FlatArray`].
pub trait ValueElement: Kind {}

impl<T: Kind> ValueElement for T {}

/// The part of [`ValueElement`] that other crates can neither name nor implement.
pub trait Kind: Sized {
    /// Elements as data.
    fn wrap(values: Vec<Self>) -> Data;
    /// The elements of `data` if they are of this kind, and otherwise none.
    fn of_kind(data: &Data) -> &[Self];
    /// The elements of `data`, if they convert without loss.
    fn convert(data: &Data) -> Option<Vec<Self>>;
}

macro_rules! element {
    ($type:ty, $variant:ident $(, $other:ident => $convert:expr)*) => {
        impl Kind for $type {
            fn wrap(values: Vec<Self>) -> Data {
                Data::$variant(values)
            }

            fn of_kind(data: &Data) -> &[Self] {
                if let Data::$variant(values) = data { values } else { &[] }
            }

            fn convert(data: &Data) -> Option<Vec<Self>> {
                match data {
                    Data::$variant(values) => Some(values.clone()),
                    $(Data::$other(values) => values.iter().copied().map($convert).collect(),)*
                    _ => None,
                }
            }
        }
    };
}

element!(bool, Bool);
element!(i32, Int, Long => |value| i32::try_from(value).ok());
element!(i64, Long, Int => |value| Some(i64::from(value)));
element!(f64, Double, Int => |value| Some(f64::from(value)), Long => exact_float);
element!(String, String);
element!(FlatArray, Array);

fn exact_float(value: i64) -> Option<f64> {
    (value as f64 as i128 == i128::from(value)).then_some(value as f64)
}

impl<T: ValueElement> From<T> for Value {
    fn from(value: T) -> Self {
        Self { shape: Vec::new(), data: T::wrap(vec![value]) }
    }
}

impl<T: ValueElement> From<Vec<T>> for Value {
    fn from(values: Vec<T>) -> Self {
        Self { shape: vec![values.len()], data: T::wrap(values) }
    }
}

impl From<f32> for Value {
    fn from(value: f32) -> Self {
        f64::from(value).into()
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        value.to_owned().into()
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        FlatArray::from(array).into()
    }
}
