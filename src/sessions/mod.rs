//! Reads a session from a file's bytes as they arrive, and tells from its records which tool wrote it.

mod claude_code;
mod codex;
mod messages;
mod opencode;
mod other_logs;
mod pi;
mod records;
mod session;
mod ui_messages;

use claude_code::{ClaudeCodeReader, Runs};
use codex::CodexReader;
use messages::MessagesReader;
pub use other_logs::unknown_log;
use pi::PiReader;
use records::{FaultyLines, RecordSplitter};
pub use session::{RecordedMessage, RecordedUsage, Session, Source};

use crate::error::{Error, ErrorCode, Result};
use crate::formats::{self, Evidence};
use crate::value::{MOST_DEPTH, Value, object};

/// Takes a file's UTF-8 in chunks of any size.
#[derive(Default)]
pub struct SessionReader {
    records: RecordSplitter,
    host: HostReader,
    /// Records that hold a message under a type we do not know.
    unknown_records: FaultyLines,
}

impl SessionReader {
    pub fn push(&mut self, bytes: &[u8]) {
        self.records.push(bytes, &mut |value, line| self.host.add(value, line, &mut self.unknown_records));
    }

    /// The file's one session. It has no entries where the file is sound but holds no message.
    pub fn finish(self) -> Result<Session> {
        let mut sessions = self.finish_all()?;
        if sessions.len() > 1 {
            return Err(several_conversations(sessions.len()));
        }
        Ok(sessions.pop().unwrap_or_default())
    }

    /// All the file's sessions. Only a `stream-json` log can hold several, and then the first has the file's warnings.
    pub fn finish_all(self) -> Result<Vec<Session>> {
        let Self { mut records, mut host, mut unknown_records } = self;
        records.finish(&mut |value, line| host.add(value, line, &mut unknown_records));
        if records.is_sqlite {
            let advice = "give the path of opencode's store to `secateur replay`, or save a session with \
                `opencode export` (in opencode 2, `opencode session export`)";
            return Err(unreadable(format!("is an SQLite database; {advice}")));
        }
        let mut sessions = match host {
            HostReader::Pi(pi) => vec![pi.finish()],
            HostReader::ClaudeCode(runs) => runs.finish(),
            HostReader::Codex(codex) => vec![codex.finish()],
            HostReader::Unknown(messages) if messages.conversations > 1 => {
                return Err(several_conversations(messages.conversations));
            }
            HostReader::Unknown(messages) => vec![messages.finish()],
        };
        if sessions.iter().all(|session| session.entries.is_empty())
            && let Some(error) = records.first_error
        {
            return Err(unreadable(format!("not valid JSON: {error}")));
        }
        sessions.iter().try_for_each(refuse_deep_nesting)?;
        for Session { hidden, warnings, .. } in sessions.iter_mut().filter(|session| session.hidden > 0) {
            warnings.push(format!("messages that the host replaced or left out, not restored: {hidden}"));
        }
        if let Some(Session { warnings, .. }) = sessions.first_mut() {
            records.damaged.warn("cut off or not JSON, skipped", warnings);
            unknown_records.warn("a message in a record of unknown type, skipped", warnings);
            records.not_utf8.warn("bytes that are not UTF-8, read as U+FFFD", warnings);
        }
        Ok(sessions)
    }
}

fn several_conversations(count: usize) -> Error {
    unreadable(format!("holds {count} conversations; expected one to a file"))
}

impl Session {
    /// Makes the entries what the model was sent, where a host stores its messages in another shape.
    pub fn into_sent(mut self) -> Result<Self> {
        let holds = |is_of_kind: fn(&Value) -> bool| {
            self.source == Source::Messages && self.entries.iter().any(|entry| is_of_kind(&entry.message))
        };
        if self.is_other_log {
            return Err(unknown_log());
        } else if holds(opencode::is_message) {
            opencode::convert(&mut self);
        } else if holds(|message| Evidence::of(message) == Evidence::UiMessage) {
            ui_messages::convert(&mut self)?;
        }
        self.add_missing_prompt();
        Ok(self)
    }

    /// A `stream-json` log leaves out the prompt. An empty one gives its first reply a request to answer.
    fn add_missing_prompt(&mut self) {
        let Some(first) = self.entries.first().filter(|first| first.message.str("role") == "assistant") else { return };
        if self.source != Source::ClaudeCode {
            return;
        }
        let message = object! { "role": "user", "content": "" };
        self.entries.insert(0, RecordedMessage { message, line: first.line, time: first.time, ..Default::default() });
        for compaction in self.compactions.iter_mut().filter(|compaction| compaction.at > 0) {
            compaction.at += 1;
            compaction.kept_from += 1;
        }
    }
}

/// A file is read as bare messages until one of its records shows which host wrote it.
enum HostReader {
    Unknown(MessagesReader),
    Pi(PiReader),
    ClaudeCode(Runs),
    Codex(CodexReader),
}

impl Default for HostReader {
    fn default() -> Self {
        Self::Unknown(MessagesReader::default())
    }
}

impl HostReader {
    fn add(&mut self, value: Value, line: usize, unknown_records: &mut FaultyLines) {
        if value.get("message").has("role") && !is_host_record(&value) && !ClaudeCodeReader::is_request_log(&value) {
            unknown_records.add(line);
        }
        // The whole file may have been turned into one array, as by `jq --slurp`.
        let is_array_of_records = value.elements().iter().any(is_host_record);
        if is_array_of_records && let Value::Array(records) = value {
            for record in records {
                self.add(record, line, unknown_records);
            }
            return;
        }
        if matches!(self, Self::Unknown(_)) {
            if PiReader::recognises(&value) {
                *self = Self::Pi(PiReader::default());
            } else if CodexReader::recognises(&value) {
                *self = Self::Codex(CodexReader::default());
            } else if ClaudeCodeReader::recognises(&value) {
                *self = Self::ClaudeCode(Runs::default());
            }
        }
        match self {
            Self::Unknown(messages) => messages.add(value, line),
            Self::Pi(pi) => pi.add(value, line),
            Self::ClaudeCode(runs) => runs.add(value, line),
            Self::Codex(codex) => codex.add(value, line),
        }
    }
}

fn is_host_record(value: &Value) -> bool {
    PiReader::recognises(value) || ClaudeCodeReader::recognises(value) || CodexReader::recognises(value)
}

/// As in a history from JS, only the fields that are read count.
fn refuse_deep_nesting(session: &Session) -> Result<()> {
    let keys = formats::message_keys();
    for (index, RecordedMessage { message, line, .. }) in session.entries.iter().enumerate() {
        if message.depth() > MOST_DEPTH && keys.select(message).depth() > MOST_DEPTH {
            return Err(unreadable(format!("line {line}: message {index} is nested past {MOST_DEPTH} levels")));
        }
    }
    Ok(())
}

fn unreadable(message: String) -> Error {
    Error::new(ErrorCode::UnreadableSession, message)
}

pub(crate) fn without_fields(mut object: Value, keys: &[&str]) -> Value {
    if let Value::Object(entries) = &mut object {
        entries.retain(|(name, _)| !keys.contains(&&**name));
    }
    object
}

/// Takes one field out of an object, without copying it.
fn take_field(object: Value, key: &str) -> Value {
    let Value::Object(entries) = object else { return Value::Null };
    entries.into_iter().find(|(name, _)| &**name == key).map(|(_, value)| value).unwrap_or_default()
}
