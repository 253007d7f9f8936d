//! SameDiff's enumerations, with their names and their codes in a file.

use std::fmt;

use super::sealed::Sealed;
use crate::dtype::DType;
use crate::error::{Result, error};

/// An enumeration that a graph file stores as one byte.
pub trait Coded: Sealed + Copy + 'static {
    /// What a value is called in messages, such as `op type`.
    const NOUN: &'static str;
    /// Every value.
    const VALUES: &'static [Self];
    /// Other names that [`from_flat_name`](Self::from_flat_name) takes.
    const ALIASES: &'static [(&'static str, Self)] = &[];

    /// The value's name: SameDiff's own, except that an element type has [`DType::name`].
    fn flat_name(self) -> &'static str;

    /// The value's byte in a file, if the format has one for it.
    fn flat_code(self) -> Option<i8>;

    /// [`flat_code`](Self::flat_code), or an error.
    fn to_flat(self) -> Result<i8> {
        let refusal = || error!(Unsupported, "a SameDiff graph cannot hold the {} {}", Self::NOUN, self.flat_name());
        self.flat_code().ok_or_else(refusal)
    }

    /// The value that a byte stands for.
    fn from_flat(code: i8) -> Result<Self> {
        let found = Self::VALUES.iter().find(|value| value.flat_code() == Some(code));
        found.copied().ok_or_else(|| error!(Unsupported, "no supported {} has the code {code}", Self::NOUN))
    }

    /// The value of that name, in any case.
    fn from_flat_name(name: &str) -> Result<Self> {
        let names = Self::VALUES.iter().map(|&value| (value.flat_name(), value));
        let found = names.chain(Self::ALIASES.iter().copied()).find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value).ok_or_else(|| {
            let known: Vec<_> = Self::VALUES.iter().map(|value| value.flat_name()).collect();
            error!(NotFound, "no {} is called {name:?}; there are {}", Self::NOUN, known.join(", "))
        })
    }
}

impl Sealed for DType {}

impl Coded for DType {
    const NOUN: &'static str = "element type";
    const VALUES: &'static [Self] = Self::ALL;
    /// Those of ND4J's `DataType`.
    const ALIASES: &'static [(&'static str, Self)] = &[
        ("HALF", Self::Float16),
        ("FLOAT", Self::Float32),
        ("DOUBLE", Self::Float64),
        ("BYTE", Self::Int8),
        ("SHORT", Self::Int16),
        ("INT", Self::Int32),
        ("LONG", Self::Int64),
        ("UBYTE", Self::UInt8),
    ];

    fn flat_name(self) -> &'static str {
        self.name()
    }

    fn flat_code(self) -> Option<i8> {
        (self.code() <= Self::Utf8.code()).then_some(self.code() as i8)
    }
}

/// Declares an enumeration from lines of `Variant "NAME" code`. Where values share a code, it reads as the first.
macro_rules! coded {
    ($(#[$attribute:meta])* $type:ident, $noun:literal: $($(#[$doc:meta])* $variant:ident $name:literal $($code:literal)?,)+) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $type {
            $(#[doc = concat!("`", $name, "`.")] $(#[$doc])* $variant,)+
        }

        impl Sealed for $type {}

        impl Coded for $type {
            const NOUN: &'static str = $noun;
            const VALUES: &'static [Self] = &[$(Self::$variant),+];

            fn flat_name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            fn flat_code(self) -> Option<i8> {
                match self {
                    $(Self::$variant => None$(.or(Some($code)))?,)+
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(self.flat_name())
            }
        }
    };
}

coded! {
    /// The family of an op, which tells how its number and arguments are read.
    ///
    /// `Special` to `LoopCond` exist only in ND4J's memory: they are saved as another type, and come back as that.
    /// Those from `Shape` on have no code, because ND4J refuses them or they belong to the 2018 schema.
    OpType, "op type":
    TransformFloat "TRANSFORM_FLOAT" 0,
    TransformSame "TRANSFORM_SAME" 1,
    TransformBool "TRANSFORM_BOOL" 2,
    TransformStrict "TRANSFORM_STRICT" 3,
    TransformAny "TRANSFORM_ANY" 4,
    ReduceFloat "REDUCE_FLOAT" 5,
    ReduceSame "REDUCE_SAME" 6,
    ReduceLong "REDUCE_LONG" 7,
    ReduceBool "REDUCE_BOOL" 8,
    IndexReduce "INDEX_REDUCE" 9,
    Scalar "SCALAR" 10,
    ScalarBool "SCALAR_BOOL" 11,
    Broadcast "BROADCAST" 12,
    BroadcastBool "BROADCAST_BOOL" 13,
    Pairwise "PAIRWISE" 14,
    PairwiseBool "PAIRWISE_BOOL" 15,
    Reduce3 "REDUCE_3" 16,
    SummaryStats "SUMMARYSTATS" 17,
    Random "RANDOM" 20,
    Custom "CUSTOM" 21,
    Logic "LOGIC" 119,
    Special "SPECIAL" 3,
    Variance "VARIANCE" 17,
    Conditional "CONDITIONAL" 119,
    Loop "LOOP" 119,
    Return "RETURN" 119,
    LoopCond "LOOP_COND" 119,
    Shape "SHAPE",
    Aggregation "AGGREGATION",
    Graph "GRAPH",
    Variable "VARIABLE",
    Boolean "BOOLEAN",
    Transform "TRANSFORM",
    Accumulation "ACCUMULATION",
    IndexAccumulation "INDEX_ACCUMULATION",
    Accumulation3 "ACCUMULATION3",
}

coded! {
    /// Where a variable's value comes from.
    VariableType, "variable type":
    /// A stored array that training changes.
    Variable "VARIABLE" 0,
    /// A stored array that stays as it is.
    Constant "CONSTANT" 1,
    /// The output of a node.
    Array "ARRAY" 2,
    /// An input of the graph.
    Placeholder "PLACEHOLDER" 3,
    /// A list of arrays.
    Sequence "SEQUENCE" 4,
}

coded! {
    /// The byte order of a stored array.
    ByteOrder, "byte order":
    Little "LE" 0,
    Big "BE" 1,
}

coded! {
    /// How ND4J's native executor schedules nodes.
    ExecutionMode, "execution mode":
    Sequential "SEQUENTIAL" 0,
    Strict "STRICT" 1,
    Auto "AUTO" 2,
}

coded! {
    /// The values at which ND4J's native executor stops.
    ProfilingMode, "profiling mode":
    None "NONE" 0,
    NanPanic "NAN_PANIC" 1,
    InfPanic "INF_PANIC" 2,
    AnyPanic "ANY_PANIC" 3,
}

coded! {
    /// The variables that ND4J's native executor returns.
    OutputMode, "output mode":
    Implicit "IMPLICIT" 0,
    Explicit "EXPLICIT" 1,
    ExplicitAndImplicit "EXPLICIT_AND_IMPLICIT" 2,
    VariableSpace "VARIABLE_SPACE" 3,
    Optimized "OPTIMIZED" 4,
}

coded! {
    /// The passes that ND4J's native executor runs.
    Direction, "direction":
    ForwardOnly "FORWARD_ONLY" 0,
    ForwardAndBackward "FORWARD_AND_BACKWARD" 1,
    BackwardOnly "BACKWARD_ONLY" 2,
}

/// The generation of a graph's file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Schema {
    /// From ND4J 1.0.0-beta4 on.
    #[default]
    Current,
    /// From May 2018 to 1.0.0-beta3. Such a graph can be read but not saved.
    Of2018,
}

impl Schema {
    /// `current` or `2018`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Of2018 => "2018",
        }
    }
}
