//! The file from which a killed run resumes.

use std::{
    fs, io,
    path::Path,
    time::{Duration, Instant},
};

use bayes_core::files::Staged;
use bayes_mcmc::Checkpoint;
use serde::{Deserialize, Serialize};

/// The format that this release writes. It reads every format up to this one.
const VERSION: u32 = 1;
/// Saving takes at most one part in this many of the time.
const WORK_PER_SAVE: u32 = 20;

/// What tells one run from another.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Identity {
    pub seed: u64,
    pub method: String,
    /// A point, and the logarithm of the posterior there, which any change of model, prior or data moves.
    pub theta: Vec<f64>,
    pub ln_density: f64,
}

#[derive(Serialize, Deserialize)]
struct Stored<I, C> {
    version: u32,
    identity: I,
    run: C,
}

/// Reads the run at `path`, if there is one. `ln_density` is that of the present run.
pub(super) fn load(
    path: &Path,
    identity: &Identity,
    ln_density: impl Fn(&[f64]) -> f64,
) -> Result<Option<Checkpoint>, bayes_mcmc::Error> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|error| fault(path, error))?,
    };
    let stored: Stored<Identity, Checkpoint> = serde_json::from_slice(&bytes).map_err(|error| {
        fault(
            path,
            format!("this is not a checkpoint that can be read ({error}); name another file"),
        )
    })?;
    if stored.version > VERSION {
        return Err(fault(
            path,
            format!("checkpoint format {} needs a later release", stored.version),
        ));
    }
    let old = &stored.identity;
    let is_same = (old.seed, &old.method, old.theta.len())
        == (identity.seed, &identity.method, identity.theta.len())
        && (ln_density(&old.theta) - old.ln_density).abs() <= 1e-9 + 1e-12 * old.ln_density.abs();
    if !is_same {
        let reason = "the checkpoint is of another model, prior, data set, method or seed; delete it, or name another file";
        return Err(fault(path, reason));
    }
    Ok(Some(stored.run))
}

/// Returns what saves a run to `path`, as often as is cheap. A failure leaves the last file whole.
pub(super) fn keeper(
    path: &Path,
    identity: Identity,
) -> impl FnMut(&Checkpoint) -> Result<(), bayes_mcmc::Error> + Send {
    let (mut saved, mut pause) = (Instant::now(), Duration::ZERO);
    move |run| {
        if saved.elapsed() < pause {
            return Ok(());
        }
        let started = Instant::now();
        let stored = Stored { version: VERSION, identity: &identity, run };
        let staged = Staged::write(path, |out| out.write_all(&serde_json::to_vec(&stored)?));
        staged.and_then(Staged::commit).map_err(|error| fault(path, error))?;
        (saved, pause) = (Instant::now(), WORK_PER_SAVE * started.elapsed());
        Ok(())
    }
}

fn fault(path: &Path, reason: impl ToString) -> bayes_mcmc::Error {
    bayes_mcmc::Error::File { path: path.into(), reason: reason.to_string() }
}
