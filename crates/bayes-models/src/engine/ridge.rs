//! Following the mass of a density outwards, along one coordinate.
//!
//! At each radius the other coordinates climb to their summit, and Laplace's approximation there
//! gives the marginal density (Tierney and Kadane 1986). Any way to infinity takes some coordinate
//! with it, so these walks meet diagonal and curved ridges too. The radius is a logarithm of the
//! parameter's distance, in which a power law is a straight line.

use nalgebra::DMatrix;

use super::{
    climb::{Climber, Effort},
    mode::{Mode, is_resolved},
    target::{Surface, Vector},
};

const EFFORT: Effort = Effort { rounds: 8, growth: 1e9, shortfall: 1e-4, log_reach: 12.0 };
/// No double holds a probability this far down, in its logarithm.
const BOTTOM: f64 = 750.0;
/// A plateau this far down would be excused.
const DEEP: f64 = 45.0;
/// The least fall that is told from none, on a walk that was cut short.
const ROUGH_DECAY: f64 = 0.4;
/// The logarithm of the share of the total that a tail which does not fall may hold: 1e-12.
pub(super) const LN_EXCUSED: f64 = -27.6;
const LINEAR_RADII: &[f64] = &[2.0, 4.0, 6.0, 8.0, 11.0, 14.0, 17.0, 20.0];
const LOG_RADII: &[f64] =
    &[1.0, 2.0, 4.0, 8.0, 12.0, 16.0, 20.0, 24.0, 32.0, 48.0, 64.0, 128.0, 256.0, 512.0];
/// How far a tail that does not fall is carried: a million widths, or to the limits of a double.
const LINEAR_REACH: f64 = 14.5;
const LOG_REACH: f64 = 700.0;

/// A place on a ridge.
#[derive(Debug, Clone)]
pub(super) struct Stop {
    pub radius: f64,
    pub u: Vector,
    pub height: f64,
    /// The logarithm of the mass for each unit of radius, relative to that of the mode.
    pub ln_mass: f64,
}

/// What becomes of an integral along a ridge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Converges,
    /// It does not converge, but holds next to nothing within reach.
    Excused,
    Diverges,
}

#[derive(Debug, Clone)]
pub(super) struct Ridge {
    pub axis: usize,
    /// +1 upwards, −1 downwards.
    pub sign: f64,
    pub stops: Vec<Stop>,
    /// An unbounded coordinate that ceases to be identified, far down, and so ended the walk.
    pub adrift: Option<usize>,
    /// Whether the density is zero beyond the last stop.
    is_closed: bool,
    is_linear: bool,
    /// The least fall for each unit of radius that is told from none.
    least_decay: f64,
}

impl Ridge {
    /// Walks from `mode`. The coordinates that are `held` stay as they are, unless they lead the walk.
    pub fn walk(
        surface: &mut Surface,
        mode: &Mode,
        held: &[usize],
        axis: usize,
        sign: f64,
    ) -> Self {
        let target = surface.target;
        let is_exact = target.has_proper_prior || mode.u.len() == 1;
        let (is_linear, least_decay) = (target.is_linear[axis], if is_exact { 2e-4 } else { 0.02 });
        let mut ridge = Self {
            axis,
            sign,
            stops: Vec::new(),
            adrift: None,
            is_closed: false,
            is_linear,
            least_decay,
        };
        let is_steep = match &target.sketch {
            Some(sketch) => {
                let mut surface = sketch.target.surface();
                ridge.follow(&mut surface, mode, held, true) && surface.faults.is_empty()
            }
            None => ridge.follow(surface, mode, held, true),
        };
        if !is_steep {
            ridge.stops.clear();
            ridge.is_closed = false;
            ridge.follow(surface, mode, held, false);
        }
        ridge
    }

    /// Adds the stops. A `hasty` walk measures no volumes, and gives up unless the height falls
    /// faster than they could grow.
    fn follow(&mut self, surface: &mut Surface, mode: &Mode, held: &[usize], hasty: bool) -> bool {
        let (target, axis, width) = (surface.target, self.axis, mode.width(self.axis));
        let (heading, across) = split(mode, held, axis);
        let mut climber = Climber::new(mode.u.clone(), mode.height, across);
        let mut trail =
            [(-self.radius_of(width, width), &mode.u - self.sign * heading), (0.0, mode.u.clone())];
        let near = (1..30).map(|i| width * 4.0_f64.powi(i)).take_while(|&radius| radius < 0.6);
        let radii: Vec<f64> = if self.is_linear {
            LINEAR_RADII.to_vec()
        } else {
            near.chain(LOG_RADII.iter().copied()).collect()
        };
        for radius in radii {
            let (offset, stretch) = if self.is_linear {
                (width * radius.sinh(), radius.cosh())
            } else {
                (radius, 1.0 / width)
            };
            let place = mode.u[axis] + self.sign * offset;
            if !target.resolves(axis, place) {
                break;
            }
            let guesses = extrapolations(&target.is_linear, mode, &trail, axis, radius, place);
            let heights = guesses.map(|u| (surface.height(u.as_slice()), u));
            let best = heights.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((height, u)) = best.filter(|best| best.0.is_finite()) else {
                // Far out, a density that vanishes has more likely overflowed.
                self.is_closed = trail[1].0 < 6.0;
                return !hasty
                    || (self.is_closed && self.stops.last().is_none_or(|stop| stop.ln_mass < 0.0));
            };
            (climber.u, climber.height) = (u, height);
            if climber.axes.ncols() > 0 && hasty {
                let is_close = |_: &Vector, height: f64, gain: f64| {
                    gain < 0.01 * (mode.height - height).abs() + 0.01
                };
                if !climber.ascend(surface, 30, is_close) {
                    return false;
                }
            } else if climber.axes.ncols() > 0 {
                // Far down, only a rough height matters.
                let is_deep = self.stops.last().is_some_and(|stop| stop.ln_mass < -DEEP);
                climber.climb(
                    surface,
                    if is_deep {
                        Effort { rounds: 3, shortfall: 0.01, log_reach: 4.0, ..EFFORT }
                    } else {
                        EFFORT
                    },
                );
                if !is_resolved(&climber) {
                    break;
                }
            }
            let ln_mass = climber.height - mode.height + climber.ln_volume + stretch.ln();
            self.stops.push(Stop { radius, u: climber.u.clone(), height: climber.height, ln_mass });
            if !hasty
                && matches!(&self.stops[..], [.., a, b] if a.ln_mass < b.ln_mass && b.ln_mass < -DEEP)
            {
                let is_adrift = |&j: &usize| {
                    let reach = climber.axes.row(j).norm() / mode.width(j);
                    target.is_linear[j] && reach.ln() > LINEAR_REACH
                };
                self.adrift = (0..mode.u.len()).find(is_adrift);
                if self.adrift.is_some() {
                    break;
                }
            }
            trail = [trail[1].clone(), (radius, climber.u.clone())];
            let decays = self.decays(|_| 0.0);
            let growth = if hasty { mode.u.len() as f64 } else { 0.0 };
            let is_steep = decays.is_none_or(|[_, decay]| decay > growth + 4.0);
            // With many parameters, even a normal density takes a few stops to outrun the volumes.
            let is_normal = ln_mass < -0.1 * (offset / width).powi(2);
            if hasty && !is_steep && !is_normal {
                return false;
            }
            if ln_mass + growth * stretch.ln().min(radius).max(0.0) < -BOTTOM && held.is_empty() {
                self.is_closed = true;
                return true;
            }
            // An anchored prior on a free density takes an integral for each new place in its tables.
            let is_dear = !target.summits.is_empty() && target.has_free_density();
            if !hasty && is_dear && ln_mass < -DEEP && radius >= 6.0 {
                self.least_decay = ROUGH_DECAY;
                break;
            }
            if !hasty
                && decays.is_some_and(|decays| self.has_settled(decays, target.has_proper_prior))
            {
                break;
            }
        }
        !hasty
    }

    fn radius_of(&self, offset: f64, width: f64) -> f64 {
        if self.is_linear { (offset / width).asinh() } else { offset }
    }

    /// Tells whether going further would only add rounding errors.
    fn has_settled(&self, [earlier, decay]: [f64; 2], has_proper_prior: bool) -> bool {
        let Some(last) = self.stops.last() else { return false };
        let is_far = last.radius >= if self.is_linear { 14.0 } else { 24.0 };
        if decay < self.least_decay {
            return is_far && earlier < self.least_decay && !has_proper_prior;
        }
        let is_straight =
            (decay - earlier).abs() < 0.02 * decay.min(1.0) + 0.01 * (decay - 4.0).max(0.0);
        is_straight && (last.radius >= 32.0 || (last.radius >= 8.0 && last.ln_mass < -DEEP))
    }

    /// The fall for each unit of radius over the last two stretches, of the mass times `exp(ln_factor)`.
    fn decays(&self, ln_factor: impl Fn(&Stop) -> f64) -> Option<[f64; 2]> {
        let decay = |a: &Stop, b: &Stop| {
            (a.ln_mass + ln_factor(a) - b.ln_mass - ln_factor(b)) / (b.radius - a.radius)
        };
        match &self.stops[..] {
            [.., a, b, c] => Some([decay(a, b), decay(b, c)]),
            [a, b] => Some([decay(a, b); 2]),
            _ => None,
        }
    }

    /// Judges the integral of the density times `exp(ln_factor)`, beside a total of `exp(ln_total)`.
    pub fn fate(&self, ln_total: f64, ln_factor: impl Fn(&Stop) -> f64) -> Fate {
        let (Some([earlier, decay]), Some(last)) = (self.decays(&ln_factor), self.stops.last())
        else {
            return Fate::Converges;
        };
        // A slow fall that is still slowing down is on its way to none.
        let doubt = self.least_decay + (3.0 * (earlier - decay).abs()).min(0.2);
        if self.is_closed
            || decay > doubt
            || (decay > self.least_decay && decay > 2.0 * earlier && earlier > 0.0)
        {
            return Fate::Converges;
        }
        // A small gamma sample leaves a tail that goes as a power of the logarithm.
        if let [.., a, b, c] = &self.stops[..]
            && !self.is_linear
            && a.radius >= 24.0
        {
            let power = |decay: f64, from: &Stop, to: &Stop| {
                decay * (to.radius - from.radius) / (to.radius / from.radius).ln()
            };
            if power(decay, b, c) > (0.85 * power(earlier, a, b)).max(1.5) {
                return Fate::Converges;
            }
        }
        let reach = if self.is_linear { LINEAR_REACH } else { LOG_REACH };
        let is_rising = decay < -doubt && self.adrift.is_none();
        let rise = if is_rising { -decay * (reach - last.radius) } else { 0.0 };
        let ln_held = last.ln_mass + ln_factor(last) + rise + reach.ln();
        if ln_held - ln_total < LN_EXCUSED { Fate::Excused } else { Fate::Diverges }
    }
}

/// Returns the way in which the mean moves for one standard deviation of the coordinate `axis`, and
/// the axes of what varies when it is fixed.
pub(super) fn split(mode: &Mode, held: &[usize], axis: usize) -> (Vector, DMatrix<f64>) {
    let varying = mode.u.len() - held.len();
    let mut axes = mode.axes.columns(0, varying).into_owned();
    if held.contains(&axis) {
        return (Vector::from_fn(mode.u.len(), |j, _| f64::from(j == axis)), axes);
    }
    let unit = axes.row(axis).transpose().normalize();
    let heading = &axes * &unit;
    // The reflection that takes the first axis to that heading.
    let mut normal = unit;
    normal[0] += normal[0].signum();
    normal.normalize_mut();
    axes.ger(-2.0, &(&axes * &normal), &normal, 1.0);
    axes.row_mut(axis).fill(0.0);
    (heading, axes.remove_column(0))
}

/// Guesses where a ridge is when the coordinate `axis` reaches `place`, at `radius`. The others may
/// stay, move in proportion to it, or go as its powers.
fn extrapolations(
    is_linear: &[bool],
    mode: &Mode,
    [(earlier, from), (last, to)]: &[(f64, Vector); 2],
    axis: usize,
    radius: f64,
    place: f64,
) -> [Vector; 3] {
    let by_place = (place - to[axis]) / (to[axis] - from[axis]);
    let by_radius = (radius - last) / (last - earlier);
    let guess = |linear: &dyn Fn(usize) -> f64, log_share: f64| {
        Vector::from_fn(to.len(), |j, _| match is_linear[j] {
            _ if j == axis => place,
            true => linear(j),
            false => to[j] + log_share * (to[j] - from[j]),
        })
    };
    let as_power = |j: usize| {
        let [a, b] = [from, to].map(|u| ((u[j] - mode.u[j]) / mode.width(j)).asinh());
        mode.u[j] + mode.width(j) * (b + by_radius * (b - a)).sinh()
    };
    [
        guess(&|j| to[j], 0.0),
        guess(&|j| to[j] + by_place * (to[j] - from[j]), by_radius),
        guess(&as_power, by_radius),
    ]
}
