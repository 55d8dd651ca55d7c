//! Claude Code's session files and its `stream-json` logs. Both mix the main conversation's lines with its subagents'.

mod hidden;
mod runs;
mod thread;

use std::rc::Rc;

use hidden::Hidden;
pub use runs::Runs;
use rustc_hash::FxHashSet;
use thread::Thread;

use super::other_logs::is_tool_event;
use super::session::{Session, Source};
use super::without_fields;
use crate::value::Value;

/// A record's copy of its result for the screen. It is never sent, and doubles the size of a file.
const DISPLAY_COPIES: [&str; 2] = ["toolUseResult", "tool_use_result"];

#[derive(Default)]
pub struct ClaudeCodeReader {
    /// The records of the conversation with their lines. They wait for the end, since a later record may hide one.
    records: Vec<(Value, usize)>,
    hidden: Hidden,
    main: Thread,
    /// A subagent's lines. They are the session only in a file that has no others.
    side: Thread,
    /// The call that started the subagent in `side`, where the log names it.
    side_call: Option<Rc<str>>,
    side_lines: usize,
    /// A resumed session writes some lines again.
    seen: FxHashSet<Rc<str>>,
    has_tool_events: bool,
    was_pruned: bool,
}

impl ClaudeCodeReader {
    pub fn recognises(record: &Value) -> bool {
        matches!(record.str("type"), "user" | "assistant") && record.get("message").has("content")
    }

    /// Newer versions also log each request, which repeats its messages.
    pub fn is_request_log(record: &Value) -> bool {
        record.str("type").starts_with("api-request")
    }

    fn add(&mut self, record: Value, line: usize) {
        self.has_tool_events |= is_tool_event(&record);
        self.hidden.add(&record);
        // A virtual message is only shown.
        if !(Self::recognises(&record) || is_compaction(&record)) || record.get("isVirtual").is_true() {
            return;
        }
        // Our mod's compactions have no summary. They only copy rows and build some, so the originals are the session.
        let is_built = record.str("rowSource") == "hook";
        if is_built || self.seen.contains(record.str("copyOf")) {
            self.was_pruned |= is_built;
            self.records.pop_if(|(last, _)| is_compaction(last));
            return;
        }
        if let Some(uuid) = record.get("uuid").as_str() {
            let is_new = self.seen.insert(uuid.into());
            if !is_new {
                return;
            }
        }
        self.records.push((without_fields(record, &DISPLAY_COPIES), line));
    }

    fn add_to_thread(&mut self, record: Value, line: usize) {
        let Some(thread) = self.thread_of(&record) else { return };
        if is_compaction(&record) {
            thread.add_compaction();
        } else if record.str("type") == "user" {
            thread.add_user(record, line);
        } else {
            thread.add_reply(record, line);
        }
    }

    /// A session file marks a subagent's line with `isSidechain`, and a `stream-json` log with `parent_tool_use_id`.
    fn thread_of(&mut self, record: &Value) -> Option<&mut Thread> {
        let call = record.str("parent_tool_use_id");
        if call.is_empty() && !record.get("isSidechain").is_true() {
            return Some(&mut self.main);
        }
        self.side_lines += 1;
        let first_call = self.side_call.get_or_insert_with(|| call.into());
        (**first_call == *call).then_some(&mut self.side)
    }

    fn finish(mut self) -> Session {
        let mut session = Session::new(Source::ClaudeCode);
        session.was_pruned = self.was_pruned;
        for (mut record, line) in std::mem::take(&mut self.records) {
            if self.hidden.omits(&record) {
                session.hidden += 1;
            } else {
                session.hidden += self.hidden.replace_results(&mut record);
                self.add_to_thread(record, line);
            }
        }
        let thread = if self.main.is_empty() {
            self.side
        } else {
            if self.side_lines > 0 {
                session.warnings.push(format!("lines of subagents, skipped: {}", self.side_lines));
            }
            self.main
        };
        session.is_other_log = self.has_tool_events && !thread.has_calls();
        thread.into_session(session)
    }
}

fn is_compaction(record: &Value) -> bool {
    record.str("subtype") == "compact_boundary"
}
