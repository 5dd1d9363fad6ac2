//! The likelihood of arrival directions: Π brightness, over the exposure's mean brightness.

use bayes_core::{
    harmonics::{Direction, Harmonics},
    simd,
};

use super::{Likelihood, basis::Basis, grid};

pub(super) struct Events {
    basis: Basis,
    /// How many events each point stands for, unless they are the events themselves.
    weights: Option<Vec<f64>>,
    count: f64,
    exposed_means: Vec<f64>,
}

impl Events {
    /// Takes the mean of each harmonic, weighted by exposure.
    pub fn new(events: &[Direction], exposed_means: &[f64], harmonics: &Harmonics) -> Self {
        let basis = Basis::new(exposed_means.len(), events.len(), |i, values| {
            harmonics.fill(events[i], values)
        });
        Self {
            basis,
            weights: None,
            count: events.len() as f64,
            exposed_means: exposed_means.to_vec(),
        }
    }

    /// The same on a grid of so many `steps`, if that is much smaller.
    pub fn gridded(
        events: &[Direction],
        exposed_means: &[f64],
        harmonics: &Harmonics,
        steps: usize,
    ) -> Option<Self> {
        let points = grid::share(events.iter().map(|&event| (event, [1.0])), steps)?;
        let (directions, weights): (Vec<_>, _) =
            points.into_iter().map(|(at, [weight])| (at, weight)).unzip();
        Some(Self {
            weights: Some(weights),
            count: events.len() as f64,
            ..Self::new(&directions, exposed_means, harmonics)
        })
    }
}

impl Likelihood for Events {
    fn extras(&self) -> Vec<f64> {
        Vec::new()
    }

    fn ln_ratio(&self, coefficients: &[f64], gradient: &mut [f64]) -> f64 {
        let [ln_product, _] = self.basis.sum(coefficients, gradient, |first, field| {
            let Some(weights) = &self.weights else {
                let ln_product = simd::sum_ln(field);
                simd::dispatch(
                    #[inline(always)]
                    || field.iter_mut().for_each(|brightness| *brightness = brightness.recip()),
                );
                return [ln_product, 0.0];
            };
            let (weights, mut logs) = (&weights[first..][..field.len()], field.to_vec());
            simd::ln(&mut logs);
            field
                .iter_mut()
                .zip(weights)
                .for_each(|(brightness, weight)| *brightness = weight / *brightness);
            [simd::dot(&logs, weights), 0.0]
        });
        let excess = simd::dot(coefficients, &self.exposed_means);
        gradient
            .iter_mut()
            .zip(&self.exposed_means)
            .for_each(|(slope, mean)| *slope -= self.count * mean / (1.0 + excess));
        ln_product - self.count * excess.ln_1p()
    }
}
