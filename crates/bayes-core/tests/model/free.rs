//! Free densities and intensities.

use std::f64::consts::{PI, TAU};

use bayes_core::{
    Space,
    autodiff::Real,
    dist::Family,
    equations,
    model::{
        Data, Density, Design, Equations, Error, Likelihood, Model, Outputs, Row, Support, Term,
    },
    random::stream,
};

use crate::{assert_close, assert_likelihood, mean};

fn information(model: &dyn Model, theta: &[f64]) -> Vec<f64> {
    let design = Design::new(model, Data::new()).unwrap();
    design.information(theta).unwrap().matrix().as_slice().to_vec()
}

#[track_caller]
fn assert_information(model: &dyn Model, theta: &[f64], want: &[f64], tolerance: f64) {
    let d = theta.len();
    for (i, got) in information(model, theta).into_iter().enumerate() {
        let scale = (want[i / d * (d + 1)] * want[i % d * (d + 1)]).sqrt();
        assert!((got - want[i]).abs() < tolerance * scale, "at {theta:?}, {got} vs {}", want[i]);
    }
}

fn draws(model: &dyn Model, theta: &[f64], size: usize) -> Data {
    Design::sized(model, Data::new(), size).unwrap().simulate(theta, &mut stream(1, 0)).unwrap()
}

struct Asymmetry;

impl Density for Asymmetry {
    fn parameters(&self) -> Space {
        Space::new().bounded("a", -0.75, 0.75)
    }

    fn support(&self) -> Support {
        Support::between(-1.0, 1.0)
    }

    fn ln_density<T: Real>(&self, x: f64, theta: &[T]) -> T {
        (theta[0] * x + 0.375 * (1.0 + x * x)).ln()
    }
}

#[test]
fn a_density_gives_likelihood_information_and_draws() {
    let data = draws(&Asymmetry, &[0.3], 5000);
    let angles = data.get("x").unwrap();
    assert_close(mean(angles), 0.2, 0.035);
    let want = angles.iter().map(|x| (0.375 * (1.0 + x * x) + 0.5 * x).ln()).sum();
    assert_likelihood(&Likelihood::new(&Asymmetry, angles).unwrap(), &[0.5], want);
    assert_information(&Asymmetry, &[0.0], &[8.0 / 3.0 * (2.0 - PI / 2.0)], 1e-10);
}

#[test]
fn a_negative_density_is_an_error_even_away_from_the_data() {
    let likelihood = Likelihood::new(&Asymmetry, [0.5]).unwrap();
    assert!(matches!(likelihood.ln(&[0.8]), Err(Error::Negative { x: ..-0.6, .. })));
    assert!(matches!(likelihood.ln(&[-2.0]), Err(Error::Negative { x: 0.5, .. })));
    assert_close(likelihood.ln(&[0.75]).unwrap(), 0.84375_f64.ln(), 1e-12);
    assert!(matches!(Likelihood::new(&Asymmetry, [0.5, 1.5]), Err(Error::Datum { row: 2, .. })));
}

fn location_and_scale() -> Space {
    Space::new().real("location").positive("scale")
}

equations!(Gauss, location_and_scale(), [Term::density("x", Support::REAL)], |_, row, theta| {
    [((theta[0] - row[0]) / theta[1]).square() * -0.5]
});
equations!(Lorentz, location_and_scale(), [Term::density("x", Support::REAL)], |_, row, theta| {
    [-((theta[0] - row[0]).square() + theta[1].square()).ln()]
});
equations!(Cusp, location_and_scale(), [Term::density("x", Support::REAL)], |_, row, theta| {
    [-(theta[0] * 2.0 - row[0]).abs() / theta[1]]
});
equations!(
    Gamma,
    Space::new().positive("shape").positive("rate"),
    [Term::density("x", Support::POSITIVE)],
    |_, row, theta| [(theta[0] - 1.0) * row[0].ln() - theta[1] * row[0]]
);

#[test]
fn free_forms_match_their_families_wherever_the_mass_lies() {
    let cases: [(&dyn Model, Family, [f64; 2]); 7] = [
        (&Gauss, Family::Normal, [0.3, 2.0]),
        (&Gauss, Family::Normal, [1000.0, 1.0]),
        (&Lorentz, Family::Cauchy, [-40.0, 15.0]),
        (&Gamma, Family::Gamma, [3.0, 2.0]),
        (&Gamma, Family::Gamma, [500.0, 2.0]),
        (&Gamma, Family::Gamma, [0.4, 0.3]),
        (&Gamma, Family::Gamma, [0.05, 2.0]),
    ];
    for (model, family, theta) in cases {
        let data = draws(model, &theta, 20);
        let want = data.get("x").unwrap().iter().map(|&x| family.ln_pdf(x, &theta)).sum();
        assert_likelihood(&Likelihood::new(model, data).unwrap(), &theta, want);
        let [[a, b, _], [_, c, _], _] = family.information(&theta);
        assert_information(model, &theta, &[a, b, b, c], 1e-8);
    }
    assert_information(&Gauss, &[0.0, 1e-40], &[1e80, 0.0, 0.0, 2e80], 1e-8);
    let [[a, b, _], [_, c, _], _] = Family::Gamma.information(&[0.02, 2.0]);
    assert_information(&Gamma, &[0.02, 2.0], &[a, b, b, c], 1e-5);
}

#[test]
fn an_undeclared_kink_is_found() {
    assert_information(&Cusp, &[0.37, 0.5], &[16.0, 0.0, 0.0, 4.0], 1e-8);
    assert!(Design::new(&Cusp, Data::new()).unwrap().is_regular(&[0.37, 0.5], 0).unwrap());
}

equations!(
    Counts,
    Space::new().positive("mean"),
    [Term::density("n", Support::COUNTS)],
    |_, row, theta| [theta[0].ln() * row[0] - Real::ln_gamma(row[0] + 1.0)]
);
equations!(
    Zipf,
    Space::new().positive("power"),
    [Term::density("n", Support::whole(1.0, f64::INFINITY))],
    |_, row, theta| [-theta[0] * row[0].ln()]
);

#[test]
fn masses_are_summed_at_any_size() {
    for size in [1e-30, 0.01, 7.0, 2500.0, 1e7] {
        assert_information(&Counts, &[size], &[1.0 / size], 1e-6);
        assert_close(
            mean(draws(&Counts, &[size], 400).get("n").unwrap()) - size,
            0.0,
            0.2 * size.sqrt(),
        );
    }
    assert_likelihood(
        &Likelihood::new(&Counts, [3.0]).unwrap(),
        &[2.0],
        (8.0_f64 / 6.0).ln() - 2.0,
    );
    assert!(matches!(Likelihood::new(&Counts, [2.5]), Err(Error::Datum { .. })));

    let zipf = Likelihood::new(&Zipf, [1.0]).unwrap();
    assert_likelihood(&zipf, &[2.0], -(PI * PI / 6.0).ln());
    assert_likelihood(&zipf, &[1.5], -2.612_375_348_685_488_f64.ln());
    assert!(matches!(zipf.ln(&[1.0]), Err(Error::Integral { .. })));
}

equations!(
    Window,
    Space::new().positive("theta"),
    [Term::density("x", Support::REAL).with_limits()],
    |_, row, theta| [T::from(row[0].ln()), theta[0], theta[0].square(),]
);
equations!(
    HiddenEdge,
    Space::new().real("centre"),
    [Term::density("x", Support::between(-9.0, 9.0))],
    |_, row, theta| [T::from(if (row[0] - theta[0].value()).abs() < 1.0 { 0.0 } else { -1.0 })]
);

#[test]
fn limits_may_move_with_the_parameters() {
    let likelihood = Likelihood::new(&Window, [2.5, 3.0]).unwrap();
    assert_likelihood(&likelihood, &[2.0], (7.5_f64 / 36.0).ln());
    assert_eq!(likelihood.ln(&[2.6]), Ok(f64::NEG_INFINITY));
    assert!(!likelihood.design().is_regular(&[2.0], 0).unwrap());
    assert!(!Design::new(&HiddenEdge, Data::new()).unwrap().is_regular(&[0.3], 0).unwrap());
}

equations!(
    Lifetimes,
    Space::new().positive("rate"),
    [Term::density("t", Support::POSITIVE).given(["load"]).censored_by("running")],
    |_, row, theta| [theta[0] * (-row[0] * row[1])]
);

#[test]
fn each_covariate_has_its_own_normaliser_and_rows_may_be_censored() {
    let data = Data::new().column("t", [1.0, 2.0, 0.5]).column("load", [1.0, 3.0, 3.0]);
    let likelihood = Likelihood::new(&Lifetimes, data.column("running", [0.0, 1.0, 0.0])).unwrap();
    assert_likelihood(&likelihood, &[0.4], (0.4_f64 * 1.2).ln() - 0.4 * 8.5);
    assert_close(likelihood.design().information(&[0.4]).unwrap().matrix()[0], 3.0 / 0.16, 1e-9);
}

equations!(
    Spectrum,
    Space::new().positive("signal").real("mass"),
    [Term::intensity("m", Support::between(0.0, 10.0))],
    |_, row, theta| [(theta[0] * (((theta[1] - row[0]) / 1e-3).square() * -0.5).exp()
        / (1e-3 * TAU.sqrt())
        + 3.0)
        .ln()]
);

#[test]
fn an_intensity_counts_its_events_and_its_narrow_peak() {
    assert_likelihood(
        &Likelihood::new(&Spectrum, [1.0, 9.0]).unwrap(),
        &[5.0, 6.1],
        9.0_f64.ln() - 35.0,
    );
    assert_likelihood(&Likelihood::new(&Spectrum, Vec::new()).unwrap(), &[5.0, 6.1], -35.0);
    // With no signal to speak of, F = ∫ peak²/3.
    let got = information(&Spectrum, &[1e-30, 6.1])[0];
    assert_close(got, 1.0 / (6e-3 * PI.sqrt()), 1e-9);

    let events = draws(&Spectrum, &[1000.0, 6.1], 1);
    let near = events.get("m").unwrap().iter().filter(|m| (*m - 6.1).abs() < 0.01).count();
    assert_close(near as f64, 1000.0, 0.13);
}

equations!(
    Pair,
    Space::new().bounded("correlation", -1.0, 1.0),
    [Term::density("x", Support::REAL).and("y", Support::REAL)],
    |_, row, theta| {
        let (x, y, rho) = (row[0], row[1], theta[0]);
        [(rho * (2.0 * x * y) - (x * x + y * y)) / (-rho.square() + 1.0) * 0.5]
    }
);

#[test]
fn an_observation_may_have_two_dimensions() {
    let likelihood = Likelihood::new(&Pair, Data::new().number("x", 1.0).number("y", 0.0)).unwrap();
    assert_likelihood(&likelihood, &[0.6], -(0.8 * TAU).ln() - 0.5 / 0.64);
    assert_information(&Pair, &[0.6], &[1.36 / (0.64 * 0.64)], 1e-8);
    let data = draws(&Pair, &[0.6], 400);
    let products: Vec<f64> =
        data.get("x").unwrap().iter().zip(data.get("y").unwrap()).map(|(x, y)| x * y).collect();
    assert_close(mean(&products), 0.6, 0.23);
}

equations!(
    TwoSpots,
    Space::new().positive("share"),
    [Term::density("x", Support::between(0.0, 100.0)).and("y", Support::REAL)],
    |_, row, theta| {
        let (x, y) = (row[0], row[1]);
        let (height, centre) = if x < 50.0 { (theta[0] * 0.0, 5.0) } else { (theta[0].ln(), 95.0) };
        [height - 2.0 * (x - centre).powi(2) - 0.5 * y * y]
    }
);

#[test]
fn a_second_spot_beyond_a_deep_valley_counts_in_two_dimensions() {
    let data = Data::new().number("x", 5.0).number("y", 0.0);
    let likelihood = Likelihood::new(&TwoSpots, data).unwrap();
    // Each spot of unit height holds π.
    assert_likelihood(&likelihood, &[3.0], -(4.0 * PI).ln());
}

equations!(
    Unnormalised,
    Space::new().positive("rate"),
    [Term::density("x", Support::POSITIVE).normalised()],
    |_, row, theta| [-theta[0] * row[0]]
);

#[test]
fn a_false_claim_of_normalisation_is_caught() {
    let design = Design::new(&Unnormalised, Data::new()).unwrap();
    assert!(matches!(
        design.information(&[2.0]),
        Err(Error::NotNormalised { integral: 0.499..0.501, .. })
    ));
}

/// Three unit normals about a common mean, which the model draws itself.
struct Triple;

impl Equations for Triple {
    fn unknowns(&self) -> Space {
        Space::new().real("mean")
    }

    fn observations(&self) -> Vec<Term> {
        vec![
            Term::density("x", Support::REAL)
                .and("y", Support::REAL)
                .and("z", Support::REAL)
                .normalised(),
        ]
    }

    fn outputs<T: Real>(&self, _: usize, row: Row, theta: &[T]) -> Outputs<T> {
        [(0..3).map(|i| ((theta[0] - row[i]).square() + TAU.ln()) * -0.5).sum::<T>()].into()
    }

    fn draw_from(
        &self,
        _: usize,
        theta: &[f64],
        _: &[f64],
        rng: &mut dyn rand::Rng,
    ) -> Option<Vec<f64>> {
        Some((0..3).map(|_| Family::Normal.draw(&[theta[0], 1.0], rng)).collect())
    }
}

#[test]
fn many_dimensions_are_averaged_over_common_draws() {
    assert_information(&Triple, &[0.0], &[3.0], 0.02);
    assert_close(information(&Triple, &[5.0])[0], information(&Triple, &[0.0])[0], 1e-12);
}

equations!(
    PowerLaw,
    Space::new().positive("index"),
    [Term::density("x", Support::between(2.0, f64::INFINITY))],
    |_, row, theta| [(theta[0] + 1.0) * -row[0].ln()]
);

#[test]
fn a_power_law_is_paretos_at_any_index() {
    for index in [0.03, 0.2, 1.0, 2.5, 40.0] {
        let likelihood = Likelihood::new(&PowerLaw, [3.0]).unwrap();
        assert_close(
            likelihood.ln(&[index]).unwrap(),
            Family::Pareto.ln_pdf(3.0, &[2.0, index]),
            1e-8,
        );
        assert_information(&PowerLaw, &[index], &[index.powi(-2)], 1e-5);
    }
    let logarithms = draws(&PowerLaw, &[0.5], 20_000)
        .get("x")
        .unwrap()
        .iter()
        .map(|x| (x / 2.0).ln())
        .collect::<Vec<_>>();
    assert_close(mean(&logarithms), 2.0, 4.0 / 20_000_f64.sqrt());
}

equations!(
    Alternating,
    Space::new().positive("scale"),
    [Term::density("x", Support::COUNTS)],
    |_, row, theta| [theta[0].recip() * -row[0] + (PI * row[0]).cos()]
);

#[test]
fn terms_too_many_to_sum_and_too_rough_to_integrate_are_refused() {
    let likelihood = Likelihood::new(&Alternating, [0.0]).unwrap();
    let ratio = (-0.1_f64).exp();
    let total = (1.0_f64.exp() + ratio / 1.0_f64.exp()) / (1.0 - ratio * ratio);
    assert_close(likelihood.ln(&[10.0]).unwrap(), 1.0 - total.ln(), 1e-12);
    assert!(matches!(likelihood.ln(&[2000.0]), Err(Error::Integral { .. })));
}
