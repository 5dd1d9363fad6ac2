//! The analyses of samples, against their coverage in simulation and against other ways to compute them.

use bayes_core::{
    Posterior,
    dist::Family,
    random::{Stream, stream},
};
use bayes_models::samples::{Comparison, Correlation, Fit, GammaInterest, Population, Sample};

use super::Checks;
use crate::Outcome;

const EXPERIMENTS: u64 = 600;

pub fn run(checks: &mut Checks) -> Outcome {
    fits(checks)?;
    pairs(checks)?;
    predicted_pair(checks)
}

/// Where a prior matches, the posterior probability below the true value is uniform over experiments.
/// `experiment` returns a posterior and the true values of its quantities.
fn calibrated(
    checks: &mut Checks,
    what: &str,
    experiment: impl Fn(&mut Stream) -> Outcome<(Posterior, Vec<f64>)>,
) -> Outcome {
    let mut ranks: Vec<(String, Vec<f64>)> = Vec::new();
    for number in 0..EXPERIMENTS {
        let (posterior, truths) = experiment(&mut stream(1, number))?;
        ranks.resize(truths.len(), Default::default());
        for (((name, marginal), truth), ranks) in posterior.quantities().zip(truths).zip(&mut ranks)
        {
            name.clone_into(&mut ranks.0);
            ranks.1.push(marginal.cdf(truth));
        }
    }
    for (name, mut ranks) in ranks {
        ranks.sort_by(f64::total_cmp);
        let misses = ranks
            .iter()
            .zip(0..)
            .map(|(rank, i)| (rank - (f64::from(i) + 0.5) / EXPERIMENTS as f64).abs());
        // Kolmogorov's distance passes this bound once in a thousand times.
        let (worst, bound) =
            (misses.max_by(f64::total_cmp).unwrap_or(f64::NAN), 1.95 / (EXPERIMENTS as f64).sqrt());
        checks.near(&format!("{what}: worst miss in the coverage of {name}"), 0.0, worst, bound);
    }
    Ok(())
}

fn fits(checks: &mut Checks) -> Outcome {
    for (population, family, arguments, truths) in [
        (Population::Normal, Family::Normal, &[3.0, 2.0][..], &[3.0, 2.0][..]),
        (Population::Exponential, Family::Exponential, &[4.0], &[4.0, 0.25]),
        (Population::Pareto { minimum: 2.0 }, Family::Pareto, &[2.0, 1.5], &[1.5]),
        (Population::Uniform, Family::Uniform, &[0.0, 7.0], &[7.0]),
        (Population::Gamma(GammaInterest::Shape), Family::Gamma, &[2.5, 3.0], &[2.5, 3.0]),
        (Population::Weibull, Family::Weibull, &[1.7, 40.0], &[1.7, 40.0]),
    ] {
        calibrated(checks, &format!("five {} values", family.name()), |rng| {
            let sample =
                Sample::from_values(population, (0..5).map(|_| family.draw(arguments, rng)))?;
            Ok((
                Fit::new(&sample).predict(true).posterior()?,
                [truths, &[family.draw(arguments, rng)]].concat(),
            ))
        })?;
    }
    Ok(())
}

fn normal(mean: f64, sd: f64, rng: &mut Stream) -> f64 {
    Family::Normal.draw(&[mean, sd], rng)
}

fn pairs(checks: &mut Checks) -> Outcome {
    calibrated(checks, "three and four values of one variance", |rng| {
        let [first, second] = [(3, 1.0), (4, 0.0)]
            .map(|(count, mean)| (0..count).map(|_| normal(mean, 2.0, rng)).collect());
        Ok((Comparison::equal_variance(first, second).posterior()?, vec![1.0]))
    })?;
    calibrated(checks, "ten correlated pairs", |rng| {
        let pair = |_| {
            let x = normal(0.0, 1.0, rng);
            (x, normal(0.8 * x, 0.6, rng))
        };
        Ok((Correlation::new((0..10).map(pair).collect()).posterior()?, vec![0.8]))
    })
}

/// The posterior is an inverse Wishart law weighted by √(1 − ρ²) (Berger and Sun 2008), which
/// Bartlett's decomposition draws.
fn predicted_pair(checks: &mut Checks) -> Outcome {
    let pairs = [(-2.0, -1.0), (-1.0, -2.0), (0.0, 0.0), (1.0, 2.0), (2.0, 1.0)];
    let (count, squares, r) = (5.0, 10.0_f64, 0.8_f64);
    let posterior = Correlation::new(pairs.into_iter().collect()).predict(true).posterior()?;
    let (mut rng, mut sums) = (stream(1, 0), [0.0; 3]);
    for _ in 0..1_000_000 {
        let [first, second] = [count - 2.0, count - 1.0]
            .map(|df| Family::Gamma.draw(&[0.5 * df, 0.5], &mut rng).sqrt());
        let odds = normal(second * r / (1.0 - r * r).sqrt(), 1.0, &mut rng) / first;
        let next = normal(0.0, (squares * (1.0 + 1.0 / count)).sqrt() / first, &mut rng);
        let weight = odds.hypot(1.0).recip();
        sums.iter_mut()
            .zip([1.0, odds * weight, f64::from(next > 2.0)])
            .for_each(|(sum, x)| *sum += weight * x);
    }
    let ours = posterior.marginal("correlation")?.mean().unwrap_or(f64::NAN);
    checks.near(
        "mean of a correlation, by weighted Wishart draws",
        sums[1] / sums[0],
        ours,
        1.5e-3,
    );
    checks.near(
        "P(next[x] > 2), by the same",
        sums[2] / sums[0],
        posterior.marginal("next[x]")?.sf(2.0),
        1.5e-3,
    );
    Ok(())
}
