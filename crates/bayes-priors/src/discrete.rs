//! Priors for a parameter that is a whole number.
//!
//! Over a finite set with no structure, the objective prior is uniform. Otherwise either [`embed`]
//! the parameter among the real numbers, or give it a distribution of its own and derive the prior of
//! that, by [`hierarchical`].

use std::ops::RangeInclusive;

use bayes_core::{
    Discrete, Space, Univariate,
    autodiff::Real,
    model::{Density, Likelihood, Prior, Support},
    quadrature::Quadrature,
    require,
};

use crate::Error;

/// The most values, or terms of a sum, that are held.
const MOST_TERMS: f64 = 1e7;

/// Refuses `ranges` of which one is empty, or whose sizes multiply to too much.
fn require_size(name: &str, ranges: &[&RangeInclusive<i32>]) -> Result<(), Error> {
    let size = |range: &&RangeInclusive<i32>| {
        (f64::from(*range.end()) - f64::from(*range.start()) + 1.0).max(0.0)
    };
    let count: f64 = ranges.iter().map(size).product();
    require::that((1.0..=MOST_TERMS).contains(&count), name, "from 1 to ten million", count)?;
    Ok(())
}

/// Returns the posterior over `values`, under the reference prior that the one parameter would have
/// if it were continuous.
///
/// ```
/// use bayes_core::{Space, Univariate, dist::Family, equations, model::{Likelihood, Term}};
///
/// // A nucleus of charge Z radiates 10 Z² photons on average, and 24 are seen.
/// equations!(
///     Cherenkov,
///     Space::new().positive("charge"),
///     [Term::family("photons", Family::Poisson)],
///     |_, _, theta| [theta[0].square() * 10.0]
/// );
///
/// let charge = bayes_priors::discrete::embed(&Likelihood::new(&Cherenkov, [24.0])?, 1..=30)?;
/// assert!((charge.pdf(2.0) - 0.963).abs() < 1e-3);
/// # Ok::<(), bayes_priors::Error>(())
/// ```
///
/// # Errors
///
/// Those of [`Recipe::derive`](crate::Recipe::derive), and [`Error::Model`] for a model of more
/// parameters, no values or over ten million, one that is not strictly inside its space, or data
/// that no value can produce.
pub fn embed(likelihood: &Likelihood, values: RangeInclusive<i32>) -> Result<Discrete, Error> {
    require_size("the number of values", &[&values])?;
    let prior = crate::Recipe::default().derive(likelihood.design())?;
    let weigh = |value: f64| {
        crate::geometry::unconstrained(likelihood.space(), &[value])?;
        Ok((value, likelihood.ln(&[value])? + prior.ln_density(&[value], None)?))
    };
    Ok(Discrete::from_ln_weights(
        values.map(f64::from).map(weigh).collect::<Result<Vec<_>, Error>>()?,
    )?)
}

/// Returns ln π(n), up to a constant, at each of `values`: π(n) = ∫ p(n | φ) π(φ) dφ, where π(φ) is
/// the reference prior of the marginal model Σ p(x | n) p(n | φ).
///
/// `population` is p(n | φ), with one parameter. `ln_likelihood(x, n)` is ln p(x | n), normalised
/// over the whole numbers x in `observed`. The sum runs over the n in `summed`, which must reach well
/// beyond `values`.
///
/// # Errors
///
/// Those of [`reference`](crate::reference); [`Error::Unsupported`] if φ is not a single parameter,
/// or if `summed` stops too soon; [`Error::Model`] if an integral is infinite, or there are over ten
/// million terms.
pub fn hierarchical(
    population: &impl Density,
    ln_likelihood: impl Fn(f64, f64) -> f64,
    observed: RangeInclusive<i32>,
    summed: RangeInclusive<i32>,
    values: RangeInclusive<i32>,
) -> Result<Vec<f64>, Error> {
    let [range] = population.parameters().ranges()[..] else {
        return Err(Error::Unsupported("the population must have one parameter".into()));
    };
    require_size("the number of terms", &[&observed, &summed])?;
    let terms = |x: i32| {
        let terms = summed.clone().map(f64::from).map(|n| (n, ln_likelihood(x.into(), n)));
        terms.filter(|term| term.1 != f64::NEG_INFINITY).collect()
    };
    let mixture = Mixture {
        population,
        first: (*observed.start()).into(),
        terms: observed.map(terms).collect(),
    };
    let hyperprior = crate::reference(&mixture)?;
    let whole = population.support().range;
    let cuts = [*summed.start(), *summed.end()]
        .map(f64::from)
        .into_iter()
        .filter(|&n| whole.low < n && n < whole.high);
    let cuts: Vec<Likelihood> =
        cuts.map(|n| Likelihood::new(population, [n])).collect::<Result<_, _>>()?;
    let ln_prior = |n: i32| {
        let mass = Likelihood::new(population, [f64::from(n)])?;
        let ln_joint = |phi: f64| {
            mass.ln(&[phi])
                .and_then(|ln| Ok(ln + hyperprior.ln_density(&[phi], None)?))
                .unwrap_or(f64::NAN)
        };
        let given = Quadrature::over(range)
            .near(range.constrain(0.0), 1.0)
            .tolerance(1e-8)
            .depth(25.0)
            .tabulate(ln_joint)?;
        let (low, high) = (given.quantile(1e-4), given.upper_quantile(1e-4));
        if cuts
            .iter()
            .any(|cut| [low, high].iter().any(|&phi| !cut.ln(&[phi]).is_ok_and(|ln| ln < -14.0)))
        {
            return Err(Error::Unsupported(format!(
                "the prior at {n} depends on where the sum stops; sum over more values"
            )));
        }
        Ok(given.ln_integral())
    };
    values.map(ln_prior).collect()
}

/// The marginal model.
struct Mixture<'a, D> {
    population: &'a D,
    /// The least observed value.
    first: f64,
    /// For each observed value, each n that can produce it, with ln p(x | n).
    terms: Vec<Vec<(f64, f64)>>,
}

impl<D: Density> Density for Mixture<'_, D> {
    fn parameters(&self) -> Space {
        self.population.parameters()
    }

    fn support(&self) -> Support {
        Support::whole(self.first, self.first + self.terms.len() as f64 - 1.0)
    }

    fn ln_density<T: Real>(&self, x: f64, phi: &[T]) -> T {
        let terms = self.terms.get((x - self.first) as usize).into_iter().flatten();
        terms
            .map(|&(n, ln)| self.population.ln_density(n, phi) + ln)
            .fold(f64::NEG_INFINITY.into(), T::ln_add_exp)
    }
}
