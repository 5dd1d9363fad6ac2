//! Draws of all of a posterior's quantities together.

use std::{borrow::Cow, fmt, sync::Arc};

use ndarray::{Array3, ArrayView3};
use rayon::prelude::*;

use super::Posterior;
use crate::{
    Error, Marginal,
    random::{Stream, stream},
};

/// Independent draws are dealt into this many chains, as tools for sampled draws expect.
const CHAINS: usize = 4;

type Step = Arc<dyn Fn(&mut Stream, &mut [f64]) + Send + Sync>;

/// Stored chains or nothing, then steps that each fill in further quantities.
#[derive(Clone, Default)]
pub(super) struct Joint {
    chains: Option<Arc<Array3<f64>>>,
    /// Each with the number of quantities that are known after it.
    steps: Vec<(usize, Step)>,
}

impl fmt::Debug for Joint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Joint").finish_non_exhaustive()
    }
}

impl Posterior {
    /// Tells how to draw the quantities added so far together: `draw` fills in their values, in
    /// order. Those that an earlier call or stored chains cover are already there.
    ///
    /// A first quantity that nothing covers is drawn from its marginal.
    pub fn with_joint(
        mut self,
        draw: impl Fn(&mut Stream, &mut [f64]) + Send + Sync + 'static,
    ) -> Self {
        self.joint.steps.push((self.quantities.len(), Arc::new(draw)));
        self
    }

    /// Adds a quantity, such as a prediction, that `draw` draws given the values of those before it.
    pub fn with_dependent(
        mut self,
        name: impl Into<Cow<'static, str>>,
        marginal: impl Into<Marginal>,
        draw: impl Fn(&mut Stream, &[f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        let at = self.quantities.len();
        if at == 1 && self.covered() == 0 {
            let first = self.quantities[0].1.clone();
            self = self.with_joint(move |rng, values| values[0] = first.draw(rng));
        }
        self.with(name, marginal)
            .with_joint(move |rng, values| values[at] = draw(rng, &values[..at]))
    }

    /// Stores the sampled draws of the first quantities, indexed by chain, draw and quantity.
    pub fn with_chains(mut self, chains: Array3<f64>) -> Self {
        self.joint.chains = Some(Arc::new(chains));
        self
    }

    /// Returns the stored chains of a sampled posterior, indexed by chain, draw and quantity.
    pub fn chains(&self) -> Option<ArrayView3<'_, f64>> {
        self.joint.chains.as_ref().map(|chains| chains.view())
    }

    /// Returns joint draws of all the quantities, indexed by chain, draw and quantity: those of the
    /// sampler if there was one, and otherwise `count` independent ones, rounded up to four chains.
    ///
    /// # Errors
    ///
    /// [`Error::Inconsistent`] if the posterior was built with only its marginals.
    pub fn draws(&self, count: usize, seed: u64) -> Result<Array3<f64>, Error> {
        let width = self.quantities.len();
        if width == 0 || (self.covered() != width && width > 1) {
            return Err(Error::Inconsistent("this posterior has no joint draws".into()));
        }
        let stored = self.chains();
        let (chains, length, _) =
            stored.map_or((CHAINS, count.div_ceil(CHAINS), 0), |stored| stored.dim());
        let mut values = vec![0.0; chains * length * width];
        values.par_chunks_mut((length * width).max(1)).enumerate().for_each(|(chain, values)| {
            // Numbered from the top, away from the streams that a sampler with this seed has used.
            let mut rng = stream(seed, u64::MAX - chain as u64);
            for (i, draw) in values.chunks_mut(width).enumerate() {
                match stored {
                    Some(stored) => {
                        (0..stored.dim().2).for_each(|j| draw[j] = stored[[chain, i, j]])
                    }
                    None if self.joint.steps.is_empty() => {
                        draw[0] = self.quantities[0].1.draw(&mut rng)
                    }
                    None => {}
                }
                self.joint
                    .steps
                    .iter()
                    .for_each(|(known, step)| step(&mut rng, &mut draw[..*known]));
            }
        });
        Ok(Array3::from_shape_vec((chains, length, width), values)
            .expect("the length is the shape's product"))
    }

    /// The number of quantities that stored chains and steps provide.
    fn covered(&self) -> usize {
        let stored = self.chains().map_or(0, |chains| chains.dim().2);
        self.joint.steps.last().map_or(stored, |step| step.0)
    }
}
