//! Removes a task's input, once the output holds all of it.

use std::fs;
use std::io::ErrorKind::DirectoryNotEmpty;
use std::path::Path;

use super::wording::some_of;
use crate::error::{Result, at_path};
use crate::file::{Reach, Reader, SourceFile};
use crate::io::{Watched, link_count};

/// Removes only what the reader listed, and only if none of it has changed. Returns warnings of what stays.
pub(super) fn remove_input(reader: &Reader) -> Result<Vec<String>> {
    reader.if_untouched(Ok(()))?;
    match reader.files().filter(|files| files.single().is_none()) {
        Some(folder) => remove_folder(folder.all()),
        None => reader.on_disk().next().map_or(Ok(Vec::new()), remove_single),
    }
}

fn remove_single(file: &Watched) -> Result<Vec<String>> {
    let Some(path) = file.path() else { return Ok(Vec::new()) };
    let is_link = path.is_symlink();
    fs::remove_file(path).map_err(at_path(path))?;
    Ok(if is_link {
        vec![only_a_link(path)]
    } else if link_count(file.metadata()) > 1 {
        vec![format!("{} had another hard link, so removing it freed no space", path.display())]
    } else {
        Vec::new()
    })
}

fn remove_folder(files: &[SourceFile]) -> Result<Vec<String>> {
    let mut followed = Vec::new();
    let mut kept: Vec<&Path> = Vec::new();
    // What a folder holds is listed after it.
    for file in files.iter().rev() {
        let Some((watched, reach)) = &file.on_disk else { continue };
        let Some(path) = watched.path().filter(|_| *reach != Reach::Beyond) else { continue };
        if *reach == Reach::Inside && watched.metadata().is_dir() {
            // `.` and `..` cannot be removed by those names.
            let named = if path.file_name().is_some() { Ok(path.to_owned()) } else { path.canonicalize() };
            match named.and_then(fs::remove_dir) {
                Err(cause) if cause.kind() == DirectoryNotEmpty => {
                    if !kept.last().is_some_and(|inner| inner.starts_with(path)) {
                        kept.push(path);
                    }
                }
                outcome => outcome.map_err(at_path(path))?,
            }
            continue;
        }
        // Removing many files takes time, in which one may change. A link's target may be gone by now.
        if *reach == Reach::Inside && file.link.is_none() {
            watched.check_content()?;
        } else if !path.is_symlink() {
            continue;
        }
        fs::remove_file(path).map_err(at_path(path))?;
        if *reach == Reach::Followed {
            followed.push(path);
        }
    }
    let mut warnings = Vec::new();
    match followed[..] {
        [] => {}
        [link] => warnings.push(only_a_link(link)),
        _ => warnings
            .push(format!("removing these links freed no space, since their targets stay: {}", listed(&followed))),
    }
    if !kept.is_empty() {
        warnings.push(format!("kept, for what is in them and not in the archive: {}", listed(&kept)));
    }
    Ok(warnings)
}

fn only_a_link(path: &Path) -> String {
    format!("{} was a link, so removing it freed no space: its target stays", path.display())
}

fn listed(paths: &[&Path]) -> String {
    some_of(&paths.iter().rev().map(|path| path.display().to_string()).collect::<Vec<_>>(), ", ")
}
