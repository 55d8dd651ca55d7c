//! Reads one message of an opencode 2 request.

use crate::formats::{Read, ai_sdk, content, opencode};
use crate::transcript::{Media, Message, Part, Role, Slot, Tool, time_in_ms};
use crate::value::{Path, Text, Value, object};

pub fn message(message: &Value) -> Read<Message> {
    let stored = message.get("stored");
    let role = match (content::role(message.str("role")), stored.str("type")) {
        (None, _) => return Ok(Message::unknown(message)),
        (Some(Role::User), "compaction") => Role::Summary,
        // A skill or a subfolder's `AGENTS.md` is sent once, so it must outlast every fold.
        (Some(Role::User), kind) if kind == "skill" || stored.get("metadata").has("instruction") => Role::System,
        (Some(Role::User), kind) if !matches!(kind, "user" | "") => Role::Notice,
        (Some(role), _) => role,
    };
    let mut read = Message::new(role, content::parts_in(message, "content", &part)?);
    if role == Role::Model {
        read = read.written_by(stored.get("model").str("id"), opencode::usage(stored.get("tokens")));
    }
    // A result has the record of the reply that made its call.
    let time = time_in_ms(stored.get("time").get(if role == Role::Tool { "completed" } else { "created" }));
    Ok(Message { time, ..read })
}

fn part(part: &Value, path: &Path) -> Option<Part> {
    let attached = part.get("metadata").get("attachment");
    match part.str("type") {
        "text" if attached.is_object() => {
            Some(content::document(part.get("text"), Slot::Field(path.clone(), "text")).named(attached.get("name")))
        }
        "text" => content::text(part, path),
        "media" => {
            let (source, kind) = (part.get("media").get("source"), part.get("media").str("mediaType"));
            let media = Media::new(source.first_of(&["data", "url"]), kind, false);
            Some(content::attachment(media, path).named(part.get("filename")))
        }
        "reasoning" => {
            // The provider's name varies with the route, but Anthropic and OpenAI name their signatures differently.
            let signed = part.get("providerMetadata").entries().first().map_or(Value::Null, |(_, it)| it.clone());
            Some(ai_sdk::reasoning(part.get("text"), &object! { "anthropic": signed.clone(), "openai": signed }))
        }
        "tool-call" => Some(Part::call(Tool::new(part.get("id"), part.get("name")), part.get("input"))),
        "tool-result" => Some(result(part, path.key("result"))),
        "effort" => Some(content::carried(part)),
        _ => None,
    }
}

/// All its texts are read as one, as in version 1, so that a result has the same id in both.
fn result(part: &Value, path: Path) -> Part {
    let (kind, value) = (part.get("result").str("type"), part.get("result").get("value"));
    let error = value.get("error").get("message");
    let mut blocks = vec![match kind {
        "content" => Part::text(&texts_of(value.elements().iter().map(|it| it.get("text"))), Slot::Fixed),
        // A failed call has its error, and what the tool had put out by then.
        "error" if error.as_str().is_some() && value.get("content").is_array() => {
            let output = value.get("content").elements().iter().map(|it| it.get("text"));
            Part::text(&texts_of([error].into_iter().chain(output)), Slot::Swap(path.clone(), error_result))
        }
        "error" => Part::text(value, Slot::Swap(path.clone(), error_result)),
        _ => Part::text(value, Slot::Swap(path.clone(), text_result)),
    }];
    if kind == "content" {
        blocks[0].text_slots.clear();
        for (index, block) in value.elements().iter().enumerate() {
            let path = path.key("value").index(index);
            match block.str("type") {
                "text" => blocks[0].text_slots.push(Slot::Field(path, "text")),
                "file" => {
                    let media = Media::new(block.get("uri"), block.str("mime"), false);
                    blocks.push(content::attachment(media, &path).named(block.get("name")));
                }
                _ => blocks.push(Part::unknown(block)),
            }
        }
    }
    let mut result = Part::result(Tool::new(part.get("id"), part.get("name")).failed_if(kind == "error"), blocks);
    // A provider takes the result of its own tool back only as it gave it.
    if part.get("providerExecuted").is_true() {
        result.text_slots = vec![Slot::Fixed];
    }
    result
}

fn texts_of<'a>(values: impl Iterator<Item = &'a Value>) -> Value {
    Text::join(&values.filter_map(Value::as_text).cloned().collect::<Vec<_>>(), "\n").into()
}

fn text_result(text: &str) -> Value {
    object! { "type": "text", "value": text }
}

fn error_result(text: &str) -> Value {
    object! { "type": "error", "value": text }
}
