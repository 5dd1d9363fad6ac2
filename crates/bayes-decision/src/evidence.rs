//! Evidence and Bayes factors, kept in logarithms.

use std::fmt;

use bayes_core::{
    Interval, Marginal, PriorLabel, require,
    special::{ln_1m_exp, ln_add_exp, ln_sum_exp},
};

use crate::Error;

/// How probable the data are under a model.
///
/// An improper prior leaves an arbitrary constant in that. So each constructor says what became of
/// the constant, and only evidences of one kind can be compared.
///
/// ```
/// use bayes_core::PriorLabel;
/// use bayes_decision::{BayesFactor, Evidence};
///
/// assert!(Evidence::new(-3.2, 0.0, &PriorLabel::improper("flat", "1")).is_err());
///
/// // Five heads in five: a fair coin against a uniform chance.
/// let fair = Evidence::simple(5.0 * 0.5_f64.ln())?;
/// let any = Evidence::new(-6.0_f64.ln(), 0.0, &PriorLabel::proper("flat", "Beta(1, 1)"))?;
/// assert!((BayesFactor::new(&fair, &any)?.ln().exp() - 6.0 / 32.0).abs() < 1e-15);
/// # Ok::<(), bayes_decision::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Evidence {
    ln: f64,
    error: f64,
    kind: Kind,
}

#[derive(Debug, Clone, PartialEq)]
enum Kind {
    Full,
    Fractional(f64),
    SharedHaar(String),
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full => write!(f, "under a proper prior"),
            Self::Fractional(fraction) => write!(f, "for a training fraction of {fraction}"),
            Self::SharedHaar(group) => write!(f, "under the Haar prior of {group}"),
        }
    }
}

impl Evidence {
    /// Takes the log-likelihood of a hypothesis that has no parameters.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for NaN or +∞.
    pub fn simple(ln_likelihood: f64) -> Result<Self, Error> {
        Self::of(ln_likelihood, 0.0, Kind::Full)
    }

    /// Takes the logarithm of the likelihood's integral over a normalised `prior`, with its standard error.
    ///
    /// # Errors
    ///
    /// [`Error::ImproperPrior`] if the prior is not proper; [`Error::Core`] for NaN or +∞.
    pub fn new(ln_integral: f64, error: f64, prior: &PriorLabel) -> Result<Self, Error> {
        if !prior.proper {
            return Err(Error::ImproperPrior(prior.formula.to_string()));
        }
        Self::of(ln_integral, error, Kind::Full)
    }

    /// Spends a `fraction` of the likelihood on making the prior proper (O'Hagan 1995). `ln_whole`
    /// is ln ∫Lπ, `ln_part` is ln ∫L^fraction π, and `error` that of their difference.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] unless `0 < fraction < 1` and the part is finite.
    pub fn fractional(
        ln_whole: f64,
        ln_part: f64,
        fraction: f64,
        error: f64,
    ) -> Result<Self, Error> {
        require::fraction("the training fraction", fraction)?;
        let ln_part = require::finite("the logarithm of the training part's integral", ln_part)?;
        Self::of(ln_whole - ln_part, error, Kind::Fractional(fraction))
    }

    /// Declares that the only improper factor in the prior is the right Haar measure of `group`,
    /// such as "location and scale", with the same constant in every model that names this group
    /// (Berger, Pericchi and Varshavsky 1998).
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for NaN or +∞.
    pub fn sharing_haar_prior(ln_integral: f64, error: f64, group: &str) -> Result<Self, Error> {
        Self::of(ln_integral, error, Kind::SharedHaar(group.into()))
    }

    fn of(ln: f64, error: f64, kind: Kind) -> Result<Self, Error> {
        require::that(ln < f64::INFINITY, "a log-evidence", "a number below infinity", ln)?;
        Ok(Self { ln, error: require::non_negative("the evidence's error", error)?, kind })
    }

    /// Returns the natural logarithm, which is −∞ if the model cannot give the data.
    pub fn ln(&self) -> f64 {
        self.ln
    }

    /// Returns the numerical error of the logarithm.
    pub fn error(&self) -> f64 {
        self.error
    }

    fn require_comparable(&self, other: &Self) -> Result<(), Error> {
        if self.kind == other.kind {
            Ok(())
        } else {
            Err(Error::Incomparable(self.kind.to_string(), other.kind.to_string()))
        }
    }
}

/// How much more probable the data are under one model than under another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BayesFactor {
    ln: f64,
    error: f64,
}

/// How an intrinsic Bayes factor averages over training samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Average {
    /// The arithmetic mean, for which the first model must be the larger.
    Mean,
    /// The median, which suits any two models and resists outliers (Berger and Pericchi 1998).
    Median,
}

impl BayesFactor {
    /// Returns the factor of `first` against `second`.
    ///
    /// # Errors
    ///
    /// [`Error::Incomparable`] for evidences of different kinds; [`Error::Input`] if neither model
    /// can give the data.
    pub fn new(first: &Evidence, second: &Evidence) -> Result<Self, Error> {
        first.require_comparable(second)?;
        let ln = first.ln - second.ln;
        if ln.is_nan() {
            Err(impossible())
        } else {
            Ok(Self { ln, error: first.error.hypot(second.error) })
        }
    }

    /// Returns the intrinsic Bayes factor (Berger and Pericchi 1996), in which the constants of
    /// improper priors cancel.
    ///
    /// `ln_ratio` gives ln(m₁/m₂), under those priors, for any sample. It is called on the `data`,
    /// and on each of the `training` samples: the smallest that make both posteriors proper.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for no training samples; [`Error::Core`] for a ratio that is not finite.
    pub fn intrinsic<S>(
        data: S,
        training: impl IntoIterator<Item = S>,
        average: Average,
        ln_ratio: impl Fn(S) -> f64,
    ) -> Result<Self, Error> {
        let finite = |sample: S| require::finite("each sample's log-ratio", ln_ratio(sample));
        let mut corrections: Vec<f64> = training
            .into_iter()
            .map(|sample| finite(sample).map(|ln| -ln))
            .collect::<Result<_, _>>()?;
        let count = corrections.len();
        if count == 0 {
            return Err(Error::Input("an intrinsic Bayes factor needs training samples".into()));
        }
        corrections.sort_by(f64::total_cmp);
        let correction = match average {
            Average::Mean => ln_sum_exp(&corrections) - (count as f64).ln(),
            Average::Median => corrections[count / 2].midpoint(corrections[(count - 1) / 2]),
        };
        Ok(Self { ln: finite(data)? + correction, error: 0.0 })
    }

    /// Returns the natural logarithm.
    pub fn ln(self) -> f64 {
        self.ln
    }

    /// Returns the numerical error of the logarithm.
    pub fn error(self) -> f64 {
        self.error
    }
}

/// Returns each model's posterior probability, given `weights` in proportion to the prior ones.
///
/// # Errors
///
/// [`Error::Incomparable`] for evidences of different kinds; [`Error::Input`] unless there is a
/// weight for each, and a model that can give the data; [`Error::Core`] for a negative weight.
pub fn model_probabilities(evidences: &[Evidence], weights: &[f64]) -> Result<Vec<f64>, Error> {
    if evidences.len() != weights.len() {
        return Err(Error::Input(format!(
            "there are {} prior weights for {} models",
            weights.len(),
            evidences.len()
        )));
    }
    let ln_share = |(evidence, &weight): (&Evidence, &f64)| {
        evidences[0].require_comparable(evidence)?;
        Ok(evidence.ln + require::non_negative("each prior weight", weight)?.ln())
    };
    let ln_shares: Vec<f64> =
        evidences.iter().zip(weights).map(ln_share).collect::<Result<_, Error>>()?;
    let ln_total = ln_sum_exp(&ln_shares);
    if ln_total.is_finite() {
        Ok(ln_shares.iter().map(|ln| (ln - ln_total).exp()).collect())
    } else {
        Err(impossible())
    }
}

/// Returns the logarithm of the odds that `low < X ≤ high`, against the rest. These need only a
/// proper posterior, and so serve where an improper prior leaves no Bayes factor.
pub fn ln_posterior_odds(posterior: &Marginal, inside: Interval) -> f64 {
    let law = posterior.distribution();
    let [ln_below, ln_above] = [law.ln_cdf(inside.low), law.ln_sf(inside.high)];
    // The mass inside is the difference of two tails on the side where they are small.
    let (ln_whole, ln_part) = match ln_below < ln_above {
        true => (law.ln_cdf(inside.high), ln_below),
        false => (law.ln_sf(inside.low), ln_above),
    };
    ln_whole + ln_1m_exp((ln_part - ln_whole).min(0.0)) - ln_add_exp(ln_below, ln_above)
}

fn impossible() -> Error {
    Error::Input("none of the models can give these data".into())
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use bayes_core::{dist::Pareto, quadrature::Quadrature};

    use super::*;

    const DATA: [f64; 4] = [0.9, 1.7, -0.2, 1.2];

    fn ln_likelihood(sample: &[f64], mean: f64) -> f64 {
        sample.iter().map(|x| -0.5 * ((x - mean).powi(2) + TAU.ln())).sum()
    }

    /// Under a flat prior of height exp(`ln_constant`).
    fn ln_integral(sample: &[f64], power: f64, ln_constant: f64) -> f64 {
        Quadrature::over(Interval::REAL)
            .ln_integral(|mean| power * ln_likelihood(sample, mean) + ln_constant)
            .unwrap()
    }

    #[test]
    fn the_fractional_factor_of_a_normal_mean_has_its_closed_form() {
        let (fraction, z, null) = (0.25, 1.8, ln_likelihood(&DATA, 0.0));
        let point = Evidence::fractional(null, fraction * null, fraction, 0.0).unwrap();
        let free = Evidence::fractional(
            ln_integral(&DATA, 1.0, 7.0),
            ln_integral(&DATA, fraction, 7.0),
            fraction,
            0.0,
        )
        .unwrap();
        let want = -0.5 * fraction.ln() - 0.5 * (1.0 - fraction) * z * z;
        assert!((BayesFactor::new(&point, &free).unwrap().ln() - want).abs() < 1e-9);
        assert!(matches!(
            BayesFactor::new(&Evidence::simple(null).unwrap(), &free),
            Err(Error::Incomparable(..))
        ));
    }

    #[test]
    fn the_intrinsic_factor_forgets_the_priors_constant() {
        // Berger and Pericchi's form for a unit normal: exp(n·x̄²/2) · mean(exp(−xᵢ²/2)) / √n.
        let want = 1.62 + (DATA.iter().map(|x| (-0.5 * x * x).exp()).sum::<f64>() / 4.0 / 2.0).ln();
        for ln_constant in [0.0, 50.0] {
            let ln_ratio =
                |sample: &[f64]| ln_integral(sample, 1.0, ln_constant) - ln_likelihood(sample, 0.0);
            let factor =
                BayesFactor::intrinsic(&DATA[..], DATA.chunks(1), Average::Mean, ln_ratio).unwrap();
            assert!((factor.ln() - want).abs() < 1e-9);
        }
    }

    #[test]
    fn probabilities_survive_evidence_below_the_smallest_double() {
        let evidences = [-5000.0, -5000.0 + 3.0_f64.ln(), f64::NEG_INFINITY]
            .map(|ln| Evidence::simple(ln).unwrap());
        let probabilities = model_probabilities(&evidences, &[1.0; 3]).unwrap();
        assert!((probabilities[1] - 0.75).abs() < 1e-12 && probabilities[2] == 0.0);
    }

    #[test]
    fn the_odds_on_a_uniform_limit_have_their_closed_form() {
        // After n values with maximum t, the odds that the limit is at most c are (c/t)ⁿ − 1.
        let limit = Marginal::new(Pareto::new(2.0, 5.0).unwrap());
        assert!((ln_posterior_odds(&limit, Interval::new(0.0, 4.0)) - 31.0_f64.ln()).abs() < 1e-13);
    }

    #[test]
    fn odds_stay_finite_where_the_probability_underflows() {
        let wait = Marginal::new(bayes_core::dist::Exponential::new(1.0).unwrap());
        let ln_odds = |low, high| ln_posterior_odds(&wait, Interval::new(low, high));
        assert_eq!((ln_odds(2000.0, f64::INFINITY), ln_odds(0.0, 2000.0)), (-2000.0, 2000.0));
        assert_eq!(ln_odds(-2.0, -1.0), f64::NEG_INFINITY);
    }
}
