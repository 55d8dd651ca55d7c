//! What the session has come to so far. A batch is judged beside it.

use super::situation::Situation;
use crate::cost::Rates;

#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    /// The length of the history, in the provider's tokens.
    pub tokens: f64,
    /// About what its input has cost, in millionths of a dollar.
    pub bill: f64,
    pub batches: usize,
}

impl Tally {
    /// Adds the request that `situation` describes, in which `new_tokens` of ours were new.
    pub fn with_request(self, situation: &Situation, new_tokens: usize) -> Self {
        let (all, new) = (situation.request_tokens(), new_tokens as f64 * situation.room.scale);
        let rates = Rates::for_timing(&situation.settings.profile, all);
        let written = if situation.is_cold() { all as f64 } else { new };
        Self {
            tokens: self.tokens + new,
            bill: self.bill + all as f64 * rates.read + written * rates.rewrite(),
            ..self
        }
    }
}
