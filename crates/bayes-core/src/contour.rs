//! Regions of highest density for several quantities together: a [`Contour`] for two, and a
//! [`threshold`] for any number.

use std::collections::BTreeMap;

use ndarray::{Array2, Axis};

use crate::{Error, Interval, Level, require, simd};

/// The grid has this many cells each way.
const CELLS: usize = 400;
/// A region is resolved once it covers this many cells.
const LEAST_CELLS: usize = 200;
/// The most times that a window is fitted to a density's mass.
const ZOOMS: usize = 40;
/// A region is found from draws only if this many lie outside it, and as many inside.
const LEAST_DRAWS: f64 = 10.0;

/// The smallest region of the plane that holds a given probability. It may have several pieces.
///
/// ```
/// use bayes_core::{Interval, Level, contour::Contour};
///
/// // For two independent standard normal variables it is a disc.
/// let window = [Interval::new(-50.0, 50.0); 2];
/// let disc = Contour::from_density(|x, y| -0.5 * (x * x + y * y), window, Level::new(0.95)?)?;
/// assert!((disc.area() - 18.823).abs() < 0.02);
/// assert!(disc.contains([2.4, 0.0]) && !disc.contains([2.0, 2.0]));
/// assert_eq!(disc.outline().len(), 1);
/// # Ok::<(), bayes_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Contour {
    frame: Frame,
    /// The density at the centre of each cell, in any unit.
    heights: Array2<f64>,
    /// The region is where the density is at least this.
    cut: f64,
}

/// A grid over `x` and `y − slope·x`, both measured from `origin` in `units`.
#[derive(Debug, Clone, Copy)]
struct Frame {
    origin: [f64; 2],
    units: [f64; 2],
    slope: f64,
    window: [Interval; 2],
}

impl Frame {
    fn upright(window: [Interval; 2]) -> Self {
        Self { origin: [0.0; 2], units: [1.0; 2], slope: 0.0, window }
    }

    fn sheared(&self, point: [f64; 2]) -> [f64; 2] {
        let [x, y] = [0, 1].map(|k| (point[k] - self.origin[k]) / self.units[k]);
        [x, y - self.slope * x]
    }

    /// The place of a point in cells, from the window's corner.
    fn place(&self, point: [f64; 2]) -> [f64; 2] {
        let sheared = self.sheared(point);
        [0, 1].map(|k| (sheared[k] - self.window[k].low) / self.window[k].width() * CELLS as f64)
    }

    fn point(&self, place: [f64; 2]) -> [f64; 2] {
        let [x, y] =
            [0, 1].map(|k| self.window[k].low + self.window[k].width() * (place[k] / CELLS as f64));
        [self.origin[0] + self.units[0] * x, self.origin[1] + self.units[1] * (y + self.slope * x)]
    }
}

fn on_grid(place: [f64; 2]) -> bool {
    place.iter().all(|along| (0.0..=CELLS as f64).contains(along))
}

/// The four cells whose centres surround a place, each with its weight.
fn neighbours(place: [f64; 2]) -> [([usize; 2], f64); 4] {
    let [across, up] = place.map(|along| {
        let from_centre = (along - 0.5).clamp(0.0, (CELLS - 1) as f64);
        let before = (from_centre as usize).min(CELLS - 2);
        [(before, before as f64 + 1.0 - from_centre), (before + 1, from_centre - before as f64)]
    });
    [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| ([across[i].0, up[j].0], across[i].1 * up[j].1))
}

/// The value that has the share `p` of `values` below it.
fn quantile(values: &mut [f64], p: f64) -> f64 {
    let rank = ((p * values.len() as f64) as usize).min(values.len() - 1);
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

fn middle_half(values: &mut [f64]) -> f64 {
    quantile(values, 0.75) - quantile(values, 0.25)
}

fn require_draws(count: usize, level: Level) -> Result<(), Error> {
    let (count, least) =
        (count as f64, (LEAST_DRAWS / level.tail().min(level.probability())).round());
    let rule = format!("at least {least} at this level");
    require::that(count >= least, "the number of draws", &rule, count).map(drop)
}

/// Returns the height that bounds the region of highest density, in any number of dimensions, given
/// the `heights` of the density at draws from it (Hyndman 1996). A point lies in the region if its
/// height is at least this. Logarithms will do, with any constant; a region for only some of the
/// parameters needs their marginal density.
///
/// ```
/// use bayes_core::{Level, Univariate, contour::threshold, dist::ChiSquared, random::stream};
///
/// // Five standard normals: the logarithm of their density is −χ²/2, and 95% lie within χ² = 11.07.
/// let (squares, mut rng) = (ChiSquared::new(5.0)?, stream(1, 0));
/// let heights = (0..40_000).map(|_| -0.5 * squares.draw(&mut rng)).collect();
/// assert!((threshold(heights, Level::NINETY_FIVE)? + 0.5 * 11.07).abs() < 0.1);
/// # Ok::<(), bayes_core::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Value`] for a height that is not finite, or too few draws for the level.
pub fn threshold(mut heights: Vec<f64>, level: Level) -> Result<f64, Error> {
    require_draws(heights.len(), level)?;
    require::each(require::finite, "each height", &heights)?;
    Ok(quantile(&mut heights, level.tail()))
}

impl Contour {
    /// Finds the region of a density that is proportional to `exp(ln_density(x, y))` inside the
    /// `window`, and zero outside it. The grid shrinks to where the mass is, so the window may be
    /// generous. For a smooth density the probability is good to about 0.001.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless the window is finite and not empty; [`Error::NotANumber`] or
    /// [`Error::Vanishes`] for a density that is NaN, infinite or zero everywhere;
    /// [`Error::NoConvergence`] if the region is too small a part of the mass's extent to resolve.
    pub fn from_density(
        mut ln_density: impl FnMut(f64, f64) -> f64,
        window: [Interval; 2],
        level: Level,
    ) -> Result<Self, Error> {
        let (bounds, mut window) = (window, window);
        for _ in 0..ZOOMS {
            window.iter().try_for_each(|side| {
                require::positive("the window's width", side.width()).map(drop)
            })?;
            let frame = Frame::upright(window);
            let centre = |(i, j): (usize, usize)| frame.point([i as f64 + 0.5, j as f64 + 0.5]);
            let logs = Array2::from_shape_fn((CELLS, CELLS), |cell| {
                let [x, y] = centre(cell);
                ln_density(x, y)
            });
            if let Some((cell, _)) = logs.indexed_iter().find(|(_, log)| !(**log < f64::INFINITY)) {
                return Err(Error::NotANumber {
                    what: "the density".into(),
                    at: centre(cell).to_vec(),
                });
            }
            let top = logs.fold(f64::NEG_INFINITY, |top, &log| top.max(log));
            if top == f64::NEG_INFINITY {
                return Err(Error::Vanishes { low: window[0].low, high: window[0].high });
            }
            let heights = logs.mapv(|log| (log - top).exp());

            let fitted = [0, 1].map(|k| {
                let masses = heights.sum_axis(Axis(1 - k)).to_vec();
                refit(window[k], &masses, 1e-5 * level.tail()).intersect(bounds[k])
            });
            // While mass is cut off, what is seen says little of where the rest lies.
            let grown = [0, 1].map(|k| fitted[k].hull(window[k]));
            if (0..2).any(|k| grown[k].width() > 1.01 * window[k].width()) {
                window = grown;
                continue;
            }
            if (0..2).any(|k| fitted[k].width() < 0.7 * window[k].width()) {
                window = fitted;
                continue;
            }
            let mut sorted: Vec<f64> = heights.iter().copied().collect();
            sorted.sort_unstable_by(f64::total_cmp);
            let mut outside = level.tail() * simd::sum(&sorted);
            let first_inside = sorted.iter().position(|height| {
                outside -= height;
                outside < 0.0
            });
            match first_inside.filter(|first| sorted.len() - first >= LEAST_CELLS) {
                Some(first) => return Ok(Self { frame, heights, cut: sorted[first] }),
                None => break,
            }
        }
        Err(Error::NoConvergence {
            what: "the search for a grid that resolves the region".into(),
            limit: ZOOMS,
        })
    }

    /// Finds the region that holds the level's share of `draws`, from a Gaussian kernel estimate of
    /// their density that leans as they do (Hyndman 1996).
    ///
    /// # Errors
    ///
    /// [`Error::Value`] for a draw that is not finite, too few draws for the level, or draws that
    /// lie on a line.
    pub fn from_draws(draws: &[[f64; 2]], level: Level) -> Result<Self, Error> {
        let count = draws.len() as f64;
        require_draws(draws.len(), level)?;
        require::each(require::finite, "each draw", draws.as_flattened())?;

        // Quantiles set the frame, since posteriors often have no moments.
        let mut frame = Frame::upright([Interval::UNIT; 2]);
        let along = |frame: &Frame, [a, b]: [f64; 2]| -> Vec<f64> {
            draws.iter().map(|&draw| frame.sheared(draw)).map(|[x, y]| a * x + b * y).collect()
        };
        let mut sides = [[1.0, 0.0], [0.0, 1.0]].map(|direction| along(&frame, direction));
        for (k, side) in sides.iter_mut().enumerate() {
            frame.origin[k] = quantile(side, 0.5);
            frame.units[k] = require::positive("the spread of the draws", middle_half(side))?;
        }
        // Gnanadesikan and Kettenring's (1972) correlation.
        let [rising, falling] =
            [1.0, -1.0].map(|sign| middle_half(&mut along(&frame, [1.0, sign])).powi(2));
        frame.slope = (rising - falling) / (rising + falling);

        let mut bandwidths = [0.0; 2];
        for (k, direction) in [[1.0, 0.0], [0.0, 1.0]].into_iter().enumerate() {
            let mut side = along(&frame, direction);
            let spread = middle_half(&mut side);
            require::that(
                spread > 1e-12,
                "the spread of the draws about a line",
                "above their rounding",
                spread,
            )?;
            let bandwidth = spread / 1.349 * count.powf(-1.0 / 6.0);
            let [low, high] =
                [0.05 * level.tail(), 1.0 - 0.05 * level.tail()].map(|p| quantile(&mut side, p));
            let ends = Interval::new(quantile(&mut side, 0.0), quantile(&mut side, 1.0));
            frame.window[k] =
                Interval::new(low - 3.0 * bandwidth, high + 3.0 * bandwidth).intersect(ends);
            bandwidths[k] = bandwidth / frame.window[k].width() * CELLS as f64;
        }

        let mut heights = Array2::zeros((CELLS, CELLS));
        for place in draws.iter().map(|&draw| frame.place(draw)).filter(|&place| on_grid(place)) {
            neighbours(place).into_iter().for_each(|(cell, weight)| heights[cell] += weight);
        }
        (0..2).for_each(|k| smooth(&mut heights, Axis(k), bandwidths[k]));
        let mut contour = Self { frame, heights, cut: 0.0 };
        let at_draws: Vec<f64> = draws.iter().map(|&draw| contour.height(draw)).collect();
        contour.cut = threshold(at_draws, level)?;
        Ok(contour)
    }

    fn height(&self, point: [f64; 2]) -> f64 {
        let place = Some(self.frame.place(point)).filter(|&place| on_grid(place));
        place.map_or(0.0, |place| {
            neighbours(place).iter().map(|&(cell, weight)| weight * self.heights[cell]).sum()
        })
    }

    /// Tells whether `[x, y]` lies in the region.
    pub fn contains(&self, point: [f64; 2]) -> bool {
        self.height(point) >= self.cut
    }

    /// Returns the area, in the product of the two quantities' units.
    pub fn area(&self) -> f64 {
        let inside = self.heights.iter().filter(|&&height| height >= self.cut).count();
        let [across, up] = [0, 1].map(|k| self.frame.window[k].width() * self.frame.units[k]);
        inside as f64 / self.heights.len() as f64 * across * up
    }

    /// Returns the boundary as loops of `[x, y]`, each ending where it starts. They run anticlockwise
    /// around the pieces, and clockwise around holes.
    pub fn outline(&self) -> Vec<Vec<[f64; 2]>> {
        // Marching squares, on the cells' centres and a ring of empty cells that closes every loop.
        type Corner = [usize; 2];
        let height =
            |[i, j]: Corner| self.heights.get([i.wrapping_sub(1), j.wrapping_sub(1)]).copied();
        let inside = |corner: Corner| height(corner).is_some_and(|height| height >= self.cut);
        // Each crossing, named by the corners within and without, leads to the next.
        let mut onwards = BTreeMap::new();
        for (i, j) in ndarray::indices((CELLS + 1, CELLS + 1)) {
            let corners = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]];
            let corner = |k: usize| corners[k % 4];
            for leaves in (0..4).filter(|&k| inside(corner(k)) && !inside(corner(k + 1))) {
                let returns =
                    (leaves + 2..leaves + 4).find(|&k| inside(corner(k))).unwrap_or(leaves + 4);
                onwards.insert(
                    [corner(leaves), corner(leaves + 1)],
                    [corner(returns), corner(returns - 1)],
                );
            }
        }
        let crossing =
            |[within, without]: [Corner; 2]| {
                let share = height(within)
                    .zip(height(without))
                    .map_or(0.5, |(high, low)| (high - self.cut) / (high - low));
                self.frame.point([0, 1].map(|k| {
                    within[k] as f64 - 0.5 + share * (without[k] as f64 - within[k] as f64)
                }))
            };
        let mut loops = Vec::new();
        while let Some((start, second)) = onwards.pop_first() {
            let rest = std::iter::successors(Some(second), |edge| onwards.remove(edge));
            loops.push([start].into_iter().chain(rest).map(crossing).collect());
        }
        loops
    }
}

/// Shrinks a side of the window to leave out the share `negligible` at each end, with a margin.
/// Mass at an end shows that a coarser grid cut too close, and that end moves out.
fn refit(side: Interval, masses: &[f64], negligible: f64) -> Interval {
    let limit = negligible * simd::sum(masses);
    let inwards = |masses: &mut dyn Iterator<Item = &f64>| {
        let totals = masses.scan(0.0, |total, mass| {
            *total += mass;
            Some(*total)
        });
        match totals.take_while(|&total| total <= limit).count() {
            0 => -7.0 * side.width(),
            empty => (empty as f64 - 2.0) / CELLS as f64 * side.width(),
        }
    };
    Interval::new(
        side.low + inwards(&mut masses.iter()),
        side.high - inwards(&mut masses.iter().rev()),
    )
}

/// Averages along `axis` with Gaussian weights, over the cells that exist: this keeps the height of
/// a density that stops at a bound.
fn smooth(heights: &mut Array2<f64>, axis: Axis, bandwidth: f64) {
    let radius = (4.0 * bandwidth).ceil() as usize;
    let kernel: Vec<f64> = (0..=2 * radius)
        .map(|i| (-0.5 * ((i as f64 - radius as f64) / bandwidth).powi(2)).exp())
        .collect();
    for mut lane in heights.lanes_mut(axis) {
        let before = lane.to_vec();
        for (i, height) in lane.iter_mut().enumerate() {
            let near = i.saturating_sub(radius)..(i + radius + 1).min(CELLS);
            let weights = &kernel[near.start + radius - i..][..near.len()];
            *height = simd::dot(&before[near], weights) / simd::sum(weights);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::random::stream;

    fn level(probability: f64) -> Level {
        Level::new(probability).unwrap()
    }

    fn signed_areas(contour: &Contour) -> Vec<f64> {
        let area = |points: &Vec<[f64; 2]>| {
            assert_eq!(points.first(), points.last());
            points
                .windows(2)
                .map(|pair| 0.5 * (pair[0][0] - pair[1][0]) * (pair[0][1] + pair[1][1]))
                .sum()
        };
        contour.outline().iter().map(area).collect()
    }

    #[test]
    fn a_narrow_ellipse_is_found_in_a_wide_window() {
        let ln_density = |x: f64, y: f64| {
            let (x, y) = ((x - 123.4) / 1e-3, (y + 5.0) / 2.0);
            -0.5 * (x * x - 1.6 * x * y + y * y) / 0.36
        };
        let ellipse =
            Contour::from_density(ln_density, [Interval::new(-1e3, 1e3); 2], level(0.9)).unwrap();
        let area = PI * 2e-3 * 0.6 * -2.0 * 0.1_f64.ln();
        assert!((ellipse.area() / area - 1.0).abs() < 2e-3, "{}", ellipse.area());
        assert!((signed_areas(&ellipse)[0] / area - 1.0).abs() < 2e-3);
    }

    #[test]
    fn a_ring_has_a_hole_and_a_corner_follows_the_window() {
        let ring = |x: f64, y: f64| -0.5 * ((x.hypot(y) - 3.0) / 0.3).powi(2);
        let ring = Contour::from_density(ring, [Interval::new(-9.0, 9.0); 2], level(0.68)).unwrap();
        assert!(ring.contains([0.0, -3.0]) && !ring.contains([0.0, 0.0]));
        assert!(matches!(signed_areas(&ring)[..], [outer, hole] if outer > 0.0 && hole < 0.0));

        // The sum of two unit exponentials is below 2 with probability 1 − 3/e².
        let (window, level) = ([Interval::new(0.0, 40.0); 2], level(1.0 - 3.0 * (-2.0_f64).exp()));
        let corner = Contour::from_density(|x, y| -x - 1.0001 * y, window, level).unwrap();
        assert!((signed_areas(&corner)[0] - 2.0).abs() < 0.05, "{:?}", signed_areas(&corner));
        assert!(corner.contains([0.0, 0.0]) && !corner.contains([-0.01, 0.0]));
    }

    #[test]
    fn draws_of_a_thin_ridge_at_extreme_scales_give_its_ellipse() {
        let mut rng = stream(1, 0);
        let mut draw = || {
            let [x, noise] = [(); 2].map(|()| rng.sample::<f64, _>(StandardNormal));
            [1e200 * (1e6 + x), 1e-200 * (0.01 * noise - x)]
        };
        let draws: Vec<_> = (0..20_000).map(|_| draw()).collect();
        let ellipse = Contour::from_draws(&draws, level(0.9)).unwrap();
        assert!(
            (ellipse.area() / (PI * 0.01 * -2.0 * 0.1_f64.ln()) - 1.0).abs() < 0.04,
            "{}",
            ellipse.area()
        );
        let covered = (0..20_000).filter(|_| ellipse.contains(draw())).count();
        assert!((covered as f64 / 20_000.0 - 0.9).abs() < 0.01);
    }

    #[test]
    fn bad_input_is_refused() {
        let line: Vec<_> = (0..500).map(|i| [f64::from(i), 3.0 * f64::from(i)]).collect();
        assert!(Contour::from_draws(&line, level(0.9)).is_err());
        assert!(Contour::from_draws(&[], level(0.9)).is_err());
        assert!(Contour::from_density(|_, _| 0.0, [Interval::REAL; 2], level(0.9)).is_err());
        assert!(
            Contour::from_density(|x, _| (x - 0.5).ln(), [Interval::UNIT; 2], level(0.9)).is_err()
        );
    }
}
