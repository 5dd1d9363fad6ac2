//! The log-likelihood and its gradient on 10,000 rows. The scalar versions have gradients and
//! normalising integrals derived by hand, and are checked to give the same numbers.

use std::{f64::consts::TAU, hint::black_box};

use bayes_core::{
    model::{Data, Likelihood},
    random::stream,
};
use bayes_formula::ModelFile;
use benches::{Outcome, Table, alternate, cpu_seconds};
use rand::RngExt;

const ROWS: usize = 10_000;
const REPEATS: usize = 200;

/// Takes the columns x and y and the parameters, and returns the value followed by the gradient.
type ByHand = fn(&[f64], &[f64], &[f64]) -> Vec<f64>;

const JOBS: [(&str, &str, &[f64], ByHand); 5] = [
    ("angular law", "x = { density = '3/8*(1 + x^2) + a*x', min = -1, max = 1 }", &[0.3], angular),
    (
        "peak over a background",
        "x = { intensity = 'a*normal_pdf(x, c, d) + b*exp(-e*x)', min = -1, max = 1 }",
        &[900.0, 4000.0, 0.1, 0.08, 0.7],
        peak,
    ),
    ("straight line", "y = 'normal(a + b*x, c)'", &[0.4, 0.2, 0.6], line),
    ("nonlinear regression", "y = 'normal(a*exp(-b*x), c)'", &[0.4, 0.2, 0.6], decay),
    ("logistic regression", "y = 'bernoulli(logistic(a + b*x))'", &[0.4, 0.2], logistic),
];

pub fn compare(table: &Table) -> Outcome {
    let mut rng = stream(1, 0);
    let x: Vec<f64> = (0..ROWS).map(|_| rng.random_range(-1.0..1.0)).collect();
    let y: Vec<f64> = (0..ROWS).map(|_| f64::from(rng.random_bool(0.6))).collect();
    let data = Data::new().column("x", x.clone()).column("y", y.clone());
    for (job, observation, theta, by_hand) in JOBS {
        let parameters: String =
            ('a'..).take(theta.len()).map(|name| format!("{name} = {{}}\n")).collect();
        let model = ModelFile::parse(
            job,
            &format!("[parameters]\n{parameters}[observations]\n{observation}"),
        )?;
        let likelihood = Likelihood::new(&model, &data)?;
        let ours = || -> Outcome<Vec<f64>> {
            let mut result = vec![0.0; 1 + theta.len()];
            result[0] = likelihood.ln_with_gradient(black_box(theta), &mut result[1..])?;
            Ok(result)
        };
        let theirs = || Ok(by_hand(black_box(&x), black_box(&y), black_box(theta)));
        let (got, want) = (ours()?, theirs()?);
        if !got.iter().zip(&want).all(|(got, want)| (got - want).abs() < 1e-7 * (1.0 + want.abs()))
        {
            return Err(format!("{job}: {got:?} differs from {want:?}").into());
        }
        table.row(job, "scalar Rust", alternate(9, |_| cost(ours), |_| cost(theirs))?, 1.0);
    }
    Ok(())
}

fn cost(evaluate: impl Fn() -> Outcome<Vec<f64>>) -> Outcome<f64> {
    let (outcome, spent) =
        cpu_seconds(|| (0..REPEATS).try_for_each(|_| black_box(evaluate()).map(drop)));
    outcome.map(|()| spent / REPEATS as f64)
}

/// Adds what each row contributes to `totals`.
fn sum<const N: usize>(
    x: &[f64],
    y: &[f64],
    mut totals: [f64; N],
    row: impl Fn(f64, f64) -> [f64; N],
) -> [f64; N] {
    for (&x, &y) in x.iter().zip(y) {
        let row = row(x, y);
        for k in 0..N {
            totals[k] += row[k];
        }
    }
    totals
}

fn angular(x: &[f64], y: &[f64], theta: &[f64]) -> Vec<f64> {
    let row = |x: f64, _| {
        let density = 0.375 * (1.0 + x * x) + theta[0] * x;
        [density.ln(), x / density]
    };
    sum(x, y, [0.0; 2], row).into()
}

fn peak(x: &[f64], y: &[f64], theta: &[f64]) -> Vec<f64> {
    let &[signal, background, mean, sd, slope] = theta else { unreachable!() };
    let (inverse, height) = (1.0 / sd, 1.0 / (sd * TAU.sqrt()));
    let row = |x: f64, _| {
        let z = (x - mean) * inverse;
        let (bell, tail) = (height * (-0.5 * z * z).exp(), (-slope * x).exp());
        let intensity = signal * bell + background * tail;
        let (bell, tail) = (bell * (1.0 / intensity), tail * (1.0 / intensity));
        let share = signal * bell * inverse;
        [intensity.ln(), bell, tail, share * z, share * (z * z - 1.0), -background * x * tail]
    };
    // The peak lies wholly within the range.
    let area = 2.0 * slope.sinh() / slope;
    let area_slope = (2.0 * slope.cosh() - area) / slope;
    sum(x, y, [-signal - background * area, -1.0, -area, 0.0, 0.0, -background * area_slope], row)
        .into()
}

/// A normal regression, given the mean of a row and its derivatives.
fn regression(x: &[f64], y: &[f64], sd: f64, mean: impl Fn(f64) -> [f64; 3]) -> Vec<f64> {
    let [squares, first, second] = sum(x, y, [0.0; 3], |x, y| {
        let [mean, first, second] = mean(x);
        let residual = y - mean;
        [residual * residual, first * residual, second * residual]
    });
    let (n, variance) = (x.len() as f64, sd * sd);
    let value = -0.5 * (squares / variance + n * (TAU * variance).ln());
    vec![value, first / variance, second / variance, (squares / variance - n) / sd]
}

fn line(x: &[f64], y: &[f64], theta: &[f64]) -> Vec<f64> {
    regression(x, y, theta[2], |x| [theta[0] + theta[1] * x, 1.0, x])
}

fn decay(x: &[f64], y: &[f64], theta: &[f64]) -> Vec<f64> {
    regression(x, y, theta[2], |x| {
        let shape = (-theta[1] * x).exp();
        [theta[0] * shape, shape, -x * theta[0] * shape]
    })
}

fn logistic(x: &[f64], y: &[f64], theta: &[f64]) -> Vec<f64> {
    let row = |x: f64, y: f64| {
        let log_odds = theta[0] + theta[1] * x;
        let odds = log_odds.exp();
        let residual = y - odds / (1.0 + odds);
        [y * log_odds - odds.ln_1p(), residual, residual * x]
    };
    sum(x, y, [0.0; 3], row).into()
}
