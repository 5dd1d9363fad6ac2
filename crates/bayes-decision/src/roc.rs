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
        let threshold = stakes.ln_threshold().exp().min(f64::MAX);
        let gain = |cut: &Cut| cut.true_positive_rate - threshold * cut.false_positive_rate;
        *self
            .cuts
            .iter()
            .fold(&self.cuts[0], |best, cut| if gain(cut) > gain(best) { cut } else { best })
    }

    /// Returns at most `most` cuts, spread evenly along the curve, and always its two ends.
    ///
    /// ```
    /// use bayes_decision::Scores;
    ///
    /// let scores = |offset: f64| (0..1000).map(|i| f64::from(i) + offset).collect();
    /// let cuts = Scores { signal: scores(0.5), background: scores(0.0) }.roc()?.thinned(11);
    /// assert!(cuts.len() == 11 && (cuts[5].true_positive_rate - 0.5).abs() < 0.01);
    /// # Ok::<(), bayes_decision::Error>(())
    /// ```
    pub fn thinned(&self, most: usize) -> Vec<Cut> {
        if self.cuts.len() <= most.max(2) {
            return self.cuts.clone();
        }
        let (steps, last) = (most.max(2) - 1, self.cuts.len() - 1);
        let reaching = |step: usize| {
            let along = 2.0 * step as f64 / steps as f64;
            self.cuts
                .partition_point(|cut| cut.true_positive_rate + cut.false_positive_rate < along)
        };
        let mut places: Vec<usize> =
            (0..steps).map(|step| reaching(step).min(last)).chain([last]).collect();
        places.dedup();
        places.into_iter().map(|at| self.cuts[at]).collect()
    }

    /// Returns the cut farthest from the diagonal (Youden 1950). It is the best only if the losses
    /// and the prior probabilities balance.
    pub fn youden_cut(&self) -> Cut {
        self.bayes_cut(Stakes::default())
    }
}
