//! `bayes decide` and `roc`.

use serde_json::json;

use crate::{Scratch, assert_near};

#[test]
fn decide_gives_each_risk_and_the_best_action() {
    let scratch = Scratch::with(&[("losses.csv", "action,ill,well\ntreat,0,2\nwait,10,0\n")]);
    let result = &scratch.json("decide losses.csv --probabilities 1/4,3/4")[0];
    assert_eq!(
        (&result["risks"], &result["action"]),
        (&json!({"treat": 1.5, "wait": 2.5}), &json!("treat"))
    );
    scratch.refuses("decide losses.csv --probabilities 0.6,0.7", 2, "probabilities");
}

#[test]
fn states_that_are_numbers_do_not_pass_for_an_action() {
    let scratch = Scratch::with(&[("stock.csv", "order,10,20\nsmall,0,50\nlarge,40,0\n")]);
    let command = "decide stock.csv --probabilities 0.5,0.5";
    scratch.refuses(command, 2, "--header");
    assert_eq!(scratch.json(&format!("{command} --header 1"))[0]["action"], "large");
    assert_eq!(scratch.json(&format!("{command} --header 0"))[0]["action"], "order");
}

#[test]
fn a_label_with_and_without_decimals_is_not_two_classes() {
    let scratch = Scratch::with(&[("scores.csv", "s,class\n3,1\n5,1.0\n1,0\n")]);
    scratch.refuses("roc scores.csv --score s --label class --positive 1", 2, "may be one");
}

#[test]
fn a_cut_has_the_digits_that_narrow_classes_need() {
    let command = "roc --signal 'normal(100000, 0.1)' --background 'normal(100000.5, 0.1)'";
    assert!(Scratch::with(&[]).text(command).contains("up to 100000.25"));
}

#[test]
fn an_open_end_of_the_accepted_region_is_null() {
    let result =
        &Scratch::with(&[]).json("roc --signal 'normal(0, 1)' --background 'normal(2, 1)'")[0];
    assert_eq!(result["accept"][0][0], json!(null));
    assert_near(result, "/accept/0/1", 1.0, 1e-12);
}

#[test]
fn labelled_scores_give_the_empirical_curve() {
    let scratch = Scratch::with(&[("scores.csv", "score,class\n3,yes\n5,yes\n1,no\n3,no\n")]);
    let command = "roc scores.csv --score score --label class --positive";
    assert_near(&scratch.json(&format!("{command} no"))[0], "/auc", 0.125, 0.0);
    scratch.refuses(&format!("{command} maybe"), 2, "yes, no");
}

#[test]
fn a_long_curve_is_thinned_in_json_and_in_the_report() {
    let rows: String = (0..40_000).map(|i| format!("{i},{}\n", i % 2)).collect();
    let scratch = Scratch::with(&[("scores.csv", &format!("score,class\n{rows}"))]);
    let result =
        &scratch.json("roc scores.csv --score 1 --label 2 --positive 1 --report r.html")[0];
    assert_eq!(result["curve"].as_array().unwrap().len(), 1000);
    assert_near(result, "/curve/999/false_positive_rate", 1.0, 0.0);
    assert!(scratch.path("r.html").metadata().unwrap().len() < 30_000);
    scratch.refuses("roc scores.csv --score 2 --label 1 --positive 1", 2, "different labels");
}
