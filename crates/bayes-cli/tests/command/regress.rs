//! `bayes regress`.

use crate::{Scratch, assert_near};

/// y = 1 + 2a − b, plus residuals that are orthogonal to all three terms.
const PLANE: &str = "a,b,y,e\n0,0,1.1,0.1\n1,0,2.9,0.1\n0,1,-0.1,0.1\n1,1,2.1,0.1\n";

#[test]
fn a_prediction_takes_its_predictors_in_any_order() {
    let result = &Scratch::with(&[("d.csv", PLANE)])
        .json("regress d.csv --y y --x a,2 --predict B=3,a=10 --check")[0];
    assert_near(result, "/parameters/slope[b]/median", -1.0, 1e-12);
    assert_near(result, "/parameters/next/median", 18.0, 1e-12);
    assert_near(result, "/checks/1/observed", 2.9, 1e-12);
}

#[test]
fn errors_add_a_scatter_unless_they_are_trusted() {
    let scratch = Scratch::with(&[("d.csv", PLANE)]);
    let trusted = &scratch.json("regress d.csv --y y --x a,b --y-error e --no-scatter")[0];
    assert_near(trusted, "/parameters/slope[a]/sd", 0.1, 1e-12);
    assert_near(trusted, "/chi2", 4.0, 1e-12);
    assert!(trusted["parameters"].get("scatter").is_none());
    let scattered = &scratch.json("regress d.csv --y y --x a,b --y-error e")[0];
    assert!(
        scattered["parameters"]["scatter"]["median"].is_f64()
            && scattered["parameters"]["scatter"]["mean"].is_null()
    );
    let too_small = &scratch.json("regress d.csv --y y --x a --y-error e --no-scatter")[0];
    assert!(too_small["warnings"][0].as_str().unwrap().contains("too narrow"));
}

#[test]
fn data_that_cannot_be_fitted_are_refused_by_cause() {
    let scratch = Scratch::with(&[("d.csv", PLANE), ("two.csv", "x,y\n1,2\n2,5\n")]);
    scratch.refuses(
        "regress two.csv --y y --x x",
        3,
        "a line needs at least 3 points; the data have 2",
    );
    scratch.refuses("regress d.csv --y y --x e", 3, "`e` is the same in every row");
    scratch.refuses("regress d.csv --y y --x a --degree 2", 3, "`a^2` is collinear");
    scratch.refuses("regress d.csv --y y --x a --y-error b", 2, "line 2");
    scratch.refuses("regress d.csv --y y --x a,b --y-error e --x-error e", 2, "straight line");
    scratch.refuses("regress d.csv --y y --x a,b --predict a=1", 2, "`b`");
    scratch.refuses("regress d.csv --y y --x a --predict e=1", 2, "columns of --x");
    scratch.refuses("regress d.csv --y y --x a,a", 2, "twice");
}
