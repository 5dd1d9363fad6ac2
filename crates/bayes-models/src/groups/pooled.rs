//! The weighted mean: measurements that differ by their known errors alone.

use bayes_core::{Method, Posterior, dist::Normal};

use super::{
    Groups,
    data::Layout,
    hierarchy::{Hierarchy, Scales},
    hyperpriors::Hyperpriors,
};
use crate::Error;

pub(super) fn posterior(
    groups: &Groups,
    layout: Layout,
    priors: &Hyperpriors,
) -> Result<Posterior, Error> {
    let conflicts = [
        (layout.within().is_some(), "needs each row's error"),
        (!groups.differences.is_empty(), "makes all the groups equal, so they have no difference"),
        (groups.between_prior.is_some(), "fixes sd_between at zero, so that it takes no prior"),
        (groups.gibbs, "has a closed form, with nothing to sample"),
    ];
    if let Some((_, conflict)) = conflicts.into_iter().find(|conflict| conflict.0) {
        return Err(Error::Input(format!("an analysis without scatter {conflict}")));
    }
    let hierarchy = Hierarchy::new(layout, priors.clone());
    let common = hierarchy.common_mean(Scales { between: 0.0, within: 1.0 });
    let layout = hierarchy.layout;
    let mean = Normal::new(
        layout.centre + layout.unit * common.mean,
        layout.unit * common.variance.sqrt(),
    )?;
    let mut posterior = Posterior::new(Method::Exact, priors.label.clone()).with("mean", mean);
    if groups.predict {
        posterior = posterior.with_dependent("next", mean, |_, given| given[0]);
    }
    Ok(posterior.with_replicates(layout.observed, move |rng, given, emit| {
        layout.simulate(|_| given[0], 0.0, rng, emit);
    }))
}
