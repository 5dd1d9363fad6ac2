use bayes_core::{
    Detail, Interval,
    harmonics::{angles, direction},
    quadrature::Quadrature,
    random::stream,
};
use rand::RngExt;

use super::*;

fn simulate(coefficients: &[f64], count: usize) -> Vec<(f64, f64)> {
    let mut rng = stream(1, 0);
    let trial = |_| {
        let (longitude, latitude) =
            (rng.random_range(0.0..360.0), rng.random_range(-1.0..1.0_f64).asin().to_degrees());
        (2.0 * rng.random::<f64>() < brightness(coefficients, direction(longitude, latitude)))
            .then_some((longitude, latitude))
    };
    (0..).filter_map(trial).take(count).collect()
}

fn ln_bayes_factor(posterior: &Posterior) -> f64 {
    posterior.detail("ln_bayes_factor").and_then(Detail::number).unwrap()
}

#[test]
fn events_at_the_poles_match_a_single_integral() {
    // Only the dipole's z matters, and a ball gives it the prior ¾(1 − z²). The exposure 1 + latitude/180
    // has a mean z of ⅛.
    let exposure = Exposure::by_latitude([(-90.0, 0.5), (90.0, 1.5)]).unwrap();
    let events = (0..40).map(|i| (0.0, if i < 9 { -90.0 } else { 90.0 }));
    let posterior = Anisotropy::from_events(events, exposure).unwrap().posterior().unwrap();
    let ln_density =
        |z: f64| 0.75_f64.ln() + 32.0 * z.ln_1p() + 10.0 * (-z).ln_1p() - 40.0 * (z / 8.0).ln_1p();
    let exact = Quadrature::over(Interval::new(-1.0, 1.0)).tabulate(ln_density).unwrap();
    assert!((ln_bayes_factor(&posterior) - exact.ln_integral()).abs() < 0.03);
    let sampled = posterior.marginal("dipole[z]").unwrap();
    assert!((bayes_core::Univariate::cdf(&exact, sampled.median()) - 0.5).abs() < 0.035);
}

#[test]
fn a_ratio_map_recovers_its_dipole_across_longitude_zero() {
    let pixel = |(longitude, latitude): (f64, f64)| {
        let first = 500.0 * (1.0 + 0.2 * direction(longitude, latitude)[0]);
        Pixel::new(longitude, latitude, first, 1000.0).unwrap()
    };
    let posterior = Anisotropy::from_pixels(
        simulate(&[0.0; 3], 200).into_iter().map(pixel).collect::<Vec<_>>(),
    )
    .posterior()
    .unwrap();
    let median = |name| posterior.marginal(name).unwrap().median();
    assert!((median("amplitude") - 0.2).abs() < 0.002 && (median("ratio") - 0.5).abs() < 0.001);
    assert!((posterior.checks(1).unwrap()[2].probability - 0.5).abs() < 0.1);
    let longitude =
        posterior.marginal("longitude").unwrap().summary(&[crate::testing::level(0.95)]);
    assert!(longitude.sd.unwrap() < 3.0 && longitude.intervals[0].hpd.len() == 2);
}

#[test]
fn the_grid_keeps_the_likelihood_of_many_events() {
    let (coefficients, harmonics) =
        ([0.2, -0.3, 0.1, 0.3, 0.0, -0.2, 0.1, 0.2], Harmonics::up_to(2));
    let events: Vec<Direction> =
        simulate(&coefficients, 40_000).into_iter().map(|(l, b)| direction(l, b)).collect();
    let exact = Events::new(&events, &[0.0; 8], &harmonics);
    let (mut want, mut got) = ([0.0; 8], [0.0; 8]);
    let miss = exact.ln_ratio(&coefficients, &mut want)
        - Events::gridded(&events, &[0.0; 8], &harmonics, 42)
            .unwrap()
            .ln_ratio(&coefficients, &mut got);
    assert!(
        miss.abs() < 1e-3 && want.iter().zip(got).all(|(want, got)| (want - got).abs() < 0.01),
        "{miss}"
    );
}

#[test]
fn a_grid_of_many_pixels_keeps_their_likelihood() {
    let pixel = |(longitude, latitude): (f64, f64)| {
        Pixel::new(longitude, latitude, 9.0 + latitude / 90.0, 90.0).unwrap()
    };
    let pixels: Vec<Pixel> = simulate(&[0.0; 3], 3000).into_iter().map(pixel).collect();
    let (harmonics, point) = (Harmonics::up_to(1), [0.01, 0.1, -0.02, -2.3]);
    let [exact, gridded] =
        [Pixels::new(&pixels, &harmonics), Pixels::gridded(&pixels, &harmonics, 12).unwrap()]
            .map(|it| it.ln_ratio(&point, &mut [0.0; 4]));
    assert!((exact - gridded).abs() < 1e-3, "{exact} vs {gridded}");
}

#[test]
fn one_event_is_no_evidence_of_anisotropy() {
    // The prior's mean brightness is 1 everywhere, so this tests the volume that it is spread over.
    for order in [1, 2] {
        let sky =
            Anisotropy::from_events([(10.0, 20.0)], Exposure::uniform()).unwrap().order(order);
        let posterior =
            sky.sampling(Sampling { ess: 1000.0, ..Default::default() }).posterior().unwrap();
        assert!(ln_bayes_factor(&posterior).abs() < 0.1, "order {order}");
    }
}

#[test]
fn a_check_exposes_a_wrong_exposure_and_passes_the_right_one() {
    let southern = Exposure::by_latitude([(-90.0, 1.0), (0.0, 1.0), (30.0, 0.0)]).unwrap();
    let (mut events, mut rng) = (simulate(&[0.0, 0.4, 0.0], 4000), stream(2, 0));
    events.retain(|&(l, b)| rng.random::<f64>() < southern.at(l, b));
    let checks = |exposure| {
        Anisotropy::from_events(events.clone(), exposure)
            .unwrap()
            .posterior()
            .unwrap()
            .checks(1)
            .unwrap()
    };
    assert_eq!(checks(Exposure::uniform())[1].probability, 1.0);
    assert!(checks(southern.clone()).iter().all(|check| (0.01..0.99).contains(&check.probability)));
}

#[test]
fn the_wall_keeps_the_brightness_positive_and_is_close_to_where_it_vanishes() {
    let (positive, mut rng) = (Positive::new(3), stream(1, 0));
    let directions = simulate(&[0.0; 3], 20_000);
    for peaked in [false, true] {
        let mut point: Vec<f64> = (0..15).map(|_| rng.random_range(-100.0..100.0)).collect();
        if peaked {
            point = Harmonics::up_to(3).at(direction(31.0, 17.0))[1..]
                .iter()
                .map(|value| 100.0 * value)
                .collect();
        }
        positive.constrain(&mut point);
        let darkest = directions
            .iter()
            .map(|&(l, b)| brightness(&point, direction(l, b)))
            .fold(1.0, f64::min);
        assert!((0.0..0.003).contains(&darkest), "{darkest}");
    }
}

#[test]
fn a_pixel_that_covers_a_hemisphere_sees_half_the_dipole() {
    let hemisphere =
        |latitude: f64, first| Pixel::new(0.0, latitude, first, 1e6).unwrap().radius(90.0).unwrap();
    let posterior = Anisotropy::from_pixels([hemisphere(90.0, 1.1e6), hemisphere(-90.0, 0.9e6)])
        .posterior()
        .unwrap();
    assert!((posterior.marginal("dipole[z]").unwrap().median() - 0.2).abs() < 1e-3);
}

#[test]
fn unwatched_or_impossible_directions_are_refused() {
    let southern = || Exposure::by_latitude([(-90.0, 1.0), (20.0, 0.0)]).unwrap();
    assert!(Anisotropy::from_events([angles([1.0, 0.0, 1.0])], southern()).is_err());
    assert!(Anisotropy::from_events([(0.0, -120.0)], southern()).is_err());
    assert!(Exposure::by_latitude([(-90.0, 1.0), (20.0, 0.5)]).is_err());
    assert!(
        Anisotropy::from_pixels([Pixel::new(0.0, 0.0, 1e15, 1e15).unwrap()]).posterior().is_err()
    );
}

#[test]
fn an_exposure_that_follows_the_events_explains_their_dipole() {
    let (coefficients, harmonics) = ([0.1, 0.0, 0.3], Harmonics::up_to(1));
    let exposure = Exposure::from_fn(move |longitude, latitude| {
        brightness(&coefficients, direction(longitude, latitude))
    });
    // Over the sphere, the square of a harmonic averages to 1/4π.
    let means = exposure.bands(&harmonics).unwrap().means();
    assert!(
        means
            .iter()
            .zip(coefficients)
            .all(|(a, b)| (4.0 * std::f64::consts::PI * a - b).abs() < 1e-4)
    );
    let sky = Anisotropy::from_events(simulate(&coefficients, 4000), exposure).unwrap();
    assert!(sky.posterior().unwrap().marginal("amplitude").unwrap().median() < 0.12);
}

#[test]
fn the_mean_ratio_has_the_moments_that_the_second_species_allows() {
    let moments = |second: f64| {
        let pixels = [(90.0, second), (-90.0, 0.0)]
            .map(|(latitude, second)| Pixel::new(0.0, latitude, 5.0, second).unwrap());
        let posterior = Anisotropy::from_pixels(pixels).posterior().unwrap();
        let ratio = posterior.marginal("ratio").unwrap();
        [ratio.mean(), ratio.sd()].map(|moment| moment.is_some())
    };
    assert_eq!([0.0, 1.0, 2.0].map(moments), [[false, false], [true, false], [true, true]]);
}
