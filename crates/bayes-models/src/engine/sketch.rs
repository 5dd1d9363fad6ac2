//! A posterior without its anchored prior, for places so far down that the prior cannot matter. Each new
//! place would otherwise extend the prior's tables, at the cost of many Fisher informations.

use bayes_core::model::{Prior, StatedPrior};

use super::{mode::Mode, target::Target};

/// From this many rows, a likelihood that falls steeply outweighs any rise in a derived prior.
const ROWS_THAT_DWARF_A_PRIOR: usize = 1000;
/// Twice as far down, in the logarithm, as a double can tell.
const ABYSS: f64 = 1500.0;

/// Likelihood × stated priors × the constant that the derived prior is at the mode.
pub(super) struct Sketch<'a> {
    pub target: Target<'a>,
    floor: f64,
}

impl<'a> Target<'a> {
    /// Prepares a sketch of this posterior, whose `prior` is the `stated` one times a derived one that
    /// is anchored at `summit`.
    pub(super) fn sketched(
        &self,
        prior: &dyn Prior,
        stated: &'a StatedPrior,
        summit: &Mode,
    ) -> Option<Box<Sketch<'a>>> {
        let likelihood = self.likelihood;
        if likelihood.rows() < ROWS_THAT_DWARF_A_PRIOR {
            return None;
        }
        let anchor = self.parameters(summit.u.as_slice());
        let offset =
            prior.ln_density(&anchor, None).ok()? - stated.ln_density(&anchor, None).ok()?;
        let plain = Target::posterior(self.space.clone(), likelihood, stated, 1.0);
        let floor = plain.ln_density(&anchor, None).ok()? + offset - ABYSS;
        let target = Target::new(self.space.clone(), likelihood, move |theta, gradient| {
            Ok(plain.ln_density(theta, gradient)? + offset)
        });
        floor.is_finite().then(|| Box::new(Sketch { target, floor }))
    }

    /// Returns roughly the logarithm of the density, if the sketch shows that it is negligible.
    pub(super) fn if_negligible(&self, theta: &[f64], gradient: Option<&mut [f64]>) -> Option<f64> {
        let Sketch { target, floor } = self.sketch.as_deref()?;
        target.ln_density(theta, gradient).ok().filter(|value| value < floor)
    }
}
