//! What the fuzz targets share. Run them with `scripts/fuzz`.

pub mod archives;
pub mod reading;
pub mod samples;

use std::path::Path;
use std::sync::LazyLock;

use ndpress::{Context, ErrorKind, Result};

/// The `max_bytes` under which fuzzed bytes are read.
pub const MAX_BYTES: usize = 1 << 20;

/// For fuzzed bytes.
pub static STRICT: LazyLock<Context> = LazyLock::new(|| serial().with("max_bytes", &MAX_BYTES.to_string()).unwrap());

/// For bytes that ndpress itself wrote.
pub static TRUSTING: LazyLock<Context> = LazyLock::new(serial);

/// One context for each level of this CPU, the scalar one first.
pub static LEVELS: LazyLock<Vec<Context>> = LazyLock::new(|| {
    let at = |level: &str| serial().with("cpu", level).ok().filter(|context| context.get("cpu").unwrap() == level);
    ["scalar", "avx2", "avx512", "neon"].into_iter().filter_map(at).collect()
});

fn serial() -> Context {
    Context::new().with("threads", "1").unwrap()
}

/// The value, or `None` after a refusal. An error that no input should cause is a finding.
#[track_caller]
pub fn accepted<T>(outcome: Result<T>) -> Option<T> {
    if let Err(error) = &outcome {
        assert!(!matches!(error.kind(), ErrorKind::Internal | ErrorKind::OutOfMemory | ErrorKind::Io), "{error:?}");
        assert!(!error.to_string().contains(char::is_control), "a message has a control character: {error:?}");
    }
    outcome.ok()
}

/// Writes a target's seeds into the folder that `NDPRESS_SEEDS` names, if it is set.
pub fn sow(seeds: fn() -> Vec<Vec<u8>>) {
    let Some(folder) = std::env::var_os("NDPRESS_SEEDS") else { return };
    for (index, seed) in seeds().iter().enumerate() {
        std::fs::write(Path::new(&folder).join(format!("seed-{index}")), seed).unwrap();
    }
}

/// One chunk of EXACT or BOUNDED around `body`, as in `docs/format-payloads.md`. A fuzzing build heeds no checksum.
pub fn chunk(format: u8, count: usize, body: &[u8]) -> Vec<u8> {
    let varint = |value: usize| [value as u8 | 0x80, (value >> 7) as u8 | 0x80, (value >> 14) as u8];
    [&[format][..], &varint(count), &varint(body.len()), body, &[0; 4]].concat()
}

/// The item that a fuzzed byte stands for.
pub fn pick<T>(items: &[T], byte: u8) -> &T {
    &items[usize::from(byte) % items.len()]
}
