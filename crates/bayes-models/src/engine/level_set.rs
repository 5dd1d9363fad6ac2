//! Solving for the places along a line at which a quantity has a given value.

use bayes_core::{Interval, solve};

/// Returns places and values of `f` between which it is monotone: the rungs of the `ladder` at which
/// it is defined, and its turning points.
pub(super) fn monotone_pieces(ladder: &[f64], f: &mut dyn FnMut(f64) -> f64) -> Vec<(f64, f64)> {
    let mut rungs: Vec<_> =
        ladder.iter().map(|&x| (x, f(x))).filter(|rung| !rung.1.is_nan()).collect();
    let mut turns = Vec::new();
    for near in rungs.windows(3) {
        let (rise, fall) = (near[1].1 - near[0].1, near[1].1 - near[2].1);
        if rise * fall > 0.0 && rise.abs().max(fall.abs()) > 1e-12 * near[1].1.abs() {
            let (sign, bracket) = (rise.signum(), Interval::new(near[0].0, near[2].0));
            let (place, value) =
                solve::maximum(bracket, near[1].0, 1e-9 * bracket.width(), |x| sign * f(x));
            turns.push((place, sign * value));
        }
    }
    if !turns.is_empty() {
        rungs.extend(turns);
        rungs.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    rungs
}

/// Returns each place at which `f` is `value`, with its slope there. It changes over about `width`.
pub(super) fn solutions(
    ladder: &[f64],
    width: f64,
    value: f64,
    f: &mut dyn FnMut(f64) -> f64,
) -> Vec<(f64, f64)> {
    let rungs = monotone_pieces(ladder, f);
    let solve = |pair: &[(f64, f64)]| {
        let bracket = Interval::new(pair[0].0, pair[1].0);
        let place = solve::root(bracket, |x| f(x) - value)?;
        let slope_over = |f: &mut dyn FnMut(f64) -> f64, step: f64| {
            (f(place + step) - f(place - step)) / ((place + step) - (place - step))
        };
        let mut step =
            (1e-4 * width).max(1e-3 * bracket.width().min(place.abs()).min(1e-3 * place.abs()));
        // The slope vanishes at a turn, where a long step would lose its digits.
        for turn in [bracket.low, bracket.high].into_iter().filter(|end| !ladder.contains(end)) {
            step = step.min(0.01 * (place - turn).abs());
        }
        let mut slope = slope_over(f, step);
        // Near a pole the step must shrink, and across one there is no solution.
        for _ in 0..8 {
            let finer = slope_over(f, step / 16.0);
            if (finer - slope).abs()
                <= 1e-4 * slope.abs() + 64.0 * f64::EPSILON * value.abs() / step
            {
                return (slope != 0.0 && slope.is_finite()).then_some((place, slope));
            }
            (step, slope) = (step / 16.0, finer);
        }
        None
    };
    rungs
        .windows(2)
        .filter(|pair| (pair[0].1 < value) != (pair[1].1 < value))
        .filter_map(solve)
        .collect()
}
