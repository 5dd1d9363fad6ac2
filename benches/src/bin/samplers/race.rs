//! Our defaults against nuts-rs at its best setting for each target.

use bayes_mcmc::ndarray::{Array3, Axis};
use benches::{Outcome, Table, alternate, cpu_seconds, median};

use crate::{
    CHAINS, DRAWS,
    peer::Setting,
    sampler,
    score::{self, Moments},
    targets::{self, Job},
};

const SEEDS: u64 = 5;
/// How many of the peer's settings go on from one trial run each to the full comparison.
const FINALISTS: usize = 3;

/// The times shown are CPU seconds for a thousand effective draws.
pub fn run(table: &Table) -> Outcome {
    let groups = [("main", targets::main_jobs(), 4.0), ("hard", targets::hard_jobs(), 1.5)];
    for (group, jobs, target) in groups {
        let mut means = [1.0; 2];
        for job in &jobs {
            let (setting, costs) = race(job)?;
            table.row(job.name, &setting, costs, 1.0);
            (0..2).for_each(|side| means[side] *= costs[side].powf(1.0 / jobs.len() as f64));
        }
        table.row(&format!("geometric mean, {group}"), "nuts-rs", means, target);
    }
    Ok(())
}

/// Returns the peer's best setting, and the two sides' median costs.
fn race(job: &Job) -> Outcome<(String, [f64; 2])> {
    let truth = truth(job)?;
    let cost = |values: Array3<f64>, seconds: f64| -> Outcome<Cost> {
        let (ess, counts) = score::score(&values, &truth)?;
        let raw = 1000.0 * seconds / ess;
        Ok(Cost { raw, strict: if counts { raw } else { f64::INFINITY } })
    };
    let ours = |seed| match cpu_seconds(|| sampler(job).seed(seed).sample(DRAWS)) {
        (Ok(draws), seconds) => Ok(cost(draws.to_array(), seconds)?.strict),
        (Err(_), _) => Ok(f64::INFINITY),
    };
    let theirs = |setting: Setting, seed, patience| {
        let (values, seconds) = cpu_seconds(|| setting.sample(job, seed, patience));
        values?.map_or(Ok(Cost { raw: f64::INFINITY, strict: f64::INFINITY }), |v| cost(v, seconds))
    };
    let (mut trials, mut best) = (Vec::new(), f64::INFINITY);
    for setting in Setting::all() {
        // A trial that runs longer could not win even if its draws were independent.
        let cost = theirs(setting, 0, best * (CHAINS * DRAWS) as f64 / 1000.0)?;
        best = best.min(cost.raw);
        trials.push((setting, cost));
    }
    trials.sort_by(|a, b| a.1.raw.total_cmp(&b.1.raw));
    let mut results = Vec::new();
    for &(setting, _) in trials[..FINALISTS].iter().filter(|trial| trial.1.raw < 3.0 * best) {
        let mut raw = Vec::new();
        let [ours, strict] = alternate(SEEDS, ours, |seed| {
            theirs(setting, seed, f64::INFINITY)
                .inspect(|cost| raw.push(cost.raw))
                .map(|cost| cost.strict)
        })?;
        // Where most of the peer's runs do not count it is excused, which only lowers our ratio.
        results.push(match strict.is_finite() {
            true => (setting.name(), [ours, strict]),
            false => (setting.name() + ", excused", [ours, median(raw)]),
        });
    }
    results.sort_by(|a, b| a.1[1].total_cmp(&b.1[1]));
    Ok(results.swap_remove(0))
}

/// Seconds for a thousand effective draws. The strict cost is infinite if the run does not count.
struct Cost {
    raw: f64,
    strict: f64,
}

/// The exact moments, or else those of a long run of ours, to which the peer is then held too.
fn truth(job: &Job) -> Outcome<Vec<Moments>> {
    if let Some(exact) = &job.moments {
        return Ok(exact.iter().map(|moments| moments.map(|moment| (moment, 0.0))).collect());
    }
    let values = sampler(job).seed(0).sample(8 * DRAWS)?.to_array();
    Ok(values.axis_iter(Axis(2)).map(|values| score::moments(values.to_owned())).collect())
}
