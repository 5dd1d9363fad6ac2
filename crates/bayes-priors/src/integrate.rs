//! Integrals over a prior, taken block by block where it is a product.

use std::cell::Cell;

use bayes_core::{Interval, Space, model, quadrature::Quadrature};

use crate::{
    Error,
    geometry::{Geometry, constrained, free_ranges, with},
};

/// The most evaluations of the density in one integral.
const MOST_EVALUATIONS: usize = 2_000_000;

/// The logarithm of a density in unconstrained coordinates.
pub(crate) type LnFree<'a> = dyn Fn(&[f64]) -> Result<f64, model::Error> + 'a;

/// Groups the coordinates into the blocks over which `ln_f` is a sum.
pub(crate) fn blocks(geometry: &Geometry, centre: &[f64], ln_f: &LnFree) -> Vec<Vec<usize>> {
    let at_centre = ln_f(centre);
    let interact = |i: usize, j: usize| {
        (0..3).any(|index| {
            let point = geometry.scattered(centre, 2.0, index);
            let (first, second) = (with(centre, i, point[i]), with(centre, j, point[j]));
            match (&at_centre, ln_f(&first), ln_f(&second), ln_f(&with(&first, j, point[j]))) {
                (Ok(a), Ok(b), Ok(c), Ok(d)) => {
                    (a - b - c + d).abs() > 1e-9 * (1.0 + a.abs() + d.abs())
                }
                _ => true,
            }
        })
    };
    let mut blocks: Vec<Vec<usize>> = Vec::new();
    for j in 0..centre.len() {
        let joined = blocks.extract_if(.., |block| {
            !geometry.space().is_box() || block.iter().any(|&i| interact(i, j))
        });
        let block = joined.flatten().chain([j]).collect();
        blocks.push(block);
    }
    blocks
}

/// A density over one or two coordinates, with the others held fixed.
pub(crate) struct Section<'a> {
    space: &'a Space,
    ranges: Vec<Interval>,
    coordinates: Vec<usize>,
    centre: Vec<f64>,
    ln_f: Box<LnFree<'a>>,
    evaluations: Cell<usize>,
}

/// The logarithm of an integral, and parameters with their shares of it.
pub(crate) struct Weighted {
    pub ln_total: f64,
    pub nodes: Vec<(Vec<f64>, f64)>,
}

impl<'a> Section<'a> {
    pub fn new(
        space: &'a Space,
        coordinates: Vec<usize>,
        centre: Vec<f64>,
        ln_f: Box<LnFree<'a>>,
    ) -> Result<Self, Error> {
        let section = Self {
            space,
            ranges: free_ranges(space),
            coordinates,
            centre,
            ln_f,
            evaluations: Cell::new(0),
        };
        if section.coordinates.len() > 2 {
            return Err(Error::ImproperPrior(format!(
                "it joins {}, and no more than two can be integrated over",
                section.names()
            )));
        }
        Ok(section)
    }

    pub fn ln_integral(&self) -> Result<f64, Error> {
        let integral = self.budgeted(|| self.integral(&self.coordinates, &self.centre, &|_| 0.0));
        integral.map_err(|cause| Error::ImproperPrior(format!("over {} {cause}", self.names())))
    }

    /// Returns a rule for the density times `exp(ln_extra)`, a function of the parameters.
    pub fn weighted(
        &self,
        ln_extra: &dyn Fn(&[f64]) -> f64,
    ) -> Result<Weighted, bayes_core::Error> {
        self.budgeted(|| self.rule(&self.coordinates, &self.centre, ln_extra))
    }

    fn budgeted<T>(
        &self,
        work: impl FnOnce() -> Result<T, bayes_core::Error>,
    ) -> Result<T, bayes_core::Error> {
        self.evaluations.set(0);
        let outcome = work();
        if self.evaluations.get() > MOST_EVALUATIONS {
            return Err(bayes_core::Error::NoConvergence {
                what: "the integral".into(),
                limit: MOST_EVALUATIONS,
            });
        }
        outcome
    }

    fn quadrature(&self, j: usize, u: &[f64]) -> Quadrature {
        let (range, tolerance) =
            (self.ranges[j], if self.coordinates.len() > 1 { 1e-7 } else { 1e-9 });
        Quadrature::over(range)
            .near(range.constrain(u[j]), range.ln_jacobian(u[j]).exp())
            .tolerance(tolerance)
    }

    fn names(&self) -> String {
        let names = self.coordinates.iter().map(|&j| format!("`{}`", self.space.names()[j]));
        names.collect::<Vec<_>>().join(", ")
    }

    fn rule(
        &self,
        over: &[usize],
        u: &[f64],
        ln_extra: &dyn Fn(&[f64]) -> f64,
    ) -> Result<Weighted, bayes_core::Error> {
        let [j, ref rest @ ..] = *over else {
            return Ok(Weighted { ln_total: 0.0, nodes: vec![(constrained(self.space, u), 1.0)] });
        };
        let range = self.ranges[j];
        let table = self.quadrature(j, u).depth(60.0).tabulate(self.along(j, rest, u, ln_extra))?;
        let mut nodes = Vec::new();
        for node in table.nodes().into_iter().filter(|node| node.weight > 0.0) {
            let inner = self.rule(rest, &with(u, j, range.unconstrain(node.x)), ln_extra)?;
            nodes.extend(
                inner.nodes.into_iter().map(|(theta, weight)| (theta, weight * node.weight)),
            );
        }
        Ok(Weighted { ln_total: table.ln_integral(), nodes })
    }

    fn integral(
        &self,
        over: &[usize],
        u: &[f64],
        ln_extra: &dyn Fn(&[f64]) -> f64,
    ) -> Result<f64, bayes_core::Error> {
        match *over {
            [] if self.evaluations.replace(self.evaluations.get() + 1) > MOST_EVALUATIONS => {
                Ok(f64::NAN)
            }
            [] => Ok((self.ln_f)(u).unwrap_or(f64::NAN) + ln_extra(&constrained(self.space, u))),
            [j, ref rest @ ..] => {
                // One inner integral that diverges settles the matter at a thousandth of the cost.
                if !rest.is_empty() {
                    self.integral(rest, u, ln_extra)?;
                }
                self.quadrature(j, u).ln_integral(self.along(j, rest, u, ln_extra))
            }
        }
    }

    /// The integral over `rest`, as a density in the parameter of coordinate `j`.
    fn along<'b>(
        &'b self,
        j: usize,
        rest: &'b [usize],
        u: &'b [f64],
        ln_extra: &'b dyn Fn(&[f64]) -> f64,
    ) -> impl Fn(f64) -> f64 + 'b {
        let range = self.ranges[j];
        move |x| {
            let coordinate = range.unconstrain(x);
            match self.integral(rest, &with(u, j, coordinate), ln_extra) {
                Err(bayes_core::Error::Vanishes { .. }) => f64::NEG_INFINITY,
                outcome => outcome.unwrap_or(f64::NAN) - range.ln_jacobian(coordinate),
            }
        }
    }
}
