use std::f64::consts::{PI, TAU};

use proptest::prelude::*;

use super::*;
use crate::{Shape, Univariate};

#[track_caller]
fn assert_close(got: f64, want: f64, tolerance: f64) {
    assert!((got / want - 1.0).abs() < tolerance, "{got:e} vs {want:e}");
}

fn integral(range: Interval, ln_f: impl Fn(f64) -> f64) -> f64 {
    Quadrature::over(range).ln_integral(ln_f).unwrap().exp()
}

fn gaussian(mean: f64, sd: f64) -> impl Fn(f64) -> f64 {
    move |x| -0.5 * ((x - mean) / sd).powi(2)
}

#[test]
fn integrates_poles_at_either_end() {
    assert_close(integral(Interval::UNIT, |x| -0.9 * x.ln()), 10.0, 1e-10);
    assert_close(integral(Interval::UNIT, |x| -0.5 * (x * (1.0 - x)).ln()), PI, 1e-9);
    // Γ(0.02), which holds a millionth of its mass below 1e-300.
    assert_close(
        integral(Interval::POSITIVE, |x| -0.98 * x.ln() - x),
        49.442_210_163_195_66,
        1e-10,
    );
}

#[test]
fn finds_peaks_of_any_place_and_width() {
    for (mean, sd, tolerance) in
        [(1000.0, 1.0, 1e-10), (1e7, 1e-3, 1e-5), (3e-300, 1e-300, 1e-10), (-2e300, 1e299, 1e-10)]
    {
        assert_close(integral(Interval::REAL, gaussian(mean, sd)), sd * TAU.sqrt(), tolerance);
    }
}

#[test]
fn finds_a_narrow_peak_on_a_floor() {
    let peak = gaussian(0.6173, 1e-3);
    let got = integral(Interval::UNIT, |x| (1.0 + 500.0 * peak(x).exp()).ln());
    assert_close(got, 1.0 + 0.5 * TAU.sqrt(), 1e-9);
}

#[test]
fn copes_with_kinks_and_jumps_declared_or_not() {
    let step = |x: f64| if x < 0.37 { 0.0 } else { 1.0 };
    let want = 0.37 + 0.63 * 1.0_f64.exp();
    assert_close(integral(Interval::UNIT, step), want, 1e-9);
    assert_close(
        Quadrature::over(Interval::UNIT).kinks(&[0.37]).ln_integral(step).unwrap().exp(),
        want,
        1e-11,
    );
    assert_close(integral(Interval::REAL, |x| -(x - 2.3).abs()), 2.0, 1e-9);
    let cliff = |x: f64| if x < 7.3 { f64::NEG_INFINITY } else { -9.0 * (x / 7.3).ln() };
    assert_close(integral(Interval::POSITIVE, cliff), 7.3 / 8.0, 1e-9);
}

#[test]
fn tolerates_a_noisy_integrand() {
    let noisy = |x: f64| -0.5 * x * x + 1e-6 * (1e9 * x).sin();
    assert_close(integral(Interval::REAL, noisy), TAU.sqrt(), 1e-5);
}

#[test]
fn a_logarithm_too_large_to_resolve_still_ends() {
    let got = Quadrature::over(Interval::REAL).ln_integral(|x| -1e30 - (x - 1e3).powi(2));
    assert!(got.is_err() || got == Ok(-1e30));
}

#[test]
fn refuses_what_has_no_integral() {
    let outcome = |range, ln_f: fn(f64) -> f64| Quadrature::over(range).ln_integral(ln_f);
    assert_eq!(outcome(Interval::POSITIVE, |x| -x.ln() - x), Err(Error::Diverges { towards: 0.0 }));
    assert_eq!(outcome(Interval::UNIT, |x| -(1.0 - x).ln()), Err(Error::Diverges { towards: 1.0 }));
    let creeping = |x: f64| -x.ln() - x.ln().ln();
    assert_eq!(
        outcome(Interval::new(3.0, f64::INFINITY), creeping),
        Err(Error::Diverges { towards: f64::INFINITY })
    );
    assert!(matches!(outcome(Interval::REAL, |_| 0.0), Err(Error::Diverges { .. })));
    assert!(matches!(outcome(Interval::UNIT, |_| f64::NEG_INFINITY), Err(Error::Vanishes { .. })));
    assert!(matches!(outcome(Interval::REAL, |x| x.ln() - x), Err(Error::NotANumber { .. })));
    assert!(matches!(outcome(Interval::new(1.0, 1.0), |_| 0.0), Err(Error::Value { .. })));
}

#[test]
fn a_table_keeps_its_far_tails() {
    let normal = Quadrature::over(Interval::REAL).tabulate(gaussian(0.0, 1.0)).unwrap();
    assert_close(normal.sf(5.0), 2.866_515_718_791_939e-7, 1e-8);
    assert_close(normal.cdf(-30.0), 4.906_713_927_148_187e-198, 1e-5);
    assert_close(normal.upper_quantile(0.025), 1.959_963_984_540_054, 1e-10);
    assert_close(normal.sd().unwrap(), 1.0, 1e-10);
}

#[test]
fn a_table_has_the_slope_of_its_density_on_every_kind_of_range() {
    let below_two = Interval::new(f64::NEG_INFINITY, 2.0);
    for range in [Interval::REAL, Interval::POSITIVE, below_two, Interval::UNIT] {
        let table = Quadrature::over(range).tabulate(gaussian(0.3, 0.5)).unwrap();
        assert_close(table.ln_pdf_slope(0.8).unwrap(), -2.0, 1e-7);
    }
}

#[test]
fn moments_exist_as_the_tail_allows() {
    let student = |df: f64| {
        Quadrature::over(Interval::REAL)
            .tabulate(|x| -0.5 * (df + 1.0) * ((x - 1.0).powi(2) / df).ln_1p())
            .unwrap()
    };
    assert_eq!(student(1.0).mean(), None);
    assert_close(student(1.0).upper_quantile(1e-30), 1e30 / PI, 1e-6);
    assert_close(student(2.0).mean().unwrap(), 1.0, 1e-8);
    assert_eq!(student(2.0).sd(), None);
    assert_close(student(2.1).sd().unwrap(), 21.0_f64.sqrt(), 1e-6);
}

#[test]
fn reports_modes_and_valleys() {
    let shape =
        |range, ln_f: &dyn Fn(f64) -> f64| Quadrature::over(range).tabulate(ln_f).unwrap().shape();
    assert_eq!(shape(Interval::POSITIVE, &gaussian(0.0, 1.0)), Shape::Peak(0.0));
    assert_eq!(shape(Interval::UNIT, &|_| 0.0), Shape::Flat);
    let Shape::Peak(mode) = shape(Interval::POSITIVE, &|x| 2.5 * x.ln() - x) else { panic!() };
    assert_close(mode, 2.5, 1e-6);
    let pair = |x: f64| (gaussian(-5.0, 1.0)(x).exp() + gaussian(7.0, 1.0)(x).exp()).ln();
    let Shape::Turns(turns) = shape(Interval::REAL, &pair) else { panic!() };
    assert_eq!(turns.len(), 3);
    turns.iter().zip([-5.0, 1.0, 7.0]).for_each(|(&got, want)| assert_close(got, want, 1e-4));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

    #[test]
    fn a_weibull_table_matches_its_closed_form(
        shape in 0.2..50.0_f64, ln_scale in -200.0..200.0_f64, ln_tail in -60.0..-0.1_f64, miss in -3.0..3.0_f64,
    ) {
        let scale = ln_scale.exp();
        let table = Quadrature::over(Interval::POSITIVE)
            .near(scale * miss.exp(), scale)
            .tabulate(|x| (shape - 1.0) * (x / scale).ln() - (x / scale).powf(shape))
            .unwrap();
        assert_close(table.ln_integral().exp(), scale / shape, 1e-9);
        assert_close(table.upper_quantile(ln_tail.exp()), scale * (-ln_tail).powf(1.0 / shape), 1e-6);
        assert_close(table.cdf(table.quantile(ln_tail.exp())), ln_tail.exp(), 1e-9);
    }
}
