//! The ways of sampling that are put to the test.

use std::fmt;

use bayes_mcmc::{Draws, Error, Gibbs, Kernel, Sampler, random::Stream, target};
use rand::RngExt;
use rand_distr::StandardNormal;

/// A density on the plane, with what to record of each draw.
pub trait Problem: Sync {
    /// The log-density and its gradient.
    fn evaluate(&self, x: [f64; 2]) -> (f64, [f64; 2]);
    fn names(&self) -> Vec<&'static str>;
    fn record(&self, x: [f64; 2], out: &mut [f64]);
}

#[derive(Clone, Copy)]
pub enum Subject {
    Joint(Kernel),
    /// Metropolis for one coordinate, and the default kernel for the other.
    WithinGibbs,
    /// A random walk that takes steps downhill somewhat too readily.
    Biased,
}

impl Subject {
    pub const SOUND: [Self; 6] = [
        Self::Joint(Kernel::Auto),
        Self::Joint(Kernel::Nuts),
        Self::Joint(Kernel::Hamiltonian),
        Self::Joint(Kernel::Metropolis),
        Self::Joint(Kernel::Independence),
        Self::WithinGibbs,
    ];

    /// Returns four chains of `draws` draws, of which one in `thin` is kept.
    pub fn sample(
        self,
        problem: &impl Problem,
        seed: u64,
        draws: usize,
        thin: usize,
    ) -> Result<Draws, Error> {
        let start = |rng: &mut Stream| [(); 2].map(|()| rng.random_range(-2.0..2.0));
        let gibbs = Gibbs::new(start).record(problem.names(), |x, out| problem.record(*x, out));
        let gibbs = match self {
            Self::Joint(kernel) => {
                let density = target::with_gradient(2, |x, gradient| {
                    let (value, slope) = problem.evaluate([x[0], x[1]]);
                    gradient.copy_from_slice(&slope);
                    value
                });
                let sampler =
                    Sampler::new(density).kernel(kernel).seed(seed).thin(thin).only_derived();
                return sampler
                    .derived(problem.names(), |x, _, out| problem.record([x[0], x[1]], out))
                    .sample(draws);
            }
            Self::WithinGibbs => gibbs
                .metropolis(|x| &mut x[..1], |x, first| problem.evaluate([first[0], x[1]]).0)
                .block(
                    Kernel::Auto,
                    |x| &mut x[1..],
                    |x, second, gradient| {
                        let (value, slope) = problem.evaluate([x[0], second[0]]);
                        gradient.into_iter().for_each(|gradient| gradient[0] = slope[1]);
                        value
                    },
                ),
            Self::Biased => gibbs.draw(|x, rng| (0..10).for_each(|_| biased_step(problem, x, rng))),
        };
        gibbs.sampler().seed(seed).thin(thin).sample(draws)
    }
}

fn biased_step(problem: &impl Problem, x: &mut [f64; 2], rng: &mut Stream) {
    let proposal = x.map(|x| x + 0.6 * rng.sample::<f64, _>(StandardNormal));
    let ratio = (problem.evaluate(proposal).0 - problem.evaluate(*x).0).exp();
    if rng.random::<f64>() < 1.5 * ratio {
        *x = proposal;
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Joint(kernel) => write!(f, "{kernel:?}"),
            Self::WithinGibbs => f.write_str("within Gibbs"),
            Self::Biased => f.write_str("planted bias"),
        }
    }
}
