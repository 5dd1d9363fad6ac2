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
