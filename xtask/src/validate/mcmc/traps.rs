//! Targets on which samplers often give a wrong answer with no sign of trouble.

use bayes_mcmc::{Error, Problem, Sampler, target};
use rayon::prelude::*;

use crate::{Outcome, validate::Checks};

const SEEDS: u64 = 100;

pub fn run(checks: &mut Checks) -> Outcome {
    let funnel = outcomes(10, funnel, [0.0, 3.0])?;
    let pair = outcomes(5, pair, [0.0, 26_f64.sqrt()])?;
    for (name, outcomes) in [("Neal's funnel", &funnel), ("unit normals at ±5", &pair)] {
        let right = outcomes.iter().filter(|outcome| matches!(outcome, Ok(true))).count();
        let refused = outcomes.iter().filter(|outcome| outcome.is_err()).count();
        let what = format!("{name}: seeds that are right ({right}) or refused ({refused})");
        checks.near(&what, SEEDS as f64, (right + refused) as f64, 0.0);
    }
    let located = pair.iter().all(|outcome| match outcome {
        Err(Problem::Modes(modes)) => {
            let centres: Vec<f64> = modes.iter().map(|mode| mode.place.0[0].1.round()).collect();
            centres == [-5.0, 5.0] || centres == [5.0, -5.0]
        }
        other => other.is_ok(),
    });
    checks.holds("unit normals at ±5: every refusal says where both are", located);
    Ok(())
}

/// For each seed, whether a default run finds the first coordinate's mean and standard deviation to
/// within its Monte Carlo error, or else why it refuses.
fn outcomes(
    dimension: usize,
    density: fn(&[f64], &mut [f64]) -> f64,
    [mean, sd]: [f64; 2],
) -> Result<Vec<Result<bool, Problem>>, Error> {
    let outcome =
        |seed| match Sampler::new(target::with_gradient(dimension, density)).seed(seed).run() {
            Ok(draws) => {
                let found = &draws.diagnostics().summaries[0];
                Ok(Ok((found.mean - mean).abs().max((found.sd - sd).abs()) < 4.0 * found.mcse))
            }
            Err(Error::Unreliable { mut problems, .. }) => Ok(Err(problems.remove(0))),
            Err(error) => Err(error),
        };
    (1..=SEEDS).into_par_iter().map(outcome).collect()
}

/// v ~ N(0, 3²), and nine more coordinates of variance exp v (Neal 2003).
fn funnel(x: &[f64], gradient: &mut [f64]) -> f64 {
    let (v, precision) = (x[0], (-x[0]).exp());
    let energy = 0.5 * precision * x[1..].iter().map(|x| x * x).sum::<f64>();
    gradient.iter_mut().zip(x).for_each(|(gradient, x)| *gradient = -precision * x);
    gradient[0] = energy - 4.5 - v / 9.0;
    -energy - 4.5 * v - v * v / 18.0
}

/// Equal unit normals at +5 and at −5 in every coordinate.
fn pair(x: &[f64], gradient: &mut [f64]) -> f64 {
    let lean = 5.0 * x.iter().sum::<f64>();
    let centre = 5.0 * lean.tanh();
    gradient.iter_mut().zip(x).for_each(|(gradient, x)| *gradient = centre - x);
    lean.abs() + (-2.0 * lean.abs()).exp().ln_1p() - 0.5 * x.iter().map(|x| x * x).sum::<f64>()
}
