//! Takes some files out of a folder's archive, without decoding the rest.

use std::collections::{HashMap, HashSet};

use super::guard::Guard;
use super::report::{Report, TensorReport};
use super::restore::Restorer;
use crate::archive::{Archive, Catalog, ListedMember, Member, MemberKind, Step};
use crate::error::{Remedy, Result, error};
use crate::file::{Pattern, Reader, WriteOptions};
use crate::io::{Output, Sink};
use crate::tensor::Meter;

/// A file to take out.
struct Wanted<'a> {
    /// Its own path, or that of a link to it.
    path: &'a str,
    file: &'a ListedMember,
}

/// Writes the files whose path, name or folder matches: into the folder at a path, or else one after another. A link
/// gives its target's content, since that target may not be among them.
pub(super) fn extract(
    reader: &Reader,
    patterns: &[Pattern],
    output: Output,
    options: &WriteOptions,
    guard: &Guard<'_>,
) -> Result<Report> {
    let with_catalog = reader.archive().and_then(|archive| Some((archive, archive.catalog()?)));
    let (archive, catalog) = with_catalog.filter(|(_, catalog)| catalog.is_folder()).ok_or_else(|| {
        error!(InvalidArgument, "only a folder's archive has files to choose from; convert chooses tensors")
            .with_remedy(Remedy::ChangeRequest)
    })?;
    let wanted = wanted(reader, catalog, patterns)?;
    let total = wanted.iter().map(|wanted| wanted.file.source_len).fold(0, u64::saturating_add);
    let meter = reader.meter(total);
    let mut report = Report { input_format: reader.format(), left_out: true, ..Report::default() };
    if output.is_on_disk() {
        let mut restorer = Restorer::of_folder(&output, &catalog.members[0].member, true, options, guard)?;
        reader.if_untouched(into_folder(archive, catalog, &wanted, &mut restorer, &meter))?;
        report.output_len = restorer.finish()?.0;
    } else {
        if output.is_memory() {
            reader.workspace().runtime.admit(total)?;
        }
        let mut sink = Sink::open(output, options.for_sink())?;
        for wanted in &wanted {
            sink = archive.restore_file(wanted.file, sink, &meter)?;
        }
        report.output_len = sink.len();
        report.output = sink.finish()?;
    }
    let paths: HashSet<&str> = wanted.iter().map(|wanted| wanted.file.member.path.as_str()).collect();
    let members = reader.members().iter().filter(|member| paths.contains(member.path.as_str()));
    report.input_len = members.map(|member| member.stored_len).sum();
    let tensors = reader.tensors().iter().filter(|tensor| paths.contains(tensor.member.as_str()));
    report.tensors = tensors.cloned().map(TensorReport::unchanged).collect();
    Ok(report)
}

fn wanted<'a>(reader: &Reader, catalog: &'a Catalog, patterns: &[Pattern]) -> Result<Vec<Wanted<'a>>> {
    let with_content = catalog.members.iter().filter(|listed| listed.member.has_content());
    let by_path: HashMap<&str, &ListedMember> = with_content.map(|file| (file.member.path.as_str(), file)).collect();
    let paths =
        catalog.members.iter().filter(|listed| listed.member.is_file()).map(|listed| listed.member.path.as_str());
    let files =
        paths.filter_map(|path| Some(Wanted { path, file: by_path.get(reader.links().resolve(path).as_str())? }));
    let mut files: Vec<_> = files.collect();
    let matches =
        |pattern: &Pattern, path: &str| pattern.matches_path(path) || folders_above(path).any(|it| pattern.matches(it));
    if let Some(unmatched) = patterns.iter().find(|pattern| !files.iter().any(|file| matches(pattern, file.path))) {
        return Err(error!(NotFound, "no file matches {:?}", unmatched.text()).with_remedy(Remedy::ListNames));
    }
    files.retain(|file| patterns.iter().any(|pattern| matches(pattern, file.path)));
    Ok(files)
}

/// The paths of the folders above a file, from the top down, without the root.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn into_folder(
    archive: &Archive,
    catalog: &Catalog,
    wanted: &[Wanted<'_>],
    restorer: &mut Restorer<'_>,
    meter: &Meter,
) -> Result<()> {
    let folders = catalog.members.iter().map(|listed| &listed.member).filter(|it| it.kind == MemberKind::Folder);
    let mut folders: HashMap<&str, &Member> = folders.map(|folder| (folder.path.as_str(), folder)).collect();
    for Wanted { path, file } in wanted {
        for folder in folders_above(path).filter_map(|above| folders.remove(above)) {
            restorer.step(Step::Member(folder.clone()))?;
        }
        archive.replay_file(file, |step| match step {
            Step::Member(member) => restorer.step(Step::Member(Member { path: (*path).to_owned(), ..member })),
            Step::Bytes(bytes) => meter.advance(bytes.len()).and_then(|()| restorer.step(Step::Bytes(bytes))),
            step => restorer.step(step),
        })?;
    }
    Ok(())
}
