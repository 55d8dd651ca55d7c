//! Marks a pruned request for the provider's cache.

use serde::Deserialize;

use super::Request;
use super::breakpoints::{Breakpoints, MessagePatch, Ttl};
use super::messages::Sent;
use super::provider::{ModelSupport, Provider};
use crate::formats::markers::{markers_in, markers_on_wire};
use crate::history::{Output, Pruning};
use crate::value::{Patch, Value, object};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MarkerOptions {
    /// By default the model's vendor.
    pub provider: Option<Provider>,
    /// How many markers the provider or its package will add, beside the one on the request.
    pub added_later: usize,
    /// The host can put a marker on the system prompt, which it sends as a message of its own.
    pub marks_system: bool,
    /// The marker on the request itself, which the provider puts on the last message.
    pub on_request: Value,
    /// The last message may be one that cannot carry a marker, so the end is to be marked on the request.
    pub ends_on_request: bool,
}

/// The markers that the host must place itself, since they stand outside the messages.
#[derive(Default)]
pub struct OuterMarkers {
    pub request_marker: Option<Value>,
    pub system_patch: Option<Patch>,
}

impl Request<'_> {
    /// Puts breakpoints at the end, at the anchor and on the system prompt, in that order while there are any to spare.
    pub(super) fn mark(
        &self,
        pruning: &mut Pruning,
        pruned_length: usize,
        support: &ModelSupport,
        markers: &MarkerOptions,
    ) -> OuterMarkers {
        let Some(style) = support.style(markers.provider) else {
            pruning.report.warnings.extend(support.warning_if_unmarked(markers.provider));
            return OuterMarkers::default();
        };
        let unpruned = (pruned_length..self.messages.len()).map(|index| &self.messages.values()[index]);
        let sent = Sent::new(&pruning.outputs, self.messages);
        let elsewhere = [self.tools, self.system].into_iter().chain(unpruned);
        let used: usize = elsewhere.map(|value| markers_on_wire(value, style).len()).sum();
        let mut breakpoints =
            Breakpoints::new(pruning.report.format, &sent, style, used.saturating_add(markers.added_later));

        let mut request_marker = None;
        let mut marked_result = None;
        let transient = pruning.report.transient;
        if !markers.on_request.is_null() {
            breakpoints.reserve_one();
            // Markers that live an hour must come before the others, and the request's own comes last.
            if markers.on_request.str("ttl") == "1h" {
                breakpoints.default_ttl = Ttl::Hour.into();
            }
        }
        if markers.ends_on_request {
            marked_result = breakpoints.result_at_stable_end(transient);
        }
        // Without `transient` the last text may be the user's own words. A marker far before them would be the worse guess.
        let may_mark_stable_end = !markers.ends_on_request || transient.is_some();
        let is_end_marked = marked_result.is_some()
            || (may_mark_stable_end && breakpoints.mark_stable_end(transient))
            || !markers.on_request.is_null();
        if !is_end_marked && markers.ends_on_request {
            request_marker = breakpoints.reserve_one().then(|| object! { "type": "ephemeral" });
        } else if !is_end_marked {
            breakpoints.mark_end();
        }
        if let Some(anchor) = pruning.report.cache_anchor {
            breakpoints.mark_message(anchor);
        }
        let system_patch = if markers.marks_system { breakpoints.mark_system(self.system) } else { None };
        for MessagePatch { index, patch } in breakpoints.into_patches() {
            pruning.outputs[index].amend(patch);
        }
        if let Some((index, message)) = marked_result {
            let like = self.messages.values().iter().position(|message| message.str("type") == "human");
            pruning.outputs[index] = Output::New { message, like };
        }
        OuterMarkers { request_marker, system_patch }
    }

    pub(super) fn markers_beside_messages(&self) -> Vec<&Value> {
        [markers_in(self.tools), markers_in(self.system)].concat()
    }
}
