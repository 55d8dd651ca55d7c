//! Anthropic's Messages API.

mod rules;

use super::content::{self, any_block, first_of};
use super::detect::Clue;
use super::markers::{Marker, mark_last_block};
use super::validate::Check;
use super::{Dialect, Read};
use crate::transcript::{Media, Message, Part, Role, Signature, Slot, Tool};
use crate::value::object;
use crate::value::{KeyList, Patch, Path, Text, Value};

pub struct Anthropic;

impl Dialect for Anthropic {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "tool_use_id",
                "is_error",
                "status",
                "source",
                "media_type",
                "file_id",
                "thinking",
                "signature",
                "title",
                "stdout",
                "stderr",
                "encrypted_content",
                "clear_at",
            ],
            data: &["input"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        if any_block(message, |block| matches!(block.str("type"), "tool_use" | "tool_result" | "server_tool_use")) {
            return Some(Clue::Structure);
        }
        let is_own = |block: &Value| match block.str("type") {
            "thinking" => block.has("signature"),
            "image" | "document" => block.has("source"),
            kind => kind == "redacted_thinking",
        };
        any_block(message, is_own).then_some(Clue::Hint)
    }

    fn read(&self, message: &Value) -> Read<Message> {
        let role = match message.str("role") {
            "system" => Role::System,
            "user" => Role::User,
            "assistant" => Role::Model,
            _ => return Ok(Message::unknown(message)),
        };
        Ok(Message::new(role, content::parts(message.get("content"), Path::to("content"), &block)?))
    }

    fn user_message(&self, text: &str, _: &Value) -> Value {
        content::user_blocks(text)
    }

    fn check(&self, check: &mut Check) {
        rules::check(check);
    }

    fn mark(&self, message: &Value, marker: &Marker) -> Option<Patch> {
        mark_last_block(message, Path::to("content"), "text", "cache_control", marker.cache_control())
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "name": name, "description": description, "input_schema": schema }
    }
}

pub fn block(block: &Value, path: &Path) -> Option<Part> {
    let swap = || Slot::Swap(path.clone(), content::text_block);
    let answered = || Tool::new(block.get("tool_use_id"), &Value::Null);
    let source = block.get("source");
    Some(match block.str("type") {
        "text" => content::text(block, path)?,
        "document" if source.str("type") == "text" => content::document(source.get("data"), swap()),
        "document" if source.str("type") == "content" => content::document(&text_of(source.get("content"))?, swap()),
        "search_result" => content::document(&text_of(block.get("content"))?, swap()),
        kind @ ("image" | "document") => {
            let media = match source.str("type") {
                "file" => Media::reference(source.str("file_id"), kind == "image"),
                _ => Media::new(first_of(source, &["data", "url"]), source.str("media_type"), kind == "image"),
            };
            content::attachment(media, path)
        }
        "thinking" => Part::reasoning(block.get("thinking"), block.get("signature"), Signature::Removable),
        "redacted_thinking" => Part::reasoning(&Value::Null, block.get("data"), Signature::Removable),
        "tool_use" | "server_tool_use" | "mcp_tool_use" => {
            Part::call(Tool::new(block.get("id"), block.get("name")), block.get("input"))
        }
        "tool_result" => {
            let tool = answered().failed_if(block.get("is_error").is_true() || block.str("status") == "failed");
            let blocks = content::parts(block.get("content"), path.key("content"), &self::block).ok()?;
            Part::result(tool.running_if(block.str("status") == "running"), blocks)
        }
        // It is what makes a deferred tool callable, so it stays, like anything unknown.
        "tool_search_tool_result" => Part::result(answered(), vec![Part::unknown(block)]),
        kind if kind.ends_with("_tool_result") => Part::result(answered(), server_result(block.get("content"))),
        _ => return None,
    })
}

/// Content that is nothing but text.
fn text_of(content: &Value) -> Option<Value> {
    let texts: Option<Vec<_>> = content.elements().iter().map(|block| block.get("text").as_text().cloned()).collect();
    Some(if content.is_array() { Text::join(&texts?, "\n").into() } else { content.clone() })
}

/// The provider parses these, so they are read and never rewritten.
fn server_result(value: &Value) -> Vec<Part> {
    if value.as_text().is_some() {
        return vec![Part::text(value, Slot::Fixed)];
    }
    if value.str("type") == "base64" {
        return vec![Part::attachment(Media::new(value.get("data"), value.str("media_type"), false), Slot::Fixed)];
    }
    let fields = ["title", "url", "text", "stdout", "stderr", "content", "source", "data"].map(|key| value.get(key));
    let inner = value.elements().iter().chain(fields).filter(|value| !value.is_null()).flat_map(server_result);
    inner.chain(value.get("encrypted_content").as_str().map(Part::encrypted)).collect()
}
