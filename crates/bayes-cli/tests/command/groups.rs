//! `bayes groups`.

use crate::{Scratch, assert_near};

const SCHOOLS: &str =
    "groups {examples}/eight_schools.csv --value effect --group school --error error";

#[test]
fn eight_schools_match_gelmans_table() {
    // Bayesian Data Analysis, 3rd edition, section 5.4.
    let pooled = &Scratch::with(&[]).json(&format!("{SCHOOLS} --no-scatter"))[0];
    assert_near(pooled, "/parameters/mean/mean", 7.7, 0.05);
    assert_near(pooled, "/parameters/mean/sd", 4.1, 0.05);
    assert_near(pooled, "/dof", 7.0, 0.0);
}

#[test]
fn one_seed_gives_the_same_bytes_on_any_number_of_threads() {
    for method in ["quadrature", "gibbs"] {
        let run = |threads| {
            Scratch::with(&[]).text(&format!(
                "{SCHOOLS} --method {method} --check --format json --threads {threads}"
            ))
        };
        assert_eq!(run(1), run(2));
    }
}

#[test]
fn a_difference_finds_labels_that_hold_commas() {
    let rows = "site,y\n\"Rome, IT\",1\n\"Rome, IT\",2\nOslo,5\nOslo,7\nBern,3\nBern,4\n";
    let scratch = Scratch::with(&[("sites.csv", rows)]);
    let command = "groups sites.csv --value y --group site --difference";
    let result = &scratch.json(&format!("{command} 'Oslo,Rome, IT'"))[0];
    assert!(result["parameters"]["difference[Oslo,Rome, IT]"]["median"].as_f64().unwrap() > 2.0);
    scratch.refuses(&format!("{command} Oslo,Paris"), 2, "Paris");
}

#[test]
fn too_few_groups_and_bad_errors_are_refused() {
    let scratch = Scratch::with(&[("two.csv", "g,y,e\nA,1,1\nA,2,0\nB,5,1\nB,7,1\n")]);
    scratch.refuses("groups two.csv --value y --group g --method gibbs", 3, "at least 3 groups");
    scratch.refuses("groups two.csv --value y --error e", 2, "line 3");
}
