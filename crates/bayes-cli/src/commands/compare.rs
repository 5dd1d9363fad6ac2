//! `bayes compare`.

use std::path::PathBuf;

use bayes_core::{Posterior, sufficient::Moments};
use bayes_models::samples::{Comparison, Pairs};

use super::shown::{SHARE, Shown};
use crate::{
    failure::{Failure, Outcome},
    frame::Options,
    picture::{Chart, Mark},
};

/// The difference of two normal means, first minus second
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes compare trial.csv --value score --group arm --test \"difference>0\"
  bayes compare gauges.csv --columns new,old --paired")]
pub struct Compare {
    /// The table, or - for standard input
    file: PathBuf,
    /// The column of values
    #[arg(long, value_name = "C", requires = "group", required_unless_present = "columns")]
    value: Option<String>,
    /// The column that names each value's sample; the first to appear is the first
    #[arg(long, value_name = "C", requires = "value")]
    group: Option<String>,
    /// Two columns, one for each sample; empty cells end the shorter
    #[arg(long, value_name = "C,C", value_delimiter = ',', conflicts_with_all = ["value", "group"])]
    columns: Vec<String>,
    /// Take the samples to have one variance
    #[arg(long, conflicts_with = "paired")]
    equal_variance: bool,
    /// Take each row of --columns as a pair
    #[arg(long)]
    paired: bool,
    #[command(flatten)]
    options: Options,
}

impl Compare {
    pub fn run(self) -> Outcome {
        let run = self.options.start("compare")?;
        let table = run.table(&self.file)?;
        let (mut moments, mut pairs) = ([Moments::default(); 2], Pairs::default());
        let mut shown = [Shown::new(&run), Shown::new(&run)];
        let mut take = |which: usize, value: f64| {
            shown[which].push(value);
            moments[which].push(value);
        };

        let names = if let Some((value, group)) = self.value.as_ref().zip(self.group.as_ref()) {
            if self.paired {
                return Err(Failure::input(
                    "--paired needs each pair on one row; name its two values with --columns",
                ));
            }
            let fields = [table.column(value)?.numbers(), table.column(group)?.labels()];
            let mut read = table.read(&fields, |row| match row.label(1) {
                which @ (0 | 1) => {
                    take(which, row.number(0));
                    Ok(())
                }
                _ => Err(Failure::input(format!(
                    "`{group}` has a third group; for more than two, use `bayes groups`"
                ))),
            })?;
            let names = read.labels.swap_remove(1);
            if names.len() < 2 {
                return Err(Failure::input(format!(
                    "`{group}` has only one group, and a comparison needs two"
                )));
            }
            names
        } else {
            let [first, second] = &self.columns[..] else {
                return Err(Failure::input(format!(
                    "--columns takes two columns, got {}",
                    self.columns.len()
                )));
            };
            let columns = [table.column(first)?, table.column(second)?];
            if columns[0] == columns[1] {
                return Err(Failure::input("--columns names the same column twice"));
            }
            let names = columns.map(|column| table.name(column)).to_vec();
            if self.paired {
                table.read(&columns.map(|column| column.numbers()), |row| {
                    (0..2).for_each(|which| take(which, row.number(which)));
                    pairs.push(row.number(0), row.number(1));
                    Ok(())
                })?;
            } else {
                table.read_ragged(&columns, take)?;
            }
            names
        };

        let model = match (self.paired, self.equal_variance) {
            (true, _) => Comparison::paired(pairs),
            (_, true) => Comparison::equal_variance(moments[0], moments[1]),
            _ => Comparison::new(moments[0], moments[1]),
        };
        let picture = |_: &Posterior| {
            let layer = |chart: Chart, (name, shown): (&String, Shown<f64>)| {
                chart.with(name, Mark::Points(shown.shares()))
            };
            Ok(names.iter().zip(shown).fold(Chart::new("The two samples", "value", SHARE), layer))
        };
        run.analyse(|ask| {
            Ok(model.clone().prior(ask.prior()).predict(ask.predict()).posterior()?)
        })?
        .headline(|_, _| Some(format!("The difference is {} minus {}.", names[0], names[1])))
        .picture(picture)?
        .print()
    }
}
