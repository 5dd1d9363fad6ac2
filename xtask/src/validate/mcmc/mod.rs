//! The samplers, against exact moments and tails, simulation-based calibration, and targets that
//! must be either got right or refused.

mod arviz;
mod calibration;
mod exact;
mod subject;
mod traps;

use super::Checks;
use crate::Outcome;
pub use arviz::run as arviz;
use subject::Subject;

pub fn run(checks: &mut Checks) -> Outcome {
    for subject in Subject::SOUND {
        for estimate in exact::estimates(subject)? {
            let what = format!("{subject}: {}", estimate.name);
            checks.near(&what, estimate.exact, estimate.found, estimate.tolerance);
        }
        for (name, chi_squared) in calibration::misfits(subject)? {
            let what = format!("{subject}: calibration, χ² of the ranks of {name}");
            checks.between(&what, 0.0, calibration::LIMIT, chi_squared);
        }
    }

    // The same checks must catch a kernel that is wrong.
    let estimates = exact::estimates(Subject::Biased)?;
    let missed = estimates.iter().filter(|e| (e.found - e.exact).abs() > e.tolerance).count();
    checks.between("planted bias: exact values missed", 1.0, estimates.len() as f64, missed as f64);
    let worst = calibration::misfits(Subject::Biased)?.into_iter().fold(0.0, |w, m| m.1.max(w));
    checks.between("planted bias: calibration fails", calibration::LIMIT, f64::INFINITY, worst);

    traps::run(checks)
}
