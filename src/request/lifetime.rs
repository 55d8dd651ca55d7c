//! How long a request's own markers ask the provider to keep its cache.

use super::{MarkerOptions, Request, Ttl};
use crate::cost::HOUR_SECONDS;
use crate::formats::markers::markers_in;
use crate::value::Value;

impl Request<'_> {
    /// The lifetime of the conversation's cache, if its markers ask for more than the default.
    ///
    /// Callers often keep the prompt for an hour and the conversation for less, so the conversation's markers decide.
    /// Where it has none, the prompt's last marker does, since ours will copy it.
    pub fn cache_seconds(&self, markers: Option<&MarkerOptions>) -> Option<f64> {
        let mut of_prompt = [markers_in(self.tools), markers_in(self.system)].concat();
        let mut of_conversation = Vec::from_iter(markers.map(|it| &it.on_request).filter(|it| !it.is_null()));
        for index in (0..self.messages.len()).filter(|&index| self.messages.holds_marker(index)) {
            let message = &self.messages.values()[index];
            if is_prompt(message) { &mut of_prompt } else { &mut of_conversation }.extend(markers_in(message));
        }
        let deciding = if of_conversation.is_empty() { Vec::from_iter(of_prompt.pop()) } else { of_conversation };
        let is_hour = match &deciding[..] {
            [] => markers.is_some_and(|it| it.ttl == Some(Ttl::Hour)),
            found => found.iter().any(|marker| marker.str("ttl") == "1h"),
        };
        is_hour.then_some(HOUR_SECONDS)
    }
}

/// LangChain has the role in `type`.
fn is_prompt(message: &Value) -> bool {
    matches!(message.first_of(&["role", "type"]).as_str(), Some("system" | "developer"))
}
