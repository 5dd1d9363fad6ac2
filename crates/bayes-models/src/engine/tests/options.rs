//! Sampling, derived priors, conditions, predictions and checkpoints.

use std::sync::Arc;

use bayes_core::{Level, Method};

use super::*;
use crate::{Sampling, engine::Algorithm};

fn brief() -> Sampling {
    Sampling { ess: 1000.0, ..Sampling::default() }
}

#[test]
fn both_samplers_agree_with_the_closed_form_and_deny_its_missing_moments() {
    let (model, data) = (normal(), sample(Family::Normal, &[1e5, 1e-3], 12));
    let (prior, (mean, squares)) = (power_prior(&model, &[("sd", -1.0)]), mean_and_squares(&data));
    let exact = law(Family::Student, &[11.0, mean, (squares / 132.0).sqrt()]);
    for algorithm in [Algorithm::Nuts, Algorithm::Metropolis] {
        let fit = Fit::new(&model, &data).prior(&prior).algorithm(algorithm).sampling(brief());
        let posterior = fit
            .derived("inverse", move |theta| 1.0 / (theta[0] - mean - 1e-4))
            .derived("sixth", |theta| theta[1].powi(6))
            .posterior()
            .unwrap();
        let get = |name: &str| posterior.marginal(name).unwrap();
        assert_eq!(posterior.method(), Method::Mcmc);
        assert!(
            (get("mean").mean().unwrap() - mean).abs()
                < 4.0 * get("mean").convergence().unwrap().mcse
        );
        assert!((get("mean").cdf(exact.quantile(0.9)) - 0.9).abs() < 0.035);
        assert_eq!(
            (get("inverse").mean(), get("sixth").mean().is_some(), get("sixth").sd()),
            (None, true, None)
        );
    }
}

#[test]
fn the_anchored_prior_of_a_signal_over_a_background_is_found() {
    let model = model!(
        Space::new().positive("signal").positive("background"),
        Term::family("y", Family::Poisson).given(["on"]),
        |row, theta| [theta[0] * row[1] + theta[1] * (1.0 - 0.75 * row[1])]
    );
    let fit = |counts: [f64; 2]| {
        Fit::new(&model, Data::new().column("on", [1.0, 0.0]).column("y", counts))
            .posterior()
            .unwrap()
    };
    let posterior = fit([9.0, 12.0]);
    let anchor =
        |name: &str| posterior.detail("anchor").unwrap().part(name).unwrap().number().unwrap();
    assert!(
        (anchor("signal") - 6.920).abs() < 2e-3 && (anchor("background") - 12.064).abs() < 2e-3
    );
    for (counts, limit) in [
        ([9.0, 12.0], 12.126),
        ([0.0, 0.0], 2.189),
        ([0.0, 20.0], 2.800),
        ([2.0, 50.0], 3.415),
        ([200.0, 100.0], 199.56),
    ] {
        let ours = fit(counts).marginal("signal").unwrap().upper_limit(Level::new(0.95).unwrap());
        assert!((ours / limit - 1.0).abs() < 4e-4, "{counts:?}: {ours}");
    }
}

#[test]
fn a_known_spread_leaves_a_normal_mean() {
    let model = normal();
    let fit = Fit::new(&model, [1.0, 2.0, 4.0, 5.0]);
    let posterior = fit
        .clone()
        .given("sd", 3.0)
        .derived("sum", |theta| theta[0] + theta[1])
        .posterior()
        .unwrap();
    assert_same(posterior.marginal("sum").unwrap(), &law(Family::Normal, &[6.0, 1.5]));
    assert!(posterior.marginal("sd").is_err());
    assert!(
        fit.clone().given("sd", -1.0).posterior().is_err()
            && fit.derived("sd", |_| 0.0).posterior().is_err()
    );
}

#[test]
fn the_next_count_is_negative_binomial() {
    let model = model!(
        Space::new().positive("rate"),
        Term::family("y", Family::Poisson).given(["hours"]),
        |row, theta| [theta[0] * row[1]]
    );
    let fit = Fit::shared(
        Arc::new(model),
        Data::new().column("hours", [1.0, 3.0]).column("y", [2.0, 7.0]),
    );
    assert!(
        matches!(fit.clone().predict([]).posterior(), Err(Error::Input(text)) if text.contains("hours"))
    );
    let posterior = fit.predict([("hours".into(), 2.0)]).posterior().unwrap();
    let next = posterior.marginal("next").unwrap();
    assert!(
        (next.pdf(0.0) / (4.0_f64 / 6.0).powf(9.5) - 1.0).abs() < 1e-6
            && (next.mean().unwrap() - 4.75).abs() < 1e-6
    );
    let draws = posterior.draws(8000, 1).unwrap();
    assert!((draws.index_axis(ndarray::Axis(2), 1).mean().unwrap() - 4.75).abs() < 0.12);
}

#[test]
fn a_check_exposes_an_outlier() {
    let mut data = sample(Family::Normal, &[0.0, 1.0], 60);
    data[0] = 12.0;
    let checks = Fit::shared(Arc::new(normal()), data).posterior().unwrap().checks(1).unwrap();
    assert!(checks[1].probability < 0.002 && (checks[2].probability - 0.5).abs() < 0.04);
}

#[test]
fn a_run_resumes_from_its_own_checkpoint_and_from_no_other() {
    let (model, folder) = (normal(), tempfile::tempdir().unwrap());
    let (prior, path) = (power_prior(&model, &[("sd", -1.0)]), folder.path().join("run.json"));
    let data = sample(Family::Normal, &[0.0, 1.0], 30);
    let fit = |data: &[f64], sampling: Sampling| {
        Fit::new(&model, data).prior(&prior).algorithm(Algorithm::Nuts).sampling(sampling)
    };
    let kill = |progress: bayes_mcmc::Progress| {
        assert!(progress.warming_up || progress.draws < 900, "killed")
    };
    let killed =
        fit(&data, Sampling { progress: Some(Arc::new(kill)), ..brief() }).checkpoint(&path);
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| killed.posterior())).is_err()
            && path.exists()
    );

    let resumed = fit(&data, brief()).checkpoint(&path).posterior().unwrap();
    assert_eq!(resumed.chains(), fit(&data, brief()).posterior().unwrap().chains());
    let error = fit(&data[1..], brief()).checkpoint(&path).posterior().unwrap_err();
    assert!(error.to_string().contains("another model"), "{error}");
}

#[test]
fn a_lone_parameter_keeps_its_derived_prior_for_plots() {
    let model = model!(
        Space::new().positive("rate"),
        Term::family("t", Family::Exponential),
        |_, theta| [theta[0]]
    );
    let posterior = Fit::new(&model, [0.3, 1.1, 0.6].to_vec()).posterior().unwrap();
    let curve = |rate| posterior.prior().curve(rate).unwrap();
    assert!((curve(0.5) - curve(3.0) - 6.0_f64.ln()).abs() < 0.01);
    assert!(curve(1e3).is_nan() && curve(1e-9).is_nan());
}
