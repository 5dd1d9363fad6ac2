//! How far the sky departs from isotropy: its dipole and higher multipoles.

mod basis;
mod darkest;
mod events;
mod exposure;
mod grid;
mod pixels;
mod positivity;
mod summary;

use bayes_core::{
    Posterior, PriorLabel,
    harmonics::{Direction, Harmonics},
    require, simd,
};

use events::Events;
pub use exposure::Exposure;
pub use pixels::Pixel;
use pixels::Pixels;
use positivity::Positive;
use summary::{LEADING, Problem};

use crate::{Error, PriorChoice, Sampling};

/// The highest order that is fitted. The cost of keeping the density positive grows as its fourth power.
const HIGHEST_ORDER: usize = 6;
/// The steps from pole to pole, for each order, of the grids that are tried in place of many directions.
const GRID_STEPS: [usize; 4] = [6, 12, 24, 48];

/// A sky whose brightness is proportional to `1 + Σ a[l,m]·Y_lm`, which for a dipole `d` is `1 + d·u`.
///
/// The prior is uniform over the coefficients that keep this positive everywhere: for a dipole, the
/// ball |d| ≤ 1. It therefore grows as the amplitude squared, and the amplitude's posterior stays
/// away from zero even on an isotropic sky. Whether there is any anisotropy is told by the detail
/// `ln_bayes_factor`, never by the amplitude.
///
/// ```
/// use bayes_models::anisotropy::{Anisotropy, Exposure};
///
/// // Three in four events come from the north pole, and the rest from the south.
/// let events = (0..400).map(|i| (0.0, if i % 4 == 0 { -90.0 } else { 90.0 }));
/// let posterior = Anisotropy::from_events(events, Exposure::uniform())?.posterior()?;
/// assert!((posterior.marginal("dipole[z]")?.median() - 0.5).abs() < 0.02);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Anisotropy {
    data: Data,
    order: usize,
    prior: PriorChoice,
    sampling: Sampling,
}

#[derive(Debug, Clone)]
enum Data {
    Events(Vec<Direction>, Exposure),
    Pixels(Vec<Pixel>),
}

/// The likelihood of the coefficients, and of any parameters of its own that follow them.
trait Likelihood: Sync {
    /// Starting values of its own parameters.
    fn extras(&self) -> Vec<f64>;

    /// Returns the logarithm of the likelihood times its own parameters' prior, over the evidence
    /// for isotropy, and writes the gradient.
    fn ln_ratio(&self, parameters: &[f64], gradient: &mut [f64]) -> f64;
}

impl Anisotropy {
    /// Takes the longitude and latitude of each event, in degrees, and the exposure under which they came.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for an angle out of range; [`Error::Input`] for no events, or one where the
    /// exposure is zero.
    pub fn from_events(
        events: impl IntoIterator<Item = (f64, f64)>,
        exposure: Exposure,
    ) -> Result<Self, Error> {
        let checked = |(longitude, latitude)| {
            let direction = checked_direction(longitude, latitude)?;
            if exposure.at(longitude, latitude) > 0.0 {
                return Ok(direction);
            }
            Err(Error::Input(format!(
                "there is an event at longitude {longitude} and latitude {latitude}, where the exposure is zero"
            )))
        };
        let events: Vec<Direction> = events.into_iter().map(checked).collect::<Result<_, _>>()?;
        require::positive("the number of events", events.len() as f64)?;
        Ok(Self::of(Data::Events(events, exposure)))
    }

    /// Takes counts of two species by pixel, whose ratio is `ratio · (1 + Σ a[l,m]·Y_lm)`. Exposure
    /// cancels. The share `ratio/(1 + ratio)` has Jeffreys' prior.
    pub fn from_pixels(pixels: impl Into<Vec<Pixel>>) -> Self {
        Self::of(Data::Pixels(pixels.into()))
    }

    fn of(data: Data) -> Self {
        Self { data, order: 1, prior: PriorChoice::Flat, sampling: Sampling::default() }
    }

    /// Sets the highest l, from 1 to 6. Default: 1, a dipole.
    pub fn order(self, order: usize) -> Self {
        Self { order, ..self }
    }

    /// Names the prior. There is one, which is flat, and which reference also stands for.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Sets how long to sample, and from which seed.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Returns the posterior of `dipole[x]`, `dipole[y]`, `dipole[z]`, the dipole's `amplitude`,
    /// `longitude` and `latitude`, each `a[l,m]`, and for pixels the `ratio`.
    ///
    /// The detail `ln_bayes_factor` is the evidence against isotropy, with its Monte Carlo error in
    /// `ln_bayes_factor_error`. `direction` has the dipole's mean `longitude` and `latitude`, and the
    /// radii in degrees, `radius_68` and `radius_95`, of the caps about it that hold those percentages.
    /// Replicates are the events' latitudes, or the pixels' first counts.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for an order out of range, or a total count of 0 or over 1e13;
    /// [`Error::UnknownPrior`] for another prior;
    /// [`Error::Sampler`] if the chains do not converge.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let rule = format!("from 1 to {HIGHEST_ORDER}");
        require::that(
            (1..=HIGHEST_ORDER).contains(&self.order),
            "the highest order l",
            &rule,
            self.order as f64,
        )?;
        if !matches!(self.prior, PriorChoice::Flat | PriorChoice::Reference) {
            return Err(self.prior.unknown("anisotropy", "flat"));
        }
        let harmonics = Harmonics::up_to(self.order);
        let solve = |exact: &dyn Likelihood,
                     gridded: &dyn Fn(usize) -> Option<Box<dyn Likelihood>>| {
            let positive = Positive::new(self.order);
            let problem =
                Problem { harmonics: &harmonics, positive, exact, sampling: &self.sampling };
            problem
                .solve(GRID_STEPS.into_iter().map_while(|steps| gridded(steps * self.order)))?
                .posterior(self.label())
        };
        Ok(match &self.data {
            Data::Pixels(pixels) => {
                // Beyond this, the likelihood's rounding would show in the result.
                let total = pixels.iter().map(Pixel::total).sum();
                require::that(
                    total > 0.0 && total <= 1e13,
                    "the total count",
                    "positive, and at most 1e13",
                    total,
                )?;
                let exact = Pixels::new(pixels, &harmonics);
                solve(&exact, &|steps| Some(Box::new(Pixels::gridded(pixels, &harmonics, steps)?)))?
                    .map_marginals(|name, marginal| {
                        if name == "ratio" {
                            marginal.with_moments(exact.moments())
                        } else {
                            marginal
                        }
                    })
                    .with_replicates(exact.observed(), move |rng, given, emit| {
                        exact.simulate(&given[LEADING..], rng, emit)
                    })
            }
            Data::Events(events, exposure) => {
                let bands = exposure.bands(&harmonics)?;
                let (means, count) = (bands.means(), events.len());
                let latitudes = events.iter().map(|event| event[2].asin().to_degrees()).collect();
                let exact = Events::new(events, &means, &harmonics);
                solve(&exact, &|steps| {
                    Some(Box::new(Events::gridded(events, &means, &harmonics, steps)?))
                })?
                .with_replicates(latitudes, move |rng, given, emit| {
                    bands.simulate(&given[LEADING..], count, rng, emit)
                })
            }
        })
    }

    fn label(&self) -> PriorLabel {
        let shape = if self.order == 1 {
            "uniform on |dipole| ≤ 1"
        } else {
            "uniform where the density is positive"
        };
        let formula = format!("{shape}, which leans away from zero amplitude");
        PriorLabel::proper("flat", formula)
    }
}

/// Returns the brightness `1 + Σ a[l,m]·Y_lm` in a direction, given the `coefficients` from l = 1 on,
/// in the order of [`Harmonics`].
pub fn brightness(coefficients: &[f64], direction: Direction) -> f64 {
    let values = Harmonics::up_to(coefficients.len().isqrt()).at(direction);
    1.0 + simd::dot(coefficients, &values[1..=coefficients.len()])
}

fn checked_direction(longitude: f64, latitude: f64) -> Result<Direction, Error> {
    require::that(
        longitude.abs() <= 360.0,
        "each longitude",
        "from −360 to 360 degrees",
        longitude,
    )?;
    require::that(latitude.abs() <= 90.0, "each latitude", "from −90 to 90 degrees", latitude)?;
    Ok(bayes_core::harmonics::direction(longitude, latitude))
}

#[cfg(test)]
mod tests;
