//! The observed rows of one term.

use rand::RngExt;
use rayon::prelude::*;

use super::{
    Design, Error, Law, Rows, Term,
    condensed::{condense, equivalent_pair},
    design::Site,
    family, free,
    kernels::Kernel,
    table::Table,
};
use crate::{dist::Family, random, simd};

/// Rows to a part: enough to be worth handing to another thread.
const PART: usize = 16_384;
/// So few rows are not worth condensing.
const FEW: usize = 8;
/// The rows that cost about as much as normalising a free density does.
const ROWS_PER_INTEGRAL: usize = 1000;

#[derive(Debug, Clone)]
pub(super) struct Sample {
    /// The number of rows in the data.
    pub len: usize,
    pub parts: Vec<Part>,
    /// How many rows of the data each row of the parts stands for.
    weight: f64,
    /// The covariates of each integral that normalises the term, and how often it counts.
    integrals: Vec<(Vec<f64>, f64)>,
}

/// Rows that one thread evaluates.
#[derive(Debug, Clone)]
pub(super) struct Part {
    pub exact: Rows,
    pub censored: Rows,
    /// For a free density, each distinct censored value with its covariates, and how often it occurs.
    pub tails: Vec<(Vec<f64>, f64)>,
    /// The fast way through the exact rows of a family, if there is one.
    pub kernel: Option<Kernel>,
}

impl Sample {
    /// Reads the term at position `index`. If it has over `most` rows, that many stand for them all.
    pub fn new(design: &Design, index: usize, most: usize) -> Result<Self, Error> {
        let (model, term) = (design.model, &design.terms[index]);
        let table = Table::gather(term, design.data(), None)?;
        let (observed, is_censored) = table.observed(term, design.data())?;
        let rows_at = |picks: &[usize], censored: bool| {
            let picks = || picks.iter().filter(|&&row| is_censored[row] == censored);
            let columns = observed.iter().chain(&table.covariates);
            Rows::new(model, index, columns.map(|all| picks().map(|&i| all[i]).collect()).collect())
        };
        let mut sample =
            Self { len: table.len, parts: Vec::new(), weight: 1.0, integrals: Vec::new() };

        let condensed = match term.law {
            _ if is_censored.contains(&true) => None,
            Law::Family(family @ (Family::Normal | Family::LogNormal))
                if model.is_linear(index) =>
            {
                condense(&rows_at(&Vec::from_iter(0..table.len), false), family != Family::Normal)
            }
            Law::Family(family) if table.len > FEW && table.is_one_group() => {
                equivalent_pair(family, &observed[0]).map(|pair| {
                    let mut columns = table.unobserved(&[0, 0]);
                    columns[0] = pair.into();
                    (Rows::new(model, index, columns), 0.5 * table.len as f64)
                })
            }
            _ => None,
        };
        if let Some((few, weight)) = condensed {
            return Ok(Self {
                parts: vec![Part::new(term, few, rows_at(&[], true))],
                weight,
                ..sample
            });
        }
        let picks = one_from_each_stretch(table.len, most);
        sample.weight = table.len.max(1) as f64 / picks.len().max(1) as f64;
        let part = |picks| Part::new(term, rows_at(picks, false), rows_at(picks, true));
        sample.parts = picks.chunks(PART).map(part).collect();
        sample.integrals = match term.law {
            Law::Intensity => {
                let numbers = Table::gather(term, design.data(), Some(1))?;
                vec![(numbers.row(0), 1.0)]
            }
            Law::Free if !term.is_normalised => {
                let groups = table.groups(picks.into_iter()).into_iter();
                groups
                    .map(|group| (group.covariates, sample.weight * group.rows.len() as f64))
                    .collect()
            }
            _ => Vec::new(),
        };
        Ok(sample)
    }

    /// Returns the work in one evaluation, counted in rows.
    pub fn cost(&self) -> usize {
        let rows = |part: &Part| match part.tails.len() {
            0 => part.exact.len() + part.censored.len(),
            tails => part.exact.len() + ROWS_PER_INTEGRAL * tails,
        };
        self.parts.iter().map(rows).sum::<usize>() + ROWS_PER_INTEGRAL * self.integrals.len()
    }

    /// Returns the log-likelihood, and adds to the `gradient`.
    pub fn ln(&self, site: Site, mut gradient: Option<&mut [f64]>) -> Result<f64, Error> {
        let of_part = |part: &Part, gradient: Option<&mut [f64]>| match site.term().law {
            Law::Family(law) => family::ln_likelihood(site, law, part, gradient),
            _ => free::ln_unnormalised(site, part, gradient),
        };
        let of_rows = total(&self.parts, self.weight, gradient.as_deref_mut(), of_part)?;
        if of_rows == f64::NEG_INFINITY {
            return Ok(of_rows);
        }
        let of_integral = |(covariates, count): &(Vec<f64>, f64), gradient: Option<&mut [f64]>| {
            free::ln_normaliser(site, covariates, *count, gradient)
        };
        Ok(of_rows + total(&self.integrals, 1.0, gradient, of_integral)?)
    }
}

impl Part {
    fn new(term: &Term, exact: Rows, censored: Rows) -> Self {
        let len = if matches!(term.law, Law::Family(_)) { 0 } else { censored.len() };
        let columns = censored.columns()[..=term.covariates.len()].iter();
        let table = Table { len, is_single: false, covariates: columns.map(Into::into).collect() };
        let tails = table.groups(0..len).into_iter();
        let tails = tails.map(|group| (group.covariates, group.rows.len() as f64)).collect();
        Self { kernel: Kernel::new(term, &exact.columns()[0]), exact, censored, tails }
    }
}

/// Returns `weight` times the sum of `ln` over the `items`, and adds its derivatives to the `gradient`.
/// Threads share the items, but the sum is taken in their order.
fn total<T: Sync>(
    items: &[T],
    weight: f64,
    mut gradient: Option<&mut [f64]>,
    ln: impl Fn(&T, Option<&mut [f64]>) -> Result<f64, Error> + Sync,
) -> Result<f64, Error> {
    let dimension = gradient.as_ref().map(|gradient| gradient.len());
    let apart = |item: &T| {
        let mut slopes = dimension.map(|dimension| vec![0.0; dimension]);
        Ok((ln(item, slopes.as_deref_mut())?, slopes))
    };
    let terms: Vec<Result<_, Error>> = match items {
        [] => return Ok(0.0),
        [only] if weight == 1.0 => return ln(only, gradient),
        [only] => vec![apart(only)],
        _ => items.par_iter().map(apart).collect(),
    };
    let mut total = 0.0;
    for term in terms {
        let (value, slopes) = term?;
        total += value;
        if let Some((gradient, slopes)) = gradient.as_deref_mut().zip(slopes) {
            simd::add_scaled(gradient, weight, &slopes);
        }
    }
    // An overflow in one part and a zero in another.
    Ok(if total.is_nan() { f64::NEG_INFINITY } else { weight * total })
}

/// Picks at most `most` of `len` rows, so that neither a sorted nor a periodic order misleads.
fn one_from_each_stretch(len: usize, most: usize) -> Vec<usize> {
    if len <= most {
        return (0..len).collect();
    }
    let mut rng = random::stream(random::DEFAULT_SEED, 0);
    (0..most).map(|i| rng.random_range(i * len / most..(i + 1) * len / most)).collect()
}
