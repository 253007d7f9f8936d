//! `api-diff OLD.json NEW.json` fails if a public item in rustdoc's first description is gone or changed in the second.
//!
//! This is `cargo public-api diff --deny removed --deny changed`, without the network client that takes minutes to build.

use std::error::Error;
use std::process::ExitCode;

use public_api::Builder;
use public_api::diff::PublicApiDiff;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let [old, new] = <[String; 2]>::try_from(std::env::args().skip(1).collect::<Vec<_>>())
        .map_err(|_| "usage: api-diff OLD.json NEW.json")?;
    // Blanket implementations follow from the others, and change with the dependencies.
    let api = |path| Builder::from_rustdoc_json(path).omit_blanket_impls(true).build();
    let diff = PublicApiDiff::between(api(old)?, api(new)?);
    diff.removed.iter().for_each(|item| println!("removed: {item}"));
    diff.changed.iter().for_each(|item| println!("changed: {}\n     to: {}", item.old, item.new));
    let breaks = diff.removed.len() + diff.changed.len();
    println!("Rust: {} items are new, and {breaks} are gone or changed", diff.added.len());
    Ok(if breaks == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
