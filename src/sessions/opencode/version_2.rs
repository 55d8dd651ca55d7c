//! opencode 2 stores each message as one record with a `type`. This makes of those the messages that it sends.

use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::usage;
use crate::sessions::session::{RecordedCompaction, RecordedMessage, Session, Source};
use crate::sessions::without_fields;
use crate::transcript::time_in_ms;
use crate::value::{Value, object};

/// The types of which some or all records are never sent.
const OFTEN_UNSENT: [&str; 6] =
    ["agent-switched", "model-switched", "location-switched", "idle", "shell", "compaction"];

pub fn is_record(value: &Value) -> bool {
    value.str("id").starts_with("msg_") && value.has("type") && value.get("time").has("created")
}

pub fn convert(session: &mut Session) {
    session.source = Source::OpenCode2;
    let mut unknown = 0;
    for RecordedMessage { message: record, line, .. } in std::mem::take(&mut session.entries) {
        let at = session.entries.len();
        // No message outlasts it. An excerpt of the newest steps follows the summary, and the usage gives its size.
        if record.str("type") == "compaction" && record.str("status") == "completed" {
            session.compactions.push(RecordedCompaction { at, kept_from: at, summary: record.str("summary").into() });
        }
        let messages = messages_of(&record);
        unknown += usize::from(messages.is_empty() && !OFTEN_UNSENT.contains(&record.str("type")));
        let stored = without_fields(record, &["content", "parts", "text"]);
        for (role, content) in messages {
            let is_reply = role == "assistant";
            session.entries.push(RecordedMessage {
                line,
                time: time_in_ms(stored.get("time").get(if role == "tool" { "completed" } else { "created" })),
                model: stored.get("model").get("id").as_str().filter(|_| is_reply).map(Rc::from),
                usage: usage(stored.get("tokens")).filter(|_| is_reply),
                message: object! { "role": role, "content": content, "stored": stored.clone() },
                ..RecordedMessage::default()
            });
        }
    }
    if unknown > 0 {
        session.warnings.push(format!("messages of an unknown type, skipped: {unknown}"));
    }
}

/// The role and the content of each.
fn messages_of(record: &Value) -> Vec<(&'static str, Vec<Value>)> {
    match record.str("type") {
        "user" => vec![("user", ask_parts(record))],
        "synthetic" | "skill" => vec![("user", vec![text_part(record.str("text"))])],
        "system" => vec![("system", vec![text_part(record.str("text"))])],
        "shell" if !record.get("metadata").get("background").is_true() => {
            let text = format!("{}\n\n{}", record.str("command"), record.get("output").str("output"));
            vec![("user", vec![text_part(&text)])]
        }
        // The database may keep the content in rows of its own, which the command hands over as `parts`.
        "assistant" => reply_and_results(record.first_of(&["parts", "content"]).elements()),
        _ => Vec::new(),
    }
}

fn ask_parts(ask: &Value) -> Vec<Value> {
    let skills = ask.get("skills").elements().iter();
    let mut parts: Vec<_> = skills.chain([ask]).map(|it| text_part(it.str("text"))).collect();
    for file in ask.get("files").elements() {
        let name = file.get("name").clone();
        parts.push(if matches!(file.str("mime"), "text/plain" | "application/x-directory") {
            let bytes = BASE64_STANDARD.decode(file.str("data")).unwrap_or_default();
            text_part(&String::from_utf8_lossy(&bytes))
                .with("metadata", object! { "attachment": object! { "name": name } })
        } else {
            let media =
                object! { "mediaType": file.str("mime"), "source": object! { "data": file.get("data").clone() } };
            object! { "type": "media", "media": media, "filename": name }
        });
    }
    parts
}

fn reply_and_results(parts: &[Value]) -> Vec<(&'static str, Vec<Value>)> {
    let (mut reply, mut results) = (Vec::new(), Vec::new());
    for part in parts {
        if part.str("type") != "tool" {
            reply.push(part.clone().with("providerMetadata", object! { "provider": part.get("native").clone() }));
            continue;
        }
        let (state, is_providers) = (part.get("state"), part.get("executed").is_true());
        let of_kind = |kind: &str| {
            object! { "type": kind, "id": part.str("id"), "name": part.str("name"), "providerExecuted": is_providers }
        };
        let content = state.get("content").elements().to_vec();
        let result = of_kind("tool-result").with("result", match state.str("status") {
            "completed" => object! { "type": "content", "value": content },
            _ => object! { "type": "error", "value": object! { "error": state.get("error").clone(), "content": content } },
        });
        reply.push(of_kind("tool-call").with("input", state.get("input").clone()));
        if is_providers { reply.push(result) } else { results.push(("tool", vec![result])) }
    }
    [("assistant", reply)].into_iter().chain(results).collect()
}

fn text_part(text: &str) -> Value {
    object! { "type": "text", "text": text }
}
