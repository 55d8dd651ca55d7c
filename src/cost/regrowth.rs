//! Spaces out attempts to shrink a context that does not shrink much.

/// The context must grow to this many times what the last attempt left.
pub const REGROWTH_FACTOR: f64 = 1.5;
/// An attempt that frees fewer tokens than this has in effect freed none.
pub const SMALLEST_GAIN_TOKENS: f64 = 256.0;

/// The size that the context must pass before the next attempt. The default holds nothing back.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct RegrowthFloor {
    pub tokens: f64,
}

impl RegrowthFloor {
    pub fn after(tokens_before: f64, freed: f64, factor: f64) -> Self {
        let left = (tokens_before - freed).max(0.0);
        // The floor is kept finite, so that it can be stored as JSON.
        Self { tokens: (left * factor).min(f64::MAX) }
    }

    pub fn is_passed_by(self, tokens: f64) -> bool {
        tokens > self.tokens
    }
}
