//! Chooses each pass's axis, curve and weights from samples at fixed places.

use super::pass::{MIN_CUBIC_EXTENT, Pass};
use crate::codec::bounded::cost::{BIT, log2};
use crate::codec::exact::sample::spread;
use crate::kernel::bounded::interpolate::{GAP, MIN_LAG, WEIGHT_BITS, bend, halfway};

/// A pass with fewer new points shares the code tables of those before it, and has no weights.
const MIN_OWN_POINTS: usize = 2048;

/// A sample has one in so many points, within these limits.
const SAMPLE_SHARE: usize = 64;
const MIN_SAMPLE: usize = 32;
const MAX_SAMPLE: usize = 512;

/// A cubic passes on more of the coarse points' errors, which the sample does not show, so it must save this much.
const MIN_CUBIC_SAVING: u64 = BIT / 128;

/// Below this cost most residuals are 0, and the errors of the coarse points cause the others. So the next coarser
/// pass gets a bin that is narrower by [`NARROWING`], down to one part in [`MAX_NARROWING`] of the finest.
const SPARSE_COST: u64 = BIT;
const NARROWING: u8 = 4;
const MAX_NARROWING: u8 = 3;

/// How fast a sampled point's say in the weights falls with its details, in bins. A few large ones must not decide.
const DISTRUST: f64 = 0.5;
/// Added to each squared detail, this draws weights toward 0 where most details are 0.
const DAMPING: f64 = 0.02;

fn sample(count: usize) -> impl Iterator<Item = usize> {
    spread(count, (count / SAMPLE_SHARE).clamp(MIN_SAMPLE, MAX_SAMPLE).min(count), 1)
}

/// The pass that predicts `points`, a grid of more than one, best. Also returns the bin of the next coarser pass.
pub(super) fn choose_pass(points: &[i32], grid: [usize; 3], bin: u8, finest_bin: u8) -> (Pass, u8) {
    let mut best: Option<(u64, Pass)> = None;
    for axis in (0..3).filter(|&axis| grid[axis] > 1) {
        let mut pass = Pass { grid, axis, is_cubic: false, starts_run: false, bin, weights: [0, 0] };
        let [linear, cubic] = costs(points, &pass);
        pass.is_cubic = cubic + MIN_CUBIC_SAVING < linear;
        pass.starts_run = pass.new_points().len() >= MIN_OWN_POINTS;
        let cost = if pass.is_cubic { cubic } else { linear };
        if best.is_none_or(|(least, _)| cost <= least) {
            best = Some((cost, pass));
        }
    }
    let (cost, pass) = best.expect("a grid of several points has an axis to halve");
    let narrows = cost < SPARSE_COST && bin > NARROWING.max(finest_bin / MAX_NARROWING);
    (pass, if narrows { bin - NARROWING } else { bin })
}

/// About twice the bits that a new point takes, if it is predicted on a line and if on a cubic.
fn costs(points: &[i32], pass: &Pass) -> [u64; 2] {
    let view = pass.view();
    let last = view.coarse_slices() - 1;
    let scale = 2.0 / f32::from(pass.bin);
    let (mut sums, mut seen) = ([0; 2], 0);
    for at in sample(pass.new_points().len()) {
        let (slices, offset) = (at / view.inner, at % view.inner);
        let (block, slice) = (slices / view.new_slices(), slices % view.new_slices());
        let line = &points[block * view.extent * view.inner + offset..];
        let coarse = |slice: usize| line[2 * slice.min(last) * view.inner];
        let point = line[(2 * slice + 1) * view.inner];
        let (left, right) = (coarse(slice), coarse(slice + 1));
        if [point, left, right].contains(&GAP) {
            continue;
        }
        let bend_at = |slice: usize| {
            let middle = slice.clamp(1, last - 1);
            let three = [coarse(middle - 1), coarse(middle), coarse(middle + 1)];
            if three.contains(&GAP) { 0 } else { bend(three[0], three[1], three[2]) }
        };
        let may_bend = view.extent >= MIN_CUBIC_EXTENT && slice < last;
        let bends = if may_bend { bend_at(slice).wrapping_add(bend_at(slice + 1)) } else { 0 };
        for (sum, bends) in sums.iter_mut().zip([0, bends]) {
            let half_bins = point.wrapping_sub(halfway(left, right, bends)) as f32 * scale;
            *sum += log2(1.0 + half_bins * half_bins);
        }
        seen += 1;
    }
    // An axis of which nothing is known comes last.
    sums.map(|sum| sum.checked_div(seen).unwrap_or(u32::MAX.into()))
}

/// The weights of the earlier details that suggest a detail best, by least squares.
///
/// What interpolation along one axis misses, such as a ridge or the terrain under a field, it often misses alike in
/// the next row and the next plane.
pub(super) fn choose_weights(pass: &Pass, new: &[i32], predicted: &[i32]) -> [i8; 2] {
    const ONE: f64 = (1 << WEIGHT_BITS) as f64;
    if new.len() < MIN_OWN_POINTS {
        return [0, 0];
    }
    let [row, plane] = pass.details().lags;
    let lags = [(MIN_LAG..plane).contains(&row).then_some(row), (plane >= MIN_LAG).then_some(plane)];
    let bin = i32::from(pass.bin);
    let detail = |at: usize| if new[at] == GAP { 0 } else { new[at].wrapping_sub(predicted[at]) };
    // The decoder knows an earlier detail only to the nearest bin.
    let earlier = |at: usize, lag: Option<usize>| match lag.and_then(|lag| at.checked_sub(lag)) {
        Some(at) => f64::from(detail(at).saturating_add(detail(at).signum() * (bin / 2)) / bin),
        None => 0.0,
    };
    let (mut near_near, mut near_far, mut far_far, mut near_own, mut far_own) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for at in sample(new.len()).filter(|&at| new[at] != GAP) {
        let own = f64::from(detail(at)) / f64::from(bin);
        let [near, far] = lags.map(|lag| earlier(at, lag));
        let say = (1.0 + DISTRUST * (near.abs() + far.abs() + own.abs())).recip();
        near_near += say * near * near + DAMPING;
        far_far += say * far * far + DAMPING;
        near_far += say * near * far;
        near_own += say * near * own;
        far_own += say * far * own;
    }
    let determinant = near_near * far_far - near_far * near_far;
    let solution = [near_own * far_far - far_own * near_far, far_own * near_near - near_own * near_far];
    // Without a sample that is NaN, which becomes 0.
    let weights = solution.map(|weight| (weight / determinant).clamp(-1.0, 1.0));
    // Together they may not pass 1, or the details of gaps, which nothing corrects, would grow.
    let total = (weights[0].abs() + weights[1].abs()).max(1.0);
    weights.map(|weight| (weight / total * ONE).round() as i8)
}
