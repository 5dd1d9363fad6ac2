//! Deciding, from the draws so far, whether a run is over.

use bayes_core::require;

use super::{Checkpoint, Scheme};
use crate::{Draws, Mode, Problem, diagnostics, modes::Peak, warmup::Attempt};

/// The draws a chain at the first review, which only looks for trouble.
const FIRST_LOOK: usize = 128;
/// How many times the step is shortened before a run fails.
const MAX_CAUTION: u8 = 2;
/// The effective draws that excuse one divergence. Each hides about one of them at most, so what is
/// missed stays far below the Monte Carlo error.
const DRAWS_PER_DIVERGENCE: f64 = 1000.0;
/// How often the chains must enter each mode from another.
const LEAST_ENTRIES: usize = 10;
/// The draws, or the evaluations, within which each mode must be entered once.
const DRAWS_FOR_AN_ENTRY: usize = 4000;
const EVALUATIONS_FOR_AN_ENTRY: f64 = 5.0 * EVALUATIONS_PER_EFFECTIVE;
/// The default budget for each effective draw that is asked for.
const DRAWS_PER_EFFECTIVE: f64 = 1000.0;
const EVALUATIONS_PER_EFFECTIVE: f64 = 10_000.0;
/// Short steps make a funnel slow where it was divergent, so they are given up on sooner.
const CAUTIOUS_EVALUATIONS_PER_EFFECTIVE: f64 = 3000.0;
/// The most numbers kept by default, unless independent draws would need more: a gibibyte.
const MAX_VALUES: usize = 1 << 27;

/// Refuses a `count` of draws, of `width` numbers each, that is not positive or is too many to hold.
pub(crate) fn require_room(name: &str, count: f64, width: usize) -> Result<(), bayes_core::Error> {
    let most = 2 * MAX_VALUES / width.max(1);
    let rule = format!("above 0, and at most {most} for the draws to fit in memory");
    require::that(count > 0.0 && count <= most as f64, name, &rule, count).map(drop)
}

/// When a run is to stop.
#[derive(Debug, Clone, Copy)]
pub(super) enum Aim {
    /// At this effective sample size, within this many draws a chain if given.
    Ess(f64, Option<usize>),
    /// After this many draws a chain.
    Draws(usize),
}

pub(super) enum Verdict {
    Done,
    /// Go on to this many draws a chain.
    Extend(usize),
    /// Discard the draws and warm up again.
    Retry(Attempt),
    Refuse(Vec<Problem>),
}

impl Aim {
    /// The draws a chain that would do if they were almost independent.
    pub fn least_draws(self, chains: usize) -> usize {
        match self {
            Self::Ess(ess, limit) => {
                let draws = (1.15 * ess / chains as f64).ceil() as usize;
                draws.max(FIRST_LOOK).min(limit.unwrap_or(usize::MAX))
            }
            Self::Draws(draws) => draws,
        }
    }

    /// Refuses a target that even independent draws of `width` numbers could not sensibly hold.
    pub fn check(self, width: usize) -> Result<(), bayes_core::Error> {
        match self {
            Self::Ess(ess, None) => require_room("the target ESS", ess, width),
            Self::Ess(ess, Some(_)) => require::positive("the target ESS", ess).map(drop),
            Self::Draws(_) => Ok(()),
        }
    }

    pub fn first_goal(self, chains: usize) -> usize {
        self.least_draws(chains).min(FIRST_LOOK)
    }
}

pub(super) struct Review<'a, M: Scheme> {
    pub scheme: &'a M,
    pub run: &'a Checkpoint<M::State>,
    pub draws: &'a Draws,
    pub aim: Aim,
}

impl<M: Scheme> Review<'_, M> {
    pub fn verdict(&self) -> Verdict {
        let (len, chains) = (self.draws.len(), self.draws.chains());
        let least = self.aim.least_draws(chains);
        if let Some(verdict) = self.trouble((len.max(least) * chains) as f64) {
            return verdict;
        }
        // Where draws are dear, a hopeless run is worth spotting early.
        let dear = self.evaluations() > 200.0 * (len * chains) as f64;
        match self.aim {
            Aim::Ess(ess, limit) if len >= least || dear || self.is_parted() => {
                self.convergence(ess, limit)
            }
            _ if len < least => Verdict::Extend(least),
            _ if self.least_entries() == Some(0) => Verdict::Refuse(vec![self.modes()]),
            _ => Verdict::Done,
        }
    }

    /// Acts on a failing density, or on more divergences than `effective` draws excuse.
    fn trouble(&self, effective: f64) -> Option<Verdict> {
        let incident = self.run.chains.iter().find_map(|chain| chain.log.incident.as_ref());
        let failure = incident.map(|incident| match incident.position.iter().any(|x| x.is_nan()) {
            true => Problem::Breakdown,
            false => Problem::Density {
                place: self.scheme.place(&incident.position),
                reason: incident.reason.clone(),
            },
        });
        let problem = failure.or_else(|| {
            let (count, problem) = diagnostics::divergences(self.draws)?;
            (count as f64 * DRAWS_PER_DIVERGENCE > effective).then_some(problem)
        })?;
        let caution = self.run.attempt.caution + 1;
        Some(match caution <= MAX_CAUTION {
            true => Verdict::Retry(Attempt {
                caution,
                thorough: caution > 1 || self.run.attempt.thorough,
            }),
            false => Verdict::Refuse(vec![problem]),
        })
    }

    fn convergence(&self, target: f64, limit: Option<usize>) -> Verdict {
        let (diagnostics, len, chains) =
            (self.draws.diagnostics(), self.draws.len(), self.draws.chains());
        let (mut problems, ess) = (diagnostics.problems(target), diagnostics.least_ess());
        let entries = self.least_entries();
        let unmixed = entries.is_some_and(|entries| entries < LEAST_ENTRIES);
        if problems.is_empty() && !unmixed {
            return self.trouble(ess).unwrap_or(Verdict::Done);
        }
        // A few divergences may be bad luck, but not many more than will be excused at the end.
        if let Some(verdict) = self.trouble((5.0 * ess).max(2.0 * DRAWS_PER_DIVERGENCE)) {
            return verdict;
        }
        let incurable = |problem: &Problem| matches!(problem, Problem::NotFinite { .. });
        if problems.iter().any(incurable) {
            problems.retain(incurable);
            return Verdict::Refuse(problems);
        }
        let least = self.aim.least_draws(chains);
        let slow = !(ess > 0.03 * (len * chains) as f64);
        if slow && self.run.attempt == Attempt::default() && entries.is_none() && len <= least {
            return Verdict::Retry(Attempt { thorough: true, ..self.run.attempt });
        }

        // R̂ − 1 falls as the reciprocal of the length.
        let shortfall = (target / ess).max((diagnostics.greatest_rhat() - 1.0).min(1.0) / 0.01);
        let shortfall = if shortfall >= 1.0 && !unmixed { shortfall } else { shortfall.max(4.0) };
        let limit = limit.unwrap_or_else(|| self.budget(target).max(2 * least));
        let cautious = self.run.attempt.caution > 0;
        let slack = if cautious { 1.0 } else { 3.0 };
        let frozen =
            matches!(problems.first(), Some(Problem::Constant { .. } | Problem::Stuck { .. }));
        let barren = frozen && len >= 4 * least || self.is_parted();
        if len >= limit || len as f64 * shortfall > slack * limit as f64 || barren {
            let disagree = !(diagnostics.greatest_rhat() < diagnostics::RHAT_LIMIT);
            if unmixed || (entries.is_some() && disagree) {
                problems.insert(0, self.modes());
            } else if cautious {
                problems.insert(0, Problem::ShortSteps);
            }
            return Verdict::Refuse(problems);
        }
        let goal = (len as f64 * (1.1 * shortfall).clamp(1.15, 5.0)).ceil() as usize;
        Verdict::Extend(goal.max(least).min(limit))
    }

    /// The most draws a chain that the default budgets allow.
    fn budget(&self, target: f64) -> usize {
        let (effective, chains) = (target.max(1000.0), self.draws.chains());
        let per_draw = self.evaluations() / (self.draws.len() * chains) as f64;
        let allowed = match self.run.attempt.caution {
            0 => EVALUATIONS_PER_EFFECTIVE,
            _ => CAUTIOUS_EVALUATIONS_PER_EFFECTIVE,
        };
        let draws = effective * DRAWS_PER_EFFECTIVE.min(allowed / per_draw);
        (draws as usize).min(MAX_VALUES / self.draws.width()) / chains
    }

    fn evaluations(&self) -> f64 {
        self.run.chains.iter().map(|chain| chain.log.evaluations as f64).sum()
    }

    /// Tells whether a mode has gone unentered for so long that no budget would weigh it.
    fn is_parted(&self) -> bool {
        let draws = self.draws.len() * self.draws.chains();
        self.least_entries() == Some(0)
            && (draws >= DRAWS_FOR_AN_ENTRY || self.evaluations() >= EVALUATIONS_FOR_AN_ENTRY)
    }

    /// How often the least visited mode was entered, if there are several.
    fn least_entries(&self) -> Option<usize> {
        let logs = self.run.chains.iter().map(|chain| &chain.log);
        (0..self.run.peaks.len())
            .map(|at| logs.clone().filter_map(|l| l.entries.get(at)).sum())
            .min()
    }

    fn modes(&self) -> Problem {
        let peaks = self.run.peaks.iter().zip(Peak::shares(&self.run.peaks));
        Problem::Modes(
            peaks.map(|(p, share)| Mode { place: self.scheme.place(&p.x), share }).collect(),
        )
    }
}
