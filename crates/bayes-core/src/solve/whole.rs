//! The least whole number that passes a test which all greater ones pass too.

use crate::Interval;

/// Searches a finite `range` by halving, and returns its upper end if nothing less passes.
pub(crate) fn least_whole(range: Interval, passes: impl Fn(f64) -> bool) -> f64 {
    halve(range.low - 1.0, range.high, passes)
}

/// Searches any `range`, by doubling steps from `guess` and then halving. The steps exhaust the
/// doubles in about a thousand.
pub(crate) fn least_whole_near(range: Interval, guess: f64, passes: impl Fn(f64) -> bool) -> f64 {
    let (mut fails, mut holds) = (range.low - 1.0, range.high);
    let mut next = guess.round().min(range.high - 1.0).min(f64::MAX).max(range.low);
    let mut step = (next * f64::EPSILON).ceil().max(1.0);
    while fails < next && next < holds {
        if passes(next) {
            (holds, next) = (next, next - step);
        } else {
            (fails, next) = (next, next + step);
        }
        step *= 2.0;
    }
    halve(fails, holds, passes)
}

fn halve(mut fails: f64, mut holds: f64, passes: impl Fn(f64) -> bool) -> f64 {
    // Each halving takes one bit off the range, and doubles span 1024.
    for _ in 0..1100 {
        let middle = fails.midpoint(holds).floor();
        if !(fails < middle && middle < holds) {
            break;
        }
        *(if passes(middle) { &mut holds } else { &mut fails }) = middle;
    }
    holds
}
