//! Each sampled analysis under many seeds: none is refused, and its Monte Carlo errors are its real scatter.

use bayes_core::{
    Detail, Posterior, Univariate, dist::Normal, random::stream, sufficient::Moments,
};
use bayes_models::{
    Error, Sampling,
    anisotropy::{Anisotropy, Exposure},
    groups::Groups,
    hierarchical::{BinomialBeta, TwoStage},
    regression::{Errors, Form, Regression},
    unfolding::Smoothing,
};
use rayon::prelude::*;

use super::{Checks, anisotropy, unfolding};
use crate::Outcome;

const SEEDS: u64 = 100;

pub fn run(checks: &mut Checks) -> Outcome {
    let (standard, mut rng) = (Normal::new(0.0, 1.0)?, stream(1, 0));
    let mut normal = || standard.draw(&mut rng);

    let groups = Groups::new(
        (0..10).map(|j| (j.to_string(), (0..5).map(|_| 0.1 * f64::from(j) + normal()).collect())),
    )
    .gibbs(true);
    study(checks, "groups", |it| groups.clone().sampling(it).posterior());
    let groups = groups.between_prior("cauchy(0, 1)".parse()?);
    study(checks, "groups, stated prior", |it| groups.clone().sampling(it).posterior());

    let detectors = BinomialBeta::new([(41.0, 50.0), (88.0, 100.0), (3.0, 3.0), (160.0, 200.0)]);
    study(checks, "two stages", |it| TwoStage::new(detectors.clone()).sampling(it).posterior());

    let row = |_| {
        let x = normal();
        [x + 0.4 * normal(), 1.0 + 2.0 * x + 0.6 * normal(), 0.5, 0.4]
    };
    let line = Regression::from_rows(Form::new(["x"]).errors(Errors::Both), (0..25).map(row))?;
    study(checks, "regress", |it| line.clone().sampling(it).posterior());

    let spectrum = unfolding::experiment(&unfolding::protons(), 0)?;
    for (name, smoothing) in [("unfold", Smoothing::None), ("unfold, smooth", Smoothing::Inferred)]
    {
        study(checks, name, |it| spectrum.clone().smoothing(smoothing).sampling(it).posterior());
    }

    let events = anisotropy::observe(anisotropy::DIPOLE, &Exposure::uniform(), &mut stream(2, 0));
    let sky = Anisotropy::from_events(events, Exposure::uniform())?;
    study(checks, "anisotropy", |it| sky.clone().sampling(it).posterior());
    Ok(())
}

fn study(
    checks: &mut Checks,
    name: &str,
    analyse: impl Fn(Sampling) -> Result<Posterior, Error> + Sync,
) {
    let run = |seed| {
        analyse(Sampling { ess: 1000.0, seed, progress: None }).ok().map(|it| estimates(&it))
    };
    let runs: Vec<Vec<[f64; 2]>> = (0..SEEDS).into_par_iter().filter_map(run).collect();
    checks.near(&format!("{name}: seeds refused"), 0.0, SEEDS as f64 - runs.len() as f64, 0.0);
    let ratio = |at: usize| {
        let scatter = runs.iter().map(|run| run[at][0]).collect::<Moments>().sd();
        scatter / runs.iter().map(|run| run[at][1].powi(2)).collect::<Moments>().mean().sqrt()
    };
    // Each ratio has a standard error of 0.07.
    let ratios: Moments = (0..runs.first().map_or(0, Vec::len)).map(ratio).collect();
    checks.between(
        &format!("{name}: scatter over quoted error, on average"),
        0.8,
        1.15,
        ratios.mean(),
    );
    checks.between(&format!("{name}: the same at most"), 0.8, 1.3, ratios.max());
}

/// Each mean that has a variance, and any Bayes factor, with its Monte Carlo error.
fn estimates(posterior: &Posterior) -> Vec<[f64; 2]> {
    let means = posterior
        .quantities()
        .filter_map(|(_, it)| Some([it.sd().and(it.mean())?, it.convergence()?.mcse]));
    let detail = |name| posterior.detail(name).and_then(Detail::number);
    means
        .chain(detail("ln_bayes_factor").zip(detail("ln_bayes_factor_error")).map(<[f64; 2]>::from))
        .collect()
}
