//! A distribution moved and stretched.

use rand::Rng;

use crate::{Error, Interval, Shape, Univariate, require};

/// The distribution of `location + scale · X`, for a continuous `X`.
///
/// Computing in standard units and wrapping the result keeps the digits of data with a large
/// offset or an extreme scale.
#[derive(Debug, Clone)]
pub struct Affine<D> {
    inner: D,
    location: f64,
    scale: f64,
}

impl<D: Univariate> Affine<D> {
    /// Moves and stretches `inner`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless the location is finite and the scale positive and finite;
    /// [`Error::Input`] if `inner` is discrete.
    pub fn new(inner: D, location: f64, scale: f64) -> Result<Self, Error> {
        if inner.is_discrete() {
            return Err(Error::Input("a count cannot be moved or stretched".into()));
        }
        Ok(Self {
            inner,
            location: require::finite("the location", location)?,
            scale: require::positive("the scale", scale)?,
        })
    }

    fn outwards(&self, z: f64) -> f64 {
        self.location + self.scale * z
    }

    /// Rounding must not carry an end of the support outside it.
    fn inwards(&self, x: f64) -> f64 {
        let Interval { low, high } = self.inner.support();
        [low, high]
            .into_iter()
            .find(|&end| x == self.outwards(end))
            .unwrap_or((x - self.location) / self.scale)
    }
}

impl<D: Univariate> Univariate for Affine<D> {
    fn support(&self) -> Interval {
        let inner = self.inner.support();
        Interval::new(self.outwards(inner.low), self.outwards(inner.high))
    }

    fn shape(&self) -> Shape {
        match self.inner.shape() {
            Shape::Flat => Shape::Flat,
            Shape::Peak(mode) | Shape::Discrete(mode) => Shape::Peak(self.outwards(mode)),
            Shape::Turns(turns) => {
                Shape::Turns(turns.into_iter().map(|z| self.outwards(z)).collect())
            }
        }
    }

    fn is_discrete(&self) -> bool {
        false
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        self.inner.ln_pdf(self.inwards(x)) - self.scale.ln()
    }

    fn ln_pdf_slope(&self, x: f64) -> Option<f64> {
        Some(self.inner.ln_pdf_slope(self.inwards(x))? / self.scale)
    }

    fn cdf(&self, x: f64) -> f64 {
        self.inner.cdf(self.inwards(x))
    }

    fn sf(&self, x: f64) -> f64 {
        self.inner.sf(self.inwards(x))
    }

    fn ln_cdf(&self, x: f64) -> f64 {
        self.inner.ln_cdf(self.inwards(x))
    }

    fn ln_sf(&self, x: f64) -> f64 {
        self.inner.ln_sf(self.inwards(x))
    }

    fn quantile(&self, p: f64) -> f64 {
        self.outwards(self.inner.quantile(p))
    }

    fn upper_quantile(&self, tail: f64) -> f64 {
        self.outwards(self.inner.upper_quantile(tail))
    }

    fn mean(&self) -> Option<f64> {
        self.inner.mean().map(|mean| self.outwards(mean))
    }

    fn sd(&self) -> Option<f64> {
        self.inner.sd().map(|sd| self.scale * sd)
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.outwards(self.inner.draw(rng))
    }
}
