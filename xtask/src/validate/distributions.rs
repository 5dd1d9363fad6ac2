//! Tails, quantiles and densities, against values computed in 45-digit arithmetic.

#[path = "../../../crates/bayes-core/tests/distributions/table.rs"]
mod table;

use super::Checks;
use crate::Outcome;

pub fn run(checks: &mut Checks) -> Outcome {
    let family = |row: &table::Row| row.text.split(':').next().unwrap_or_default();
    let mut rows = table::errors();
    rows.sort_by_key(family);
    for rows in rows.chunk_by(|a, b| family(a) == family(b)) {
        for (i, what) in ["tail", "quantile", "density"].into_iter().enumerate() {
            let worst = rows.iter().map(|row| row.errors[i]).max_by(f64::total_cmp);
            let label = format!(
                "{}: worst relative error of a {what}, in {} cases",
                family(&rows[0]),
                rows.len()
            );
            checks.near(&label, 0.0, worst.unwrap_or(f64::NAN), table::TOLERANCE);
        }
    }
    Ok(())
}
