//! The information in a named distribution, by the chain rule: F = Σ Jᵀ F_family J.

use rayon::prelude::*;

use super::{Information, ROUNDING};
use crate::{
    autodiff::chain,
    dist::{Family, MAX_ARGUMENTS},
    model::{
        Error, Rows,
        condensed::condense,
        design::Site,
        family::{Arguments, Member},
        table::Table,
    },
    simd::{self, scalar::exp},
    sufficient::Triangle,
};

/// The blocks that one thread takes at a time.
const BLOCKS_TO_A_TASK: usize = 16;
/// Rows that share their covariates are joined, if that leaves no more than this many.
const MOST_GROUPS: usize = 4096;

/// An upper triangle over a family's arguments.
type Root = [Arguments; MAX_ARGUMENTS];

/// Rows with zero for their observed values.
#[derive(Debug, Clone)]
pub(in crate::model) struct Block {
    pub rows: Rows,
    /// The root of the number of rows that each stands for.
    weights: Vec<f64>,
}

impl Block {
    /// Returns as few rows as are known to hold the information of a term.
    pub fn all(site: Site, family: Family) -> Result<Vec<Self>, Error> {
        let design = site.design;
        let table = Table::gather(site.term(), design.data(), design.size)?;
        let rows_at = |picks: &[usize]| site.rows(table.unobserved(picks));
        let is_linear = family.location().is_some() && design.model.is_linear(site.index);
        if let Some((rows, count)) =
            is_linear.then(|| condense(&rows_at(&Vec::from_iter(0..table.len)), false)).flatten()
        {
            return Ok(vec![Self { weights: vec![count.sqrt(); rows.len()], rows }]);
        }
        let is_varied = table.groups((0..table.len).take(2 * MOST_GROUPS)).len() > MOST_GROUPS;
        let (picks, weights): (Vec<_>, Vec<_>) = if is_varied {
            (0..table.len).map(|row| (row, 1.0)).unzip()
        } else {
            let groups = table.groups(0..table.len).into_iter();
            groups.map(|group| (group.rows[0], (group.rows.len() as f64).sqrt())).unzip()
        };
        let blocks = picks.chunks(Triangle::BLOCK).zip(weights.chunks(Triangle::BLOCK));
        Ok(blocks
            .map(|(picks, weights)| Self { rows: rows_at(picks), weights: weights.into() })
            .collect())
    }
}

/// Adds the information of a term to `total`.
pub(super) fn add_family(total: &mut Information, site: Site, family: Family) -> Result<(), Error> {
    let blocks = site.blocks(family)?;
    let is_alone = matches!(blocks, [only] if only.rows.len() == 1);
    let add_all = |total: &mut Information, blocks: &[Block]| {
        blocks.iter().try_for_each(|block| add_block(total, site, family, block, is_alone))
    };
    if blocks.len() <= BLOCKS_TO_A_TASK {
        return add_all(total, blocks);
    }
    let task = |blocks| {
        let mut part = Information::none(site.theta.len());
        add_all(&mut part, blocks).map(|()| part)
    };
    for part in blocks.par_chunks(BLOCKS_TO_A_TASK).map(task).collect::<Vec<_>>() {
        let Information { root, error } = part?;
        total.root.merge(root);
        total.error = total.error.max(error);
    }
    Ok(())
}

/// Adds the rows R·J, where RᵀR = F_family.
fn add_block(
    total: &mut Information,
    site: Site,
    family: Family,
    block: &Block,
    is_alone: bool,
) -> Result<(), Error> {
    let (n, d) = (block.rows.len(), site.theta.len());
    let (values, mut slopes) = site.jacobian(&block.rows);
    let outputs: Vec<&[f64]> = values.chunks(n).collect();
    // A fixed argument may have no information defined.
    let is_fixed: [bool; MAX_ARGUMENTS] = std::array::from_fn(|k| {
        slopes.iter().skip(k * d * n).take(d * n).all(|&slope| slope == 0.0)
    });
    let mut root_of = |member: Member| {
        let (root, error) = root(family, member.check_strictly(site)?, is_fixed, is_alone);
        total.error = total.error.max(error);
        Ok::<_, Error>(root)
    };
    // Each entry of R, for every row. Those that are zero throughout stay empty.
    let mut entries: [[Vec<f64>; MAX_ARGUMENTS]; MAX_ARGUMENTS] = Default::default();
    let cells = || (0..outputs.len()).flat_map(|p| (p..outputs.len()).map(move |k| (p, k)));
    if let Some((standard, factors)) = standardised(site, family, &outputs, is_fixed) {
        let root = root_of(standard)?;
        for (p, k) in cells().filter(|&(p, k)| root[p][k] != 0.0) {
            let is_scaled = k + 1 == outputs.len() || family.location() == Some(k);
            entries[p][k] = block.weights.iter().map(|weight| weight * root[p][k]).collect();
            if is_scaled {
                entries[p][k].iter_mut().zip(&factors).for_each(|(entry, factor)| *entry *= factor);
            }
        }
    } else {
        for (i, weight) in block.weights.iter().enumerate() {
            let root = root_of(Member::at(site, family, &outputs, i))?;
            cells().for_each(|(p, k)| entries[p][k].push(weight * root[p][k]));
        }
    }
    for p in (0..outputs.len()).filter(|&p| !is_fixed[p]) {
        let (own, later) = slopes[p * d * n..].split_at_mut(d * n);
        entries[p][p].resize(n, 0.0);
        simd::dispatch(
            #[inline(always)]
            || {
                for (j, column) in own.chunks_mut(n).enumerate() {
                    column.iter_mut().zip(&entries[p][p]).for_each(|(x, &r)| *x = chain(r, *x));
                    for (entries, slopes) in entries[p][p + 1..].iter().zip(later.chunks(d * n)) {
                        let terms = entries.iter().zip(&slopes[j * n..]);
                        column.iter_mut().zip(terms).for_each(|(x, (&r, &s))| *x += chain(r, s));
                    }
                }
            },
        );
        total.root.absorb(own);
    }
    Ok(())
}

/// If the rows differ only in location and in their last argument, their information is that of one
/// standard member, rescaled in those two. Returns that member, and the root of each row's factor.
fn standardised(
    site: Site,
    family: Family,
    outputs: &[&[f64]],
    is_fixed: [bool; MAX_ARGUMENTS],
) -> Option<(Member, Vec<f64>)> {
    use Family::*;
    let (last, others) = outputs.split_last()?;
    let mut arguments = [1.0; MAX_ARGUMENTS];
    let is_linked = site.term().is_linked;
    let mut factors = last.to_vec();
    match (family, is_linked) {
        (Poisson, true) => simd::map(&mut factors, |ln_mean| exp(0.5 * ln_mean)),
        (Poisson, false) => simd::map(&mut factors, |mean| mean.sqrt().recip()),
        (Bernoulli | Binomial, true) => simd::map(&mut factors, |log_odds| {
            let root = exp(-0.5 * log_odds.abs());
            2.0 * root / (1.0 + root * root)
        }),
        (Bernoulli | Binomial, false) => simd::map(&mut factors, |p| 0.5 / (p * (1.0 - p)).sqrt()),
        (Pareto | Beta | Uniform | NegativeBinomial, _) => return None,
        _ => simd::map(&mut factors, f64::recip),
    }
    arguments[others.len()] = match family {
        _ if is_linked => 0.0,
        Bernoulli | Binomial => 0.5,
        _ => 1.0,
    };
    for (k, &other) in others.iter().enumerate() {
        if family == Binomial && is_fixed[k] && other.iter().all(|trials| trials.fract() == 0.0) {
            factors.iter_mut().zip(other).for_each(|(factor, trials)| *factor *= trials.sqrt());
        } else if family.location() != Some(k) {
            arguments[k] = other.iter().all(|&shape| shape == other[0]).then_some(other[0])?;
        }
    }
    // Anything unusual is left to the family, which knows the limits and the errors.
    let is_usual = factors.iter().fold(true, |is_usual, x| is_usual & (1e-150..1e150).contains(x))
        && others.iter().all(|other| simd::sum(other).is_finite());
    is_usual.then(|| (Member::new(family, arguments, is_linked), factors))
}

/// Returns the root of one member's information, and its relative error.
fn root(
    family: Family,
    member: Member,
    is_fixed: [bool; MAX_ARGUMENTS],
    is_alone: bool,
) -> (Root, f64) {
    let mut information = member.information();
    // Beside other rows, one whose outcome has become certain in rounding has none left to give.
    let is_idle: [bool; MAX_ARGUMENTS] = std::array::from_fn(|k| {
        is_fixed[k] || (!is_alone && family.is_discrete() && information[k][k] == f64::INFINITY)
    });
    for k in (0..MAX_ARGUMENTS).filter(|&k| is_idle[k]) {
        (0..MAX_ARGUMENTS).for_each(|l| (information[k][l], information[l][k]) = (0.0, 0.0));
    }
    let (root, mut error) = (cholesky(information), ROUNDING);
    for k in (0..MAX_ARGUMENTS).filter(|&k| !is_idle[k]) {
        // Digits go by cancellation, or by underflow. A count whose information underflows has none
        // to speak of.
        let size = information[k][k];
        if size > 0.0 || !family.is_discrete() {
            let size = if family.is_discrete() { size } else { size.max(f64::MIN_POSITIVE) };
            error = error.max(f64::EPSILON * (size / root[k][k] / root[k][k]));
        }
    }
    (root, error.min(1.0))
}

/// Returns the upper triangle R with RᵀR = `matrix`, which may be singular.
fn cholesky(mut matrix: Root) -> Root {
    for k in 0..MAX_ARGUMENTS {
        let pivot = matrix[k][k];
        let scale = if pivot <= 0.0 { 0.0 } else { pivot.sqrt().recip() };
        let row: Arguments =
            std::array::from_fn(|l| if l < k { 0.0 } else { matrix[k][l] * scale });
        for i in k + 1..MAX_ARGUMENTS {
            (i..MAX_ARGUMENTS).for_each(|l| matrix[i][l] -= row[i] * row[l]);
        }
        matrix[k] = row;
    }
    matrix
}
