use bayes_core::Fault;
use bayes_mcmc::{Kernel, Problem, Sampler, Space, Stepper, random::stream, target};

use crate::{assert_moments, first_problem, normals};

const PAIR: [(f64, f64); 2] = [(1.0, 2.0), (-30.0, 0.1)];
const KERNELS: [&str; 5] = ["auto", "nuts", "hamiltonian", "metropolis", "independence"];

#[test]
fn every_kernel_reaches_the_target_ess() {
    for name in KERNELS {
        let draws = Sampler::new(normals(&PAIR)).kernel(name.parse().unwrap()).run().unwrap();
        assert_moments(&draws, &PAIR);
        let diagnostics = draws.diagnostics();
        assert!(diagnostics.least_ess() >= 4000.0 && diagnostics.greatest_rhat() < 1.01, "{name}");
    }
}

#[test]
fn every_kernel_steps_with_the_callers_generator() {
    for name in KERNELS {
        let (mut stepper, mut rng) = (Stepper::new(name.parse().unwrap()), stream(3, 0));
        let (mut target, mut x, mut squares) = (normals(&PAIR), [0.0; 2], Vec::new());
        while squares.len() < 8000 {
            stepper.step(&mut target, &mut x, &mut rng).unwrap();
            squares.extend(stepper.is_tuned().then(|| ((x[1] + 30.0) / 0.1).powi(2)));
        }
        assert!((squares.iter().sum::<f64>() / 8000.0 - 1.0).abs() < 0.15, "{name}");
        assert!(stepper.step(&mut target, &mut [0.0], &mut rng).is_err());
    }
}

#[test]
fn one_chain_works() {
    assert_moments(&Sampler::new(normals(&PAIR)).chains(1).run().unwrap(), &PAIR);
}

#[test]
fn a_seed_gives_the_same_draws_on_any_number_of_threads() {
    let run = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Sampler::new(normals(&PAIR)).seed(seed).run().unwrap())
    };
    assert_eq!(run(1, 5), run(3, 5));
    assert_ne!(run(1, 5), run(1, 6));
}

#[test]
fn constraints_bring_their_jacobians() {
    // Uniform on an interval, a simplex and a ball, with two ordered standard normals.
    let space =
        Space::new().bounded("u", 1.0, 3.0).simplex("p", 3).ball("b", 2, 2.0).ordered("o", 2);
    let density = target::with_gradient(8, |x, gradient| {
        gradient.fill(0.0);
        (gradient[6], gradient[7]) = (-x[6], -x[7]);
        -0.5 * (x[6] * x[6] + x[7] * x[7])
    });
    let (share, gap) = ((1.0 / 3.0, 18_f64.sqrt().recip()), std::f64::consts::PI.sqrt().recip());
    let sd = (1.0 - gap * gap).sqrt();
    let expected = [
        (2.0, 3_f64.sqrt().recip()),
        share,
        share,
        share,
        (0.0, 1.0),
        (0.0, 1.0),
        (-gap, sd),
        (gap, sd),
    ];
    assert_moments(&Sampler::new(density).space(space).run().unwrap(), &expected);
}

#[test]
fn derived_quantities_are_checked_too() {
    let sampler = || Sampler::new(normals(&PAIR));
    let draws =
        sampler().derived(["sum", "one"], |x, _, out| out.copy_from_slice(&[x[0] + x[1], 1.0]));
    let draws = draws.run().unwrap();
    assert_eq!(draws.get("sum").unwrap(), draws.get("x[1]").unwrap() + draws.get("x[2]").unwrap());

    let alone = sampler().derived(["twice"], |x, _, out| out[0] = 2.0 * x[0]).only_derived();
    assert_moments(&alone.run().unwrap(), &[(2.0, 4.0)]);
    let root = sampler().derived(["root"], |x, _, out| out[0] = x[0].sqrt());
    assert!(
        matches!(first_problem(root.run()), Problem::NotFinite { quantity, .. } if quantity == "root")
    );
}

#[test]
fn a_run_that_falls_short_still_holds_its_draws() {
    let error = Sampler::new(normals(&PAIR)).max_draws(300).run().unwrap_err();
    assert_eq!((error.fault(), error.draws().unwrap().len()), (Fault::Untrustworthy, 300));
    assert!(error.to_string().contains("run longer"), "{error}");
}

#[test]
fn bad_settings_are_the_callers_fault() {
    let sampler = || Sampler::new(normals(&PAIR));
    for sampler in [
        sampler().chains(0),
        sampler().thin(0),
        sampler().max_draws(0),
        sampler().ess(f64::NAN),
        sampler().ess(1e12),
        sampler().start(&[0.0]),
        sampler().space(Space::new().real("a")),
        sampler().space(Space::new().real("a").positive("b")).start(&[0.0, -1.0]),
        sampler().derived(["x[1]"], |_, _, _| {}),
        sampler().only_derived(),
        Sampler::new(target::from_fn(0, |_| 0.0)),
        Sampler::new(target::from_fn(1, |x| -x[0].abs())).kernel(Kernel::Nuts),
    ] {
        assert_eq!(sampler.run().unwrap_err().fault(), Fault::Input);
    }
    assert!("gibs".parse::<Kernel>().unwrap_err().to_string().contains("nuts"));
}
