use proptest::prelude::*;

use super::*;
use crate::{
    dist::{Beta, Gamma, Normal, Poisson},
    quadrature::Quadrature,
    random::stream,
    special::ln_add_exp,
};

fn level(probability: f64) -> Level {
    Level::new(probability).unwrap()
}

#[track_caller]
fn assert_pieces(region: &Region, want: &[[f64; 2]], tolerance: f64) {
    let near = |(got, want): (&Interval, &[f64; 2])| {
        (got.low - want[0]).abs() <= tolerance && (got.high - want[1]).abs() <= tolerance
    };
    assert!(
        region.pieces.len() == want.len() && region.pieces.iter().zip(want).all(near),
        "{region:?}"
    );
}

fn table(range: Interval, ln_f: impl Fn(f64) -> f64) -> Marginal {
    Quadrature::over(range).tabulate(ln_f).unwrap().into()
}

#[test]
fn a_mode_at_an_edge_gives_a_one_sided_region() {
    let none_of_ten = Marginal::new(Beta::new(0.5, 10.5).unwrap());
    assert_pieces(&none_of_ten.hpd(level(0.95)), &[[0.0, 0.170_773_108_244_848]], 1e-12);
}

#[test]
fn a_u_shape_gives_two_pieces() {
    let end = (std::f64::consts::PI / 8.0).sin().powi(2);
    let arcsine = Marginal::new(Beta::new(0.5, 0.5).unwrap());
    assert_pieces(&arcsine.hpd(level(0.5)), &[[0.0, end], [1.0 - end, 1.0]], 1e-10);
}

#[test]
fn two_modes_give_two_pieces_from_a_table_and_from_draws() {
    let pair =
        table(Interval::REAL, |x| ln_add_exp(-0.5 * (x + 8.0).powi(2), -0.5 * (x - 8.0).powi(2)));
    let want = [[-9.0, -7.0], [7.0, 9.0]];
    let one_sigma = Level::from_sigmas(1.0).unwrap();
    assert_pieces(&pair.hpd(one_sigma), &want, 1e-8);
    let mut rng = stream(1, 0);
    let draws =
        Marginal::from_draws((0..20_000).map(|_| pair.draw(&mut rng)).collect(), Interval::REAL)
            .unwrap();
    assert_pieces(&draws.hpd(one_sigma), &want, 0.15);
}

#[test]
fn a_region_may_reach_an_edge_of_finite_density() {
    // A unit normal at 1, cut at 0: the region runs from 0 until Φ(x − 1) = Φ(−1) + 0.95·Φ(1).
    let cut = table(Interval::POSITIVE, |x| -0.5 * (x - 1.0).powi(2));
    let normal = Normal::new(1.0, 1.0).unwrap();
    let high = normal.upper_quantile(0.05 * normal.sf(0.0));
    assert_pieces(&cut.hpd(level(0.95)), &[[0.0, high]], 1e-8);
}

#[test]
fn a_light_spike_counts_for_neither_region_nor_mode() {
    let spiked = table(Interval::POSITIVE, |x| {
        ln_add_exp(-0.5 * (x - 10.0).powi(2), -14.0 - 0.5 * x.ln() - x)
    });
    assert!((spiked.mode() - 10.0).abs() < 1e-5);
    assert_pieces(&spiked.hpd(Level::from_sigmas(2.0).unwrap()), &[[8.0, 12.0]], 1e-4);
}

#[test]
fn an_angle_is_summarised_across_zero() {
    let summary = Marginal::new(Normal::new(-1.0, 3.0).unwrap())
        .on_circle(360.0)
        .summary(&[Level::from_sigmas(1.0).unwrap()]);
    let pieces = [&summary.intervals[0].hpd[..], &[summary.intervals[0].central]].concat();
    assert_pieces(
        &Region { pieces, probability: 0.0 },
        &[[0.0, 2.0], [356.0, 360.0], [356.0, 2.0]],
        1e-9,
    );
    assert_eq!(summary.median, 359.0);
}

#[test]
fn a_pole_far_out_in_the_tail_leaves_the_region_alone() {
    for side in [-1.0, 1.0] {
        let peak = table(Interval::new(-1.0, 1.0), |x| {
            -0.5 * (x / 0.05).powi(2) - 0.5 * (side * x).ln_1p()
        });
        assert_pieces(&peak.hpd(Level::from_sigmas(2.0).unwrap()), &[[-0.1, 0.1]], 0.002);
    }
}

#[test]
fn a_plateau_is_trimmed_to_the_level() {
    let stepped = table(Interval::UNIT, |x| if x < 0.5 { 0.0 } else { 3.0_f64.ln() });
    assert_pieces(&stepped.hpd(level(0.9)), &[[0.2, 1.0]], 1e-6);
}

#[test]
fn a_discrete_region_reports_the_mass_reached() {
    let masses = [0.3, 0.05, 0.4, 0.25].map(f64::ln);
    let listed = Marginal::new(
        Discrete::from_ln_weights([1.0, 2.0, 3.0, 4.0].into_iter().zip(masses)).unwrap(),
    );
    let region = listed.hpd(level(0.8));
    assert_pieces(&region, &[[1.0, 1.0], [3.0, 4.0]], 0.0);
    assert!((region.probability - 0.95).abs() < 1e-14);
    assert_eq!((listed.median(), listed.mode(), listed.upper_limit(level(0.7))), (3.0, 3.0, 3.0));

    let wide = Marginal::new(Poisson::new(1e8).unwrap());
    assert_pieces(&wide.hpd(Level::from_sigmas(2.0).unwrap()), &[[1e8 - 2e4, 1e8 + 2e4]], 2.0);
    assert_eq!(wide.probabilities().unwrap().len(), 10_000);
}

#[test]
fn draws_give_the_summaries_of_their_law() {
    let law = Marginal::new(Gamma::new(1.0, 2.0).unwrap());
    let mut rng = stream(2, 0);
    let draws =
        Marginal::from_draws((0..40_000).map(|_| law.draw(&mut rng)).collect(), Interval::POSITIVE)
            .unwrap();
    assert_pieces(&draws.hpd(level(0.9)), &[[0.0, 10.0_f64.ln() / 2.0]], 0.03);
    assert_eq!((draws.mode(), draws.hpd(level(0.9)).pieces[0].low), (0.0, 0.0));
    assert!(
        (draws.sd().unwrap() - 0.5).abs() < 0.015 && (draws.pdf(0.5) - law.pdf(0.5)).abs() < 0.04
    );
    assert_eq!(draws.with_moments(1).sd(), None);
}

#[test]
fn draws_of_a_count_give_its_region_however_many_values_it_spreads_over() {
    for mean in [2.5, 30.0, 1e3, 1e5, 1e8] {
        let (law, mut rng) = (Marginal::new(Poisson::new(mean).unwrap()), stream(3, 0));
        let draws = Marginal::from_counts((0..5000).map(|_| law.draw(&mut rng)).collect()).unwrap();
        for level in [Level::ONE_SIGMA, Level::NINETY_FIVE] {
            let (region, want) = (draws.hpd(level), law.hpd(level).pieces[0]);
            assert_pieces(&region, &[want.into()], (0.2 * mean.sqrt()).round());
            assert!(region.probability >= level.probability() - 1e-12);
        }
        assert!((draws.mode() - law.mode()).abs() <= 0.4 * mean.sqrt() && draws.is_discrete());
    }
    let apart = Marginal::from_counts([0.0, 1e9].repeat(100)).unwrap();
    assert_pieces(&apart.hpd(level(0.9)), &[[0.0; 2], [1e9; 2]], 0.0);
    assert_eq!(apart.probabilities().unwrap().len(), 2);
}

#[test]
fn a_table_may_have_values_far_apart() {
    let pair = Marginal::new(Discrete::from_ln_weights([(0.0, 0.0), (1e9, 0.0)]).unwrap());
    assert_pieces(&pair.hpd(level(0.9)), &[[0.0; 2], [1e9; 2]], 0.0);
    assert_eq!(pair.expectation(|x| x, &[]), Ok(5e8));
}

#[test]
fn a_density_narrower_than_its_rounding_still_has_a_region() {
    let needle = Marginal::new(Normal::new(1.0, 1e-300).unwrap());
    assert_pieces(&needle.hpd(level(0.9)), &[[1.0; 2]], 0.0);
}

#[test]
fn an_expectation_counts_both_sides_of_a_stretch_where_the_function_is_zero() {
    let (wide, unit) = (Normal::new(1.0, 2.0).unwrap(), Normal::new(0.0, 1.0).unwrap());
    let gain = Marginal::new(wide).expectation(|x| (wide.ln_pdf(x) - unit.ln_pdf(x)).max(0.0), &[]);
    // From SciPy's `quad`.
    assert!((gain.unwrap() - 1.575_470_53).abs() < 1e-7);
    let far = Marginal::new(unit).expectation(|x| f64::from(x.abs() > 6.0), &[]).unwrap();
    assert!((far / (2.0 * unit.sf(6.0)) - 1.0).abs() < 1e-7, "{far}");
    assert!(Marginal::new(unit).expectation(|x| x, &[]).is_err());
}

#[test]
fn constant_draws_are_summarised_and_bad_ones_refused() {
    let summary =
        Marginal::from_draws(vec![2.0; 9], Interval::REAL).unwrap().summary(&[level(0.9)]);
    assert_eq!((summary.mode, summary.intervals[0].hpd[0]), (2.0, Interval::new(2.0, 2.0)));
    assert!(Marginal::from_draws(vec![], Interval::REAL).is_err());
    assert!(Marginal::from_draws(vec![1.0, f64::NAN], Interval::REAL).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_region_holds_its_level_between_equal_densities(
        ln_a in 0.2..20.0_f64, ln_b in 1.0..20.0_f64, sigmas in 0.1..5.0_f64, ln_scale in -600.0..600.0_f64,
    ) {
        let beta = Beta::new(ln_a.exp(), ln_b.exp()).unwrap();
        prop_assume!(beta.mean().unwrap() < 0.99);
        let law = Marginal::new(Affine::new(beta, 0.0, ln_scale.exp()).unwrap());
        let level = Level::from_sigmas(sigmas).unwrap();
        let piece = law.hpd(level).pieces[0];
        prop_assert!(((law.cdf(piece.low) + law.sf(piece.high)) / level.tail() - 1.0).abs() < 1e-9);
        let ln_pdf = |x| law.distribution().ln_pdf(x);
        prop_assert!((ln_pdf(piece.low) - ln_pdf(piece.high)).abs() < 1e-8);
    }
}
