//! Posteriors as CSV: one row for each quantity of each result, with every digit.

use bayes_core::Detail;

use super::{Cell, Record, Records, record::Quantity};

/// Writes rows of cells.
pub fn write(rows: impl IntoIterator<Item: IntoIterator<Item = Cell>>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    let mut digits = zmij::Buffer::new();
    let write = || {
        for row in rows {
            for cell in row {
                match cell.exact {
                    Some(value) if value.is_nan() => writer.write_field(""),
                    Some(value) => {
                        writer.write_field(digits.format(value + 0.0).trim_end_matches(".0"))
                    }
                    None => writer.write_field(inert(cell.text)),
                }?;
            }
            writer.write_record(None::<&str>)?;
        }
        writer.into_inner().map_err(|error| csv::Error::from(error.into_error()))
    };
    write().expect("memory takes any write")
}

/// Marks as text what a spreadsheet would run as a formula.
fn inert(text: String) -> String {
    let is_formula =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text }
}

fn exact(value: impl Into<Option<f64>>) -> Cell {
    Cell::number(value.into().unwrap_or(f64::NAN), String::new())
}

/// Returns the details of `record` that are single numbers, with the parts of records among them.
pub fn scalar_details(record: &Record) -> Vec<(String, f64)> {
    let mut scalars = Vec::new();
    for (name, detail) in &record.details {
        scalars.extend(detail.number().map(|number| (name.to_string(), number)));
        if let Detail::Record(parts) = detail {
            let numbers = parts
                .iter()
                .filter_map(|(part, it)| Some((format!("{name}_{part}"), it.number()?)));
            scalars.extend(numbers);
        }
    }
    scalars
}

impl Records<'_> {
    /// Returns the names of the details that are single numbers in any record.
    pub(super) fn scalar_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (name, _) in self.records.iter().flat_map(scalar_details) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    pub fn to_csv(&self) -> Vec<Vec<u8>> {
        let quantities = || self.records.iter().flat_map(|record| &record.quantities);
        let sampled = quantities().any(|quantity| quantity.summary.convergence.is_some());
        let details = self.scalar_names();
        let mut pieces = self.in_pieces(|records| {
            write(records.iter().flat_map(|record| {
                let ending = ending(record, &details);
                let row = move |quantity| {
                    cells(record, quantity, sampled).into_iter().chain(ending.clone())
                };
                record.quantities.iter().map(row)
            }))
        });
        let header = self.header(sampled, &details).into_iter().map(Cell::from);
        pieces.insert(0, write([header]));
        pieces
    }

    fn header(&self, sampled: bool, details: &[String]) -> Vec<String> {
        let first = &self.records[0];
        let mut names: Vec<String> = self
            .is_batch()
            .then_some("line")
            .into_iter()
            .chain(self.label)
            .map(String::from)
            .collect();
        names.extend(
            ["prior", "method", "quantity", "mean", "sd", "median", "mode"].map(String::from),
        );
        for level in self.levels {
            let level = level.to_string().replace(['%', ' '], "").replace('−', "-");
            let kinds = [
                "central_low",
                "central_high",
                "hpd_low",
                "hpd_high",
                "hpd_pieces",
                "lower",
                "upper",
            ];
            names.extend(kinds.map(|kind| format!("{kind}_{level}")));
        }
        if sampled {
            names.extend(["mcse", "ess_bulk", "ess_tail", "rhat"].map(String::from));
        }
        names.extend_from_slice(details);
        for test in &first.tests {
            names.extend(
                ["probability", "complement", "sigma"]
                    .map(|kind| format!("{kind}({})", test.hypothesis)),
            );
        }
        names.extend(first.checks.iter().map(|check| format!("check_{}", check.statistic)));
        names
    }
}

fn cells(record: &Record, quantity: &Quantity, sampled: bool) -> Vec<Cell> {
    let mut row = Vec::with_capacity(13 + 7 * quantity.summary.intervals.len());
    if let Some(place) = &record.place {
        row.push(exact(place.line as f64));
        row.extend(place.label.clone().map(Cell::from));
    }
    row.extend([record.prior_name(), &record.method.to_string(), &quantity.name].map(Cell::from));
    let summary = &quantity.summary;
    row.extend([
        exact(summary.mean),
        exact(summary.sd),
        exact(summary.median),
        exact(summary.mode),
    ]);
    for it in &summary.intervals {
        row.extend([exact(it.central.low), exact(it.central.high)]);
        row.extend(
            [it.hpd.first().map(|piece| piece.low), it.hpd.last().map(|piece| piece.high)]
                .map(exact),
        );
        row.extend([it.hpd.len() as f64, it.lower, it.upper].map(exact));
    }
    if sampled {
        let diagnostics =
            summary.convergence.map(|it| [it.mcse, it.ess_bulk, it.ess_tail, it.rhat]);
        row.extend(diagnostics.unwrap_or([f64::NAN; 4]).map(exact));
    }
    row
}

/// The cells that all the quantities of a record share.
fn ending(record: &Record, details: &[String]) -> Vec<Cell> {
    let own = scalar_details(record);
    let details =
        details.iter().map(|name| exact(own.iter().find(|it| it.0 == *name).map(|it| it.1)));
    let tests =
        record.tests.iter().flat_map(|test| [test.probability, test.complement, test.sigma]);
    details
        .chain(tests.chain(record.checks.iter().map(|check| check.probability)).map(exact))
        .collect()
}
