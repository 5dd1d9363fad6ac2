//! The multivariate normal and Student distributions.

use nalgebra::{DMatrix, DVector};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::{require_each, require_length};
use crate::{
    Error,
    dist::gamma::draw_ln_gamma,
    require,
    special::{LN_SQRT_2PI, ln_gamma_ratio},
};

/// The multivariate normal distribution.
///
/// ```
/// use bayes_core::dist::MultivariateNormal;
/// use nalgebra::DMatrix;
///
/// let normal = MultivariateNormal::new(&[0.0, 0.0], DMatrix::identity(2, 2))?;
/// assert!((normal.ln_pdf(&[0.0, 0.0]) + std::f64::consts::TAU.ln()).abs() < 1e-15);
/// # Ok::<(), bayes_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct MultivariateNormal {
    mean: Vec<f64>,
    /// The lower Cholesky factor of the covariance.
    factor: DMatrix<f64>,
    ln_peak: f64,
}

impl MultivariateNormal {
    /// Returns the distribution with this mean and covariance.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] for an entry that is not finite; [`Error::Input`] unless the matrix
    /// has the mean's size, and is symmetric and positive definite.
    pub fn new(mean: &[f64], covariance: DMatrix<f64>) -> Result<Self, Error> {
        let mean = require_each("mean", mean, 1, require::finite)?;
        require_length("rows", covariance.nrows(), mean.len())?;
        require_length("columns", covariance.ncols(), mean.len())?;
        require_each("covariance", covariance.as_slice(), 1, require::finite)?;
        let sds = covariance.diagonal().map(f64::sqrt);
        let skew = (&covariance - covariance.transpose()).component_div(&(&sds * sds.transpose()));
        let factor =
            covariance.cholesky().filter(|_| skew.amax() < 1e-8).map(|cholesky| cholesky.unpack());
        let factor = factor.ok_or_else(|| {
            Error::Input("a covariance must be symmetric and positive definite".into())
        })?;
        let ln_peak = -factor.diagonal().iter().map(|x| x.ln() + LN_SQRT_2PI).sum::<f64>();
        Ok(Self { mean, factor, ln_peak })
    }

    /// Returns the means.
    pub fn means(&self) -> &[f64] {
        &self.mean
    }

    /// Returns the covariance matrix.
    pub fn covariance(&self) -> DMatrix<f64> {
        &self.factor * self.factor.transpose()
    }

    /// Returns the logarithm of the density.
    pub fn ln_pdf(&self, point: &[f64]) -> f64 {
        self.ln_peak - 0.5 * self.squared_distance(point)
    }

    /// Fills `point`, which has the mean's length, with a draw.
    pub fn draw(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        self.draw_stretched(1.0, rng, point);
    }

    fn squared_distance(&self, point: &[f64]) -> f64 {
        if point.len() != self.mean.len() || point.iter().any(|x| x.is_infinite()) {
            return f64::INFINITY;
        }
        let mut offset = DVector::from_fn(point.len(), |i, _| point[i] - self.mean[i]);
        self.factor.solve_lower_triangular_unchecked_mut(&mut offset);
        offset.norm_squared()
    }

    fn draw_stretched(&self, stretch: f64, rng: &mut dyn Rng, point: &mut [f64]) {
        point.fill(0.0);
        for column in self.factor.column_iter() {
            let noise: f64 = rng.sample(StandardNormal);
            point.iter_mut().zip(&column).for_each(|(x, entry)| *x += entry * noise);
        }
        point.iter_mut().zip(&self.mean).for_each(|(x, mean)| *x = mean + stretch * *x);
    }
}

/// The multivariate Student distribution: a normal whose scale is uncertain.
#[derive(Debug, Clone, PartialEq)]
pub struct MultivariateStudent {
    df: f64,
    normal: MultivariateNormal,
    ln_peak: f64,
}

impl MultivariateStudent {
    /// Returns the distribution whose covariance, for `df > 2`, is `scale · df/(df − 2)`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0 < df < ∞`, and those of [`MultivariateNormal::new`].
    pub fn new(df: f64, location: &[f64], scale: DMatrix<f64>) -> Result<Self, Error> {
        let half_df = 0.5 * require::positive("the degrees of freedom", df)?;
        let (normal, half_size) =
            (MultivariateNormal::new(location, scale)?, 0.5 * location.len() as f64);
        let ln_peak =
            normal.ln_peak + ln_gamma_ratio(half_df, half_size) - half_size * half_df.ln();
        Ok(Self { df, normal, ln_peak })
    }

    /// Returns the logarithm of the density.
    pub fn ln_pdf(&self, point: &[f64]) -> f64 {
        self.ln_peak
            - 0.5
                * (self.df + point.len() as f64)
                * (self.normal.squared_distance(point) / self.df).ln_1p()
    }

    /// Fills `point`, which has the location's length, with a draw.
    pub fn draw(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        let ln_precision = draw_ln_gamma(0.5 * self.df, rng) - (0.5 * self.df).ln();
        self.normal.draw_stretched((-0.5 * ln_precision).exp(), rng, point);
    }
}
