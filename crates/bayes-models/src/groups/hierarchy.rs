//! The model in standard units, with every mean integrated out in closed form.

use bayes_core::{Interval, Shape, quadrature::Quadrature, random::Stream};

use super::{
    data::{Group, Layout},
    hyperpriors::{Between, Conjugate, Hyperpriors},
};
use crate::draw;

/// The two standard deviations. With known errors `within` is 1.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scales {
    pub between: f64,
    pub within: f64,
}

/// A normal distribution, by its mean and variance.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gaussian {
    pub mean: f64,
    pub variance: f64,
}

impl Gaussian {
    pub fn draw(self, rng: &mut Stream) -> f64 {
        self.at(draw::standard_normal(rng))
    }

    /// The value that lies `sigmas` standard deviations above the mean.
    #[inline]
    pub fn at(self, sigmas: f64) -> f64 {
        self.mean + self.variance.sqrt() * sigmas
    }
}

impl Scales {
    /// The share of the way from a group's own mean to the common one that its true mean lies.
    #[inline]
    pub fn shrinkage(self, group: Group) -> f64 {
        let own = self.within * self.within * group.factor;
        own / (own + self.between * self.between)
    }

    /// A group's true mean, given these scales and a distribution for the `common` mean.
    #[inline]
    pub fn group_mean(self, group: Group, common: Gaussian) -> Gaussian {
        let (shrinkage, between) = (self.shrinkage(group), self.between * self.between);
        // Not 1 − shrinkage, which would round a wild value's weight to nothing or to too much.
        let trust = between / (self.within * self.within * group.factor + between);
        Gaussian {
            mean: trust * group.mean + shrinkage * common.mean,
            variance: shrinkage * (between + shrinkage * common.variance),
        }
    }
}

/// Groups of equal precision, which the likelihood sees only through these sums.
#[derive(Debug, Clone, Copy)]
struct Class {
    factor: f64,
    count: f64,
    mean: f64,
    squares: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Hierarchy {
    pub layout: Layout,
    pub priors: Hyperpriors,
    classes: Vec<Class>,
}

impl Hierarchy {
    pub fn new(layout: Layout, priors: Hyperpriors) -> Self {
        let mut groups = layout.groups.clone();
        groups.sort_by(|a, b| a.factor.total_cmp(&b.factor));
        let class = |members: &[Group]| {
            let count = members.len() as f64;
            let mean = members.iter().map(|group| group.mean).sum::<f64>() / count;
            let squares = members.iter().map(|group| (group.mean - mean).powi(2)).sum();
            Class { factor: members[0].factor, count, mean, squares }
        };
        Self {
            classes: groups.chunk_by(|a, b| a.factor == b.factor).map(class).collect(),
            layout,
            priors,
        }
    }

    /// What the prior and the spread within groups say of `sd_within`, unless the errors are known.
    pub fn within(&self) -> Option<Conjugate> {
        let prior = self.priors.within;
        self.layout.within().map(|(squares, dof)| Conjugate {
            power: prior.power + dof,
            squares: prior.squares + squares,
        })
    }

    /// Each class with the variance of its observed means about the common mean.
    fn variances(&self, scales: Scales) -> impl Iterator<Item = (&Class, f64)> {
        let (between, within) = (scales.between.powi(2), scales.within.powi(2));
        self.classes.iter().map(move |class| (class, between + within * class.factor))
    }

    /// The common mean, given the scales.
    pub fn common_mean(&self, scales: Scales) -> Gaussian {
        let (mut weight, mut weighted) = self
            .priors
            .mean
            .map_or((0.0, 0.0), |(centre, variance)| (variance.recip(), centre / variance));
        for (class, variance) in self.variances(scales) {
            weight += class.count / variance;
            weighted += class.count / variance * class.mean;
        }
        Gaussian { mean: weighted / weight, variance: weight.recip() }
    }

    /// The logarithm of the scales' posterior density, up to a constant.
    pub fn ln_density(&self, scales: Scales) -> f64 {
        let common = self.common_mean(scales);
        let mut deviance = self
            .priors
            .mean
            .map_or(0.0, |(centre, variance)| (centre - common.mean).powi(2) / variance);
        for (class, variance) in self.variances(scales) {
            let squares = class.squares + class.count * (class.mean - common.mean).powi(2);
            deviance += squares / variance + class.count * variance.ln();
        }
        let ln_within = self.within().map_or(0.0, |within| within.ln_density(scales.within));
        self.ln_between_prior(scales.between) + ln_within + 0.5 * (common.variance.ln() - deviance)
    }

    pub fn ln_between_prior(&self, between: f64) -> f64 {
        match &self.priors.between {
            Between::Flat => 0.0,
            Between::Conjugate(prior) => prior.ln_density(between),
            Between::Stated(prior) => prior.law.ln_pdf(between * self.layout.unit),
            Between::Reference => {
                // Relative to the least variance, so that the squares cannot underflow.
                let least = between * between + self.classes[0].factor;
                let terms = self
                    .variances(Scales { between, within: 1.0 })
                    .map(|(class, variance)| class.count * (least / variance).powi(2));
                (between / least).ln() + 0.5 * terms.sum::<f64>().ln()
            }
        }
    }

    pub fn between_range(&self) -> Interval {
        match &self.priors.between {
            Between::Stated(prior) => Interval::new(
                prior.range.low / self.layout.unit,
                prior.range.high / self.layout.unit,
            ),
            _ => Interval::POSITIVE,
        }
    }

    /// Estimates by moments, from which searches start.
    pub fn rough_scales(&self) -> Scales {
        let within =
            self.within().map_or(1.0, |it| (it.squares / (it.power - 1.0).max(1.0)).sqrt());
        let groups = &self.layout.groups;
        let common = self.common_mean(Scales { between: 1.0, within });
        let squares: f64 = groups.iter().map(|group| (group.mean - common.mean).powi(2)).sum();
        Scales {
            between: (squares / groups.len() as f64 + within * within * self.classes[0].factor)
                .sqrt(),
            within,
        }
    }

    /// An integral over `sd_between`, which may peak near the scatter of the means, near the best
    /// group's error, or where its prior does.
    pub fn over_between(&self, within: f64) -> Quadrature {
        let relative_width = (0.5 / self.layout.groups.len() as f64).sqrt();
        let mut hints = vec![self.rough_scales().between, within * self.classes[0].factor.sqrt()];
        let mut over = Quadrature::over(self.between_range());
        if let Between::Stated(prior) = &self.priors.between {
            if let Shape::Peak(mode) = prior.law.shape() {
                over = over.kinks(&[mode / self.layout.unit]);
            }
            hints.push(prior.law.upper_quantile(0.5 * prior.law.sf(0.0)) / self.layout.unit);
        }
        if let Between::Conjugate(prior) = self.priors.between {
            hints.push((prior.squares / prior.power.max(1.0)).sqrt());
        }
        hints.into_iter().fold(over, |over, at| over.near(at, relative_width * at))
    }

    /// An integral over `sd_within`, which may peak near the spread within groups or, if
    /// `sd_between` is too small to explain the means, near that of all the values.
    pub fn over_within(&self) -> Quadrature {
        let relative_width = (0.5 / self.layout.observed.count() as f64).sqrt();
        let hints = [self.rough_scales().within, self.layout.observed.sd() / self.layout.unit];
        hints.into_iter().fold(Quadrature::over(Interval::POSITIVE), |over, at| {
            over.near(at, relative_width * at)
        })
    }
}
