//! The posterior predictive distribution of one more observation.

use bayes_core::{
    Discrete, Marginal, Univariate,
    model::{Design, Likelihood, Model},
    quadrature::{Quadrature, Tabulated},
    random::stream,
};
use nalgebra::DMatrix;

use super::{
    derived::of_draws,
    integrate::{ACCURATE, Integral, MOST_DIMENSIONS},
    landscape::Landscape,
    nested::{Guide, Nested},
    observation::Observation,
};
use crate::Error;

const BUDGET: usize = 10_000_000;
/// The draws that stand in for an integral where there is none.
const DRAWS: u64 = 100_000;
/// The most values of a count that are summed, and the probability at which the sum ends.
const MOST_COUNTS: usize = 2000;
const LN_LAST_COUNT: f64 = -28.0;

/// The next observation, and the way from free coordinates to all the parameters that it needs.
pub(super) struct Prediction<'a> {
    pub observation: &'a Observation<&'a (dyn Model + 'a)>,
    pub design: Design<'a>,
    pub parameters: &'a (dyn Fn(&[f64]) -> Vec<f64> + Sync),
}

impl Prediction<'_> {
    /// Returns the order of the highest moment that exists: the observation's own tails may deny one,
    /// and so may those of its scale.
    pub fn moments(&self, landscape: &Landscape) -> u32 {
        let draw = |u: &[f64], index: u64| {
            self.observation.draw(&self.design, &(self.parameters)(u), &mut stream(0, index))
        };
        let size = |u: &[f64]| (0..8).map(|index| draw(u, index).abs()).fold(0.0, f64::max);
        let support = self.observation.support();
        let own = |u: &[f64]| {
            let theta = (self.parameters)(u);
            let ln_density =
                |next: f64| ln_likelihood(self.observation.likelihood(next).as_ref(), &theta);
            let law = Quadrature::over(support.range)
                .near(draw(u, 0), size(u))
                .tolerance(1e-6)
                .depth(60.0)
                .tabulate(ln_density);
            law.map_or(2, |law| u32::from(law.mean().is_some()) + u32::from(law.sd().is_some()))
        };
        if support.range.width().is_finite() {
            return 2;
        }
        let nearby =
            landscape.ridges.iter().filter_map(|ridge| ridge.stops.first()).map(|stop| &stop.u);
        let places = nearby.chain([&landscape.modes[0].u]).filter(|_| !support.whole);
        places.map(|u| own(u.as_slice())).fold(landscape.tail_moments(&size), u32::min)
    }

    /// Returns the marginal, and whether it is as accurate as those of the parameters.
    pub fn marginal(&self, integral: &mut Integral) -> Result<(Marginal, bool), Error> {
        let (joint, support) = (integral.joint.clone(), self.observation.support());
        let draw = |index: u64| {
            let rng = &mut stream(0, index);
            self.observation.draw(&self.design, &(self.parameters)(&joint.draw(rng)), rng)
        };
        let trial = of_draws("next", (0..200).map(draw).collect(), support.range)?;
        let [low, median, high] = [0.16, 0.5, 0.84].map(|p| trial.quantile(p));
        let exact = match self.observation.likelihood(median) {
            None => None,
            Some(_) if support.whole => self.summed(integral, median, high - low),
            Some(_) => self.tabulated(integral, median, 0.5 * (high - low)).map(Marginal::new),
        };
        match exact {
            Some(marginal) => Ok((marginal, true)),
            None => Ok((of_draws("next", (0..DRAWS).map(draw).collect(), support.range)?, false)),
        }
    }

    /// Integrates with the observation as one more coordinate, the outermost.
    fn tabulated(&self, integral: &mut Integral, centre: f64, width: f64) -> Option<Tabulated> {
        let (range, dimension) = (self.observation.support().range, integral.marginals.len());
        if dimension >= MOST_DIMENSIONS {
            return None;
        }
        let centre = range.unconstrain(centre);
        let guides = integral.landscape.modes.iter().map(|mode| {
            let mut axes = DMatrix::from_diagonal_element(
                dimension + 1,
                dimension + 1,
                width / range.ln_jacobian(centre).exp(),
            );
            axes.view_mut((1, 1), (dimension, dimension)).copy_from(&mode.axes);
            Guide::new([centre].iter().chain(&mode.u).copied().collect(), &axes)
        });
        let ranges = [vec![range], integral.integrand.surface.target.axis_ranges()].concat();
        let mut row = (f64::NAN, None);
        let ln_f = &mut |x: &[f64]| {
            if row.0 != x[0] {
                row = (x[0], self.observation.likelihood(range.constrain(x[0])));
            }
            integral.integrand.height(&x[1..])
                + ln_likelihood(row.1.as_ref(), &(self.parameters)(&x[1..]))
                + range.ln_jacobian(x[0])
        };
        let (table, _) = Nested::new(ln_f, ranges, guides, integral.care, BUDGET)
            .marginal(integral.depth)
            .ok()?;
        ((table.ln_integral() - integral.ln_total).abs() < ACCURATE + 2.0 * integral.error)
            .then_some(table)
    }

    /// Integrates for each value of a count, outwards from `centre`.
    fn summed(&self, integral: &mut Integral, centre: f64, spread: f64) -> Option<Marginal> {
        if 20.0 * spread > MOST_COUNTS as f64 || integral.marginals.len() >= MOST_DIMENSIONS {
            return None;
        }
        let mut ln_chance = |count: f64| {
            let Some(row) = self.observation.likelihood(count) else {
                return Some(f64::NEG_INFINITY);
            };
            let guides = integral
                .landscape
                .modes
                .iter()
                .map(|mode| Guide::new(mode.u.as_slice().to_vec(), &mode.axes));
            let ranges = integral.integrand.surface.target.axis_ranges();
            let ln_f = &mut |u: &[f64]| {
                integral.integrand.height(u) + ln_likelihood(Some(&row), &(self.parameters)(u))
            };
            match Nested::new(ln_f, ranges, guides, integral.care, BUDGET).marginal(25.0) {
                Err(bayes_core::Error::Vanishes { .. }) => Some(f64::NEG_INFINITY),
                outcome => Some(outcome.ok()?.0.ln_integral() - integral.ln_total),
            }
        };
        let mut chances = Vec::new();
        for (mut count, step) in [(centre, -1.0), (centre + 1.0, 1.0)] {
            while chances.len() < MOST_COUNTS {
                let chance = ln_chance(count)?;
                chances.push((count, chance));
                if chance < LN_LAST_COUNT && (count - centre).abs() > spread {
                    break;
                }
                count += step;
            }
        }
        chances.sort_by(|a, b| a.0.total_cmp(&b.0));
        let total: f64 = chances.iter().map(|chance| chance.1.exp()).sum();
        ((total - 1.0).abs() < ACCURATE + 2.0 * integral.error)
            .then(|| Discrete::from_ln_weights(chances).ok().map(Marginal::from))?
    }
}

fn ln_likelihood(row: Option<&Likelihood>, theta: &[f64]) -> f64 {
    row.and_then(|row| row.ln(theta).ok()).unwrap_or(f64::NEG_INFINITY)
}
