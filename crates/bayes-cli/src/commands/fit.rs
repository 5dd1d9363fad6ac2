//! `bayes fit`.

use std::path::PathBuf;

use bayes_core::Posterior;
use bayes_models::samples::{self, GammaInterest, NormalGamma, Population, Sample};

use super::shown::{SHARE, Shown};
use crate::{
    failure::{Failure, Outcome},
    frame::Options,
    picture::{Chart, Mark},
};

const CURVE_POINTS: usize = 200;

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
    pub fn run(self) -> Outcome {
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
            let (shares, predicted) = (shown.shares(), fit.predict(true).posterior()?);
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
