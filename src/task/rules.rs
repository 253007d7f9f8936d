//! Which tensor gets which codec.

use std::collections::{HashMap, HashSet};

use super::choice::Choice;
use super::wording::counted;
use crate::array::CodecKind;
use crate::codec::Coder;
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Remedy, Result, error};
use crate::file::{Pattern, Reader};
use crate::foreign::handler_named;
use crate::tensor::TensorInfo;

/// Picks a codec for each tensor: that of the first rule that matches it, or else the general one.
///
/// A glob matches a tensor's name or its [full name](TensorInfo::full_name). `*` matches any text, `?` any character
/// and `[0-5]` one of a set.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    codec: Option<Coder>,
    rules: Vec<(Pattern, Coder)>,
    only: Vec<Pattern>,
    min_rank: usize,
}

/// What the rules say of one of a reader's tensors.
pub(super) struct Verdict {
    /// Whether `only` lets it through.
    pub selected: bool,
    /// Whether what applies to all tensors, such as the general codec, may round this one.
    pub roundable: bool,
    pub codec: Option<Coder>,
}

impl Rules {
    /// Rules that keep every tensor exactly.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the general codec.
    pub fn set_codec(&mut self, codec: Option<&Coder>) {
        self.codec = codec.cloned();
    }

    /// Gives the tensors that match a codec, unless an earlier rule matches them.
    pub fn add_rule(&mut self, glob: &str, codec: &Coder) {
        self.rules.push((Pattern::new(glob), codec.clone()));
    }

    /// Adds a rule of the form `GLOB=CODEC[,KEY=VALUE]...`.
    pub(super) fn parse_rule(&mut self, context: &Context, rule: &str) -> Result<()> {
        let malformed = || error!(InvalidArgument, "the rule {rule:?} must have the form GLOB=CODEC[,KEY=VALUE]...");
        let (glob, codec) = rule.split_once('=').ok_or_else(malformed)?;
        self.add_rule(glob, &context.parse_codec(codec)?);
        Ok(())
    }

    /// Holds the general codec to the tensors that match this glob, or another that is added so.
    pub(super) fn add_only(&mut self, glob: &str) {
        self.only.push(Pattern::new(glob));
    }

    /// Keeps tensors with fewer dimensions exact, unless a rule matches them. With 2, that is norms and biases.
    pub fn set_min_rank(&mut self, rank: usize) {
        self.min_rank = rank;
    }

    /// The codec for a tensor that is about to be written, or `None` to keep it exactly.
    pub(super) fn codec_for(&self, name: &str, rank: usize) -> Option<&Coder> {
        let matches = |pattern: &Pattern| pattern.matches(name);
        let general = self.codec.as_ref().filter(|_| self.selects(matches) && rank >= self.min_rank);
        self.rule_for(matches).or(general)
    }

    /// The codec for a tensor that is about to be saved.
    pub(super) fn codec_to_save(&self, tensor: &TensorInfo) -> Option<&Coder> {
        self.codec_for(&tensor.name, tensor.shape.len())
            .filter(|codec| codec.takes(tensor.dtype) && !self.spares(tensor))
    }

    /// What the user should know of how these tensors are saved.
    pub(super) fn warning_to_save(&self, tensors: &[TensorInfo]) -> Option<String> {
        warning_of_spared(&tensors.iter().filter(|tensor| self.spares(tensor)).collect::<Vec<_>>())
    }

    /// Whether it is an optimizer's state that the general codec would round.
    fn spares(&self, tensor: &TensorInfo) -> bool {
        let rounds = |codec: &Coder| codec.kind() == CodecKind::Lossy && codec.takes(tensor.dtype);
        tensor.is_marked_as_optimizer_state()
            && self.only.is_empty()
            && self.rule_for(|pattern| pattern.matches(&tensor.name)).is_none()
            && self.codec_for(&tensor.name, tensor.shape.len()).is_some_and(rounds)
    }

    /// Refuses a glob that matches none of these names, since it is most likely mistyped.
    pub(super) fn check_names<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        self.check(|pattern| names.clone().any(|name| pattern.matches(name)))
    }

    /// Every codec that the rules can give.
    pub(super) fn codecs(&self) -> impl Iterator<Item = &Coder> {
        self.codec.iter().chain(self.rules.iter().map(|(_, codec)| codec))
    }

    pub(super) fn is_lossy(&self) -> bool {
        self.codecs().any(|codec| codec.kind() == CodecKind::Lossy)
    }

    pub(super) fn has_codec(&self) -> bool {
        self.codec.is_some()
    }

    pub(super) fn only(&self) -> impl Iterator<Item = &str> {
        self.only.iter().map(Pattern::text)
    }

    /// One verdict for each of the reader's tensors. With `retypes`, the task also changes their types.
    pub(super) fn judge(&self, reader: &Reader, retypes: bool, warnings: &mut Vec<String>) -> Result<Vec<Verdict>> {
        let links = reader.links().by_target();
        let matches = |pattern: &Pattern, tensor: &TensorInfo| {
            let mut other_paths = links.get(&tensor.member).into_iter().flatten();
            pattern.matches_tensor(tensor)
                || other_paths.any(|path| pattern.matches(&format!("{path}/{}", tensor.name)))
        };
        self.check(|pattern| reader.tensors().iter().any(|tensor| matches(pattern, tensor)))?;
        // A glob reaches the secondary tensors only if it can mean nothing else.
        let primary = reader.primary_tensors();
        let means_primary = |pattern: &&Pattern| primary.iter().any(|&at| matches(pattern, &reader.tensors()[at]));
        let for_primary: HashSet<_> = self.patterns().filter(means_primary).map(Pattern::text).collect();
        let handlers: HashMap<_, _> = (reader.members().iter())
            .filter_map(|member| Some((member.path.as_str(), handler_named(member.format.as_deref()?)?)))
            .collect();
        let is_lossy = self.codec.as_ref().is_some_and(|codec| codec.kind() == CodecKind::Lossy);
        let mut spared = Vec::new();
        let mut verdicts = Vec::new();
        for (index, tensor) in reader.tensors().iter().enumerate() {
            let is_primary = !reader.is_secondary(index);
            let matches =
                |pattern: &Pattern| (is_primary || !for_primary.contains(pattern.text())) && matches(pattern, tensor);
            let ruled = self.rule_for(matches);
            let selected = self.selects(matches) && (is_primary || !self.only.is_empty() || ruled.is_some());
            let in_reach = selected && tensor.shape.len() >= self.min_rank;
            let handler = handlers.get(tensor.member.as_str());
            let is_state = tensor.is_marked_as_optimizer_state()
                || handler.is_some_and(|handler| (handler.is_optimizer_state)(tensor));
            let is_spared = is_state && self.only.is_empty() && ruled.is_none();
            if in_reach && is_spared && (is_lossy || retypes) && tensor.dtype.is_float() {
                spared.push(tensor);
            }
            let general = self.codec.as_ref().filter(|_| in_reach && !(is_spared && is_lossy));
            verdicts.push(Verdict { selected, roundable: in_reach && !is_spared, codec: ruled.or(general).cloned() });
        }
        warnings.extend(warning_of_spared(&spared));
        Ok(verdicts)
    }

    /// Whether `only` would let a tensor of this name through.
    pub(super) fn selects_name(&self, name: &str) -> bool {
        self.selects(|pattern| pattern.matches(name))
    }

    fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.only.iter().chain(self.rules.iter().map(|(pattern, _)| pattern))
    }

    fn selects(&self, matches: impl Fn(&Pattern) -> bool) -> bool {
        self.only.is_empty() || self.only.iter().any(matches)
    }

    fn rule_for(&self, matches: impl Fn(&Pattern) -> bool) -> Option<&Coder> {
        self.rules.iter().find(|(pattern, _)| matches(pattern)).map(|(_, codec)| codec)
    }

    fn check(&self, matches_any: impl Fn(&Pattern) -> bool) -> Result<()> {
        match self.patterns().find(|pattern| !matches_any(pattern)) {
            Some(pattern) => {
                Err(error!(NotFound, "no tensor matches {:?}", pattern.text()).with_remedy(Remedy::ListNames))
            }
            None => Ok(()),
        }
    }
}

fn warning_of_spared(spared: &[&TensorInfo]) -> Option<String> {
    Some(format!(
        "the optimizer's state is kept exact, since rounding it can make resumed training diverge: {}, such as {:?}. \
         A rule that names it overrides this",
        counted(spared.len() as u64, "tensor"),
        spared.first()?.full_name()
    ))
}

impl Verdict {
    pub(super) fn choice(&self) -> Choice {
        self.codec.clone().map_or(Choice::Keep, Choice::Codec)
    }
}

impl Context {
    /// A codec with its options, from text of the form `NAME[,KEY=VALUE]...`. One that lacks an option that it needs
    /// is refused.
    pub fn parse_codec(&self, text: &str) -> Result<Coder> {
        let mut parts = text.split(',');
        let mut coder = self.codec(parts.next().unwrap_or_default())?;
        for setting in parts {
            let malformed = || error!(InvalidArgument, "the option {setting:?} must have the form KEY=VALUE");
            let (key, value) = setting.split_once('=').ok_or_else(malformed)?;
            coder.set(key, value)?;
        }
        if coder.takes(DType::Float32) {
            coder.bound(DType::Float32, &[0])?;
        }
        Ok(coder)
    }
}
