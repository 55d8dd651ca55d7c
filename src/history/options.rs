//! The options of the functions that take a history.

use serde::{Deserialize, Deserializer};

use super::reading::Reading;
use crate::conventions::{Keep, RecallOffer, ToolPolicies};
use crate::digest::Sections;
use crate::formats::Format;
use crate::models::{Model, Profile};
use crate::plan::{LimitOptions, OverheadOptions, Preset, ProtectOptions, Settings};
use crate::recall::MaxTokens;
use crate::transcript::{Clock, Notes, ReportedUsage, Size, time_in_ms};
use crate::value::Value;

/// How to prune. Keep these the same from request to request: a change costs one cache miss.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(type_params = "M = unknown"))]
pub struct PruneOptions {
    /// Detected from the messages when left out.
    pub format: Option<Format>,
    /// Its prices time the batches, and its window sets the limit. Left out, cautious defaults are used.
    pub model: Option<Model>,
    /// By default `balanced`.
    pub preset: Preset,
    /// Whether the recall tool is offered, or the name that it is offered under. By default no text mentions it.
    pub recall: RecallOffer,
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ProtectOptions<M>"))]
    pub protect: ProtectOptions,
    /// Your own policy for some tools, by their exact names: a kind such as `"read"`, or `{ kind, keep, outcome }`.
    /// By default a tool's kind is guessed, and its results go when they are old.
    pub tools: ToolPolicies,
    /// "Fold now": all the work before a message for which this is true folds, at the first request that holds it,
    /// whatever that costs. Pinned messages, kept tools' results, the newest to-do list, the current ask and results
    /// that the model has yet to see stay. The answer for a message must not change. By default price decides alone.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "((message: M, index: number) => boolean)"))]
    pub fold_before: Vec<usize>,
    /// Your own texts, by name, that stand in the digest from its first chapter on. By default there are none.
    pub sections: Sections,
    pub limits: LimitOptions,
    pub overhead: OverheadOptions,
    /// Each message's time in ms, for formats that carry none. With no times the cache is never cold.
    #[serde(deserialize_with = "times")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "((message: M, index: number) => number | undefined)"))]
    pub time_of: Vec<Option<f64>>,
    /// What the provider reported for the request that a reply answered. It wins over the usage in the message itself.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "((message: M, index: number) => ReportedUsage | undefined)"))]
    pub usage_of: Vec<Option<ReportedUsage>>,
    /// When the host refreshed the cache, in ms.
    pub warmed_at: Vec<f64>,
    /// How many of the last messages are added to this request only, and will be gone from the next.
    pub transient: Option<usize>,
    /// Whether user turns and answers must alternate. By default they must for Mistral's models, Gemma and Llama 2.
    pub alternate_roles: Option<bool>,
    /// The answers to `noteRequest`, each under its key. A note enters the digest with the next fold.
    pub notes: Notes,
}

impl PruneOptions {
    /// `measured_overhead` stands in for whatever the `overhead` option leaves out.
    pub(crate) fn settings(&self, format: Format, profile: Profile, measured_overhead: Size) -> Settings {
        let mut settings = Settings {
            alternates_roles: self.alternate_roles.unwrap_or(profile.family.alternates_roles),
            system_precedes_reply: format.has_claudes_rules(profile.family),
            recall: self.recall.clone(),
            protected_tools: self.protect.tools_with(&self.tools),
            brief_tools: self.tools.kept(Keep::Briefly).collect(),
            sections: self.sections.clone(),
            overhead: self.overhead.or(measured_overhead),
            ..Settings::new(profile, self.preset, &self.protect, self.limits)
        };
        if self.transient.is_some() {
            settings.limits.leave_room_for_transients();
        }
        settings
    }

    pub(super) fn reading(&self) -> Reading<'_> {
        let clock = Clock { times: self.time_of.clone(), warmed_at: self.warmed_at.clone() };
        Reading {
            format: self.format,
            tools: self.tools.clone(),
            pinned: &self.protect.messages,
            fold_before: &self.fold_before,
            transient: self.transient.unwrap_or(0),
            usage: &self.usage_of,
            clock,
            notes: Some(&self.notes),
        }
    }
}

/// A value that is no time counts as missing. The caller's numbers are ms, whatever their clock started from.
fn times<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Option<f64>>, D::Error> {
    let in_ms = |time: &Value| time.as_number().filter(|ms| *ms > 0.0 && *ms < 1e14).or_else(|| time_in_ms(time));
    Ok(Value::deserialize(deserializer)?.elements().iter().map(in_ms).collect())
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FormatOptions {
    /// Detected from the messages when left out.
    pub format: Option<Format>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RecallOptions {
    /// Detected from the messages when left out.
    pub format: Option<Format>,
    /// The most that a page may take, its note and its images included. From 100. It never makes a page larger.
    pub max_tokens: Option<MaxTokens>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(type_params = "M = unknown"))]
pub struct DigestOptions {
    /// Detected from the messages when left out.
    pub format: Option<Format>,
    /// By default 16,000.
    pub max_tokens: Option<usize>,
    /// As for `prune`: whether the digest may mention the recall tool.
    pub recall: RecallOffer,
    /// As for `prune`. The results of a tool that is kept `"always"` stand whole in the digest.
    pub tools: ToolPolicies,
    /// Your own texts, by name. A later digest of messages that open with this one carries them on, or replaces them by
    /// name, and an empty text removes one. Under pressure they lose their middles. By default none is added.
    pub sections: Sections,
    /// As for `prune`. Pinned messages and the results of protected tools stand whole in the digest.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ProtectOptions<M>"))]
    pub protect: ProtectOptions,
    /// As for `prune`. All that were written within these messages stand in the digest.
    pub notes: Notes,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ValidateOptions {
    /// Detected from the messages when left out.
    pub format: Option<Format>,
    /// Adds the rules and limits of this model.
    pub model: Option<Model>,
}
