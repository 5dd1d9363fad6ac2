//! `bayes model`.

use std::path::PathBuf;

use bayes_models::{
    PriorChoice,
    engine::{Algorithm, Fit},
};

use super::load::{Loaded, Observed, assignments};
use crate::{
    failure::Outcome,
    frame::{Options, Predict},
};

/// The posterior of a model of your own, typed in a TOML file
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// The model
    #[arg(value_name = "MODEL.toml")]
    file: PathBuf,
    /// A table with the columns that the model uses
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// auto, quadrature, nuts or metropolis
    #[arg(long, value_name = "M", default_value = "auto")]
    method: Algorithm,
    /// Save the sampler's progress in this file, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Condition on these values of some parameters
    #[arg(long, value_name = "NAME=VALUE,…")]
    given: Vec<String>,
    #[command(flatten)]
    options: Options<Next>,
}

const AFTER_HELP: &str = r#"Example:
  bayes model angular.toml --data angular.csv

where angular.toml holds:
  [parameters]
  a = { min = -0.75, max = 0.75 }

  [observations]
  x = { density = "3/8*(1 + x^2) + a*x", min = -1, max = 1 }"#;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct Next {
    /// Add the quantity `next`: one more observation, at these values of any covariates
    #[arg(long, value_name = "NAME=VALUE,…", num_args = 0..=1, help_heading = "Analysis")]
    predict: Option<Vec<String>>,
}

impl Predict for Next {
    fn is_given(&self) -> bool {
        self.predict.is_some()
    }
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let run = self.options.start("model")?;
        let loaded = Loaded::read(&run, &self.file, self.data.as_deref(), Observed::Required)?;
        let needs_far_tails =
            run.has_tests() || self.options.levels.level.iter().any(|level| level.tail() < 1e-9);
        let mut fit = Fit::shared(loaded.model.clone(), &loaded.data).algorithm(self.method);
        if needs_far_tails {
            fit = fit.far_tails(true);
        }
        for (name, formula) in loaded.model.derived().iter().cloned() {
            fit = fit.derived(name, move |theta| formula.value(theta));
        }
        for (name, value) in assignments("--given", &self.given)? {
            fit = fit.given(name, value);
        }
        if let Some(at) = &self.options.predict.predict {
            fit = fit.predict(assignments("--predict", at)?);
        }
        let mut priors = 0;
        let results = run.analyse(|ask| {
            // The fit already has `--predict`; asking for it tells the frame so.
            let (prior, _) = (ask.prior(), ask.predict());
            if prior != PriorChoice::default() && loaded.model.prior().unstated().is_empty() {
                run.warn(format!(
                    "--prior {prior} changes nothing: the file states every parameter's prior"
                ));
            }
            let mut fit = fit.clone().recipe(loaded.recipe(&prior)?).sampling(ask.sampling());
            priors += 1;
            if let Some(path) = &self.checkpoint {
                fit = fit.checkpoint(if priors == 1 {
                    path.clone()
                } else {
                    path.with_added_extension(priors.to_string())
                });
            }
            Ok(fit.posterior()?)
        });
        results?.print()
    }
}
