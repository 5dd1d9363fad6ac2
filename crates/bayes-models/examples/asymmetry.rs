//! Fits the angular law 3(1 + x²)/8 + ax, under the reference prior that follows from it.
//!
//! Run it with `cargo run -p bayes-models --example asymmetry`.

use bayes_core::{
    Space,
    autodiff::Real,
    model::{Data, Density, Design, Support},
    random::stream,
};
use bayes_models::{Level, engine::Fit};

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

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let angles =
        Design::sized(&Asymmetry, Data::new(), 500)?.simulate(&[0.2], &mut stream(1, 0))?;
    let posterior = Fit::new(&Asymmetry, angles)
        .derived("forward", |theta| 0.5 + 0.5 * theta[0])
        .posterior()?;
    for (name, marginal) in posterior.quantities() {
        let interval = marginal.central(Level::new(0.95)?);
        println!(
            "{name}: {:.3}, with 95% from {:.3} to {:.3}",
            marginal.median(),
            interval.low,
            interval.high
        );
    }
    Ok(())
}
