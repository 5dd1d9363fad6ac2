//! Priors that are known in closed form, each with the model from whose bare density it must follow.
//!
//! The tests run the quick ones, and `cargo xtask validate priors` runs them all.

use bayes_core::{
    Space,
    autodiff::Real,
    equations,
    model::{Data, Design, Model, Prior, Support, Term},
    special::{digamma, trigamma},
};
use bayes_priors::{Error, Expectation, Kind, Recipe};

/// A model, a recipe, and the logarithm of the prior that they must give.
pub struct Known {
    pub name: &'static str,
    pub model: &'static dyn Model,
    pub recipe: Recipe,
    pub ln_prior: fn(&[f64]) -> f64,
    /// Ratios are taken to the first.
    pub points: &'static [&'static [f64]],
}

impl Known {
    /// Returns, at each later point, the known log-ratio, the one computed afresh, and the tabulated.
    pub fn ratios(&self) -> Result<Vec<[f64; 3]>, Error> {
        let prior = self.recipe.derive(&Design::new(self.model, Data::new())?)?;
        let base = self.points[0];
        let at = |theta: &&[f64]| {
            let tabulated = prior.ln_density(theta, None)? - prior.ln_density(base, None)?;
            Ok([
                (self.ln_prior)(theta) - (self.ln_prior)(base),
                prior.ln_ratio(theta, base)?.value,
                tabulated,
            ])
        };
        self.points[1..].iter().map(at).collect()
    }
}

pub fn known(
    name: &'static str,
    model: &'static dyn Model,
    recipe: impl Into<Recipe>,
    ln_prior: fn(&[f64]) -> f64,
    points: &'static [&'static [f64]],
) -> Known {
    Known { name, model, recipe: recipe.into(), ln_prior, points }
}

pub fn unit() -> Space {
    Space::new().bounded("p", 0.0, 1.0)
}

pub fn positive<const N: usize>(names: [&str; N]) -> Space {
    names.into_iter().fold(Space::new(), Space::positive)
}

pub fn over(support: Support) -> [Term; 1] {
    [Term::density("x", support)]
}

pub fn ln_factorial(n: f64) -> f64 {
    Real::ln_gamma(n + 1.0)
}

fn location_and_scale() -> Space {
    Space::new().real("location").positive("scale")
}

fn gauss<T: Real>(x: f64, mean: T, sd: T) -> T {
    ((mean - x) / sd).square() * -0.5
}

fn lorentz<T: Real>(x: f64, location: T, scale: T) -> T {
    -((location - x).square() + scale.square()).ln()
}

fn poisson<T: Real>(n: f64, mean: T) -> T {
    mean.ln() * n - ln_factorial(n)
}

fn gamma<T: Real>(x: f64, shape: T, rate: T) -> T {
    (shape - 1.0) * x.ln() - rate * x
}

fn weibull<T: Real>(x: f64, shape: T, rate: T) -> T {
    (shape - 1.0) * x.ln() - (rate * x).pow(shape)
}

equations!(Binomial, unit(), over(Support::whole(0.0, 12.0)), |_, row, p| {
    [(p[0].ln() - (-p[0]).ln_1p()) * row[0] - ln_factorial(row[0]) - ln_factorial(12.0 - row[0])]
});
equations!(Poisson, positive(["mean"]), over(Support::COUNTS), |_, row, t| [poisson(row[0], t[0])]);
equations!(NegativeBinomial, unit(), over(Support::COUNTS), |_, row, p| {
    [(-p[0]).ln_1p() * row[0] + ((row[0] + 1.0) * (row[0] + 2.0)).ln()]
});
equations!(Exponential, positive(["rate"]), over(Support::POSITIVE), |_, row, t| [t[0] * -row[0]]);
equations!(Pareto, positive(["index"]), over(Support::between(2.0, f64::INFINITY)), |_, row, t| {
    [(t[0] + 1.0) * -row[0].ln()]
});
equations!(Charge, positive(["charge"]), over(Support::COUNTS), |_, row, t| {
    [poisson(row[0], t[0].square() * 10.0)]
});
equations!(Student, positive(["df"]), over(Support::REAL), |_, row, t| {
    [(t[0].recip() * (row[0] * row[0])).ln_1p() * (t[0] + 1.0) * -0.5]
});
equations!(Location, Space::new().real("mean"), over(Support::REAL), |_, row, t| {
    [gauss(row[0], t[0], 1.0.into())]
});
equations!(pub Normal, location_and_scale(), over(Support::REAL), |_, row, t| [gauss(row[0], t[0], t[1])]);
equations!(pub Cauchy, location_and_scale(), over(Support::REAL), |_, row, t| [lorentz(row[0], t[0], t[1])]);
equations!(NormalScale, positive(["scale"]).real("location"), over(Support::REAL), |_, row, t| {
    [gauss(row[0], t[1], t[0])]
});
equations!(CauchyScale, positive(["scale"]).real("location"), over(Support::REAL), |_, row, t| {
    [lorentz(row[0], t[1], t[0])]
});
equations!(Standardised, location_and_scale(), over(Support::REAL), |_, row, t| {
    [gauss(row[0], t[0] * t[1], t[1])]
});
equations!(GammaShape, positive(["shape", "rate"]), over(Support::POSITIVE), |_, row, t| {
    [gamma(row[0], t[0], t[1])]
});
equations!(pub GammaRate, positive(["rate", "shape"]), over(Support::POSITIVE), |_, row, t| [gamma(row[0], t[1], t[0])]);
equations!(WeibullShape, positive(["shape", "rate"]), over(Support::POSITIVE), |_, row, t| {
    [weibull(row[0], t[0], t[1])]
});
equations!(WeibullRate, positive(["rate", "shape"]), over(Support::POSITIVE), |_, row, t| {
    [weibull(row[0], t[1], t[0])]
});
equations!(
    Ratio,
    positive(["ratio", "rate"]),
    ["n", "m"].map(|name| Term::density(name, Support::COUNTS)),
    |term, row, t| [poisson(row[0], if term == 0 { t[0] * t[1] * 0.4 } else { t[1] })]
);
equations!(
    Multinomial,
    Space::new().simplex("p", 4),
    over(Support::whole(0.0, 3.0)),
    |_, row, p| [p[row[0] as usize].ln()]
);
equations!(pub Triangle, unit(), over(Support::between(0.0, 1.0)), |_, row, p| {
[
    if row[0] < p[0].value() { (p[0].recip() * row[0]).ln() } else { ((-p[0] + 1.0).recip() * (1.0 - row[0])).ln() }
]
});
equations!(Uniform, positive(["upper"]), over(Support::REAL).map(Term::with_limits), |_, _, t| {
    [0.0.into(), 0.0.into(), t[0]]
});
equations!(pub ToTheSquare, Space::new().bounded("theta", 1.0, f64::INFINITY), over(Support::REAL).map(Term::with_limits), |_, _, t| {
[
    0.0.into(), t[0], t[0].square()
]
});

pub const SHARES: &[&[f64]] = &[&[0.5], &[0.03], &[0.2], &[0.97]];
const RATES: &[&[f64]] = &[&[1.0], &[0.3], &[4.0], &[30.0]];
pub const PLACES: &[&[f64]] = &[&[0.0, 1.0], &[3.0, 0.2], &[-4.0, 15.0]];
const PAIRS: &[&[f64]] = &[&[3.0, 2.0], &[0.6, 0.4], &[9.0, 5.0]];

pub fn arcsine(p: &[f64]) -> f64 {
    -0.5 * (p[0] * (1.0 - p[0])).ln()
}

pub fn to_the_square(t: &[f64]) -> f64 {
    let t = t[0];
    ((2.0 * t - 1.0) / (t * (t - 1.0))).ln() + digamma(2.0 * t / (2.0 * t - 1.0))
}

pub fn gamma_matching(t: &[f64]) -> f64 {
    0.5 * (trigamma(t[1]) * (t[1] * trigamma(t[1]) - 1.0)).ln() - t[0].ln()
}

/// Those from the Fisher information alone.
pub fn jeffreys() -> Vec<Known> {
    let kind = Kind::Jeffreys;
    let student = |t: &[f64]| {
        let df = t[0];
        let rational = 2.0 * (df + 5.0) / (df * (df + 1.0) * (df + 3.0));
        0.5 * (trigamma(df / 2.0) - trigamma(df / 2.0 + 0.5) - rational).ln()
    };
    vec![
        known("binomial", &Binomial, kind, arcsine, SHARES),
        known("Poisson", &Poisson, kind, |t| -0.5 * t[0].ln(), RATES),
        known(
            "negative binomial",
            &NegativeBinomial,
            kind,
            |p| arcsine(p) - 0.5 * p[0].ln(),
            SHARES,
        ),
        known("exponential", &Exponential, kind, |t| -t[0].ln(), RATES),
        known("Pareto index", &Pareto, kind, |t| -t[0].ln(), RATES),
        known("Cherenkov charge", &Charge, kind, |_| 0.0, RATES),
        known("Student's degrees of freedom", &Student, kind, student, RATES),
        known("normal", &Normal, kind, |t| -2.0 * t[1].ln(), PLACES),
        known("Cauchy", &Cauchy, kind, |t| -2.0 * t[1].ln(), PLACES),
        known(
            "gamma",
            &GammaShape,
            kind,
            |t| 0.5 * (t[0] * trigamma(t[0]) - 1.0).ln() - t[1].ln(),
            PAIRS,
        ),
        known("Weibull", &WeibullShape, kind, |t| -t[1].ln(), PAIRS),
        known("triangular", &Triangle, kind, arcsine, SHARES),
    ]
}

/// Those that depend on the order of interest.
pub fn ordered() -> Vec<Known> {
    let (reference, matching) = (Kind::Reference, Kind::Matching);
    let of_shape = |t: &[f64]| 0.5 * (trigamma(t[0]) - 1.0 / t[0]).ln() - t[1].ln();
    let of_both = |t: &[f64]| -(t[0] * t[1]).ln();
    let sticks =
        |p: &[f64]| (0..3).map(|i| -0.5 * (p[i] * p[i + 1..].iter().sum::<f64>()).ln()).sum();
    let cells: &[&[f64]] = &[&[0.25; 4], &[0.1, 0.6, 0.05, 0.25], &[0.8, 0.01, 0.15, 0.04]];
    // Matching priors differ between characteristics, which here keep ψ(shape) − ln rate constant.
    let one_characteristic: &[&[f64]] =
        &[&[2.0, 3.0], &[0.595_307_589, 1.2], &[4.377_511_945, 6.0]];
    vec![
        known("normal, mean first", &Normal, reference, |t| -t[1].ln(), PLACES),
        known("normal, scale first", &NormalScale, reference, |t| -t[0].ln(), PAIRS),
        known("Cauchy, location first", &Cauchy, reference, |t| -t[1].ln(), PLACES),
        known("Cauchy, scale first", &CauchyScale, reference, |t| -t[0].ln(), PAIRS),
        known(
            "standardised mean",
            &Standardised,
            reference,
            |t| -t[1].ln() - 0.5 * (2.0 + t[0] * t[0]).ln(),
            PLACES,
        ),
        known("gamma, shape first", &GammaShape, reference, of_shape, PAIRS),
        known("gamma, shape first", &GammaShape, matching, of_shape, PAIRS),
        known(
            "gamma, rate first",
            &GammaRate,
            reference,
            |t| 0.5 * trigamma(t[1]).ln() - t[0].ln(),
            PAIRS,
        ),
        known("gamma, rate first", &GammaRate, matching, gamma_matching, one_characteristic),
        known("Weibull, shape first", &WeibullShape, reference, of_both, PAIRS),
        known("Weibull, rate first", &WeibullRate, reference, of_both, PAIRS),
        known("Weibull, shape first", &WeibullShape, matching, of_both, PAIRS),
        known("Weibull, rate first", &WeibullRate, matching, of_both, PAIRS),
        known(
            "ratio of Poisson means",
            &Ratio,
            reference,
            |t| -0.5 * (t[0] * t[1] * (1.0 + 0.4 * t[0])).ln(),
            PAIRS,
        ),
        known("multinomial", &Multinomial, reference, sticks, cells),
    ]
}

/// Those with stated expectations.
pub fn tilted() -> Vec<Known> {
    let mean = |value| Recipe::default().expecting(Expectation::new("theta", value, |t| t[0]));
    let with_logarithm =
        mean(1.5)
            .expecting(Expectation::new("ln theta", digamma(3.0) - 2.0_f64.ln(), |t| t[0].ln()));
    let with_square = mean(1.5).expecting(Expectation::new("theta^2", 6.25, |t| t[0] * t[0]));
    vec![
        known(
            "Poisson, given a mean",
            &Poisson,
            mean(2.5),
            |t| -0.5 * t[0].ln() - t[0] / 5.0,
            RATES,
        ),
        known(
            "exponential, given two means",
            &Exponential,
            with_logarithm,
            |t| 2.0 * (t[0].ln() - t[0]),
            &[&[1.0], &[0.1], &[5.0]],
        ),
        known(
            "location, given two moments",
            &Location,
            with_square,
            |t| -(t[0] - 1.5).powi(2) / 8.0,
            &[&[0.0], &[-3.0], &[7.0]],
        ),
    ]
}

/// Those that are not regular, and so come from simulation.
pub fn simulated() -> Vec<Known> {
    vec![
        known("uniform", &Uniform, Kind::Reference, |t| -t[0].ln(), RATES),
        known(
            "uniform to the square",
            &ToTheSquare,
            Kind::Reference,
            to_the_square,
            &[&[2.0], &[1.1], &[5.0]],
        ),
    ]
}
