//! Stated priors.

use std::f64::consts::PI;

use bayes_core::model::{Mass, Prior};

use crate::{assert_gradient, assert_near, model};

#[test]
fn stated_priors_have_their_densities_and_masses() {
    let bell = (-0.125_f64).exp() / (8.0 * PI).sqrt();
    for (parameter, want, mass) in [
        ("min = -1, max = 'pi', prior = 'flat'", 1.0 / (1.0 + PI), Mass::Normalised),
        ("prior = 'flat'", 1.0, Mass::Improper),
        ("prior = 'normal(0, sqrt(4))'", bell, Mass::Normalised),
        ("min = 0, prior = 'normal(0, known)'", 2.0 * bell, Mass::Normalised),
        ("min = 0, max = 2, prior.density = 'b^2'", 3.0 / 8.0, Mass::Normalised),
        ("min = 0, prior.density = '3/b'", 3.0, Mass::Improper),
        ("prior = 'normal(0, a)'", bell, Mass::Normalised),
        ("min = 0, prior = 'normal(0, a)'", 2.0 * bell, Mass::Normalised),
        ("min = 0.5, prior = 'exponential(a)'", 2.0 / 1.0_f64.exp(), Mass::Normalised),
        (
            "max = 3, prior = 'exponential(a)'",
            2.0 / (2.0_f64.exp() - (-4.0_f64).exp()),
            Mass::Normalised,
        ),
        ("min = 0, prior.density = 'a/b'", 2.0, Mass::Improper),
    ] {
        let model = model(&format!(
            "parameters.a = {{ prior = 'uniform(1.5, 2.5)' }}\nparameters.b = {{ {parameter} }}\n\
             observations.y = 'normal(b, 1)'\ndata.known = 2"
        ));
        let (prior, mut gradient) = (model.prior(), [0.0; 2]);
        assert_near(prior.ln_density(&[2.0, 1.0], Some(&mut gradient)).unwrap().exp(), want, 1e-9);
        assert_gradient(|theta| prior.ln_density(theta, None).unwrap(), &[2.0, 1.0], &gradient);
        assert_eq!(prior.mass(), mass, "{parameter}");
    }
}
