//! The Fisher information as a metric on the unconstrained coordinates `u`.
//!
//! Every prior is derived there, where it is smooth and its tails are straight.

use bayes_core::{
    Interval, Space,
    model::{Design, Error, Information, Law, Point, Prior, StatedPrior, Term},
    random,
};
use nalgebra::DMatrix;
use rand::RngExt;

use crate::Estimate;

/// A parameter whose information falls by this factor in its root when others are unknown is lost
/// in rounding.
const SINGULAR: f64 = 1e11;
/// The error in `u`, from rounding a parameter, at which it cannot be told from its limit.
const UNRESOLVED: f64 = 1e-5;
/// A parameter is tied to the others if not knowing them inflates its variance more than this.
const TIED: f64 = 5.0;
/// Points tried in the search for one at which the model is identified.
const ATTEMPTS: u64 = 150;

#[derive(Debug, Clone)]
pub(crate) struct Geometry<'m> {
    pub design: Design<'m>,
    /// The coordinates whose prior is to be derived, in order of interest.
    pub derived: Vec<usize>,
    pub ranges: Vec<Interval>,
}

impl<'m> Geometry<'m> {
    /// Derives a prior for every parameter.
    pub fn new(design: &Design<'m>) -> Self {
        let ranges = free_ranges(design.space());
        Self { design: design.clone(), derived: (0..ranges.len()).collect(), ranges }
    }

    pub fn space(&self) -> &Space {
        self.design.space()
    }

    pub fn dimension(&self) -> usize {
        self.ranges.len()
    }

    pub fn theta(&self, u: &[f64]) -> Vec<f64> {
        constrained(self.space(), u)
    }

    pub fn coordinates(&self, theta: &[f64]) -> Result<Vec<f64>, Error> {
        unconstrained(self.space(), theta)
    }

    /// Returns ln |∂θ/∂u| over the derived coordinates.
    pub fn ln_jacobian(&self, u: &[f64]) -> f64 {
        if self.space().is_box() {
            self.derived.iter().map(|&j| self.ranges[j].ln_jacobian(u[j])).sum()
        } else {
            self.space().constrain(u, &mut vec![0.0; self.space().dimension()])
        }
    }

    pub fn information(&self, u: &[f64]) -> Result<Information, Error> {
        let (space, theta) = (self.space(), self.theta(u));
        let mut jacobian = DMatrix::zeros(theta.len(), u.len());
        if space.is_box() {
            (0..u.len()).for_each(|j| jacobian[(j, j)] = self.ranges[j].ln_jacobian(u[j]).exp());
        } else {
            // A pull-back adds the gradient of ln |∂θ/∂u|, which a gradient this large drowns.
            const LARGE: f64 = 1e100;
            let mut row = vec![0.0; u.len()];
            for i in 0..theta.len() {
                let unit: Vec<f64> =
                    (0..theta.len()).map(|k| if k == i { LARGE } else { 0.0 }).collect();
                space.pull_back(u, &theta, &unit, &mut row);
                row.iter().enumerate().for_each(|(j, slope)| jacobian[(i, j)] = slope / LARGE);
            }
        }
        Ok(self.design.information(&theta)?.transformed(&jacobian))
    }

    /// Returns ½ ln h_j for the derived coordinates from position `first` on, where h_j is the
    /// information about one when the earlier are known and the later are not. Their sum is
    /// ½ ln det F.
    pub fn ln_roots(&self, u: &[f64], first: usize) -> Result<Vec<Estimate>, Error> {
        let theta = self.theta(u);
        let order: Vec<usize> = self.derived[first..].iter().rev().copied().collect();
        let rounding = self.rounding(&theta);
        // So near a limit a density is mostly noise, which is slow to integrate and of no use.
        if rounding > UNRESOLVED {
            let what = "the Fisher information, this near to a parameter's limit,".into();
            return Err(bayes_core::Error::NotANumber { what, at: theta }.into());
        }
        let information = self.information(u)?;
        let mut error = information.error() + rounding;
        let mut roots = Vec::new();
        for (&j, value) in order.iter().zip(information.ln_pivots(&order)) {
            let loss = (information.ln_root(j) - value).exp();
            if !(loss < SINGULAR && value.abs() < 700.0) {
                let (parameter, at) =
                    (self.space().names()[j].clone(), Point::new(self.space(), &theta));
                let is_out_of_range = loss < SINGULAR;
                return Err(if is_out_of_range {
                    Error::Information { parameter, at }
                } else {
                    Error::Unidentified { parameter, at }
                });
            }
            error += 1e-15 * loss;
            roots.push(Estimate { value, error });
        }
        roots.reverse();
        Ok(roots)
    }

    /// Returns ½ ln det F over the derived coordinates.
    pub fn ln_volume(&self, u: &[f64]) -> Result<Estimate, Error> {
        Ok(self.ln_roots(u, 0)?.into_iter().sum())
    }

    /// The error in `u` that rounding the parameters amounts to, which grows towards a limit.
    pub fn rounding(&self, theta: &[f64]) -> f64 {
        let ends = self
            .space()
            .ranges()
            .into_iter()
            .zip(theta)
            .flat_map(|(range, &x)| [(range.low, x), (range.high, x)]);
        let lost = ends
            .filter(|&(end, _)| end.is_finite() && end != 0.0)
            .map(|(end, x)| (end / (x - end)).abs());
        f64::EPSILON * lost.fold(1.0, f64::max)
    }

    /// Returns the first of the origin, the `anchor`, and points of ever more varied size, that
    /// passes `test`; or else the origin's error.
    pub fn centre<T>(
        &self,
        anchor: Option<&[f64]>,
        test: impl Fn(&[f64]) -> Result<T, Error>,
    ) -> Result<Vec<f64>, Error> {
        let origin = vec![0.0; self.dimension()];
        let near = self.scattered(&origin, 0.3, 0);
        let mut error = match test(&origin) {
            Ok(_) if test(&near).is_ok() => return Ok(origin),
            outcome => outcome.err(),
        };
        let spread = |attempt: u64| 1.0 + attempt as f64 / 6.0;
        let others = (1..ATTEMPTS).map(|attempt| self.scattered(&origin, spread(attempt), attempt));
        for u in anchor.map(<[f64]>::to_vec).into_iter().chain(others) {
            match test(&u) {
                Ok(_) => return Ok(u),
                Err(other) => drop(error.get_or_insert(other)),
            }
        }
        error.map_or(Ok(origin), Err)
    }

    /// Returns a point whose coordinates are within `spread` of `centre`'s, in orders of magnitude
    /// for a parameter with no limits. Each `index` gives its own, the same every time.
    pub fn scattered(&self, centre: &[f64], spread: f64, index: u64) -> Vec<f64> {
        let mut rng = random::stream(random::DEFAULT_SEED, index);
        let moved = centre.iter().zip(&self.ranges).map(|(u, range)| {
            let step = spread * rng.random_range(-1.0..1.0);
            u + if *range == Interval::REAL { step.sinh() } else { step }
        });
        moved.collect()
    }

    /// Returns the derived coordinates without limits, if the information ignores them all, as it does
    /// the coefficients of a linear model. That spares testing and tabulating each.
    pub fn locations(&self, centre: &[f64], anchor: Option<&[f64]>) -> Vec<usize> {
        let is_named = |term: &Term| matches!(term.law, Law::Family(_));
        let mut locations = self.derived.clone();
        locations.retain(|&j| self.ranges[j] == Interval::REAL);
        let far = [-1e15, -1e3, 1e3, 1e15]
            .map(|x| locations.iter().fold(centre.to_vec(), |point, &j| with(&point, j, x)));
        let mut points =
            self.probes(centre).map(|probe| probe.1).chain(far).chain(anchor.map(<[f64]>::to_vec));
        let is_ignored = |point| self.ignores(&locations, centre, point);
        let is_worth_testing = !locations.is_empty() && self.design.terms().iter().all(is_named);
        if is_worth_testing && points.all(is_ignored) { locations } else { Vec::new() }
    }

    /// Tells whether the information at `point` is the same with the `locations` back at the `centre`.
    pub fn ignores(&self, locations: &[usize], centre: &[f64], point: Vec<f64>) -> bool {
        let back = locations.iter().fold(point.clone(), |point, &j| with(&point, j, centre[j]));
        let [there, back] = [point, back].map(|u| self.information(&u).map(|f| f.matrix()));
        matches!((there, back), (Ok(there), Ok(back)) if there == back)
    }

    /// Returns points ever further from `centre`, each with its spread.
    fn probes(&self, centre: &[f64]) -> impl Iterator<Item = (f64, Vec<f64>)> {
        let spreads = [1.5, 1.5, 3.0, 3.0, 6.0, 6.0, 12.0, 12.0].into_iter().zip(1000..);
        spreads.map(move |(spread, index)| (spread, self.scattered(centre, spread, index)))
    }

    /// Tells whether `f(u)[i]`, for each `i`, is a function of the `i`th derived coordinate plus a function
    /// of the others, by moving that coordinate at scattered points. It is so for the `locations`.
    pub fn separates(
        &self,
        centre: &[f64],
        locations: &[usize],
        f: impl Fn(&[f64]) -> Result<Vec<Estimate>, Error>,
    ) -> Result<bool, Error> {
        if self.dimension() == 1 {
            return Ok(true);
        }
        let at_centre = f(centre)?;
        let mut compared: Vec<_> = self.derived.iter().map(|j| locations.contains(j)).collect();
        for (spread, point) in self.probes(centre) {
            let Ok(at_point) = f(&point) else { continue };
            for (i, &j) in self.derived.iter().enumerate().filter(|own| !locations.contains(own.1))
            {
                let (Ok(back), Ok(forth)) =
                    (f(&with(&point, j, centre[j])), f(&with(centre, j, point[j])))
                else {
                    continue;
                };
                let mismatch = (at_point[i] - back[i]) - (forth[i] - at_centre[i]);
                // Far out, formulas lose digits in ways that no estimate sees.
                let tolerance = if spread > 3.0 { 1e-3 } else { 1e-6 };
                if mismatch.value.abs() > tolerance + 3.0 * mismatch.error {
                    return Ok(false);
                }
                compared[i] = true;
            }
        }
        Ok(compared.into_iter().all(|compared| compared))
    }

    /// Returns the information at `u`, with the curvature of the stated priors added.
    pub fn precision(&self, u: &[f64], stated: &StatedPrior) -> Result<Information, Error> {
        let mut information = self.information(u)?;
        for j in (0..self.dimension()).filter(|j| !self.derived.contains(j)) {
            let slope = |step: f64| -> Result<f64, Error> {
                let u = with(u, j, u[j] + step);
                let (theta, mut gradient, mut free) =
                    (self.theta(&u), vec![0.0; u.len()], vec![0.0; u.len()]);
                stated.ln_density(&theta, Some(&mut gradient))?;
                self.space().pull_back(&u, &theta, &gradient, &mut free);
                Ok(free[j])
            };
            let step =
                1e-5 * if self.ranges[j] == Interval::REAL { u[j].abs().max(1e-6) } else { 1.0 };
            information.add_curvature(j, ((slope(-step)? - slope(step)?) / (2.0 * step)).max(0.0));
        }
        Ok(information)
    }
}

/// Returns the coordinates that cannot move alone without leaving the likelihood's ridge.
pub(crate) fn tied(precision: &Information, dimension: usize) -> Vec<usize> {
    let is_tied = |&j: &usize| {
        let order: Vec<usize> = (0..dimension).filter(|&k| k != j).chain([j]).collect();
        2.0 * (precision.ln_root(j) - precision.ln_pivots(&order)[dimension - 1]) > TIED.ln()
    };
    (0..dimension).filter(is_tied).collect()
}

/// Returns the range of each coordinate's parameter; on a simplex or the like, a stand-in.
pub(crate) fn free_ranges(space: &Space) -> Vec<Interval> {
    if space.is_box() { space.ranges() } else { vec![Interval::UNIT; space.free_dimension()] }
}

pub(crate) fn constrained(space: &Space, u: &[f64]) -> Vec<f64> {
    let mut theta = vec![0.0; space.dimension()];
    space.constrain(u, &mut theta);
    theta
}

/// Returns the coordinates of a point that a caller gave, which must be inside the space.
pub(crate) fn unconstrained(space: &Space, theta: &[f64]) -> Result<Vec<f64>, Error> {
    if theta.len() != space.dimension() {
        let message = format!(
            "the model has {} parameters, but got {} values",
            space.dimension(),
            theta.len()
        );
        return Err(bayes_core::Error::Input(message).into());
    }
    let mut u = vec![0.0; space.free_dimension()];
    space.unconstrain(theta, &mut u);
    for (j, u) in u.iter().enumerate() {
        bayes_core::require::that(
            u.is_finite(),
            &format!("`{}`", space.names()[j]),
            "strictly inside its limits",
            theta[j],
        )?;
    }
    Ok(u)
}

/// Returns `point` with coordinate `j` set to `value`.
pub(crate) fn with(point: &[f64], j: usize, value: f64) -> Vec<f64> {
    let mut point = point.to_vec();
    point[j] = value;
    point
}

/// Returns `f` at `point`, and writes any `gradient` by central differences that stay in `ranges`.
pub(crate) fn with_differences(
    ranges: &[Interval],
    point: &[f64],
    gradient: Option<&mut [f64]>,
    f: impl Fn(&[f64]) -> Result<f64, Error>,
) -> Result<f64, Error> {
    for (j, slope) in gradient.into_iter().flatten().enumerate() {
        let (x, range) = (point[j], ranges[j]);
        let step = 1e-5 * (x - range.low).min(range.high - x).min(1.0 + x.abs());
        *slope = (f(&with(point, j, x + step))? - f(&with(point, j, x - step))?) / (2.0 * step);
    }
    f(point)
}
