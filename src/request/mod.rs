//! A whole request: weighs it, prunes it and marks it for the cache. The command, the adapters and pi all come here.

mod breakpoints;
mod commit_cut;
mod fallback;
mod file_copies;
mod lifetime;
mod marking;
mod messages;
mod note_terms;
mod payload;
mod price;
mod provider;
mod stable_end;

use breakpoints::OuterMarkers;
pub use commit_cut::commit_cut;
pub use fallback::Unreadable;
pub use file_copies::file_copies;
pub use marking::{MarkCacheOptions, MarkerOptions, MessagePatch, Ttl, mark_cache};
pub use note_terms::{NoteTerms, NoteToolChoice, WriterSettings};
pub use payload::{Landmark, PayloadOptions, mark_payload};
pub use price::{Answered, Price};
use provider::ModelSupport;
pub use provider::Provider;
use serde::{Deserialize, Serialize};

use crate::cost::Effect;
use crate::error::Result;
use crate::history::{History, MissingNotes, Output, PruneOptions, PruneReport, Pruning};
use crate::models::{self, Model, Resolved};
use crate::transcript::Size;
use crate::value::{Patch, Value};

/// All that a model is sent.
pub struct Request<'a> {
    /// The system prompt, as text or in the provider's own shape. It is `Null` where it stands among the messages.
    pub system: &'a Value,
    /// The tool definitions, in any shape.
    pub tools: &'a Value,
    pub messages: &'a mut History,
}

/// What the host knows of a request, beyond the user's options.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct HostOptions {
    /// The id of the model in use. The `model` option replaces it, or overrides some of its figures.
    pub model_id: Option<String>,
    /// How the provider takes cache markers. Left out, none are added.
    pub markers: Option<MarkerOptions>,
    /// If a message cannot be read, go on from the last request that could be pruned, rather than fail.
    pub falls_back: bool,
    /// The first message that the host itself could not read.
    pub unreadable: Option<Unreadable>,
    /// The host has notes written, and wants to know which are missing.
    pub lists_missing_notes: bool,
}

/// A request that is ready to send.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Prepared {
    pub outputs: Vec<Output>,
    pub report: PruneReport,
    /// The tokens of what is sent beside the messages.
    pub overhead_tokens: usize,
    /// The `maxTokens` for a recall that the reply asks for, so that its page is not clipped in the next request.
    pub recall_tokens: usize,
    /// A marker for the host to put on the request itself.
    pub request_marker: Option<Value>,
    /// Marks the message that has the system prompt as its `content`.
    pub system_patch: Option<Patch>,
    /// Whether the host should ask the provider to drop reasoning that an edit has voided.
    pub bound_reasoning: bool,
    /// For pricing the request once it is answered.
    pub effect: Effect,
    pub missing_notes: Option<MissingNotes>,
}

impl Request<'_> {
    /// Weighs the system prompt and the tools, prunes the messages to fit beside them, and adds cache markers.
    pub fn prepare(&mut self, options: &PruneOptions, host: &HostOptions) -> Result<Prepared> {
        let model = model_for(options.model.as_ref(), host.model_id.as_deref());
        let overhead = options.overhead.or(size_of(self.system) + size_of(self.tools));
        let (mut pruning, pruned_length) = fallback::prune_what_can_be(self.messages, host, options, &model, overhead)?;
        let support = ModelSupport::of(&model, options.model.as_ref(), host.model_id.as_deref());
        let OuterMarkers { request_marker, system_patch } = match &host.markers {
            Some(markers) => self.mark(&mut pruning, pruned_length, &support, markers),
            None => OuterMarkers::default(),
        };
        let Pruning { mut outputs, report, recall_tokens, effect, missing_notes } = pruning;
        outputs.extend((pruned_length..self.messages.len()).map(Output::Original));
        Ok(Prepared {
            outputs,
            report,
            overhead_tokens: overhead.tokens,
            recall_tokens: recall_tokens.get(),
            request_marker,
            system_patch,
            bound_reasoning: support.block_binding,
            effect,
            missing_notes,
        })
    }
}

/// The model to plan for: the one that the user gave, the one in use, or the one in use with the user's figures.
fn model_for(given: Option<&Model>, id_in_use: Option<&str>) -> Resolved {
    let in_use = id_in_use.map(Model::from);
    match (given, &in_use) {
        // A user who gives figures knows the model, and needs no warning that we do not.
        (Some(Model::Described(figures)), Some(in_use)) => {
            Resolved { unknown_id: None, ..models::resolve(Some(in_use)).overridden(figures) }
        }
        _ => models::resolve(given.or(in_use.as_ref())),
    }
}

/// The size of a system prompt or of tool definitions. Whatever is not text is sent as JSON.
pub(crate) fn size_of(value: &Value) -> Size {
    match value {
        Value::Null => Size::default(),
        Value::String(text) => Size::of_text(text),
        _ => Size::of_text(&value.to_json()),
    }
}
