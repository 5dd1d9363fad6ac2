//! The posterior by quadrature: given the scales every mean is normal, so each is a mixture over them.

use bayes_core::{
    Affine, Interval, Marginal, Method, Posterior, Univariate,
    quadrature::{Quadrature, Tabulated},
    simd,
};
use rayon::prelude::*;

use super::{
    grid::ScaleMarginals,
    hierarchy::{Gaussian, Hierarchy, Scales},
    quantities::{Draw, Quantities, Quantity},
};
use crate::Error;

/// A point of the rule over the scales.
#[derive(Clone, Copy)]
struct Point {
    scales: Scales,
    weight: f64,
    common: Gaussian,
}

pub(super) fn posterior(model: &Hierarchy, quantities: &Quantities) -> Result<Posterior, Error> {
    let scales = ScaleMarginals::new(model)?;
    let rule = scales.rule(model)?.into_iter();
    let points: Vec<Point> = rule
        .map(|(scales, weight)| Point { scales, weight, common: model.common_mean(scales) })
        .collect();
    let marginal = |&quantity: &Quantity| {
        let table = match (quantity, &scales.within) {
            (Quantity::Between, _) => scales.between.clone(),
            (Quantity::Within, Some(within)) => within.clone(),
            _ => mixture(model, &points, quantity)?,
        };
        let marginal =
            Marginal::new(Affine::new(table, quantities.origin(quantity), quantities.unit)?);
        Ok(marginal.with_moments(quantity.highest_moment(model)))
    };
    let marginals: Vec<Result<Marginal, Error>> =
        quantities.list.par_iter().map(marginal).collect();

    let mut posterior = Posterior::new(Method::Quadrature, model.priors.label.clone());
    for (name, marginal) in quantities.names.iter().zip(marginals) {
        posterior = posterior.with(name.clone(), marginal?);
    }
    let (model, quantities) = (model.clone(), quantities.clone());
    let over_within =
        scales.within.as_ref().map(|_| model.over_within().tolerance(1e-6).depth(30.0));
    Ok(posterior.with_joint(move |rng, values| {
        let between = scales.between.draw(rng);
        let within = over_within.as_ref().map_or(1.0, |over| {
            let given_between =
                over.tabulate(|within| model.ln_density(Scales { between, within }));
            given_between.map_or(f64::NAN, |within| within.draw(rng))
        });
        let mut draw = Draw::at(Scales { between, within });
        draw.draw_means(&model, rng);
        quantities.record(&draw, values);
    }))
}

fn conditional(model: &Hierarchy, point: &Point, quantity: Quantity) -> Gaussian {
    let (groups, Point { scales, common, .. }) = (&model.layout.groups, *point);
    match quantity {
        Quantity::Group(j) => scales.group_mean(groups[j], common),
        Quantity::Difference(j, k) => {
            let [first, second] =
                [j, k].map(|j| scales.group_mean(groups[j], Gaussian { variance: 0.0, ..common }));
            let pull = scales.shrinkage(groups[j]) - scales.shrinkage(groups[k]);
            Gaussian {
                mean: first.mean - second.mean,
                variance: first.variance + second.variance + pull * pull * common.variance,
            }
        }
        Quantity::Next => Gaussian { variance: common.variance + scales.between.powi(2), ..common },
        _ => common,
    }
}

fn mixture(model: &Hierarchy, points: &[Point], quantity: Quantity) -> Result<Tabulated, Error> {
    // Only the quantities that spread with `sd_between` need the far end of its tail.
    let least_weight =
        if matches!(quantity, Quantity::Mean | Quantity::Next) { 0.0 } else { 1e-16 };
    let (mut means, mut precisions, mut heights) = (Vec::new(), Vec::new(), Vec::new());
    let (mut heaviest, mut typical) = (0.0, Gaussian { mean: 0.0, variance: 1.0 });
    for point in points.iter().filter(|point| point.weight > least_weight) {
        let part = conditional(model, point, quantity);
        means.push(part.mean);
        precisions.push(-0.5 / part.variance);
        heights.push(point.weight / part.variance.sqrt());
        if point.weight > heaviest {
            (heaviest, typical) = (point.weight, part);
        }
    }
    let mut over = Quadrature::over(Interval::REAL).near(typical.mean, typical.variance.sqrt());
    over = match quantity {
        // As `sd_between` nears zero a difference gathers at zero, and a mean at the pooled one.
        Quantity::Difference(..) => over.kinks(&[0.0]),
        _ => over.near(means[0], (-2.0 * precisions[0]).sqrt().recip()),
    };
    let mut terms = vec![0.0; means.len()];
    Ok(over.tolerance(1e-7).depth(if least_weight > 0.0 { 32.0 } else { 60.0 }).tabulate(|x| {
        simd::dispatch(
            #[inline(always)]
            || {
                for ((term, mean), precision) in terms.iter_mut().zip(&means).zip(&precisions) {
                    *term = simd::scalar::exp(precision * (x - mean) * (x - mean));
                }
            },
        );
        simd::dot(&terms, &heights).ln()
    })?)
}
