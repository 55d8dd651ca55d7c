//! What one plan is made with: the caller's options, joined with the preset and the model.

use serde::Deserialize;

use super::limits::{LimitOptions, Limits};
use super::past::Past;
use super::policy::{Policy, Preset};
use crate::conventions::{Keep, RecallOffer, ToolPolicies};
use crate::digest::Sections;
use crate::models::Profile;
use crate::transcript::{ItemIndex, PartKind, Size};

/// The policy's sizes for a batch are meant for a limit of at least this many tokens.
const FULL_SIZE_TOKENS: f64 = 100_000.0;
/// However little a caller wants kept, batches are not made all the time.
const LEAST_PROPORTION: f64 = 0.1;

/// What stays whatever it costs. Only a limit comes first.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(type_params = "M = unknown"))]
pub struct ProtectOptions {
    /// The names of tools whose results stay whole. By default there are none.
    pub tools: Vec<String>,
    /// How many of the newest o200k tokens stay as they are. `foldBefore` and a tool that is kept `"briefly"` still
    /// reach into them. By default the preset decides: 3,000 to 4,000 with `"balanced"`.
    pub recent_tokens: Option<usize>,
    /// `true` pins a message, so that it stays whole. The answer for a message must not change as the history grows. By
    /// default none is pinned.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "((message: M, index: number) => boolean)"))]
    pub messages: Vec<usize>,
}

impl ProtectOptions {
    /// The tools whose results stay whole, by this option or by their own policies.
    pub(crate) fn tools_with(&self, policies: &ToolPolicies) -> Vec<String> {
        self.tools.iter().cloned().chain(policies.kept(Keep::Always)).collect()
    }
}

/// The size of what is sent beside the messages: the system prompt and the tool definitions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct OverheadOptions {
    /// Their tokens, as `countTokens` gives them. By default 0.
    pub tokens: Option<usize>,
    /// Their size in the request. By default 0.
    pub bytes: Option<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub profile: Profile,
    pub policy: &'static Policy,
    pub recall: RecallOffer,
    pub protected_tools: Vec<String>,
    /// Their results go with the next batch.
    pub brief_tools: Vec<String>,
    pub sections: Sections,
    /// The provider's tokens for each of ours, until its usage shows better.
    pub token_ratio: f64,
    /// Whether `recent_tokens` is the caller's. That is a promise in our tokens, and the policy's are the provider's.
    pub has_own_recent_tokens: bool,
    /// The share of the policy's sizes for a batch that applies. It is below 1 under a small limit, where a batch could
    /// never be so large, and for a caller who wants less kept than the policy does.
    pub proportion: f64,
    /// The policy's figure, or the caller's.
    pub recent_tokens: usize,
    /// The policy's figure, or the caller's `recent_tokens`.
    pub ask_work_tokens: usize,
    /// The policy's figure, or half of the caller's `recent_tokens` if that is less.
    pub working_set_tokens: usize,
    /// The policy's figure, or the caller's `recent_tokens` if that is less.
    pub least_unnoted_tokens: usize,
    pub limits: Limits,
    pub overhead: Size,
    /// Whether the model refuses two user turns in a row, or one after a result.
    pub alternates_roles: bool,
    /// Whether it takes later system text only just before a reply.
    pub system_precedes_reply: bool,
}

impl Settings {
    /// With no recall tool and no overhead.
    pub fn new(profile: Profile, preset: Preset, protect: &ProtectOptions, given: LimitOptions) -> Self {
        let policy = preset.policy();
        // In a small window, the recent work may take no more than a quarter.
        let quarter = profile.context_window / 4;
        let limits = Limits::new(given, &profile, policy);
        let of_recent = protect.recent_tokens.map_or(1.0, |tokens| tokens as f64 / policy.recent_tokens as f64);
        Self {
            limits,
            token_ratio: profile.family.token_ratio(),
            has_own_recent_tokens: protect.recent_tokens.is_some(),
            proportion: of_recent.clamp(LEAST_PROPORTION, 1.0).min(limits.most_tokens() as f64 / FULL_SIZE_TOKENS),
            alternates_roles: profile.family.alternates_roles,
            system_precedes_reply: false,
            profile,
            policy,
            recall: RecallOffer::NotOffered,
            protected_tools: protect.tools.clone(),
            brief_tools: Vec::new(),
            sections: Sections::default(),
            recent_tokens: protect.recent_tokens.unwrap_or(policy.recent_tokens.min(quarter)),
            ask_work_tokens: protect.recent_tokens.unwrap_or(policy.ask_work_tokens.min(quarter)),
            working_set_tokens: policy.working_set_tokens.min(protect.recent_tokens.unwrap_or(quarter) / 2),
            least_unnoted_tokens: policy.least_unnoted_tokens.min(protect.recent_tokens.unwrap_or(usize::MAX)),
            overhead: Size::default(),
        }
    }

    /// Whether the provider's cache has expired after lying unused for so long.
    pub fn outlasts_cache(&self, idle_ms: f64) -> bool {
        idle_ms > self.profile.cache.ttl_seconds * 1000.0
    }

    /// How long the caller wants an item kept for the sake of the tool that gave it.
    pub(super) fn keep_of(&self, past: Past, item: ItemIndex) -> Option<Keep> {
        if self.protected_tools.is_empty() && self.brief_tools.is_empty() {
            return None;
        }
        let keep_of_result = |result: ItemIndex| {
            let is_among = |tools: &[String]| tools.iter().any(|tool| tool == &*past.call_of(result).tool.name);
            is_among(&self.protected_tools)
                .then_some(Keep::Always)
                .or(is_among(&self.brief_tools).then_some(Keep::Briefly))
        };
        past.results_behind(item).filter_map(keep_of_result).max()
    }

    pub(super) fn is_answer_of_recall(&self, past: Past, item: ItemIndex) -> bool {
        past.item(item).kind == PartKind::Result && self.recall.names(&past.call_of(item).tool.name)
    }
}

impl OverheadOptions {
    /// The caller's figures, and `measured` for those that the caller left out.
    pub(crate) fn or(self, measured: Size) -> Size {
        Size { tokens: self.tokens.unwrap_or(measured.tokens), bytes: self.bytes.unwrap_or(measured.bytes), images: 0 }
    }
}
