//! opencode 2 stores each message as one record with a `type`. This gives it the `{ info, parts }` of version 1.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::value::{Text, Value, object};

/// The types of which `as_version_1` passes over some or all on purpose.
const OFTEN_UNSENT: [&str; 6] =
    ["agent-switched", "model-switched", "location-switched", "idle", "shell", "compaction"];

pub fn is_message(value: &Value) -> bool {
    value.str("id").starts_with("msg_") && value.has("type") && value.get("time").has("created")
}

/// Whether nothing is lost if the record has no counterpart in version 1.
pub fn may_be_unsent(message: &Value) -> bool {
    OFTEN_UNSENT.contains(&message.str("type"))
}

/// `None` for a record that the model is not sent, such as a change of agent, and for one of an unknown type.
pub fn as_version_1(message: &Value) -> Option<Value> {
    let info = |role: &str| object! { "id": message.str("id"), "role": role, "time": message.get("time").clone() };
    let (info, parts) = match message.str("type") {
        "user" => (info("user"), ask_parts(message)),
        "synthetic" | "skill" | "system" => (info("user"), vec![added_text(message.str("text"))]),
        "shell" if !message.get("metadata").get("background").is_true() => {
            let text = format!("{}\n\n{}", message.str("command"), message.get("output").str("output"));
            (info("user"), vec![added_text(&text)])
        }
        // Its `error` is left behind, since version 2 sends what a failed reply had said so far.
        "assistant" => {
            let info = info("assistant").with("modelID", message.get("model").str("id"));
            // The database may keep the content in rows of its own, which the command hands over as `parts`.
            let parts = message.first_of(&["parts", "content"]).elements().iter().map(reply_part).collect();
            (info.with("tokens", message.get("tokens").clone()), parts)
        }
        // No message outlasts it. An excerpt of the newest steps follows the summary, and the usage gives its size.
        "compaction" if message.str("status") == "completed" => {
            (info("assistant").with("summary", true), vec![text_part(message.str("summary"))])
        }
        _ => return None,
    };
    Some(object! { "info": info, "parts": parts })
}

fn ask_parts(ask: &Value) -> Vec<Value> {
    let mut parts = vec![text_part(ask.str("text"))];
    parts.extend(ask.get("skills").elements().iter().map(|skill| added_text(skill.str("text"))));
    for file in ask.get("files").elements() {
        if matches!(file.str("mime"), "text/plain" | "application/x-directory") {
            let bytes = BASE64_STANDARD.decode(file.str("data")).unwrap_or_default();
            parts.push(added_text(&String::from_utf8_lossy(&bytes)));
        }
        parts.push(file_part(file));
    }
    parts
}

fn reply_part(part: &Value) -> Value {
    match part.str("type") {
        // Version 1 keeps a signature under its provider's name. The two providers name their fields differently.
        "reasoning" => {
            let native = part.get("native");
            let metadata = object! { "anthropic": native.clone(), "openai": native.clone() };
            object! { "type": "reasoning", "text": part.str("text"), "metadata": metadata }
        }
        "tool" => tool_part(part),
        _ => part.clone(),
    }
}

fn tool_part(tool: &Value) -> Value {
    let state = tool.get("state");
    let content = state.get("content").elements();
    let texts: Vec<Text> = content.iter().filter_map(|block| block.get("text").as_text().cloned()).collect();
    let files: Vec<Value> = content.iter().filter(|block| block.str("type") == "file").map(file_part).collect();
    let state = object! {
        "status": state.str("status"),
        "input": state.get("input").clone(),
        "output": Text::join(&texts, "\n"),
        "attachments": files,
        "error": state.get("error").str("message"),
        "time": object! { "end": tool.get("time").get("completed").clone() },
    };
    let metadata = object! { "providerExecuted": tool.get("executed").is_true() };
    object! { "type": "tool", "callID": tool.str("id"), "tool": tool.str("name"), "state": state, "metadata": metadata }
}

fn file_part(file: &Value) -> Value {
    let url = file.first_of(&["uri", "data"]).clone();
    object! { "type": "file", "mime": file.str("mime"), "filename": file.get("name").clone(), "url": url }
}

fn text_part(text: &str) -> Value {
    object! { "type": "text", "text": text }
}

/// Text that opencode wrote, and not the user.
fn added_text(text: &str) -> Value {
    text_part(text).with("synthetic", true)
}
