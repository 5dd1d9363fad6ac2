//! The summaries of a posterior: all that the text, the JSON and the CSV show.

use std::collections::HashSet;

use bayes_core::{
    Check, Detail, Fault, Interval, Level, Marginal, Method, Posterior, PriorLabel, Summary, Test,
};
use rayon::prelude::*;

use crate::{
    failure::{Failure, Outcome},
    inputs::Log,
};

#[derive(Clone)]
pub struct Record {
    pub place: Option<Place>,
    pub method: Method,
    pub prior: PriorLabel,
    pub quantities: Vec<Quantity>,
    pub tests: Vec<Test>,
    pub checks: Vec<Check>,
    pub details: Vec<(&'static str, Detail)>,
    pub warnings: Vec<String>,
}

/// The row of a batch that a result belongs to.
#[derive(Debug, Clone)]
pub struct Place {
    pub line: usize,
    /// The cell of the first column that the analysis does not use.
    pub label: Option<String>,
    /// That cell as a number, if it is one.
    pub position: Option<f64>,
}

#[derive(Clone)]
pub struct Quantity {
    pub name: String,
    pub summary: Summary,
    pub support: Interval,
    /// The width of the posterior, which heavy tails do not inflate.
    pub scale: f64,
    /// Each value with its probability, if the quantity is discrete.
    pub probabilities: Option<Vec<(f64, f64)>>,
}

impl Quantity {
    fn of((name, marginal): (&str, &Marginal), levels: &[Level]) -> Outcome<Self> {
        let summary = marginal.summary(levels);
        let ends = summary
            .intervals
            .iter()
            .flat_map(|it| {
                it.hpd.iter().copied().chain([it.central, Interval::new(it.lower, it.upper)])
            })
            .flat_map(<[f64; 2]>::from);
        // JSON would show a NaN as null, which stands for a moment that does not exist.
        if ends
            .chain([summary.median, summary.mode])
            .chain(summary.mean)
            .chain(summary.sd)
            .any(f64::is_nan)
        {
            let message = format!(
                "the posterior of {name} is beyond the range of the arithmetic; rescale the data"
            );
            return Err(Failure::new(Fault::Untrustworthy, message));
        }
        let widths = summary
            .intervals
            .iter()
            .zip(levels)
            .map(|(it, level)| 0.5 * it.central.width() / level.sigmas());
        let scale =
            widths.chain(summary.sd).filter(|&width| width > 0.0).fold(f64::INFINITY, f64::min);
        let support = marginal.distribution().support();
        Ok(Self {
            name: name.into(),
            summary,
            support,
            scale,
            probabilities: marginal.probabilities(),
        })
    }
}

impl Record {
    pub fn of(posterior: &Posterior, levels: &[Level]) -> Outcome<Self> {
        let summarise = |quantity| Quantity::of(quantity, levels);
        // A batch holds millions of these, so no room is to spare.
        let mut quantities = Vec::with_capacity(posterior.quantities().len());
        // Starting the threads takes longer than a few summaries.
        if posterior.quantities().len() < 8 {
            for quantity in posterior.quantities() {
                quantities.push(summarise(quantity)?);
            }
        } else {
            let all: Vec<_> = posterior.quantities().collect();
            for quantity in all.into_par_iter().map(summarise).collect::<Vec<_>>() {
                quantities.push(quantity?);
            }
        }
        Ok(Self {
            place: None,
            method: posterior.method(),
            prior: posterior.prior().clone(),
            quantities,
            tests: Vec::new(),
            checks: Vec::new(),
            details: posterior.details().to_vec(),
            warnings: posterior.warnings().to_vec(),
        })
    }

    /// Places the record in a batch, which has no room for each check's replicates or the prior's curve.
    pub fn in_batch(mut self, place: Place) -> Self {
        self.checks.iter_mut().for_each(|check| check.replicates = Vec::new());
        Self { place: Some(place), prior: self.prior.without_curve(), ..self }
    }
}

/// All the results of a run: for each row, if it is a batch, one under each prior.
pub struct Records<'a> {
    pub analysis: &'static str,
    pub levels: &'a [Level],
    pub records: &'a [Record],
    /// How many priors each row has.
    pub priors: usize,
    /// The name of the column that labels a batch's rows.
    pub label: Option<&'a str>,
    pub log: &'a Log,
}

impl Records<'_> {
    pub fn is_batch(&self) -> bool {
        self.records[0].place.is_some()
    }

    /// Returns every warning once, with its line in a batch.
    pub fn warnings(&self) -> Vec<String> {
        let mut all = self.log.warnings.clone();
        for row in self.records.chunks(self.priors) {
            let mut seen = HashSet::new();
            let place = row[0].place.as_ref();
            let own = row.iter().flat_map(|record| &record.warnings).filter(|it| seen.insert(*it));
            all.extend(
                own.map(|it| place.map_or(it.clone(), |at| format!("line {}: {it}", at.line))),
            );
        }
        all
    }

    /// Writes the records in pieces, in order, on all threads if there are many.
    pub(super) fn in_pieces(&self, write: impl Fn(&[Record]) -> Vec<u8> + Sync) -> Vec<Vec<u8>> {
        const PIECE: usize = 512;
        if self.records.len() <= PIECE {
            return vec![write(self.records)];
        }
        self.records.par_chunks(PIECE).map(&write).collect()
    }
}

impl Record {
    /// Returns a short name for the prior, which tells stated ones apart.
    pub fn prior_name(&self) -> &str {
        if self.prior.name == "stated" { &self.prior.formula } else { &self.prior.name }
    }
}
