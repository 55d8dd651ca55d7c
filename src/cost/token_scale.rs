//! How many tokens a provider counts for each of ours. We count o200k, and many models have another tokenizer.

use std::ops::RangeInclusive;

use serde::Deserialize;

/// Growth outside these ratios has another cause than the tokenizer: a compaction, new tools, dropped reasoning.
const CREDIBLE_RATIOS: RangeInclusive<f64> = 0.5..=3.0;
/// Less growth than this says too little about a tokenizer.
const LEAST_EVIDENCE_TOKENS: f64 = 2000.0;
/// A cautious scale starts as if this many tokens had been counted at the ratio of the model's family.
const PRIOR_TOKENS: f64 = 4000.0;
/// A cautious scale never takes our count to be too high, since a wrong guess that way would cross a limit.
const CAUTIOUS_RATIOS: RangeInclusive<f64> = 1.0..=3.0;
/// What a limit gives up where the provider counts more than we do, since the next step may be denser than the last.
const SAFETY_SHARE: f64 = 0.02;
/// How far the ratio for some text may be from the one learned on other text.
const RATIO_DOUBT: f64 = 0.25;
/// Usage that has never grown credibly takes no more of a limit than this.
const MOST_DOUBTFUL_SHARE: f64 = 0.7;

/// The provider's count and ours, each summed over the same text.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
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

    /// The ratio for keeping within a limit. `assumed` is what it is with no evidence.
    pub fn cautious(mut self, assumed: f64) -> f64 {
        self.add(Self { theirs: PRIOR_TOKENS * assumed, ours: PRIOR_TOKENS });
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
    /// The tokens of the reply, its reasoning included, or 0 if they were not reported.
    pub output: usize,
}

/// Learns the scale as a session goes on.
///
/// It compares growth from one request to the next rather than sizes, because the provider also counts a system
/// prompt and tools that we may not see.
#[derive(Debug, Clone, Default)]
pub struct Calibration {
    /// The ratio of the model's family.
    assumed: f64,
    scale: TokenScale,
    last_reported: Option<ReportedInput>,
    /// Our count of that same request, unless the request has been edited since.
    last_counted: Option<usize>,
    /// Both counts of the newest request that is known to have been sent as we planned it.
    last_sent: Option<TokenScale>,
    /// The usage did not fall as far as we made the request smaller. So the history was sent unpruned, or pruned with
    /// other options.
    is_of_other_requests: bool,
    /// Our count of the last reported request, edited since or not.
    counted_before: usize,
}

impl Calibration {
    pub fn assuming(ratio: f64) -> Self {
        Self { assumed: ratio, ..Self::default() }
    }

    /// How much a request has grown since the last reported one, if nothing else has changed.
    pub fn growth(&self, reported: ReportedInput, counted: usize) -> Option<TokenScale> {
        let last = self.last_reported.filter(|last| last.model == reported.model)?;
        let ours = counted as f64 - self.last_counted? as f64;
        (ours > 0.0).then_some(TokenScale { theirs: reported.tokens as f64 - last.tokens as f64, ours })
    }

    pub fn observe(&mut self, reported: ReportedInput, counted: usize) {
        let growth = self.growth(reported, counted);
        self.last_counted = Some(counted);
        let has_shrunk = counted < std::mem::replace(&mut self.counted_before, counted);
        let Some(last) = self.last_reported.replace(reported) else { return };
        if last.model != reported.model {
            (self.scale, self.last_sent) = (TokenScale::default(), None);
            return;
        }
        let has_followed = reported.tokens < last.tokens && reported.tokens as f64 <= self.most_expected(counted);
        self.is_of_other_requests = !has_followed && (has_shrunk || self.is_of_other_requests);
        if !self.is_of_other_requests {
            self.last_sent = Some(TokenScale { theirs: reported.tokens as f64, ours: counted as f64 });
        }
        if let Some(growth) = growth.filter(|growth| CREDIBLE_RATIOS.contains(&growth.observed())) {
            self.scale.add(growth);
        }
    }

    /// The most that the provider can have reported, if it was sent the request that we count as `counted`.
    fn most_expected(&self, counted: usize) -> f64 {
        let Some(last) = self.last_sent else { return f64::INFINITY };
        let (counted, ratio) = (counted as f64, self.highest_ratio());
        let unseen = (last.theirs - last.ours * ratio).max(0.0);
        let doubt = LEAST_EVIDENCE_TOKENS + (counted - last.ours).abs() * ratio * RATIO_DOUBT;
        unseen + counted * ratio + doubt
    }

    /// The difference between the requests before and after an edit says nothing about the tokenizer.
    pub fn record_edit(&mut self) {
        self.last_counted = None;
    }

    /// How many of our tokens the messages may have if the provider is to count no more than `limit`. It goes on from
    /// the last reported size, and so allows for all that the provider counts and we do not see.
    pub fn most_beside_unseen(&self, limit: usize) -> Option<usize> {
        let last = self.last_sent.filter(|last| last.theirs > last.ours)?;
        let (limit, ratio) = (limit as f64, self.highest_ratio());
        let most = last.ours + (limit * (1.0 - SAFETY_SHARE) - last.theirs) / ratio;
        let least = if self.scale.ours > 0.0 { 0.0 } else { limit * (1.0 - MOST_DOUBTFUL_SHARE) };
        Some(most.max(least) as usize)
    }

    /// How many tokens the provider may count for each of ours.
    pub fn ratio(&self) -> f64 {
        self.scale.cautious(self.assumed)
    }

    fn highest_ratio(&self) -> f64 {
        self.scale.likeliest().max(self.ratio())
    }

    /// What the provider counts beside the messages, as far as its usage shows.
    pub fn unseen_tokens(&self) -> usize {
        self.last_sent.map_or(0, |last| (last.theirs - last.ours * self.ratio()) as usize)
    }

    /// How many of our tokens are sure to fit in this many of the provider's.
    pub fn in_our_tokens(&self, their_tokens: usize) -> usize {
        (their_tokens as f64 / self.ratio()) as usize
    }
}
