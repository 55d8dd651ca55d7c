//! The options of the functions that take a history.

use serde::{Deserialize, Deserializer};

use super::reading::Reading;
use crate::conventions::{Keep, RecallOffer, ToolPolicies};
use crate::digest::{DigestSettings, Sections};
use crate::formats::Format;
use crate::models::{Model, Profile};
use crate::plan::{LimitOptions, OverheadOptions, Preset, ProtectOptions, Settings};
use crate::recall::MaxTokens;
use crate::transcript::{Clock, Notes, ReportedUsage, Size, time_in_ms};
use crate::value::Value;

const DEFAULT_DIGEST_TOKENS: usize = 16_000;

/// How to prune. Keep these the same from request to request: a change costs one cache miss.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(type_params = "M = unknown"))]
pub struct PruneOptions {
    /// The shape of the messages, such as `"anthropic"` or `"ai-sdk"`. By default it is detected. Plain text fits most
    /// formats and is reported as `"openai-chat"`, so name the format if you also call `markCache`.
    pub format: Option<Format>,
    /// The model that gets the request: an id such as `"claude-opus-4-5"`, pi's model object, or a profile. Its prices
    /// decide when pruning pays, and its window sets the limit. By default a window of 200,000 tokens and the usual
    /// prices are assumed.
    pub model: Option<Model>,
    /// How much goes once pruning pays. By default `"balanced"`.
    ///
    /// - `"careful"` keeps the newest 12,000 to 20,000 tokens. It puts a line in place of each older result, and folds
    ///   steps into the digest only near a limit or a dearer price tier.
    /// - `"balanced"` keeps the newest 3,000 to 4,000 tokens, and folds the older work into the digest.
    /// - `"lean"` does the same, and keeps 2,000.
    pub preset: Preset,
    /// `true` if you offer the model `recallTool()` as `recall_history`, or else the name that you gave it. The digest
    /// then tells the model how to get an original back. By default `false`, and no text mentions the tool.
    pub recall: RecallOffer,
    /// Tools, messages or a number of recent tokens that stay whole whatever it costs. By default only what the preset
    /// keeps stays.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ProtectOptions<M>"))]
    pub protect: ProtectOptions,
    /// Your own policy for some tools, by their exact names: a kind such as `"read"`, or `{ kind, keep, outcome }`.
    /// By default a tool's kind is guessed, and its results go when they are old.
    pub tools: ToolPolicies,
    /// "Fold now": all the work before a message for which this is true folds into the digest, at the first request
    /// that holds it, whatever that costs. Pinned messages, kept tools' results, the newest to-do list, the user's
    /// current prompt and results that the model has yet to see stay. The answer for a message must not change. By
    /// default price decides alone.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "((message: M, index: number) => boolean)"))]
    pub fold_before: Vec<usize>,
    /// Your own texts, by name, that stand in the digest from the first fold on. By default there are none.
    pub sections: Sections,
    /// The most tokens, bytes and images that a request may hold. By default they are the model's own.
    pub limits: LimitOptions,
    /// The size of what you send beside the messages: the system prompt and the tool definitions. It counts against the
    /// limits. By default 0.
    pub overhead: OverheadOptions,
    /// A message's time in ms since 1970. Times show when the provider's cache has expired, which makes an edit free,
    /// and they date the digest. By default the time in the message itself is read, such as its `timestamp` in ms,
    /// seconds or ISO 8601. With no times the cache never counts as expired.
    #[serde(deserialize_with = "times")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "((message: M, index: number) => number | undefined)"))]
    pub time_of: Vec<Option<f64>>,
    /// The tokens that the provider reported for the request that this reply answered, or `undefined`. Sizes and limits
    /// then go by the provider's own count. Where a reply is several messages, answer for the first only. By default
    /// the usage in pi's, opencode's and LangChain's replies is read.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "((message: M, index: number) => ReportedUsage | undefined)"))]
    pub usage_of: Vec<Option<ReportedUsage>>,
    /// The times, in ms since 1970, at which you refreshed the provider's cache between requests. By default there are
    /// none.
    pub warmed_at: Vec<f64>,
    /// How many of the last messages are for this request only, such as a reminder of the time. The history is pruned
    /// as if they were not there, and the cache breakpoint goes before them. The count may differ between requests:
    /// once you use it, pass 0 where there are none. By default only text that directly follows tool results is treated
    /// so.
    pub transient: Option<usize>,
    /// Whether user turns and answers must alternate. By default they must for Mistral's models, Gemma and Llama 2.
    pub alternate_roles: Option<bool>,
    /// What a model answered to each `noteRequest`, under that request's `key`. A note enters the digest with the next
    /// fold. Never pass one object to two conversations. By default there are none.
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

/// For a function that needs only to know the shape of the messages.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FormatOptions {
    /// The shape of the messages, such as `"anthropic"` or `"ai-sdk"`. By default it is detected.
    pub format: Option<Format>,
}

/// How `recall` reads the history, and how much it gives at once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RecallOptions {
    /// The shape of the messages, such as `"anthropic"` or `"ai-sdk"`. By default it is detected.
    pub format: Option<Format>,
    /// The most tokens that a page may take, its `note` and its images included, from 100. Set it for a small window,
    /// and keep it the same from page to page. By default, and at the most, a page of an original has 5,000 tokens, one
    /// of a search 2,000, and one of a search in one original 800.
    pub max_tokens: Option<MaxTokens>,
}

/// What `digest` keeps, and how long it may be.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(type_params = "M = unknown"))]
pub struct DigestOptions {
    /// The shape of the messages, such as `"anthropic"` or `"ai-sdk"`. By default it is detected.
    pub format: Option<Format>,
    /// The most tokens that the digest may take. By default 16,000.
    pub max_tokens: Option<usize>,
    /// `true` if the model is offered the recall tool as `recall_history`, or else its name. By default `false`, and
    /// the digest does not mention it.
    pub recall: RecallOffer,
    /// Your own policy for some tools, as for `prune`. The results of a tool that is kept `"always"` stand whole in the
    /// digest. By default a tool's kind is guessed.
    pub tools: ToolPolicies,
    /// Your own texts, by name. A later digest of messages that open with this one carries them on, or replaces them by
    /// name, and an empty text removes one. Under pressure they lose their middles. By default none is added.
    pub sections: Sections,
    /// The messages that `protect.messages` pins, and the results of `protect.tools`, stand whole in the digest. By
    /// default there are none. `recentTokens` has no part here: leave out the messages that are to stay.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ProtectOptions<M>"))]
    pub protect: ProtectOptions,
    /// The answers to `noteRequest`, as for `prune`. All that were written within these messages stand in the digest.
    /// By default there are none.
    pub notes: Notes,
}

impl DigestOptions {
    pub(super) fn settings(&self) -> DigestSettings {
        DigestSettings {
            max_tokens: self.max_tokens.unwrap_or(DEFAULT_DIGEST_TOKENS),
            recall: self.recall.clone(),
            protected_tools: self.protect.tools_with(&self.tools),
            sections: self.sections.clone(),
        }
    }
}

/// Whose rules `validate` checks by.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ValidateOptions {
    /// The shape of the messages, which says whose rules apply. By default it is detected.
    pub format: Option<Format>,
    /// Adds this model's own rules, and its limits on tokens, bytes and images. By default only the format's rules are
    /// checked.
    pub model: Option<Model>,
}
