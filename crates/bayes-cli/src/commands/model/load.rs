//! Model files with their data, for every command that takes one.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bayes_core::{
    dist::parse_number,
    model::{Data, Stated},
};
use bayes_formula::ModelFile;
use bayes_models::PriorChoice;
use bayes_priors::{Expectation, Kind, Recipe};

use crate::{
    failure::{Failure, Outcome, failure_from},
    inputs::Inputs,
    table::Table,
};

failure_from!(bayes_formula::Error, bayes_priors::Error, bayes_core::model::Error);

/// A model file, and all the data that it reads.
pub struct Loaded {
    pub model: Arc<ModelFile>,
    pub data: Data,
}

/// Whether a command needs the observed values.
#[derive(Clone, Copy)]
pub enum Observed {
    Required,
    Optional,
}

/// Reads the model `files`. The table of `data` is read once, so that they all see the same rows.
pub fn load(
    inputs: &Inputs,
    files: &[PathBuf],
    data: Option<&Path>,
    observed: Observed,
) -> Outcome<Vec<Loaded>> {
    let parse =
        |file: &PathBuf| Ok(ModelFile::parse(&file.to_string_lossy(), &inputs.text(file)?)?);
    let models: Vec<ModelFile> = files.iter().map(parse).collect::<Outcome<_>>()?;
    let columns = match data {
        Some(path) => columns(inputs.table(path)?, &models)?,
        None => Data::new(),
    };
    let join = |model: ModelFile| {
        let data = match observed {
            Observed::Required => model.data(&columns)?,
            Observed::Optional => model.covariates(&columns)?,
        };
        for name in model.prior().space().names().iter().filter(|name| columns.get(name).is_some())
        {
            inputs.warn(format!("`{name}` is a parameter, so the column of that name is not used"));
        }
        Ok(Loaded { model: Arc::new(model), data })
    };
    let loaded = models.into_iter().map(join).collect::<Outcome<_>>()?;
    match data.filter(|_| columns.names().all(|name| columns.get(name) == Some(&[]))) {
        Some(path) => Err(Failure::input("the model uses none of its columns; leave out --data")
            .at(path.display())),
        None => Ok(loaded),
    }
}

/// Reads the columns that the `models` want. The others are left empty, and serve to suggest names.
fn columns(table: Table, models: &[ModelFile]) -> Outcome<Data> {
    let mut wanted: Vec<&str> = models.iter().flat_map(ModelFile::wanted).collect();
    wanted.sort_unstable();
    wanted.dedup();
    // One column with no header can only be the one quantity that is wanted.
    let only = table.column("1").ok().filter(|&first| {
        wanted.len() == 1 && table.columns().len() == 1 && table.name(first) == "1"
    });
    let mut found = Vec::new();
    for &name in &wanted {
        // `N` must not pass for the column `n` when that is another quantity.
        let is_free =
            |&column: &_| table.name(column) == name || !wanted.contains(&&*table.name(column));
        let column = table.find(name)?.or(table.column(name).ok()).or(only).filter(is_free);
        found.extend(column.map(|column| (name, column)));
    }
    let unread =
        table.columns().fold(Data::new(), |data, column| data.column(table.name(column), []));
    let (names, columns): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let numbers = if columns.is_empty() { Vec::new() } else { table.numbers(&columns)? };
    Ok(names
        .into_iter()
        .zip(numbers)
        .fold(unread, |data, (name, values)| data.column(name, values)))
}

impl Loaded {
    /// Reads one model file.
    pub fn read(
        inputs: &Inputs,
        file: &Path,
        data: Option<&Path>,
        observed: Observed,
    ) -> Outcome<Self> {
        Ok(load(inputs, &[file.into()], data, observed)?.remove(0))
    }

    /// Returns the file's priors and expectations, with `choice` for the parameters that have no prior.
    pub fn recipe(&self, choice: &PriorChoice) -> Outcome<Recipe> {
        let stated = self.model.prior().clone();
        let (kind, stated) = match (choice, &*stated.unstated()) {
            (PriorChoice::Reference, _) => (Kind::Reference, stated),
            (PriorChoice::Jeffreys, _) => (Kind::Jeffreys, stated),
            (PriorChoice::Matching, _) => (Kind::Matching, stated),
            (PriorChoice::Flat, _) => (Kind::Flat, stated),
            (PriorChoice::Stated(named), &[only]) => {
                let name = stated.space().names()[only].clone();
                (
                    Kind::Reference,
                    stated.with(
                        &name,
                        Stated::distribution(named.to_string(), named.distribution()?),
                    )?,
                )
            }
            _ => {
                return Err(Failure::input(format!(
                    "--prior cannot be `{choice}` here: choose reference, jeffreys, matching or flat, or a \
                     distribution if just one parameter has no `prior` in the file"
                )));
            }
        };
        let expectations = self.model.expectations().iter().cloned();
        Ok(expectations.fold(Recipe::new(kind).stated(stated), |recipe, (formula, value)| {
            let text = formula.text().to_owned();
            recipe
                .expecting(Expectation::new(text, value, move |theta: &[f64]| formula.value(theta)))
        }))
    }

    /// Reads a value for every parameter, as `a=1,b=2`, from the text of `option`.
    pub fn point(&self, option: &str, text: &str) -> Outcome<Vec<f64>> {
        let (space, given) = (self.model.prior().space(), assignments(option, &[text])?);
        if let Some((name, _)) = given.iter().find(|(name, _)| !space.names().contains(name)) {
            return Err(self.unknown_parameter(name).at(option));
        }
        let value = |(name, range): (&String, bayes_core::Interval)| match given
            .iter()
            .find(|it| it.0 == *name)
        {
            Some(&(_, value)) if range.contains(value) => Ok(value),
            Some((_, value)) => {
                Err(format!("`{name}` must be from {} to {}, got {value}", range.low, range.high))
            }
            None => Err(format!("`{text}` gives no value for `{name}`")),
        };
        let point = space.names().iter().zip(space.ranges()).map(value).collect::<Result<_, _>>();
        point.map_err(|message| Failure::input(message).at(option))
    }

    pub(super) fn unknown_parameter(&self, name: &str) -> Failure {
        let known = self.model.prior().space().names().to_vec();
        bayes_core::Error::Unknown { kind: "parameter", name: name.into(), known }.into()
    }
}

/// Reads `a=1,b=2` from each use of `option`.
pub fn assignments(option: &str, texts: &[impl AsRef<str>]) -> Outcome<Vec<(String, f64)>> {
    let mut pairs: Vec<(String, f64)> = Vec::new();
    for part in texts.iter().flat_map(|text| text.as_ref().split(',')) {
        let refuse = |message| Failure::input(message).at(option);
        let (name, value) = part
            .rsplit_once('=')
            .ok_or_else(|| refuse(format!("write NAME=VALUE, got `{part}`")))?;
        let name = name.trim().trim_matches('`');
        if pairs.iter().any(|pair| pair.0 == name) {
            return Err(refuse(format!("`{name}` is given twice")));
        }
        pairs.push((name.into(), parse_number(value).map_err(|error| refuse(error.to_string()))?));
    }
    Ok(pairs)
}
