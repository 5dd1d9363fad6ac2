//! `bayes diagnose` and `--draws`.

use std::fs;

use crate::{Scratch, assert_near};

const CHAINS: &str = "d/chain_1.csv d/chain_2.csv d/chain_3.csv d/chain_4.csv";

#[test]
fn draws_of_an_exact_posterior_pass_the_diagnosis_and_have_its_moments() {
    let scratch = Scratch::with(&[]);
    scratch.run("rate --count 8 --exposure 2 --draws d --ess 8000", 0);
    let result = &scratch.json(&format!("diagnose {CHAINS}"))[0];
    // Gamma(8.5, 2), to four standard errors.
    assert_near(result, "/parameters/rate/mean", 4.25, 0.065);
    assert_near(result, "/parameters/rate/ess_bulk", 8000.0, 800.0);
    assert!(result["prior"].is_null());
}

#[test]
fn one_seed_gives_the_same_draws_on_any_threads() {
    let scratch = Scratch::with(&[]);
    let draws = |options: &str| {
        scratch.run(&format!("categories --counts 3,4,5 --draws d {options}"), 0);
        fs::read(scratch.path("d/chain_3.csv")).unwrap()
    };
    assert!(draws("--threads 1") == draws("--threads 3"));
    assert!(draws("--seed 1") != draws("--seed 2"));
}

#[test]
fn each_prior_has_its_own_folder_and_a_batch_has_none() {
    let scratch = Scratch::with(&[("runs.csv", "count\n1\n2\n")]);
    scratch.run("rate --count 8 --prior reference --prior flat --draws d", 0);
    assert!(scratch.path("d/2-flat/chain_4.csv").is_file());
    scratch.refuses("rate runs.csv --draws d", 2, "--draws");
}

#[test]
fn too_few_draws_exit_3_and_still_print_the_table() {
    let scratch = Scratch::with(&[]);
    scratch.run("rate --count 8 --draws d --ess 200", 0);
    let output = scratch.run(&format!("diagnose {CHAINS}"), 3);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("cannot be trusted") && text.contains("ESS"), "{text}");
}
