//! Follows the links among a folder's members, without the file system.

use std::collections::HashMap;

use crate::tensor::MemberInfo;

/// The most links that one path may lead through, as on Linux. More are taken for a circle.
const MOST_FOLLOWED: usize = 40;

/// Each link's target, by the link's path.
#[derive(Default)]
pub(crate) struct Links(HashMap<String, String>);

impl Links {
    pub(super) fn new(members: &[MemberInfo]) -> Self {
        Self(members.iter().filter_map(|member| Some((member.path.clone(), member.link.clone()?))).collect())
    }

    /// The same path through no link. What follows a file's path, such as a tensor's name, stays as it is.
    pub(crate) fn resolve(&self, path: &str) -> String {
        let mut path = path.to_owned();
        for _ in 0..MOST_FOLLOWED {
            match self.follow_first(&path) {
                Some(followed) => path = followed,
                None => break,
            }
        }
        path
    }

    /// The links' paths, by the path that each leads to in the end.
    pub(crate) fn by_target(&self) -> HashMap<String, Vec<&str>> {
        let mut links = HashMap::<_, Vec<_>>::new();
        for path in self.0.keys() {
            links.entry(self.resolve(path)).or_default().push(path.as_str());
        }
        links
    }

    /// Replaces the first link in `path` by its target, if there is one.
    fn follow_first(&self, path: &str) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        let mut ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        let (end, target) = ends.find_map(|end| Some((end, self.0.get(&path[..end])?)))?;
        let mut parts: Vec<&str> = path[..end].split('/').collect();
        parts.pop();
        for part in target.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        let rest = &path[end..];
        Some(parts.join("/") + if parts.is_empty() { rest.trim_start_matches('/') } else { rest })
    }
}
