//! The correlation of a bivariate normal population. Start at [`Correlation`].
//!
//! The work is in ζ = atanh ρ, which keeps the digits of a correlation near ±1. With the means
//! integrated out, write the two standard deviations as `√(Sₓₓ/((1 − ρ²)·R·e^w))` and the same with
//! `Sᵧᵧ` and `−w`. Then `R ~ Gamma(n − 1, cosh w − ρr)`, and `p(w | ρ) ∝ (cosh w − ρr)^(1 − n)`.

use std::sync::Arc;

use bayes_core::{
    Affine, Method, Posterior, PriorLabel, Shape, Univariate,
    quadrature::Tabulated,
    random::Stream,
    require,
    sufficient::{CoMoments, Moments},
};
use rand::RngExt;

use super::{inner, needs, no_spread, normal::root_mean_square, outer};
use crate::{
    Error, PriorChoice, draw,
    numerics::{Map, Mapped, ln_cosh},
};

/// Pairs from a bivariate normal population, with all five parameters unknown (Bayarri 1981).
///
/// ```text
/// π ∝ 1/(σₓσᵧ(1 − ρ²))    p(ρ | r) ∝ (1 − ρ²)^((n−3)/2) (1 − ρr)^(3/2−n) ₂F₁(½, ½; n − ½; (1 + ρr)/2)
/// ```
///
/// ```
/// use bayes_models::samples::Correlation;
///
/// let pairs = [(1.0, 2.1), (2.0, 1.4), (3.0, 3.9), (4.0, 3.2), (5.0, 5.5)];
/// let posterior = Correlation::new(pairs.into_iter().collect()).posterior()?;
/// assert!(posterior.marginal("correlation")?.sf(0.0) > 0.95);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Correlation {
    pairs: CoMoments,
    prior: PriorChoice,
    predict: bool,
}

impl Correlation {
    /// Describes a sample of pairs `(x, y)`.
    pub fn new(pairs: CoMoments) -> Self {
        Self { pairs, prior: PriorChoice::Reference, predict: false }
    }

    /// Sets the prior: reference, the default, which is also a matching one.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Adds the quantities `next[x]` and `next[y]`: one more pair. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Returns the posterior of `correlation`. Its replicates are of `y`.
    ///
    /// # Errors
    ///
    /// [`Error::Improper`] for fewer than three pairs, or pairs on a straight line; [`Error::Core`]
    /// for a value that is not finite; [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        if !matches!(self.prior, PriorChoice::Reference | PriorChoice::Matching) {
            return Err(self.prior.unknown("a correlation", "reference, matching"));
        }
        let scatter = Scatter::of(&self.pairs)?;
        let correlation = Arc::new(scatter.correlation()?);
        let label = PriorLabel::improper(self.prior.name(), "1/(sd_x·sd_y·(1 − correlation²))");
        let label = label.citing("Bayarri (1981)").with_curve(|rho| -(-rho * rho).ln_1p());
        let mut posterior = Posterior::new(Method::Quadrature, label)
            .with("correlation", correlation.as_ref().clone());
        if self.predict {
            let (next, correlation) = (scatter.next()?, correlation.clone());
            for (name, values) in ["next[x]", "next[y]"].into_iter().zip(&scatter.sides) {
                let scale = root_mean_square(values, scatter.n / (scatter.n + 1.0));
                posterior = posterior.with(name, Affine::new(next.clone(), values.mean(), scale)?);
            }
            posterior = posterior.with_joint(move |rng, values| {
                let zeta = correlation.inner.draw(rng);
                let (sds, x) = (scatter.draw_sds(zeta, rng), draw::standard_normal(rng));
                let deviates = [x, draw::normal(x * zeta.tanh(), zeta.cosh().recip(), rng)];
                let next = |i: usize| {
                    scatter.sides[i].mean()
                        + sds[i] * deviates[i] * (1.0 + scatter.n.recip()).sqrt()
                };
                values.copy_from_slice(&[zeta.tanh(), next(0), next(1)]);
            });
        }
        let y = scatter.sides[1];
        Ok(posterior.with_replicates(y, move |rng, _, emit| {
            let sd = scatter.draw_sds(correlation.inner.draw(rng), rng)[1];
            let mean = draw::normal(y.mean(), sd / scatter.n.sqrt(), rng);
            (0..y.count()).for_each(|_| emit(draw::normal(mean, sd, rng)));
        }))
    }
}

/// A sample whose posterior is proper.
#[derive(Clone, Copy)]
struct Scatter {
    sides: [Moments; 2],
    n: f64,
    /// The atanh of the sample's correlation.
    z: f64,
}

impl Scatter {
    fn of(pairs: &CoMoments) -> Result<Self, Error> {
        let (sides, n) = ([pairs.x(), pairs.y()], pairs.count() as f64);
        needs("a correlation", 3.0, "pairs", n)?;
        if let Some(i) = sides.iter().position(|side| side.min() == side.max()) {
            return Err(no_spread(["the values of x", "the values of y"][i]));
        }
        let r = require::finite("the sample's correlation", pairs.correlation())?;
        // Points on a line miss it by the rounding of the values themselves, and r has its own.
        let rounding = |side: &Moments| (f64::EPSILON * side.mean() / side.sd()).powi(2);
        if 1.0 - r.abs() < 1e-13 + sides.iter().map(rounding).sum::<f64>() {
            return Err(Error::Improper(
                "the points lie on a straight line, so the correlation is perfect".into(),
            ));
        }
        Ok(Self { sides, n, z: r.abs().atanh().copysign(r) })
    }

    /// Returns ln(1 − ρr).
    fn ln_gap(&self, zeta: f64) -> f64 {
        ln_cosh(zeta - self.z) - ln_cosh(zeta) - ln_cosh(self.z)
    }

    fn correlation(&self) -> Result<Mapped<Tabulated>, Error> {
        let (n, width) = (self.n, self.n.sqrt().recip());
        let zeta = outer(self.z, width).tabulate(|zeta| {
            // The hypergeometric function, as an integral over sinh(w/2) in units of its width.
            let half_gap = 0.5 * self.ln_gap(zeta).exp();
            let series = inner(0.0, width)
                .ln_inner(|s| (1.0 - n) * (s * s).ln_1p() - 0.5 * (half_gap * s * s).ln_1p());
            (1.5 - n) * ln_cosh(zeta - self.z) - 0.5 * ln_cosh(zeta) + series
        })?;
        let nodes = zeta.nodes();
        // ρ − r, with no cancellation.
        let excess = |zeta: f64| (zeta - self.z).tanh() * self.ln_gap(zeta).exp();
        let shift: f64 = nodes.iter().map(|node| node.weight * excess(node.x)).sum();
        let variance: f64 =
            nodes.iter().map(|node| node.weight * (excess(node.x) - shift).powi(2)).sum();
        Ok(Mapped {
            mean: Some(self.z.tanh() + shift),
            sd: Some(variance.sqrt()),
            ..Mapped::table(zeta, Map::Tanh)
        })
    }

    /// The distribution of `(next − x̄)/√(Sₓₓ·(1 + 1/n))`, which is the same for `y`. The integrals over
    /// `R` and `w` have closed forms.
    fn next(&self) -> Result<Mapped<Tabulated>, Error> {
        let (n, width) = (self.n, self.n.sqrt().recip());
        let table = outer(0.0, width).tabulate(|t| {
            let stretch = t.hypot(1.0);
            let rest = inner(self.z, width).near(0.0, width / stretch).ln_inner(|y| {
                (1.0 - n) * ln_cosh(y - self.z) - (stretch * y.sinh()).hypot(1.0).ln()
            });
            rest + 0.5 * (1.0 - n) * (t * t).ln_1p()
        })?;
        let sd = table.sd().filter(|_| n > 3.0);
        Ok(Mapped { inner: table, map: Map::Same, shape: Shape::Peak(0.0), mean: Some(0.0), sd })
    }

    fn draw_sds(&self, zeta: f64, rng: &mut Stream) -> [f64; 2] {
        /// Over half of the proposals pass, so the chance that all of these fail is no double's concern.
        const PROPOSALS: usize = 1100;
        let gap = self.ln_gap(zeta).exp();
        // s = sinh(w/2) has Student's density times 1/√(1 + s²).
        let propose = |_| {
            let s = draw::normal(0.0, (0.25 * gap / draw::gamma(self.n - 1.5, rng)).sqrt(), rng);
            (rng.random::<f64>() * s.hypot(1.0) < 1.0).then_some(s)
        };
        let s = (0..PROPOSALS).find_map(propose).unwrap_or(f64::NAN);
        let common = zeta.cosh() * ((gap + 2.0 * s * s) / draw::gamma(self.n - 1.0, rng)).sqrt();
        [(0, -1.0), (1, 1.0)].map(|(i, sign)| {
            root_mean_square(&self.sides[i], 1.0) * common * (sign * s.asinh()).exp()
        })
    }
}
