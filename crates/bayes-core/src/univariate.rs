//! What every distribution of one quantity can tell.

use std::fmt::Debug;

use rand::{Rng, RngExt, distr::Open01};

use crate::{Interval, solve};

/// Where a density rises and falls: all that is needed to find its highest-density regions.
#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    /// Constant over a bounded support.
    Flat,
    /// Rising to this mode and falling after it. The mode may be an end of the support.
    Peak(f64),
    /// Monotone between these interior peaks and valleys, which are in ascending order.
    Turns(Vec<f64>),
    /// Mass on whole numbers only, of which this one is the most probable.
    Discrete(f64),
}

/// The distribution of one real or whole-numbered quantity.
///
/// Each tail is computed directly, so both keep their relative accuracy when small. Arguments
/// outside the support give the limiting values, a NaN or a probability outside `[0, 1]` gives NaN,
/// and nothing panics.
pub trait Univariate: Debug + Send + Sync {
    /// Returns the smallest interval that holds all the probability.
    fn support(&self) -> Interval;

    /// Returns where the density rises and falls.
    fn shape(&self) -> Shape;

    /// Returns the logarithm of the density at `x`, or of the mass if the quantity is discrete.
    /// At an end of the support it is the limit from inside, which may be +∞.
    fn ln_pdf(&self, x: f64) -> f64;

    /// Returns P(X ≤ x).
    fn cdf(&self, x: f64) -> f64;

    /// Returns P(X > x).
    fn sf(&self, x: f64) -> f64;

    /// Returns the least `x` with P(X ≤ x) ≥ `p`.
    fn quantile(&self, p: f64) -> f64;

    /// Returns the least `x` with P(X > x) ≤ `tail`.
    fn upper_quantile(&self, tail: f64) -> f64;

    /// Returns the mean, if it exists.
    fn mean(&self) -> Option<f64>;

    /// Returns the standard deviation, if it exists.
    fn sd(&self) -> Option<f64>;

    /// Tells whether the quantity takes only whole values. Say so directly where finding the
    /// [`shape`](Self::shape) takes a search.
    fn is_discrete(&self) -> bool {
        matches!(self.shape(), Shape::Discrete(_))
    }

    /// Returns the values that have mass, in ascending order, if they are a table's. Any other
    /// discrete distribution that spreads over many values is taken to have one mode.
    fn values(&self) -> Option<&[f64]> {
        None
    }

    /// Returns the density at `x`, or the mass if the quantity is discrete.
    fn pdf(&self, x: f64) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// Returns the derivative of [`ln_pdf`](Self::ln_pdf), if it has a closed form. It only makes
    /// searches faster.
    fn ln_pdf_slope(&self, _x: f64) -> Option<f64> {
        None
    }

    /// Returns ln P(X ≤ x).
    fn ln_cdf(&self, x: f64) -> f64 {
        self.cdf(x).ln()
    }

    /// Returns ln P(X > x).
    fn ln_sf(&self, x: f64) -> f64 {
        self.sf(x).ln()
    }

    /// Returns the probability of `low < X ≤ high`, from whichever tail keeps its digits.
    fn mass(&self, interval: Interval) -> f64 {
        let below = self.cdf(interval.low);
        let mass = if below < 0.5 {
            self.cdf(interval.high) - below
        } else {
            self.sf(interval.low) - self.sf(interval.high)
        };
        mass.clamp(0.0, 1.0)
    }

    /// Draws one value.
    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.quantile(rng.sample(Open01))
    }

    /// Solves P(X ≤ x) = `below`, P(X > x) = `above` from the smaller of the two, starting at
    /// `guess`: the quantile of a continuous distribution that has no closed form for it.
    fn invert(&self, below: f64, above: f64, guess: f64) -> f64 {
        let support = self.support();
        if !(below >= 0.0 && above >= 0.0) {
            return f64::NAN;
        }
        if below == 0.0 || above == 0.0 {
            return if below == 0.0 { support.low } else { support.high };
        }
        let (sign, ln_target) = if below < above { (1.0, below.ln()) } else { (-1.0, above.ln()) };
        solve::rising_root(support, guess, 0.0, |x| {
            let ln_tail = if below < above { self.ln_cdf(x) } else { self.ln_sf(x) };
            (sign * (ln_tail - ln_target), Some((self.ln_pdf(x) - ln_tail).exp()))
        })
    }
}
