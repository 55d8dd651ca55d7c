//! A recorded session, whichever tool wrote it.

use std::rc::Rc;

use serde::Serialize;

use crate::formats::Format;
use crate::value::{Text, Value};

/// The tool that wrote a session file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Source {
    Pi,
    ClaudeCode,
    Codex,
    #[serde(rename = "opencode")]
    OpenCode,
    #[serde(rename = "opencode")]
    OpenCode2,
    /// The AI SDK's stored `UIMessage[]`.
    UiMessages,
    /// Bare messages, or a request body.
    #[default]
    Messages,
}

impl Source {
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Pi => Some(Format::Pi),
            Self::ClaudeCode => Some(Format::Anthropic),
            Self::Codex => Some(Format::OpenAiResponses),
            Self::OpenCode => Some(Format::OpenCode),
            Self::OpenCode2 => Some(Format::OpenCode2),
            Self::UiMessages => Some(Format::AiSdk),
            Self::Messages => None,
        }
    }
}

/// The tokens that the provider reported for one request. The three kinds of input do not overlap.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct RecordedUsage {
    pub input: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    /// The part of `cache_write` that was stored for an hour.
    pub cache_write_hour: f64,
    pub output: f64,
}

impl RecordedUsage {
    /// All the input of the request.
    pub fn context(&self) -> f64 {
        self.input + self.cache_read + self.cache_write
    }

    /// Hosts write zeros for a request that was never answered.
    pub fn reported(self) -> Option<Self> {
        if self.context() > 0.0 { Some(self) } else { None }
    }
}

/// A token count from a file, or 0 where it is missing or absurd.
pub fn token_count(usage: &Value, key: &str) -> f64 {
    let count = usage.get(key).as_number().or_else(|| usage.str(key).parse::<u32>().ok().map(f64::from));
    count.filter(|count| (0.0..1e9).contains(count)).unwrap_or(0.0)
}

/// One message in the session's own format, with what the file says about it.
#[derive(Debug, Clone, Default)]
pub struct RecordedMessage {
    pub message: Value,
    /// The line of the file, for errors.
    pub line: usize,
    pub time: Option<f64>,
    pub model: Option<Rc<str>>,
    pub usage: Option<RecordedUsage>,
    /// What a copy of this reply keeps, where the copy may have another time.
    pub reply_id: Option<Rc<str>>,
    /// The file itself shows that it was copied from another session.
    pub is_copy: bool,
    /// It stands as a reply, but the host wrote it, or it is the rest of the reply before.
    pub had_no_request: bool,
}

/// The host replaced the entries before `kept_from` with a summary, when there were `at` entries.
#[derive(Debug, Clone)]
pub struct RecordedCompaction {
    pub at: usize,
    pub kept_from: usize,
    pub summary: Text,
}

/// The branch that the session ended on, with every message that a compaction summarised. What the host replaced or
/// left out in any other way is here only as the model is now sent it.
#[derive(Debug, Default)]
pub struct Session {
    pub source: Source,
    pub entries: Vec<RecordedMessage>,
    pub compactions: Vec<RecordedCompaction>,
    /// When the host refreshed the cache.
    pub warmed_at: Vec<f64>,
    /// The system prompt, where the file holds it beside the messages.
    pub system: Value,
    /// The tool definitions, where the file holds them.
    pub tools: Value,
    /// The field that held the messages, where the file is one object.
    pub history_field: Option<String>,
    /// Secateur pruned the requests as they were sent.
    pub was_pruned: bool,
    /// An extension changed messages that may have been sent before.
    pub was_edited: bool,
    /// How many messages the host or an extension has replaced or left out.
    pub hidden: usize,
    /// Much of the file is a conversation in a shape that we do not read.
    pub is_other_log: bool,
    pub warnings: Vec<String>,
}

impl Session {
    pub fn new(source: Source) -> Self {
        Self { source, ..Self::default() }
    }

    /// Whether the recorded usage is that of these very messages.
    pub fn usage_fits_messages(&self) -> bool {
        !self.was_pruned && !self.was_edited
    }

    /// Goes back to when there were `len` entries.
    pub fn rewind(&mut self, len: usize) {
        self.entries.truncate(len);
        while self.compactions.pop_if(|compaction| compaction.at > len).is_some() {}
    }

    pub(super) fn warn_of_abandoned(&mut self, messages: usize) {
        if messages > 0 {
            self.warnings.push(format!("messages on abandoned branches, skipped: {messages}"));
        }
    }

    /// The model that answered most often. In a tie, it is the one that reached that count first.
    pub fn model(&self) -> Option<Rc<str>> {
        let mut replies = rustc_hash::FxHashMap::<&Rc<str>, usize>::default();
        let mut leader = None;
        let mut most_replies = 0;
        for model in self.entries.iter().filter_map(|entry| entry.model.as_ref()) {
            let count = replies.entry(model).or_default();
            *count += 1;
            if *count > most_replies {
                most_replies = *count;
                leader = Some(model);
            }
        }
        leader.cloned()
    }
}
