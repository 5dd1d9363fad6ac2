//! A count of signal and background, where the background has a gamma distribution beforehand.

use std::sync::Arc;

use bayes_core::{
    CountMixture, Interval, Marginal, PriorLabel, Univariate,
    dist::{Gamma, Poisson},
    quadrature::{Quadrature, Tabulated},
    random::Stream,
    require,
    special::IncompleteGamma,
};

use super::{
    fold::{Fold, FoldedSum},
    information::Information,
};
use crate::{
    Error, PriorChoice,
    stated::{ConfinedPrior, power_label, require_integrable},
};

const TOLERANCE: f64 = 1e-7;
/// Beyond this, doubles do not resolve a count's fluctuations well enough.
const LARGEST_COUNT: f64 = 1e12;

#[derive(Debug, Clone)]
enum SignalPrior {
    Reference(Arc<Information>),
    /// (signal + background)^(−½), which takes a half from the count.
    Jeffreys,
    Flat,
    Power(f64),
    /// A prior of the signal per unit of this exposure.
    Stated(ConfinedPrior, f64),
}

/// `count ~ Poisson(signal + background)`, with `background ~ Gamma(shape, scale)`.
#[derive(Debug, Clone)]
pub(crate) struct OverBackground {
    /// The power of the mean in the product of likelihood and prior.
    power: f64,
    shape: f64,
    scale: f64,
    expected: Gamma,
    fold: Fold,
    prior: SignalPrior,
}

impl OverBackground {
    /// A stated `prior` is that of the signal per unit of `exposure`.
    pub fn new(
        analysis: &'static str,
        count: f64,
        [shape, scale]: [f64; 2],
        prior: &PriorChoice,
        exposure: f64,
    ) -> Result<Self, Error> {
        require::that(count <= LARGEST_COUNT, "the count", "at most 1e12", count)?;
        let mean = shape * scale;
        require::that(
            (1e-30..=1e18).contains(&mean),
            "the expected background",
            "from 1e-30 to 1e18",
            mean,
        )?;
        let prior = match prior {
            PriorChoice::Reference => {
                SignalPrior::Reference(Arc::new(Information::new(shape, scale)))
            }
            PriorChoice::Jeffreys => SignalPrior::Jeffreys,
            PriorChoice::Flat => SignalPrior::Flat,
            PriorChoice::Power(power) => SignalPrior::Power(require_integrable(*power, 0.0)?),
            PriorChoice::Stated(named) => SignalPrior::Stated(
                ConfinedPrior::new(named, "a signal", Interval::POSITIVE)?,
                exposure,
            ),
            other => {
                return Err(other
                    .unknown(analysis, "reference, jeffreys, flat, power(p), or a distribution"));
            }
        };
        let power = if matches!(prior, SignalPrior::Jeffreys) { count - 0.5 } else { count };
        let (expected, fold) =
            (Gamma::new(shape, scale.recip())?, Fold::gamma(power, shape, scale));
        // The likelihood's logarithm would be so large that its rounding hid the signal.
        if count < mean && !(fold.ln_integral(1.0) > -3e10) {
            return Err(Error::Input(format!(
                "a count of {count} is too far below a background of {mean:e} to analyse"
            )));
        }
        Ok(Self { power, shape, scale, expected, fold, prior })
    }

    /// Describes the prior, with its curve in the signal per unit of `exposure`.
    pub fn label(&self, exposure: f64) -> PriorLabel {
        match self.prior.clone() {
            SignalPrior::Reference(information) => {
                PriorLabel::improper("reference", "√I(signal), with the background integrated out")
                    .citing("Demortier, Jain and Prosper (2010); Casadei (2012)")
                    .with_curve(move |x| information.prior(x * exposure).ln())
            }
            SignalPrior::Jeffreys => PriorLabel::improper("jeffreys", "1/√(signal + background)")
                .citing("Knoetig (2014)"),
            SignalPrior::Flat => PriorLabel::improper("flat", "1").with_curve(|_| 0.0),
            SignalPrior::Power(power) => power_label("signal", power),
            SignalPrior::Stated(prior, _) => prior.label(),
        }
    }

    /// The part of the prior that depends on the signal alone.
    fn ln_prior(&self, signal: f64) -> f64 {
        match &self.prior {
            SignalPrior::Reference(information) => information.prior(signal).ln(),
            SignalPrior::Jeffreys | SignalPrior::Flat => 0.0,
            SignalPrior::Power(power) => power * signal.ln(),
            SignalPrior::Stated(prior, exposure) => prior.law.ln_pdf(signal / exposure),
        }
    }

    /// Integrates over the signals that the prior allows.
    fn over_signals(&self) -> Quadrature {
        let SignalPrior::Stated(prior, exposure) = &self.prior else {
            return Quadrature::over(Interval::POSITIVE);
        };
        let [low, middle, high] = [0.25, 0.5, 0.75].map(|p| prior.law.quantile(p) * exposure);
        let range = Interval::new(prior.range.low * exposure, prior.range.high * exposure);
        Quadrature::over(range).near(middle, high - low)
    }

    fn small_whole_count(&self) -> Option<u32> {
        (self.power.fract() == 0.0 && self.power <= FoldedSum::LARGEST_COUNT)
            .then_some(self.power as u32)
    }

    pub fn signal(&self) -> Result<Tabulated, Error> {
        let Self { power, shape, scale, .. } = *self;
        let width = (power + 1.0 + shape * scale * scale).sqrt();
        let quadrature =
            self.over_signals().near((power - shape * scale).max(0.0) + 0.5 * width, width);
        // The background's counts are negative binomial.
        let ratio = |j: f64| (shape + j) / (j + 1.0) * (scale / (1.0 + scale));
        let sum = self
            .small_whole_count()
            .map(|count| FoldedSum::new((0..count).map(f64::from).map(ratio)));
        Ok(quadrature.tolerance(TOLERANCE).tabulate(|signal| {
            self.ln_prior(signal)
                + sum
                    .as_ref()
                    .map_or_else(|| self.fold.ln_integral(signal), |sum| sum.ln_sum(signal))
        })?)
    }

    /// Returns the posterior of the background, given a `typical` signal.
    pub fn background(&self, typical: f64) -> Result<Tabulated, Error> {
        let peak = self.fold.peak(typical);
        let quadrature =
            Quadrature::over(Interval::POSITIVE).near(peak.at, peak.width).tolerance(TOLERANCE);
        let update = |ln_likelihood: &dyn Fn(f64) -> f64| {
            Ok(quadrature.tabulate(|background| {
                self.expected.ln_pdf(background) + ln_likelihood(background)
            })?)
        };
        let flat = Fold::flat(self.power);
        match (&self.prior, self.small_whole_count()) {
            (SignalPrior::Reference(information), Some(count)) => {
                let averages = gamma_averages(information, count);
                let sum = FoldedSum::new(averages.windows(2).map(|pair| pair[1] / pair[0]));
                update(&|background| sum.ln_sum(background))
            }
            // The prior is straight to 1e-7 over the signals that so large a count allows.
            (SignalPrior::Reference(information), None)
                if self.power < 2e-7 * information.finest.powi(2) =>
            {
                update(&|background| {
                    let (ln_mass, signal) = flat.with_average(background, 1.0, |x| x);
                    ln_mass + information.prior(signal).ln()
                })
            }
            (SignalPrior::Reference(information), None) => update(&|background| {
                let (ln_mass, prior) =
                    flat.with_average(background, information.finest, |x| information.prior(x));
                ln_mass + prior.ln()
            }),
            (SignalPrior::Jeffreys | SignalPrior::Flat, _) => {
                let total = IncompleteGamma::new(self.power + 1.0);
                update(&|background| total.tails(background).ln_upper())
            }
            (SignalPrior::Power(_) | SignalPrior::Stated(..), _) => {
                let signals = self.over_signals().tolerance(0.1 * TOLERANCE);
                update(&|background| {
                    let peak = flat.peak(background);
                    let ln_f =
                        |signal| self.ln_prior(signal) + flat.ln_integrand(background, signal);
                    signals.clone().near(peak.at, peak.width).ln_inner(ln_f)
                })
            }
        }
    }

    /// Draws the background, given the signal.
    pub fn draw_background(&self, signal: f64, rng: &mut Stream) -> f64 {
        let peak = self.fold.peak(signal);
        let quadrature = Quadrature::over(Interval::POSITIVE)
            .near(peak.at, peak.width)
            .tolerance(1e-5)
            .depth(20.0);
        quadrature
            .tabulate(|background| self.fold.ln_integrand(signal, background))
            .map_or(f64::NAN, |law| law.draw(rng))
    }

    /// Returns the distribution of the count in `stretch` times the exposure.
    pub fn next(&self, signal: &dyn Univariate, stretch: f64) -> Result<Marginal, Error> {
        let (least, typical) = (signal.support().low, signal.quantile(0.5));
        let (peak, flat) = (self.fold.peak(typical), Fold::flat(self.power));
        let [mean, sd] = [self.shape, self.shape.sqrt()].map(|x| x * self.scale);
        let totals = Quadrature::over(Interval::new(least, f64::INFINITY))
            .near(typical + peak.at, peak.width);
        let totals = totals.tolerance(10.0 * TOLERANCE).depth(40.0).tabulate(|total| {
            let most = signal.support().high;
            let mut backgrounds =
                Quadrature::over(Interval::new((total - most).max(0.0), total - least))
                    .near(mean, sd);
            if matches!(self.prior, SignalPrior::Stated(..)) {
                backgrounds = backgrounds.near(total - typical, signal.quantile(0.75) - typical);
            }
            let ln_f =
                |background| self.expected.ln_pdf(background) + self.ln_prior(total - background);
            flat.ln_integrand(0.0, total) + backgrounds.tolerance(TOLERANCE).ln_inner(ln_f)
        })?;
        Ok(CountMixture::over(&totals.nodes(), |total| Poisson::new(stretch * total))?.into())
    }
}

/// Returns ∫ Poisson(k | signal) · prior(signal) for k up to `count`, in a common unit, by the
/// trapezoidal rule in ln signal.
fn gamma_averages(information: &Information, count: u32) -> Vec<f64> {
    let n = f64::from(count);
    let step = 0.9 / (n + 6.0).sqrt();
    let (least, most) = (3e-5 * information.finest.min(1.0), n + 7.0 * n.sqrt() + 25.0);
    let reciprocals: Vec<f64> = (1..=count + 1).map(|k| f64::from(k).recip()).collect();
    let mut averages = vec![0.0; reciprocals.len()];
    // Below the first point, the terms for k = 0 are a geometric series and the others negligible.
    averages[0] = least * information.prior(least) / step.exp_m1();
    for i in 0..=((most / least).ln() / step) as u32 {
        let signal = least * (f64::from(i) * step).exp();
        let mut term = signal * (-signal).exp() * information.prior(signal);
        for (average, reciprocal) in averages.iter_mut().zip(&reciprocals) {
            *average += term;
            term *= signal * reciprocal;
            if term < 1e-30 * *average && signal * reciprocal < 1.0 {
                break;
            }
        }
    }
    averages
}
