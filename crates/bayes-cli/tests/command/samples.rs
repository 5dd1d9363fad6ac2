use crate::{Scratch, assert_near};

#[test]
fn a_normal_fit_keeps_its_digits_under_a_large_offset() {
    let scratch = Scratch::with(&[(
        "x.csv",
        "x\n1000000001\n1000000002\n1000000003\n1000000004\n1000000005\n",
    )]);
    let results =
        scratch.json("fit normal x.csv --prior reference --prior jeffreys --predict --check");
    assert_near(&results[0], "/parameters/mean/mean", 1_000_000_003.0, 0.0);
    assert_near(&results[0], "/parameters/mean/sd", 1.0, 1e-12);
    assert_near(&results[0], "/parameters/next/sd", 6.0_f64.sqrt(), 1e-12);
    assert_near(&results[1], "/parameters/mean/sd", (2.0_f64 / 3.0).sqrt(), 1e-12);
    assert_near(&results[0], "/checks/2/probability", 0.5, 0.04);
}

#[test]
fn a_normal_fit_takes_its_conjugate_prior() {
    let scratch = Scratch::with(&[("x.csv", "4\n")]);
    assert_near(
        &scratch.json("fit normal x.csv --normal-gamma -2,2,3,1")[0],
        "/parameters/mean/mean",
        0.0,
        1e-12,
    );
    scratch.refuses("fit normal x.csv", 3, "needs 2 or more values");
    scratch.refuses("fit normal x.csv --normal-gamma 1,2", 2, "four numbers");
}

#[test]
fn censored_units_add_time_but_no_failure() {
    let scratch = Scratch::with(&[
        ("t.csv", "t,on\n120,0\n500,1\n340,0\n"),
        ("bad.csv", "t,on\n120,0\n500,2\n"),
    ]);
    let result = &scratch.json("fit exponential t.csv --column t --censored on")[0];
    assert_near(result, "/parameters/lifetime/mean", 960.0, 1e-9);
    assert!(result["parameters"]["lifetime"]["sd"].is_null());
    scratch.refuses("fit weibull bad.csv --column t --censored on", 2, "line 3");
}

#[test]
fn a_value_that_the_family_cannot_give_is_refused_with_its_line() {
    let scratch = Scratch::with(&[("x.csv", "x\n3\n-1\n")]);
    for family in [
        "exponential",
        "pareto --minimum 1",
        "uniform",
        "poisson",
        "negative-binomial --failures 2",
        "gamma",
    ] {
        scratch.refuses(&format!("fit {family} x.csv"), 2, "line 3");
    }
}

#[test]
fn a_comparison_reads_groups_or_columns() {
    let scratch = Scratch::with(&[
        ("long.csv", "arm,y\nb,5\na,1\nb,7\na,2\na,6\n"),
        ("wide.csv", "b,a\n5,1\n7,2\n,6\n"),
        ("three.csv", "arm,y\na,1\nb,2\nc,3\n"),
    ]);
    let long = &scratch.json("compare long.csv --value y --group arm")[0];
    assert_near(long, "/parameters/difference/median", 3.0, 1e-7);
    assert_eq!(long["parameters"], scratch.json("compare wide.csv --columns b,a")[0]["parameters"]);
    scratch.refuses("compare wide.csv --columns b,a --paired", 2, "line 4");
    scratch.refuses("compare three.csv --value y --group arm", 2, "third group");
}

#[test]
fn a_correlation_needs_points_off_a_line() {
    let scratch = Scratch::with(&[
        ("line.csv", "x,y\n1,3\n2,5\n4,9\n"),
        ("square.csv", "x,y\n0,0\n0,1\n1,0\n1,1\n"),
    ]);
    scratch.refuses("correlation line.csv --x x --y y", 3, "straight line");
    let result = &scratch
        .json("correlation square.csv --x x --y y --predict --check --test correlation>0")[0];
    assert_near(result, "/tests/0/probability", 0.5, 1e-7);
    assert_near(result, "/parameters/next[y]/median", 0.5, 1e-7);
}
