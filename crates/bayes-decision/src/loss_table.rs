//! A choice among a few actions, when the world is in one of a few states.

use std::collections::HashSet;

use bayes_core::require;

use crate::Error;

/// Probabilities typed to two decimals may each miss by this.
const ROUNDING: f64 = 0.005;
/// No list may miss a sum of one by more.
const WORST_SUM: f64 = 0.02;

/// The loss of each action in each state.
///
/// ```
/// use bayes_decision::LossTable;
///
/// // The states are "ill" and "well".
/// let table = LossTable::new([("treat", [0.0, 2.0]), ("wait", [10.0, 0.0])])?;
/// let decision = table.decide(&[0.25, 0.75])?;
/// assert_eq!((decision.action.as_str(), decision.risks[0].1), ("treat", 1.5));
/// # Ok::<(), bayes_decision::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct LossTable {
    rows: Vec<(String, Vec<f64>)>,
}

/// The Bayes action, and why.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Decision {
    /// The action of least expected loss; the first of several.
    pub action: String,
    /// Each action with its expected loss, in the table's order.
    pub risks: Vec<(String, f64)>,
}

impl LossTable {
    /// Takes each action's name with its loss in each state. A gain is a negative loss.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for no actions, a repeated name, or rows of unequal length; [`Error::Core`]
    /// for a loss that is not finite.
    pub fn new(
        rows: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<f64>>)>,
    ) -> Result<Self, Error> {
        let rows: Vec<(String, Vec<f64>)> =
            rows.into_iter().map(|(action, losses)| (action.into(), losses.into())).collect();
        let states =
            rows.first().ok_or_else(|| Error::Input("there are no actions".into()))?.1.len();
        let mut seen = HashSet::new();
        for (action, losses) in &rows {
            if !seen.insert(action) {
                return Err(Error::Input(format!("the action `{action}` is listed twice")));
            }
            if losses.len() != states {
                return Err(Error::Input(format!(
                    "`{action}` has {} losses, and the first action {states}",
                    losses.len()
                )));
            }
            require::each(require::finite, "each loss", losses)?;
        }
        Ok(Self { rows })
    }

    /// Chooses an action, given the states' probabilities. Their sum may miss one by rounding, and
    /// is then rescaled.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] unless there is one for each state; [`Error::Core`] unless each lies from 0
    /// to 1 and they sum to 1.
    pub fn decide(&self, probabilities: &[f64]) -> Result<Decision, Error> {
        let (states, given) = (self.rows[0].1.len(), probabilities.len());
        if given != states {
            return Err(Error::Input(format!(
                "there are {given} probabilities for {states} states"
            )));
        }
        let total: f64 = probabilities
            .iter()
            .map(|&p| require::probability("each probability", p))
            .sum::<Result<_, _>>()?;
        let slack = (ROUNDING * states as f64 - 1e-9).min(WORST_SUM);
        require::that((total - 1.0).abs() <= slack, "the sum of the probabilities", "1", total)?;

        let risk = |losses: &[f64]| {
            losses.iter().zip(probabilities).map(|(loss, p)| loss * (p / total)).sum()
        };
        let risks: Vec<(String, f64)> =
            self.rows.iter().map(|(action, losses)| (action.clone(), risk(losses))).collect();
        let best =
            risks.iter().fold(&risks[0], |best, next| if next.1 < best.1 { next } else { best });
        Ok(Decision { action: best.0.clone(), risks })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> LossTable {
        LossTable::new([
            ("pion", [0.0, 10.0, 10.0]),
            ("kaon", [10.0, 0.0, 10.0]),
            ("discard", [2.5; 3]),
        ])
        .unwrap()
    }

    #[test]
    fn a_hedge_can_beat_the_likeliest_state() {
        assert_eq!(table().decide(&[0.7, 0.2, 0.1]).unwrap().action, "discard");
        assert_eq!(table().decide(&[0.8, 0.1, 0.1]).unwrap().action, "pion");
    }

    #[test]
    fn rounded_probabilities_are_rescaled_and_wrong_ones_refused() {
        assert!((table().decide(&[0.33; 3]).unwrap().risks[0].1 - 20.0 / 3.0).abs() < 1e-14);
        for wrong in [&[0.5, 0.5][..], &[0.3; 3], &[1.2, -0.2, 0.0], &[f64::NAN, 0.5, 0.5]] {
            assert!(table().decide(wrong).unwrap_err().to_string().contains("probabilit"));
        }
        assert!(LossTable::new([("a", [1.0]), ("a", [2.0])]).is_err());
    }
}
