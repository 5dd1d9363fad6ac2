//! Adaptive integration of a function given by its logarithm.
//!
//! The integrator finds the peaks itself, and walks outwards from them in unconstrained coordinates
//! until what is left is negligible. It interpolates the *logarithm* of the integrand by Chebyshev
//! polynomials, which takes few evaluations and keeps the relative accuracy of far tails. Power-law
//! tails and poles at an end are straight lines there, and are finished in closed form.

mod axis;
mod mesh;
mod panel;
mod peak;
mod table;
mod tabulated;

use crate::{Error, Interval, Univariate, require};
use table::Table;
pub use tabulated::Tabulated;

/// How far below its peak an integrand is followed, in its logarithm, for the integral alone.
const INTEGRAL_DEPTH: f64 = 40.0;
/// The same for a distribution: as far as probabilities are doubles.
const TABLE_DEPTH: f64 = 700.0;

/// An integration over one variable.
///
/// ```
/// use bayes_core::{Interval, quadrature::Quadrature};
///
/// // A peak of width 0.001 somewhere in (0, 1).
/// let ln_f = |x: f64| -0.5 * ((x - 0.3141) / 1e-3).powi(2);
/// let integral = Quadrature::over(Interval::UNIT).ln_integral(ln_f)?.exp();
/// assert!((integral / (1e-3 * std::f64::consts::TAU.sqrt()) - 1.0).abs() < 1e-10);
/// # Ok::<(), bayes_core::Error>(())
/// ```
///
/// Every method fails with [`Error::Diverges`] for an infinite integral, [`Error::Vanishes`] if the
/// integrand is zero wherever it is tried, [`Error::NotANumber`] if it gives NaN or +∞ where that
/// matters, and [`Error::NoConvergence`] if it is too rough to resolve.
#[derive(Debug, Clone)]
#[must_use]
pub struct Quadrature {
    range: Interval,
    hints: Vec<Peak>,
    kinks: Vec<f64>,
    tolerance: f64,
    depth: Option<f64>,
}

/// Where an integrand's mass gathers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Peak {
    /// The place, strictly inside the range.
    pub at: f64,
    /// The distance over which the integrand changes appreciably.
    pub width: f64,
}

/// A point of an integration rule.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Node {
    /// The place.
    pub x: f64,
    /// Its share of the integral.
    pub weight: f64,
}

impl Quadrature {
    /// Integrates over `range`.
    pub fn over(range: Interval) -> Self {
        Self { range, hints: Vec::new(), kinks: Vec::new(), tolerance: 1e-10, depth: None }
    }

    /// Integrates over the support of `law`, from near its middle: for integrands that resemble it.
    pub fn like(law: &dyn Univariate) -> Self {
        Self::over(law.support()).near_bulk_of(law)
    }

    /// Climbs to a peak from the middle of `law`, as [`near`](Self::near) does.
    pub fn near_bulk_of(self, law: &dyn Univariate) -> Self {
        self.near(law.quantile(0.5), 0.75 * (law.quantile(0.75) - law.quantile(0.25)))
    }

    /// Climbs to a peak from near `at`, in steps of about `width`. Repeat it for each mode.
    ///
    /// Without a hint, or if the integrand is zero at all of them, the range is scanned at about a
    /// thousand points. A hint saves that, but a mode beyond a deep valley needs one of its own.
    pub fn near(mut self, at: f64, width: f64) -> Self {
        self.hints.push(Peak { at, width });
        self
    }

    /// Declares kinks and jumps. Others are found too, at the cost of about a thousand evaluations each.
    pub fn kinks(mut self, kinks: &[f64]) -> Self {
        self.kinks.extend(kinks);
        self
    }

    /// Sets the relative error allowed in the integral. Default: 1e-10.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Follows the integrand until it is `exp(-depth)` of its peak, and extrapolates beyond.
    /// Default: 40 for an integral, 700 for a distribution.
    pub fn depth(self, depth: f64) -> Self {
        Self { depth: Some(depth), ..self }
    }

    /// Returns the logarithm of the integral of `exp(ln_f)`.
    pub fn ln_integral(&self, mut ln_f: impl FnMut(f64) -> f64) -> Result<f64, Error> {
        Ok(self.table(&mut ln_f, false)?.ln_total)
    }

    /// Returns the distribution whose density is proportional to `exp(ln_f)`.
    pub fn tabulate(&self, mut ln_f: impl FnMut(f64) -> f64) -> Result<Tabulated, Error> {
        Ok(Tabulated::new(self.table(&mut ln_f, true)?))
    }

    /// Returns the logarithm of an integral that lies inside another's integrand: −∞ if it vanishes,
    /// and NaN if it fails, which fails the outer one wherever that matters.
    pub fn ln_inner(&self, ln_f: impl FnMut(f64) -> f64) -> f64 {
        match self.ln_integral(ln_f) {
            Err(Error::Vanishes { .. }) => f64::NEG_INFINITY,
            outcome => outcome.unwrap_or(f64::NAN),
        }
    }

    /// Returns the peaks of the integrand in unconstrained coordinates, the highest first.
    pub fn peaks(&self, mut ln_f: impl FnMut(f64) -> f64) -> Result<Vec<Peak>, Error> {
        self.find_peaks(&mut ln_f)
    }

    fn find_peaks(&self, ln_f: &mut dyn FnMut(f64) -> f64) -> Result<Vec<Peak>, Error> {
        let rule = "above its lower limit";
        require::that(!self.range.is_empty(), "an integral's upper limit", rule, self.range.high)?;
        peak::find(self.range, &self.hints, &self.kinks, ln_f)
    }

    fn table(&self, ln_f: &mut dyn FnMut(f64) -> f64, keep_tails: bool) -> Result<Table, Error> {
        let depth = self.depth.unwrap_or(if keep_tails { TABLE_DEPTH } else { INTEGRAL_DEPTH });
        let goal = mesh::Goal {
            tolerance: require::positive("the tolerance", self.tolerance)?,
            depth: require::positive("the depth", depth)?,
            keep_tails,
        };
        let peaks = self.find_peaks(ln_f)?;
        let axis = axis::Axis::centred(self.range, peaks[0]);
        if let Some(towards) = axis.crowded_end() {
            return Err(Error::Diverges { towards });
        }
        Table::new(axis, mesh::build(axis, &peaks, &self.kinks, goal, ln_f)?)
    }
}

#[cfg(test)]
mod tests;
