//! One conversation of Claude Code's. It has a line for each block of a reply and for each result, which we join again
//! into Anthropic messages.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::sessions::session::{RecordedCompaction, RecordedMessage, RecordedUsage, Session, token_count};
use crate::sessions::take_field;
use crate::transcript::time_in_ms;
use crate::value::{Text, Value, object};

/// How the host's summary opens. In a `stream-json` log nothing else marks it.
const SUMMARY_OPENING: &str = "This session is being continued from a previous conversation";

/// One message, as far as its lines have been joined.
struct Turn {
    is_reply: bool,
    blocks: Vec<Value>,
    /// A reply's id, or the id of an ask's parent line. It is empty for any other turn.
    key: Rc<str>,
    entry: RecordedMessage,
}

impl Turn {
    /// Each line of a reply has the output so far.
    fn add_usage(&mut self, usage: Option<RecordedUsage>) {
        let output = self.entry.usage.map_or(0.0, |known| known.output);
        self.entry.usage = usage.filter(|usage| usage.output >= output).or(self.entry.usage);
    }
}

#[derive(Default)]
pub struct Thread {
    turns: Vec<Turn>,
    compactions: Vec<RecordedCompaction>,
    last_reply: Option<usize>,
    /// The turn of the newest reply with each id.
    replies: FxHashMap<Rc<str>, usize>,
    /// How many results each call's id still awaits.
    calls: FxHashMap<Rc<str>, usize>,
    /// A fast tool's result can be written before its call.
    early_results: FxHashMap<Rc<str>, (Value, RecordedMessage)>,
    /// The turn of the ask under each parent line.
    asks: FxHashMap<Rc<str>, usize>,
    /// The turn of the first ask at each time.
    first_turn_at: FxHashMap<u64, usize>,
    abandoned: usize,
}

impl Thread {
    pub fn is_empty(&self) -> bool {
        self.turns.is_empty()
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Puts its messages into `session`.
    pub fn into_session(self, mut session: Session) -> Session {
        session.compactions = self.compactions;
        for Turn { is_reply, blocks, entry, .. } in self.turns {
            let message = object! { "role": if is_reply { "assistant" } else { "user" }, "content": blocks };
            session.entries.push(RecordedMessage { message, ..entry });
        }
        session.warn_of_abandoned(self.abandoned);
        if !self.early_results.is_empty() {
            session.warnings.push(format!("tool results without a call, skipped: {}", self.early_results.len()));
        }
        session
    }

    pub fn add_reply(&mut self, record: Value, line: usize) {
        let time = time_in_ms(record.get("timestamp"));
        let message = take_field(record, "message");
        // The host's own notices, such as API errors, are never sent.
        if message.str("model") == "<synthetic>" {
            return;
        }
        let usage = usage(message.get("usage")).reported();
        let mut blocks = blocks(message.get("content").clone());
        if let Some(earlier) = self.reply_with_id(message.str("id"), usage) {
            // A reply can be written again, under a new `uuid`.
            let count = blocks.len();
            blocks.retain(|block| !self.turns[earlier].blocks.contains(block));
            if blocks.is_empty() && count > 0 {
                self.drop_copied_asks(earlier);
                self.turns[earlier].add_usage(usage);
                return;
            }
        }
        let index = self.find_or_start_reply(&message, usage, line, time);
        self.last_reply = Some(index);
        self.turns[index].add_usage(usage);
        for block in blocks {
            if block.str("type") != "tool_use" {
                self.turns[index].blocks.push(block);
                continue;
            }
            let call: Rc<str> = block.str("id").into();
            self.turns[index].blocks.push(block);
            let early = self.early_results.remove(&call);
            *self.calls.entry(call).or_default() += usize::from(early.is_none());
            if let Some((result, entry)) = early {
                self.add_result(result, entry);
            }
        }
    }

    /// The turn of the reply with this id. A gateway or a redaction can give many replies one id, and then their
    /// usage tells them apart.
    fn reply_with_id(&self, id: &str, usage: Option<RecordedUsage>) -> Option<usize> {
        let index = *self.replies.get(id).filter(|_| !id.is_empty())?;
        let turn = self.turns.get(index).filter(|turn| turn.is_reply && *turn.key == *id)?;
        let is_open = index + 1 == self.turns.len();
        let is_other_request = turn.entry.usage.zip(usage).is_some_and(|(one, other)| one.context() != other.context());
        (is_open || !is_other_request).then_some(index)
    }

    /// Where a reply is written again, so are the asks before it. They then stand at the end, with no answer.
    fn drop_copied_asks(&mut self, reply: usize) {
        let asks = self.turns[..reply].iter().rev().take_while(|turn| !turn.is_reply).count();
        while self.turns.len() > reply + 1
            && self.compactions.last().is_none_or(|compaction| compaction.at < self.turns.len())
            && let Some(last) = self.turns.last()
            && self.turns[reply - asks..reply].iter().any(|ask| ask.blocks == last.blocks)
        {
            self.turns.pop();
        }
    }

    /// The turn that a line of a reply belongs to. All lines of one reply carry the same id.
    fn find_or_start_reply(
        &mut self,
        message: &Value,
        usage: Option<RecordedUsage>,
        line: usize,
        time: Option<f64>,
    ) -> usize {
        let key: Rc<str> = message.str("id").into();
        if let Some(last) = self.last_reply
            && self.reply_with_id(&key, usage) == Some(last)
        {
            return last;
        }
        // Another request was logged in the middle of this reply.
        let had_no_request = usage.is_some() && self.reply_with_id(&key, usage).is_some();
        self.replies.insert(key.clone(), self.turns.len());
        let model = message.get("model").as_str().map(Rc::from);
        let reply_id = message.get("id").as_str().map(Rc::from);
        let entry = RecordedMessage { line, time, model, reply_id, had_no_request, ..RecordedMessage::default() };
        self.turns.push(Turn { is_reply: true, blocks: Vec::new(), key, entry });
        self.turns.len() - 1
    }

    pub fn add_user(&mut self, record: Value, line: usize) {
        let entry = RecordedMessage { line, time: time_in_ms(record.get("timestamp")), ..RecordedMessage::default() };
        let is_summary = record.get("isCompactSummary").is_true();
        let parent: Rc<str> = if record.get("isMeta").is_true() { "" } else { record.str("parentUuid") }.into();
        let blocks = blocks(take_field(take_field(record, "message"), "content"));
        let opens_as_summary = blocks.first().is_some_and(|block| block.str("text").starts_with(SUMMARY_OPENING));
        if is_summary || (opens_as_summary && self.is_just_compacted()) {
            let texts: Vec<Text> = blocks.iter().filter_map(|block| block.get("text").as_text().cloned()).collect();
            self.add_summary(Text::join(&texts, "\n"));
            return;
        }
        let (results, rest): (Vec<_>, Vec<_>) =
            blocks.into_iter().partition(|block| block.str("type") == "tool_result");
        // Text that comes with results is not an ask, so it cannot start a branch.
        let key = if results.is_empty() { parent } else { "".into() };
        for result in results {
            match self.calls.get_mut(result.str("tool_use_id")) {
                // It is written again.
                Some(0) => {}
                Some(awaited) => {
                    *awaited -= 1;
                    self.add_result(result, entry.clone());
                }
                None => drop(self.early_results.insert(result.str("tool_use_id").into(), (result, entry.clone()))),
            }
        }
        if !rest.is_empty() && !self.is_copied_ask(&rest, entry.time) {
            self.rewind_to_sibling(&key);
            if let Some(time) = entry.time {
                self.first_turn_at.entry(time.to_bits()).or_insert(self.turns.len());
            }
            self.turns.push(Turn { is_reply: false, blocks: rest, key, entry });
        }
    }

    /// Whether an ask with these words and this time has been read, and is still in the conversation.
    fn is_copied_ask(&self, blocks: &[Value], time: Option<f64>) -> bool {
        let Some(&first) = time.and_then(|time| self.first_turn_at.get(&time.to_bits())) else { return false };
        let mut at_that_time = self.turns.iter().skip(first).take_while(|turn| !turn.is_reply);
        at_that_time.any(|turn| turn.entry.time == time && turn.blocks == blocks)
    }

    fn is_just_compacted(&self) -> bool {
        self.compactions.last().is_some_and(|last| last.at == self.turns.len())
    }

    pub fn add_compaction(&mut self) {
        if !self.is_just_compacted() {
            let at = self.turns.len();
            self.compactions.push(RecordedCompaction { at, kept_from: at, summary: Text::default() });
        }
    }

    fn add_summary(&mut self, summary: Text) {
        self.add_compaction();
        if let Some(last) = self.compactions.last_mut() {
            last.summary = summary;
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
