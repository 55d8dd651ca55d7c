//! Codex's rollout files: OpenAI Responses items, between events that carry the model and the usage.

use std::rc::Rc;

use super::field;
use super::session::{Compaction, RecordedMessage, RecordedUsage, Session, Source, token_count};
use crate::conventions::host_texts;
use crate::transcript::time_in_ms;
use crate::value::Value;

#[derive(Default)]
pub struct Codex {
    session: Session,
    model: Option<Rc<str>>,
    /// The first item of the newest reply, until its usage comes.
    unbilled: Option<usize>,
    in_reply: bool,
    /// The usage event is repeated when only the rate limits change.
    total_usage: Value,
    /// The entries that the user typed.
    prompts: Vec<usize>,
    left_behind: usize,
}

impl Codex {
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
                self.unbilled = None;
            }
            ("response_item", "" | "ghost_snapshot") => {}
            ("response_item", _) => self.add_item(time_in_ms(record.get("timestamp")), field(record, "payload"), line),
            _ => {}
        }
    }

    fn add_item(&mut self, time: Option<f64>, message: Value, line: usize) {
        let (at, kind, role) = (self.session.entries.len(), message.str("type"), message.str("role"));
        let by_model = role == "assistant" || kind == "reasoning" || kind.ends_with("_call");
        let starts_reply = by_model && !self.in_reply;
        self.in_reply = by_model;
        if starts_reply {
            self.unbilled = Some(at);
        }
        let text = message.get("content").elements().last().map_or("", |part| part.str("text"));
        if role == "user" && !host_texts::is_written_by_codex(text) {
            self.prompts.push(at);
        }
        let model = self.model.clone().filter(|_| starts_reply);
        self.session.entries.push(RecordedMessage { message, line, time, model, usage: None });
    }

    fn add_usage(&mut self, info: &Value) {
        let (total, last) = (info.get("total_token_usage"), info.get("last_token_usage"));
        if !total.is_null() && *total == self.total_usage {
            return;
        }
        let (input, cached) = (token_count(last, "input_tokens"), token_count(last, "cached_input_tokens"));
        let usage = RecordedUsage {
            input: (input - cached).max(0.0),
            cache_read: cached,
            output: token_count(last, "output_tokens"),
            ..RecordedUsage::default()
        };
        if let Some(usage) = usage.reported() {
            self.total_usage = total.clone();
            if let Some(entry) = self.unbilled.take().and_then(|at| self.session.entries.get_mut(at)) {
                entry.usage = Some(usage);
            }
        }
    }

    fn roll_back(&mut self, turns: usize) {
        let kept = self.prompts.len().saturating_sub(turns);
        if let Some(&at) = self.prompts.get(kept) {
            self.left_behind += self.session.entries.len() - at;
            self.session.rewind(at);
            self.prompts.truncate(kept);
            (self.unbilled, self.in_reply) = (None, false);
        }
    }

    pub fn finish(mut self) -> Session {
        self.session.warnings.extend(super::left_behind(self.left_behind));
        Session { source: Source::Codex, ..self.session }
    }
}
