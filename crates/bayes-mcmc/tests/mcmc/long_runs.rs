use std::sync::{
    Mutex,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use bayes_mcmc::{Checkpoint, Error, Kernel, Sampler};

use crate::{assert_moments, gibbs, normals};

const PAIR: [(f64, f64); 2] = [(1.0, 2.0), (-30.0, 0.1)];

#[test]
fn a_run_cancelled_at_any_time_resumes_to_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.json");
    for kernel in [Kernel::Auto, Kernel::Nuts, Kernel::Independence] {
        let sampler = || Sampler::new(normals(&PAIR)).kernel(kernel);
        let unbroken = sampler().run().unwrap();
        for (warming_up, after) in [(true, 0), (false, 100), (false, 3000)] {
            let flag = AtomicBool::new(false);
            let outcome = (sampler().cancel(&flag).checkpoints(usize::MAX, |run| run.save(&path)))
                .progress(|now| {
                    _ = flag.fetch_or(now.warming_up == warming_up && now.draws > after, Relaxed)
                })
                .run();
            assert!(matches!(outcome, Err(Error::Cancelled { .. })));
            assert_eq!(sampler().resume(Checkpoint::load(&path).unwrap()).run().unwrap(), unbroken);
        }
    }
}

#[test]
fn a_gibbs_run_resumes_from_each_of_its_checkpoints() {
    let sampler = || gibbs::pair(Kernel::Metropolis).sampler().ess(500.0);
    let kept = Mutex::new(Vec::new());
    let keep = |run: &Checkpoint<_>| {
        kept.lock().unwrap().push(serde_json::to_string(run).unwrap());
        Ok(())
    };
    let unbroken = sampler().run().unwrap();
    assert_eq!(sampler().checkpoints(100, keep).run().unwrap(), unbroken);
    let kept = kept.lock().unwrap();
    assert!(kept.len() > 4);
    for text in kept.iter() {
        assert_eq!(sampler().resume(serde_json::from_str(text).unwrap()).run().unwrap(), unbroken);
    }
}

#[test]
fn progress_counts_every_draw() {
    let most = AtomicUsize::new(0);
    let sampler = Sampler::new(normals(&PAIR))
        .progress(|now| _ = most.fetch_max(if now.warming_up { 0 } else { now.draws }, Relaxed));
    let draws = sampler.run().unwrap();
    assert_eq!(most.load(Relaxed), 4 * draws.len());
}

#[test]
fn a_stored_checkpoint_of_the_first_format_still_resumes() {
    let stored = include_str!("checkpoint-1.json");
    let checkpoint = || serde_json::from_str(stored).unwrap();
    assert_moments(&Sampler::new(normals(&PAIR)).resume(checkpoint()).run().unwrap(), &PAIR);

    let other = Sampler::new(normals(&PAIR[..1])).resume(checkpoint()).run();
    assert!(other.unwrap_err().to_string().contains("another sampler"));
    let later =
        serde_json::from_str::<Checkpoint>(&stored.replace(r#""version":1"#, r#""version":99"#));
    assert!(later.unwrap_err().to_string().contains("later release"));
}
