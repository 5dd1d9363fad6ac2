#![doc = include_str!("../README.md")]

mod error;
mod file;
mod formula;
mod graph;
mod lexer;
mod model;
mod parser;
mod program;

pub use error::{Error, Location};
pub use file::ModelFile;
pub use formula::Formula;
pub use parser::MAX_NESTING;
