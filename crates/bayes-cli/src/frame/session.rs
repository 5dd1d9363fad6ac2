//! One run of any command, from its inputs to its output.

use std::{ffi::OsStr, ops::Deref, path::Path};

use super::{Common, files};
use crate::{
    failure::{Failure, Outcome},
    inputs::Inputs,
    output::{self, Document, Format},
    report::{self, Section},
};

/// A running command. It opens files as [`Inputs`] does.
pub struct Session<'a> {
    pub(super) analysis: &'static str,
    pub(super) common: &'a Common,
    inputs: Inputs,
}

impl Common {
    /// Starts the command whose results are headed `analysis`.
    pub fn start(&self, analysis: &'static str) -> Outcome<Session<'_>> {
        if let Some(path) = &self.report {
            // `--report data.csv`, with the page's name forgotten, would destroy the data.
            let is_page =
                |end: &OsStr| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm");
            if !path.extension().is_some_and(is_page) {
                return Err(Failure::input(format!(
                    "--report needs a name that ends in .html, got `{}`",
                    path.display()
                )));
            }
        }
        let plot = self.plots.as_ref().map(|folder| folder.join("01.svg"));
        self.report.iter().chain(&plot).try_for_each(|path| files::require_writable(path))?;
        if let Some(threads) = self.threads {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into());
            pool.build_global().map_err(|error| Failure::input(error).at("--threads"))?;
        }
        Ok(Session { analysis, common: self, inputs: Inputs::new(self.tables.clone()) })
    }
}

impl Deref for Session<'_> {
    type Target = Inputs;

    fn deref(&self) -> &Inputs {
        &self.inputs
    }
}

impl Session<'_> {
    /// Tells whether pictures will be drawn, and so whether to keep what only they need.
    pub fn wants_pictures(&self) -> bool {
        self.common.report.is_some() || self.common.plots.is_some()
    }

    /// Prints a result that is no posterior, and writes its report.
    pub fn print(&self, mut document: Document) -> Outcome {
        self.refuse_idle_table_options()?;
        document.warnings.splice(0..0, self.log().warnings.clone());
        if self.wants_pictures() {
            self.write_report(&document, Vec::new(), document.seed)?;
        }
        let bytes = match self.common.format {
            Format::Text => document.to_text().into_bytes(),
            Format::Json => document.to_json(self.analysis),
            Format::Csv => document.to_csv(),
        };
        output::print([bytes])?;
        output::print_warnings(&document.warnings);
        Ok(())
    }

    /// Refuses a `path` that [`write_file`](Self::write_file) would, before any long work is spent.
    pub fn require_writable(&self, path: &Path) -> Outcome {
        files::spare_inputs(path, self)?;
        files::require_writable(path)
    }

    /// Writes a file whole or not at all, unless it is an input.
    pub fn write_file(&self, path: &Path, text: &str) -> Outcome {
        files::spare_inputs(path, self)?;
        files::replace(&[(path.into(), text.into())])
    }

    /// Writes the page and the plots that were asked for: the document's pictures, then `sections`.
    pub(super) fn write_report(
        &self,
        document: &Document,
        sections: Vec<Section>,
        seed: Option<u64>,
    ) -> Outcome {
        let report = report::Report::new(document, sections);
        let page =
            self.common.report.iter().map(|path| (path.clone(), report.page(self.analysis, seed)));
        let plots = self
            .common
            .plots
            .iter()
            .flat_map(|folder| report.plots().map(|(name, svg)| (folder.join(name), svg)));
        let outputs: Vec<_> = page.chain(plots).collect();
        if outputs.is_empty() {
            return Err(Failure::input("--plots does not apply: this result has no plots"));
        }
        outputs.iter().try_for_each(|(path, _)| files::spare_inputs(path, self))?;
        files::replace(&outputs)
    }

    pub(super) fn refuse_idle_table_options(&self) -> Outcome {
        match self.format.given().filter(|_| self.log().tables.is_empty()) {
            Some(option) => {
                Err(Failure::input(format!("{option} applies only when a table is read")))
            }
            None => Ok(()),
        }
    }
}
