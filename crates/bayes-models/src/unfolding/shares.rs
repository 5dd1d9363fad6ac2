//! Priors of the Dirichlet kind, as densities of the true counts.

use bayes_core::{PriorLabel, dist::GeneralisedDirichlet};

use crate::Error;

/// The prior of the true bins' shares of the total.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Shares<'a> {
    /// Dirichlet(½), which with the prior total^(bins/2 − 1) is Π tⱼ^(−½).
    Jeffreys,
    /// Flat in every true count.
    Flat,
    Stated(&'a GeneralisedDirichlet),
}

/// The density Π tⱼ^(shapeⱼ − 1) · Π (tⱼ + … + tₖ)^powerⱼ, of which all of [`Shares`] are cases.
#[derive(Debug, Clone)]
pub(super) struct Powers {
    pub shapes: Vec<f64>,
    /// Empty if all are zero.
    of_tails: Vec<f64>,
}

impl Shares<'_> {
    /// The density of `size` true counts, whose total has the prior total^(`degree` − 1).
    pub(super) fn powers(&self, size: usize, degree: Option<f64>) -> Result<Powers, Error> {
        let (mut shapes, mut of_tails) =
            (vec![if *self == Self::Flat { 1.0 } else { 0.5 }; size], vec![0.0; size]);
        let degree = degree.unwrap_or(shapes.iter().sum());
        if let Self::Stated(law) = self {
            if law.dimension() != size {
                return Err(Error::Input(format!(
                    "the prior has {} categories, for {size} true bins",
                    law.dimension()
                )));
            }
            let sticks: Vec<(f64, f64)> = law.sticks().collect();
            shapes = sticks.iter().map(|stick| stick.0).chain([sticks[size - 2].1]).collect();
            (1..size - 1).for_each(|j| of_tails[j] = sticks[j - 1].1 - sticks[j].0 - sticks[j].1);
        }
        of_tails[0] = degree - shapes.iter().sum::<f64>() - of_tails.iter().sum::<f64>();
        if of_tails.iter().all(|&power| power == 0.0) {
            of_tails.clear();
        }
        Ok(Powers { shapes, of_tails })
    }

    pub(super) fn label(&self, multinomial: bool) -> PriorLabel {
        let (name, shares, whole) = match self {
            Self::Jeffreys => ("reference", "Dirichlet(1/2)", Some("Π 1/√truth")),
            Self::Flat => ("flat", "Dirichlet(1)", Some("1")),
            Self::Stated(_) => ("stated", "generalised Dirichlet", None),
        };
        let total = if multinomial { "1/total" } else { "total^(bins/2 − 1)" };
        PriorLabel::improper(
            name,
            whole
                .filter(|_| !multinomial)
                .map_or(format!("{shares} shares, {total}"), String::from),
        )
    }
}

impl Powers {
    /// Returns the logarithm of the factors that are powers of sums, and adds its gradient.
    pub fn add_tails(&self, truth: &[f64], gradient: &mut [f64]) -> f64 {
        let (mut tail, mut ln_density, mut pulls) = (0.0, 0.0, 0.0);
        // A sum's pull acts on its own bin and the later ones: all the pulls, less those of later sums.
        for ((truth, slope), power) in
            truth.iter().zip(gradient.iter_mut()).zip(&self.of_tails).rev()
        {
            tail += truth;
            *slope -= pulls;
            ln_density += power * tail.ln();
            pulls += power / tail;
        }
        gradient.iter_mut().zip(&self.of_tails).for_each(|(slope, _)| *slope += pulls);
        ln_density
    }
}
