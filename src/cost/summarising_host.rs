//! A host without Secateur, which has a model summarise the history each time that it fills the window.

use super::Usage;
use crate::models::Profile;

/// The usual size of a host's summary.
pub const SUMMARY_TOKENS: f64 = 2000.0;
/// pi keeps this many of the newest tokens after its summary.
pub const KEPT_TOKENS: f64 = 20_000.0;

/// What pruning is compared with. A history that has outgrown the window could not have been sent whole.
pub(super) struct SummarisingHost {
    window: f64,
    /// The size of the request that follows a summary.
    restart: f64,
}

impl SummarisingHost {
    pub fn new(window: f64) -> Self {
        Self { window, restart: (SUMMARY_TOKENS + KEPT_TOKENS).min(window / 2.0) }
    }

    pub fn has_summarised(&self, history: f64) -> bool {
        history > self.window
    }

    /// What it sends of a history of this size.
    pub fn tokens_sent(&self, history: f64) -> f64 {
        if self.has_summarised(history) { self.restart + (history - self.window) % self.growth() } else { history }
    }

    /// One request's share of the last summary's price. A single request cannot tell exactly when a summary fell, so
    /// each is paid off by the tokens that come after it.
    pub fn summary_dollars(&self, history: f64, new_tokens: f64, profile: &Profile) -> f64 {
        let (cache_read, cache_write) = (self.growth(), self.restart);
        let summary = Usage { input: 0.0, output: SUMMARY_TOKENS, cache_read, cache_write };
        summary.dollars(profile) * new_tokens.min(history - self.window).max(0.0) / self.growth()
    }

    /// The tokens that come between one summary and the next.
    fn growth(&self) -> f64 {
        self.window - self.restart
    }
}
