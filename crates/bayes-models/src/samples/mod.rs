//! Analyses of measured values: a [`Fit`] to one sample, a [`Comparison`] of two, and the
//! [`Correlation`] of pairs.

mod behrens_fisher;
mod comparison;
mod correlation;
mod counted;
mod exponential;
mod fit;
mod gamma;
mod lifetimes;

mod normal;
mod uniform;
mod weibull;

use bayes_core::{Interval, quadrature::Quadrature};

pub use comparison::{Comparison, Pairs};
pub use correlation::Correlation;
pub use fit::{Fit, Population, Sample};
pub use gamma::GammaInterest;
pub use normal::NormalGamma;

use crate::Error;

/// The relative error of an integral that lies inside another.
const INNER_TOLERANCE: f64 = 1e-9;

/// An integral over the whole line, inside another.
fn inner(at: f64, width: f64) -> Quadrature {
    Quadrature::over(Interval::REAL).near(at, width).tolerance(INNER_TOLERANCE)
}

/// A table over the whole line, each of whose values costs an integral.
fn outer(at: f64, width: f64) -> Quadrature {
    inner(at, width).tolerance(10.0 * INNER_TOLERANCE)
}

/// Refuses as improper an `analysis` that has fewer than the `least` number of `things`.
fn needs(analysis: &str, least: f64, things: &str, count: f64) -> Result<(), Error> {
    if count >= least {
        return Ok(());
    }
    Err(Error::Improper(format!("{analysis} needs {least} or more {things}, and has {count}")))
}

/// The refusal of `values` that do not vary.
fn no_spread(values: &str) -> Error {
    Error::Improper(format!(
        "{values} are all equal, so they say nothing of the spread; record more digits or more values"
    ))
}

#[cfg(test)]
mod tests;
