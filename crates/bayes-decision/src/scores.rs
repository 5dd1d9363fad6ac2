//! The empirical curve of labelled scores.

use bayes_core::require;
use rayon::prelude::*;

use crate::{Cut, Error, Roc};

/// The scores that known signal and known background received. High scores mean signal.
///
/// ```
/// use bayes_decision::Scores;
///
/// let roc = Scores { signal: vec![3.0, 5.0], background: vec![1.0, 3.0] }.roc()?;
/// assert_eq!(roc.auc, 0.875);
/// # Ok::<(), bayes_decision::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scores {
    /// The scores of signal.
    pub signal: Vec<f64>,
    /// The scores of background.
    pub background: Vec<f64>,
}

impl Scores {
    /// Returns the curve, with a cut at each distinct score. Its area is the Mann–Whitney
    /// statistic, and may be below a half.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if a class is empty; [`Error::Core`] for a score that is not finite.
    pub fn roc(mut self) -> Result<Roc, Error> {
        for (class, scores) in [("positive", &mut self.signal), ("negative", &mut self.background)]
        {
            if scores.is_empty() {
                return Err(Error::Input(format!(
                    "a ROC curve needs both classes, and there is no {class} case"
                )));
            }
            require::each(require::finite, "each score", scores)?;
            scores.par_sort_unstable_by(|a, b| b.total_cmp(a));
        }
        let totals = [self.signal.len(), self.background.len()];
        let mut cuts = Vec::with_capacity(1 + totals[0] + totals[1]);
        cuts.push(Cut { at: f64::INFINITY, true_positive_rate: 0.0, false_positive_rate: 0.0 });
        let (mut hits, mut alarms, mut half_pairs) = (0, 0, 0_u128);
        while let Some(at) = [self.signal.get(hits), self.background.get(alarms)]
            .into_iter()
            .flatten()
            .copied()
            .reduce(f64::max)
        {
            let tied = |scores: &[f64]| scores.iter().take_while(|&&score| score == at).count();
            let (new_hits, new_alarms) =
                (tied(&self.signal[hits..]), tied(&self.background[alarms..]));
            half_pairs += (2 * hits + new_hits) as u128 * new_alarms as u128;
            (hits, alarms) = (hits + new_hits, alarms + new_alarms);
            cuts.push(Cut {
                at,
                true_positive_rate: hits as f64 / totals[0] as f64,
                false_positive_rate: alarms as f64 / totals[1] as f64,
            });
        }
        cuts.shrink_to_fit();
        Ok(Roc {
            signal_is_high: true,
            cuts,
            auc: half_pairs as f64 / (2.0 * totals[0] as f64 * totals[1] as f64),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_missing_class_is_refused() {
        assert!(matches!(
            Scores { signal: vec![], background: vec![1.0] }.roc(),
            Err(Error::Input(_))
        ));
    }

    #[test]
    fn a_threshold_that_overflows_takes_the_cut_with_no_false_alarm() {
        let stakes = crate::Stakes::new(1e-300).unwrap().loss_ratio(1e300).unwrap();
        let roc = Scores { signal: vec![1.0, 3.0], background: vec![2.0] }.roc().unwrap();
        assert_eq!(roc.bayes_cut(stakes).at, 3.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_area_counts_pairs(signal in prop::collection::vec(-3..6, 1..30), background in prop::collection::vec(-5..4, 1..30)) {
            let wins: f64 = signal.iter().flat_map(|s| background.iter().map(move |b| f64::from(i32::signum(s - b) + 1) / 2.0)).sum();
            let pairs = (signal.len() * background.len()) as f64;
            let [signal, background] = [signal, background].map(|scores| scores.into_iter().map(f64::from).collect());
            prop_assert_eq!(Scores { signal, background }.roc().unwrap().auc, wins / pairs);
        }
    }
}
