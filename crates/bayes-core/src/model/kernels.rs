//! The log-likelihoods of the common families, over a block of rows at once.
//!
//! A kernel handles only the ordinary case. Where it meets anything else its sum is not finite, and
//! it leaves the block to the families' own functions, which know the limits and the errors.

use std::{array::from_fn, ops::Range};

use super::{Law, Term, design::add_weight};
use crate::{
    autodiff::{Dual, Real},
    dist::Family,
    simd::{
        self,
        scalar::{exp, ln, ln_1p},
    },
    special::{LN_SQRT_2PI, ln_choose, ln_factorial},
};

/// Rows to a pass, whose temporaries are on the stack.
const PASS: usize = 256;
const SHORT: usize = 48;
/// With fewer rows, nothing is gained.
const FEWEST_ROWS: usize = 8;
/// Beyond this count or shape, terms cancel and cost more digits than the families' own functions.
const LARGEST: f64 = 1e5;

/// A family's observed values, prepared for its kernel.
#[derive(Debug, Clone)]
pub(super) struct Kernel {
    family: Family,
    is_linked: bool,
    /// The observed values; for the lognormal, their logarithms.
    x: Vec<f64>,
    /// The part of each row's log-density that is free of the arguments.
    constants: Vec<f64>,
    /// ln k! for the whole numbers up to well beyond the largest count, for the binomial.
    ln_factorials: Vec<f64>,
}

impl Kernel {
    pub fn new(term: &Term, observed: &[f64]) -> Option<Self> {
        use Family::*;
        let Law::Family(family) = term.law else { return None };
        let largest = observed.iter().copied().fold(0.0, f64::max);
        if matches!(family, Pareto | Beta | Uniform)
            || (observed.len() < FEWEST_ROWS && family != Normal)
            || (family.is_discrete() && largest > LARGEST)
        {
            return None;
        }
        let each = |f: fn(f64) -> f64| observed.iter().map(|&x| f(x)).collect();
        let tabulated = if family == Binomial { 4 * observed.len().min(1024) } else { 0 };
        Some(Self {
            family,
            is_linked: term.is_linked,
            x: if family == LogNormal { each(ln) } else { observed.to_vec() },
            constants: match family {
                LogNormal | Gamma | Weibull => each(|x| -ln(x)),
                Poisson | NegativeBinomial => each(|x| -ln_factorial(x)),
                _ => Vec::new(),
            },
            ln_factorials: (0..tabulated).map(|k| ln_factorial(k as f64)).collect(),
        })
    }

    /// Returns the log-likelihood of a block, and fills any `weights` with its derivatives.
    pub fn run(
        &self,
        block: Range<usize>,
        outputs: &[&[f64]],
        weights: &mut [&mut [f64]],
    ) -> Option<f64> {
        let constant = self.constants.get(block.clone()).map_or(0.0, simd::sum);
        let x = &self.x[block.clone()];
        let sum = match (self.family, self.is_linked) {
            (Family::Normal | Family::LogNormal, _) => normal(x, outputs, weights),
            (Family::Poisson, true) => by_row(
                x,
                outputs,
                weights,
                #[inline(always)]
                |x, [ln_mean]| {
                    let mean = exp(ln_mean);
                    (x * ln_mean - mean, [x - mean])
                },
            ),
            (Family::Poisson, false) => by_row(
                x,
                outputs,
                weights,
                #[inline(always)]
                |x, [mean]| (x * ln(mean) - mean, [x / mean - 1.0]),
            ),
            (Family::Bernoulli, _) => self.binomial(x, &[1.0], outputs[0], weights),
            (Family::Binomial, _) => {
                // The number of trials is data, in any model that has a gradient.
                weights.iter_mut().take(1).for_each(|weights| weights.fill(0.0));
                let rest = weights.get_mut(1..).unwrap_or_default();
                self.binomial(x, outputs[0], outputs[1], rest) + self.ln_choices(x, outputs[0])
            }
            (Family::NegativeBinomial, is_linked) => {
                negative_binomial(x, is_linked, outputs, weights)
            }
            _ => self.continuous(block, outputs, weights),
        };
        let is_finite = sum.is_finite() && weights.iter().all(|w| simd::sum(w).is_finite());
        is_finite.then_some(sum + constant)
    }

    fn binomial(&self, x: &[f64], trials: &[f64], p: &[f64], weights: &mut [&mut [f64]]) -> f64 {
        if self.is_linked {
            by_row(
                x,
                &[p, trials],
                weights,
                #[inline(always)]
                |x, [log_odds, trials]| {
                    let odds = exp(-log_odds.abs());
                    let rare = if log_odds > 0.0 { trials - x } else { x };
                    let slope = rare - trials * odds / (1.0 + odds);
                    let ln = -rare * log_odds.abs() - trials * ln_1p(odds);
                    (ln, [if log_odds > 0.0 { -slope } else { slope }, 0.0])
                },
            )
        } else {
            by_row(
                x,
                &[p, trials],
                weights,
                #[inline(always)]
                |x, [p, trials]| {
                    let ln = x * ln(p) + (trials - x) * ln_1p(-p);
                    (ln, [(x - trials * p) / (p * (1.0 - p)), 0.0])
                },
            )
        }
    }

    /// Returns Σ ln C(trials, x), or NaN unless the trials are whole and enough.
    fn ln_choices(&self, x: &[f64], trials: &[f64]) -> f64 {
        let table = &self.ln_factorials;
        let ln_choice = |(&x, &trials): (&f64, &f64)| {
            let (k, n) = (x as u32 as usize, trials as u32 as usize);
            match (n as f64 == trials && x <= trials, k as f64 == x && n < table.len()) {
                (true, true) => table[n] - table[k] - table[n - k],
                (true, false) => ln_choose(trials, x),
                (false, _) => f64::NAN,
            }
        };
        x.iter().zip(trials.iter().cycle()).map(ln_choice).sum()
    }

    /// Sums the part of the density that differs between rows, but for a power of the last argument. The
    /// rest depends at most on a shape that they share, so the family supplies it from the first row.
    fn continuous(
        &self,
        block: Range<usize>,
        outputs: &[&[f64]],
        weights: &mut [&mut [f64]],
    ) -> f64 {
        let (family, x, last) = (self.family, &self.x[block.clone()], outputs[outputs.len() - 1]);
        let first: [f64; 3] = from_fn(|k| outputs.get(k).map_or(1.0, |output| output[0]));
        let has_shape = matches!(family, Family::Student | Family::Gamma | Family::Weibull);
        if has_shape && (first[0] > LARGEST || outputs[0].iter().any(|&shape| shape != first[0])) {
            return f64::NAN;
        }
        macro_rules! sum {
            ($power:expr, |$x:ident, [$($argument:ident),*]| $varying:expr) => {{
                let varying = |$x: f64, arguments| {
                    let [$($argument),*] = Dual::variables(arguments);
                    $varying
                };
                let sum = by_row(x, outputs, weights, #[inline(always)] |$x, arguments| {
                    let [$($argument),*] = Dual::variables(&arguments);
                    let Dual { value, slopes } = $varying;
                    (value, slopes)
                });
                let Dual { value, slopes } = varying(x[0], &first);
                ($power, sum, value, slopes[0])
            }};
        }
        let (power, sum, value, shape_slope) = match family {
            Family::Student => sum!(-1.0, |x, [df, location, scale]| {
                (((location - x) / scale).square() / df + 1.0).ln() * (df + 1.0) * -0.5
            }),
            Family::Cauchy => {
                sum!(-1.0, |x, [location, scale]| -(((location - x) / scale).square() + 1.0).ln())
            }
            Family::Laplace => sum!(-1.0, |x, [location, scale]| -(location - x).abs() / scale),
            Family::Exponential => sum!(1.0, |x, [rate]| -rate * x),
            Family::Gamma => sum!(0.0, |x, [shape, rate]| shape * (rate * x).ln() - rate * x),
            _ => sum!(0.0, |x, [shape, scale]| {
                let ln_hazard = shape * (scale.recip() * x).ln();
                ln_hazard - ln_hazard.exp()
            }),
        };
        let (first, n) = (&first[..outputs.len()], x.len() as f64);
        if let (true, Some(weights)) = (has_shape, weights.first_mut()) {
            let rest = family.score(x[0], first).arguments[0] - shape_slope;
            let rows_each = n / weights.len() as f64;
            weights.iter_mut().for_each(|weight| *weight += rows_each * rest);
        }
        let rest =
            family.ln_pdf(x[0], first) - value - self.constants.get(block.start).unwrap_or(&0.0);
        if power == 0.0 {
            return sum + n * rest;
        }
        let each = power * n / last.len() as f64;
        if let Some(weights) = weights.last_mut() {
            weights.iter_mut().zip(last).for_each(|(weight, last)| *weight += each / last);
        }
        sum + each * simd::sum_ln(last) + n * (rest - power * ln(last[0]))
    }
}

/// Needs one number of failures r for the block, so that Γ(r + x)/Γ(r) is one table of products.
fn negative_binomial(
    x: &[f64],
    is_linked: bool,
    outputs: &[&[f64]],
    weights: &mut [&mut [f64]],
) -> f64 {
    let (failures, largest) = (outputs[0][0], x.iter().copied().fold(0.0, f64::max));
    let is_usual = failures > 0.0
        && failures < if is_linked { 1e100 } else { LARGEST }
        && largest < 16.0 * x.len() as f64
        && outputs[0].iter().all(|&other| other == failures)
        && x.iter().all(|&x| x as u32 as f64 == x);
    if !is_usual {
        return f64::NAN;
    }
    let sum = if is_linked {
        by_row(
            x,
            outputs,
            weights,
            #[inline(always)]
            |x, [failures, log_odds]| {
                let odds = exp(-log_odds.abs());
                let (ln_total, likelier) = (ln_1p(odds), 1.0 / (1.0 + odds));
                let (ln_p, ln_q, p, q) = if log_odds > 0.0 {
                    (-ln_total, -log_odds - ln_total, likelier, odds * likelier)
                } else {
                    (log_odds - ln_total, -ln_total, odds * likelier, likelier)
                };
                (failures * ln_p + x * ln_q, [ln_p, failures * q - x * p])
            },
        )
    } else {
        by_row(
            x,
            outputs,
            weights,
            #[inline(always)]
            |x, [failures, p]| {
                (failures * ln(p) + x * ln_1p(-p), [ln(p), failures / p - x / (1.0 - p)])
            },
        )
    };
    // The sums of f(r + k) over the k below each count.
    let sums_below = |f: fn(&mut [f64])| {
        let mut terms: Vec<f64> = (0..=largest as usize).map(|k| failures + k as f64).collect();
        f(&mut terms);
        terms.iter_mut().fold(0.0, |sum, term| sum + std::mem::replace(term, sum));
        x.iter().map(move |&x| terms[x as usize])
    };
    if let Some(weights) = weights.first_mut() {
        let slopes = sums_below(|terms| simd::map(terms, f64::recip));
        slopes.enumerate().for_each(|(i, slope)| add_weight(weights, i, slope));
    }
    sum + sums_below(simd::ln).sum::<f64>()
}

fn normal(x: &[f64], outputs: &[&[f64]], weights: &mut [&mut [f64]]) -> f64 {
    let n = x.len() as f64;
    let ln_sds = match *outputs[1] {
        [sd] => n * ln(sd),
        _ => simd::sum_ln(outputs[1]),
    };
    let exponent = match (outputs, &mut *weights) {
        // The usual regression, which needs no division and no temporaries.
        (&[mean, &[sd]], [mean_weights, sd_weight]) if mean.len() == x.len() => {
            let precision = 1.0 / (sd * sd);
            simd::dispatch(
                #[inline(always)]
                || {
                    for ((weight, x), mean) in mean_weights.iter_mut().zip(x).zip(mean) {
                        *weight = (x - mean) * precision;
                    }
                },
            );
            let squares = simd::dot(mean_weights, mean_weights) / precision;
            sd_weight[0] = (squares - n) / sd;
            // Squares of the weights must not have underflowed.
            if sd < 1e100 { -0.5 * squares } else { f64::NAN }
        }
        _ => by_row(
            x,
            outputs,
            weights,
            #[inline(always)]
            |x, [mean, sd]| {
                let z = (x - mean) * (1.0 / sd);
                (-0.5 * z * z, [z * (1.0 / sd), (z * z - 1.0) * (1.0 / sd)])
            },
        ),
    };
    exponent - ln_sds - n * LN_SQRT_2PI
}

/// Sums the first result of `row`, and fills as many `weights` as there are with the others.
#[inline(always)]
fn by_row<const K: usize>(
    x: &[f64],
    outputs: &[&[f64]],
    weights: &mut [&mut [f64]],
    row: impl Fn(f64, [f64; K]) -> (f64, [f64; K]),
) -> f64 {
    // Clearing the large scratch would cost a short block more than its rows do.
    let (mut small, mut large);
    let scratch: &mut [f64] = if x.len() <= SHORT {
        small = [0.0; 4 * SHORT];
        &mut small
    } else {
        large = [0.0; 4 * PASS];
        &mut large
    };
    let mut total = 0.0;
    for (pass, x) in x.chunks(PASS).enumerate() {
        let rows = pass * PASS..pass * PASS + x.len();
        let (values, mut rest) = scratch.split_at_mut(x.len());
        let mut slopes: [&mut [f64]; K] = from_fn(|_| {
            rest.split_off_mut(..x.len()).expect("a family has at most three arguments")
        });
        for (slopes, &output) in slopes.iter_mut().zip(outputs) {
            match *output {
                [shared] => slopes.fill(shared),
                _ => slopes.copy_from_slice(&output[rows.clone()]),
            }
        }
        if weights.is_empty() {
            each_row::<K, false>(x, values, &mut slopes, &row);
        } else {
            each_row::<K, true>(x, values, &mut slopes, &row);
        }
        total += simd::sum(values);
        for (weights, slopes) in weights.iter_mut().zip(&slopes) {
            match weights {
                [shared] => *shared = simd::sum(slopes) + if pass == 0 { 0.0 } else { *shared },
                _ => weights[rows.clone()].copy_from_slice(slopes),
            }
        }
    }
    total
}

/// Writes each row's value. If `SLOPES`, its derivatives take the place of its arguments; otherwise
/// the compiler leaves them out.
#[inline(always)]
fn each_row<const K: usize, const SLOPES: bool>(
    x: &[f64],
    values: &mut [f64],
    columns: &mut [&mut [f64]; K],
    row: &impl Fn(f64, [f64; K]) -> (f64, [f64; K]),
) {
    simd::dispatch(
        #[inline(always)]
        || {
            let values = &mut values[..x.len()];
            let columns = columns.each_mut().map(|column| &mut column[..x.len()]);
            for i in 0..x.len() {
                let mut arguments = [0.0; K];
                for k in 0..K {
                    arguments[k] = columns[k][i];
                }
                let (value, derivatives) = row(x[i], arguments);
                values[i] = value;
                for k in 0..if SLOPES { K } else { 0 } {
                    columns[k][i] = derivatives[k];
                }
            }
        },
    );
}
