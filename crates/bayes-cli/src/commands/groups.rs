//! `bayes groups`.

use std::path::PathBuf;

use bayes_core::{Posterior, require, sufficient::Moments};
use bayes_models::{PriorChoice, groups};

use crate::{
    failure::{Failure, Outcome},
    frame::{Options, Run},
    picture::{Estimate, Forest, ForestRow},
};

/// The means of several groups, or measurements to combine
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes groups diets.csv --value seconds --group diet --difference A,B
  bayes groups results.csv --value lifetime --error error")]
pub struct Groups {
    /// The table, or - for standard input
    file: PathBuf,
    /// The column of values
    #[arg(long, value_name = "C")]
    value: String,
    /// The column that names each row's group; with --error, each row is a group by default
    #[arg(long, value_name = "C", required_unless_present = "error")]
    group: Option<String>,
    /// The column of known standard errors
    #[arg(long, value_name = "C")]
    error: Option<String>,
    /// Add the difference of two groups' means; repeatable
    #[arg(long, value_name = "A,B")]
    difference: Vec<String>,
    /// The prior of sd_between: flat, reference, or a distribution such as "cauchy(0, 25)"
    #[arg(long, value_name = "P")]
    between_prior: Option<PriorChoice>,
    /// The prior of the mean: flat, or a normal such as "normal(0, 50)"
    #[arg(long, value_name = "P")]
    mean_prior: Option<PriorChoice>,
    /// Trust the errors alone, which gives the weighted mean
    #[arg(long, requires = "error")]
    no_scatter: bool,
    /// How to compute the posterior
    #[arg(long, value_name = "M", default_value = "quadrature")]
    method: Method,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Method {
    Quadrature,
    Gibbs,
}

impl Groups {
    pub fn run(self) -> Outcome {
        let run = self.options.start("groups")?;
        let mut model = self.read(&run)?.scatter(!self.no_scatter);
        for pair in &self.difference {
            let labels: Vec<String> =
                model.observed_means()?.into_iter().map(|group| group.0).collect();
            let (first, second) = split(pair, &labels)?;
            model = model.difference(first, second);
        }
        if let Some(prior) = &self.between_prior {
            model = model.between_prior(prior.clone());
        }
        if let Some(prior) = &self.mean_prior {
            model = model.mean_prior(prior.clone());
        }
        let results = run.analyse(|ask| {
            let model = model.clone().prior(ask.prior()).predict(ask.predict());
            Ok(model.gibbs(self.method == Method::Gibbs).sampling(ask.sampling()).posterior()?)
        })?;
        results.picture(|posterior| self.forest(&model, posterior))?.print()
    }

    fn read(&self, run: &Run) -> Outcome<groups::Groups> {
        let table = run.table(&self.file)?;
        let mut fields = vec![table.column(&self.value)?.numbers()];
        fields.extend(
            self.group
                .as_deref()
                .map(|group| table.column(group))
                .transpose()?
                .map(|it| it.labels()),
        );
        let Some(error) = &self.error else {
            let mut samples: Vec<Moments> = Vec::new();
            let read = table.read(&fields, |row| {
                samples.resize_with(samples.len().max(row.label(1) + 1), Moments::default);
                samples[row.label(1)].push(row.number(0));
                Ok(())
            })?;
            return Ok(groups::Groups::new(read.labels[1].iter().zip(samples)));
        };
        fields.push(table.column(error)?.numbers());
        let mut rows = Vec::new();
        let read = table.read(&fields, |row| {
            let group = self.group.as_ref().map_or(rows.len(), |_| row.label(1));
            rows.push((
                group,
                row.number(0),
                require::positive(error, row.number(fields.len() - 1))?,
            ));
            Ok(())
        })?;
        let label = |group: usize| {
            self.group.as_ref().map_or((group + 1).to_string(), |_| read.labels[1][group].clone())
        };
        Ok(groups::Groups::with_errors(
            rows.into_iter().map(|(group, value, error)| (label(group), value, error)),
        ))
    }

    fn forest(&self, model: &groups::Groups, posterior: &Posterior) -> Outcome<Forest> {
        // Each group's marginal follows the scales, in the groups' order; without scatter there are none.
        let mut estimates = posterior.quantities().filter(|(name, _)| name.starts_with("mean["));
        let row = |(label, mean, error)| ForestRow {
            label,
            estimate: estimates.next().map(|(_, marginal)| Estimate::of(marginal)),
            observed: Some((mean, error)),
        };
        Ok(Forest {
            title: "The groups' means".into(),
            quantity: self.value.clone(),
            rows: model.observed_means()?.into_iter().map(row).collect(),
            overall: Some(("mean".into(), Estimate::of(posterior.marginal("mean")?))),
        })
    }
}

/// Splits `A,B` at the comma that leaves two known labels, since a label may hold commas itself.
fn split<'a>(pair: &'a str, labels: &[String]) -> Outcome<(&'a str, &'a str)> {
    let splits =
        || pair.match_indices(',').map(|(at, _)| (pair[..at].trim(), pair[at + 1..].trim()));
    let is_known = |name: &str| labels.iter().any(|label| label == name);
    let found =
        splits().find(|(first, second)| is_known(first) && is_known(second)).or(splits().next());
    found.ok_or_else(|| {
        Failure::input(format!("--difference takes two groups, as in A,B, but got `{pair}`"))
    })
}
