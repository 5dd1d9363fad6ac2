//! The difference of two normal means. Start at [`Comparison`].

use bayes_core::{
    Marginal, Method, Posterior,
    dist::{BetaPrime, Student},
    random::Stream,
    require,
    sufficient::Moments,
};

use super::{
    behrens_fisher, needs, no_spread,
    normal::{Knowledge, least_count, root_mean_square, scale_label, scale_power},
};
use crate::{Error, PriorChoice, draw};

/// Pairs of measurements, each pair of one thing, kept in constant memory.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pairs {
    differences: Moments,
    /// The largest magnitude, which sets the rounding of a difference.
    largest: f64,
}

impl Pairs {
    /// Adds a pair.
    #[inline]
    pub fn push(&mut self, first: f64, second: f64) {
        self.differences.push(first - second);
        self.largest = self.largest.max(first.abs()).max(second.abs());
    }
}

impl FromIterator<(f64, f64)> for Pairs {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(values: I) -> Self {
        let mut pairs = Self::default();
        values.into_iter().for_each(|(first, second)| pairs.push(first, second));
        pairs
    }
}

#[derive(Debug, Clone, Copy)]
enum Design {
    Separate([Moments; 2]),
    Pooled([Moments; 2]),
    Paired(Pairs),
}

/// Two normal samples: the `difference` of their means, first minus second.
///
/// ```text
/// π ∝ 1/(σ₁σ₂)    μ₁ − μ₂ = x̄₁ − x̄₂ + t₁·s₁/√n₁ − t₂·s₂/√n₂
/// ```
///
/// ```
/// use bayes_models::samples::Comparison;
///
/// let treated = [1.0, -0.8, 0.4, 1.6, 2.8].into_iter().collect();
/// let control = [-3.0, 0.0, 3.0, -3.0, 0.0, 3.0, 0.0, 0.0, 0.0].into_iter().collect();
/// let posterior = Comparison::new(treated, control).posterior()?;
/// assert!((posterior.marginal("difference")?.sf(0.0) - 0.825357).abs() < 1e-6);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Comparison {
    design: Design,
    prior: PriorChoice,
    predict: bool,
}

impl Comparison {
    /// Compares independent samples whose variances may differ. Adds their `variance_ratio`.
    pub fn new(first: Moments, second: Moments) -> Self {
        Self::of(Design::Separate([first, second]))
    }

    /// Compares independent samples that have one variance.
    pub fn equal_variance(first: Moments, second: Moments) -> Self {
        Self::of(Design::Pooled([first, second]))
    }

    /// Compares paired values, by their differences.
    pub fn paired(pairs: Pairs) -> Self {
        Self::of(Design::Paired(pairs))
    }

    fn of(design: Design) -> Self {
        Self { design, prior: PriorChoice::Reference, predict: false }
    }

    /// Sets the prior: reference (the default), Jeffreys', flat, or a power of each sd.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Adds the quantity `next`, the difference of one more value from each sample, and for
    /// independent samples those values, `next[1]` and `next[2]`. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Returns the posterior. Its replicates are the first sample and then the second, or the
    /// differences of the pairs.
    ///
    /// # Errors
    ///
    /// [`Error::Improper`] for too few values, or values that do not vary; [`Error::Core`] for one
    /// that is not finite; [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let means = if matches!(self.design, Design::Pooled(_)) { 2.0 } else { 1.0 };
        let power = scale_power(&self.prior, means).filter(|_| self.prior != PriorChoice::Matching);
        let power = power.ok_or_else(|| {
            self.prior.unknown("a comparison", "reference, jeffreys, flat, power(p)")
        })?;
        match self.design {
            Design::Separate(samples) => self.separate(samples, power),
            Design::Pooled(samples) => self.pooled(samples, power),
            Design::Paired(pairs) => self.of_pairs(pairs, power),
        }
    }

    fn separate(&self, samples: [Moments; 2], power: f64) -> Result<Posterior, Error> {
        let first = Knowledge::of(&samples[0], power, "the first sample")?;
        let second = Knowledge::of(&samples[1], power, "the second sample")?;
        let apart = |scale: fn(&Knowledge) -> f64| {
            behrens_fisher::difference(
                first.mean - second.mean,
                [scale(&first), scale(&second)],
                [first.df, second.df],
            )
        };
        let ratio =
            require::positive("the ratio of the variances", (first.sd / second.sd).powi(2))?;
        let posterior =
            Posterior::new(Method::Quadrature, scale_label(&self.prior, "(sd₁·sd₂)", power))
                .with("difference", apart(|known| known.sd / known.weight.sqrt())?)
                .with(
                    "variance_ratio",
                    BetaPrime::new(0.5 * second.df, 0.5 * first.df, ratio * first.df / second.df)?,
                );
        let sds = move |rng: &mut Stream| [first.draw_sd(rng), second.draw_sd(rng)];
        self.finish(posterior, samples, [first, second], sds, || {
            Ok(apart(Knowledge::next_scale)?.into())
        })
    }

    fn pooled(&self, samples: [Moments; 2], power: f64) -> Result<Posterior, Error> {
        let counts = samples.map(|sample| sample.count() as f64);
        needs("each sample", 1.0, "values", counts[0].min(counts[1]))?;
        needs(
            "a comparison with one variance",
            least_count(power, 2.0).max(3.0),
            "values in all",
            counts[0] + counts[1],
        )?;
        if samples.iter().all(|sample| sample.min() == sample.max()) {
            return Err(no_spread("within each sample, the values"));
        }
        let df = counts[0] + counts[1] + power - 3.0;
        let sd = root_mean_square(&samples[0], df).hypot(root_mean_square(&samples[1], df));
        let known =
            [0, 1].map(|i| Knowledge { mean: samples[i].mean(), weight: counts[i], sd, df });
        let apart = |added: f64| {
            let variance = added + counts[0].recip() + counts[1].recip();
            Student::new(df, known[0].mean - known[1].mean, sd * variance.sqrt())
        };
        let posterior = Posterior::new(Method::Exact, scale_label(&self.prior, "sd", power))
            .with("difference", apart(0.0)?);
        self.finish(
            posterior,
            samples,
            known,
            move |rng| [known[0].draw_sd(rng); 2],
            || Ok(apart(2.0)?.into()),
        )
    }

    /// Adds the predictions, joint draws and replicates of two independent samples.
    fn finish(
        &self,
        mut posterior: Posterior,
        samples: [Moments; 2],
        known: [Knowledge; 2],
        draw_sds: impl Fn(&mut Stream) -> [f64; 2] + Copy + Send + Sync + 'static,
        next: impl FnOnce() -> Result<Marginal, Error>,
    ) -> Result<Posterior, Error> {
        let parameters = posterior.quantities().len();
        if self.predict {
            posterior = posterior
                .with("next", next()?)
                .with("next[1]", known[0].next()?)
                .with("next[2]", known[1].next()?);
        }
        let draw = move |rng: &mut Stream| {
            let sds = draw_sds(rng);
            ([0, 1].map(|i| known[i].draw_mean(sds[i], rng)), sds)
        };
        let posterior = posterior.with_joint(move |rng, values| {
            let ((means, sds), (own, predicted)) = (draw(rng), values.split_at_mut(parameters));
            own.copy_from_slice(&[means[0] - means[1], (sds[0] / sds[1]).powi(2)][..parameters]);
            if !predicted.is_empty() {
                let [first, second] = [0, 1].map(|i| draw::normal(means[i], sds[i], rng));
                predicted.copy_from_slice(&[first - second, first, second]);
            }
        });
        let mut observed = samples[0];
        observed.merge(&samples[1]);
        // The quantities do not fix the populations, so each replicate draws its own.
        Ok(posterior.with_replicates(observed, move |rng, _, emit| {
            let (means, sds) = draw(rng);
            for (i, sample) in samples.iter().enumerate() {
                (0..sample.count()).for_each(|_| emit(draw::normal(means[i], sds[i], rng)));
            }
        }))
    }

    fn of_pairs(
        &self,
        Pairs { differences, largest }: Pairs,
        power: f64,
    ) -> Result<Posterior, Error> {
        let count = differences.count();
        needs("a paired comparison", least_count(power, 1.0).max(2.0), "pairs", count as f64)?;
        if differences.max() - differences.min() <= 2.0 * f64::EPSILON * largest {
            return Err(no_spread("the differences"));
        }
        let known = Knowledge::of(&differences, power, "a paired comparison")?;
        let mut posterior = Posterior::new(Method::Exact, scale_label(&self.prior, "sd", power))
            .with("difference", known.mean()?);
        if self.predict {
            posterior = posterior.with("next", known.next()?).with_joint(move |rng, values| {
                let sd = known.draw_sd(rng);
                values[0] = known.draw_mean(sd, rng);
                values[1] = draw::normal(values[0], sd, rng);
            });
        }
        Ok(posterior.with_replicates(differences, move |rng, _, emit| {
            let sd = known.draw_sd(rng);
            let mean = known.draw_mean(sd, rng);
            (0..count).for_each(|_| emit(draw::normal(mean, sd, rng)));
        }))
    }
}
