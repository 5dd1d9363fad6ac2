use bayes_core::{
    Interval, Marginal, Posterior, Space, Univariate,
    autodiff::Real,
    dist::{Family, Student},
    model::{self, Equations, Outputs, Row, Term},
    quadrature::Quadrature,
    random::stream,
};
use bayes_priors::{Kind, Recipe};
use proptest::prelude::*;

use super::*;
use crate::{draw, testing::*};

const FORMS: [(Errors, bool); 5] = [
    (Errors::Unknown, true),
    (Errors::Y, false),
    (Errors::Y, true),
    (Errors::Both, false),
    (Errors::Both, true),
];

/// Rows `[x, y, y_error, x_error]` about y = 1 + 2x.
fn rows(count: usize, seed: u64) -> Vec<[f64; 4]> {
    let mut rng = stream(seed, 0);
    let mut row = |i: usize| {
        let (x, errors) = (
            3.0 + draw::standard_normal(&mut rng),
            [0.3 + 0.2 * (i % 3) as f64, 0.1 + 0.2 * (i % 2) as f64],
        );
        [
            x + errors[1] * draw::standard_normal(&mut rng),
            1.0 + 2.0 * x + errors[0] * draw::standard_normal(&mut rng),
            errors[0],
            errors[1],
        ]
    };
    (0..count).map(&mut row).collect()
}

fn line((errors, scatter): (Errors, bool), rows: &[[f64; 4]]) -> Regression {
    let form = Form::new(["x"]).errors(errors).scatter(scatter);
    Regression::from_rows(form, rows.iter().map(|row| &row[..2 + errors as usize])).unwrap()
}

fn slope(regression: Regression) -> Marginal {
    regression.posterior().unwrap().marginal("slope[x]").unwrap().clone()
}

#[track_caller]
fn assert_alike(got: &Marginal, want: &Marginal, tolerance: f64) {
    let width = want.quantile(0.75) - want.quantile(0.25);
    for p in [0.05, 0.5, 0.9] {
        let (got, want) = (got.quantile(p), want.quantile(p));
        assert!((got - want).abs() < tolerance * width, "{got:e} vs {want:e} at {p}");
    }
}

#[test]
fn a_line_through_three_points_is_cauchy() {
    // The residuals are (−1, 2, −1)/6, and Σ(x − x̄)² is 2.
    let regression =
        Regression::from_rows(Form::new(["x"]), [[0.0, 0.0], [1.0, 1.5], [2.0, 2.0]]).unwrap();
    assert_alike(
        &slope(regression.clone()),
        &Student::new(1.0, 1.0, 12.0_f64.sqrt().recip()).unwrap().into(),
        1e-13,
    );
    assert_alike(
        &slope(regression.clone().prior(PriorChoice::Jeffreys)),
        &Student::new(3.0, 1.0, 1.0 / 6.0).unwrap().into(),
        1e-13,
    );
    assert!(matches!(regression.prior(PriorChoice::Flat).posterior(), Err(Error::Improper(_))));
}

#[test]
fn joint_draws_follow_the_marginals_and_checks_pass_in_every_form() {
    for form in FORMS {
        // The errors of y are widened to cover those of x, so that every form is a fair model.
        let rows: Vec<_> =
            rows(12, 1).iter().map(|&[x, y, a, b]| [x, y, a.hypot(2.0 * b), b]).collect();
        let fit = line(form, &rows).predict(vec![5.0]).fit().unwrap();
        assert_draws_follow_marginals(fit.posterior());
        let checks = fit.posterior().checks(1).unwrap();
        assert!(checks.iter().all(|check| (0.02..0.98).contains(&check.probability)), "{form:?}");
        assert_alike(
            &fit.curve(&[0.0]).unwrap(),
            fit.posterior().marginal("intercept").unwrap(),
            0.15,
        );
    }
}

#[test]
fn offsets_and_extreme_units_keep_their_digits() {
    // Multiples of 2⁻¹⁶ survive an offset of 2³⁰ exactly.
    let plain: Vec<[f64; 4]> =
        rows(12, 2).iter().map(|row| row.map(|x| (x * 65536.0).round() / 65536.0)).collect();
    for form in FORMS {
        let tolerance = if form == (Errors::Both, true) { 0.2 } else { 1e-6 };
        let want = slope(line(form, &plain));
        for unit in [1e-300, 1e300] {
            assert_alike(
                &slope(line(
                    form,
                    &plain.iter().map(|row| row.map(|x| x * unit)).collect::<Vec<_>>(),
                )),
                &want,
                tolerance,
            );
        }
        let offset = f64::from(1 << 30);
        let moved: Vec<_> =
            plain.iter().map(|&[x, y, a, b]| [x + offset, y - offset, a, b]).collect();
        assert_alike(&slope(line(form, &moved)), &want, tolerance);
    }
}

#[test]
fn a_scatter_far_above_the_errors_is_the_unknown_sd_even_far_into_the_tail() {
    for count in [3, 5, 200] {
        let tiny: Vec<_> = rows(count, 3).iter().map(|&[x, y, a, b]| [x, y, 1e-7 * a, b]).collect();
        let [exact, integrated] = [FORMS[0], FORMS[2]]
            .map(|form| line(form, &tiny).predict(vec![9.0]).posterior().unwrap());
        for ((_, got), (_, want)) in integrated.quantities().zip(exact.quantities()) {
            assert_alike(got, want, 1e-5);
            assert_close(got.sd().unwrap_or(0.0), want.sd().unwrap_or(0.0), 1e-5);
        }
        let below_zero = |posterior: &Posterior| posterior.marginal("slope[x]").unwrap().cdf(0.0);
        assert_close(below_zero(&integrated), below_zero(&exact), 1e-4);
    }
}

#[test]
fn swapping_the_axes_inverts_the_slope() {
    for count in [2, 3, 40] {
        let swapped: Vec<_> = rows(count, 4).iter().map(|&[x, y, a, b]| [y, x, b, a]).collect();
        let (direct, inverse) =
            (slope(line(FORMS[3], &rows(count, 4))), slope(line(FORMS[3], &swapped)));
        assert_close(direct.cdf(2.0) - direct.cdf(0.0), inverse.sf(0.5), 1e-7);
    }
}

#[test]
fn the_intercept_with_errors_in_x_matches_a_direct_double_integral() {
    let rows = rows(4, 5);
    let balance = (rows.iter().map(|row| row[2].powi(2)).sum::<f64>()
        / rows.iter().map(|row| row[3].powi(2)).sum::<f64>())
    .sqrt();
    let ln_joint = |a: f64, b: f64| {
        let square = |&[x, y, sy, sx]: &[f64; 4]| ((y - a - b * x) / sy.hypot(b * sx)).powi(2);
        -3.0 * balance.hypot(b).ln() - 0.5 * rows.iter().map(square).sum::<f64>()
    };
    let over = |at: f64| Quadrature::over(Interval::REAL).near(at, 0.3).depth(30.0).tolerance(1e-8);
    let direct =
        over(1.0).tabulate(|a| over((7.0 - a) / 3.0).ln_inner(|b| ln_joint(a, b))).unwrap();
    let posterior = line(FORMS[3], &rows).posterior().unwrap();
    assert_close(posterior.marginal("intercept").unwrap().cdf(0.5), direct.cdf(0.5), 1e-6);
}

#[test]
fn flat_abscissae_shrink_the_slope_and_the_default_does_not() {
    let many = line(FORMS[3], &rows(6000, 6));
    assert!(slope(many.clone()).central(level(0.99)).contains(2.0));
    assert!(slope(many.flat_abscissae(true)).upper_limit(level(0.999)) < 2.0);
}

#[test]
fn errors_of_zero_in_x_give_the_fit_with_errors_in_y() {
    let rows: Vec<_> = rows(8, 7).iter().map(|&[x, y, a, _]| [x, y, a, 0.0]).collect();
    assert_alike(&slope(line(FORMS[3], &rows)), &slope(line(FORMS[1], &rows)), 1e-14);
}

#[test]
fn rounding_is_not_mistaken_for_information() {
    let fit = |names: &[&str], row: &dyn Fn(f64) -> Vec<f64>| {
        Regression::from_rows(
            Form::new(names.iter().copied()),
            (0..3000).map(|i| row(f64::from(i))),
        )
        .unwrap()
        .posterior()
    };
    assert!(matches!(fit(&["x"], &|i| vec![i, 1e9 + 0.1 * i]), Err(Error::Improper(_))));
    assert!(fit(&["x"], &|i| vec![i, 1e9 + 0.1 * i + 1e-5 * i.sin()]).is_ok());
    let difference = |i: f64| vec![1e6 * i, 1e6 * i + 0.1 * i.sin(), 0.1 * i.sin(), i.cos()];
    assert!(matches!(fit(&["a", "b", "c"], &difference), Err(Error::Unidentified(_))));
}

#[test]
fn a_long_stream_lets_go_of_its_rows_unless_asked() {
    let kept = |form| {
        Regression::from_rows(form, (0..100_001).map(|i| [f64::from(i), f64::from(i % 7)]))
            .unwrap()
            .fit()
            .unwrap()
            .rows()
            .len()
    };
    assert_eq!([kept(Form::new(["x"])), kept(Form::new(["x"]).keep_rows(true))], [0, 100_001]);
}

/// A line with known errors, which may be zero, and a scatter.
struct Line;

impl Equations for Line {
    fn unknowns(&self) -> Space {
        Space::new().real("intercept").real("slope").positive("scatter")
    }

    fn observations(&self) -> Vec<Term> {
        vec![Term::family("y", Family::Normal).given(["x", "error"])]
    }

    fn outputs<T: Real>(&self, _: usize, row: Row, theta: &[T]) -> Outputs<T> {
        [theta[0] + theta[1] * row[1], (theta[2] * theta[2] + row[2] * row[2]).sqrt()].into()
    }
}

#[test]
fn the_priors_are_those_that_are_derived_from_the_density() {
    let ln_ratio = |kind, errors: [f64; 3]| {
        let data = model::Data::new().column("x", [0.0, 1.0, 3.0]).column("error", errors);
        let prior = Recipe::new(kind).derive(&model::Design::new(&Line, data).unwrap()).unwrap();
        prior.ln_ratio(&[4.0, -2.0, 3.0], &[0.0, 1.0, 0.2]).unwrap().value
    };
    assert_close(ln_ratio(Kind::Reference, [0.0; 3]), -15.0_f64.ln(), 1e-5);
    assert_close(ln_ratio(Kind::Jeffreys, [0.0; 3]), -3.0 * 15.0_f64.ln(), 1e-5);

    // The posterior of the scatter under the flat prior is its likelihood.
    let ln_odds = |prior| {
        let posterior = line(FORMS[2], &rows(6, 8)).prior(prior).posterior().unwrap();
        let scatter = posterior.marginal("scatter").unwrap();
        (scatter.pdf(3.0) / scatter.pdf(0.2)).ln()
    };
    let ours = ln_odds(PriorChoice::Reference) - ln_odds(PriorChoice::Flat);
    assert_close(ours, ln_ratio(Kind::Reference, [0.3, 0.5, 0.7]), 1e-5);
}

proptest! {
    #![proptest_config(seeded(24))]

    /// Sorted rows widen the basis at every block, and shuffled ones hardly ever.
    #[test]
    fn the_order_of_the_rows_does_not_matter(degree in 1..12_usize, intercept: bool, seed: u64) {
        let mut rng = stream(seed, 0);
        let mut rows: Vec<[f64; 3]> = (0..3000).map(|_| [draw::standard_normal(&mut rng).sin() + 3.0, draw::standard_normal(&mut rng), draw::standard_normal(&mut rng)]).collect();
        let fit = |rows: &[[f64; 3]]| {
            Regression::from_rows(Form::new(["a", "b"]).degree(degree).intercept(intercept), rows).unwrap().posterior().unwrap()
        };
        let shuffled = fit(&rows);
        rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
        for ((_, got), (_, want)) in fit(&rows).quantities().zip(shuffled.quantities()) {
            assert_alike(got, want, 1e-9);
        }
    }
}

#[test]
fn a_point_with_no_error_in_x_is_the_limit_of_a_small_one() {
    let intercept = |error: f64| {
        let rows = [[2.0, 1.2, 0.3, 1.8], [3.4, 0.0, 0.3, 4.2], [0.3, -0.6, 0.9, error]];
        line(FORMS[3], &rows).posterior().unwrap().marginal("intercept").unwrap().clone()
    };
    let (pinned, nearly) = (intercept(0.0), intercept(1e-5));
    assert_alike(&pinned, &nearly, 1e-4);
    // The slope's tail is then its power −3, on both sides of where the integral gives way.
    assert_close(pinned.sf(1e12) * 1e16, pinned.sf(1e4), 1e-3);
}

#[test]
fn many_points_with_errors_in_both_give_the_moment_estimates() {
    // With equal errors the likelihood peaks where the model's covariance is the sample's.
    let rows: Vec<_> = rows(20_000, 9).iter().map(|&[x, y, ..]| [x, y, 0.2, 0.15]).collect();
    let pairs: bayes_core::sufficient::CoMoments =
        rows.iter().map(|row| (row[0], row[1])).collect();
    let (x, y) = (pairs.x().sd(), pairs.y().sd());
    let slope = slope(line(FORMS[4], &rows));
    let miss = slope.median() - pairs.correlation() * x * y / (x * x - 0.15 * 0.15);
    assert!(miss.abs() < 0.03 * slope.central(level(0.68)).width(), "{miss}");
}

#[test]
fn errors_beyond_the_arithmetic_are_refused_as_such() {
    let refusal = |form, rows: &[[f64; 4]]| line(form, rows).posterior().unwrap_err().to_string();
    let mut rows = rows(6, 10);
    let tiny: Vec<_> = rows.iter().map(|&[x, y, ..]| [x, y, 1e-200, 1e-200]).collect();
    assert!(refusal(FORMS[3], &tiny).contains("1e100"));
    rows[2][2] = 1e-30;
    assert!(refusal(FORMS[1], &rows).contains("orders of magnitude"));
}

#[test]
fn a_wild_value_with_as_wild_an_error_changes_nothing() {
    let tame = rows(12, 5);
    for (form, wild) in FORMS[1..].iter().flat_map(|&form| [1e9, 1e20].map(|wild| (form, wild))) {
        let all = [&[[3.0, wild, wild, 0.1]], &tame[..]].concat();
        // Sampling adds its noise, and the prior of the direction counts every error.
        let tolerance = if form.0 == Errors::Both { 0.15 } else { 1e-5 };
        assert_alike(&slope(line(form, &all)), &slope(line(form, &tame)), tolerance);
    }
}

#[test]
fn the_intercept_averages_over_both_lobes_of_the_slope() {
    let rows = [(3.9, 1.51), (3.9, 2.48), (-6.4, 2.21), (-2.4, 1.82), (2.6, 0.12), (-3.3, 0.59)];
    let regression = line((Errors::Both, false), &rows.map(|(x, y)| [x, y, 0.62, 4.4]));
    let posterior = regression.posterior().unwrap();
    let slope = posterior.marginal("slope[x]").unwrap();
    // With equal errors, the line's height at the mean of x is normal about the mean of y.
    let (mean_x, mean_y) = (-1.7 / 6.0, 8.73 / 6.0);
    for height in [-6.0, 0.0, 8.0] {
        let below = |i: u32| {
            let slope = slope.quantile((f64::from(i) + 0.5) / 20_000.0);
            let sd = 0.62_f64.hypot(4.4 * slope) / 6.0_f64.sqrt();
            bayes_core::special::normal_cdf((height - mean_y + slope * mean_x) / sd)
        };
        let want = (0..20_000).map(below).sum::<f64>() / 20_000.0;
        assert_close(posterior.marginal("intercept").unwrap().cdf(height), want, 1e-5);
    }
}

#[test]
fn five_points_give_the_true_abscissae_no_sd() {
    let posterior = line((Errors::Both, true), &rows(5, 1)).posterior().unwrap();
    for name in ["true_x_mean", "true_x_sd"] {
        let marginal = posterior.marginal(name).unwrap();
        assert!(marginal.mean().is_some() && marginal.sd().is_none(), "{name}");
    }
}
