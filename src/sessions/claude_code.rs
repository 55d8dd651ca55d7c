//! Claude Code's session files: one line for each block of a reply and for each result, which we join again
//! into Anthropic messages.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::session::{Compaction, RecordedMessage, RecordedUsage, Session, Source, token_count};
use super::take_field;
use crate::transcript::time_in_ms;
use crate::value::{Text, Value, object};

#[derive(Default)]
pub struct ClaudeCodeReader {
    main: Thread,
    /// A subagent's lines. They are the session only in a file that has no others.
    side: Thread,
    /// A resumed session writes some lines again.
    seen: FxHashSet<Rc<str>>,
}

impl ClaudeCodeReader {
    pub fn recognises(record: &Value) -> bool {
        matches!(record.str("type"), "user" | "assistant") && record.get("message").has("content")
    }

    pub fn add(&mut self, record: Value, line: usize) {
        if !Self::recognises(&record) {
            return;
        }
        if let Some(uuid) = record.get("uuid").as_str() {
            let is_new = self.seen.insert(uuid.into());
            if !is_new {
                return;
            }
        }
        let thread = if record.get("isSidechain").is_true() { &mut self.side } else { &mut self.main };
        if record.str("type") == "user" {
            thread.add_user(record, line);
        } else {
            thread.add_reply(record, line);
        }
    }

    pub fn finish(self) -> Session {
        let thread = if self.main.turns.is_empty() { self.side } else { self.main };
        let mut session = Session { compactions: thread.compactions, ..Session::new(Source::ClaudeCode) };
        for Turn { is_reply, blocks, entry, .. } in thread.turns {
            let message = object! { "role": if is_reply { "assistant" } else { "user" }, "content": blocks };
            session.entries.push(RecordedMessage { message, ..entry });
        }
        session.warn_of_abandoned(thread.abandoned);
        if !thread.early_results.is_empty() {
            session.warnings.push(format!("tool results without a call, skipped: {}", thread.early_results.len()));
        }
        session
    }
}

/// One message, as far as its lines have been joined.
struct Turn {
    is_reply: bool,
    blocks: Vec<Value>,
    /// A reply's id, or the id of an ask's parent line. It is empty for any other turn.
    key: Rc<str>,
    entry: RecordedMessage,
}

#[derive(Default)]
struct Thread {
    turns: Vec<Turn>,
    compactions: Vec<Compaction>,
    last_reply: Option<usize>,
    calls: FxHashSet<Rc<str>>,
    /// A fast tool's result can be written before its call.
    early_results: FxHashMap<Rc<str>, (Value, RecordedMessage)>,
    /// The turn of the ask under each parent line.
    asks: FxHashMap<Rc<str>, usize>,
    abandoned: usize,
}

impl Thread {
    fn add_reply(&mut self, record: Value, line: usize) {
        let time = time_in_ms(record.get("timestamp"));
        let message = take_field(record, "message");
        // The host's own notices, such as API errors, are never sent.
        if message.str("model") == "<synthetic>" {
            return;
        }
        let index = self.find_or_start_reply(&message, line, time);
        self.last_reply = Some(index);
        if let Some(usage) = usage(message.get("usage")).reported() {
            self.turns[index].entry.usage = Some(usage);
        }
        for block in blocks(take_field(message, "content")) {
            if block.str("type") != "tool_use" {
                self.turns[index].blocks.push(block);
                continue;
            }
            let call: Rc<str> = block.str("id").into();
            self.turns[index].blocks.push(block);
            if let Some((result, entry)) = self.early_results.remove(&call) {
                self.add_result(result, entry);
            }
            self.calls.insert(call);
        }
    }

    /// The turn that a line of a reply belongs to. All lines of one reply carry the same id.
    fn find_or_start_reply(&mut self, message: &Value, line: usize, time: Option<f64>) -> usize {
        let key: Rc<str> = message.str("id").into();
        if let Some(last) = self.last_reply
            && !key.is_empty()
            && self.turns[last].key == key
        {
            return last;
        }
        let model = message.get("model").as_str().map(Rc::from);
        let reply_id = message.get("id").as_str().map(Rc::from);
        let entry = RecordedMessage { line, time, model, reply_id, ..RecordedMessage::default() };
        self.turns.push(Turn { is_reply: true, blocks: Vec::new(), key, entry });
        self.turns.len() - 1
    }

    fn add_user(&mut self, record: Value, line: usize) {
        let entry = RecordedMessage { line, time: time_in_ms(record.get("timestamp")), ..RecordedMessage::default() };
        let is_summary = record.get("isCompactSummary").is_true();
        let parent: Rc<str> = if record.get("isMeta").is_true() { "" } else { record.str("parentUuid") }.into();
        let blocks = blocks(take_field(take_field(record, "message"), "content"));
        if is_summary {
            let texts: Vec<Text> = blocks.iter().filter_map(|block| block.get("text").as_text().cloned()).collect();
            let at = self.turns.len();
            self.compactions.push(Compaction { at, kept_from: at, summary: Text::join(&texts, "\n") });
            return;
        }
        let (results, rest): (Vec<_>, Vec<_>) =
            blocks.into_iter().partition(|block| block.str("type") == "tool_result");
        // Text that comes with results is not an ask, so it cannot start a branch.
        let key = if results.is_empty() { parent } else { "".into() };
        for result in results {
            if self.calls.contains(result.str("tool_use_id")) {
                self.add_result(result, entry.clone());
            } else {
                self.early_results.insert(result.str("tool_use_id").into(), (result, entry.clone()));
            }
        }
        if !rest.is_empty() {
            self.rewind_to_sibling(&key);
            self.turns.push(Turn { is_reply: false, blocks: rest, key, entry });
        }
    }

    /// All results of a reply go in the message right after it, ahead of any text.
    fn add_result(&mut self, result: Value, entry: RecordedMessage) {
        match self.last_reply.and_then(|reply| self.turns.get_mut(reply + 1)) {
            Some(turn) => {
                let results = turn.blocks.partition_point(|block| block.str("type") == "tool_result");
                turn.blocks.insert(results, result);
                turn.entry.time = entry.time.or(turn.entry.time);
            }
            None => self.turns.push(Turn { is_reply: false, blocks: vec![result], key: "".into(), entry }),
        }
    }

    /// Two asks under one parent mean that the user went back, so the first is dropped with all that followed it.
    /// The branch cannot be found by following parents from the last line, since parallel results fork too.
    fn rewind_to_sibling(&mut self, parent: &Rc<str>) {
        if parent.is_empty() {
            return;
        }
        if let Some(&sibling) = self.asks.get(parent)
            && self.turns.get(sibling).is_some_and(|turn| turn.key == *parent)
        {
            self.abandoned += self.turns.len() - sibling;
            self.turns.truncate(sibling);
            while self.compactions.pop_if(|compaction| compaction.at > sibling).is_some() {}
            self.last_reply = None;
        }
        self.asks.insert(parent.clone(), self.turns.len());
    }
}

fn blocks(content: Value) -> Vec<Value> {
    match content {
        Value::Array(blocks) => blocks,
        Value::String(_) => vec![object! { "type": "text", "text": content }],
        _ => Vec::new(),
    }
}

fn usage(usage: &Value) -> RecordedUsage {
    RecordedUsage {
        input: token_count(usage, "input_tokens"),
        cache_read: token_count(usage, "cache_read_input_tokens"),
        cache_write: token_count(usage, "cache_creation_input_tokens"),
        cache_write_hour: token_count(usage.get("cache_creation"), "ephemeral_1h_input_tokens"),
        output: token_count(usage, "output_tokens"),
    }
}
