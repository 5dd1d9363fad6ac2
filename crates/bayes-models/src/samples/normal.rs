//! A normal population, with both parameters unknown or one of them known.

use bayes_core::{
    Method, Posterior, PriorLabel, Univariate,
    dist::{Family, Normal, Student},
    random::Stream,
    require,
    sufficient::Moments,
};

use super::{Fit, needs, no_spread};
use crate::{Error, PriorChoice, draw, numerics::Mapped};

/// The conjugate prior of a normal population.
///
/// ```text
/// 1/σ² ~ Gamma(shape, rate)    μ | σ ~ Normal(mean, σ/√weight)
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NormalGamma {
    /// The centre of the prior on the mean.
    pub mean: f64,
    /// How many values that centre is worth.
    pub weight: f64,
    /// The shape of the prior on the precision.
    pub shape: f64,
    /// The rate of the prior on the precision.
    pub rate: f64,
}

/// What is known of a normal population: `σ = sd·√(df/χ²)` and `μ | σ ~ Normal(mean, σ/√weight)`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Knowledge {
    pub mean: f64,
    pub weight: f64,
    pub sd: f64,
    pub df: f64,
}

impl Knowledge {
    /// From values called `what`, under a flat mean and the prior `1/σ^power`.
    pub fn of(values: &Moments, power: f64, what: &str) -> Result<Self, Error> {
        let count = values.count() as f64;
        needs(what, least_count(power, 1.0).max(2.0), "values", count)?;
        if values.min() == values.max() {
            return Err(no_spread(&format!("the values of {what}")));
        }
        let df = count + power - 2.0;
        Ok(Self { mean: values.mean(), weight: count, sd: root_mean_square(values, df), df })
    }

    pub fn mean(&self) -> Result<Student, bayes_core::Error> {
        Student::new(self.df, self.mean, self.sd / self.weight.sqrt())
    }

    pub fn next(&self) -> Result<Student, bayes_core::Error> {
        Student::new(self.df, self.mean, self.next_scale())
    }

    pub fn next_scale(&self) -> f64 {
        self.sd * (1.0 + self.weight.recip()).sqrt()
    }

    pub fn draw_sd(&self, rng: &mut Stream) -> f64 {
        self.sd * (0.5 * self.df / draw::gamma(0.5 * self.df, rng)).sqrt()
    }

    pub fn draw_mean(&self, sd: f64, rng: &mut Stream) -> f64 {
        draw::normal(self.mean, sd / self.weight.sqrt(), rng)
    }
}

/// Returns √(Σ(x − x̄)²/`df`).
pub(super) fn root_mean_square(values: &Moments, df: f64) -> f64 {
    values.root_sum_of_squares() / df.sqrt()
}

/// The power of 1/σ in the prior of a scale that is shared by this many unknown `means`.
pub(super) fn scale_power(prior: &PriorChoice, means: f64) -> Option<f64> {
    match prior {
        PriorChoice::Reference | PriorChoice::Matching => Some(1.0),
        PriorChoice::Jeffreys => Some(1.0 + means),
        PriorChoice::Flat => Some(0.0),
        PriorChoice::Power(power) => Some(-power),
        _ => None,
    }
}

/// The fewest values that leave σ any degrees of freedom, under `1/σ^power` with so many unknown `means`.
pub(super) fn least_count(power: f64, means: f64) -> f64 {
    (means + 1.0 - power).floor() + 1.0
}

/// Describes a prior that is flat in the means, and in which `scales` has this `power`.
pub(super) fn scale_label(prior: &PriorChoice, scales: &str, power: f64) -> PriorLabel {
    let label = |formula: String| PriorLabel::improper(prior.name(), formula).with_curve(|_| 0.0);
    match prior {
        PriorChoice::Flat => label("1".into()),
        PriorChoice::Power(power) => label(format!("{scales}^{power}")),
        PriorChoice::Jeffreys => label(format!("1/{scales}^{power}")).citing("Jeffreys (1946)"),
        _ => label(format!("1/{scales}")).citing("Bernardo (1979)"),
    }
}

pub(super) fn fit(fit: &Fit) -> Result<Posterior, Error> {
    let values = &fit.sample.moments;
    let (known, label) = match (fit.normal_gamma, scale_power(&fit.prior, 1.0)) {
        (Some(prior), _) => prior.update(values)?,
        (_, Some(power)) => {
            (Knowledge::of(values, power, "a normal fit")?, scale_label(&fit.prior, "sd", power))
        }
        _ => {
            return Err(fit.prior.unknown(
                "a normal fit",
                "reference, jeffreys, flat, matching, power(p), or a normal-gamma prior",
            ));
        }
    };
    let posterior = Posterior::new(Method::Exact, label)
        .with("mean", known.mean()?)
        .with("sd", Mapped::sd(known.sd, known.df)?)
        .with_joint(move |rng, values| {
            values[1] = known.draw_sd(rng);
            values[0] = known.draw_mean(values[1], rng);
        });
    fit.finish(posterior, || known.next(), |rng, given| draw::normal(given[0], given[1], rng))
}

impl NormalGamma {
    fn update(self, values: &Moments) -> Result<(Knowledge, PriorLabel), Error> {
        let Self { mean, weight, shape, rate } = self;
        require::finite("the prior's mean", mean)?;
        for (name, number) in [
            ("the prior's weight", weight),
            ("the prior's shape", shape),
            ("the prior's rate", rate),
        ] {
            require::positive(name, number)?;
        }
        let count = values.count() as f64;
        let (df, share, miss) =
            (count + 2.0 * shape, weight / (weight + count), mean - values.mean());
        let sd = root_mean_square(values, df)
            .hypot((2.0 * rate / df).sqrt())
            .hypot(miss * (count * share / df).sqrt());
        let known =
            Knowledge { mean: values.mean() + share * miss, weight: weight + count, sd, df };
        let before =
            Knowledge { mean, weight, sd: (rate / shape).sqrt(), df: 2.0 * shape }.mean()?;
        let formula =
            format!("mean ~ normal({mean}, sd/√{weight}), 1/sd² ~ gamma({shape}, {rate})");
        Ok((known, PriorLabel::proper("stated", formula).with_curve(move |x| before.ln_pdf(x))))
    }
}

pub(super) fn fit_sd(fit: &Fit, mean: f64) -> Result<Posterior, Error> {
    let (values, count) = (&fit.sample.moments, fit.sample.count());
    let mut label = fit.label("1/sd", |sd| -sd.ln())?;
    let (df, rate) = match (fit.prior.arguments_of(Family::Gamma), scale_power(&fit.prior, 0.0)) {
        (Some(&[shape, rate]), _) => {
            label = PriorLabel::proper("stated", format!("1/sd² ~ {}", fit.prior));
            (count + 2.0 * shape, rate)
        }
        (_, Some(power)) => {
            needs("a normal fit", least_count(power, 0.0), "values", count)?;
            (count + power - 1.0, 0.0)
        }
        _ => {
            return Err(fit.prior.unknown(
                "a normal of known mean",
                "reference, jeffreys, flat, power(p), gamma(shape, rate)",
            ));
        }
    };
    let offset = (values.mean() - mean) * (count / df).sqrt();
    let sd = root_mean_square(values, df).hypot(offset).hypot((2.0 * rate / df).sqrt());
    if sd == 0.0 {
        return Err(no_spread("the values and the known mean"));
    }
    let posterior = Posterior::new(Method::Exact, label).with("sd", Mapped::sd(sd, df)?);
    fit.finish(
        posterior,
        || Student::new(df, mean, sd),
        move |rng, given| draw::normal(mean, given[0], rng),
    )
}

pub(super) fn fit_mean(fit: &Fit, sd: f64) -> Result<Posterior, Error> {
    let label = fit.label("1", |_| 0.0)?;
    let (mut centre, mut error) = (fit.sample.moments.mean(), sd / fit.sample.count().sqrt());
    if let Some(&[mean, spread]) = fit.prior.arguments_of(Family::Normal) {
        let both = error.hypot(spread);
        centre = centre * (spread / both).powi(2) + mean * (error / both).powi(2);
        error *= spread / both;
    } else if !(fit.prior.is_objective() || fit.prior == PriorChoice::Flat) {
        return Err(fit
            .prior
            .unknown("a normal of known sd", "reference, jeffreys, flat, normal(mean, sd)"));
    }
    let posterior = Posterior::new(Method::Exact, label).with("mean", Normal::new(centre, error)?);
    fit.finish(
        posterior,
        || Normal::new(centre, error.hypot(sd)),
        move |rng, given| draw::normal(given[0], sd, rng),
    )
}
