//! Stan CSV, the format in which ArviZ, R and CmdStan exchange chains.

mod names;
mod read;
mod write;

/// Starts the comment that gives, as a JSON list, the names that the columns stand for.
const NAMES_COMMENT: &str = "# bayes_names = ";
