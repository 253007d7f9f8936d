//! The fixed limits on size, rank, nesting and count. Input past one is refused. `docs/limits.md` lists them with
//! those that follow from a format.

/// The most dimensions of an array.
pub const MAX_RANK: usize = 32;

/// The default of the context's `max_bytes`: the most that one read from untrusted bytes may allocate.
pub const DEFAULT_MAX_BYTES: u64 = 64 << 30;

/// The most that the context's `threads` may ask for.
pub const MAX_THREADS: usize = 1024;

/// The most bytes in a codec's name.
pub const MAX_CODEC_NAME_BYTES: usize = 64;

/// The most bytes in the name of a tensor, or in the path of an archive's member.
pub const MAX_NAME_BYTES: usize = 65_535;

/// The most bytes in the text metadata of one member of an archive, or in a safetensors header.
pub const MAX_TEXT_BYTES: usize = 100_000_000;

/// The most bytes in one of an archive's tables: a tensor's description, metadata or a page of the index.
/// An index has as many pages as it needs.
pub const MAX_TABLE_BYTES: usize = 1 << 30;

/// The most segments of one tensor in an archive. With segments of the default size that is over 32 TiB.
pub const MAX_SEGMENTS: usize = 1 << 26;

/// The deepest nesting of [`State`](crate::format::State).
pub const MAX_STATE_DEPTH: usize = 100;

/// The most bytes in the shard indexes of one input, together.
pub const MAX_SHARD_INDEX_BYTES: u64 = 256 << 20;

/// The most differences that a writer puts on top of each other. Past it a tensor is stored whole.
pub const MAX_CHAIN_DEPTH: usize = 16;

/// The most differences that a reader applies to get one tensor. A chain may outgrow [`MAX_CHAIN_DEPTH`] when one of
/// its links is rebased onto a longer one.
pub const MAX_READ_DEPTH: usize = 64;

/// The most bytes in the header of a `.npy` file.
pub const MAX_NPY_HEADER_BYTES: usize = 1 << 20;

/// The deepest nesting of brackets in the header of a `.npy` file.
pub const MAX_NPY_NESTING: usize = 12;

/// The most memory that the objects of one pickle may take, and again the names of its tensors.
pub const MAX_PICKLE_BYTES: usize = 1 << 30;

/// A container that a pickle holds in several places gives its tensors a name for each, as long as that makes the
/// pickle at most this many times as large. Beyond that, only the first place counts.
pub const MAX_PICKLE_SHARING: usize = 16;

/// The longest value in a GGUF file that is given as metadata. A longer one is only described.
pub const MAX_GGUF_VALUE_BYTES: usize = 32 << 10;

/// The deepest nesting of arrays in a GGUF file.
pub const MAX_GGUF_NESTING: usize = 8;

/// The names, types and other descriptions in a foreign file may take this many times the size of the file in
/// memory, plus [`LISTING_ALLOWANCE_BYTES`].
pub const MAX_LISTING_EXPANSION: u64 = 64;

/// What the descriptions in a foreign file may take however small the file is.
pub const LISTING_ALLOWANCE_BYTES: u64 = 64 << 20;

/// The most bytes of a source file that one record of an archive holds outside the tensors.
pub const MAX_BYTES_RECORD_BYTES: usize = 1 << 20;

/// The most bytes in a SameDiff graph file, which is the most that a FlatBuffer can hold.
pub const MAX_GRAPH_BYTES: usize = i32::MAX as usize;

/// A FlatBuffer can refer to one of its parts many times. A loaded graph may take this many times the size of its
/// file, plus [`GRAPH_ALLOWANCE_BYTES`].
pub const MAX_GRAPH_EXPANSION: usize = 32;

/// What a loaded graph may take however small its file is.
pub const GRAPH_ALLOWANCE_BYTES: usize = 64 << 20;
