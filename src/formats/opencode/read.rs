//! Reads one of opencode's messages, as opencode would turn it into a request.

use crate::conventions::host_texts;
use crate::formats::{Read, ai_sdk, content};
use crate::transcript::{Delivery, Media, Message, Part, ReportedUsage, Role, Slot, Tool, time_in_ms};
use crate::value::{Path, Value};

/// Parts that opencode stores for itself and never sends.
const BOOKKEEPING: [&str; 6] = ["step-start", "step-finish", "snapshot", "patch", "retry", "agent"];
/// The text of such a file is sent as a part of its own.
const FILES_SENT_AS_TEXT: [&str; 2] = ["text/plain", "application/x-directory"];
/// What opencode puts before the text of a file that the user mentioned.
const MENTION_OPENING: &str = "Called the Read tool with the following input: ";
/// What opencode sends as the result of a call that never ended.
const INTERRUPTED: &str = "[Tool execution was interrupted]";

pub fn message(message: &Value) -> Read<Message> {
    let (info, parts) = (message.get("info"), message.get("parts"));
    let read = match info.str("role") {
        "user" | "assistant" | "system" if !parts.is_array() => {
            return Err(format!("its parts must be an array, not {}", parts.describe()));
        }
        "user" => input(parts.elements()),
        "assistant" => reply(message),
        "system" => Message::new(Role::System, input(parts.elements()).parts),
        _ => return Ok(Message::unknown(message)),
    };
    Ok(Message { time: time_in_ms(info.get("time").get("created")), ..read })
}

/// opencode leaves out a reply that ended in an error, unless the user stopped it after it had said or done something.
pub fn is_sent_reply(message: &Value) -> bool {
    let (info, parts) = (message.get("info"), message.get("parts").elements());
    let has = |kinds: &[&str]| parts.iter().any(|part| kinds.contains(&part.str("type")));
    if info.str("role") != "assistant" {
        false
    } else if info.has("error") {
        info.get("error").str("name") == "MessageAbortedError" && has(&["text", "tool"])
    } else {
        parts.iter().any(|part| !BOOKKEEPING.contains(&part.str("type")))
    }
}

fn input(values: &[Value]) -> Message {
    let mut parts = Vec::new();
    for (index, value) in values.iter().enumerate() {
        let path = Path::to("parts").index(index);
        let part = match value.str("type") {
            kind if BOOKKEEPING.contains(&kind) => continue,
            "text" if value.get("ignored").is_true() => continue,
            "file" if FILES_SENT_AS_TEXT.contains(&value.str("mime")) => continue,
            "text" if value.get("synthetic").is_true() && values.iter().any(is_by_user) => {
                added_text(value, &path, values.get(index + 1))
            }
            "text" => content::text(value, &path),
            "file" => Some(content::attachment(media(value), &path).named(value.get("filename"))),
            // opencode sends a short, fixed sentence for each of these.
            "compaction" | "subtask" => Some(Part::filler()),
            _ => None,
        };
        parts.push(part.unwrap_or_else(|| Part::unknown(value)).at(path));
    }
    let role = if values.iter().any(|value| value.str("type") == "compaction") {
        Role::Summary
    } else if values.iter().any(is_by_user) {
        Role::User
    } else {
        Role::Notice
    };
    Message::new(role, parts)
}

fn is_by_user(part: &Value) -> bool {
    !part.get("synthetic").is_true() && !part.get("ignored").is_true() && part.str("type") != "subtask"
}

/// Text that opencode added to the user's own: a reminder, or what a mentioned file holds. The file's part is `next`.
fn added_text(value: &Value, path: &Path, next: Option<&Value>) -> Option<Part> {
    let text = content::text(value, path)?;
    if text.text.starts_with(MENTION_OPENING) {
        return Some(Part::carried(text.text_size));
    }
    if host_texts::is_all_the_hosts(&text.text) {
        return Some(text);
    }
    let document = content::document(value.get("text"), Slot::Field(path.clone(), "text"));
    Some(document.named(next.map_or(&Value::Null, |file| file.get("filename"))))
}

/// The results come after all that the model wrote, as they do in the request.
fn reply(message: &Value) -> Message {
    let info = message.get("info");
    let (mut parts, mut results) = (Vec::new(), Vec::new());
    let mut results_time = None;
    for (index, value) in message.get("parts").elements().iter().enumerate() {
        let path = Path::to("parts").index(index);
        let part = match value.str("type") {
            kind if BOOKKEEPING.contains(&kind) => continue,
            "text" => content::text(value, &path),
            "reasoning" => Some(ai_sdk::reasoning(value.get("text"), value.get("metadata"))),
            "tool" => {
                results.push(result(value, &path));
                let ended = time_in_ms(value.get("state").get("time").get("end"));
                results_time = results_time.into_iter().chain(ended).reduce(f64::max);
                Some(Part::call(tool_of(value), value.get("state").get("input")))
            }
            _ => None,
        };
        parts.push(part.unwrap_or_else(|| Part::unknown(value)).at(path));
    }

    let delivery = match (is_sent_reply(message), results.is_empty()) {
        (true, _) => Delivery::Sent,
        (false, true) => Delivery::Failed,
        (false, false) => Delivery::Unsent,
    };
    if info.get("summary").is_true() && !info.has("error") {
        return Message::new(Role::Summary, parts);
    }
    let reply = Message::new(Role::Model, parts).written_by(info.str("modelID"), usage(info.get("tokens")));
    Message { delivery, ..reply.with_results(results, results_time) }
}

pub fn usage(tokens: &Value) -> ReportedUsage {
    let count = |counts: &Value, key| counts.get(key).as_number().unwrap_or(0.0);
    let input = count(tokens, "input") + count(tokens.get("cache"), "read") + count(tokens.get("cache"), "write");
    let output = count(tokens, "output");
    // Some versions count the reasoning among the output as well, which the total reveals.
    let holds_reasoning = count(tokens, "total") == input + output;
    ReportedUsage { input, output: if holds_reasoning { output } else { output + count(tokens, "reasoning") } }
}

/// A result that opencode's own pruning has cleared is read whole, since it is still stored and keeps its recall id.
fn result(part: &Value, path: &Path) -> Part {
    let (state, path) = (part.get("state"), path.key("state"));
    let metadata = state.get("metadata");
    let is_cut_short = metadata.get("interrupted").is_true() && metadata.get("output").as_str().is_some();
    let (text, slot) = match state.str("status") {
        "completed" => (state.get("output"), Slot::String(path.key("output"))),
        "error" if is_cut_short => (metadata.get("output"), Slot::String(path.key("metadata").key("output"))),
        "error" => (state.get("error"), Slot::String(path.key("error"))),
        _ => (&Value::from(INTERRUPTED), Slot::Fixed),
    };
    // A provider takes the result of its own tool back only as it gave it.
    let is_from_provider = part.get("metadata").get("providerExecuted").is_true();
    let mut text = Part::text(text, if is_from_provider { Slot::Fixed } else { slot });
    // A read brings its folder's `AGENTS.md` along, and lists it here. Once that is gone, the next read brings it again.
    if !metadata.get("loaded").elements().is_empty() {
        text.text_slots.insert(0, Slot::Removable(path.key("metadata").key("loaded")));
    }
    let mut blocks = vec![text];
    for (index, file) in state.get("attachments").elements().iter().enumerate() {
        let slot = Slot::Removable(path.key("attachments").index(index));
        blocks.push(Part::attachment(media(file), slot).named(file.get("filename")));
    }
    Part::result(tool_of(part).failed_if(state.str("status") != "completed"), blocks)
}

fn tool_of(part: &Value) -> Tool {
    Tool::new(part.get("callID"), part.get("tool"))
}

fn media(file: &Value) -> Media {
    Media::new(file.get("url"), file.str("mime"), false)
}
