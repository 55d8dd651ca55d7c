//! What `prune` says about the request that it made.

use serde::Serialize;

use crate::formats::Format;
use crate::models::Resolved;
use crate::plan::{Edit, Planner};
use crate::transcript::Transcript;
use crate::value::Value;

/// This many show a kind of part that comes with every step, and so keeps folding off.
const WARNING_UNKNOWN_PARTS: usize = 10;
/// A history with fewer tokens than this that we cannot read is too short for that to matter.
const WARNING_UNREAD_TOKENS: usize = 2000;

/// What `prune` did to a history. Tokens are o200k counts, as `countMessage` gives them.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct PruneReport {
    /// The format that was named or detected.
    pub format: Format,
    /// The tokens of the whole history, without `overhead`.
    pub tokens_before: usize,
    /// The tokens of the messages to send, without `overhead`.
    pub tokens_after: usize,
    /// Whether the request is within the limits. It is false only when what can never go is itself over one.
    pub fits: bool,
    /// The index, among the messages to send, of the last one that the next batch of edits will leave alone, if there
    /// is one. `markCache` puts a breakpoint there, so that the cache outlasts that batch.
    pub cache_anchor: Option<usize>,
    /// The `transient` option's count, if it is above 0. `markCache` puts its breakpoints before those messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transient: Option<usize>,
    /// Every way in which the messages to send differ from the history, old edits included. Unless one `isNew`, they
    /// are the previous request plus the new messages.
    pub edits: Vec<Edit>,
    /// What you should know of, such as an unknown model. It is usually empty.
    pub warnings: Vec<Warning>,
}

/// Something that did not stop the request, but may need your attention.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Warning {
    /// The kind of warning.
    ///
    /// - `"unknown-model"`: the id is not in the table, so its prices and window are a guess.
    /// - `"already-pruned"`: the history holds a digest, whose originals are gone. Store the history, not what is sent.
    /// - `"unknown-content"`: ten or more old parts are of an unknown kind, so their steps are not folded.
    /// - `"unread-history"`: most of the history's tokens are in such parts.
    /// - `"user-words-dropped"`: the digest has no room for the user's oldest messages.
    /// - `"over-limit"`: `fits` is false.
    ///
    /// Only an adapter or a host gives these:
    ///
    /// - `"prune-failed"`: only a part of the history could be pruned, and the rest went as it came.
    /// - `"callback-failed"`: your `foldBefore` or an `outcome` failed, and was passed over.
    /// - `"cache-unmarked"`: a model that may be Claude got no cache marker, so nothing is cached.
    /// - `"sliding-window"`: something drops the oldest messages, which misses the cache and hides them from recall.
    /// - `"provider-holds-history"`: the provider stores the conversation, so nothing is pruned.
    ///
    /// `secateur prune --report` gives `"session-file"` where a part of the file was skipped or mended.
    pub code: &'static str,
    /// What happened, in words.
    pub message: String,
}

pub fn warnings(planner: &Planner, transcript: &Transcript, model: &Resolved) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut warn = |code, message: &str| warnings.push(Warning { code, message: message.into() });
    if let Some(id) = &model.unknown_id {
        let id = Value::from(id.as_str()).describe();
        let advice = "give the id of the model behind it as `model`, or else a profile with its prices and cache";
        warn("unknown-model", &format!("the model {id} is unknown, so {}; {advice}", model.guess()));
    }
    if planner.was_already_pruned() {
        let advice = "store the whole history, not what prune returns";
        warn("already-pruned", &format!("the history holds a digest, so its originals cannot be recalled; {advice}"));
    }
    let unknown_parts = planner.unknown_parts_kept(transcript);
    if unknown_parts >= WARNING_UNKNOWN_PARTS {
        let effect = "so their steps are passed through and not folded";
        warn("unknown-content", &format!("{unknown_parts} old parts or messages are of an unknown kind, {effect}"));
    }
    if let Some(message) = mostly_unread(transcript) {
        warn("unread-history", &message);
    }
    if let left_out @ 1.. = planner.user_messages_left_out() {
        let advice = "recall still finds them; say again what still holds, or turn notes on where the host has them";
        warn("user-words-dropped", &format!("the digest has no room for {left_out} of the user's messages: {advice}"));
    }
    if !planner.fits() {
        let fixed = "system text, the current ask, the last call";
        warn("over-limit", &format!("what can never be set aside ({fixed}) is itself over a limit"));
    }
    warnings
}

/// Says how much of the history we cannot read, and where that begins, if it is most of it.
fn mostly_unread(transcript: &Transcript) -> Option<String> {
    let (unread, all) = (transcript.unread_tokens, transcript.tokens());
    if unread < WARNING_UNREAD_TOKENS || unread <= all / 2 {
        return None;
    }
    let first = transcript.first_unread?.0;
    let cause =
        format!("{unread} of {all} tokens are in parts or messages of an unknown kind, from message {first} on");
    Some(format!("{cause}, so only a limit prunes them; convert the history to a supported format"))
}
