//! A distribution seen through a rising function, with moments that are known some other way.

use bayes_core::{
    Affine, Error, Interval, Shape, Univariate,
    dist::InverseGamma,
    quadrature::Tabulated,
    solve,
    special::{ln_1p_minus_x, ln_gamma_ratio, logistic, stirling_remainder},
};
use rand::Rng;

/// The least change in a log-density that is not a table's noise.
const NOISE: f64 = 1e-6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Map {
    Same,
    Root,
    Exp,
    Tanh,
}

impl Map {
    fn forwards(self, z: f64) -> f64 {
        match self {
            Self::Same => z,
            Self::Root => z.sqrt(),
            Self::Exp => z.exp(),
            Self::Tanh => z.tanh(),
        }
    }

    /// A value outside the map's range goes to the nearer end.
    fn backwards(self, x: f64) -> f64 {
        match self {
            Self::Same => x,
            Self::Root => x * x.abs(),
            Self::Exp => x.clamp(0.0, f64::INFINITY).ln(),
            // The library's atanh loses digits near −1.
            Self::Tanh => x.abs().clamp(0.0, 1.0).atanh().copysign(x),
        }
    }

    fn ln_slope(self, z: f64) -> f64 {
        match self {
            Self::Same => 0.0,
            Self::Root => -0.5 * (4.0 * z).ln(),
            Self::Exp => z,
            Self::Tanh => -2.0 * ln_cosh(z),
        }
    }
}

/// Returns ln cosh x, with its relative accuracy near zero and no overflow.
pub fn ln_cosh(x: f64) -> f64 {
    if x.abs() > 20.0 { x.abs() - std::f64::consts::LN_2 } else { 0.5 * x.sinh().powi(2).ln_1p() }
}

/// The distribution of `map(Z)`.
#[derive(Debug, Clone)]
pub struct Mapped<D> {
    pub inner: D,
    pub map: Map,
    pub shape: Shape,
    pub mean: Option<f64>,
    pub sd: Option<f64>,
}

impl Mapped<InverseGamma> {
    /// The posterior of a standard deviation that is `estimate` on `df` degrees of freedom: that of
    /// `estimate · √(df/χ²)`.
    pub fn sd(estimate: f64, df: f64) -> Result<Affine<Self>, Error> {
        let half = 0.5 * df;
        // ln(E[σ]²/E[σ²]) is about −1/(2·df), and is summed from terms that are as small.
        let ln_share = |k: f64| {
            2.0 * (k * ln_1p_minus_x(0.5 / k) + stirling_remainder(k + 0.5) - stirling_remainder(k))
        };
        let law = Self {
            inner: InverseGamma::new(half, half)?,
            map: Map::Root,
            shape: Shape::Peak((df / (df + 1.0)).sqrt()),
            mean: (df > 1.0).then(|| half.sqrt() * ln_gamma_ratio(half, -0.5).exp()),
            sd: (df > 2.0).then(|| (-ln_share(half - 1.0).exp_m1() * df / (df - 2.0)).sqrt()),
        };
        Affine::new(law, 0.0, estimate)
    }
}

impl Mapped<Tabulated> {
    /// Maps a table, and finds where the new density turns. It starts with no moments.
    pub fn table(inner: Tabulated, map: Map) -> Self {
        let height = |z: f64| inner.ln_pdf(z) - map.ln_slope(z);
        let place = |i: i32| {
            let tail = logistic(-0.25 * f64::from(i.abs()));
            if i < 0 { inner.quantile(tail) } else { inner.upper_quantile(tail) }
        };
        let places: Vec<f64> = (-100..=100).map(place).collect();
        let (mut turns, mut direction, mut extreme) = (Vec::new(), 0.0, 0);
        for (i, &z) in places.iter().enumerate() {
            let change = height(z) - height(places[extreme]);
            if direction * change > 0.0 {
                extreme = i;
            } else if change.abs() > NOISE {
                if direction != 0.0 {
                    let bracket = Interval::new(places[extreme - 1], places[extreme + 1]);
                    let (start, tolerance) = (places[extreme], 1e-7 * bracket.width());
                    let turn = solve::maximum(bracket, start, tolerance, |z| direction * height(z));
                    turns.push(map.forwards(turn.0));
                }
                (direction, extreme) = (change.signum(), i);
            }
        }
        let shape = match turns[..] {
            [] => Shape::Peak(map.forwards(f64::INFINITY.copysign(direction))),
            [mode] if direction < 0.0 => Shape::Peak(mode),
            _ => Shape::Turns(turns),
        };
        Self { inner, map, shape, mean: None, sd: None }
    }
}

impl<D: Univariate> Univariate for Mapped<D> {
    fn support(&self) -> Interval {
        let inner = self.inner.support();
        Interval::new(self.map.forwards(inner.low), self.map.forwards(inner.high))
    }

    fn shape(&self) -> Shape {
        self.shape.clone()
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        let z = match self.map {
            _ if x.is_nan() => return x,
            _ if !self.support().contains(x) || x.is_infinite() => return f64::NEG_INFINITY,
            Map::Root | Map::Exp if x == 0.0 => {
                let rises = matches!(self.shape, Shape::Peak(mode) if mode > 0.0);
                return if rises { f64::NEG_INFINITY } else { f64::INFINITY };
            }
            Map::Tanh => self.map.backwards(x.clamp((-1.0_f64).next_up(), 1.0_f64.next_down())),
            _ => self.map.backwards(x),
        };
        match self.inner.ln_pdf(z) {
            f64::NEG_INFINITY => f64::NEG_INFINITY,
            height => height - self.map.ln_slope(z),
        }
    }

    fn ln_pdf_slope(&self, x: f64) -> Option<f64> {
        let slope = self.inner.ln_pdf_slope(self.map.backwards(x))?;
        match self.map {
            Map::Same => Some(slope),
            Map::Root => Some(2.0 * x * slope + x.recip()),
            Map::Exp => Some((slope - 1.0) / x),
            Map::Tanh => None,
        }
    }

    fn cdf(&self, x: f64) -> f64 {
        self.inner.cdf(self.map.backwards(x))
    }

    fn sf(&self, x: f64) -> f64 {
        self.inner.sf(self.map.backwards(x))
    }

    fn ln_cdf(&self, x: f64) -> f64 {
        self.inner.ln_cdf(self.map.backwards(x))
    }

    fn ln_sf(&self, x: f64) -> f64 {
        self.inner.ln_sf(self.map.backwards(x))
    }

    fn quantile(&self, p: f64) -> f64 {
        self.map.forwards(self.inner.quantile(p))
    }

    fn upper_quantile(&self, tail: f64) -> f64 {
        self.map.forwards(self.inner.upper_quantile(tail))
    }

    fn mean(&self) -> Option<f64> {
        self.mean
    }

    fn sd(&self) -> Option<f64> {
        self.sd
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.map.forwards(self.inner.draw(rng))
    }
}
