//! Naming the files that are taken for tensor files, but are none that ndpress reads.

use super::probe::Probe;
use super::pytorch;
use crate::error::{Error, Remedy, error};
use crate::io::{Source, zip};

const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// Files that people take for tensor files, by their first bytes.
const NEAR_MISSES: &[(&[u8], &str)] = &[
    (LFS_POINTER, "this is a Git LFS pointer, not the file that it stands for; fetch that with `git lfs pull`"),
    (b"SDNB", "this is a SameDiff SDNB container, which ndpress cannot read; save the graph with asFlatFile"),
    (b"\x89HDF", "this is an HDF5 file, which ndpress cannot read"),
    (b"\x1f\x8b\x08", "this is a gzip file; unpack it first"),
    (b"\x28\xb5\x2f\xfd", "this is a zstd file; unpack it first"),
    (b"<!DOCTYPE", WEB_PAGE),
    (b"<!doctype", WEB_PAGE),
    (b"<html", WEB_PAGE),
];
const DISTRIBUTED: &str = "this is a part of a distributed PyTorch checkpoint, whose tensors ndpress cannot list; \
    join the parts with torch.distributed.checkpoint.format_utils.dcp_to_torch_save";
const WEB_PAGE: &str = "this is a web page; a download may have saved an error page in place of the file";

pub(crate) fn is_lfs_pointer(source: &Source) -> bool {
    source.head(LFS_POINTER.len()).is_ok_and(|head| head == LFS_POINTER)
}

pub(crate) fn is_pickle(source: &Source) -> bool {
    source.head(2).is_ok_and(|head| matches!(head[..], [0x80, 2..=5]))
}

/// Why a file that starts with `head` is of no format.
pub(crate) fn near_miss(head: &[u8], probe: &Probe<'_>) -> Error {
    if let Some((_, message)) = NEAR_MISSES.iter().find(|(magic, _)| head.starts_with(magic)) {
        return error!(Unsupported, "{message}");
    }
    if zip::sniff(head) {
        return match probe.zip() {
            _ if pytorch::is_distributed(probe.source).unwrap_or(false) => error!(Unsupported, "{DISTRIBUTED}"),
            Err(error) => error,
            Ok(listing)
                if listing.entries.iter().any(|listed| listed.content.head(4).is_ok_and(|head| head == b"SDNB")) =>
            {
                error!(
                    Unsupported,
                    "this is a SameDiff SDZ container, which ndpress cannot read; save the graph with asFlatFile"
                )
            }
            Ok(_) => error!(Unsupported, "this zip file is no .npz file, PyTorch file or DL4J model"),
        };
    }
    if is_pickle(probe.source) {
        return error!(Unsupported, "this is a Python pickle, but not one that torch.save wrote");
    }
    error!(
        Unsupported,
        "this is no tensor file that ndpress recognizes; BinarySerde and plain bytes need their format named"
    )
    .with_remedy(Remedy::NameFormat)
}
