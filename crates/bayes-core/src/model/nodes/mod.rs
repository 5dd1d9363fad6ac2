//! Integration rules for functions that are evaluated by blocks of points.
//!
//! A normalising integral sits inside a sampler's loop, so it must use the model's vector code, and
//! must not depend on what was computed before. The common case is done here, by panels that are
//! all evaluated at once. Strong poles, very heavy tails and noise go to the general [`Quadrature`].

mod locate;
mod panels;
mod stretch;
mod whole;

use rand::{Rng, RngExt};

use stretch::Stretch;

use super::Support;
use crate::{
    Error, Interval, Univariate,
    quadrature::{Quadrature, Tabulated},
    simd,
};

/// The logarithm of an integrand at many points, given by a column for each dimension.
pub(super) type Integrand<'a> = dyn FnMut(Vec<Vec<f64>>) -> Vec<f64> + 'a;
/// The same in one dimension.
type Line<'a> = dyn FnMut(&[f64]) -> Vec<f64> + 'a;

/// Points and weights for expectations under a normalised integrand.
#[derive(Debug, Clone)]
pub(super) struct Rule {
    /// A column for each dimension.
    pub points: Vec<Vec<f64>>,
    /// They sum to one.
    pub weights: Vec<f64>,
    pub ln_total: f64,
    /// The relative error that noise in the integrand adds.
    pub error: f64,
    source: Source,
}

/// How a rule was made, which tells how to draw from it.
#[derive(Debug, Clone)]
enum Source {
    Panels,
    /// Panels in another variable.
    Stretched(Stretch),
    Table(Box<Tabulated>),
    /// Whole numbers, and a rule for each range in which they were not summed one by one.
    Terms(Vec<(Interval, Rule)>),
}

impl Rule {
    /// Integrates over `supports`, with particular care at `landmarks`.
    ///
    /// Fails as [`Quadrature`] does.
    pub fn new(
        supports: &[Support],
        landmarks: &[f64],
        ln_f: &mut Integrand,
    ) -> Result<Self, Error> {
        let [first, rest @ ..] = supports else { unreachable!("a term observes something") };
        if rest.is_empty() {
            return Self::on_line(*first, landmarks, &mut |x| ln_f(vec![x.to_vec()]));
        }
        let outer =
            Self::on_line(*first, landmarks, &mut |x| ln_marginal(x, rest, landmarks, ln_f))?;
        let mut rule =
            Self { points: vec![Vec::new(); supports.len()], weights: Vec::new(), ..outer };
        for (&x, &weight) in
            outer.points[0].iter().zip(&outer.weights).filter(|node| *node.1 > 1e-20)
        {
            let inner = Self::new(rest, landmarks, &mut section(x, ln_f))?;
            rule.points[0].extend(inner.weights.iter().map(|_| x));
            rule.points[1..].iter_mut().zip(inner.points).for_each(|(all, some)| all.extend(some));
            rule.weights.extend(inner.weights.iter().map(|inner| inner * weight));
        }
        Ok(rule)
    }

    fn on_line(support: Support, landmarks: &[f64], ln_f: &mut Line) -> Result<Self, Error> {
        let range = support.range;
        if support.whole {
            return whole::sum(range, landmarks, ln_f);
        }
        if range.is_empty() {
            return Err(vanishes(range));
        }
        let mut breaks: Vec<f64> = landmarks.to_vec();
        let mut finite = Some(range).filter(|range| range.width().is_finite());
        let mut has_heavy_tail = false;
        if finite.is_none() {
            let found = locate::scan(range, false, landmarks, ln_f);
            breaks.extend(found.map(|found| found.best));
            finite = found.map(|found| found.hull).filter(|hull| hull.width().is_finite());
            has_heavy_tail = found.is_some() && finite.is_none();
        }
        let rule = match (finite, breaks.last()) {
            (Some(hull), _) => panels::integrate(hull, &breaks, ln_f)?,
            (None, Some(&best)) if has_heavy_tail => {
                stretch::integrate(range, best, &breaks, ln_f)?
            }
            _ => None,
        };
        rule.map_or_else(
            || tabulate(range, &breaks, has_heavy_tail, ln_f).map(Self::from_table),
            Ok,
        )
    }

    /// Estimates the relative error of a rule on a continuous line, if the integrand is multiplied by
    /// `factors`.
    pub fn error_with(&self, factors: &[f64]) -> f64 {
        if matches!(self.source, Source::Panels) {
            panels::error_with(self, factors)
        } else {
            f64::INFINITY
        }
    }

    /// Normalises the logarithms of weights.
    fn from_ln_weights(points: Vec<f64>, mut weights: Vec<f64>) -> Option<Self> {
        let top = highest(&weights);
        weights.iter_mut().for_each(|weight| *weight -= top);
        simd::exp(&mut weights);
        top.is_finite().then(|| Self::from_weights(points, weights, top))
    }

    /// Normalises weights that have been divided by `exp(ln_scale)`.
    fn from_weights(points: Vec<f64>, mut weights: Vec<f64>, ln_scale: f64) -> Self {
        let total = simd::sum(&weights);
        weights.iter_mut().for_each(|weight| *weight *= 1.0 / total);
        Self {
            points: vec![points],
            weights,
            ln_total: ln_scale + total.ln(),
            error: 0.0,
            source: Source::Panels,
        }
    }

    fn from_table(table: Tabulated) -> Self {
        let (points, weights) = table.nodes().iter().map(|node| (node.x, node.weight)).unzip();
        Self {
            points: vec![points],
            weights,
            ln_total: table.ln_integral(),
            error: 0.0,
            source: Source::Table(table.into()),
        }
    }

    /// Draws from a rule on a line.
    fn draw(&self, count: usize, rng: &mut dyn Rng) -> Vec<f64> {
        let tails = match &self.source {
            Source::Panels => return panels::draw(&self.points[0], &self.weights, count, rng),
            Source::Stretched(stretch) => {
                let points: Vec<f64> = self.points[0].iter().map(|&x| stretch.t(x)).collect();
                let draws = panels::draw(&points, &self.weights, count, rng);
                return draws.into_iter().map(|t| stretch.x(t)).collect();
            }
            Source::Table(table) => return (0..count).map(|_| table.draw(rng)).collect(),
            Source::Terms(tails) => tails,
        };
        let mut total = 0.0;
        let below: Vec<f64> = self
            .weights
            .iter()
            .map(|weight| {
                total += weight;
                total
            })
            .collect();
        let one = |_| {
            let share = total * rng.random::<f64>();
            let x = self.points[0][below.partition_point(|&below| below <= share)];
            let tail = tails.iter().find(|tail| tail.0.contains(x));
            tail.map_or(x, |(_, rule)| rule.draw(1, rng)[0].round())
        };
        (0..count).map(one).collect()
    }
}

/// Returns `count` independent draws from an integrand, as a column for each dimension.
pub(super) fn draw(
    supports: &[Support],
    landmarks: &[f64],
    ln_f: &mut Integrand,
    count: usize,
    rng: &mut dyn Rng,
) -> Result<Vec<Vec<f64>>, Error> {
    let [first, rest @ ..] = supports else { return Ok(Vec::new()) };
    let mut marginal = |x: &[f64]| match rest {
        [] => ln_f(vec![x.to_vec()]),
        _ => ln_marginal(x, rest, landmarks, ln_f),
    };
    let mut columns = vec![Rule::on_line(*first, landmarks, &mut marginal)?.draw(count, rng)];
    columns.resize(supports.len(), Vec::new());
    for row in 0..if rest.is_empty() { 0 } else { count } {
        let others = draw(rest, landmarks, &mut section(columns[0][row], ln_f), 1, rng)?;
        columns[1..].iter_mut().zip(others).for_each(|(all, one)| all.extend(one));
    }
    Ok(columns)
}

/// The integrand over the later dimensions, with the first held at `x`.
fn section<'a>(x: f64, ln_f: &'a mut Integrand) -> impl FnMut(Vec<Vec<f64>>) -> Vec<f64> + 'a {
    move |mut columns| {
        columns.insert(0, vec![x; columns[0].len()]);
        ln_f(columns)
    }
}

/// Integrates out the later dimensions, at each `x` of the first.
fn ln_marginal(x: &[f64], rest: &[Support], landmarks: &[f64], ln_f: &mut Integrand) -> Vec<f64> {
    let at = |&x: &f64| match Rule::new(rest, landmarks, &mut section(x, ln_f)) {
        Ok(rule) => rule.ln_total,
        Err(Error::Vanishes { .. }) => f64::NEG_INFINITY,
        Err(_) => f64::NAN,
    };
    x.iter().map(at).collect()
}

/// Hands an integral to the general integrator, one point at a time.
fn tabulate(
    range: Interval,
    breaks: &[f64],
    has_heavy_tail: bool,
    ln_f: &mut Line,
) -> Result<Tabulated, Error> {
    let mut quadrature = Quadrature::over(range).kinks(breaks).depth(45.0);
    // A heavy tail leaves no deep valleys, so the breaks serve as starts and spare a slow scan.
    for &x in breaks.iter().filter(|&&x| has_heavy_tail && range.low < x && x < range.high) {
        quadrature = quadrature.near(x, 0.1 * x.abs().max(1e-12));
    }
    let table = quadrature.tabulate(|x| ln_f(&[x])[0])?;
    // A formula that overflows can cut short a tail that would have gone on for ever.
    for (x, towards) in
        [(table.quantile(1e-6), range.low), (table.upper_quantile(1e-6), range.high)]
    {
        let is_extreme = towards.is_infinite() && x.is_finite() && x * towards.signum() > 1e100;
        if is_extreme && !ln_f(&[1.01 * x])[0].is_finite() {
            return Err(Error::Diverges { towards });
        }
    }
    Ok(table)
}

/// Replaces NaN by −∞ where the integrand is negligible on both sides, as it is when a formula
/// overflows in a far tail. Anywhere else, it is an error.
fn excuse_undefined(points: &[f64], heights: &mut [f64], top: f64) -> Result<(), Error> {
    const REACH: usize = 3;
    const NEGLIGIBLE: f64 = 25.0;
    let all_undefined = top == f64::NEG_INFINITY;
    for i in 0..heights.len() {
        if heights[i].is_nan() {
            let near = &heights[i.saturating_sub(REACH)..heights.len().min(i + REACH + 1)];
            if all_undefined || highest(near) > top - NEGLIGIBLE {
                return Err(Error::NotANumber {
                    what: "the integrand".into(),
                    at: vec![points[i]],
                });
            }
            heights[i] = f64::NEG_INFINITY;
        }
    }
    Ok(())
}

/// The greatest value that is not NaN.
fn highest(values: &[f64]) -> f64 {
    let higher = |top: f64, value: f64| if value > top { value } else { top };
    // In lanes, since one running maximum would wait for itself at every step.
    let (chunks, rest) = values.as_chunks::<8>();
    let lanes = chunks.iter().fold([f64::NEG_INFINITY; 8], |tops, chunk| {
        std::array::from_fn(|i| higher(tops[i], chunk[i]))
    });
    lanes.iter().chain(rest).copied().fold(f64::NEG_INFINITY, higher)
}

fn vanishes(range: Interval) -> Error {
    Error::Vanishes { low: range.low, high: range.high }
}
