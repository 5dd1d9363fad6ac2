//! One analysis, measured as a command and as a library call.

use std::{
    env,
    path::Path,
    process::{Command, Stdio},
};

use bayes_core::{Level, Posterior};
use benches::{Outcome, bayes, median, seconds};
use rayon::prelude::*;
use wait4::Wait4;

use crate::input::Input;

/// The argument with which this program runs one library call, in a process of its own, so that the
/// peak memory is that call's.
pub const CALL: &str = "--call";
/// A measurement is repeated, up to five times, until this many seconds have gone.
const PATIENCE: f64 = 1.0;

#[derive(Clone, Copy)]
pub struct Job {
    pub name: &'static str,
    pub sizes: [usize; 3],
    /// What a size counts.
    pub unit: &'static str,
    pub input: fn(usize) -> Input,
    /// The command's arguments, in which `SIZE` stands for the size.
    pub arguments: &'static str,
    pub call: fn(&Input) -> Outcome,
}

#[derive(Clone, Copy)]
pub struct Usage {
    pub seconds: f64,
    /// The peak of resident memory.
    pub bytes: f64,
}

pub struct Cost {
    pub command: Usage,
    pub library: Usage,
    pub reading: f64,
}

impl Job {
    pub fn measure(&self, size: usize) -> Outcome<Cost> {
        let folder = tempfile::tempdir()?;
        let (library, reading) = self.call_apart(size, folder.path())?;
        let mut bytes = 0.0;
        let seconds = repeated(|| {
            let usage = self.command(size, folder.path(), &[])?;
            bytes = usage.bytes;
            Ok(usage.seconds)
        })?;
        Ok(Cost { command: Usage { seconds, bytes }, library, reading })
    }

    /// Writes the input to `folder`, and returns what the library call takes, and the seconds that
    /// reading takes.
    pub fn call_apart(&self, size: usize, folder: &Path) -> Outcome<(Usage, f64)> {
        let mut command = Command::new(env::current_exe()?);
        let usage = run(command.current_dir(folder).args([CALL, self.name, &size.to_string()]))?;
        let [seconds, reading] = serde_json::from_slice(&std::fs::read(folder.join("times"))?)?;
        Ok((Usage { seconds, ..usage }, reading))
    }

    /// Serves [`call_apart`](Self::call_apart), in the current folder.
    pub fn prepare_and_call(&self, size: usize) -> Outcome {
        let input = (self.input)(size);
        input.write()?;
        let time = |work: &dyn Fn() -> Outcome| {
            repeated(|| {
                let (outcome, spent) = seconds(work);
                outcome.map(|()| spent)
            })
        };
        let times = [time(&|| (self.call)(&input))?, time(&|| input.read_back())?];
        Ok(std::fs::write("times", serde_json::to_vec(&times)?)?)
    }

    /// Runs the command once on the input in `folder`, with `more` arguments.
    pub fn command(&self, size: usize, folder: &Path, more: &[&str]) -> Outcome<Usage> {
        let arguments = self.arguments.replace("SIZE", &size.to_string());
        let counts = std::fs::read_to_string(folder.join("counts")).unwrap_or_default();
        let arguments = arguments.replace("COUNTS", &counts);
        run(bayes()?.current_dir(folder).args(arguments.split_whitespace()).args(more))
    }
}

/// Computes what the command prints of a posterior.
pub fn summarise(posterior: Result<Posterior, bayes_models::Error>) -> Outcome {
    let posterior = posterior?;
    let marginals: Vec<_> = posterior.quantities().map(|quantity| quantity.1).collect();
    marginals.par_iter().for_each(|marginal| {
        std::hint::black_box(marginal.summary(&[Level::ONE_SIGMA, Level::NINETY_FIVE]));
    });
    Ok(())
}

fn repeated(mut once: impl FnMut() -> Outcome<f64>) -> Outcome<f64> {
    let mut times = Vec::new();
    while times.len() < 5 && times.iter().sum::<f64>() < PATIENCE {
        times.push(once()?);
    }
    Ok(median(times))
}

fn run(command: &mut Command) -> Outcome<Usage> {
    let errors = tempfile::NamedTempFile::new()?;
    command.stdout(Stdio::null()).stderr(errors.reopen()?);
    let (ended, seconds) = seconds(|| command.spawn()?.wait4());
    let ended = ended?;
    if !ended.status.success() {
        return Err(format!("{command:?} failed: {}", std::fs::read_to_string(errors)?).into());
    }
    Ok(Usage { seconds, bytes: ended.rusage.maxrss as f64 })
}
