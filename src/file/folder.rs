//! A folder as a list of files, each understood if it can be.

use std::collections::HashMap;
use std::path::Path;

use super::detect::{Detected, detect};
use super::files::Files;
use super::format::Format;
use super::options::ReadOptions;
use super::source_file::{Scanned, SourceFile};
use super::tree::{Tree, TreeEntry};
use crate::context::Context;
use crate::error::{Error, Result, at_path, ensure};
use crate::io::{Source, Watched};
use crate::tensor::ListingBudget;

/// Lists `root` and all below it. What is no tensor file is kept as bytes, with a warning if it seems meant to be one.
/// A format that the options name is that of every file.
pub(super) fn scan(root: &Path, options: &ReadOptions, warnings: &mut Vec<String>) -> Result<Files> {
    let ReadOptions { format: given, context, exclude, .. } = options;
    ensure!(!matches!(given, Some(Format::Archive)), Unsupported, "this is a folder, not an ndpress archive");
    let mut skipped = Vec::new();
    let mut on_unreadable = |error: Error| {
        if !options.skip_unreadable {
            return Err(error);
        }
        skipped.push(format!("this is left out: {error}"));
        Ok(())
    };
    let tree = Tree::walk(root, exclude, !context.runtime().is_compatible(), &mut on_unreadable)?;
    let unused = exclude.iter().zip(&tree.excluded).filter(|(_, used)| !**used);
    let unused_excludes = unused.map(|(pattern, _)| pattern.text().to_owned()).collect();
    let mut files = Vec::new();
    let budget = ListingBudget::new(context, None);
    let mut first_names = HashMap::new();
    for TreeEntry { path, place, metadata, link, reach } in tree.entries {
        let watched = Watched::closed(place.clone(), metadata);
        let mut scanned = None;
        let mut same_as = None;
        if watched.metadata().is_file() {
            let source = Source::from_closed_file(place.clone(), watched.metadata().len());
            let outcome = scan_file(&path, &source, *given, context);
            // A file that is still being written looks damaged.
            let (file, doubt) = match watched.check_content().and(outcome.map_err(at_path(&place))) {
                Ok(found) => found,
                Err(error) => {
                    on_unreadable(error)?;
                    continue;
                }
            };
            budget.admit_bytes(file.listing_bytes).map_err(at_path(&place))?;
            warnings.extend(doubt.map(|doubt| format!("{path:?} is kept as plain bytes: {doubt}")));
            scanned = Some(file);
            let first = watched.id().map(|id| *first_names.entry(id).or_insert(files.len()));
            same_as = first.filter(|&first| first != files.len());
        }
        files.push(SourceFile { link, same_as, on_disk: Some((watched, reach)), ..SourceFile::new(path, scanned) });
    }
    warnings.extend(skipped);
    let mut files = Files::new(files);
    files.unused_excludes = unused_excludes;
    Ok(files)
}

fn scan_file(
    path: &str,
    source: &Source,
    given: Option<Format>,
    context: &Context,
) -> Result<(Scanned, Option<Error>)> {
    match detect(source, given, false, context)? {
        Detected::Archive => Ok((Scanned::of_bytes(source, context)?, None)),
        Detected::Foreign(file) => Ok((file.or_bytes(context)?, None)),
        Detected::Unread(file) => file.into_bytes(path, context),
    }
}
