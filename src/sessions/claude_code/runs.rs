//! A script may append many runs to one `stream-json` log. Each is a session of its own.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::ClaudeCodeReader;
use crate::sessions::session::Session;
use crate::value::Value;

#[derive(Default)]
pub struct Runs {
    readers: Vec<ClaudeCodeReader>,
    /// The reader of each run that has been named. Runs that wrote at the same time have their lines mixed.
    by_id: FxHashMap<Rc<str>, usize>,
    /// The reader of the last line. A line that names no run goes there too.
    current: usize,
}

impl Runs {
    pub fn add(&mut self, record: Value, line: usize) {
        let id = record.str("session_id");
        // A session file has `sessionId`, and is one conversation however often it was resumed.
        if !id.is_empty() && !record.has("sessionId") {
            let is_subagent = !record.str("parent_tool_use_id").is_empty();
            if let Some(&known) = self.by_id.get(id) {
                self.current = known;
            } else if !is_subagent {
                self.current = self.by_id.len();
                self.by_id.insert(id.into(), self.current);
            }
        }
        if self.current == self.readers.len() {
            self.readers.push(ClaudeCodeReader::default());
        }
        self.readers[self.current].add(record, line);
    }

    /// Of several runs, those that ended before their first reply are left out.
    pub fn finish(self) -> Vec<Session> {
        let is_only_run = self.readers.len() == 1;
        let mut sessions = Vec::new();
        for reader in self.readers {
            let session = reader.finish();
            if is_only_run || session.entries.iter().any(|entry| entry.message.str("role") == "assistant") {
                sessions.push(session);
            }
        }
        sessions
    }
}
