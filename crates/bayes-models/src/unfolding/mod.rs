//! The true spectrum behind counts that a detector has smeared and thinned.

mod coordinates;
mod folding;
mod response;
mod roughness;
mod shares;
mod smooth;

use bayes_core::{Detail, Interval, Posterior, dist::GeneralisedDirichlet, require};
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

    /// Sets how long to sample, and from which seed.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Returns the posterior of `truth[1]`, `truth[2]` and so on, and of their `total`.
    ///
    /// The detail `unconstrained` lists the true bins of zero efficiency, which are left out of
    /// everything else; `covariance` is that of the others.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for lists of the wrong length, or a count that nothing can explain;
    /// [`Error::UnknownPrior`] for a prior that is not listed;
    /// [`Error::Unidentified`] if the prior decides the total; [`Error::Sampler`] if the chains do
    /// not converge.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let folding = Folding::new(&self.counts, &self.response, self.background.as_deref())?;
        let bins = self.bins(&folding)?;
        let (draws, label) = match self.smoothing {
            Smoothing::Inferred => smooth::sample(self, &folding, &bins)?,
            _ => coordinates::sample(self, &folding, &bins)?,
        };
        let size = folding.bins.len();
        let unconstrained: Vec<usize> = (0..self.response.true_bins())
            .filter(|bin| !folding.bins.contains(bin))
            .map(|bin| bin + 1)
            .collect();
        let mut posterior = draws
            .clone()
            .with_supports(|_| Some(Interval::POSITIVE))
            .posterior(label)?
            .with_detail("covariance", covariance(&draws, size))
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
        Ok(posterior.with_replicates(
            self.counts.iter().copied().collect(),
            move |rng, truth, emit| {
                folding
                    .expected(&truth[..size])
                    .into_iter()
                    .for_each(|mean| emit(draw::count(mean, rng)));
            },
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
