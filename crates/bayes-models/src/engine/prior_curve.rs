//! The prior of a lone parameter as a table, which plots can use when the model is gone.

use bayes_core::{Posterior, model::Prior, special::logistic};

/// The table's points are the posterior's quantiles, at log-odds from −`REACH` to `REACH`.
const REACH: i32 = 14;
const STEPS_PER_UNIT: i32 = 5;

/// Gives `posterior` the curve of its `prior`, which is NaN beyond the table.
pub(super) fn attach(posterior: Posterior, prior: &dyn Prior) -> Posterior {
    let Some((_, marginal)) = posterior.quantities().next() else { return posterior };
    let table: Vec<(f64, f64)> = (-REACH * STEPS_PER_UNIT..=REACH * STEPS_PER_UNIT)
        .map(|step| marginal.quantile(logistic(f64::from(step) / f64::from(STEPS_PER_UNIT))))
        .filter_map(|x| Some((x, prior.ln_density(&[x], None).ok()?)))
        .collect();
    let label = posterior.prior().clone().with_curve(move |x| {
        let above = table.partition_point(|point| point.0 <= x);
        match table.get(above.saturating_sub(1)..=above) {
            Some([low, high]) => low.1 + (high.1 - low.1) * (x - low.0) / (high.0 - low.0),
            _ => f64::NAN,
        }
    });
    posterior.with_prior(label)
}
