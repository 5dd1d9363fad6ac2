//! Distributions of probabilities that sum to one.

use nalgebra::DMatrix;
use rand::Rng;

use super::{is_on_simplex, require_each, require_length, sums_after};
use crate::{
    Error,
    dist::{Beta, gamma::draw_ln_gamma},
    require,
    special::{ln_beta, logistic, xlogy},
};

/// Connor and Mosimann's (1969) distribution: each probability but the last takes an independent
/// beta share of what the earlier ones left.
#[derive(Debug, Clone, PartialEq)]
pub struct GeneralisedDirichlet {
    sticks: Vec<(f64, f64)>,
}

impl GeneralisedDirichlet {
    /// Returns the distribution whose `i`th share is Beta(`alphas[i]`, `betas[i]`). It has one
    /// category more than shares.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless there are shapes, all positive and finite; [`Error::Input`]
    /// for lists of unequal length.
    pub fn new(alphas: &[f64], betas: &[f64]) -> Result<Self, Error> {
        require_length("second shapes", betas.len(), alphas.len())?;
        let [alphas, betas] =
            [alphas, betas].map(|shapes| require_each("shape", shapes, 1, require::positive));
        Ok(Self { sticks: alphas?.into_iter().zip(betas?).collect() })
    }

    /// Returns the number of categories.
    pub fn dimension(&self) -> usize {
        self.sticks.len() + 1
    }

    /// Returns the two shapes of each share.
    pub fn sticks(&self) -> impl ExactSizeIterator<Item = (f64, f64)> {
        self.sticks.iter().copied()
    }

    /// Returns the posterior after multinomial `counts`.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] unless there is one for each category; [`Error::Value`] for a negative one.
    pub fn updated(&self, counts: &[f64]) -> Result<Self, Error> {
        require_length("counts", counts.len(), self.dimension())?;
        let counts = require_each("count", counts, 0, require::non_negative)?;
        let added = counts.iter().zip(sums_after(&counts));
        Ok(Self {
            sticks: self
                .sticks()
                .zip(added)
                .map(|((a, b), (count, later))| (a + count, b + later))
                .collect(),
        })
    }

    /// Returns the logarithm of the density of all the probabilities but the last.
    pub fn ln_pdf(&self, point: &[f64]) -> f64 {
        if !is_on_simplex(point, self.dimension()) {
            return f64::NEG_INFINITY;
        }
        let left = sums_after(point);
        let term = |(i, (a, b)): (usize, (f64, f64))| {
            let spent = self.sticks.get(i + 1).map_or(1.0, |next| next.0 + next.1);
            // For a plain Dirichlet the power is zero, which rounding must not spoil.
            let power = if (b - spent).abs() <= 4.0 * f64::EPSILON * b { 0.0 } else { b - spent };
            xlogy(a - 1.0, point[i]) + xlogy(power, left[i]) - ln_beta(a, b)
        };
        self.sticks().enumerate().map(term).sum()
    }

    /// Fills `point`, which has a place for each category, with a draw.
    pub fn draw(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        let mut left = 1.0;
        for (p, (a, b)) in point.iter_mut().zip(self.sticks()) {
            let log_odds = draw_ln_gamma(a, rng) - draw_ln_gamma(b, rng);
            *p = left * logistic(log_odds);
            left *= logistic(-log_odds);
        }
        point[self.sticks.len()] = left;
    }

    /// Each category's share, the last taking all that is left.
    fn shares(&self) -> impl Iterator<Item = (f64, f64)> {
        self.sticks().chain([(1.0, 0.0)])
    }

    /// Returns the means.
    pub fn means(&self) -> Vec<f64> {
        let take = |left: &mut f64, (a, b): (f64, f64)| {
            Some(std::mem::replace(left, *left * b / (a + b)) * a / (a + b))
        };
        self.shares().scan(1.0, take).collect()
    }

    /// Returns the covariance matrix.
    pub fn covariance(&self) -> DMatrix<f64> {
        // The logarithm of E[pᵢpⱼ]/(E[pᵢ]E[pⱼ]) is a sum of small terms, which cannot cancel at large shapes.
        let mut earlier = 0.0;
        let excesses = self.shares().map(|(a, b)| {
            let small = (a + b + 1.0).recip();
            let (with_itself, with_later) =
                (earlier + (small * b / a).ln_1p(), earlier + (-small).ln_1p());
            earlier += (small * a / b).ln_1p();
            [with_later.exp_m1(), with_itself.exp_m1()]
        });
        let (excesses, means): (Vec<_>, _) = (excesses.collect(), self.means());
        DMatrix::from_fn(means.len(), means.len(), |i, j| {
            means[i] * means[j] * excesses[i.min(j)][usize::from(i == j)]
        })
    }
}

/// The Dirichlet distribution, of density proportional to Π pᵢ^(shapeᵢ − 1).
///
/// ```
/// use bayes_core::dist::Dirichlet;
///
/// let posterior = Dirichlet::new(&[1.0; 3])?.updated(&[5.0, 0.0, 0.0])?;
/// assert_eq!(posterior.means(), [0.75, 0.125, 0.125]);
/// # Ok::<(), bayes_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Dirichlet(GeneralisedDirichlet);

impl Dirichlet {
    /// Returns the distribution with these shapes.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless there are two or more, all positive and finite.
    pub fn new(shapes: &[f64]) -> Result<Self, Error> {
        let last = require_each("shape", shapes, 2, require::positive)?.len() - 1;
        GeneralisedDirichlet::new(&shapes[..last], &sums_after(shapes)[..last]).map(Self)
    }

    /// Returns the posterior after multinomial `counts`.
    ///
    /// # Errors
    ///
    /// As for [`GeneralisedDirichlet::updated`].
    pub fn updated(&self, counts: &[f64]) -> Result<Self, Error> {
        self.0.updated(counts).map(Self)
    }

    /// Returns the distribution of each probability alone.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] if the shapes' sum overflows.
    pub fn marginals(&self) -> Result<Vec<Beta>, Error> {
        let last = self.0.sticks.last().map(|stick| (stick.1, 0.0));
        let beta = |before: &mut f64, (own, after): (f64, f64)| {
            Some(Beta::new(own, std::mem::replace(before, *before + own) + after))
        };
        self.sticks().chain(last).scan(0.0, beta).collect()
    }
}

/// Every Dirichlet is a generalised one, and has its density, draws and moments.
impl std::ops::Deref for Dirichlet {
    type Target = GeneralisedDirichlet;

    fn deref(&self) -> &GeneralisedDirichlet {
        &self.0
    }
}
