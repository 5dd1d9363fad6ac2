//! Sampling the true counts under a prior of the Dirichlet kind.
//!
//! A count is t = (scale · softplus(u))². The square root steadies a Poisson likelihood, and the
//! softplus turns the wall at zero into an exponential tail without bending what lies far from it.

use bayes_core::{Interval, PriorLabel, require, simd, solve, target};
use bayes_mcmc::{Draws, Sampler};

use super::{Response, Roughness, Smoothing, Unfolding, folding::Folding, shares::Powers};
use crate::{Error, Sampling};

/// Where the softplus bends, in the root of an observed count: one standard deviation above zero.
const KNEE: f64 = 0.5;
/// Steps towards the strength that meets a target, each of which may change it by this factor.
const CALIBRATION_STEPS: usize = 60;
const TRUSTED_FACTOR: f64 = 4.0;

pub(super) fn sample(
    unfolding: &Unfolding,
    folding: &Folding,
    bins: &[Interval],
) -> Result<(Draws, PriorLabel), Error> {
    if unfolding.multinomial
        && (folding.has_background() || folding.counts.iter().sum::<f64>() == 0.0)
    {
        return Err(Error::Improper(
            "the multinomial form needs counts, and no background; use the Poisson form".into(),
        ));
    }
    let powers = unfolding.shares()?.powers(bins.len(), unfolding.multinomial.then_some(0.0))?;
    let roughness = Roughness::over(bins);
    let strength = match unfolding.smoothing {
        Smoothing::Strength(strength) => {
            require::non_negative("the strength of smoothing", strength)?
        }
        Smoothing::Target(target) => strength_for(
            require::positive("the target roughness", target)?,
            unfolding,
            &roughness,
            bins.len(),
        )?,
        _ => 0.0,
    };
    let draws = run(folding, &powers, &roughness, strength, &unfolding.sampling);
    let mut label = unfolding.shares()?.label(unfolding.multinomial);
    if strength > 0.0 {
        label.formula = format!("{} · exp(−{strength:.3e}·roughness)", label.formula).into();
    } else if let Some(draws) = draws
        .as_ref()
        .map_or_else(bayes_mcmc::Error::draws, Some)
        .filter(|_| !unfolding.multinomial && unfolding.sticks.is_none())
    {
        // Such a prior also slows the chains, so this cause is named before theirs.
        refuse_if_prior_decides(folding, draws, &powers)?;
    }
    Ok((draws?, label))
}

fn run(
    folding: &Folding,
    powers: &Powers,
    roughness: &Roughness,
    strength: f64,
    sampling: &Sampling,
) -> Result<Draws, bayes_mcmc::Error> {
    let (size, rough) = (folding.bins.len(), folding.rough_truth());

    let scales: Vec<f64> =
        folding.efficiencies.iter().map(|efficiency| KNEE / efficiency.sqrt()).collect();
    let start: Vec<f64> =
        rough.iter().zip(&scales).map(|(truth, scale)| truth.sqrt() / scale).collect();

    let (mut likelihood, mut truth, mut stretches, mut bends, mut terms) =
        (folding.likelihood(), rough.clone(), rough.clone(), rough.clone(), rough);
    let scales = &scales;
    let density = target::with_gradient(size, move |u: &[f64], gradient: &mut [f64]| {
        simd::dispatch(
            #[inline(always)]
            || {
                let (u, scales, shapes) = (&u[..size], &scales[..size], &powers.shapes[..size]);
                let (truth, stretches, bends, terms) = (
                    &mut truth[..size],
                    &mut stretches[..size],
                    &mut bends[..size],
                    &mut terms[..size],
                );
                for j in 0..size {
                    let (root, slope) = softplus(u[j]);
                    truth[j] = (scales[j] * root).powi(2);
                    stretches[j] = 2.0 * scales[j] * scales[j] * root * slope;
                    // The prior's power of the count, and the Jacobian.
                    let power = 2.0 * shapes[j] - 1.0;
                    terms[j] = power * simd::scalar::ln(root) + simd::scalar::ln(slope);
                    bends[j] = power * slope / root + 1.0 - slope;
                }
            },
        );
        let mut ln_density =
            simd::sum(&terms) + likelihood(&truth, gradient) + powers.add_tails(&truth, gradient);
        if strength > 0.0 {
            ln_density -= strength * roughness.add_gradient(-strength, &truth, gradient);
        }
        gradient
            .iter_mut()
            .zip(&stretches)
            .zip(&bends)
            .for_each(|((slope, stretch), bend)| *slope = *slope * stretch + bend);
        // Only underflow, far out, leaves it undefined.
        ln_density.max(f64::NEG_INFINITY)
    });
    let sampler = Sampler::new(density).start(&start).scouts(0).only_derived().derived(
        folding.names(),
        |u, _, counts| {
            (0..size).for_each(|j| counts[j] = (scales[j] * softplus(u[j]).0).powi(2));
            counts[size] = counts[..size].iter().sum();
        },
    );
    sampling.run(sampler)
}

/// Returns ln(1 + eᵘ) and its derivative.
#[inline(always)]
fn softplus(u: f64) -> (f64, f64) {
    let small = simd::scalar::exp(-u.abs().min(300.0));
    let (linear, top) = if u > 0.0 { (u, 1.0) } else { (0.0, small) };
    (if u < -300.0 { 0.0 } else { linear + simd::scalar::ln_1p(small) }, top / (1.0 + small))
}

/// The prior adds its shape to each bin's observed events, and so shape/efficiency true ones.
fn refuse_if_prior_decides(folding: &Folding, draws: &Draws, powers: &Powers) -> Result<(), Error> {
    let mut added: Vec<(f64, usize)> = folding
        .efficiencies
        .iter()
        .zip(&folding.bins)
        .zip(&powers.shapes)
        .map(|((efficiency, bin), shape)| (shape / efficiency, bin + 1))
        .collect();
    let (total, sd) = (added.iter().map(|bin| bin.0).sum::<f64>(), draws.get("total")?.std(1.0));
    if !(total > sd) {
        return Ok(());
    }
    added.sort_by(|a, b| b.0.total_cmp(&a.0));
    let needed =
        added.iter().scan(total, |left, bin| (*left > sd).then(|| (*left -= bin.0, bin.1).1));
    let mut worst: Vec<usize> = needed.collect();
    worst.sort_unstable();
    Err(Error::Unidentified(format!(
        "the prior decides the total: it adds {total:.3e} events, and the total's sd is {sd:.3e}. Most come from true bins \
         {worst:?}; merge bins, leave out those of low efficiency, or smooth"
    )))
}

/// The strength at which the prior expects the `target` roughness: the tilt of least Kullback–Leibler
/// divergence, found by sampling the prior and reweighting its draws.
fn strength_for(
    target: f64,
    unfolding: &Unfolding,
    roughness: &Roughness,
    size: usize,
) -> Result<f64, Error> {
    // With no counts and a perfect detector the posterior is the prior. A steep prior on the total,
    // which the shares do not depend on, keeps it out of the way.
    let identity = Response::from_entries(size, size, (0..size).map(|j| (j, j, 1.0)))?;
    let folding = Folding::new(&vec![0.0; size], &identity, None)?;
    let powers = unfolding.shares()?.powers(size, Some(10.0 * size as f64))?;
    let mut strength = 0.0;
    for _ in 0..CALIBRATION_STEPS {
        let draws = run(&folding, &powers, roughness, strength, &unfolding.sampling)?.to_array();
        let values: Vec<f64> =
            draws.rows().into_iter().map(|draw| roughness.of(&draw.to_vec()[..size])).collect();
        let mean_after = |change: f64| {
            let weights: Vec<f64> = values.iter().map(|value| (-change * value).exp()).collect();
            simd::dot(&weights, &values) / simd::sum(&weights)
        };
        let now = mean_after(0.0);
        if strength == 0.0 {
            require::that(
                target < now,
                "the target roughness",
                &format!("below {now:.3e}, which the prior expects anyway"),
                target,
            )?;
        }
        let reach = (strength + now.recip()) / (size as f64).sqrt();
        match solve::root(Interval::new(-reach.min(0.5 * strength), reach), |change| {
            mean_after(change) - target
        }) {
            Some(change) => return Ok(strength + change),
            // The roughness falls about as the inverse of the strength.
            None => {
                strength = (strength * (now / target).clamp(TRUSTED_FACTOR.recip(), TRUSTED_FACTOR))
                    .max(if strength == 0.0 { reach } else { 0.0 })
            }
        }
    }
    Err(bayes_core::Error::NoConvergence {
        what: "the strength of smoothing".into(),
        limit: CALIBRATION_STEPS,
    }
    .into())
}
