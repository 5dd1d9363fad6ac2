//! The Poisson, binomial and negative binomial distributions.
//!
//! Their log-masses extend smoothly to counts that are not whole, such as sums of weights.

use rand::{Rng, RngExt, distr::Open01};

use super::{
    gamma::draw_gamma,
    law::{Gradient, Law, Parametric, distribution, matrix, quantile, quotient},
};
use crate::{
    Error, Interval, Shape, require,
    special::{
        IncompleteBeta, IncompleteGamma, Tails, digamma, digamma_difference, xlog1py, xlogy,
    },
};

/// Counts up to this are drawn by rejection, and larger ones by inversion.
const MAX_REJECTION: f64 = 1e12;

/// The range of a count that has no upper end, unless it is `always_zero`.
fn unbounded(always_zero: bool) -> Interval {
    Interval::new(0.0, if always_zero { 0.0 } else { f64::INFINITY })
}

/// The Poisson distribution. `ln_pdf` also takes counts that are not whole.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Poisson {
    mean: f64,
}

impl Poisson {
    /// Returns the distribution with this mean.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0 ≤ mean < ∞`.
    #[inline]
    pub fn new(mean: f64) -> Result<Self, Error> {
        Ok(Self { mean: require::non_negative("the mean", mean)? })
    }
}

distribution!(discrete Poisson);

impl Law for Poisson {
    fn range(&self) -> Interval {
        unbounded(self.mean == 0.0)
    }

    fn outline(&self) -> Shape {
        Shape::Discrete(self.mean.floor())
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        if x == 0.0 { -self.mean } else { IncompleteGamma::new(x).ln_kernel(self.mean) - x.ln() }
    }

    fn slope(&self, x: f64) -> f64 {
        self.mean.ln() - digamma(x + 1.0)
    }

    fn tails(&self, x: f64) -> Tails {
        IncompleteGamma::new(x + 1.0).tails(self.mean).mirrored()
    }

    fn expectation(&self) -> Option<f64> {
        Some(self.mean)
    }

    fn deviation(&self) -> Option<f64> {
        Some(self.mean.sqrt())
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        match rand_distr::Poisson::new(self.mean) {
            Ok(poisson) if self.mean < MAX_REJECTION => rng.sample(poisson),
            _ => quantile(self, true, rng.sample(Open01), true),
        }
    }
}

impl Parametric for Poisson {
    fn score(&self, x: f64) -> Gradient {
        [quotient(x, self.mean) - 1.0, 0.0, 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        matrix(self.mean.recip(), 0.0, 0.0)
    }

    fn drift(&self, _: f64) -> [Option<f64>; 3] {
        [1.0, 0.0, 0.0].map(Some)
    }
}

/// The number of successes in `n` trials. `ln_pdf` also takes counts that are not whole.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Binomial {
    pub(super) n: f64,
    pub(super) p: f64,
}

impl Binomial {
    /// Returns the distribution for `n` trials that each succeed with probability `p`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `n` is a whole number and `0 ≤ p ≤ 1`.
    #[inline]
    pub fn new(n: f64, p: f64) -> Result<Self, Error> {
        Self::weighted(require::whole("the number of trials", n)?, p)
    }

    /// Like [`new`](Self::new), but `n` need not be whole, as for weighted trials. Only the
    /// log-mass then has a meaning, as a likelihood of `p`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0 ≤ n < ∞` and `0 ≤ p ≤ 1`.
    #[inline]
    pub fn weighted(n: f64, p: f64) -> Result<Self, Error> {
        Ok(Self {
            n: require::non_negative("the number of trials", n)?,
            p: require::probability("the probability", p)?,
        })
    }
}

distribution!(discrete Binomial);

impl Law for Binomial {
    fn range(&self) -> Interval {
        Interval::new(
            if self.p == 1.0 { self.n } else { 0.0 },
            if self.p == 0.0 { 0.0 } else { self.n },
        )
    }

    fn outline(&self) -> Shape {
        Shape::Discrete(((self.n + 1.0) * self.p).floor().min(self.n))
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        let rest = self.n - x;
        if x == 0.0 || rest == 0.0 {
            return xlogy(x, self.p) + xlog1py(rest, -self.p);
        }
        IncompleteBeta::new(x, rest).ln_kernel(self.p) - (x / self.n * rest).ln()
    }

    fn slope(&self, x: f64) -> f64 {
        crate::special::logit(self.p) + digamma(self.n - x + 1.0) - digamma(x + 1.0)
    }

    fn tails(&self, x: f64) -> Tails {
        IncompleteBeta::new(x + 1.0, self.n - x).tails(self.p).mirrored()
    }

    fn expectation(&self) -> Option<f64> {
        Some(self.n * self.p)
    }

    fn deviation(&self) -> Option<f64> {
        Some((self.n * self.p * (1.0 - self.p)).sqrt())
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        match rand_distr::Binomial::new(self.n as u64, self.p) {
            Ok(binomial) if self.n < MAX_REJECTION => rng.sample(binomial) as f64,
            _ => quantile(self, true, rng.sample(Open01), true),
        }
    }
}

impl Binomial {
    fn probability_score(&self, x: f64) -> f64 {
        quotient(x, self.p) - quotient(self.n - x, 1.0 - self.p)
    }
}

impl Parametric for Binomial {
    fn score(&self, x: f64) -> Gradient {
        let trials = digamma_difference(self.n - x + 1.0, x) + (-self.p).ln_1p();
        [trials, self.probability_score(x), 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        matrix(0.0, 0.0, quotient(self.n, self.p * (1.0 - self.p)))
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [None, Some((self.n - x) / (1.0 - self.p)), Some(0.0)]
    }
}

/// The outcome of one trial: 1 for success and 0 for failure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bernoulli(pub(super) Binomial);

impl Bernoulli {
    /// Returns the distribution that gives 1 with probability `p`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0 ≤ p ≤ 1`.
    #[inline]
    pub fn new(p: f64) -> Result<Self, Error> {
        Binomial::weighted(1.0, p).map(Self)
    }
}

distribution!(discrete Bernoulli.0);

impl Parametric for Bernoulli {
    fn score(&self, x: f64) -> Gradient {
        [self.0.probability_score(x), 0.0, 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        matrix(self.0.information()[1][1], 0.0, 0.0)
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [self.0.drift(x)[1], Some(0.0), Some(0.0)]
    }
}

/// The number of successes before a given number of failures, which need not be whole.
///
/// The mass is Γ(failures + x)/(x! Γ(failures)) · p^failures (1 − p)ˣ.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NegativeBinomial {
    failures: f64,
    p: f64,
}

impl NegativeBinomial {
    /// Returns the distribution for trials that each **fail** with probability `p`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0 < failures < ∞` and `0 < p ≤ 1`.
    #[inline]
    pub fn new(failures: f64, p: f64) -> Result<Self, Error> {
        Ok(Self {
            failures: require::positive("the number of failures", failures)?,
            p: require::that(p > 0.0 && p <= 1.0, "the probability", "above 0 and at most 1", p)?,
        })
    }

    /// ψ′(failures) − E ψ′(failures + X).
    fn failures_information(&self) -> f64 {
        self.information_by_terms().unwrap_or_else(|| self.information_by_integral())
    }

    /// Sums over X, if a few hundred terms will do.
    fn information_by_terms(&self) -> Option<f64> {
        let (r, q) = (self.failures, 1.0 - self.p);
        if !((r * q + 30.0) / self.p < 500.0 && r > 1e-100) {
            return None;
        }
        let (mut mass, mut fall, mut sum) = (self.p.powf(r), 0.0, 0.0);
        for x in (0..1000).map(f64::from) {
            let inverse = ((r + x) * (x + 1.0)).recip();
            fall += (inverse * (x + 1.0)).powi(2);
            mass *= q * (r + x) * (r + x) * inverse;
            sum += mass * fall;
            if mass * fall <= 1e-16 * self.p * sum {
                return Some(sum);
            }
        }
        None
    }

    /// Takes the expectation inside the integral for ψ′, by the trapezoid rule in the logarithm of its
    /// variable.
    fn information_by_integral(&self) -> f64 {
        const STEP: f64 = 0.25;
        let (odds, shrink) = ((1.0 - self.p) / self.p, (-STEP).exp());
        let (mut t, mut sum) = (45.0 / self.failures, 0.0);
        // The terms fall at least as fast as t, which these steps take through 40 decades.
        for _ in 0..370 {
            let gap = -(-t).exp_m1();
            let unreached = -(-self.failures * (odds * gap).ln_1p()).exp_m1();
            let term = t * t / gap * (-self.failures * t).exp() * unreached;
            sum += term;
            if term <= 1e-14 * sum {
                break;
            }
            t *= shrink;
        }
        STEP * sum
    }
}

distribution!(discrete NegativeBinomial);

impl Law for NegativeBinomial {
    fn range(&self) -> Interval {
        unbounded(self.p == 1.0)
    }

    fn outline(&self) -> Shape {
        Shape::Discrete(((self.failures - 1.0).max(0.0) * (1.0 - self.p) / self.p).floor())
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        if x == 0.0 {
            return self.failures * self.p.ln();
        }
        IncompleteBeta::new(self.failures, x).ln_kernel(self.p) - x.ln()
    }

    fn slope(&self, x: f64) -> f64 {
        digamma_difference(x + 1.0, self.failures - 1.0) + (-self.p).ln_1p()
    }

    fn tails(&self, x: f64) -> Tails {
        IncompleteBeta::new(self.failures, x + 1.0).tails(self.p)
    }

    fn expectation(&self) -> Option<f64> {
        Some(self.failures * (1.0 - self.p) / self.p)
    }

    fn deviation(&self) -> Option<f64> {
        Some((self.failures * (1.0 - self.p)).sqrt() / self.p)
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let mean = draw_gamma(self.failures, rng) * (1.0 - self.p) / self.p;
        if mean.is_finite() { Poisson { mean }.generate(rng) } else { mean }
    }
}

impl Parametric for NegativeBinomial {
    fn score(&self, x: f64) -> Gradient {
        [
            digamma_difference(self.failures, x) + self.p.ln(),
            self.failures / self.p - quotient(x, 1.0 - self.p),
            0.0,
        ]
    }

    fn information(&self) -> [Gradient; 3] {
        let own = self.failures / (self.p * self.p * (1.0 - self.p));
        matrix(self.failures_information(), -self.p.recip(), own)
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [None, Some(-(self.failures + x) / self.p), Some(0.0)]
    }
}
