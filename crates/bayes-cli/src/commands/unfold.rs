//! `bayes unfold`.

use std::path::PathBuf;

use bayes_core::{Detail, Interval, Posterior, dist::parse_number, require};
use bayes_models::unfolding::{Response, Smoothing, Unfolding};

use crate::{
    failure::{Failure, Outcome},
    frame::{Options, Run},
    picture::{Chart, Mark, Matrix, Point},
};

/// The true spectrum behind counts that a detector has smeared
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  bayes unfold observed.csv --counts events --response matrix.csv --smooth"
)]
pub struct Unfold {
    /// The table of observed bins, or - for standard input
    file: PathBuf,
    /// A row for each observed bin and a column for each true bin; or rows of a true bin, an observed
    /// bin and a probability, with bins counted from 1
    #[arg(long, value_name = "FILE")]
    response: PathBuf,
    /// The column of counts [default: the one named counts, or the only one]
    #[arg(long, value_name = "C")]
    counts: Option<String>,
    /// The column of expected background counts
    #[arg(long, value_name = "C")]
    background: Option<String>,
    /// The edges of the true bins, for smoothing and plots [default: equal bins]
    #[arg(long, value_name = "E,E,…", value_delimiter = ',', value_parser = parse_number, allow_hyphen_values = true)]
    edges: Vec<f64>,
    /// Assume that the spectrum is smooth, and infer how smooth
    #[arg(long)]
    smooth: bool,
    #[command(flatten)]
    options: Options,
}

impl Unfold {
    pub fn run(self) -> Outcome {
        let run = self.options.start("unfold")?;
        let [counts, background] = self.read_counts(&run)?;
        let response =
            self.read_response(&run, counts.len()).map_err(|failure| failure.at("--response"))?;
        let mut model = Unfolding::new(counts, response);
        if !background.is_empty() {
            model = model.background(background);
        }
        if !self.edges.is_empty() {
            model = model.edges(self.edges.clone());
        }
        let model =
            model.smoothing(if self.smooth { Smoothing::Inferred } else { Smoothing::None });
        let results = run.analyse(|ask| {
            Ok(model
                .clone()
                .prior(ask.prior())
                .predict(ask.predict())
                .sampling(ask.sampling())
                .posterior()?)
        })?;
        results
            .picture(|posterior| Ok(self.spectrum(posterior)))?
            .picture(|posterior| Ok(correlations(posterior)))?
            .print()
    }

    fn read_counts(&self, run: &Run) -> Outcome<[Vec<f64>; 2]> {
        let table = run.table(&self.file)?;
        let counts = match table.find("counts")?.filter(|_| self.counts.is_none()) {
            Some(column) => column,
            None => table.column_or_only(self.counts.as_deref(), "--counts")?,
        };
        let columns: Vec<_> = [Ok(counts)]
            .into_iter()
            .chain(self.background.iter().map(|name| table.column(name)))
            .collect::<Outcome<_>>()?;
        let names: Vec<String> = columns.iter().map(|&column| table.name(column)).collect();
        let mut values = [Vec::new(), Vec::new()];
        table.read(&columns.iter().map(|column| column.numbers()).collect::<Vec<_>>(), |row| {
            for ((column, name), &value) in values.iter_mut().zip(&names).zip(row.numbers()) {
                column.push(require::non_negative(name, value)?);
            }
            Ok(())
        })?;
        Ok(values)
    }

    fn read_response(&self, run: &Run, observed_bins: usize) -> Outcome<Response> {
        let table = run.table(&self.response)?;
        let headings: Vec<String> =
            table.columns().map(|column| table.name(column).to_lowercase()).collect();
        let rows = table.matrix()?;
        // No probability is a whole number above 1, so such a first or second column numbers bins.
        let numbers_bins =
            rows.iter().all(|row| row.len() == 3 && row[0].fract() == 0.0 && row[1].fract() == 0.0)
                && rows.iter().any(|row| row[0].max(row[1]) > 1.0);
        if !numbers_bins {
            return Ok(Response::from_rows(&rows)?);
        }
        if rows.iter().any(|row| row[0].min(row[1]) < 1.0) {
            return Err(Failure::input("its bins must be counted from 1"));
        }
        let says = |at: usize, words: &[&str]| words.iter().any(|word| headings[at].contains(word));
        let [true_words, observed_words] =
            [&["tru", "gen"][..], &["rec", "obs", "meas", "det", "smear"]];
        let true_first = !says(1, true_words) && (says(0, true_words) || !says(0, observed_words));
        let entries = rows.iter().map(|row| {
            (
                row[usize::from(!true_first)] as usize - 1,
                row[usize::from(true_first)] as usize - 1,
                row[2],
            )
        });
        let last_true_bin = entries.clone().map(|entry| entry.0).max().unwrap_or(0);
        Ok(Response::from_entries(
            self.edges.len().checked_sub(1).unwrap_or(last_true_bin + 1),
            observed_bins,
            entries,
        )?)
    }

    fn spectrum(&self, posterior: &Posterior) -> Chart {
        let point = |(bin, marginal): (usize, _)| {
            let edges = self
                .edges
                .get(bin - 1..=bin)
                .map_or(Interval::new(bin as f64 - 0.5, bin as f64 + 0.5), |edges| {
                    Interval::new(edges[0], edges[1])
                });
            let Point { x, y, y_range, .. } = Point::of(edges.low.midpoint(edges.high), marginal);
            let density = |count: f64| count / edges.width();
            Point {
                x,
                y: density(y),
                x_range: Some(edges),
                y_range: y_range
                    .map(|range| Interval::new(density(range.low), density(range.high))),
            }
        };
        let points: Vec<Point> = posterior
            .quantities()
            .filter_map(|(name, marginal)| Some((bin_of(name)?, marginal)))
            .map(point)
            .collect();
        let is_wide = |low: f64, high: f64| low > 0.0 && high > 30.0 * low;
        let heights = || points.iter().map(|point| point.y);
        let logarithmic = (
            self.edges
                .first()
                .zip(self.edges.last())
                .is_some_and(|(&low, &high)| is_wide(low, high)),
            is_wide(heights().fold(f64::INFINITY, f64::min), heights().fold(0.0, f64::max)),
        );
        let (x, y) = if self.edges.is_empty() {
            ("true bin", "true count")
        } else {
            ("true value", "true count per unit")
        };
        Chart::new("The unfolded spectrum", x, y)
            .logarithmic(logarithmic.0, logarithmic.1)
            .with("median and central 68%", Mark::Points(points))
    }
}

fn bin_of(name: &str) -> Option<usize> {
    name.strip_prefix("truth[")?.strip_suffix(']')?.parse().ok()
}

fn correlations(posterior: &Posterior) -> Matrix {
    let rows = posterior.detail("correlation").map_or(&[][..], Detail::items);
    let numbers = |row: &Detail| row.items().iter().filter_map(Detail::number).collect();
    Matrix {
        title: "Correlations of the true bins".into(),
        labels: posterior
            .quantities()
            .filter_map(|(name, _)| Some(bin_of(name)?.to_string()))
            .collect(),
        rows: rows.iter().map(numbers).collect(),
    }
}
