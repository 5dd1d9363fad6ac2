//! Derived priors against known answers, and the laws that they obey.

mod catalogue;
mod families;
mod recipes;

use catalogue::Known;

#[track_caller]
fn assert_close(got: f64, want: f64, tolerance: f64) {
    assert!((got - want).abs() <= tolerance, "{got} vs {want}");
}

fn assert_known(answers: Vec<Known>, tolerance: f64) {
    for known in answers {
        for [want, fresh, tabulated] in
            known.ratios().unwrap_or_else(|error| panic!("{}: {error}", known.name))
        {
            let worst = (fresh - want).abs().max((tabulated - want).abs());
            assert!(worst < tolerance, "{}: {fresh} and {tabulated} vs {want}", known.name);
        }
    }
}

#[test]
fn jeffreys_priors_follow_from_bare_densities() {
    assert_known(catalogue::jeffreys(), 1e-6);
}

#[test]
fn reference_and_matching_priors_follow_from_bare_densities() {
    assert_known(catalogue::ordered(), 1e-6);
}

#[test]
fn expectations_tilt_an_improper_prior() {
    assert_known(catalogue::tilted(), 1e-6);
}

#[test]
fn simulation_gives_the_prior_of_a_moving_limit() {
    assert_known(catalogue::simulated().into_iter().take(1).collect(), 0.01);
}
