//! Sources seen through a background or an imperfect detector. Counts need not be whole.

mod charge;
mod fold;
mod fraction;
mod information;
mod interpolant;
mod on_off;
mod over_background;
mod rate;
mod tagging;

pub use charge::Charge;
pub use fraction::Fraction;
pub(crate) use interpolant::Interpolant;
pub use on_off::OnOff;
pub use rate::RateOverBackground;
pub use tagging::TagRate;

#[cfg(test)]
mod derived_priors;
#[cfg(test)]
mod tests;
