//! Sources over a background, against published values and laws that they must obey.

use bayes_core::{
    Detail, Univariate,
    dist::{Binomial, Poisson},
    random::stream,
};
use bayes_models::{
    Level, PriorChoice,
    sources::{Fraction, OnOff, TagRate},
};
use rand::RngExt;

use super::Checks;
use crate::Outcome;

/// On, off, 1/alpha and Z_PL, from table 1 of Cousins, Linnemann and Tucker (2008), NIM A 595, 480.
const PUBLISHED: [[f64; 4]; 4] = [
    [4.0, 5.0, 5.0, 1.95],
    [6.0, 18.78, 14.44, 2.82],
    [200.0, 10.0, 0.1, 2.38],
    [2_119_449.0, 23_650_096.0, 11.21, 6.40],
];

pub fn run(checks: &mut Checks) -> Outcome {
    for [on, off, tau, published] in PUBLISHED {
        let posterior = OnOff::new(on, off, tau.recip()).posterior()?;
        let ours = posterior
            .detail("significance")
            .and_then(|it| it.part("li_ma"))
            .and_then(Detail::number);
        checks.near(
            &format!("Li and Ma's significance of {on} on (Cousins et al. 2008)"),
            published,
            ours.unwrap_or(f64::NAN),
            0.006,
        );
    }
    every_size(checks)?;
    coverage(checks)?;
    calibration(checks)
}

/// The order of the priors at every size: flat favours large signals most.
fn every_size(checks: &mut Checks) -> Outcome {
    let (level, counts) = (Level::new(0.95)?, [0.0, 0.3, 1.0, 30.0, 250.0, 1e4, 1e6, 1e9]);
    for alpha in [1e-6, 0.01, 1.0, 300.0] {
        let mut ordered = true;
        for (on, off) in counts.iter().flat_map(|&on| counts.map(|off| (on, off))) {
            let limit = |prior| -> Outcome<f64> {
                let posterior = OnOff::new(on, off, alpha).prior(prior).posterior();
                Ok(posterior
                    .map_err(|error| format!("{on} on, {off} off: {error}"))?
                    .marginal("signal")?
                    .upper_limit(level))
            };
            let flat = limit(PriorChoice::Flat)? * (1.0 + 1e-5);
            ordered &=
                limit(PriorChoice::Reference)? < flat && limit(PriorChoice::Jeffreys)? < flat;
        }
        checks.holds(
            &format!("counts from 0 to 1e9, alpha {alpha}: the flat prior's limit is the highest"),
            ordered,
        );
    }
    Ok(())
}

fn coverage(checks: &mut Checks) -> Outcome {
    const EXPERIMENTS: u32 = 4000;
    let (level, mut rng) = (Level::new(0.9)?, stream(1, 0));
    for (signal, background, alpha) in [(20.0, 5.0, 0.25), (300.0, 1000.0, 1.0)] {
        let (on, off) = (Poisson::new(signal + background)?, Poisson::new(background / alpha)?);
        let mut covered = 0;
        for _ in 0..EXPERIMENTS {
            let posterior = OnOff::new(on.draw(&mut rng), off.draw(&mut rng), alpha).posterior()?;
            covered += u32::from(posterior.marginal("signal")?.central(level).contains(signal));
        }
        let share = f64::from(covered) / f64::from(EXPERIMENTS);
        checks.near(
            &format!("90% intervals cover a signal of {signal} over {background}"),
            0.9,
            share,
            0.02,
        );
    }
    Ok(())
}

/// With the truth drawn from a proper prior, its posterior probability integral is uniform.
fn calibration(checks: &mut Checks) -> Outcome {
    const EXPERIMENTS: u32 = 600;
    let mut rng = stream(2, 0);
    let mut inside = 0;
    for _ in 0..EXPERIMENTS {
        let (fraction, tag) =
            (rng.random::<f64>(), bayes_core::dist::Normal::new(0.7, 0.05)?.draw(&mut rng));
        let tagged = Binomial::new(1000.0, fraction * tag + (1.0 - fraction) * 0.1)?.draw(&mut rng);
        let model = Fraction::new(tagged, 1000.0, TagRate::Normal { mean: 0.7, sd: 0.05 }, 0.1)
            .prior(PriorChoice::Flat);
        inside += u32::from(
            (0.15..0.85).contains(&model.posterior()?.marginal("fraction")?.cdf(fraction)),
        );
    }
    checks.near(
        "70% intervals hold a fraction drawn from its prior",
        0.7,
        f64::from(inside) / f64::from(EXPERIMENTS),
        0.06,
    );
    Ok(())
}
