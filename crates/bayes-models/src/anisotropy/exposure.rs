//! How much each part of the sky was watched.

use std::{fmt, sync::Arc};

use bayes_core::{
    harmonics::{Harmonics, direction},
    random::Stream,
    require, simd,
};
use rand::RngExt;
use rand_distr::weighted::WeightedAliasIndex;

use crate::Error;

/// How far the two points of Gauss's rule lie from the centre of a band of unit width: 1/√12.
const GAUSS: f64 = 0.288_675_134_594_812_9;
/// Longitudes at which a map is sampled.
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

    /// Integrates the exposure times each harmonic over narrow bands of latitude.
    pub(super) fn bands(&self, harmonics: &Harmonics) -> Result<Bands, Error> {
        let mut values = harmonics.at([0.0; 3]);
        // Even steps in longitude are exact for harmonics of fewer waves than steps.
        let longitudes = if self.varies_with_longitude { MAP_STEPS } else { values.len().isqrt() };
        let mut ring = |latitude: f64, width: f64| {
            let mut sums = vec![0.0; values.len()];
            for longitude in (0..longitudes).map(|i| 360.0 * (i as f64 + 0.5) / longitudes as f64) {
                let exposure = require::non_negative("the exposure", self.at(longitude, latitude))?;
                harmonics.fill(direction(longitude, latitude), &mut values);
                // The constant harmonic stands for the 1 in the brightness.
                values[0] = 1.0;
                let weight =
                    exposure * (width * latitude.to_radians().cos() / (180 * longitudes) as f64);
                sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += weight * value);
            }
            Ok::<_, Error>(sums)
        };
        let mut bands = Vec::new();
        for span in self.knots.windows(2) {
            let count = (span[1] - span[0]).ceil();
            let width = (span[1] - span[0]) / count;
            for centre in (0..count as usize).map(|band| span[0] + (band as f64 + 0.5) * width) {
                let rings =
                    [ring(centre - GAUSS * width, width)?, ring(centre + GAUSS * width, width)?];
                bands.push(Band { centre, width, rings });
            }
        }
        let bands = Bands(bands);
        require::positive("the total exposure", bands.total(0))?;
        Ok(bands)
    }
}

/// The exposure, as the harmonics see it.
pub(super) struct Bands(Vec<Band>);

struct Band {
    centre: f64,
    width: f64,
    /// The sums around the two circles of Gauss's rule.
    rings: [Vec<f64>; 2],
}

impl Bands {
    fn total(&self, harmonic: usize) -> f64 {
        self.0.iter().flat_map(|band| &band.rings).map(|sums| sums[harmonic]).sum()
    }

    /// The mean of each harmonic but the constant one, weighted by exposure.
    pub fn means(&self) -> Vec<f64> {
        (1..self.0[0].rings[0].len()).map(|harmonic| self.total(harmonic) / self.total(0)).collect()
    }

    /// Draws the latitudes of `count` events from the sky with these `coefficients`.
    pub fn simulate(
        &self,
        coefficients: &[f64],
        count: usize,
        rng: &mut Stream,
        emit: &mut dyn FnMut(f64),
    ) {
        let mass = |sums: &Vec<f64>| (sums[0] + simd::dot(coefficients, &sums[1..])).max(0.0);
        let masses: Vec<[f64; 2]> =
            self.0.iter().map(|band| band.rings.each_ref().map(mass)).collect();
        let Ok(choice) =
            WeightedAliasIndex::new(masses.iter().map(|[south, north]| south + north).collect())
        else {
            return;
        };
        for _ in 0..count {
            let at = rng.sample(&choice);
            let (Band { centre, width, .. }, [south, north]) = (&self.0[at], masses[at]);
            // Within a band the density is a straight line, which mirroring some draws gives.
            let offset = rng.random::<f64>() - 0.5;
            let kept = 2.0 * rng.random::<f64>()
                < 1.0 + offset / GAUSS * (north - south) / (north + south);
            emit(centre + width * if kept { offset } else { -offset });
        }
    }
}

impl fmt::Debug for Exposure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exposure").finish_non_exhaustive()
    }
}
