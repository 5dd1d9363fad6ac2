//! Real spherical harmonics.
//!
//! They are orthonormal over the sphere, and have no Condon–Shortley phase: for m = 1, −1 and 0,
//! those of order 1 are √(3/4π) times x, y and z. Positive m go with cos(mφ) and negative with sin(|m|φ).

use std::f64::consts::{PI, SQRT_2};

/// A unit vector. x points to longitude 0 on the equator, and z to latitude +90°.
pub type Direction = [f64; 3];

/// Returns the direction at a longitude and a latitude, in degrees.
pub fn direction(longitude: f64, latitude: f64) -> Direction {
    let ((sin, cos), (z, radius)) =
        (longitude.to_radians().sin_cos(), latitude.to_radians().sin_cos());
    [radius * cos, radius * sin, z]
}

/// Returns the longitude, from 0 to 360, and the latitude, in degrees, of any vector.
pub fn angles([x, y, z]: [f64; 3]) -> (f64, f64) {
    (y.atan2(x).to_degrees().rem_euclid(360.0), z.atan2(x.hypot(y)).to_degrees())
}

/// The harmonics Y_lm up to some order.
///
/// ```
/// use bayes_core::harmonics::{Harmonics, direction};
///
/// let values = Harmonics::up_to(2).at(direction(0.0, 90.0));
/// assert!((values[Harmonics::index(2, 0)] - (1.25 / std::f64::consts::PI).sqrt()).abs() < 1e-15);
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Harmonics {
    order: usize,
    /// The factors of the recurrence in l, for each m and each l above it.
    steps: Vec<(f64, f64)>,
}

impl Harmonics {
    /// Prepares those with l ≤ `order`. The normalised recurrence (Holmes and Featherstone 2002) is
    /// stable to order 1000 and beyond.
    pub fn up_to(order: usize) -> Self {
        let factor =
            |l: usize, m: usize| (((4 * l * l) as f64 - 1.0) / (l * l - m * m) as f64).sqrt();
        let step = |l: usize, m: usize| {
            (factor(l, m), if l == m + 1 { 0.0 } else { factor(l - 1, m).recip() })
        };
        Self {
            order,
            steps: (0..=order).flat_map(|m| (m + 1..=order).map(move |l| step(l, m))).collect(),
        }
    }

    /// Returns the place of Y_lm among the values: by l, then by m from −l.
    pub fn index(l: usize, m: isize) -> usize {
        (l * l + l).saturating_add_signed(m)
    }

    /// Returns each l and m, in the order of the values.
    pub fn labels(&self) -> impl Iterator<Item = (usize, isize)> + use<> {
        (0..=self.order).flat_map(|l| (-(l as isize)..=l as isize).map(move |m| (l, m)))
    }

    /// Returns their values in one direction.
    pub fn at(&self, direction: Direction) -> Vec<f64> {
        let mut values = vec![0.0; (self.order + 1).pow(2)];
        self.fill(direction, &mut values);
        values
    }

    /// Writes their values in one direction into `values`, which has (order + 1)² places.
    pub fn fill(&self, [x, y, z]: Direction, values: &mut [f64]) {
        // The real and imaginary parts of (x + iy)^m, normalised as for l = m.
        let (mut cos, mut sin) = (0.5 / PI.sqrt(), 0.0);
        let mut steps = self.steps.iter();
        for m in 0..=self.order {
            if m > 0 {
                let growth = (1.0 + 0.5 / m as f64).sqrt() * if m == 1 { SQRT_2 } else { 1.0 };
                (cos, sin) = (growth * (cos * x - sin * y), growth * (sin * x + cos * y));
            }
            let (mut before, mut now) = ([0.0; 2], [sin, cos]);
            for l in m..=self.order {
                if let Some((a, b)) = (l > m).then(|| steps.next()).flatten() {
                    (before, now) = (now, [0, 1].map(|i| a * (z * now[i] - b * before[i])));
                }
                values[l * l + l - m] = now[0];
                values[l * l + l + m] = now[1];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn low_orders_are_the_textbook_polynomials() {
        let (x, y, z) = (0.48, 0.6, 0.64);
        let values = Harmonics::up_to(3).at([x, y, z]);
        for (l, m, square, polynomial) in [
            (1, 1, 3.0 / 4.0, x),
            (1, -1, 3.0 / 4.0, y),
            (2, -2, 15.0 / 4.0, x * y),
            (2, 0, 5.0 / 16.0, 3.0 * z * z - 1.0),
            (3, 1, 21.0 / 32.0, x * (5.0 * z * z - 1.0)),
            (3, -3, 35.0 / 32.0, y * (3.0 * x * x - y * y)),
        ] {
            assert!(
                (values[Harmonics::index(l, m)] - (square / PI).sqrt() * polynomial).abs() < 1e-14,
                "{l}, {m}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(8) })]

        #[test]
        fn each_orders_squares_sum_to_a_constant(longitude in 0.0..360.0, latitude in -90.0..90.0) {
            let values = Harmonics::up_to(1000).at(direction(longitude, latitude));
            for l in [0, 7, 1000] {
                let sum: f64 = values[l * l..(l + 1) * (l + 1)].iter().map(|y| y * y).sum();
                prop_assert!((sum * 4.0 * PI / (2 * l + 1) as f64 - 1.0).abs() < 1e-10);
            }
            let (back_longitude, back_latitude) = angles(direction(longitude, latitude));
            prop_assert!((back_longitude - longitude).abs() + (back_latitude - latitude).abs() < 1e-10);
        }
    }
}
