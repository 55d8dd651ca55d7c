//! The presets, as data: the figures that the planner is tuned by, each with its reason.
//!
//! The recent work, the working set and the sizes of a batch are in the provider's tokens. The rest are in ours.

use serde::{Deserialize, Serialize};

/// What a model read again after each fold in live runs of a coding task, whatever the fold kept.
pub const REREAD_TOKENS: usize = 6000;

/// How much to set aside: `"careful"` keeps the most, and `"lean"` saves the most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Preset {
    /// Evicts old results, and folds only near a limit.
    Careful,
    /// Folds the older work.
    #[default]
    Balanced,
    /// Folds all but the newest work.
    Lean,
}

impl Preset {
    pub(crate) fn policy(self) -> &'static Policy {
        match self {
            Self::Careful => &CAREFUL,
            Self::Balanced => &BALANCED,
            Self::Lean => &LEAN,
        }
    }
}

/// When old steps give way to the digest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Folding {
    InEveryBatch,
    /// Only once evicting results no longer keeps the request well under its limit.
    WhenCrowded,
}

#[derive(Debug, PartialEq)]
pub struct Policy {
    // What stays.
    pub folding: Folding,
    /// The newest tokens stay as they are, since the next reply most often builds on them.
    pub recent_tokens: usize,
    /// So does the work on the current ask, up to this many tokens. The model is still in the middle of it.
    pub ask_work_tokens: usize,
    /// A file counts as still being edited while its last edit is younger than this.
    pub still_edited_tokens: usize,
    /// The most that old reads and edits of such files may take. The next edit must quote them exactly.
    pub working_set_tokens: usize,
    /// A read this short shows a few lines, and does not stand in for an earlier read of the file.
    pub glimpse_tokens: usize,
    /// A new result larger than this does not count towards the age of the work that led to it.
    pub huge_tokens: usize,
    /// What the model fetched again stays until it is this old.
    pub recalled_tokens: usize,

    // When a batch is made.
    /// How many requests' rent is counted in advance. Plain rent-or-buy is late after a burst of large results,
    /// because it pays rent on them for a long time before it believes that they are dead weight.
    pub requests_ahead: f64,
    /// How far the rent must exceed the price. It offsets `requests_ahead`, so that steady growth is not hurried.
    pub price_margin: f64,
    /// The same where a new ask begins. The model then needs least of what came before, so a batch is best made there.
    pub price_margin_at_ask: f64,
    /// What a model reads again after a batch, whatever that keeps. It is part of the price, on a cold cache too.
    pub reread_tokens: usize,
    /// The least that a batch must free beyond that. Each one makes the model find its place again.
    pub least_saving_tokens: usize,
    /// The same where a new ask begins,
    pub least_saving_tokens_at_ask: usize,
    /// and where the rewrite is cheap: with a cold cache, with none, or on the way to a cheaper tier.
    pub least_cheap_saving_tokens: usize,
    /// A session gets no more than one batch for this many of its tokens, unless a limit or a tier calls for it.
    pub tokens_per_batch: usize,
    /// The most that a batch may cost, as a share of the bill so far. It bounds the loss if the session then ends.
    pub most_price_share: f64,
    /// A batch that frees less of the request than this is a poor one, and the next must wait for regrowth.
    pub poor_batch_share: f64,

    // Near a limit.
    /// A batch is forced at this share of a limit that the caller did not set, since we may not see all that is sent.
    pub soft_limit_share: f64,
    /// A request that fills more of the soft limit than this after a batch is crowded.
    pub crowded_share: f64,
    /// How much of the soft limit a forced batch leaves filled, so that the next is not due at once.
    pub forced_target_share: f64,
    /// What new results that cannot be sent whole get, of the room that is left. The work must be able to go on.
    pub clip_share: f64,
    /// The most of the limit that a new result must leave for the digest.
    pub digest_reserve_share: f64,

    // The digest.
    /// The least and the most of the limit that the digest may take. Between these it gets what the recent work leaves.
    pub digest_limit_shares: (f64, f64),
    /// The share of the limit for rules, plans and what is pinned. It is their own, so that they crowd nothing out.
    pub governing_share: f64,
    /// The bound on that, for a very large limit.
    pub most_governing_tokens: usize,
    /// The room for the model's own words and subagents' reports. They are short, and state most of what is learnt.
    pub talk_tokens: usize,
    /// What a chapter keeps of reads and searches, and again of edits. It is little, since the files themselves still show them.
    pub old_routine_tokens: usize,
    /// What they keep of commands. A later run of the same command soon outdates an outcome.
    pub old_command_tokens: usize,
    /// What they keep of other calls. A booking or a refund cannot be run again to see how it went.
    pub old_action_tokens: usize,
    /// What they keep of names. Few are ever used again, so they get only a little.
    pub old_name_tokens: usize,
    /// Whether a long paste of the user's is cut to its ends while it still fits.
    pub abridges_pastes: bool,
    /// Shrinking old chapters costs their cache. So it waits until it frees this share of them,
    pub shrink_share: f64,
    /// and at least this many tokens. With the cache cold it costs nothing, and does not wait.
    pub least_shrink_tokens: usize,
    /// A new chapter spends one token on names for this many that it folds.
    pub folded_tokens_per_name_token: usize,
    /// The bound on that, since the names far down the ranking are hardly ever used.
    pub most_name_tokens: usize,

    // Notes.
    /// What old chapters keep of them. Each is read again on every request.
    pub note_tokens: usize,
    /// How many requests before its fold a note is asked for. Writing one takes as long as a few steps of the work.
    pub note_lead_requests: usize,
    /// A note is asked for when this much has come since the last one, whether a fold is in sight or not.
    pub most_unnoted_tokens: usize,
    /// None is asked for until this much has come, since a note on less would cost more than it keeps.
    pub least_unnoted_tokens: usize,
}

const BALANCED: Policy = Policy {
    folding: Folding::InEveryBatch,
    recent_tokens: 3000,
    ask_work_tokens: 4000,
    still_edited_tokens: 20_000,
    working_set_tokens: 9000,
    glimpse_tokens: 1000,
    huge_tokens: 10_000,
    recalled_tokens: 20_000,

    requests_ahead: 8.0,
    price_margin: 1.7,
    price_margin_at_ask: 1.0,
    reread_tokens: REREAD_TOKENS,
    least_saving_tokens: 24_000,
    least_saving_tokens_at_ask: 14_000,
    least_cheap_saving_tokens: 6000,
    tokens_per_batch: 40_000,
    most_price_share: 0.12,
    poor_batch_share: 0.2,

    soft_limit_share: 0.9,
    crowded_share: 0.45,
    forced_target_share: 0.7,
    clip_share: 0.4,
    digest_reserve_share: 0.1,

    digest_limit_shares: (0.25, 0.4),
    governing_share: 0.1,
    most_governing_tokens: 32_000,
    talk_tokens: 8000,
    old_routine_tokens: 150,
    old_command_tokens: 450,
    old_action_tokens: 4000,
    old_name_tokens: 150,
    abridges_pastes: false,
    shrink_share: 0.1,
    least_shrink_tokens: 1200,
    folded_tokens_per_name_token: 80,
    most_name_tokens: 150,

    note_tokens: 4000,
    note_lead_requests: 4,
    most_unnoted_tokens: 40_000,
    least_unnoted_tokens: 30_000,
};

const CAREFUL: Policy =
    Policy { folding: Folding::WhenCrowded, recent_tokens: 12_000, ask_work_tokens: 20_000, ..BALANCED };

const LEAN: Policy = Policy {
    recent_tokens: 2000,
    ask_work_tokens: 2000,
    still_edited_tokens: 10_000,
    working_set_tokens: 4000,
    recalled_tokens: 10_000,
    most_governing_tokens: 9000,
    talk_tokens: 5000,
    old_command_tokens: 400,
    // With so little recent work in view, more of the names that the model needs are in the digest or nowhere.
    old_name_tokens: 300,
    folded_tokens_per_name_token: 35,
    most_name_tokens: 300,
    abridges_pastes: true,
    note_tokens: 3000,
    ..BALANCED
};
