//! Moments and tail probabilities of a skewed, curved and heavy-tailed density.

use super::subject::{Problem, Subject};
use crate::Outcome;

const DRAWS: usize = 100_000;
/// In Monte Carlo standard errors.
const TOLERANCE: f64 = 4.0;

/// g = exp x is exponential of mean 1, and independently w = y − g/2 is logistic. So x has a long tail
/// on one side and a wall on the other, and y bends away with it.
struct Bent;

type Quantity = (&'static str, fn(f64, f64) -> f64, f64);

/// Each as a function of g and w, with its expectation.
fn quantities() -> [Quantity; 8] {
    let logistic_tail = 1.0 / (1.0 + 6_f64.exp());
    [
        ("mean of an exponential", |g, _| g, 1.0),
        ("its second moment", |g, _| g * g, 2.0),
        ("its tail below 0.002", |g, _| f64::from(g < 0.002), -(-0.002_f64).exp_m1()),
        ("its tail beyond 6", |g, _| f64::from(g > 6.0), (-6_f64).exp()),
        ("variance of a logistic", |_, w| w * w, std::f64::consts::PI.powi(2) / 3.0),
        ("its tail below -6", |_, w| f64::from(w < -6.0), logistic_tail),
        ("its tail above 6", |_, w| f64::from(w > 6.0), logistic_tail),
        ("mean of their product", |g, w| g * w, 0.0),
    ]
}

impl Problem for Bent {
    fn evaluate(&self, [x, y]: [f64; 2]) -> (f64, [f64; 2]) {
        let g = x.exp();
        let w = y - 0.5 * g;
        let odds = (-w.abs()).exp();
        let slope = ((1.0 - odds) / (1.0 + odds)).copysign(-w);
        (x - g - w.abs() - 2.0 * odds.ln_1p(), [1.0 - g - 0.5 * g * slope, slope])
    }

    fn names(&self) -> Vec<&'static str> {
        quantities().map(|quantity| quantity.0).to_vec()
    }

    fn record(&self, [x, y]: [f64; 2], out: &mut [f64]) {
        let g = x.exp();
        out.iter_mut()
            .zip(quantities())
            .for_each(|(out, quantity)| *out = quantity.1(g, y - 0.5 * g));
    }
}

pub struct Estimate {
    pub name: &'static str,
    pub exact: f64,
    pub found: f64,
    pub tolerance: f64,
}

pub fn estimates(subject: Subject) -> Outcome<Vec<Estimate>> {
    let draws = subject.sample(&Bent, 1, DRAWS, 2)?;
    let pairs = quantities().into_iter().zip(&draws.diagnostics().summaries);
    Ok(pairs
        .map(|((name, _, exact), s)| Estimate {
            name,
            exact,
            found: s.mean,
            tolerance: TOLERANCE * s.mcse,
        })
        .collect())
}
