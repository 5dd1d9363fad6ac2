//! Counts in several categories.

use rand::Rng;

use super::{is_on_simplex, require_each, sums_after};
use crate::{Error, dist::Family, require};

/// How a number of trials falls into categories.
#[derive(Debug, Clone, PartialEq)]
pub struct Multinomial {
    trials: f64,
    /// The chance of each category, given that no earlier one was hit.
    shares: Vec<f64>,
}

impl Multinomial {
    /// Returns the distribution of the counts in `trials` trials.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless the trials are a whole number, and the probabilities sum to one.
    pub fn new(trials: f64, probabilities: &[f64]) -> Result<Self, Error> {
        require::whole("the number of trials", trials)?;
        let total = require_each("chance", probabilities, 1, require::probability)?.iter().sum();
        require::that(
            is_on_simplex(probabilities, probabilities.len()),
            "the sum of the probabilities",
            "1",
            total,
        )?;
        let share = |(&p, later): (&f64, f64)| if later > 0.0 { p / (p + later) } else { 1.0 };
        Ok(Self {
            trials,
            shares: probabilities.iter().zip(sums_after(probabilities)).map(share).collect(),
        })
    }

    /// Returns the logarithm of the probability of `counts`.
    pub fn ln_pdf(&self, counts: &[f64]) -> f64 {
        if counts.len() != self.shares.len() || counts.iter().sum::<f64>() != self.trials {
            return f64::NEG_INFINITY;
        }
        let steps = counts.iter().zip(sums_after(counts)).zip(&self.shares);
        steps
            .map(|((&count, later), &share)| {
                Family::Binomial.ln_pdf(count, &[count + later, share])
            })
            .sum()
    }

    /// Fills `counts`, which has a place for each category, with a draw.
    pub fn draw(&self, rng: &mut dyn Rng, counts: &mut [f64]) {
        let mut left = self.trials;
        for (count, &share) in counts.iter_mut().zip(&self.shares) {
            *count = Family::Binomial.draw(&[left, share], rng);
            left -= *count;
        }
    }
}
