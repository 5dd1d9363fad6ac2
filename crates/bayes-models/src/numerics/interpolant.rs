//! A costly smooth function, tabulated where it is asked for.

use std::{
    array::from_fn,
    f64::consts::PI,
    ops::{Add, Mul, Sub},
    sync::{LazyLock, OnceLock},
};

const DEGREE: usize = 12;
const PANEL_WIDTH: f64 = 1.6;
/// Panels are stored on this many shelves of as many each, which cover the logarithm of any double.
const SHELVES: usize = 22;

/// The Chebyshev–Lobatto points of a panel, from 0 to 1.
static PLACES: LazyLock<[f64; DEGREE + 1]> =
    LazyLock::new(|| from_fn(|i| 0.5 - 0.5 * (PI * i as f64 / DEGREE as f64).cos()));

/// Values that are made when first needed.
type Shelf<T> = [OnceLock<Box<T>>; SHELVES];

/// Interpolates a number, a vector or a matrix as a function of a logarithm `u ≥ 0`, to about 1e-8 if
/// it is analytic within π/2 of the real axis.
#[derive(Debug)]
pub struct Interpolant<T> {
    /// The divided differences of each panel that has been visited.
    shelves: Shelf<Shelf<[T; DEGREE + 1]>>,
}

impl<T: Clone + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>> Interpolant<T> {
    pub fn new() -> Self {
        Self { shelves: Default::default() }
    }

    /// Returns about `exact(u)`. Every call must pass the same function.
    pub fn at(&self, u: f64, exact: impl Fn(f64) -> T) -> T {
        let (places, place) = (&*PLACES, u * PANEL_WIDTH.recip());
        let index = place as usize;
        let Some(shelf) = self.shelves.get(index / SHELVES) else { return exact(0.0) * f64::NAN };
        let differences = shelf.get_or_init(Box::default)[index % SHELVES].get_or_init(|| {
            let mut table = places.map(|place| exact((index as f64 + place) * PANEL_WIDTH));
            for order in 1..=DEGREE {
                for i in (order..=DEGREE).rev() {
                    let span = places[i] - places[i - order];
                    table[i] = (table[i].clone() - table[i - 1].clone()) * span.recip();
                }
            }
            Box::new(table)
        });
        // Two terms a step, which halves the chain of dependent operations.
        let gap = |i: usize| place - index as f64 - places[i];
        (0..DEGREE / 2).rev().map(|pair| 2 * pair).fold(differences[DEGREE].clone(), |sum, i| {
            sum * (gap(i) * gap(i + 1))
                + (differences[i + 1].clone() * gap(i) + differences[i].clone())
        })
    }
}
