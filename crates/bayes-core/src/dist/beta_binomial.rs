//! The beta-binomial distribution.

use rand::Rng;

use super::{
    Beta, Binomial,
    law::{Law, distribution},
};
use crate::{
    Error, Interval, Shape, require,
    solve::rising_root,
    special::{IncompleteBeta, Tails, digamma_difference, logistic},
};

/// The number of successes in `n` trials whose common probability has a beta distribution.
///
/// A tail costs about a hundred beta tails, whatever `n` is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BetaBinomial {
    n: f64,
    chance: Beta,
}

impl BetaBinomial {
    /// Returns the distribution for `n` trials, with a probability from Beta(`a`, `b`).
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `n` is a whole number and the shapes are positive and finite.
    #[inline]
    pub fn new(n: f64, a: f64, b: f64) -> Result<Self, Error> {
        Ok(Self { n: require::whole("the number of trials", n)?, chance: Beta::new(a, b)? })
    }
}

distribution!(discrete BetaBinomial);

impl Law for BetaBinomial {
    fn range(&self) -> Interval {
        Interval::new(0.0, self.n)
    }

    fn outline(&self) -> Shape {
        let (a, b) = self.chance.unit.shapes();
        Shape::Discrete(match (a, b) {
            _ if a > 1.0 && b > 1.0 => {
                ((self.n + 1.0) * (a - 1.0) / (a + b - 2.0)).floor().min(self.n)
            }
            _ if a <= b => 0.0,
            _ => self.n,
        })
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        // Likelihood × prior / posterior is the same at every probability, and nothing cancels at
        // the posterior mean. The rarer outcome is counted, so that the mean keeps its digits.
        let ((a, b), rest) = (self.chance.unit.shapes(), self.n - x);
        let (a, b, count, rest) = if a + x <= b + rest { (a, b, x, rest) } else { (b, a, rest, x) };
        let p = (a + count) / (a + b + self.n);
        Binomial { n: self.n, p }.ln_density(count) + IncompleteBeta::new(a, b).ln_kernel(p)
            - IncompleteBeta::new(a + count, b + rest).ln_kernel(p)
    }

    fn slope(&self, x: f64) -> f64 {
        let (a, b) = self.chance.unit.shapes();
        digamma_difference(x + 1.0, a - 1.0) - digamma_difference(self.n - x + 1.0, b - 1.0)
    }

    fn tails(&self, x: f64) -> Tails {
        // X ≤ x when the chance is below the (x + 1)th smallest of n uniform variables.
        let (chance, order) = (self.chance.unit.shapes(), (x + 1.0, self.n - x));
        let lower = chance.0 * order.1 > order.0 * chance.1;
        Tails::new(
            lower,
            1.0,
            if lower { ln_precedes(chance, order) } else { ln_precedes(order, chance) },
        )
    }

    fn expectation(&self) -> Option<f64> {
        Some(self.n * self.chance.expectation()?)
    }

    fn deviation(&self) -> Option<f64> {
        let (a, b) = self.chance.unit.shapes();
        Some(self.chance.deviation()? * (self.n * (a + b + self.n)).sqrt())
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        Binomial { n: self.n, p: self.chance.generate(rng) }.generate(rng)
    }
}

/// Returns ln P(U < V) for beta variables with these shapes, of which one pair is at least 1.
///
/// In the log-odds, the narrower density times the other's tail is smooth and log-concave, so the
/// trapezoid rule about its peak converges geometrically.
fn ln_precedes(u: (f64, f64), v: (f64, f64)) -> f64 {
    /// Several times what the slowest decay needs. Reaching it gives NaN.
    const MAX_NODES: u32 = 5000;
    let width = |(a, b): (f64, f64)| a.recip() + b.recip();
    // U < V is also 1 − V < 1 − U.
    let (u, v) = if width(v) <= width(u) { (u, v) } else { ((v.1, v.0), (u.1, u.0)) };
    let (wide, narrow) = (IncompleteBeta::new(u.0, u.1), IncompleteBeta::new(v.0, v.1));
    let slope_and_curvature = |at: f64| {
        let (x, y, odds) = (logistic(at), logistic(-at), at.exp());
        let hazard = (wide.ln_kernel_at_odds(odds) - wide.tails_at_odds(odds).ln_lower()).exp();
        let bend = (hazard * (hazard + u.1 * x - u.0 * y)).clamp(0.0, (u.0 + u.1) * x * y);
        (v.1 * x - v.0 * y - hazard, Some((v.0 + v.1) * x * y + bend))
    };
    let tolerance = 0.01 / (u.0 + u.1 + v.0 + v.1).sqrt();
    let peak =
        rising_root(Interval::new(-700.0, 700.0), (v.0 / v.1).ln(), tolerance, slope_and_curvature);
    let step =
        slope_and_curvature(peak).1.map_or(0.2, |curvature| (0.4 / curvature.sqrt()).min(0.2));
    let ln_integrand = |node: f64| {
        let odds = peak.exp() * (node * step).exp();
        narrow.ln_kernel_at_odds(odds) + wide.tails_at_odds(odds).ln_lower()
    };
    let (ln_top, mut sum) = (ln_integrand(0.0), 1.0);
    for node in (1..MAX_NODES).map(f64::from) {
        let pair = (ln_integrand(node) - ln_top).exp() + (ln_integrand(-node) - ln_top).exp();
        sum += pair;
        if pair < 1e-17 * sum {
            return ln_top + (step * sum).ln();
        }
    }
    f64::NAN
}
