//! The count, mean, spread and extremes of a sample.

/// The sufficient statistics of the normal, exponential, Poisson and uniform models.
///
/// Updates follow Welford (1962) and Chan, Golub and LeVeque (1979). They work on distances from
/// the first value, in a unit that grows with the data, so that neither an offset nor a scale of
/// 1e±300 costs digits. A value that is not finite makes the mean NaN.
///
/// ```
/// use bayes_core::sufficient::Moments;
///
/// let sample: Moments = [1e9 + 1.0, 1e9 + 2.0, 1e9 + 3.0].into_iter().collect();
/// assert_eq!((sample.mean(), sample.sd()), (1e9 + 2.0, 1.0));
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moments {
    count: u64,
    origin: f64,
    /// A power of two, so that changing it is exact.
    pub(super) unit: f64,
    /// The mean's distance from the origin, and the sum of squared deviations, in that unit.
    shift: f64,
    pub(super) squares: f64,
    min: f64,
    max: f64,
}

impl Default for Moments {
    fn default() -> Self {
        Self {
            count: 0,
            origin: f64::NAN,
            unit: f64::MIN_POSITIVE,
            shift: 0.0,
            squares: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
        }
    }
}

impl Moments {
    /// Adds a value.
    #[inline]
    pub fn push(&mut self, value: f64) {
        self.add(value);
    }

    /// Adds a value, and returns its distance from the earlier mean, in the new unit.
    #[inline]
    pub(super) fn add(&mut self, value: f64) -> f64 {
        if !(self.min <= value && value <= self.max) {
            self.cover(value, value);
        }
        let step = self.distance(value) - self.shift;
        self.count += 1;
        let moved = step * (self.count as f64).recip();
        self.shift += moved;
        self.squares += step * (step - moved);
        step
    }

    /// Adds all the values of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.join(other);
    }

    /// Adds the values of `other`, and returns the distance between the two means, in the new unit.
    pub(super) fn join(&mut self, other: &Self) -> f64 {
        if self.count == 0 || other.count == 0 {
            *self = if self.count == 0 { *other } else { *self };
            return 0.0;
        }
        self.cover(other.min, other.max);
        let rescale = other.unit / self.unit;
        let step = self.distance(other.origin) + other.shift * rescale - self.shift;
        let share = other.count as f64 / (self.count + other.count) as f64;
        self.squares += other.squares * rescale * rescale + step * step * share * self.count as f64;
        self.shift += step * share;
        self.count += other.count;
        step
    }

    /// Widens the extremes, and the unit with them.
    fn cover(&mut self, low: f64, high: f64) {
        if self.count == 0 {
            self.origin = low;
        }
        (self.min, self.max) = (self.min.min(low), self.max.max(high));
        let exponent_bits = f64::INFINITY.to_bits();
        let unit = f64::from_bits((0.5 * self.max - 0.5 * self.min).to_bits() & exponent_bits);
        if unit > self.unit {
            let rescale = self.unit / unit;
            (self.unit, self.shift, self.squares) =
                (unit, self.shift * rescale, self.squares * rescale * rescale);
        }
    }

    /// Halving first keeps the difference of ±1e308 finite.
    #[inline]
    fn distance(&self, value: f64) -> f64 {
        (0.5 * value - 0.5 * self.origin) * (2.0 / self.unit)
    }

    /// Returns the number of values.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Returns the mean, which is NaN for no values.
    pub fn mean(&self) -> f64 {
        2.0 * (0.5 * self.origin + 0.5 * self.shift * self.unit)
    }

    /// Returns the sum.
    pub fn sum(&self) -> f64 {
        if self.count == 0 { 0.0 } else { self.mean() * self.count as f64 }
    }

    /// Returns the standard deviation, with `count − 1` as divisor; NaN for fewer than two values.
    pub fn sd(&self) -> f64 {
        self.unit * (self.squares / self.count.saturating_sub(1) as f64).sqrt()
    }

    /// Returns √Σ(x − mean)², which does not overflow where the sum would.
    pub fn root_sum_of_squares(&self) -> f64 {
        self.unit * self.squares.sqrt()
    }

    /// Returns the least value.
    pub fn min(&self) -> f64 {
        self.min
    }

    /// Returns the greatest value.
    pub fn max(&self) -> f64 {
        self.max
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.push(value));
        moments
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn extreme_and_bad_values_are_told_apart() {
        let wide: Moments = [-1.2e308, 1.2e308, 0.0].into_iter().collect();
        assert_eq!((wide.mean(), wide.sd()), (0.0, 1.2e308));
        for bad in [f64::NAN, f64::INFINITY] {
            assert!([1.0, bad, 2.0].into_iter().collect::<Moments>().mean().is_nan());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_split_offset_and_scale_give_the_exact_sums(
            values in prop::collection::vec(-1000..1000_i64, 2..60), split in 0..60_usize, power in -1000..960,
        ) {
            let (n, sum, squares) = (values.len() as i64, values.iter().sum::<i64>(), values.iter().map(|x| x * x).sum::<i64>());
            let sd = ((n * squares - sum * sum) as f64 / (n * (n - 1)) as f64).sqrt();
            let scale = 2.0_f64.powi(power);
            let moments = |part: &[i64]| part.iter().map(|&x| (1e14 + x as f64) * scale).collect::<Moments>();
            let (first, second) = values.split_at(split.min(values.len()));
            let mut merged = moments(first);
            merged.merge(&moments(second));
            prop_assert!((merged.sd() / scale - sd).abs() <= 1e-14 * sd);
            prop_assert!((merged.mean() / scale - 1e14 - sum as f64 / n as f64).abs() < 0.01);
        }
    }
}
