//! Sampling the coefficients, and what is reported of them.

use bayes_core::{
    Detail, Interval, Marginal, Posterior, PriorLabel,
    harmonics::{Harmonics, angles},
    sufficient::Moments,
    target,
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
const LEADING: usize = 6;
/// Draws from each chain of the run that finds roughly where the dipole points.
const PILOT: usize = 100;
/// Two likelihoods agree if their logarithms differ by under this, at this many draws.
const AGREEMENT: (f64, usize) = (0.005, 24);

pub(super) struct Fit {
    /// The reported quantities.
    draws: Draws,
    size: usize,
    ln_bayes_factor: Estimate,
}

impl Fit {
    pub fn new(
        harmonics: &Harmonics,
        positive: &Positive,
        likelihood: &dyn Likelihood,
        sampling: &Sampling,
    ) -> Result<Self, Error> {
        let (size, start) =
            (positive.size, [vec![0.0; positive.size], likelihood.extras()].concat());
        let density =
            positive.pull_back(|parameters, gradient| likelihood.ln_ratio(parameters, gradient));
        let sampler = || {
            Sampler::new(target::with_gradient(start.len(), density.clone()))
                .start(&start)
                .scouts(0)
                .seed(sampling.seed)
        };

        // Longitudes are cut where the posterior is thinnest, opposite the mean direction.
        let pilot = sampler().sample(PILOT)?.to_array();
        let centre = angles(dipole(&[0, 1, 2].map(|i| pilot.slice(s![.., .., i]).sum()))).0;

        let mut names =
            ["dipole[x]", "dipole[y]", "dipole[z]", "amplitude", "longitude", "latitude"]
                .map(String::from)
                .to_vec();
        names.extend(harmonics.labels().skip(1).map(|(l, m)| format!("a[{l},{m}]")));
        names.extend((start.len() > size).then(|| "ratio".into()));
        let both = sampler().derived(names.clone(), |point, _, values| {
            values[LEADING..].copy_from_slice(point);
            positive.constrain(&mut values[LEADING..]);
            values[LEADING + size..].iter_mut().for_each(|ln_ratio| *ln_ratio = ln_ratio.exp());
            let [x, y, z] = dipole(&values[LEADING..]);
            let (longitude, latitude) = angles([x, y, z]);
            let longitude = centre + (longitude - centre + 180.0).rem_euclid(360.0) - 180.0;
            values[..LEADING].copy_from_slice(&[x, y, z, x.hypot(y).hypot(z), longitude, latitude]);
        });
        let both = both.ess(sampling.ess).progress(sampling.reporter()).run()?.to_array();

        let evidence = bridge::ln_integral(
            both.slice(s![.., .., ..start.len()]),
            || target::with_gradient(start.len(), density.clone()),
            sampling.seed,
        )?;
        let volume = ln_volume(positive, sampling)?;
        Ok(Self {
            draws: Draws::new(names, both.slice(s![.., .., start.len()..]))?,
            ln_bayes_factor: Estimate {
                ln: evidence.ln - volume.ln,
                error: evidence.error.hypot(volume.error),
            },
            size,
        })
    }

    /// Tells whether the likelihood that was `used` is as good as the `exact` one, where the draws are.
    pub fn agree(&self, used: &dyn Likelihood, exact: &dyn Likelihood) -> bool {
        let (chain, mut gradient) = (self.draws.chain(0), vec![0.0; self.size]);
        (0..AGREEMENT.1).all(|i| {
            let coefficients = chain.slice(s![i * chain.nrows() / AGREEMENT.1, LEADING..]).to_vec();
            (used.ln_ratio(&coefficients, &mut gradient)
                - exact.ln_ratio(&coefficients, &mut gradient))
            .abs()
                < AGREEMENT.0
        })
    }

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

/// The volume over which the prior is spread, which is the evidence of no data.
fn ln_volume(positive: &Positive, sampling: &Sampling) -> Result<Estimate, Error> {
    if let Some(ln) = positive.ln_volume() {
        return Ok(Estimate { ln, error: 0.0 });
    }
    let flat = positive.pull_back(|_, gradient| {
        gradient.fill(0.0);
        0.0
    });
    let flat = target::with_gradient(positive.size, flat);
    let draws = Sampler::new(flat.clone()).scouts(0).seed(sampling.seed).ess(sampling.ess).run()?;
    bridge::ln_integral(draws.to_array().view(), || flat.clone(), sampling.seed)
}
