//! Simulated skies: the multipoles are recovered, with intervals that cover.

use bayes_core::{
    Detail, Level,
    harmonics::{Harmonics, direction},
    random::Stream,
};
use bayes_models::{
    Sampling,
    anisotropy::{Anisotropy, Exposure, brightness},
    coverage::Study,
};
use rand::{Rng, RngExt};

use super::Checks;
use crate::Outcome;

const EVENTS: usize = 2000;
pub const DIPOLE: &[f64] = &[0.2, -0.15, 0.3];
const QUADRUPOLE: &[f64] = &[0.1, -0.15, 0.0, 0.2, 0.0, 0.3, -0.1, 0.0];

pub fn run(checks: &mut Checks) -> Outcome {
    // Like that of an array in the southern hemisphere.
    let southern = Exposure::by_latitude([(-90.0, 1.0), (-30.0, 0.7), (45.0, 0.0)])?;
    for (sky, exposure) in [("the whole sky", Exposure::uniform()), ("part of the sky", southern)] {
        for (name, coefficients, experiments) in
            [("a dipole", DIPOLE, 200), ("a quadrupole", QUADRUPOLE, 60)]
        {
            let order = coefficients.len().isqrt();
            let names =
                Harmonics::up_to(order).labels().skip(1).map(|(l, m)| format!("a[{l},{m}]"));
            let study =
                Study::new(names.zip(coefficients.iter().copied())).experiments(experiments);
            let coverage =
                study.levels(&[Level::from_sigmas(1.0)?, Level::new(0.95)?]).run(|rng| {
                    let sampling = Sampling { ess: 500.0, seed: rng.next_u64(), progress: None };
                    Anisotropy::from_events(
                        observe(coefficients, &exposure, rng),
                        exposure.clone(),
                    )?
                    .order(order)
                    .sampling(sampling)
                    .posterior()
                })?;
            checks.near(&format!("{name} on {sky}: failed fits"), 0.0, coverage.failed as f64, 0.0);
            for at in 0..2 {
                let level = coverage.quantities[0].1[at].level;
                let covered =
                    coverage.quantities.iter().map(|(_, rates)| rates[at].central).sum::<f64>()
                        / coefficients.len() as f64;
                // Partial exposure ties the coefficients together, so they count as half as many.
                let error = (2.0 * level * (1.0 - level)
                    / (experiments * coefficients.len()) as f64)
                    .sqrt();
                checks.near(
                    &format!("{name} on {sky}: coverage of the coefficients"),
                    level,
                    covered,
                    3.0 * error,
                );
            }
        }
    }
    volumes(checks)
}

/// The prior's mean brightness is 1 everywhere, so one event has a Bayes factor of 1 if the stored
/// volume that the prior is spread over is right.
fn volumes(checks: &mut Checks) -> Outcome {
    for order in 1..=4 {
        let posterior = Anisotropy::from_events([(200.0, -40.0)], Exposure::uniform())?
            .order(order)
            .posterior()?;
        let [ln, error] = ["ln_bayes_factor", "ln_bayes_factor_error"]
            .map(|name| posterior.detail(name).and_then(Detail::number).unwrap_or(f64::NAN));
        checks.near(&format!("one event, to order {order}: ln Bayes factor"), 0.0, ln, 3.5 * error);
    }
    Ok(())
}

/// Draws events by rejection, for a brightness under 2 and an exposure of at most 1.
pub fn observe(coefficients: &[f64], exposure: &Exposure, rng: &mut Stream) -> Vec<(f64, f64)> {
    let trial = |_| {
        let (longitude, latitude) =
            (rng.random_range(0.0..360.0), rng.random_range(-1.0..1.0_f64).asin().to_degrees());
        let density = brightness(coefficients, direction(longitude, latitude))
            * exposure.at(longitude, latitude);
        (2.0 * rng.random::<f64>() < density).then_some((longitude, latitude))
    };
    (0..100 * EVENTS).filter_map(trial).take(EVENTS).collect()
}
