//! Automatic differentiation.
//!
//! Write a function once, generic over [`Real`], and it runs on plain numbers, on [`Dual`] numbers
//! (forward mode) and on a [`Tape`] (reverse mode). All three, and any interpreter of formulas, take
//! each operation's value and derivative from the tables [`Unary`] and [`Binary`].

// Operations are forced inline only in optimised builds: elsewhere that gains little, and makes each
// model several times slower to compile.

mod dual;
mod operation;
mod real;
mod tape;

pub use dual::Dual;
pub use operation::{Binary, Unary, chain, weighted_sum};
pub use real::Real;
pub use tape::{Tape, Var};

/// Evaluates `$forward` with the constant `$width` at least `$dimension`, or `$reverse` if there
/// are so many variables that a tape is faster.
macro_rules! by_dimension {
    ($dimension:expr, $width:ident => $forward:expr, $reverse:expr) => {
        by_dimension!($dimension, $width => $forward, $reverse; 1, 2, 4, 8)
    };
    ($dimension:expr, $width:ident => $forward:expr, $reverse:expr; $($size:literal),*) => {
        $(if $dimension <= $size {
            const $width: usize = $size;
            $forward
        } else)* {
            $reverse
        }
    };
}
pub(crate) use by_dimension;

/// A real function of several variables that can be differentiated.
pub trait Function {
    /// Returns the value at `x`.
    fn at<T: Real>(&self, x: &[T]) -> T;
}

/// Returns `function` at `x` and writes its `gradient`, at a bounded multiple of the cost of the
/// value, however many variables there are.
///
/// ```
/// use bayes_core::autodiff::{Function, Real, gradient};
///
/// struct Ridge;
///
/// impl Function for Ridge {
///     fn at<T: Real>(&self, x: &[T]) -> T {
///         (x[1] - x[0].square()).square() * 100.0 + x[0].exp()
///     }
/// }
///
/// let mut slopes = [0.0; 2];
/// assert_eq!(gradient(&Ridge, &[0.0, 1.0], &mut slopes), 101.0);
/// assert_eq!(slopes, [1.0, 200.0]);
/// ```
pub fn gradient(function: &impl Function, x: &[f64], gradient: &mut [f64]) -> f64 {
    by_dimension!(x.len(), N => {
        let result = function.at(&Dual::<N>::variables(x)[..x.len()]);
        gradient.copy_from_slice(&result.slopes[..x.len()]);
        result.value
    }, {
        let tape = Tape::new();
        let result = function.at(&tape.variables(x));
        gradient.fill(0.0);
        tape.pull_back([(result, 1.0)], gradient);
        result.value()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Uses every operation, on each pair of neighbours.
    struct Everything;

    impl Function for Everything {
        fn at<T: Real>(&self, x: &[T]) -> T {
            let pair = |a: T, b: T| {
                let smooth = (a * b).exp() - a.ln() / b.sqrt() + (-a).ln_1p() * b.exp_m1();
                let waves = a.sin() * b.cos() + a.tan().atan().tanh() + (a - b).erf().logistic();
                let powers = a.pow(b) + a.powi(-3) + b.powf(2.5) + a.recip() * b.square();
                let corners = (a - b).abs() + a.min(b) * 2.0 + a.max(b) / 3.0 - 1.0;
                smooth + waves + powers + corners + a.ln_gamma() + a.ln_add_exp(b * 3.0)
            };
            x.windows(2).map(|x| pair(x[0], x[1])).sum()
        }
    }

    #[test]
    fn both_modes_match_differences() {
        for dimension in [2, 3, 8, 9, 40] {
            let x: Vec<f64> = (0..dimension).map(|i| 0.3 + (0.37 * i as f64) % 0.6).collect();
            let mut slopes = vec![f64::NAN; dimension];
            let value = gradient(&Everything, &x, &mut slopes);
            assert_eq!(value, Everything.at(&x));
            for (j, slope) in slopes.iter().enumerate() {
                let moved = |step: f64| {
                    let mut x = x.clone();
                    x[j] += step;
                    Everything.at(&x)
                };
                let want = (moved(1e-6) - moved(-1e-6)) / 2e-6;
                assert!((slope - want).abs() < 1e-6 * want.abs().max(1.0), "{slope} vs {want}");
            }
        }
    }

    #[test]
    fn derivatives_keep_their_limits() {
        let slope = |f: fn(Dual<1>) -> Dual<1>, x: f64| f(Dual::variables(&[x])[0]).slopes[0];
        assert_eq!(slope(Real::tanh, 800.0), 0.0);
        assert_eq!(slope(Real::logistic, -800.0), 0.0);
        assert!((slope(Real::logistic, 50.0) / (-50.0_f64).exp() - 1.0).abs() < 1e-14);
        assert_eq!(slope(|x| x.powf(2.0), -3.0), -6.0);
        assert_eq!(slope(|x| x.powf(2.0), 0.0), 0.0);
        assert_eq!(slope(|x| x.powf(0.0), 0.0), 0.0);
        assert_eq!(slope(|x| Dual::from(0.0).pow(x), 0.5), 0.0);
        assert_eq!(slope(|x| x + Dual::from(0.0).sqrt(), 1.0), 1.0);
        assert_eq!(slope(|x| x.ln_add_exp(f64::NEG_INFINITY.into()), 1.0), 1.0);
    }
}
