//! Codex's rollout files: OpenAI Responses items, between events that carry the model and the usage.
//! A fork that only points to its parent does not hold that history, so a replay counts it with the system prompt.

mod usage;

use std::rc::Rc;

use usage::UsageLog;

use super::session::{RecordedCompaction, RecordedMessage, Session, Source, token_count};
use super::take_field;
use crate::conventions::host_texts;
use crate::transcript::time_in_ms;
use crate::value::Value;

/// A fork writes its copy in one go. The first pause of this length is the wait for a model.
const PAUSE_AFTER_COPY_MS: f64 = 1000.0;

#[derive(Default)]
pub struct CodexReader {
    session: Session,
    model: Option<Rc<str>>,
    usage: UsageLog,
    in_reply: bool,
    /// The entries that the user typed.
    asks: Vec<usize>,
    abandoned: usize,
    /// The time of the last line, while a subagent's copy of its parent's history is being read.
    copying_at: Option<f64>,
}

impl CodexReader {
    pub fn recognises(record: &Value) -> bool {
        matches!(record.str("type"), "session_meta" | "response_item" | "turn_context") && record.has("payload")
    }

    pub fn add(&mut self, record: Value, line: usize) {
        let time = time_in_ms(record.get("timestamp"));
        self.copying_at = time.filter(|now| self.copying_at.is_some_and(|last| now - last < PAUSE_AFTER_COPY_MS));
        let payload = record.get("payload");
        let at = self.session.entries.len();
        match (record.str("type"), payload.str("type")) {
            ("session_meta", _) => {
                self.session.system = payload.get("base_instructions").clone();
                if at == 0 && is_subagent_with_copy(payload) {
                    self.copying_at = time;
                }
            }
            ("turn_context", _) => {
                self.model = payload.get("model").as_str().map(Rc::from);
                self.usage.add_settings(at);
            }
            ("event_msg", "token_count") => {
                let info = payload.get("info");
                self.add_usage(info.get("last_token_usage"), info.get("total_token_usage"));
            }
            ("token_usage_record", _) => self.add_usage(payload.get("usage"), payload.get("thread_token_usage")),
            ("event_msg", "thread_rolled_back") => self.roll_back(token_count(payload, "num_turns") as usize),
            ("compacted", _) => {
                let summary = payload.get("message").as_text().cloned().unwrap_or_default();
                self.session.compactions.push(RecordedCompaction { at, kept_from: at, summary });
            }
            ("response_item", "" | "ghost_snapshot") => {}
            ("response_item", _) => self.add_item(time, take_field(record, "payload"), line),
            _ => {}
        }
    }

    fn add_item(&mut self, time: Option<f64>, message: Value, line: usize) {
        let at = self.session.entries.len();
        let kind = message.str("type");
        let role = message.str("role");
        let is_by_model = role == "assistant" || kind == "reasoning" || kind.ends_with("_call");
        let starts_reply = is_by_model && !self.in_reply;
        self.in_reply = is_by_model;
        let is_copy = self.copying_at.is_some();
        if starts_reply && !is_copy {
            self.usage.add_reply(at);
        }
        let text = message.get("content").elements().last().map_or("", |part| part.str("text"));
        if role == "user" && !host_texts::is_written_by_codex(text) {
            self.asks.push(at);
            self.usage.add_ask(at);
        }
        let model = if starts_reply { self.model.clone() } else { None };
        self.session.entries.push(RecordedMessage {
            message,
            line,
            time,
            model,
            is_copy,
            ..RecordedMessage::default()
        });
    }

    fn add_usage(&mut self, last: &Value, total: &Value) {
        if self.copying_at.is_some() {
            self.usage.pass_over(total);
        } else if self.usage.add_usage(self.session.entries.len(), last, total) {
            self.in_reply = false;
        }
    }

    /// Drops the newest asks, with all that followed them.
    fn roll_back(&mut self, ask_count: usize) {
        let kept = self.asks.len().saturating_sub(ask_count);
        if let Some(&at) = self.asks.get(kept) {
            self.abandoned += self.session.entries.len() - at;
            self.session.rewind(at);
            self.asks.truncate(kept);
            self.usage.rewind(at);
            self.in_reply = false;
        }
    }

    pub fn finish(mut self) -> Session {
        self.usage.give_out(&mut self.session.entries);
        self.session.warn_of_abandoned(self.abandoned);
        Session { source: Source::Codex, ..self.session }
    }
}

/// A subagent may get only a part of its parent's history, so its copy cannot be matched with the parent's file.
fn is_subagent_with_copy(meta: &Value) -> bool {
    let is_subagent = meta.get("source").has("subagent") || meta.str("thread_source") == "subagent";
    // The newest versions copy nothing, and point into the parent's file with `history_base`.
    is_subagent && meta.has("forked_from_id") && !meta.has("history_base")
}
