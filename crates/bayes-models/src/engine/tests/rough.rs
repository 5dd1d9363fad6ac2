//! Steps, bends and narrow features, against sums over fine grids.

use std::f64::consts::TAU;

use super::*;

/// The mean of the `places`, weighted by the exponential of `ln_weight`.
fn mean_over(places: impl Iterator<Item = f64>, ln_weight: impl Fn(f64) -> f64) -> f64 {
    let terms: Vec<_> = places.map(|x| (x, ln_weight(x))).collect();
    let top = terms.iter().map(|term| term.1).fold(f64::MIN, f64::max);
    let sum = |power| terms.iter().map(|(x, ln)| x.powi(power) * (ln - top).exp()).sum::<f64>();
    sum(1) / sum(0)
}

/// Unit noise about `curve`, at evenly spaced times from 0 to 9.98.
fn series(curve: impl Fn(f64) -> f64) -> (Vec<f64>, Vec<f64>) {
    let times: Vec<f64> = (0..500).map(|i| f64::from(i) / 50.0).collect();
    let noise = sample(Family::Normal, &[0.0, 1.0], times.len());
    (times.iter().zip(noise).map(|(&t, noise)| curve(t) + noise).collect(), times)
}

#[test]
fn a_change_point_is_sampled_across_its_steps() {
    let model = model!(
        Space::new().bounded("change", 2.0, 8.0).real("before").real("after"),
        normal_term().given(["t"]),
        |row, theta| [if row[1] < theta[0].value() { theta[1] } else { theta[2] }, T::from(1.0)]
    );
    let (y, t) = series(|t| if t < 4.0 { 0.0 } else { 0.8 });
    let want = mean_over((100..400).map(|i| (f64::from(i) + 0.5) / 50.0), |change| {
        let (before, after) = y.split_at(t.partition_point(|&t| t < change));
        let ln_mass = |part: &[f64]| -0.5 * (mean_and_squares(part).1 + (part.len() as f64).ln());
        ln_mass(before) + ln_mass(after)
    });
    let posterior = fit_powers(&model, &[], Data::new().column("y", y).column("t", t)).unwrap();
    let change = posterior.marginal("change").unwrap();
    assert!((change.mean().unwrap() - want).abs() < 0.07 * change.sd().unwrap(), "{want}");
}

#[test]
fn a_slope_that_is_free_only_far_down_is_excused() {
    let model = model!(
        Space::new().bounded("bend", 0.0, 10.0).real("level").real("slope").positive("sd"),
        normal_term().given(["t"]),
        |row, theta| {
            let beyond = -theta[0] + row[1];
            [theta[1] + theta[2] * (beyond + beyond.abs()) * 0.5, theta[3]]
        }
    );
    let fit_to = |slope: f64| {
        let (y, t) = series(|t| slope * (t - 4.0).max(0.0));
        fit_powers(&model, &[("sd", -1.0)], Data::new().column("y", y).column("t", t))
    };
    let posterior = fit_to(0.6).unwrap();
    assert!((posterior.marginal("bend").unwrap().median() - 4.0).abs() < 0.7);
    assert!(posterior.warnings()[0].contains("`slope` needs limits"));
    assert!(matches!(fit_to(0.05), Err(Error::Improper(_))));
}

#[test]
fn a_narrow_feature_of_the_prior_is_not_stepped_over() {
    let model = model!(Space::new().positive("m"), normal_term(), |_, theta| {
        [theta[0] + ((theta[0] - 500.0) / 10.0).tanh() * 20.0, T::from(10.0)]
    });
    let want = mean_over((40_000..60_000).map(|i| f64::from(i) / 100.0), |m| {
        let step = ((m - 500.0) / 10.0).tanh();
        (3.0 - 2.0 * step * step).ln() - 0.5 * ((m + 20.0 * step - 525.0) / 10.0).powi(2)
    });
    let posterior = Fit::new(&model, [525.0]).posterior().unwrap();
    assert!((posterior.marginal("m").unwrap().mean().unwrap() - want).abs() < 1e-4, "{want}");
}

#[test]
fn a_location_whose_error_grows_only_far_out_has_no_flat_prior() {
    let model = model!(Space::new().real("m"), normal_term(), |_, theta| {
        [theta[0], if theta[0].value() > 1e6 { theta[0] * 0.1 } else { T::from(1e5) }]
    });
    let y = [5e6, 4.5e6, 5.5e6];
    let want = mean_over((2000..20_000).map(|i| f64::from(i) * 1e3), |m| {
        -4.0 * m.ln() - y.iter().map(|y| 50.0 * (y / m - 1.0).powi(2)).sum::<f64>()
    });
    let posterior = Fit::new(&model, y).posterior().unwrap();
    assert!((posterior.marginal("m").unwrap().mean().unwrap() / want - 1.0).abs() < 1e-6);
}

#[test]
fn a_far_tail_holds_its_minor_mode() {
    let model = model!(Space::new().real("b"), normal_term().given(["x"]), |row, theta| {
        [theta[0] * theta[0] * row[1] + theta[0] * (1.0 - row[1]), -T::from(0.399) * row[1] + 0.4]
    });
    let data = Data::new().column("y", [9.0, 3.0]).column("x", [1.0, 0.0]);
    let prior = power_prior(&model, &[]);
    let posterior = Fit::new(&model, data).prior(&prior).far_tails(true).posterior().unwrap();
    // Both modes are as narrow, and the second row puts that at −3 fifteen errors away.
    let below = posterior.marginal("b").unwrap().cdf(0.0);
    assert!((below.ln() + 112.5).abs() < 0.01, "{below:e}");
}

/// A sinusoid of amplitude 3 in unit noise, at 80 random times in 2000 days.
fn wave(frequency: f64) -> Data {
    let t = sample(Family::Uniform, &[0.0, 2000.0], 80);
    let noise = sample(Family::Normal, &[0.0, 1.0], 160).split_off(80);
    let y = t.iter().zip(noise).map(|(t, noise)| 3.0 * (TAU * frequency * t + 2.0).sin() + noise);
    Data::new().column("y", y.collect::<Vec<_>>()).column("t", t)
}

#[test]
fn the_best_of_thousands_of_peaks_is_found() {
    let by_frequency = model!(
        Space::new().bounded("f", 0.01, 1.0).real("a").real("b").positive("sd"),
        normal_term().given(["t"]),
        |row, theta| {
            let angle = theta[0] * (TAU * row[1]);
            [theta[1] * angle.sin() + theta[2] * angle.cos(), theta[3]]
        }
    );
    let by_period = model!(
        Space::new().bounded("P", 1.0, 100.0).bounded("K", 0.0, 20.0).bounded("phase", 0.0, TAU),
        normal_term().given(["t"]),
        |row, theta| [
            theta[1] * (theta[0].recip() * (TAU * row[1]) + theta[2]).sin(),
            T::from(1.0)
        ]
    );
    for frequency in [0.0437, 0.5813, 0.8771] {
        let median = |model: &dyn Model, name| {
            fit_powers(model, &[], wave(frequency)).unwrap().marginal(name).unwrap().median()
        };
        assert!((median(&by_frequency, "f") - frequency).abs() < 1e-4, "{frequency}");
        assert!((median(&by_period, "P").recip() - frequency).abs() < 1e-4, "{frequency}");
    }
}

#[test]
fn a_width_is_integrated_into_the_tip_of_its_wedge() {
    let model = model!(
        Space::new().real("centre").positive("width"),
        Term::family("y", Family::Uniform),
        |_, theta| [theta[0] - theta[1] * 0.5, theta[0] + theta[1] * 0.5]
    );
    let y = sample(Family::Uniform, &[3.0, 5.0], 200);
    let range = y.iter().copied().fold(0.0, f64::max) - y.iter().copied().fold(9.0, f64::min);
    let posterior = fit_powers(&model, &[("width", -1.0)], &y).unwrap();
    let share = law(Family::Beta, &[199.0, 2.0]);
    for p in [0.01, 0.5, 0.99] {
        let above = posterior.marginal("width").unwrap().sf(range / share.quantile(p));
        assert!((above - p).abs() < 1e-4, "{above} vs {p}");
    }
}
