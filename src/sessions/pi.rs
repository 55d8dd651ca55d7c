//! pi's session files: a list of records in version 1, a tree from version 2.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::session::{RecordedCompaction, RecordedMessage, RecordedUsage, Session, Source, token_count};
use super::{take_field, without_fields};
use crate::transcript::time_in_ms;
use crate::value::{Patch, Path, Value, object};

/// One record of the file. Nodes are known by their position in it.
struct Node {
    content: NodeContent,
    parent: Option<usize>,
}

enum NodeContent {
    Message(RecordedMessage),
    /// `kept_from` is a node.
    Compaction {
        kept_from: Option<usize>,
        summary: Value,
    },
    CacheWarmed(f64),
    /// Our own record of a batch, or our digest in place of messages that are still in the file.
    Pruned,
    /// Changes to the messages at earlier nodes.
    Edits(Vec<(usize, Edit)>),
    /// oh-my-pi's `/clear`.
    Reset,
    Other,
}

/// What pi or an extension made of a stored message. Secateur itself never edits one.
#[derive(Clone)]
enum Edit {
    Content(Value),
    Message(Value),
    Omit,
}

#[derive(Default)]
pub struct PiReader {
    nodes: Vec<Node>,
    by_id: FxHashMap<Rc<str>, usize>,
    /// The last record that changes the history. It ends the branch that is kept.
    leaf: Option<usize>,
    /// Other programs write `message` records too, but neither pi's header nor its fields in a reply.
    is_surely_pi: bool,
}

impl PiReader {
    pub fn recognises(record: &Value) -> bool {
        match record.str("type") {
            "session" => record.has("id"),
            "message" => record.get("message").has("role"),
            _ => false,
        }
    }

    pub fn add(&mut self, record: Value, line: usize) {
        let node = self.nodes.len();
        let parent = self.parent_of(&record);
        self.is_surely_pi |= record.str("type") == "session" || record.get("message").has("stopReason");
        if let Some(id) = record.get("id").as_str() {
            self.by_id.insert(id.into(), node);
        }
        let content = self.content(record, line);
        if !matches!(content, NodeContent::CacheWarmed(_) | NodeContent::Other) {
            self.leaf = Some(node);
        }
        self.nodes.push(Node { content, parent });
    }

    fn parent_of(&self, record: &Value) -> Option<usize> {
        // Only an explicit null marks a root. Records of version 1 lack the field.
        let is_root = record.entries().iter().any(|(key, value)| &**key == "parentId" && value.is_null());
        if is_root {
            return None;
        }
        match self.by_id.get(record.str("parentId")) {
            Some(&parent) => Some(parent),
            // Where the parent is unknown, as after a damaged line, the record before stands in for it.
            None => self.nodes.len().checked_sub(1),
        }
    }

    fn content(&self, record: Value, line: usize) -> NodeContent {
        let time = time_in_ms(record.get("message").get("timestamp")).or(time_in_ms(record.get("timestamp")));
        let timestamp = time.map_or(Value::Null, Value::Number);
        let copy = |key| record.get(key).clone();
        let message = match record.str("type") {
            "message" if record.get("message").has("role") => take_field(record, "message"),
            "custom_message" => object! {
                "role": "custom", "customType": copy("customType"), "content": copy("content"), "timestamp": timestamp,
            },
            "branch_summary" => object! { "role": "branchSummary", "summary": copy("summary"), "timestamp": timestamp },
            "compaction" if record.str("summary").contains("<session-digest") => return NodeContent::Pruned,
            "custom" if record.str("customType") == "secateur_batch" => return NodeContent::Pruned,
            "compaction" => {
                let by_index = record.get("firstKeptEntryIndex").as_number().map(|index| index as usize);
                let kept_from = self.by_id.get(record.str("firstKeptEntryId")).copied().or(by_index);
                return NodeContent::Compaction { kept_from, summary: copy("summary") };
            }
            "usage" if record.str("kind") == "cache_warm" => {
                return time.map_or(NodeContent::Other, NodeContent::CacheWarmed);
            }
            "context_edit" => {
                let content = record.get("replacement").get("content");
                return self.edits([(record.str("targetId"), content)], Edit::Content);
            }
            // Our extension records here what other extensions' hooks made of the stored messages.
            "custom" if record.str("customType") == "secateur_request" && record.get("data").has("changed") => {
                let changed = record.get("data").get("changed").entries().iter();
                return self.edits(changed.map(|(id, message)| (&**id, message)), Edit::Message);
            }
            "reset_boundary" => return NodeContent::Reset,
            _ => return NodeContent::Other,
        };
        let is_reply = message.str("role") == "assistant";
        let model = if is_reply { message.get("model").as_str().map(Rc::from) } else { None };
        let usage = usage_of(&message);
        NodeContent::Message(RecordedMessage { message, line, time, model, usage, ..RecordedMessage::default() })
    }

    /// `changes` has the id of each record and what now stands for it, which is `Null` if it is left out.
    fn edits<'a>(
        &self,
        changes: impl IntoIterator<Item = (&'a str, &'a Value)>,
        replace: fn(Value) -> Edit,
    ) -> NodeContent {
        let edit = |(id, new): (&str, &Value)| {
            Some((*self.by_id.get(id)?, if new.is_null() { Edit::Omit } else { replace(new.clone()) }))
        };
        NodeContent::Edits(changes.into_iter().filter_map(edit).collect())
    }

    /// The newest edit of each message. An edit holds only on its own branch.
    fn edits_on(&self, is_on_branch: &[bool]) -> FxHashMap<usize, Edit> {
        let mut newest = FxHashMap::default();
        for (node, _) in self.nodes.iter().zip(is_on_branch).filter(|(_, is_on_branch)| **is_on_branch) {
            if let NodeContent::Edits(edits) = &node.content {
                newest.extend(edits.iter().cloned());
            }
        }
        newest
    }

    /// Whether each node lies on the way from the root to the leaf.
    fn kept_branch(&self) -> Vec<bool> {
        let mut is_on_branch = vec![false; self.nodes.len()];
        let mut next = self.leaf;
        // A parent always stands earlier in the file, so this ends.
        while let Some(node) = next {
            is_on_branch[node] = true;
            next = self.nodes[node].parent;
        }
        is_on_branch
    }

    pub fn finish(self) -> Session {
        let is_on_branch = self.kept_branch();
        let mut edits = self.edits_on(&is_on_branch);
        let mut session = Session::new(Source::Pi);
        // A compaction names a node, and this turns the node into a position among the entries.
        let mut entries_before = Vec::with_capacity(self.nodes.len());
        let mut abandoned = 0;
        for (index, node) in self.nodes.into_iter().enumerate() {
            let at = session.entries.len();
            entries_before.push(at);
            if !is_on_branch[index] {
                if matches!(node.content, NodeContent::Message(_)) {
                    abandoned += 1;
                }
                continue;
            }
            match node.content {
                NodeContent::Message(entry) => add_as_sent(entry, edits.remove(&index), &mut session),
                NodeContent::Compaction { kept_from, summary } => session.compactions.push(RecordedCompaction {
                    at,
                    kept_from: kept_from.and_then(|node| entries_before.get(node).copied()).unwrap_or(at),
                    summary: summary.as_text().cloned().unwrap_or_default(),
                }),
                NodeContent::CacheWarmed(time) => session.warmed_at.push(time),
                NodeContent::Pruned => session.was_pruned = true,
                NodeContent::Reset => {
                    session.hidden += at;
                    session.entries.clear();
                    session.compactions.clear();
                    entries_before.fill(0);
                }
                NodeContent::Edits(_) | NodeContent::Other => {}
            }
        }
        session.is_other_log =
            !self.is_surely_pi && session.entries.iter().any(|it| it.message.str("role") == "assistant");
        session.warn_of_abandoned(abandoned);
        session
    }
}

/// Adds a message as the model is now sent it, if it is sent at all.
fn add_as_sent(mut entry: RecordedMessage, edit: Option<Edit>, session: &mut Session) {
    let stored = &entry.message;
    // The user kept a `!!` command from the model, or oh-my-pi has retried this reply.
    if stored.get("excludeFromContext").is_true() || stored.has("retryRecovery") {
        return;
    }
    let Some(edit) = edit else { return session.entries.push(entry) };
    // pi omits each failed reply that it retries. No request held one, so the recorded usage still fits.
    if stored.str("stopReason") != "error" {
        session.hidden += 1;
        session.was_edited = true;
    }
    let edited = match edit {
        Edit::Omit => return,
        Edit::Message(new) => new,
        Edit::Content(content) => {
            let needs_blocks = content.as_text().is_some() && matches!(stored.str("role"), "assistant" | "toolResult");
            let content = if needs_blocks { vec![object! { "type": "text", "text": content }].into() } else { content };
            Patch::setting(Path::to("content"), content).apply(stored)
        }
    };
    // A tool's `details` are never sent, and often repeat the content that was replaced.
    entry.message = without_fields(edited, &["details"]);
    session.entries.push(entry);
}

/// The usage that pi stores in a reply.
pub fn usage_of(message: &Value) -> Option<RecordedUsage> {
    if message.str("role") != "assistant" {
        return None;
    }
    let usage = message.get("usage");
    let recorded = RecordedUsage {
        input: token_count(usage, "input"),
        cache_read: token_count(usage, "cacheRead"),
        cache_write: token_count(usage, "cacheWrite"),
        cache_write_hour: token_count(usage, "cacheWrite1h"),
        output: token_count(usage, "output"),
    };
    recorded.reported()
}
