//! What a caller can say about cache markers, and the two ways to ask for them: with pruning, and after it.

use serde::Deserialize;

use super::Request;
use super::breakpoints::{Marking, OuterMarkers};
use super::messages::Place;
use super::provider::{ModelSupport, Provider};
use crate::error::Result;
use crate::formats::Format;
use crate::formats::markers::markers_on_wire;
use crate::history::{History, Output, Pruning};
use crate::models::{self, Model};
use crate::value::Value;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MarkerOptions {
    /// By default the model's vendor.
    pub provider: Option<Provider>,
    /// How many markers the provider or its package will add, beside the one on the request.
    pub added_later: usize,
    /// The lifetime to ask for, where no marker in the request shows one.
    pub ttl: Option<Ttl>,
    /// The host can put a marker on the system prompt, which it sends as a message of its own.
    pub marks_system: bool,
    /// The marker on the request itself, which the provider puts on the last message.
    pub on_request: Value,
    /// The host marks the end, with a marker that is counted already.
    pub is_end_marked: bool,
    /// The last message may be one that cannot carry a marker, so the end is to be marked on the request.
    pub ends_on_request: bool,
}

/// Which cache markers `markCache` adds.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MarkCacheOptions {
    /// The shape of the messages. By default `report.format`.
    pub format: Option<Format>,
    /// The model that gets the request, which decides the kind of marker. By default there is none, and then the OpenAI
    /// formats and `"bedrock-converse"` get no marker.
    pub model: Option<Model>,
    /// How many of a request's four breakpoints you use outside the messages: on the system prompt, the tools or the
    /// request. By default 0.
    pub used: usize,
    /// The lifetime to ask for, where no marker in the messages shows one. By default none is named, so the provider's
    /// own holds.
    pub ttl: Option<Ttl>,
    /// Whether to mark the end of the request. With automatic caching on, pass `false` to mark only
    /// `report.cacheAnchor`. By default `true`.
    pub end: Option<bool>,
    /// How many of the last messages are for this request only. The breakpoint goes before them, even with
    /// `end: false`. By default `report.transient`.
    pub transient: Option<usize>,
}

/// How long a cache entry lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Ttl {
    #[serde(rename = "5m")]
    FiveMinutes,
    #[serde(rename = "1h")]
    Hour,
}

impl From<Ttl> for Value {
    fn from(ttl: Ttl) -> Self {
        match ttl {
            Ttl::FiveMinutes => "5m".into(),
            Ttl::Hour => "1h".into(),
        }
    }
}

impl Request<'_> {
    /// Marks what `pruning` sends for the first `pruned_length` messages. Any others follow as they are.
    pub(super) fn mark(
        &self,
        pruning: &mut Pruning,
        pruned_length: usize,
        support: &ModelSupport,
        options: &MarkerOptions,
    ) -> OuterMarkers {
        let Pruning { outputs, report, .. } = pruning;
        let Some(style) = support.style(options.provider) else {
            report.warnings.extend(support.warning_if_unmarked(options.provider));
            return OuterMarkers::default();
        };
        let unpruned = (pruned_length..self.messages.len()).map(|index| &self.messages.values()[index]);
        let in_unpruned = unpruned.flat_map(|message| markers_on_wire(message, style)).count();
        let marking = Marking {
            format: report.format,
            style,
            tools: self.tools,
            system: self.system,
            anchor: report.cache_anchor.map(Place::after),
            transient: report.transient,
            options: &MarkerOptions { added_later: options.added_later.saturating_add(in_unpruned), ..options.clone() },
        };
        marking.apply(outputs, self.messages)
    }
}

/// The messages with breakpoints at their end and at `anchor`, as far as there are any to spare.
pub fn mark_cache(messages: &History, anchor: Option<usize>, options: &MarkCacheOptions) -> Result<Vec<Output>> {
    let MarkCacheOptions { format, model, used, ttl, end, transient } = options.clone();
    let format = messages.format(format)?;
    let mut outputs = Vec::from_iter((0..messages.len()).map(Output::Original));
    let Some(style) = ModelSupport::assumed(&models::resolve(model.as_ref())).style(None) else {
        return Ok(outputs);
    };
    let options = &MarkerOptions { added_later: used, ttl, is_end_marked: end == Some(false), ..Default::default() };
    let (tools, system, anchor) = (&Value::Null, &Value::Null, anchor.map(Place::after));
    Marking { format, style, tools, system, anchor, transient, options }.apply(&mut outputs, messages);
    Ok(outputs)
}
