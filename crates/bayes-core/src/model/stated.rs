//! Priors that the user states, one parameter at a time.

use std::{fmt, sync::Arc};

use super::{Error, Mass, Point, Prior};
use crate::{Interval, PriorLabel, Space, Univariate, dist::Named, quadrature::Quadrature};

/// ln π of one parameter, given them all. It adds to the gradient, if there is one.
type LnDensity = dyn Fn(usize, &[f64], Option<&mut [f64]>) -> f64 + Send + Sync;

/// The prior of one parameter.
#[derive(Clone)]
pub struct Stated {
    formula: String,
    form: Form,
}

#[derive(Clone)]
enum Form {
    Flat,
    Distribution(Arc<dyn Univariate>),
    /// Free of the other parameters, so that it can be normalised.
    Density(Arc<LnDensity>),
    Conditional(Arc<LnDensity>, Mass),
}

impl Stated {
    /// Returns the constant density, which is normalised if the parameter's range is finite.
    pub fn flat() -> Self {
        Self { formula: "flat".into(), form: Form::Flat }
    }

    /// Returns a distribution, to be cut to the parameter's range and renormalised. `formula` names
    /// it in results.
    pub fn distribution(formula: impl Into<String>, distribution: Arc<dyn Univariate>) -> Self {
        Self { formula: formula.into(), form: Form::Distribution(distribution) }
    }

    /// Returns a free density, which is normalised if it has a finite integral. `ln_density` gives
    /// its logarithm, and the derivative of that.
    pub fn density(
        formula: impl Into<String>,
        ln_density: impl Fn(f64) -> (f64, f64) + Send + Sync + 'static,
    ) -> Self {
        let of_one = move |index: usize, theta: &[f64], gradient: Option<&mut [f64]>| {
            let (value, slope) = ln_density(theta[index]);
            gradient.into_iter().for_each(|gradient| gradient[index] += slope);
            value
        };
        Self { formula: formula.into(), form: Form::Density(Arc::new(of_one)) }
    }

    /// Returns a density that depends on other parameters, as in a hierarchical model, and is used
    /// as it is. `ln_density` takes all the parameters, and *adds* to their gradient if given one.
    pub fn conditional(
        formula: impl Into<String>,
        mass: Mass,
        ln_density: impl Fn(&[f64], Option<&mut [f64]>) -> f64 + Send + Sync + 'static,
    ) -> Self {
        let of_all =
            move |_, theta: &[f64], gradient: Option<&mut [f64]>| ln_density(theta, gradient);
        Self { formula: formula.into(), form: Form::Conditional(Arc::new(of_all), mass) }
    }
}

/// Reads `flat`, or a distribution such as `gamma(3, 0.5)`.
impl std::str::FromStr for Stated {
    type Err = crate::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            "flat" => Ok(Self::flat()),
            text => Ok(Self::distribution(text, text.parse::<Named>()?.distribution()?)),
        }
    }
}

impl fmt::Debug for Stated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.formula)
    }
}

/// A product of stated priors. Parameters that have none contribute a factor of one, and are left
/// for a prior derived from the model.
///
/// ```
/// use bayes_core::{Space, model::{Mass, Prior, StatedPrior}};
///
/// let space = Space::new().positive("sd");
/// let half_cauchy = StatedPrior::new(&space).with("sd", "cauchy(0, 1)".parse()?)?;
/// assert!((half_cauchy.ln_density(&[1.0], None)?.exp() * std::f64::consts::PI - 1.0).abs() < 1e-14);
/// assert_eq!(half_cauchy.mass(), Mass::Normalised);
/// # Ok::<(), bayes_core::model::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct StatedPrior {
    space: Space,
    factors: Vec<Option<Factor>>,
}

#[derive(Debug, Clone)]
struct Factor {
    stated: Stated,
    /// Where it is positive.
    range: Interval,
    mass: Mass,
    ln_total: f64,
}

impl StatedPrior {
    /// Starts with no prior stated.
    pub fn new(space: &Space) -> Self {
        Self { space: space.clone(), factors: vec![None; space.dimension()] }
    }

    /// States the prior of the parameter `name`.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for an unknown name, a discrete distribution, or a prior that has no mass in
    /// the parameter's range; [`Error::Prior`] for a density that is negative there.
    pub fn with(mut self, name: &str, stated: Stated) -> Result<Self, Error> {
        let names = self.space.names();
        let index = names.iter().position(|known| known == name).ok_or_else(|| {
            crate::Error::Unknown { kind: "parameter", name: name.into(), known: names.to_vec() }
        })?;
        let refuse = |fault: &str| {
            Err(crate::Error::Input(format!("the prior {stated:?} of `{name}` {fault}")).into())
        };
        let mut range = self.space.ranges()[index];
        let (mass, ln_total) = match &stated.form {
            Form::Flat if range.width().is_finite() => (Mass::Normalised, range.width().ln()),
            Form::Flat => (Mass::Improper, 0.0),
            Form::Distribution(law) if law.is_discrete() => {
                return refuse("is discrete, but the parameter is continuous");
            }
            Form::Distribution(law) => {
                range = range.intersect(law.support());
                (Mass::Normalised, law.mass(range).ln())
            }
            Form::Density(ln_density) => {
                match Quadrature::over(range).ln_integral(|x| ln_density(0, &[x], None)) {
                    Ok(ln_total) => (Mass::Normalised, ln_total),
                    Err(crate::Error::Vanishes { .. }) => (Mass::Improper, f64::NEG_INFINITY),
                    Err(crate::Error::NotANumber { at, .. })
                        if ln_density(0, &at, None).is_nan() =>
                    {
                        return Err(Error::Prior { at: Point(vec![(name.into(), at[0])]) });
                    }
                    Err(_) => (Mass::Improper, 0.0),
                }
            }
            Form::Conditional(_, mass) => (*mass, 0.0),
        };
        if !ln_total.is_finite() {
            return refuse("has no mass within the parameter's limits");
        }
        self.factors[index] = Some(Factor { stated, range, mass, ln_total });
        Ok(self)
    }

    /// States a flat prior for every parameter that has none yet.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a parameter whose range is empty.
    pub fn rest_flat(self) -> Result<Self, Error> {
        let names = self.space.names().to_vec();
        self.unstated().into_iter().try_fold(self, |prior, j| prior.with(&names[j], Stated::flat()))
    }

    /// Returns the parameters.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// Returns the positions of the parameters that have no stated prior.
    pub fn unstated(&self) -> Vec<usize> {
        (0..self.factors.len()).filter(|&j| self.factors[j].is_none()).collect()
    }

    /// Returns, for each parameter, the part of its range in which its prior is positive.
    pub fn supports(&self) -> Vec<Interval> {
        let ranges = self.space.ranges().into_iter().zip(&self.factors);
        ranges.map(|(range, factor)| factor.as_ref().map_or(range, |factor| factor.range)).collect()
    }

    /// Returns what is known of the integral over the parameters that have a stated prior.
    pub fn stated_mass(&self) -> Mass {
        let mass = self.factors.iter().flatten().map(|factor| factor.mass).max();
        // Each factor is normalised over its own range, which a simplex or a ball does not fill.
        let best = if self.space.is_box() { Mass::Normalised } else { Mass::Proper };
        mass.map_or(Mass::Normalised, |mass| mass.max(best))
    }
}

impl Prior for StatedPrior {
    fn ln_density(&self, theta: &[f64], mut gradient: Option<&mut [f64]>) -> Result<f64, Error> {
        gradient.iter_mut().for_each(|gradient| gradient.fill(0.0));
        let mut total = 0.0;
        for (j, factor) in self.factors.iter().enumerate() {
            let Some(factor) = factor else { continue };
            if theta[j] < factor.range.low || theta[j] > factor.range.high {
                return Ok(f64::NEG_INFINITY);
            }
            total -= factor.ln_total;
            total += match &factor.stated.form {
                Form::Flat => 0.0,
                Form::Distribution(law) => {
                    gradient.iter_mut().for_each(|gradient| gradient[j] += slope(&**law, theta[j]));
                    law.ln_pdf(theta[j])
                }
                Form::Density(ln_density) | Form::Conditional(ln_density, _) => {
                    ln_density(j, theta, gradient.as_deref_mut())
                }
            };
        }
        if total.is_nan() {
            Err(Error::Prior { at: Point::new(&self.space, theta) })
        } else {
            Ok(total)
        }
    }

    fn mass(&self) -> Mass {
        if self.factors.iter().any(Option::is_none) { Mass::Improper } else { self.stated_mass() }
    }

    fn label(&self) -> PriorLabel {
        let named = self.space.names().iter().zip(&self.factors);
        let stated = named.filter_map(|(name, factor)| Some((name, &factor.as_ref()?.stated)));
        let parts: Vec<_> =
            stated.map(|(name, stated)| format!("{name} ~ {}", stated.formula)).collect();
        let mut label = PriorLabel::proper("stated", parts.join(", "));
        label.proper = self.mass() != Mass::Improper;
        label
    }
}

fn slope(law: &dyn Univariate, x: f64) -> f64 {
    law.ln_pdf_slope(x).unwrap_or_else(|| {
        let Interval { low, high } = law.support();
        let step = 1e-6 * (x - low).min(high - x).min(x.abs() + law.sd().unwrap_or(1.0));
        (law.ln_pdf(x + step) - law.ln_pdf(x - step)) / (2.0 * step)
    })
}
