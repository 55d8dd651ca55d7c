//! The options of a replay.

use serde::Deserialize;

use super::presets::window_for;
use crate::conventions::{RecallOffer, ToolPolicies};
use crate::error::{Error, ErrorCode, Result};
use crate::formats::Format;
use crate::history::PruneOptions;
use crate::models::{Model, Profile};
use crate::plan::{LimitOptions, OverheadOptions, Preset, ProtectOptions};

/// The options of `replay` that decide its figures. Most are those of `prune`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ReplaySettings {
    /// The model to price the session as: an id, or a profile. By default the one that the file recorded.
    pub model: Option<Model>,
    /// The shape of the messages, in a file of bare messages. By default it is detected.
    pub format: Option<Format>,
    /// Whether to keep the texts and charts that `reportHtml` draws. By default `true`.
    pub detail: Option<bool>,
    /// The size of the system prompt and the tools, under every policy. Recorded usage wins over it. By default 0.
    pub overhead: OverheadOptions,
    /// Accepted so that the options of `prune` can be passed as they are. Every preset is replayed, so it has no
    /// effect, and no default.
    pub preset: Preset,
    /// Whether the presets' texts mention the recall tool, as for `prune`, but by default `true`.
    pub recall: Option<RecallOffer>,
    /// What the presets keep whole, as for `prune`. By default only what each keeps by itself.
    #[cfg_attr(target_arch = "wasm32", tsify(type = r#"Omit<ProtectOptions, "messages">"#))]
    pub protect: ProtectOptions,
    /// Your own policy for some tools under the presets, as for `prune`. By default a tool's kind is guessed.
    #[cfg_attr(
        target_arch = "wasm32",
        tsify(type = r#"Readonly<Record<string, ToolKind | Omit<ToolPolicy, "outcome">>>"#)
    )]
    pub tools: ToolPolicies,
    /// The presets' limits, as for `prune`. One on tokens also lowers the room of every other policy, and never raises
    /// it. By default they are the model's own.
    pub limits: LimitOptions,
    /// Whether the presets make user turns and answers alternate, as for `prune`. By default the model decides.
    pub alternate_roles: Option<bool>,
}

impl ReplaySettings {
    pub(super) fn check(&self) -> Result<()> {
        if self.protect.messages.is_empty() {
            return Ok(());
        }
        Err(Error::new(ErrorCode::InvalidOption, "a replay does not take option `protect.messages`"))
    }

    /// The caller's limits can lower the `room` that every policy has, and never raise it.
    pub(super) fn for_preset(&self, preset: Preset, profile: &Profile, room: f64) -> PruneOptions {
        let beside_reply = self.limits.reply_tokens.and_then(|tokens| profile.context_window.checked_sub(tokens));
        let is_lower = |tokens: &usize| (1..room as usize).contains(tokens);
        let tokens = self.limits.tokens.filter(|&tokens| tokens < room as usize);
        let reply_tokens = beside_reply.filter(is_lower).map(|tokens| window_for(room) - tokens);
        PruneOptions {
            preset,
            recall: self.recall.clone().unwrap_or(RecallOffer::Offered),
            protect: self.protect.clone(),
            limits: LimitOptions { tokens, reply_tokens, ..self.limits },
            alternate_roles: self.alternate_roles,
            ..PruneOptions::default()
        }
    }
}
