//! The curve that a moving cut traces.

use crate::Stakes;

/// One cut, and how it does. A value on the cut counts as signal.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Cut {
    /// Where it is. An infinite cut takes everything or nothing.
    pub at: f64,
    /// The share of signal that it takes.
    pub true_positive_rate: f64,
    /// The share of background that it takes.
    pub false_positive_rate: f64,
}

/// A receiver operating characteristic.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Roc {
    /// Whether signal is what lies above a cut, or below it.
    pub signal_is_high: bool,
    /// The cuts, from that which takes nothing to that which takes everything.
    pub cuts: Vec<Cut>,
    /// The area under the curve: the chance that a signal value lies on signal's side of a
    /// background value, with ties counting a half.
    pub auc: f64,
}

impl Roc {
    /// Returns the single cut of least expected loss, where the curve's slope is the stakes' threshold.
    pub fn bayes_cut(&self, stakes: Stakes) -> Cut {
        let threshold = stakes.ln_threshold().exp();
        let gain = |cut: &Cut| cut.true_positive_rate - threshold * cut.false_positive_rate;
        *self
            .cuts
            .iter()
            .fold(&self.cuts[0], |best, cut| if gain(cut) > gain(best) { cut } else { best })
    }

    /// Returns the cut farthest from the diagonal (Youden 1950). It is the best only if the losses
    /// and the prior probabilities balance.
    pub fn youden_cut(&self) -> Cut {
        self.bayes_cut(Stakes::default())
    }
}
