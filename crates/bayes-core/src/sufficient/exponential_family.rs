//! The exponential-family form, p(x|θ) = f(x) g(θ) exp Σ φⱼ(θ) hⱼ(x).

use crate::{
    Space,
    special::{LN_SQRT_2PI, ln_beta, ln_choose, ln_factorial, ln_gamma, logit},
};

/// A model whose whole sample can be replaced by its size and the sums of a few statistics. Its
/// support must not depend on the parameters.
pub trait ExponentialFamily: Send + Sync {
    /// Returns the parameters θ.
    fn space(&self) -> Space;

    /// Returns ln f(x), which is −∞ outside the support.
    fn ln_base(&self, x: f64) -> f64;

    /// Returns the statistics hⱼ(x).
    fn statistics(&self, x: f64) -> Vec<f64>;

    /// Returns the natural parameters φⱼ(θ), one for each statistic.
    fn natural(&self, theta: &[f64]) -> Vec<f64>;

    /// Returns ln g(θ), the factor that normalises the density.
    fn ln_normaliser(&self, theta: &[f64]) -> f64;
}

/// The sufficient statistics of a sample from an [`ExponentialFamily`].
///
/// ```
/// use bayes_core::sufficient::{Standard, Totals};
///
/// // For a gamma sample they are n, Σ ln x and Σ x.
/// let totals = Totals::of(&Standard::Gamma, [1.0, 4.0]);
/// assert_eq!((totals.count, &totals.sums[..]), (2.0, &[4.0_f64.ln(), 5.0][..]));
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Totals {
    /// The number of values.
    pub count: f64,
    /// Σ hⱼ(x) for each statistic; empty for no values.
    pub sums: Vec<f64>,
    /// Σ ln f(x), which matters only to the evidence.
    pub ln_base: f64,
}

impl Totals {
    /// Sums up `values`.
    pub fn of(family: &dyn ExponentialFamily, values: impl IntoIterator<Item = f64>) -> Self {
        let mut totals = Self::default();
        values.into_iter().for_each(|x| totals.push(family, x));
        totals
    }

    /// Adds a value.
    pub fn push(&mut self, family: &dyn ExponentialFamily, x: f64) {
        self.merge(&Self { count: 1.0, sums: family.statistics(x), ln_base: family.ln_base(x) });
    }

    /// Adds the totals of another sample from the same family.
    pub fn merge(&mut self, other: &Self) {
        self.sums.resize(self.sums.len().max(other.sums.len()), 0.0);
        self.sums.iter_mut().zip(&other.sums).for_each(|(sum, more)| *sum += more);
        self.count += other.count;
        self.ln_base += other.ln_base;
    }

    /// Returns the sample's log-likelihood at `theta`.
    pub fn ln_likelihood(&self, family: &dyn ExponentialFamily, theta: &[f64]) -> f64 {
        if self.ln_base == f64::NEG_INFINITY {
            return self.ln_base;
        }
        let exponent: f64 =
            family.natural(theta).iter().zip(&self.sums).map(|(natural, sum)| natural * sum).sum();
        self.ln_base + self.count * family.ln_normaliser(theta) + exponent
    }
}

/// The usual families, with the parameters that [`Family`](crate::dist::Family) gives them.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Standard {
    /// `mean` and `sd`; the statistics are x and x².
    Normal,
    /// The `mean` of a normal; the statistic is x.
    NormalMean {
        /// The known standard deviation.
        sd: f64,
    },
    /// The `precision`, 1/sd², of a normal; the statistic is (x − mean)².
    NormalPrecision {
        /// The known mean.
        mean: f64,
    },
    /// `rate`; the statistic is x.
    Exponential,
    /// `shape` and `rate`; the statistics are ln x and x.
    Gamma,
    /// `a` and `b`; the statistics are ln x and ln(1 − x).
    Beta,
    /// `index`; the statistic is ln(x/minimum).
    Pareto {
        /// The least possible value.
        minimum: f64,
    },
    /// `mean`; the statistic is the count.
    Poisson,
    /// `p`; the statistic is the count.
    Binomial {
        /// The number of trials.
        trials: f64,
    },
    /// `p`, the probability of a failure; the statistic is the count of successes.
    NegativeBinomial {
        /// The number of failures that ends a count.
        failures: f64,
    },
}

impl ExponentialFamily for Standard {
    fn space(&self) -> Space {
        match self {
            Self::Normal => Space::new().real("mean").positive("sd"),
            Self::NormalMean { .. } => Space::new().real("mean"),
            Self::NormalPrecision { .. } => Space::new().positive("precision"),
            Self::Exponential => Space::new().positive("rate"),
            Self::Gamma => Space::new().positive("shape").positive("rate"),
            Self::Beta => Space::new().positive("a").positive("b"),
            Self::Pareto { .. } => Space::new().positive("index"),
            Self::Poisson => Space::new().positive("mean"),
            Self::Binomial { .. } | Self::NegativeBinomial { .. } => {
                Space::new().bounded("p", 0.0, 1.0)
            }
        }
    }

    fn ln_base(&self, x: f64) -> f64 {
        match *self {
            Self::Normal | Self::NormalPrecision { .. } => -LN_SQRT_2PI,
            Self::NormalMean { sd } => -0.5 * (x / sd).powi(2) - sd.ln() - LN_SQRT_2PI,
            Self::Exponential if x >= 0.0 => 0.0,
            Self::Gamma if x > 0.0 => -x.ln(),
            Self::Beta if x > 0.0 && x < 1.0 => -x.ln() - (-x).ln_1p(),
            Self::Pareto { minimum } if x >= minimum => -x.ln(),
            Self::Poisson if x >= 0.0 => -ln_factorial(x),
            Self::Binomial { trials } if (0.0..=trials).contains(&x) => ln_choose(trials, x),
            Self::NegativeBinomial { failures } if x >= 0.0 => {
                -ln_beta(failures, x + 1.0) - (failures + x).ln()
            }
            _ => f64::NEG_INFINITY,
        }
    }

    fn statistics(&self, x: f64) -> Vec<f64> {
        match *self {
            Self::Normal => vec![x, x * x],
            Self::NormalPrecision { mean } => vec![(x - mean).powi(2)],
            Self::Gamma => vec![x.ln(), x],
            Self::Beta => vec![x.ln(), (-x).ln_1p()],
            Self::Pareto { minimum } => vec![(x / minimum).ln()],
            _ => vec![x],
        }
    }

    fn natural(&self, theta: &[f64]) -> Vec<f64> {
        match self {
            Self::Normal => vec![theta[0] / theta[1].powi(2), -0.5 / theta[1].powi(2)],
            Self::NormalMean { sd } => vec![theta[0] / (sd * sd)],
            Self::NormalPrecision { .. } => vec![-0.5 * theta[0]],
            Self::Exponential | Self::Pareto { .. } => vec![-theta[0]],
            Self::Gamma => vec![theta[0], -theta[1]],
            Self::Beta => theta.to_vec(),
            Self::Poisson => vec![theta[0].ln()],
            Self::Binomial { .. } => vec![logit(theta[0])],
            Self::NegativeBinomial { .. } => vec![(-theta[0]).ln_1p()],
        }
    }

    fn ln_normaliser(&self, theta: &[f64]) -> f64 {
        match *self {
            Self::Normal => -0.5 * (theta[0] / theta[1]).powi(2) - theta[1].ln(),
            Self::NormalMean { sd } => -0.5 * (theta[0] / sd).powi(2),
            Self::NormalPrecision { .. } => 0.5 * theta[0].ln(),
            Self::Exponential | Self::Pareto { .. } => theta[0].ln(),
            Self::Gamma => theta[0] * theta[1].ln() - ln_gamma(theta[0]),
            Self::Beta => -ln_beta(theta[0], theta[1]),
            Self::Poisson => -theta[0],
            Self::Binomial { trials } => trials * (-theta[0]).ln_1p(),
            Self::NegativeBinomial { failures } => failures * theta[0].ln(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dist::Family;

    #[test]
    fn the_totals_give_each_familys_likelihood() {
        let (counts, shares) = ([0.0, 3.0, 7.0], [0.2, 0.35, 0.9]);
        for (form, family, known, theta, values) in [
            (Standard::Normal, Family::Normal, None, &[0.4, 2.0][..], shares),
            (Standard::Exponential, Family::Exponential, None, &[1.7], shares),
            (Standard::Gamma, Family::Gamma, None, &[2.5, 3.0], shares),
            (Standard::Beta, Family::Beta, None, &[0.5, 3.0], shares),
            (Standard::Pareto { minimum: 0.1 }, Family::Pareto, Some(0.1), &[2.7], shares),
            (Standard::Poisson, Family::Poisson, None, &[2.2], counts),
            (Standard::Binomial { trials: 7.0 }, Family::Binomial, Some(7.0), &[0.3], counts),
            (
                Standard::NegativeBinomial { failures: 2.5 },
                Family::NegativeBinomial,
                Some(2.5),
                &[0.3],
                counts,
            ),
        ] {
            let arguments: Vec<f64> = known.into_iter().chain(theta.iter().copied()).collect();
            let direct: f64 = values.iter().map(|&x| family.ln_pdf(x, &arguments)).sum();
            assert!(
                (Totals::of(&form, values).ln_likelihood(&form, theta) - direct).abs() < 1e-12,
                "{form:?}"
            );
            assert_eq!(form.space().dimension(), theta.len());
        }
    }

    #[test]
    fn a_normal_may_have_either_parameter_known() {
        let direct = Family::Normal.ln_pdf(3.0, &[1.0, 0.5]);
        for (form, theta) in [
            (Standard::NormalMean { sd: 0.5 }, 1.0),
            (Standard::NormalPrecision { mean: 1.0 }, 4.0),
        ] {
            assert!(
                (Totals::of(&form, [3.0]).ln_likelihood(&form, &[theta]) - direct).abs() < 1e-13
            );
        }
    }
}
