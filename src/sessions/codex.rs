//! Codex's rollout files: OpenAI Responses items, between events that carry the model and the usage.

use std::rc::Rc;

use super::session::{Compaction, RecordedMessage, RecordedUsage, Session, Source, token_count};
use super::take_field;
use crate::conventions::host_texts;
use crate::transcript::time_in_ms;
use crate::value::Value;

#[derive(Default)]
pub struct CodexReader {
    session: Session,
    model: Option<Rc<str>>,
    /// The first item of the newest reply, until its usage comes.
    awaiting_usage: Option<usize>,
    in_reply: bool,
    /// The last running total. It reveals a usage event that is repeated because the rate limits changed.
    total_usage: Value,
    /// The entries that the user typed.
    asks: Vec<usize>,
    abandoned: usize,
}

impl CodexReader {
    pub fn recognises(record: &Value) -> bool {
        matches!(record.str("type"), "session_meta" | "response_item" | "turn_context") && record.has("payload")
    }

    pub fn add(&mut self, record: Value, line: usize) {
        let payload = record.get("payload");
        match (record.str("type"), payload.str("type")) {
            ("session_meta", _) => self.session.system = payload.get("base_instructions").clone(),
            ("turn_context", _) => self.model = payload.get("model").as_str().map(Rc::from),
            ("event_msg", "token_count") => self.add_usage(payload.get("info")),
            ("event_msg", "thread_rolled_back") => self.roll_back(token_count(payload, "num_turns") as usize),
            ("compacted", _) => {
                let at = self.session.entries.len();
                let summary = payload.get("message").as_text().cloned().unwrap_or_default();
                self.session.compactions.push(Compaction { at, kept_from: at, summary });
                self.awaiting_usage = None;
            }
            ("response_item", "" | "ghost_snapshot") => {}
            ("response_item", _) => {
                self.add_item(time_in_ms(record.get("timestamp")), take_field(record, "payload"), line)
            }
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
        if starts_reply {
            self.awaiting_usage = Some(at);
        }
        let text = message.get("content").elements().last().map_or("", |part| part.str("text"));
        if role == "user" && !host_texts::is_written_by_codex(text) {
            self.asks.push(at);
        }
        let model = if starts_reply { self.model.clone() } else { None };
        self.session.entries.push(RecordedMessage { message, line, time, model, usage: None, reply_id: None });
    }

    fn add_usage(&mut self, info: &Value) {
        let total = info.get("total_token_usage");
        if !total.is_null() && *total == self.total_usage {
            return;
        }
        let last = info.get("last_token_usage");
        // Codex counts the cached tokens among the input tokens.
        let input = token_count(last, "input_tokens");
        let cached = token_count(last, "cached_input_tokens");
        let usage = RecordedUsage {
            input: (input - cached).max(0.0),
            cache_read: cached,
            output: token_count(last, "output_tokens"),
            ..RecordedUsage::default()
        };
        if let Some(usage) = usage.reported() {
            self.total_usage = total.clone();
            if let Some(entry) = self.awaiting_usage.take().and_then(|at| self.session.entries.get_mut(at)) {
                entry.usage = Some(usage);
            }
        }
    }

    /// Drops the newest asks, with all that followed them.
    fn roll_back(&mut self, ask_count: usize) {
        let kept = self.asks.len().saturating_sub(ask_count);
        if let Some(&at) = self.asks.get(kept) {
            self.abandoned += self.session.entries.len() - at;
            self.session.rewind(at);
            self.asks.truncate(kept);
            self.awaiting_usage = None;
            self.in_reply = false;
        }
    }

    pub fn finish(mut self) -> Session {
        self.session.warn_of_abandoned(self.abandoned);
        Session { source: Source::Codex, ..self.session }
    }
}
