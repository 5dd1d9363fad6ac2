//! A progress bar on standard error, if that is a terminal and the work turns out to be long.

use std::{
    io::{self, IsTerminal},
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use bayes_models::Sampling;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Randomness;

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// A bar that any thread can move. It is wiped when dropped.
pub struct Bar {
    /// When the work began; `None` if nobody is watching.
    start: Option<Instant>,
    bar: OnceLock<ProgressBar>,
}

impl Default for Bar {
    fn default() -> Self {
        Self { start: io::stderr().is_terminal().then(Instant::now), bar: OnceLock::new() }
    }
}

impl Bar {
    /// Shows that `done` of `total` steps of this `stage` are over.
    pub fn show(&self, stage: &'static str, done: usize, total: usize) {
        if self.start.is_none_or(|start| start.elapsed() < PATIENCE) {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{prefix} [{bar:30}] {human_pos}/{human_len}");
            let style = style.expect("the template is valid").progress_chars("=> ");
            ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        if bar.prefix() != stage {
            bar.set_prefix(stage);
        }
        if bar.length() != Some(total.max(done) as u64) {
            bar.set_length(total.max(done) as u64);
        }
        bar.set_position(done as u64);
    }
}

impl Randomness {
    /// Returns the settings of a sampled analysis, with a bar that lasts as long as they do.
    pub fn sampling(self) -> Sampling {
        let bar = Bar::default();
        let watched = bar.start.is_some();
        let show = move |progress: bayes_mcmc::Progress| {
            let stage = if progress.warming_up { "warming up" } else { "sampling" };
            bar.show(stage, progress.draws, progress.expected);
        };
        Sampling {
            ess: self.ess.into(),
            seed: self.seed,
            progress: watched.then(|| Arc::new(show) as _),
        }
    }
}
