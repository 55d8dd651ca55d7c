//! The recall tool as the model sees it.

use serde::Deserialize;

use crate::conventions::{RECALL_TOOL, ToolName};
use crate::formats::Format;
use crate::value::{Value, object};

const DESCRIPTION: &str = "Get back earlier parts of this conversation that were set aside to save space. An id \
    returns the exact original, as it was then; a query returns the passages of the whole conversation that \
    match best, with their ids and line numbers.";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RecallToolOptions {
    /// By default `pi`.
    pub format: Option<Format>,
    /// By default `recall_history`.
    pub name: Option<ToolName>,
}

/// The recall tool's definition, in the shape of the format's SDK.
pub fn recall_tool(options: &RecallToolOptions) -> Value {
    let property = |kind: &str, description: &str| object! { "type": kind, "description": description };
    let properties = object! {
        "id": property("string", "An id such as r123456789012. Add .args for the call's arguments instead of its result. Two ids joined by .. list what lies between them."),
        "query": property("string", "Words that the passage would hold, or an attachment's name. With an id, searches only that original."),
        "lines": property("string", "With an id: only these lines, such as 120-180."),
        "page": property("integer", "Which page of a long answer, from 1."),
    };
    let name = options.name.as_ref().map_or(RECALL_TOOL, ToolName::as_str);
    options.format.unwrap_or(Format::Pi).tool(name, DESCRIPTION, object! { "type": "object", "properties": properties })
}
