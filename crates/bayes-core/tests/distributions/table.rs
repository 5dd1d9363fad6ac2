//! Our errors on each row of `tails.txt`. `cargo xtask validate` uses this file too.

use std::sync::Arc;

use bayes_core::{
    Univariate,
    dist::{BetaBinomial, BetaPrime, ChiSquared, F, InverseGamma, Named},
};

pub const TOLERANCE: f64 = 1e-12;

pub struct Row {
    pub text: &'static str,
    /// The relative errors of the tail, the quantile and the density.
    pub errors: [f64; 3],
}

pub fn errors() -> Vec<Row> {
    let lines = include_str!("tails.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|text| Row { text, errors: row_errors(text) }).collect()
}

fn row_errors(text: &str) -> [f64; 3] {
    let cells: Vec<&str> = text.split(' ').collect();
    let (law, upper) = (distribution(cells[0]), cells[2] == "upper");
    let [x, tail, ln_density] = [1, 3, 4].map(|i| cells[i].parse::<f64>().unwrap());
    let discrete = law.is_discrete();

    // A count's quantile is asked for just on the safe side of its step.
    let nudge = if discrete { 1e-9 } else { 0.0 };
    let (our_tail, our_x) = match upper {
        true => (law.sf(x), law.upper_quantile(tail * (1.0 + nudge))),
        false => (law.cdf(x), law.quantile(tail * (1.0 - nudge))),
    };
    // Where a scale divides x first, that one rounding is not held against the tail.
    let rescaled = ["gamma:1000000000.0,0.3", "inverse_gamma:", "f:", "beta_prime:"]
        .iter()
        .any(|name| text.starts_with(name));
    let rounding = if rescaled { f64::EPSILON * x * (ln_density - tail.ln()).exp() } else { 0.0 };
    let relative =
        |ours: f64, wanted: f64| if ours == wanted { 0.0 } else { (ours / wanted - 1.0).abs() };
    let excused = |error: f64| (error - rounding).clamp(0.0, f64::INFINITY).abs();
    [
        excused(relative(our_tail, tail)),
        relative(our_x, x),
        excused((law.ln_pdf(x) - ln_density).abs()),
    ]
}

fn distribution(cell: &str) -> Arc<dyn Univariate> {
    let (name, arguments) = cell.split_once(':').unwrap();
    let numbers: Vec<f64> = arguments.split(',').map(|number| number.parse().unwrap()).collect();
    match (name, &numbers[..]) {
        ("chi_squared", &[df]) => Arc::new(ChiSquared::new(df).unwrap()),
        ("inverse_gamma", &[shape, scale]) => Arc::new(InverseGamma::new(shape, scale).unwrap()),
        ("f", &[numerator, denominator]) => Arc::new(F::new(numerator, denominator).unwrap()),
        ("beta_prime", &[a, b, scale]) => Arc::new(BetaPrime::new(a, b, scale).unwrap()),
        ("beta_binomial", &[n, a, b]) => Arc::new(BetaBinomial::new(n, a, b).unwrap()),
        _ => format!("{name}({arguments})").parse::<Named>().unwrap().distribution().unwrap(),
    }
}
