//! The probabilities on the two sides of a point.

/// The probabilities below and above a point.
///
/// It holds the one that may be small, as a factor and an exponent, so that both keep their
/// relative accuracy and their logarithms stay finite where they underflow.
#[derive(Debug, Clone, Copy)]
pub struct Tails {
    holds_lower: bool,
    factor: f64,
    exponent: f64,
}

impl Tails {
    /// The lower tail, or else the upper, is `factor`·exp(`exponent`).
    #[inline]
    pub(crate) const fn new(holds_lower: bool, factor: f64, exponent: f64) -> Self {
        Self { holds_lower, factor, exponent }
    }

    /// All the probability is above the point, or else below it.
    pub(crate) const fn all_above(above: bool) -> Self {
        Self::new(above, 0.0, 0.0)
    }

    pub(crate) const UNDEFINED: Self = Self::new(true, f64::NAN, 0.0);

    /// Exchanges the two sides.
    #[inline]
    pub(crate) fn mirrored(self) -> Self {
        Self { holds_lower: !self.holds_lower, ..self }
    }

    /// Returns the probability at or below the point.
    #[inline]
    pub fn lower(self) -> f64 {
        if self.holds_lower { self.held() } else { 1.0 - self.held() }
    }

    /// Returns the probability above the point.
    #[inline]
    pub fn upper(self) -> f64 {
        self.mirrored().lower()
    }

    /// Returns the logarithm of [`lower`](Self::lower).
    #[inline]
    pub fn ln_lower(self) -> f64 {
        if self.holds_lower {
            (self.factor.ln() + self.exponent).clamp(f64::NEG_INFINITY, 0.0)
        } else {
            (-self.held()).ln_1p()
        }
    }

    /// Returns the logarithm of [`upper`](Self::upper).
    #[inline]
    pub fn ln_upper(self) -> f64 {
        self.mirrored().ln_lower()
    }

    #[inline]
    fn held(self) -> f64 {
        let scale = if self.exponent == 0.0 { 1.0 } else { self.exponent.exp() };
        (self.factor * scale).clamp(0.0, 1.0)
    }
}
