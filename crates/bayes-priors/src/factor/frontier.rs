//! Where a factor stops being computable, and how it is continued from there.

use bayes_core::model::Error;

use super::Factor;
use crate::Estimate;

/// How far from the centre a factor can be computed, along one ray.
#[derive(Debug, Clone, Copy)]
pub(super) struct Frontier {
    pub distance: f64,
    pub value: f64,
    pub slope: f64,
    /// Whether the model itself fails just beyond, rather than its digits.
    pub is_abrupt: bool,
}

impl Frontier {
    /// Walks out along a ray to the first failure, which is no further than `limit`.
    pub fn find(
        factor: &Factor,
        limit: f64,
        along: impl Fn(f64) -> Result<Estimate, Error>,
    ) -> Self {
        const HALVINGS: usize = 5;
        let (mut good, mut value, mut bad) = (0.0, factor.at_centre.value, limit.min(1.0));
        while let Ok(sample) = along(bad) {
            (good, value) = (bad, sample.value);
            if bad >= limit {
                break;
            }
            bad = limit.min(2.0 * bad);
        }
        for _ in 0..if good < bad { HALVINGS } else { 0 } {
            let middle = f64::midpoint(good, bad);
            match along(middle) {
                Ok(sample) => (good, value) = (middle, sample.value),
                Err(_) => bad = middle,
            }
        }
        let is_abrupt = good < bad
            && matches!(
                along(bad),
                Err(Error::Negative { .. } | Error::Argument { .. } | Error::Unidentified { .. })
            );
        // Just short of a failure, digits may have gone unnoticed.
        if good < bad
            && let Ok(sample) = along(0.9 * good)
        {
            (good, value) = (0.9 * good, sample.value);
        }
        let slope = match along(0.75 * good) {
            Ok(inner) => (value - inner.value) / (0.25 * good),
            Err(_) => (value - factor.at_centre.value) / good,
        };
        Self { distance: good, value, slope, is_abrupt }
    }

    /// Returns the value and the slope of the straight line that continues the factor.
    pub fn beyond(self, distance: f64) -> (f64, f64) {
        (self.value + self.slope * (distance - self.distance), self.slope)
    }

    /// Continues the factor in a straight line to `distance`, where it failed with `error`, if that
    /// is only because numbers overflow or cancel so far out. Returns the value and the slope.
    pub fn extrapolate(
        self,
        factor: &Factor,
        distance: f64,
        error: Error,
    ) -> Result<(f64, f64), Error> {
        const FAR: f64 = 8.0;
        let is_far = self.distance > FAR || (self.value - factor.at_centre.value).abs() > FAR;
        if self.slope.is_finite() && distance >= self.distance && (is_far || !self.is_abrupt) {
            return Ok(self.beyond(distance));
        }
        // Where the data say nothing, so does the prior.
        if matches!(error, Error::Unidentified { .. }) {
            Ok((f64::NEG_INFINITY, 0.0))
        } else {
            Err(error)
        }
    }
}
