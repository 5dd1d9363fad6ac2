//! `bayes efficiency`, `rate`, `ratio` and `categories`.

use bayes_models::{PriorChoice, counts};

use crate::{
    failure::{Failure, Outcome},
    frame::{Batch, Number, Options, Wanted},
};

/// The efficiency of a selection, from how many events passed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes efficiency --passed 97 --total 116
  bayes efficiency bins.csv --passed hits --format csv")]
pub struct Efficiency {
    #[command(flatten)]
    batch: Batch,
    /// How many events passed, or the sum of their weights
    #[arg(long, value_name = "K")]
    passed: Option<String>,
    /// How many events there were, or the sum of their weights
    #[arg(long, value_name = "N")]
    total: Option<String>,
    /// The sum of the squared weights of the events that passed
    #[arg(long, value_name = "Q")]
    passed_squares: Option<String>,
    /// The sum of the squared weights of all events
    #[arg(long, value_name = "Q")]
    total_squares: Option<String>,
    /// How many passed in another sample: adds scale_factor, this efficiency over that one
    #[arg(long, value_name = "K")]
    versus_passed: Option<String>,
    /// How many events the other sample had
    #[arg(long, value_name = "N")]
    versus_total: Option<String>,
    #[command(flatten)]
    options: Options,
}

impl Efficiency {
    pub fn run(self) -> Outcome {
        let wanted = [
            Wanted::required("passed", &self.passed),
            Wanted::required("total", &self.total),
            Wanted::optional("passed-squares", &self.passed_squares),
            Wanted::optional("total-squares", &self.total_squares),
            Wanted::optional("versus-passed", &self.versus_passed),
            Wanted::optional("versus-total", &self.versus_total),
        ];
        let run = self.options.start("efficiency")?;
        let results = run.counts(&self.batch, wanted, |[passed, total, q1, q2, k, n], ask| {
            let mut model = counts::Efficiency::new(passed.value(), total.value());
            if let Some((passed, total)) = both(q1, q2, "--passed-squares and --total-squares")? {
                model = model.squares(passed, total);
            }
            if let Some((passed, total)) = both(k, n, "--versus-passed and --versus-total")? {
                model = model.versus(passed, total);
            }
            Ok(model.prior(ask.prior()).predict(ask.predict()).posterior()?)
        })?;
        results.print()
    }
}

fn both(first: Number, second: Number, names: &str) -> Outcome<Option<(f64, f64)>> {
    if first.get().is_some() != second.get().is_some() {
        return Err(Failure::input(format!("{names} go together: give both or neither")));
    }
    Ok(first.get().zip(second.get()))
}

/// The rate of a Poisson process, from one count
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes rate --count 0 --exposure 2.5 --level 90%
  bayes rate --count 3 --background 1.2+-0.3")]
pub struct Rate {
    #[command(flatten)]
    batch: Batch,
    /// How many events were seen, background included
    #[arg(long, value_name = "N")]
    count: Option<String>,
    /// The exposure, efficiency included; the rate is per unit of it [default: 1]
    #[arg(long, value_name = "T")]
    exposure: Option<String>,
    /// The expected count of background events: known (1.2) or uncertain (1.2+-0.3) [default: 0]
    #[arg(long, value_name = "B")]
    background: Option<String>,
    #[command(flatten)]
    options: Options,
}

impl Rate {
    pub fn run(self) -> Outcome {
        let wanted = [
            Wanted::required("count", &self.count),
            Wanted::optional("exposure", &self.exposure),
            Wanted::optional("background", &self.background).uncertain(),
        ];
        let run = self.options.start("rate")?;
        let results = run.counts(&self.batch, wanted, |[count, exposure, background], ask| {
            let model = counts::Rate::new(count.value()).exposure(exposure.or(1.0));
            let model =
                model.background(background.or(0.0)).background_sd(background.sd().unwrap_or(0.0));
            Ok(model.prior(ask.prior()).predict(ask.predict()).posterior()?)
        })?;
        results.print()
    }
}

/// The ratio of two rates, from two counts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bayes ratio --first 166 --second 129 --test \"ratio>1\"")]
pub struct Ratio {
    #[command(flatten)]
    batch: Batch,
    /// The count in the numerator
    #[arg(long, value_name = "N1")]
    first: Option<String>,
    /// The count in the denominator
    #[arg(long, value_name = "N2")]
    second: Option<String>,
    /// The exposure of the first count [default: 1]
    #[arg(long, value_name = "T1")]
    first_exposure: Option<String>,
    /// The exposure of the second count [default: 1]
    #[arg(long, value_name = "T2")]
    second_exposure: Option<String>,
    #[command(flatten)]
    options: Options,
}

impl Ratio {
    pub fn run(self) -> Outcome {
        let wanted = [
            Wanted::required("first", &self.first),
            Wanted::required("second", &self.second),
            Wanted::optional("first-exposure", &self.first_exposure),
            Wanted::optional("second-exposure", &self.second_exposure),
        ];
        let run = self.options.start("ratio")?;
        let results = run.counts(&self.batch, wanted, |[first, second, t1, t2], ask| {
            let model = counts::Ratio::new(first.value(), second.value());
            let model = model.exposures(t1.or(1.0), t2.or(1.0));
            Ok(model.prior(ask.prior()).predict(ask.predict()).posterior()?)
        })?;
        results.print()
    }
}

/// The probabilities of several categories, from how often each came up
///
/// The default prior is `overall`, which treats all categories alike; `reference` takes them in
/// order of interest.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bayes categories --counts 12,0,5,30")]
pub struct Categories {
    #[command(flatten)]
    batch: Batch,
    /// The count in each category
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', required = true)]
    counts: Vec<String>,
    #[command(flatten)]
    options: Options,
}

impl Categories {
    pub fn run(self) -> Outcome {
        let wanted: Vec<_> =
            self.counts.iter().map(|count| Wanted::given("counts", count)).collect();
        let run = self.options.start("categories")?;
        let results = run.count_list(&self.batch, &wanted, |counts, ask| {
            let counts: Vec<f64> = counts.iter().map(|count| count.value()).collect();
            let model = counts::Categories::new(counts).prior(ask.prior_or(PriorChoice::Overall));
            Ok(model.predict(ask.predict()).posterior()?)
        })?;
        results.print()
    }
}
