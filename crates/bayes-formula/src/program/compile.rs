//! From the graph to a program.

use std::collections::HashMap;

use bayes_core::autodiff::{Binary, Unary};

use super::{Addend, Instruction, Output, Program, Scalar, Step, Vector};
use crate::graph::{Graph, Id, Node, Operation, padded};

/// The position of the scalar 1.
const ONE: usize = 0;

impl Program {
    /// Compiles `outputs`, for a table whose columns are the data `inputs`.
    pub fn new(graph: &Graph, inputs: &[Id], outputs: &[Id]) -> Self {
        let is_column = |id| graph.reach(id).data && !graph.reach(id).parameters;
        let features = graph.below(outputs, is_column).into_iter();
        let features: Vec<Id> =
            features.filter(|&id| is_column(id) && !inputs.contains(&id)).collect();
        Self {
            features: (!features.is_empty()).then(|| Box::new(compile(graph, inputs, &features))),
            ..compile(graph, &[inputs, &features].concat(), outputs)
        }
    }
}

fn compile(graph: &Graph, columns: &[Id], outputs: &[Id]) -> Program {
    let vectors: HashMap<_, _> =
        columns.iter().enumerate().map(|(i, &id)| (id, Vector::Column(i))).collect();
    let mut nodes = graph.below(outputs, |id| vectors.contains_key(&id));
    nodes.retain(|id| !vectors.contains_key(id));
    let mut uses = HashMap::new();
    for &id in nodes.iter().flat_map(|&id| graph.operands(id)).chain(outputs) {
        *uses.entry(id).or_default() += 1;
    }
    let one = Instruction { action: Scalar::Constant(1.0), has_slopes: false };
    let program = Program { scalars: vec![one], ..Program::default() };
    let mut compiler =
        Compiler { graph, program, uses, vectors, scalars: HashMap::new(), sums: HashMap::new() };
    nodes.into_iter().for_each(|id| compiler.add(id));
    let output = |&id: &Id| match compiler.scalars.get(&id) {
        Some(&scalar) => Output::Scalar(scalar),
        None => Output::Vector(compiler.vector(id)),
    };
    let outputs = outputs.iter().map(output).collect();
    Program { outputs, ..compiler.program }
}

struct Compiler<'g> {
    graph: &'g Graph,
    program: Program,
    /// How often each node is read.
    uses: HashMap<Id, usize>,
    scalars: HashMap<Id, usize>,
    vectors: HashMap<Id, Vector>,
    /// Sums that are not yet steps, since a longer sum may absorb them.
    sums: HashMap<Id, Vec<Addend>>,
}

impl Compiler<'_> {
    fn add(&mut self, id: Id) {
        let reach = self.graph.reach(id);
        let action = match self.graph.node(id) {
            Node::Constant(bits) => Scalar::Constant(f64::from_bits(*bits)),
            Node::Parameter(position) => Scalar::Parameter(*position),
            Node::Datum(name) => unreachable!("`{name}` is among the columns"),
            Node::Apply(operation, operands) if reach.data => {
                return self.add_for_rows(id, *operation, operands);
            }
            Node::Apply(operation, operands) => Scalar::Apply(
                *operation,
                padded(operands).map(|id| self.scalars[&id]),
                operands.len(),
            ),
        };
        self.scalars.insert(id, self.program.scalars.len());
        self.program.scalars.push(Instruction { action, has_slopes: reach.slopes });
    }

    fn add_for_rows(&mut self, id: Id, operation: Operation, operands: &[Id]) {
        let is_scalar = |id| self.scalars.contains_key(id);
        let sum = match (operation, operands) {
            (Operation::Unary(Unary::Neg), &[x]) => self.addends(x, -1.0),
            (Operation::Binary(Binary::Mul), &[a, b]) if operands.iter().any(is_scalar) => {
                let (scalar, vector) = if is_scalar(&a) { (a, b) } else { (b, a) };
                vec![Addend {
                    sign: 1.0,
                    scalar: self.scalars[&scalar],
                    vector: Some(self.vector(vector)),
                }]
            }
            (Operation::Binary(which @ (Binary::Add | Binary::Sub)), &[a, b]) => {
                // Adding one term to a sum rounds as the formula does; merging two sums would not.
                let mut parts = [(a, 1.0), (b, if which == Binary::Add { 1.0 } else { -1.0 })];
                let length = |id| self.sums.get(&id).map_or(1, Vec::len);
                parts.sort_by_key(|part| length(part.0));
                let [(short, short_sign), (long, long_sign)] = parts;
                if length(short) > 1 {
                    self.vector(short);
                }
                let mut sum = self.addends(long, long_sign);
                sum.extend(self.addends(short, short_sign));
                sum
            }
            _ => {
                let vectors = padded(operands).map(|id| self.vector(id));
                self.push(id, Step::Apply(operation, vectors, operands.len()));
                return;
            }
        };
        self.sums.insert(id, sum);
    }

    /// Returns `sign` times a node, as terms of a sum.
    fn addends(&mut self, id: Id, sign: f64) -> Vec<Addend> {
        if let Some(&scalar) = self.scalars.get(&id) {
            return vec![Addend { sign, scalar, vector: None }];
        }
        match (self.uses[&id] == 1).then(|| self.sums.remove(&id)).flatten() {
            Some(sum) if sign > 0.0 => sum,
            Some(sum) => {
                sum.into_iter().map(|addend| Addend { sign: -addend.sign, ..addend }).collect()
            }
            None => vec![Addend { sign, scalar: ONE, vector: Some(self.vector(id)) }],
        }
    }

    /// Returns where a node's value for each row is, adding a step if it is nowhere yet.
    fn vector(&mut self, id: Id) -> Vector {
        match (self.vectors.get(&id), self.sums.remove(&id)) {
            (Some(&vector), _) => vector,
            (None, Some(sum)) => self.push(id, Step::Sum(sum)),
            (None, None) => self.push(id, Step::Repeat(self.scalars[&id])),
        }
    }

    fn push(&mut self, id: Id, action: Step) -> Vector {
        let vector = Vector::Step(self.program.steps.len());
        self.program.steps.push(Instruction { action, has_slopes: self.graph.reach(id).slopes });
        self.vectors.insert(id, vector);
        vector
    }
}
