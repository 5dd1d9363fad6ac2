//! Point estimates: the value of least expected loss (Berger 1985, section 4.4).

use bayes_core::{Interval, Marginal, require, solve};

use crate::Error;

/// Actions are first tried at this many quantiles, so that a second minimum is not missed.
const TRIALS: u32 = 40;

/// A loss whose best estimate is a summary of the posterior.
///
/// ```
/// use bayes_core::{Marginal, dist::Exponential};
/// use bayes_decision::Loss;
///
/// // If too low a value costs nineteen times as much, quote the 95% upper limit.
/// let rate = Marginal::new(Exponential::new(1.0)?);
/// let estimate = Loss::Linear { over: 1.0, under: 19.0 }.estimate(&rate)?;
/// assert!((estimate - 20.0_f64.ln()).abs() < 1e-12);
/// # Ok::<(), bayes_decision::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Loss {
    /// The squared error, which gives the mean.
    Quadratic,
    /// A cost for each unit of error, which gives the `under / (over + under)` quantile.
    Linear {
        /// The cost of an estimate that is too high.
        over: f64,
        /// The cost of one that is too low.
        under: f64,
    },
    /// One for a miss and nothing for a hit, which gives the centre of the heaviest window.
    ZeroOne {
        /// The greatest error that counts as a hit. Zero gives the mode.
        radius: f64,
    },
}

impl Loss {
    /// Returns the estimate of least expected loss.
    ///
    /// # Errors
    ///
    /// [`Error::InfiniteRisk`] for a quadratic loss without a mean; [`Error::Core`] for a cost that
    /// is not positive, or a negative radius.
    pub fn estimate(self, posterior: &Marginal) -> Result<f64, Error> {
        let law = posterior.distribution();
        match self {
            Self::Quadratic => posterior.mean().ok_or(Error::InfiniteRisk("mean")),
            Self::Linear { over, under } => {
                require::each(require::positive, "each cost", &[over, under])?;
                let tail = (1.0 + over.max(under) / over.min(under)).recip();
                Ok(if under < over { law.quantile(tail) } else { law.upper_quantile(tail) })
            }
            Self::ZeroOne { radius: 0.0 } => Ok(posterior.mode()),
            Self::ZeroOne { radius } => {
                require::non_negative("the radius", radius)?;
                // Both ends of the window count, and `mass` leaves out the lower.
                let hit = |a: f64| law.mass(Interval::new((a - radius).next_down(), a + radius));
                least(posterior, |action| Ok(-hit(action)))
            }
        }
    }
}

/// Returns the expected `loss(action, truth)` of an action. A loss is never negative.
///
/// # Errors
///
/// [`Error::InfiniteRisk`] if the posterior's tail is too heavy; [`Error::Core`] for a negative loss.
pub fn risk(
    posterior: &Marginal,
    action: f64,
    loss: impl Fn(f64, f64) -> f64,
) -> Result<f64, Error> {
    posterior.expectation(|truth| loss(action, truth), &[action]).map_err(|error| match error {
        bayes_core::Error::Diverges { .. } => Error::InfiniteRisk("such moment"),
        other => other.into(),
    })
}

/// Returns the action that has least [`risk`], among the values that the quantity can take.
///
/// # Errors
///
/// As for [`risk`].
///
/// ```
/// use bayes_core::{Marginal, dist::Normal};
///
/// // Varian's LINEX loss pulls a normal estimate down by half its variance.
/// let posterior = Marginal::new(Normal::new(3.0, 0.5)?);
/// let action = bayes_decision::bayes_action(&posterior, |a, truth| ((a - truth).exp_m1() - (a - truth)).max(0.0))?;
/// assert!((action - 2.875).abs() < 1e-4);
/// # Ok::<(), bayes_decision::Error>(())
/// ```
pub fn bayes_action(posterior: &Marginal, loss: impl Fn(f64, f64) -> f64) -> Result<f64, Error> {
    least(posterior, |action| risk(posterior, action, &loss))
}

/// Minimises `cost` over the posterior's range, out to tails of 1e-15.
fn least(posterior: &Marginal, cost: impl Fn(f64) -> Result<f64, Error>) -> Result<f64, Error> {
    let law = posterior.distribution();
    let tails = [1e-15, 1e-9, 1e-6, 1e-4, 1e-3];
    let mut actions: Vec<f64> =
        (1..TRIALS).map(|i| law.quantile(f64::from(i) / f64::from(TRIALS))).collect();
    actions.extend(tails.iter().flat_map(|&tail| [law.quantile(tail), law.upper_quantile(tail)]));
    actions.push(posterior.mode());
    actions.sort_by(f64::total_cmp);
    actions.dedup();
    let costs: Vec<f64> = actions.iter().map(|&action| cost(action)).collect::<Result<_, _>>()?;
    let best = (0..actions.len()).fold(0, |best, i| if costs[i] < costs[best] { i } else { best });

    let bracket =
        Interval::new(actions[best.saturating_sub(1)], actions[(best + 1).min(actions.len() - 1)]);
    let discrete = posterior.is_discrete();
    let allowed = |action: f64| if discrete { action.round() } else { action };
    let gain = |action: f64| cost(allowed(action)).map_or(f64::NAN, |cost| -cost);
    Ok(allowed(solve::maximum(bracket, actions[best], 1e-6 * bracket.width(), gain).0))
}

#[cfg(test)]
mod tests {
    use bayes_core::dist::{Cauchy, Gamma, Poisson};
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_heaviest_window_has_ends_of_equal_density() {
        // For x·exp(−x) and a radius r, they are equal at a = r·coth(r).
        let posterior = Marginal::new(Gamma::new(2.0, 1.0).unwrap());
        assert!(
            (Loss::ZeroOne { radius: 1.0 }.estimate(&posterior).unwrap() - 1.0 / 1.0_f64.tanh())
                .abs()
                < 1e-6
        );
        assert_eq!(Loss::ZeroOne { radius: 0.0 }.estimate(&posterior), Ok(1.0));
    }

    #[test]
    fn a_heavy_tail_has_no_quadratic_estimate() {
        let posterior = Marginal::new(Cauchy::new(0.0, 1.0).unwrap());
        assert!(matches!(Loss::Quadratic.estimate(&posterior), Err(Error::InfiniteRisk(_))));
        assert!(matches!(
            bayes_action(&posterior, |a, x| (a - x).powi(2)),
            Err(Error::InfiniteRisk(_))
        ));
    }

    #[test]
    fn risks_match_closed_forms() {
        let count = Marginal::new(Poisson::new(3.7).unwrap());
        assert!(
            (risk(&count, 1.0, |a, x| (a - x).powi(2)).unwrap() - (3.7 + 2.7 * 2.7)).abs() < 1e-10
        );
        assert_eq!(bayes_action(&count, |a, x| (a - x).powi(2)), Ok(4.0));
        let wait = Marginal::new(Gamma::new(1.0, 1.0).unwrap());
        let misses = risk(&wait, 2.0, |a, x| f64::from((a - x).abs() > 1.0)).unwrap();
        assert!((misses - (1.0 - (-1.0_f64).exp() + (-3.0_f64).exp())).abs() < 1e-8);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(8) })]

        #[test]
        fn the_search_finds_the_closed_form(shape in 0.5..100.0, under in 0.02..50.0) {
            let posterior = Marginal::new(Gamma::new(shape, 1.0).unwrap());
            let searched = bayes_action(&posterior, |a, x| (a - x).max(under * (x - a))).unwrap();
            let quantile = Loss::Linear { over: 1.0, under }.estimate(&posterior).unwrap();
            prop_assert!((searched - quantile).abs() < 1e-4 * shape.sqrt());
        }
    }
}
