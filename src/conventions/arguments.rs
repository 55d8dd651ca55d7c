//! What a call's arguments mean, going by their names.

use crate::value::{Text, Value};

/// The arguments that name a call's file.
const PATHS: [&str; 10] = [
    "path",
    "file_path",
    "filePath",
    "filepath",
    "file",
    "filename",
    "fileName",
    "notebook_path",
    "target_file",
    "absolute_path",
];
/// With one of these, a write may add to the file rather than replace it.
const APPENDING: [&str; 2] = ["mode", "append"];
/// The arguments that hold what a write puts in the file.
const CONTENTS: [&str; 4] = ["content", "contents", "file_text", "text"];
/// The arguments with which a read chooses some lines of its file.
pub const RANGES: [&str; 7] = ["offset", "limit", "view_range", "start_line", "end_line", "startLine", "endLine"];
/// These set how a call runs, and say nothing of what it was for.
pub const INCIDENTAL: [&str; 9] = [
    "timeout",
    "timeout_ms",
    "yield_time_ms",
    "max_output_tokens",
    "workdir",
    "login",
    "tty",
    "activeForm",
    "output_mode",
];
/// A text in a plan tool's arguments that is this long is a plan of its own, not an entry in a to-do list.
const SHORTEST_PLAN_BYTES: usize = 300;

/// The files that a call names: its one path, or every file in its patch.
pub fn files_in(arguments: &Value) -> Vec<&str> {
    if let Some(path) = PATHS.iter().find_map(|key| arguments.get(key).as_str()) {
        return vec![path];
    }
    let mut files = Vec::new();
    arguments.each_string(&mut |text| {
        if text.trim_start().starts_with("*** Begin Patch") {
            files.extend(text.lines().filter_map(patched_file));
        }
    });
    files
}

/// The file in a line such as `*** Update File: src/a.ts`.
fn patched_file(line: &str) -> Option<&str> {
    let (_, path) = line.strip_prefix("*** ")?.split_once("File: ")?;
    Some(path)
}

pub fn may_append(arguments: &Value) -> bool {
    APPENDING.iter().any(|key| arguments.has(key))
}

/// What a write puts in its file.
pub fn written_text(arguments: &Value) -> Option<&Text> {
    arguments.first_of(&CONTENTS).as_text()
}

/// The plan that a plan tool's call proposes, if it is one in prose rather than a to-do list.
pub fn proposed_plan(arguments: &Value) -> Option<&Text> {
    let is_list = arguments.entries().iter().any(|(key, field)| field.is_array() && &**key != "allowedPrompts");
    let texts = arguments.entries().iter().filter_map(|(_, field)| field.as_text());
    let longest = texts.max_by_key(|text| text.len()).filter(|text| !is_list && text.len() >= SHORTEST_PLAN_BYTES);
    arguments.get("plan").as_text().or(longest)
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
