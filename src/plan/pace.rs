//! Spaces out the drafts for a request of very many entries.
//!
//! A draft looks at every entry. With one at every boundary, a history of many tiny messages would take quadratic time.
//! So each boundary earns the right to look at some entries, and a draft waits until enough has been earned.
//! A request of the usual size never waits.

use super::situation::Situation;

/// What each boundary earns. It also earns one entry for every few new tokens, so that a large result is seen to at once.
const ENTRIES_PER_BOUNDARY: usize = 200;
const TOKENS_PER_ENTRY: usize = 4;

#[derive(Debug, Clone, Copy, Default)]
pub struct Pace {
    earned: usize,
    /// A cold cache is a chance that will not come again soon, so it has savings of its own.
    earned_for_cold: usize,
    boundaries_since_draft: usize,
    /// Whether the request was over its limit even after the last draft.
    is_stuck: bool,
}

impl Pace {
    pub fn pass_boundary(&mut self, new_tokens: usize) {
        let earned = ENTRIES_PER_BOUNDARY + new_tokens / TOKENS_PER_ENTRY;
        self.earned = self.earned.saturating_add(earned);
        self.earned_for_cold = self.earned_for_cold.saturating_add(earned);
        self.boundaries_since_draft += 1;
    }

    pub fn allows_draft(&self, situation: &Situation) -> bool {
        let entries = situation.layout.entries.len();
        self.earned >= entries
            || (situation.is_cold() && self.earned_for_cold >= entries)
            || (!self.is_stuck && situation.is_at_limit())
    }

    /// How many requests' rent the next draft has to charge.
    pub fn requests_unbilled(&self) -> usize {
        self.boundaries_since_draft
    }

    /// `situation` is the one after the draft, and after its batch if there was one.
    pub fn after_draft(self, situation: &Situation) -> Self {
        let earned_for_cold = if situation.is_cold() { 0 } else { self.earned_for_cold };
        let is_stuck = situation.size().exceeds(situation.room.exact);
        Self { earned: 0, earned_for_cold, boundaries_since_draft: 0, is_stuck }
    }
}
