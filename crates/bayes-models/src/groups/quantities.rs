//! What the analysis reports, and in which order.

use bayes_core::{Interval, Posterior, random::Stream, simd};

use super::{
    data::Layout,
    hierarchy::{Gaussian, Hierarchy, Scales},
};
use crate::{Error, draw};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    Mean,
    Between,
    Within,
    Group(usize),
    Difference(usize, usize),
    Next,
}

impl Quantity {
    /// The highest moment that exists, up to the second. A mean has those of the scale that sets its spread.
    pub fn highest_moment(self, model: &Hierarchy) -> u32 {
        let [between, within] = model
            .priors
            .tail_powers(&model.layout)
            .map(|power| (power - 1.0 - 1e-9).clamp(0.0, 2.0) as u32);
        match self {
            Self::Mean if model.priors.mean.is_some() => 2,
            Self::Between => between,
            Self::Mean | Self::Next => between.min(within),
            Self::Within | Self::Group(_) | Self::Difference(..) => within,
        }
    }
}

/// One value of every parameter, in standard units.
#[derive(Debug, Clone)]
pub(super) struct Draw {
    pub scales: Scales,
    pub mean: f64,
    pub group_means: Vec<f64>,
    /// How far a new group lies from the mean, in units of `sd_between`.
    pub new_offset: f64,
}

impl Draw {
    pub fn at(scales: Scales) -> Self {
        Self { scales, mean: 0.0, group_means: Vec::new(), new_offset: 0.0 }
    }

    /// Draws every mean, given the scales.
    pub fn draw_means(&mut self, model: &Hierarchy, rng: &mut Stream) {
        self.mean = model.common_mean(self.scales).draw(rng);
        self.new_offset = draw::standard_normal(rng);
        let known = Gaussian { mean: self.mean, variance: 0.0 };
        self.group_means.clear();
        // In two loops, so that the second is vectorised.
        let (scales, groups) = (self.scales, &model.layout.groups);
        self.group_means.extend(groups.iter().map(|_| draw::standard_normal(rng)));
        simd::dispatch(
            #[inline(always)]
            || {
                for (value, &group) in self.group_means.iter_mut().zip(groups) {
                    *value = scales.group_mean(group, known).at(*value);
                }
            },
        );
    }
}

#[derive(Debug, Clone)]
pub(super) struct Quantities {
    pub list: Vec<Quantity>,
    pub names: Vec<String>,
    /// Where the groups' means start in the list.
    first_group: usize,
    centre: f64,
    pub unit: f64,
}

impl Quantities {
    pub fn new(layout: &Layout, differences: &[[String; 2]], predict: bool) -> Result<Self, Error> {
        let labels = &layout.labels;
        let find = |name: &String| {
            let unknown = || bayes_core::Error::Unknown {
                kind: "group",
                name: name.clone(),
                known: labels.clone(),
            };
            labels.iter().position(|label| label == name).ok_or_else(unknown)
        };
        let mut list = vec![Quantity::Mean, Quantity::Between];
        list.extend(layout.within().map(|_| Quantity::Within));
        let first_group = list.len();
        list.extend((0..labels.len()).map(Quantity::Group));
        for [first, second] in differences {
            if first == second {
                return Err(Error::Input(format!(
                    "a difference needs two groups, got `{first}` twice"
                )));
            }
            let difference = Quantity::Difference(find(first)?, find(second)?);
            list.extend((!list.contains(&difference)).then_some(difference));
        }
        list.extend(predict.then_some(Quantity::Next));
        let name = |quantity: &Quantity| match *quantity {
            Quantity::Mean => "mean".into(),
            Quantity::Between => "sd_between".into(),
            Quantity::Within => "sd_within".into(),
            Quantity::Group(j) => format!("mean[{}]", labels[j]),
            Quantity::Difference(j, k) => format!("difference[{},{}]", labels[j], labels[k]),
            Quantity::Next => "next".into(),
        };
        Ok(Self {
            names: list.iter().map(name).collect(),
            list,
            first_group,
            centre: layout.centre,
            unit: layout.unit,
        })
    }

    /// What zero in standard units is in the data's.
    pub fn origin(&self, quantity: Quantity) -> f64 {
        if matches!(quantity, Quantity::Mean | Quantity::Group(_) | Quantity::Next) {
            self.centre
        } else {
            0.0
        }
    }

    /// The range of the quantity `name`, if it has ends.
    pub fn support(&self, model: &Hierarchy, name: &str) -> Option<Interval> {
        let range = model.between_range();
        match name {
            "sd_between" => Some(Interval::new(self.unit * range.low, self.unit * range.high)),
            "sd_within" => Some(Interval::POSITIVE),
            _ => None,
        }
    }

    /// Writes every quantity's value, in the data's units.
    pub fn record(&self, draw: &Draw, values: &mut [f64]) {
        let groups = self.first_group..self.first_group + draw.group_means.len();
        for (value, mean) in values[groups.clone()].iter_mut().zip(&draw.group_means) {
            *value = self.centre + self.unit * mean;
        }
        for at in (0..groups.start).chain(groups.end..self.list.len()) {
            let quantity = self.list[at];
            let standard = match quantity {
                Quantity::Mean => draw.mean,
                Quantity::Between => draw.scales.between,
                Quantity::Within => draw.scales.within,
                Quantity::Group(j) => draw.group_means[j],
                Quantity::Difference(j, k) => draw.group_means[j] - draw.group_means[k],
                Quantity::Next => draw.mean + draw.scales.between * draw.new_offset,
            };
            values[at] = self.origin(quantity) + self.unit * standard;
        }
    }

    pub fn with_replicates(&self, posterior: Posterior, layout: Layout) -> Posterior {
        let first_group = self.first_group;
        // `sd_within` comes just before the groups; known errors make no use of it.
        posterior.with_replicates(layout.observed, move |rng, given, emit| {
            layout.simulate(|j| given[first_group + j], given[first_group - 1], rng, emit);
        })
    }
}
