//! Effective draws per CPU second against nuts-rs, warm-up included, and the gain from a second thread.

#[cfg(feature = "nuts-rs")]
mod peer;
#[cfg(feature = "nuts-rs")]
mod race;
#[cfg(feature = "nuts-rs")]
mod score;
#[cfg_attr(not(feature = "nuts-rs"), allow(dead_code, reason = "only the race uses every target"))]
mod targets;

use bayes_mcmc::{Sampler, target};
use benches::{Outcome, Table, alternate, seconds};
use rayon::ThreadPoolBuilder;
use targets::{Job, SCRATCH};

const CHAINS: usize = 4;
#[cfg(feature = "nuts-rs")]
const DRAWS: usize = 1000;

fn main() -> Outcome {
    let table = Table::new("samplers");
    // Idle threads spin, which would count as CPU time.
    #[cfg(feature = "nuts-rs")]
    ThreadPoolBuilder::new().num_threads(1).build()?.install(|| race::run(&table))?;
    #[cfg(not(feature = "nuts-rs"))]
    table.skip("all targets", "nuts-rs", "build with `--features nuts-rs`");

    for (name, ess) in [("eight-schools", 6e5), ("logistic", 1e5)] {
        let job = targets::main_jobs().into_iter().find(|job| job.name == name).ok_or(name)?;
        let on = |threads| -> Outcome<f64> {
            let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
            let (draws, seconds) = seconds(|| pool.install(|| sampler(&job).ess(ess).run()));
            Ok(draws.map(|_| seconds)?)
        };
        let times = alternate(3, |_| on(2), |_| on(1))?;
        table.row(&format!("{name}, two threads"), "one thread", times, 1.8);
    }
    Ok(())
}

fn sampler(job: &Job) -> Sampler<'_> {
    let mut scratch = vec![0.0; SCRATCH];
    let gradient = move |x: &[f64], out: &mut [f64]| (job.gradient)(x, out, &mut scratch);
    Sampler::new(target::with_gradient(job.dimension, gradient)).chains(CHAINS)
}
