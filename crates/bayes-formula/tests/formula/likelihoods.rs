//! Each kind of observation, against closed forms.

use std::f64::consts::PI;

use bayes_core::model::{Data, Design, Likelihood, Model, Prior};

use crate::{assert_gradient, assert_near, model};

/// Returns the log-likelihood, after checking its gradient.
#[track_caller]
fn ln_likelihood(observations: &str, data: &str, theta: [f64; 2]) -> f64 {
    let parameters = "a = {}\nb = { min = 0 }";
    let model = model(&format!(
        "[parameters]\n{parameters}\n[observations]\n{observations}\n[data]\n{data}"
    ));
    let likelihood = Likelihood::new(&model, model.data(&Data::new()).unwrap()).unwrap();
    let mut gradient = [0.0; 2];
    let ln = likelihood.ln_with_gradient(&theta, &mut gradient).unwrap();
    assert_gradient(|theta| likelihood.ln(theta).unwrap(), &theta, &gradient);
    ln
}

#[test]
fn each_kind_of_observation_has_its_likelihood() {
    let ln = f64::ln;
    let cut = ln(2.0) - 3.0 - ln((-2.0_f64).exp() - (-6.0_f64).exp());
    for (observations, data, want) in [
        ("n = 'poisson(b*t)'", "n = [1, 0]\nt = [1, 3]", ln(2.0) - 8.0),
        ("n = 'poisson(b*t)'", "n = [1, 0]\nt = '1/2'", -2.0),
        ("n = 'poisson(exp(a*t))'", "n = 1\nt = 2", 1.0 - 1.0_f64.exp()),
        ("k = 'bernoulli(logistic(2000*a))'", "k = 0", -1000.0),
        ("n = 'poisson(b)'\nk = 'binomial(n, a)'", "n = 2\nk = 1", -2.0),
        (
            "t = { distribution = 'exponential(b)', censored = 'c' }",
            "t = [1, 3]\nc = [0, 1]",
            ln(2.0) - 8.0,
        ),
        (
            "t = { density = 'exp(-b*t)', min = 0, censored = 'c' }",
            "t = [1, 3]\nc = [0, 1]",
            ln(2.0) - 8.0,
        ),
        (
            "t = { density = 'exponential_pdf(t - 1, b)', min = 0, censored = 'c' }",
            "t = [2, 4, 3, 4]\nc = [0, 1, 1, 1]",
            ln(2.0) - 18.0,
        ),
        ("t = { distribution = 'exponential(b)', min = 1, max = 3 }", "t = 1.5", cut),
        ("t = { density = 'exp(-b*t)', min = '2*a', max = 'end' }", "t = [1.5]\nend = [3]", cut),
        ("k = { mass = 'a^k', min = 0 }", "k = 3", ln(1.0 / 16.0)),
        ("k = { distribution = 'poisson(b)', min = 1 }", "k = 1", ln(2.0 / 2.0_f64.exp_m1())),
        ("x = { intensity = 'b*x', min = 0, max = 3 }", "x = [1, 2]", ln(8.0) - 9.0),
        ("x = { intensity = 'b*x', min = 0, max = 3 }", "x = []", -9.0),
        ("x = { density = 'x*uniform_pdf(x, 0, 1)', min = -1, max = 2 }", "x = 0.5", 0.0),
    ] {
        assert_near(ln_likelihood(observations, data, [0.5, 2.0]), want, 1e-9);
    }
}

#[test]
fn a_negative_binomial_keeps_its_digits_up_to_the_poisson_limit() {
    for (data, rows) in [("k = 3", 1.0), ("k = [3, 3, 3, 3, 3, 3, 3, 3, 3, 3]", 10.0)] {
        // Two failures at p = 0.8: four orders of three successes and one failure, and then the other.
        let plain = ln_likelihood("k = 'negative_binomial(b, b/(a + b))'", data, [0.5, 2.0]);
        assert_near(plain, rows * (4.0 * 0.64 * 0.008_f64).ln(), 1e-12);
        let near = "k = 'negative_binomial(1e17/a, 1/(1 + a*b/1e17))'";
        assert_near(
            ln_likelihood(near, data, [0.5, 2.0]),
            rows * ((8.0_f64 / 6.0).ln() - 2.0),
            1e-12,
        );
    }
}

#[test]
fn densities_neither_overflow_nor_underflow() {
    let mixture = "x.density = 'a*normal_pdf(x, 0, b) + (1 - a)*normal_pdf(x, 1, b)'";
    assert_near(
        ln_likelihood(mixture, "x = 101", [0.5, 1.0]),
        -5000.0 - (8.0 * PI).sqrt().ln(),
        1e-12,
    );
    // ln Γ(301) = 1414.9058499450680, and 300³⁰⁰ is beyond the largest double.
    let gamma = "x = { density = 'x^a*exp(-b*x)', min = 0 }";
    let want = 300.0 * 300.0_f64.ln() - 300.0 - 1_414.905_849_945_068;
    assert_near(ln_likelihood(gamma, "x = 300", [300.0, 1.0]), want, 1e-9);
    for divisor in ["exp(1000*a) - 1", "1 + exp(1000*a)"] {
        let rising = format!("x = {{ density = 'exp(a*x)/({divisor})', min = 0, max = 1000 }}");
        assert_near(ln_likelihood(&rising, "x = 999", [2.0, 1.0]), 2.0_f64.ln() - 2.0, 1e-9);
    }
}

#[test]
fn a_negative_density_is_reported() {
    for density in ["1 + a*x", "x*exp(a*x)", "exp(a*x) - exp(-a*x)", "x^a"] {
        let model = model(&format!(
            "parameters.a = {{}}\nobservations.x = {{ density = '{density}', min = -1, max = 1 }}"
        ));
        let error = Likelihood::new(&model, [0.5]).unwrap().ln(&[2.5]).unwrap_err();
        assert!(error.to_string().contains("negative"), "{density}: {error}");
    }
}

#[test]
fn kinks_and_peaks_are_made_known() {
    for (density, want) in [
        ("if(x < a, x, 1)", &[4.0][..]),
        ("exp(-abs(2*x - a))", &[2.0]),
        ("min(x/w, a) + max(a - x, 1)", &[3.0, 12.0]),
        ("1 + (abs(x - a) < w)", &[1.0, 4.0, 7.0]),
        ("1 + (x^2 > a)", &[-2.0, 0.0, 2.0]),
        ("1 + (exp(x) > -a)", &[]),
        ("1/((x - 2*a)^2 + 1)", &[8.0]),
        ("normal_pdf(x, a, w)", &[-20.0, 4.0, 28.0]),
        ("uniform_pdf(x, w, a) + laplace_pdf(x - 1, a, 1)", &[3.0, 4.0, 5.0]),
    ] {
        let model = model(&format!("parameters.a = {{}}\nobservations.x.density = '{density}'"));
        let mut kinks = model.landmarks(0, &[4.0], &vec![3.0; model.terms()[0].covariates.len()]);
        kinks.sort_by(f64::total_cmp);
        kinks.dedup();
        assert_eq!(kinks, want, "{density}");
    }
    let needle =
        "x = { intensity = 'b*normal_pdf(x, 123 + a, 1e-3) + 0.001', min = 0, max = 1000 }";
    assert_near(ln_likelihood(needle, "x = []", [0.456, 2.0]), -3.0, 1e-7);
}

#[test]
fn only_the_columns_that_are_used_are_wanted() {
    let model = model("parameters.b = {}\nobservations.n = 'poisson(b*`live time`*k)'\ndata.k = 2");
    assert_eq!(model.wanted().collect::<Vec<_>>(), ["n", "live time"]);
    let more = Data::new().column("live time", [1.0, 2.0]).column("b", []).column("other", []);
    let covariates = model.covariates(&more).unwrap();
    assert_eq!(covariates.names().collect::<Vec<_>>(), ["k", "live time"]);
    assert!(Design::new(&model, covariates).is_ok());
    assert!(model.data(&more).unwrap_err().to_string().starts_with("`n` has no observed value"));
}

/// Users keep their files, so this one must never be edited.
#[test]
fn a_file_of_the_first_version_keeps_its_meaning() {
    let model = model(include_str!("version-1.toml"));
    let likelihood = Likelihood::new(&model, model.data(&Data::new()).unwrap()).unwrap();
    let theta = [2.0, 4.0, 0.5];
    assert_eq!(model.space().names(), ["signal", "background", "efficiency"]);
    assert_near(likelihood.ln(&theta).unwrap(), 8.0_f64.ln() - 6.0 - 1.0 + 0.5_f64.ln(), 1e-10);
    assert_near(model.prior().ln_density(&theta, None).unwrap(), 0.75_f64.ln(), 1e-14);
    let derived: Vec<_> =
        model.derived().iter().map(|(_, formula)| formula.value(&theta)).collect();
    assert_eq!(derived, [3.0, 2.0 / 3.0, -2.0]);
    let (function, expected) = &model.expectations()[0];
    assert_eq!((function.text(), function.value(&theta), *expected), ("signal^2", 4.0, 10.0));
}
