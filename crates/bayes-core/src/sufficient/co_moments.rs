//! The moments of pairs.

use super::Moments;

/// The sufficient statistics of the bivariate normal model.
///
/// ```
/// use bayes_core::sufficient::CoMoments;
///
/// let pairs: CoMoments = [(1.0, 1e200), (2.0, 3e200), (3.0, 2e200)].into_iter().collect();
/// assert!((pairs.correlation() - 0.5).abs() < 1e-15);
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct CoMoments {
    x: Moments,
    y: Moments,
    /// Σ(x − x̄)(y − ȳ), in the units of the two.
    products: f64,
}

impl CoMoments {
    /// Adds a pair.
    #[inline]
    pub fn push(&mut self, x: f64, y: f64) {
        let before = *self;
        let steps = self.x.add(x) * self.y.add(y);
        self.products = self.products_of(&before) + steps * (1.0 - (self.count() as f64).recip());
    }

    /// Adds all the pairs of `other`.
    pub fn merge(&mut self, other: &Self) {
        let before = *self;
        let steps = self.x.join(&other.x) * self.y.join(&other.y);
        let weight = before.count() as f64 * other.count() as f64 / self.count().max(1) as f64;
        self.products = self.products_of(&before) + self.products_of(other) + steps * weight;
    }

    /// The sum of products of `part`, in the units of `self`.
    #[inline]
    fn products_of(&self, part: &Self) -> f64 {
        part.products * (part.x.unit / self.x.unit) * (part.y.unit / self.y.unit)
    }

    /// Returns the number of pairs.
    pub fn count(&self) -> u64 {
        self.x.count()
    }

    /// Returns the moments of the first members.
    pub fn x(&self) -> Moments {
        self.x
    }

    /// Returns the moments of the second members.
    pub fn y(&self) -> Moments {
        self.y
    }

    /// Returns the sample correlation, which is NaN if either member is constant.
    pub fn correlation(&self) -> f64 {
        (self.products / (self.x.squares * self.y.squares).sqrt()).clamp(-1.0, 1.0)
    }
}

impl FromIterator<(f64, f64)> for CoMoments {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(pairs: I) -> Self {
        let mut moments = Self::default();
        pairs.into_iter().for_each(|(x, y)| moments.push(x, y));
        moments
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_at_any_place_gives_the_correlation_of_the_whole() {
        // Σdx·dy = 8 and Σdx² = Σdy² = 10.
        let pairs = [(1.0, 2.0), (2.0, 1.0), (3.0, 4.0), (4.0, 3.0), (5.0, 5.0)]
            .map(|(x, y)| (1e12 + x, 1e-200 * y));
        for split in 0..=pairs.len() {
            let mut merged: CoMoments = pairs[..split].iter().copied().collect();
            merged.merge(&pairs[split..].iter().copied().collect());
            assert!((merged.correlation() - 0.8).abs() < 1e-15, "{split}");
        }
    }
}
