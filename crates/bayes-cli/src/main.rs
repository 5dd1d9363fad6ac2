//! The `bayes` command: arguments and tables in; text, JSON, CSV and HTML out.
//!
//! It holds no statistics. Each entry in `commands` reads its input through `table`, calls a library
//! crate, and hands the result to `frame`, which prints it through `output`.

mod commands;
mod failure;
mod frame;
mod inputs;
mod output;
mod picture;
mod report;
mod table;

use std::process::ExitCode;

fn main() -> ExitCode {
    // A file that outgrows `ulimit -f` is then an error, which is reported and cleaned up after.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    match commands::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            output::print_error(&failure);
            ExitCode::from(failure.exit_status())
        }
    }
}
