//! A way to put a cache breakpoint on a tool message, which cannot carry one itself.

use crate::formats::markers::Marker;
use crate::value::{Value, object};

/// The human message that LangChain makes of a tool message on its way to Anthropic, with a marker on the result.
/// `None` unless the result is all text, since only that is sure to have reached us whole.
pub fn marked_result(message: &Value, marker: &Marker) -> Option<Value> {
    let content = message.get("content");
    let is_text = |block: &Value| block.str("type") == "text";
    let is_all_text = content.as_text().is_some() || (content.is_array() && content.elements().iter().all(is_text));
    let id = message.get("tool_call_id").as_str().filter(|_| is_all_text)?;
    let result = object! { "type": "tool_result", "content": content.clone(), "tool_use_id": id };
    Some(object! { "type": "human", "content": vec![result.with("cache_control", marker.cache_control())] })
}
