//! The logarithm of a density, rearranged so that it neither overflows nor underflows.
//!
//! Each node is rewritten as m·eˢ. Exponentials and powers go into s; everything else, and so the
//! sign, stays in m. The logarithm is s + ln m, which is undefined just where the density is negative.

use std::collections::{HashMap, HashSet};

use bayes_core::{
    Interval,
    autodiff::{Binary, Unary},
};

use super::{Graph, Id, Node, Operation};

/// `factor`·exp(`exponent`).
#[derive(Clone, Copy)]
struct Scaled {
    factor: Id,
    exponent: Id,
}

impl Graph {
    /// Adds the logarithm of `density`. The nodes `unsigned` are known never to be negative.
    pub fn logarithm(&mut self, density: Id, unsigned: &[Id]) -> Id {
        let zero = self.constant(0.0);
        let mut unsigned: HashSet<Id> = unsigned.iter().copied().collect();
        let mut scaled: HashMap<Id, Scaled> = HashMap::new();
        for id in self.below(&[density], |_| false) {
            if self.keeps_sign(id, &unsigned) {
                unsigned.insert(id);
            }
            let rewritten = match self.node(id).clone() {
                Node::Apply(operation, operands) => {
                    let parts: Vec<_> = operands.iter().map(|id| scaled[id]).collect();
                    self.rewrite(operation, &operands, &parts, unsigned.contains(&operands[0]))
                }
                _ => None,
            };
            scaled.insert(id, rewritten.unwrap_or(Scaled { factor: id, exponent: zero }));
        }
        self.ln(scaled[&density])
    }

    fn keeps_sign(&self, id: Id, unsigned: &HashSet<Id>) -> bool {
        match self.node(id) {
            Node::Apply(Operation::Unary(Unary::Exp | Unary::Square | Unary::Abs), _) => true,
            Node::Apply(
                Operation::Unary(Unary::Recip | Unary::Sqrt | Unary::ExpM1)
                | Operation::Binary(Binary::Add | Binary::Mul | Binary::Div),
                operands,
            ) => operands.iter().all(|id| unsigned.contains(id)),
            _ => self.value(id).is_some_and(|value| value >= 0.0),
        }
    }

    /// Returns `None` for a node that is best left as it is.
    fn rewrite(
        &mut self,
        operation: Operation,
        operands: &[Id],
        parts: &[Scaled],
        first_is_unsigned: bool,
    ) -> Option<Scaled> {
        let (zero, one) = (self.constant(0.0), self.constant(1.0));
        let (factor, exponent) = match (operation, parts) {
            (Operation::Unary(Unary::Exp), _) => (self.is_within_support(operands[0]), operands[0]),
            (Operation::Binary(Binary::Pow), &[base, _]) if first_is_unsigned => {
                let ln_base = self.ln(base);
                (one, self.apply(Operation::Times, &[operands[1], ln_base]))
            }
            (Operation::Binary(Binary::Pow), &[base, _]) => {
                let (is_negative, minus_one) =
                    (self.binary(Binary::Less, base.factor, zero), self.constant(-1.0));
                let sign = match self.binary(Binary::Pow, minus_one, operands[1]) {
                    sign if sign == one => one,
                    sign => self.apply(Operation::If, &[is_negative, sign, one]),
                };
                let factor = self.unary(Unary::Abs, base.factor);
                let ln_base = self.ln(Scaled { factor, ..base });
                (sign, self.apply(Operation::Times, &[operands[1], ln_base]))
            }
            // For z > 0, eᶻ − 1 is (1 − e⁻ᶻ)·eᶻ.
            (Operation::Unary(Unary::ExpM1), _) => {
                let (z, is_growing) = (operands[0], self.binary(Binary::Less, zero, operands[0]));
                let mirrored = |graph: &mut Self, x: Id| {
                    let negated = graph.unary(Unary::Neg, x);
                    graph.apply(Operation::If, &[is_growing, negated, x])
                };
                let falling = mirrored(self, z);
                let excess = self.unary(Unary::ExpM1, falling);
                (mirrored(self, excess), self.apply(Operation::If, &[is_growing, z, zero]))
            }
            _ if parts.iter().all(|part| part.exponent == zero) => return None,
            (Operation::Unary(operation), &[x]) => {
                let power = self.constant(match operation {
                    Unary::Neg | Unary::Abs => 1.0,
                    Unary::Square => 2.0,
                    Unary::Sqrt => 0.5,
                    Unary::Recip => -1.0,
                    _ => return None,
                });
                (self.unary(operation, x.factor), self.binary(Binary::Mul, power, x.exponent))
            }
            (Operation::Binary(operation @ (Binary::Mul | Binary::Div)), &[a, b]) => {
                let on_exponents = if operation == Binary::Mul { Binary::Add } else { Binary::Sub };
                let factor = self.binary(operation, a.factor, b.factor);
                (factor, self.binary(on_exponents, a.exponent, b.exponent))
            }
            (Operation::Binary(operation @ (Binary::Add | Binary::Sub)), &[a, b]) => {
                let scale = self.apply(Operation::Scale, &[a.exponent, b.exponent]);
                // A term of ordinary size, such as a flat background, spares each row the rescaling.
                let is_ordinary =
                    (a.exponent == zero || b.exponent == zero) && self.reach(scale).data;
                let scale = if is_ordinary { zero } else { scale };
                let [a, b] = [a, b].map(|part| {
                    let exponent = self.binary(Binary::Sub, part.exponent, scale);
                    let size = self.unary(Unary::Exp, exponent);
                    self.binary(Binary::Mul, part.factor, size)
                });
                (self.binary(operation, a, b), scale)
            }
            (Operation::If, &[_, a, b]) => {
                let mut choose =
                    |a, b| if a == b { a } else { self.apply(operation, &[operands[0], a, b]) };
                (choose(a.factor, b.factor), choose(a.exponent, b.exponent))
            }
            _ => return None,
        };
        Some(Scaled { factor, exponent })
    }

    /// Adds the factor of exp(`exponent`): zero outside the support of a named density, so that a
    /// negative multiplier does no harm there, and otherwise one.
    fn is_within_support(&mut self, exponent: Id) -> Id {
        let floor = self.constant(f64::NEG_INFINITY);
        let has_edge = match self.node(exponent) {
            Node::Apply(Operation::LnPdf(family), _) => family.support(&[]) != Interval::REAL,
            Node::Apply(Operation::If, operands) => operands.contains(&floor),
            _ => false,
        };
        if has_edge { self.binary(Binary::NotEqual, floor, exponent) } else { self.constant(1.0) }
    }

    fn ln(&mut self, Scaled { factor, exponent }: Scaled) -> Id {
        let ln_factor = self.unary(Unary::Ln, factor);
        self.binary(Binary::Add, exponent, ln_factor)
    }
}
