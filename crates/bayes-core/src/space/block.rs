//! The map from free coordinates for each kind of constraint.

use crate::Interval;

/// Parameters that share a constraint.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Block {
    Range {
        range: Interval,
        len: usize,
    },
    /// Stick-breaking, shifted so that the origin is the centre.
    Simplex {
        len: usize,
    },
    /// θ = radius · tanh|u| · u/|u|, under which a density that is finite at the surface has
    /// exponential tails.
    Ball {
        len: usize,
        radius: f64,
    },
    /// The first value, then the logarithms of the gaps.
    Ordered {
        len: usize,
    },
}

impl Block {
    pub fn len(&self) -> usize {
        let (Self::Range { len, .. }
        | Self::Simplex { len }
        | Self::Ball { len, .. }
        | Self::Ordered { len }) = *self;
        len
    }

    pub fn free_len(&self) -> usize {
        self.len() - usize::from(matches!(self, Self::Simplex { .. }))
    }

    pub fn range(&self) -> Interval {
        match *self {
            Self::Range { range, .. } => range,
            Self::Simplex { .. } => Interval::UNIT,
            Self::Ball { radius, .. } => Interval::new(-radius, radius),
            Self::Ordered { .. } => Interval::REAL,
        }
    }

    pub fn constrain(&self, u: &[f64], theta: &mut [f64]) -> f64 {
        match *self {
            Self::Range { range, .. } => {
                theta.iter_mut().zip(u).for_each(|(theta, &u)| *theta = range.constrain(u));
                u.iter().map(|&u| range.ln_jacobian(u)).sum()
            }
            Self::Simplex { len } => {
                let (mut stick, mut ln_jacobian) = (1.0_f64, 0.0);
                for (i, &u) in u.iter().enumerate() {
                    let log_odds = u - centring(len, i);
                    ln_jacobian += stick.ln() + Interval::UNIT.ln_jacobian(log_odds);
                    theta[i] = stick * Interval::UNIT.constrain(log_odds);
                    stick *= Interval::UNIT.constrain(-log_odds);
                }
                theta[len - 1] = stick;
                ln_jacobian
            }
            Self::Ball { len, radius } => {
                let r = norm(u);
                let shrink = radius * r.tanh() / r;
                theta.iter_mut().zip(u).for_each(|(theta, u)| *theta = shrink * u);
                let radial = Interval::new(-radius, radius).ln_jacobian(2.0 * r) + 2.0_f64.ln();
                radial + (len - 1) as f64 * shrink.ln()
            }
            Self::Ordered { len } => {
                theta[0] = u[0];
                (1..len).for_each(|i| theta[i] = theta[i - 1] + u[i].exp());
                u[1..].iter().sum()
            }
        }
    }

    pub fn unconstrain(&self, theta: &[f64], u: &mut [f64]) {
        match *self {
            Self::Range { range, .. } => {
                u.iter_mut().zip(theta).for_each(|(u, &theta)| *u = range.unconstrain(theta));
            }
            Self::Simplex { len } => {
                let mut rest = theta[len - 1];
                for i in (0..len - 1).rev() {
                    u[i] = theta[i].ln() - rest.ln() + centring(len, i);
                    rest += theta[i];
                }
            }
            Self::Ball { radius, .. } => {
                let length = norm(theta);
                let stretch = (length / radius).atanh() / length;
                u.iter_mut().zip(theta).for_each(|(u, theta)| *u = stretch * theta);
            }
            Self::Ordered { len } => {
                u[0] = theta[0];
                (1..len).for_each(|i| u[i] = (theta[i] - theta[i - 1]).ln());
            }
        }
    }

    pub fn pull_back(&self, u: &[f64], theta: &[f64], gradient: &[f64], out: &mut [f64]) {
        match *self {
            Self::Range { range, .. } => {
                for ((out, &u), gradient) in out.iter_mut().zip(u).zip(gradient) {
                    let mapped = range.map(u);
                    *out = gradient * mapped.slope + mapped.bend;
                }
            }
            Self::Simplex { len } => {
                // The Jacobian is the product of all the parameters, which adds one to each θ·∂/∂θ.
                let pull = |i: usize| theta[i] * gradient[i] + 1.0;
                let mut later = pull(len - 1);
                for i in (0..len - 1).rev() {
                    let share = Interval::UNIT.constrain(u[i] - centring(len, i));
                    out[i] = (1.0 - share) * pull(i) - share * later;
                    later += pull(i);
                }
            }
            Self::Ball { len, radius } => {
                let r = norm(u);
                let tanh = r.tanh();
                let shrink = tanh / r;
                // (d shrink / dr) / r, by its series where the difference cancels.
                let change =
                    if r < 1e-4 { -2.0 / 3.0 } else { (1.0 - tanh * tanh - shrink) / (r * r) };
                let along: f64 = gradient.iter().zip(u).map(|(g, u)| g * u).sum();
                let radial = change * (radius * along + (len - 1) as f64 / shrink) - 2.0 * shrink;
                for ((out, u), gradient) in out.iter_mut().zip(u).zip(gradient) {
                    *out = radius * shrink * gradient + radial * u;
                }
            }
            Self::Ordered { len } => {
                let mut later = 0.0;
                for i in (1..len).rev() {
                    later += gradient[i];
                    out[i] = later * u[i].exp() + 1.0;
                }
                out[0] = later + gradient[0];
            }
        }
    }
}

/// Minus the log-odds at which break `i` leaves equal shares.
fn centring(len: usize, i: usize) -> f64 {
    ((len - 1 - i) as f64).ln()
}

/// The length of `x`, kept off zero so that ratios to it take their limits.
fn norm(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum::<f64>().sqrt().max(1e-150)
}
