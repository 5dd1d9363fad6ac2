use bayes_mcmc::{Error, Gibbs, Kernel, Problem, random::Stream};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::{assert_moments, first_problem};

/// Standard normals with correlation 0.6, of which this draws the first.
pub fn first_of_a_pair<'a>() -> Gibbs<'a, [f64; 2]> {
    Gibbs::new(|rng| [0.0, rng.random_range(-50.0..50.0)])
        .draw(|x, rng| x[0] = conditional(x[1], rng))
        .record(["a", "b", "sum"], |x, out| out.copy_from_slice(&[x[0], x[1], x[0] + x[1]]))
}

/// Completes the pair with a kernel.
pub fn pair<'a>(kernel: Kernel) -> Gibbs<'a, [f64; 2]> {
    first_of_a_pair().block(
        kernel,
        |x| &mut x[1..],
        |x, y, gradient| {
            let z = (y[0] - 0.6 * x[0]) / 0.8;
            gradient.into_iter().for_each(|gradient| gradient[0] = -z / 0.8);
            -0.5 * z * z
        },
    )
}

fn conditional(other: f64, rng: &mut Stream) -> f64 {
    0.6 * other + 0.8 * rng.sample::<f64, _>(StandardNormal)
}

#[test]
fn exact_conditionals_and_every_kernel_give_the_joint_law() {
    let exact = first_of_a_pair().draw(|x, rng| x[1] = conditional(x[0], rng));
    let kernels =
        [Kernel::Auto, Kernel::Nuts, Kernel::Hamiltonian, Kernel::Metropolis, Kernel::Independence];
    for gibbs in kernels.map(pair).into_iter().chain([exact]) {
        assert_moments(
            &gibbs.sampler().run().unwrap(),
            &[(0.0, 1.0), (0.0, 1.0), (0.0, 3.2_f64.sqrt())],
        );
    }
}

#[test]
fn thinning_keeps_every_so_many_draws() {
    let run = |thin, draws| pair(Kernel::Auto).sampler().thin(thin).sample(draws).unwrap();
    assert_eq!(run(3, 100).chain(2).row(99), run(1, 300).chain(2).row(299));
}

#[test]
fn a_forgotten_or_failing_update_is_named() {
    let problem = first_problem(first_of_a_pair().sampler().run());
    assert_eq!(problem, Problem::Stuck { quantity: "b".into(), chain: 1 });
    let failing = first_of_a_pair().metropolis(|x| &mut x[1..], |_, _| f64::NAN);
    assert!(matches!(failing.sampler().run(), Err(Error::Density(_))));
}

#[test]
fn a_proposal_that_meets_nan_fails_the_run() {
    let walk = bayes_mcmc::Gibbs::new(|_| 1.0).hastings(|x, _| (x - 0.7, 0.0), |x: &f64| -x.ln());
    let error = walk.record(["x"], |x, out| out[0] = *x).sampler().run().unwrap_err();
    assert!(error.to_string().contains("NaN"), "{error}");
}
