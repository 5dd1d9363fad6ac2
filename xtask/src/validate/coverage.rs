//! How often the default central 95% intervals of each analysis hold the truth.

use bayes_core::{
    Level, Posterior,
    dist::Family,
    model::{Data, Design},
    random::Stream,
};
use bayes_formula::ModelFile;
use bayes_models::{
    Error,
    counts::{Categories, Efficiency, Rate, Ratio},
    coverage::{Simulation, Study},
    groups::Groups,
    regression::{self, Errors, Regression},
    samples::{Comparison, Correlation, Fit, GammaInterest, Pairs, Population, Sample},
    sources::{Charge, Fraction, OnOff},
};
use bayes_priors::Recipe;

use super::Checks;
use crate::Outcome;

const LEVEL: f64 = 0.95;

/// What theory says of the coverage, with the number of experiments that tests it.
#[derive(Clone, Copy)]
enum Theory {
    Exact(usize),
    /// It need only be no worse than this.
    Approximate(usize),
}
use Theory::{Approximate, Exact};
const WORST: f64 = 0.92;

fn measure(
    checks: &mut Checks,
    what: &str,
    truth: &[(&str, f64)],
    theory: Theory,
    experiment: impl Fn(&mut Stream) -> Result<Posterior, Error> + Sync,
) -> Outcome {
    let (Exact(experiments) | Approximate(experiments)) = theory;
    let coverage = Study::new(truth.iter().copied())
        .levels(&[Level::new(LEVEL)?])
        .experiments(experiments)
        .run(experiment)?;
    if let Some(first) = coverage.failures.first() {
        checks.between(
            &format!("{what}: failed fits, such as `{}`", first.cause),
            0.0,
            0.01 * experiments as f64,
            coverage.failed as f64,
        );
    }
    let error = (LEVEL * (1.0 - LEVEL) / experiments as f64).sqrt();
    for (name, rates) in &coverage.quantities {
        let what = format!("{what}: {name}, in {experiments} experiments");
        match theory {
            Exact(_) => checks.near(&what, LEVEL, rates[0].central, 3.5 * error),
            Approximate(_) => checks.between(&what, WORST - 2.0 * error, 1.0, rates[0].central),
        }
    }
    Ok(())
}

fn poisson(mean: f64, rng: &mut Stream) -> f64 {
    Family::Poisson.draw(&[mean], rng)
}

fn normal(mean: f64, sd: f64, rng: &mut Stream) -> f64 {
    Family::Normal.draw(&[mean, sd], rng)
}

pub fn run(checks: &mut Checks) -> Outcome {
    counts(checks)?;
    fits(checks)?;
    comparisons(checks)?;
    regressions(checks)?;
    peak(checks)
}

fn counts(checks: &mut Checks) -> Outcome {
    let (many, some) = (Approximate(10_000), Approximate(2000));
    let binomial = |n: f64, p: f64, rng: &mut Stream| Family::Binomial.draw(&[n, p], rng);
    measure(checks, "efficiency of 40", &[("efficiency", 0.85)], many, |rng| {
        Efficiency::new(binomial(40.0, 0.85, rng), 40.0).posterior()
    })?;
    measure(checks, "rate", &[("rate", 6.0)], many, |rng| {
        Rate::new(poisson(6.0, rng)).posterior()
    })?;
    measure(checks, "rate over 3", &[("rate", 6.0)], many, |rng| {
        Rate::new(poisson(9.0, rng)).background(3.0).posterior()
    })?;
    measure(checks, "rate over 3 ± 1", &[("rate", 6.0)], some, |rng| {
        let background = Family::Gamma.draw(&[9.0, 3.0], rng);
        Rate::new(poisson(6.0 + background, rng)).background(3.0).background_sd(1.0).posterior()
    })?;
    measure(checks, "ratio of 12 to 8", &[("ratio", 1.5)], many, |rng| {
        Ratio::new(poisson(12.0, rng), poisson(8.0, rng)).posterior()
    })?;
    measure(checks, "onoff, alpha 1/4", &[("signal", 6.0), ("background", 3.0)], some, |rng| {
        OnOff::new(poisson(9.0, rng), poisson(12.0, rng), 0.25).posterior()
    })?;
    measure(checks, "fraction of 115", &[("fraction", 0.6)], some, |rng| {
        Fraction::new(binomial(115.0, 0.59, rng), 115.0, 0.85, 0.2).posterior()
    })?;
    measure(checks, "charge, yield 3", &[("charge", 2.0)], many, |rng| {
        Charge::new(poisson(12.0, rng), 3.0).posterior()
    })?;
    measure(checks, "categories of about 40", &[("p[1]", 0.6), ("p[3]", 0.1)], many, |rng| {
        Categories::new([24.0, 12.0, 4.0].map(|mean| poisson(mean, rng))).posterior()
    })
}

fn fits(checks: &mut Checks) -> Outcome {
    let mut fit = |population, family: Family, arguments: &[f64], truth: &[(&str, f64)], theory| {
        measure(checks, &format!("fit {family} to 6"), truth, theory, |rng| {
            Fit::new(&Sample::from_values(population, (0..6).map(|_| family.draw(arguments, rng)))?)
                .posterior()
        })
    };
    let (exact, approximate) = (Exact(10_000), Approximate(10_000));
    fit(Population::Normal, Family::Normal, &[3.0, 2.0], &[("mean", 3.0), ("sd", 2.0)], exact)?;
    fit(Population::Exponential, Family::Exponential, &[2.0], &[("rate", 2.0)], exact)?;
    fit(
        Population::Pareto { minimum: 1.0 },
        Family::Pareto,
        &[1.0, 1.7],
        &[("index", 1.7)],
        exact,
    )?;
    fit(Population::Uniform, Family::Uniform, &[0.0, 5.0], &[("upper", 5.0)], exact)?;
    fit(
        Population::Weibull,
        Family::Weibull,
        &[1.5, 4.0],
        &[("shape", 1.5), ("scale", 4.0)],
        Exact(1000),
    )?;
    fit(Population::Poisson, Family::Poisson, &[2.5], &[("rate", 2.5)], approximate)?;
    fit(
        Population::NegativeBinomial { failures: 3.0 },
        Family::NegativeBinomial,
        &[3.0, 0.4],
        &[("p", 0.4)],
        approximate,
    )?;
    fit(
        Population::Gamma(GammaInterest::Shape),
        Family::Gamma,
        &[2.0, 3.0],
        &[("shape", 2.0), ("rate", 3.0)],
        Approximate(1000),
    )
}

fn comparisons(checks: &mut Checks) -> Outcome {
    let sample = |size: usize, mean: f64, sd: f64, rng: &mut Stream| {
        (0..size).map(|_| normal(mean, sd, rng)).collect()
    };
    let difference = [("difference", 1.0)];
    measure(checks, "compare 5 with 9, equal variance", &difference, Exact(10_000), |rng| {
        Comparison::equal_variance(sample(5, 1.0, 2.0, rng), sample(9, 0.0, 2.0, rng)).posterior()
    })?;
    let unequal = |rng: &mut Stream| {
        Comparison::new(sample(5, 1.0, 2.0, rng), sample(9, 0.0, 1.0, rng)).posterior()
    };
    measure(checks, "compare 5 with 9", &difference, Approximate(1000), unequal)?;
    measure(checks, "compare 5 with 9", &[("variance_ratio", 4.0)], Exact(1000), unequal)?;
    measure(checks, "compare 6 pairs", &difference, Exact(10_000), |rng| {
        let mut pairs = Pairs::default();
        (0..6).for_each(|i| pairs.push(normal(f64::from(i) + 1.0, 1.0, rng), f64::from(i)));
        Comparison::paired(pairs).posterior()
    })?;
    measure(checks, "correlation of 8", &[("correlation", 0.6)], Approximate(2000), |rng| {
        let pair = |x: f64, rng: &mut Stream| (x, normal(0.6 * x, 0.8, rng));
        Correlation::new((0..8).map(|_| pair(normal(0.0, 1.0, rng), rng)).collect()).posterior()
    })?;
    let scales = [("mean", 0.0), ("sd_between", 1.0), ("sd_within", 1.5)];
    measure(checks, "groups, 6 of 5", &scales, Approximate(400), |rng| {
        Groups::new((0..6).map(|j| (j.to_string(), sample(5, normal(0.0, 1.0, rng), 1.5, rng))))
            .posterior()
    })?;
    measure(checks, "groups, 6 with errors", &scales[..2], Approximate(1000), |rng| {
        let errors = (1..=6).map(|j| (j.to_string(), 0.25 * f64::from(j)));
        Groups::with_errors(
            errors.map(|(label, error)| (label, normal(0.0, error.hypot(1.0), rng), error)),
        )
        .posterior()
    })
}

fn regressions(checks: &mut Checks) -> Outcome {
    let line = [("intercept", 1.0), ("slope[x]", 2.0)];
    let mut regress = |what: &str, errors: Errors, scatter: bool, theory| {
        let design = regression::Form::new(["x"]).errors(errors).scatter(scatter);
        measure(checks, &format!("regress 20 points, {what}"), &line, theory, |rng| {
            let row = |_| {
                let x = normal(0.0, 1.0, rng);
                let y = normal(1.0 + 2.0 * x, if scatter { 0.5 } else { 0.3 }, rng);
                match errors {
                    Errors::Y => vec![x, y, 0.3],
                    Errors::Both => vec![normal(x, 0.3, rng), y, 0.3, 0.3],
                    _ => vec![x, y],
                }
            };
            Regression::from_rows(design.clone(), (0..20).map(row))?.posterior()
        })
    };
    regress("no errors", Errors::Unknown, true, Exact(10_000))?;
    regress("errors in y, no scatter", Errors::Y, false, Exact(10_000))?;
    regress("errors in y", Errors::Y, true, Approximate(1000))?;
    regress("errors in both, no scatter", Errors::Both, false, Approximate(400))?;
    regress("errors in both", Errors::Both, true, Approximate(200))
}

fn peak(checks: &mut Checks) -> Outcome {
    let model = ModelFile::parse("peak.toml", include_str!("../../../examples/models/peak.toml"))?;
    let truth =
        [("signal", 60.0), ("background", 300.0), ("mass", 125.0), ("width", 2.0), ("slope", 0.03)];
    let recipe = Recipe::default().stated(model.prior().clone());
    let simulation =
        Simulation::new(Design::new(&model, Data::new())?, &truth.map(|it| it.1), recipe)?
            .ess(500.0);
    measure(checks, "the peak fit, anchored afresh", &truth, Approximate(200), |rng| {
        simulation.experiment(rng)
    })
}
