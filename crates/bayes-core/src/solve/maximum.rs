//! Brent's (1973) search for a maximum.

use crate::Interval;

const GOLDEN: f64 = 0.381_966_011_250_105;
/// Steps that may use a parabola. The golden sections after them shrink a bracket by over 1e-30.
const FREE_STEPS: usize = 60;
const SECTIONS: usize = 150;

/// Climbs from `start` to a local maximum of `f` in a finite `bracket`, and returns its place, to
/// within `tolerance`, and its height. NaN counts as −∞, and the ends are never evaluated.
///
/// ```
/// use bayes_core::{Interval, solve::maximum};
///
/// let (x, _) = maximum(Interval::new(0.0, 9.0), 1.0, 1e-8, |x| 2.5 * x.ln() - x);
/// assert!((x - 2.5).abs() < 1e-6);
/// ```
pub fn maximum(
    bracket: Interval,
    start: f64,
    tolerance: f64,
    mut f: impl FnMut(f64) -> f64,
) -> (f64, f64) {
    let Interval { mut low, mut high } = bracket;
    let mut evaluate = |x: f64| (x, f(x).max(f64::NEG_INFINITY));
    let mut best = evaluate(start);
    let (mut second, mut third) = (best, best);
    let (mut step, mut earlier) = (0.0_f64, 0.0_f64);
    for count in 0..FREE_STEPS + SECTIONS {
        let x = best.0;
        let least = 0.5 * tolerance + f64::EPSILON * x.abs();
        if (x - low).max(high - x) <= 2.0 * least {
            break;
        }
        let roomy_side = if x - low < high - x { high - x } else { low - x };
        let r = (x - second.0) * (best.1 - third.1);
        let q = (x - third.0) * (best.1 - second.1);
        let vertex = ((x - third.0) * (q / (r - q)) - (x - second.0) * (r / (r - q))) / 2.0;
        let inside = low + least < x + vertex && x + vertex < high - least;
        (earlier, step) = if count < FREE_STEPS && inside && vertex.abs() < 0.5 * earlier.abs() {
            (step, vertex)
        } else {
            (roomy_side, GOLDEN * roomy_side)
        };
        let trial =
            evaluate(x + if step.abs() < least { least.copysign(roomy_side) } else { step });
        if trial.1 > best.1 {
            *(if trial.0 > x { &mut low } else { &mut high }) = x;
            (third, second, best) = (second, best, trial);
        } else {
            *(if trial.0 < x { &mut low } else { &mut high }) = trial.0;
            if trial.1 >= second.1 || second.0 == x {
                (third, second) = (second, trial);
            } else if trial.1 >= third.1 || third.0 == x || third.0 == second.0 {
                third = trial;
            }
        }
    }
    best
}
