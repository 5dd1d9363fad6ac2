//! Checks that moving and stretching the data maps a Cauchy model to itself, and takes the prior
//! from that symmetry alone.

use bayes_core::{
    dist::Family,
    equations,
    model::{Prior, Term},
};
use bayes_priors::{
    Error,
    invariance::{self, Affine, Group, Haar},
};

equations!(Cauchy, Affine.coordinates(), [Term::family("x", Family::Cauchy)], |_, _, theta| {
    [theta[0], theta[1]]
});

fn main() -> Result<(), Error> {
    invariance::check(&Affine, &Cauchy, |g, theta| Affine.compose(g, theta))?;
    let priors: [(&str, &dyn Prior); 4] = [
        ("right Haar", &Haar::right(Affine)?),
        ("reference", &bayes_priors::reference(&Cauchy)?),
        ("left Haar", &Haar::left(Affine)?),
        ("Jeffreys", &bayes_priors::jeffreys(&Cauchy)?),
    ];
    for (name, prior) in priors {
        let ln_ratio =
            prior.ln_density(&[5.0, 2.0], None)? - prior.ln_density(&[0.0, 1.0], None)?;
        println!("{name:<11} doubling the scale multiplies the prior by {:.4}", ln_ratio.exp());
    }
    Ok(())
}
