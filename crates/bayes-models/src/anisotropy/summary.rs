//! Sampling the coefficients, and what is reported of them.

use bayes_core::{
    Detail, Interval, Marginal, Posterior, PriorLabel,
    harmonics::{Harmonics, angles},
    sufficient::Moments,
    target::{self, LogDensity},
};
use bayes_mcmc::{Draws, Sampler};
use ndarray::s;

use super::{
    Likelihood,
    positivity::{DIPOLE, Positive},
};
use crate::{
    Error, Sampling,
    evidence::{Estimate, bridge},
};

/// The dipole's three components, its amplitude and its two angles come before the coefficients.
pub(super) const LEADING: usize = 6;
/// Draws from each chain of the run that finds roughly where the dipole points.
const PILOT: usize = 100;
/// Two likelihoods agree if their logarithms differ by under this, at this many draws.
const AGREEMENT: (f64, usize) = (0.005, 24);

/// What is sampled, in free coordinates.
pub(super) struct Problem<'a> {
    pub harmonics: &'a Harmonics,
    pub positive: Positive,
    pub exact: &'a dyn Likelihood,
    pub sampling: &'a Sampling,
}

pub(super) struct Sky {
    /// The reported quantities.
    draws: Draws,
    size: usize,
    ln_bayes_factor: Estimate,
}

impl Problem<'_> {
    /// Samples with the first of the `quick` likelihoods that is as good as the exact one, or else with that.
    pub fn solve(&self, quick: impl Iterator<Item = Box<dyn Likelihood>>) -> Result<Sky, Error> {
        for likelihood in quick {
            let Some(pilot) =
                self.pilot(&*likelihood).ok().filter(|pilot| self.agrees(&*likelihood, pilot))
            else {
                continue;
            };
            match self.sample(&*likelihood, &pilot) {
                Ok(draws) if self.agrees(&*likelihood, &draws) => {
                    return self.sky(&*likelihood, &draws);
                }
                Ok(_) => continue,
                Err(_) => break,
            }
        }
        self.sky(self.exact, &self.sample(self.exact, &self.pilot(self.exact)?)?)
    }

    fn start(&self) -> Vec<f64> {
        [vec![0.0; self.positive.size], self.exact.extras()].concat()
    }

    fn target<'b>(
        &'b self,
        likelihood: &'b dyn Likelihood,
    ) -> impl LogDensity + Clone + Send + Sync + 'b {
        let ln_ratio =
            |parameters: &[f64], gradient: &mut [f64]| likelihood.ln_ratio(parameters, gradient);
        target::with_gradient(self.start().len(), self.positive.pull_back(ln_ratio))
    }

    fn pilot(&self, likelihood: &dyn Likelihood) -> Result<Draws, Error> {
        Ok(Sampler::new(self.target(likelihood))
            .start(&self.start())
            .scouts(0)
            .seed(self.sampling.seed)
            .sample(PILOT)?)
    }

    /// Tells whether a likelihood is as good as the exact one, where the `draws` are.
    fn agrees(&self, likelihood: &dyn Likelihood, draws: &Draws) -> bool {
        let mut gradient = self.start();
        (0..AGREEMENT.1).all(|i| {
            let (chain, at) = (draws.chain(i % draws.chains()), i * draws.len() / AGREEMENT.1);
            let mut point = chain.slice(s![at, ..gradient.len()]).to_vec();
            self.positive.constrain(&mut point);
            let [quick, exact] =
                [likelihood, self.exact].map(|it| it.ln_ratio(&point, &mut gradient));
            (quick - exact).abs() < AGREEMENT.0
        })
    }

    /// Returns draws of the free coordinates, and then of the reported quantities.
    fn sample(&self, likelihood: &dyn Likelihood, pilot: &Draws) -> Result<Draws, Error> {
        // Longitudes are cut where the posterior is thinnest, opposite the mean direction.
        let pilot = pilot.to_array();
        let centre = angles(dipole(&[0, 1, 2].map(|i| pilot.slice(s![.., .., i]).sum()))).0;

        let (size, start) = (self.positive.size, self.start());
        let mut names =
            ["dipole[x]", "dipole[y]", "dipole[z]", "amplitude", "longitude", "latitude"]
                .map(String::from)
                .to_vec();
        names.extend(self.harmonics.labels().skip(1).map(|(l, m)| format!("a[{l},{m}]")));
        names.extend((start.len() > size).then(|| "ratio".into()));
        let sampler = Sampler::new(self.target(likelihood)).start(&start).scouts(0).derived(
            names,
            |point, _, values| {
                values[LEADING..].copy_from_slice(point);
                self.positive.constrain(&mut values[LEADING..]);
                values[LEADING + size..].iter_mut().for_each(|ln_ratio| *ln_ratio = ln_ratio.exp());
                let [x, y, z] = dipole(&values[LEADING..]);
                let (longitude, latitude) = angles([x, y, z]);
                let longitude = centre + (longitude - centre + 180.0).rem_euclid(360.0) - 180.0;
                values[..LEADING].copy_from_slice(&[
                    x,
                    y,
                    z,
                    x.hypot(y).hypot(z),
                    longitude,
                    latitude,
                ]);
            },
        );
        Ok(self.sampling.run(sampler)?)
    }

    fn sky(&self, likelihood: &dyn Likelihood, draws: &Draws) -> Result<Sky, Error> {
        let (free, volume) = (self.start().len(), self.positive.ln_volume());
        let evidence = bridge::ln_integral(
            draws.to_array().slice(s![.., .., ..free]),
            || self.target(likelihood),
            self.sampling.seed,
        )?;
        Ok(Sky {
            draws: draws.select(&draws.names()[free..])?,
            ln_bayes_factor: Estimate {
                ln: evidence.ln - volume.ln,
                error: evidence.error.hypot(volume.error),
            },
            size: self.positive.size,
        })
    }
}

impl Sky {
    pub fn posterior(self, prior: PriorLabel) -> Result<Posterior, Error> {
        let direction = self.direction()?;
        let only_dipole = self.size == 3;
        let draws = self.draws.with_supports(|name| match name {
            "amplitude" if only_dipole => Some(Interval::UNIT),
            "amplitude" | "ratio" => Some(Interval::POSITIVE),
            "latitude" => Some(Interval::new(-90.0, 90.0)),
            _ => None,
        });
        Ok(draws
            .posterior(prior)?
            .map_marginals(
                |name, marginal| {
                    if name == "longitude" { marginal.on_circle(360.0) } else { marginal }
                },
            )
            .with_detail("ln_bayes_factor", self.ln_bayes_factor.ln)
            .with_detail("ln_bayes_factor_error", self.ln_bayes_factor.error)
            .with_detail("direction", direction))
    }

    fn direction(&self) -> Result<Detail, Error> {
        let values = self.draws.to_array();
        let units: Vec<[f64; 3]> =
            values.rows().into_iter().map(|draw| [0, 1, 2].map(|i| draw[i] / draw[3])).collect();
        let (longitude, latitude) =
            angles([0, 1, 2].map(|i| units.iter().map(|unit| unit[i]).collect::<Moments>().mean()));
        let centre = bayes_core::harmonics::direction(longitude, latitude);
        let chord =
            |unit: &[f64; 3]| (0..3).map(|i| (unit[i] - centre[i]).powi(2)).sum::<f64>().sqrt();
        let distances =
            units.iter().map(|unit| 2.0 * (0.5 * chord(unit)).min(1.0).asin().to_degrees());
        let distance = Marginal::from_draws(distances.collect(), Interval::new(0.0, 180.0))?;
        let radii =
            [("radius_68", distance.quantile(0.68)), ("radius_95", distance.quantile(0.95))];
        Ok(Detail::record(
            [("longitude", longitude), ("latitude", latitude)].into_iter().chain(radii),
        ))
    }
}

/// The dipole, from coefficients that start with those of y, z and x.
fn dipole(coefficients: &[f64]) -> [f64; 3] {
    [2, 0, 1].map(|i| DIPOLE * coefficients[i])
}
