//! pi's session files: a list of records in version 1, a tree from version 2.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::field;
use super::session::{Compaction, RecordedMessage, RecordedUsage, Session, Source, token_count};
use crate::transcript::time_in_ms;
use crate::value::Value;
use crate::value::object;

enum Content {
    Message(RecordedMessage),
    /// `kept_from` is a node.
    Compaction {
        kept_from: Option<usize>,
        summary: Value,
    },
    CacheWarmed(f64),
    /// An extension changed what was sent.
    Pruned,
    Other,
}

#[derive(Default)]
pub struct Pi {
    /// Each record's content and parent, in file order.
    nodes: Vec<(Content, Option<usize>)>,
    by_id: FxHashMap<Rc<str>, usize>,
    leaf: Option<usize>,
}

impl Pi {
    pub fn recognises(record: &Value) -> bool {
        match record.str("type") {
            "session" => record.has("id"),
            "message" => record.get("message").has("role"),
            _ => false,
        }
    }

    pub fn add(&mut self, record: Value, line: usize) {
        let node = self.nodes.len();
        let is_root = record.entries().iter().any(|(key, value)| &**key == "parentId" && value.is_null());
        // Where the parent is unknown, as after a damaged line, the record before stands in for it.
        let parent = self.by_id.get(record.str("parentId")).copied().or(node.checked_sub(1)).filter(|_| !is_root);
        if let Some(id) = record.get("id").as_str() {
            self.by_id.insert(id.into(), node);
        }
        let content = self.content(record, line);
        if matches!(content, Content::Message(_) | Content::Compaction { .. }) {
            self.leaf = Some(node);
        }
        self.nodes.push((content, parent));
    }

    fn content(&self, record: Value, line: usize) -> Content {
        let time = time_in_ms(record.get("message").get("timestamp")).or(time_in_ms(record.get("timestamp")));
        let timestamp = time.map_or(Value::Null, Value::Number);
        let copy = |key| record.get(key).clone();
        let message = match record.str("type") {
            "message" if record.get("message").has("role") => field(record, "message"),
            "custom_message" => object! {
                "role": "custom", "customType": copy("customType"), "content": copy("content"), "timestamp": timestamp,
            },
            "branch_summary" => object! { "role": "branchSummary", "summary": copy("summary"), "timestamp": timestamp },
            "compaction" if record.str("summary").contains("<session-digest") => return Content::Pruned,
            "compaction" => {
                let by_index = record.get("firstKeptEntryIndex").as_number().map(|index| index as usize);
                let kept_from = self.by_id.get(record.str("firstKeptEntryId")).copied().or(by_index);
                return Content::Compaction { kept_from, summary: copy("summary") };
            }
            "usage" if record.str("kind") == "cache_warm" => return time.map_or(Content::Other, Content::CacheWarmed),
            "context_edit" if record.has("replacement") => return Content::Pruned,
            _ => return Content::Other,
        };
        let is_reply = message.str("role") == "assistant";
        let model = message.get("model").as_str().filter(|_| is_reply).map(Rc::from);
        let usage = usage(message.get("usage")).reported().filter(|_| is_reply);
        Content::Message(RecordedMessage { message, line, time, model, usage })
    }

    pub fn finish(self) -> Session {
        let mut on_branch = vec![false; self.nodes.len()];
        // A parent always stands earlier in the file, so this ends.
        for node in std::iter::successors(self.leaf, |&node| self.nodes[node].1) {
            on_branch[node] = true;
        }
        let mut session = Session::new(Source::Pi);
        let mut entries_before = Vec::with_capacity(self.nodes.len());
        let mut left_behind = 0;
        for ((content, _), on_branch) in self.nodes.into_iter().zip(on_branch) {
            let at = session.entries.len();
            entries_before.push(at);
            match content {
                Content::Message(_) if !on_branch => left_behind += 1,
                _ if !on_branch => {}
                Content::Message(entry) => session.entries.push(entry),
                Content::Compaction { kept_from, summary } => session.compactions.push(Compaction {
                    at,
                    kept_from: kept_from.and_then(|node| entries_before.get(node).copied()).unwrap_or(at),
                    summary: summary.as_text().cloned().unwrap_or_default(),
                }),
                Content::CacheWarmed(time) => session.warmed_at.push(time),
                Content::Pruned => session.was_pruned = true,
                Content::Other => {}
            }
        }
        session.warnings.extend(super::left_behind(left_behind));
        if session.was_pruned {
            session.warnings.push("recorded with pruning on; the originals are replayed".into());
        }
        session
    }
}

pub fn usage(usage: &Value) -> RecordedUsage {
    RecordedUsage {
        input: token_count(usage, "input"),
        cache_read: token_count(usage, "cacheRead"),
        cache_write: token_count(usage, "cacheWrite"),
        cache_write_hour: token_count(usage, "cacheWrite1h"),
        output: token_count(usage, "output"),
    }
}
