//! The grammar of formulas. Parsing adds straight to the graph, so there is no syntax tree.

use std::{
    collections::HashMap,
    f64::consts::{LN_10, PI},
};

use bayes_core::{
    autodiff::{Binary, Unary},
    dist::Family,
};

use crate::{
    error::{Mistake, suggestion},
    graph::{Graph, Id, Operation},
    lexer::{Token, tokens},
};

/// The most brackets, calls, signs and exponents that may enclose any part of a formula.
pub const MAX_NESTING: usize = 64;

#[derive(Clone, Copy)]
enum Function {
    Unary(Unary),
    Log10,
    /// Of two or more arguments.
    Extreme(Binary),
    If,
    Pdf(Family),
}

const FUNCTIONS: [(&str, Function); 19] = [
    ("exp", Function::Unary(Unary::Exp)),
    ("expm1", Function::Unary(Unary::ExpM1)),
    ("log", Function::Unary(Unary::Ln)),
    ("ln", Function::Unary(Unary::Ln)),
    ("log1p", Function::Unary(Unary::Ln1p)),
    ("log10", Function::Log10),
    ("sqrt", Function::Unary(Unary::Sqrt)),
    ("abs", Function::Unary(Unary::Abs)),
    ("sin", Function::Unary(Unary::Sin)),
    ("cos", Function::Unary(Unary::Cos)),
    ("tan", Function::Unary(Unary::Tan)),
    ("atan", Function::Unary(Unary::Atan)),
    ("tanh", Function::Unary(Unary::Tanh)),
    ("erf", Function::Unary(Unary::Erf)),
    ("logistic", Function::Unary(Unary::Logistic)),
    ("lgamma", Function::Unary(Unary::LnGamma)),
    ("min", Function::Extreme(Binary::Min)),
    ("max", Function::Extreme(Binary::Max)),
    ("if", Function::If),
];

/// Reads one formula.
pub(crate) struct Parser<'a> {
    graph: &'a mut Graph,
    /// What names stand for. Any other name is taken to be in the data.
    defined: &'a HashMap<String, Id>,
    tokens: Vec<(Token<'a>, usize)>,
    next: usize,
    depth: usize,
    /// Each name that was read, with what it stands for and its offset.
    pub mentions: Vec<(&'a str, Id, usize)>,
}

impl<'a> Parser<'a> {
    pub fn new(
        graph: &'a mut Graph,
        defined: &'a HashMap<String, Id>,
        text: &'a str,
    ) -> Result<Self, Mistake> {
        Ok(Self { graph, defined, tokens: tokens(text)?, next: 0, depth: 0, mentions: Vec::new() })
    }

    /// Reads the whole text as a formula.
    pub fn formula(&mut self) -> Result<Id, Mistake> {
        let value = self.comparison()?;
        match self.take() {
            (Token::End, _) => Ok(value),
            (Token::Sign(")"), offset) => Err(Mistake::at(offset, "this bracket closes nothing")),
            (_, offset) => Err(Mistake::at(offset, "expected an operator, such as `*`")),
        }
    }

    /// Reads the whole text as a named distribution, whose arguments are formulas.
    pub fn distribution(&mut self) -> Result<(Family, Vec<Id>), Mistake> {
        let (Token::Name(name), offset) = self.take() else {
            return Err(Mistake::at(0, "expected a distribution, such as `normal(mean, sd)`"));
        };
        let family: Family =
            name.parse().map_err(|error| Mistake::at(offset, format!("{error}")))?;
        let misshapen =
            |offset| Mistake::at(offset, format!("write it as `{}`", family.signature()));
        let (Token::Sign("("), bracket) = self.take() else { return Err(misshapen(offset)) };
        let arguments = self.arguments(bracket)?;
        if arguments.len() != family.arguments().len() {
            return Err(miscounted(
                offset,
                &family.signature(),
                family.arguments().len(),
                &arguments,
            ));
        }
        let arguments = self.admitted(family, &arguments)?;
        match self.take() {
            (Token::End, _) => Ok((family, arguments)),
            (_, offset) => Err(Mistake::at(
                offset,
                "nothing may follow a distribution; write a mixture as { density = \"…\" }",
            )),
        }
    }

    fn comparison(&mut self) -> Result<Id, Mistake> {
        const SIGNS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
        let left = self.sum()?;
        let Some(sign) = self.accept(&SIGNS) else { return Ok(left) };
        let right = self.sum()?;
        let offset = self.tokens[self.next].1;
        if self.accept(&SIGNS).is_some() {
            let message = "comparisons cannot be chained; write `(a < x)*(x < b)`";
            return Err(Mistake::at(offset, message));
        }
        Ok(match sign {
            "<" => self.graph.binary(Binary::Less, left, right),
            "<=" => self.graph.binary(Binary::LessOrEqual, left, right),
            ">" => self.graph.binary(Binary::Less, right, left),
            ">=" => self.graph.binary(Binary::LessOrEqual, right, left),
            "==" => self.graph.binary(Binary::Equal, left, right),
            _ => self.graph.binary(Binary::NotEqual, left, right),
        })
    }

    fn sum(&mut self) -> Result<Id, Mistake> {
        self.run(["+", "-"], [Binary::Add, Binary::Sub], |parser| {
            parser.run(["*", "/"], [Binary::Mul, Binary::Div], Self::factor)
        })
    }

    /// Reads operands joined, from the left, by either of two signs.
    fn run(
        &mut self,
        signs: [&str; 2],
        operations: [Binary; 2],
        operand: fn(&mut Self) -> Result<Id, Mistake>,
    ) -> Result<Id, Mistake> {
        let mut left = operand(self)?;
        while let Some(sign) = self.accept(&signs) {
            let right = operand(self)?;
            left = self.graph.binary(operations[usize::from(sign == signs[1])], left, right);
        }
        Ok(left)
    }

    /// Reads a power with any signs before it. Every recursion passes through here.
    fn factor(&mut self) -> Result<Id, Mistake> {
        if self.depth > MAX_NESTING {
            let message = format!("a formula may be nested at most {MAX_NESTING} deep");
            return Err(Mistake::at(self.tokens[self.next].1, message));
        }
        self.depth += 1;
        let value = match self.accept(&["+", "-"]) {
            Some("+") => self.factor()?,
            Some(_) => {
                let operand = self.factor()?;
                self.graph.unary(Unary::Neg, operand)
            }
            None => {
                let base = self.atom()?;
                match self.accept(&["^"]).map(|_| self.factor()).transpose()? {
                    Some(exponent) => self.graph.binary(Binary::Pow, base, exponent),
                    None => base,
                }
            }
        };
        self.depth -= 1;
        Ok(value)
    }

    fn atom(&mut self) -> Result<Id, Mistake> {
        let (token, offset) = self.take();
        match (token, self.tokens[self.next]) {
            (Token::Number(value), _) => Ok(self.graph.constant(value)),
            (Token::Name(name), (Token::Sign("("), bracket)) => {
                let function = self.function(name, offset)?;
                self.take();
                let arguments = self.arguments(bracket)?;
                self.call(name, offset, function, &arguments)
            }
            (Token::Name("pi"), _) if !self.defined.contains_key("pi") => {
                Ok(self.graph.constant(PI))
            }
            (Token::Name(name) | Token::Quoted(name), _) => {
                let value =
                    self.defined.get(name).copied().unwrap_or_else(|| self.graph.datum(name));
                self.mentions.push((name, value, offset));
                Ok(value)
            }
            (Token::Sign("("), _) => {
                let value = self.comparison()?;
                self.close(offset).map(|()| value)
            }
            _ => Err(Mistake::at(offset, "expected a number, a name or a bracket")),
        }
    }

    fn function(&self, name: &str, offset: usize) -> Result<Function, Mistake> {
        let plain = FUNCTIONS.map(|(name, function)| (name.to_owned(), function));
        let pdfs = Family::ALL.map(|family| (format!("{family}_pdf"), Function::Pdf(family)));
        let known = || plain.iter().chain(&pdfs);
        known().find(|known| known.0 == name).map(|known| known.1).ok_or_else(|| {
            let hint = if self.defined.contains_key(name) {
                "; to multiply, write `*`".into()
            } else if name.parse::<Family>().is_ok() {
                format!("; that distribution's density is `{}_pdf(x, …)`", name.to_lowercase())
            } else {
                suggestion(name, known().map(|known| &known.0))
            };
            Mistake::at(offset, format!("there is no function `{name}`{hint}"))
        })
    }

    fn call(
        &mut self,
        name: &str,
        offset: usize,
        function: Function,
        arguments: &[(Id, usize)],
    ) -> Result<Id, Mistake> {
        let graph = &mut *self.graph;
        let refuse =
            |signature: &str, wanted| Err(miscounted(offset, signature, wanted, arguments));
        match (function, arguments) {
            (Function::Unary(operation), &[(x, _)]) => Ok(graph.unary(operation, x)),
            (Function::Log10, &[(x, _)]) => {
                let (ln, ln_10) = (graph.unary(Unary::Ln, x), graph.constant(LN_10));
                Ok(graph.binary(Binary::Div, ln, ln_10))
            }
            (Function::Unary(_) | Function::Log10, _) => refuse(&format!("{name}(x)"), 1),
            (Function::Extreme(operation), [first, rest @ ..]) if !rest.is_empty() => {
                Ok(rest.iter().fold(first.0, |best, next| graph.binary(operation, best, next.0)))
            }
            (Function::Extreme(_), _) => refuse(&format!("{name}(a, b)"), 2),
            (Function::If, &[(condition, _), (a, _), (b, _)]) => {
                Ok(graph.apply(Operation::If, &[condition, a, b]))
            }
            (Function::If, _) => refuse("if(condition, a, b)", 3),
            (Function::Pdf(family), [x, rest @ ..]) if rest.len() == family.arguments().len() => {
                let rest = self.admitted(family, rest)?;
                Ok(self.graph.pdf(family, x.0, &rest))
            }
            (Function::Pdf(family), _) => {
                refuse(&family.signature().replace('(', "_pdf(x, "), family.arguments().len() + 1)
            }
        }
    }

    /// Reads what follows the opening `bracket` of a call, and returns the arguments with their offsets.
    fn arguments(&mut self, bracket: usize) -> Result<Vec<(Id, usize)>, Mistake> {
        let mut arguments = Vec::new();
        let mut has_more = self.tokens[self.next].0 != Token::Sign(")");
        while has_more {
            let offset = self.tokens[self.next].1;
            arguments.push((self.comparison()?, offset));
            has_more = self.accept(&[","]).is_some();
        }
        self.close(bracket).map(|()| arguments)
    }

    /// Refuses constant arguments that no member of `family` has.
    fn admitted(&self, family: Family, arguments: &[(Id, usize)]) -> Result<Vec<Id>, Mistake> {
        let admit =
            |(&(id, offset), argument): (&(Id, usize), &bayes_core::dist::Argument)| match self
                .graph
                .value(id)
                .filter(|&value| !argument.domain.admits(value))
            {
                Some(value) => {
                    let (name, signature) = (argument.name, family.signature());
                    Err(Mistake::at(offset, format!("`{signature}` cannot have {name} = {value}")))
                }
                None => Ok(id),
            };
        arguments.iter().zip(family.arguments()).map(admit).collect()
    }

    fn close(&mut self, bracket: usize) -> Result<(), Mistake> {
        match self.take() {
            (Token::Sign(")"), _) => Ok(()),
            (Token::End, _) => Err(Mistake::at(bracket, "this bracket is never closed")),
            (_, offset) => Err(Mistake::at(offset, "expected an operator, such as `*`, or `)`")),
        }
    }

    fn accept(&mut self, signs: &[&str]) -> Option<&'a str> {
        let (Token::Sign(sign), _) = self.tokens[self.next] else { return None };
        signs.contains(&sign).then(|| self.take()).map(|_| sign)
    }

    fn take(&mut self) -> (Token<'a>, usize) {
        let token = self.tokens[self.next];
        self.next += usize::from(token.0 != Token::End);
        token
    }
}

fn miscounted<T>(offset: usize, signature: &str, wanted: usize, given: &[T]) -> Mistake {
    let (plural, given) = (if wanted == 1 { "" } else { "s" }, given.len());
    Mistake::at(offset, format!("`{signature}` takes {wanted} argument{plural}, but has {given}"))
}
