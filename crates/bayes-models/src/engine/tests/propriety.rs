//! Improper posteriors are refused, and heavy tails are not.

use super::*;

#[track_caller]
fn assert_improper(outcome: Result<Posterior, Error>, culprit: &str) {
    match outcome {
        Err(Error::Improper(cause)) => assert!(cause.contains(culprit), "{cause}"),
        other => panic!("not refused as improper: {:?}", other.map(|posterior| posterior.method())),
    }
}

fn groups() -> impl Model {
    model!(
        Space::new().real("mean").positive("spread"),
        normal_term().given(["error"]),
        |row, theta| { [theta[0], (theta[1] * theta[1] + row[1] * row[1]).sqrt()] }
    )
}

fn schools(count: usize) -> Data {
    let (y, error) = (
        [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0],
        [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0],
    );
    Data::new().column("y", &y[..count]).column("error", &error[..count])
}

#[test]
fn no_counts_need_a_prior_that_falls_towards_zero() {
    let model =
        model!(Space::new().positive("mean"), Term::family("y", Family::Poisson), |_, theta| [
            theta[0]
        ]);
    assert_improper(fit_powers(&model, &[("mean", -1.0)], [0.0]), "`mean` goes to 0");
    let posterior = fit_powers(&model, &[("mean", -0.95)], [0.0]).unwrap();
    assert_same(posterior.marginal("mean").unwrap(), &law(Family::Gamma, &[0.05, 1.0]));
}

#[test]
fn haldanes_prior_fails_at_either_end() {
    let model = model!(
        Space::new().bounded("p", 0.0, 1.0),
        Term::family("y", Family::Bernoulli),
        |_, theta| [theta[0]]
    );
    let haldane =
        Stated::density("Haldane's", |p| (-(p * (1.0 - p)).ln(), 1.0 / (1.0 - p) - 1.0 / p));
    let prior = StatedPrior::new(&model.space()).with("p", haldane).unwrap();
    assert_improper(fit(&model, &prior, [0.0; 10]), "goes to 0");
    assert_improper(fit(&model, &prior, [1.0; 10]), "goes to 1");
}

#[test]
fn each_further_group_gives_the_spread_one_more_moment() {
    assert_improper(fit_powers(&groups(), &[], schools(2)), "goes to");
    assert_improper(fit_powers(&groups(), &[("spread", -1.0)], schools(8)), "`spread` goes to 0");
    for count in 3..=5 {
        let posterior = fit_powers(&groups(), &[], schools(count)).unwrap();
        let spread = posterior.marginal("spread").unwrap();
        assert_eq!((spread.mean().is_some(), spread.sd().is_some()), (count > 3, count > 4));
    }
}

#[test]
fn a_diagonal_fails_though_every_axis_falls() {
    let model = model!(
        Space::new().real("mean").positive("error").positive("spread"),
        normal_term(),
        |_, theta| { [theta[0], (theta[1] * theta[1] + theta[2] * theta[2]).sqrt()] }
    );
    assert_improper(fit_powers(&model, &[], [1.0, 2.5, 4.7]), "infinity");
}

#[test]
fn a_line_needs_three_points_at_two_places() {
    let fit_line = |x: &[f64], y: &[f64]| {
        fit_powers(&line(), &[("sd", -1.0)], Data::new().column("x", x).column("y", y))
    };
    assert_improper(fit_line(&[1.0], &[2.0]), "`");
    assert_improper(fit_line(&[1.0, 2.0], &[2.0, 2.7]), "`");
    assert_improper(fit_line(&[2.0; 5], &[2.0, 2.7, 1.4, 3.1, 2.2]), "`a` and `b`");
    assert_improper(fit_line(&[1.0, 2.0, 3.0, 4.0], &[2.0, 3.0, 4.0, 5.0]), "`sd` goes to 0");
}

#[test]
fn equal_values_fail_even_under_a_proper_prior() {
    let prior =
        StatedPrior::new(&normal().space()).with("mean", "normal(0, 10)".parse().unwrap()).unwrap();
    assert_improper(
        fit(&normal(), &prior.with("sd", "cauchy(0, 1)".parse().unwrap()).unwrap(), [1.5; 3]),
        "`sd` goes to 0",
    );
}

#[test]
fn an_efficiency_that_reaches_zero_frees_the_signal() {
    let model = model!(
        Space::new().positive("signal").positive("efficiency"),
        Term::family("y", Family::Poisson),
        |_, theta| [theta[0] * theta[1]]
    );
    let prior = StatedPrior::new(&model.space())
        .with("efficiency", "normal(1, 0.3)".parse().unwrap())
        .unwrap();
    assert_improper(fit(&model, &prior.rest_flat().unwrap(), [3.0]), "`signal` goes to infinity");
}

#[test]
fn separated_outcomes_leave_the_slope_free() {
    let model = model!(
        Space::new().real("a").real("b"),
        Term::family("y", Family::Bernoulli).linked().given(["x"]),
        |row, theta| [theta[0] + theta[1] * row[1]]
    );
    let data = Data::new().column("x", [1.0, 2.0, 3.0, 4.0]).column("y", [0.0, 0.0, 1.0, 1.0]);
    assert_improper(fit_powers(&model, &[], data), "`");
}

#[test]
fn a_plateau_is_excused_only_if_it_is_low_enough() {
    // As the parameter grows, the mean tends to zero.
    let model = model!(Space::new().positive("distance"), normal_term(), |_, theta| [
        theta[0].recip(),
        theta[0] * 0.0 + 1.0
    ]);
    assert_improper(fit_powers(&model, &[("distance", -1.0)], [6.0]), "infinity");
    let posterior = fit_powers(&model, &[("distance", -1.0)], [10.0]).unwrap();
    assert!(posterior.warnings()[0].contains("levels off"));
    assert_eq!(posterior.marginal("distance").unwrap().mean(), None);
}

#[test]
fn a_tail_that_is_a_power_of_the_logarithm_passes_if_it_is_steep_enough() {
    let model = model!(
        Space::new().positive("shape").positive("rate"),
        Term::family("y", Family::Gamma),
        |_, theta| [theta[0], theta[1]]
    );
    let powers = [("shape", -1.0), ("rate", -1.0)];
    assert_improper(fit_powers(&model, &powers, [2.5]), "`");
    let posterior = fit_powers(&model, &powers, [2.5, 0.4, 1.0, 4.0]).unwrap();
    // The rate integrates out in closed form, and leaves Γ(4k)/Γ(k)⁴ · 4^k / 7.9^4k / k.
    let ln_gamma = bayes_core::special::ln_gamma;
    let ln_density =
        |k: f64| ln_gamma(4.0 * k) - 4.0 * ln_gamma(k) + k * (4.0 / 7.9_f64.powi(4)).ln() - k.ln();
    let exact = bayes_core::quadrature::Quadrature::over(bayes_core::Interval::POSITIVE)
        .near(1.0, 1.0)
        .tabulate(ln_density);
    assert_same(posterior.marginal("shape").unwrap(), &exact.unwrap().into());
}

#[test]
fn a_pole_inside_the_range_is_found() {
    let model = model!(Space::new().real("mean"), normal_term(), |_, theta| [
        theta[0],
        theta[0] * 0.0 + 1.0
    ]);
    assert_improper(fit_powers(&model, &[("mean", -1.0)], [5.0]), "pole");
}

#[test]
fn a_meaningless_model_near_the_mass_is_an_error() {
    let model =
        model!(Space::new().real("mean"), Term::family("y", Family::Poisson), |_, theta| [theta
            [0]
            + 3.0]);
    let error = fit_powers(&model, &[], [0.0]).unwrap_err();
    assert!(matches!(error, Error::Model(bayes_core::model::Error::Argument { .. })), "{error}");
}
