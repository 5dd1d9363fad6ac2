//! The true spectrum behind counts that a detector has smeared and thinned.

mod coordinates;
mod folding;
mod response;
mod roughness;
mod shares;
mod smooth;

use bayes_core::{
    Detail, Interval, Marginal, Posterior,
    dist::GeneralisedDirichlet,
    random::{Stream, stream},
    require,
};
use bayes_mcmc::Draws;

use folding::Folding;
pub use response::Response;
pub use roughness::Roughness;
use shares::Shares;

use crate::{Error, PriorChoice, Sampling, draw};

/// Observed counts, and the response that made them of the expected true counts `t`.
///
/// ```text
/// countᵢ ~ Poisson(Σⱼ responseᵢⱼ · tⱼ + backgroundᵢ)    π(t) ∝ Π tⱼ^(−½)
/// ```
///
/// That prior does not change when a bin is rescaled, and gives the reference posterior of each rate
/// when the response is diagonal.
///
/// ```
/// use bayes_models::unfolding::{Response, Unfolding};
///
/// let response = Response::from_rows(&[[0.7, 0.05], [0.15, 0.1], [0.05, 0.15]])?;
/// let posterior = Unfolding::new([3750.0, 1250.0, 1000.0], response).posterior()?;
/// assert!((posterior.marginal("truth[1]")?.median() - 5000.0).abs() < 20.0);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Unfolding {
    counts: Vec<f64>,
    response: Response,
    background: Option<Vec<f64>>,
    edges: Option<Vec<f64>>,
    prior: PriorChoice,
    sticks: Option<GeneralisedDirichlet>,
    multinomial: bool,
    smoothing: Smoothing,
    predict: bool,
    sampling: Sampling,
}

/// What is assumed of the spectrum's shape.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Smoothing {
    /// Nothing.
    #[default]
    None,
    /// The logarithm of the spectrum curves gently, and the data say how gently. It is taken against
    /// the logarithm of the axis if the edges are positive and span a decade.
    Inferred,
    /// The prior is multiplied by exp(−strength · [`Roughness`]).
    Strength(f64),
    /// The same, with the strength at which the prior's expected [`Roughness`] is this.
    Target(f64),
}

impl Unfolding {
    /// Describes the `counts` in the observed bins.
    pub fn new(counts: impl Into<Vec<f64>>, response: Response) -> Self {
        Self {
            counts: counts.into(),
            response,
            background: None,
            edges: None,
            prior: PriorChoice::Reference,
            sticks: None,
            multinomial: false,
            smoothing: Smoothing::None,
            predict: false,
            sampling: Sampling::default(),
        }
    }

    /// Sets the expected background in each observed bin, known exactly. Default: none.
    pub fn background(self, background: impl Into<Vec<f64>>) -> Self {
        Self { background: Some(background.into()), ..self }
    }

    /// Sets the edges of the true bins, which only smoothing uses. Default: equal bins.
    pub fn edges(self, edges: impl Into<Vec<f64>>) -> Self {
        Self { edges: Some(edges.into()), ..self }
    }

    /// Sets the prior: reference (the default, which is also Jeffreys') or flat.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, sticks: None, ..self }
    }

    /// Sets the prior of the true bins' shares of the total, with a category for each bin whose
    /// efficiency is not zero. A [`Dirichlet`](bayes_core::dist::Dirichlet) dereferences to one. The
    /// total then has the prior total^(bins/2 − 1).
    pub fn generalised_dirichlet(self, prior: &GeneralisedDirichlet) -> Self {
        Self { sticks: Some(prior.clone()), ..self }
    }

    /// Conditions on the observed total, which gives the shares their multinomial posterior and the
    /// true total the prior 1/total. Default: no.
    pub fn multinomial(self, multinomial: bool) -> Self {
        Self { multinomial, ..self }
    }

    /// Sets what is assumed of the spectrum's shape. Default: nothing.
    pub fn smoothing(self, smoothing: Smoothing) -> Self {
        Self { smoothing, ..self }
    }

    /// Adds the quantities `next[1]`, `next[2]` and so on, the observed bins' counts if the experiment is
    /// repeated, and their sum `next`. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Sets how long to sample, and from which seed.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Returns the posterior of `truth[1]`, `truth[2]` and so on, and of their `total`.
    ///
    /// The detail `unconstrained` lists the true bins of zero efficiency, which are left out of
    /// everything else; `covariance` and `correlation` are those of the others.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for lists of the wrong length, or a count that nothing can explain;
    /// [`Error::UnknownPrior`] for a prior that is not listed;
    /// [`Error::Unidentified`] if the prior decides the total, or the chains do not converge.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let folding = Folding::new(&self.counts, &self.response, self.background.as_deref())?;
        let bins = self.bins(&folding)?;
        let sampled = match self.smoothing {
            Smoothing::Inferred => smooth::sample(self, &folding, &bins),
            _ => coordinates::sample(self, &folding, &bins),
        };
        let (draws, label) = sampled.map_err(|error| self.explain(error))?;
        let size = folding.bins.len();
        let unconstrained: Vec<usize> = (0..self.response.true_bins())
            .filter(|bin| !folding.bins.contains(bin))
            .map(|bin| bin + 1)
            .collect();
        let covariance = covariance(&draws, size);
        let correlation = |i: usize| {
            (0..size)
                .map(|j| covariance[i][j] / covariance[i][i].sqrt() / covariance[j][j].sqrt())
                .collect()
        };
        let correlation: Vec<Vec<f64>> = (0..size).map(correlation).collect();
        let mut posterior = draws
            .with_supports(|_| Some(Interval::POSITIVE))
            .posterior(label)?
            .with_detail("covariance", covariance)
            .with_detail("correlation", correlation)
            .with_detail("unconstrained", Detail::from(unconstrained.clone()));
        if !unconstrained.is_empty() {
            posterior = posterior.with_warning(format!(
                "true bins {unconstrained:?} have zero efficiency, and are left out"
            ));
        }
        if let Some(rank) = folding.deficient_rank().filter(|_| self.smoothing == Smoothing::None) {
            posterior = posterior.with_warning(format!(
                "the response fixes only {rank} combinations of the {size} true bins, and the prior decides the rest; merge bins, or smooth"
            ));
        }
        let repeat = move |rng: &mut Stream, truth: &[f64], emit: &mut dyn FnMut(f64)| {
            folding
                .expected(&truth[..size])
                .into_iter()
                .for_each(|mean| emit(draw::count(mean, rng)));
        };
        if self.predict {
            posterior = self.with_next(posterior, repeat.clone())?;
        }
        Ok(posterior.with_replicates(self.counts.iter().copied().collect(), repeat))
    }

    /// Adds the predicted counts, which `repeat` gives for each draw of the true ones.
    fn with_next(
        &self,
        mut posterior: Posterior,
        repeat: impl Fn(&mut Stream, &[f64], &mut dyn FnMut(f64)) + Send + Sync + 'static,
    ) -> Result<Posterior, Error> {
        let (known, bins) = (posterior.quantities().len(), self.counts.len());
        let fill = move |rng: &mut Stream, truth: &[f64], next: &mut [f64]| {
            let mut places = next.iter_mut();
            repeat(rng, truth, &mut |count| {
                places.next().into_iter().for_each(|place| *place = count)
            });
            next[bins] = next[..bins].iter().sum();
        };
        let (truths, mut rng) = (posterior.draws(0, 0)?, stream(self.sampling.seed, u64::MAX / 2));
        let (mut columns, mut next) = (vec![Vec::new(); bins + 1], vec![0.0; bins + 1]);
        for truth in truths.rows() {
            fill(&mut rng, &truth.to_vec(), &mut next);
            columns.iter_mut().zip(&next).for_each(|(column, &count)| column.push(count));
        }
        for (name, column) in
            (1..=bins).map(|bin| format!("next[{bin}]")).chain(["next".into()]).zip(columns)
        {
            posterior = posterior.with(name, Marginal::from_counts(column)?);
        }
        Ok(posterior.with_joint(move |rng, values| {
            let (truth, next) = values.split_at_mut(known);
            fill(rng, truth, next);
        }))
    }

    /// Replaces the sampler's advice, which is about coordinates that the user does not choose.
    fn explain(&self, error: Error) -> Error {
        let Error::Sampler(bayes_mcmc::Error::Unreliable { .. }) = error else { return error };
        let way_out = match self.smoothing {
            Smoothing::None => "merge true bins that the response cannot tell apart, or smooth",
            _ => {
                "there may be too little signal, smearing wider than the bins, or a spectrum that is not smooth; merge true bins, leave out empty ones, ask for fewer effective draws, or do not smooth"
            }
        };
        Error::Unidentified(format!(
            "the counts leave the spectrum too open for the chains to converge: {way_out}"
        ))
    }

    fn shares(&self) -> Result<Shares<'_>, Error> {
        match (&self.sticks, &self.prior) {
            (Some(law), _) => Ok(Shares::Stated(law)),
            (_, PriorChoice::Reference | PriorChoice::Jeffreys) => Ok(Shares::Jeffreys),
            (_, PriorChoice::Flat) => Ok(Shares::Flat),
            (_, other) => Err(other.unknown("unfold", "reference, jeffreys, flat")),
        }
    }

    /// The extent of each true bin that is kept.
    fn bins(&self, folding: &Folding) -> Result<Vec<Interval>, Error> {
        let count = self.response.true_bins();
        let edges =
            self.edges.clone().unwrap_or_else(|| (0..=count).map(|edge| edge as f64).collect());
        if edges.len() != count + 1 {
            return Err(Error::Input(format!(
                "{count} true bins need {} edges, got {}",
                count + 1,
                edges.len()
            )));
        }
        require_rising(&edges)?;
        if self.smoothing != Smoothing::None && folding.bins.len() < 3 {
            return Err(Error::Input(format!(
                "smoothing needs three true bins, and there are {}",
                folding.bins.len()
            )));
        }
        Ok(folding.bins.iter().map(|&bin| Interval::new(edges[bin], edges[bin + 1])).collect())
    }
}

fn require_rising(edges: &[f64]) -> Result<(), Error> {
    require::that(edges.len() > 1, "the number of edges", "at least 2", edges.len() as f64)?;
    for pair in edges.windows(2) {
        require::that(
            pair[0] < pair[1] && (pair[1] - pair[0]).is_finite(),
            "each edge",
            "finite and above the one before",
            pair[1],
        )?;
    }
    Ok(())
}

/// The covariance of the first `size` quantities.
fn covariance(draws: &Draws, size: usize) -> Vec<Vec<f64>> {
    let values = draws.to_array();
    let rows = values
        .to_shape((draws.chains() * draws.len(), draws.names().len()))
        .expect("the sizes multiply up");
    let centred = &rows - &rows.sum_axis(ndarray::Axis(0)) / rows.nrows() as f64;
    let products = centred.t().dot(&centred) / (rows.nrows() as f64 - 1.0);
    (0..size).map(|i| (0..size).map(|j| products[[i, j]]).collect()).collect()
}

#[cfg(test)]
mod tests;
