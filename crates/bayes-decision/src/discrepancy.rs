//! The intrinsic-discrepancy test (Bernardo and Rueda 2002).

use bayes_core::{Marginal, Posterior, require, sufficient::Moments};

use crate::Error;

/// The posterior expectation of how far the truth is from the null model.
///
/// The distance at each parameter value is the smaller of the two Kullback–Leibler divergences, for
/// the whole sample, from the nearest null model. The test needs only a proper posterior, and does
/// not depend on the parametrisation.
///
/// ```
/// use bayes_core::{Marginal, dist::Normal};
/// use bayes_decision::{Discrepancy, Strength};
///
/// // A normal mean that lies three standard errors from zero.
/// let mean = Marginal::new(Normal::new(3.0, 1.0)?);
/// let discrepancy = Discrepancy::of(&mean, |mean| 0.5 * mean * mean)?;
/// assert!((discrepancy.expected - 5.0).abs() < 1e-8);
/// assert_eq!(discrepancy.strength(), Strength::Strong);
/// # Ok::<(), bayes_decision::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Discrepancy {
    /// The expected log-likelihood ratio against the null.
    pub expected: f64,
}

/// The evidence against a null model, by its expected likelihood ratio.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Under 10.
    None,
    /// From 10.
    Mild,
    /// From 100.
    Strong,
    /// From 1000.
    Decisive,
}

impl Discrepancy {
    /// Averages a `distance` that depends on one quantity.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] if the distance is negative, or its expectation infinite.
    pub fn of(posterior: &Marginal, distance: impl Fn(f64) -> f64) -> Result<Self, Error> {
        Ok(Self { expected: posterior.expectation(distance, &[])? })
    }

    /// Averages a `distance` that depends on all the quantities, over a sampled posterior's draws or
    /// 100,000 independent ones.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] if there are no joint draws, or a distance is negative or not finite.
    pub fn of_joint(
        posterior: &Posterior,
        seed: u64,
        distance: impl Fn(&[f64]) -> f64,
    ) -> Result<Self, Error> {
        let draws = posterior.draws(100_000, seed)?;
        let distances = draws
            .rows()
            .into_iter()
            .map(|draw| require::non_negative("each distance", distance(&draw.to_vec())));
        Ok(Self { expected: distances.collect::<Result<Moments, _>>()?.mean() })
    }

    /// Returns the conventional reading.
    pub fn strength(self) -> Strength {
        match self.expected.exp() {
            ..10.0 => Strength::None,
            ..100.0 => Strength::Mild,
            ..1000.0 => Strength::Strong,
            _ => Strength::Decisive,
        }
    }
}

#[cfg(test)]
mod tests {
    use bayes_core::{Method, PriorLabel, dist::Normal};

    use super::*;

    #[test]
    fn joint_draws_give_the_closed_form_of_a_normal_mean() {
        let posterior = Posterior::new(Method::Exact, PriorLabel::improper("flat", "1"))
            .with("mean", Normal::new(2.0, 1.0).unwrap());
        let discrepancy =
            Discrepancy::of_joint(&posterior, 1, |draw| 0.5 * draw[0] * draw[0]).unwrap();
        assert!((discrepancy.expected - 2.5).abs() < 0.03);
        assert_eq!(discrepancy.strength(), Strength::Mild);
    }
}
