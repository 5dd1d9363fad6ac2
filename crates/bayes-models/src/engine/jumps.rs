//! Steps in a density, which rule out the samplers that follow its gradient.

use super::{
    mode::Mode,
    target::{Target, Vector},
};

/// The steps of the walk across the bulk, and the halvings that close in on a jump.
const STEPS: usize = 16;
const HALVINGS: usize = 24;
/// The change in the logarithm, over the whole walk, that a sampler can afford not to foresee.
const HARMLESS: f64 = 0.3;
const LEAST_JUMP: f64 = 0.01;

impl Target<'_> {
    /// Tells whether the density has steps that its gradient does not show, as a change point gives it.
    pub(super) fn has_jumps(&self, mode: &Mode) -> bool {
        // Every coordinate moves by about its width.
        let direction = Vector::from_fn(self.dimension(), |j, _| mode.width(j));
        let direction =
            &direction * (direction.len() as f64).sqrt() / (&mode.whitener * &direction).norm();
        let mut surface = self.surface();
        let mut probe = |t: f64| match surface.slope(&(&mode.u + t * &direction)) {
            Some((height, slope)) => [t, height, slope.dot(&direction)],
            None => [t, f64::NAN, f64::NAN],
        };
        let surprise = |[from, to]: &[[f64; 3]; 2]| {
            (to[1] - from[1] - (to[0] - from[0]) * from[2].midpoint(to[2])).abs().max(0.0)
        };
        let worst = |steps: &[[[f64; 3]; 2]]| {
            steps.iter().fold(steps[0], |a, &b| if surprise(&b) > surprise(&a) { b } else { a })
        };
        let walk: Vec<_> =
            (0..=STEPS).map(|i| probe(4.0 * i as f64 / STEPS as f64 - 2.0)).collect();
        let steps: Vec<_> = walk.array_windows().copied().collect();
        if steps.iter().map(surprise).sum::<f64>() < HARMLESS {
            return false;
        }
        // Mere curvature fades as the step is halved.
        let closest = (0..HALVINGS).fold(worst(&steps), |[from, to], _| {
            let middle = probe(from[0].midpoint(to[0]));
            worst(&[[from, middle], [middle, to]])
        });
        surprise(&closest) > LEAST_JUMP
    }
}
