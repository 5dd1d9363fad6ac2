//! Finding where an integrand's mass is.

use super::{Peak, axis::Axis};
use crate::{Error, Interval};

/// The most modes that a scan follows up.
const MODES: usize = 24;
/// A peak is resolved once both ends of its bracket are within this of its logarithm.
const RESOLVED: f64 = 6.0;
/// A peak this far below the highest, in the logarithm, holds no mass that a double can tell.
const NEGLIGIBLE: f64 = 750.0;
/// Enough steps to double, and then halve, across all the doubles.
const STEPS: usize = 2200;

/// Returns the distinct peaks, the highest first.
pub(super) fn find(
    range: Interval,
    hints: &[Peak],
    kinks: &[f64],
    ln_f: &mut dyn FnMut(f64) -> f64,
) -> Result<Vec<Peak>, Error> {
    let mut found: Vec<_> =
        hints.iter().filter_map(|hint| climb(range, inside(range, *hint)?, ln_f)).collect();
    if found.is_empty() {
        found = scan(range, kinks, ln_f)?
            .into_iter()
            .filter_map(|start| climb(range, start, ln_f))
            .collect();
    }
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut peaks: Vec<Peak> = Vec::new();
    for &(peak, height) in &found {
        let distinct =
            peaks.iter().all(|seen| (seen.at - peak.at).abs() > seen.width.min(peak.width));
        if distinct && height >= found[0].1 - NEGLIGIBLE {
            peaks.push(peak);
        }
    }
    if peaks.is_empty() {
        Err(Error::Vanishes { low: range.low, high: range.high })
    } else {
        Ok(peaks)
    }
}

/// Moves a hint that lies on or beyond an end to inside the range.
fn inside(range: Interval, hint: Peak) -> Option<Peak> {
    let step = hint.width.min(0.5 * range.width());
    let at = match hint.at {
        at if at <= range.low => range.low + step,
        at if at >= range.high => range.high - step,
        at => at,
    };
    (range.low < at && at < range.high && hint.width > 0.0 && step.is_finite())
        .then_some(Peak { at, width: step })
}

/// The local maxima over points of every magnitude, dense at ordinary ones.
fn scan(
    range: Interval,
    kinks: &[f64],
    ln_f: &mut dyn FnMut(f64) -> f64,
) -> Result<Vec<Peak>, Error> {
    let logs = (-100..=100)
        .map(|i| f64::from(i) / 8.0)
        .chain((3..140).flat_map(|i| [-5.0, 5.0].map(|s| s * f64::from(i))));
    let mut places: Vec<f64> = if range == Interval::REAL {
        logs.flat_map(|u| [-u.exp(), u.exp()]).chain([0.0]).collect()
    } else {
        logs.map(|u| range.constrain(u)).collect()
    };
    if range.width().is_finite() {
        places.extend((1..512).map(|i| range.low + range.width() * (f64::from(i) / 512.0)));
    }
    let mut kinks = kinks.to_vec();
    kinks.sort_by(f64::total_cmp);
    places.extend(kinks.windows(2).map(|pair| pair[0].midpoint(pair[1])));
    places.retain(|&x| range.low < x && x < range.high);
    places.sort_by(f64::total_cmp);
    places.dedup();

    // Far from the mass an integrand may overflow, so NaN counts only if nothing else is seen.
    let mut undefined = None;
    let mut height = |x: f64| match ln_f(x) + range.ln_jacobian(range.unconstrain(x)) {
        height if height < f64::INFINITY => height,
        _ => {
            undefined.get_or_insert(x);
            f64::NEG_INFINITY
        }
    };
    let heights: Vec<f64> = places.iter().map(|&x| height(x)).collect();
    let last = places.len().saturating_sub(1);
    let mut tops: Vec<(usize, f64)> = (0..places.len())
        .filter(|&i| heights[i].is_finite())
        .filter(|&i| {
            (i == 0 || heights[i] > heights[i - 1]) && (i == last || heights[i] >= heights[i + 1])
        })
        .map(|i| (i, (places[(i + 1).min(last)] - places[i.saturating_sub(1)]) / 2.0))
        .collect();
    if let (true, Some(x)) = (tops.is_empty(), undefined) {
        return Err(Error::NotANumber { what: "the integrand".into(), at: vec![x] });
    }
    tops.sort_by(|a, b| heights[b.0].total_cmp(&heights[a.0]));
    Ok(tops.iter().take(MODES).map(|&(i, width)| Peak { at: places[i], width }).collect())
}

/// A coordinate and the logarithm of the integrand there.
#[derive(Clone, Copy)]
struct Point {
    u: f64,
    height: f64,
}

/// Climbs from `start`, and returns the peak with the logarithm of its mass, roughly.
fn climb(range: Interval, start: Peak, ln_f: &mut dyn FnMut(f64) -> f64) -> Option<(Peak, f64)> {
    let axis = Axis::centred(range, start);
    let limits = axis.limits();
    let mut point = |u: f64| {
        let u = u.clamp(limits.low, limits.high);
        let height = axis.ln_integrand(u, ln_f);
        Point { u, height: if height < f64::INFINITY { height } else { f64::NEG_INFINITY } }
    };
    let step = (start.width / axis.at(0.0).1).min(2.0).max(4.0 * axis.resolution(0.0));
    let [mut left, mut best, mut right] = [-step, 0.0, step].map(&mut point);
    for count in 0..STEPS {
        let (left_drop, right_drop) = (best.height - left.height, best.height - right.height);
        if left_drop < 0.0 && !(right_drop < left_drop) {
            [left, best, right] = [point(left.u - 2.0 * (best.u - left.u)), left, best];
        } else if right_drop < 0.0 {
            [left, best, right] = [best, right, point(right.u + 2.0 * (right.u - best.u))];
        } else if !(left_drop.max(right_drop) > RESOLVED) {
            break;
        } else {
            let side = if left_drop > right_drop { left.u - best.u } else { right.u - best.u };
            if side.abs() < 4.0 * axis.resolution(best.u) {
                break;
            }
            // Go to the parabola's top, or if that is near, just far enough to bracket it.
            let (top, width) = parabola(left, best, right);
            let aim = if (top - best.u).abs() > width {
                top
            } else {
                best.u + (2.0 * width).copysign(side)
            };
            let trusted = count % 3 != 2 && left.u < aim && aim < right.u && aim != best.u;
            let trial = point(if trusted { aim } else { best.u + 0.5 * side });
            match (trial.height > best.height, trial.u < best.u) {
                (true, true) => [best, right] = [trial, best],
                (true, false) => [left, best] = [best, trial],
                (false, true) => left = trial,
                (false, false) => right = trial,
            }
        }
    }
    let (at, slope) = axis.at(best.u);
    let span = right.u - left.u;
    let width = parabola(left, best, right).1.min(4.0 * span).max(0.1 * span);
    let peak = Peak { at, width: (width.min(2.0) * slope).min(1e306) };
    best.height.is_finite().then_some((peak, best.height + width.ln()))
}

/// The top and the standard deviation of the Gaussian through three points; NaN if there is none.
fn parabola(left: Point, best: Point, right: Point) -> (f64, f64) {
    let rise = (best.height - left.height) / (best.u - left.u);
    let fall = (best.height - right.height) / (right.u - best.u);
    let curvature = 2.0 * (rise + fall) / (right.u - left.u);
    (left.u.midpoint(best.u) + rise / curvature, curvature.sqrt().recip())
}
