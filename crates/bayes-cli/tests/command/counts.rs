//! `bayes efficiency`, `rate`, `ratio` and `categories`, and through them batches and formats.

use crate::{Scratch, assert_near};

const BINS: (&str, &str) = ("bins.csv", "pt,hits,total\n10,0,5\n20,12,40\n=1+1,300,301\n");

#[test]
fn each_prior_gives_one_result_with_its_closed_form_mean() {
    let results = Scratch::with(&[]).json(
        "efficiency --passed 3 --total 7 --prior reference --prior flat --prior 'beta(2, 3)'",
    );
    for (result, mean) in results.iter().zip([3.5 / 8.0, 4.0 / 9.0, 5.0 / 12.0]) {
        assert_near(result, "/parameters/efficiency/mean", mean, 1e-15);
    }
    assert_eq!(results.len(), 3);
}

#[test]
fn a_batch_reads_named_columns_own_columns_and_fixed_numbers() {
    let scratch = Scratch::with(&[BINS, ("runs.csv", "count;Exposure\n3;0,5\nNA;1\n7;1/4\n")]);
    let bins = scratch.json("efficiency bins.csv --passed hits");
    assert_eq!((&bins[1]["line"], &bins[1]["label"]), (&3.into(), &"20".into()));
    assert_near(&bins[1], "/parameters/efficiency/mean", 12.5 / 41.0, 1e-15);
    let fixed = scratch.json("efficiency bins.csv --passed hits --total 999");
    assert_near(&fixed[2], "/parameters/efficiency/mean", 0.3005, 1e-15);
    let runs = scratch.json("rate runs.csv --drop-missing");
    assert_near(&runs[0], "/parameters/rate/mean", 7.0, 1e-14);
    assert_near(&runs[1], "/parameters/rate/mean", 30.0, 1e-14);
    scratch.refuses("rate runs.csv", 2, "line 3: column `count`: `NA`");
}

#[test]
fn a_batch_is_the_same_on_any_threads_and_reports_its_first_bad_row() {
    let rows: String = (0..2000).map(|k| format!("{k},2000\n")).collect();
    let (good, bad) =
        (format!("passed,total\n{rows}"), format!("passed,total\n{rows}9,3\n{rows}8,1\n"));
    let scratch = Scratch::with(&[("good.csv", &good), ("bad.csv", &bad)]);
    let [one, three] =
        [1, 3].map(|n| scratch.text(&format!("efficiency good.csv --format csv --threads {n}")));
    assert!(one == three && one.lines().count() == 2001);
    scratch.refuses("efficiency bad.csv --threads 3", 2, "line 2002:");
}

#[test]
fn equal_rows_share_their_results_and_keep_their_labels() {
    let scratch = Scratch::with(&[("runs.csv", "run,count,background\na,3,1\nb,3,1+-1\nc,3,1\n")]);
    let results = scratch.json("rate runs.csv --prior flat --prior reference");
    let same = |i: usize, j: usize| results[i]["parameters"] == results[j]["parameters"];
    assert!(same(0, 4) && same(1, 5) && !same(0, 1) && !same(0, 2));
    assert_eq!((&results[5]["line"], &results[5]["label"]), (&4.into(), &"c".into()));
}

#[test]
fn csv_keeps_every_digit_and_leaves_labels_as_text() {
    let text =
        Scratch::with(&[BINS]).text("efficiency bins.csv --passed hits --format csv --level 90%");
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(
        rows[0][..10],
        "line pt prior method quantity mean sd median mode central_low_90"
            .split(' ')
            .collect::<Vec<_>>()
    );
    assert!((rows[2][5].parse::<f64>().unwrap() - 12.5 / 41.0).abs() < 1e-16);
    assert_eq!(rows[3][1], "'=1+1");
}

#[test]
fn text_leads_with_the_median_when_there_is_no_mean() {
    let text = Scratch::with(&[]).text("ratio --first 5 --second 0");
    assert!(
        text.contains("quantity  median  68.27% central") && text.contains("undefined"),
        "{text}"
    );
}

#[test]
fn bad_usage_is_refused_with_its_cause() {
    let scratch = Scratch::with(&[BINS]);
    for (line, status, words) in [
        ("efficiency --passed 3", 2, "--total"),
        ("efficiency --passed 3 --total 7 --versus-total 9", 2, "--versus-passed"),
        ("efficiency --passed 3+-1 --total 7", 2, "--passed must be a finite number"),
        ("efficiency bins.csv --passed 2 --total 3", 2, "not for a position"),
        ("rate --count -1", 2, "not negative"),
        ("rate --count 1 --drop-missing", 2, "--drop-missing applies only"),
        ("rate --count 1 --test speed>1", 2, "speed"),
        ("categories --counts 1,2 --prior matching", 2, "overall"),
        ("ratio --first 1 --second 0 --prior flat", 3, "improper"),
    ] {
        scratch.refuses(line, status, words);
    }
}
