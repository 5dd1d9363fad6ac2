//! Unfolding, on simulated experiments: its coverage, and its error beside D'Agostini's (1995) iteration.

use std::process::Command;

use bayes_core::{Level, dist::Family, random::stream, special::normal_cdf, sufficient::Moments};
use bayes_models::{
    Sampling,
    unfolding::{Response, Smoothing, Unfolding},
};
use rayon::prelude::*;

use super::Checks;
use crate::{Outcome, workspace};

const BINS: usize = 20;
const OBSERVED_BINS: usize = 28;
/// In true bins.
const RESOLUTION: f64 = 0.6;
const EFFICIENCY: f64 = 0.8;
const EXPERIMENTS: u64 = 200;
const MOST_ITERATIONS: usize = 100;
const BUMP_BIN: usize = 9;

pub struct Spectrum {
    edges: Vec<f64>,
    truth: Vec<f64>,
}

pub fn run(checks: &mut Checks) -> Outcome {
    for (name, spectrum) in [("a broken power law", protons()), ("a bump", bump())] {
        let (covered, _) = unfold(&spectrum, Smoothing::None)?;
        checks.between(
            &format!("{name}: coverage of 68% intervals, without smoothing"),
            0.62,
            0.74,
            mean(&covered),
        );
        let (covered, error) = unfold(&spectrum, Smoothing::Inferred)?;
        checks.between(&format!("{name}: the same with smoothing"), 0.6, 1.0, mean(&covered));
        if name == "a bump" {
            checks.between("a bump: the same in its highest bin", 0.5, 1.0, covered[BUMP_BIN]);
        } else {
            let what =
                "a broken power law: mean squared relative error, over that of the best iteration";
            checks.between(what, 0.0, 0.5, error / least_error_by_iteration(&spectrum)?);
        }
    }
    Ok(())
}

/// Shows that the iteration here is PyUnfold's.
pub fn pyunfold(checks: &mut Checks) -> Outcome {
    let (counts, steps) = (observe(&protons(), 0)?, 10);
    let mut python = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()));
    python
        .arg(workspace::root().join("reference/dagostini.py"))
        .arg(serde_json::json!([counts, rows(), steps]).to_string());
    let printed = python.output()?;
    if !printed.status.success() {
        return Err(format!(
            "PyUnfold failed; `pip install pyunfold`, or set PYTHON: {}",
            String::from_utf8_lossy(&printed.stderr)
        )
        .into());
    }
    let theirs: Vec<f64> = serde_json::from_slice(&printed.stdout)?;
    for (bin, (theirs, ours)) in theirs.into_iter().zip(&iterate(&counts)?[steps - 1]).enumerate() {
        checks.relative(&format!("bin {} after {steps} iterations", bin + 1), theirs, *ours, 1e-9);
    }
    Ok(())
}

/// The shape that AMS fitted to cosmic-ray protons from 45 to 1800 GV (PRL 114, 171103).
pub fn protons() -> Spectrum {
    let rigidity = |place: f64| 45.0 * 40.0_f64.powf(place / BINS as f64);
    let per_log = |place| {
        (rigidity(place) / 45.0).powf(-1.849)
            * (1.0 + (rigidity(place) / 336.0).powf(0.133 / 0.024)).powf(0.024)
    };
    spectrum(rigidity, |place| 6e4 * per_log(place))
}

/// A peak as high as the exponential under it.
fn bump() -> Spectrum {
    let peak = |place: f64| (-0.5 * ((place - BUMP_BIN as f64 - 0.5) / 1.5).powi(2)).exp();
    spectrum(|place| place, |place| 1e4 * (-place / 6.0).exp() * (1.0 + peak(place)))
}

/// Takes the axis and the density as functions of a place that counts bins.
fn spectrum(axis: impl Fn(f64) -> f64, density: impl Fn(f64) -> f64) -> Spectrum {
    let content = |bin: usize| {
        (0..20).map(|i| density(bin as f64 + (f64::from(i) + 0.5) / 20.0)).sum::<f64>() / 20.0
    };
    Spectrum {
        edges: (0..=BINS).map(|edge| axis(edge as f64)).collect(),
        truth: (0..BINS).map(content).collect(),
    }
}

fn rows() -> Vec<Vec<f64>> {
    let below = |edge: usize, bin: usize| {
        normal_cdf(((edge * BINS) as f64 / OBSERVED_BINS as f64 - bin as f64 - 0.5) / RESOLUTION)
    };
    (0..OBSERVED_BINS)
        .map(|i| (0..BINS).map(|j| EFFICIENCY * (below(i + 1, j) - below(i, j))).collect())
        .collect()
}

fn observe(spectrum: &Spectrum, experiment: u64) -> Outcome<Vec<f64>> {
    let mut rng = stream(8, experiment);
    Ok(Response::from_rows(&rows())?
        .fold(&spectrum.truth)
        .into_iter()
        .map(|mean| Family::Poisson.draw(&[mean], &mut rng))
        .collect())
}

pub fn experiment(spectrum: &Spectrum, number: u64) -> Outcome<Unfolding> {
    Ok(Unfolding::new(observe(spectrum, number)?, Response::from_rows(&rows())?)
        .edges(spectrum.edges.clone()))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().copied().collect::<Moments>().mean()
}

fn squared_error(estimates: &[f64], truth: &[f64]) -> f64 {
    mean(
        &estimates
            .iter()
            .zip(truth)
            .map(|(estimate, truth)| (estimate / truth - 1.0).powi(2))
            .collect::<Vec<_>>(),
    )
}

/// Each bin's coverage, and the mean squared relative error of the medians.
fn unfold(spectrum: &Spectrum, smoothing: Smoothing) -> Outcome<(Vec<f64>, f64)> {
    let level = Level::from_sigmas(1.0)?;
    let measure = |seed: u64| {
        let posterior = experiment(spectrum, seed)?
            .smoothing(smoothing)
            .sampling(Sampling { ess: 500.0, seed, progress: None })
            .posterior()?;
        let bins = || posterior.quantities().map(|(_, marginal)| marginal).zip(&spectrum.truth);
        let medians: Vec<f64> = bins().map(|(marginal, _)| marginal.median()).collect();
        let held: Vec<f64> = bins()
            .map(|(marginal, &truth)| f64::from(marginal.central(level).contains(truth)))
            .collect();
        Ok((held, squared_error(&medians, &spectrum.truth)))
    };
    let results: Vec<(Vec<f64>, f64)> =
        (0..EXPERIMENTS).into_par_iter().map(measure).collect::<Outcome<_>>()?;
    let (held, errors): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    Ok((
        (0..BINS).map(|bin| mean(&held.iter().map(|held| held[bin]).collect::<Vec<_>>())).collect(),
        mean(&errors),
    ))
}

/// The estimate after each iteration, from a flat start.
fn iterate(counts: &[f64]) -> Outcome<Vec<Vec<f64>>> {
    let (rows, response) = (rows(), Response::from_rows(&rows())?);
    let step = |truth: &Vec<f64>| {
        let expected = response.fold(truth);
        let sum = |j: usize, weight: &dyn Fn(usize) -> f64| {
            (0..OBSERVED_BINS).map(|i| rows[i][j] * weight(i)).sum::<f64>()
        };
        Some(
            (0..BINS)
                .map(|j| truth[j] * sum(j, &|i| counts[i] / expected[i]) / sum(j, &|_| 1.0))
                .collect(),
        )
    };
    Ok(std::iter::successors(Some(vec![1.0; BINS]), step).skip(1).take(MOST_ITERATIONS).collect())
}

fn least_error_by_iteration(spectrum: &Spectrum) -> Outcome<f64> {
    let mut errors = [0.0; MOST_ITERATIONS];
    for experiment in 0..EXPERIMENTS {
        for (error, estimates) in errors.iter_mut().zip(iterate(&observe(spectrum, experiment)?)?) {
            *error += squared_error(&estimates, &spectrum.truth) / EXPERIMENTS as f64;
        }
    }
    Ok(errors.into_iter().fold(f64::INFINITY, f64::min))
}
