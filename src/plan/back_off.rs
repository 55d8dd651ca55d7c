//! Keeps more when the model reads again what was just set aside.
//!
//! A model that needs many files in view at once would otherwise read them in circles, each pushing out another.

/// For each token that is read again beyond the usual, so many more of the newest tokens stay. The model needs what it
/// reads again, what it had beside that, and what it has yet to read.
const KEPT_PER_REREAD_TOKEN: usize = 4;

#[derive(Debug, Clone, Copy, Default)]
pub struct BackOff {
    /// What has been read again since the last batch, of what that batch set aside.
    reread_tokens: usize,
    /// The same for the batches before it, beyond the usual, for as long as each was followed by more than the usual.
    earlier_excess: usize,
}

impl BackOff {
    pub fn add_reread(&mut self, tokens: usize) {
        self.reread_tokens += tokens;
    }

    /// `usual` is what a model reads again after any batch.
    pub fn after_batch(self, usual: usize) -> Self {
        let earlier_excess = if self.reread_tokens > usual { self.excess(usual) } else { 0 };
        Self { reread_tokens: 0, earlier_excess }
    }

    /// How many of the newest tokens stay beside the recent work.
    pub fn kept_tokens(self, usual: usize) -> usize {
        self.excess(usual).saturating_mul(KEPT_PER_REREAD_TOKEN)
    }

    fn excess(self, usual: usize) -> usize {
        self.earlier_excess + self.reread_tokens.saturating_sub(usual)
    }
}
