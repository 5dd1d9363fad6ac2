//! `bayes coverage`.

use std::path::{Path, PathBuf};

use bayes_core::{Level, model::Design};
use bayes_models::{
    PriorChoice,
    coverage::{Coverage, Rates, Shard, Simulation, Study},
};
use serde_json::{Map, Value, json};

use crate::{
    commands::model::{Loaded, Observed},
    failure::Outcome,
    frame::{Bar, Common, Levels, Randomness, Session},
    output::{self, Cell, Document, Sheet, digits},
    picture::{Chart, Mark, Point},
};

/// How often a model's intervals hold the truth, and what upper limit to expect
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes coverage model.toml --true rate=2.5 --size 10
  bayes coverage model.toml --true rate=2.5 --size 10 --shard 1/8 --output shard1.json
  bayes coverage --merge shard*.json")]
pub struct Arguments {
    /// The model file
    #[arg(value_name = "MODEL.toml", required_unless_present = "merge")]
    model: Option<PathBuf>,
    /// The true value of every parameter
    #[arg(long = "true", id = "true", value_name = "a=1,b=2", required_unless_present = "merge")]
    truth: Option<String>,
    /// A table of covariates
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// The rows in each experiment [default: as many as the data have, or 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    size: Option<u32>,
    /// The number of experiments, over all shards
    #[arg(long, value_name = "N", default_value_t = 1000)]
    experiments: usize,
    /// The prior of parameters that have none: reference, jeffreys, matching or flat
    #[arg(long, value_name = "P", default_value = "reference")]
    prior: PriorChoice,
    /// Run only part K of N, and give a shard for --merge in place of a result
    #[arg(long, value_name = "K/N", value_parser = part, conflicts_with_all = ["report", "plots"])]
    shard: Option<(usize, usize)>,
    /// Write the shard to this file, whole or not at all [default: standard output]
    #[arg(long, value_name = "FILE", requires = "shard")]
    output: Option<PathBuf>,
    /// Join all the shards of one study
    #[arg(long, value_name = "FILE", num_args = 1..)]
    #[arg(conflicts_with_all = ["model", "true", "data", "size", "experiments", "prior", "shard", "level", "seed", "ess"])]
    merge: Vec<PathBuf>,
    #[command(flatten)]
    levels: Levels,
    #[command(flatten)]
    randomness: Randomness,
    #[command(flatten)]
    common: Common,
}

fn part(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(number, parts)| number.trim().parse().ok().zip(parts.trim().parse().ok()));
    numbers.ok_or("write a shard as K/N, such as 1/8")
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let session = self.common.start("coverage")?;
        let read =
            |path: &PathBuf| Ok(Shard::from_json(&path.to_string_lossy(), &session.text(path)?)?);
        let shards = match self.model.as_ref().zip(self.truth.as_ref()) {
            Some((model, truth)) => vec![self.simulate(&session, model, truth)?],
            None => self.merge.iter().map(read).collect::<Outcome<_>>()?,
        };
        match (self.shard, &self.output) {
            (None, _) => session.print(describe(&Shard::merge(shards)?)?),
            (Some(_), Some(path)) => session.write_file(path, &shards[0].to_json()),
            (Some(_), None) => output::print([shards[0].to_json().into_bytes()]),
        }
    }

    fn simulate(&self, session: &Session, file: &Path, truth: &str) -> Outcome<Shard> {
        let loaded = Loaded::read(session, file, self.data.as_deref(), Observed::Optional)?;
        self.output.iter().try_for_each(|path| session.require_writable(path))?;
        let (model, theta) = (loaded.model.as_ref(), loaded.point("--true", truth)?);
        let design = match self.size {
            Some(size) => Design::sized(model, &loaded.data, size as usize)?,
            None => Design::new(model, &loaded.data)?,
        };
        let parameters = design.space().names().to_vec().into_iter().zip(theta.clone());
        let derived =
            model.derived().iter().map(|(name, formula)| (name.clone(), formula.value(&theta)));
        let data: Vec<_> =
            loaded.data.names().map(|name| json!([name, loaded.data.get(name)])).collect();
        let bar = Bar::default();
        let study = Study::new(parameters.chain(derived))
            .levels(&self.levels.level)
            .experiments(self.experiments)
            .seed(self.randomness.seed)
            .noting("the model file", session.text(file)?.replace('\r', ""))
            .noting("the data", json!(data).to_string())
            .noting("the size", design.rows().to_string())
            .noting("the prior", self.prior.to_string())
            .noting("the effective sample size", self.randomness.ess.to_string())
            .progress(|done, total| bar.show("experiments", done, total));

        let simulation = Simulation::new(design, &theta, loaded.recipe(&self.prior)?)?
            .ess(self.randomness.ess.into());
        let (number, parts) = self.shard.unwrap_or((1, 1));
        Ok(study.shard(number, parts, |rng| {
            let derived = model.derived().iter().cloned();
            derived
                .fold(simulation.fit(rng)?, |fit, (name, formula)| {
                    fit.derived(name, move |theta| formula.value(theta))
                })
                .posterior()
        })?)
    }
}

fn describe(coverage: &Coverage) -> Outcome<Document> {
    let mut sheet = Sheet::new([
        "quantity",
        "true",
        "level",
        "central",
        "hpd",
        "lower",
        "upper",
        "error",
        "expected limit",
        "1σ low",
        "1σ high",
        "2σ low",
        "2σ high",
    ]);
    let mut chart = Chart::new("Coverage of the central intervals", "level", "coverage")
        .with("nominal", Mark::Guide(vec![[0.5, 0.5], [1.0, 1.0]]));
    for ((name, rates), (_, truth)) in coverage.quantities.iter().zip(&coverage.truth) {
        for &Rates { level, central, hpd, lower, upper, error, expected_limit: limit, .. } in rates
        {
            let percent = |share: f64| {
                Cell::number(share, format!("{}%", digits::rounded(100.0 * share, 1e3 * error)))
            };
            let show = |x: f64| digits::rounded(x, limit.two_sigma.width() / 4.0);
            let first = [
                name.as_str().into(),
                Cell::number(*truth, truth.to_string()),
                Cell::number(level, Level::new(level)?.to_string()),
            ];
            let (one, two) = (limit.one_sigma, limit.two_sigma);
            let last = [limit.median, one.low, one.high, two.low, two.high]
                .map(|x| Cell::number(x, show(x)));
            sheet.push(
                first
                    .into_iter()
                    .chain([central, hpd, lower, upper, error].map(percent))
                    .chain(last),
            );
        }
        let point =
            |rates: &Rates| Point::new(rates.level, rates.central).errors(None, Some(rates.error));
        chart = chart.with(name, Mark::Points(rates.iter().map(point).collect()));
    }
    let warning = coverage.failures.first().map(|first| {
        let (failed, number, cause) = (coverage.failed, first.experiment, &first.cause);
        format!("{failed} experiments gave no posterior, and count as misses; number {number} failed because {cause}")
    });
    Ok(Document::default()
        .key(
            "true",
            coverage
                .truth
                .iter()
                .map(|(name, value)| (name.clone(), json!(value)))
                .collect::<Map<_, Value>>(),
        )
        .key("experiments", coverage.experiments)
        .key("failed", coverage.failed)
        .key("failures", &coverage.failures)
        .key(
            "coverage",
            coverage
                .quantities
                .iter()
                .map(|(name, rates)| (name.clone(), json!(rates)))
                .collect::<Map<_, Value>>(),
        )
        .fact(
            "experiments",
            format!("{}, of which {} failed", coverage.experiments, coverage.failed),
        )
        .seed(coverage.seed)
        .warnings(warning)
        .table(sheet)
        .picture(chart))
}
