//! A Weibull population, with right-censored units (Sun 1997).
//!
//! Times are in units of the longest. With `n` failures and `W = Σ time^shape` over all the units,
//! `W/scale^shape ~ Gamma(n, 1)` given the shape.

use std::sync::Arc;

use bayes_core::{
    Affine, Interval, Method, Posterior, PriorLabel, Univariate,
    quadrature::{Quadrature, Tabulated},
    simd,
    special::{ln_ratio, softplus},
};
use rand::RngExt;
use rand_distr::Exp1;

use super::{Fit, gamma::ln_pdf_of_logarithm, inner, needs, outer};
use crate::{
    Error, PriorChoice, draw,
    numerics::{Map, Mapped, condense},
};

/// The posterior of the shape α, which is proportional to α^power · exp(α·Σ ln time)/Wⁿ.
struct Shapes {
    table: Tabulated,
    failures: f64,
    power: f64,
    /// Σ ln time, over the failures.
    ln_product: f64,
}

impl Shapes {
    fn new(ln_times: &[f64], failures: usize, power: f64) -> Result<Self, Error> {
        let (ln_product, failures) = (simd::sum(&ln_times[..failures]), failures as f64);
        // Each term of W is smooth in the logarithm of its distance below the longest time.
        let depths =
            condense::<12, 1, 1>(ln_times.iter().map(|ln_time| ([-ln_time], [1.0])), 0.125);
        let (depths, counts): (Vec<f64>, Vec<f64>) =
            depths.into_iter().map(|([depth], [count])| (depth, count)).unzip();
        let rough = -failures / ln_product;
        let table = Quadrature::over(Interval::POSITIVE)
            .near(rough, rough / failures.sqrt())
            .tabulate(|shape| {
                let mut powers: Vec<f64> = depths.iter().map(|depth| -shape * depth).collect();
                simd::exp(&mut powers);
                power * shape.ln() + shape * ln_product
                    - failures * simd::dot(&powers, &counts).ln()
            })?;
        Ok(Self { table, failures, power, ln_product })
    }

    /// Reads ln W back from the table, which saves a pass over the data.
    fn ln_total(&self, shape: f64) -> f64 {
        let height = self.table.ln_pdf(shape) + self.table.ln_integral();
        (self.power * shape.ln() + shape * self.ln_product - height) / self.failures
    }

    /// The distribution of a time X in which α·ln X − ln W has the log-density `ln_pdf`, which is
    /// about `width` wide and peaks near −ln n.
    fn time(
        &self,
        width: f64,
        ln_pdf: impl Fn(f64) -> f64,
    ) -> Result<Mapped<Tabulated>, bayes_core::Error> {
        let typical = self.table.quantile(0.5);
        let centre = (self.ln_total(typical) - self.failures.ln()) / typical;
        let table = outer(centre, width / typical).tabulate(|z| {
            inner(0.0, self.failures.sqrt().recip()).ln_inner(|v| {
                let shape = typical * v.exp();
                match self.table.ln_pdf(shape) {
                    height if height.is_finite() && shape > 0.0 => {
                        height + 2.0 * shape.ln() + ln_pdf(shape * z - self.ln_total(shape))
                    }
                    _ => f64::NEG_INFINITY,
                }
            })
        })?;
        Ok(Mapped::table(table, Map::Exp))
    }
}

pub(super) fn fit(fit: &Fit) -> Result<Posterior, Error> {
    let (formula, prior_power) = match fit.prior {
        PriorChoice::Reference | PriorChoice::Matching => ("1/(shape·scale)", -1.0),
        PriorChoice::Jeffreys => ("1/scale", 0.0),
        _ => return Err(fit.prior.unknown("a Weibull fit", "reference, jeffreys, matching")),
    };
    let (times, longest) = (&fit.sample.kept, fit.sample.moments.max());
    let n = times.failures.count as f64;
    needs("a Weibull fit", 1.0 - prior_power, "failures", n)?;
    if times.failures.kept.iter().all(|&time| time == longest) {
        let cause =
            "every failure is equal to the longest time; a Weibull fit needs one that is earlier";
        return Err(Error::Improper(cause.into()));
    }
    let watched =
        times.failures.kept.iter().chain(&times.survivors.kept).filter(|&&time| time > 0.0);
    let ln_times: Vec<f64> = watched.map(|&time| ln_ratio(time, longest)).collect();
    let shapes = Arc::new(Shapes::new(&ln_times, times.failures.count, n - 1.0 + prior_power)?);

    let scale = shapes.time(n.sqrt().recip(), |u| ln_pdf_of_logarithm(n, -u - n.ln()))?;
    let label = PriorLabel::improper(fit.prior.name(), formula).citing("Sun (1997)");
    let label = label.with_curve(move |shape| prior_power * shape.ln());
    let drawn = shapes.clone();
    let posterior = Posterior::new(Method::Quadrature, label)
        .with("shape", shapes.table.clone())
        .with_dependent("scale", Affine::new(scale, 0.0, longest)?, move |rng, given| {
            longest * ((drawn.ln_total(given[0]) - draw::gamma(n, rng).ln()) / given[0]).exp()
        });
    let next = || Affine::new(shapes.time(1.0, |u| u - (n + 1.0) * softplus(u))?, 0.0, longest);
    fit.finish(posterior, next, |rng, given| {
        given[1] * rng.sample::<f64, _>(Exp1).powf(given[0].recip())
    })
}
