//! The two fits with closed forms: one unknown standard deviation, and errors that are trusted.

use bayes_core::{
    Marginal, Method, Posterior, PriorLabel, Univariate,
    dist::{ChiSquared, Normal, Student},
};

use super::{
    basis::Readout,
    data::Data,
    fitted::{Curve, Solution},
};
use crate::{Error, PriorChoice, numerics::Mapped};

/// Under a prior sd^(−a), the coefficients are Student's t, with n − p + a − 1 degrees of freedom.
pub(super) fn unknown_sd(
    data: &Data,
    readouts: &[Readout],
    prior: &PriorChoice,
) -> Result<Solution, Error> {
    let size = data.form.size();
    let (power, formula, because) = match prior {
        PriorChoice::Reference | PriorChoice::Matching => (1, "1/sd".into(), ""),
        PriorChoice::Jeffreys => (size + 1, format!("1/sd^{}", size + 1), ""),
        PriorChoice::Flat => (0, "1".into(), " under a flat prior"),
        other => return Err(other.unknown("regress", "reference, jeffreys, flat")),
    };
    data.form.require_rows(data.count, size + 1 + usize::from(power == 0), because)?;
    data.require_full_rank()?;
    if data.fits_exactly() {
        let cause = "the fit is exact up to rounding, which leaves no residuals to give the sd; state the errors of y";
        return Err(Error::Improper(cause.into()));
    }
    let freedom = (data.count - size + power - 1) as f64;
    let (fit, unit) = (data.least_squares(), data.basis.y.unit);
    let (best, residual) = (fit.coefficients(), fit.residual());
    let marginal = |readout: &Readout| -> Result<Marginal, Error> {
        let factor = fit.sd_of(&readout.weights).hypot(f64::from(readout.scatters));
        let scale = readout.unit * (factor * residual / freedom.sqrt());
        Ok(Student::new(
            freedom,
            readout.origin + readout.unit * readout.weights.dot(&best),
            scale,
        )?
        .into())
    };
    let marginals = readouts.iter().map(marginal).collect::<Result<_, _>>()?;
    let sd = Mapped::sd(unit * (residual / freedom.sqrt()), freedom)?;
    let chi_squared = ChiSquared::new(freedom)?;
    let empty = Posterior::new(Method::Exact, PriorLabel::improper(prior.name(), formula));
    Ok(Solution::new(empty, data, readouts, marginals, Some(("sd", sd.into())), move |rng| {
        let sd = residual / chi_squared.draw(rng).sqrt();
        Curve::new(fit.draw(sd, rng), sd)
    }))
}

/// With known errors every objective prior is flat, and the coefficients are normal.
pub(super) fn known_errors(
    data: &Data,
    readouts: &[Readout],
    prior: &PriorChoice,
) -> Result<Solution, Error> {
    if !(prior.is_objective() || *prior == PriorChoice::Flat) {
        return Err(prior.unknown("regress", "reference, jeffreys, flat"));
    }
    data.form.require_rows(data.count, data.form.size(), "")?;
    data.require_full_rank()?;
    let (fit, sd) = (data.least_squares(), data.row_sd());
    let best = fit.coefficients();
    let marginal = |readout: &Readout| -> Result<Marginal, Error> {
        if readout.weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::Input(
                "with no intercept and no scatter, the prediction at zero is exactly zero".into(),
            ));
        }
        let mean = readout.origin + readout.unit * readout.weights.dot(&best);
        Ok(Normal::new(mean, readout.unit * (sd * fit.sd_of(&readout.weights)))?.into())
    };
    let marginals = readouts.iter().map(marginal).collect::<Result<_, _>>()?;
    let empty = Posterior::new(Method::Exact, PriorLabel::improper(prior.name(), "1"));
    Ok(Solution::new(empty, data, readouts, marginals, None, move |rng| {
        Curve::new(fit.draw(sd, rng), 0.0)
    }))
}
