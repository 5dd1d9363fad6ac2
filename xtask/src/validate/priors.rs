//! Priors that are known in closed form, derived from bare densities by the general algorithms.

#[path = "../../../crates/bayes-priors/tests/priors/catalogue.rs"]
mod catalogue;

use bayes_core::{
    Space,
    autodiff::Real,
    dist::Family,
    equations,
    model::{Data, Design, Prior, Support, Term},
};
use bayes_priors::{
    Kind, Map, Numeric, Reparametrised,
    invariance::{self, Affine, Group, Haar, Triangular},
};
use catalogue::{Known, known, ln_factorial, over, positive};
use rayon::prelude::*;

use super::Checks;
use crate::Outcome;

const EXACT: f64 = 1e-6;

pub fn run(checks: &mut Checks) -> Outcome {
    for (answers, tolerance) in [
        (catalogue::jeffreys(), EXACT),
        (catalogue::ordered(), EXACT),
        (costly(), EXACT),
        (catalogue::tilted(), EXACT),
        (catalogue::simulated(), 0.04),
    ] {
        let ratios: Vec<_> = answers.par_iter().map(Known::ratios).collect();
        for (known, ratios) in answers.iter().zip(ratios) {
            let name = format!("{} prior, {}", known.recipe.kind(), known.name);
            let pairs = ratios?.into_iter().flat_map(|[want, a, b]| [(want, a), (want, b)]);
            check_worst(checks, &name, pairs, tolerance);
        }
    }
    haar(checks)?;
    simulation(checks)
}

/// Prints one row, for the pair of a known and a computed log-ratio that differ most.
fn check_worst(
    checks: &mut Checks,
    name: &str,
    pairs: impl Iterator<Item = (f64, f64)>,
    tolerance: f64,
) {
    let miss = |(want, got): &(f64, f64)| (got - want).abs();
    let (want, got) = pairs.max_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or((0.0, f64::NAN));
    checks.near(name, want, got, tolerance);
}

fn plane() -> [Term; 1] {
    [Term::density("x", Support::REAL).and("y", Support::REAL)]
}

fn correlation() -> Space {
    Space::new().bounded("rho", -1.0, 1.0).positive("sd_x").positive("sd_y")
}

equations!(Bivariate, correlation(), plane(), |_, row, t| {
    let (x, y) = (t[1].recip() * row[0], t[2].recip() * row[1]);
    [(x.square() + (y - t[0] * x).square() / (-t[0].square() + 1.0)) * -0.5]
});
equations!(Cholesky, Triangular::lower(2).coordinates(), plane(), |_, row, l| {
    let x = l[0].recip() * row[0];
    [(x.square() + ((l[1] * x - row[1]) / l[2]).square()) * -0.5]
});

/// The background's distribution: NB(shape, ¼), which four times the exposure off source gives.
const BACKGROUND: [f64; 2] = [3.5, 0.75];

equations!(OverBackground, positive(["signal"]), over(Support::whole(0.0, 120.0)), |_, row, t| {
    let term = |k: f64| {
        let background = Family::NegativeBinomial.ln_pdf(row[0] - k, &BACKGROUND);
        t[0].ln() * k + (background - ln_factorial(k))
    };
    [(1..=row[0] as u32).map(f64::from).map(term).fold(term(0.0), T::ln_add_exp)]
});

/// ½ ln Σ pₙ(pₙ₋₁/pₙ − 1)², with the pₙ from their recurrence (Casadei 2012).
fn over_background(theta: &[f64]) -> f64 {
    let (signal, shape, q) = (theta[0], BACKGROUND[0], 1.0 - BACKGROUND[1]);
    let (mut mass, mut carry) = ((-signal).exp() * (1.0 - q).powf(shape), q);
    let mut information = mass;
    for n in 1..200 {
        let ratio = (signal + shape * carry) / f64::from(n);
        (mass, carry) = (mass * ratio, q * (1.0 + carry / ratio));
        information += mass * (1.0 / ratio - 1.0).powi(2);
    }
    0.5 * information.ln()
}

const CORRELATIONS: &[&[f64]] = &[&[0.0, 1.0, 1.0], &[0.7, 2.0, 0.5], &[-0.4, 0.3, 3.0]];

fn costly() -> Vec<Known> {
    let bivariate = |t: &[f64]| -(t[1] * t[2] * (1.0 - t[0] * t[0])).ln();
    let signals: &[&[f64]] = &[&[1.0], &[0.2], &[6.0]];
    vec![
        known("bivariate normal", &Bivariate, Kind::Reference, bivariate, CORRELATIONS),
        known("bivariate normal", &Bivariate, Kind::Matching, bivariate, CORRELATIONS),
        known(
            "signal over a background",
            &OverBackground,
            Kind::Reference,
            over_background,
            signals,
        ),
    ]
}

/// From the correlation and the standard deviations to the Cholesky factor.
struct ToCholesky;

impl Map for ToCholesky {
    fn domain(&self) -> Space {
        correlation()
    }

    fn apply<T: Real>(&self, t: &[T]) -> Vec<T> {
        vec![t[1], t[0] * t[2], t[2] * (-t[0].square() + 1.0).sqrt()]
    }
}

fn haar(checks: &mut Checks) -> Outcome {
    let group = Triangular::lower(2);
    let is_invariant = invariance::check(&group, &Cholesky, |g, l| group.compose(g, l)).is_ok();
    checks.holds("the bivariate normal is invariant under triangular matrices", is_invariant);

    let mut compare =
        |name: &str, prior: &dyn Prior, want: fn(&[f64]) -> f64, points: &[&[f64]]| {
            let at = |theta: &[f64]| prior.ln_density(theta, None).unwrap_or(f64::NAN);
            let pairs = points
                .iter()
                .map(|theta| (want(theta) - want(points[0]), at(theta) - at(points[0])));
            check_worst(checks, name, pairs, EXACT);
        };
    compare(
        "left Haar, location and scale",
        &Haar::left(Affine)?,
        |t| -2.0 * t[1].ln(),
        catalogue::PLACES,
    );
    compare(
        "right Haar, location and scale",
        &Haar::right(Affine)?,
        |t| -t[1].ln(),
        catalogue::PLACES,
    );
    let left = |t: &[f64]| -(t[1] * t[2] * (1.0 - t[0] * t[0]).powf(1.5)).ln();
    let right = |t: &[f64]| -(t[1] * t[1] * (1.0 - t[0] * t[0])).ln();
    compare(
        "left Haar, bivariate normal",
        &Reparametrised::new(Haar::left(group.clone())?, ToCholesky),
        left,
        CORRELATIONS,
    );
    compare(
        "right Haar, bivariate normal",
        &Reparametrised::new(Haar::right(group)?, ToCholesky),
        right,
        CORRELATIONS,
    );
    Ok(())
}

/// Simulation applies to a regular model too, where its bias near the edges fades only slowly.
fn simulation(checks: &mut Checks) -> Outcome {
    let design = Design::new(&catalogue::Triangle, Data::new())?;
    let peaks = [0.1, 0.3, 0.9];
    let ratios = Numeric::default().rows(500).experiments(800).ln_ratios(&design, &peaks, 0.5)?;
    for (peak, ratio) in peaks.into_iter().zip(ratios) {
        let want = catalogue::arcsine(&[peak]) - catalogue::arcsine(&[0.5]);
        checks.near(
            &format!("simulated prior, triangular at {peak}"),
            want,
            ratio.value,
            3.0 * ratio.error.min(0.033),
        );
    }
    Ok(())
}
