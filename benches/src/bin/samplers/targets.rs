//! The densities that both samplers are given, each with one hand-written gradient.

use bayes_core::{
    random::{Stream, stream},
    simd,
    special::normal_cdf,
};
use rand::RngExt;
use rand_distr::{Exp1, Poisson, StandardNormal};

/// Takes the point, the gradient to fill and scratch space, and returns the log-density.
type Gradient = dyn Fn(&[f64], &mut [f64], &mut [f64]) -> f64 + Send + Sync;

/// Enough scratch space for any of the targets.
pub const SCRATCH: usize = 2 * ROWS;
const ROWS: usize = 1000;

pub struct Job {
    pub name: &'static str,
    pub dimension: usize,
    pub gradient: Box<Gradient>,
    /// Each coordinate's mean and variance, where they are known exactly.
    pub moments: Option<Vec<[f64; 2]>>,
}

pub fn main_jobs() -> Vec<Job> {
    let normals = [normal("normal-10", 10), normal("normal-100", 100), correlated()];
    normals
        .into_iter()
        .chain([eight_schools(), logistic(), hierarchical(), weibull(), unfolding()])
        .collect()
}

pub fn hard_jobs() -> Vec<Job> {
    vec![student(), banana(), volatility()]
}

impl Job {
    fn new(
        name: &'static str,
        dimension: usize,
        gradient: impl Fn(&[f64], &mut [f64], &mut [f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { name, dimension, gradient: Box::new(gradient), moments: None }
    }

    fn with_moments(self, moments: impl Fn(usize) -> [f64; 2]) -> Self {
        Self { moments: Some((0..self.dimension).map(moments).collect()), ..self }
    }
}

fn noise(rng: &mut Stream) -> f64 {
    rng.sample(StandardNormal)
}

fn add_scaled(y: &mut [f64], a: f64, x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += a * x);
}

fn normal(name: &'static str, dimension: usize) -> Job {
    let job = Job::new(name, dimension, |x, gradient, _| {
        gradient.iter_mut().zip(x).for_each(|(gradient, x)| *gradient = -x);
        -0.5 * simd::dot(x, x)
    });
    job.with_moments(|_| [0.0, 1.0])
}

/// Covariance sᵢ·sⱼ·0.9^|i−j|, whose inverse is tridiagonal.
fn correlated() -> Job {
    const LEN: usize = 50;
    let scale = |i: usize| 0.1 * 100_f64.powf(i as f64 / (LEN - 1) as f64);
    let inverse: Vec<f64> = (0..LEN).map(|i| scale(i).recip()).collect();
    let job = Job::new("correlated-50", LEN, move |x, gradient, z| {
        (z[0], z[LEN + 1]) = (0.9 * x[0] * inverse[0], 0.9 * x[LEN - 1] * inverse[LEN - 1]);
        (0..LEN).for_each(|i| z[i + 1] = x[i] * inverse[i]);
        for i in 0..LEN {
            gradient[i] = (0.9 * (z[i] + z[i + 2]) - 1.81 * z[i + 1]) * inverse[i] * (1.0 / 0.19);
        }
        0.5 * simd::dot(x, gradient)
    });
    job.with_moments(|i| [0.0, scale(i).powi(2)])
}

/// Non-centred, in μ, ln τ and the eight standardised effects. The data are Rubin's (1981).
fn eight_schools() -> Job {
    const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let weights = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0_f64].map(|error| error.powi(-2));
    Job::new("eight-schools", 10, move |x, gradient, _| {
        let (mean, tau) = (x[0], x[1].exp());
        let cauchy = 1.0 + tau * tau / 25.0;
        let mut value = x[1] - cauchy.ln() - mean * mean / 50.0;
        (gradient[0], gradient[1]) = (-mean / 25.0, 2.0 / cauchy - 1.0);
        for (i, &z) in x[2..].iter().enumerate() {
            let residual = EFFECTS[i] - mean - tau * z;
            let pull = residual * weights[i];
            value -= 0.5 * (z * z + residual * pull);
            gradient[0] += pull;
            gradient[1] += pull * tau * z;
            gradient[2 + i] = pull * tau - z;
        }
        value
    })
}

/// 25 predictors, of which every pair has correlation 0.9.
fn logistic() -> Job {
    let mut rng = stream(1, 0);
    let shared: Vec<f64> = (0..ROWS).map(|_| 0.9_f64.sqrt() * noise(&mut rng)).collect();
    let mut column = |_| shared.iter().map(|s| s + 0.1_f64.sqrt() * noise(&mut rng)).collect();
    let columns: Vec<Vec<f64>> = (0..25).map(&mut column).collect();
    let mut truth = vec![0.0; ROWS];
    columns.iter().for_each(|column| add_scaled(&mut truth, 0.3 * noise(&mut rng), column));
    let outcome = |eta: &f64| f64::from(rng.random::<f64>() * (1.0 + (-eta).exp()) < 1.0);
    let outcomes: Vec<f64> = truth.iter().map(outcome).collect();
    Job::new("logistic", 25, move |x, gradient, scratch| {
        let (eta, odds) = scratch.split_at_mut(ROWS);
        eta.fill(0.0);
        columns.iter().zip(x).for_each(|(column, &x)| add_scaled(eta, x, column));
        odds.iter_mut().zip(&*eta).for_each(|(odds, eta)| *odds = -eta.abs());
        simd::exp(odds);
        let mut value = -simd::dot(x, x) / 12.5;
        for ((eta, odds), y) in eta.iter_mut().zip(&mut *odds).zip(&outcomes) {
            value += y * *eta - eta.max(0.0);
            *eta = y - if *eta > 0.0 { 1.0 } else { *odds } / (1.0 + *odds);
            *odds += 1.0;
        }
        (0..25).for_each(|i| gradient[i] = simd::dot(&columns[i], eta) - x[i] / 6.25);
        value - simd::sum_ln(odds)
    })
}

/// 50 groups of 20, centred, in μ, ln τ, ln σ and the groups' means. Priors are flat in μ, τ and ln σ.
fn hierarchical() -> Job {
    let (mut rng, mut within) = (stream(2, 0), 0.0);
    let group = |_| {
        let centre = 10.0 + 2.0 * noise(&mut rng);
        let values: Vec<f64> = (0..20).map(|_| centre + 3.0 * noise(&mut rng)).collect();
        let mean = simd::sum(&values) / 20.0;
        within += values.iter().map(|value| (value - mean).powi(2)).sum::<f64>();
        mean
    };
    let means: Vec<f64> = (0..50).map(group).collect();
    Job::new("hierarchical", 53, move |x, gradient, scratch| {
        let (between, inside) = ((-2.0 * x[1]).exp(), (-2.0 * x[2]).exp());
        let (spread, misses) = scratch[..100].split_at_mut(50);
        for i in 0..50 {
            (spread[i], misses[i]) = (x[3 + i] - x[0], means[i] - x[3 + i]);
            gradient[3 + i] = 20.0 * inside * misses[i] - between * spread[i];
        }
        let upper = between * simd::dot(spread, spread);
        let lower = inside * (within + 20.0 * simd::dot(misses, misses));
        gradient[..3].copy_from_slice(&[between * simd::sum(spread), upper - 49.0, lower - 1000.0]);
        -49.0 * x[1] - 1000.0 * x[2] - 0.5 * (upper + lower)
    })
}

/// In the logarithms of the shape and the scale, with a prior that is flat in both.
fn weibull() -> Job {
    let mut rng = stream(3, 0);
    let logs: Vec<f64> = (0..ROWS).map(|_| 1.0 + rng.sample::<f64, _>(Exp1).ln() / 1.5).collect();
    let (count, total) = (ROWS as f64, simd::sum(&logs));
    Job::new("weibull", 2, move |x, gradient, scratch| {
        let (shape, (z, powers)) = (x[0].exp(), scratch.split_at_mut(ROWS));
        z.iter_mut().zip(&logs).for_each(|(z, log)| *z = shape * (log - x[1]));
        powers.copy_from_slice(z);
        simd::exp(powers);
        let (sum, hazard) = (shape * (total - count * x[1]), simd::sum(powers));
        (gradient[0], gradient[1]) = (count + sum - simd::dot(z, powers), shape * (hazard - count));
        count * x[0] + sum - hazard
    })
}

/// A falling spectrum of 30 bins, seen in 40 with a resolution of 0.6 true bins; prior t^−½, in ln t.
fn unfolding() -> Job {
    let smear = |bin: u32| -> Vec<f64> {
        let below = |edge: u32| normal_cdf((0.75 * f64::from(edge) - f64::from(bin) - 0.5) / 0.6);
        (0..40).map(|seen| below(seen + 1) - below(seen)).collect()
    };
    let response: Vec<Vec<f64>> = (0..30).map(smear).collect();
    let (mut rng, mut expected) = (stream(4, 0), vec![0.0; 40]);
    for (bin, column) in response.iter().enumerate() {
        add_scaled(&mut expected, 2000.0 * (-0.15 * bin as f64).exp(), column);
    }
    let count = |&mean: &f64| rng.sample(Poisson::new(mean).expect("the mean is positive"));
    let counts: Vec<f64> = expected.iter().map(count).collect();
    Job::new("unfolding", 30, move |x, gradient, scratch| {
        let (means, pulls) = scratch[..80].split_at_mut(40);
        gradient.copy_from_slice(x);
        simd::exp(gradient);
        means.fill(0.0);
        response
            .iter()
            .zip(&*gradient)
            .for_each(|(column, &truth)| add_scaled(means, truth, column));
        (0..40).for_each(|i| pulls[i] = counts[i] / means[i] - 1.0);
        (0..30).for_each(|i| gradient[i] = gradient[i] * simd::dot(&response[i], pulls) + 0.5);
        let total = simd::sum(means);
        simd::ln(means);
        simd::dot(&counts, means) - total + 0.5 * simd::sum(x)
    })
}

/// The multivariate t with 5 degrees of freedom.
fn student() -> Job {
    let job = Job::new("student-20", 20, |x, gradient, _| {
        let base = 5.0 + simd::dot(x, x);
        let slope = -25.0 / base;
        gradient.iter_mut().zip(x).for_each(|(gradient, x)| *gradient = slope * x);
        -12.5 * base.ln()
    });
    job.with_moments(|_| [0.0, 5.0 / 3.0])
}

/// Rosenbrock's ridge: x ~ N(1, 1) and y ~ N(x², ½²).
fn banana() -> Job {
    let job = Job::new("banana", 2, |x, gradient, _| {
        let (along, across) = (x[0] - 1.0, x[1] - x[0] * x[0]);
        (gradient[0], gradient[1]) = (8.0 * x[0] * across - along, -4.0 * across);
        -0.5 * along * along - 2.0 * across * across
    });
    job.with_moments(|i| [[1.0, 1.0], [2.0, 6.25]][i])
}

/// Stochastic volatility, non-centred as in Stan's guide, in μ, atanh φ, ln σ and 500 innovations.
/// The priors are N(0, 5²), (φ + 1)/2 ~ Beta(20, 1.5) and half-N(0, 1).
fn volatility() -> Job {
    const LEN: usize = 500;
    let (mut rng, mut state) = (stream(5, 0), 0.0);
    let squared_return = |_| {
        state = 0.95 * state + 0.25 * noise(&mut rng);
        (state - 1.0_f64).exp() * noise(&mut rng).powi(2)
    };
    let squares: Vec<f64> = (0..LEN).map(squared_return).collect();
    Job::new("volatility", 3 + LEN, move |x, gradient, scratch| {
        let (mean, phi, sigma, z) = (x[0], x[1].tanh(), x[2].exp(), &x[3..]);
        let (stretch, (states, ratios)) = (x[1].cosh(), scratch[..2 * LEN].split_at_mut(LEN));
        states[0] = sigma * z[0] * stretch;
        (1..LEN).for_each(|t| states[t] = phi * states[t - 1] + sigma * z[t]);
        (0..LEN).for_each(|t| ratios[t] = -mean - states[t]);
        let mut value = 0.5 * (simd::sum(ratios) - simd::dot(z, z));
        simd::exp(ratios);
        value -= 0.5 * simd::dot(ratios, &squares);
        (0..LEN).for_each(|t| ratios[t] = 0.5 * (ratios[t] * squares[t] - 1.0));
        let (mut adjoint, mut by_phi) = (0.0, 0.0);
        for t in (0..LEN).rev() {
            by_phi += adjoint * states[t];
            adjoint = phi * adjoint + ratios[t];
            gradient[3 + t] = sigma * adjoint - z[t];
        }
        gradient[3] = sigma * stretch * adjoint - z[0];
        gradient[0] = simd::sum(ratios) - mean / 25.0;
        gradient[1] = by_phi * (1.0 - phi * phi) + adjoint * states[0] * phi + 18.5 - 21.5 * phi;
        gradient[2] = simd::dot(ratios, states) + 1.0 - sigma * sigma;
        value + 18.5 * x[1] - 21.5 * stretch.ln() - mean * mean / 50.0 + x[2] - 0.5 * sigma * sigma
    })
}
