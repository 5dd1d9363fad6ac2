use bayes_mcmc::{
    Error, Kernel, Problem, Sampler,
    target::{self, LogDensity},
};

use crate::{assert_moments, first_problem, normals};

const BOTH_KINDS: [Kernel; 2] = [Kernel::Auto, Kernel::Metropolis];

/// Unit normals in five dimensions at `centres` along the diagonal, the second with this weight.
fn two_modes(centres: [f64; 2], weight: f64) -> impl LogDensity + Clone + Send + Sync {
    target::with_gradient(5, move |x, gradient| {
        let [a, b] = centres.map(|c| -0.5 * x.iter().map(|x| (x - c).powi(2)).sum::<f64>());
        let (b, top) = (b + weight.ln(), a.max(b + weight.ln()));
        let (a, b) = ((a - top).exp(), (b - top).exp());
        let centre = (a * centres[0] + b * centres[1]) / (a + b);
        gradient.iter_mut().zip(x).for_each(|(gradient, x)| *gradient = centre - x);
        top + (a + b).ln()
    })
}

#[test]
fn scales_far_from_one_are_found_from_default_starts() {
    let (wide, narrow) = ((1e5, 2.5e4), (0.0, 1e-9));
    for parts in [&[wide][..], &[narrow], &[wide, narrow, (1e5, 1e-3)]] {
        for kernel in BOTH_KINDS {
            assert_moments(&Sampler::new(normals(parts)).kernel(kernel).run().unwrap(), parts);
        }
    }
}

#[test]
fn a_start_tells_scales_anywhere_among_the_doubles() {
    let parts = [(3e39, 1e38), (0.0, 1e-70), (1.0, 1.0)];
    assert_moments(&Sampler::new(normals(&parts)).start(&[3e39, 0.0, 1.0]).run().unwrap(), &parts);
}

#[test]
fn a_start_may_have_no_gradient_or_no_density() {
    let parts = [(0.0, 1e-4), (0.0, 300.0)];
    assert_moments(&Sampler::new(normals(&parts)).start(&[0.0, 0.0]).run().unwrap(), &parts);
    let shifted = target::with_gradient(1, |x, gradient| {
        gradient[0] = -1.0;
        if x[0] > 50.0 { -x[0] } else { f64::NEG_INFINITY }
    });
    assert_moments(&Sampler::new(shifted.clone()).run().unwrap(), &[(51.0, 1.0)]);
    assert_moments(&Sampler::new(shifted).start(&[49.0]).run().unwrap(), &[(51.0, 1.0)]);
}

#[test]
fn a_correlation_of_five_nines_is_learned() {
    let (correlation, scales) = (0.99999_f64, [1e-6, 1e4]);
    let ridge = target::with_gradient(2, |x, gradient| {
        let (a, b) = (x[0] / scales[0] - 50.0, x[1] / scales[1] + 20.0);
        let across = (b - correlation * a) / (1.0 - correlation * correlation);
        (gradient[0], gradient[1]) = ((correlation * across - a) / scales[0], -across / scales[1]);
        -0.5 * (a * a + across * (b - correlation * a))
    });
    for kernel in BOTH_KINDS {
        let draws = Sampler::new(ridge.clone()).kernel(kernel).run().unwrap();
        assert_moments(&draws, &[(5e-5, 1e-6), (-2e5, 1e4)]);
        assert!(draws.len() < 10_000, "{kernel:?} took {draws:?}");
    }
}

#[test]
fn a_failing_density_is_reported_with_its_position() {
    let nan = target::with_gradient(1, |x, gradient| {
        gradient[0] = -x[0];
        if x[0] > 1.5 { f64::NAN } else { -0.5 * x[0] * x[0] }
    });
    let error = target::from_fn(1, |x| if x[0] > 1.5 { Err("no orbit") } else { Ok(-x[0].abs()) });
    for (sampler, words) in [(Sampler::new(nan), "NaN"), (Sampler::new(error), "no orbit")] {
        let Problem::Density { place, reason } = first_problem(sampler.run()) else { panic!() };
        assert!(place.0[0].1 > 1.5 && reason.contains(words), "{place}: {reason}");
    }
    let error = Sampler::new(target::from_fn(1, |_| f64::NAN)).run().unwrap_err();
    assert!(
        matches!(&error, Error::NoStart { reason, .. } if reason.contains("x[1] = ")),
        "{error}"
    );
}

#[test]
fn separate_modes_are_refused_and_located() {
    for (seed, chains, kernel) in
        [(1, 4, Kernel::Auto), (2, 1, Kernel::Auto), (3, 2, Kernel::Metropolis)]
    {
        let sampler = Sampler::new(two_modes([-5.0, 5.0], 0.25)).start(&[5.0; 5]);
        let outcome = sampler.seed(seed).chains(chains).kernel(kernel).run();
        let Problem::Modes(modes) = first_problem(outcome) else { panic!() };
        assert_eq!(modes.len(), 2);
        for (mode, (centre, share)) in modes.iter().zip([(-5.0, 0.8), (5.0, 0.2)]) {
            assert!((mode.place.0[4].1 - centre).abs() < 0.1 && (mode.share - share).abs() < 0.02);
        }
    }
}

#[test]
fn modes_that_mix_or_do_not_matter_are_no_obstacle() {
    let close = Sampler::new(two_modes([-1.1, 1.1], 1.0)).ess(1000.0).run().unwrap();
    assert_moments(&close, &[(0.0, 2.21_f64.sqrt())]);
    // Every chain starts in the slight one.
    let lopsided = Sampler::new(two_modes([-5.0, 5.0], 1e-9)).start(&[5.0; 5]).run().unwrap();
    assert_moments(&lopsided, &[(-5.0, 1.0)]);
}

#[test]
fn an_improper_density_is_refused() {
    let ridge = target::with_gradient(2, |x, gradient| {
        (gradient[0], gradient[1]) = (x[1] - x[0], x[0] - x[1]);
        -0.5 * (x[0] - x[1]).powi(2)
    });
    let flat = target::with_gradient(1, |_, gradient| {
        gradient[0] = 0.0;
        0.0
    });
    for kernel in BOTH_KINDS {
        for sampler in [Sampler::new(ridge.clone()), Sampler::new(flat.clone())] {
            first_problem(sampler.kernel(kernel).run());
        }
    }
}

#[test]
fn divergences_that_persist_fail_the_run() {
    // Below the cliff the true density is nil, but no step is short enough to show it.
    let cliff = target::with_gradient(1, |x, gradient| {
        gradient[0] = -x[0];
        -0.5 * x[0] * x[0] - if x[0] > 1.0 { 1e6 } else { 0.0 }
    });
    let problem = first_problem(Sampler::new(cliff).run());
    assert!(matches!(problem, Problem::Divergences { .. }), "{problem}");
}
