//! OpenAI's Responses API: a flat list of items.

mod rules;

use super::content::{self, any_block, first_of};
use super::detect::Clue;
use super::markers::{Marker, mark_last_block};
use super::validate::Check;
use super::{Dialect, Read};
use crate::transcript::{Media, Message, Part, Role, Signature, Slot, Tool};
use crate::value::object;
use crate::value::{KeyList, Patch, Path, Text, Value};

pub struct OpenAiResponses;

impl Dialect for OpenAiResponses {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "call_id",
                "summary",
                "encrypted_content",
                "image_url",
                "file_id",
                "file_data",
                "file_url",
                "refusal",
                "approval_request_id",
                "code",
                "result",
                "error",
            ],
            data: &["arguments", "input", "output", "action", "operation", "queries", "results", "outputs", "tools"],
        }
    }

    fn clue(&self, item: &Value) -> Option<Clue> {
        let is_own =
            |block: &Value| matches!(block.str("type"), "input_text" | "output_text" | "input_image" | "input_file");
        let is_reasoning = item.str("type") == "reasoning" && (item.has("summary") || item.has("encrypted_content"));
        let is_tool = item.has("call_id") || matches!(item.str("type"), "function_call" | "function_call_output");
        (is_reasoning || (is_tool && !item.has("role")) || any_block(item, is_own)).then_some(Clue::Structure)
    }

    fn read(&self, item: &Value) -> Read<Message> {
        let id = || first_of(item, &["call_id", "id"]);
        let (role, part) = match item.str("type") {
            "" | "message" => {
                let Some(role) = content::role(item.str("role")) else { return Ok(Message::unknown(item)) };
                return Ok(Message::new(role, content::parts(item.get("content"), Path::to("content"), &block)?));
            }
            "reasoning" => {
                let blocks = item.get("summary").elements().iter().chain(item.get("content").elements());
                let texts: Vec<_> = blocks.filter_map(|block| block.get("text").as_text().cloned()).collect();
                (
                    Role::Model,
                    Part::reasoning(
                        &Text::join(&texts, "\n").into(),
                        first_of(item, &["encrypted_content", "id"]),
                        Signature::Fixed,
                    ),
                )
            }
            "compaction" => (Role::Summary, Part::filler().signed(item.get("encrypted_content"))),
            "additional_tools" | "configuration_update" => (Role::System, Part::filler()),
            "mcp_approval_request" => (Role::Model, Part::approval(item.get("id"))),
            "mcp_approval_response" => (Role::Tool, Part::approval(item.get("approval_request_id"))),
            "function_call_output" | "custom_tool_call_output" => {
                let blocks = content::parts(item.get("output"), Path::to("output"), &block);
                (Role::Tool, Part::result(Tool::new(id(), &Value::Null), blocks.unwrap_or_else(|_| vec![fixed(item)])))
            }
            // It is what makes a deferred tool callable, so it stays, like anything unknown.
            "tool_search_output" => {
                (Role::Tool, Part::result(Tool::new(item.get("call_id"), &Value::Null), vec![Part::unknown(item)]))
            }
            kind if kind.ends_with("_output") => {
                (Role::Tool, Part::result(Tool::new(id(), &Value::Null), built_in_output(item)))
            }
            kind if kind.ends_with("_call") || kind == "program" => {
                let name = item.get("name").as_str().unwrap_or(kind.trim_end_matches("_call"));
                let tool = Tool::new(id(), &name.into());
                let call = Part::call(
                    tool.clone(),
                    first_of(item, &["arguments", "input", "action", "operation", "queries", "code"]),
                );
                // A tool that the provider runs has no `call_id`, and carries its own result.
                let is_hosted =
                    !item.has("call_id") && !matches!(kind, "function_call" | "custom_tool_call" | "tool_search_call");
                let result = is_hosted.then(|| Part::result(tool, vec![fixed(item)]));
                return Ok(Message::new(Role::Model, [call].into_iter().chain(result).collect()));
            }
            _ => return Ok(Message::unknown(item)),
        };
        Ok(Message::new(role, vec![part]))
    }

    fn user_message(&self, text: &str, _: &Value) -> Value {
        object! { "type": "message", "role": "user", "content": vec![input_text(text)] }
    }

    fn note(&self, text: &str, _: &Value) -> Value {
        object! { "type": "message", "role": "developer", "content": text }
    }

    fn check(&self, check: &mut Check) {
        rules::check(check);
    }

    fn takes_late_results(&self) -> bool {
        true
    }

    fn most_breakpoints(&self) -> Option<usize> {
        None
    }

    fn mark(&self, item: &Value, marker: &Marker) -> Option<Patch> {
        let (key, value) = marker.for_block()?;
        let field = match (item.str("type"), item.str("role")) {
            ("function_call_output", _) => "output",
            (_, "user" | "system" | "developer") => "content",
            _ => return None,
        };
        mark_last_block(item, Path::to(field), "input_text", key, value)
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "type": "function", "name": name, "description": description, "parameters": schema, "strict": false }
    }
}

fn input_text(text: &str) -> Value {
    object! { "type": "input_text", "text": text }
}

/// A built-in tool's output can take a stub where it is a plain string, or a shell's streams.
fn built_in_output(item: &Value) -> Vec<Part> {
    let (output, path) = (item.get("output"), Path::to("output"));
    let streams = (0..output.elements().len()).flat_map(|run| ["stdout", "stderr"].map(|key| path.index(run).key(key)));
    let has_text = |path: &Path| path.follow(item).as_str().is_some_and(|text| !text.is_empty());
    let texts = streams.chain([path.clone()]).filter(has_text);
    let parts: Vec<_> = texts.map(|path| Part::text(path.follow(item), Slot::String(path))).collect();
    if parts.is_empty() { vec![fixed(item)] } else { parts }
}

/// An output whose shape the provider checks, so that no stub can stand in it.
fn fixed(item: &Value) -> Part {
    let image = match item.str("type") {
        "image_generation_call" => item.get("result"),
        _ => item.get("output").get("image_url"),
    };
    match image {
        Value::String(_) => Part::attachment(Media::new(image, "", true), Slot::Fixed),
        _ => Part::text(first_of(item, &["output", "result", "results", "outputs", "error"]), Slot::Fixed),
    }
}

fn block(block: &Value, path: &Path) -> Option<Part> {
    match block.str("type") {
        "input_text" | "output_text" | "text" => content::text(block, path),
        "refusal" => Some(Part::text(block.get("refusal"), Slot::Fixed)),
        kind @ ("input_image" | "input_file") => {
            let media = match first_of(block, &["image_url", "file_data", "file_url"]) {
                Value::Null => Media::reference(block.str("file_id"), kind == "input_image"),
                source => Media::new(source, "", kind == "input_image"),
            };
            Some(Part::attachment(media, Slot::Swap(path.clone(), input_text)))
        }
        _ => None,
    }
}
