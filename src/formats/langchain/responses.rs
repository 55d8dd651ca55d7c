//! What LangChain keeps beside a message's content for OpenAI's Responses API, and sends again.

use crate::formats::{content, openai_responses};
use crate::transcript::{Part, Signature, Size, Slot, whole_size};
use crate::value::Value;

/// The items of a reply that its content and its calls do not show: its reasoning, and what hosted tools did.
pub fn replayed_items(fields: &Value) -> Vec<Part> {
    let extras = fields.get("additional_kwargs");
    let mut items: Vec<&Value> = fields.get("response_metadata").get("output").elements().iter().collect();
    if items.is_empty() {
        items.push(extras.get("reasoning"));
        items.extend(extras.get("tool_outputs").elements());
    }
    items.into_iter().filter_map(replayed).collect()
}

fn replayed(item: &Value) -> Option<Part> {
    match item.str("type") {
        "" | "message" | "function_call" | "custom_tool_call" | "computer_call" => None,
        // The content has the summary already.
        "reasoning" => {
            Some(Part::reasoning(&Value::Null, item.first_of(&["encrypted_content", "id"]), Signature::Fixed))
        }
        "tool_search_output" | "mcp_list_tools" => Some(Part::provision(item)),
        _ => {
            let size: Size = openai_responses::item(item).map_or_else(|_| whole_size(item), |read| read.size());
            Some(Part::carried(size))
        }
    }
}

/// Whether a tool message answers the computer tool. LangChain throws if it finds no image in one.
pub fn is_screenshot(fields: &Value) -> bool {
    fields.get("additional_kwargs").str("type") == "computer_call_output"
}

/// The blocks of such a message, made so that no stub takes their place.
pub fn screenshot(fields: &Value, mut blocks: Vec<Part>) -> Vec<Part> {
    let url = fields.get("content");
    if url.as_text().is_some() {
        return vec![content::screenshot(url, "").once_read_as_text(url)];
    }
    for (_, slot) in blocks.iter_mut().flat_map(|block| &mut block.media) {
        *slot = Slot::Fixed;
    }
    blocks
}
