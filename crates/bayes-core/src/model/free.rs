//! Terms whose output is the logarithm of a density or an intensity, which the core integrates.

use super::{
    Error, Law, Rows, Support,
    design::{Site, add_weight, output_at},
    nodes::Rule,
    sample::Part,
};
use crate::{Interval, simd};

/// With more parameters than this, they are not each tried as the place of a peak.
const MOST_LOCATIONS: usize = 16;

/// The distribution of the rows that share their covariates.
pub(super) struct Curve<'a> {
    pub site: Site<'a>,
    pub covariates: &'a [f64],
    /// Within the limits at these parameters.
    pub supports: Vec<Support>,
    pub landmarks: Vec<f64>,
}

impl<'a> Curve<'a> {
    pub fn new(site: Site<'a>, covariates: &'a [f64]) -> Result<Self, Error> {
        let Site { design, index, theta } = site;
        let mut landmarks = design.model.landmarks(index, theta, covariates);
        landmarks.extend(if theta.len() <= MOST_LOCATIONS { theta } else { &[] });
        let supports = site.term().observed.iter().map(|(_, support)| *support).collect();
        let mut curve = Self { site, covariates, supports, landmarks };
        if site.term().has_limits {
            let range = curve.supports[0].range;
            let outputs =
                site.outputs(&curve.rows(vec![vec![0.0_f64.clamp(range.low, range.high)]]));
            let limits = Interval::new(outputs[1][0], outputs[2][0]);
            if limits.low.is_nan() || limits.high.is_nan() {
                let (term, at) = (site.term().name().into(), site.point());
                return Err(Error::Argument { term, argument: "a limit", value: f64::NAN, at });
            }
            curve.supports[0].range = range.intersect(limits);
        }
        Ok(curve)
    }

    /// Returns the rows that have these observed values.
    pub fn rows(&self, mut observed: Vec<Vec<f64>>) -> Rows {
        let len = observed[0].len();
        observed.extend(self.covariates.iter().map(|&covariate| vec![covariate; len]));
        self.site.rows(observed)
    }

    /// Returns the logarithm of the density, not normalised, at these observed values.
    pub fn ln_f(&self, observed: Vec<Vec<f64>>) -> Vec<f64> {
        self.site.outputs(&self.rows(observed)).swap_remove(0)
    }

    pub fn rule(&self) -> Result<Rule, crate::Error> {
        Rule::new(&self.supports, &self.landmarks, &mut |observed| self.ln_f(observed))
    }

    /// Gives a failed integration its place.
    pub fn explain(&self, cause: crate::Error) -> Error {
        let (term, at) = (self.site.term().name().into(), self.site.point());
        match cause {
            crate::Error::NotANumber { at: x, .. } => Error::Negative { term, x: x[0], at },
            cause => Error::Integral { term, at, cause: Box::new(cause) },
        }
    }

    /// Returns the logarithm of the integral, and adds to `gradient` that of this logarithm times
    /// the `factor` for its value.
    fn ln_integral(
        &self,
        factor: impl Fn(f64) -> f64,
        gradient: Option<&mut [f64]>,
    ) -> Result<f64, Error> {
        let Rule { points, weights: shares, ln_total, .. } = match self.rule() {
            Err(crate::Error::Vanishes { .. }) => return Ok(f64::NEG_INFINITY),
            rule => rule.map_err(|cause| self.explain(cause))?,
        };
        let factor = factor(ln_total);
        let Some(gradient) = gradient.filter(|_| factor.is_finite()) else { return Ok(ln_total) };
        self.site.sweep(&self.rows(points), Some(gradient), &mut |block, _, weights| {
            weights[1..].iter_mut().for_each(|weights| weights.fill(0.0));
            match &mut *weights[0] {
                [shared] => *shared = factor * simd::sum(&shares[block]),
                weights => weights
                    .iter_mut()
                    .zip(&shares[block])
                    .for_each(|(w, share)| *w = factor * share),
            }
        });
        // A limit that moves takes in, or leaves out, the density beside it.
        let Support { range, whole } = self.supports[0];
        if self.site.term().has_limits && !whole {
            for (output, end, sign) in [(1, range.low, -1.0), (2, range.high, 1.0)] {
                let inside = if sign < 0.0 { end.next_up() } else { end.next_down() };
                self.site.sweep(
                    &self.rows(vec![vec![inside]]),
                    Some(gradient),
                    &mut |_, outputs, weights| {
                        weights.iter_mut().for_each(|weights| weights.fill(0.0));
                        let weight = sign * factor * (outputs[0][0] - ln_total).exp();
                        if outputs[output][0] == end && end.is_finite() && weight.is_finite() {
                            add_weight(weights[output], 0, weight);
                        }
                    },
                );
            }
        }
        Ok(ln_total)
    }
}

/// Returns ln f for row `i` of a block, whose observed value is `x`.
pub(super) fn ln_within_limits(outputs: &[&[f64]], i: usize, x: f64) -> f64 {
    match outputs {
        [_, low, high] if x < output_at(low, i) || x > output_at(high, i) => f64::NEG_INFINITY,
        _ => output_at(outputs[0], i),
    }
}

/// Returns the log-likelihood of a part before it is normalised, and adds to its `gradient`.
pub(super) fn ln_unnormalised(
    site: Site,
    part: &Part,
    mut gradient: Option<&mut [f64]>,
) -> Result<f64, Error> {
    let mut total = sum_over_rows(site, &part.exact, gradient.as_deref_mut())?;
    for (row, count) in &part.tails {
        let mut beyond = Curve::new(site, &row[1..])?;
        let Support { range, whole } = &mut beyond.supports[0];
        range.low = range.low.max(row[0] + f64::from(*whole));
        total += count * beyond.ln_integral(|_| *count, gradient.as_deref_mut())?;
    }
    Ok(total)
}

/// Returns what normalising `count` rows with these `covariates` adds to the log-likelihood, and adds
/// to its `gradient`.
pub(super) fn ln_normaliser(
    site: Site,
    covariates: &[f64],
    count: f64,
    gradient: Option<&mut [f64]>,
) -> Result<f64, Error> {
    let curve = Curve::new(site, covariates)?;
    if site.term().law == Law::Intensity {
        return Ok(-curve.ln_integral(|ln| -ln.exp(), gradient)?.exp());
    }
    Ok(match curve.ln_integral(|_| -count, gradient)? {
        // Limits that have met leave no room for the data.
        f64::NEG_INFINITY => f64::NEG_INFINITY,
        ln_total => -count * ln_total,
    })
}

/// Returns Σ ln f over the observed `rows`.
fn sum_over_rows(site: Site, rows: &Rows, gradient: Option<&mut [f64]>) -> Result<f64, Error> {
    let (mut total, mut undefined) = (0.0, None);
    site.sweep(rows, gradient, &mut |block, outputs, weights| {
        let observed = &rows.columns()[0][block];
        let each = || observed.iter().enumerate().map(|(i, &x)| ln_within_limits(outputs, i, x));
        let sum = match outputs {
            [ln_f] if ln_f.len() == observed.len() => simd::sum(ln_f),
            _ => each().sum(),
        };
        if !(sum < f64::INFINITY) {
            undefined =
                Some(observed[each().position(|ln_f| !(ln_f < f64::INFINITY)).unwrap_or(0)]);
        }
        total += sum;
        for (k, weights) in weights.iter_mut().enumerate() {
            weights.fill(if k == 0 { (observed.len() / weights.len()) as f64 } else { 0.0 });
        }
    });
    match undefined {
        Some(x) => Err(Error::Negative { term: site.term().name().into(), x, at: site.point() }),
        None => Ok(total),
    }
}
