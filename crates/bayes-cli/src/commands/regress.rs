//! `bayes regress`.

use std::path::PathBuf;

use bayes_core::dist::parse_number;
use bayes_models::regression::{Errors, Fitted, Form, Regression};

use crate::{
    failure::{Failure, Outcome},
    frame::{Options, PredictAt},
    picture::{Chart, Estimate, Mark, Point},
    table::{Column, Table},
};

/// The most rows that a picture shows.
const SHOWN: usize = 2000;
const CURVE_STEPS: u32 = 100;

/// A line, a polynomial or several predictors fitted to data, with or without errors
///
/// Given errors, an intrinsic scatter is fitted too, since real points often scatter by more.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes regress calibration.csv --y signal --x load --degree 2 --predict load=3
  bayes regress galaxies.csv --y mass --x speed --y-error mass_error --x-error speed_error")]
pub struct Regress {
    /// A table with a row for each point
    file: PathBuf,
    /// The column to explain
    #[arg(long, value_name = "C")]
    y: String,
    /// The columns of the predictors
    #[arg(long, value_name = "C,C", value_delimiter = ',', required = true)]
    x: Vec<String>,
    /// Fitted the powers of each predictor up to this
    #[arg(long, value_name = "D", default_value_t = 1)]
    degree: usize,
    /// Leave out the constant term
    #[arg(long)]
    no_intercept: bool,
    /// The column of the standard errors of y
    #[arg(long, value_name = "C")]
    y_error: Option<String>,
    /// The column of the standard errors of x, for a straight line
    #[arg(long, value_name = "C", requires = "y_error")]
    x_error: Option<String>,
    /// Trust the errors alone
    #[arg(long, requires = "y_error")]
    no_scatter: bool,
    #[command(flatten)]
    options: Options<PredictAt>,
}

impl Regress {
    pub fn run(self) -> Outcome {
        let run = self.options.start("regress")?;
        let table = run.table(&self.file)?;
        let wanted = self.x.iter().chain([&self.y]).chain(&self.y_error).chain(&self.x_error);
        let columns = wanted.map(|name| table.column(name)).collect::<Outcome<Vec<_>>>()?;
        let (predictors, y) = (&columns[..self.x.len()], columns[self.x.len()]);
        let (names, y_name): (Vec<_>, _) =
            (predictors.iter().map(|&x| table.name(x)).collect(), table.name(y));
        if predictors.contains(&y) {
            return Err(Failure::input(format!(
                "the column `{y_name}` is given for both --y and --x"
            )));
        }
        let at = place(&self.options.predict.at, &table, predictors)?;

        let errors =
            [Errors::Unknown, Errors::Y, Errors::Both][columns.len() - predictors.len() - 1];
        let form =
            Form::new(&names).degree(self.degree).intercept(!self.no_intercept).errors(errors);
        let form =
            form.scatter(!self.no_scatter).keep_rows(run.wants_checks() || run.wants_pictures());
        let mut regression = Regression::new(form)?;
        let fields: Vec<_> = columns.iter().map(|column| column.numbers()).collect();
        table.read(&fields, |row| Ok(regression.push(row.numbers())?))?;

        let mut first = None;
        let results = run.analyse(|ask| {
            let mut model = regression.clone().prior(ask.prior()).sampling(ask.sampling());
            if ask.predict() {
                model = model.predict(at.clone());
            }
            let fit = model.fit()?;
            let posterior = fit.posterior().clone();
            first.get_or_insert(fit);
            Ok(posterior)
        })?;
        let fit = first.expect("there is a result for at least one prior");
        let picture = |_: &_| match &names[..] {
            [name] => curve(&fit, name, &y_name),
            _ => observed_against_fitted(&fit, names.len(), &y_name),
        };
        results.picture(picture)?.print()
    }
}

/// Reads `--predict x=3,z=1`, in the order of the `predictors`. A lone predictor needs no name.
fn place(given: &[String], table: &Table, predictors: &[Column]) -> Outcome<Vec<f64>> {
    let mut values = vec![None; predictors.len()];
    for setting in given.iter().flat_map(|list| list.split(',')) {
        let (name, value) = setting
            .rsplit_once('=')
            .map_or((None, setting), |(name, value)| (Some(name.trim()), value));
        let column = name.map(|name| table.column(name)).transpose()?;
        let index = match column {
            Some(column) => predictors.iter().position(|&predictor| predictor == column),
            None => (predictors.len() == 1).then_some(0),
        };
        let index = index.ok_or_else(|| {
            Failure::input(format!(
                "--predict takes NAME=VALUE for columns of --x, got `{setting}`"
            ))
        })?;
        if values[index]
            .replace(parse_number(value).map_err(|error| Failure::from(error).at("--predict"))?)
            .is_some()
        {
            let name = table.name(predictors[index]);
            return Err(Failure::input(format!(
                "--predict gives `{name}` twice; it takes one place"
            )));
        }
    }
    match values.iter().position(Option::is_none).filter(|_| !given.is_empty()) {
        Some(index) => Err(Failure::input(format!(
            "--predict needs a value for `{}` too",
            table.name(predictors[index])
        ))),
        None => Ok(values.into_iter().flatten().collect()),
    }
}

fn shown(fit: &Fitted) -> impl Iterator<Item = &[f64]> {
    fit.rows().step_by(fit.rows().len().div_ceil(SHOWN).max(1))
}

fn curve(fit: &Fitted, x_name: &str, y_name: &str) -> Outcome<Chart> {
    let xs = fit.rows().map(|row| row[0]);
    let (low, high) =
        (xs.clone().fold(f64::INFINITY, f64::min), xs.fold(f64::NEG_INFINITY, f64::max));
    let places = (0..=CURVE_STEPS)
        .map(|step| low + (high - low) * (f64::from(step) / f64::from(CURVE_STEPS)));
    let estimates =
        places.map(|x| Ok((x, Estimate::of(&fit.curve(&[x])?)))).collect::<Outcome<Vec<_>>>()?;
    let points = shown(fit)
        .map(|row| Point::new(row[0], row[1]).errors(row.get(3).copied(), row.get(2).copied()));
    Ok(Chart::new("The fit", x_name, y_name)
        .with(
            "95% band",
            Mark::Band(estimates.iter().map(|(x, it)| [*x, it.outer.low, it.outer.high]).collect()),
        )
        .with(
            "68% band",
            Mark::Band(estimates.iter().map(|(x, it)| [*x, it.inner.low, it.inner.high]).collect()),
        )
        .with("median", Mark::Line(estimates.iter().map(|(x, it)| [*x, it.centre]).collect()))
        .with("data", Mark::Points(points.collect())))
}

fn observed_against_fitted(fit: &Fitted, predictors: usize, y_name: &str) -> Outcome<Chart> {
    let point = |row: &[f64]| {
        let fitted = Estimate::of(&fit.curve(&row[..predictors])?);
        let point = Point::new(fitted.centre, row[predictors])
            .errors(None, row.get(predictors + 1).copied());
        Ok(Point { x_range: Some(fitted.inner), ..point })
    };
    let mut points = shown(fit).map(point).collect::<Outcome<Vec<_>>>()?;
    points.sort_by(|a, b| a.x.total_cmp(&b.x));
    let ends = points.first().into_iter().chain(points.last()).map(|point| [point.x; 2]).collect();
    Ok(Chart::new("The data against the fit", format!("fitted {y_name}"), y_name)
        .with("equal", Mark::Guide(ends))
        .with("data", Mark::Points(points)))
}
