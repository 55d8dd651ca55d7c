//! Prunes an agent's history only when it pays, keeps every request valid, and lets the model recall what went.
//!
//! # The data model
//!
//! - A **history** is the caller's messages, each a [`Value`] in one [`Format`]. It is never changed. It is also the
//!   only store: [`recall`] reads originals back out of it.
//! - [`prune`] gives the messages to send for one **request**. It is a pure function of the history and the
//!   [`PruneOptions`], so between batches of edits each request extends the one before, and the provider's cache holds.
//! - In a batch, old results give way to **stubs**, or whole steps to a chapter of the **digest**. Both carry ids.
//!   The [`PruneReport`] lists each [`Edit`].
//!
//! ```
//! use secateur::{LimitOptions, PruneOptions, RecallOffer, Value};
//! use serde_json::json;
//!
//! let mut history = vec![Value::from(json!({ "role": "user", "content": "Why does the build fail?" }))];
//! for step in 0..30 {
//!     let call = json!({ "type": "tool_use", "id": "c", "name": "bash", "input": { "command": format!("make {step}") } });
//!     let log = format!("step {step} compiled\n").repeat(100);
//!     let result = json!({ "type": "tool_result", "tool_use_id": "c", "content": log });
//!     history.push(json!({ "role": "assistant", "content": [call] }).into());
//!     history.push(json!({ "role": "user", "content": [result] }).into());
//! }
//!
//! let options = PruneOptions {
//!     model: Some("claude-opus-4-5".into()),
//!     recall: RecallOffer::Offered,
//!     limits: LimitOptions { tokens: Some(8000), ..Default::default() },
//!     ..Default::default()
//! };
//! let pruned = secateur::prune(&history, &options)?;
//! assert!(pruned.report.tokens_before > 8000 && pruned.report.tokens_after <= 8000);
//! assert!(pruned.messages[0].to_json().contains("<session-digest"));
//! assert_eq!(pruned.messages.last(), history.last());
//!
//! // The first log is no longer sent, but the model can ask for it.
//! let answer = secateur::recall(&history, &json!({ "query": "step 0 compiled" }).into())?;
//! assert!(answer.found);
//! # Ok::<(), secateur::Error>(())
//! ```
//!
//! # Going further
//!
//! - A [`History`] remembers what it has read, so that pruning it again after each step is quick. It answers with
//!   [`Output`]s: an index, a [`Patch`] or a new message. So an untouched message is never copied, and fields that
//!   Secateur does not read pass through.
//! - A [`Request`] adds the system prompt and the tools, and is weighed, pruned and marked for the cache in one call.
//! - [`rules`] has four small pieces that work on their own, and [`replay`] prices a recorded session.
//!
//! `docs/architecture.md` shows how the modules fit, and has a glossary.

mod body;
pub mod command;
pub mod compaction;
mod conventions;
mod cost;
mod digest;
mod error;
mod formats;
mod history;
mod models;
mod plan;
mod recall;
pub mod replay;
mod request;
pub mod rules;
mod sessions;
mod text;
mod tokens;
mod transcript;
mod value;
#[cfg(target_arch = "wasm32")]
mod wasm;

pub use body::{Body, HISTORY_FIELDS};
pub use conventions::{Keep, OutcomeId, RecallOffer, ToolKind, ToolName, ToolPolicies, ToolPolicy};
pub use cost::{Answered, AskedFold, Effect, FoldPrice, Recalls, Savings, TokenScale, Usage, savings};
pub use digest::Sections;
pub use error::{Error, ErrorCode, Result};
pub use formats::{Format, Violation};
pub use history::{
    DigestOptions, FormatOptions, History, MissingNotes, NoteKeys, NoteRequest, Outcomes, Output, PruneOptions,
    PruneReport, Pruning, RecallOptions, ToolResult, ValidateOptions, Warning,
};
pub use models::{
    CacheKind, CacheOverrides, CacheProfile, CostOverrides, Family, Model, ModelCost, ModelOverrides, PiModel, Prices,
    Profile, ProviderLimits, Tier, TierOverrides, Vendor,
};
pub use plan::{Edit, EditKind, LimitOptions, OverheadOptions, Preset, ProtectOptions, Reason};
pub use recall::{MaxTokens, RecallHit, RecallResult, RecallToolOptions, RecalledImage, recall_tool};
pub use request::{
    Landmark, MarkCacheOptions, MarkerOptions, NoteTerms, NoteToolChoice, Observed, PayloadOptions, Prepared, Provider,
    Request, Ttl, Unreadable, WriterSettings, file_copies, mark_cache, mark_payload,
};
pub use tokens::count as count_tokens;
pub use transcript::{NoteScope, Notes};
pub use value::{Patch, PatchStep, Path, Text, Value};

/// The messages to send, and what was done to get them.
#[derive(Debug, Clone, PartialEq)]
pub struct Pruned {
    /// For sending, not for storing.
    pub messages: Vec<Value>,
    pub report: PruneReport,
}

/// The messages to send for this history.
pub fn prune(history: &[Value], options: &PruneOptions) -> Result<Pruned> {
    let Pruning { outputs, report, .. } = request::prune(&mut History::new(history), options)?;
    Ok(Pruned { messages: outputs.iter().map(|output| output.to_message(history).into_owned()).collect(), report })
}

/// Answers a call of the recall tool from the whole history. `arguments` are as the model gave them.
pub fn recall(history: &[Value], arguments: &Value) -> Result<RecallResult> {
    History::new(history).recall(arguments, &RecallOptions::default())
}

/// The window, prices and cache of a model, with `overrides` on top. An unknown id gets cautious defaults.
pub fn model_profile(model: Option<&Model>, overrides: &ModelOverrides) -> Profile {
    models::resolve(model).into_profile(overrides)
}
