//! Newton's and the secant method, kept inside a bracket.

use crate::Interval;

/// Steps that may interpolate. After them every step halves the number of doubles in the bracket.
const FREE_STEPS: usize = 100;
/// Halvings that exhaust the doubles.
const HALVINGS: usize = 64;

/// Finds where `f` passes from negative to positive inside `bracket`, starting from `guess`.
///
/// `f` returns its value and, if known, its slope; it is never called at the ends, which may be
/// infinite. The search stops when a step is under `tolerance` or at the precision of a double. If
/// `f` keeps one sign, the result is the end towards which the root would lie. NaN from `f` gives NaN.
///
/// ```
/// use bayes_core::{Interval, solve::rising_root};
///
/// let x = rising_root(Interval::POSITIVE, 1.0, 0.0, |x| (x.ln() + 60.0, Some(1.0 / x)));
/// assert!((x / (-60.0f64).exp() - 1.0).abs() < 1e-13);
/// ```
pub fn rising_root(
    bracket: Interval,
    guess: f64,
    tolerance: f64,
    mut f: impl FnMut(f64) -> (f64, Option<f64>),
) -> f64 {
    let Interval { mut low, mut high } = bracket;
    let mut x = if low < guess && guess < high { guess } else { split(low, high) };
    let mut previous: Option<(f64, f64)> = None;
    let mut steps = [f64::INFINITY; 2];
    for count in 0..FREE_STEPS + HALVINGS {
        if !(low < x && x < high) {
            break;
        }
        let (value, slope) = f(x);
        if value == 0.0 || value.is_nan() {
            return x + value;
        }
        *(if value < 0.0 { &mut low } else { &mut high }) = x;

        let secant = previous.map(|(before, was)| (value - was) / (x - before));
        let step = slope.or(secant).filter(|s| *s > 0.0 && s.is_finite()).map(|s| -value / s);
        previous = Some((x, value));
        let resolution = tolerance.max(2.0 * f64::EPSILON * x.abs());
        let next = match step {
            Some(step) if step.abs() <= resolution && slope.is_some() => {
                return (x + step).clamp(low, high);
            }
            Some(step) if high - low <= 2.0 * resolution => return (x + step).clamp(low, high),
            // A secant over a long base can be far too steep, so a tiny step is tested, not trusted.
            Some(step) if step.abs() <= resolution => x + resolution.copysign(step),
            Some(step) if step.abs() < 0.5 * steps[0] || (high - low).is_infinite() => x + step,
            _ => f64::NAN,
        };
        let next = match count {
            FREE_STEPS.. => halve_doubles(low, high),
            _ if low < next && next < high => next,
            _ if count > 12 && count % 2 == 0 => halve_doubles(low, high),
            _ => split(low, high),
        };
        steps = [steps[1], (next - x).abs()];
        x = next;
    }
    if low == bracket.low { low } else { high }
}

/// Finds a zero of `f` in a finite `bracket`, to the precision of a double, if `f` has opposite
/// signs at the ends.
pub fn root(bracket: Interval, mut f: impl FnMut(f64) -> f64) -> Option<f64> {
    let (at_low, at_high) = (f(bracket.low), f(bracket.high));
    if at_low == 0.0 || at_high == 0.0 {
        return Some(if at_low == 0.0 { bracket.low } else { bracket.high });
    }
    let sign = at_high.signum();
    let guess = bracket.low + bracket.width() * (at_low / (at_low - at_high));
    (sign * at_low < 0.0)
        .then(|| rising_root(bracket, guess, 0.0, |x| (sign * f(x), None)))
        .filter(|x| !x.is_nan())
}

/// A point between `low` and `high`, for a root of ordinary size.
fn split(low: f64, high: f64) -> f64 {
    let beyond = |end: f64| end + if end == 0.0 { 1.0 } else { 2.0 * end.abs() };
    let middle = match (low.is_finite(), high.is_finite()) {
        (true, true) => low.midpoint(high),
        (true, false) => beyond(low),
        (false, true) => -beyond(-high),
        (false, false) => 0.0,
    };
    if middle.is_finite() { middle } else { halve_doubles(low, high) }
}

/// The double with as many others between it and `low` as between it and `high`.
fn halve_doubles(low: f64, high: f64) -> f64 {
    let rank = |x: f64| x.abs().to_bits() as i64 * if x < 0.0 { -1 } else { 1 };
    let middle = rank(low).midpoint(rank(high));
    f64::from_bits(middle.unsigned_abs()).copysign(middle as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_roots_at_any_scale_without_a_slope() {
        for want in [8e-27, 1e-300, 3.0, -7e250, 1e300] {
            let got =
                rising_root(Interval::REAL, 0.5, 0.0, |x| (((x - want) / want.abs()).atan(), None));
            assert!((got / want - 1.0).abs() < 1e-15, "{got} vs {want}");
        }
    }

    #[test]
    fn finds_a_jump() {
        let got = root(Interval::UNIT, |x| if x < 0.3 { 1.0 } else { -1.0 }).unwrap();
        assert!((got - 0.3).abs() < 1e-15);
    }

    #[test]
    fn one_sign_gives_the_end_or_nothing() {
        assert_eq!(rising_root(Interval::POSITIVE, 1.0, 0.0, |_| (1.0, None)), 0.0);
        assert_eq!(rising_root(Interval::POSITIVE, 1.0, 0.0, |_| (-1.0, None)), f64::INFINITY);
        assert_eq!(root(Interval::UNIT, |x| x + 1.0), None);
    }
}
