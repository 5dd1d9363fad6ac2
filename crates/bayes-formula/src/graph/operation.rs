//! The operations of a formula: those of the core's tables, and a few more.

use bayes_core::{
    autodiff::{Binary, Unary, chain},
    dist::{Family, MAX_ARGUMENTS},
    simd,
};

/// The most operands of an operation. Arrays of operands are padded to this length.
pub(crate) const OPERANDS: usize = MAX_ARGUMENTS + 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Unary(Unary),
    Binary(Binary),
    /// The second operand unless the first is zero, else the third.
    If,
    /// The log-density at the first operand, the others being the family's arguments.
    LnPdf(Family),
    /// A product that is zero if either factor is, as b·ln a must be for 0⁰.
    Times,
    /// A finite number about as great as the greater operand, to be factored out of a sum of
    /// exponentials. Any number would give the same sum, so it counts as a constant.
    Scale,
}

impl Operation {
    /// Tells whether any of its slopes can differ from zero.
    pub fn has_slopes(self) -> bool {
        use Binary::{Equal, Less, LessOrEqual, NotEqual};
        !matches!(self, Self::Scale | Self::Binary(Less | LessOrEqual | Equal | NotEqual))
    }

    #[inline(always)]
    pub fn value(self, [a, b, c, d]: [f64; OPERANDS]) -> f64 {
        match self {
            Self::Unary(operation) => operation.value(a),
            Self::Binary(operation) => operation.value(a, b),
            Self::If if a.is_nan() => a,
            Self::If if a != 0.0 => b,
            Self::If => c,
            Self::LnPdf(family) => ln_pdf(family, a, &[b, c, d]),
            Self::Times => chain(a, b),
            Self::Scale => (if a > b { a } else { b }).clamp(f64::MIN, f64::MAX),
        }
    }

    /// Returns the derivative with respect to each operand, where the value is `y`.
    #[inline(always)]
    pub fn slopes(self, [a, b, c, d]: [f64; OPERANDS], y: f64) -> [f64; OPERANDS] {
        match self {
            Self::Unary(operation) => [operation.slope(a, y), 0.0, 0.0, 0.0],
            Self::Binary(operation) => {
                let [first, second] = operation.slopes(a, b, y);
                [first, second, 0.0, 0.0]
            }
            Self::If => [0.0, f64::from(a != 0.0), f64::from(a == 0.0), 0.0],
            Self::LnPdf(family) => {
                let score = family.score(a, &[b, c, d][..family.arguments().len()]);
                [score.x, score.arguments[0], score.arguments[1], score.arguments[2]]
            }
            Self::Times => [b, a, 0.0, 0.0],
            Self::Scale => [0.0; OPERANDS],
        }
    }

    /// Calls `work` with this operation as a constant, so that a loop in it compiles to vector code.
    #[inline(always)]
    #[rustfmt::skip]
    pub fn specialise(self, work: impl FnOnce(Self)) {
        match self {
            Self::Unary(which) => which.specialise(#[inline(always)] |it| work(Self::Unary(it))),
            Self::Binary(which) => which.specialise(#[inline(always)] |it| work(Self::Binary(it))),
            Self::If => simd::dispatch(#[inline(always)] || work(Self::If)),
            Self::Times => simd::dispatch(#[inline(always)] || work(Self::Times)),
            Self::Scale => simd::dispatch(#[inline(always)] || work(Self::Scale)),
            Self::LnPdf(family) => work(Self::LnPdf(family)),
        }
    }
}

/// Is undefined, not zero, for arguments beyond their domains, so that the mistake is reported.
pub(crate) fn ln_pdf(family: Family, x: f64, arguments: &[f64]) -> f64 {
    let arguments = &arguments[..family.arguments().len()];
    let ln = family.ln_pdf(x, arguments);
    let mut pairs = family.arguments().iter().zip(arguments);
    let is_defined = ln > f64::NEG_INFINITY
        || (!x.is_nan() && pairs.all(|(argument, &value)| argument.domain.range().contains(value)));
    if is_defined { ln } else { f64::NAN }
}
