//! All the formulas of a file, as one graph in which equal subexpressions are one node.
//!
//! A node comes after its operands, so every pass over the graph is a loop, and none recurses.

mod landmarks;
mod logarithm;
mod operation;

use std::collections::{BTreeSet, HashMap};

use bayes_core::{
    Interval,
    autodiff::{Binary, Unary},
    dist::Family,
};
pub(crate) use operation::{OPERANDS, Operation, ln_pdf};

/// Whole powers up to this are multiplied out.
const HIGHEST_PRODUCT: f64 = 8.0;

/// The position of a node.
pub(crate) type Id = usize;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// A number, by its bits.
    Constant(u64),
    Parameter(usize),
    /// A name in the data whose value may differ from row to row, or between experiments.
    Datum(String),
    Apply(Operation, Vec<Id>),
}

/// What a node depends on.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Reach {
    pub parameters: bool,
    pub data: bool,
    /// Whether its gradient can differ from zero.
    pub slopes: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    nodes: Vec<(Node, Reach)>,
    ids: HashMap<Node, Id>,
    /// The squares in the exponents of normal densities.
    bells: BTreeSet<Id>,
}

impl Graph {
    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id].0
    }

    pub fn reach(&self, id: Id) -> Reach {
        self.nodes[id].1
    }

    pub fn operands(&self, id: Id) -> &[Id] {
        if let Node::Apply(_, operands) = self.node(id) { operands } else { &[] }
    }

    /// Returns the value of a constant.
    pub fn value(&self, id: Id) -> Option<f64> {
        if let Node::Constant(bits) = self.node(id) { Some(f64::from_bits(*bits)) } else { None }
    }

    /// Returns x if the node is `operation`(x).
    pub fn inside(&self, operation: Unary, id: Id) -> Option<Id> {
        match self.node(id) {
            Node::Apply(Operation::Unary(own), operands) if *own == operation => Some(operands[0]),
            _ => None,
        }
    }

    /// Returns the `roots` and all that they depend on, without looking into a node that `is_leaf`.
    pub fn below(&self, roots: &[Id], is_leaf: impl Fn(Id) -> bool) -> BTreeSet<Id> {
        let (mut found, mut pending) = (BTreeSet::new(), roots.to_vec());
        while let Some(id) = pending.pop() {
            if found.insert(id) && !is_leaf(id) {
                pending.extend(self.operands(id));
            }
        }
        found
    }

    /// Returns the data that the `roots` read.
    pub fn data(&self, roots: &[Id]) -> Vec<(Id, &str)> {
        let named =
            |id| if let Node::Datum(name) = self.node(id) { Some((id, &**name)) } else { None };
        self.below(roots, |id| !self.reach(id).data).into_iter().filter_map(named).collect()
    }

    /// Returns the positions of the parameters that the `roots` read.
    pub fn parameters(&self, roots: &[Id]) -> Vec<usize> {
        let position = |id| if let Node::Parameter(j) = self.node(id) { Some(*j) } else { None };
        self.below(roots, |_| false).into_iter().filter_map(position).collect()
    }

    pub fn constant(&mut self, value: f64) -> Id {
        self.intern(Node::Constant(value.to_bits()), Reach::default())
    }

    pub fn parameter(&mut self, position: usize) -> Id {
        self.intern(
            Node::Parameter(position),
            Reach { parameters: true, data: false, slopes: true },
        )
    }

    pub fn datum(&mut self, name: &str) -> Id {
        self.intern(Node::Datum(name.into()), Reach { data: true, ..Reach::default() })
    }

    pub fn unary(&mut self, operation: Unary, x: Id) -> Id {
        let undone = match operation {
            Unary::Neg => self.inside(Unary::Neg, x),
            Unary::Ln => self.inside(Unary::Exp, x),
            _ => None,
        };
        if operation == Unary::Ln
            && let Some(small) = self.beyond_one(x)
        {
            return self.unary(Unary::Ln1p, small);
        }
        undone.unwrap_or_else(|| self.apply(Operation::Unary(operation), &[x]))
    }

    /// Returns y if the node is the same for every row, and is 1 + y or 1 − (−y).
    fn beyond_one(&mut self, id: Id) -> Option<Id> {
        let Node::Apply(Operation::Binary(operation), operands) = self.node(id) else {
            return None;
        };
        let is_one = |id: Id| self.value(id) == Some(1.0);
        match (*operation, operands[0], operands[1]) {
            _ if self.reach(id).data => None,
            (Binary::Add, one, y) | (Binary::Add, y, one) if is_one(one) => Some(y),
            (Binary::Sub, one, y) if is_one(one) => Some(self.unary(Unary::Neg, y)),
            _ => None,
        }
    }

    pub fn binary(&mut self, operation: Binary, a: Id, b: Id) -> Id {
        use Binary::{Add, Div, Mul, Pow, Sub};
        match (operation, self.value(a), self.value(b)) {
            (_, Some(_), Some(_)) => self.apply(Operation::Binary(operation), &[a, b]),
            (Add, Some(0.0), _) | (Mul, Some(1.0), _) => b,
            (Add | Sub, _, Some(0.0)) | (Mul | Div | Pow, _, Some(1.0)) => a,
            // The usual normalisation of a slope, which would lose its digits as the slope goes to zero.
            (Sub, Some(1.0), _) if let Some(exponent) = self.shared_exponent(b) => {
                let excess = self.unary(Unary::ExpM1, exponent);
                self.unary(Unary::Neg, excess)
            }
            (Sub, _, Some(1.0)) if let Some(exponent) = self.shared_exponent(a) => {
                self.unary(Unary::ExpM1, exponent)
            }
            (Mul, ..) if a == b => self.unary(Unary::Square, a),
            (Add | Mul, ..) => self.apply(Operation::Binary(operation), &[a.min(b), a.max(b)]),
            // One division serves every row.
            (Div, _, None) if self.reach(a).data && !self.reach(b).data => {
                let inverse = self.unary(Unary::Recip, b);
                self.binary(Mul, a, inverse)
            }
            (Pow, _, Some(0.5)) => self.unary(Unary::Sqrt, a),
            (Pow, _, Some(n)) if n.fract() == 0.0 && (1.0..=HIGHEST_PRODUCT).contains(&n.abs()) => {
                let product = (1..n.abs() as usize).fold(a, |power, _| self.binary(Mul, power, a));
                if n < 0.0 { self.unary(Unary::Recip, product) } else { product }
            }
            // A fitted exponent needs a positive base. This form has vector code, and the logarithm of
            // a column is taken only once.
            (Pow, ..) if self.reach(a).data && self.reach(b).slopes => {
                let ln_base = self.unary(Unary::Ln, a);
                let exponent = self.apply(Operation::Times, &[b, ln_base]);
                self.unary(Unary::Exp, exponent)
            }
            _ => self.apply(Operation::Binary(operation), &[a, b]),
        }
    }

    /// Returns x if the node is the same for every row, and is eˣ.
    fn shared_exponent(&self, id: Id) -> Option<Id> {
        self.inside(Unary::Exp, id).filter(|_| !self.reach(id).data)
    }

    /// Adds an operation as it is, unless its result is already known.
    pub fn apply(&mut self, operation: Operation, operands: &[Id]) -> Id {
        let values: Option<Vec<f64>> = operands.iter().map(|&id| self.value(id)).collect();
        if let Some(values) = values {
            return self.constant(operation.value(padded(&values)));
        }
        if let (Operation::If, Some(condition)) = (operation, self.value(operands[0]))
            && !condition.is_nan()
        {
            return operands[if condition == 0.0 { 2 } else { 1 }];
        }
        let any = |has: fn(Reach) -> bool| operands.iter().any(|&id| has(self.reach(id)));
        let reach = Reach {
            parameters: any(|reach| reach.parameters),
            data: any(|reach| reach.data),
            slopes: any(|reach| reach.slopes) && operation.has_slopes(),
        };
        self.intern(Node::Apply(operation, operands.to_vec()), reach)
    }

    /// Adds the log-odds of a probability that is written as a/(a + b), or as a logistic.
    pub fn log_odds(&mut self, probability: Id) -> Option<Id> {
        let parts = |id: Id, wanted: Binary| match self.node(id) {
            Node::Apply(Operation::Binary(it), parts) if *it == wanted => {
                Some([parts[0], parts[1]])
            }
            _ => None,
        };
        let Some([own, total]) = parts(probability, Binary::Div) else {
            return self.inside(Unary::Logistic, probability);
        };
        let other = match parts(total, Binary::Add)? {
            [first, other] | [other, first] if first == own => other,
            _ => return None,
        };
        let [own, other] = [own, other].map(|id| self.unary(Unary::Ln, id));
        Some(self.binary(Binary::Sub, own, other))
    }

    /// Adds the density of `family` at `x`.
    pub fn pdf(&mut self, family: Family, x: Id, arguments: &[Id]) -> Id {
        let ln = match (family, arguments) {
            // Most peaks have this shape, so it is spelt out in operations that vectorise.
            (Family::Normal, &[mean, sd]) => {
                let offset = self.binary(Binary::Sub, x, mean);
                let inverse = self.unary(Unary::Recip, sd);
                let z = self.binary(Binary::Mul, offset, inverse);
                let (square, half) = (self.unary(Unary::Square, z), self.constant(0.5));
                let (drop, zero) = (self.binary(Binary::Mul, half, square), self.constant(0.0));
                self.bells.insert(square);
                let top = self.apply(Operation::LnPdf(family), &[zero, zero, sd]);
                self.binary(Binary::Sub, top, drop)
            }
            // So have most backgrounds this one.
            (Family::Exponential, &[rate]) => {
                let (zero, floor) = (self.constant(0.0), self.constant(f64::NEG_INFINITY));
                let top = self.apply(Operation::LnPdf(family), &[zero, rate]);
                let drop = self.binary(Binary::Mul, rate, x);
                let (is_outside, inside) =
                    (self.binary(Binary::Less, x, zero), self.binary(Binary::Sub, top, drop));
                self.apply(Operation::If, &[is_outside, floor, inside])
            }
            _ => self.apply(Operation::LnPdf(family), &[&[x], arguments].concat()),
        };
        self.unary(Unary::Exp, ln)
    }

    /// Returns the widest range that the values of `family` can have.
    pub fn support(family: Family) -> Interval {
        match family {
            Family::Uniform => Interval::REAL,
            _ if family.arguments().iter().any(|it| it.moves_support) => Interval::POSITIVE,
            _ => family.support(&[]),
        }
    }

    fn intern(&mut self, node: Node, reach: Reach) -> Id {
        *self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push((node.clone(), reach));
            self.nodes.len() - 1
        })
    }
}

/// Does as `array::map`, which is too large for the compiler to inline reliably.
#[inline(always)]
pub(crate) fn each<T, U>([a, b, c, d]: [T; OPERANDS], f: impl Fn(T) -> U) -> [U; OPERANDS] {
    [f(a), f(b), f(c), f(d)]
}

/// Fills an array of operands by repeating the last.
pub(crate) fn padded<T: Copy>(operands: &[T]) -> [T; OPERANDS] {
    std::array::from_fn(|k| operands[k.min(operands.len() - 1)])
}
