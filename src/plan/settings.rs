//! What one plan is made with: the caller's options, joined with the preset and the model.

use serde::Deserialize;

use super::policy::{Policy, Preset};
use crate::conventions::{RECALL_TOOL, RecallOffer};
use crate::models::Profile;
use crate::transcript::{ItemIndex, PartKind, Size, Transcript};

/// The room that pi leaves for a reply.
pub const REPLY_TOKENS: usize = 16_384;
/// The share of a limit that is kept free for transient messages.
const TRANSIENT_SHARE: f64 = 1.0 / 16.0;

/// What stays whatever it costs. Only a limit comes first.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(type_params = "M = unknown"))]
pub struct ProtectOptions {
    /// Tools whose results stay whole.
    pub tools: Vec<String>,
    /// How many of the newest tokens stay as they are, in place of the preset's figures.
    pub recent_tokens: Option<usize>,
    /// Says which messages are pinned, and stay whole. The answer for a message must not change as the history grows.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "((message: M, index: number) => boolean)"))]
    pub messages: Vec<usize>,
}

/// The most that a request may hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct LimitOptions {
    /// By default the window, less `replyTokens`.
    pub tokens: Option<usize>,
    /// The room to leave in the window for the reply. By default 16,384, or a quarter of the window if that is less.
    pub reply_tokens: Option<usize>,
    /// By default the provider's limit, where that is known.
    pub bytes: Option<usize>,
    /// By default the provider's limit, where that is known.
    pub images: Option<usize>,
}

/// The size of what is sent beside the messages: the system prompt and the tool definitions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct OverheadOptions {
    pub tokens: Option<usize>,
    pub bytes: Option<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub profile: Profile,
    pub policy: &'static Policy,
    pub recall: RecallOffer,
    pub protected_tools: Vec<String>,
    /// The policy's figure, or the caller's.
    pub recent_tokens: usize,
    /// The policy's figure, or the caller's `recent_tokens`.
    pub ask_work_tokens: usize,
    /// The policy's figure, or half of the caller's `recent_tokens` if that is less.
    pub working_set_tokens: usize,
    /// The policy's figure, or the caller's `recent_tokens` if that is less.
    pub least_unnoted_tokens: usize,
    pub limits: Size,
    /// Past these, a batch is forced.
    pub soft_limits: Size,
    pub overhead: Size,
    /// Whether `limits.tokens` is the caller's own figure, which has no margin.
    pub has_own_token_limit: bool,
    /// Whether the model refuses two user turns in a row, or one after a result.
    pub alternates_roles: bool,
}

impl Settings {
    /// With no recall tool and no overhead.
    pub fn new(profile: Profile, preset: Preset, protect: &ProtectOptions, given: LimitOptions) -> Self {
        let policy = preset.policy();
        // In a small window, neither the recent work nor the reply may take more than a quarter.
        let (window, quarter) = (profile.context_window, profile.context_window / 4);
        // No request could leave the whole window to its reply, so such a figure says nothing.
        let reply_tokens = given.reply_tokens.filter(|&tokens| tokens < window);
        let beside_reply = window - reply_tokens.unwrap_or(REPLY_TOKENS.min(quarter));
        // A limit above the window says that our window is wrong. Any other must leave the reply its room.
        let crowds_reply = |tokens| reply_tokens.is_some() && beside_reply < tokens && tokens <= window;
        let given = LimitOptions { tokens: given.tokens.filter(|&tokens| !crowds_reply(tokens)), ..given };
        let defaults = Size {
            tokens: beside_reply,
            bytes: profile.limits.bytes.unwrap_or(usize::MAX),
            images: profile.limits.images.unwrap_or(usize::MAX),
        };
        // Images are counted exactly, so they need no margin.
        let soft_defaults = Size { images: defaults.images, ..defaults.scaled(policy.soft_limit_share) };
        Self {
            has_own_token_limit: given.tokens.is_some(),
            alternates_roles: profile.family.alternates_roles,
            profile,
            policy,
            recall: RecallOffer::NotOffered,
            protected_tools: protect.tools.clone(),
            recent_tokens: protect.recent_tokens.unwrap_or(policy.recent_tokens.min(quarter)),
            ask_work_tokens: protect.recent_tokens.unwrap_or(policy.ask_work_tokens.min(quarter)),
            working_set_tokens: policy.working_set_tokens.min(protect.recent_tokens.unwrap_or(quarter) / 2),
            least_unnoted_tokens: policy.least_unnoted_tokens.min(protect.recent_tokens.unwrap_or(usize::MAX)),
            limits: given.or(defaults),
            soft_limits: given.or(soft_defaults),
            overhead: Size::default(),
        }
    }

    /// Whether the provider's cache has expired after lying unused for so long.
    pub fn outlasts_cache(&self, idle_ms: f64) -> bool {
        idle_ms > self.profile.cache.ttl_seconds * 1000.0
    }

    pub(super) fn is_answer_of_recall(&self, transcript: &Transcript, item: ItemIndex) -> bool {
        let recall_tool = self.recall.tool_name().unwrap_or(RECALL_TOOL);
        transcript.items[item].kind == PartKind::Result && &*transcript.call_of(item).tool.name == recall_tool
    }

    /// Makes batches come early enough that a transient still fits. Its own size varies, and so must not steer the plan.
    pub fn leave_room_for_transients(&mut self) {
        let beside_transients = Size { images: self.limits.images, ..self.limits.scaled(1.0 - TRANSIENT_SHARE) };
        self.soft_limits = self.soft_limits.zip(beside_transients, usize::min);
    }
}

impl LimitOptions {
    fn or(self, defaults: Size) -> Size {
        Size {
            tokens: self.tokens.unwrap_or(defaults.tokens),
            bytes: self.bytes.unwrap_or(defaults.bytes),
            images: self.images.unwrap_or(defaults.images),
        }
    }
}

impl OverheadOptions {
    /// The caller's figures, and `measured` for those that the caller left out.
    pub(crate) fn or(self, measured: Size) -> Size {
        Size { tokens: self.tokens.unwrap_or(measured.tokens), bytes: self.bytes.unwrap_or(measured.bytes), images: 0 }
    }
}
