//! `bayes onoff`, `fraction`, `charge`, and `rate` over an uncertain background.

use crate::{Scratch, assert_near};

#[test]
fn onoff_gives_a_result_for_each_row_and_prior() {
    let scratch = Scratch::with(&[("runs.csv", "run,on,off\na,0,40\nb,9,12\n")]);
    let results =
        scratch.json("onoff runs.csv --alpha 1/4 --prior flat --prior reference --level 95%");
    assert_eq!(results.len(), 4);
    assert_near(&results[0], "/parameters/signal/intervals/0/upper", 20.0_f64.ln(), 1e-6);
    assert_near(&results[0], "/parameters/background/mean", 40.5 / 5.0, 1e-6);
    assert_near(&results[3], "/parameters/signal/intervals/0/upper", 12.136, 1e-3);
    assert_near(&results[3], "/significance/li_ma", 2.375_539, 1e-6);
}

#[test]
fn the_text_leads_with_a_limit_only_without_an_excess() {
    let scratch = Scratch::with(&[]);
    assert!(scratch.text("onoff --on 0 --off 5 --alpha 1 --prior flat").contains("below 3"));
    assert!(!scratch.text("onoff --on 90 --off 5 --alpha 1").contains("No clear excess"));
}

#[test]
fn an_uncertain_background_is_an_off_count_of_the_same_precision() {
    let scratch = Scratch::with(&[]);
    let onoff = &scratch.json("onoff --on 7 --off 15.5 --alpha 1/4 --predict")[0]["parameters"];
    let rate = &scratch.json("rate --count 7 --background 4+-1 --exposure 2 --predict --check")[0];
    assert_near(
        rate,
        "/parameters/rate/median",
        onoff["signal"]["median"].as_f64().unwrap() / 2.0,
        1e-9,
    );
    assert_near(rate, "/parameters/next/mean", onoff["next"]["mean"].as_f64().unwrap(), 1e-9);
}

#[test]
fn fraction_and_charge_take_their_options() {
    let scratch = Scratch::with(&[]);
    let helium = scratch.json(
        "fraction --tagged 97 --total 115 --tag-rate 0.852+-0.005 --mistag-rate 0.197+-0.005",
    );
    assert_near(&helium[0], "/parameters/fraction/mode", 0.991, 1e-3);
    let odds = 4.0_f64.powi(24) * (-30.0_f64).exp() / 9.0;
    let charge = scratch.json("charge --photons 24 --yield 10 --abundances 9,1");
    assert_near(&charge[0], "/parameters/charge/probabilities/2", odds / (1.0 + odds), 1e-12);
}

#[test]
fn bad_input_is_refused_by_name() {
    let scratch = Scratch::with(&[]);
    scratch.refuses("onoff --on -1 --off 4 --alpha 1", 2, "the on count");
    scratch.refuses("onoff --on 1 --off 4 --alpha 0", 2, "alpha");
    scratch.refuses(
        "onoff --on 1 --off 4 --alpha 1 --prior matching",
        2,
        "reference, jeffreys, flat",
    );
    scratch.refuses("rate --count 1 --background 0+-1", 2, "background");
    scratch.refuses(
        "fraction --tagged 5 --total 4 --tag-rate 0.9 --mistag-rate 0.1",
        2,
        "the total",
    );
    scratch.refuses(
        "fraction --tagged 1 --total 4 --tag-rate 0.4 --mistag-rate 0.4",
        3,
        "say nothing",
    );
    scratch.refuses("charge --photons 3 --yield 0", 2, "the yield");
    scratch.refuses("charge --photons 3 --yield 1 --abundances 0,0", 2, "abundance");
}
