//! Linear models, whose rows the core condenses, against the sum over every row.

use std::f64::consts::TAU;

use bayes_core::model::{Data, Design, Likelihood, Model};
use bayes_formula::ModelFile;

#[test]
fn condensed_rows_give_the_likelihood_and_gradient_of_them_all() {
    let x: Vec<f64> = (0..1500).map(|i| 1e3 + f64::from(i).sin()).collect();
    let y: Vec<f64> =
        x.iter().zip(0..).map(|(x, i)| 2.0 + 0.01 * x + 0.1 * f64::from(7 * i).cos()).collect();
    let (a, b, sd) = (2.1, 0.0099, 0.08);
    for (family, is_logarithmic) in [("normal", false), ("lognormal", true)] {
        let text = format!(
            "[parameters]\na = {{}}\nb = {{}}\nsd = {{}}\n[observations]\ny = '{family}(a + b*x + sin(x)^2/50, sd)'"
        );
        let model = ModelFile::parse("line", &text).unwrap();
        assert!(model.is_linear(0));
        let observed: Vec<f64> =
            y.iter().map(|y| if is_logarithmic { y.exp() } else { *y }).collect();
        let likelihood =
            Likelihood::new(&model, Data::new().column("x", x.clone()).column("y", observed))
                .unwrap();
        let mut got = [0.0; 4];
        got[0] = likelihood.ln_with_gradient(&[a, b, sd], &mut got[1..]).unwrap();

        let mut want = [0.0; 4];
        for (x, y) in x.iter().zip(&y) {
            let z = (y - a - b * x - x.sin().powi(2) / 50.0) / sd;
            let ln = -0.5 * (z * z + TAU.ln()) - sd.ln() - f64::from(is_logarithmic) * y;
            want.iter_mut()
                .zip([ln, z / sd, z * x / sd, (z * z - 1.0) / sd])
                .for_each(|(sum, term)| *sum += term);
        }
        assert!(
            got.iter().zip(want).all(|(got, want)| (got / want - 1.0).abs() < 1e-9),
            "{got:?} vs {want:?}"
        );
    }
    let curved = ModelFile::parse(
        "curve",
        "[parameters]\nb = {}\n[observations]\ny = 'normal(exp(b*x), 1)'",
    )
    .unwrap();
    assert!(!curved.is_linear(0));
}

#[test]
fn information_by_blocks_is_the_sum_over_single_rows() {
    let x: Vec<f64> = (0..9000).map(|i| f64::from(i).sin()).collect();
    let laws = [
        "student(4 + s, a + x, s)",
        "cauchy(a*x, s*exp(x))",
        "gamma(s, exp(a*x))",
        "weibull(s + x^2, a)",
        "poisson(exp(a + s*x))",
        "poisson(s + a*x)",
        "binomial(3 + 4*(x > 0), logistic(a + s*x))",
        "bernoulli(a + x/s/9)",
    ];
    for law in laws {
        let model =
            crate::model(&format!("[parameters]\na = {{}}\ns = {{}}\n[observations]\ny = '{law}'"));
        let information = |x: &[f64]| {
            let design = Design::new(&model, Data::new().column("x", x)).unwrap();
            design.information(&[0.4, 1.5]).unwrap().matrix()
        };
        let sum = x.chunks(3).map(information).reduce(|sum, more| sum + more).unwrap();
        assert!((information(&x) - &sum).amax() < 1e-11 * sum.amax(), "{law}");
    }
}

#[test]
fn a_slope_near_zero_keeps_the_digits_of_its_normalisation() {
    let model = crate::model(
        "[parameters]\nk = {}\n[observations]\ny = 'normal(k/(1 - exp(-k)) + log(1 + k)/k, 1)'",
    );
    let ln = Likelihood::new(&model, [3.0]).unwrap().ln(&[1e-15]).unwrap();
    crate::assert_near(ln, -0.5 * (1.0 + TAU.ln()), 1e-14);
}
