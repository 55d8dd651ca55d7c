//! Reads one item of the Responses API. Each item is one message to us.

use super::input_text;
use crate::conventions::paths;
use crate::formats::{Read, content};
use crate::transcript::{Media, Message, Part, Role, Signature, Slot, Tool, provider_output, whole_size};
use crate::value::{Path, Text, Value};

pub fn message(item: &Value) -> Read<Message> {
    let (role, parts) = match item.str("type") {
        "" | "message" => match content::role(item.str("role")) {
            Some(role) => (role, content::parts_in(item, "content", &block)?),
            None => return Ok(Message::unknown(item)),
        },
        "agent_message" => return agent_message(item),
        "reasoning" => (Role::Model, vec![reasoning(item)]),
        "compaction" => (Role::Summary, vec![Part::filler().signed(item.get("encrypted_content"))]),
        "additional_tools" | "configuration_update" => (Role::System, vec![content::carried(item)]),
        // The provider adds these between turns, and they are neither the model's nor the user's.
        "current_time_reminder" | "reasoning_deadline" => (Role::Unknown, vec![content::carried(item)]),
        // Codex ends a request with this to have it compacted.
        "compaction_trigger" => (Role::Unknown, vec![content::carried(item)]),
        "mcp_list_tools" => (Role::Unknown, vec![Part::provision(item)]),
        "mcp_approval_request" => {
            (Role::Model, vec![Part::approval(item.get("id")).heavier_by(whole_size(item.get("arguments")))])
        }
        "mcp_approval_response" => (Role::Tool, vec![Part::approval(item.get("approval_request_id"))]),
        // The provider ran the program, so its output is a part of the reply and not of the request before it.
        "program_output" => (Role::Model, vec![result(item)]),
        kind if kind.ends_with("_output") => (Role::Tool, vec![result(item)]),
        kind if kind.ends_with("_call") || kind == "program" => (Role::Model, call_parts(item)),
        _ => return Ok(Message::unknown(item)),
    };
    Ok(Message::new(role, parts))
}

/// What one of Codex's agents sends to another, such as a subagent's report. Only the provider can read some of it.
fn agent_message(item: &Value) -> Read<Message> {
    let block = |block: &Value, _: &Path| match block.str("type") {
        "input_text" => Some(Part::text(block.get("text"), Slot::Fixed).once_unknown(item)),
        "encrypted_content" => Some(Part::encrypted(block.str("encrypted_content")).kept_if(true)),
        _ => None,
    };
    // Agents are named by paths, and one's parent is to it what the user is to the first.
    let is_from_parent = paths::within(item.str("author"), item.str("recipient")).is_some() && item.has("author");
    let role = if is_from_parent { Role::User } else { Role::Notice };
    let read = Message::new(role, content::parts_in(item, "content", &block)?);
    Ok(Message { is_from_agent: !is_from_parent, ..read }.spoken_by(item.get("author")))
}

/// Reads one content block. LangChain passes these on, so its reader calls this too.
pub fn block(block: &Value, path: &Path) -> Option<Part> {
    match block.str("type") {
        "input_text" | "output_text" | "text" => content::text(block, path),
        "refusal" => Some(Part::text(block.get("refusal"), Slot::Fixed)),
        "input_image" | "input_file" => {
            Some(Part::attachment(media(block), Slot::Swap(path.clone(), input_text)).named(block.get("filename")))
        }
        "input_audio" if block.has("audio_url") || block.has("file_id") => {
            Some(Part::attachment(media(block), Slot::Swap(path.clone(), input_text)).once_unknown(block))
        }
        _ => None,
    }
}

fn media(block: &Value) -> Media {
    let is_image = block.str("type") == "input_image";
    let source = block.first_of(&["image_url", "file_data", "file_url", "audio_url"]);
    if source.is_null() {
        return Media::reference(block.str("file_id"), is_image);
    }
    Media::new(source, "", is_image)
}

fn reasoning(item: &Value) -> Part {
    let mut texts = Vec::new();
    for block in item.get("summary").elements().iter().chain(item.get("content").elements()) {
        if let Some(text) = block.get("text").as_text() {
            texts.push(text.clone());
        }
    }
    let text = Value::from(Text::join(&texts, "\n"));
    Part::reasoning(&text, item.first_of(&["encrypted_content", "id"]), Signature::Fixed)
}

fn call_id(item: &Value) -> &Value {
    item.first_of(&["call_id", "id"])
}

fn tool_of(call: &Value, id: &Value) -> Tool {
    let name = call.get("name").as_str().unwrap_or(call.str("type").trim_end_matches("_call"));
    Tool::new(id, &name.into())
}

/// Reads a call of any kind. The Agents SDK's differ only in where they have the `id`.
pub fn call(item: &Value, id: &Value) -> Part {
    let tool = tool_of(item, id);
    let arguments = item.first_of(&["arguments", "input", "action", "operation", "queries", "code"]);
    let call = Part::call(tool.clone(), arguments);
    if arguments.is_null() && item.has("actions") {
        return Part::call(tool, item.get("actions")).once_read_as(&call);
    }
    call
}

/// The call, and also its result if the item carries one.
fn call_parts(item: &Value) -> Vec<Part> {
    let (kind, id) = (item.str("type"), call_id(item));
    let mut parts = vec![call(item, id)];

    // A tool that the provider runs has no `call_id`, and carries its own result.
    let is_hosted = !item.has("call_id") && !matches!(kind, "function_call" | "custom_tool_call" | "tool_search_call");
    if is_hosted {
        parts.push(Part::result(tool_of(item, id), fixed_output(item)));
    }
    parts
}

fn result(item: &Value) -> Part {
    let (id, blocks) = match item.str("type") {
        "function_call_output" | "custom_tool_call_output" => (call_id(item), function_output(item)),
        "tool_search_output" => (item.get("call_id"), vec![Part::provision(item)]),
        _ => (call_id(item), built_in_output(item)),
    };
    Part::result(Tool::new(id, &Value::Null), blocks)
}

fn function_output(item: &Value) -> Vec<Part> {
    content::parts_in(item, "output", &block).unwrap_or_else(|_| fixed_output(item))
}

/// A built-in tool's output can take a stub only where it is a plain string, or a shell's streams.
pub fn built_in_output(item: &Value) -> Vec<Part> {
    let output = Path::to("output");
    let mut places = Vec::new();
    for run in 0..item.get("output").elements().len() {
        places.push(output.index(run).key("stdout"));
        places.push(output.index(run).key("stderr"));
    }
    places.push(output);

    let mut parts = Vec::new();
    for path in places {
        let value = path.follow(item);
        if value.as_str().is_some_and(|text| !text.is_empty()) {
            parts.push(Part::text(value, Slot::String(path)));
        }
    }
    if parts.is_empty() { fixed_output(item) } else { parts }
}

/// The provider checks the shape of this output, so no stub can stand in it.
fn fixed_output(item: &Value) -> Vec<Part> {
    let image = match item.str("type") {
        "image_generation_call" => item.get("result"),
        _ => item.get("output").get("image_url"),
    };
    if image.as_text().is_some() {
        return vec![content::screenshot(image, "")];
    }
    let output = item.first_of(&["output", "result", "results", "outputs", "error"]).without_rest();
    if output.str("type") == "computer_screenshot" {
        return vec![content::screenshot(&Value::Null, output.str("file_id")).once_read_as_text(&output)];
    }
    // An MCP server's output is text to the model, whatever it holds.
    if output.as_text().is_some() { vec![Part::text(&output, Slot::Fixed)] } else { provider_output(&output) }
}
