//! What turns the evidence between two hypotheses into a choice.

use bayes_core::require;

use crate::{BayesFactor, Error};

/// The prior probability of the first of two hypotheses, and the costs of choosing wrongly.
///
/// The first is chosen when its Bayes factor exceeds
/// `K = loss_ratio · P(second) / P(first)`. In a classification the first is signal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stakes {
    first: f64,
    loss_ratio: f64,
}

impl Default for Stakes {
    /// Equal probabilities and equal losses, for which `K = 1`.
    fn default() -> Self {
        Self { first: 0.5, loss_ratio: 1.0 }
    }
}

impl Stakes {
    /// Gives the first hypothesis this prior probability, with equal losses.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] unless `0 < first < 1`.
    pub fn new(first: f64) -> Result<Self, Error> {
        let name = "the signal fraction, or first hypothesis' probability,";
        Ok(Self { first: require::fraction(name, first)?, loss_ratio: 1.0 })
    }

    /// Sets the loss of wrongly choosing the first (a false alarm) over that of wrongly choosing the
    /// second (a miss).
    ///
    /// # Errors
    ///
    /// [`Error::Core`] unless it is positive and finite.
    pub fn loss_ratio(self, ratio: f64) -> Result<Self, Error> {
        Ok(Self { loss_ratio: require::positive("the loss ratio", ratio)?, ..self })
    }

    /// Sets all four losses: `losses[i][j]` is that of choosing hypothesis `i` when `j` holds.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] unless each wrong choice costs more than the right one.
    pub fn losses(self, losses: [[f64; 2]; 2]) -> Result<Self, Error> {
        let regret = |j: usize| {
            require::positive("the extra loss of a wrong choice", losses[1 - j][j] - losses[j][j])
        };
        self.loss_ratio(regret(1)? / regret(0)?)
    }

    /// Returns ln K.
    pub fn ln_threshold(self) -> f64 {
        self.loss_ratio.ln() + (-self.first).ln_1p() - self.first.ln()
    }

    /// Tells whether `factor`, of the first against the second, makes the first the Bayes action.
    pub fn favours_first(self, factor: BayesFactor) -> bool {
        factor.ln() > self.ln_threshold()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Evidence, LossTable, model_probabilities};

    #[test]
    fn the_threshold_agrees_with_the_loss_table() {
        let losses = [[1.0, 7.0], [4.0, 2.0]];
        let stakes = Stakes::new(0.2).unwrap().losses(losses).unwrap();
        let table = LossTable::new([("first", losses[0]), ("second", losses[1])]).unwrap();
        for (factor, first) in [(6.6, false), (6.7, true)] {
            let evidences =
                [factor, 1.0].map(|likelihood| Evidence::simple(f64::ln(likelihood)).unwrap());
            let probabilities = model_probabilities(&evidences, &[0.2, 0.8]).unwrap();
            assert_eq!(table.decide(&probabilities).unwrap().action == "first", first);
            assert_eq!(
                stakes.favours_first(BayesFactor::new(&evidences[0], &evidences[1]).unwrap()),
                first
            );
        }
        assert!(stakes.losses([[1.0, 0.0], [2.0, 3.0]]).is_err());
    }
}
