use bayes_core::{Method, Posterior, PriorLabel, dist::Gamma};
use bayes_mcmc::{
    Draws, Problem, Sampler, Space,
    ndarray::{Array3, s},
    random::stream,
    target,
};
use proptest::prelude::*;
use rand::RngExt;

use crate::{first_problem, normals};

/// Four chains of x ← a·x + u, with u from a generator that is simple to repeat in any language.
fn autoregressive(a: f64, len: usize) -> Array3<f64> {
    let (mut state, mut x) = (1_u64, 0.0);
    Array3::from_shape_simple_fn((4, len, 1), || {
        state = state * 48271 % 2_147_483_647;
        x = a * x + (state as f64 / 2_147_483_647.0 - 0.5);
        x
    })
}

fn named(values: &Array3<f64>) -> Draws {
    Draws::new(["mu"], values.view()).unwrap()
}

#[test]
fn diagnostics_match_arviz() {
    // R̂, bulk ESS, tail ESS and MCSE from ArviZ 0.23. The last case has ties.
    for (a, len, grain, expected) in [
        (0.5, 1000, 1e-12, [1.00415277819, 1316.32953777, 2123.71681646, 0.00894814331888]),
        (0.5, 203, 1e-12, [1.00146070442, 286.757870965, 389.942727074, 0.0196206733589]),
        (-0.6, 300, 1e-12, [1.00057711484, 3695.01749526, 1072.70807691, 0.00613195712046]),
        (0.995, 3000, 1e-12, [1.20068674098, 17.1786325377, 29.8930808704, 0.747169232418]),
        (0.3, 400, 0.25, [0.999781730403, 888.632661259, 1158.02452034, 0.0104929551115]),
    ] {
        let draws = named(&autoregressive(a, len).mapv(|x| (x / grain).floor() * grain));
        let ours = &draws.diagnostics().summaries[0];
        for (ours, expected) in
            [ours.rhat, ours.ess_bulk, ours.ess_tail, ours.mcse].iter().zip(expected)
        {
            assert!((ours / expected - 1.0).abs() < 1e-9, "a = {a}: {ours} vs {expected}");
        }
    }
}

#[test]
fn diagnostics_do_not_depend_on_the_unit() {
    let values = autoregressive(0.5, 200);
    let plain = named(&values).diagnostics().summaries[0].clone();
    for unit in [1e-300, 1e-170, 1e170, 1e308] {
        let scaled = named(&(&values * unit)).diagnostics().summaries[0].clone();
        let ratios = [scaled.mean / plain.mean, scaled.sd / plain.sd, scaled.mcse / plain.mcse];
        assert!(ratios.iter().all(|ratio| (ratio / unit - 1.0).abs() < 1e-9), "{scaled:?}");
    }
}

#[test]
fn bad_chains_are_named() {
    let spoilt = |chains, change: fn(f64) -> f64| {
        let mut values = autoregressive(0.0, 500);
        values.slice_mut(s![chains..4_usize, .., ..]).mapv_inplace(change);
        first_problem(named(&values).check(400.0))
    };
    let quantity = || String::from("mu");
    assert_eq!(named(&autoregressive(0.0, 500)).check(400.0), Ok(()));
    assert_eq!(spoilt(0, |_| 1.0), Problem::Constant { quantity: quantity() });
    assert_eq!(spoilt(3, |_| 0.0), Problem::Stuck { quantity: quantity(), chain: 4 });
    assert_eq!(spoilt(2, f64::ln), Problem::NotFinite { quantity: quantity(), chain: 3 });
    assert!(matches!(spoilt(3, |x| x + 0.2), Problem::Stranded { chain: 4, .. }));
    assert!(matches!(spoilt(2, |x| 3.0 * x), Problem::Disagreement { .. }));
    assert!(matches!(
        first_problem(named(&autoregressive(0.0, 500)).check(1e4)),
        Problem::LowEss { .. }
    ));
    for draws in [0, 1, 3] {
        assert_eq!(
            first_problem(named(&autoregressive(0.0, draws)).check(1.0)),
            Problem::TooShort { draws }
        );
    }
}

#[test]
fn divergences_and_slow_energy_are_warned_of() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chain.csv");
    let rows: String = (0..10).map(|i| format!("{},{i},{}\n", u8::from(i == 7), i % 3)).collect();
    std::fs::write(&path, format!("divergent__,energy__,a\n{rows}")).unwrap();
    let draws = Draws::read_stan_csv(&[&path]).unwrap();
    let diagnostics = draws.diagnostics();
    assert_eq!((diagnostics.divergences, diagnostics.warnings.len()), (1, 2));
    assert!((diagnostics.ebfmi[0] - 9.0 / 82.5).abs() < 1e-15);
    assert!(Draws::read_stan_csv(&[&path, &path]).unwrap_err().to_string().contains("repeats"));
}

#[test]
fn a_run_round_trips_and_replaces_an_earlier_one() {
    let folder = tempfile::tempdir().unwrap();
    for chains in [5, 2] {
        let draws = Sampler::new(normals(&[(1.0, 1e-9); 3])).chains(chains).sample(50).unwrap();
        let paths = draws.write_stan_csv(folder.path(), "fit").unwrap();
        assert_eq!(Draws::read_stan_csv(&paths).unwrap(), draws);
        assert_eq!(folder.path().read_dir().unwrap().count(), 2 * chains);
    }
}

#[test]
fn stored_draws_still_open_under_their_own_names() {
    let draws =
        Draws::read_stan_csv(&[concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcmc/draws-1.csv")])
            .unwrap();
    assert_eq!(draws.names(), ["mean[A b]", "th[1]"]);
    assert_eq!(draws.chain(0), bayes_mcmc::ndarray::array![[0.1, 1.0], [2e-9, -4.5]]);
}

#[test]
fn draws_become_a_posterior_and_back() {
    let prior = || PriorLabel::improper("flat", "1");
    let sampler = Sampler::new(target::from_fn(1, |x| -x[0])).space(Space::new().positive("rate"));
    let draws = sampler.run().unwrap();
    let posterior = draws.posterior(prior()).unwrap();
    let rate = posterior.marginal("rate").unwrap();
    assert!((rate.mean().unwrap() - 1.0).abs() < 4.0 * rate.convergence().unwrap().mcse);
    assert_eq!(Draws::from_posterior(&posterior, 0, 1).unwrap(), draws);
    assert_eq!(draws.select(["rate"]).unwrap().get("lp__"), draws.get("lp__"));

    let exact = Posterior::new(Method::Exact, prior()).with("rate", Gamma::new(4.0, 2.0).unwrap());
    crate::assert_moments(&Draws::from_posterior(&exact, 4000, 1).unwrap(), &[(2.0, 1.0)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_names_and_digits_survive_stan_csv(
        names in prop::collection::hash_set(r#"[ab](\[[12]\]|\[[12],[12]\]|[ ._,"=\nσ-]{0,3})"#, 1..8),
        seed: u64,
    ) {
        let mut rng = stream(seed, 0);
        let any = || Some(f64::from_bits(rng.random())).filter(|x| !x.is_nan()).unwrap_or(0.0);
        let draws = Draws::new(&names, Array3::from_shape_simple_fn((1, 5, names.len()), any).view()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let back = Draws::read_stan_csv(&draws.write_stan_csv(folder.path(), "x").unwrap()).unwrap();
        for name in &names {
            prop_assert_eq!(back.get(name), draws.get(name));
        }
    }

    #[test]
    fn ranks_ignore_a_rising_transform(a in -0.9..0.9, len in 4..200_usize) {
        let values = autoregressive(a, len);
        let [plain, warped] = [values.clone(), values.exp()].map(|v| named(&v).diagnostics().summaries[0].clone());
        prop_assert_eq!((plain.ess_bulk, plain.ess_tail), (warped.ess_bulk, warped.ess_tail));
    }
}
