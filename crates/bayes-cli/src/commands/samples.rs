//! `bayes fit`, `compare` and `correlation`.

use std::path::PathBuf;

use bayes_core::{
    Posterior,
    sufficient::{CoMoments, Moments},
};
use bayes_models::samples::{
    self, Comparison, GammaInterest, NormalGamma, Pairs, Population, Sample,
};

use crate::{
    failure::{Failure, Outcome},
    frame::{Options, Run},
    picture::{Chart, Mark, Point},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// The parameters of a family, from one column of values
    #[command(subcommand, after_help = "Example:\n  bayes fit normal heights.csv --column height")]
    Fit(Family),
    Compare(Compare),
    Correlation(Correlation),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Fit(family) => family.run(),
            Self::Compare(compare) => compare.run(),
            Self::Correlation(correlation) => correlation.run(),
        }
    }
}

#[derive(clap::Subcommand)]
pub enum Family {
    /// The mean and standard deviation of normal values
    #[command(after_help = "Example:\n  bayes fit normal heights.csv --column height --check")]
    Normal {
        /// The conjugate prior: mean ~ normal(MEAN, sd/√WEIGHT) and 1/sd² ~ gamma(SHAPE, RATE)
        #[arg(long, value_name = "MEAN,WEIGHT,SHAPE,RATE", value_parser = normal_gamma)]
        #[arg(allow_hyphen_values = true, conflicts_with = "prior")]
        normal_gamma: Option<NormalGamma>,
        #[command(flatten)]
        values: Values,
    },
    /// The rate and mean lifetime of exponential times
    #[command(
        after_help = "Example:\n  bayes fit exponential pumps.csv --column hours --censored running"
    )]
    Exponential(Times),
    /// The index of a power law, P(X > x) = (minimum/x)^index
    #[command(after_help = "Example:\n  bayes fit pareto energies.csv --minimum 2.5")]
    Pareto {
        /// The least possible value
        #[arg(long, value_name = "X0", value_parser = bayes_core::dist::parse_number)]
        minimum: f64,
        #[command(flatten)]
        values: Values,
    },
    /// The upper end of uniform values that start at zero
    #[command(after_help = "Example:\n  bayes fit uniform delays.csv --test \"upper<40\"")]
    Uniform(Values),
    /// The mean of Poisson counts
    #[command(after_help = "Example:\n  bayes fit poisson counts.csv --prior \"gamma(3, 2)\"")]
    Poisson(Values),
    /// The probability of a failure, from the successes before a fixed number of failures
    #[command(after_help = "Example:\n  bayes fit negative-binomial runs.csv --failures 2")]
    NegativeBinomial {
        /// How many failures end each count
        #[arg(long, value_name = "A", value_parser = bayes_core::dist::parse_number)]
        failures: f64,
        #[command(flatten)]
        values: Values,
    },
    /// The shape and rate of gamma values
    #[command(
        after_help = "Example:\n  bayes fit gamma waits.csv --interest rate --prior matching"
    )]
    Gamma {
        /// The parameter for which the reference and matching priors are made
        #[arg(long, value_name = "NAME", value_parser = ["shape", "rate"], default_value = "shape")]
        interest: String,
        #[command(flatten)]
        values: Values,
    },
    /// The shape and scale of Weibull lifetimes
    #[command(
        after_help = "Example:\n  bayes fit weibull pumps.csv --column hours --censored running"
    )]
    Weibull(Times),
}

#[derive(clap::Args)]
pub struct Values {
    /// The table, or - for standard input
    file: PathBuf,
    /// The column of values, if there are several
    #[arg(long, value_name = "C")]
    column: Option<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Times {
    /// A column that is 1 for a unit that had not failed by its time, and 0 for one that failed
    #[arg(long, value_name = "C")]
    censored: Option<String>,
    #[command(flatten)]
    values: Values,
}

fn normal_gamma(text: &str) -> Result<NormalGamma, String> {
    let numbers: Result<Vec<f64>, _> =
        text.split(',').map(bayes_core::dist::parse_number).collect();
    match numbers.map_err(|error| error.to_string())?[..] {
        [mean, weight, shape, rate] => Ok(NormalGamma { mean, weight, shape, rate }),
        _ => Err("give four numbers, with commas between them".into()),
    }
}

impl Family {
    fn run(self) -> Outcome {
        let (censored, prior) = match &self {
            Self::Exponential(times) | Self::Weibull(times) => (times.censored.as_deref(), None),
            Self::Normal { normal_gamma, .. } => (None, *normal_gamma),
            _ => (None, None),
        };
        let (analysis, population, values) = match self {
            Self::Normal { ref values, .. } => ("fit normal", Population::Normal, values),
            Self::Exponential(ref times) => {
                ("fit exponential", Population::Exponential, &times.values)
            }
            Self::Pareto { minimum, ref values } => {
                ("fit pareto", Population::Pareto { minimum }, values)
            }
            Self::Uniform(ref values) => ("fit uniform", Population::Uniform, values),
            Self::Poisson(ref values) => ("fit poisson", Population::Poisson, values),
            Self::NegativeBinomial { failures, ref values } => {
                ("fit negative-binomial", Population::NegativeBinomial { failures }, values)
            }
            Self::Gamma { ref interest, ref values } => {
                let interest =
                    if interest == "rate" { GammaInterest::Rate } else { GammaInterest::Shape };
                ("fit gamma", Population::Gamma(interest), values)
            }
            Self::Weibull(ref times) => ("fit weibull", Population::Weibull, &times.values),
        };

        let run = values.options.start(analysis)?;
        let mut sample = Sample::new(population)?;
        let table = run.table(&values.file)?;
        let column = table.column_or_only(values.column.as_deref(), "--column")?;
        let flag = censored.map(|name| table.column(name)).transpose()?;
        let (name, flag_name) =
            (table.name(column), flag.map(|flag| table.name(flag)).unwrap_or_default());
        let fields: Vec<_> =
            [column].into_iter().chain(flag).map(|column| column.numbers()).collect();
        let mut shown = Shown::new(&run);
        table.read(&fields, |row| match *row.numbers() {
            [time, 1.0] => Ok(sample.push_censored(time)?),
            [_, flag] if flag != 0.0 => Err(Failure::input(format!(
                "`{flag_name}` must be 0 (failed) or 1 (censored), got {flag}"
            ))),
            _ => {
                shown.push(row.number(0));
                Ok(sample.push(row.number(0))?)
            }
        })?;

        let mut first = None;
        let results = run.analyse(|ask| {
            let fit = samples::Fit::new(&sample).prior(ask.prior()).predict(ask.predict());
            let fit = prior.into_iter().fold(fit, samples::Fit::normal_gamma);
            first.get_or_insert_with(|| fit.clone());
            Ok(fit.posterior()?)
        })?;
        // The failures of a censored sample are not spread as the population is.
        let Some(fit) = first.filter(|_| flag.is_none()) else { return results.print() };
        let picture = |_: &Posterior| {
            let (shares, predicted) = (shares(shown.0), fit.predict(true).posterior()?);
            let next = predicted.marginal("next")?;
            let stride = shares.len().div_ceil(CURVE_POINTS);
            let places = shares.iter().step_by(stride).chain(shares.last());
            let curve = Mark::Line(places.map(|point| [point.x, next.cdf(point.x)]).collect());
            let chart = Chart::new("The sample and the fit", name, SHARE);
            Ok(chart.with("data", Mark::Points(shares)).with("predicted", curve))
        };
        results.picture(picture)?.print()
    }
}

const SHARE: &str = "share at or below";
const CURVE_POINTS: usize = 200;

/// What a picture shows. It stays empty, and memory constant, unless pictures are wanted.
struct Shown<T>(Vec<T>, bool);

impl<T> Shown<T> {
    fn new(run: &Run) -> Self {
        Self(Vec::new(), run.wants_pictures())
    }

    fn push(&mut self, item: T) {
        if self.1 {
            self.0.push(item);
        }
    }
}

/// Each distinct value, with the share of the values that do not exceed it.
fn shares(mut values: Vec<f64>) -> Vec<Point> {
    values.sort_unstable_by(f64::total_cmp);
    let last_of_ties = (0..values.len()).filter(|&i| values.get(i + 1) != Some(&values[i]));
    last_of_ties.map(|i| Point::new(values[i], (i + 1) as f64 / values.len() as f64)).collect()
}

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
    fn run(self) -> Outcome {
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
                chart.with(name, Mark::Points(shares(shown.0)))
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
    fn run(self) -> Outcome {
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
        .picture(|_| Ok(Chart::new("The pairs", x, y).with("", Mark::Points(shown.0))))?
        .print()
    }
}
