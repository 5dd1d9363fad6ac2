//! The posterior probability that a quantity lies above or below a value.

use std::{fmt, str::FromStr};

use serde::Serialize;

use super::Posterior;
use crate::{Error, Interval, Marginal, dist::parse_number, solve, special};

/// The effective draws that a probability needs on each side.
const LEAST_DRAWS: f64 = 10.0;

/// A claim such as `ratio>1` or `mean[A]<0`, made by parsing that text.
#[derive(Debug, Clone, PartialEq)]
pub struct Hypothesis {
    quantity: String,
    above: bool,
    value: f64,
    text: String,
}

/// How probable a [`Hypothesis`] is.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Test {
    /// The claim.
    pub hypothesis: String,
    /// The probability that it holds.
    pub probability: f64,
    /// The probability that it does not, computed directly.
    pub complement: f64,
    /// The point below which a standard normal has that `probability`. It is infinite if no draw, or
    /// no part of the support, lies on one of the sides.
    pub sigma: f64,
    /// False if the quantity comes from draws, and under ten effective ones lie on one side. The
    /// smaller probability is then known only to be small.
    #[serde(skip)]
    pub is_resolved: bool,
}

impl FromStr for Hypothesis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let malformed = || Error::Syntax {
            text: text.into(),
            reason: "write a test as NAME<VALUE or NAME>VALUE".into(),
        };
        let at = text.rfind(['<', '>']).ok_or_else(malformed)?;
        let (quantity, sign, value) = (text[..at].trim(), &text[at..=at], text[at + 1..].trim());
        Ok(Self {
            quantity: quantity.into(),
            above: sign == ">",
            value: parse_number(value).map_err(|_| malformed())?,
            text: format!("{quantity}{sign}{value}"),
        })
    }
}

impl fmt::Display for Hypothesis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Marginal {
    /// Returns P(X > `value`) as a one-sided Gaussian significance, accurate even where the
    /// probability itself underflows.
    pub fn sigmas_above(&self, value: f64) -> f64 {
        let law = self.distribution();
        let (ln_below, ln_above) = match self.period().map(|_| self.sides(value)) {
            Some((below, above)) => (below.ln(), above.ln()),
            None => (law.ln_cdf(value), law.ln_sf(value)),
        };
        if ln_below < ln_above {
            -normal_quantile_of_ln(ln_below)
        } else {
            normal_quantile_of_ln(ln_above)
        }
    }

    /// P(X ≤ `value`) and P(X > `value`), with an angle taken from 0 to its period, as it is reported.
    fn sides(&self, value: f64) -> (f64, f64) {
        let Some(period) = self.period() else { return (self.cdf(value), self.sf(value)) };
        let (value, turn) = (value.clamp(0.0, period), (self.median() / period).floor());
        let arcs = |from: f64, to: f64| {
            let starts = [turn - 1.0, turn, turn + 1.0].map(|turn| turn * period);
            let arc =
                |start: f64| self.distribution().mass(Interval::new(start + from, start + to));
            starts.into_iter().map(arc).sum::<f64>().min(1.0)
        };
        (arcs(0.0, value), arcs(value, period))
    }
}

fn normal_quantile_of_ln(ln_p: f64) -> f64 {
    if ln_p > -700.0 || ln_p.is_infinite() {
        return special::normal_quantile(ln_p.exp());
    }
    let guess = -(-2.0 * ln_p).sqrt();
    solve::rising_root(Interval::REAL, guess, 0.0, |z| {
        (special::ln_normal_cdf(z) - ln_p, Some(-z - z.recip()))
    })
}

impl Posterior {
    /// Returns the probability of `hypothesis`.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`] if it names no quantity of this posterior.
    pub fn test(&self, hypothesis: &Hypothesis) -> Result<Test, Error> {
        let marginal = self.marginal(&hypothesis.quantity)?;
        // For whole numbers X < 3 is X ≤ 2, and any draws may tie with the value.
        let value = match hypothesis.value {
            value if hypothesis.above => value,
            value if marginal.is_discrete() => value.ceil() - 1.0,
            value if marginal.effective_draws().is_some() => value.next_down(),
            value => value,
        };
        let ((below, above), sigma) = (marginal.sides(value), marginal.sigmas_above(value));
        let (probability, complement, sigma) =
            if hypothesis.above { (above, below, sigma) } else { (below, above, -sigma) };
        let Interval { low, high } = marginal.distribution().support();
        let is_few = |draws: f64| draws * below.min(above) < LEAST_DRAWS;
        let is_certain = !marginal.is_discrete() && (value <= low || high <= value);
        let is_resolved = is_certain || !marginal.effective_draws().is_some_and(is_few);
        Ok(Test { hypothesis: hypothesis.to_string(), probability, complement, sigma, is_resolved })
    }
}
