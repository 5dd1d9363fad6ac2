//! Progress and cancellation.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// A chain reports after this many draws.
pub(crate) const REPORT_EVERY: usize = 64;

/// How far a run has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Whether the chains are warming up, which takes as long as it needs. A run may return to it.
    pub warming_up: bool,
    /// The draws of this stage so far, over all chains.
    pub draws: usize,
    /// The draws that the run now expects to keep. It rises if they turn out too few.
    pub expected: usize,
}

pub(crate) type Report<'a> = dyn Fn(Progress) + Sync + 'a;

/// The link between the caller and the chains during one stage.
pub struct Monitor<'a> {
    report: Option<&'a Report<'a>>,
    cancel: Option<&'a AtomicBool>,
    start: Progress,
    draws: AtomicUsize,
}

impl<'a> Monitor<'a> {
    pub(crate) fn new(
        report: Option<&'a Report<'a>>,
        cancel: Option<&'a AtomicBool>,
        start: Progress,
    ) -> Self {
        Self { report, cancel, start, draws: AtomicUsize::new(start.draws) }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancel.is_some_and(|flag| flag.load(Relaxed))
    }

    /// Calls `draw` `count` times, unless the run is cancelled first.
    #[inline]
    pub(crate) fn repeat(&self, count: usize, mut draw: impl FnMut()) {
        for done in 1..=count {
            if self.is_cancelled() {
                return;
            }
            draw();
            if let Some(report) = self.report.filter(|_| done % REPORT_EVERY == 0 || done == count)
            {
                let new = (done - 1) % REPORT_EVERY + 1;
                report(Progress { draws: self.draws.fetch_add(new, Relaxed) + new, ..self.start });
            }
        }
    }
}
