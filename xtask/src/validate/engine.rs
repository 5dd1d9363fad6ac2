//! The engine: its accuracy and its cost against closed forms, and the coverage of anchored priors.

use std::sync::atomic::{AtomicUsize, Ordering};

use bayes_core::{
    Level, Marginal, PriorLabel, Space,
    autodiff::Real,
    dist::Family,
    model::{self, Data, Design, Equations, Mass, Model, Outputs, Prior, Row, Term},
    random::stream,
    sufficient::Moments,
};
use bayes_models::{Sampling, engine::Fit};
use rayon::prelude::*;

use super::Checks;
use crate::Outcome;

pub fn run(checks: &mut Checks) -> Outcome {
    for (coefficients, rows, most) in [
        (1, 5, 12_000),
        (1, 30, 8000),
        (1, 1000, 3000),
        (1, 100_000, 3000),
        (10, 1000, 40_000),
        (30, 200, 60_000),
    ] {
        regression(checks, coefficients, rows, most)?;
    }
    for rows in [200, 5000] {
        seeds(checks, rows)?;
    }
    let steps = |from: f64, to: f64, count: u32| {
        (0..count).map(move |i| from + (to - from) * f64::from(i) / f64::from(count - 1))
    };
    let doses = Data::new().column("x", steps(95.0, 105.0, 10).collect::<Vec<_>>());
    coverage(checks, "a logistic curve far from x = 0", &Logistic, doses, &[-50.0, 0.5], 600)?;
    let energies = Data::new().column("x", steps(10.0, 50.0, 21).collect::<Vec<_>>());
    coverage(checks, "a turn-on curve", &TurnOn, energies, &[25.0, 3.0, 0.9], 200)
}

/// Orthogonal cosines with normal errors.
struct Cosines(usize);

impl Equations for Cosines {
    fn unknowns(&self) -> Space {
        Space::new().vector("b", self.0, bayes_core::Interval::REAL).positive("sd")
    }

    fn observations(&self) -> Vec<Term> {
        vec![Term::family("y", Family::Normal).given((0..self.0).map(|k| format!("x{k}")))]
    }

    fn outputs<T: Real>(&self, _: usize, row: Row, theta: &[T]) -> Outputs<T> {
        [(1..self.0).fold(theta[0] * row[1], |sum, k| sum + theta[k] * row[k + 1]), theta[self.0]]
            .into()
    }
}

/// The prior 1/sd, which counts how often it is evaluated.
#[derive(Default)]
struct Counting(AtomicUsize);

impl Prior for Counting {
    fn ln_density(&self, theta: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, model::Error> {
        self.0.fetch_add(1, Ordering::Relaxed);
        let last = theta.len() - 1;
        if let Some(gradient) = gradient {
            gradient.fill(0.0);
            gradient[last] = -1.0 / theta[last];
        }
        Ok(-theta[last].ln())
    }

    fn mass(&self) -> Mass {
        Mass::Improper
    }

    fn label(&self) -> PriorLabel {
        PriorLabel::improper("reference", "1/sd")
    }
}

/// Returns data for [`Cosines`], and the exact posterior of the first coefficient.
fn cosines(coefficients: usize, rows: usize) -> Outcome<(Data, Marginal)> {
    let (n, mut rng) = (rows as f64, stream(1, 0));
    let cosine =
        |k: usize, i: usize| (std::f64::consts::PI * k as f64 * (i as f64 + 0.5) / n).cos();
    let y: Vec<f64> = (0..rows).map(|_| Family::Normal.draw(&[1e5, 0.02], &mut rng)).collect();
    let (mut data, mean) = (Data::new().column("y", &y[..]), y.iter().sum::<f64>() / n);
    let mut squares: f64 = y.iter().map(|y| (y - mean).powi(2)).sum();
    for k in 0..coefficients {
        squares -= (0..rows).map(|i| (y[i] - mean) * cosine(k, i)).sum::<f64>().powi(2) * 2.0 / n;
        data = data.column(format!("x{k}"), (0..rows).map(|i| cosine(k, i)).collect::<Vec<_>>());
    }
    let freedom = n - coefficients as f64;
    let exact = Marginal::shared(Family::Student.distribution(&[
        freedom,
        mean,
        (squares / freedom / n).sqrt(),
    ])?);
    Ok((data, exact))
}

/// Samples one posterior with a hundred seeds: on few rows from the density itself, and on many from
/// its polynomial. The errors of the mean must be what the chains report, and the width unbiased.
fn seeds(checks: &mut Checks, rows: usize) -> Outcome {
    let (data, exact) = cosines(3, rows)?;
    let (mean, sd) = exact.mean().zip(exact.sd()).ok_or("no moments")?;
    let one = |seed: u64| {
        let fit = Fit::new(&Cosines(3), &data).sampling(Sampling { seed, ..Sampling::default() });
        let posterior = fit.posterior().ok()?;
        let ours = posterior.marginal("b[1]").ok()?;
        Some([(ours.mean()? - mean) / ours.convergence()?.mcse, ours.sd()? / sd])
    };
    let results: Vec<[f64; 2]> = (1..=100).into_par_iter().filter_map(one).collect();
    let [scores, widths] = [0, 1].map(|k| results.iter().map(|it| it[k]).collect::<Moments>());
    let what = |check: &str| format!("100 seeds, {rows} rows: {check}");
    checks.near(&what("results"), 100.0, results.len() as f64, 0.0);
    checks.near(&what("bias of the mean, in its errors"), 0.0, scores.mean(), 0.35);
    checks.near(&what("scatter of the mean, in its errors"), 1.0, scores.sd(), 0.25);
    checks.near(&what("width over the exact one"), 1.0, widths.mean(), 0.004);
    Ok(())
}

/// Holds the first coefficient to Student's law, and the evaluations to at `most`.
fn regression(checks: &mut Checks, coefficients: usize, rows: usize, most: u32) -> Outcome {
    let ((data, exact), prior) = (cosines(coefficients, rows)?, Counting::default());
    let posterior = bayes_models::fit(&Cosines(coefficients), &prior, data)?;
    let what = format!("{} parameters, {rows} rows", coefficients + 1);
    let ours = posterior.marginal("b[1]")?.cdf(exact.quantile(0.84));
    checks.near(
        &format!("{what}: a probability"),
        0.84,
        ours,
        if coefficients == 1 { 2.4e-6 } else { 0.02 },
    );
    checks.between(&format!("{what}: evaluations"), 1.0, most.into(), prior.0.into_inner() as f64);
    Ok(())
}

/// Five trials at each x. The parameters are so correlated that the prior must move them together.
struct Logistic;

impl Equations for Logistic {
    fn unknowns(&self) -> Space {
        Space::new().real("a").real("b")
    }

    fn observations(&self) -> Vec<Term> {
        vec![Term::family("k", Family::Binomial).linked().given(["x"])]
    }

    fn outputs<T: Real>(&self, _: usize, row: Row, theta: &[T]) -> Outputs<T> {
        [T::from(5.0), theta[0] + theta[1] * row[1]].into()
    }
}

/// Twenty trials at each x, with an efficiency that rises to a plateau.
struct TurnOn;

impl Equations for TurnOn {
    fn unknowns(&self) -> Space {
        Space::new().real("threshold").positive("width").bounded("plateau", 0.0, 1.0)
    }

    fn observations(&self) -> Vec<Term> {
        vec![Term::family("k", Family::Binomial).given(["x"])]
    }

    fn outputs<T: Real>(&self, _: usize, row: Row, theta: &[T]) -> Outputs<T> {
        [T::from(20.0), theta[2] * ((-theta[0] + row[1]) / theta[1]).logistic()].into()
    }
}

/// Requires central 95% intervals to cover within three standard errors, with the prior anchored afresh
/// in each experiment. One that fails counts as a miss.
fn coverage(
    checks: &mut Checks,
    what: &str,
    model: &dyn Model,
    data: Data,
    truth: &[f64],
    experiments: u32,
) -> Outcome {
    let (design, level) = (Design::new(model, data)?, Level::new(0.95)?);
    let experiment = |index: u32| -> Result<Vec<bool>, bayes_models::Error> {
        let data = design.simulate(truth, &mut stream(1, index.into()))?;
        let posterior = Fit::new(model, data)
            .sampling(Sampling { ess: 1000.0, ..Sampling::default() })
            .posterior()?;
        Ok(posterior
            .quantities()
            .zip(truth)
            .map(|((_, marginal), &x)| marginal.central(level).contains(x))
            .collect())
    };
    let hits: Vec<_> =
        (0..experiments).into_par_iter().filter_map(|index| experiment(index).ok()).collect();
    let count = f64::from(experiments);
    checks.between(
        &format!("{what}: share of fits that succeed"),
        0.99,
        1.0,
        hits.len() as f64 / count,
    );
    for (j, name) in design.space().names().iter().enumerate() {
        let share = hits.iter().filter(|hit| hit[j]).count() as f64 / count;
        checks.near(
            &format!("{what}: coverage of {name}"),
            0.95,
            share,
            3.0 * (0.95 * 0.05 / count).sqrt(),
        );
    }
    Ok(())
}
