//! A distribution over whole numbers, given by a table.

use crate::{Error, Interval, Shape, Univariate, require};

/// A distribution over finitely many whole numbers.
#[derive(Debug, Clone)]
pub struct Discrete {
    values: Vec<f64>,
    ln_masses: Vec<f64>,
    /// `below[i]` is the mass before value `i`, and `above[i]` that from value `i` on.
    below: Vec<f64>,
    above: Vec<f64>,
}

impl Discrete {
    /// Normalises pairs of a value and the logarithm of its weight. The values must be ascending.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] for a value that is not whole or is out of order, or if the weights have no
    /// positive, finite sum.
    pub fn from_ln_weights(pairs: impl IntoIterator<Item = (f64, f64)>) -> Result<Self, Error> {
        let (values, mut ln_masses): (Vec<f64>, Vec<f64>) =
            pairs.into_iter().filter(|pair| pair.1 != f64::NEG_INFINITY).unzip();
        for (i, &value) in values.iter().enumerate() {
            let fits = value.fract() == 0.0 && (i == 0 || values[i - 1] < value);
            require::that(fits, "a discrete value", "whole, and above the one before", value)?;
        }
        let ln_total = crate::special::ln_sum_exp(&ln_masses);
        require::finite("the logarithm of the total weight", ln_total)?;
        ln_masses.iter_mut().for_each(|ln_mass| *ln_mass -= ln_total);
        let (below, above) =
            running_masses([0.0; 2], ln_masses.iter().map(|ln_mass| ln_mass.exp()));
        Ok(Self { values, ln_masses, below, above })
    }

    /// Gives each value its frequency among `sorted` draws.
    pub(super) fn from_frequencies(sorted: &[f64]) -> Result<Self, Error> {
        Self::from_ln_weights(
            sorted.chunk_by(|a, b| a == b).map(|run| (run[0], (run.len() as f64).ln())),
        )
    }

    fn count_up_to(&self, x: f64) -> usize {
        self.values.partition_point(|&value| value <= x)
    }

    fn value(&self, probability: f64, index: usize) -> f64 {
        if (0.0..=1.0).contains(&probability) {
            self.values[index.min(self.values.len() - 1)]
        } else {
            f64::NAN
        }
    }

    fn expectation(&self, f: impl Fn(f64) -> f64) -> f64 {
        self.values.iter().zip(&self.ln_masses).map(|(&x, ln_mass)| f(x) * ln_mass.exp()).sum()
    }
}

/// The mass before each of `masses` and at the end, and the mass from each on and after the end,
/// given what lies `beyond` them on the two sides. Each is summed from its own end.
pub(crate) fn running_masses(
    beyond: [f64; 2],
    masses: impl DoubleEndedIterator<Item = f64> + Clone,
) -> (Vec<f64>, Vec<f64>) {
    let running = |sum: &mut f64, mass: f64| {
        *sum += mass;
        Some(sum.min(1.0))
    };
    let below = [beyond[0]].into_iter().chain(masses.clone()).scan(0.0, running).collect();
    let mut above: Vec<f64> =
        [beyond[1]].into_iter().chain(masses.rev()).scan(0.0, running).collect();
    above.reverse();
    (below, above)
}

impl Univariate for Discrete {
    fn support(&self) -> Interval {
        Interval::new(self.values[0], self.values[self.values.len() - 1])
    }

    fn shape(&self) -> Shape {
        let likelier =
            |best: usize, i: usize| if self.ln_masses[i] > self.ln_masses[best] { i } else { best };
        Shape::Discrete(self.values[(0..self.values.len()).fold(0, likelier)])
    }

    fn is_discrete(&self) -> bool {
        true
    }

    fn values(&self) -> Option<&[f64]> {
        Some(&self.values)
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        match self.count_up_to(x).checked_sub(1) {
            Some(i) if self.values[i] == x => self.ln_masses[i],
            _ if x.is_nan() => x,
            _ => f64::NEG_INFINITY,
        }
    }

    fn cdf(&self, x: f64) -> f64 {
        if x.is_nan() { x } else { self.below[self.count_up_to(x)] }
    }

    fn sf(&self, x: f64) -> f64 {
        if x.is_nan() { x } else { self.above[self.count_up_to(x)] }
    }

    fn quantile(&self, p: f64) -> f64 {
        self.value(p, self.below[1..].partition_point(|&below| below < p))
    }

    fn upper_quantile(&self, tail: f64) -> f64 {
        self.value(tail, self.above[1..].partition_point(|&above| above > tail))
    }

    fn mean(&self) -> Option<f64> {
        Some(self.values[0] + self.expectation(|x| x - self.values[0]))
    }

    fn sd(&self) -> Option<f64> {
        self.mean().map(|mean| self.expectation(|x| (x - mean).powi(2)).sqrt())
    }
}
