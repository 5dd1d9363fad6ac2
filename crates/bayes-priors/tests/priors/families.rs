//! Invariance, matching, compact sets, conjugate priors and discrete parameters.

use bayes_core::{
    Interval, Space,
    autodiff::Real,
    dist::Family,
    equations,
    model::{Data, Density, Design, Likelihood, Mass, Model, Prior, Support, Term},
    special::{ln_beta, ln_gamma},
    sufficient::{Standard, Totals},
};
use bayes_priors::{
    Error, Kind, Map, Numeric, Recipe, Route, compact,
    conjugate::{Compound, Conjugate, Maximum},
    data_translated, discrete,
    invariance::{
        self, Affine, Group, Haar, PlaneRotation, Rotation, Scaling, Translation, Triangular,
    },
    matching, normal_approximation,
};

use crate::{
    assert_close,
    catalogue::{
        Cauchy, GammaRate, ToTheSquare, gamma_matching, ln_factorial, positive, to_the_square,
    },
    recipes::{Coin, Gamma, Sum, Waiting, Window},
};

fn haar(prior: Result<Haar<impl Group>, Error>, g: &[f64]) -> f64 {
    prior.unwrap().ln_density(g, None).unwrap().exp()
}

#[test]
fn haar_measures_follow_from_composition_laws() {
    assert_close(haar(Haar::right(Translation(2)), &[3.0, -7.0]), 1.0, 1e-15);
    assert_close(haar(Haar::right(Scaling), &[4.0]), 0.25, 1e-15);
    assert_close(haar(Haar::right(PlaneRotation), &[3.0]), 1.0, 1e-15);
    assert_close(haar(Haar::left(Rotation), &[1.0, 2.0, -2.0]), 0.01, 1e-15);
    assert_close(haar(Haar::left(Triangular::lower(2)), &[2.0, 9.0, 5.0]), 1.0 / 50.0, 1e-15);
    assert_close(haar(Haar::right(Triangular::lower(2)), &[2.0, 9.0, 5.0]), 1.0 / 20.0, 1e-15);
    assert_close(haar(Haar::right(Triangular::upper(2)), &[2.0, 9.0, 5.0]), 1.0 / 50.0, 1e-15);
    assert_eq!(Haar::right(Rotation).unwrap().mass(), Mass::Proper);

    let (g, h, x) = ([0.3, -1.0, 2.0], [1.5, 0.2, 0.1], [1.0, 2.0, 3.0]);
    let (at_once, in_turn) =
        (Rotation.act(&Rotation.compose(&g, &h), &x), Rotation.act(&g, &Rotation.act(&h, &x)));
    at_once.into_iter().zip(in_turn).for_each(|(a, b)| assert_close(a, b, 1e-13));
}

#[test]
fn invariance_is_checked_against_the_density() {
    assert_eq!(invariance::check(&Affine, &Cauchy, |g, theta| Affine.compose(g, theta)), Ok(()));
    assert_eq!(invariance::check(&Scaling, &Waiting, |g, rate| vec![rate[0] / g[0]]), Ok(()));
    let as_if_a_scale = invariance::check(&Scaling, &Waiting, |g, rate| Scaling.compose(g, rate));
    assert!(matches!(as_if_a_scale, Err(Error::NotInvariant { .. })));
    assert!(invariance::check(&Rotation, &Waiting, |_, rate| rate.to_vec()).is_err());
    assert!(invariance::check(&Triangular::upper(2), &Waiting, |_, rate| rate.to_vec()).is_err());
}

#[test]
fn only_the_matching_prior_has_no_residual() {
    let design = Design::new(&GammaRate, Data::new()).unwrap();
    for (kind, want) in
        [(Kind::Jeffreys, 0.72222), (Kind::Reference, 0.67508), (Kind::Matching, 0.0)]
    {
        let prior = Recipe::new(kind).derive(&design).unwrap();
        assert_close(
            matching::largest_residual(&design, &prior, &[[2.0, 3.0]]).unwrap(),
            want,
            1e-4,
        );
    }
}

#[test]
fn a_matching_prior_is_recovered_from_its_values_on_one_surface() {
    let design = Design::new(&GammaRate, Data::new()).unwrap();
    let on_surface = |theta: &[f64]| gamma_matching(&[2.0, theta[1]]);
    for theta in [[0.7, 1.5], [5.0, 4.0]] {
        let carried = matching::from_surface(&design, 2.0, on_surface, &theta).unwrap();
        assert_close(carried.value, gamma_matching(&theta), 1e-5);
    }
    assert!(matching::from_surface(&design, -1.0, on_surface, &[1.0, 1.0]).is_err());
}

// The sd depends on the second parameter alone, so F is diagonal, but F₁₁ does not factorise.
equations!(
    Orthogonal,
    Space::new().real("mean").positive("spread"),
    ["x", "y"].map(|name| Term::family(name, Family::Normal)),
    |term, _, t| if term == 0 { [t[0], t[1]] } else { [t[0].exp(), 1.0.into()] }
);

#[test]
fn an_orthogonal_parameter_is_matched_by_its_own_information() {
    let design = Design::new(&Orthogonal, Data::new()).unwrap();
    let prior = Recipe::new(Kind::Matching).derive_at(&design, &[0.0, 1.0]).unwrap();
    assert_eq!(prior.route(), Route::AnchoredMatching);
    let ratio = prior.ln_ratio(&[1.0, 0.5], &[0.0, 0.5]).unwrap().value;
    assert_close(ratio, 0.5 * ((4.0 + 2.0_f64.exp()) / 5.0).ln(), 1e-9);
}

#[test]
fn ranks_are_uniform_under_a_matching_prior_only() {
    let design = Design::sized(&Waiting, Data::new(), 2).unwrap();
    for (kind, mean_rank) in [(Kind::Matching, 0.5), (Kind::Flat, 0.3125)] {
        let prior = Recipe::new(kind).derive(&design).unwrap();
        let ranks = matching::posterior_ranks(&design, &prior, &[3.0], 1000, 1).unwrap();
        assert_close(ranks.iter().sum::<f64>() / 1000.0, mean_rank, 0.035);
    }
}

#[test]
fn a_simulated_prior_is_within_its_stated_error() {
    let design = Design::new(&ToTheSquare, Data::new()).unwrap();
    let ratio = Numeric::default().experiments(200).ln_ratios(&design, &[1.2], 3.0).unwrap()[0];
    assert_close(ratio.value, to_the_square(&[1.2]) - to_the_square(&[3.0]), 3.0 * ratio.error);
    assert!(ratio.error < 0.05);
}

equations!(Count, positive(["mean"]), [Term::family("n", Family::Poisson)], |_, _, t| [t[0]]);

#[test]
fn the_definition_gives_jeffreys_prior_of_a_regular_model() {
    let cases: [(&dyn Model, _, _, f64); 3] =
        [(&Count, 9.0, 1.0, 1.0 / 3.0), (&Coin, 0.2, 0.5, 1.25), (&Waiting, 8.0, 2.0, 0.25)];
    for (model, theta, base, want) in cases {
        let design = Design::new(model, Data::new()).unwrap();
        let ratio = Numeric::default().ln_ratios(&design, &[theta], base).unwrap()[0];
        assert_close(ratio.value, want.ln(), 0.03);
    }
}

#[test]
fn large_samples_are_normal_and_a_coin_is_translated_by_the_arcsine() {
    let approximate = |model: &dyn Model, estimate: &[f64]| {
        normal_approximation(&Design::sized(model, Data::new(), 50).unwrap(), estimate)
    };
    // The shape's variance is k/(n(kψ′(k) − 1)), and ψ′(1) = π²/6.
    let variance = approximate(&Gamma, &[1.0, 3.0]).unwrap().covariance()[(0, 0)];
    assert_close(variance, 1.0 / (50.0 * (std::f64::consts::PI.powi(2) / 6.0 - 1.0)), 1e-12);
    assert!(matches!(approximate(&Sum, &[1.0, 2.0]), Err(Error::Model(_))));
    assert!(matches!(approximate(&Window, &[1.0, 2.0]), Err(Error::NotRegular { .. })));

    let distance = data_translated(&Design::new(&Coin, Data::new()).unwrap(), 0.75, 0.25);
    assert_close(distance.unwrap(), std::f64::consts::FRAC_PI_3, 1e-8);
}

equations!(
    Product,
    positive(["product", "ratio"]),
    ["x", "y"].map(|name| Term::family(name, Family::Normal)),
    |term, _, t| [t[0].sqrt() * if term == 0 { t[1].recip() } else { t[1] }, 1.0.into()]
);
equations!(
    Background,
    positive(["signal", "background"]),
    ["on", "off"].map(|name| Term::family(name, Family::Poisson)),
    |term, _, t| [if term == 0 { t[0] + t[1] } else { t[1] * 4.0 }]
);

#[test]
fn the_limit_over_compact_sets_depends_on_their_shape() {
    let design = Design::new(&Product, Data::new()).unwrap();
    let (theta, base) = ([4.0, 2.0], [1.0, 1.0]);
    let squares = compact::over_sets(&design, theta, base, |set, product| {
        let side = 1e3 * 3.0_f64.powi(set as i32);
        Interval::new(product.sqrt() / side, side / product.sqrt())
    });
    // In the two means, 1 and 4, the prior is their hypotenuse; the Jacobian is 1/ratio.
    let want = ((17.0_f64 / 2.0).sqrt() / 2.0).ln();
    assert_close(squares.unwrap().value, want, 2e-3);
    assert_close(
        compact::over_boxes(&design, theta, base).unwrap().ln_ratio.value,
        want - 4.0_f64.ln(),
        1e-3,
    );
}

#[test]
fn a_signal_over_a_background_nears_its_limit_slowly() {
    let design = Design::new(&Background, Data::new()).unwrap();
    for (size, want) in [(1e2, 0.749), (1e4, 0.915), (1e8, 0.943)] {
        let ratio =
            compact::on_set(&design, [10.0, 3.0], [1.0, 3.0], |_| Interval::new(1.0 / size, size));
        assert_close(ratio.unwrap().exp(), want, 1e-3);
    }
}

#[test]
fn conjugate_priors_match_their_closed_forms() {
    // Beta(2.5, 4), and 7 of 10.
    let binomial = Standard::Binomial { trials: 10.0 };
    let prior = Conjugate::new(&binomial, &[0.45, 1.5]).unwrap();
    assert_close(
        prior.ln_density(&[0.3], None).unwrap(),
        Family::Beta.ln_pdf(0.3, &[2.5, 4.0]),
        1e-8,
    );
    assert_close(
        prior.ln_predictive(7.0).unwrap(),
        120.0_f64.ln() + ln_beta(9.5, 7.0) - ln_beta(2.5, 4.0),
        1e-8,
    );
    assert_eq!(prior.ln_predictive(11.0), Ok(f64::NEG_INFINITY));

    // Flat in the mean and the sd, which five values make proper.
    let flat = Conjugate::new(&Standard::Normal, &[0.0; 3]).unwrap();
    assert!(matches!(flat.ln_predictive(0.0), Err(Error::ImproperPrior(_))));
    let posterior = flat.updated(&Totals::of(&Standard::Normal, [1.0, 2.0, 3.0, 4.0, 5.0]));
    assert_close(
        posterior.ln_predictive(6.0).unwrap(),
        Family::Student.ln_pdf(6.0, &[3.0, 3.0, 2.0]),
        1e-7,
    );
    assert!(Conjugate::new(&Standard::Normal, &[1.0]).is_err());
}

/// The rate of a gamma prior, and its shape too unless that is known.
struct GammaPrior(Option<f64>);

impl Map for GammaPrior {
    fn domain(&self) -> Space {
        if self.0.is_some() { positive(["rate"]) } else { positive(["rate", "shape"]) }
    }

    fn apply<T: Real>(&self, eta: &[T]) -> Vec<T> {
        vec![eta[0], self.0.map_or_else(|| eta[1], T::from) - 1.0]
    }
}

#[test]
fn hyperparameters_have_a_reference_prior_and_a_likelihood() {
    let model = Compound::new(&Standard::Poisson, Support::whole(0.0, 60.0), GammaPrior(Some(3.0)));
    let ratio = bayes_priors::reference(&model).unwrap().ln_ratio(&[8.0], &[1.0]).unwrap();
    assert_close(ratio.value, (2.0_f64.sqrt() / 24.0).ln(), 1e-6);
    let ln = Likelihood::new(&model, [4.0]).unwrap().ln(&[1.0]).unwrap();
    assert_close(ln, Family::NegativeBinomial.ln_pdf(4.0, &[3.0, 0.5]), 1e-8);
}

#[test]
fn empirical_bayes_finds_a_maximum_or_says_that_there_is_none() {
    let fit = |shape, counts: [f64; 3], start: &[f64]| {
        let groups = counts.map(|count| Totals::of(&Standard::Poisson, [count]));
        Compound::new(&Standard::Poisson, Support::COUNTS, GammaPrior(shape))
            .empirical_bayes(&groups, start)
            .unwrap()
    };
    let Maximum::At(eta) = fit(Some(3.0), [1.0, 4.0, 13.0], &[1.0]) else { panic!() };
    assert_close(eta[0], 0.5, 1e-4);
    let Maximum::At(eta) = fit(None, [1.0, 4.0, 13.0], &[1.0, 1.0]) else { panic!() };
    assert_close(eta[1] / eta[0], 6.0, 1e-3);
    assert_eq!(fit(None, [5.0, 6.0, 7.0], &[1.0, 1.0]), Maximum::Unbounded);
}

struct Population;

impl Density for Population {
    fn parameters(&self) -> Space {
        positive(["mean"])
    }

    fn support(&self) -> Support {
        Support::COUNTS
    }

    fn ln_density<T: Real>(&self, n: f64, mean: &[T]) -> T {
        mean[0].ln() * n - ln_factorial(n)
    }
}

#[test]
fn a_binomial_size_has_a_hierarchical_prior() {
    let detected = |x: f64, n: f64| Family::Binomial.ln_pdf(x, &[n, 0.3]);
    let prior = |most| discrete::hierarchical(&Population, detected, 0..=most, 0..=most, 0..=5);
    let ln_priors = prior(60).unwrap();
    for (n, ln_prior) in (0..).map(f64::from).zip(&ln_priors) {
        assert_close(
            ln_prior - ln_priors[0],
            ln_gamma(n + 0.5) - ln_factorial(n) - ln_gamma(0.5),
            1e-5,
        );
    }
    assert!(matches!(prior(12), Err(Error::Unsupported(_))));
    assert!([-1, i32::MAX].into_iter().all(|most| prior(most).is_err()));
}
