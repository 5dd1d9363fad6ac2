use nalgebra::DMatrix;

use super::*;
use crate::{
    Interval, Univariate,
    dist::Student,
    quadrature::Quadrature,
    random::{Stream, stream},
};

/// Asserts the means and covariance of draws, to about five standard errors.
#[track_caller]
fn assert_moments(
    means: &[f64],
    covariance: &DMatrix<f64>,
    draw: impl Fn(&mut Stream, &mut [f64]),
) {
    const COUNT: usize = 40_000;
    let (mut rng, mut draws) = (stream(1, 0), DMatrix::zeros(means.len(), COUNT));
    for point in draws.as_mut_slice().chunks_mut(means.len()) {
        draw(&mut rng, point);
        point.iter_mut().zip(means).for_each(|(x, mean)| *x -= mean);
    }
    let sds = covariance.diagonal().map(f64::sqrt);
    assert!(draws.column_mean().component_div(&sds).amax() < 0.025);
    let miss = &draws * draws.transpose() / COUNT as f64 - covariance;
    assert!(miss.component_div(&(&sds * sds.transpose())).amax() < 0.06, "{miss}");
}

#[test]
fn a_dirichlet_has_its_textbook_density_and_moments() {
    let law = Dirichlet::new(&[2.0, 3.0, 4.0]).unwrap();
    // 8!/(1!·2!·3!) = 3360.
    assert!((law.ln_pdf(&[0.2, 0.3, 0.5]).exp() - 3360.0 * 0.2 * 0.09 * 0.125).abs() < 1e-12);
    assert_eq!(law.ln_pdf(&[0.2, 0.3, 0.6]), f64::NEG_INFINITY);
    assert!((law.covariance()[(2, 1)] + 12.0 / 810.0).abs() < 1e-16);
    for (i, marginal) in
        law.updated(&[1e9, 0.0, 7.0]).unwrap().marginals().unwrap().iter().enumerate()
    {
        let variance = law.updated(&[1e9, 0.0, 7.0]).unwrap().covariance()[(i, i)];
        assert!((variance.sqrt() / marginal.sd().unwrap() - 1.0).abs() < 1e-12);
    }
}

#[test]
fn a_generalised_dirichlet_is_normalised_and_has_its_moments() {
    let law = GeneralisedDirichlet::new(&[2.0, 1.5], &[1.5, 4.0]).unwrap();
    let slice = |p: f64| {
        Quadrature::over(Interval::UNIT)
            .near(0.3, 0.2)
            .ln_inner(|v| law.ln_pdf(&[p, (1.0 - p) * v, (1.0 - p) * (1.0 - v)]))
    };
    let ln_total =
        Quadrature::over(Interval::UNIT).near(0.5, 0.2).ln_integral(|p| slice(p) + (-p).ln_1p());
    assert!(ln_total.unwrap().abs() < 1e-8);
    assert_moments(&law.means(), &law.covariance(), |rng, point| law.draw(rng, point));
}

#[test]
fn tiny_shapes_still_give_points_on_the_simplex() {
    let law = Dirichlet::new(&[1e-4; 3]).unwrap();
    assert_moments(&law.means(), &law.covariance(), |rng, point| law.draw(rng, point));
}

#[test]
fn a_multinomial_has_its_textbook_mass_and_moments() {
    let p = [0.2, 0.3, 0.5];
    let law = Multinomial::new(6.0, &p).unwrap();
    assert!((law.ln_pdf(&[1.0, 2.0, 3.0]).exp() - 60.0 * 0.2 * 0.09 * 0.125).abs() < 1e-15);
    let covariance = DMatrix::from_fn(3, 3, |i, j| 6.0 * p[i] * (f64::from(i == j) - p[j]));
    assert_moments(&p.map(|p| 6.0 * p), &covariance, |rng, counts| law.draw(rng, counts));
    assert!(Multinomial::new(6.0, &[0.5, 0.6]).is_err());
}

#[test]
fn a_student_pair_has_a_student_marginal() {
    let (centre, scale) = ([1.0, -2.0], DMatrix::from_row_slice(2, 2, &[4.0, 1.2, 1.2, 1.0]));
    let law = MultivariateStudent::new(12.0, &centre, scale.clone()).unwrap();
    let marginal = Quadrature::over(Interval::REAL).ln_integral(|y| law.ln_pdf(&[4.0, y])).unwrap();
    assert!((marginal - Student::new(12.0, 1.0, 2.0).unwrap().ln_pdf(4.0)).abs() < 1e-9);
    assert_moments(&centre, &(1.2 * &scale), |rng, point| law.draw(rng, point));
    let normal = MultivariateNormal::new(&centre, scale.clone()).unwrap();
    assert_moments(&centre, &scale, |rng, point| normal.draw(rng, point));
    assert!(
        MultivariateNormal::new(&centre, DMatrix::from_row_slice(2, 2, &[1.0, 2.0, 2.0, 1.0]))
            .is_err()
    );
}
