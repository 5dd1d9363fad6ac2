//! Places from which to look for modes. Nothing is known of a parameter's scale, but it is usually
//! that of something in the data.

use bayes_core::{Interval, model::Likelihood, random::Stream};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{
    mode::Mode,
    target::{Surface, Target, Vector},
};

/// The most values that are read from a column, and the most columns.
const VALUES: usize = 256;
const COLUMNS: usize = 4;

/// Numbers that a parameter may be close to.
#[derive(Debug, Clone)]
pub(super) struct Landmarks {
    /// Values of the observations and the covariates, in ascending order.
    places: Vec<f64>,
    /// Their spreads, the reciprocals of these, and their number.
    sizes: Vec<f64>,
}

impl Landmarks {
    pub fn of(likelihood: &Likelihood) -> Self {
        let (terms, data) = (likelihood.design().terms(), likelihood.design().data());
        let observed = terms.iter().map(|term| term.name());
        let names =
            observed.chain(terms.iter().flat_map(|term| &term.covariates).map(String::as_str));
        let (mut places, mut sizes) = (vec![0.0], vec![1.0, likelihood.rows().max(1) as f64]);
        for column in names.filter_map(|name| data.get(name)).take(COLUMNS) {
            let start = places.len();
            places.extend(column.iter().step_by(column.len() / VALUES + 1));
            places[start..].sort_by(f64::total_cmp);
            if let [least, .., most] = places[start..] {
                let spread = most - least;
                sizes.extend(
                    [0.3 * spread, 0.03 * spread, 3.0 / spread]
                        .into_iter()
                        .filter(|size| size.is_normal()),
                );
            }
        }
        places.sort_by(f64::total_cmp);
        places.dedup();
        Self { places, sizes }
    }

    /// Draws a free coordinate of `range`.
    fn draw(&self, range: Interval, rng: &mut Stream) -> f64 {
        let noise: f64 = rng.sample(StandardNormal);
        let size = self.sizes[rng.random_range(0..self.sizes.len())] * (0.7 * noise).exp();
        let end = if range.low.is_finite() { range.low } else { range.high };
        let x = match (rng.random_range(0..4), range == Interval::REAL) {
            (0, _) | (1, true) => self.places[rng.random_range(0..self.places.len())],
            _ if range.width().is_finite() => range.low + range.width() * rng.random::<f64>(),
            (2, true) => {
                if rng.random() {
                    size
                } else {
                    -size
                }
            }
            (_, true) => 2.0 * noise,
            _ => {
                if range.low.is_finite() {
                    end + size
                } else {
                    end - size
                }
            }
        };
        Some(range.unconstrain(x)).filter(|u| u.is_finite()).unwrap_or(2.0 * noise)
    }
}

impl Surface<'_> {
    /// Draws a point, then keeps the best of `tries` further draws of each coordinate in turn. Few tries
    /// leave the starts varied; more make sure that no one coordinate spoils the rest.
    pub(super) fn likely_start(&mut self, tries: usize, rng: &mut Stream) -> Vector {
        let others: Vec<_> = (0..2 * tries).map(|_| self.target.random_start(false, rng)).collect();
        let mut u = self.target.random_start(false, rng);
        let (mut height, first) = (self.height(u.as_slice()), rng.random_range(0..u.len()));
        for axis in (first..u.len()).chain(0..first) {
            for other in &others {
                let old = std::mem::replace(&mut u[axis], other[axis]);
                match self.height(u.as_slice()) {
                    trial if trial > height => height = trial,
                    _ => u[axis] = old,
                }
            }
        }
        u
    }

    /// Returns the values in the data, if the density has a kink or a jump where the parameter `axis` passes
    /// them, as it has for a median or a change point. Those nearest to `mode` decide.
    pub(super) fn breaks(&mut self, mode: &Mode, axis: usize) -> Vec<f64> {
        let (range, places) = (self.target.axis_ranges()[axis], &self.target.landmarks.places);
        let next = places.partition_point(|&x| x < range.constrain(mode.u[axis]));
        let (mut u, step) = (mode.u.clone(), 1e-5 * mode.width(axis));
        let mut is_break = |&x: &f64| {
            let [below, at, above] = [-step, 0.0, step].map(|offset| {
                u[axis] = range.unconstrain(x) + offset;
                self.try_height(u.as_slice()).unwrap_or(f64::NAN)
            });
            let bend = (below + above - 2.0 * at).abs();
            bend.is_finite() && bend > 1e-7 + 1e-13 * at.abs() && at > mode.height - 10.0
        };
        let nearest = &places[next.saturating_sub(2)..places.len().min(next + 2)];
        let inside = places.iter().copied().filter(|&x| range.low < x && x < range.high);
        if nearest.iter().any(&mut is_break) { inside.collect() } else { Vec::new() }
    }
}

impl Target<'_> {
    /// Draws a point whose coordinates are each of a likely size, or if `wild`, of any size.
    pub(super) fn random_start(&self, wild: bool, rng: &mut Stream) -> Vector {
        let ranges = self.axis_ranges();
        Vector::from_fn(ranges.len(), |j, _| match (self.is_linear[j], wild && rng.random()) {
            (true, true) => {
                rng.random_range(-30.0_f64..30.0).exp().copysign(rng.random_range(-1.0..1.0))
            }
            (false, true) => rng.random_range(-30.0..30.0),
            (false, false) if !self.space.is_box() => rng.random_range(-3.0..3.0),
            (_, false) => self.landmarks.draw(ranges[j], rng),
        })
    }

    /// Returns about twice `count` values of the free coordinate `axis`, in ascending order: some from
    /// the data, some spread over its range, and some around the mode at `centre`, of this `width`.
    pub(super) fn scan(&self, axis: usize, centre: f64, width: f64, count: usize) -> Vec<f64> {
        let (range, places) = (self.axis_ranges()[axis], &self.landmarks.places);
        let share = |i: usize| (i as f64 + 0.5) / count as f64;
        let spread = (0..count).map(|i| match range.width().is_finite() {
            true => Interval::UNIT.unconstrain(share(i)),
            false => centre + 4.0 * width * (12.0 * share(i) - 6.0).sinh(),
        });
        let from_data =
            places.iter().step_by(places.len() / count + 1).map(|&x| range.unconstrain(x));
        let mut scan: Vec<f64> = spread.chain(from_data).chain([centre, -centre]).collect();
        scan.retain(|u| u.is_finite() && (self.is_linear[axis] || (u - centre).abs() < 20.0));
        scan.sort_by(f64::total_cmp);
        scan.dedup();
        scan
    }
}
