//! Finding, in one block of evaluations, where the mass of an integrand lies.

use std::sync::LazyLock;

use super::{Line, highest};
use crate::{Interval, simd};

/// Mass this far below the greatest, in the logarithm, is left out.
const DEPTH: f64 = 46.0;

/// Distances from 1e-12 to 1e15, closest together at ordinary sizes.
static DISTANCES: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let exponents = (-40..-10).step_by(3).chain(-10..20).chain((20..=50).step_by(2));
    exponents.map(|exponent| 2.0_f64.powi(exponent)).collect()
});

#[derive(Debug, Clone, Copy)]
pub(super) struct Found {
    /// Holds all the mass. An end is infinite if the mass reaches beyond the scan.
    pub hull: Interval,
    /// The point that stands for the most mass.
    pub best: f64,
}

/// Scans `range` at distances of every size from its ends, and at `landmarks`.
pub(super) fn scan(
    range: Interval,
    whole: bool,
    landmarks: &[f64],
    ln_f: &mut Line,
) -> Option<Found> {
    let mut origins: Vec<f64> =
        [range.low, range.high].into_iter().filter(|end| end.is_finite()).collect();
    if range.low < 0.0 && 0.0 < range.high {
        origins.push(0.0);
    }
    let mut points = Vec::new();
    for origin in origins {
        points.extend(DISTANCES.iter().rev().map(|distance| origin - distance));
        points.push(origin);
        points.extend(DISTANCES.iter().map(|distance| origin + distance));
    }
    points.extend(landmarks);
    if whole {
        points.iter_mut().for_each(|x| *x = x.round());
        points.retain(|&x| range.contains(x) && x.is_finite());
    } else {
        points.retain(|&x| range.low < x && x < range.high);
    }
    points.sort_by(f64::total_cmp);
    points.dedup();
    let mut found = among(range, &points, ln_f)?;
    // Panels close in on a power best if they start from its zero.
    if range.low == 0.0 && found.hull.low < 1e-3 * found.best {
        found.hull.low = 0.0;
    }
    Some(found)
}

/// Evaluates ascending `points`, and keeps the span of those that matter, with a neighbour on each
/// side.
pub(super) fn among(range: Interval, points: &[f64], ln_f: &mut Line) -> Option<Found> {
    let last = points.len().checked_sub(1)?;
    let span =
        |i: usize| (points[last.min(i + 1)] - points[i.saturating_sub(1)]).max(f64::MIN_POSITIVE);
    let mut masses: Vec<f64> = (0..=last).map(span).collect();
    simd::ln(&mut masses);
    for (mass, height) in masses.iter_mut().zip(ln_f(points)) {
        *mass += if height < f64::INFINITY { height } else { f64::NAN };
    }
    let top = highest(&masses);
    let matters = |mass: &f64| *mass >= top - DEPTH && top.is_finite();
    let (first, final_) = (masses.iter().position(matters)?, masses.iter().rposition(matters)?);
    let low = first.checked_sub(1).map_or(range.low, |before| points[before]);
    let high = points.get(final_ + 1).copied().unwrap_or(range.high);
    Some(Found {
        hull: Interval::new(low, high),
        best: points[masses.iter().position(|&mass| mass == top)?],
    })
}
