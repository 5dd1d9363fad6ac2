//! A change of variable in which a tail that falls as a power falls exponentially.

use super::{Line, Rule, Source, locate, panels};
use crate::{Error, Interval, simd};

/// x = origin + scale·sinh t.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stretch {
    origin: f64,
    scale: f64,
}

impl Stretch {
    pub fn x(self, t: f64) -> f64 {
        self.origin + self.scale * t.sinh()
    }

    pub fn t(self, x: f64) -> f64 {
        ((x - self.origin) / self.scale).asinh()
    }
}

/// Integrates over an endless `range` whose mass is greatest near `best`. Returns `None` unless the
/// tails are seen to fade within the range of a double.
pub(super) fn integrate(
    range: Interval,
    best: f64,
    breaks: &[f64],
    ln_f: &mut Line,
) -> Result<Option<Rule>, Error> {
    let origin = [range.low, range.high].into_iter().find(|end| end.is_finite()).unwrap_or(0.0);
    let stretch =
        Stretch { origin, scale: (best - origin).abs().clamp(1e-12, 1.0_f64.max(origin.abs())) };
    let mut ln_g = |t: &[f64]| {
        let x: Vec<f64> = t.iter().map(|&t| stretch.x(t).clamp(range.low, range.high)).collect();
        let mut heights: Vec<f64> = x.iter().map(|x| stretch.scale.hypot(x - origin)).collect();
        simd::ln(&mut heights);
        simd::add_scaled(&mut heights, 1.0, &ln_f(&x));
        heights
    };
    let span = Interval::new(stretch.t(range.low), stretch.t(range.high));
    let mut breaks: Vec<f64> = breaks.iter().map(|&x| stretch.t(x)).collect();
    // Steps of one out to 32, and then of an eighth of the way, to the end of the doubles.
    let distances =
        (1..58).map(|i| if i < 32 { f64::from(i) } else { 32.0 * 1.125_f64.powi(i - 32) });
    let mut points: Vec<f64> = distances.flat_map(|t| [-t, t]).chain(breaks.clone()).collect();
    points.retain(|&t| span.low < t && t < span.high);
    points.sort_by(f64::total_cmp);
    points.dedup();
    let Some(locate::Found { hull, best }) = locate::among(span, &points, &mut ln_g) else {
        return Ok(None);
    };
    // A formula that overflows can cut short a tail that would have gone on for ever.
    let mut fades = |end: f64| end == 0.0 || end.is_finite() && ln_g(&[end])[0].is_finite();
    if !(fades(hull.low) && fades(hull.high)) {
        return Ok(None);
    }
    breaks.push(best);
    Ok(panels::integrate(hull, &breaks, &mut ln_g)?.map(|mut rule| {
        rule.points[0].iter_mut().for_each(|t| *t = stretch.x(*t));
        Rule { source: Source::Stretched(stretch), ..rule }
    }))
}
