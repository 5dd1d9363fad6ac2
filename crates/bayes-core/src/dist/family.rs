//! The distributions that models name, as functions of their arguments.

use std::{fmt, sync::Arc};

use rand::Rng;

use super::{
    Bernoulli, Beta, Binomial, Cauchy, Exponential, Gamma, Laplace, LogNormal, NegativeBinomial,
    Normal, Pareto, Poisson, Student, Uniform, Weibull,
    law::{Law, Parametric},
};
use crate::{Error, Interval, Univariate};

/// The most arguments that a [`Family`] takes. Gradients are padded to this length with zeros.
pub const MAX_ARGUMENTS: usize = 3;

/// The values that an argument may take. All are finite.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    /// Any number.
    Real,
    /// Above 0.
    Positive,
    /// From 0 upwards.
    NonNegative,
    /// From 0 to 1.
    Probability,
    /// Above 0, up to 1.
    PositiveProbability,
    /// A whole number from 0 upwards. Densities extend smoothly to the numbers between.
    Count,
}

impl Domain {
    /// Returns the smallest interval that holds the values.
    pub fn range(self) -> Interval {
        match self {
            Self::Real => Interval::REAL,
            Self::Positive | Self::NonNegative | Self::Count => Interval::POSITIVE,
            Self::Probability | Self::PositiveProbability => Interval::UNIT,
        }
    }

    /// Tells whether a density is defined at this value of the argument.
    #[inline]
    pub fn admits(self, value: f64) -> bool {
        let refuses_zero = matches!(self, Self::Positive | Self::PositiveProbability);
        value.is_finite() && self.range().contains(value) && !(refuses_zero && value == 0.0)
    }
}

/// One argument of a [`Family`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Argument {
    /// Its name, such as `"rate"`.
    pub name: &'static str,
    /// Its valid values.
    pub domain: Domain,
    /// Whether an end of the support depends on it, so that it is not a regular parameter.
    pub moves_support: bool,
}

/// The derivatives of a log-density.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    /// With respect to each argument.
    pub arguments: [f64; MAX_ARGUMENTS],
    /// With respect to the value; for a count, of the smooth extension of the mass.
    pub x: f64,
}

macro_rules! families {
    ($($variant:ident $name:literal ($($argument:ident: $domain:ident $($moves:literal)?),+),)+) => {
        /// A named distribution, with its arguments left open.
        ///
        /// Methods take the arguments as a slice, in the order of [`arguments`](Self::arguments).
        ///
        /// ```
        /// use bayes_core::dist::Family;
        ///
        /// let family: Family = "exponential".parse()?;
        /// assert_eq!(family.ln_pdf(3.0, &[1.0]), -3.0);
        /// assert_eq!(family.score(3.0, &[1.0]).arguments[0], -2.0);
        /// assert_eq!(family.information(&[2.0])[0][0], 0.25);
        /// # Ok::<(), bayes_core::Error>(())
        /// ```
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Family {
            $(
                #[doc = concat!("[`", stringify!($variant), "`], written `", $name, stringify!(($($argument),+)), "`.")]
                $variant,
            )+
        }

        impl Family {
            /// Every family.
            pub const ALL: [Self; 15] = [$(Self::$variant),+];

            /// Returns the name by which users write it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            /// Returns its arguments, in order.
            #[inline]
            pub fn arguments(self) -> &'static [Argument] {
                match self {
                    $(Self::$variant => const { &[$(Argument {
                        name: stringify!($argument),
                        domain: Domain::$domain,
                        moves_support: false $(|| $moves)?,
                    }),+] },)+
                }
            }

            /// Builds the distribution and hands it over. `args` must have the right length.
            #[inline(always)]
            fn build<T>(self, args: &[f64], task: impl FnOnce(&dyn Member) -> T) -> Result<T, Error> {
                match (self, args) {
                    (Self::Binomial, &[n, p]) if n.fract() != 0.0 => Ok(task(&Binomial::weighted(n, p)?)),
                    $((Self::$variant, &[$($argument),+]) => Ok(task(&$variant::new($($argument),+)?)),)+
                    _ => Err(self.miscounted(args.len())),
                }
            }

            /// Returns the distribution that these arguments select.
            ///
            /// # Errors
            ///
            /// [`Error::Value`] for an invalid argument; [`Error::Input`] for too many or
            /// too few.
            pub fn distribution(self, args: &[f64]) -> Result<Arc<dyn Univariate>, Error> {
                match (self, args) {
                    $((Self::$variant, &[$($argument),+]) => Ok(Arc::new($variant::new($($argument),+)?)),)+
                    _ => Err(self.miscounted(args.len())),
                }
            }
        }
    };
}

// `true` marks an argument that moves the support.
families! {
    Normal "normal" (mean: Real, sd: Positive),
    LogNormal "lognormal" (mu: Real, sigma: Positive),
    Student "student" (df: Positive, location: Real, scale: Positive),
    Cauchy "cauchy" (location: Real, scale: Positive),
    Laplace "laplace" (location: Real, scale: Positive),
    Exponential "exponential" (rate: Positive),
    Gamma "gamma" (shape: Positive, rate: Positive),
    Weibull "weibull" (shape: Positive, scale: Positive),
    Pareto "pareto" (minimum: Positive true, index: Positive),
    Beta "beta" (a: Positive, b: Positive),
    Uniform "uniform" (low: Real true, high: Real true),
    Poisson "poisson" (mean: NonNegative),
    Binomial "binomial" (n: Count true, p: Probability),
    Bernoulli "bernoulli" (p: Probability),
    NegativeBinomial "negative_binomial" (failures: Positive, p: PositiveProbability),
}

/// A distribution that belongs to a family.
trait Member: Univariate + Parametric {
    /// The derivative of the log-density, even of a count.
    fn x_score(&self, x: f64) -> f64;
}

impl<T: Univariate + Parametric + Law> Member for T {
    fn x_score(&self, x: f64) -> f64 {
        self.slope(x)
    }
}

impl Member for Cauchy {
    fn x_score(&self, x: f64) -> f64 {
        self.0.slope(x)
    }
}

impl Member for Bernoulli {
    fn x_score(&self, x: f64) -> f64 {
        self.0.slope(x)
    }
}

impl Family {
    /// Tells whether the values are whole numbers.
    pub fn is_discrete(self) -> bool {
        matches!(self, Self::Poisson | Self::Binomial | Self::Bernoulli | Self::NegativeBinomial)
    }

    /// Tells whether the density is defined for these arguments.
    #[inline]
    pub fn admits(self, args: &[f64]) -> bool {
        let arguments = self.arguments();
        args.len() == arguments.len()
            && arguments.iter().zip(args).all(|(argument, value)| argument.domain.admits(*value))
            && (self != Self::Uniform || Uniform::spans(args[0], args[1]))
    }

    /// Returns the range of the values. Only arguments that move the support are read.
    pub fn support(self, args: &[f64]) -> Interval {
        let argument = |index: usize| args.get(index).copied().unwrap_or(f64::NAN);
        match self {
            Self::Normal | Self::Student | Self::Cauchy | Self::Laplace => Interval::REAL,
            Self::Beta | Self::Bernoulli => Interval::UNIT,
            Self::Pareto => Interval::new(argument(0), f64::INFINITY),
            Self::Uniform => Interval::new(argument(0), argument(1)),
            Self::Binomial => Interval::new(0.0, argument(0)),
            _ => Interval::POSITIVE,
        }
    }

    /// Returns the log-density or log-mass: −∞ outside the support, and for invalid arguments.
    /// Counts need not be whole.
    #[inline]
    pub fn ln_pdf(self, x: f64, args: &[f64]) -> f64 {
        self.with(args, |member| member.ln_pdf(x)).unwrap_or(f64::NEG_INFINITY)
    }

    /// Returns the derivatives of [`ln_pdf`](Self::ln_pdf): zeros outside the support, and
    /// for invalid arguments.
    #[inline]
    pub fn score(self, x: f64, args: &[f64]) -> Score {
        self.with(args, |member| Score { arguments: member.score(x), x: member.x_score(x) })
            .filter(|_| self.support(args).contains(x))
            .unwrap_or(Score { arguments: [0.0; MAX_ARGUMENTS], x: 0.0 })
    }

    /// Returns the Fisher information of one observation, E[s sᵀ] for the score s of the
    /// arguments, or NaN for invalid ones.
    ///
    /// An argument that moves the support is not regular, and its entries yield no prior; those of
    /// the binomial's `n` are zero.
    pub fn information(self, args: &[f64]) -> [[f64; MAX_ARGUMENTS]; MAX_ARGUMENTS] {
        self.with(args, |member| member.information())
            .unwrap_or([[f64::NAN; MAX_ARGUMENTS]; MAX_ARGUMENTS])
    }

    /// Returns ln P(X > x), the log-likelihood of a value censored at `x`; −∞ for invalid arguments.
    pub fn ln_sf(self, x: f64, args: &[f64]) -> f64 {
        self.with(args, |member| member.ln_sf(x)).unwrap_or(f64::NEG_INFINITY)
    }

    /// Returns the derivatives of [`ln_sf`](Self::ln_sf): zeros where it is constant.
    ///
    /// Those in the shapes of the gamma, beta, t and count families have no closed form, and come
    /// from differences, good to about 1e-9.
    pub fn ln_sf_score(self, x: f64, args: &[f64]) -> Score {
        let x = if self.is_discrete() { x.floor() } else { x };
        let mut score = Score { arguments: [0.0; MAX_ARGUMENTS], x: 0.0 };
        self.with(args, |member| {
            let ln_sf = member.ln_sf(x);
            if ln_sf == 0.0 || ln_sf == f64::NEG_INFINITY {
                return;
            }
            let hazard = (member.ln_pdf(x) - ln_sf).exp();
            score.x = if self.is_discrete() { 0.0 } else { -hazard };
            for (index, drift) in member.drift(x).into_iter().enumerate() {
                score.arguments[index] =
                    drift.map_or_else(|| self.ln_sf_slope(x, args, index), |drift| hazard * drift);
            }
        });
        score
    }

    /// Draws one value, or returns NaN for invalid arguments.
    pub fn draw(self, args: &[f64], rng: &mut dyn Rng) -> f64 {
        self.with(args, |member| member.draw(rng)).unwrap_or(f64::NAN)
    }

    /// Like `build`, but never allocates an error.
    #[inline(always)]
    fn with<T>(self, args: &[f64], task: impl FnOnce(&dyn Member) -> T) -> Option<T> {
        if self.admits(args) { self.build(args, task).ok() } else { None }
    }

    /// Differentiates `ln_sf` in a shape, by the five-point rule.
    fn ln_sf_slope(self, x: f64, args: &[f64], index: usize) -> f64 {
        // A change of √shape moves a distribution by about its width, but t hardly moves at all.
        let shape = args[index] - if self == Self::Binomial { x } else { 0.0 };
        let step = 2e-3 * if self == Self::Student { shape } else { shape.min(shape.sqrt()) };
        let at = |steps: f64| {
            let mut moved = [0.0; MAX_ARGUMENTS];
            moved[..args.len()].copy_from_slice(args);
            moved[index] += steps * step;
            self.ln_sf(x, &moved[..args.len()])
        };
        (8.0 * (at(1.0) - at(-1.0)) - (at(2.0) - at(-2.0))) / (12.0 * step)
    }

    /// Returns how it is written, such as `gamma(shape, rate)`.
    pub fn signature(self) -> String {
        let names: Vec<_> = self.arguments().iter().map(|argument| argument.name).collect();
        format!("{self}({})", names.join(", "))
    }

    fn miscounted(self, given: usize) -> Error {
        let wanted = self.arguments().len();
        let plural = if wanted == 1 { "" } else { "s" };
        let signature = self.signature();
        Error::Input(format!("{signature} takes {wanted} argument{plural}, got {given}"))
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
