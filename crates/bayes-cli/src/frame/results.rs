//! From the results of a run to its files and its output.

use std::{
    io::{self, IsTerminal},
    path::Path,
};

use bayes_core::{Level, Posterior};
use bayes_mcmc::Draws;

use super::{Randomness, Run, files};
use crate::{
    failure::{Failure, Outcome},
    output::{self, Format, Record, Records},
    picture::Picture,
    report,
};

/// What the files of `--draws` are called.
pub(super) const STEM: &str = "chain";

/// The results of a run, ready to print.
#[must_use]
pub struct Results<'a> {
    pub(super) run: &'a Run<'a>,
    /// One for each prior; none for a batch.
    pub(super) posteriors: Vec<Posterior>,
    pub(super) records: Vec<Record>,
    /// The name of the column that labels a batch's rows.
    pub(super) label: Option<String>,
    pub(super) pictures: Vec<Picture>,
    pub(super) headlines: Vec<String>,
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
