//! `--report` and `--plots`. `cargo xtask validate reports` opens the pages in a browser.

use std::fs;

use crate::Scratch;

#[test]
fn a_report_records_the_result_the_prior_and_the_command() {
    let scratch = Scratch::with(&[]);
    scratch
        .run("categories --counts 12,7,30 --check --test 'p[1]>0.2' --seed 7 --report r.html", 0);
    let page = fs::read_to_string(scratch.path("r.html")).unwrap();
    let version = concat!("bayes ", env!("CARGO_PKG_VERSION"), ", seed 7");
    for words in [
        "0.247 ± 0.060",
        "Dirichlet(1/3)",
        "Berger",
        "p[2] against p[1]",
        "Predictive check",
        "--test 'p[1]&gt;0.2'",
        version,
    ] {
        assert!(page.contains(words), "{words}");
    }
    assert!(!page.contains("NaN") && !page.contains("src="));
}

#[test]
fn labels_stay_text_in_pages_and_plots() {
    let scratch = Scratch::with(&[("runs.csv", "<i>run,count\n<b>A&B,4\n</svg>,5\n")]);
    scratch.run("rate runs.csv --report r.html --plots p", 0);
    for name in ["r.html", "p/01-rate-by-i-run.svg"] {
        let text = fs::read_to_string(scratch.path(name)).unwrap();
        assert!(
            text.contains("&lt;b&gt;A&amp;B") && !text.contains("<b>") && !text.contains("<i>")
        );
    }
}

#[test]
fn a_page_and_a_table_stay_small_beside_many_warnings_and_one_long_label() {
    let rows = format!("run,passed,total\n{},1,2\n{}", "x".repeat(10_000), "a,0,0\n".repeat(3000));
    let scratch = Scratch::with(&[("runs.csv", &rows)]);
    assert!(scratch.text("efficiency runs.csv --report r.html").len() < 1_000_000);
    let page = fs::read_to_string(scratch.path("r.html")).unwrap();
    assert_eq!(page.matches("Warning:").count(), 21);
    assert!(page.contains("2980 more") && page.contains("first 500 of 3001 rows"));
}
