//! Terms whose outputs are the arguments of a named distribution.

use rand::Rng;

use super::{
    Error,
    design::{Site, add_weight, output_at},
    sample::Part,
};
use crate::{
    autodiff::{Unary, chain},
    dist::{Family, MAX_ARGUMENTS},
    special,
};

/// One value for each argument of a family.
pub(super) type Arguments = [f64; MAX_ARGUMENTS];

/// The distribution of one row.
#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    family: Family,
    arguments: Arguments,
    /// The last output, if it is the logarithm or the log-odds of the last argument.
    linked: Option<f64>,
}

impl Member {
    pub fn new(family: Family, mut arguments: Arguments, is_linked: bool) -> Self {
        let last = &mut arguments[family.arguments().len() - 1];
        let linked = is_linked.then_some(*last);
        if is_linked {
            *last = link(family).value(*last);
        }
        Self { family, arguments, linked }
    }

    /// Reads row `i` of a block's `outputs`.
    pub fn at(site: Site, family: Family, outputs: &[&[f64]], i: usize) -> Self {
        let arguments = std::array::from_fn(|k| outputs.get(k).map_or(0.0, |o| output_at(o, i)));
        Self::new(family, arguments, site.term().is_linked)
    }

    fn arguments(&self) -> &[f64] {
        &self.arguments[..self.family.arguments().len()]
    }

    /// Refuses arguments beyond their domain. One on the boundary has only overflowed or
    /// underflowed there, and makes the data impossible.
    pub fn check(self, site: Site) -> Result<Self, Error> {
        let mut arguments = self.family.arguments().iter().zip(self.arguments);
        match arguments.find(|(argument, value)| !argument.domain.range().contains(*value)) {
            Some((argument, value)) => Err(invalid(site, argument.name, value)),
            None => Ok(self),
        }
    }

    /// Refuses arguments that select no distribution.
    pub fn check_strictly(self, site: Site) -> Result<Self, Error> {
        if self.family.admits(self.arguments()) {
            return Ok(self);
        }
        let arguments = || self.family.arguments().iter().zip(self.arguments);
        let culprit = arguments().find(|(argument, value)| !argument.domain.admits(*value));
        let (argument, value) = culprit.unwrap_or((&self.family.arguments()[0], self.arguments[0]));
        Err(invalid(site, argument.name, value))
    }

    pub fn ln_density(self, x: f64) -> f64 {
        if let Some((failures, log_odds)) = self.waiting() {
            // Near the Poisson limit, 1 − p has lost its digits.
            if !(log_odds > 7.0 && self.family.admits(self.arguments())) {
                return self.family.ln_pdf(x, self.arguments());
            }
            return special::ln_gamma_ratio(failures, x)
                - special::ln_factorial(x)
                - failures * special::softplus(-log_odds)
                - chain(x, special::softplus(log_odds));
        }
        match self.mirrored(x) {
            // The mean or the probability has underflowed, but its logarithm is at hand.
            (x, member @ Self { linked: Some(ln), .. }) if ln < -600.0 => {
                let floor = Self::new(self.family, member.with_last(-600.0), true);
                floor.ln_density(x) + chain(x, ln + 600.0)
            }
            (x, member) => self.family.ln_pdf(x, member.arguments()),
        }
    }

    /// Returns the derivatives of the log-density with respect to the outputs.
    pub fn score(self, x: f64) -> Arguments {
        let mut score = self.family.score(x, self.arguments()).arguments;
        if let Some((failures, log_odds)) = self.waiting() {
            score[0] = special::digamma_difference(failures, x) - special::softplus(-log_odds);
            score[1] = failures * special::logistic(-log_odds) - x * self.arguments[1];
        } else if let Some(linked) = self.linked {
            score[self.arguments().len() - 1] = match self.trials() {
                Some(trials) => {
                    x * special::logistic(-linked) - (trials - x) * special::logistic(linked)
                }
                None => x - self.arguments[0],
            };
        }
        score
    }

    /// Returns the Fisher information about the outputs.
    pub fn information(self) -> [Arguments; MAX_ARGUMENTS] {
        let Some(linked) = self.linked else { return self.family.information(self.arguments()) };
        if let Some((failures, _)) = self.waiting() {
            let (mut information, q) =
                (self.family.information(self.arguments()), 1.0 - self.arguments[1]);
            (information[0][1], information[1][0], information[1][1]) = (-q, -q, failures * q);
            return information;
        }
        let (mut information, last) =
            ([[0.0; MAX_ARGUMENTS]; MAX_ARGUMENTS], self.arguments().len() - 1);
        information[last][last] =
            self.trials().unwrap_or(1.0) * link(self.family).slope(linked, self.arguments[last]);
        information
    }

    pub fn draw(self, rng: &mut dyn Rng) -> f64 {
        self.family.draw(self.arguments(), rng)
    }

    /// Returns the log-likelihood of a value censored at `x`, and its derivatives.
    fn censored(self, x: f64) -> (f64, Arguments) {
        let mut score = self.family.ln_sf_score(x, self.arguments()).arguments;
        if let Some(linked) = self.linked {
            let last = self.arguments().len() - 1;
            score[last] = chain(score[last], link(self.family).slope(linked, self.arguments[last]));
        }
        (self.family.ln_sf(x, self.arguments()), score)
    }

    /// The number of failures and the log-odds of one, for a negative binomial that is linked.
    fn waiting(self) -> Option<(f64, f64)> {
        Some((self.arguments[0], self.linked.filter(|_| self.family == Family::NegativeBinomial)?))
    }

    fn trials(self) -> Option<f64> {
        match self.family {
            Family::Binomial => Some(self.arguments[0]),
            Family::Bernoulli => Some(1.0),
            _ => None,
        }
    }

    /// Swaps successes and failures if that makes the probability the smaller, which keeps its digits.
    fn mirrored(self, x: f64) -> (f64, Self) {
        match (self.linked, self.trials()) {
            (Some(log_odds), Some(trials)) if log_odds > 0.0 => {
                (trials - x, Self::new(self.family, self.with_last(-log_odds), true))
            }
            _ => (x, self),
        }
    }

    fn with_last(mut self, last: f64) -> Arguments {
        self.arguments[self.family.arguments().len() - 1] = last;
        self.arguments
    }
}

impl Family {
    /// Returns the position of the argument that only shifts the values, or their logarithms.
    pub fn location(self) -> Option<usize> {
        match self {
            Self::Normal | Self::LogNormal | Self::Cauchy | Self::Laplace => Some(0),
            Self::Student => Some(1),
            _ => None,
        }
    }
}

/// The map from a linked output to the argument.
fn link(family: Family) -> Unary {
    if family == Family::Poisson { Unary::Exp } else { Unary::Logistic }
}

fn invalid(site: Site, argument: &'static str, value: f64) -> Error {
    Error::Argument { term: site.term().name().into(), argument, value, at: site.point() }
}

/// Returns the log-likelihood of a part, and adds to its `gradient`.
pub(super) fn ln_likelihood(
    site: Site,
    family: Family,
    part: &Part,
    mut gradient: Option<&mut [f64]>,
) -> Result<f64, Error> {
    let (mut total, mut failure) = (0.0, None);
    for (rows, is_censored) in [(&part.exact, false), (&part.censored, true)] {
        let kernel = part.kernel.as_ref().filter(|_| !is_censored);
        site.sweep(rows, gradient.as_deref_mut(), &mut |block, outputs, weights| {
            if let Some(sum) = kernel.and_then(|kernel| kernel.run(block.clone(), outputs, weights))
            {
                total += sum;
                return;
            }
            weights.iter_mut().for_each(|weights| weights.fill(0.0));
            for (i, &x) in rows.columns()[0][block].iter().enumerate() {
                let member = Member::at(site, family, outputs, i);
                let (ln, score) = match (is_censored, weights.is_empty()) {
                    (true, _) => member.censored(x),
                    (false, true) => (member.ln_density(x), [0.0; MAX_ARGUMENTS]),
                    (false, false) => (member.ln_density(x), member.score(x)),
                };
                total += ln;
                if ln.is_finite() {
                    for (weights, score) in weights.iter_mut().zip(score) {
                        add_weight(weights, i, if score.is_finite() { score } else { 0.0 });
                    }
                } else if failure.is_none() {
                    failure = member.check(site).err();
                }
            }
        });
    }
    match failure {
        Some(failure) => Err(failure),
        // An overflow in one row and a zero in another.
        None if total.is_nan() => Ok(f64::NEG_INFINITY),
        None => Ok(total),
    }
}
