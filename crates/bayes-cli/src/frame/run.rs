//! One run of an analysis: a posterior under each prior, then their summaries.

use std::{
    ops::Deref,
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use bayes_core::{Fault, Hypothesis, Level, Posterior, random::DEFAULT_SEED};
use bayes_models::{PriorChoice, Sampling};

use super::{
    Levels, Options, Randomness, Results, Session, Tests, files, options::Predict, results::STEM,
};
use crate::{
    failure::{Failure, Outcome},
    output::{Record, digits},
};

/// The most effective draws that a level asks for by itself, which is enough for 4σ.
const MOST_FOR_A_LEVEL: f64 = 400_000.0;

/// A running analysis. It opens files as a [`Session`] does.
pub struct Run<'a> {
    session: Session<'a>,
    pub(super) priors: &'a [PriorChoice],
    pub(super) levels: &'a [Level],
    tests: &'a [Hypothesis],
    predict: bool,
    check: bool,
    pub(super) randomness: Option<Randomness>,
    pub(super) draws: Option<&'a Path>,
}

impl<P: Predict> Options<P> {
    /// Starts the analysis whose results are headed `analysis`.
    pub fn start(&self, analysis: &'static str) -> Outcome<Run<'_>> {
        if let Some(folder) = &self.draws {
            files::require_writable(&folder.join(format!("{STEM}_1.csv")))?;
        }
        Ok(Run {
            priors: &self.priors,
            predict: self.predict.is_given(),
            check: self.check,
            randomness: Some(self.randomness),
            draws: self.draws.as_deref(),
            ..Run::new(self.common.start(analysis)?, &self.levels, &self.tests)
        })
    }
}

impl<'a> Deref for Run<'a> {
    type Target = Session<'a>;

    fn deref(&self) -> &Session<'a> {
        &self.session
    }
}

/// What the user asks of one posterior. An option that was given, and that the analysis never looks
/// at, is refused.
pub struct Ask<'a> {
    run: &'a Run<'a>,
    prior: Option<&'a PriorChoice>,
    saw_prior: AtomicBool,
    saw_predict: AtomicBool,
}

impl Ask<'_> {
    /// Returns the prior, which is the reference prior by default.
    pub fn prior(&self) -> PriorChoice {
        self.prior_or(PriorChoice::default())
    }

    /// Returns the prior, for an analysis with another default.
    pub fn prior_or(&self, default: PriorChoice) -> PriorChoice {
        self.saw_prior.store(true, Relaxed);
        self.prior.cloned().unwrap_or(default)
    }

    /// Tells whether to add the quantity `next`.
    pub fn predict(&self) -> bool {
        self.saw_predict.store(true, Relaxed);
        self.run.predict
    }

    /// Returns `--seed` and `--ess`, raised if the levels need more draws, with a progress bar.
    pub fn sampling(&self) -> Sampling {
        let sampling = self.run.randomness().sampling();
        let needs = self.run.levels.iter().map(|level| level.least_draws());
        let ess = needs.filter(|&need| need <= MOST_FOR_A_LEVEL).fold(sampling.ess, f64::max);
        Sampling { ess, ..sampling }
    }

    fn refuse_unseen(&self) -> Outcome {
        let options = [
            ("--prior", self.prior.is_some(), &self.saw_prior),
            ("--predict", self.run.predict, &self.saw_predict),
        ];
        match options.into_iter().find(|(_, given, seen)| *given && !seen.load(Relaxed)) {
            Some((option, ..)) => {
                Err(Failure::input(format!("{option} does not apply to {}", self.run.analysis)))
            }
            None => Ok(()),
        }
    }
}

impl<'a> Run<'a> {
    /// Starts a run that only summarises.
    pub fn new(session: Session<'a>, levels: &'a Levels, tests: &'a Tests) -> Self {
        let (levels, tests) = (&levels.level, &tests.test);
        Self {
            session,
            priors: &[],
            levels,
            tests,
            predict: false,
            check: false,
            randomness: None,
            draws: None,
        }
    }

    /// Tells whether `--check` was given, and so whether to keep what only it needs.
    pub fn wants_checks(&self) -> bool {
        self.check
    }

    /// Tells whether `--test` was given, and so whether far tails matter.
    pub fn has_tests(&self) -> bool {
        !self.tests.is_empty()
    }

    pub(super) fn randomness(&self) -> Randomness {
        self.randomness.unwrap_or(Randomness { seed: DEFAULT_SEED, ess: 0 })
    }

    /// Finds the posterior under each prior that was asked for.
    pub fn analyse(
        &self,
        mut analysis: impl FnMut(&Ask) -> Outcome<Posterior>,
    ) -> Outcome<Results<'_>> {
        let each = self.priors().map(|prior| self.analyse_one(prior, &mut analysis));
        let (posteriors, records) = each.collect::<Outcome<(Vec<_>, Vec<_>)>>()?;
        Ok(Results { posteriors, ..self.results(records) })
    }

    pub(super) fn results(&self, records: Vec<Record>) -> Results<'_> {
        Results {
            run: self,
            posteriors: Vec::new(),
            records,
            label: None,
            pictures: Vec::new(),
            headlines: Vec::new(),
        }
    }

    pub(super) fn priors(&self) -> impl Iterator<Item = Option<&PriorChoice>> {
        self.priors.iter().map(Some).chain(self.priors.is_empty().then_some(None))
    }

    pub(super) fn analyse_one(
        &self,
        prior: Option<&PriorChoice>,
        analysis: impl FnOnce(&Ask) -> Outcome<Posterior>,
    ) -> Outcome<(Posterior, Record)> {
        let ask = Ask { run: self, prior, saw_prior: false.into(), saw_predict: false.into() };
        let posterior = analysis(&ask)?;
        ask.refuse_unseen()?;
        let mut record = Record::of(&posterior, self.levels)?;
        record.tests =
            self.tests.iter().map(|test| posterior.test(test)).collect::<Result<_, _>>()?;
        self.judge_draws(&posterior, &mut record)?;
        if self.check {
            let checks = posterior.checks(self.randomness().seed);
            record.checks = checks.map_err(|error| Failure::from(error).at("--check"))?;
        }
        Ok((posterior, record))
    }

    /// Refuses intervals that lie beyond the reach of the draws, or only warns if no more can be made.
    fn judge_draws(&self, posterior: &Posterior, record: &mut Record) -> Outcome {
        for test in record.tests.iter().filter(|test| !test.is_resolved) {
            record.warnings.push(format!(
                "under 10 effective draws lie on one side of {}, so the smaller probability is known \
                 only to be small, and its sigma is not to be quoted",
                test.hypothesis
            ));
        }
        let unresolved = self.levels.iter().find_map(|&level| {
            Some((level, posterior.quantities().find(|it| !it.1.resolves(level))?.0))
        });
        let Some((level, name)) = unresolved else { return Ok(()) };
        let need = digits::significant(level.least_draws(), 2);
        let cause = format!(
            "`{name}` has too few effective draws for {level} intervals, which need {need}"
        );
        if self.randomness.is_some() {
            return Err(Failure::new(
                Fault::Untrustworthy,
                format!("{cause}; raise --ess, or lower --level"),
            ));
        }
        record.warnings.push(cause);
        Ok(())
    }
}
