//! A distribution known through draws.

use std::sync::OnceLock;

use super::{Discrete, Level, Region, counts, hpd, kernel_density::KernelDensity};
use crate::{Error, Interval, Shape, Univariate, require, sufficient::Moments};

/// Several pieces are reported only if they are this much shorter than one, which noise is not.
const WORTH_SPLITTING: f64 = 0.93;
/// The draws of one value that measure its probability to a fifth.
const OFTEN: f64 = 25.0;

#[derive(Debug)]
pub(super) struct Empirical {
    sorted: Vec<f64>,
    support: Interval,
    moments: Moments,
    density: OnceLock<KernelDensity>,
}

impl Empirical {
    pub fn new(mut draws: Vec<f64>, support: Interval) -> Result<Self, Error> {
        require::positive("the number of draws", draws.len() as f64)?;
        require::each(require::finite, "each draw", &draws)?;
        let moments = draws.iter().copied().collect();
        draws.sort_unstable_by(f64::total_cmp);
        Ok(Self { sorted: draws, support, moments, density: OnceLock::new() })
    }

    pub fn sorted(&self) -> &[f64] {
        &self.sorted
    }

    fn density(&self) -> &KernelDensity {
        self.density.get_or_init(|| {
            let quartiles = Interval::new(self.quantile(0.25), self.quantile(0.75));
            KernelDensity::new(&self.sorted, quartiles, self.moments.sd())
        })
    }

    /// The shortest window of draws, unless the density has modes with a real valley between them.
    pub fn hpd(&self, level: Level) -> Vec<Interval> {
        let count = ((level.probability() * self.sorted.len() as f64).ceil() as usize).max(1);
        let windows =
            self.sorted.windows(count).map(|window| Interval::new(window[0], window[count - 1]));
        let shortest =
            windows.min_by(|a, b| a.width().total_cmp(&b.width())).unwrap_or(self.support);

        let mut pieces = self.density().pieces_holding(&self.sorted, count);
        let length: f64 = pieces.iter().map(|piece| piece.width()).sum();
        if pieces.len() < 2 || length > WORTH_SPLITTING * shortest.width() {
            // The draws never quite reach an end, so a window from it wins a near tie.
            let from_ends = [
                Interval::new(self.support.low, self.sorted[count - 1]),
                Interval::new(self.sorted[self.sorted.len() - count], self.support.high),
            ];
            pieces = vec![
                from_ends
                    .into_iter()
                    .find(|window| window.width() < 1.002 * shortest.width())
                    .unwrap_or(shortest),
            ];
        }
        pieces
    }

    fn count_up_to(&self, x: f64) -> usize {
        self.sorted.partition_point(|&draw| draw <= x)
    }

    fn share(&self, x: f64, count: usize) -> f64 {
        if x.is_nan() { x } else { count as f64 / self.sorted.len() as f64 }
    }
}

impl Univariate for Empirical {
    fn support(&self) -> Interval {
        self.support
    }

    fn shape(&self) -> Shape {
        Shape::Peak(self.density().mode(self.support))
    }

    fn is_discrete(&self) -> bool {
        false
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        self.density().at(x).ln()
    }

    fn cdf(&self, x: f64) -> f64 {
        self.share(x, self.count_up_to(x))
    }

    fn sf(&self, x: f64) -> f64 {
        self.share(x, self.sorted.len() - self.count_up_to(x))
    }

    /// Interpolates between draws, as R and NumPy do by default.
    fn quantile(&self, p: f64) -> f64 {
        if !(0.0..=1.0).contains(&p) {
            return f64::NAN;
        }
        let position = p * (self.sorted.len() - 1) as f64;
        let (below, above) =
            (self.sorted[position.floor() as usize], self.sorted[position.ceil() as usize]);
        below + position.fract() * (above - below)
    }

    fn upper_quantile(&self, tail: f64) -> f64 {
        self.quantile(1.0 - tail)
    }

    fn mean(&self) -> Option<f64> {
        Some(self.moments.mean())
    }

    fn sd(&self) -> Option<f64> {
        (self.sorted.len() > 1).then(|| self.moments.sd())
    }
}

/// Draws of a count. Their frequencies give its tails, but order the values by probability only where
/// each is drawn often; elsewhere the region and the mode are those of a continuous quantity.
#[derive(Debug)]
pub(super) struct Tally {
    pub frequencies: Discrete,
    pub draws: Empirical,
}

impl Tally {
    pub fn new(draws: Vec<f64>) -> Result<Self, Error> {
        let draws = Empirical::new(draws, Interval::REAL)?;
        Ok(Self { frequencies: Discrete::from_frequencies(&draws.sorted)?, draws })
    }

    fn times_drawn(&self, x: f64) -> f64 {
        self.frequencies.pdf(x) * self.draws.sorted.len() as f64
    }

    pub fn mode(&self) -> f64 {
        match hpd::mode(&self.frequencies) {
            commonest if self.times_drawn(commonest) >= 4.0 * OFTEN => commonest,
            _ => hpd::mode(&self.draws).round(),
        }
    }

    pub fn hpd(&self, level: Level) -> Region {
        let size =
            |pieces: &[Interval]| pieces.iter().map(|piece| piece.width() + 1.0).sum::<f64>();
        let mut pieces = self.draws.hpd(level);
        pieces.dedup_by(|next, piece| {
            let adjoins = next.low <= piece.high + 1.0;
            piece.high = if adjoins { next.high } else { piece.high };
            adjoins
        });
        let counted = counts::hpd(&self.frequencies, self.mode(), level);
        let mut ends = counted.pieces.iter().flat_map(|piece| [piece.low, piece.high]);
        let is_measured = ends.all(|end| self.times_drawn(end) >= OFTEN);
        let is_shorter = size(&counted.pieces) < WORTH_SPLITTING * size(&pieces);
        if counted.pieces.len() == 1 || (is_measured && is_shorter) {
            return counted;
        }
        let mass =
            |piece: &Interval| self.frequencies.mass(Interval::new(piece.low - 1.0, piece.high));
        Region { probability: pieces.iter().map(mass).sum(), pieces }
    }
}
