//! Model files: their interpreter against scalar Rust, and `bayes model` against CmdStan.

mod interpreter;
mod process;

use benches::{Outcome, Table};

fn main() -> Outcome {
    let table = Table::new("formula");
    interpreter::compare(&table)?;
    process::compare(&table)
}
