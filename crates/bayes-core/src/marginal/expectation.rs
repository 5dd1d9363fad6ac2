//! Averages over a marginal.

use super::{Marginal, counts};
use crate::{Error, Univariate, quadrature::Quadrature, special::logistic};

impl Marginal {
    /// Returns the expectation of a function that is never negative, and is smooth but at `kinks`.
    ///
    /// # Errors
    ///
    /// [`Error::Diverges`] if it is infinite; [`Error::NotANumber`] where `f` is negative or NaN.
    pub fn expectation(&self, f: impl Fn(f64) -> f64, kinks: &[f64]) -> Result<f64, Error> {
        let term = |x: f64, weight: f64| match f(x) {
            value if value >= 0.0 => Ok(weight * value),
            _ => {
                Err(Error::NotANumber { what: "the logarithm of the function".into(), at: vec![x] })
            }
        };
        match self.draws() {
            Some(draws) => draws.iter().map(|&x| term(x, 1.0 / draws.len() as f64)).sum(),
            None if self.is_discrete() => counts::sum(self.distribution(), term),
            None => integrate(self.distribution(), &f, kinks),
        }
    }
}

fn integrate(law: &dyn Univariate, f: &dyn Fn(f64) -> f64, kinks: &[f64]) -> Result<f64, Error> {
    // Where `f` is zero it would cut the integrand into bumps, of which a search can miss one. So a
    // constant of about the answer's size is added, and taken off again.
    let pedestal = roughly(law, f);
    let width = law.quantile(0.75) - law.quantile(0.25);
    let sides = kinks.iter().flat_map(|&kink| [kink - 0.1 * width, kink + 0.1 * width]);
    let bulk = [1e-4, 0.1, 0.5, 0.9, 1.0 - 1e-4].map(|p| law.quantile(p));
    let over = sides
        .chain(bulk)
        .fold(Quadrature::over(law.support()), |over, at| over.near(at, 0.05 * width));
    let ln_raised = |x: f64| match f(x) {
        value if value >= 0.0 => (value + pedestal).ln(),
        _ => f64::NAN,
    };
    match over.kinks(kinks).ln_integral(|x| law.ln_pdf(x) + ln_raised(x)) {
        Err(Error::Vanishes { .. }) => Ok(0.0),
        // An integrand that has not died away when `f` overflows never will.
        Err(Error::NotANumber { at, .. }) if f(at[0]) == f64::INFINITY => {
            Err(Error::Diverges { towards: at[0] })
        }
        outcome => Ok((outcome?.exp() - pedestal).max(0.0)),
    }
}

/// The expectation by a coarse rule in the log-odds of the probability.
fn roughly(law: &dyn Univariate, f: &dyn Fn(f64) -> f64) -> f64 {
    let term = |step: i32| {
        let tail = logistic(-2.0 * f64::from(step.abs()));
        let x = if step < 0 { law.quantile(tail) } else { law.upper_quantile(tail) };
        2.0 * tail * (1.0 - tail) * f(x)
    };
    (-15..=15).map(term).filter(|term| term.is_normal() && *term > 0.0).sum()
}
