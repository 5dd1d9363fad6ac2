//! The `bayes` command.

fn main() {}
