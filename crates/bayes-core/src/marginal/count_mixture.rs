//! A predicted count: its law averaged over a posterior.

use crate::{
    Error, Interval, Shape, Univariate,
    quadrature::Node,
    require,
    solve::{least_whole, least_whole_near},
};

/// A weighted mixture of distributions of a count, taken to have one mode.
#[derive(Debug, Clone)]
pub struct CountMixture<D> {
    parts: Vec<(f64, D)>,
}

impl<D: Univariate> CountMixture<D> {
    /// Averages the count's `law` at each node of a posterior.
    ///
    /// # Errors
    ///
    /// Those of `law`, and [`Error::Value`] unless the weights have a positive sum.
    pub fn over(nodes: &[Node], law: impl Fn(f64) -> Result<D, Error>) -> Result<Self, Error> {
        let total =
            require::positive("the total weight", nodes.iter().map(|node| node.weight).sum())?;
        let nodes = nodes.iter().filter(|node| node.weight > 1e-18 * total);
        Ok(Self {
            parts: nodes
                .map(|node| Ok((node.weight / total, law(node.x)?)))
                .collect::<Result<_, Error>>()?,
        })
    }

    fn average(&self, f: impl Fn(&D) -> f64) -> f64 {
        self.parts.iter().map(|(weight, part)| weight * f(part)).sum()
    }

    /// The least count that passes a test which holds beyond some point of the support.
    fn first_passing(&self, probability: f64, passes: impl Fn(f64) -> bool) -> f64 {
        if !(0.0..=1.0).contains(&probability) {
            return f64::NAN;
        }
        let support = self.support();
        least_whole_near(support, support.low, passes)
    }
}

impl<D: Univariate> Univariate for CountMixture<D> {
    fn support(&self) -> Interval {
        self.parts
            .iter()
            .map(|part| part.1.support())
            .fold(self.parts[0].1.support(), Interval::hull)
    }

    fn shape(&self) -> Shape {
        let bulk = Interval::new(self.quantile(1e-6), self.upper_quantile(1e-6));
        Shape::Discrete(least_whole(bulk, |x| self.pdf(x) >= self.pdf(x + 1.0)))
    }

    fn is_discrete(&self) -> bool {
        true
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        self.average(|part| part.pdf(x)).ln()
    }

    fn cdf(&self, x: f64) -> f64 {
        self.average(|part| part.cdf(x)).clamp(0.0, 1.0)
    }

    fn sf(&self, x: f64) -> f64 {
        self.average(|part| part.sf(x)).clamp(0.0, 1.0)
    }

    fn quantile(&self, p: f64) -> f64 {
        self.first_passing(p, |x| self.cdf(x) >= p)
    }

    fn upper_quantile(&self, tail: f64) -> f64 {
        self.first_passing(tail, |x| self.sf(x) <= tail)
    }

    fn mean(&self) -> Option<f64> {
        self.parts.iter().map(|(weight, part)| Some(weight * part.mean()?)).sum()
    }

    fn sd(&self) -> Option<f64> {
        let mean = self.mean()?;
        let spread = |(weight, part): &(f64, D)| {
            Some(weight * (part.sd()?.powi(2) + (part.mean()? - mean).powi(2)))
        };
        self.parts.iter().map(spread).sum::<Option<f64>>().map(f64::sqrt)
    }
}
