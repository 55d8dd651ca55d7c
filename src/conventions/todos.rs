//! To-do lists that a model builds one call at a time, as with Claude Code's `TaskCreate` and `TaskUpdate`.

use crate::value::Value;

const SUBJECTS: [&str; 5] = ["subject", "text", "title", "content", "task"];
const IDS: [&str; 3] = ["taskId", "task_id", "id"];
const CLOSING_WORDS: [&str; 9] =
    ["completed", "complete", "done", "deleted", "delete", "remove", "cancelled", "canceled", "toggle"];

#[derive(Debug, PartialEq, Eq)]
pub enum TodoChange<'a> {
    Add {
        id: String,
        subject: &'a str,
    },
    Close {
        id: String,
    },
    Clear,
    /// It lists the items, or changes one that stays open.
    None,
}

/// `None` for a call that sets the whole list, or proposes a plan.
pub fn change_in<'a>(arguments: &'a Value, result: &str) -> Option<TodoChange<'a>> {
    let (id, subject) = (arguments.first_of(&IDS), arguments.first_of(&SUBJECTS).as_str());
    let action = arguments.first_of(&["status", "action"]).as_str().unwrap_or("");
    if !id.is_null() && !matches!(action, "add" | "create") {
        let id = id.as_str().map_or_else(|| id.to_json(), String::from);
        return Some(if CLOSING_WORDS.contains(&action) { TodoChange::Close { id } } else { TodoChange::None });
    }
    match (action, subject) {
        ("clear", _) => Some(TodoChange::Clear),
        ("list", _) => Some(TodoChange::None),
        (_, Some(subject)) if !subject.contains('\n') && !arguments.entries().iter().any(|(_, it)| it.is_array()) => {
            // As in "Task #3 created".
            let id = result.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?;
            Some(TodoChange::Add { id: id.into(), subject })
        }
        _ => None,
    }
}
