//! The regions, lists and sums of any distribution over whole numbers.

use super::{Level, Region};
use crate::{Error, Interval, Univariate, solve::least_whole};

/// The most values that are listed one by one.
const MOST_LISTED: f64 = 10_000.0;
const MOST_SUMMED: usize = 10_000_000;
const UNLISTED_TAIL: f64 = 1e-15;

/// Adds values by falling probability until the level is reached. Too many to list are taken to
/// have one mode.
pub(super) fn hpd(law: &dyn Univariate, mode: f64, level: Level) -> Region {
    let outside = |run: Interval| law.cdf(run.low - 1.0) + law.sf(run.high);
    let bulk = bulk(law, 1e-6 * level.tail());
    if law.values().is_none() && !(bulk.width() < MOST_LISTED) {
        let count = least_whole(Interval::new(1.0, bulk.width() + 1.0), |count| {
            outside(likeliest_run(law, mode, count)) <= level.tail()
        });
        let run = likeliest_run(law, mode, count);
        return Region { pieces: vec![run], probability: 1.0 - outside(run) };
    }
    // Values are dropped from the least probable up, which keeps the digits of a small tail.
    let mut listed = list(law, bulk);
    listed.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut dropped = outside(bulk);
    while let Some((_, mass)) =
        listed.pop_if(|last| dropped + last.1 <= level.tail() * (1.0 + 1e-12))
    {
        dropped += mass;
    }
    listed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let runs = listed.chunk_by(|a, b| b.0 == a.0 + 1.0);
    Region {
        pieces: runs.map(|run| Interval::new(run[0].0, run[run.len() - 1].0)).collect(),
        probability: 1.0 - dropped,
    }
}

pub(super) fn probabilities(law: &dyn Univariate, mode: f64) -> Vec<(f64, f64)> {
    let bulk = bulk(law, UNLISTED_TAIL);
    let is_listed = law.values().is_some() || bulk.width() < MOST_LISTED;
    let mut listed =
        list(law, if is_listed { bulk } else { likeliest_run(law, mode, MOST_LISTED) });
    if listed.len() > MOST_LISTED as usize {
        listed.sort_by(|a, b| b.1.total_cmp(&a.1));
        listed.truncate(MOST_LISTED as usize);
        listed.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    listed
}

/// Adds up `term(value, probability)` over all but negligible tails.
pub(super) fn sum(
    law: &dyn Univariate,
    term: impl Fn(f64, f64) -> Result<f64, Error>,
) -> Result<f64, Error> {
    let bulk = bulk(law, UNLISTED_TAIL);
    if law.values().is_none() && !(bulk.width() < MOST_SUMMED as f64) {
        return Err(Error::NoConvergence {
            what: "the sum over a discrete quantity".into(),
            limit: MOST_SUMMED,
        });
    }
    list(law, bulk).into_iter().map(|(x, probability)| term(x, probability)).sum()
}

fn bulk(law: &dyn Univariate, tail: f64) -> Interval {
    Interval::new(law.quantile(tail), law.upper_quantile(tail).min(f64::MAX))
}

fn list(law: &dyn Univariate, run: Interval) -> Vec<(f64, f64)> {
    let values: Vec<f64> = match law.values() {
        Some(values) => values.iter().copied().filter(|&x| run.contains(x)).collect(),
        None => (0..=run.width() as usize).map(|i| run.low + i as f64).collect(),
    };
    values.into_iter().map(|x| (x, law.pdf(x))).filter(|pair| pair.1 > 0.0).collect()
}

/// The `count` consecutive values that hold most probability.
fn likeliest_run(law: &dyn Univariate, mode: f64, count: f64) -> Interval {
    let starts = Interval::new((mode - count + 1.0).max(law.support().low), mode);
    let start = least_whole(starts, |start| law.ln_pdf(start) >= law.ln_pdf(start + count));
    Interval::new(start, start + count - 1.0)
}
