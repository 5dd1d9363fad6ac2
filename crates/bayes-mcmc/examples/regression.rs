//! A straight line through six points, with unknown scatter.

use bayes_mcmc::{Error, Sampler, Space, target};

fn main() -> Result<(), Error> {
    let points = [(0.0, 1.1), (1.0, 2.9), (2.0, 5.2), (3.0, 6.8), (4.0, 9.1), (5.0, 10.8)];
    let density = target::from_fn(3, |theta| {
        let (intercept, slope, sd) = (theta[0], theta[1], theta[2]);
        let squares: f64 = points.iter().map(|(x, y)| (y - intercept - slope * x).powi(2)).sum();
        // Six normal densities, and the prior 1/sd.
        -0.5 * squares / (sd * sd) - 7.0 * sd.ln()
    });
    let space = Space::new().real("intercept").real("slope").positive("sd");
    let draws = Sampler::new(density).space(space).seed(1).run()?;
    for summary in &draws.diagnostics().summaries {
        println!("{} = {:.3} ± {:.3}", summary.name, summary.mean, summary.sd);
    }
    Ok(())
}
