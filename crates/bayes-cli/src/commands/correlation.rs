//! `bayes correlation`.

use std::path::PathBuf;

use bayes_core::sufficient::CoMoments;
use bayes_models::samples;

use super::shown::Shown;
use crate::{
    failure::Outcome,
    frame::Options,
    picture::{Chart, Mark, Point},
};

/// The correlation of two normal columns
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  bayes correlation gauges.csv --x new --y old --test \"correlation>0\""
)]
pub struct Correlation {
    /// The table, or - for standard input
    file: PathBuf,
    /// The first column
    #[arg(long, value_name = "C")]
    x: String,
    /// The second column, which is the one that --check looks at
    #[arg(long, value_name = "C")]
    y: String,
    #[command(flatten)]
    options: Options,
}

impl Correlation {
    pub fn run(self) -> Outcome {
        let run = self.options.start("correlation")?;
        let table = run.table(&self.file)?;
        let columns = [table.column(&self.x)?, table.column(&self.y)?];
        let [x, y] = columns.map(|column| table.name(column));
        let (mut pairs, mut shown) = (CoMoments::default(), Shown::new(&run));
        table.read(&columns.map(|column| column.numbers()), |row| {
            pairs.push(row.number(0), row.number(1));
            shown.push(Point::new(row.number(0), row.number(1)));
            Ok(())
        })?;
        let model = samples::Correlation::new(pairs);
        run.analyse(|ask| {
            Ok(model.clone().prior(ask.prior()).predict(ask.predict()).posterior()?)
        })?
        .picture(|_| Ok(Chart::new("The pairs", x, y).with("", Mark::Points(shown.items))))?
        .print()
    }
}
