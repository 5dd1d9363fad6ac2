//! The accuracy of quadrature.

use bayes_core::{Level, Method, model::Likelihood};
use proptest::prelude::*;

use super::*;
use crate::engine::{
    integrate::{Integral, Reach},
    landscape::Landscape,
    target::Target,
};

/// Holds the mean, the precision and a new value to their closed forms under the prior 1/sd.
fn check_normal(data: &[f64]) {
    let (model, n) = (normal(), data.len() as f64);
    let prior = power_prior(&model, &[("sd", -1.0)]);
    let fit = Fit::new(&model, data).prior(&prior).derived("precision", |theta| theta[1].powi(-2));
    let posterior = fit.predict([]).posterior().unwrap();
    let (mean, squares) = mean_and_squares(data);
    let error = (squares / (n - 1.0) / n).sqrt();
    let get = |name: &str| posterior.marginal(name).unwrap();
    assert_eq!((posterior.method(), posterior.warnings()), (Method::Quadrature, &[][..]));
    assert_same(get("mean"), &law(Family::Student, &[n - 1.0, mean, error]));
    assert_same(get("precision"), &law(Family::Gamma, &[0.5 * (n - 1.0), 0.5 * squares]));
    assert_same(get("next"), &law(Family::Student, &[n - 1.0, mean, error * (n + 1.0).sqrt()]));
    assert_eq!((get("sd").mean().is_some(), get("sd").sd().is_some()), (n > 2.0, n > 3.0));
}

#[test]
fn normal_samples_give_students_law_from_two_values_to_thousands() {
    for size in [2, 4, 150, 3000] {
        check_normal(&sample(Family::Normal, &[3.0, 2.0], size));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn units_and_origin_do_not_matter(decades in -9.0..5.0, offset in -1e4..1e4) {
        let scale = 10.0_f64.powf(decades);
        check_normal(&sample(Family::Normal, &[offset * scale, scale], 8));
    }
}

#[test]
fn a_cliff_gives_paretos_law() {
    let model =
        model!(Space::new().positive("upper"), Term::family("y", Family::Uniform), |_, theta| [
            theta[0] * 0.0,
            theta[0]
        ]);
    let posterior = fit_powers(&model, &[("upper", -1.0)], [3.1, 0.4, 7.3, 2.2]).unwrap();
    assert_same(posterior.marginal("upper").unwrap(), &law(Family::Pareto, &[7.3, 4.0]));
}

#[test]
fn kinks_at_the_data_leave_laplaces_law() {
    let model =
        model!(Space::new().real("centre"), Term::family("y", Family::Laplace), |_, theta| [
            theta[0],
            T::from(2.0)
        ]);
    let posterior = fit_powers(&model, &[], [3.0]).unwrap();
    assert_same(posterior.marginal("centre").unwrap(), &law(Family::Laplace, &[3.0, 2.0]));
}

#[test]
fn two_cliffs_meet_at_a_corner() {
    let model = model!(
        Space::new().real("low").real("high"),
        Term::family("y", Family::Uniform),
        |_, theta| [theta[0], theta[1]]
    );
    let posterior = fit_powers(&model, &[], [1.0, 1.5, 2.0, 2.2, 2.9, 3.0, 1.1]).unwrap();
    // The likelihood (high − low)^−7 leaves (high − 1)^−6 above 3.
    let exact = law(Family::Pareto, &[2.0, 5.0]);
    for p in [0.05, 0.5, 0.95] {
        assert!(
            (posterior.marginal("high").unwrap().cdf(1.0 + exact.quantile(p)) - p).abs() < 1e-5
        );
    }
}

#[test]
fn mirror_modes_far_apart_share_the_mass() {
    let model = model!(Space::new().real("mean").positive("sd"), normal_term(), |_, theta| [
        theta[0].abs(),
        theta[1]
    ]);
    let data = sample(Family::Normal, &[50.0, 0.1], 40);
    let posterior = fit_powers(&model, &[("sd", -1.0)], &data).unwrap();
    let ((mean, squares), marginal) =
        (mean_and_squares(&data), posterior.marginal("mean").unwrap());
    let upper = law(Family::Student, &[39.0, mean, (squares / 39.0 / 40.0).sqrt()]).quantile(0.8);
    assert!((marginal.cdf(upper) - 0.9).abs() < 1e-5 && (marginal.cdf(-upper) - 0.1).abs() < 1e-5);
    assert_eq!(marginal.hpd(Level::new(0.9).unwrap()).pieces.len(), 2);
}

#[test]
fn a_curved_ridge_with_two_branches_is_followed() {
    // a ~ N(0, 1) and b ~ N(a², 0.05).
    let model = model!(Space::new().real("a").real("b"), normal_term(), |_, theta| [
        theta[1] - theta[0] * theta[0],
        theta[0] * 0.0 + 0.05
    ]);
    let prior = StatedPrior::new(&model.space())
        .with("a", "normal(0, 1)".parse().unwrap())
        .unwrap()
        .rest_flat()
        .unwrap();
    let posterior = fit(&model, &prior, [0.0]).unwrap();
    assert_same(posterior.marginal("a").unwrap(), &law(Family::Normal, &[0.0, 1.0]));
    let b = posterior.marginal("b").unwrap();
    assert!(
        (b.mean().unwrap() - 1.0).abs() < 1e-5
            && (b.sd().unwrap() - 2.0025_f64.sqrt()).abs() < 1e-5
    );
}

/// Two independent standard normal parameters.
fn standard_pair() -> (impl Model, Data) {
    let model =
        model!(Space::new().real("a").real("b"), normal_term().given(["x"]), |row, theta| {
            [theta[0] * row[1] + theta[1] * (1.0 - row[1]), theta[0] * 0.0 + 1.0]
        });
    (model, Data::new().column("x", [0.0, 1.0]).column("y", [0.0, 0.0]))
}

#[test]
fn quantities_with_poles_turns_and_steps_get_their_laws() {
    let (model, data) = standard_pair();
    let prior = power_prior(&model, &[]);
    let posterior = Fit::new(&model, data)
        .prior(&prior)
        .derived("ratio", |theta| theta[0] / theta[1])
        .derived("square", |theta| theta[0] * theta[0])
        .derived("step", |theta| f64::from(theta[0] + theta[1] > 1.0))
        .posterior()
        .unwrap();
    let get = |name: &str| posterior.marginal(name).unwrap();
    assert_same(get("ratio"), &law(Family::Cauchy, &[0.0, 1.0]));
    assert_same(get("square"), &law(Family::Gamma, &[0.5, 0.5]));

    assert!(
        (get("step").pdf(1.0) - law(Family::Normal, &[0.0, 2.0_f64.sqrt()]).sf(1.0)).abs() < 2e-3
    );
}

#[test]
fn a_simplex_gives_beta_marginals() {
    let model = model!(
        Space::new().simplex("p", 3),
        Term::family("y", Family::Poisson).given(["cell"]),
        |row, theta| [theta[row[1] as usize]]
    );
    let data = Data::new().column("cell", [0.0, 1.0, 2.0]).column("y", [4.0, 0.0, 7.0]);
    let posterior = fit_powers(&model, &[], data).unwrap();
    for (name, count) in [("p[1]", 4.0), ("p[2]", 0.0), ("p[3]", 7.0)] {
        assert_same(
            posterior.marginal(name).unwrap(),
            &law(Family::Beta, &[count + 1.0, 13.0 - count]),
        );
    }
}

#[test]
fn three_parameters_are_integrated_on_few_data() {
    let x: Vec<f64> = (0..9).map(|i| 1996.0 + f64::from(i)).collect();
    let y = sample(Family::Normal, &[5.0, 0.3], 9);
    let posterior =
        fit_powers(&line(), &[("sd", -1.0)], Data::new().column("x", &x[..]).column("y", &y[..]))
            .unwrap();
    let slope = x.iter().zip(&y).map(|(x, y)| (x - 2000.0) * y).sum::<f64>() / 60.0;
    let residual = mean_and_squares(&y).1 - 60.0 * slope * slope;
    assert_eq!(posterior.method(), Method::Quadrature);
    assert_same(
        posterior.marginal("b").unwrap(),
        &law(Family::Student, &[7.0, slope, (residual / 7.0 / 60.0).sqrt()]),
    );
}

#[test]
fn the_integral_of_a_power_of_the_likelihood_is_exact() {
    let (model, data) = standard_pair();
    let (prior, likelihood) = (power_prior(&model, &[]), Likelihood::new(&model, data).unwrap());
    let target = Target::posterior(model.space(), &likelihood, &prior, 0.25);
    let landscape = Landscape::survey(&target).unwrap();
    let integral = Integral::new(&target, &landscape, Reach::default()).unwrap();
    let exact = 0.75 * std::f64::consts::TAU.ln() - 0.25_f64.ln();
    assert!((integral.ln_total - exact).abs() < integral.error);
    assert!((landscape.modes[0].ln_mass - exact).abs() < 1e-6);
}

#[test]
fn joint_draws_keep_a_narrow_correlation() {
    let model =
        model!(Space::new().real("a").real("b"), normal_term().given(["x"]), |row, theta| [
            theta[0] + theta[1] * row[1],
            theta[0] * 0.0 + 1.0
        ]);
    let data = Data::new().column("x", [999.0, 1001.0]).column("y", [0.0, 0.0]);
    let draws = fit_powers(&model, &[], data).unwrap().draws(40_000, 1).unwrap();
    let middle: Vec<f64> =
        draws.rows().into_iter().map(|draw| draw[0] + 1000.0 * draw[1]).collect();
    assert!((mean_and_squares(&middle).1 / 40_000.0 - 0.5).abs() < 0.012);
}

#[test]
fn a_radius_around_the_mode_has_rayleighs_law() {
    let model =
        model!(Space::new().real("a").real("b"), normal_term().given(["x"]), |row, theta| [
            theta[0] * row[1] + theta[1] * (1.0 - row[1]),
            T::from(1.0)
        ]);
    let data = Data::new().column("x", [0.0, 1.0]).column("y", [0.0, 0.0]);
    let fit = Fit::new(&model, data).derived("radius", |theta| theta[0].hypot(theta[1]));
    let exact = law(Family::Weibull, &[2.0, std::f64::consts::SQRT_2]);
    assert_same(fit.posterior().unwrap().marginal("radius").unwrap(), &exact);
}

#[test]
fn rounding_in_a_normalisation_does_not_make_a_slope_improper() {
    // The factor k/(1 − e⁻ᵏ) loses its digits as k goes to zero; the careful form does not.
    fn ln_intensity<T: Real>(x: f64, theta: &[T], is_careful: bool) -> T {
        let (n, k) = (theta[0], theta[1]);
        let share = if is_careful { -(-k).exp_m1() } else { -(-k).exp() + 1.0 };
        (n * k / share).ln() - k * x
    }
    const SPACE: fn() -> Space = || Space::new().positive("n").positive("k");
    const TERM: fn() -> Term =
        || Term::intensity("x", bayes_core::model::Support::between(0.0, 1.0));
    let rough = model!(SPACE(), TERM(), |row, theta| [ln_intensity(row[0], theta, false)]);
    let careful = model!(SPACE(), TERM(), |row, theta| [ln_intensity(row[0], theta, true)]);
    let x = sample(Family::Beta, &[1.0, 1.3], 60);
    let [rough, careful] =
        [&rough as &dyn Model, &careful].map(|model| Fit::new(model, &x).posterior().unwrap());
    assert_same(rough.marginal("k").unwrap(), careful.marginal("k").unwrap());
}
