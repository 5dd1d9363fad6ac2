//! The Poisson likelihood of the true counts.

use std::ops::Range;

use bayes_core::{require, simd};
use nalgebra::{DMatrix, DVector};

use super::Response;
use crate::Error;

/// Enough of Richardson and Lucy's iterations for a start.
const ITERATIONS: usize = 20;
/// Beyond this, the likelihood's rounding would show in the result.
const LARGEST_COUNT: f64 = 1e13;
/// A true bin that gives an observed one this much less of its events than another does is taken to
/// give it none, which keeps the far tails of a response given by a formula out of every sum.
const NEGLIGIBLE: f64 = 1e-28;

/// The counts and the response, without the true bins of zero efficiency.
#[derive(Debug, Clone)]
pub(super) struct Folding {
    /// The numbers, from 0, of the true bins that are kept.
    pub bins: Vec<usize>,
    pub efficiencies: Vec<f64>,
    pub counts: Vec<f64>,
    background: Vec<f64>,
    matrix: DMatrix<f64>,
    /// The rows from the first to the last entry of each column that is not zero.
    bands: Vec<Range<usize>>,
}

impl Folding {
    pub fn new(
        counts: &[f64],
        response: &Response,
        background: Option<&[f64]>,
    ) -> Result<Self, Error> {
        let rows = response.0.nrows();
        let background = background.map_or(vec![0.0; rows], <[f64]>::to_vec);
        for (name, values) in [("count", counts), ("background", &background)] {
            if values.len() != rows {
                let given = values.len();
                return Err(Error::Input(format!(
                    "the response has {rows} rows, one for each observed bin, but there are {given} {name}s"
                )));
            }
            for (i, &value) in values.iter().enumerate() {
                let name = format!("the {name} in observed bin {}", i + 1);
                require::that(
                    (0.0..=LARGEST_COUNT).contains(&value),
                    &name,
                    "from 0 to 1e13",
                    value,
                )?;
            }
        }
        if let Some(i) =
            (0..rows).find(|&i| counts[i] > 0.0 && background[i] + response.0.row(i).sum() == 0.0)
        {
            return Err(Error::Input(format!(
                "observed bin {} has a count, but no response and no background to explain it",
                i + 1
            )));
        }
        let bins: Vec<usize> =
            (0..response.true_bins()).filter(|&j| response.0.column(j).sum() > 0.0).collect();
        if bins.is_empty() {
            return Err(Error::Unidentified(
                "every true bin has zero efficiency, so the counts say nothing".into(),
            ));
        }
        let mut matrix = response.0.select_columns(&bins);
        let efficiencies: Vec<f64> = matrix.column_iter().map(|column| column.sum()).collect();
        for mut row in matrix.row_iter_mut() {
            let shares = row.iter().zip(&efficiencies).map(|(p, efficiency)| p / efficiency);
            let least = NEGLIGIBLE * shares.fold(0.0, f64::max);
            row.iter_mut()
                .zip(&efficiencies)
                .filter(|(p, efficiency)| **p < least * **efficiency)
                .for_each(|(p, _)| *p = 0.0);
        }
        let band = |column: &[f64]| {
            column.iter().position(|&p| p > 0.0).unwrap_or(0)
                ..column.iter().rposition(|&p| p > 0.0).map_or(0, |last| last + 1)
        };
        Ok(Self {
            efficiencies,
            bands: matrix.as_slice().chunks(rows).map(band).collect(),
            counts: counts.to_vec(),
            bins,
            background,
            matrix,
        })
    }

    /// The names of the quantities: each true count, then their total.
    pub fn names(&self) -> Vec<String> {
        self.bins.iter().map(|bin| format!("truth[{}]", bin + 1)).chain(["total".into()]).collect()
    }

    pub fn has_background(&self) -> bool {
        self.background.iter().any(|&background| background > 0.0)
    }

    #[inline(always)]
    fn columns(&self) -> impl Iterator<Item = (&[f64], Range<usize>)> {
        self.matrix
            .as_slice()
            .chunks_exact(self.counts.len())
            .zip(&self.bands)
            .map(|(column, band)| (&column[band.clone()], band.clone()))
    }

    #[inline(always)]
    fn fold(&self, truth: &[f64], means: &mut [f64]) {
        means.copy_from_slice(&self.background);
        for ((column, band), truth) in self.columns().zip(truth) {
            means[band].iter_mut().zip(column).for_each(|(mean, p)| *mean += p * truth);
        }
    }

    pub fn expected(&self, truth: &[f64]) -> Vec<f64> {
        let mut means = self.background.clone();
        self.fold(truth, &mut means);
        means
    }

    /// Returns a function that gives the log-likelihood, relative to a perfect fit, and writes its gradient.
    pub fn likelihood(&self) -> impl FnMut(&[f64], &mut [f64]) -> f64 + Clone + Send + Sync {
        let (mut pulls, mut terms) = (self.background.clone(), self.background.clone());
        move |truth, gradient| {
            simd::dispatch(
                #[inline(always)]
                || {
                    self.fold(truth, &mut pulls);
                    for ((pull, term), &count) in pulls.iter_mut().zip(&mut terms).zip(&self.counts)
                    {
                        let (mean, ratio) = (*pull, if count > 0.0 { count / *pull } else { 1.0 });
                        *term = count - mean - count * simd::scalar::ln(ratio);
                        *pull = if count > 0.0 { ratio - 1.0 } else { -1.0 };
                    }
                    for ((column, band), slope) in self.columns().zip(gradient.iter_mut()) {
                        *slope = dot(column, &pulls[band]);
                    }
                },
            );
            simd::sum(&terms)
        }
    }

    /// Fisher's information about the true counts, at `truth`.
    pub fn information(&self, truth: &[f64]) -> DMatrix<f64> {
        let weights = DVector::from_vec(self.expected(truth))
            .map(|mean| if mean > 0.0 { mean.sqrt().recip() } else { 0.0 });
        let weighted = DMatrix::from_fn(self.matrix.nrows(), self.matrix.ncols(), |i, j| {
            weights[i] * self.matrix[(i, j)]
        });
        weighted.transpose() * weighted
    }

    /// A rough estimate, with half an observed event added to each bin.
    pub fn rough_truth(&self) -> Vec<f64> {
        let each = (self.counts.iter().sum::<f64>() + 0.5) / self.bins.len() as f64;
        let mut truth: Vec<f64> =
            self.efficiencies.iter().map(|efficiency| each / efficiency).collect();
        let (mut likelihood, mut gradient) = (self.likelihood(), truth.clone());
        for _ in 0..ITERATIONS {
            likelihood(&truth, &mut gradient);
            for ((truth, slope), efficiency) in
                truth.iter_mut().zip(&gradient).zip(&self.efficiencies)
            {
                *truth += (*truth * slope + 0.5) / efficiency;
            }
        }
        truth
    }

    /// The rank of the response, if it is below the number of true bins.
    pub fn deficient_rank(&self) -> Option<usize> {
        let mut scaled = self.matrix.clone();
        scaled
            .column_iter_mut()
            .zip(&self.efficiencies)
            .for_each(|(mut column, efficiency)| column /= *efficiency);
        let factor = scaled.col_piv_qr().r();
        Some((0..factor.nrows()).filter(|&i| factor[(i, i)].abs() > 1e-10).count())
            .filter(|&rank| rank < self.bins.len())
    }
}

/// A dot product that inlines into a dispatched loop, for the short columns of a response.
#[inline(always)]
fn dot(x: &[f64], y: &[f64]) -> f64 {
    let ((x_lanes, x_rest), (y_lanes, y_rest)) = (x.as_chunks::<4>(), y.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (x, y) in x_lanes.iter().zip(y_lanes) {
        (0..4).for_each(|i| sums[i] += x[i] * y[i]);
    }
    x_rest
        .iter()
        .zip(y_rest)
        .fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, (x, y)| sum + x * y)
}
