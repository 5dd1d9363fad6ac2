//! Posteriors as tables for people.

use bayes_core::{Detail, Interval, Method, Posterior};
use rayon::prelude::*;

use super::{
    Cell, Document, MAX_ROWS, Record, Records, Sheet, csv::scalar_details, digits,
    record::Quantity, sparkline::sparkline,
};

impl Quantity {
    /// Writes a value of the quantity, with enough digits to tell it from an end of its range.
    pub fn show(&self, value: f64) -> String {
        if self.probabilities.is_some() {
            return digits::to_place(value, 0);
        }
        let to_end = (value - self.support.low).min(self.support.high - value);
        if to_end == 0.0 && value.fract() == 0.0 {
            return digits::significant(value, 17);
        }
        let scale = self.scale.max(0.02 * (value - self.summary.median).abs());
        digits::rounded(value, if to_end > 0.0 { scale.min(to_end) } else { scale })
    }

    fn cell(&self, value: f64) -> Cell {
        Cell::number(value, self.show(value))
    }

    fn range(&self, range: Interval) -> String {
        format!("[{}, {}]", self.show(range.low), self.show(range.high))
    }

    fn region(&self, pieces: &[Interval]) -> String {
        pieces.iter().map(|&piece| self.range(piece)).collect::<Vec<_>>().join(" ∪ ")
    }

    fn moments(&self) -> Cell {
        match (self.summary.mean, self.summary.sd) {
            (Some(mean), Some(sd)) => digits::plus_minus(mean, sd).into(),
            (Some(mean), None) => format!("{} ± ∞", digits::rounded(mean, self.scale)).into(),
            (None, _) => "undefined".into(),
        }
    }
}

/// A quantity of a record, with their indices.
type Entry<'a> = (usize, &'a Record, usize, &'a Quantity);

impl Records<'_> {
    /// Lays the results out. With `posteriors`, each quantity has a small plot beside it.
    pub fn to_document(&self, headlines: &[String], posteriors: &[Posterior]) -> Document {
        let document = headlines.iter().fold(Document::default(), |it, line| it.sentence(line));
        let document = self.facts(document);
        let document = if self.is_batch() {
            document.table(self.batch())
        } else {
            document.table(self.estimates(posteriors)).table(self.intervals()).table(self.masses())
        };
        self.details(document).table(self.tests()).table(self.checks())
    }

    fn facts(&self, document: Document) -> Document {
        let mut document = document.fact("analysis", self.analysis);
        for table in &self.log.tables {
            document = document.fact("data", table);
        }
        let mut priors = Vec::new();
        for prior in
            self.records.iter().map(|record| &record.prior).filter(|prior| !prior.name.is_empty())
        {
            let key = (&prior.name, &prior.formula);
            if !priors.contains(&key) && priors.len() < 4 * self.priors {
                priors.push(key);
                let improper = if prior.proper { "" } else { " (improper)" };
                let source = prior.citation.as_ref().map_or(String::new(), |it| format!("; {it}"));
                document =
                    document.fact("prior", format!("{}: {}{improper}{source}", key.0, key.1));
            }
        }
        let methods = [Method::Exact, Method::Quadrature, Method::Mcmc].into_iter();
        let used =
            methods.filter(|&method| self.records.iter().any(|record| record.method == method));
        document
            .fact("method", used.map(|method| method.to_string()).collect::<Vec<_>>().join(", "))
    }

    /// Starts a table with the columns that tell the records apart, and then `rest`.
    fn sheet<S: Into<String>>(&self, rest: impl IntoIterator<Item = S>) -> Sheet {
        let place = self.is_batch().then(|| self.label.unwrap_or("line"));
        let keys = place.into_iter().chain((self.priors > 1).then_some("prior")).map(String::from);
        Sheet::new(keys.chain(rest.into_iter().map(Into::into)))
    }

    fn row(&self, record: &Record, rest: impl IntoIterator<Item = Cell>) -> Vec<Cell> {
        let place = record.place.as_ref().map(|it| it.label.clone().unwrap_or(it.line.to_string()));
        let prior = (self.priors > 1).then(|| record.prior_name().to_owned());
        place.into_iter().chain(prior).map(Cell::from).chain(rest).collect()
    }

    /// Returns every quantity of every record, with a quantity's priors next to each other.
    fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries: Vec<Entry> = (self.records.iter().enumerate())
            .flat_map(|(i, record)| {
                record.quantities.iter().enumerate().map(move |(j, it)| (i, record, j, it))
            })
            .collect();
        entries.sort_by_key(|entry| (entry.0 / self.priors, entry.2));
        entries
    }

    fn estimates(&self, posteriors: &[Posterior]) -> Sheet {
        let entries = self.entries();
        let has_moments = entries.iter().all(|entry| entry.3.summary.sd.is_some());
        let sampled = entries.iter().any(|entry| entry.3.summary.convergence.is_some());
        let interval = format!("{} central", self.levels[0]);
        let leading: &[&str] = if has_moments {
            &["mean ± sd", "median"]
        } else {
            &["median", &interval, "mean ± sd"]
        };
        let mut sheet = self.sheet([&["quantity"], leading, &["mode"]].concat());
        sheet
            .header
            .extend(sampled.then_some(["ESS", "R̂"]).into_iter().flatten().map(String::from));
        sheet.header.extend((!posteriors.is_empty()).then(|| "density".into()));
        for (index, record, at, quantity) in entries {
            let summary = &quantity.summary;
            let mut row = self.row(record, [quantity.name.as_str().into()]);
            let median = quantity.cell(summary.median);
            if has_moments {
                row.extend([quantity.moments(), median]);
            } else {
                row.extend([
                    median,
                    quantity.range(summary.intervals[0].central).into(),
                    quantity.moments(),
                ]);
            }
            row.push(quantity.cell(summary.mode));
            if sampled {
                row.extend(summary.convergence.map_or_else(Default::default, |it| {
                    let ess = it.ess_bulk.min(it.ess_tail);
                    [
                        Cell::number(ess, digits::to_place(ess, 0)),
                        Cell::number(it.rhat, digits::to_place(it.rhat, -3)),
                    ]
                }));
            }
            let plotted = posteriors.get(index).filter(|_| sheet.rows.len() < MAX_ROWS);
            let marginal = plotted.and_then(|it| it.quantities().nth(at));
            row.extend(marginal.map(|(_, marginal)| sparkline(marginal).into()));
            sheet.push(row);
        }
        sheet
    }

    fn intervals(&self) -> Sheet {
        let mut sheet =
            self.sheet(["quantity", "level", "central", "shortest", "lower limit", "upper limit"]);
        for (_, record, _, quantity) in self.entries() {
            for (index, (level, it)) in
                self.levels.iter().zip(&quantity.summary.intervals).enumerate()
            {
                let mut row = self.row(record, [quantity.name.as_str().into()]);
                if index > 0 {
                    row.fill(Cell::default());
                }
                row.push(Cell::number(it.level, level.to_string()));
                row.extend([quantity.range(it.central).into(), quantity.region(&it.hpd).into()]);
                row.extend([quantity.cell(it.lower), quantity.cell(it.upper)]);
                sheet.push(row);
            }
        }
        sheet
    }

    /// The likely values of the discrete quantities that have only a few.
    fn masses(&self) -> Sheet {
        let mut sheet = self.sheet(["quantity", "value", "probability"]);
        for (_, record, _, quantity) in self.entries() {
            let all = || quantity.probabilities.iter().flatten();
            let likely: Vec<_> = all().filter(|(_, mass)| *mass >= 1e-4).collect();
            for &&(value, mass) in likely.iter().filter(|_| likely.len() <= 12) {
                let rest = all().filter(|other| other.0 != value).map(|other| other.1).sum();
                let probability = Cell::number(mass, digits::probability(mass, rest));
                sheet.push(self.row(
                    record,
                    [quantity.name.as_str().into(), quantity.cell(value), probability],
                ));
            }
        }
        sheet
    }

    /// One line for each quantity of each row.
    fn batch(&self) -> Sheet {
        let last = self.levels.len() - 1;
        let central = self.levels.iter().map(|level| format!("{level} central"));
        let names = ["quantity", "median"].map(String::from).into_iter().chain(central);
        let limits = ["lower", "upper"].map(|side| format!("{} {side}", self.levels[last]));
        let mut sheet = self.sheet(names.chain(limits).chain(["mean ± sd".into()]));
        let row = |(_, record, _, quantity): Entry| {
            let intervals = &quantity.summary.intervals;
            let mut row = self.row(
                record,
                [quantity.name.as_str().into(), quantity.cell(quantity.summary.median)],
            );
            row.extend(intervals.iter().map(|it| quantity.range(it.central).into()));
            row.extend([
                quantity.cell(intervals[last].lower),
                quantity.cell(intervals[last].upper),
                quantity.moments(),
            ]);
            row.shrink_to_fit();
            row
        };
        sheet.rows = self.entries().into_par_iter().map(row).collect();
        sheet
    }

    fn details(&self, mut document: Document) -> Document {
        if let [record] = self.records {
            return record
                .details
                .iter()
                .fold(document, |it, (name, detail)| it.fact(*name, describe(detail)));
        }
        let names = self.scalar_names();
        let mut sheet = self.sheet(names.clone());
        for record in self.records.iter().filter(|_| !names.is_empty()) {
            let own = scalar_details(record);
            let cell = |name: &String| own.iter().find(|it| it.0 == *name).map(|it| it.1.into());
            sheet.push(self.row(record, names.iter().map(|name| cell(name).unwrap_or_default())));
        }
        for (name, detail) in self.records[0].details.iter().filter(|_| !self.is_batch()) {
            if matches!(detail, Detail::List(_) | Detail::Text(_)) {
                document = document.fact(*name, describe(detail));
            }
        }
        document.table(sheet)
    }

    fn tests(&self) -> Sheet {
        let mut sheet = self.sheet(["test", "probability", "complement", "sigma"]);
        for record in self.records {
            sheet.rows.extend(record.tests.iter().map(|test| {
                let chance = |own, other| Cell::number(own, digits::probability(own, other));
                let chances = [
                    chance(test.probability, test.complement),
                    chance(test.complement, test.probability),
                ];
                let sigma = Cell::number(test.sigma, digits::to_place(test.sigma, -2));
                self.row(
                    record,
                    [test.hypothesis.as_str().into()].into_iter().chain(chances).chain([sigma]),
                )
            }));
        }
        sheet
    }

    fn checks(&self) -> Sheet {
        let mut sheet = self.sheet(["check", "observed", "P(replicate ≥ observed)"]);
        for record in self.records {
            sheet.rows.extend(record.checks.iter().map(|check| {
                let observed = Cell::number(check.observed, digits::significant(check.observed, 6));
                let probability =
                    Cell::number(check.probability, format!("{:.3}", check.probability));
                self.row(record, [check.statistic.as_str().into(), observed, probability])
            }));
        }
        sheet
    }
}

fn describe(detail: &Detail) -> String {
    match detail {
        Detail::Number(number) => digits::significant(*number, 4),
        Detail::Count(count) => count.to_string(),
        Detail::Text(text) => text.clone(),
        Detail::List(items) if items.is_empty() => "none".into(),
        Detail::List(items) if items.len() > 40 || matches!(items[0], Detail::List(_)) => {
            "given by --format json".into()
        }
        Detail::List(items) => items.iter().map(describe).collect::<Vec<_>>().join(", "),
        Detail::Record(parts) => {
            let parts = parts.iter().map(|(name, part)| format!("{name} {}", describe(part)));
            parts.collect::<Vec<_>>().join(", ")
        }
    }
}
