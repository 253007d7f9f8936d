//! A folder as a list of files, each understood if it can be.

use std::path::{Component, Path};

use super::detect::{Detected, detect};
use super::format::Format;
use super::source_file::{Scanned, SourceFile};
use crate::archive::Member;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result, at_path, ensure, error};
use crate::foreign::{BYTES, Probe, is_lfs_pointer};
use crate::io::Source;

/// Lists `root` and all below it, sorted, following links. What is no tensor file is kept as bytes, with a
/// warning if it seems meant to be one. A `given` format is that of every file.
pub(super) fn scan(
    root: &Path,
    given: Option<Format>,
    context: &Context,
    warnings: &mut Vec<String>,
) -> Result<Vec<SourceFile>> {
    ensure!(!matches!(given, Some(Format::Archive)), Unsupported, "this is a folder, not an ndpress archive");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(|cause| unwalkable(cause, root))?;
        let mut scan_entry = || {
            let path = member_path(entry.path().strip_prefix(root).unwrap_or(entry.path()))?;
            let metadata = entry.path().metadata()?;
            if metadata.is_dir() {
                return Ok(SourceFile::new(path, None));
            }
            ensure!(metadata.is_file(), Unsupported, "this is neither a file nor a folder");
            let source = Source::from_closed_file(entry.path().to_owned(), metadata.len());
            let (scanned, doubt) = scan_file(&path, &source, given, context)?;
            warnings.extend(doubt.map(|doubt| format!("{path:?} is kept as plain bytes: {doubt}")));
            Ok::<_, Error>(SourceFile { executable: is_executable(&metadata), ..SourceFile::new(path, Some(scanned)) })
        };
        files.push(scan_entry().map_err(at_path(entry.path()))?);
    }
    Ok(files)
}

/// The walker's own text leaves the cause out.
fn unwalkable(cause: walkdir::Error, root: &Path) -> Error {
    let path = cause.path().unwrap_or(root).to_owned();
    at_path(&path)(match cause.into_io_error() {
        Some(cause) if path.is_symlink() => Error::from(cause).within("following the link"),
        Some(cause) => cause.into(),
        None => error!(Io, "the link leads back to a folder that holds it"),
    })
}

/// Hidden files borrow the names of tensor files: `._x.npy` on macOS, `.no_exist/x.safetensors` in a Hugging Face
/// cache.
fn is_named_as_tensors(path: &str) -> bool {
    !path.split('/').any(|part| part.starts_with('.')) && Format::promised_by(Path::new(path)).is_some()
}

fn scan_file(
    path: &str,
    source: &Source,
    given: Option<Format>,
    context: &Context,
) -> Result<(Scanned, Option<Error>)> {
    let doubt = match detect(source, given, false, context)? {
        Detected::Archive => None,
        Detected::Foreign(Ok(file)) => {
            let contents = &file.contents;
            // A zip file comes back with other bytes, which is not worth it without tensors, or at a loss.
            let no_tensors = contents.parts.iter().all(|part| part.tensors.is_empty());
            if contents.zip_comment.is_none() || !(contents.unlisted > 0 || no_tensors) {
                return Ok((file, None));
            }
            None
        }
        Detected::Foreign(Err(error)) => Some(error),
        Detected::Unknown(error, _) => {
            // A zip file that is cut has lost the list that would tell what it is.
            let damaged = error.kind() == ErrorKind::Corrupt && source.len() != Some(0);
            let unread = error.kind() == ErrorKind::Io;
            (damaged || unread || is_lfs_pointer(source) || is_named_as_tensors(path)).then_some(error)
        }
    };
    match doubt {
        Some(error) if error.kind() == ErrorKind::Io => Err(error),
        doubt => Ok((Scanned::new(&BYTES, &Probe::new(source, context))?, doubt)),
    }
}

fn member_path(relative: &Path) -> Result<String> {
    let name = |part: Component<'_>| part.as_os_str().to_str().map(str::to_owned);
    let parts = relative.components().map(name).collect::<Option<Vec<_>>>();
    let path = parts.ok_or_else(|| error!(Unsupported, "the name is not UTF-8; rename the file"))?.join("/");
    Member::check_path(&path)?;
    Ok(path)
}

#[cfg(unix)]
fn is_executable(metadata: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &std::fs::Metadata) -> bool {
    false
}
