//! Distributions of several quantities. Points are slices, and one of the wrong length has no density.

mod dirichlet;
mod elliptical;
mod multinomial;

pub use dirichlet::{Dirichlet, GeneralisedDirichlet};
pub use elliptical::{MultivariateNormal, MultivariateStudent};
pub use multinomial::Multinomial;

use crate::{Error, require};

/// Requires at least `least` values, each of which passes `check`.
fn require_each(
    name: &str,
    values: &[f64],
    least: usize,
    check: fn(&str, f64) -> Result<f64, Error>,
) -> Result<Vec<f64>, Error> {
    require::that(
        values.len() >= least,
        &format!("the number of {name}s"),
        &format!("at least {least}"),
        values.len() as f64,
    )?;
    let each = format!("each {name}");
    values.iter().map(|&value| check(&each, value)).collect()
}

fn require_length(what: &str, length: usize, wanted: usize) -> Result<(), Error> {
    if length == wanted {
        Ok(())
    } else {
        Err(Error::Input(format!("there must be {wanted} {what}, got {length}")))
    }
}

/// Tells whether `point` is `length` probabilities that sum to one, up to rounding.
fn is_on_simplex(point: &[f64], length: usize) -> bool {
    point.len() == length
        && point.iter().all(|&p| p >= 0.0)
        && (point.iter().sum::<f64>() - 1.0).abs() < 1e-9
}

/// The sum of the values after each one, added from the end so that small sums keep their digits.
fn sums_after(values: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; values.len()];
    (1..values.len()).rev().for_each(|i| sums[i - 1] = sums[i] + values[i]);
    sums
}

#[cfg(test)]
mod tests;
