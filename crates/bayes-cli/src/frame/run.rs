//! One run of an analysis: a posterior under each prior, then their summaries.

use std::{
    io::{self, IsTerminal},
    ops::Deref,
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use bayes_core::{Hypothesis, Level, Posterior, random::DEFAULT_SEED};
use bayes_mcmc::Draws;
use bayes_models::{PriorChoice, Sampling};

use super::{Levels, Options, Randomness, Session, Tests, files, options::Predict};
use crate::{
    failure::{Failure, Outcome},
    output::{self, Format, Record, Records},
    picture::Picture,
    report,
};

/// A running analysis. It opens files as a [`Session`] does.
pub struct Run<'a> {
    session: Session<'a>,
    priors: &'a [PriorChoice],
    levels: &'a [Level],
    tests: &'a [Hypothesis],
    predict: bool,
    check: bool,
    randomness: Option<Randomness>,
    pub(super) draws: Option<&'a Path>,
}

impl<P: Predict> Options<P> {
    /// Starts the analysis whose results are headed `analysis`.
    pub fn start(&self, analysis: &'static str) -> Outcome<Run<'_>> {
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

    /// Returns `--seed` and `--ess`, with a progress bar.
    pub fn sampling(&self) -> Sampling {
        self.run.randomness().sampling()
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

    fn randomness(&self) -> Randomness {
        self.randomness.unwrap_or(Randomness { seed: DEFAULT_SEED, ess: 0 })
    }

    /// Finds the posterior under each prior that was asked for.
    pub fn analyse(
        &self,
        mut analysis: impl FnMut(&Ask) -> Outcome<Posterior>,
    ) -> Outcome<Results<'_>> {
        let mut results = self.results(Vec::new());
        for prior in self.priors() {
            let (posterior, record) = self.analyse_one(prior, &mut analysis)?;
            results.posteriors.push(posterior);
            results.records.push(record);
        }
        Ok(results)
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
        if self.check {
            let checks = posterior.checks(self.randomness().seed);
            record.checks = checks.map_err(|error| Failure::from(error).at("--check"))?;
        }
        Ok((posterior, record))
    }
}

/// The results of a run, ready to print.
#[must_use]
pub struct Results<'a> {
    run: &'a Run<'a>,
    /// One for each prior; none for a batch.
    posteriors: Vec<Posterior>,
    records: Vec<Record>,
    /// The name of the column that labels a batch's rows.
    pub(super) label: Option<String>,
    pictures: Vec<Picture>,
    headlines: Vec<String>,
}

impl Results<'_> {
    /// Adds a picture of the first prior's posterior. `draw` is called only if pictures are wanted,
    /// and never for a batch.
    pub fn picture<P: Into<Picture>>(
        mut self,
        draw: impl FnOnce(&Posterior) -> Outcome<P>,
    ) -> Outcome<Self> {
        if let Some(posterior) = self.posteriors.first().filter(|_| self.run.wants_pictures()) {
            self.pictures.push(draw(posterior)?.into());
        }
        Ok(self)
    }

    /// Leads the text with a sentence on each posterior for which `write` has one. It also gets the
    /// levels.
    pub fn headline(mut self, write: impl Fn(&Posterior, &[Level]) -> Option<String>) -> Self {
        let levels = self.run.levels;
        self.headlines
            .extend(self.posteriors.iter().filter_map(|posterior| write(posterior, levels)));
        self
    }

    /// Writes the files that were asked for, and then prints the results.
    pub fn print(self) -> Outcome {
        let run = self.run;
        run.refuse_idle_table_options()?;
        let log = run.log().clone();
        let records = Records {
            analysis: run.analysis,
            levels: run.levels,
            records: &self.records,
            priors: run.priors.len().max(1),
            label: self.label.as_deref(),
            log: &log,
        };
        if let Some(folder) = run.draws {
            self.write_draws(folder)?;
        }
        if run.wants_pictures() {
            let mut document =
                records.to_document(&self.headlines, &[]).warnings(records.warnings());
            document.pictures.clone_from(&self.pictures);
            let sections = report::sections(&records, &self.posteriors, run.randomness().seed);
            run.write_report(&document, sections, run.randomness.map(|it| it.seed))?;
        }
        output::print(match run.common.format {
            Format::Text => {
                let plotted = if io::stdout().is_terminal() { &self.posteriors[..] } else { &[] };
                vec![records.to_document(&self.headlines, plotted).to_text().into_bytes()]
            }
            Format::Json => records.to_json(),
            Format::Csv => records.to_csv(),
        })?;
        output::print_warnings(&records.warnings());
        Ok(())
    }

    /// Writes the draws under each prior: into `folder`, or if there are several into one of its own.
    fn write_draws(&self, folder: &Path) -> Outcome {
        const STEM: &str = "chain";
        let Randomness { seed, ess } = self.run.randomness();
        for (number, posterior) in (1..).zip(&self.posteriors) {
            let own = folder.join(format!("{number}-{}", posterior.prior().name));
            let folder = if self.posteriors.len() > 1 { &own } else { folder };
            let draws = Draws::from_posterior(posterior, ess as usize, seed);
            let draws = draws.map_err(|error| Failure::from(error).at("--draws"))?;
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(&format!("{STEM}_")) {
                    files::spare_inputs(&entry.path(), self.run)?;
                }
            }
            files::uninterrupted(|| draws.write_stan_csv(folder, STEM))?;
        }
        Ok(())
    }
}
