//! Not written yet.

use super::Checks;
use crate::Outcome;

pub fn run(_checks: &mut Checks) -> Outcome {
    Err("not written yet".into())
}
