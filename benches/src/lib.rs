//! What the suites in `src/bin` share: timing, running peers, and printing the comparison.

mod measure;
mod peer;
mod stan;
mod table;
mod timing;

pub use measure::{effective_draws, time_to_target};
pub use peer::{Peer, bayes, output, python};
pub use stan::Stan;
pub use table::{Table, duration};
pub use timing::{alternate, cpu_seconds, median, seconds};

/// A suite's result. Its errors are only ever printed.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
