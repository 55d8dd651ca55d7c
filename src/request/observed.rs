//! What only the host knows of a request, and what follows from it. A host tells these facts, and decides nothing.

use serde::Deserialize;

use super::{MarkerOptions, Unreadable};
use crate::conventions::RecallOffer;
use crate::history::{History, PruneOptions, Warning};
use crate::models::Profile;
use crate::plan::REPLY_TOKENS;

const HELD_BY_PROVIDER: &str =
    "the provider holds this conversation, so nothing is pruned; send the whole history instead";
const SLIDING_WINDOW: &str = "the oldest messages of this conversation have been dropped. Each cut misses the prompt \
    cache, and recall cannot reach what has gone; pass the whole history, and let pruning bound what is sent";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Observed {
    /// The id of the model in use. The `model` option replaces it, or overrides some of its figures.
    pub model_id: Option<String>,
    /// The tools on offer. Our texts mention the recall tool only if it is among them, or if they are left out.
    pub tool_names: Option<Vec<String>>,
    /// How the provider takes cache markers. Left out, none are added.
    pub markers: Option<MarkerOptions>,
    /// The request's cap on the reply.
    pub reply_tokens: Option<f64>,
    /// How long the cache is asked to live, where the request's own markers do not show that.
    pub cache_seconds: Option<f64>,
    /// The request continues a conversation that the provider has stored.
    pub provider_holds_history: bool,
    /// The request is part of a running conversation. It is then sent even if a message cannot be read, and the
    /// conversation's earlier requests may give rise to a warning.
    pub is_live: bool,
    /// The first message that the host itself could not read.
    pub unreadable: Option<Unreadable>,
    /// The host has notes written, and wants to know which are missing.
    pub lists_missing_notes: bool,
}

impl Observed {
    /// The caller's options, as they hold for this request.
    pub(super) fn applied_to(&self, options: &PruneOptions, profile: &Profile) -> PruneOptions {
        let mut options = options.clone();
        if let (Some(offered), Some(name)) = (&self.tool_names, options.recall.tool_name())
            && !offered.iter().any(|it| it == name)
        {
            options.recall = RecallOffer::NotOffered;
        }
        // The default room is also our margin for miscounting, so a small cap does not shrink it.
        let default_room = REPLY_TOKENS.min(profile.context_window / 4);
        let cap = self.reply_tokens.map(|tokens| tokens as usize).filter(|&tokens| tokens > default_room);
        options.limits.reply_tokens = options.limits.reply_tokens.or(cap);
        options
    }

    /// Says so if the host's set-up keeps pruning from working.
    pub(super) fn warning(&self, history: &History) -> Option<Warning> {
        if self.provider_holds_history {
            return Some(Warning { code: "provider-holds-history", message: HELD_BY_PROVIDER.into() });
        }
        (self.is_live && history.has_slid).then(|| Warning { code: "sliding-window", message: SLIDING_WINDOW.into() })
    }
}
