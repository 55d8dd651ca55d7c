//! opencode's messages, from an export or from its store.

mod version_2;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::session::{RecordedCompaction, RecordedMessage, RecordedUsage, Session, Source, token_count};
use crate::transcript::time_in_ms;
use crate::value::{Text, Value, object};

pub fn is_message(value: &Value) -> bool {
    (value.get("info").has("role") && value.has("parts")) || version_2::is_record(value)
}

/// Leaves one entry for each request, and turns the two messages of a compaction into a `RecordedCompaction`.
pub fn convert(session: &mut Session) {
    if session.entries.iter().any(|entry| version_2::is_record(&entry.message)) {
        return version_2::convert(session);
    }
    session.source = Source::OpenCode;
    let mut positions = FxHashMap::<Rc<str>, usize>::default();
    // The first message that the compaction under way will keep.
    let mut kept_from = None;
    for entry in std::mem::take(&mut session.entries) {
        let (info, parts) = (entry.message.get("info"), entry.message.get("parts").elements());
        let at = session.entries.len();
        positions.insert(info.str("id").into(), at);
        if let Some(compaction) = parts.iter().find(|part| part.str("type") == "compaction") {
            kept_from = compaction.get("tail_start_id").as_str().and_then(|id| positions.get(id)).copied();
        } else if info.str("role") != "assistant" || !entry.message.get("parts").is_array() {
            let time = time_in_ms(info.get("time").get("created"));
            session.entries.push(RecordedMessage { time, ..entry });
        } else if !info.get("summary").is_true() {
            add_reply(&entry, &mut session.entries);
        } else if let Some(summary) = summary_of(&entry.message) {
            session.compactions.push(RecordedCompaction { at, kept_from: kept_from.take().unwrap_or(at), summary });
        }
    }
}

/// `None` if the model failed to write it.
fn summary_of(reply: &Value) -> Option<Text> {
    let parts = reply.get("parts").elements().iter().filter(|part| part.str("type") == "text");
    let texts: Vec<Text> = parts.filter_map(|part| part.get("text").as_text().cloned()).collect();
    (!texts.is_empty() && !reply.get("info").has("error")).then(|| Text::join(&texts, "\n"))
}

/// Early versions kept all the steps of a run in one message. Each step is a request, and ends with its own usage.
fn add_reply(entry: &RecordedMessage, entries: &mut Vec<RecordedMessage>) {
    let (info, parts) = (entry.message.get("info"), entry.message.get("parts").elements());
    let is_finish = |part: &Value| part.str("type") == "step-finish";
    let has_many_steps = parts.iter().filter(|part| is_finish(part)).count() > 1;
    let mut steps = vec![parts];
    if has_many_steps {
        steps = parts.chunk_by(|_, next| next.str("type") != "step-start").collect();
    }
    // opencode writes a reply of its own for a command that the user ran.
    let is_by_host = !parts.is_empty() && parts.iter().all(|part| part.str("type") == "tool");
    for step in steps {
        let finish = step.iter().find(|part| is_finish(part)).unwrap_or(&Value::Null);
        let own_usage = usage(finish.get("tokens"));
        let usage = if has_many_steps { own_usage } else { usage(info.get("tokens")).or(own_usage) };
        // An error ended the run in its last step. Those before it were sent.
        let is_whole = has_many_steps && !finish.is_null();
        let fields = info.entries().iter().filter(|(name, _)| !is_whole || &**name != "error");
        let info = Value::Object(fields.cloned().collect());
        entries.push(RecordedMessage {
            line: entry.line,
            time: time_in_ms(info.get("time").get("created")),
            model: info.get("modelID").as_str().map(Rc::from),
            usage,
            had_no_request: is_by_host && usage.is_none() && info.has("tokens") && !info.has("finish"),
            message: object! { "info": info, "parts": step.to_vec() },
            ..RecordedMessage::default()
        });
    }
}

fn usage(tokens: &Value) -> Option<RecordedUsage> {
    let usage = RecordedUsage {
        input: token_count(tokens, "input"),
        cache_read: token_count(tokens.get("cache"), "read"),
        cache_write: token_count(tokens.get("cache"), "write"),
        output: token_count(tokens, "output") + token_count(tokens, "reasoning"),
        ..RecordedUsage::default()
    };
    // Some versions count the reasoning among the output as well, which the total reveals.
    let output_by_total = token_count(tokens, "total") - usage.context();
    let is_counted_twice = output_by_total == token_count(tokens, "output");
    RecordedUsage { output: if is_counted_twice { output_by_total } else { usage.output }, ..usage }.reported()
}
