//! Adaptive Clenshaw–Curtis integration over a finite range, a round of panels at a time.

use std::{array::from_fn, f64::consts::PI, sync::LazyLock};

use rand::{Rng, RngExt, distr::Open01};

use super::{Line, Rule, excuse_undefined, highest};
use crate::{
    Error, Interval,
    simd::{self, scalar::chebyshev},
    solve,
};

const POINTS: usize = 32;
const DEGREE: usize = POINTS - 1;
/// No first panel is wider than the range over this.
const FIRST_PANELS: f64 = 4.0;
/// The pieces into which an inaccurate panel is cut.
const PIECES: usize = 3;
const MOST_ROUNDS: usize = 26;
const MOST_PANELS: usize = 400;
/// The share of the total that a panel's last Chebyshev coefficients may amount to.
const TOLERANCE: f64 = 1e-10;
/// The largest error that is put down to an integrand's own rounding.
const NOISE: f64 = 1e-4;

/// The rule on (0, 1).
struct Basis {
    places: [f64; POINTS],
    weights: [f64; POINTS],
    /// Products with these give the Chebyshev coefficients, in a variable that falls from 1 to −1.
    series: [[f64; POINTS]; POINTS],
}

static BASIS: LazyLock<Basis> = LazyLock::new(|| {
    let cosine = |k: usize, j: usize| (PI * (k * j) as f64 / DEGREE as f64).cos();
    let halved = |i: usize| if i.is_multiple_of(DEGREE) { 0.5 } else { 1.0 };
    let coefficient =
        |k: usize, j: usize| 2.0 * halved(k) * halved(j) * cosine(k, j) / DEGREE as f64;
    let weight =
        |j: usize| (0..POINTS).step_by(2).map(|k| coefficient(k, j) / (1.0 - (k * k) as f64)).sum();
    Basis {
        places: from_fn(|j| 0.5 - 0.5 * cosine(1, j)),
        weights: from_fn(weight),
        series: from_fn(|k| from_fn(|j| coefficient(k, j))),
    }
});

struct Panel {
    span: Interval,
    /// The position of its first point.
    start: usize,
    /// The logarithm by which its values, and the two sums below, have been divided.
    top: f64,
    mass: f64,
    error: f64,
    /// The relative error that rounding alone explains.
    noise: f64,
}

/// Returns `None` if the integrand needs the general integrator.
pub(super) fn integrate(
    range: Interval,
    breaks: &[f64],
    ln_f: &mut Line,
) -> Result<Option<Rule>, Error> {
    let basis = &*BASIS;
    let mut edges: Vec<f64> =
        breaks.iter().copied().filter(|&x| range.low < x && x < range.high).collect();
    edges.extend([range.low, range.high]);
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let mut pending = Vec::new();
    for pair in edges.windows(2) {
        let span = Interval::new(pair[0], pair[1]);
        pending.extend(cut(span, (FIRST_PANELS * (span.width() / range.width())).ceil() as usize));
    }

    let (mut points, mut values, mut panels) = (Vec::new(), Vec::new(), Vec::<Panel>::new());
    let mut earlier = (0, f64::INFINITY);
    for round in 0..MOST_ROUNDS {
        let start = points.len();
        pending.iter().for_each(|&span| points.extend(places(basis, span)));
        let mut heights = ln_f(&points[start..]);
        let top = panels.iter().map(|panel| panel.top).fold(highest(&heights), f64::max);
        if simd::sum(&heights).is_nan() {
            // Rounding can make a density negative just where it vanishes, or a formula be 0/0.
            for panel in heights.as_chunks_mut::<POINTS>().0 {
                for (end, inner) in [(0, 1), (DEGREE, DEGREE - 1)] {
                    if panel[end].is_nan() && !panel[inner].is_nan() {
                        panel[end] = f64::NEG_INFINITY;
                    }
                }
            }
            excuse_undefined(&points[start..], &mut heights, top)?;
        }
        if !top.is_finite() {
            return Ok(None);
        }
        let first_new = panels.len();
        for (i, (&span, heights)) in pending.iter().zip(heights.chunks_mut(POINTS)).enumerate() {
            let top = highest(heights).max(f64::MIN);
            heights.iter_mut().for_each(|height| *height -= top);
            // A large logarithm has lost digits, unless it is large because the peak is yet to be found.
            let is_level = heights.iter().filter(|&&height| height > -1e-6 * top.abs()).count() > 2;
            let noise = if is_level { 16.0 * f64::EPSILON * top.abs() } else { 0.0 };
            panels.push(Panel {
                span,
                start: start + i * POINTS,
                top,
                mass: 0.0,
                error: 0.0,
                noise,
            });
        }
        simd::exp(&mut heights);
        for (panel, values) in panels[first_new..].iter_mut().zip(heights.chunks(POINTS)) {
            let sum =
                |factors: &[f64; POINTS]| panel.span.width() * simd::dot(factors, values).abs();
            (panel.mass, panel.error) =
                (sum(&basis.weights), basis.series[DEGREE - 1..].iter().map(sum).sum());
        }
        values.extend(heights);

        let scale = |panel: &Panel| (panel.top - top).exp();
        let total: f64 = panels.iter().map(|panel| scale(panel) * panel.mass).sum();
        let excess = |panel: &Panel| scale(panel) * (panel.error - panel.noise * panel.mass);
        let is_rough = |panel: &Panel| !(excess(panel) <= TOLERANCE * total);
        let rough = || panels.iter().filter(|panel| is_rough(panel));
        let (count, error) = (rough().count(), rough().map(excess).sum::<f64>() / total);
        // Cutting isolates a kink or a jump, but noise spreads to every piece and grows no smaller.
        let is_noise = count >= (2 * earlier.0).max(6)
            && (0.5 * earlier.1..NOISE.min(4.0 * earlier.1)).contains(&error);
        if count == 0 || is_noise {
            panels.sort_by(|a, b| a.span.low.total_cmp(&b.span.low));
            let (mut kept, mut weights) = (Vec::new(), Vec::new());
            for panel in panels.iter().filter(|panel| scale(panel) > 0.0) {
                let (own, factor) =
                    (panel.start..panel.start + POINTS, scale(panel) * panel.span.width());
                kept.extend_from_slice(&points[own.clone()]);
                weights.extend(values[own].iter().zip(basis.weights).map(|(f, w)| f * w * factor));
            }
            return Ok(
                (total > 0.0).then(|| Rule { error, ..Rule::from_weights(kept, weights, top) })
            );
        }
        earlier = (count, error);
        let rough = panels.extract_if(.., |panel| is_rough(panel));
        pending.clear();
        for Panel { span, .. } in rough {
            // What stays rough at a zero is usually a power of the distance from it.
            match (span.low, span.high) {
                (0.0, far) | (far, 0.0) if round > 0 => pending.extend(graded(far)),
                _ => pending.extend(cut(span, PIECES)),
            }
        }
        if panels.len() + pending.len() > MOST_PANELS || pending.iter().any(|span| span.is_empty())
        {
            break;
        }
    }
    Ok(None)
}

/// Returns the relative error of a rule that [`integrate`] made, for its integrand times `factors`.
pub(super) fn error_with(rule: &Rule, factors: &[f64]) -> f64 {
    let basis = &*BASIS;
    let panel_error = |(weights, factors): (&[f64; POINTS], &[f64; POINTS])| -> f64 {
        let values: [f64; POINTS] = from_fn(|j| weights[j] * factors[j] / basis.weights[j]);
        basis.series[DEGREE - 1..].iter().map(|row| simd::dot(row, &values).abs()).sum()
    };
    let panels = rule.weights.as_chunks().0.iter().zip(factors.as_chunks().0);
    panels.map(panel_error).sum::<f64>() / simd::dot(&rule.weights, factors)
}

/// Draws from a rule that [`integrate`] made, by inverting the integral of its interpolants.
pub(super) fn draw(points: &[f64], weights: &[f64], count: usize, rng: &mut dyn Rng) -> Vec<f64> {
    let basis = &*BASIS;
    let mut below = vec![0.0];
    let mut integrals = Vec::new();
    for weights in weights.chunks(POINTS) {
        let values: [f64; POINTS] = from_fn(|j| weights[j] / basis.weights[j]);
        let coefficient = |k: usize| basis.series.get(k).map_or(0.0, |row| simd::dot(row, &values));
        let integrated = |k: usize| match k {
            0 => 0.0,
            1 => (2.0 * coefficient(0) - coefficient(2)) / 4.0,
            _ => (coefficient(k - 1) - coefficient(k + 1)) / (4 * k) as f64,
        };
        integrals.push(from_fn::<_, { POINTS + 1 }, _>(integrated));
        below.push(below[below.len() - 1] + simd::sum(weights));
    }
    let one = |_| {
        let share = below[integrals.len()] * rng.sample::<f64, _>(Open01);
        let panel = below[..integrals.len()].partition_point(|&below| below < share).max(1) - 1;
        let (wanted, series) = (share - below[panel], &integrals[panel]);
        let at_start: f64 = series.iter().sum();
        let guess = wanted / (below[panel + 1] - below[panel]);
        let place = solve::rising_root(Interval::UNIT, guess, 1e-12, |place| {
            let (value, slope) = chebyshev(series, 1.0 - 2.0 * place);
            (at_start - value - wanted, Some(2.0 * slope))
        });
        let points = &points[panel * POINTS..];
        points[0] + place * (points[DEGREE] - points[0])
    };
    (0..count).map(one).collect()
}

/// The points of a panel. Those at the ends are moved inwards, to be on its side of any jump there.
fn places(basis: &Basis, span: Interval) -> [f64; POINTS] {
    let mut places = basis.places.map(|place| span.low + span.width() * place);
    let nudge = |end: f64| {
        (1e-100 * span.width() + 4.0 * f64::EPSILON * end.abs()).min(1e-3 * span.width())
    };
    (places[0], places[DEGREE]) = (span.low + nudge(span.low), span.high - nudge(span.high));
    places
}

/// Cuts the span from zero to `far` into pieces on each of which any power is smooth.
fn graded(far: f64) -> impl Iterator<Item = Interval> {
    const GRADES: i32 = 7;
    let edge = move |i: i32| if i == GRADES { 0.0 } else { far / 5.0_f64.powi(i) };
    (0..GRADES).map(move |i| Interval::new(edge(i).min(edge(i + 1)), edge(i).max(edge(i + 1))))
}

fn cut(span: Interval, pieces: usize) -> impl Iterator<Item = Interval> {
    let edge = move |i: usize| {
        if i == pieces { span.high } else { span.low + span.width() * (i as f64 / pieces as f64) }
    };
    (0..pieces).map(move |i| Interval::new(edge(i), edge(i + 1)))
}
