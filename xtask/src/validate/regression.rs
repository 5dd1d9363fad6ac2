//! Regression, against published values, exact answers and simulated coverage.

use bayes_core::{Detail, Univariate, dist::Normal, random::stream};
use bayes_models::{
    Level, Sampling,
    regression::{Errors, Form, Regression},
};

use super::Checks;
use crate::Outcome;

pub fn run(checks: &mut Checks) -> Outcome {
    pearson_york(checks)?;
    long_stream(checks)?;
    coverage(checks)
}

/// Pearson's (1901) points with York's (1966) weights, whose least χ² is 11.866.
fn pearson_york(checks: &mut Checks) -> Outcome {
    let x = [0.0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4];
    let y = [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5];
    let x_weights = [1000.0_f64, 1000.0, 500.0, 800.0, 200.0, 80.0, 60.0, 20.0, 1.8, 1.0];
    let y_weights = [1.0_f64, 1.8, 4.0, 8.0, 20.0, 20.0, 70.0, 70.0, 100.0, 500.0];
    let rows = (0..10).map(|i| [x[i], y[i], y_weights[i].powf(-0.5), x_weights[i].powf(-0.5)]);
    let posterior =
        Regression::from_rows(Form::new(["x"]).errors(Errors::Both).scatter(false), rows)?
            .posterior()?;
    let ours = posterior.detail("chi2").and_then(Detail::number).unwrap_or(f64::NAN);
    checks.near("Pearson and York: least χ²", 11.866, ours, 0.0005);
    checks.near("Pearson and York: slope", -0.4805, posterior.marginal("slope[x]")?.mode(), 0.005);
    Ok(())
}

/// Ten million sorted rows on a polynomial of degree 10, over the range of NIST's Filip. Each x comes
/// twice, above the curve and as far below, so least squares must return the curve itself.
fn long_stream(checks: &mut Checks) -> Outcome {
    const PAIRS: u32 = 5_000_000;
    let rows = (0..PAIRS).flat_map(|i| {
        let x = -9.0 + 6.0 * f64::from(i) / f64::from(PAIRS);
        [0.01, -0.01].map(|miss| [x, ((x + 6.0) / 3.0).powi(10) + miss])
    });
    let posterior = Regression::from_rows(Form::new(["x"]).degree(10), rows)?.posterior()?;
    for (name, exact) in [
        ("intercept", 1024.0),
        ("slope[x^5]", 252.0 * 32.0 / 243.0),
        ("slope[x^10]", 3.0_f64.powi(-10)),
    ] {
        checks.relative(
            &format!("degree 10 on 1e7 sorted rows: {name}"),
            exact,
            posterior.marginal(name)?.median(),
            1e-9,
        );
    }
    checks.relative(
        "degree 10 on 1e7 sorted rows: sd",
        0.01,
        posterior.marginal("sd")?.median(),
        1e-6,
    );
    Ok(())
}

fn coverage(checks: &mut Checks) -> Outcome {
    const EXPERIMENTS: u32 = 250;
    let (level, standard) = (Level::new(0.9)?, Normal::new(0.0, 1.0)?);
    for (what, errors, scatter) in [
        ("errors in y and scatter", Errors::Y, 0.5),
        ("errors in both", Errors::Both, 0.0),
        ("errors in both and scatter", Errors::Both, 0.5),
    ] {
        let mut covered = 0;
        for seed in 0..EXPERIMENTS.into() {
            let mut rng = stream(seed, 0);
            let rows = (0..50).map(|i| {
                let [x, a, b, c] = [(); 4].map(|()| standard.draw(&mut rng));
                let y_error = 0.3 + 0.1 * f64::from(i % 5);
                let x_error =
                    if errors == Errors::Both { 0.3 + 0.1 * f64::from(i % 4) } else { 0.0 };
                [x + x_error * a, 1.0 + 2.0 * x + y_error * b + scatter * c, y_error, x_error]
                    [..2 + errors as usize]
                    .to_vec()
            });
            let regression = Regression::from_rows(
                Form::new(["x"]).errors(errors).scatter(scatter > 0.0),
                rows,
            )?;
            let posterior =
                regression.sampling(Sampling { ess: 500.0, seed, progress: None }).posterior()?;
            covered += u32::from(posterior.marginal("slope[x]")?.central(level).contains(2.0));
        }
        checks.near(
            &format!("90% intervals cover the slope, with {what}"),
            0.9,
            f64::from(covered) / f64::from(EXPERIMENTS),
            0.06,
        );
    }
    Ok(())
}
