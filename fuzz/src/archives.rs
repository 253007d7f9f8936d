//! What the targets share that restore archives.

use std::path::Path;

use ndpress::{DType, Output, Reader, WriteOptions, format};
use walkdir::WalkDir;

use crate::{STRICT, TRUSTING, accepted, chunk};

/// Asserts that no link in a restored folder leads outside it.
pub fn check_links(root: &Path) {
    for link in WalkDir::new(root).into_iter().flatten().filter(|entry| entry.path_is_symlink()) {
        assert!(
            link.path().canonicalize().ok().is_none_or(|target| target.starts_with(root)),
            "{link:?} leads outside"
        );
    }
}

/// Restores a file in memory, or a folder on disk.
pub fn decompress(reader: &Reader) -> Option<()> {
    let options = WriteOptions::new(&STRICT).with("sync", "false").unwrap();
    if reader.members().iter().all(|member| member.path.is_empty()) {
        return accepted(format::decompress(reader, Output::memory(), &options)).map(drop);
    }
    let folder = tempfile::tempdir().unwrap();
    let restored = format::decompress(reader, Output::path(folder.path().join("out")), &options);
    let left: Vec<_> = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    let nothing_salvaged = restored.as_ref().is_ok_and(|report| !report.damage.is_empty() && report.output_len == 0);
    assert!(nothing_salvaged && left.is_empty() || left == restored.iter().map(|_| "out").collect::<Vec<_>>());
    if restored.is_ok() && !left.is_empty() {
        check_links(&folder.path().join("out").canonicalize().unwrap());
    }
    // The file system refuses paths that clash or are too long.
    restored.as_ref().err().is_none_or(|error| error.io_kind().is_none()).then(|| drop(accepted(restored)))
}

/// The archive with its index's page stored as it is, so that a changed byte is a changed field.
pub fn with_plain_index(archive: &[u8]) -> Vec<u8> {
    let end = archive.len() - 24;
    let start = usize::from_le_bytes(*archive.last_chunk().unwrap());
    let (len, payload) = archive[start + 16..end].split_first_chunk().unwrap();
    let mut page = vec![0; u32::from_le_bytes(*len) as usize];
    TRUSTING.codec("EXACT").unwrap().decode(DType::UInt8, &[page.len()], payload, &mut page).unwrap();
    let body = [len, &chunk(1, page.len(), &page)[..]].concat();
    [&archive[..start + 2], &body.len().to_le_bytes()[..6], &[0; 8], &body, &archive[end..]].concat()
}
