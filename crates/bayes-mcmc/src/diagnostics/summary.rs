//! One quantity's rank-normalised diagnostics.

use bayes_core::special::normal_quantile;
use rayon::prelude::*;

use super::{
    ess::{Halves, moments, split},
    sort::{GRAIN, Ranked, sort},
};

/// The shortest chain whose halves have a variance.
pub(super) const LEAST_DRAWS: usize = 4;

/// One quantity's moments, and the diagnostics of Vehtari, Gelman, Simpson, Carpenter and Bürkner
/// (2021), Bayesian Analysis 16, 667–718. A diagnostic that is undefined is NaN.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    /// The quantity's name.
    pub name: String,
    /// The mean of the draws.
    pub mean: f64,
    /// Their standard deviation.
    pub sd: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse: f64,
    /// The effective sample size of the rank-normalised draws.
    pub ess_bulk: f64,
    /// The lesser of the effective sample sizes for the 5% and 95% quantiles.
    pub ess_tail: f64,
    /// The greater of the rank-normalised split R̂ of the draws and of their distances from the
    /// median.
    pub rhat: f64,
    pub(super) flaw: Option<Flaw>,
}

/// What the diagnostics alone do not tell. Chains are counted from 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Flaw {
    NotFinite(usize),
    Constant,
    Stuck(usize),
    Apart(usize),
}

impl Summary {
    pub(super) fn of(name: &str, mut values: Vec<f64>, scores: &Scores) -> Self {
        let (mut unit, (mut mean, mut variance)) = (1.0, moments(&values));
        // Squares of such sizes overflow or vanish. A power of two changes no rank.
        if !(1e-200..1e200).contains(&variance) {
            let largest = values.iter().fold(f64::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
            unit = largest.log2().floor().min(1023.0).exp2();
            values.iter_mut().for_each(|x| *x /= unit);
            (mean, variance) = moments(&values);
        }
        let [mcse, ess_bulk, ess_tail, rhat] = [f64::NAN; 4];
        let (name, sd) = (name.into(), variance.sqrt());
        let mut summary = Self { name, mean, sd, mcse, ess_bulk, ess_tail, rhat, flaw: None };
        if scores.len >= LEAST_DRAWS {
            summary.flaw = flaw(&values, scores.len);
            if matches!(summary.flaw, None | Some(Flaw::Stuck(_))) {
                summary.diagnose(values, scores);
            }
        }
        Self { mean: unit * mean, sd: unit * sd, mcse: unit * summary.mcse, ..summary }
    }

    pub(super) fn ess(&self) -> f64 {
        self.ess_bulk.min(self.ess_tail)
    }

    fn diagnose(&mut self, values: Vec<f64>, scores: &Scores) {
        // The tails' quantiles are of all the draws, with the middle ones that splitting drops.
        let rank = |probability: f64| ((values.len() - 1) as f64 * probability) as usize;
        let ranks = [0.05, 0.95].map(rank);
        let unsplit = (scores.len % 2 == 1).then(|| {
            let mut all = values.clone();
            ranks.map(|rank| *all.select_nth_unstable_by(rank, f64::total_cmp).1)
        });
        let (values, half) = (split(values, scores.len), scores.len / 2);
        let mut sorted: Vec<Ranked> = values.iter().copied().zip(0..).collect();
        sort(&mut sorted);
        let ess_of = |values| Halves::new(values, half).ess();
        let [low, high] = unsplit.unwrap_or_else(|| ranks.map(|rank| sorted[rank].0));
        let tail =
            |quantile: f64| ess_of(values.iter().map(|&x| f64::from(x <= quantile)).collect());
        let ((bulk, ess_bulk, ess_mean), (rhat_folded, ess_tail)) = rayon::join(
            || {
                let bulk = Halves::new(scores.assign(&sorted), half);
                let ess_bulk = bulk.ess();
                (bulk, ess_bulk, ess_of(values.clone()))
            },
            || (Halves::new(scores.assign(&fold(&sorted)), half).rhat(), tail(low).min(tail(high))),
        );
        self.mcse = self.sd / ess_mean.sqrt();
        (self.ess_bulk, self.ess_tail) = (ess_bulk, ess_tail);
        self.rhat = bulk.rhat().max(rhat_folded);
        self.flaw = self.flaw.or_else(|| outlier(&bulk.means).map(Flaw::Apart));
    }
}

fn flaw(values: &[f64], len: usize) -> Option<Flaw> {
    if let Some(at) = values.iter().position(|x| !x.is_finite()) {
        return Some(Flaw::NotFinite(at / len + 1));
    }
    let still = values.chunks(len).position(|chain| chain.iter().all(|&x| x == chain[0]))?;
    let others = values.iter().filter(|&&x| x != values[still * len]).count();
    // A rare event may well be absent from one chain.
    let rare = others < 10 * (values.len() / len - 1);
    if others == 0 { Some(Flaw::Constant) } else { (!rare).then_some(Flaw::Stuck(still + 1)) }
}

/// The chain whose halves both lie far from all the other halves, given their mean normal scores.
fn outlier(means: &[f64]) -> Option<usize> {
    let apart = |chain: usize| {
        let others = (0..means.len()).filter(|half| half / 2 != chain).map(|half| means[half]);
        let (low, high) = others.fold((f64::MAX, f64::MIN), |(l, h), x| (l.min(x), h.max(x)));
        let gap = |mean: f64| (low - mean).max(mean - high);
        gap(means[2 * chain]).min(gap(means[2 * chain + 1])) > (high - low).max(0.2)
    };
    let chains = means.len() / 2;
    (0..chains).find(|&chain| chains > 2 && apart(chain)).map(|chain| chain + 1)
}

/// The distances from the median in ascending order, by merging the two sides of `sorted`.
fn fold(sorted: &[Ranked]) -> Vec<Ranked> {
    let middle = sorted.len() / 2;
    let median = sorted[middle - 1].0.midpoint(sorted[middle].0);
    let at = |i: usize| sorted.get(i).map_or((f64::INFINITY, 0), |x| ((x.0 - median).abs(), x.1));
    let (mut below, mut above) = (middle - 1, middle);
    let next = |_| {
        let (low, high) = (at(below), at(above));
        let down = low.0 < high.0;
        below = below.wrapping_sub(usize::from(down));
        above += usize::from(!down);
        std::hint::select_unpredictable(down, low, high)
    };
    (0..sorted.len()).map(next).collect()
}

/// The normal scores of the ranks, which all the quantities share.
pub(super) struct Scores {
    /// The length of a chain.
    len: usize,
    table: Vec<f64>,
}

impl Scores {
    pub fn new(chains: usize, len: usize) -> Self {
        let count = chains * (len / 2 * 2);
        let lower = (0..count / 2).into_par_iter().with_min_len(GRAIN);
        let mut table: Vec<f64> = lower.map(|rank| score(rank as f64, count)).collect();
        table.extend_from_within(..);
        table[count / 2..].reverse();
        table[count / 2..].iter_mut().for_each(|score| *score = -*score);
        Self { len, table }
    }

    /// The draws' scores in their first order. Ties share the score of their mean rank.
    fn assign(&self, sorted: &[Ranked]) -> Vec<f64> {
        let (mut scores, mut rank) = (vec![0.0; sorted.len()], 0);
        for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
            let middle = rank + ties.len() / 2;
            let shared = match ties.len() % 2 {
                1 => self.table[middle],
                _ => score(middle as f64 - 0.5, sorted.len()),
            };
            ties.iter().for_each(|&(_, position)| scores[position] = shared);
            rank += ties.len();
        }
        scores
    }
}

/// Blom's score for a rank counted from 0.
fn score(rank: f64, count: usize) -> f64 {
    normal_quantile((rank + 0.625) / (count as f64 + 0.25))
}
