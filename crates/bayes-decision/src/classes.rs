//! Telling two known distributions apart.

use std::sync::Arc;

use bayes_core::{Interval, Marginal, Univariate, solve, special::logistic};

use crate::{Cut, Error, Roc, Stakes};

/// The log-odds of the quantiles that are tried run to this, in both directions.
const BULK: i32 = 40;
const POINTS_PER_UNIT: i32 = 8;
/// The share of a log-density that is its rounding.
const NOISE: f64 = 1e-13;

/// The distributions of one measurement for signal and for background.
#[derive(Debug, Clone)]
pub struct Classes {
    signal: Arc<dyn Univariate>,
    background: Arc<dyn Univariate>,
    discrete: bool,
}

/// Where calling a measurement signal is the Bayes action.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Acceptance {
    /// The intervals, ends included: none for never, and the whole line for always. Unequal widths
    /// give two normals two boundaries or none, never one.
    pub pieces: Vec<Interval>,
    /// The share of signal inside.
    pub true_positive_rate: f64,
    /// The share of background inside.
    pub false_positive_rate: f64,
}

impl Classes {
    /// Pairs two distributions.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if one is discrete and the other is not.
    pub fn new(
        signal: Arc<dyn Univariate>,
        background: Arc<dyn Univariate>,
    ) -> Result<Self, Error> {
        let [discrete, other] = [&signal, &background].map(|law| law.is_discrete());
        if discrete != other {
            return Err(Error::Input(
                "signal and background must be both continuous or both discrete".into(),
            ));
        }
        Ok(Self { signal, background, discrete })
    }

    /// Returns the region in which the likelihood ratio exceeds the threshold of the `stakes`.
    pub fn accept(&self, stakes: Stakes) -> Acceptance {
        let mut pieces = self.above(stakes.ln_threshold());
        // `mass` leaves out a piece's lower end.
        let open =
            |piece: &Interval| Interval::new(piece.low - f64::from(self.discrete), piece.high);
        let rate = |law: &dyn Univariate| {
            pieces.iter().fold(0.0, |sum, piece| sum + law.mass(open(piece)))
        };
        let (true_positive_rate, false_positive_rate) =
            (rate(&*self.signal), rate(&*self.background));
        if pieces == [self.hull()] {
            pieces[0] = Interval::REAL;
        }
        Acceptance { pieces, true_positive_rate, false_positive_rate }
    }

    /// Returns the curve of a single cut, facing the way that gives an area of at least a half. It
    /// holds the exact Youden cut, and the exact Bayes cut for these `stakes`.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] if the area's integral fails.
    pub fn roc(&self, stakes: Stakes) -> Result<Roc, Error> {
        let (signal, background) = (&*self.signal, &*self.background);
        // The small side is computed directly, which keeps the digits of an area near one.
        let guess = signal.quantile(0.5) >= background.quantile(0.5);
        let (signal_is_high, misordered) = match self.misordered(guess)? {
            chance if chance <= 0.5 => (guess, chance),
            chance => (!guess, 1.0 - chance),
        };

        let mut places = self.quantiles(BULK / 4);
        let step = f64::from(self.discrete);
        for piece in [0.0, stakes.ln_threshold()]
            .into_iter()
            .flat_map(|ln_threshold| self.above(ln_threshold))
        {
            places.extend([piece.low, piece.high]);
        }
        places.extend([f64::NEG_INFINITY, f64::INFINITY]);
        places.sort_by(|a, b| if signal_is_high { b.total_cmp(a) } else { a.total_cmp(b) });
        places.dedup();
        let taken = |law: &dyn Univariate, at: f64| {
            if signal_is_high { law.sf(at - step) } else { law.cdf(at) }
        };
        let cut = |at: f64| Cut {
            at,
            true_positive_rate: taken(signal, at),
            false_positive_rate: taken(background, at),
        };
        Ok(Roc {
            signal_is_high,
            cuts: places.into_iter().map(cut).collect(),
            auc: (1.0 - misordered).min(1.0),
        })
    }

    /// The chance that a signal value lies on the wrong side of a background value, ties counting a
    /// half. The narrower class is averaged over, since the other's tail is smooth across it.
    fn misordered(&self, signal_is_high: bool) -> Result<f64, Error> {
        let width = |law: &dyn Univariate| law.upper_quantile(0.1) - law.quantile(0.1);
        let (narrow, wide, narrow_is_high) = if width(&*self.signal) <= width(&*self.background) {
            (&self.signal, &*self.background, signal_is_high)
        } else {
            (&self.background, &*self.signal, !signal_is_high)
        };
        let beyond = |x: f64| if narrow_is_high { wide.sf(x) } else { wide.cdf(x) };
        let chance =
            |x: f64| if self.discrete { beyond(x).midpoint(beyond(x - 1.0)) } else { beyond(x) };
        let Interval { low, high } = wide.support();
        let kinks: Vec<f64> =
            [low, wide.quantile(0.5), high].into_iter().filter(|x| x.is_finite()).collect();
        Ok(Marginal::shared(narrow.clone()).expectation(chance, &kinks)?)
    }

    fn hull(&self) -> Interval {
        self.signal.support().hull(self.background.support())
    }

    /// Quantiles of both, at log-odds up to `reach`.
    fn quantiles(&self, reach: i32) -> Vec<f64> {
        let tails = (0..=reach * POINTS_PER_UNIT)
            .map(|i| logistic(-f64::from(i) / f64::from(POINTS_PER_UNIT)));
        let both = |tail: f64| {
            [&self.signal, &self.background]
                .map(|law| [law.quantile(tail), law.upper_quantile(tail)])
        };
        tails.flat_map(both).flatten().collect()
    }

    /// Places that cover the bulk of both, each end of a support, and every magnitude beyond.
    fn grid(&self) -> Vec<f64> {
        let (hull, mut places) = (self.hull(), self.quantiles(BULK));
        let [first, last] = [f64::min, f64::max]
            .map(|pick| places.iter().copied().filter(|x| x.is_finite()).fold(f64::NAN, pick));
        for factor in (0..500).map(|power| 4.0_f64.powi(power)) {
            let reach = factor * (last - first);
            places.extend([
                first - reach,
                last + reach,
                hull.low + (first - hull.low) / factor,
                hull.high - (hull.high - last) / factor,
            ]);
        }
        for Interval { low, high } in [self.signal.support(), self.background.support()] {
            places.extend([low.next_down(), low.next_up(), high.next_down(), high.next_up()]);
        }
        places.iter_mut().for_each(|x| *x = self.allowed(*x));
        places.retain(|&x| x.is_finite() && hull.contains(x));
        places.sort_by(f64::total_cmp);
        places.dedup();
        places
    }

    fn allowed(&self, x: f64) -> f64 {
        if self.discrete { x.round() } else { x }
    }

    /// Where the logarithm of the likelihood ratio exceeds `ln_threshold`.
    fn above(&self, ln_threshold: f64) -> Vec<Interval> {
        let ln_pdfs =
            |x: f64| [&self.signal, &self.background].map(|law| law.ln_pdf(self.allowed(x)));
        let lead = |x: f64| {
            let [signal, background] = ln_pdfs(x);
            let lead = (signal - background - ln_threshold).max(f64::NEG_INFINITY);
            // A ratio that sits on the threshold must not flicker with rounding.
            let rounding = 4.0 * f64::EPSILON * (signal.abs() + background.abs());
            if lead.is_finite() && lead.abs() < rounding { 0.0 } else { lead }
        };
        // Far out, the difference of two huge logarithms is rounding, or one overflows. That tells
        // which class leads only where the other has its mass.
        let bulks = [&self.signal, &self.background].map(|law| {
            let tail = logistic(-f64::from(BULK));
            Interval::new(law.quantile(tail), law.upper_quantile(tail))
        });
        let is_clear = |&x: &f64| {
            let [signal, background] = ln_pdfs(x);
            let is_known = |law: &dyn Univariate, ln_pdf: f64, other: Interval| {
                ln_pdf.is_finite()
                    || !law.support().contains(x)
                    || (ln_pdf < 0.0 && other.contains(x))
            };
            let size = signal.abs().min(background.abs());
            is_known(&*self.signal, signal, bulks[1])
                && is_known(&*self.background, background, bulks[0])
                && !(size > 1e3 && lead(x).abs() < NOISE * size)
        };
        let mut points: Vec<(f64, f64)> =
            self.grid().into_iter().filter(is_clear).map(|x| (x, lead(x))).collect();

        // A piece, or a gap, may hide between neighbours where the ratio turns.
        let hidden = points.windows(3).filter_map(|near| {
            let sign = if near[1].1 > 0.0 { -1.0 } else { 1.0 };
            let turns = sign * near[1].1 > sign * near[0].1 && sign * near[1].1 >= sign * near[2].1;
            let bracket = Interval::new(near[0].0, near[2].0);
            turns.then(|| {
                solve::maximum(bracket, near[1].0, 1e-8 * bracket.width(), |x| sign * lead(x)).0
            })
        });
        let hidden: Vec<(f64, f64)> = hidden.map(|x| (x, lead(x))).collect();
        points.extend(hidden);
        points.sort_by(|a, b| a.0.total_cmp(&b.0));

        let hull = self.hull();
        let mut ends: Vec<f64> =
            points.first().filter(|first| first.1 > 0.0).map(|_| hull.low).into_iter().collect();
        for pair in points.windows(2).filter(|pair| (pair[0].1 > 0.0) != (pair[1].1 > 0.0)) {
            let entering = pair[1].1 > 0.0;
            let side = |x: f64| if (lead(x) > 0.0) == entering { 1.0 } else { -1.0 };
            let end = solve::rising_root(Interval::new(pair[0].0, pair[1].0), f64::NAN, 0.0, |x| {
                (side(x), None)
            });
            // For whole numbers the search ends on a half, between the last one in and the first one out.
            let half = if !self.discrete {
                0.0
            } else if entering {
                0.5
            } else {
                -0.5
            };
            ends.push(self.allowed(end + half));
        }
        ends.push(hull.high);
        ends.chunks_exact(2).map(|pair| Interval::new(pair[0], pair[1])).collect()
    }
}

#[cfg(test)]
mod tests {
    use bayes_core::dist::Named;
    use proptest::prelude::*;

    use super::*;

    fn classes(signal: &str, background: &str) -> Classes {
        let law = |text: &str| text.parse::<Named>().unwrap().distribution().unwrap();
        Classes::new(law(signal), law(background)).unwrap()
    }

    #[test]
    fn the_helium_masses_have_two_boundaries_and_a_youden_cut() {
        let (helium, stakes) =
            (classes("normal(2.81, 0.28)", "normal(3.73, 0.37)"), Stakes::new(0.15).unwrap());
        let (piece, roc) = (helium.accept(stakes).pieces[0], helium.roc(stakes).unwrap());
        assert!((piece.low - 0.1209).abs() < 1e-4 && (piece.high - 3.0332).abs() < 1e-4);
        assert!(
            (roc.auc - bayes_core::special::normal_cdf(0.92 / 0.28_f64.hypot(0.37))).abs() < 1e-10
        );
        assert!((roc.youden_cut().at - 3.237).abs() < 1e-3);
        assert_eq!((roc.bayes_cut(stakes).at, roc.signal_is_high), (piece.high, false));
    }

    #[test]
    fn equal_widths_give_one_cut() {
        let pieces = classes("normal(0, 1)", "normal(2, 1)").accept(Stakes::default()).pieces;
        assert!(
            pieces.len() == 1
                && pieces[0].low == f64::NEG_INFINITY
                && (pieces[0].high - 1.0).abs() < 1e-14
        );
    }

    #[test]
    fn counts_are_accepted_from_a_whole_number() {
        // The ratio is 3ⁿ·exp(−4), which passes one at n = 4.
        let accept = classes("poisson(6)", "poisson(2)").accept(Stakes::default());
        assert_eq!(accept.pieces, [Interval::new(4.0, f64::INFINITY)]);
        assert!((accept.false_positive_rate - (1.0 - 19.0 / 3.0 * (-2.0_f64).exp())).abs() < 1e-14);
        assert!(
            (classes("bernoulli(0.9)", "bernoulli(0.2)").roc(Stakes::default()).unwrap().auc
                - 0.85)
                .abs()
                < 1e-14
        );
    }

    #[test]
    fn supports_that_differ_set_the_boundaries() {
        let overlap = classes("uniform(1, 3)", "uniform(0, 2)");
        let piece = overlap.accept(Stakes::new(0.4).unwrap()).pieces[0];
        assert!((piece.low - 2.0).abs() < 1e-14 && piece.high == 3.0);
        assert!((overlap.roc(Stakes::default()).unwrap().auc - 0.875).abs() < 1e-9);
    }

    #[test]
    fn a_density_whose_logarithm_overflows_still_loses() {
        for (signal, background) in
            [("normal(1e6, 1)", "weibull(300, 1)"), ("normal(0, 1e300)", "normal(0, 1)")]
        {
            let accept = classes(signal, background).accept(Stakes::default());
            assert!(accept.true_positive_rate > 0.999 && accept.false_positive_rate < 1e-9);
        }
    }

    #[test]
    fn the_area_is_found_for_classes_of_very_unequal_width() {
        let auc =
            |signal, background| classes(signal, background).roc(Stakes::default()).unwrap().auc;
        assert!((auc("normal(0, 1e300)", "normal(0, 1)") - 0.5).abs() < 1e-9);
        // The geometric count is 0 with probability 1e-9, and a tie counts a half.
        assert!((auc("negative_binomial(1, 1e-9)", "poisson(0)") - (1.0 - 0.5e-9)).abs() < 1e-15);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

        #[test]
        fn two_normals_meet_at_the_roots_of_a_quadratic(mean in -5.0..5.0_f64, ln_sd in -3.0..3.0_f64, fraction in 0.01..0.99) {
            let (sd, stakes) = (ln_sd.exp(), Stakes::new(fraction).unwrap());
            let pieces = classes(&format!("normal({mean}, {sd})"), "normal(0, 1)").accept(stakes).pieces;
            let (a, b, c) = (sd * sd - 1.0, mean, -mean * mean - 2.0 * sd * sd * (stakes.ln_threshold() + ln_sd));
            let q = -(b + (b * b - a * c).sqrt().copysign(b));
            let mut roots: Vec<f64> = [q / a, c / q].into_iter().filter(|root| root.is_finite()).collect();
            roots.sort_by(f64::total_cmp);
            let ends: Vec<f64> = pieces.iter().flat_map(|piece| [piece.low, piece.high]).filter(|end| end.is_finite()).collect();
            prop_assert_eq!(ends.len(), roots.len());
            prop_assert!(ends.iter().zip(roots).all(|(end, root)| (end - root).abs() < 1e-10 * (1.0 + root.abs())));
        }
    }
}
