use bayes_core::{Detail, Marginal, Univariate, dist::Normal, random::stream};
use proptest::prelude::*;

use super::*;
use crate::testing::*;

/// Rubin (1981), as rounded by Gelman et al., Bayesian Data Analysis.
fn eight_schools() -> Groups {
    let effects = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let errors = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
    Groups::with_errors(
        ["A", "B", "C", "D", "E", "F", "G", "H"]
            .into_iter()
            .zip(effects)
            .zip(errors)
            .map(|((l, y), e)| (l, y, e)),
    )
}

fn simulated(sizes: &[usize], between: f64, seed: u64) -> Vec<(String, f64)> {
    let (mut rng, normal) = (stream(seed, 0), Normal::new(0.0, 1.0).unwrap());
    let mut rows = Vec::new();
    for (j, &size) in sizes.iter().enumerate() {
        let mean = between * normal.draw(&mut rng);
        rows.extend((0..size).map(|_| (j.to_string(), mean + normal.draw(&mut rng))));
    }
    rows
}

fn groups(rows: &[(String, f64)]) -> Groups {
    Groups::new(rows.iter().map(|(label, value)| (label, [*value].into_iter().collect())))
}

fn marginal(groups: &Groups, name: &str) -> Marginal {
    groups.posterior().unwrap().marginal(name).unwrap().clone()
}

#[test]
fn equal_errors_give_students_t_in_the_limit_of_large_scatter() {
    // With negligible errors the reference prior is 1/τ, and the model that of one normal sample.
    let rows = [1.0, 2.0, 4.0, 9.0].into_iter().enumerate().map(|(i, y)| (i.to_string(), y, 1e-7));
    let mean = marginal(&Groups::with_errors(rows), "mean");
    let scale = (38.0_f64 / 3.0 / 4.0).sqrt();
    assert_close(mean.upper_limit(level(0.975)), 4.0 + 3.182_446_305_283_708 * scale, 1e-6);
    assert_close(mean.sd().unwrap(), 3.0_f64.sqrt() * scale, 1e-6);
}

#[test]
fn moments_appear_as_groups_are_added() {
    for (count, mean, sd) in [(3, false, false), (4, true, false), (5, true, true)] {
        let posterior =
            groups(&simulated(&vec![4; count], 2.0, 1)).predict(true).posterior().unwrap();
        for (name, marginal) in posterior.quantities() {
            let want = if ["mean", "sd_between", "next"].contains(&name) {
                (mean, sd)
            } else {
                (true, true)
            };
            assert_eq!(
                (marginal.mean().is_some(), marginal.sd().is_some()),
                want,
                "{name} of {count} groups"
            );
        }
    }
}

#[test]
fn two_stage_draws_and_gibbs_both_follow_the_quadrature() {
    let unbalanced = groups(&simulated(&[1, 3, 8, 2, 5], 0.7, 2)).difference("1", "2");
    let stated = |groups: Groups| {
        groups
            .between_prior("laplace(0.3, 0.1)".parse().unwrap())
            .mean_prior("normal(1, 0.5)".parse().unwrap())
    };
    for groups in [
        eight_schools().difference("A", "C"),
        stated(eight_schools()),
        unbalanced.clone(),
        stated(unbalanced),
    ] {
        let groups = groups.predict(true);
        let exact = groups.posterior().unwrap();
        assert_draws_follow_marginals(&exact);
        let sampled = groups.gibbs(true).posterior().unwrap();
        for ((name, exact), (_, sampled)) in exact.quantities().zip(sampled.quantities()) {
            for p in [0.1, 0.5, 0.9] {
                assert!((sampled.cdf(exact.quantile(p)) - p).abs() < 0.035, "{name} at {p}");
            }
        }
    }
}

#[test]
fn improper_posteriors_are_refused_by_either_method() {
    let equal: Vec<_> = ["A", "A", "B", "B", "C", "C"]
        .map(String::from)
        .into_iter()
        .zip([1.5, 1.5, 2.0, 2.0, 4.0, 4.0])
        .collect();
    for groups in
        [groups(&simulated(&[5, 5], 1.0, 1)), groups(&simulated(&[1; 6], 1.0, 1)), groups(&equal)]
    {
        assert!(matches!(groups.posterior(), Err(Error::Improper(_))));
        assert!(matches!(groups.gibbs(true).posterior(), Err(Error::Improper(_))));
    }
}

#[test]
fn without_scatter_the_result_is_the_weighted_mean() {
    let posterior =
        Groups::with_errors([("a", 1.0, 3.0), ("a", 6.0, 4.0)]).scatter(false).posterior().unwrap();
    let mean = posterior.marginal("mean").unwrap();
    assert_close(mean.median(), 2.8, 1e-14);
    assert_close(mean.sd().unwrap(), 2.4, 1e-14);
    assert_close(posterior.detail("chi2").and_then(Detail::number).unwrap(), 1.0, 1e-14);
}

#[test]
fn a_weighted_mean_of_discrepant_measurements_gets_a_warning() {
    let warnings = |second| {
        Groups::with_errors([("a", 0.0, 1.0), ("b", second, 1.0)])
            .scatter(false)
            .posterior()
            .unwrap()
            .warnings()
            .len()
    };
    assert_eq!([warnings(2.0), warnings(9.0)], [0, 1]);
}

/// Three groups of two, whose means are 1.5, 4 and 9.
fn small() -> Groups {
    Groups::new(
        [("a", [1.0, 2.0]), ("b", [3.0, 5.0]), ("c", [7.5, 10.5])]
            .map(|(label, values)| (label, values.into_iter().collect())),
    )
}

#[test]
fn gamma_priors_on_the_precisions_match_a_direct_grid() {
    let gamma = |shape, rate| PrecisionPrior { shape, rate };
    let conjugate = small().between_precision(gamma(2.0, 3.0)).within_precision(gamma(1.5, 0.5));
    // Sums over a fine grid of both standard deviations, made with NumPy.
    for (name, want) in [("sd_between", 2.3507504), ("sd_within", 1.5344824)] {
        assert_close(marginal(&conjugate, name).mean().unwrap(), want, 1e-6);
        let sampled = marginal(&conjugate.clone().gibbs(true), name);
        assert!((sampled.mean().unwrap() - want).abs() < 4.0 * sampled.convergence().unwrap().mcse);
    }
    let default = small().between_precision(gamma(-0.5, 0.0)).within_precision(gamma(0.0, 0.0));
    assert_close(
        marginal(&default, "mean[a]").median(),
        marginal(&small(), "mean[a]").median(),
        1e-7,
    );
}

#[test]
fn priors_on_the_precisions_are_refused_where_they_leave_no_posterior() {
    let gamma = |shape, rate| PrecisionPrior { shape, rate };
    let slightly_wider = gamma(-0.501, 0.001);
    assert!(
        small()
            .between_precision(slightly_wider)
            .within_precision(slightly_wider)
            .posterior()
            .is_ok()
    );
    let pair = Groups::new([("a", [1.0, 2.0].into_iter().collect())]);
    for groups in [
        small().between_precision(gamma(0.0, 0.0)),
        small().between_precision(gamma(-1.0, 1.0)),
        small().within_precision(gamma(-2.0, 0.0)),
        pair.between_prior("normal(0, 1)".parse().unwrap()).prior(PriorChoice::Flat),
    ] {
        assert!(matches!(groups.gibbs(true).posterior(), Err(Error::Improper(_))));
    }
}

#[test]
fn a_check_exposes_an_outlier() {
    let mut rows = simulated(&[30; 4], 1.0, 3);
    rows[0].1 = -30.0;
    assert_eq!(groups(&rows).posterior().unwrap().checks(1).unwrap()[0].probability, 1.0);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_result_follows_the_datas_units(
        sizes in prop::collection::vec(2..6_usize, 3..9), ln_between in -3.0..9.0_f64, ln_unit in -680.0..680.0_f64, seed: u64,
    ) {
        let (rows, unit) = (simulated(&sizes, ln_between.exp(), seed), ln_unit.exp());
        let moved: Vec<_> = rows.iter().map(|(label, y)| (label.clone(), unit * (y + 1e5))).collect();
        let [plain, moved] = [rows, moved].map(|rows| marginal(&groups(&rows), "mean[1]").hpd(level(0.9)).pieces[0]);
        prop_assert!((moved.low / unit - 1e5 - plain.low).abs() < 1e-5 * plain.width());
    }
}

#[test]
fn a_wild_value_with_as_wild_an_error_is_just_another_group() {
    let tame =
        [("a", 3.1, 0.1), ("b", 4.9, 0.2), ("c", 7.0, 0.1), ("d", 9.1, 0.3), ("e", 11.0, 1.0)];
    let all = Groups::with_errors([("wild", 1e20, 1e20)].into_iter().chain(tame));
    let tame = Groups::with_errors(tame).predict(true);
    for (name, like) in [("mean", "mean"), ("mean[b]", "mean[b]"), ("mean[wild]", "next")] {
        assert_close(marginal(&all, name).quantile(0.8), marginal(&tame, like).quantile(0.8), 1e-5);
    }
}
