use bayes_core::{Interval, Marginal, Posterior, Univariate, dist::Beta, quadrature::Quadrature};
use proptest::prelude::*;

use super::{fold::Fold, information::Information, *};
use crate::{Error, PriorChoice, counts::Rate, testing::*};

const PRIORS: [PriorChoice; 3] = [PriorChoice::Reference, PriorChoice::Jeffreys, PriorChoice::Flat];

fn first(posterior: Result<Posterior, Error>) -> Marginal {
    posterior.unwrap().quantities().next().unwrap().1.clone()
}

fn mean(posterior: &Posterior, name: &str) -> f64 {
    posterior.marginal(name).unwrap().mean().unwrap()
}

fn roughly(mean: f64, sd: f64) -> TagRate {
    TagRate::Normal { mean, sd }
}

#[test]
fn the_information_is_the_same_by_sum_series_and_integral() {
    assert_close(Information::new(12.5, 0.25).exact(0.0), 0.263_916, 2e-6);
    assert_close(Information::new(12.5, 0.25).exact(10.0), 0.071_961, 1e-5);
    for (shape, scale, signal) in
        [(200.5, 2.0, 0.0), (90.0, 30.0, 50.0), (0.5, 1.0, 400.0), (3e3, 0.1, 5.0)]
    {
        let information = Information::new(shape, scale);
        assert_close(
            information.by_series(signal).unwrap(),
            information.by_sum(signal, 1e5, |_| 1.0),
            1e-8,
        );
    }
    for (shape, scale, signal) in
        [(0.5, 900.0, 0.0), (2.5, 500.0, 130.0), (0.01, 2e3, 7.0), (50.0, 400.0, 3e4)]
    {
        let information = Information::new(shape, scale);
        assert_close(
            information.by_integral(signal),
            information.by_sum(signal, 1e6, |_| 1.0),
            1e-7,
        );
    }
}

#[test]
fn a_sharp_background_gives_the_rate_over_a_known_one() {
    for prior in PRIORS.into_iter().chain(["gamma(2, 3)".parse().unwrap()]) {
        let known =
            first(Rate::new(7.0).background(3.2).exposure(4.0).prior(prior.clone()).posterior());
        for sd in [1e-4, 1e-12] {
            let sharp = first(
                Rate::new(7.0)
                    .background(3.2)
                    .background_sd(sd)
                    .exposure(4.0)
                    .prior(prior.clone())
                    .posterior(),
            );
            assert_close(sharp.upper_limit(level(0.95)), known.upper_limit(level(0.95)), 1e-6);
        }
    }
}

#[test]
fn a_power_prior_gives_a_mixture_of_gammas() {
    // The weights are NB(9 − k | 12½, 1/5)·Γ(k + ½)/k!.
    let under = |prior: &str| {
        OnOff::new(9.0, 12.0, 0.25).prior(prior.parse().unwrap()).predict(true).posterior()
    };
    let posterior = under("power(-0.5)").unwrap();
    assert_close(mean(&posterior, "signal"), 5.9188, 1e-5);
    assert_close(posterior.marginal("signal").unwrap().upper_limit(level(0.95)), 11.750, 5e-5);
    assert_draws_follow_marginals(&posterior);
    assert!(matches!(under("power(-1)"), Err(Error::Improper(_))));
}

#[test]
fn a_prediction_for_another_size_has_its_mean_in_proportion() {
    let rate = Rate::new(7.0).exposure(2.0);
    let fraction = Fraction::new(40.0, 100.0, 0.9, 0.1);
    let pairs =
        [rate.clone(), rate.clone().background(3.0), rate.background(3.0).background_sd(1.0)].map(
            |rate| (rate.clone().predict(true).posterior(), rate.predict_for(6.0).posterior()),
        );
    let efficiency = crate::counts::Efficiency::new(40.0, 100.0);
    for (same, thrice) in pairs.into_iter().chain([
        (fraction.clone().predict(true).posterior(), fraction.predict_for(300).posterior()),
        (efficiency.clone().predict(true).posterior(), efficiency.predict_for(300).posterior()),
    ]) {
        let thrice = thrice.unwrap();
        assert_close(mean(&thrice, "next"), 3.0 * mean(&same.unwrap(), "next"), 1e-7);
        assert_draws_follow_marginals(&thrice);
    }
}

#[test]
fn huge_counts_give_the_normal_limit() {
    for prior in PRIORS {
        let posterior = OnOff::new(1e9, 1e9, 0.5).prior(prior).posterior().unwrap();
        let signal = posterior.marginal("signal").unwrap();
        assert!((signal.median() - 5e8).abs() < 2.0);
        assert_close(signal.sd().unwrap(), 1.25e9_f64.sqrt(), 1e-6);
    }
}

#[test]
fn an_on_off_prediction_and_the_draws_agree_with_the_marginals() {
    for (on, prior) in
        [(9.0, "reference"), (2.5, "reference"), (0.0, "jeffreys"), (9.0, "uniform(1, 5)")]
    {
        let posterior = OnOff::new(on, 3.0, 1.5)
            .prior(prior.parse().unwrap())
            .predict(true)
            .posterior()
            .unwrap();
        assert_close(
            mean(&posterior, "next"),
            mean(&posterior, "signal") + mean(&posterior, "background"),
            1e-6,
        );
        assert_draws_follow_marginals(&posterior);
    }
    assert_draws_follow_marginals(
        &Rate::new(5.0)
            .background(2.0)
            .background_sd(3.0)
            .exposure(7.0)
            .predict(true)
            .posterior()
            .unwrap(),
    );
}

#[test]
fn significances_are_signed_and_finite_at_zero_counts() {
    let li_ma = |on, off| {
        let posterior = OnOff::new(on, off, 0.25).posterior().unwrap();
        posterior.detail("significance").unwrap().part("li_ma").unwrap().number().unwrap()
    };
    assert_close(li_ma(6.0, 0.0), (12.0 * 5.0_f64.ln()).sqrt(), 1e-14);
    assert_close(li_ma(0.0, 8.0), -(16.0 * 1.25_f64.ln()).sqrt(), 1e-14);
    assert_eq!([li_ma(0.0, 0.0), li_ma(2.5e8, 1e9)], [0.0; 2]);
}

#[test]
fn perfect_tags_give_the_binomial_posterior() {
    for (tagged, total) in [(0.0, 10.0), (7.0, 7.0), (3e8, 1e9), (1e9, 1e9)] {
        let fraction = first(Fraction::new(tagged, total, 1.0, 0.0).posterior());
        let reversed = first(Fraction::new(total - tagged, total, 0.0, 1.0).posterior());
        let exact = Beta::new(tagged + 0.5, total - tagged + 0.5).unwrap().quantile(0.3);
        assert_close(fraction.quantile(0.3), exact, 1e-8);
        assert_close(reversed.quantile(0.3), exact, 1e-8);
    }
}

#[test]
fn a_huge_sample_leaves_the_uncertainty_of_the_rates() {
    let fraction =
        first(Fraction::new(5e8, 1e9, roughly(0.8, 1e-3), roughly(0.2, 1e-3)).posterior());
    assert_close(fraction.sd().unwrap(), 1e-3 * 0.5_f64.sqrt() / 0.6, 1e-3);
    let calibrated = TagRate::Calibrated { tagged: 128e3, total: 16e4 };
    assert_close(
        first(Fraction::new(5e8, 1e9, calibrated, 0.2).posterior()).sd().unwrap(),
        0.5e-3 / 0.6,
        1e-3,
    );
}

#[test]
fn a_tag_rate_that_may_reach_one_is_resolved_there() {
    for total in [0.0, 115.0, 1e9] {
        let direct = first(Fraction::new(total, total, roughly(0.9, 0.2), 0.2).posterior());
        let mirrored = first(Fraction::new(0.0, total, 0.8, roughly(0.1, 0.2)).posterior());
        assert_close(1.0 - direct.median(), mirrored.median(), 1e-4);
    }
}

#[test]
fn a_rate_that_is_pushed_against_an_end_is_integrated() {
    let fraction =
        first(Fraction::new(3e4, 1e5, roughly(0.99, 0.05), roughly(0.0, 0.01)).posterior());
    // The rates' means after the cut are 0.956 and 0.008.
    assert_close(fraction.mean().unwrap(), (0.3 - 0.008) / (0.956 - 0.008), 0.01);
}

#[test]
fn a_share_beyond_both_rates_is_blamed_on_the_less_certain_one() {
    // The mistag rate is the nearer, but would be 50σ off, and the tag rate only 43σ.
    let fraction =
        first(Fraction::new(3e5, 1e6, roughly(0.9, 0.014), roughly(0.5, 0.004)).posterior());
    assert!(fraction.quantile(0.01) > 0.99);
    let fraction =
        first(Fraction::new(0.0, 4e8, roughly(0.3, 0.05), roughly(0.2, 0.005)).posterior());
    assert!(fraction.quantile(0.01) > 0.999_999);
}

#[test]
fn predicted_tags_and_photons_agree_with_the_draws() {
    for tag in [0.85.into(), roughly(0.85, 0.1)] {
        assert_draws_follow_marginals(
            &Fraction::new(97.0, 115.0, tag, 0.2).predict(true).posterior().unwrap(),
        );
    }
    for unit_yield in [0.1, 10.0] {
        assert_draws_follow_marginals(
            &Charge::new(22.0, unit_yield).predict(true).posterior().unwrap(),
        );
    }
}

#[test]
fn a_prediction_of_photons_has_its_mode_at_the_taller_peak() {
    let posterior = Charge::new(216.0, 100.0).predict(true).posterior().unwrap();
    let next = posterior.marginal("next").unwrap();
    assert!((next.mode() - 100.0).abs() <= 1.0);
    assert_eq!(next.hpd(level(0.95)).pieces.len(), 2);
}

#[test]
fn a_prediction_among_very_many_charges_is_that_of_a_rate() {
    let posterior = Charge::new(1e12, 1e-8).predict(true).posterior().unwrap();
    assert_close(posterior.marginal("next").unwrap().sd().unwrap(), 2e12_f64.sqrt(), 1e-8);
    assert!(Charge::new(1e12, 1.0).predict(true).posterior().is_err());
}

#[test]
fn a_binned_charge_is_the_continuous_posterior_between_half_charges() {
    assert_close(first(Charge::new(24.0, 10.0).binned(true).posterior()).pdf(2.0), 0.636, 1e-3);
    assert_eq!(first(Charge::new(1e9, 10.0).binned(true).posterior()).mode(), 1e4);
}

fn count() -> impl Strategy<Value = f64> {
    prop_oneof![
        (0..4).prop_map(f64::from),
        (0.0..6.0_f64).prop_map(|ln| ln.exp().round()),
        (-3.0..20.7).prop_map(f64::exp)
    ]
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_fixed_rule_matches_adaptive_quadrature(count in count(), off in count(), ln_scale in -5.0..5.0_f64, z in -4.0..4.0_f64) {
        let (shape, scale) = (off + 0.01, ln_scale.exp().min(1e4 / (off + 1.0)));
        let (fold, signal) = (Fold::gamma(count, shape, scale), (count - shape * scale + z * (count + 1.0).sqrt()).max(0.01));
        let peak = fold.peak(signal);
        let adaptive = Quadrature::over(Interval::POSITIVE).near(peak.at, peak.width).ln_inner(|t| fold.ln_integrand(signal, t));
        prop_assert!((fold.ln_integral(signal) - adaptive).abs() < 3e-8, "{} vs {adaptive}", fold.ln_integral(signal));
    }

    #[test]
    fn the_tabulated_prior_is_the_root_of_the_information(off in count(), ln_scale in -7.0..4.0_f64, ln_signal in -9.0..12.0_f64) {
        let information = Information::new(off + 0.5, ln_scale.exp());
        assert_close(information.prior(ln_signal.exp()), information.exact(ln_signal.exp()).sqrt(), 3e-7);
    }

    #[test]
    fn whole_counts_agree_with_their_neighbours(on in 0..200_u32, off in count(), ln_alpha in -7.0..3.0_f64) {
        let [whole, near] = [0.0, 1e-9].map(|more| OnOff::new(f64::from(on) + more, off, ln_alpha.exp()).posterior().unwrap());
        for ((_, whole), (_, near)) in whole.quantities().zip(near.quantities()) {
            prop_assert!((whole.median() - near.median()).abs() < 3e-6 * whole.sd().unwrap());
        }
    }

    /// Integration by parts in the background gives (1 + 1/α)·E[b] = off + ½ + on·E[b/(s + b)], and
    /// in the signal E[s] = 1 + on·E[s/(s + b)].
    #[test]
    fn the_means_under_a_flat_prior_add_up_to_the_counts(on in count(), off in count(), ln_alpha in -7.0..6.0_f64) {
        let posterior = OnOff::new(on, off, ln_alpha.exp()).prior(PriorChoice::Flat).posterior().unwrap();
        let total = mean(&posterior, "signal") + (1.0 + (-ln_alpha).exp()) * mean(&posterior, "background");
        prop_assert!((total - (on + off + 1.5)).abs() < 1e-5 * (on + off + 1.5).sqrt(), "{total}");
    }
}
