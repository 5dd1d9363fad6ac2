//! `bayes decide` and `roc`.

use std::path::PathBuf;

use bayes_core::{
    Interval,
    dist::{Named, parse_number},
    sufficient::Moments,
};
use bayes_decision::{Classes, Cut, LossTable, Scores, Stakes};
use serde_json::{Value, json};

use crate::{
    failure::{Failure, Outcome, failure_from},
    frame::{Common, Session},
    output::{Cell, Document, Sheet, digits},
    picture::{Chart, Mark, Point},
};

failure_from!(bayes_decision::Error);

/// The most cuts of a curve that are plotted, and given in JSON.
const CURVE_POINTS: usize = 1000;
/// A column with more labels holds something else, such as the scores.
const MAX_LABELS: usize = 10_000;

/// The action of least expected loss
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bayes decide losses.csv --probabilities 0.25,0.75")]
pub struct Decide {
    /// A row for each action: its name, then its loss in each state
    file: PathBuf,
    /// The probability of each state, in the columns' order
    #[arg(long, value_name = "P,P", value_delimiter = ',', value_parser = parse_number, required = true)]
    probabilities: Vec<f64>,
    #[command(flatten)]
    common: Common,
}

impl Decide {
    pub fn run(self) -> Outcome {
        let session = self.common.start("decide")?;
        let table = session.table(&self.file)?;
        let fields: Vec<_> = table
            .columns()
            .enumerate()
            .map(|(i, it)| if i == 0 { it.text() } else { it.numbers() })
            .collect();
        let (mut rows, may_be_header) = (Vec::new(), table.may_have_numbered_header());
        table.read(&fields, |row| {
            if may_be_header && rows.is_empty() && names_states(row.text(0), &row.numbers()[1..]) {
                return Err(Failure::input(
                    "this line may name the states, or be an action; give --header with its number, or --header 0",
                ));
            }
            rows.push((row.text(0).to_owned(), row.numbers()[1..].to_vec()));
            Ok(())
        })?;
        let decision = LossTable::new(rows)?.decide(&self.probabilities)?;

        let mut sheet = Sheet::new(["action", "expected loss"]);
        decision.risks.iter().for_each(|(action, risk)| {
            sheet.push([Cell::from(action.as_str()), Cell::from(*risk)])
        });
        let risks: serde_json::Map<_, _> =
            decision.risks.into_iter().map(|(action, risk)| (action, risk.into())).collect();
        let document = Document::default().key("risks", risks).key("action", &decision.action);
        session.print(document.fact("action", decision.action).table(sheet))
    }
}

/// Tells whether a first row could be a header whose states are numbers, such as `order,10,20,30`.
fn names_states(name: &str, numbers: &[f64]) -> bool {
    let generic = ["action", "decision", "choice", "option", "name", "loss", "state", "order"];
    let name = name.to_lowercase();
    let is_generic = generic.contains(&name.trim_end_matches('s')) || generic.contains(&&*name);
    let is_even = numbers.array_windows().all(|[a, b, c]| c - b == b - a);
    let is_ladder = numbers.len() > 2 && numbers[0] > 0.0 && is_even;
    numbers.is_sorted_by(|a, b| a < b) && (is_generic || is_ladder)
}

/// How well a measurement separates signal from background, and where to cut
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes roc --signal \"normal(2.81, 0.28)\" --background \"normal(3.73, 0.37)\" --signal-fraction 0.15
  bayes roc scores.csv --score score --label outcome --positive ill")]
pub struct Roc {
    /// A table of labelled scores, for the empirical curve
    #[arg(requires_all = ["score", "label", "positive"], conflicts_with_all = ["signal", "background"])]
    file: Option<PathBuf>,
    /// The column of scores, which are high for positives
    #[arg(long, value_name = "C", requires = "file")]
    score: Option<String>,
    /// The column of labels
    #[arg(long, value_name = "C", requires = "file")]
    label: Option<String>,
    /// The label of the positives
    #[arg(long, value_name = "VALUE", requires = "file")]
    positive: Option<String>,
    /// The distribution of signal
    #[arg(long, value_name = "D", required_unless_present = "file")]
    signal: Option<Named>,
    /// The distribution of background
    #[arg(long, value_name = "D", required_unless_present = "file")]
    background: Option<Named>,
    /// The prior probability of signal
    #[arg(long, value_name = "P", default_value = "0.5", value_parser = parse_number)]
    signal_fraction: f64,
    /// The loss of a false alarm over that of a miss
    #[arg(long, value_name = "R", default_value = "1", value_parser = parse_number)]
    loss_ratio: f64,
    #[command(flatten)]
    common: Common,
}

impl Roc {
    pub fn run(self) -> Outcome {
        let session = self.common.start("roc")?;
        let stakes = Stakes::new(self.signal_fraction)?.loss_ratio(self.loss_ratio)?;
        let (mut document, mut width) = (Document::default(), f64::INFINITY);
        let roc = if let (Some(signal), Some(background)) = (&self.signal, &self.background) {
            let laws = [signal.distribution()?, background.distribution()?];
            width = laws
                .iter()
                .map(|law| law.quantile(0.75) - law.quantile(0.25))
                .fold(width, f64::min);
            let [signal, background] = laws;
            let classes = Classes::new(signal, background)?;
            let accept = classes.accept(stakes);
            document = document
                .key("accept", &accept.pieces)
                .key("true_positive_rate", accept.true_positive_rate)
                .key("false_positive_rate", accept.false_positive_rate)
                .fact("accept", describe(&accept.pieces, width))
                .fact("true positive rate", share(accept.true_positive_rate))
                .fact("false positive rate", share(accept.false_positive_rate));
            classes.roc(stakes)?
        } else {
            let scores = self.scores(&session)?;
            width = scores.signal.iter().copied().collect::<Moments>().sd();
            scores.roc()?
        };

        let (youden, bayes) = (roc.youden_cut(), roc.bayes_cut(stakes));
        let side = if roc.signal_is_high { "signal from" } else { "signal up to" };
        let mut sheet =
            Sheet::new(["single cut", side, "true positive rate", "false positive rate"]);
        for (key, name, cut) in [("youden_cut", "Youden", youden), ("bayes_cut", "Bayes", bayes)] {
            let Cut { at, true_positive_rate, false_positive_rate, .. } = cut;
            let rates = [true_positive_rate, false_positive_rate]
                .map(|rate| Cell::number(rate, share(rate)));
            sheet.push([name.into(), Cell::number(at, place(at, width))].into_iter().chain(rates));
            document = document.key(key, entry(&cut));
        }
        let curve = roc.thinned(CURVE_POINTS);
        let point = |cut: &Cut| [cut.false_positive_rate, cut.true_positive_rate];
        let dot = |cut: Cut| {
            Mark::Points(vec![Point::new(cut.false_positive_rate, cut.true_positive_rate)])
        };
        let chart = Chart::new("ROC curve", "false positive rate", "true positive rate")
            .with("chance", Mark::Guide(vec![[0.0, 0.0], [1.0, 1.0]]))
            .with("a single cut", Mark::Line(curve.iter().map(point).collect()))
            .with("Youden", dot(youden))
            .with("Bayes", dot(bayes));
        let document = document
            .key("signal_is_high", roc.signal_is_high)
            .key("auc", roc.auc)
            .key("curve", curve.iter().map(entry).collect::<Vec<_>>());
        session.print(
            document.fact("area under the curve", share(roc.auc)).table(sheet).picture(chart),
        )
    }

    fn scores(&self, session: &Session) -> Outcome<Scores> {
        let (Some(file), Some(score), Some(label), Some(positive)) =
            (&self.file, &self.score, &self.label, &self.positive)
        else {
            return Err(Failure::input(
                "give a FILE with --score, --label and --positive, or --signal and --background",
            ));
        };
        let table = session.table(file)?;
        let fields = [table.column(score)?.numbers(), table.column(label)?.labels()];
        let mut classes: Vec<Vec<f64>> = Vec::new();
        let mut read = table.read(&fields, |row| {
            if row.label(1) >= MAX_LABELS {
                return Err(Failure::input(format!(
                    "`{label}` has over {MAX_LABELS} different labels; give --label the column of classes"
                )));
            }
            classes.resize_with(classes.len().max(row.label(1) + 1), Vec::new);
            classes[row.label(1)].push(row.number(0));
            Ok(())
        })?;
        let known = read.labels.swap_remove(1);
        let Some(at) = known.iter().position(|label| label == positive.trim()) else {
            return Err(bayes_core::Error::Unknown {
                kind: "positive label",
                name: positive.clone(),
                known,
            }
            .into());
        };
        Ok(Scores { signal: classes.swap_remove(at), background: classes.concat() })
    }
}

fn entry(&Cut { at, true_positive_rate, false_positive_rate, .. }: &Cut) -> Value {
    json!({"at": at, "true_positive_rate": true_positive_rate, "false_positive_rate": false_positive_rate})
}

fn share(rate: f64) -> String {
    digits::probability(rate, 1.0 - rate)
}

/// Writes a cut with six digits, or with more if the classes' `width` is far less than it.
fn place(x: f64, width: f64) -> String {
    let needed = if width > 0.0 { (x.abs() / width).log10() + 4.0 } else { 0.0 };
    digits::significant(x, (needed as i32).clamp(6, 17))
}

fn describe(pieces: &[Interval], width: f64) -> String {
    let place = |x: f64| place(x, width);
    let piece = |&Interval { low, high }: &Interval| match (low.is_finite(), high.is_finite()) {
        (false, false) => "always".into(),
        (false, true) => format!("up to {}", place(high)),
        (true, false) => format!("from {}", place(low)),
        (true, true) => format!("from {} to {}", place(low), place(high)),
    };
    if pieces.is_empty() {
        "never".into()
    } else {
        pieces.iter().map(piece).collect::<Vec<_>>().join(", and ")
    }
}
