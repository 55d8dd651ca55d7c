//! Reads a session from a file's bytes as they arrive, and tells from its records which tool wrote it.

mod claude_code;
mod codex;
mod messages;
mod pi;
mod records;
mod session;
mod verbatim;

use claude_code::ClaudeCode;
use codex::Codex;
use messages::Messages;
use pi::Pi;
use records::{Lines, Records};
pub use verbatim::Verbatim;

use crate::error::{Error, ErrorCode, Result};
use crate::value::Value;
pub use session::{RecordedUsage, Session, Source};

/// Takes a file's UTF-8 in pieces of any size.
#[derive(Default)]
pub struct Reader {
    records: Records,
    host: HostReader,
    /// Records that hold a message under a type we do not know.
    strange: Lines,
}

impl Reader {
    pub fn push(&mut self, bytes: &[u8]) {
        self.records.push(bytes, &mut |value, line| self.host.add(value, line, &mut self.strange));
    }

    /// The session has no entries where the file is sound but holds no message.
    pub fn finish(self) -> Result<Session> {
        let Self { mut records, mut host, mut strange } = self;
        records.finish(&mut |value, line| host.add(value, line, &mut strange));
        let mut session = match host {
            HostReader::Pi(pi) => pi.finish(),
            HostReader::ClaudeCode(claude_code) => claude_code.finish(),
            HostReader::Codex(codex) => codex.finish(),
            HostReader::Unknown(messages) if messages.conversations > 1 => {
                let count = messages.conversations;
                return Err(unreadable(format!("holds {count} conversations; expected one to a file")));
            }
            HostReader::Unknown(messages) => messages.finish(),
        };
        if session.entries.is_empty()
            && let Some(error) = records.first_error
        {
            return Err(unreadable(format!("not valid JSON: {error}")));
        }
        session.warnings.extend(records.damaged.warning("cut off or not JSON, skipped"));
        session.warnings.extend(strange.warning("a message in a record of unknown type, skipped"));
        session.warnings.extend(records.not_utf8.warning("bytes that are not UTF-8, read as U+FFFD"));
        Ok(session)
    }
}

enum HostReader {
    Unknown(Messages),
    Pi(Pi),
    ClaudeCode(ClaudeCode),
    Codex(Codex),
}

impl Default for HostReader {
    fn default() -> Self {
        Self::Unknown(Messages::default())
    }
}

impl HostReader {
    fn add(&mut self, value: Value, line: usize, strange: &mut Lines) {
        if value.get("message").has("role") && !is_host_record(&value) {
            strange.add(line);
        }
        match self {
            // A session file turned into one array, as by `jq --slurp`.
            _ if value.elements().iter().any(is_host_record) => {
                if let Value::Array(records) = value {
                    records.into_iter().for_each(|record| self.add(record, line, strange));
                }
            }
            Self::Unknown(_) if is_host_record(&value) => {
                *self = match () {
                    () if Pi::recognises(&value) => Self::Pi(Pi::default()),
                    () if Codex::recognises(&value) => Self::Codex(Codex::default()),
                    () => Self::ClaudeCode(ClaudeCode::default()),
                };
                self.add(value, line, strange);
            }
            Self::Unknown(messages) => messages.add(value, line),
            Self::Pi(pi) => pi.add(value, line),
            Self::ClaudeCode(claude_code) => claude_code.add(value, line),
            Self::Codex(codex) => codex.add(value, line),
        }
    }
}

fn is_host_record(value: &Value) -> bool {
    Pi::recognises(value) || ClaudeCode::recognises(value) || Codex::recognises(value)
}

fn unreadable(message: String) -> Error {
    Error::new(ErrorCode::UnreadableSession, message)
}

/// Takes one field out of an object, without copying it.
fn field(object: Value, key: &str) -> Value {
    let Value::Object(entries) = object else { return Value::Null };
    entries.into_iter().find(|(name, _)| &**name == key).map(|(_, value)| value).unwrap_or_default()
}

fn left_behind(messages: usize) -> Option<String> {
    (messages > 0).then(|| format!("messages on abandoned branches, skipped: {messages}"))
}
