//! The share of one kind of event in a sample whose labels are sometimes wrong.

use std::collections::BTreeMap;

use bayes_core::{
    Affine, CountMixture, Interval, Marginal, Method, Posterior, PriorLabel,
    dist::{Binomial, Family},
    quadrature::{Node, Quadrature, Tabulated},
    random::Stream,
    simd::scalar,
};

use super::tagging::{TagRate, Tagging, Updated, counted};
use crate::{
    Error, PriorChoice,
    counts::require_countable,
    numerics::{BetaKernel, Chances},
    stated::ConfinedPrior,
};

/// The relative error of the posterior over uncertain rates, and that which is enough for drawing them.
const TOLERANCE: f64 = 1e-7;
const DRAW_TOLERANCE: f64 = 1e-3;

/// A tagged sample: `tagged ~ Binomial(total, φ)`, with `φ = fraction · P + (1 − fraction) · Q`.
///
/// P is the chance that an event of the wanted kind is tagged, and Q that another is. The default
/// prior is the reference prior given the two, which is proper:
///
/// ```text
/// π(fraction | P, Q) = (P − Q) / (2 √(φ(1 − φ)) · (asin √P − asin √Q))
/// ```
///
/// ```
/// use bayes_models::sources::{Fraction, TagRate};
///
/// let [tag, mistag] = [0.852, 0.197].map(|mean| TagRate::Normal { mean, sd: 0.005 });
/// let helium = Fraction::new(97.0, 115.0, tag, mistag).posterior()?;
/// assert!((helium.marginal("fraction")?.mean().unwrap() - 0.9504).abs() < 1e-4);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Fraction {
    tagged: f64,
    total: f64,
    rates: [TagRate; 2],
    prior: PriorChoice,
    next_total: Option<f64>,
}

impl Fraction {
    /// Describes a sample in which `tagged` of `total` events got the tag.
    pub fn new(
        tagged: f64,
        total: f64,
        tag_rate: impl Into<TagRate>,
        mistag_rate: impl Into<TagRate>,
    ) -> Self {
        Self {
            tagged,
            total,
            rates: [tag_rate.into(), mistag_rate.into()],
            prior: PriorChoice::Reference,
            next_total: None,
        }
    }

    /// Sets the prior: reference (the default, which is also Jeffreys'), flat, or any distribution.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Adds the quantity `next`: the number tagged in another sample of this size. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { next_total: predict.then_some(self.total.round()), ..self }
    }

    /// Adds the quantity `next`: the number tagged among `total` new events.
    pub fn predict_for(self, total: u64) -> Self {
        Self { next_total: Some(total as f64), ..self }
    }

    /// Returns the posterior of `fraction`.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for counts or rates out of their range; [`Error::Unidentified`] if the two
    /// rates are fixed and equal; [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let model = Model::new(self)?;
        let table = model.fraction()?;
        let trials = self.total.round();
        let next = self
            .next_total
            .map(|trials| model.next(&table, require_countable(trials)?))
            .transpose()?;
        let fraction = Affine::new(table, model.origin(), 1.0)?;
        let posterior =
            Posterior::new(Method::Quadrature, model.label(&self.prior)).with("fraction", fraction);
        let mut posterior = model.warnings(self.total).fold(posterior, Posterior::with_warning);
        let repeat = move |trials: f64, rng: &mut Stream, given: &[f64]| {
            Family::Binomial.draw(&[trials, model.draw_share([given[0], 1.0 - given[0]], rng)], rng)
        };
        if let Some((next, trials)) = next.zip(self.next_total) {
            let repeat = repeat.clone();
            posterior = posterior
                .with_dependent("next", next, move |rng, given| repeat(trials, rng, given));
        }
        let observed = [self.tagged].into_iter().collect();
        Ok(posterior
            .with_replicates(observed, move |rng, given, emit| emit(repeat(trials, rng, given))))
    }
}

#[derive(Debug, Clone)]
enum FractionPrior {
    Reference,
    Flat,
    Stated(ConfinedPrior),
}

/// The checked analysis. A "share" is φ, the chance that any event is tagged.
#[derive(Debug, Clone)]
struct Model {
    tag: Tagging,
    mistag: Tagging,
    prior: FractionPrior,
    /// Its kernel is the likelihood times √(φ(1 − φ)).
    likelihood: BetaKernel,
    /// The share that the counts alone suggest.
    seen: f64,
    variance: f64,
}

impl Model {
    fn new(analysis: &Fraction) -> Result<Self, Error> {
        let Fraction { tagged, total, rates, .. } = *analysis;
        let likelihood = counted(tagged, total)?;
        let (seen, variance) = (likelihood.centre[0], likelihood.variance());
        let (tag, mistag) =
            (Tagging::new(rates[0], "the tag rate")?, Tagging::new(rates[1], "the mistag rate")?);
        if tag.is_fixed() && mistag.is_fixed() && tag.mean == mistag.mean {
            let cause =
                "the tag rate equals the mistag rate, so the tags say nothing about the fraction";
            return Err(Error::Unidentified(cause.into()));
        }
        let prior = match &analysis.prior {
            PriorChoice::Flat => FractionPrior::Flat,
            PriorChoice::Stated(named) => {
                FractionPrior::Stated(ConfinedPrior::new(named, "a fraction", Interval::UNIT)?)
            }
            objective if objective.is_objective() => FractionPrior::Reference,
            other => {
                return Err(
                    other.unknown("fraction", "reference, jeffreys, flat, or a distribution")
                );
            }
        };
        Ok(Self { tag, mistag, prior, likelihood, seen, variance })
    }

    fn label(&self, choice: &PriorChoice) -> PriorLabel {
        let rates = [self.tag.typical(), self.mistag.typical()];
        let label = match &self.prior {
            FractionPrior::Reference => {
                PriorLabel::proper(choice.name(), "1/√(φ(1 − φ)), φ the chance of a tag")
                    .citing("Sun and Berger (1998)")
            }
            FractionPrior::Flat => PriorLabel::proper("flat", "1"),
            FractionPrior::Stated(prior) => return prior.label(),
        };
        let power = if matches!(self.prior, FractionPrior::Reference) { -0.5 } else { 0.0 };
        label.with_curve(move |fraction| {
            power * shares([fraction, 1.0 - fraction], rates).iter().product::<f64>().ln()
        })
    }

    fn warnings(&self, total: f64) -> impl Iterator<Item = &'static str> + use<> {
        let Self { tag, mistag, seen, variance, .. } = self;
        let beyond = |rate: &Tagging, other: &Tagging| {
            let spread =
                variance.max(rate.mean * (1.0 - rate.mean) / (total + 2.0)) + rate.sd * rate.sd;
            (seen - rate.mean) * (rate.mean - other.mean).signum() > 3.0 * spread.sqrt()
        };
        let alike = (tag.mean - mistag.mean).abs() < 2.0 * tag.sd.hypot(mistag.sd);
        let warnings = [
            (total == 0.0, "there are no events, so this is the prior"),
            (alike, "the tag and mistag rates overlap, so the tags say little about the fraction"),
            (
                !alike && (beyond(tag, mistag) || beyond(mistag, tag)),
                "the share of events tagged is over 3σ from any that these tag rates allow; check the rates",
            ),
        ];
        warnings.into_iter().filter_map(|(applies, text)| applies.then_some(text))
    }

    fn miss(&self, fraction: Chances, mistag: Chances) -> f64 {
        self.seen - shares(fraction, [self.tag.typical(), mistag])[0]
    }

    /// The tag rate, given the data and everything else.
    fn tag_given(
        &self,
        fraction: Chances,
        mistag: Chances,
    ) -> Updated<'_, impl Fn(Chances) -> f64 + Copy> {
        // The reference prior takes another half from each power, and has a normaliser.
        let (likelihood, reference) =
            (self.likelihood, f64::from(matches!(self.prior, FractionPrior::Reference)));
        self.tag.given(
            self.tag.updated(fraction[0], self.miss(fraction, mistag), self.variance),
            #[inline(always)]
            move |tag| {
                likelihood.ln_at(shares(fraction, [tag, mistag]), [0.5 + 0.5 * reference; 2])
                    + reference * ln_normaliser(tag, mistag)
            },
        )
    }

    /// The mistag rate, given the data and the fraction.
    fn mistag_given(&self, fraction: Chances) -> Updated<'_, impl Fn(Chances) -> f64 + Copy> {
        let variance = self.variance + (fraction[0] * self.tag.sd).powi(2);
        let near =
            self.mistag.updated(fraction[1], self.miss(fraction, self.mistag.typical()), variance);
        self.mistag.given(near, move |mistag| self.tag_given(fraction, mistag).ln_average())
    }

    /// The fraction that the counts and the typical rates suggest, which may lie out of range.
    fn estimate(&self) -> f64 {
        let contrast = self.tag.mean - self.mistag.mean;
        if contrast == 0.0 { 0.5 } else { (self.seen - self.mistag.mean) / contrast }
    }

    /// The end from which the fraction is measured: the likelier one, which doubles then resolve.
    fn origin(&self) -> f64 {
        let strain =
            |rate: &Tagging| (self.seen - rate.mean).powi(2) / (self.variance + rate.sd * rate.sd);
        let is_upper = match self.estimate() {
            estimate @ 0.0..=1.0 => estimate > 0.5,
            _ => strain(&self.tag) < strain(&self.mistag),
        };
        f64::from(is_upper && !matches!(self.prior, FractionPrior::Stated(_)))
    }

    fn at(&self, offset: f64) -> Chances {
        [self.origin() + offset, (1.0 - self.origin()) - offset]
    }

    /// The posterior of the fraction's offset from the origin.
    fn fraction(&self) -> Result<Tabulated, Error> {
        let (Self { tag, mistag, .. }, origin) = (self, self.origin());
        let quadrature = match &self.prior {
            FractionPrior::Stated(prior) => prior.quadrature(),
            _ => Quadrature::over(Interval::new(0.0 - origin, 1.0 - origin)),
        };
        let sd = (self.variance + tag.sd * tag.sd + mistag.sd * mistag.sd).sqrt();
        let width = (sd / (tag.mean - mistag.mean).abs()).min(0.25);
        let mut quadrature = quadrature.near(self.estimate() - origin, width);
        if !(tag.is_fixed() && mistag.is_fixed()) {
            quadrature = quadrature.tolerance(TOLERANCE).depth(150.0);
            // A share beyond both rates can be explained by either one being wrong, which makes two modes.
            if !Interval::UNIT.contains(self.estimate()) {
                quadrature = quadrature.near(f64::from(self.estimate() < 0.0) - origin, width);
            }
        }
        Ok(quadrature.tabulate(|offset| {
            let ln_stated = match &self.prior {
                FractionPrior::Stated(prior) => prior.law.ln_pdf(offset),
                _ => 0.0,
            };
            ln_stated + self.mistag_given(self.at(offset)).ln_average()
        })?)
    }

    /// Draws the share, given the fraction.
    fn draw_share(&self, fraction: Chances, rng: &mut Stream) -> f64 {
        let mistag = self.mistag_given(fraction).draw(DRAW_TOLERANCE, rng);
        let tag = self.tag_given(fraction, mistag).draw(DRAW_TOLERANCE, rng);
        shares(fraction, [tag, mistag])[0].clamp(0.0, 1.0)
    }

    /// Averages the binomial over the posterior of the fraction and both rates.
    fn next(&self, offsets: &Tabulated, trials: f64) -> Result<Marginal, Error> {
        const NEGLIGIBLE: f64 = 1e-12;
        const ROUGHLY: f64 = 1e-6;
        // The many shares are pooled in bins that are 0.005 of the binomial's standard deviation wide.
        let bin = |share: f64| (share.sqrt().asin() * 400.0 * (trials + 1.0).sqrt()) as u64;
        let mut bins = BTreeMap::<u64, Node>::new();
        for Node { x, weight } in
            offsets.nodes().into_iter().filter(|node| node.weight > NEGLIGIBLE)
        {
            let fraction = self.at(x);
            let mistags = self.mistag_given(fraction).nodes(ROUGHLY)?.into_iter();
            for (mistag, weight) in
                mistags.map(|it| (it.0, it.1 * weight)).filter(|it| it.1 > NEGLIGIBLE)
            {
                for (tag, part) in self.tag_given(fraction, mistag).nodes(ROUGHLY)? {
                    let share = shares(fraction, [tag, mistag])[0].min(1.0);
                    let pooled = bins
                        .entry(bin(share))
                        .or_insert(Node { x: share, weight: f64::MIN_POSITIVE });
                    pooled.weight += weight * part;
                    pooled.x += (share - pooled.x) * (weight * part / pooled.weight);
                }
            }
        }
        let nodes: Vec<Node> = bins.into_values().collect();
        Ok(CountMixture::over(&nodes, |share| Binomial::new(trials, share.clamp(0.0, 1.0)))?.into())
    }
}

/// The chances that any event is tagged and that it is not.
#[inline(always)]
fn shares([wanted, other]: Chances, [tag, mistag]: [Chances; 2]) -> Chances {
    [wanted * tag[0] + other * mistag[0], wanted * tag[1] + other * mistag[1]]
}

/// The logarithm of (P − Q)/(asin √P − asin √Q), in a form that holds as the rates meet.
///
/// With α and β for the two arcsines, it is sin(α + β) · sin(α − β)/(α − β). Viète's product halves
/// the angle α − β twice, after which a short series gives its ratio to its sine to 1e-12.
#[inline(always)]
fn ln_normaliser(tag: Chances, mistag: Chances) -> f64 {
    const SERIES: [f64; 8] = [
        1.0,
        2.0 / 3.0,
        8.0 / 15.0,
        16.0 / 35.0,
        128.0 / 315.0,
        256.0 / 693.0,
        1024.0 / 3003.0,
        2048.0 / 6435.0,
    ];
    let (alpha, beta) = ([tag[0].sqrt(), tag[1].sqrt()], [mistag[0].sqrt(), mistag[1].sqrt()]);
    let half = (0.5 + 0.5 * (alpha[0] * beta[0] + alpha[1] * beta[1])).sqrt();
    let quarter = (0.5 + 0.5 * half).sqrt();
    let mut series = 0.0;
    for coefficient in SERIES.iter().rev() {
        series = series * (0.5 - 0.5 * quarter) + coefficient;
    }
    scalar::ln((alpha[0] * beta[1] + alpha[1] * beta[0]) * half * quarter / series)
}
