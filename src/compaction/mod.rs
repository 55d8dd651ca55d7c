//! When to put a digest in place of the older part of a host's own history, and what to keep.
//!
//! Pruning shortens only the request. The host's **working copy** goes on growing, and a host cannot recover one that is
//! several windows long. So now and then we **commit**: the host stores a digest in place of its older part, and we put
//! the originals back before each request. A **cut** is the same, but is not undone.
//!
//! [`decide`] is pure, and knows no host. The host says what has happened, and carries out the answer.
//!
//! [`rewrite`] is for a host whose requests we cannot edit at all. There every batch is a compaction.

mod cut;
mod refusal;
pub mod rewrite;
#[cfg(test)]
mod tests;

use cut::Cutter;
pub use cut::Replacement;
use serde::{Deserialize, Serialize};

use crate::cost::TokenScale;
use crate::error::Result;
use crate::history::{DigestOptions, History};
use crate::plan::Preset;
use crate::rules::governor::{CompactionOutcome, Governor, GovernorQuery};

/// A commit is due at this share of the room. It comes early, since providers count more tokens than we do.
const COMMIT_SHARE: f64 = 0.7;
/// A fixed reserve can leave a small window a threshold that no history could meet.
const LEAST_ROOM_TOKENS: f64 = 8000.0;
/// A lowered limit is this share of the size that caused trouble, which leaves room for a reply.
const LOWERED_SHARE: f64 = 0.8;
/// No lowered limit leaves less than this beside the system prompt and the tools.
const LEAST_WORKING_TOKENS: f64 = 4000.0;
/// A summariser reads this share of the window. Its prompt also holds the last summary, and needs room for the new one.
const SUMMARISER_SHARE: f64 = 0.5;

/// Why the host asks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Occasion {
    /// A step has ended, and the run goes on.
    #[default]
    Step,
    /// A run has ended.
    Rest,
    /// The host wants to compact, since its history has grown large.
    Threshold,
    /// The host will try the last request again only after a compaction.
    Overflow,
    /// The user has asked for a compaction.
    Manual,
    /// The host wants to compact, and does not say why.
    Unexplained,
    /// A request is about to go while pruning is off.
    UnprunedRequest,
}

/// What the host knows. Sizes are in our tokens, unless they say otherwise, and indexes are into the history.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct HostState {
    pub occasion: Occasion,
    /// The model's, in the provider's tokens.
    pub window: f64,
    /// The host compacts once less than this of the window is free.
    pub reserve_tokens: f64,
    /// The limit that pruning keeps to, in the provider's tokens.
    pub limit: Option<f64>,
    pub is_off: bool,
    /// The user would rather have a model's summary than a digest.
    pub prefers_summary: bool,
    /// Left out, the host holds all of the history as pruning reads it.
    pub working_copy: Option<WorkingCopy>,
    /// The first message that no request has held. The host's masks have not seen it, so no digest may.
    pub first_unread: Option<usize>,
    /// The request as it is sent now, with its system prompt and tools.
    pub request_tokens: f64,
    /// What is sent beside the messages.
    pub overhead_tokens: f64,
    /// Both counts of the last request that was answered. The planner's scale starts anew with each summary or model.
    pub last_answered: Option<TokenScale>,
    /// What the host itself takes its history to hold, in the provider's tokens.
    pub host_tokens: f64,
    /// What the provider said, if the last request failed.
    pub error: Option<String>,
    /// The summaries that a model has been asked for since the user's last prompt.
    pub attempts: Vec<SummaryAttempt>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct WorkingCopy {
    /// Its first message after any digest or summary.
    pub start: usize,
    pub tokens: f64,
    /// Its size after the host's masks, as pruning reads it.
    pub masked_tokens: f64,
}

/// The size of the request around one summary.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SummaryAttempt {
    pub tokens_before: f64,
    /// Left out if the summariser failed.
    #[serde(default)]
    pub tokens_after: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CompactionDecision {
    pub action: CompactionAction,
    pub limit: Option<LoweredLimit>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum CompactionAction {
    /// Leave the history as it is.
    Wait,
    Commit(Replacement),
    Cut(Replacement),
    /// Let the host's model summarise the history, pruned to this many of the provider's tokens.
    Summarise {
        tokens: usize,
    },
}

/// What pruning is to keep to from now on. A commit alone would leave the next request as large as the last.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct LoweredLimit {
    pub tokens: usize,
    pub reason: Occasion,
}

/// `history` has the originals since the last summary, after that summary, whatever has been committed.
pub fn decide(history: &mut History, options: &DigestOptions, host: &HostState) -> Result<CompactionDecision> {
    let mut cutter = Cutter { history, options, host };
    let occasion = host.explained_occasion();
    let is_forced = matches!(occasion, Occasion::Overflow | Occasion::Manual);
    let held_tokens = match host.working_copy {
        Some(copy) => copy.tokens,
        None => cutter.history.transcript(options.format)?.tokens() as f64,
    };
    let mut limit = None;
    let action = match occasion {
        Occasion::UnprunedRequest => cutter.fill_room()?,
        Occasion::Step | Occasion::Rest if !host.is_commit_due(held_tokens) => CompactionAction::Wait,
        Occasion::Step | Occasion::Rest => cutter.commit(false)?,
        // The host is on its own, unless our pruning let its history grow past what a summariser can read.
        _ if host.is_off && held_tokens > host.window => cutter.cut(is_forced)?,
        _ if host.is_off => host.summarise(),
        // The host judged its working copy, but what we send fits.
        Occasion::Threshold if host.scaled(host.request_tokens) <= host.room() => cutter.commit(false)?,
        _ => {
            let wants_summary = occasion == Occasion::Manual || host.prefers_summary;
            if occasion == Occasion::Overflow || !wants_summary {
                limit = host.lowered_limit(occasion, cutter.system_tokens()?);
            }
            match wants_summary {
                false => cutter.commit(is_forced)?,
                true if host.trusts_summariser(is_forced) => host.summarise(),
                true => cutter.cut(is_forced)?,
            }
        }
    };
    Ok(CompactionDecision { action, limit })
}

/// What is to follow a model's `summary` of the history, word for word: the rules, the plan and what is pinned. They get
/// the room that they have in a digest, in a request of at most `limit` tokens.
pub fn standing_after(history: &mut History, summary: &str, options: &DigestOptions, limit: f64) -> Result<String> {
    let policy = Preset::default().policy();
    let tokens = ((limit * policy.governing_share).round() as usize).min(policy.most_governing_tokens);
    history.standing_after(summary, &DigestOptions { max_tokens: Some(tokens), ..options.clone() })
}

impl HostState {
    fn threshold(&self) -> f64 {
        self.window - self.reserve_tokens
    }

    /// How large the working copy may grow.
    fn room(&self) -> f64 {
        self.threshold().max(LEAST_ROOM_TOKENS.min(self.window / 2.0))
    }

    fn scaled(&self, our_tokens: f64) -> f64 {
        our_tokens * self.last_answered.map_or(1.0, TokenScale::likeliest)
    }

    fn explained_occasion(&self) -> Occasion {
        match self.occasion {
            Occasion::Unexplained if self.error.as_deref().is_some_and(refusal::is_of_length) => Occasion::Overflow,
            Occasion::Unexplained if self.host_tokens > self.threshold() => Occasion::Threshold,
            Occasion::Unexplained => Occasion::Manual,
            occasion => occasion,
        }
    }

    /// At a run's end a commit waits for a full window, since it would stop the host from keeping the cache warm.
    pub fn is_commit_due(&self, held_tokens: f64) -> bool {
        let waits = self.occasion == Occasion::Rest || self.prefers_summary;
        !self.is_off && held_tokens >= if waits { self.window } else { self.room() * COMMIT_SHARE }
    }

    fn summarise(&self) -> CompactionAction {
        let tokens = (self.window * SUMMARISER_SHARE).min(self.limit.unwrap_or(f64::INFINITY));
        CompactionAction::Summarise { tokens: tokens.round() as usize }
    }

    fn lowered_limit(&self, reason: Occasion, system_tokens: f64) -> Option<LoweredLimit> {
        let sent = self.scaled(self.request_tokens);
        let too_much = match (reason, &self.error) {
            (Occasion::Overflow, Some(error)) => sent * refusal::accepted_share(error),
            // A host may count a reply that was cut short as an overflow. That is no sign of a smaller window.
            (Occasion::Overflow, None) => self.window,
            _ => self.room(),
        };
        let least = self.scaled(self.overhead_tokens + system_tokens + LEAST_WORKING_TOKENS);
        let tokens = (too_much * LOWERED_SHARE).max(least).round();
        (tokens < sent.min(self.limit.unwrap_or(sent))).then_some(LoweredLimit { tokens: tokens as usize, reason })
    }

    /// Not after several failures in a row, nor soon after a summary that freed too little.
    fn trusts_summariser(&self, forced: bool) -> bool {
        let mut governor = Governor::default();
        for &SummaryAttempt { tokens_before, tokens_after } in &self.attempts {
            match tokens_after {
                Some(after) => {
                    governor.record_success(CompactionOutcome { tokens_before, freed: tokens_before - after })
                }
                None => governor.record_failure(),
            }
        }
        // The governor sets no floor after a summary that frees nothing, and the host would ask again on every round.
        let last_left = self.attempts.iter().rev().find_map(|attempt| attempt.tokens_after);
        let fell_short = last_left.is_some_and(|tokens| self.scaled(tokens) > self.room());
        governor.check(GovernorQuery { tokens: self.request_tokens, threshold: 0.0, forced }).compact
            && (forced || !fell_short)
    }
}
