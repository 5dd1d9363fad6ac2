//! The shortcuts for large data: the pilot, and the polynomial that stands in for the density.

use bayes_core::model::{Likelihood, Support};
use rand::seq::SliceRandom;

use super::{
    super::{landscape::Landscape, pilot, target::Target},
    *,
};

const ROWS: usize = 40_000;

fn line_data() -> Data {
    let x: Vec<f64> = (0..ROWS).map(|i| f64::from(i % 2 == 0) - 0.5).collect();
    let noise = sample(Family::Normal, &[0.0, 2.0], ROWS);
    let y: Vec<f64> = x.iter().zip(noise).map(|(x, noise)| 3.0 * x + noise).collect();
    Data::new().column("x", x).column("y", y)
}

#[test]
fn a_pilot_leads_to_the_exact_posterior() {
    let (model, y) = (normal(), sample(Family::Normal, &[1e3, 0.1], ROWS));
    let (prior, likelihood) =
        (power_prior(&model, &[("sd", -1.0)]), Likelihood::new(&model, &y).unwrap());
    assert_eq!(pilot::summits(&model.space(), &likelihood, &prior).len(), 1);
    let ((mean, squares), n) = (mean_and_squares(&y), ROWS as f64);
    let exact = law(Family::Student, &[n - 1.0, mean, (squares / (n - 1.0) / n).sqrt()]);
    let posterior = Fit::new(&model, &y).far_tails(true).posterior().unwrap();
    assert_same(posterior.marginal("mean").unwrap(), &exact);
    let far = posterior.marginal("mean").unwrap().cdf(exact.quantile(1e-100));
    assert!((far / 1e-100 - 1.0).abs() < 1e-4, "{far:e}");
}

#[test]
fn a_line_too_faint_for_the_pilot_is_still_found() {
    let model = model!(
        Space::new().bounded("place", 0.05, 0.95),
        Term::density("x", Support::between(0.0, 1.0)).normalised(),
        |row, theta| [((((theta[0] - row[0]) / 0.005).square() * -0.5).exp()
            * (0.005 / 0.012_533)
            + 0.995)
            .ln()]
    );
    let mut x = sample(Family::Uniform, &[0.0, 1.0], ROWS);
    x[..200].copy_from_slice(&sample(Family::Normal, &[0.7, 0.005], 200));
    let posterior = fit_powers(&model, &[], &x).unwrap();
    assert!((posterior.marginal("place").unwrap().median() - 0.7).abs() < 0.005);
}

#[test]
fn all_the_rows_rank_two_peaks() {
    let model =
        model!(Space::new().real("place"), Term::family("y", Family::Cauchy), |_, theta| [
            theta[0],
            T::from(1.0)
        ]);
    for seed in 0..6 {
        let mut rng = stream(seed, 0);
        let mut y: Vec<f64> = (0..ROWS)
            .map(|i| Family::Normal.draw(&[if i < 19_900 { 30.0 } else { 70.0 }, 1.0], &mut rng))
            .collect();
        y.shuffle(&mut rng);
        let posterior = fit_powers(&model, &[], &y).unwrap();
        assert!((posterior.marginal("place").unwrap().median() - 70.0).abs() < 0.5, "{seed}");
    }
}

#[test]
fn a_pilot_that_misses_the_telling_rows_is_not_believed() {
    let (model, mut x) = (line(), sample(Family::Normal, &[0.0, 1.0], ROWS));
    x[12_345] = 3000.0;
    let data = line_data().column("x", x);
    let likelihood = Likelihood::new(&model, data).unwrap();
    assert!(pilot::summits(&model.space(), &likelihood, &power_prior(&model, &[])).is_empty());
}

#[test]
fn a_stand_in_keeps_its_tolerance_and_is_exact_far_out() {
    let model = line();
    let (prior, likelihood) =
        (power_prior(&model, &[]), Likelihood::new(&model, line_data()).unwrap());
    let target = Target::posterior(model.space(), &likelihood, &prior, 1.0);
    let landscape = Landscape::survey(&target).unwrap();
    let (stand_in, mode) = (target.stand_in(&landscape, 1e-3).unwrap(), &landscape.modes[0]);
    for (widths, tolerance) in [(0.0, 1e-3), (-1.0, 1e-3), (3.0, 1e-3), (10.0, 0.0)] {
        let theta = target.parameters((&mode.u + widths * mode.axes.column_sum()).as_slice());
        let [(ours, slopes), (exact, gradient)] = [&stand_in, &target].map(|density| {
            let mut gradient = [0.0; 3];
            (density.ln_density(&theta, Some(&mut gradient)).unwrap(), gradient)
        });
        assert!((ours - exact).abs() <= tolerance, "{widths}: {ours} vs {exact}");
        assert!(slopes.iter().zip(gradient).all(|(ours, exact)| (ours - exact).abs() < 0.5));
    }
}

#[test]
fn threads_change_no_bit() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let posterior = pool.install(|| Fit::new(&line(), line_data()).posterior()).unwrap();
        posterior.quantities().map(|(_, marginal)| marginal.median()).collect::<Vec<_>>()
    };
    let medians = on(1);
    assert_eq!(medians, on(3));
    assert!((medians[1] - 3.0).abs() < 0.08, "{medians:?}");
}
