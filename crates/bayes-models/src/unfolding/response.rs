//! How a detector records the events of each true bin.

use bayes_core::require;
use nalgebra::DMatrix;

use super::require_rising;
use crate::Error;

/// Published matrices miss 0 and 1 by rounding, up to this.
const ROUNDING: f64 = 1e-3;
const MOST_TRUE_BINS: usize = 1000;
const MOST_OBSERVED_BINS: usize = 20_000;

/// The probability that an event of each true bin is recorded in each observed bin. A true bin's
/// probabilities sum to its efficiency.
///
/// Every constructor clips misses of 0 and 1 that are under 0.001. It fails with [`Error::Core`] for
/// greater ones, and for more than 1000 true or 20,000 observed bins.
#[derive(Debug, Clone, PartialEq)]
pub struct Response(pub(super) DMatrix<f64>);

impl Response {
    /// Takes a row for each observed bin, with an entry for each true bin.
    ///
    /// # Errors
    ///
    /// Also [`Error::Input`] for rows of unequal length.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self, Error> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        if let Some(at) = rows.iter().position(|row| row.as_ref().len() != width) {
            return Err(Error::Input(format!(
                "row {} of the response has another length than the first",
                at + 1
            )));
        }
        check_size(rows.len(), width)?;
        Self::checked(DMatrix::from_fn(rows.len(), width, |i, j| rows[i].as_ref()[j]))
    }

    /// Takes entries of a true bin, an observed bin and a probability, with bins counted from 0.
    /// The rest are zero.
    ///
    /// # Errors
    ///
    /// Also [`Error::Input`] for a bin out of range, or a pair of bins that comes twice.
    pub fn from_entries(
        true_bins: usize,
        observed_bins: usize,
        entries: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self, Error> {
        check_size(observed_bins, true_bins)?;
        let mut matrix = DMatrix::zeros(observed_bins, true_bins);
        for (truth, observed, probability) in entries {
            let place = || {
                format!(
                    "true bin {} and observed bin {}",
                    truth.saturating_add(1),
                    observed.saturating_add(1)
                )
            };
            match matrix.get_mut((observed, truth)) {
                Some(entry @ 0.0) => *entry = probability,
                Some(_) => {
                    return Err(Error::Input(format!(
                        "the response has two entries for {}",
                        place()
                    )));
                }
                None => {
                    return Err(Error::Input(format!(
                        "the response has {}, but there are {true_bins} and {observed_bins}",
                        place()
                    )));
                }
            }
        }
        Self::checked(matrix)
    }

    /// Histograms simulated events: each true value, with the observed one unless the event was lost.
    ///
    /// An observed value beyond its edges counts as lost. An event whose true value lies beyond the
    /// true edges is left out, and belongs in the background. The simulation's own statistical error
    /// is not carried along, so it should be much larger than the data.
    ///
    /// # Errors
    ///
    /// Also [`Error::Core`] for edges that do not rise; [`Error::Input`] for a true bin without events.
    pub fn from_pairs(
        true_edges: &[f64],
        observed_edges: &[f64],
        pairs: impl IntoIterator<Item = (f64, Option<f64>)>,
    ) -> Result<Self, Error> {
        require_rising(true_edges)?;
        require_rising(observed_edges)?;
        check_size(observed_edges.len() - 1, true_edges.len() - 1)?;
        let bin = |edges: &[f64], x: f64| {
            edges
                .partition_point(|&edge| edge <= x)
                .checked_sub(1)
                .filter(|bin| bin + 1 < edges.len())
        };
        let mut matrix = DMatrix::zeros(observed_edges.len() - 1, true_edges.len() - 1);
        let mut generated = vec![0.0; matrix.ncols()];
        for (truth, observed) in pairs {
            let Some(j) = bin(true_edges, require::finite("each true value", truth)?) else {
                continue;
            };
            generated[j] += 1.0;
            if let Some(i) = observed.and_then(|observed| bin(observed_edges, observed)) {
                matrix[(i, j)] += 1.0;
            }
        }
        if let Some(empty) = generated.iter().position(|&count| count == 0.0) {
            return Err(Error::Input(format!("no event was simulated in true bin {}", empty + 1)));
        }
        matrix.column_iter_mut().zip(generated).for_each(|(mut column, count)| column /= count);
        Self::checked(matrix)
    }

    fn checked(mut matrix: DMatrix<f64>) -> Result<Self, Error> {
        for (j, mut column) in matrix.column_iter_mut().enumerate() {
            let name = format!("each entry of the response for true bin {}", j + 1);
            for entry in &mut column {
                *entry = require::that(
                    *entry > -ROUNDING,
                    &name,
                    "a probability, not negative",
                    *entry,
                )?
                .max(0.0);
            }
            let name = format!("the sum of the response's column for true bin {}", j + 1);
            let rule = "at most 1, with a row for each observed bin and a column for each true bin";
            column /=
                require::that(column.sum() < 1.0 + ROUNDING, &name, rule, column.sum())?.max(1.0);
        }
        Ok(Self(matrix))
    }

    /// Returns the number of true bins.
    pub fn true_bins(&self) -> usize {
        self.0.ncols()
    }

    /// Returns the counts expected in the observed bins from those in the true bins.
    ///
    /// # Panics
    ///
    /// Unless there is a count for each true bin.
    pub fn fold(&self, truth: &[f64]) -> Vec<f64> {
        (&self.0 * nalgebra::DVectorView::from(truth)).data.into()
    }
}

fn check_size(observed_bins: usize, true_bins: usize) -> Result<(), Error> {
    for (name, count, most) in
        [("observed", observed_bins, MOST_OBSERVED_BINS), ("true", true_bins, MOST_TRUE_BINS)]
    {
        require::that(
            (1..=most).contains(&count),
            &format!("the number of {name} bins"),
            &format!("from 1 to {most}"),
            count as f64,
        )?;
    }
    Ok(())
}
