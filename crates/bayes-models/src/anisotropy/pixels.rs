//! The likelihood of a ratio map: in each pixel, a binomial share of two species.

use bayes_core::{
    dist::Family,
    harmonics::{Direction, Harmonics},
    random::Stream,
    require, simd,
    special::{ln_beta, logistic, softplus},
    sufficient::Moments,
};

use super::{Likelihood, basis::Basis, checked_direction, grid};
use crate::Error;

/// The counts of two species in one patch of sky.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Pixel {
    centre: Direction,
    /// In radians.
    radius: f64,
    counts: [f64; 2],
}

impl Pixel {
    /// Describes a small pixel, at a longitude and a latitude in degrees.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for an angle out of range, or a negative count.
    pub fn new(longitude: f64, latitude: f64, first: f64, second: f64) -> Result<Self, Error> {
        let counts = [
            require::non_negative("each count", first)?,
            require::non_negative("each count", second)?,
        ];
        Ok(Self { centre: checked_direction(longitude, latitude)?, radius: 0.0, counts })
    }

    pub(super) fn total(&self) -> f64 {
        self.counts[0] + self.counts[1]
    }

    /// Makes it a cap of this radius, in degrees, over which the harmonics are averaged.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] unless the radius is from 0 to 180.
    pub fn radius(self, radius: f64) -> Result<Self, Error> {
        require::that(
            (0.0..=180.0).contains(&radius),
            "a pixel's radius",
            "from 0 to 180 degrees",
            radius,
        )?;
        Ok(Self { radius: radius.to_radians(), ..self })
    }

    /// Averaging over a cap multiplies order l by (1 + cos r)·P′ₗ(cos r)/(l(l + 1)).
    fn average(&self, harmonics: &Harmonics, values: &mut [f64]) {
        harmonics.fill(self.centre, values);
        let (z, mut before, mut slope) = (self.radius.cos(), 0.0, 1.0);
        for order in 1..values.len().isqrt() {
            let l = order as f64;
            values[order * order..(order + 1).pow(2)]
                .iter_mut()
                .for_each(|value| *value *= (1.0 + z) * slope / (l * (l + 1.0)));
            (before, slope) = (slope, ((2.0 * l + 1.0) * z * slope - (l + 1.0) * before) / l);
        }
    }
}

/// Its own parameter is the logarithm of the mean ratio.
pub(super) struct Pixels {
    basis: Basis,
    firsts: Vec<f64>,
    totals: Vec<f64>,
    /// The two species' counts over the whole sky, each with the prior's half.
    shapes: [f64; 2],
}

impl Pixels {
    pub fn new(pixels: &[Pixel], harmonics: &Harmonics) -> Self {
        let totals: Vec<f64> = pixels.iter().map(Pixel::total).collect();

        let size = harmonics.labels().count() - 1;
        Self {
            basis: Basis::new(size, pixels.len(), |i, values| pixels[i].average(harmonics, values)),
            firsts: pixels.iter().map(|pixel| pixel.counts[0]).collect(),
            shapes: [0, 1]
                .map(|species| 0.5 + pixels.iter().map(|pixel| pixel.counts[species]).sum::<f64>()),
            totals,
        }
    }

    /// The same on a grid of so many `steps`, if the pixels are small and that is much smaller.
    pub fn gridded(pixels: &[Pixel], harmonics: &Harmonics, steps: usize) -> Option<Self> {
        let points = pixels.iter().all(|pixel| pixel.radius == 0.0).then_some(pixels)?.iter();
        let points = grid::share(points.map(|pixel| (pixel.centre, pixel.counts)), steps)?;
        let pixels: Vec<Pixel> = points
            .into_iter()
            .map(|(centre, counts)| Pixel { centre, radius: 0.0, counts })
            .collect();
        Some(Self::new(&pixels, harmonics))
    }

    /// How many of its first two moments the mean ratio has: its tail is a power of the second shape.
    pub fn moments(&self) -> u32 {
        u32::from(self.shapes[1] > 1.0) + u32::from(self.shapes[1] > 2.0)
    }

    /// The first species' counts.
    pub fn observed(&self) -> Moments {
        self.firsts.iter().copied().collect()
    }

    /// Counts the first species again in each pixel, given the coefficients and then the mean ratio.
    pub fn simulate(&self, parameters: &[f64], rng: &mut Stream, emit: &mut dyn FnMut(f64)) {
        let (coefficients, mean) = parameters.split_at(parameters.len() - 1);
        for (brightness, total) in
            self.basis.brightnesses(coefficients).into_iter().zip(&self.totals)
        {
            let ratio = mean[0] * brightness.max(0.0);
            emit(Family::Binomial.draw(&[total.round(), ratio / (1.0 + ratio)], rng));
        }
    }
}

impl Likelihood for Pixels {
    fn extras(&self) -> Vec<f64> {
        vec![(self.shapes[0] / self.shapes[1]).ln()]
    }

    fn ln_ratio(&self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        let size = parameters.len() - 1;
        let (ln_mean, mean) = (parameters[size], parameters[size].exp());
        let [ln_likelihood, expected] =
            self.basis.sum(&parameters[..size], &mut gradient[..size], |first, field| {
                let (firsts, totals) =
                    (&self.firsts[first..][..field.len()], &self.totals[first..][..field.len()]);
                let (mut terms, mut expected) = (field.to_vec(), field.to_vec());
                simd::dispatch(
                    #[inline(always)]
                    || {
                        for i in 0..field.len() {
                            let ratio = mean * field[i];
                            terms[i] = firsts[i] * simd::scalar::ln(field[i])
                                - totals[i] * simd::scalar::ln_1p(ratio);
                            expected[i] = totals[i] * ratio / (1.0 + ratio);
                            field[i] = (firsts[i] - expected[i]) / field[i];
                        }
                    },
                );
                [simd::sum(&terms), simd::sum(&expected)]
            });
        gradient[size] = self.shapes[0] - expected - logistic(ln_mean);
        ln_likelihood + self.shapes[0] * ln_mean
            - softplus(ln_mean)
            - ln_beta(self.shapes[0], self.shapes[1])
    }
}
