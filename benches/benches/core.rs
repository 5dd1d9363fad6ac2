//! The core's inner loops, for following one change: `cargo bench -p benches`.

use std::hint::black_box;

use bayes_core::{
    Interval, Level, Marginal, Univariate,
    dist::{Beta, Gamma},
    quadrature::Quadrature,
    sufficient::Moments,
};
use criterion::{Criterion, criterion_group, criterion_main};

fn distributions(criterion: &mut Criterion) {
    let level = Level::new(0.95).unwrap();
    for (a, b) in [(3.5, 4.5), (97.5, 19.5), (3e5, 7e5)] {
        let (beta, mut group) =
            (Beta::new(a, b).unwrap(), criterion.benchmark_group(format!("beta({a}, {b})")));
        let (x, marginal) = (beta.quantile(0.025), Marginal::new(beta));
        group.bench_function("cdf", |bench| bench.iter(|| beta.cdf(black_box(x))));
        group.bench_function("quantile", |bench| bench.iter(|| beta.quantile(black_box(0.025))));
        group.bench_function("hpd", |bench| bench.iter(|| marginal.hpd(black_box(level))));
    }
}

fn integrals(criterion: &mut Criterion) {
    let gamma = Gamma::new(9.5, 1.0).unwrap();
    let (blind, hinted) = (Quadrature::over(Interval::POSITIVE), Quadrature::like(&gamma));
    let ln_f = |x| gamma.ln_pdf(x);
    criterion
        .bench_function("integral without a hint", |bench| bench.iter(|| blind.ln_integral(ln_f)));
    criterion
        .bench_function("integral with a hint", |bench| bench.iter(|| hinted.ln_integral(ln_f)));
    let levels = [Level::new(0.95).unwrap()];
    criterion.bench_function("table and summary", |bench| {
        bench.iter(|| Marginal::new(hinted.tabulate(ln_f).unwrap()).summary(&levels));
    });
}

fn sufficient_statistics(criterion: &mut Criterion) {
    let values: Vec<f64> = (0..10_000).map(|i| f64::from(i).sin()).collect();
    criterion.bench_function("moments of 10,000 values", |bench| {
        bench.iter(|| black_box(&values).iter().copied().collect::<Moments>());
    });
}

criterion_group!(benches, distributions, integrals, sufficient_statistics);
criterion_main!(benches);
