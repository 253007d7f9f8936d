//! Text for people: warnings, progress, and names that do a terminal no harm.

use std::io::{self, Write};
use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressStyle};
use ndpress::format::Progress;

/// Prints to standard error, which has nowhere to report its own failure.
pub fn print_aside(text: impl std::fmt::Display) {
    let _ = writeln!(io::stderr().lock(), "{text}");
}

pub fn complain(message: &str) {
    print_aside(format_args!("ndpress: {}", printable(message)));
}

pub fn warn(message: &str) {
    complain(&format!("warning: {message}"));
}

/// Line breaks, terminal escapes and the characters that change the direction of text.
fn harmful(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Indented JSON that also escapes the harmful characters which JSON allows.
pub fn printable_json(value: &serde_json::Value) -> String {
    let mut text = String::new();
    for character in format!("{value:#}").chars() {
        if character != '\n' && harmful(character) {
            text += &format!("\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    text
}

/// Escapes the harmful characters.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|character| if harmful(character) { character.escape_debug().to_string() } else { character.into() })
        .collect()
}

/// A count of bytes in decimal units.
pub fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

/// `count` with the right form of a regular noun.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A bar on standard error, if that is a terminal. It is cleared when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(label: &str, quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let style = ProgressStyle::with_template("{msg} {wide_bar} {decimal_bytes} {decimal_bytes_per_sec}");
        Self(bar.with_style(style.expect("the template is valid")).with_message(printable(label)))
    }

    pub fn observer(&self) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static {
        let bar = self.0.clone();
        move |progress| {
            if let Some(total) = progress.total.filter(|&total| bar.length() != Some(total)) {
                bar.set_length(total);
            }
            bar.set_position(progress.done);
            ControlFlow::Continue(())
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
