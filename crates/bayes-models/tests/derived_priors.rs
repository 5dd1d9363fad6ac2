//! Each analysis' closed-form prior, against the one that `bayes-priors` derives from the density.

use bayes_core::{
    Posterior, Space,
    autodiff::Real,
    dist::Family,
    model::{Data, Design, Equations, Outputs, Row, Support, Term},
};
use bayes_models::{
    PriorChoice,
    counts::{Categories, Efficiency, Rate, Ratio},
    groups::Groups,
    samples::{Comparison, Correlation, Fit, GammaInterest, Population, Sample},
};
use bayes_priors::{
    Kind::{self, Jeffreys, Matching, Reference},
    Recipe,
};

/// The models, with their parameters in order of interest.
#[derive(Debug, Clone, Copy)]
enum Model {
    Binomial,
    PoissonOver(f64),
    TwoCounts,
    ThreeCategories,
    KnownErrors,
    Of(Population),
    Pooled,
    Bivariate,
}

impl Equations for Model {
    fn unknowns(&self) -> Space {
        let space = Space::new();
        match self {
            Self::Binomial | Self::Of(Population::NegativeBinomial { .. }) => {
                space.bounded("p", 0.0, 1.0)
            }
            Self::ThreeCategories => space.simplex("p", 3),
            Self::KnownErrors => space.positive("between").real("mean"),
            Self::Of(Population::NormalWithSd(_)) => space.real("mean"),
            Self::Of(Population::Normal) => space.real("mean").positive("sd"),
            Self::TwoCounts | Self::Of(Population::Gamma(_) | Population::Weibull) => {
                space.positive("a").positive("b")
            }
            Self::Pooled => space.real("difference").real("mean").positive("sd"),
            Self::Bivariate => {
                space.bounded("correlation", -1.0, 1.0).positive("sd_x").positive("sd_y")
            }
            _ => space.positive("a"),
        }
    }

    fn observations(&self) -> Vec<Term> {
        let (family, count) = match self {
            Self::Binomial => (Family::Binomial, 1),
            Self::PoissonOver(_) | Self::Of(Population::Poisson) => (Family::Poisson, 1),
            Self::TwoCounts => (Family::Poisson, 2),
            Self::KnownErrors | Self::Pooled => (Family::Normal, 2),
            Self::Of(Population::Exponential) => (Family::Exponential, 1),
            Self::Of(Population::Pareto { .. }) => (Family::Pareto, 1),
            Self::Of(Population::Uniform) => (Family::Uniform, 1),
            Self::Of(Population::NegativeBinomial { .. }) => (Family::NegativeBinomial, 1),
            Self::Of(Population::Gamma(_)) => (Family::Gamma, 1),
            Self::Of(Population::Weibull) => (Family::Weibull, 1),
            Self::Of(_) => (Family::Normal, 1),
            Self::ThreeCategories => return vec![Term::density("x", Support::whole(0.0, 2.0))],
            Self::Bivariate => {
                return vec![Term::density("x", Support::REAL).and("y", Support::REAL)];
            }
        };
        (0..count).map(|i| Term::family(format!("x{i}"), family)).collect()
    }

    fn outputs<T: Real>(&self, term: usize, row: Row, theta: &[T]) -> Outputs<T> {
        let known = |number: f64| theta[0] * 0.0 + number;
        match *self {
            Self::Binomial => [known(10.0), theta[0]].into(),
            Self::PoissonOver(background) => [theta[0] * EXPOSURE + background].into(),
            Self::TwoCounts => [[theta[0] * theta[1] * EXPOSURE, theta[1]][term]].into(),
            Self::ThreeCategories => [theta[row[0] as usize].ln()].into(),
            Self::KnownErrors => {
                [theta[1], (theta[0] * theta[0] + ERRORS[term].powi(2)).sqrt()].into()
            }
            Self::Pooled => [[theta[0] + theta[1], theta[1]][term], theta[2]].into(),
            Self::Bivariate => {
                let (x, y) = (theta[1].recip() * row[0], theta[2].recip() * row[1]);
                // With the square completed, which keeps its digits as the correlation nears ±1.
                [(x.square() + (y - theta[0] * x).square() / (-theta[0].square() + 1.0)) * -0.5]
                    .into()
            }
            Self::Of(
                Population::NormalWithMean(first)
                | Population::Pareto { minimum: first }
                | Population::NegativeBinomial { failures: first },
            ) => [known(first), theta[0]].into(),
            Self::Of(Population::Uniform) => [known(0.0), theta[0]].into(),
            Self::Of(Population::NormalWithSd(sd)) => [theta[0], known(sd)].into(),
            Self::Of(Population::Gamma(GammaInterest::Rate)) => [theta[1], theta[0]].into(),
            Self::Of(Population::Exponential | Population::Poisson) => [theta[0]].into(),
            Self::Of(_) => [theta[0], theta[1]].into(),
        }
    }
}

const EXPOSURE: f64 = 2.5;
const ERRORS: [f64; 2] = [0.3, 1.1];
/// Points that lie in every space above, the simplex included.
const POINTS: [[f64; 3]; 3] = [[0.2, 0.5, 0.3], [0.7, 0.1, 0.2], [0.05, 0.35, 0.6]];

#[track_caller]
fn assert_derived(model: Model, kind: Kind, ln_closed_form: impl Fn(&[f64]) -> f64) {
    let design = Design::new(&model, Data::new()).unwrap();
    let [base, others @ ..] = POINTS.each_ref().map(|point| &point[..model.unknowns().dimension()]);
    let derived = Recipe::new(kind).derive_at(&design, base).unwrap();
    for point in others {
        let got = derived.ln_ratio(point, base).unwrap();
        let want = ln_closed_form(point) - ln_closed_form(base);
        assert!(
            (got.value - want).abs() < 1e-5 + 4.0 * got.error,
            "{model:?}, {kind}, {point:?}: {got:?} vs {want}"
        );
    }
}

/// The prior that an analysis states for its first quantity.
fn curve(posterior: &Posterior, x: f64) -> f64 {
    posterior.prior().curve(x).unwrap()
}

fn choice(kind: Kind) -> PriorChoice {
    kind.to_string().parse().unwrap()
}

fn fit(population: Population, kind: Kind) -> Posterior {
    Fit::new(&Sample::from_values(population, [2.0, 3.0, 7.0]).unwrap())
        .prior(choice(kind))
        .posterior()
        .unwrap()
}

#[test]
fn one_parameter() {
    let fits = [
        Population::NormalWithMean(1.0),
        Population::NormalWithSd(2.0),
        Population::Exponential,
        Population::Pareto { minimum: 1.5 },
        Population::Uniform,
        Population::Poisson,
        Population::NegativeBinomial { failures: 3.0 },
    ];
    let rate =
        |background| Rate::new(3.0).exposure(EXPOSURE).background(background).posterior().unwrap();
    let counts = [
        (Model::Binomial, Efficiency::new(3.0, 10.0).posterior().unwrap()),
        (Model::PoissonOver(0.0), rate(0.0)),
        (Model::PoissonOver(1.2), rate(1.2)),
    ];
    for (model, posterior) in
        fits.map(|it| (Model::Of(it), fit(it, Reference))).into_iter().chain(counts)
    {
        assert_derived(model, Reference, |theta| curve(&posterior, theta[0]));
    }
}

#[test]
fn two_parameters() {
    let ratio = |kind| {
        Ratio::new(3.0, 4.0).exposures(EXPOSURE, 1.0).prior(choice(kind)).posterior().unwrap()
    };
    let family = |population, kind| (Model::Of(population), kind, fit(population, kind));
    let gamma = Population::Gamma(GammaInterest::Shape);
    // Each with the power of the second parameter.
    for ((model, kind, posterior), power) in [
        (family(Population::Normal, Reference), -1.0),
        (family(Population::Normal, Jeffreys), -2.0),
        (family(gamma, Reference), -1.0),
        (family(gamma, Jeffreys), -1.0),
        (family(gamma, Matching), -1.0),
        (family(Population::Weibull, Reference), -1.0),
        (family(Population::Weibull, Jeffreys), -1.0),
        ((Model::TwoCounts, Reference, ratio(Reference)), -0.5),
        ((Model::TwoCounts, Jeffreys, ratio(Jeffreys)), 0.0),
    ] {
        assert_derived(model, kind, |theta| curve(&posterior, theta[0]) + power * theta[1].ln());
    }
}

#[test]
fn a_gamma_rate_of_interest() {
    let population = Population::Gamma(GammaInterest::Rate);
    let posterior = fit(population, Reference);
    assert_derived(Model::Of(population), Reference, |theta| {
        curve(&posterior, theta[1]) - theta[0].ln()
    });
}

#[test]
fn two_samples_of_one_variance() {
    for kind in [Reference, Jeffreys] {
        let sample = [1.0, 2.0, 4.0].into_iter().collect();
        let posterior =
            Comparison::equal_variance(sample, sample).prior(choice(kind)).posterior().unwrap();
        // Under 1/sd^power the difference is Student's t on 3 + power degrees of freedom, and its
        // variance is (28/3)·(2/3)/(1 + power).
        let power =
            56.0 / 9.0 / posterior.marginal("difference").unwrap().sd().unwrap().powi(2) - 1.0;
        assert_derived(Model::Pooled, kind, |theta| -power * theta[2].ln());
    }
}

#[test]
fn a_correlation() {
    let posterior = Correlation::new([(0.0, 1.0), (1.0, 0.0), (3.0, 3.0)].into_iter().collect())
        .posterior()
        .unwrap();
    assert_derived(Model::Bivariate, Reference, |theta| {
        curve(&posterior, theta[0]) - (theta[1] * theta[2]).ln()
    });
}

#[test]
fn ordered_categories() {
    // With no events the posterior is the prior, in which each share of what is left has one law.
    let prior = Categories::new([0.0; 3]).prior(PriorChoice::Reference).posterior().unwrap();
    let share = prior.marginal("p[1]").unwrap();
    assert_derived(Model::ThreeCategories, Reference, |p| {
        (share.pdf(p[0]) * share.pdf(p[1] / (1.0 - p[0])) / (1.0 - p[0])).ln()
    });
}

#[test]
fn groups_with_known_errors() {
    let posterior =
        Groups::with_errors([("a", 0.0, ERRORS[0]), ("b", 0.0, ERRORS[1])]).posterior().unwrap();
    let between = posterior.marginal("sd_between").unwrap();
    // The two values are equal, so the likelihood is the density of their difference at zero.
    assert_derived(Model::KnownErrors, Reference, |theta| {
        let variance: f64 = ERRORS.iter().map(|error| error * error + theta[0] * theta[0]).sum();
        between.pdf(theta[0]).ln() + 0.5 * variance.ln()
    });
}
