//! `bayes evidence` and `coverage`.

use crate::{Scratch, assert_near};

const STUDY: &str =
    "coverage {examples}/models/lifetime.toml --true rate=2.5 --size 3 --experiments 40";

#[test]
fn two_coins_have_their_closed_forms() {
    let result = &Scratch::with(&[])
        .json("evidence {examples}/models/coin_biased.toml {examples}/models/coin_fair.toml")[0];
    let ln_factor =
        bayes_core::special::ln_beta(16.5, 4.5) - std::f64::consts::PI.ln() + 20.0 * 2.0_f64.ln();
    assert_near(result, "/ln_bayes_factor", ln_factor, 1e-6);
    assert_near(result, "/models/1/ln_evidence", (4845.0 / 1_048_576.0_f64).ln(), 1e-12);
}

#[test]
fn improper_priors_and_different_data_are_refused() {
    let scratch = Scratch::with(&[("times.csv", "time\n1\n2\n4\n")]);
    scratch.refuses("evidence {examples}/models/lifetime.toml --data times.csv", 3, "improper");
    scratch.refuses("evidence {examples}/models/lifetime.toml {examples}/models/coin_fair.toml --data times.csv", 2, "different values");
}

#[test]
fn shards_merge_to_the_bytes_of_one_run() {
    let scratch = Scratch::with(&[]);
    (1..=2).for_each(|part| {
        drop(
            scratch
                .run(&format!("{STUDY} --shard {part}/2 --output {part}.json --threads {part}"), 0),
        )
    });
    assert_eq!(
        scratch.text("coverage --merge 2.json 1.json --format json"),
        scratch.text(&format!("{STUDY} --format json"))
    );
    scratch.refuses("coverage --merge 1.json", 2, "missing: 2/2");
    scratch.run(&format!("{STUDY} --shard 2/2 --output 2.json --prior flat"), 0);
    scratch.refuses("coverage --merge 1.json 2.json", 2, "the prior");
}
