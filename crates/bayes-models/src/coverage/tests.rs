use bayes_core::{Method, PriorLabel, Univariate, dist::Normal};

use super::*;

/// One unit-normal value about 2, which fails if it is above `limit`.
fn experiment(limit: f64) -> impl Fn(&mut Stream) -> Result<Posterior, Error> + Sync {
    move |rng| {
        let value = Normal::new(2.0, 1.0)?.draw(rng);
        require::that(value < limit, "the value", "small", value)?;
        Ok(Posterior::new(Method::Exact, PriorLabel::improper("flat", "1"))
            .with("mean", Normal::new(value, 1.0)?))
    }
}

fn study() -> Study<'static> {
    Study::new([("mean", 2.0)]).experiments(10_000)
}

#[test]
fn a_normal_mean_has_nominal_coverage_and_the_known_limits() {
    let rates = study().run(experiment(f64::INFINITY)).unwrap().quantities[0].1[1];
    assert!(
        [rates.central, rates.hpd, rates.lower, rates.upper]
            .iter()
            .all(|rate| (rate - 0.95).abs() < 4.0 * rates.error)
    );
    assert!((rates.error / (0.95 * 0.05_f64 / 1e4).sqrt() - 1.0).abs() < 0.1);
    assert!(
        (rates.expected_limit.median - 3.645).abs() < 0.05
            && (rates.expected_limit.two_sigma.low - 1.645).abs() < 0.1
    );
}

#[test]
fn failures_count_as_misses() {
    let coverage = study().run(experiment(2.0)).unwrap();
    assert!(coverage.failed.abs_diff(5000) < 200 && coverage.failures[0].cause.contains("small"));
    assert!((coverage.quantities[0].1[1].central - 0.475).abs() < 0.02);
    assert!(study().run(experiment(-99.0)).is_err());
}

#[test]
fn stored_shards_merge_to_the_single_run_and_wrong_sets_are_named() {
    let stored = |study: Study, number| {
        let text = study.shard(number, 3, experiment(4.0)).unwrap().to_json();
        Shard::from_json(&format!("file{number}"), &text).unwrap()
    };
    let [first, second, third] = [1, 2, 3].map(|number| stored(study(), number));
    let merged = Shard::merge(vec![third.clone(), first.clone(), second.clone()]).unwrap();
    assert_eq!(merged, study().run(experiment(4.0)).unwrap());

    for (shards, words) in [
        (vec![first.clone(), third.clone()], "missing: 2/3"),
        (vec![first.clone(), second.clone(), second.clone(), third], "both shard 2/3"),
        (
            vec![first.clone(), second.clone(), stored(study().seed(2), 3)],
            "file1 and file3 are of different studies: they differ in the seed",
        ),
        (vec![first.clone(), second, stored(study().noting("the prior", "flat"), 3)], "the prior"),
    ] {
        let message = Shard::merge(shards).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert!(Shard::from_json("cut", &first.to_json()[..5000]).is_err());
}

#[test]
fn a_shard_of_version_1_opens() {
    let text = r#"{"format":"bayes coverage shard","version":1,
        "plan":{"truth":[["rate",2.5]],"levels":[0.95],"experiments":4,"seed":1,"setup":[["the prior","reference"]]},
        "number":1,"parts":1,"outcomes":[{"found":[[15,4.0]]},{"found":[[7,2.0]]},{"found":[[10,9.0]]},{"failed":"improper"}]}"#;
    let coverage = Shard::merge(vec![Shard::from_json("old", text).unwrap()]).unwrap();
    let Rates { central, hpd, lower, upper, expected_limit, .. } = coverage.quantities[0].1[0];
    assert_eq!(
        ([central, hpd, lower, upper], expected_limit.median, coverage.failed),
        ([0.5, 0.75, 0.5, 0.5], 4.0, 1)
    );
    assert!(Shard::from_json("new", &text.replace("\"version\":1", "\"version\":2")).is_err());
}
