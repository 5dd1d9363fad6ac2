//! Stochastic approximation of the step that gives a wanted rate of acceptance.

/// A Robbins–Monro search on the logarithm, which speeds up while the step is far off.
#[derive(Debug, Clone, Default)]
pub(super) struct StepSize {
    ln_step: f64,
    updates: f64,
    /// How many transitions in a row were all but certain: negative for rejection.
    streak: f64,
    /// An average of `ln_step` that forgets its start.
    smoothed: f64,
}

impl StepSize {
    pub fn new(step: f64) -> Self {
        Self { ln_step: step.ln(), smoothed: step.ln(), ..Self::default() }
    }

    pub fn current(&self) -> f64 {
        self.ln_step.exp()
    }

    pub fn settled(&self) -> f64 {
        self.smoothed.exp()
    }

    pub fn update(&mut self, acceptance: f64, target: f64) {
        self.streak = match acceptance {
            ..0.01 => self.streak.min(0.0) - 1.0,
            0.98.. => self.streak.max(0.0) + 1.0,
            _ => 0.0,
        };
        self.updates += 1.0;
        let gain = 1.5 / self.updates.sqrt();
        let hurry = (self.streak.abs() - 1.0).max(0.0) * if self.streak < 0.0 { -0.5 } else { 0.1 };
        self.ln_step = (self.ln_step + gain * (acceptance - target) + hurry).clamp(-200.0, 10.0);
        self.smoothed += (self.ln_step - self.smoothed) * 3.0 / (self.updates + 2.0);
    }
}
