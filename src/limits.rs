//! Every fixed limit on size, rank, nesting and count. Input past one is refused with
//! [`ErrorKind::Limit`](crate::ErrorKind::Limit).

/// The most dimensions of an array.
pub const MAX_RANK: usize = 32;

/// The default of the context's `max_bytes`: the most that one read from untrusted bytes may allocate.
pub const DEFAULT_MAX_BYTES: u64 = 64 << 30;

/// The most that the context's `threads` may ask for.
pub const MAX_THREADS: usize = 1024;

/// The most bytes in a codec's name.
pub const MAX_CODEC_NAME_BYTES: usize = 64;
