//! Where a density has kinks, jumps and peaks, as formulas of the parameters and covariates.

use std::collections::HashSet;

use bayes_core::{
    autodiff::{Binary, Unary},
    dist::Family,
};

use super::{Graph, Id, Node, Operation};

/// The search stops after this many steps. Integration finds any other landmarks by itself.
const MOST_STEPS: usize = 2000;
/// Beyond this many standard deviations, a normal peak is lost in rounding.
const BELL_REACH: f64 = 8.0;

impl Graph {
    /// Adds the values of the datum `x` at which `density` changes its form or may peak, as far as
    /// they can be solved for. One that does not exist evaluates to NaN.
    pub fn landmarks(&mut self, density: Id, x: Id) -> Vec<Id> {
        let mut varying = HashSet::from([x]);
        let mut equations = Vec::new();
        for id in self.below(&[density], |_| false) {
            if self.operands(id).iter().any(|operand| varying.contains(operand)) {
                varying.insert(id);
                equations.extend(self.turning_points(id));
            }
        }
        let mut found = Vec::new();
        for _ in 0..MOST_STEPS {
            let Some((a, b)) = equations.pop() else { break };
            let (side, target) = if varying.contains(&a) { (a, b) } else { (b, a) };
            match (varying.contains(&side), varying.contains(&target)) {
                (true, false) if side == x => found.push(target),
                (true, false) => equations.extend(self.undo(side, target, &varying)),
                _ => {}
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Returns the pairs of nodes at whose equality something happens to the node `id`.
    fn turning_points(&mut self, id: Id) -> Vec<(Id, Id)> {
        use Binary::{Less, LessOrEqual, Max, Min, Pow};
        let Node::Apply(operation, operands) = self.node(id).clone() else { return Vec::new() };
        let (zero, one) = (self.constant(0.0), self.constant(1.0));
        let places = match operation {
            Operation::Unary(Unary::Square) if self.bells.contains(&id) => {
                [-BELL_REACH, 0.0, BELL_REACH].map(|z| self.constant(z)).into()
            }
            // A peak that is written by hand lies where a square vanishes.
            Operation::Unary(Unary::Abs | Unary::Square | Unary::Sqrt) | Operation::Binary(Pow) => {
                vec![zero]
            }
            Operation::Unary(Unary::Ln) => vec![zero],
            Operation::Binary(Less | LessOrEqual | Min | Max) => vec![operands[1]],
            Operation::LnPdf(family) => match family {
                Family::Student => vec![operands[2]],
                Family::Uniform => vec![operands[1], operands[2]],
                Family::Beta => {
                    let total = self.binary(Binary::Add, operands[1], operands[2]);
                    vec![zero, one, self.binary(Binary::Div, operands[1], total)]
                }
                Family::LogNormal => vec![zero, self.unary(Unary::Exp, operands[1])],
                Family::Gamma => vec![zero, self.binary(Binary::Div, operands[1], operands[2])],
                Family::Weibull => vec![zero, operands[2]],
                Family::Binomial => vec![self.binary(Binary::Mul, operands[1], operands[2])],
                Family::Exponential | Family::Bernoulli | Family::NegativeBinomial => vec![zero],
                _ => vec![operands[1]],
            },
            _ => Vec::new(),
        };
        places.into_iter().map(|place| (operands[0], place)).collect()
    }

    /// Turns `side` = `target` into equations for the one operand of `side` that is `varying`.
    fn undo(&mut self, side: Id, target: Id, varying: &HashSet<Id>) -> Vec<(Id, Id)> {
        use Binary::{Add, Div, Mul, Pow, Sub};
        let Node::Apply(operation, operands) = self.node(side).clone() else { return Vec::new() };
        let (unknown, known): (Vec<Id>, Vec<Id>) =
            operands.iter().partition(|id| varying.contains(id));
        let [unknown] = unknown[..] else { return Vec::new() };
        let is_first = unknown == operands[0];
        let root = match (operation, &*known) {
            (Operation::Unary(Unary::Abs), _) => target,
            (Operation::Unary(operation), _) => match operation {
                Unary::Neg | Unary::Recip => self.unary(operation, target),
                Unary::Square => self.unary(Unary::Sqrt, target),
                Unary::Sqrt => self.unary(Unary::Square, target),
                Unary::Exp => self.unary(Unary::Ln, target),
                Unary::Ln => self.unary(Unary::Exp, target),
                _ => return Vec::new(),
            },
            (Operation::Binary(operation), &[other]) => match (operation, is_first) {
                (Add, _) => self.binary(Sub, target, other),
                (Mul, _) if self.value(target) == Some(0.0) => target,
                (Mul, _) => self.binary(Div, target, other),
                (Sub, true) => self.binary(Add, target, other),
                (Div, true) => self.binary(Mul, target, other),
                (Sub | Div, false) => self.binary(operation, other, target),
                (Pow, true) => {
                    let inverse = self.unary(Unary::Recip, other);
                    self.binary(Pow, target, inverse)
                }
                _ => return Vec::new(),
            },
            _ => return Vec::new(),
        };
        let is_even = matches!(operation, Operation::Unary(Unary::Abs | Unary::Square));
        let mirrored =
            (is_even && self.value(root) != Some(0.0)).then(|| self.unary(Unary::Neg, root));
        [root].into_iter().chain(mirrored).map(|root| (unknown, root)).collect()
    }
}
