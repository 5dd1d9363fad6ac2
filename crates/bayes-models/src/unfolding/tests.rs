use bayes_core::{
    Univariate,
    dist::{Beta, Dirichlet, Gamma, GeneralisedDirichlet},
    sufficient::Moments,
};

use super::*;

fn diagonal(efficiencies: &[f64]) -> Response {
    let size = efficiencies.len();
    Response::from_entries(size, size, efficiencies.iter().enumerate().map(|(j, &p)| (j, j, p)))
        .unwrap()
}

#[track_caller]
fn assert_follows(draws: impl Iterator<Item = f64> + Clone, law: &dyn Univariate) {
    for p in [0.1, 0.5, 0.9] {
        let below: Moments = draws.clone().map(|x| f64::from(x < law.quantile(p))).collect();
        assert!(
            (below.mean() - p).abs() < 0.035,
            "{} of the draws are below the {p} point of {law:?}",
            below.mean()
        );
    }
}

#[test]
fn a_diagonal_response_gives_each_rates_own_posterior() {
    let (counts, efficiencies) = ([0.0, 0.0, 4.0, 3e8], [0.0, 0.5, 0.2, 0.9]);
    let posterior = Unfolding::new(counts, diagonal(&efficiencies)).posterior().unwrap();
    assert_eq!(posterior.detail("unconstrained"), Some(&vec![1_usize].into()));
    let draws = posterior.draws(0, 1).unwrap();
    for j in 1..4 {
        let column: Vec<f64> = draws.rows().into_iter().map(|draw| draw[j - 1]).collect();
        assert_follows(column.into_iter(), &Gamma::new(counts[j] + 0.5, efficiencies[j]).unwrap());
    }
}

#[test]
fn stated_priors_update_as_for_categories_when_efficiencies_are_equal() {
    let counts = [9.0, 2.0, 14.0];
    let (dirichlet, sticks) = (
        Dirichlet::new(&[3.0, 1.0, 5.0]).unwrap(),
        GeneralisedDirichlet::new(&[3.0, 6.0], &[2.0, 1.5]).unwrap(),
    );
    for law in [&*dirichlet, &sticks] {
        let draws = Unfolding::new(counts, diagonal(&[0.5; 3]))
            .generalised_dirichlet(law)
            .multinomial(true)
            .posterior()
            .unwrap()
            .draws(0, 1)
            .unwrap();
        let draws: Vec<Vec<f64>> = draws.rows().into_iter().map(|draw| draw.to_vec()).collect();
        for (j, (a, b)) in law.updated(&counts).unwrap().sticks().enumerate() {
            assert_follows(
                draws.iter().map(|draw| draw[j] / draw[j..3].iter().sum::<f64>()),
                &Beta::new(a, b).unwrap(),
            );
        }
        assert_follows(draws.iter().map(|draw| draw[3]), &Gamma::new(25.0, 0.5).unwrap());
    }
}

#[test]
fn three_smoothed_bins_match_quadrature() {
    use bayes_core::quadrature::Quadrature;
    // With a perfect detector, ln tⱼ is log-gamma but for the prior, which weighs only their second
    // difference. At large counts that is normal, so its posterior is a double integral.
    let counts = [1e4, 1.04e4, 1e4];
    let (seen, sd) = (-2.0 * 1.04_f64.ln(), (2e-4 + 4.0 / 1.04e4_f64).sqrt());
    let variance = |scale: f64| scale * scale / 27.0;
    let scales = Quadrature::over(Interval::POSITIVE).tabulate(|scale| {
        let total = variance(scale) + sd * sd;
        -0.5 * (seen * seen / total + total.ln()) - (scale / 50.0).powi(2).ln_1p()
    });
    let want: f64 = scales
        .unwrap()
        .nodes()
        .iter()
        .map(|node| node.weight * seen / (1.0 + sd * sd / variance(node.x)))
        .sum();

    let posterior = Unfolding::new(counts, diagonal(&[1.0; 3]))
        .smoothing(Smoothing::Inferred)
        .posterior()
        .unwrap();
    let draws = posterior.draws(0, 1).unwrap();
    let bends: Moments =
        draws.rows().into_iter().map(|t| (t[0] * t[2] / (t[1] * t[1])).ln()).collect();
    assert!((bends.mean() - want).abs() < 0.07 * sd, "{} vs {want}", bends.mean());
}

#[test]
fn a_target_roughness_is_what_the_prior_expects() {
    // With no counts and equal efficiencies, the shares keep their prior.
    let bins = [0.0, 1.0, 2.0, 3.0].map(|low| Interval::new(low, low + 1.0));
    let posterior = Unfolding::new([0.0; 4], diagonal(&[1.0; 4]))
        .smoothing(Smoothing::Target(0.1))
        .posterior()
        .unwrap();
    let draws = posterior.draws(0, 1).unwrap();
    let roughness: Moments =
        draws.rows().into_iter().map(|t| Roughness::over(&bins).of(&t.to_vec()[..4])).collect();
    assert!((roughness.mean() - 0.1).abs() < 0.01, "{}", roughness.mean());
}

#[test]
fn a_fixed_strength_weighs_the_prior_by_its_roughness() {
    let bins = [0.0, 1.0, 2.0].map(|low| Interval::new(low, low + 1.0));
    let roughnesses = |smoothing| -> Vec<f64> {
        let unfolding = Unfolding::new([0.0; 3], diagonal(&[1.0; 3])).smoothing(smoothing);
        let draws = unfolding.posterior().unwrap().draws(0, 1).unwrap();
        draws.rows().into_iter().map(|t| Roughness::over(&bins).of(&t.to_vec()[..3])).collect()
    };
    let free = roughnesses(Smoothing::Strength(1e-9));
    let sum = |power| free.iter().map(|r| r.powi(power) * (-2.0 * r).exp()).sum::<f64>();
    let smooth: Moments = roughnesses(Smoothing::Strength(2.0)).into_iter().collect();
    assert!((smooth.mean() - sum(1) / sum(0)).abs() < 0.12 * smooth.sd(), "{}", smooth.mean());
}

#[test]
fn a_total_that_the_prior_decides_is_refused() {
    let mut efficiencies = vec![1e-3; 12];
    efficiencies[0] = 1.0;
    let error = Unfolding::new([[50.0].as_slice(), &[0.0; 11]].concat(), diagonal(&efficiencies))
        .posterior()
        .unwrap_err();
    assert!(
        matches!(&error, Error::Unidentified(message) if message.contains("[2, 3, 4")),
        "{error}"
    );
}

#[test]
fn counts_too_large_for_the_arithmetic_are_refused() {
    assert!(matches!(Unfolding::new([1e18], diagonal(&[0.5])).posterior(), Err(Error::Core(_))));
}

#[test]
fn simulated_pairs_give_efficiencies_and_migrations() {
    let pairs = [
        (0.5, Some(0.5)),
        (0.5, Some(1.5)),
        (0.5, None),
        (0.5, Some(9.0)),
        (1.5, Some(1.5)),
        (7.0, Some(1.5)),
    ];
    let response = Response::from_pairs(&[0.0, 1.0, 2.0], &[0.0, 1.0, 2.0], pairs).unwrap();
    assert_eq!(response, Response::from_rows(&[[0.25, 0.0], [0.25, 1.0]]).unwrap());
    assert_eq!(Response::from_rows(&[[1.000_005], [-8e-6]]).unwrap().fold(&[2.0]), [2.0, 0.0]);
    assert!(Response::from_rows(&[[0.7], [0.7]]).is_err());
    assert!(Response::from_entries(1, 1, [(0, 0, 0.5), (0, 0, 0.1)]).is_err());
}

#[test]
fn more_true_bins_than_observed_ones_get_a_warning() {
    let response = Response::from_rows(&[[0.8, 0.4, 0.1], [0.1, 0.4, 0.8]]).unwrap();
    let posterior = Unfolding::new([40.0, 30.0], response).posterior().unwrap();
    assert!(posterior.warnings().iter().any(|warning| warning.contains("only 2 combinations")));
}

#[test]
fn unequal_efficiencies_do_not_bias_the_multinomial_form() {
    // These counts are exactly what equal shares give.
    let response = Response::from_rows(&[[0.7, 0.05], [0.15, 0.1], [0.05, 0.15]]).unwrap();
    let unfolding = Unfolding::new([3750.0, 1250.0, 1000.0], response).multinomial(true);
    let draws = unfolding.posterior().unwrap().draws(0, 1).unwrap();
    let shares: Moments = draws.rows().into_iter().map(|t| t[0] / t[2]).collect();
    assert!((shares.mean() - 0.5).abs() < 0.1 * shares.sd(), "{}", shares.mean());
}

#[test]
fn a_perfect_detector_predicts_each_count_as_a_rate_does() {
    let posterior =
        Unfolding::new([30.0, 4.0], diagonal(&[0.5, 0.9])).predict(true).posterior().unwrap();
    crate::testing::assert_draws_follow_marginals(&posterior);
    for (name, shape) in [("next[2]", 4.5), ("next", 35.0)] {
        let (next, law) = (
            posterior.marginal(name).unwrap(),
            bayes_core::dist::NegativeBinomial::new(shape, 0.5).unwrap(),
        );
        assert!((next.cdf(shape.floor()) - law.cdf(shape.floor())).abs() < 0.03, "{name}");
    }
}
