//! Draws of all of a posterior's quantities together.

use std::{borrow::Cow, fmt, sync::Arc};

use ndarray::{Array3, ArrayView3, s};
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
    /// The names and the values of what the sampler noted beside each stored draw.
    sampler_columns: Option<Arc<(Vec<String>, Array3<f64>)>>,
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

    /// Stores what the sampler noted beside each draw of the chains, such as `lp__`, indexed by
    /// chain, draw and name.
    pub fn with_sampler_columns(mut self, names: Vec<String>, values: Array3<f64>) -> Self {
        self.joint.sampler_columns = Some(Arc::new((names, values)));
        self
    }

    /// Returns the names and the values of the sampler's columns, if they go with the stored chains.
    pub fn sampler_columns(&self) -> Option<(&[String], ArrayView3<'_, f64>)> {
        let ((names, values), (chains, length, _)) =
            (self.joint.sampler_columns.as_deref()?, self.chains()?.dim());
        (values.dim() == (chains, length, names.len())).then(|| (&names[..], values.view()))
    }

    /// Returns joint draws of all the quantities, indexed by chain, draw and quantity: those of the
    /// sampler if there was one, and otherwise `count` independent ones, rounded up to four chains.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the posterior was built with only its marginals, or the draws do not fit
    /// in memory.
    pub fn draws(&self, count: usize, seed: u64) -> Result<Array3<f64>, Error> {
        self.gather(&(0..self.quantities.len()).collect::<Vec<_>>(), count, seed)
    }

    /// Returns the [`draws`](Self::draws) of some quantities, without holding those of the others.
    ///
    /// # Errors
    ///
    /// Those of [`draws`](Self::draws), and [`Error::Unknown`] for a name that is not there.
    pub fn draws_of(&self, names: &[&str], count: usize, seed: u64) -> Result<Array3<f64>, Error> {
        let places = names.iter().map(|name| self.position(name));
        self.gather(&places.collect::<Result<Vec<_>, _>>()?, count, seed)
    }

    fn gather(&self, places: &[usize], count: usize, seed: u64) -> Result<Array3<f64>, Error> {
        self.require_joint()?;
        let (chains, length, _) =
            self.chains().map_or((CHAINS, count.div_ceil(CHAINS), 0), |stored| stored.dim());
        let (size, mut values) = ((chains * places.len()).saturating_mul(length), Vec::new());
        values.try_reserve_exact(size).map_err(|_| {
            let width = places.len();
            Error::Input(format!("{count} draws of {width} quantities do not fit in memory"))
        })?;
        values.resize(size, 0.0);
        let chunk = (length * places.len()).max(1);
        values.par_chunks_mut(chunk).enumerate().for_each(|(chain, values)| {
            // Numbered from the top, away from the streams that a sampler with this seed has used.
            let mut rng = stream(seed, u64::MAX - chain as u64);
            let mut draw = vec![0.0; self.quantities.len()];
            for (i, kept) in values.chunks_mut(places.len()).enumerate() {
                self.draw(chain * length + i, &mut rng, &mut draw);
                kept.iter_mut().zip(places).for_each(|(kept, &at)| *kept = draw[at]);
            }
        });
        Ok(Array3::from_shape_vec((chains, length, places.len()), values)
            .expect("the length is the shape's product"))
    }

    pub(super) fn require_joint(&self) -> Result<(), Error> {
        let width = self.quantities.len();
        let is_empty = self.chains().is_some_and(|chains| chains.is_empty());
        if width == 0 || is_empty || (self.covered() != width && (width > 1 || self.covered() > 0))
        {
            return Err(Error::Input("this posterior has no joint draws".into()));
        }
        Ok(())
    }

    /// Fills in one joint draw. With stored chains, it is that numbered `index` through all of them.
    pub(super) fn draw(&self, index: usize, rng: &mut Stream, draw: &mut [f64]) {
        match self.chains() {
            Some(stored) => {
                let stored = stored.slice(s![index / stored.dim().1, index % stored.dim().1, ..]);
                draw.iter_mut().zip(stored).for_each(|(value, stored)| *value = *stored);
            }
            None if self.joint.steps.is_empty() => draw[0] = self.quantities[0].1.draw(rng),
            None => {}
        }
        self.joint.steps.iter().for_each(|(known, step)| step(rng, &mut draw[..*known]));
    }

    /// The number of quantities that stored chains and steps provide.
    fn covered(&self) -> usize {
        let stored = self.chains().map_or(0, |chains| chains.dim().2);
        self.joint.steps.last().map_or(stored, |step| step.0)
    }
}
