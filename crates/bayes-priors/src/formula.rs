//! Writing a derived prior down, in closed form where it is a product of powers.

use bayes_core::Interval;

use crate::{
    Route,
    factor::Factor,
    geometry::{Geometry, with},
};

/// Returns the product of the factors, up to a constant, or nothing if there are none.
pub(crate) fn describe(geometry: &Geometry, route: Route, factors: &[Factor]) -> String {
    let names = geometry.space().names();
    let symbol = match route {
        Route::Fisher if geometry.derived.len() > 1 => "√det F",
        Route::Fisher => "√F",
        Route::Factorised | Route::Anchored => "√h",
        _ => "π",
    };
    let one = |factor: &Factor| {
        let closed = match factor.coordinates[..] {
            [j] if geometry.space().is_box() => powers(factor, j, geometry.ranges[j], &names[j]),
            _ => None,
        };
        closed.unwrap_or_else(|| {
            let arguments: Vec<&str> =
                factor.coordinates.iter().map(|&j| names[j].as_str()).collect();
            vec![format!("{symbol}({})", arguments.join(", "))]
        })
    };
    let parts: Vec<String> = factors.iter().flat_map(one).collect();
    if parts.is_empty() && !factors.is_empty() { "1".into() } else { parts.join(" · ") }
}

/// Recognises powers of the distances to the ends of `range`, in whole halves.
fn powers(factor: &Factor, j: usize, range: Interval, name: &str) -> Option<Vec<String>> {
    let Interval { low, high } = range;
    let sample = |u: f64| {
        let (exact, x) = (factor.exact(&with(factor.centre(), j, u)).ok()?, range.constrain(u));
        let ln_gap = |gap: f64| if gap.is_finite() { gap.ln() } else { 0.0 };
        Some([exact.value - range.ln_jacobian(u), ln_gap(x - low), ln_gap(high - x)])
    };
    let candidates = |end: f64| {
        if end.is_finite() { -16..=8 } else { 0..=0 }.map(|halves| 0.5 * f64::from(halves))
    };
    let mut fitting: Vec<_> =
        candidates(low).flat_map(|a| candidates(high).map(move |b| (a, b))).collect();
    let (centre, far) = (factor.centre()[j], if range == Interval::REAL { 1e4 } else { 9.0 });
    let base = sample(centre)?;
    // A sample is costly, and one usually rules every power out.
    let near = [-3.1, -1.3, 0.7, 3.3].into_iter().map(|offset| sample(centre + offset));
    let witness = factor.witness.as_ref().map(|witness| witness[j]).filter(|&u| u != centre);
    let further = [centre - far, centre + far].into_iter().chain(witness).filter_map(sample);
    for sample in near.chain(further.map(Some)) {
        let [value, below, above] = sample?;
        fitting.retain(|(a, b)| {
            (value - base[0] - a * (below - base[1]) - b * (above - base[2])).abs() < 1e-6
        });
        fitting.first()?;
    }
    let (a, b) = fitting[0];
    let from_low = match low {
        0.0 => name.into(),
        ..0.0 => format!("({name} + {})", -low),
        _ => format!("({name} - {low})"),
    };
    let raised = |(base, power): (String, f64)| match power {
        0.0 => None,
        1.0 => Some(base),
        -1.0 => Some(format!("1/{base}")),
        _ if power.fract() == 0.0 => Some(format!("{base}^({power})")),
        _ => Some(format!("{base}^({}/2)", 2.0 * power)),
    };
    Some(
        [(from_low, a), (format!("({high} - {name})"), b)].into_iter().filter_map(raised).collect(),
    )
}
