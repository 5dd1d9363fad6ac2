//! The counting analyses and the hierarchical model, against published values.

use bayes_models::{
    Level, PriorChoice, Sampling,
    counts::{Efficiency, Rate, Ratio},
    groups::Groups,
};

use super::Checks;
use crate::Outcome;

pub fn run(checks: &mut Checks) -> Outcome {
    rates(checks)?;
    efficiencies(checks)?;
    eight_schools(checks)
}

fn rates(checks: &mut Checks) -> Outcome {
    let flat = |count, background| {
        Rate::new(count).background(background).prior(PriorChoice::Flat).posterior()
    };
    for (count, limit) in [(0.0, 2.30), (1.0, 3.89), (5.0, 9.27), (10.0, 15.41)] {
        let ours = flat(count, 0.0)?.marginal("rate")?.upper_limit(Level::new(0.9)?);
        checks.near(
            &format!("90% limit for {count} events (Particle Data Group)"),
            limit,
            ours,
            0.005,
        );
    }
    // The interval of Kraft, Burrows and Nousek (1991), as Astropy's documentation gives it.
    let shortest = flat(10.0, 1.5)?.marginal("rate")?.hpd(Level::new(0.95)?).pieces[0];
    checks.near("10 events over 1.5: lower end (Astropy)", 3.478_940_05, shortest.low, 1e-7);
    checks.near("10 events over 1.5: upper end", 16.113_329_533, shortest.high, 1e-7);

    // With equal counts and exposures, the ratio and its inverse have the same law.
    let even = Ratio::new(1e9, 1e9).posterior()?.test(&"ratio>1".parse()?)?;
    checks.near("P(ratio > 1) for equal counts of 1e9", 0.5, even.probability, 1e-12);
    Ok(())
}

fn efficiencies(checks: &mut Checks) -> Outcome {
    let births = Efficiency::new(437.0, 980.0).prior(PriorChoice::Flat).posterior()?;
    let central = births.marginal("efficiency")?.central(Level::new(0.95)?);
    checks.near("437 of 980: lower end (Gelman et al. 2013)", 0.415, central.low, 0.0005);
    checks.near("437 of 980: upper end", 0.477, central.high, 0.0005);

    // For two uniform variables, P(X/Y ≤ r) is r/2 up to r = 1, and 1 − 1/(2r) beyond.
    let uniform =
        Efficiency::new(0.0, 0.0).versus(0.0, 0.0).prior(PriorChoice::Flat).posterior()?;
    let factor = uniform.marginal("scale_factor")?;
    checks.relative(
        "quotient of two uniform efficiencies: 10% point",
        0.2,
        factor.quantile(0.1),
        1e-7,
    );
    checks.relative(
        "quotient of two uniform efficiencies: 99.9% point",
        500.0,
        factor.quantile(0.999),
        1e-7,
    );
    Ok(())
}

/// Rubin's (1981) data, with the posterior that Röver's bayesmeta gives under flat priors.
fn eight_schools(checks: &mut Checks) -> Outcome {
    let effects = [28.39, 7.94, -2.75, 6.82, -0.64, 0.63, 18.01, 12.16];
    let errors = [14.9, 10.2, 16.3, 11.0, 9.4, 11.4, 10.4, 17.6];
    let rows = (0..8).map(|j| (j.to_string(), effects[j], errors[j]));
    let schools = Groups::with_errors(rows).prior(PriorChoice::Flat);
    let exact = schools.posterior()?;
    let (mean, between) = (exact.marginal("mean")?, exact.marginal("sd_between")?);
    let shortest = between.hpd(Level::new(0.95)?).pieces[0];
    for (what, published, ours) in [
        ("mean of the mean (bayesmeta)", 8.092, mean.mean()),
        ("sd of the mean", 5.247, mean.sd()),
        ("median of sd_between", 5.228, Some(between.median())),
        ("mean of sd_between", 6.586, between.mean()),
        ("shortest 95% for sd_between", 17.266, Some(shortest.high)),
    ] {
        checks.near(&format!("eight schools: {what}"), published, ours.unwrap_or(f64::NAN), 0.005);
    }

    let sampled = schools
        .gibbs(true)
        .sampling(Sampling { ess: 100_000.0, ..Sampling::default() })
        .posterior()?;
    for ((name, exact), (_, sampled)) in exact.quantities().zip(sampled.quantities()) {
        let (Some(expected), Some(ours), Some(chains)) =
            (exact.mean(), sampled.mean(), sampled.convergence())
        else {
            return Err(format!("{name} has no mean or no diagnostics").into());
        };
        checks.near(
            &format!("eight schools: {name} by Gibbs, against quadrature"),
            expected,
            ours,
            4.0 * chains.mcse,
        );
    }
    Ok(())
}
