//! `bayes prior`.

use std::path::PathBuf;

use bayes_core::{
    Interval,
    dist::parse_number,
    model::{Design, Prior},
};
use bayes_models::PriorChoice;
use serde_json::{Map, Value, json};

use super::{Loaded, Observed};
use crate::{
    failure::{Failure, Outcome},
    frame::Common,
    output::{Cell, Document, Sheet, bars, digits},
    picture::{Chart, Mark},
};

/// The points along each parameter's axis.
const STEPS: usize = 21;

/// The prior that a model file leads to
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  bayes prior angular.toml --report prior.html\n  bayes prior angular.toml --at a=0 --at a=0.5"
)]
pub struct Arguments {
    /// The model, as TOML; it needs no observed values
    #[arg(value_name = "MODEL.toml")]
    file: PathBuf,
    /// A table with the columns that the model uses
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// A point, with every parameter; repeatable. Densities are relative to the first, which is
    /// also the anchor where one is needed
    #[arg(long, value_name = "NAME=VALUE,…")]
    at: Vec<String>,
    /// Vary one parameter over this range, holding the others at the first point; repeatable
    /// [default without --at: each parameter in turn]
    #[arg(long, value_name = "NAME=LOW:HIGH")]
    grid: Vec<String>,
    /// reference, jeffreys, matching or flat, for the parameters with no `prior` in the file
    #[arg(long, value_name = "P", default_value = "reference")]
    prior: PriorChoice,
    #[command(flatten)]
    common: Common,
}

/// Values of one parameter.
struct Axis {
    position: usize,
    values: Vec<f64>,
    is_logarithmic: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let session = self.common.start("prior")?;
        let loaded = Loaded::read(&session, &self.file, self.data.as_deref(), Observed::Optional)?;
        let (names, ranges) = (loaded.model.prior().space().names(), loaded.model.typical_ranges());
        if names.is_empty() {
            return Err(Failure::input("the model has no parameters, and so no prior"));
        }
        let mut points =
            self.at.iter().map(|text| loaded.point("--at", text)).collect::<Outcome<Vec<_>>>()?;
        let mut axes =
            self.grid.iter().map(|text| Axis::read(&loaded, text)).collect::<Outcome<Vec<_>>>()?;
        if points.is_empty() {
            let mut middle: Vec<f64> = ranges.iter().map(|range| range.constrain(0.0)).collect();
            if axes.is_empty() {
                axes =
                    ranges.iter().enumerate().map(|(j, &range)| Axis::across(j, range)).collect();
            } else {
                axes.iter().for_each(|axis| middle[axis.position] = axis.values[STEPS / 2]);
            }
            points.push(middle);
        }
        let base = points[0].clone();
        if !loaded.model.prior().ln_density(&base, None)?.is_finite() {
            let message =
                "the prior is zero or infinite at the first point; give another with --at";
            return Err(Failure::input(message));
        }
        let design = Design::new(&*loaded.model, &loaded.data)?;
        let prior = loaded.recipe(&self.prior)?.derive_at(&design, &base)?;
        let mut ratios = points
            .iter()
            .map(|point| prior.ln_ratio(point, &base))
            .collect::<Result<Vec<_>, _>>()?;
        let mut curves = Vec::new();
        for axis in &axes {
            let mut curve = Vec::new();
            for &value in &axis.values {
                let mut point = base.clone();
                point[axis.position] = value;
                let ratio = match prior.ln_ratio(&point, &base) {
                    // A range of our own choosing may go beyond where the model can be computed.
                    Err(_) if self.grid.is_empty() => continue,
                    ratio => ratio?,
                };
                curve.push([value, ratio.value.exp()]);
                points.push(point);
                ratios.push(ratio);
            }
            curves.push(curve);
        }

        let mut sheet =
            Sheet::new(names.iter().map(String::as_str).chain(["density", "ln_density", "error"]));
        let mut entries = Vec::new();
        for (point, ratio) in points.iter().zip(&ratios) {
            let ln_density = Cell::number(ratio.value, digits::to_place(ratio.value, -4));
            let error = Cell::number(ratio.error, digits::significant(ratio.error, 1));
            sheet.push(point.iter().map(|&value| value.into()).chain([
                ratio.value.exp().into(),
                ln_density,
                error,
            ]));
            let at: Map<_, _> =
                names.iter().cloned().zip(point.iter().map(|&value| Value::from(value))).collect();
            entries.push(json!({"at": at, "ln_density": ratio.value, "error": ratio.error}));
        }
        let label = prior.label();
        let mut document = Document::default()
            .key("prior", &label)
            .key("route", prior.route().to_string())
            .key("points", entries)
            .fact("prior", format!("{}: {}", label.name, label.formula))
            .fact("route", prior.route().to_string())
            .warnings(prior.warnings());
        for (axis, curve) in axes.iter().zip(curves) {
            let (name, [first, .., last]) = (&names[axis.position], &curve[..]) else { continue };
            let densities: Vec<f64> = curve.iter().map(|point| point[1]).collect();
            let ends = [first, last].map(|point| digits::significant(point[0], 3));
            document = document.fact(name, format!("{} {} {}", ends[0], bars(&densities), ends[1]));
            let chart = Chart::new(format!("Prior of {name}"), name, "relative density")
                .with("", Mark::Line(curve));
            document =
                document.picture(chart.logarithmic(axis.is_logarithmic, axis.is_logarithmic));
        }
        session.print(document.table(sheet))
    }
}

impl Axis {
    /// Covers most of a finite `range`, and ordinary sizes within an infinite one.
    fn across(position: usize, range: Interval) -> Self {
        let value = |step: f64| match (range.low.is_finite(), range.high.is_finite()) {
            (true, true) => range.constrain(0.0) + 0.48 * range.width() * step,
            (false, false) => 5.0 * step,
            _ => range.constrain(100.0_f64.ln() * step),
        };
        Self {
            position,
            values: steps().map(value).collect(),
            is_logarithmic: range == Interval::POSITIVE,
        }
    }

    fn read(loaded: &Loaded, text: &str) -> Outcome<Self> {
        let refuse = |message: String| Failure::input(message).at("--grid");
        let parts = text
            .rsplit_once('=')
            .and_then(|(name, ends)| Some((name.trim(), ends.split_once(':')?)));
        let (name, (low, high)) =
            parts.ok_or_else(|| refuse(format!("write NAME=LOW:HIGH, got `{text}`")))?;
        let (space, low, high) =
            (loaded.model.prior().space(), parse_number(low)?, parse_number(high)?);
        let position = space.names().iter().position(|known| known == name);
        let position = position.ok_or_else(|| loaded.unknown_parameter(name).at("--grid"))?;
        let range = space.ranges()[position];
        if !(range.low < low && low < high && high < range.high) {
            let Interval { low, high } = range;
            return Err(refuse(format!(
                "`{text}` must rise, and lie strictly between {low} and {high}"
            )));
        }
        let is_logarithmic = range == Interval::POSITIVE && high > 50.0 * low;
        let value = |step: f64| match step.midpoint(1.0) {
            share if is_logarithmic => low.powf(1.0 - share) * high.powf(share),
            share => low * (1.0 - share) + high * share,
        };
        Ok(Self { position, values: steps().map(value).collect(), is_logarithmic })
    }
}

/// Returns equal steps from −1 to 1.
fn steps() -> impl Iterator<Item = f64> {
    (0..STEPS).map(|step| (2.0 * step as f64 - (STEPS - 1) as f64) / (STEPS - 1) as f64)
}
