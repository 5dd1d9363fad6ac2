//! Choosing the length of Hamiltonian trajectories, and judging them against NUTS.
//!
//! Every point of a trial trajectory shows how far a transition of that length would have moved
//! each coordinate, and its distance from the centre. The second matters: a kernel that flips x to
//! −x looks perfect on the first. The mean squared jumps give lag-one autocorrelations, and those
//! the cost of an effective draw.

use bayes_core::simd::dispatch;

use crate::vector::add_scaled;

/// What a draw costs besides its evaluations of the gradient, counted in such evaluations.
const OVERHEAD: f64 = 0.5;

/// Sums of squared jumps: for each length, those of the coordinates and then of their distances.
#[derive(Debug, Clone, Default)]
pub(super) struct Jumps {
    centre: Vec<f64>,
    sums: Vec<f64>,
    pub trajectories: usize,
    /// The weighted sums of x − centre, of its size and of its square, for each coordinate.
    moments: [Vec<f64>; 3],
    weight: f64,
}

/// A range of lengths, with its autocorrelation time and the cost of an effective draw.
#[derive(Debug, Clone, Copy)]
pub(super) struct Choice {
    pub shortest: usize,
    pub longest: usize,
    pub time: f64,
    pub cost: f64,
}

impl Jumps {
    pub fn new(centre: Vec<f64>, lengths: usize) -> Self {
        let zeros = vec![0.0; centre.len()];
        let moments = [zeros.clone(), zeros.clone(), zeros];
        Self { sums: vec![0.0; 2 * centre.len() * lengths], centre, moments, ..Self::default() }
    }

    pub fn lengths(&self) -> usize {
        self.sums.len() / (2 * self.centre.len())
    }

    /// Counts a move of `index + 1` steps that has this chance of acceptance.
    pub fn add(&mut self, index: usize, from: &[f64], to: &[f64], acceptance: f64) {
        let len = self.centre.len();
        let (plain, folded) = self.sums[2 * len * index..][..2 * len].split_at_mut(len);
        let [first, size, second] = self.moments.each_mut().map(|sums| &mut sums[..len]);
        let (from, to, centre) = (&from[..len], &to[..len], &self.centre[..len]);
        dispatch(
            #[inline(always)]
            || {
                for i in 0..len {
                    let (a, b) = (from[i] - centre[i], to[i] - centre[i]);
                    plain[i] += acceptance * (b - a) * (b - a);
                    folded[i] += acceptance * (b.abs() - a.abs()) * (b.abs() - a.abs());
                    first[i] += acceptance * b;
                    size[i] += acceptance * b.abs();
                    second[i] += acceptance * b * b;
                }
            },
        );
        self.weight += acceptance;
    }

    pub fn merge(&mut self, other: &Self) {
        add_scaled(&mut self.sums, 1.0, &other.sums);
        self.moments.iter_mut().zip(&other.moments).for_each(|(a, b)| add_scaled(a, 1.0, b));
        self.trajectories += other.trajectories;
        self.weight += other.weight;
    }

    /// The cheapest range of lengths. `quarter` steps carry a normal target to an independent point.
    pub fn best(&self, quarter: usize) -> Choice {
        let (width, variances) = (2 * self.centre.len(), self.variances());
        let mut running = vec![0.0; width];
        running.extend_from_slice(&self.sums);
        (width..running.len()).for_each(|at| running[at] += running[at - width]);
        let choice = |shortest: usize, longest: usize| {
            let count = ((longest - shortest + 1) * self.trajectories) as f64;
            let ends = running[longest * width..].iter().zip(&running[(shortest - 1) * width..]);
            let time = autocorrelation_time(ends.map(|(a, b)| (a - b) / count), &variances);
            Choice { shortest, longest, time, cost: cost(time, 0.5 * (shortest + longest) as f64) }
        };
        let grid = std::iter::successors(Some(1), |&n| Some(n + 1 + n / 6));
        let choices = grid.take_while(|&longest| longest <= self.lengths()).map(|longest| {
            // Beyond a quarter turn, a fixed length would bring some direction back to its start.
            let shortest =
                if longest <= quarter { longest - longest / 4 } else { longest.div_ceil(3) };
            choice(shortest, longest)
        });
        choices.min_by(|a, b| a.cost.total_cmp(&b.cost)).expect("there is a length")
    }

    /// The cost of an effective draw in `chains` of another kernel, which took `evaluations` a draw.
    pub fn cost_of(&self, chains: &[Vec<f64>], evaluations: f64) -> f64 {
        let (len, mut other) = (self.centre.len(), Self::new(self.centre.clone(), 1));
        for chain in chains {
            let draws = chain.chunks_exact(len);
            draws.clone().zip(draws.skip(1)).for_each(|(from, to)| other.add(0, from, to, 1.0));
        }
        let jumps = other.sums.iter().map(|sum| sum / other.weight);
        cost(autocorrelation_time(jumps, &other.variances()), evaluations)
    }

    fn variances(&self) -> Vec<f64> {
        let [first, size, second] = &self.moments;
        let pairs = first.iter().chain(size).zip(second.iter().cycle());
        pairs.map(|(sum, squares)| (squares - sum * sum / self.weight) / self.weight).collect()
    }
}

/// The lag-one `time` counts twice, because a chain that is slow in the bulk is slower still in the
/// tails, which a short trial does not see.
fn cost(time: f64, evaluations: f64) -> f64 {
    time * time * (evaluations + OVERHEAD)
}

/// A soft maximum, which forgives noise, of (1 + ρ)/(1 − ρ) over the quantities.
fn autocorrelation_time(jumps: impl Iterator<Item = f64>, variances: &[f64]) -> f64 {
    let times = jumps.zip(variances).map(|(jump, variance)| (4.0 * variance / jump - 1.0).max(1.0));
    let time = crate::vector::mean(times.map(|time| time.powi(16))).powf(1.0 / 16.0);
    if variances.iter().all(|&variance| variance > 0.0) { time } else { f64::INFINITY }
}
