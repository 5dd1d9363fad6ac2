//! What it takes to draw a marginal.

use super::Marginal;
use crate::Interval;

impl Marginal {
    /// Returns a range for a plot: nearly all of the probability, but not a long thin tail.
    pub fn bulk(&self) -> Interval {
        let [low, first, third, high] = [0.001, 0.25, 0.75, 0.999].map(|p| self.quantile(p));
        let reach = 5.0 * (third - first).max(if self.is_discrete() { 2.0 } else { 0.0 });
        let (low, high) = (low.max(first - reach), high.min(third + reach));
        // An end of the support that is close by belongs in the picture.
        let (support, near) = (self.distribution().support(), 0.1 * (high - low));
        Interval::new(
            if low - support.low < near { support.low } else { low },
            if support.high - high < near { support.high } else { high },
        )
    }

    /// Divides `range` into equal bins, and returns each with its probability. Those of a discrete
    /// quantity each hold as many whole numbers, so there may be fewer than `bins`.
    ///
    /// ```
    /// use bayes_core::{Interval, Marginal, dist::Binomial};
    ///
    /// let heads = Marginal::new(Binomial::new(3.0, 0.5)?);
    /// let (bin, probability) = heads.histogram(heads.bulk(), 2)[1];
    /// assert!(bin == Interval::new(1.5, 3.5) && (probability - 0.5).abs() < 1e-15);
    /// # Ok::<(), bayes_core::Error>(())
    /// ```
    pub fn histogram(&self, range: Interval, bins: usize) -> Vec<(Interval, f64)> {
        let (start, width, bins) = if self.is_discrete() {
            let values = range.high.floor() - range.low.ceil() + 1.0;
            let each = (values / bins as f64).ceil();
            (range.low.ceil() - 0.5, each, bins.min((values / each).ceil() as usize))
        } else {
            (range.low, range.width() / bins as f64, bins)
        };
        let edge = |bin: usize| start + width * bin as f64;
        let bins = (0..bins).map(|bin| Interval::new(edge(bin), edge(bin + 1)));
        bins.map(|bin| (bin, self.distribution().mass(bin))).collect()
    }
}
