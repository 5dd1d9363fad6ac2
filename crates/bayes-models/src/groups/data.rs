//! Grouped data as they come in, and in the standard units that the computation uses.

use std::collections::HashMap;

use bayes_core::{random::Stream, require, sufficient::Moments};

use crate::{Error, draw};

/// The data as given, with groups numbered in order of first appearance.
#[derive(Debug, Clone, Default)]
pub(super) struct Data {
    labels: Vec<String>,
    numbers: HashMap<String, usize>,
    /// Either each group's values, or rows with known errors.
    samples: Vec<Moments>,
    rows: Vec<Row>,
}

#[derive(Debug, Clone, Copy)]
struct Row {
    group: usize,
    value: f64,
    error: f64,
}

impl Data {
    pub fn add_sample(&mut self, label: String, sample: &Moments) {
        if sample.count() > 0 {
            let group = self.number(label);
            self.samples.resize_with(self.labels.len(), Moments::default);
            self.samples[group].merge(sample);
        }
    }

    pub fn add_row(&mut self, label: String, value: f64, error: f64) {
        let group = self.number(label);
        self.rows.push(Row { group, value, error });
    }

    fn number(&mut self, label: String) -> usize {
        *self.numbers.entry(label).or_insert_with_key(|label| {
            self.labels.push(label.clone());
            self.labels.len() - 1
        })
    }
}

/// A group's observed mean, whose variance is `factor · sd_within²`. Known errors are held in the
/// factor, with an `sd_within` of 1.
#[derive(Debug, Clone, Copy)]
pub(super) struct Group {
    pub mean: f64,
    pub factor: f64,
}

/// What is known of the spread within groups.
#[derive(Debug, Clone)]
enum Spread {
    /// The sum of squared deviations from the group means.
    Estimated {
        squares: f64,
    },
    Known(Vec<Row>),
}

/// The data as `(y − centre) / unit`, which keeps the digits of any offset and scale.
#[derive(Debug, Clone)]
pub(super) struct Layout {
    pub labels: Vec<String>,
    pub groups: Vec<Group>,
    pub centre: f64,
    pub unit: f64,
    /// All the values, in their own units.
    pub observed: Moments,
    spread: Spread,
}

impl Layout {
    pub fn new(data: &Data) -> Result<Self, Error> {
        if data.rows.is_empty() { Self::of_samples(data) } else { Self::of_rows(data) }
    }

    fn of_samples(Data { labels, samples, .. }: &Data) -> Result<Self, Error> {
        let mut observed = Moments::default();
        samples.iter().for_each(|group| observed.merge(group));
        let (centre, unit) = standard_units(&observed, 0.0)?;
        let group = |values: &Moments| Group {
            mean: (values.mean() - centre) / unit,
            factor: (values.count() as f64).recip(),
        };
        let squares =
            samples.iter().map(|values| (values.root_sum_of_squares() / unit).powi(2)).sum();
        let (labels, groups) = (labels.clone(), samples.iter().map(group).collect());
        Ok(Self { labels, groups, centre, unit, observed, spread: Spread::Estimated { squares } })
    }

    fn of_rows(Data { labels, rows, .. }: &Data) -> Result<Self, Error> {
        let errors: Moments = rows
            .iter()
            .map(|row| require::positive("each standard error", row.error))
            .collect::<Result<_, _>>()?;
        let observed: Moments = rows.iter().map(|row| row.value).collect();
        let (mean, unit) = standard_units(&observed, errors.min())?;
        // A wild value with as wild an error must not round the others away.
        let surest = rows.iter().min_by(|a, b| a.error.total_cmp(&b.error));
        let centre = surest.map_or(mean, |row| row.value);
        let rows: Vec<Row> = rows
            .iter()
            .map(|row| Row { value: (row.value - centre) / unit, error: row.error / unit, ..*row })
            .collect();
        let mut sums = vec![(0.0, 0.0); labels.len()];
        for row in &rows {
            let (weighted, weight) = &mut sums[row.group];
            *weighted += row.value / row.error.powi(2);
            *weight += row.error.powi(-2);
        }
        let groups = sums
            .into_iter()
            .map(|(weighted, weight)| Group { mean: weighted / weight, factor: weight.recip() })
            .collect();
        let layout = Self {
            labels: labels.clone(),
            groups,
            centre,
            unit,
            observed,
            spread: Spread::Known(rows),
        };
        layout.require_comparable("each standard error", errors.min())?;
        layout.require_comparable("each standard error", errors.max())?;
        Ok(layout)
    }

    /// Refuses a scale whose square, in standard units, is near the limits of a double.
    pub fn require_comparable(&self, name: &str, scale: f64) -> Result<f64, Error> {
        let rule = "within a factor of 1e100 of the values' spread";
        Ok(require::that((scale / self.unit).log10().abs() < 100.0, name, rule, scale)?)
    }

    /// The sum of squares within groups and its degrees of freedom, unless the errors are known.
    pub fn within(&self) -> Option<(f64, f64)> {
        let Spread::Estimated { squares } = self.spread else { return None };
        Some((squares, self.observed.count() as f64 - self.groups.len() as f64))
    }

    /// The usual estimate of `sd_within`.
    pub fn pooled_sd(&self) -> f64 {
        self.within().map_or(1.0, |(squares, dof)| (squares / dof.max(1.0)).sqrt())
    }

    /// The χ² of rows with known errors about their weighted mean, and its degrees of freedom.
    pub fn fit_to_weighted_mean(&self) -> Option<(f64, usize)> {
        let Spread::Known(rows) = &self.spread else { return None };
        let weighted = |f: fn(&Group) -> f64| {
            self.groups.iter().map(|group| f(group) / group.factor).sum::<f64>()
        };
        let mean = weighted(|group| group.mean) / weighted(|_| 1.0);
        Some((
            rows.iter().map(|row| ((row.value - mean) / row.error).powi(2)).sum(),
            rows.len() - 1,
        ))
    }

    /// Repeats the experiment, in the data's units, given each group's true mean and `sd_within`.
    pub fn simulate(
        &self,
        mean: impl Fn(usize) -> f64,
        sd_within: f64,
        rng: &mut Stream,
        emit: &mut dyn FnMut(f64),
    ) {
        let mut row = |group: usize, sd: f64| emit(draw::normal(mean(group), sd, rng));
        match &self.spread {
            Spread::Known(rows) => {
                rows.iter().for_each(|known| row(known.group, known.error * self.unit))
            }
            Spread::Estimated { .. } => {
                for (j, group) in self.groups.iter().enumerate() {
                    (0..group.factor.recip().round() as u64).for_each(|_| row(j, sd_within));
                }
            }
        }
    }
}

/// A centre for the values, and a unit of at least `floor`.
fn standard_units(values: &Moments, floor: f64) -> Result<(f64, f64), Error> {
    if values.count() == 0 {
        return Err(Error::Input("there are no values".into()));
    }
    let centre = require::finite("each value", values.mean())?;
    let unit = (0.5 * values.max() - 0.5 * values.min()).max(floor);
    Ok((centre, if unit > 0.0 { unit } else { 1.0 }))
}
