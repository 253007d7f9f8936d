//! The range that `rel_error` is a share of, and the values that stretch it.

use super::floats::Floats;
use crate::error::Result;
use crate::kernel::bounded::Tolerance;
use crate::runtime::Runtime;

/// One thread's job.
const JOB_BYTES: usize = 1 << 20;

/// A range is stretched if it is this many times as wide as all but [`MAX_EXTREMES`] distinct values need.
const MIN_STRETCH: f64 = 12.0;
const MAX_EXTREMES: usize = 16;

/// The least and the greatest finite value but `fill`. If there is none, they are infinite and the wrong way round.
pub(super) fn extremes(runtime: &Runtime, floats: Floats, elements: &[u8], fill: Option<f64>) -> Result<[f64; 2]> {
    const NONE: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];
    let outer = |a: [f64; 2], b: [f64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
    let parts = elements.chunks(JOB_BYTES);
    let mut extremes = vec![NONE; parts.len()];
    runtime.for_each(
        parts.zip(&mut extremes),
        || (),
        |(), (part, extremes)| {
            *extremes = floats.tile_extremes(part, fill).map(|(_, extremes)| extremes).fold(NONE, outer);
            Ok(())
        },
    )?;
    Ok(extremes.into_iter().fold(NONE, outer))
}

/// A hair less than `share` of the range, so that it holds however the range is rounded.
pub(super) fn share([least, greatest]: [f64; 2], share: f64) -> f64 {
    (greatest - least).clamp(0.0, f64::MAX) * share * (1.0 - f64::from(f32::EPSILON))
}

/// The value that lies farthest out, if a few values stretch the range.
///
/// They are few in kind, but may be most of the elements, as the value that stands for land is in a map of the sea.
pub(super) fn stretching_value(
    floats: Floats,
    elements: &[u8],
    tolerance: Tolerance,
    extremes: [f64; 2],
) -> Option<f64> {
    let [least, greatest] = extremes;
    let data = |elements| floats.values(elements).filter(|&value| tolerance.counts(value));
    let mut common = Vec::new();
    for value in data(elements).take_while(|_| least < greatest) {
        if !note(&mut common, value, 2 * MAX_EXTREMES + 1) {
            break;
        }
    }
    common.sort_by(f64::total_cmp);
    let center = *common.get(common.len() / 2)?;
    let reach = (greatest / 2.0 - least / 2.0) / MIN_STRETCH;
    let is_far = |value: f64| (value - center).abs() > reach;

    let mut far = Vec::new();
    for (tile, [least, greatest]) in floats.tile_extremes(elements, tolerance.fill) {
        if is_far(least) || is_far(greatest) {
            data(tile).filter(|&value| is_far(value)).all(|value| note(&mut far, value, MAX_EXTREMES)).then_some(())?;
        }
    }
    let near = common.iter().filter(|&&value| !is_far(value)).count();
    (near > far.len()).then_some(if greatest - center > center - least { greatest } else { least })
}

/// Adds a value to a set, unless that has `most` others.
fn note(set: &mut Vec<f64>, value: f64, most: usize) -> bool {
    if !set.contains(&value) {
        if set.len() == most {
            return false;
        }
        set.push(value);
    }
    true
}
