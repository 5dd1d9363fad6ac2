//! How much each part of the sky was watched.

use std::{fmt, sync::Arc};

use bayes_core::{
    harmonics::{Harmonics, direction},
    require,
};

use crate::Error;

/// Longitudes at which a map is sampled, and bands of latitude.
const MAP_STEPS: usize = 360;

/// The relative exposure per solid angle. Its scale does not matter.
#[derive(Clone)]
pub struct Exposure {
    at: Arc<dyn Fn(f64, f64) -> f64 + Send + Sync>,
    /// Latitudes, from −90 to 90, between which it is smooth.
    knots: Vec<f64>,
    varies_with_longitude: bool,
}

impl Exposure {
    /// The same everywhere.
    pub fn uniform() -> Self {
        Self { at: Arc::new(|_, _| 1.0), knots: vec![-90.0, 90.0], varies_with_longitude: false }
    }

    /// Interpolates linearly between pairs of a latitude, in degrees, and the exposure there.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a latitude out of range or repeated, or a negative exposure;
    /// [`Error::Input`] unless each end of the table is at a pole or has zero exposure.
    pub fn by_latitude(table: impl Into<Vec<(f64, f64)>>) -> Result<Self, Error> {
        let mut table = table.into();
        table.sort_by(|a, b| a.0.total_cmp(&b.0));
        require::that(
            table.len() > 1,
            "the number of the exposure's latitudes",
            "at least 2",
            table.len() as f64,
        )?;
        for (i, &(latitude, exposure)) in table.iter().enumerate() {
            let fits = latitude.abs() <= 90.0 && (i == 0 || table[i - 1].0 < latitude);
            require::that(
                fits,
                "each of the exposure's latitudes",
                "distinct, and from −90 to 90 degrees",
                latitude,
            )?;
            require::non_negative("each exposure", exposure)?;
        }
        if let Some((latitude, _)) = [table[0], table[table.len() - 1]]
            .into_iter()
            .find(|end| end.0.abs() < 90.0 && end.1 > 0.0)
        {
            return Err(Error::Input(format!(
                "the exposure is not known beyond latitude {latitude}; continue it to zero, or to the pole"
            )));
        }
        let knots = table.iter().map(|row| row.0).collect();
        let at = move |_, latitude: f64| {
            let after = table.partition_point(|row| row.0 < latitude).clamp(1, table.len() - 1);
            let ((low, at_low), (high, at_high)) = (table[after - 1], table[after]);
            at_low + (at_high - at_low) * ((latitude - low) / (high - low)).clamp(0.0, 1.0)
        };
        Ok(Self { at: Arc::new(at), knots, varies_with_longitude: false })
    }

    /// Takes any function of longitude and latitude, in degrees. It is sampled once a degree.
    pub fn from_fn(exposure: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Self {
        Self { at: Arc::new(exposure), varies_with_longitude: true, ..Self::uniform() }
    }

    /// Returns the exposure at a longitude and a latitude, in degrees.
    pub fn at(&self, longitude: f64, latitude: f64) -> f64 {
        (self.at)(longitude.rem_euclid(360.0), latitude)
    }

    /// The mean of each harmonic but the constant one, weighted by exposure.
    pub(super) fn means(&self, harmonics: &Harmonics) -> Result<Vec<f64>, Error> {
        let (mut sums, mut values) = (harmonics.at([0.0; 3]), harmonics.at([0.0; 3]));
        sums.fill(0.0);
        // Even steps in longitude are exact for harmonics of fewer waves than steps.
        let longitudes = if self.varies_with_longitude { MAP_STEPS } else { sums.len().isqrt() };
        for span in self.knots.windows(2) {
            let bands = (span[1] - span[0]).ceil();
            let width = (span[1] - span[0]) / bands;
            // The two-point Gauss rule on each band.
            let offsets = (0..bands as usize).flat_map(|band| {
                [-1.0, 1.0].map(|side| band as f64 + 0.5 + side / 12.0_f64.sqrt())
            });
            for latitude in offsets.map(|offset| span[0] + offset * width) {
                for longitude in
                    (0..longitudes).map(|i| 360.0 * (i as f64 + 0.5) / longitudes as f64)
                {
                    let weight =
                        require::non_negative("the exposure", self.at(longitude, latitude))?
                            * width
                            * latitude.to_radians().cos();
                    harmonics.fill(direction(longitude, latitude), &mut values);
                    sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += weight * value);
                }
            }
        }
        let total = require::positive("the total exposure", sums[0] / values[0])?;
        Ok(sums[1..].iter().map(|sum| sum / total).collect())
    }
}

impl fmt::Debug for Exposure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exposure").finish_non_exhaustive()
    }
}
