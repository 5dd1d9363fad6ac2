//! Sums over whole numbers.

use super::{Line, Rule, Source, Support, excuse_undefined, highest, locate, vanishes};
use crate::{Error, Interval};

/// A range this short is summed without a search for its mass.
const SHORT: f64 = 512.0;
/// The most terms on each side of the peak that are summed one by one.
const WINDOW: f64 = 4096.0;
const ZOOM_POINTS: u32 = 256;
/// Each zoom halves the range at least, so this many exhaust the whole numbers that doubles hold.
const MOST_ZOOMS: usize = 54;

/// Sums the terms near the peak. Any that matter beyond those change so slowly that their sum is
/// the integral of the same formula, by the midpoint rule read backwards.
pub(super) fn sum(range: Interval, landmarks: &[f64], ln_f: &mut Line) -> Result<Rule, Error> {
    let range = Interval::new(range.low.ceil(), range.high.floor());
    if !(range.low <= range.high) {
        return Err(vanishes(range));
    }
    let locate::Found { hull, best } = match range.width() {
        ..=SHORT => locate::Found { hull: range, best: range.low },
        _ => zoom(range, landmarks, ln_f).ok_or(vanishes(range))?,
    };
    let window = hull.intersect(Interval::new(best - WINDOW, best + WINDOW));
    let mut points: Vec<f64> =
        (0..=window.width() as u32).map(|i| window.low + f64::from(i)).collect();
    let mut heights = ln_f(&points);
    let top = highest(&heights);
    excuse_undefined(&points, &mut heights, top)?;
    if let Some(pole) = heights.iter().position(|&height| height == f64::INFINITY) {
        return Err(Error::Diverges { towards: points[pole] });
    }

    let edges = [
        (hull.low < window.low, heights.first_chunk()),
        (hull.high > window.high, heights.last_chunk()),
    ];
    if edges
        .into_iter()
        .any(|(is_cut, edge)| is_cut && edge.is_some_and(|edge| is_rough(edge, top)))
    {
        let what = "the sum, whose terms are too rough to integrate,".into();
        return Err(Error::NoConvergence { what, limit: points.len() });
    }
    let mut tails = Vec::new();
    for (low, high) in [(hull.low, window.low - 1.0), (window.high + 1.0, hull.high)] {
        let rest = Interval::new(low - 0.5, high + 0.5).intersect(range);
        let rule = match Rule::on_line(Support { range: rest, whole: false }, &[], ln_f) {
            Err(Error::Vanishes { .. }) => continue,
            rule => rule?,
        };
        points.extend(&rule.points[0]);
        heights.extend(rule.weights.iter().map(|weight| weight.ln() + rule.ln_total));
        tails.push((rest, rule));
    }
    Ok(Rule {
        source: Source::Terms(tails),
        ..Rule::from_ln_weights(points, heights).ok_or(vanishes(range))?
    })
}

/// Tells whether terms that matter jump about, as they do if they alternate or have lost their digits.
fn is_rough(heights: &[f64; 16], top: f64) -> bool {
    let jumps =
        heights.windows(3).filter(|near| !((near[0] - 2.0 * near[1] + near[2]).abs() < 1e-4));
    highest(heights) > top - 30.0 && jumps.count() > 4
}

fn zoom(range: Interval, landmarks: &[f64], ln_f: &mut Line) -> Option<locate::Found> {
    let mut found = locate::scan(range, true, landmarks, ln_f)?;
    for _ in 0..MOST_ZOOMS {
        let hull = found.hull;
        if hull.width() <= SHORT || hull.width().is_infinite() {
            break;
        }
        let step = hull.width() / f64::from(ZOOM_POINTS);
        let mut points: Vec<f64> =
            (0..=ZOOM_POINTS).map(|i| (hull.low + step * f64::from(i)).round()).collect();
        points.extend(
            landmarks.iter().map(|x| x.round()).filter(|&x| hull.contains(x)).chain([found.best]),
        );
        points.sort_by(f64::total_cmp);
        found = locate::among(hull, &points, ln_f)?;
        if found.hull.width() > 0.5 * hull.width() {
            break;
        }
    }
    // A tail that falls as a power has most of its mass far out, but its steep part at the start.
    if found.best - found.hull.low < 1e3 * WINDOW && found.hull.high.is_infinite() {
        found.best = found.best.min(found.hull.low + WINDOW);
    }
    Some(found)
}
