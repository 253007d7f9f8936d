//! Pieces of the tasks' messages.

/// The most things that one message names.
const MOST_NAMED: usize = 8;

/// `count` with the right form of a regular noun.
pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of `items`, and the count of the rest.
pub(super) fn some_of(items: &[String], separator: &str) -> String {
    first_of(items, MOST_NAMED, separator)
}

/// The first `most` of `items`, and the count of the rest.
pub(super) fn first_of(items: &[String], most: usize, separator: &str) -> String {
    let (named, rest) = items.split_at(items.len().min(most));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    named.join(separator) + &more
}
