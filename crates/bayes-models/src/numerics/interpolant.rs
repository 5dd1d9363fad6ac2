//! A costly smooth function, tabulated where it is asked for.

use std::{array::from_fn, f64::consts::PI, sync::LazyLock, sync::OnceLock};

const DEGREE: usize = 12;
const PANEL_WIDTH: f64 = 1.6;
/// Enough to cover the logarithm of any double.
const PANELS: usize = 450;

/// The Chebyshev–Lobatto points of a panel, from 0 to 1.
static PLACES: LazyLock<[f64; DEGREE + 1]> =
    LazyLock::new(|| from_fn(|i| 0.5 - 0.5 * (PI * i as f64 / DEGREE as f64).cos()));

/// Interpolates `N` functions of a logarithm `u ≥ 0`, to about 1e-8 if they are analytic within π/2
/// of the real axis.
#[derive(Debug)]
pub struct Interpolant<const N: usize> {
    /// The divided differences of each panel that has been visited.
    panels: Vec<OnceLock<Box<[[f64; N]; DEGREE + 1]>>>,
}

impl<const N: usize> Interpolant<N> {
    pub fn new() -> Self {
        Self { panels: vec![OnceLock::new(); PANELS] }
    }

    /// Returns about `exact(u)`. Every call must pass the same function.
    pub fn at(&self, u: f64, exact: impl Fn(f64) -> [f64; N]) -> [f64; N] {
        let (places, index) = (&*PLACES, (u / PANEL_WIDTH) as usize);
        let Some(panel) = self.panels.get(index) else { return [f64::NAN; N] };
        let differences = panel.get_or_init(|| {
            let mut table = places.map(|place| exact((index as f64 + place) * PANEL_WIDTH));
            for order in 1..=DEGREE {
                for i in (order..=DEGREE).rev() {
                    let span = places[i] - places[i - order];
                    table[i] = from_fn(|k| (table[i][k] - table[i - 1][k]) / span);
                }
            }
            Box::new(table)
        });
        let place = u / PANEL_WIDTH - index as f64;
        (0..DEGREE).rev().fold(differences[DEGREE], |sum, i| {
            from_fn(|k| sum[k] * (place - places[i]) + differences[i][k])
        })
    }
}
