//! Each way in which statrs 0.19 is wrong, hangs or panics, and we must not.

use bayes_core::{
    Univariate,
    dist::{Beta, F, Gamma, Normal, Student},
    special::{digamma, erfc, ln_beta, ln_gamma, trigamma},
};

#[track_caller]
fn assert_close(got: f64, want: f64, tolerance: f64) {
    assert!((got / want - 1.0).abs() < tolerance, "{got:e} vs {want:e}");
}

#[test]
fn a_symmetric_beta_is_half_below_its_middle() {
    for shape in [1e6, 1e7, 1e8] {
        assert_close(Beta::new(shape, shape).unwrap().cdf(0.5), 0.5, 1e-14);
    }
}

#[test]
fn the_far_tail_of_f_is_not_zero() {
    let want = std::f64::consts::FRAC_2_PI * 4e23_f64.sqrt().recip().atan();
    assert_close(F::new(1.0, 1.0).unwrap().sf(4e23), want, 1e-13);
}

#[test]
fn quantiles_at_huge_shapes_end_and_invert_the_tails() {
    let mut laws: Vec<Box<dyn Univariate>> = vec![Box::new(Student::new(2e7, 0.0, 1.0).unwrap())];
    for huge in [1e7, 1e8, 1e9] {
        laws.push(Box::new(Student::new(huge, 0.0, 1.0).unwrap()));
        laws.extend([0.5, 10.5].map(|a| Box::new(Beta::new(a, huge).unwrap()) as _));
        laws.extend([1.0, 5.0].map(|df| Box::new(F::new(df, huge).unwrap()) as _));
    }
    for law in laws {
        for p in [0.45, 0.05, 0.025, 2.9e-7, 1e-12] {
            assert_close(law.cdf(law.quantile(p)), p, 1e-12);
            assert_close(law.sf(law.upper_quantile(p)), p, 1e-12);
        }
    }
}

#[test]
fn quantiles_after_zero_counts_are_right() {
    assert_close(Gamma::new(0.5, 1.0).unwrap().quantile(2.9e-7), 6.6e-14, 0.01);
    assert_close(Beta::new(0.5, 100.5).unwrap().quantile(2.9e-7), 6.6e-16, 0.01);
    assert_close(Beta::new(0.5, 5e6).unwrap().quantile(0.95), 3.84e-7, 0.001);
    assert_close(Student::new(1e7, 0.0, 1.0).unwrap().quantile(0.975), 1.959_964_2, 1e-7);
    assert_close(
        Student::new(1.0, 0.0, 1.0).unwrap().quantile(1e-9),
        -1e9 / std::f64::consts::PI,
        1e-13,
    );
}

#[test]
fn densities_do_not_overflow_at_moderate_shapes() {
    // Both are near their normal limits.
    let peak = |variance: f64| (std::f64::consts::TAU * variance).sqrt().recip();
    for shape in (144..=160).map(f64::from) {
        assert_close(Gamma::new(shape, 1.0).unwrap().pdf(shape), peak(shape), 1e-3);
    }
    for df in [80.0, 81.0] {
        assert_close(F::new(df, df).unwrap().pdf(1.0), peak(4.0 / df), 4e-3);
    }
}

#[test]
fn bad_arguments_give_nan_and_no_panic() {
    let beta = Beta::new(2.0, 3.0).unwrap();
    let student = Student::new(3.0, 0.0, 1.0).unwrap();
    let results = [
        beta.cdf(f64::NAN),
        student.cdf(f64::NAN),
        beta.quantile(f64::NAN),
        Normal::new(0.0, 1.0).unwrap().quantile(1.5),
    ];
    assert!(results.iter().all(|result| result.is_nan()));
}

#[test]
fn special_functions_keep_their_digits() {
    // From mpmath, at 40 digits.
    assert_close(erfc(0.6), 0.3961439091520741, 1e-14);
    assert_close(erfc(5.0), 1.537459794428035e-12, 1e-14);
    assert_close(ln_beta(0.5, 1e9), -9.789267975423506, 1e-14);
    assert_close(ln_gamma(2.5), 0.2846828704729192, 1e-14);
    assert_close(digamma(1.5), 0.03648997397857652, 1e-14);
    assert_close(trigamma(0.3), 12.245364546107732, 1e-14);
}
