//! The intrinsic-discrepancy test (Bernardo and Rueda 2002).

use bayes_core::{Marginal, Posterior, require, special::softplus, sufficient::Moments};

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

/// Returns the Kullback–Leibler divergence of `other` from `truth`: the expectation, under `truth`,
/// of ln(truth/other), for one observation. It is infinite if `other` rules out what `truth` allows.
///
/// ```
/// use bayes_core::dist::Poisson;
///
/// let divergence = bayes_decision::divergence(Poisson::new(4.0)?, Poisson::new(1.0)?)?;
/// assert!((divergence - (4.0 * 4.0_f64.ln() - 3.0)).abs() < 1e-12);
/// # Ok::<(), bayes_decision::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Input`] if one is discrete and the other is not; [`Error::Core`] if the integral fails.
pub fn divergence(truth: impl Into<Marginal>, other: impl Into<Marginal>) -> Result<f64, Error> {
    let (truth, other): (Marginal, Marginal) = (truth.into(), other.into());
    if truth.is_discrete() != other.is_discrete() {
        return Err(Error::Input("the two must be both continuous or both discrete".into()));
    }
    let (own, theirs) = (truth.distribution(), other.distribution());
    if theirs.support().hull(own.support()) != theirs.support() {
        return Ok(f64::INFINITY);
    }
    // The logarithm of the ratio is a difference of two smooth, positive parts.
    let part = |sign: f64| {
        let ln_ratio = |x: f64| softplus(sign * (own.ln_pdf(x) - theirs.ln_pdf(x)));
        match truth.expectation(ln_ratio, &[]) {
            Err(bayes_core::Error::Diverges { .. }) if sign > 0.0 => Ok(f64::INFINITY),
            outcome => outcome,
        }
    };
    Ok((part(1.0)? - part(-1.0)?).max(0.0))
}

/// Returns the smaller of the two [`divergence`]s between two distributions. Times the number of
/// observations, it is the distance that a [`Discrepancy`] averages.
///
/// # Errors
///
/// Those of [`divergence`].
pub fn intrinsic_distance(
    first: impl Into<Marginal>,
    second: impl Into<Marginal>,
) -> Result<f64, Error> {
    let (first, second): (Marginal, Marginal) = (first.into(), second.into());
    Ok(divergence(first.clone(), second.clone())?.min(divergence(second, first)?))
}

#[cfg(test)]
mod tests {
    use bayes_core::{
        Method, PriorLabel, Univariate,
        dist::{Cauchy, Gamma, Normal, Student, Uniform},
    };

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

    #[test]
    fn an_unknown_sd_is_averaged_over_too() {
        // Ten values with mean 1 and S = 9. A double integral in SciPy gives 3.379.
        let precision = Gamma::new(4.5, 4.5).unwrap();
        let posterior = Posterior::new(Method::Exact, PriorLabel::improper("reference", "1/sd"))
            .with("precision", precision)
            .with_dependent(
                "mean",
                Student::new(9.0, 1.0, 0.1_f64.sqrt()).unwrap(),
                |rng, given| Normal::new(1.0, (10.0 * given[0]).sqrt().recip()).unwrap().draw(rng),
            );
        let distance = |draw: &[f64]| 5.0 * (draw[0] * draw[1] * draw[1]).ln_1p();
        assert!(
            (Discrepancy::of_joint(&posterior, 1, distance).unwrap().expected - 3.379).abs()
                < 0.025
        );
    }

    #[test]
    fn divergences_have_their_closed_forms() {
        let normal = |mean, sd| Normal::new(mean, sd).unwrap();
        let (wide, narrow) = (normal(1.0, 2.0), normal(0.0, 1.0));
        assert!((divergence(wide, narrow).unwrap() - (2.0 - 2.0_f64.ln())).abs() < 1e-8);
        assert!((intrinsic_distance(wide, narrow).unwrap() - (2.0_f64.ln() - 0.25)).abs() < 1e-8);
        assert_eq!(divergence(narrow, narrow), Ok(0.0));
        assert_eq!(divergence(Cauchy::new(0.0, 1.0).unwrap(), narrow), Ok(f64::INFINITY));

        let [short, long] = [1.0, 3.0].map(|high| Uniform::new(0.0, high).unwrap());
        assert_eq!(divergence(long, short), Ok(f64::INFINITY));
        assert!((intrinsic_distance(long, short).unwrap() - 3.0_f64.ln()).abs() < 1e-9);
    }
}
