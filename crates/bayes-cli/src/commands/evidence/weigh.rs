//! `bayes evidence`.

use std::path::{Path, PathBuf};

use bayes_core::{Interval, dist::parse_number, model::Model};
use bayes_decision::{BayesFactor, model_probabilities};
use bayes_models::{
    PriorChoice,
    evidence::{Weighing, Weight},
};
use serde_json::json;

use crate::{
    commands::model::{Loaded, Observed, load},
    failure::{Failure, Outcome},
    frame::{Common, Randomness},
    output::{Cell, Document, Sheet, digits},
    picture::{Chart, Mark},
};

/// The evidence for each of several model files, and the Bayes factor of the first two
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bayes evidence peak.toml no_peak.toml --data masses.csv")]
pub struct Arguments {
    /// The model files, which start at equal odds
    #[arg(value_name = "MODEL.toml", required = true)]
    models: Vec<PathBuf>,
    /// A table whose columns add to the models' data
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Spend this fraction of the likelihood on making every model's prior proper
    #[arg(long, value_name = "F", value_parser = parse_number)]
    fractional: Option<f64>,
    /// The prior of parameters that have none: reference, jeffreys, matching or flat
    #[arg(long, value_name = "P", default_value = "reference")]
    prior: PriorChoice,
    #[command(flatten)]
    randomness: Randomness,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let session = self.common.start("evidence")?;
        let models = load(&session, &self.models, self.data.as_deref(), Observed::Required)?;
        let files: Vec<String> =
            self.models.iter().map(|path| path.display().to_string()).collect();
        if let Some(other) = models.iter().position(|model| observed(model) != observed(&models[0]))
        {
            let (first, other) = (&files[0], &files[other]);
            return Err(Failure::input(format!(
                "{first} and {other} observe different values, so their evidences cannot be compared"
            )));
        }
        let weigh = |(model, file)| self.weigh(model).map_err(|failure| failure.at(file));
        let weights: Vec<Weight> = models.iter().zip(&files).map(weigh).collect::<Outcome<_>>()?;
        let evidences: Vec<_> = weights.iter().map(|weight| weight.evidence.clone()).collect();
        let probabilities = model_probabilities(&evidences, &vec![1.0; evidences.len()])?;

        let chart = chart(&files, &probabilities);
        let mut document = Document::default().seed(self.randomness.seed).picture(chart);
        let (mut sheet, mut listed) =
            (Sheet::new(["file", "ln evidence", "error", "probability", "method"]), Vec::new());
        for ((file, weight), probability) in files.iter().zip(&weights).zip(probabilities) {
            let (ln, error) = (weight.evidence.ln(), weight.evidence.error());
            sheet.push([
                file.as_str().into(),
                Cell::number(ln, shown(ln, error)),
                Cell::number(error, digits::significant(error, 1)),
                Cell::number(probability, digits::probability(probability, 1.0 - probability)),
                weight.method.to_string().into(),
            ]);
            listed.push(json!({"file": file, "ln_evidence": ln, "error": error, "probability": probability, "method": weight.method}));
            document = document
                .warnings(weight.warnings.iter().map(|warning| format!("{file}: {warning}")));
        }
        document = document.key("models", listed);
        if let Some(fraction) = self.fractional {
            document = document
                .key("fraction", fraction)
                .fact("training fraction", digits::significant(fraction, 4));
        }
        if let [first, second, ..] = &evidences[..] {
            let factor = BayesFactor::new(first, second)?;
            let text = format!(
                "{}, for {} against {}",
                shown(factor.ln(), factor.error()),
                files[0],
                files[1]
            );
            document = document
                .key("ln_bayes_factor", factor.ln())
                .key("ln_bayes_factor_error", factor.error())
                .fact("ln Bayes factor", text);
        }
        session.print(document.table(sheet))
    }

    fn weigh(&self, loaded: &Loaded) -> Outcome<Weight> {
        let weighing =
            Weighing::new(loaded.model.as_ref(), &loaded.data).recipe(loaded.recipe(&self.prior)?);
        let weighing = self.fractional.into_iter().fold(weighing, Weighing::fraction);
        Ok(weighing.sampling(self.randomness.sampling()).weight()?)
    }
}

fn chart(files: &[String], probabilities: &[f64]) -> Chart {
    let bar = |(at, &height): (u32, &f64)| [f64::from(at) - 0.35, f64::from(at) + 0.35, height];
    let mut chart =
        Chart::new("Probability of each model, from equal odds", "model", "probability")
            .with("", Mark::Bars((1..).zip(probabilities).map(bar).collect()));
    let name =
        |file: &String| Path::new(file).file_stem().unwrap_or_default().display().to_string();
    chart.x.names = files.iter().map(name).collect();
    chart.x.range = Some(Interval::new(0.5, files.len() as f64 + 0.5));
    chart.y.range = Some(Interval::UNIT);
    chart
}

/// Every value that a model explains, in order of size.
fn observed(loaded: &Loaded) -> Vec<f64> {
    let terms = loaded.model.terms();
    let names = terms.iter().flat_map(|term| &term.observed).map(|(name, _)| name);
    let mut values: Vec<f64> =
        names.filter_map(|name| loaded.data.get(name)).flatten().copied().collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

fn shown(ln: f64, error: f64) -> String {
    digits::rounded(ln, (10.0 * error).max(1e-3))
}
