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

#[test]
fn sampled_draws_carry_the_samplers_columns() {
    let scratch = Scratch::with(&[("m.toml", crate::RATE_MODEL)]);
    scratch.run("model m.toml --method nuts --draws d", 0);
    let draws = bayes_mcmc::Draws::read_stan_csv(&[scratch.path("d/chain_2.csv")]).unwrap();
    assert_eq!(draws.get("divergent__").unwrap().sum(), 0.0);
    // The posterior is gamma(10, 3), and the sampler's coordinate is the logarithm.
    let rate = draws.get("rate").unwrap();
    let rest = draws.get("lp__").unwrap() - 10.0 * rate.ln() + 3.0 * rate;
    assert!(rest.std(0.0) < 1e-9);
}

#[test]
fn a_constant_column_is_only_warned_of_and_one_of_nan_leaves_the_table() {
    let chain = |other: &str| {
        let row = |i: u32| format!("{},{other}\n", f64::from(i * i).sin());
        format!("a,b\n{}", (0..1000).map(row).collect::<String>())
    };
    let scratch = Scratch::with(&[("one.csv", &chain("1")), ("nan.csv", &chain("nan"))]);
    let warnings = &scratch.json("diagnose one.csv")[0]["warnings"];
    assert!(warnings[0].as_str().unwrap().contains("`b` is constant"));
    let output = scratch.run("diagnose nan.csv", 3);
    assert!(String::from_utf8(output.stdout).unwrap().contains("\na "));
    assert!(String::from_utf8(output.stderr).unwrap().contains("`b` is not finite"));
}

#[test]
fn a_high_level_gets_the_draws_that_it_needs_or_is_refused() {
    let scratch = Scratch::with(&[("m.toml", crate::RATE_MODEL)]);
    let result = &scratch.json("model m.toml --method nuts --level 99.9% --test rate>20")[0];
    assert!(result["parameters"]["rate"]["ess_tail"].as_f64().unwrap() >= 20_000.0);
    assert!(result["warnings"][0].as_str().unwrap().contains("rate>20"));
    scratch.refuses("model m.toml --method nuts --level 5sigma", 3, "--ess");
}
