//! A whole request: weighs it, prunes it and marks it for the cache. The command, the adapters and pi all come here.

mod breakpoints;
mod fallback;
mod file_copies;
mod lifetime;
mod marking;
mod messages;
mod note_terms;
mod observed;
mod payload;
mod provider;
mod stable_end;

use breakpoints::OuterMarkers;
pub use fallback::Unreadable;
pub use file_copies::file_copies;
pub use marking::{MarkCacheOptions, MarkerOptions, Ttl, mark_cache};
pub use note_terms::{NoteTerms, NoteToolChoice, WriterSettings};
pub use observed::Observed;
pub use payload::{Landmark, PayloadOptions, mark_payload};
use provider::ModelSupport;
pub use provider::Provider;
use serde::Serialize;

use crate::cost::{Effect, with_lifetime};
use crate::error::Result;
use crate::history::{History, MissingNotes, Output, PruneOptions, PruneReport, Pruning};
use crate::models::{self, Model, Profile, Resolved};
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
    /// The model as it was planned for, with the lifetime and the price of this request's cache.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ModelProfile"))]
    pub profile: Profile,
    pub missing_notes: Option<MissingNotes>,
}

impl Request<'_> {
    /// Weighs the system prompt and the tools, prunes the messages to fit beside them, and adds cache markers.
    pub fn prepare(&mut self, options: &PruneOptions, host: &Observed) -> Result<Prepared> {
        let model = self.model(options, host);
        let options = &host.applied_to(options, &model.profile);
        let overhead = options.overhead.or(size_of(self.system) + size_of(self.tools));
        let (mut pruning, pruned_length) = fallback::prune_what_can_be(self.messages, host, options, &model, overhead)?;
        let support = ModelSupport::of(&model, options.model.as_ref(), host.model_id.as_deref());
        let OuterMarkers { request_marker, system_patch } =
            match host.markers.as_ref().filter(|_| !host.provider_holds_history) {
                Some(markers) => self.mark(&mut pruning, pruned_length, &support, markers),
                None => OuterMarkers::default(),
            };
        let Pruning { mut outputs, mut report, recall_tokens, effect, missing_notes } = pruning;
        report.warnings.extend(host.warning(self.messages));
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
            profile: model.profile,
            missing_notes,
        })
    }

    /// The model to plan for, with the cache that the request asks for.
    fn model(&self, options: &PruneOptions, host: &Observed) -> Resolved {
        let mut model = model_for(options.model.as_ref(), host.model_id.as_deref());
        let marked = || self.cache_seconds(host.markers.as_ref()).filter(|_| model.profile.sells_long_cache());
        if let Some(seconds) = host.cache_seconds.or_else(marked) {
            model.profile = with_lifetime(model.profile, seconds);
        }
        model
    }
}

/// Prunes messages that come with nothing beside them.
pub(crate) fn prune(messages: &mut History, options: &PruneOptions) -> Result<Pruning> {
    let model = Request { system: &Value::Null, tools: &Value::Null, messages }.model(options, &Observed::default());
    messages.prune_first(messages.len(), options, &model, Size::default(), false)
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
