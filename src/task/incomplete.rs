//! What the tasks make of a sharded model that is not all there.

use super::rules::Rules;
use super::wording::some_of;
use crate::error::{Result, ensure};
use crate::file::{Gap, Reader};
use crate::tensor::Damage;

/// One message for each shard that is missing or lacks tensors.
pub(super) fn warnings(reader: &Reader) -> Result<Vec<String>> {
    Ok(reader.shards()?.gaps.iter().map(|gap| gap.error.to_string()).collect())
}

/// Refuses to convert a model that lacks tensors which the rules would take. With `salvage`, returns those instead.
pub(super) fn check(reader: &Reader, rules: &Rules, salvage: bool) -> Result<Vec<Damage>> {
    let is_wanted = |gap: &Gap| gap.tensors.is_empty() || gap.tensors.iter().any(|name| rules.selects_name(name));
    let gaps: Vec<_> = reader.shards()?.gaps.into_iter().filter(|gap| !gap.has_twin && is_wanted(gap)).collect();
    // The reader's warnings say why a shard cannot be read.
    let messages = gaps.iter().map(|gap| gap.error.to_string()).chain(reader.warnings().iter().cloned());
    let messages: Vec<_> = messages.collect();
    ensure!(gaps.is_empty() || salvage, Corrupt, "{}; salvage takes what is there", some_of(&messages, "; "));
    let mut damage = Vec::new();
    for Gap { error, tensors, .. } in gaps {
        let lost = tensors.iter().filter(|name| rules.selects_name(name)).map(|name| Damage {
            tensor: Some(name.clone()),
            error: error.clone().within(format_args!("tensor {name:?}")),
        });
        damage.extend(lost);
        if tensors.is_empty() {
            damage.push(Damage { tensor: None, error });
        }
    }
    Ok(damage)
}
