//! The experiments of any model.

use bayes_core::{Posterior, model::Design, random::Stream};
use bayes_priors::{Derived, Recipe, Route};
use rand::Rng;

use crate::{Error, Sampling, engine::Fit};

/// A model at true values, with the prior under which its data are to be fitted.
///
/// A derived prior is derived once. One that is anchored to the data is anchored afresh in each
/// experiment, as it would be in a real one.
pub struct Simulation<'m> {
    design: Design<'m>,
    truth: Vec<f64>,
    recipe: Recipe,
    prior: Option<Derived<'m>>,
    ess: f64,
}

impl<'m> Simulation<'m> {
    /// Prepares experiments of this `design`, with `truth` as the parameters, in the model's order.
    ///
    /// # Errors
    ///
    /// [`Error::Model`] if the model cannot be simulated there; [`Error::Prior`] if its prior cannot be derived.
    pub fn new(design: Design<'m>, truth: &[f64], recipe: Recipe) -> Result<Self, Error> {
        let _ = design.simulate(truth, &mut bayes_core::random::stream(0, 0))?;
        let prior = match recipe.derive(&design) {
            Err(bayes_priors::Error::NeedsAnchor) => None,
            // Stated priors cost nothing, and as a recipe they also tell the fit where they end.
            Ok(prior) if matches!(prior.route(), Route::Stated | Route::Flat) => None,
            Ok(prior) if prior.is_slow() => Some(recipe.derive_at(&design, truth).unwrap_or(prior)),
            outcome => Some(outcome?),
        };
        Ok(Self { design, truth: truth.to_vec(), recipe, prior, ess: Sampling::default().ess })
    }

    /// Sets the effective sample size of each fit that is sampled. Default: 4000.
    #[must_use]
    pub fn ess(self, ess: f64) -> Self {
        Self { ess, ..self }
    }

    /// Simulates data, and returns their fit, to which derived quantities may still be added.
    ///
    /// # Errors
    ///
    /// [`Error::Model`] if the simulation fails.
    pub fn fit(&self, rng: &mut Stream) -> Result<Fit<'_>, Error> {
        let fit = Fit::new(self.design.model(), self.design.simulate(&self.truth, rng)?);
        let fit = fit.far_tails(false).sampling(Sampling {
            ess: self.ess,
            seed: rng.next_u64(),
            progress: None,
        });
        Ok(match &self.prior {
            Some(prior) => fit.prior(prior),
            None => fit.recipe(self.recipe.clone()),
        })
    }

    /// Simulates data, and returns their posterior: an experiment for a [`Study`](super::Study).
    ///
    /// # Errors
    ///
    /// Those of [`fit`](Self::fit) and [`Fit::posterior`].
    pub fn experiment(&self, rng: &mut Stream) -> Result<Posterior, Error> {
        self.fit(rng)?.posterior()
    }
}
