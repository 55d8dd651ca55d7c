//! How many tokens a provider counts for each of ours. We count o200k, and many models have another tokenizer.

use std::ops::RangeInclusive;

/// Growth outside these ratios has another cause than the tokenizer: a compaction, new tools, dropped reasoning.
const CREDIBLE_RATIOS: RangeInclusive<f64> = 0.5..=3.0;
/// Less growth than this says too little about a tokenizer.
const LEAST_EVIDENCE_TOKENS: f64 = 2000.0;
/// A cautious scale starts as if this many tokens had been counted right.
const PRIOR_TOKENS: f64 = 4000.0;
/// A cautious scale never takes our count to be too high, since a wrong guess that way would cross a limit.
const CAUTIOUS_RATIOS: RangeInclusive<f64> = 1.0..=2.0;

/// The provider's count and ours, each summed over the same text.
#[derive(Debug, Clone, Copy, Default)]
pub struct TokenScale {
    pub theirs: f64,
    pub ours: f64,
}

impl TokenScale {
    pub fn add(&mut self, more: Self) {
        self.theirs += more.theirs;
        self.ours += more.ours;
    }

    /// The ratio just as it was observed.
    pub fn observed(self) -> f64 {
        self.theirs / self.ours
    }

    /// The likeliest ratio, for pricing a whole recorded session.
    pub fn likeliest(self) -> f64 {
        if self.ours < LEAST_EVIDENCE_TOKENS { 1.0 } else { clamp(self.observed(), CREDIBLE_RATIOS) }
    }

    /// The ratio for keeping within a limit.
    pub fn cautious(mut self) -> f64 {
        self.add(Self { theirs: PRIOR_TOKENS, ours: PRIOR_TOKENS });
        clamp(self.observed(), CAUTIOUS_RATIOS)
    }
}

fn clamp(ratio: f64, bounds: RangeInclusive<f64>) -> f64 {
    ratio.clamp(*bounds.start(), *bounds.end())
}

/// The size that a provider reported for one request.
#[derive(Debug, Clone, Copy, PartialEq, Hash)]
pub struct ReportedInput {
    /// A hash of the model's name.
    pub model: u64,
    /// All input tokens, cached or not.
    pub tokens: usize,
}

/// Learns the scale as a session goes on.
///
/// It compares growth from one request to the next rather than sizes, because the provider also counts a system
/// prompt and tools that we may not see.
#[derive(Debug, Clone, Default)]
pub struct Calibration {
    scale: TokenScale,
    last_reported: Option<ReportedInput>,
    /// Our count of that same request, unless the request has been edited since.
    last_counted: Option<usize>,
}

impl Calibration {
    pub fn observe(&mut self, reported: ReportedInput, counted: usize) {
        let last_counted = self.last_counted.replace(counted);
        let Some(last) = self.last_reported.replace(reported) else { return };
        if last.model != reported.model {
            self.scale = TokenScale::default();
        } else if let Some(last_counted) = last_counted {
            let theirs = reported.tokens as f64 - last.tokens as f64;
            let growth = TokenScale { theirs, ours: counted as f64 - last_counted as f64 };
            if growth.ours > 0.0 && CREDIBLE_RATIOS.contains(&growth.observed()) {
                self.scale.add(growth);
            }
        }
    }

    /// The difference between the requests before and after an edit says nothing about the tokenizer.
    pub fn note_edit(&mut self) {
        self.last_counted = None;
    }

    /// How many of our tokens are sure to fit in this many of the provider's.
    pub fn in_our_tokens(&self, their_tokens: usize) -> usize {
        (their_tokens as f64 / self.scale.cautious()) as usize
    }
}
