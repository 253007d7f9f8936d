//! ggml's element types, by their numbers in a GGUF file.

use crate::dtype::DType;

/// Goes before ggml's name in an opaque tensor's type text.
pub(super) const TYPE_PREFIX: &str = "gguf:";

const PLAIN: &[(u32, DType)] = &[
    (0, DType::Float32),
    (1, DType::Float16),
    (24, DType::Int8),
    (25, DType::Int16),
    (26, DType::Int32),
    (27, DType::Int64),
    (28, DType::Float64),
    (30, DType::BFloat16),
];

/// A type that stores so many elements of a row in so many bytes.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub name: &'static str,
    pub elements: usize,
    pub bytes: usize,
}

const fn block(name: &'static str, elements: usize, bytes: usize) -> Block {
    Block { name, elements, bytes }
}

/// These two are also the payloads of ndpress's codecs of the same names.
pub(super) const Q4_0: Block = block("Q4_0", 32, 18);
pub(super) const Q8_0: Block = block("Q8_0", 32, 34);

const BLOCKS: &[(u32, Block)] = &[
    (2, Q4_0),
    (3, block("Q4_1", 32, 20)),
    (6, block("Q5_0", 32, 22)),
    (7, block("Q5_1", 32, 24)),
    (8, Q8_0),
    (9, block("Q8_1", 32, 36)),
    (10, block("Q2_K", 256, 84)),
    (11, block("Q3_K", 256, 110)),
    (12, block("Q4_K", 256, 144)),
    (13, block("Q5_K", 256, 176)),
    (14, block("Q6_K", 256, 210)),
    (15, block("Q8_K", 256, 292)),
    (16, block("IQ2_XXS", 256, 66)),
    (17, block("IQ2_XS", 256, 74)),
    (18, block("IQ3_XXS", 256, 98)),
    (19, block("IQ1_S", 256, 50)),
    (20, block("IQ4_NL", 32, 18)),
    (21, block("IQ3_S", 256, 110)),
    (22, block("IQ2_S", 256, 82)),
    (23, block("IQ4_XS", 256, 136)),
    (29, block("IQ1_M", 256, 56)),
    (34, block("TQ1_0", 256, 54)),
    (35, block("TQ2_0", 256, 66)),
    (39, block("MXFP4", 32, 17)),
    (40, block("NVFP4", 64, 36)),
    (41, block("Q1_0", 128, 18)),
    (42, block("Q2_0", 64, 18)),
];

pub(super) enum Type {
    Plain(DType),
    Blocks(Block),
    /// Retired, or newer than this table.
    Unknown,
}

impl Type {
    pub(super) fn numbered(number: u32) -> Self {
        let plain = PLAIN.iter().find(|(known, _)| *known == number).map(|&(_, dtype)| Self::Plain(dtype));
        let blocks = || BLOCKS.iter().find(|(known, _)| *known == number).map(|&(_, block)| Self::Blocks(block));
        plain.or_else(blocks).unwrap_or(Self::Unknown)
    }
}
