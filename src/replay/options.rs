//! The options of a replay.

use serde::Deserialize;

use super::presets::window_for;
use crate::conventions::{RecallOffer, ToolPolicies};
use crate::error::{Error, ErrorCode, Result};
use crate::formats::Format;
use crate::history::PruneOptions;
use crate::models::{Model, Profile};
use crate::plan::{LimitOptions, OverheadOptions, Preset, ProtectOptions};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ReplaySettings {
    /// By default the model that the file recorded.
    pub model: Option<Model>,
    /// For bare messages. By default it is detected.
    pub format: Option<Format>,
    /// Whether to keep what `reportHtml` draws. By default `true`.
    pub detail: Option<bool>,
    /// The size of the system prompt and the tools, where the file records no usage.
    pub overhead: OverheadOptions,
    /// It changes nothing, since every preset is replayed. It lets you pass the options of `prune` as they are.
    pub preset: Preset,
    /// As for `prune`, but by default `true`. This and the options below hold for the presets alone.
    pub recall: Option<RecallOffer>,
    #[cfg_attr(target_arch = "wasm32", tsify(type = r#"Omit<ProtectOptions, "messages">"#))]
    pub protect: ProtectOptions,
    #[cfg_attr(
        target_arch = "wasm32",
        tsify(type = r#"Readonly<Record<string, ToolKind | Omit<ToolPolicy, "outcome">>>"#)
    )]
    pub tools: ToolPolicies,
    pub limits: LimitOptions,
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
