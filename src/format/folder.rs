//! A folder as a list of files, each understood if it can be.

use std::path::{Component, Path};

use super::detect::{detect, is_lfs_pointer};
use super::flat::Contents;
use super::handler::{BYTES, Format, Handler};
use super::io::{Source, at_path};
use super::ndp::{Member, MemberKind};
use crate::context::Context;
use crate::error::{ErrorKind, Result, ensure, error};

/// A flat file, or a folder, which has no parts.
pub(super) struct SourceFile {
    pub member: Member,
    pub contents: Contents,
    /// The size on disk; 0 for a pipe.
    pub len: u64,
}

impl SourceFile {
    pub(super) fn scan(handler: &Handler, source: &Source, context: &Context) -> Result<Self> {
        let contents = (handler.scan)(source, context)?;
        contents.check()?;
        let kind = if contents.zip_comment.is_some() { MemberKind::Zip } else { MemberKind::File };
        let comment = contents.zip_comment.clone().unwrap_or_default();
        Ok(Self {
            member: Member { format: Some(handler.name.to_owned()), comment, ..Member::new(kind) },
            contents,
            len: source.len().unwrap_or(0),
        })
    }
}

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
            let mut file = if metadata.is_dir() {
                SourceFile { member: Member::new(MemberKind::Folder), contents: Contents::default(), len: 0 }
            } else {
                ensure!(metadata.is_file(), Unsupported, "this is neither a file nor a folder");
                let source = Source::from_closed_file(entry.path().to_owned(), metadata.len());
                let (mut file, doubt) = scan_file(&path, &source, given, context)?;
                warnings.extend(doubt.map(|doubt| format!("{path:?} is kept as plain bytes: {doubt}")));
                file.member.executable = is_executable(&metadata);
                file
            };
            file.contents
                .parts
                .iter_mut()
                .flat_map(|part| &mut part.tensors)
                .for_each(|tensor| tensor.info.member.clone_from(&path));
            file.member.path = path;
            Ok::<_, crate::Error>(file)
        };
        files.push(scan_entry().map_err(at_path(entry.path()))?);
    }
    Ok(files)
}

/// The walker's own text leaves the cause out.
fn unwalkable(cause: walkdir::Error, root: &Path) -> crate::Error {
    let path = cause.path().unwrap_or(root).to_owned();
    at_path(&path)(match cause.into_io_error() {
        Some(cause) if path.is_symlink() => crate::Error::from(cause).within("following the link"),
        Some(cause) => cause.into(),
        None => error!(Io, "the link leads back to a folder that holds it"),
    })
}

/// Hidden files borrow the names of tensor files: `._x.npy` on macOS, `.no_exist/x.safetensors` in a Hugging Face
/// cache. Files of all kinds end in `.bin`.
fn is_named_as_tensors(path: &str) -> bool {
    !path.split('/').any(|part| part.starts_with('.'))
        && Format::of_extension(Path::new(path)).is_some_and(|format| format.name() != "nd4j")
}

fn scan_file(
    path: &str,
    source: &Source,
    given: Option<Format>,
    context: &Context,
) -> Result<(SourceFile, Option<crate::Error>)> {
    let doubt = match detect(source.clone(), given) {
        Ok((Format::Flat(handler), _)) => match SourceFile::scan(handler, source, context) {
            // A zip file comes back with other bytes, which is not worth it without tensors, or at a loss.
            Ok(file)
                if file.member.kind == MemberKind::Zip
                    && (file.contents.unlisted > 0
                        || file.contents.parts.iter().all(|part| part.tensors.is_empty())) =>
            {
                None
            }
            Ok(file) => return Ok((file, None)),
            Err(error) => Some(error),
        },
        Err(error) if error.kind() == ErrorKind::Io || is_lfs_pointer(source) || is_named_as_tensors(path) => {
            Some(error)
        }
        // A zip file that is cut has lost the list that would tell what it is.
        Err(error) if error.kind() == ErrorKind::Corrupt && source.len() != Some(0) => Some(error),
        _ => None,
    };
    match doubt {
        Some(error) if error.kind() == ErrorKind::Io => Err(error),
        doubt => Ok((SourceFile::scan(&BYTES, source, context)?, doubt)),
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
