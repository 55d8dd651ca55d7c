//! What a tool does, as far as its name and its arguments show.

use crate::value::Value;

/// The arguments that name a call's file.
const PATH_ARGUMENTS: [&str; 7] = ["path", "file_path", "filePath", "file", "filename", "notebook_path", "target_file"];
/// The arguments that say what a call is about.
const SUBJECT_ARGUMENTS: [&str; 7] = ["command", "cmd", "pattern", "query", "url", "description", "id"];
/// With one of these arguments, a write may add to the file rather than replace it.
const APPEND_ARGUMENTS: [&str; 2] = ["mode", "append"];

/// Tool names, in lower case and with nothing but their letters.
const KINDS: [(ToolKind, &[&str]); 4] = [
    (ToolKind::Read, &["read", "readfile", "view", "viewfile"]),
    (ToolKind::Write, &["write", "writefile", "createfile", "writetofile"]),
    (ToolKind::Edit, &["edit", "editfile", "multiedit", "strreplace", "replace", "replaceinfile"]),
    (ToolKind::Plan, &["plan", "updateplan", "writeplan", "setplan", "exitplanmode"]),
];
/// A name with "todo" in it sets the to-do list, unless it also holds one of these.
const NOT_SETTING_TODOS: [&str; 5] = ["read", "get", "search", "listtodo", "todoist"];

/// What a tool does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum ToolKind {
    Read,
    /// Replaces a whole file.
    Write,
    Edit,
    /// Sets the to-do list or the plan.
    Plan,
    /// Nothing is assumed of it.
    #[default]
    Other,
}

pub fn kind_of(name: &str, arguments: &Value) -> ToolKind {
    let name: String = name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    let listed = KINDS.iter().find(|(_, names)| names.contains(&name.as_str())).map(|&(kind, _)| kind);
    let sets_todos = name.contains("todo") && !NOT_SETTING_TODOS.iter().any(|word| name.contains(word));
    match listed {
        Some(ToolKind::Plan) => ToolKind::Plan,
        Some(on_a_file) if path_in(arguments).is_some() => on_a_file,
        _ if sets_todos => ToolKind::Plan,
        _ => ToolKind::Other,
    }
}

/// The file that a call names.
pub fn path_in(arguments: &Value) -> Option<&str> {
    PATH_ARGUMENTS.iter().find_map(|key| arguments.get(key).as_str())
}

/// The texts that say what a call was aimed at: its command or pattern and its file, or else all its strings.
pub fn targets_in(arguments: &Value) -> Vec<&str> {
    let (subject, path) = (arguments.first_of(&SUBJECT_ARGUMENTS), path_in(arguments));
    let mut targets = Vec::new();
    let described_by = if subject.is_null() && path.is_none() { arguments } else { subject };
    described_by.each_string(&mut |text| targets.push(&**text));
    targets.extend(path);
    match targets.first() {
        Some(patch) if patch.starts_with("*** Begin Patch") => patch.lines().filter_map(patched_file).collect(),
        _ => targets,
    }
}

/// The file in a line such as `*** Update File: src/a.ts`.
fn patched_file(line: &str) -> Option<&str> {
    let (_, path) = line.strip_prefix("*** ")?.split_once("File: ")?;
    Some(path)
}

/// Whether a write left the file with just its new content. Some formats have no flag for a failure.
pub fn replaced_the_file(arguments: &Value, result: &str) -> bool {
    let mut opening = result.as_bytes().windows(5).take(40);
    let has_failed = opening.any(|word| word.eq_ignore_ascii_case(b"error"));
    !has_failed && !APPEND_ARGUMENTS.iter().any(|key| arguments.has(key))
}

/// Calls `visit` on each line that an edit quotes from its file.
///
/// Edit tools call the text to replace `old_string`, `oldText` and the like. A patch has it as its old side.
pub fn each_quoted_line<'a>(arguments: &'a Value, visit: &mut dyn FnMut(&'a str)) {
    visit_quoted_lines(arguments, false, visit);
}

fn visit_quoted_lines<'a>(value: &'a Value, is_old_text: bool, visit: &mut dyn FnMut(&'a str)) {
    match value {
        Value::String(text) if is_old_text => text.lines().for_each(visit),
        Value::String(text) if text.contains("*** Update File") => {
            text.lines().filter_map(|line| line.strip_prefix('-')).for_each(visit);
        }
        Value::Array(elements) => {
            for element in elements {
                visit_quoted_lines(element, is_old_text, visit);
            }
        }
        Value::Object(entries) => {
            for (key, field) in entries {
                visit_quoted_lines(field, key.starts_with("old"), visit);
            }
        }
        _ => {}
    }
}
