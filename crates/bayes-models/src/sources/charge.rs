//! A particle's charge, from the light that it makes.

use bayes_core::{
    CountMixture, Discrete, Marginal, Method, Posterior, PriorLabel, Univariate,
    dist::{Gamma, Poisson},
    quadrature::Node,
    random::Stream,
    require,
    special::ln_1m_exp,
};

use crate::{Error, PriorChoice, draw};

/// A Cherenkov counter: `photons ~ Poisson(yield · Z²)`, for a whole charge Z ≥ 1.
///
/// The reference prior of a continuous Z is flat, and so is the default here.
///
/// ```
/// use bayes_models::sources::Charge;
///
/// let posterior = Charge::new(24.0, 10.0).posterior()?;
/// assert!((posterior.marginal("charge")?.pdf(2.0) - 0.9634).abs() < 1e-4);
///
/// // Where protons outnumber helium by nine to one, the same light is less conclusive.
/// let posterior = Charge::new(24.0, 10.0).abundances(vec![9.0, 1.0]).posterior()?;
/// assert!((posterior.marginal("charge")?.pdf(2.0) - 0.7453).abs() < 1e-4);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Charge {
    photons: f64,
    unit_yield: f64,
    abundances: Option<Vec<f64>>,
    prior: PriorChoice,
    binned: bool,
    predict: bool,
}

impl Charge {
    /// Describes a particle that made `photons`, where one of unit charge makes `unit_yield` on average.
    pub fn new(photons: f64, unit_yield: f64) -> Self {
        Self {
            photons,
            unit_yield,
            abundances: None,
            prior: PriorChoice::Reference,
            binned: false,
            predict: false,
        }
    }

    /// Takes as the prior the relative abundances of charges 1, 2, …; higher ones are then excluded.
    pub fn abundances(self, abundances: Vec<f64>) -> Self {
        Self { abundances: Some(abundances), ..self }
    }

    /// Names the prior. Reference (the default), Jeffreys' and flat are all the same.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Approximates: treats the charge as continuous, and bins its posterior at Z ± ½. Default: no.
    pub fn binned(self, binned: bool) -> Self {
        Self { binned, ..self }
    }

    /// Adds the quantity `next`: the photons from the same particle in a second such counter. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Returns the posterior of `charge`, which is discrete.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a count that is negative or above 1e12, a yield outside 1e-8 to 1e12, or
    /// a negative abundance; [`Error::Input`] if no abundance is positive, or they come with
    /// another prior; [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let Self { photons, unit_yield, .. } = *self;
        require::that(
            (0.0..=1e12).contains(&photons),
            "the number of photons",
            "from 0 to 1e12",
            photons,
        )?;
        require::that(
            (1e-8..=1e12).contains(&unit_yield),
            "the yield",
            "from 1e-8 to 1e12",
            unit_yield,
        )?;
        let (label, mut weights) = self.ln_prior()?;
        let continuous = Gamma::new(photons + 0.5, unit_yield)?;
        for (charge, ln_weight) in &mut weights {
            *ln_weight += if self.binned {
                ln_mass(&continuous, [*charge - 0.5, *charge + 0.5].map(|edge| edge * edge))
            } else {
                Poisson::new(unit_yield * charge.powi(2))?.ln_pdf(photons)
            };
        }
        let charge = Marginal::new(Discrete::from_ln_weights(weights)?);

        let repeat =
            move |rng: &mut Stream, given: &[f64]| draw::count(unit_yield * given[0].powi(2), rng);
        let mut posterior = Posterior::new(Method::Exact, label).with("charge", charge.clone());
        if self.binned {
            posterior = posterior
                .with_warning("binning a continuous charge only approximates the posterior");
        }
        if self.predict {
            posterior = posterior.with_dependent("next", self.next(&charge)?, repeat);
        }
        Ok(posterior.with_replicates([photons].into_iter().collect(), move |rng, given, emit| {
            emit(repeat(rng, given))
        }))
    }

    /// The prior, and its logarithm at each charge that can matter.
    fn ln_prior(&self) -> Result<(PriorLabel, Vec<(f64, f64)>), Error> {
        if !(self.prior.is_objective() || self.prior == PriorChoice::Flat) {
            return Err(self.prior.unknown("charge", "reference, jeffreys, flat"));
        }
        let Some(abundances) = &self.abundances else {
            // At a distance d from its top, the log-likelihood has fallen by at least yield · d².
            let (top, reach) =
                ((self.photons / self.unit_yield).sqrt(), (750.0 / self.unit_yield).sqrt() + 2.0);
            let charges = (top - reach).max(1.0) as u64..=(top + reach) as u64;
            return Ok((
                PriorLabel::improper(self.prior.name(), "1"),
                charges.map(|z| (z as f64, 0.0)).collect(),
            ));
        };
        if self.prior != PriorChoice::Reference {
            return Err(Error::Input(format!(
                "abundances are the prior; give them or `{}`, not both",
                self.prior
            )));
        }
        abundances
            .iter()
            .try_for_each(|&share| require::non_negative("an abundance", share).map(drop))?;
        if !abundances.iter().any(|&share| share > 0.0) {
            return Err(Error::Input("at least one abundance must be positive".into()));
        }
        let listed: Vec<String> = abundances.iter().map(f64::to_string).collect();
        let weights = abundances.iter().zip(1..).map(|(share, z)| (f64::from(z), share.ln()));
        Ok((
            PriorLabel::proper("stated", format!("abundances {}", listed.join(" : "))),
            weights.collect(),
        ))
    }

    fn next(&self, charge: &Marginal) -> Result<Marginal, Error> {
        let [least, most] = [charge.quantile(1e-16), charge.distribution().upper_quantile(1e-16)];
        // Neighbouring charges lie 2√yield standard deviations apart, so with a low yield they blend
        // into one mode. Away from the lowest charge, a few in each standard deviation then stand for all.
        let blends = self.unit_yield < 0.25 && self.abundances.is_none();
        let stride = if blends && least > 1.0 {
            (0.2 / self.unit_yield.sqrt()).max(1.0) as usize
        } else {
            1
        };
        let node = |z: f64| Node { x: self.unit_yield * z * z, weight: charge.pdf(z) };
        let nodes: Vec<Node> =
            (least as u64..=most as u64).step_by(stride).map(|z| node(z as f64)).collect();
        let mixture = CountMixture::over(&nodes, Poisson::new)?;
        if blends || nodes.len() == 1 {
            return Ok(mixture.into());
        }
        let rule = "at most 1e9 for a prediction with a peak for each charge";
        require::that(self.photons <= 1e9, "the number of photons", rule, self.photons)?;
        let (mut masses, mut first) = (Vec::new(), 0);
        for node in nodes.iter().filter(|node| node.weight > 1e-16) {
            let law = Poisson::new(node.x)?;
            let [low, high] =
                [law.quantile(1e-16), law.upper_quantile(1e-16)].map(|count| count as u64);
            masses.extend(
                (low.max(first)..=high).map(|count| (count as f64, mixture.ln_pdf(count as f64))),
            );
            first = high + 1;
        }
        Ok(Discrete::from_ln_weights(masses)?.into())
    }
}

/// The logarithm of the mass between two points, from whichever tail keeps its digits.
fn ln_mass(law: &Gamma, [low, high]: [f64; 2]) -> f64 {
    let (outer, inner) = if law.cdf(low) < 0.5 {
        (law.ln_cdf(high), law.ln_cdf(low))
    } else {
        (law.ln_sf(low), law.ln_sf(high))
    };
    outer + ln_1m_exp(inner - outer)
}
