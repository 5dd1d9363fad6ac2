//! One quantity's posterior, and its summaries.

mod affine;
mod count_mixture;
mod counts;
mod discrete;
mod draws;
mod expectation;
mod histogram;
mod hpd;
mod kernel_density;
mod level;
mod summary;

use std::sync::Arc;

use rand::Rng;

pub use affine::Affine;
pub use count_mixture::CountMixture;
pub use discrete::Discrete;
pub(crate) use discrete::running_masses;
use draws::{Empirical, Tally};
pub use level::Level;
pub use summary::{Convergence, Intervals, Region, Summary};

use crate::{Error, Interval, Shape, Univariate};

/// The posterior of one quantity, from a closed form, a table or draws. Cloning it is cheap.
///
/// ```
/// use bayes_core::{Level, Marginal, dist::Gamma};
///
/// let rate = Marginal::new(Gamma::new(3.5, 1.0)?);
/// let shortest = rate.hpd(Level::new(0.9)?).pieces[0];
/// assert!((shortest.low - 0.6773).abs() < 1e-4 && (shortest.high - 6.2212).abs() < 1e-4);
/// # Ok::<(), bayes_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Marginal {
    source: Source,
    /// The highest moment that may exist.
    moments: u32,
    convergence: Option<Convergence>,
    period: Option<f64>,
}

#[derive(Debug, Clone)]
enum Source {
    Law(Arc<dyn Univariate>),
    Draws(Arc<Empirical>),
    Counts(Arc<Tally>),
}

impl<D: Univariate + 'static> From<D> for Marginal {
    fn from(distribution: D) -> Self {
        Self::new(distribution)
    }
}

impl Marginal {
    /// Wraps a closed form or a table.
    pub fn new(distribution: impl Univariate + 'static) -> Self {
        Self::shared(Arc::new(distribution))
    }

    /// Wraps a distribution that is already behind a pointer.
    pub fn shared(distribution: Arc<dyn Univariate>) -> Self {
        Self::of(Source::Law(distribution))
    }

    fn of(source: Source) -> Self {
        Self { source, moments: 2, convergence: None, period: None }
    }

    /// Summarises draws of a continuous quantity that is confined to `support`. For a discrete
    /// one, see [`from_counts`](Self::from_counts).
    ///
    /// # Errors
    ///
    /// [`Error::Value`] if there are no draws, or one is not finite.
    pub fn from_draws(draws: Vec<f64>, support: Interval) -> Result<Self, Error> {
        Ok(Self::of(Source::Draws(Arc::new(Empirical::new(draws, support)?))))
    }

    /// Summarises draws of a quantity that takes whole values.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] if there are no draws, or one is not whole.
    pub fn from_counts(draws: Vec<f64>) -> Result<Self, Error> {
        Ok(Self::of(Source::Counts(Arc::new(Tally::new(draws)?))))
    }

    /// Declares that no moment above this order exists: 0 for no mean, 1 for a mean alone. Draws
    /// and truncated tables give numbers even for moments that are infinite.
    #[must_use]
    pub fn with_moments(self, highest: u32) -> Self {
        Self { moments: highest, ..self }
    }

    /// Records how well the chains behind the draws converged.
    #[must_use]
    pub fn with_convergence(self, convergence: Convergence) -> Self {
        Self { convergence: Some(convergence), ..self }
    }

    /// Declares an angle, whose values run for one `period` about their centre. A [`Summary`] then
    /// reports them from 0 to the period: a central interval across zero has its ends in falling
    /// order, and a shortest one is cut in two there.
    #[must_use]
    pub fn on_circle(self, period: f64) -> Self {
        Self { period: Some(period), ..self }
    }

    /// Returns the period, if the quantity is an angle.
    pub fn period(&self) -> Option<f64> {
        self.period
    }

    /// Returns the distribution itself.
    pub fn distribution(&self) -> &dyn Univariate {
        match &self.source {
            Source::Law(law) => law.as_ref(),
            Source::Draws(draws) => draws.as_ref(),
            Source::Counts(tally) => &tally.frequencies,
        }
    }

    /// Returns the chains' diagnostics, if the quantity was sampled.
    pub fn convergence(&self) -> Option<Convergence> {
        self.convergence
    }

    /// Returns how many independent draws the tails rest on, if they come from draws.
    pub(crate) fn effective_draws(&self) -> Option<f64> {
        let measured = self.convergence.map(|it| it.ess_tail).filter(|ess| ess.is_finite());
        measured.or(self.draws().map(|draws| draws.len() as f64))
    }

    /// Returns the draws, in ascending order, if the quantity is known through them.
    fn draws(&self) -> Option<&[f64]> {
        match &self.source {
            Source::Law(_) => None,
            Source::Draws(draws) => Some(draws.sorted()),
            Source::Counts(tally) => Some(tally.draws.sorted()),
        }
    }

    /// Tells whether the summaries at `level` can be trusted: not if they come from draws, and
    /// under half of the level's [`least_draws`](Level::least_draws).
    pub fn resolves(&self, level: Level) -> bool {
        self.effective_draws().is_none_or(|draws| draws >= 0.5 * level.least_draws())
    }

    /// Tells whether the quantity takes only whole values.
    pub fn is_discrete(&self) -> bool {
        self.distribution().is_discrete()
    }

    /// Returns the density at `x`, or the mass if the quantity is discrete.
    pub fn pdf(&self, x: f64) -> f64 {
        self.distribution().pdf(x)
    }

    /// Returns P(X ≤ x).
    pub fn cdf(&self, x: f64) -> f64 {
        self.distribution().cdf(x)
    }

    /// Returns P(X > x), computed directly.
    pub fn sf(&self, x: f64) -> f64 {
        self.distribution().sf(x)
    }

    /// Returns the least `x` with P(X ≤ x) ≥ `p`.
    pub fn quantile(&self, p: f64) -> f64 {
        self.distribution().quantile(p)
    }

    /// Draws one value.
    pub fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.distribution().draw(rng)
    }

    /// Returns the mean, if it exists.
    pub fn mean(&self) -> Option<f64> {
        (self.moments >= 1).then(|| self.distribution().mean()).flatten()
    }

    /// Returns the standard deviation, if it exists.
    pub fn sd(&self) -> Option<f64> {
        (self.moments >= 2).then(|| self.distribution().sd()).flatten()
    }

    /// Returns the median.
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// Returns the most probable value: the lowest of several, or the middle of a flat density. An
    /// infinite spike that holds under 1e-4 of the probability does not count.
    pub fn mode(&self) -> f64 {
        match &self.source {
            Source::Counts(tally) => tally.mode(),
            _ => hpd::mode(self.distribution()),
        }
    }

    /// Returns the interval that leaves out equal probabilities on both sides.
    pub fn central(&self, level: Level) -> Interval {
        let (law, tail) = (self.distribution(), 0.5 * level.tail());
        Interval::new(law.quantile(tail), law.upper_quantile(tail))
    }

    /// Returns the value that the quantity exceeds with the level's probability.
    pub fn lower_limit(&self, level: Level) -> f64 {
        self.quantile(level.tail())
    }

    /// Returns the value that the quantity stays under with the level's probability.
    pub fn upper_limit(&self, level: Level) -> f64 {
        self.distribution().upper_quantile(level.tail())
    }

    /// Returns the region of highest density, which is the shortest at this level.
    pub fn hpd(&self, level: Level) -> Region {
        let pieces = match &self.source {
            Source::Draws(draws) => draws.hpd(level),
            Source::Counts(tally) => return tally.hpd(level),
            Source::Law(law) => match law.shape() {
                Shape::Discrete(mode) => return counts::hpd(law.as_ref(), mode, level),
                Shape::Flat => vec![self.central(level)],
                Shape::Peak(mode) => hpd::pieces(law.as_ref(), &[mode], level),
                Shape::Turns(turns) => hpd::pieces(law.as_ref(), &turns, level),
            },
        };
        Region { pieces, probability: level.probability() }
    }

    /// Returns the values of a discrete quantity with their probabilities, in ascending order. It
    /// leaves out tails of 1e-15, and all but the 10,000 most probable values.
    pub fn probabilities(&self) -> Option<Vec<(f64, f64)>> {
        self.is_discrete().then(|| counts::probabilities(self.distribution(), self.mode()))
    }
}

#[cfg(test)]
mod tests;
