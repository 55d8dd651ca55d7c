//! Claude Code only appends to its file. So it hides a line, or replaces a result, with a later record that names it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::value::{Patch, Path, Value};

#[derive(Default)]
pub struct Hidden {
    /// The `uuid` of each line that is no longer sent.
    lines: FxHashSet<Rc<str>>,
    /// What is sent in place of the result of each call.
    results: FxHashMap<Rc<str>, Value>,
}

impl Hidden {
    pub fn add(&mut self, record: &Value) {
        let retracted = record.first_of(&["retractedMessageUuids", "retracted_message_uuids"]).elements();
        let snipped = record.get("snipMetadata").get("removedUuids").elements();
        self.lines.extend(retracted.iter().chain(snipped).filter_map(Value::as_str).map(Rc::from));
        if record.str("type") == "content-replacement" {
            for entry in record.get("replacements").elements().iter().filter(|entry| entry.has("toolUseId")) {
                self.results.insert(entry.str("toolUseId").into(), entry.str("replacement").into());
            }
        }
    }

    pub fn omits(&self, record: &Value) -> bool {
        self.lines.contains(record.str("uuid"))
    }

    /// Puts the host's replacements into a record, and says how many there were.
    pub fn replace_results(&self, record: &mut Value) -> usize {
        let blocks = Path::to("message").key("content");
        let replacement = |(index, block): (usize, &Value)| {
            Some((blocks.index(index).key("content"), self.results.get(block.str("tool_use_id"))?.clone()))
        };
        let changes: Vec<_> = blocks.follow(record).elements().iter().enumerate().filter_map(replacement).collect();
        let count = changes.len();
        if count > 0 {
            *record = Patch::new(changes, Vec::new()).apply(record);
        }
        count
    }
}
