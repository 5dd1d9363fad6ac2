//! `bayes model` and `prior`.

use crate::{Scratch, assert_near};

const COUNTS: &str = "parameters.rate = { min = 0 }\nobservations.n = 'poisson(rate*`live time`)'";
const RUNS: &str = "run,N,Live time\nfirst,3,1.5\nsecond,4,2.5\n";

fn counts() -> Scratch {
    Scratch::with(&[("m.toml", COUNTS), ("d.csv", RUNS)])
}

#[test]
fn a_prior_is_relative_to_the_first_point() {
    let scratch = counts();
    for (prior, want) in [("reference", -2.0_f64.ln()), ("flat", 0.0), ("'exponential(2)'", -6.0)] {
        let line = format!("prior m.toml --data d.csv --at rate=1 --at rate=4 --prior {prior}");
        let result = &scratch.json(&line)[0];
        assert_near(result, "/points/0/ln_density", 0.0, 0.0);
        assert_near(result, "/points/1/at/rate", 4.0, 0.0);
        assert_near(result, "/points/1/ln_density", want, 1e-9);
    }
}

#[test]
fn expectations_tilt_the_prior() {
    let model =
        "parameters.mu = { min = 0 }\nobservations.n = 'poisson(mu)'\nexpectations.'2*mu' = 5";
    let result = &Scratch::with(&[("m.toml", model)]).json("prior m.toml --at mu=1 --at mu=4")[0];
    // Gamma(1/2, 1/5).
    assert_near(result, "/points/1/ln_density", -2.0_f64.ln() - 0.6, 1e-6);
}

#[test]
fn a_prior_is_tabulated_and_drawn_over_a_grid() {
    let scratch = counts();
    let result = &scratch.json("prior m.toml --data d.csv --report prior.html")[0];
    assert_near(result, "/points/1/at/rate", 0.01, 1e-12);
    assert_near(result, "/points/1/ln_density", 10.0_f64.ln(), 1e-9);
    assert!(std::fs::read_to_string(scratch.path("prior.html")).unwrap().contains("Prior of rate"));
    let result = &scratch.json("prior m.toml --data d.csv --at rate=1 --grid rate=4:9")[0];
    assert_near(result, "/points/21/ln_density", -3.0_f64.ln(), 1e-9);
}

#[test]
fn the_grid_follows_a_stated_prior() {
    let model = "parameters.m.prior = 'normal(125, 1)'\nobservations.x = 'normal(m, 1)'";
    let result = &Scratch::with(&[("m.toml", model)]).json("prior m.toml")[0];
    assert_near(result, "/points/0/at/m", 125.0, 1e-9);
    assert_near(result, "/points/21/at/m", 127.0, 0.1);
}

#[test]
fn one_column_does_not_serve_for_two_names() {
    let model = "parameters.p = { min = 0, max = 1 }\nobservations.n = 'binomial(N, p)'";
    let scratch = Scratch::with(&[("m.toml", model), ("d.csv", "n\n3\n")]);
    scratch.refuses("model m.toml --data d.csv", 2, "`N` is neither");
}

#[test]
fn bad_points_and_data_are_refused() {
    let scratch = counts();
    for (options, words) in [
        ("--data d.csv --at rat=1", "no parameter `rat`"),
        ("--data d.csv --at rate=-1", "from 0 to inf"),
        ("--data d.csv --at rate=1,rate=2", "twice"),
        ("--data d.csv --at 1", "NAME=VALUE"),
        ("--data d.csv --grid rate=0:1", "strictly between"),
        ("--data d.csv --prior overall", "choose reference"),
        ("", "m.toml, line 2, column 32"),
    ] {
        scratch.refuses(&format!("prior m.toml {options}"), 2, words);
    }
    scratch.refuses("prior {examples}/models/onoff.toml --data d.csv", 2, "none of its columns");
    scratch.refuses(
        "prior {examples}/models/onoff.toml --at signal=1",
        2,
        "no value for `background`",
    );
}

/// Runs an example, with the table of its own name if it `has_table`.
fn example(name: &str, has_table: bool) -> serde_json::Value {
    let data =
        if has_table { format!("--data {{examples}}/models/{name}.csv") } else { String::new() };
    Scratch::with(&[])
        .json(&format!("model {{examples}}/models/{name}.toml {data} --ess 1000"))
        .remove(0)
}

#[test]
fn the_examples_of_one_parameter_match_sums_over_a_fine_grid() {
    for (name, has_table, parameter, mean, sd) in [
        ("angular", true, "a", 0.336_094_485, 0.059_905_622),
        ("mixture", true, "fraction", 0.429_440_185, 0.079_529_926),
        ("cauchy", false, "centre", 91.145_519_440, 0.544_185_179),
    ] {
        let result = example(name, has_table);
        assert_eq!(result["method"], "quadrature");
        assert_near(&result, &format!("/parameters/{parameter}/mean"), mean, 1e-5 * sd);
        assert_near(&result, &format!("/parameters/{parameter}/sd"), sd, 1e-5 * sd);
    }
}

#[test]
fn the_regression_example_matches_a_sum_over_a_grid() {
    let result = example("decay", true);
    assert_near(&result, "/parameters/rate/mean", 0.412_043, 0.003);
    assert_near(&result, "/parameters/rate/sd", 0.020_937, 0.003);
    let median = result["parameters"]["rate"]["median"].as_f64().unwrap();
    assert_near(&result, "/parameters/half_life/median", 2.0_f64.ln() / median, 1e-3);
}

#[test]
fn the_on_off_example_finds_the_excess() {
    // The excess is 9 − 12/4 counts, seen with an efficiency of 1083/1274.
    let result = example("onoff", false);
    assert_near(&result, "/parameters/signal/median", 6.0 / 0.85, 0.5);
    assert_near(&result, "/parameters/efficiency/mean", 0.85, 0.002);
    assert_near(&result, "/parameters/purity/median", 0.7, 0.05);
}

#[test]
fn the_peak_example_recovers_what_was_simulated() {
    let result = example("peak", true);
    assert_eq!(result["prior"]["name"], "anchored-reference");
    let summary = |name: &str, key: &str| result["parameters"][name][key].as_f64().unwrap();
    for (name, truth) in
        [("signal", 50.0), ("background", 250.0), ("mass", 125.0), ("width", 2.0), ("slope", 0.035)]
    {
        assert!((summary(name, "mean") - truth).abs() < 3.0 * summary(name, "sd"), "{name}");
        assert!(summary(name, "sd") < 0.3 * truth, "{name}");
    }
    // The yields account for the 300 events.
    assert!((summary("signal", "mean") + summary("background", "mean") - 300.0).abs() < 4.0);
}

#[test]
fn priors_and_predictions_are_as_asked() {
    // Gamma(7.5, 4) and Gamma(8, 4).
    let results = counts()
        .json("model m.toml --data d.csv --prior reference --prior flat --predict 'live time=2'");
    assert_near(&results[0], "/parameters/rate/mean", 7.5 / 4.0, 1e-5);
    assert_near(&results[1], "/parameters/rate/mean", 2.0, 1e-5);
    assert_near(&results[1], "/parameters/next/mean", 4.0, 1e-4);
}

#[test]
fn a_posterior_may_be_conditional_and_its_table_have_no_header() {
    let model = "parameters = { mu = {}, sd = { min = 0 } }\nobservations.y = 'normal(mu, sd)'";
    let scratch = Scratch::with(&[("m.toml", model), ("d.csv", "1\n2\n3\n6\n")]);
    let result = &scratch.json("model m.toml --data d.csv --given sd=4 --predict")[0];
    assert_near(result, "/parameters/mu/mean", 3.0, 1e-5);
    assert_near(result, "/parameters/mu/sd", 2.0, 1e-5);
    assert_near(result, "/parameters/next/sd", 20.0_f64.sqrt(), 1e-4);
}

#[test]
fn a_sampled_run_resumes_from_its_checkpoint() {
    let (scratch, line) =
        (counts(), "model m.toml --data d.csv --prior flat --prior jeffreys --method nuts");
    let whole = scratch.json(line);
    assert_eq!(whole[0]["method"], "mcmc");
    assert_near(&whole[0], "/parameters/rate/mean", 2.0, 0.05);
    for _ in 0..2 {
        assert_eq!(scratch.json(&format!("{line} --checkpoint run.json")), whole);
        assert!(scratch.path("run.json").exists() && scratch.path("run.json.2").exists());
    }
    scratch.refuses(&format!("{line} --checkpoint run.json --seed 5"), 2, "another");
    scratch.refuses(&format!("{line} --checkpoint d.csv"), 2, "not a checkpoint");
}

#[test]
fn a_stored_checkpoint_of_the_first_format_still_resumes() {
    let model = "parameters.rate = { min = 0, prior = 'gamma(2, 1)' }\n\
                 observations.n = 'poisson(rate)'\ndata.n = [3, 5]";
    let stored = include_str!("checkpoint-1.json");
    let scratch = Scratch::with(&[("m.toml", model), ("run.json", stored)]);
    let line = "model m.toml --method nuts --checkpoint run.json";
    scratch.refuses(&format!("{line} --seed 2"), 2, "another");
    // The posterior is gamma(10, 3).
    assert_near(&scratch.json(line)[0], "/parameters/rate/mean", 10.0 / 3.0, 0.07);
}

#[test]
fn a_model_with_no_answer_stops_with_the_cause() {
    for (parameters, observation, words) in [
        ("a = { min = 0, prior.density = '1/a' }", "'poisson(a)'", "proper"),
        ("a = {}, b = {}", "'normal(a + b, 1)'", "identified"),
        (
            "a = { min = -3, max = 3, prior = 'flat' }",
            "{ density = '1 + a*x', min = -1, max = 1 }",
            "negative",
        ),
    ] {
        let model =
            format!("parameters = {{ {parameters} }}\nobservations.x = {observation}\ndata.x = 0");
        Scratch::with(&[("m.toml", &model)]).refuses("model m.toml", 3, words);
    }
}

#[test]
fn a_prior_is_derived_where_the_data_are_if_nowhere_else() {
    let model = "parameters.m = { min = 1e5, max = 1e7 }\ndata.E = [511000, 511010, 510990]\ndata.y = [9, 6, 6]\n\
                 observations.y = 'normal(9*exp(-((E - m)/10)^2/2), 0.2)'";
    let result = &Scratch::with(&[("line.toml", model)]).json("model line.toml")[0];
    assert_near(result, "/parameters/m/median", 511_000.0, 1e-3);
}
