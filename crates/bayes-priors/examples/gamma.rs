//! Derives three priors for the rate and the shape of a gamma distribution, and shows which of them
//! gives limits on the rate their frequentist coverage.

use bayes_core::{
    Space,
    autodiff::Real,
    model::{Data, Density, Design, Support},
};
use bayes_priors::{Error, Kind, Recipe, matching};

struct Gamma;

impl Density for Gamma {
    fn parameters(&self) -> Space {
        Space::new().positive("rate").positive("shape")
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    fn ln_density<T: Real>(&self, x: f64, theta: &[T]) -> T {
        (theta[1] - 1.0) * x.ln() - theta[0] * x
    }
}

fn main() -> Result<(), Error> {
    let design = Design::new(&Gamma, Data::new())?;
    println!("prior      route            π(2, 3)/π(1, 1)  matching residual");
    for kind in [Kind::Jeffreys, Kind::Reference, Kind::Matching] {
        let prior = Recipe::new(kind).derive(&design)?;
        let ratio = prior.ln_ratio(&[2.0, 3.0], &[1.0, 1.0])?.value.exp();
        let residual = matching::residual(&design, &prior, &[2.0, 3.0])?.abs();
        println!("{kind:<10} {:<16} {ratio:>15.4} {residual:>18.3}", prior.route().to_string());
    }
    Ok(())
}
