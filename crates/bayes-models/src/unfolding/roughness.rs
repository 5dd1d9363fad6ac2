//! A measure of a spectrum's curvature, for priors that state how much of it to expect.

use bayes_core::Interval;

/// The sum over inner bins of [(xⱼ − xⱼ₋₁)yⱼ₊₁ + (xⱼ₊₁ − xⱼ)yⱼ₋₁ − (xⱼ₊₁ − xⱼ₋₁)yⱼ]², where x is a bin's
/// centre and y its share of the total over its width. It is zero for a straight line.
///
/// ```
/// use bayes_core::Interval;
/// use bayes_models::unfolding::Roughness;
///
/// let roughness = Roughness::over(&[0.0, 1.0, 2.0].map(|low| Interval::new(low, low + 1.0)));
/// assert_eq!((roughness.of(&[1.0, 2.0, 3.0]) < 1e-30, roughness.of(&[0.0, 5.0, 0.0])), (true, 4.0));
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Roughness {
    /// The weights of three neighbouring shares in each term.
    stencils: Vec<[f64; 3]>,
}

impl Roughness {
    /// Prepares the measure for these bins.
    pub fn over(bins: &[Interval]) -> Self {
        let stencil = |near: &[Interval]| {
            let weights = second_difference([0, 1, 2].map(|i| near[i].low.midpoint(near[i].high)));
            [0, 1, 2].map(|i| weights[i] / near[i].width())
        };
        Self { stencils: bins.windows(3).map(stencil).collect() }
    }

    /// Returns the roughness of the spectrum with these counts.
    pub fn of(&self, counts: &[f64]) -> f64 {
        self.add_gradient(0.0, counts, &mut vec![0.0; counts.len()])
    }

    /// Returns the roughness, and adds `factor` times its gradient.
    pub(super) fn add_gradient(&self, factor: f64, counts: &[f64], gradient: &mut [f64]) -> f64 {
        let (total, mut roughness) = (counts.iter().sum::<f64>(), 0.0);
        for (j, (stencil, near)) in self.stencils.iter().zip(counts.windows(3)).enumerate() {
            let bend = (0..3).map(|i| stencil[i] * near[i]).sum::<f64>() / total;
            roughness += bend * bend;
            (0..3).for_each(|i| gradient[j + i] += 2.0 * factor * bend * stencil[i] / total);
        }
        gradient.iter_mut().for_each(|slope| *slope -= 2.0 * factor * roughness / total);
        roughness
    }
}

/// The weights that give zero on any straight line through three places.
pub(super) fn second_difference([before, at, after]: [f64; 3]) -> [f64; 3] {
    [after - at, before - after, at - before]
}
