//! Routes, anchors, tables and refusals.

use bayes_core::{
    Space,
    autodiff::Real,
    dist::Family,
    equations,
    model::{
        self, Data, Design, Equations, Mass, Model, Outputs, Prior, Row, StatedPrior, Support, Term,
    },
};
use bayes_priors::{Error, Expectation, Kind, Recipe, Route, jeffreys, reference};
use proptest::prelude::*;

use crate::{
    assert_close,
    catalogue::{over, positive, unit},
};

fn bare(model: &dyn Model) -> Design<'_> {
    Design::new(model, Data::new()).unwrap()
}

fn ratio(prior: &dyn Prior, theta: &[f64], base: &[f64]) -> f64 {
    prior.ln_density(theta, None).unwrap() - prior.ln_density(base, None).unwrap()
}

#[track_caller]
fn assert_gradient(prior: &dyn Prior, theta: &[f64]) {
    let mut gradient = vec![f64::NAN; theta.len()];
    prior.ln_density(theta, Some(&mut gradient)).unwrap();
    for (j, slope) in gradient.into_iter().enumerate() {
        let (mut up, mut down) = (theta.to_vec(), theta.to_vec());
        (up[j], down[j]) = (theta[j] + 1e-6, theta[j] - 1e-6);
        assert_close(slope, ratio(prior, &up, &down) / 2e-6, 1e-3 * (1.0 + slope.abs()));
    }
}

equations!(pub Gamma, positive(["shape", "rate"]), [Term::family("x", Family::Gamma)], |_, _, t| [t[0], t[1]]);
equations!(pub Coin, unit(), [Term::family("x", Family::Bernoulli)], |_, _, p| [p[0]]);
equations!(pub Waiting, positive(["rate"]), [Term::family("x", Family::Exponential)], |_, _, t| [t[0]]);
equations!(
    OnOff,
    positive(["signal", "background"]),
    ["on", "off"].map(|name| Term::family(name, Family::Poisson)),
    |term, _, t| [if term == 0 { t[0] + t[1] * 0.5 } else { t[1] }]
);
equations!(
    Logistic,
    Space::new().real("a").real("b"),
    [Term::family("k", Family::Bernoulli).linked().given(["x"])],
    |_, row, t| [t[0] + t[1] * row[1]]
);
equations!(
    Peak,
    positive(["signal", "background"]).bounded("mass", 2.0, 8.0).positive("width").real("slope"),
    [Term::intensity("m", Support::between(0.0, 10.0))],
    |_, row, t| [(t[0].ln() - t[3].ln() - ((t[2] - row[0]) / t[3]).square() * 0.5)
        .ln_add_exp(t[1].ln() - t[4] * row[0])]
);

#[test]
fn a_proper_prior_is_named_and_normalised() {
    let prior = reference(&Coin).unwrap();
    let label = prior.label();
    assert_eq!((&*label.formula, label.proper), ("p^(-1/2) · (1 - p)^(-1/2)", true));
    assert_eq!((prior.route(), prior.mass()), (Route::Fisher, Mass::Proper));
    assert_gradient(&prior, &[0.2]);
    let ln_density = prior.normalised().unwrap().ln_density(&[0.5], None).unwrap();
    assert_close(ln_density, std::f64::consts::FRAC_2_PI.ln(), 1e-7);
    assert!(matches!(reference(&Waiting).unwrap().normalised(), Err(Error::ImproperPrior(_))));
}

#[test]
fn a_table_stays_right_beyond_the_reach_of_the_information() {
    let prior = reference(&Gamma).unwrap();
    assert_eq!(prior.route(), Route::Factorised);
    assert_gradient(&prior, &[2.5, 0.3]);
    // The prior tends to 1/(shape·rate) at both ends.
    for (near, far) in [(15.0, 64.0), (15.0, 700.0), (-20.0, -700.0)] {
        let at = |u: f64| [u.exp(), u.exp()];
        assert_close(ratio(&prior, &at(far), &at(near)), 2.0 * (near - far), 1e-3);
    }
    let coin = reference(&Coin).unwrap();
    assert_close(ratio(&coin, &[1.0 - 2.0_f64.powi(-50)], &[2.0_f64.powi(-50)]), 0.0, 1e-4);
}

equations!(
    Angular,
    Space::new().bounded("a", -0.75, 0.75),
    over(Support::between(-1.0, 1.0)),
    |_, row, t| { [(t[0] * row[0] + 0.375 * (1.0 + row[0] * row[0])).ln()] }
);

#[test]
fn a_density_that_cancels_at_a_limit_still_has_a_prior_there() {
    // F grows as the inverse root of the distance to the limit.
    let prior = reference(&Angular).unwrap();
    assert_close(
        ratio(&prior, &[0.75 - 0.5_f64.powi(50)], &[0.75 - 0.5_f64.powi(26)]),
        6.0 * 2.0_f64.ln(),
        0.02,
    );
    assert_eq!(prior.mass(), Mass::Proper);
}

#[test]
fn a_signal_over_a_background_is_anchored() {
    assert_eq!(reference(&OnOff).err(), Some(Error::NeedsAnchor));
    let prior = Recipe::default().derive_at(&bare(&OnOff), &[3.0, 8.0]).unwrap();
    let known = |s: f64, b: f64| 0.5 * ((0.25 / (3.0 + 0.5 * b) + 1.0 / b) / (s + 6.0)).ln();
    assert_close(
        ratio(&prior, &[25.0, 0.5], &[3.0, 8.0]),
        known(25.0, 0.5) - known(3.0, 8.0),
        1e-7,
    );
    assert_eq!(prior.label().name, "anchored-reference");
    assert!(matches!(prior.normalised(), Err(Error::ImproperPrior(_))));
}

#[test]
fn stated_priors_are_kept_and_condition_the_rest() {
    let stated = StatedPrior::new(&OnOff.space())
        .with("background", "exponential(2)".parse().unwrap())
        .unwrap();
    let prior = Recipe::new(Kind::Jeffreys).stated(stated).derive(&bare(&OnOff)).unwrap();
    assert_close(ratio(&prior, &[6.0, 4.0], &[1.0, 2.0]), -4.0 - 2.0_f64.ln(), 1e-10);
    assert_gradient(&prior, &[6.0, 4.0]);
}

#[test]
fn tied_parameters_move_together_and_are_tabulated() {
    let x: Vec<f64> = (0..1000).map(|i| 95.0 + 0.01 * f64::from(i)).collect();
    let design = Design::new(&Logistic, Data::new().column("x", x)).unwrap();
    let anchor = [-50.0, 0.5];
    let prior = Recipe::default().derive_at(&design, &anchor).unwrap();
    let volume = |theta: &[f64]| Recipe::default().ln_root_information(&design, theta).unwrap();
    for theta in [[-55.0, 0.551], [-90.0, 0.9], [0.0, 0.0], [-50.0, 0.7]] {
        assert_close(ratio(&prior, &theta, &anchor), volume(&theta) - volume(&anchor), 1e-5);
        assert_gradient(&prior, &theta);
    }
    assert!((-1e9..-500.0).contains(&ratio(&prior, &[1e4, 1e3], &anchor)));
    assert!(Recipe::new(Kind::Jeffreys).derive(&design).unwrap().is_slow() && !prior.is_slow());
}

#[test]
fn a_peak_fit_of_five_parameters_has_a_prior_everywhere() {
    let anchor = [24.0, 60.0, 5.0, 0.4, 0.2];
    let prior = Recipe::default().derive_at(&bare(&Peak), &anchor).unwrap();
    let theta = [10.0, 70.0, 5.2, 0.3, 0.22];
    assert_close(
        ratio(&prior, &theta, &anchor),
        prior.ln_ratio(&theta, &anchor).unwrap().value,
        5e-3,
    );
    // Unlike Jeffreys' prior, it does not vanish with the signal.
    assert!(ratio(&prior, &[1e-6, 60.0, 5.0, 0.4, 0.2], &anchor) > 0.0);
    for far in [[1e30, 1e-30, 2.0 + 1e-14, 1e-30, 60.0], [1e-300, 1e300, 5.0, 1e30, -60.0]] {
        assert!(ratio(&prior, &far, &anchor).is_finite(), "{far:?}");
    }
}

equations!(
    pub Sum,
    Space::new().real("a").real("b"),
    [Term::family("y", Family::Normal)],
    |_, _, t| [t[0] + t[1], 1.0.into()]
);
equations!(Amplitude, positive(["rate", "height"]), over(Support::POSITIVE), |_, row, t| {
    [t[1].ln() - t[0] * row[0]]
});
equations!(
    pub Window,
    Space::new().real("low").positive("width"),
    [Term::family("x", Family::Uniform)],
    |_, _, t| [t[0], t[0] + t[1]]
);
equations!(Endless, positive(["rate"]), over(Support::POSITIVE), |_, row, t| {
    [(t[0] * row[0]).ln_1p() * -0.5]
});

#[test]
fn what_has_no_prior_is_refused_by_name() {
    for (model, name) in [(&Sum as &dyn Model, "a"), (&Amplitude, "height")] {
        let Err(Error::Model(model::Error::Unidentified { parameter, .. })) = reference(model)
        else {
            panic!("{name}")
        };
        assert_eq!(parameter, name);
    }
    assert_eq!(jeffreys(&Window).err(), Some(Error::NotRegular { parameter: "low".into() }));
    assert!(matches!(reference(&Endless), Err(Error::Model(model::Error::Integral { .. }))));
    assert!(
        Recipe::default()
            .derive_at(&bare(&OnOff), &[-1.0, 2.0])
            .unwrap_err()
            .to_string()
            .contains("`signal`")
    );
}

#[test]
fn impossible_expectations_are_refused() {
    let mean = |value| Expectation::new("theta", value, |t| t[0]);
    let cases: [(&dyn Model, &[f64]); 4] =
        [(&Waiting, &[2.0]), (&Coin, &[0.0]), (&Coin, &[1.5]), (&Coin, &[0.3, 0.3])];
    for (model, values) in cases {
        let recipe =
            values.iter().fold(Recipe::default(), |recipe, &value| recipe.expecting(mean(value)));
        assert!(matches!(recipe.derive(&bare(model)), Err(Error::Infeasible { .. })), "{values:?}");
    }
}

#[test]
fn an_expectation_leaves_independent_parameters_alone() {
    let recipe = Recipe::new(Kind::Flat).expecting(Expectation::new("rate", 4.0, |t| t[1]));
    let prior = recipe.derive(&bare(&Gamma)).unwrap();
    assert_close(ratio(&prior, &[9.0, 3.0], &[1.0, 1.0]), -0.5, 1e-7);
    assert_gradient(&prior, &[9.0, 3.0]);
}

/// The gamma model in new parameters. The shape depends only on the first, which keeps the order of
/// interest.
struct Warped([f64; 3]);

impl Warped {
    fn original<T: Real>(&self, phi: &[T]) -> [T; 2] {
        let [a, b, c] = self.0;
        [(phi[0] + phi[0].sin() * a).exp(), (phi[1] + phi[1].tanh() * b + phi[0] * c).exp()]
    }
}

impl Equations for Warped {
    fn unknowns(&self) -> Space {
        Space::new().real("first").real("second")
    }

    fn observations(&self) -> Vec<Term> {
        Gamma.terms()
    }

    fn outputs<T: Real>(&self, _: usize, _: Row, phi: &[T]) -> Outputs<T> {
        self.original(phi).into()
    }
}

impl bayes_priors::Map for Warped {
    fn domain(&self) -> Space {
        self.unknowns()
    }

    fn apply<T: Real>(&self, phi: &[T]) -> Vec<T> {
        self.original(phi).into()
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(32)
    })]

    #[test]
    fn deriving_commutes_with_reparametrising(
        warp in [-0.8..0.8, -0.8..2.0, -1.0..1.0_f64],
        phi in [-3.0..3.0, -3.0..3.0_f64],
    ) {
        // The reference prior is invariant only under maps that keep the nuisance parameter's sets.
        for (kind, warp) in [(Kind::Jeffreys, warp), (Kind::Reference, [warp[0], warp[1], 0.0])] {
            let model = Warped(warp);
            let direct = Recipe::new(kind).derive(&bare(&model)).unwrap();
            let carried = bayes_priors::Reparametrised::new(Recipe::new(kind).derive(&bare(&Gamma)).unwrap(), Warped(warp));
            prop_assert!((ratio(&direct, &phi, &[0.0; 2]) - ratio(&carried, &phi, &[0.0; 2])).abs() < 1e-6);
        }
    }
}
