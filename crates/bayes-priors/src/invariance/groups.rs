//! The groups that occur most often.

use std::f64::consts::{PI, TAU};

use bayes_core::{Interval, Space, autodiff::Real};

use super::Group;

/// x → x + location, in this many dimensions.
#[derive(Debug, Clone, Copy)]
pub struct Translation(pub usize);

impl Group for Translation {
    fn coordinates(&self) -> Space {
        Space::new().vector("location", self.0, Interval::REAL)
    }

    fn identity(&self) -> Vec<f64> {
        vec![0.0; self.0]
    }

    fn compose<T: Real>(&self, g: &[T], h: &[T]) -> Vec<T> {
        g.iter().zip(h).map(|(&g, &h)| g + h).collect()
    }

    fn act<T: Real>(&self, g: &[f64], x: &[T]) -> Vec<T> {
        self.compose(&lifted(g), x)
    }
}

/// x → scale·x.
#[derive(Debug, Clone, Copy)]
pub struct Scaling;

impl Group for Scaling {
    fn coordinates(&self) -> Space {
        Space::new().positive("scale")
    }

    fn identity(&self) -> Vec<f64> {
        vec![1.0]
    }

    fn compose<T: Real>(&self, g: &[T], h: &[T]) -> Vec<T> {
        h.iter().map(|&h| g[0] * h).collect()
    }

    fn act<T: Real>(&self, g: &[f64], x: &[T]) -> Vec<T> {
        self.compose(&lifted(g), x)
    }
}

/// x → location + scale·x.
#[derive(Debug, Clone, Copy)]
pub struct Affine;

impl Group for Affine {
    fn coordinates(&self) -> Space {
        Space::new().real("location").positive("scale")
    }

    fn identity(&self) -> Vec<f64> {
        vec![0.0, 1.0]
    }

    fn compose<T: Real>(&self, g: &[T], h: &[T]) -> Vec<T> {
        vec![g[0] + g[1] * h[0], g[1] * h[1]]
    }

    fn act<T: Real>(&self, g: &[f64], x: &[T]) -> Vec<T> {
        x.iter().map(|&x| x * g[1] + g[0]).collect()
    }
}

/// Rotations of a plane by an angle from −π to π. They act on a point (x, y), or on its azimuth.
#[derive(Debug, Clone, Copy)]
pub struct PlaneRotation;

impl Group for PlaneRotation {
    fn coordinates(&self) -> Space {
        Space::new().bounded("angle", -PI, PI)
    }

    fn identity(&self) -> Vec<f64> {
        vec![0.0]
    }

    fn compose<T: Real>(&self, g: &[T], h: &[T]) -> Vec<T> {
        let sum = g[0] + h[0];
        vec![sum - TAU * (sum.value() / TAU).round()]
    }

    fn act<T: Real>(&self, g: &[f64], point: &[T]) -> Vec<T> {
        let (sin, cos) = g[0].sin_cos();
        match *point {
            [x, y] => vec![x * cos - y * sin, x * sin + y * cos],
            _ => self.compose(&lifted(g), point),
        }
    }

    fn is_compact(&self) -> bool {
        true
    }
}

/// Rotations of space, by their Gibbs vector: the axis times the tangent of half the angle.
#[derive(Debug, Clone, Copy)]
pub struct Rotation;

impl Group for Rotation {
    fn coordinates(&self) -> Space {
        Space::new().vector("gibbs", 3, Interval::REAL)
    }

    fn identity(&self) -> Vec<f64> {
        vec![0.0; 3]
    }

    fn compose<T: Real>(&self, g: &[T], h: &[T]) -> Vec<T> {
        let (cross, divisor) = (cross(g, h), -dot(g, h) + 1.0);
        (0..3).map(|i| (g[i] + h[i] + cross[i]) / divisor).collect()
    }

    fn act<T: Real>(&self, g: &[f64], x: &[T]) -> Vec<T> {
        if x.len() != 3 {
            return Vec::new();
        }
        let (factor, g) = (2.0 / (1.0 + dot(g, g)), lifted(g));
        let once = cross(&g, x);
        let twice = cross(&g, &once);
        (0..3).map(|i| x[i] + (once[i] + twice[i]) * factor).collect()
    }

    fn is_compact(&self) -> bool {
        true
    }
}

/// x → Tx, for triangular matrices T with a positive diagonal, whose entries are listed row by row.
/// They act on the Cholesky factor of a covariance.
#[derive(Debug, Clone)]
pub struct Triangular {
    /// The row and the column of each coordinate.
    entries: Vec<(usize, usize)>,
}

impl Triangular {
    /// Returns the lower-triangular matrices of this size.
    pub fn lower(size: usize) -> Self {
        Self { entries: (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))).collect() }
    }

    /// Returns the upper-triangular matrices of this size.
    pub fn upper(size: usize) -> Self {
        Self { entries: (0..size).flat_map(|i| (i..size).map(move |j| (i, j))).collect() }
    }

    /// Returns row `i` of `matrix` times a vector, given by its `element`s.
    fn row_times<T: Real>(&self, matrix: &[T], i: usize, element: impl Fn(usize) -> T) -> T {
        let row = self.entries.iter().zip(matrix).filter(|(entry, _)| entry.0 == i);
        row.map(|(entry, &value)| value * element(entry.1)).sum()
    }
}

impl Group for Triangular {
    fn coordinates(&self) -> Space {
        self.entries.iter().fold(Space::new(), |space, &(i, j)| {
            let name = format!("t[{},{}]", i + 1, j + 1);
            if i == j { space.positive(name) } else { space.real(name) }
        })
    }

    fn identity(&self) -> Vec<f64> {
        self.entries.iter().map(|(i, j)| f64::from(i == j)).collect()
    }

    fn compose<T: Real>(&self, g: &[T], h: &[T]) -> Vec<T> {
        let of_h = |entry| {
            self.entries.iter().position(|&known| known == entry).map_or(0.0.into(), |at| h[at])
        };
        self.entries.iter().map(|&(i, j)| self.row_times(g, i, |k| of_h((k, j)))).collect()
    }

    fn act<T: Real>(&self, g: &[f64], x: &[T]) -> Vec<T> {
        if self.entries.last().is_none_or(|last| last.0 + 1 != x.len()) {
            return Vec::new();
        }
        (0..x.len()).map(|i| self.row_times(&lifted(g), i, |k| x[k])).collect()
    }
}

fn lifted<T: Real>(values: &[f64]) -> Vec<T> {
    values.iter().map(|&value| value.into()).collect()
}

fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).map(|(&a, &b)| a * b).sum()
}

fn cross<T: Real>(a: &[T], b: &[T]) -> [T; 3] {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}
