use super::*;

#[track_caller]
fn assert_means(posterior: &Posterior, wanted: &[(&str, f64)]) {
    for &(name, want) in wanted {
        let marginal = posterior.marginal(name).unwrap();
        let (got, error) = (marginal.mean().unwrap(), marginal.convergence().unwrap().mcse);
        assert!((got - want).abs() < 4.0 * error, "{name}: {got} ± {error} vs {want}");
    }
}

// The wanted means are sums over a fine grid of both hyperparameters, made with SciPy.

#[test]
fn pump_failures_match_a_grid() {
    // Gaver and O'Muircheartaigh (1987).
    let failures = [5.0, 1.0, 5.0, 14.0, 3.0, 19.0, 1.0, 1.0, 4.0, 22.0];
    let hours = [94.32, 15.72, 62.88, 125.76, 5.24, 31.44, 1.048, 1.048, 2.096, 10.48];
    let pumps = PoissonGamma::new(failures.into_iter().zip(hours).collect::<Vec<_>>());
    let posterior = TwoStage::new(pumps).predict(true).posterior().unwrap();
    assert_means(
        &posterior,
        &[("spread", 1.18562), ("rate[1]", 0.060807), ("rate[7]", 0.81733), ("rate[10]", 1.94179)],
    );
    assert_eq!(posterior.marginal("next").unwrap().mean(), None);
    assert!(posterior.checks(1).unwrap().iter().all(|check| check.probability > 0.1));
}

#[test]
fn efficiencies_match_a_grid() {
    let detectors =
        BinomialBeta::new([(41.0, 50.0), (88.0, 100.0), (3.0, 3.0), (160.0, 200.0), (0.0, 4.0)]);
    let posterior = TwoStage::new(detectors).predict(true).posterior().unwrap();
    assert_means(
        &posterior,
        &[
            ("mean", 0.67498),
            ("next", 0.67498),
            ("spread", 0.66395),
            ("p[3]", 0.8545),
            ("p[5]", 0.33289),
        ],
    );
}

#[test]
fn data_without_a_posterior_are_refused() {
    let refusal =
        |groups: &[(f64, f64)]| TwoStage::new(PoissonGamma::new(groups)).posterior().unwrap_err();
    assert!(matches!(refusal(&[(0.0, 1.0), (0.0, 2.0)]), Error::Improper(_)));
    assert!(matches!(refusal(&[(3.0, 1.0)]), Error::Input(_)));
    assert!(matches!(refusal(&[(3.0, 1.0), (1.0, 0.0)]), Error::Core(_)));
    assert!(TwoStage::new(BinomialBeta::new([(3.0, 2.0), (1.0, 2.0)])).posterior().is_err());
}
