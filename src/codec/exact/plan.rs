//! Chooses the transforms of a run of words: each candidate's size is estimated from a sample, and the least wins.

pub(in crate::codec) use super::info::WordInfo;
use super::residuals::{MIN_WORDS, Sampler};
use super::sample::{BIT, Saving};
use crate::kernel::exact::with_width;

pub(super) const MAX_LAGS: usize = 3;
/// A transform must save this share of the size to be worth its pass,
const PASS_SAVING: Saving = Saving::one_in(64);
/// and this much a word besides, which is the noise in a sample's estimate.
const ESTIMATE_NOISE: u64 = BIT / 32;

/// The transforms of one run of words, in the order in which the encoder applies them.
#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    lags: [usize; MAX_LAGS],
    lag_count: usize,
    /// Subtracted before folding the sign.
    pub center: Option<u64>,
    pub gather_exponent: bool,
}

impl Plan {
    pub fn choose(info: &WordInfo, words: &[u8]) -> Self {
        with_width!(info.width, W => choose(&Sampler::<W>::new(words, info.is_float), info))
    }

    /// For words with holes, which `flags` tell. It goes by the places that are far from any.
    pub fn choose_beside_holes(info: &WordInfo, words: &[u8], flags: &[u8]) -> Self {
        with_width!(info.width, W => {
            let mut sampler = Sampler::<W>::new(words, info.is_float);
            sampler.avoid_holes(flags, info.useful_lags(flags.len()));
            choose(&sampler, info)
        })
    }

    /// What is left to do once every other lag has been applied.
    pub fn with_only_lag(self, lag: usize) -> Self {
        Self { lags: [lag; MAX_LAGS], lag_count: self.lags().iter().filter(|&&other| other == lag).count(), ..self }
    }

    pub fn lags(&self) -> &[usize] {
        &self.lags[..self.lag_count]
    }

    /// The number of passes over the words before they are split. The last difference folds too.
    pub fn passes(&self) -> usize {
        self.lag_count.max(self.center.is_some().into())
    }

    fn with_lag(mut self, lag: usize) -> Self {
        self.lags[self.lag_count] = lag;
        Self { lag_count: self.lag_count + 1, center: None, gather_exponent: false, ..self }
    }
}

/// A plan, and the bits that it is estimated to take for each word.
#[derive(Clone, Copy)]
struct Candidate {
    plan: Plan,
    bits: u64,
}

impl Candidate {
    fn unfolded<const W: usize>(sampler: &Sampler<'_, W>, plan: Plan) -> Self {
        let bits = sampler.residuals(plan.lags()).entropy(plan.gather_exponent);
        Self { plan: Plan { center: None, ..plan }, bits }
    }

    fn folded<const W: usize>(sampler: &Sampler<'_, W>, plan: Plan) -> Self {
        let mut residuals = sampler.residuals(plan.lags());
        // Within one plane, folding would only rename the bytes.
        let center = (W > 1).then(|| residuals.fold());
        Self { plan: Plan { center, ..plan }, bits: residuals.entropy(false) }
    }

    fn is_worth_a_pass_over(self, best: Self) -> bool {
        self.bits + ESTIMATE_NOISE < PASS_SAVING.off(best.bits as usize) as u64
    }
}

fn choose<const W: usize>(sampler: &Sampler<'_, W>, info: &WordInfo) -> Plan {
    let plain = Plan { gather_exponent: info.has_long_exponent(), ..Plan::default() };
    if sampler.count() < MIN_WORDS {
        return plain;
    }
    let lags = info.useful_lags(sampler.count());
    let may_predict = sampler.has_alike_neighbours(lags.clone());
    // Negative integers would tell their sign again in each upper plane.
    let may_fold = !info.is_float && W > 1 && sampler.has_negatives();
    if !may_predict && !may_fold {
        return plain;
    }

    let mut best = Candidate::unfolded(sampler, plain);
    if may_fold {
        let folded = Candidate::folded(sampler, plain);
        if folded.is_worth_a_pass_over(best) {
            best = folded;
        }
    }
    while may_predict && best.plan.lag_count < MAX_LAGS {
        let one_more_lag = lags.clone().map(|lag| Candidate::folded(sampler, best.plan.with_lag(lag)));
        match one_more_lag.min_by_key(|candidate| candidate.bits) {
            Some(candidate) if candidate.is_worth_a_pass_over(best) => best = candidate,
            _ => break,
        }
    }
    // The steps of sorted data have no sign to fold.
    if best.plan.lag_count > 0 && best.plan.center.is_some() {
        let unfolded = Candidate::unfolded(sampler, best.plan);
        if unfolded.bits <= best.bits {
            best = unfolded;
        }
    }
    best.plan
}
