//! What a call's arguments mean, going by their names.

use std::rc::Rc;

use super::Lines;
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
const SKILL_NAMES: [&str; 6] = ["skill", "name", "skill_name", "skillName", "id", "command"];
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

/// The lines that a read tool's call chooses.
pub fn lines_in(arguments: &Value) -> Lines {
    // -1 stands for the end.
    let line = |value: &Value| value.as_number().or_else(|| value.as_str()?.parse().ok()).filter(|&it| it >= 0.0);
    let line = |value: &Value| line(value).map(|number| number as u32);
    let may_choose_lines = |(key, value): &(Rc<str>, Value)| {
        let is_known = RANGES.contains(&&**key) || INCIDENTAL.contains(&&**key) || PATHS.contains(&&**key);
        let has_digit = value.as_str().is_some_and(|text| text.starts_with(|c: char| c.is_ascii_digit()));
        !is_known && (value.as_number().is_some() || value.is_array() || value.is_object() || has_digit)
    };
    if arguments.entries().iter().any(may_choose_lines) {
        return Lines::Unknown;
    }
    if let [first, last] = arguments.get("view_range").elements() {
        return Lines::between(line(first).unwrap_or(1), line(last));
    }
    let first = line(arguments.first_of(&["offset", "start_line", "startLine"])).unwrap_or(1).max(1);
    let by_count = line(arguments.get("limit")).map(|count| count.saturating_add(first - 1));
    Lines::between(first, line(arguments.first_of(&["end_line", "endLine"])).or(by_count))
}

/// Whether the arguments are those of a host's skill tool: a skill's name, and at most what to pass to it.
pub fn names_only_a_skill(arguments: &Value) -> bool {
    let is_expected =
        |(key, _): &(Rc<str>, Value)| SKILL_NAMES.contains(&&**key) || matches!(&**key, "args" | "arguments");
    arguments.first_of(&SKILL_NAMES).as_str().is_some() && arguments.entries().iter().all(is_expected)
}

/// Whether a question comes with answers to choose from, as only one for a person does.
pub fn offers_choices(arguments: &Value) -> bool {
    let has_choices = |question: &Value| question.first_of(&["options", "choices"]).is_array();
    has_choices(arguments) || arguments.get("questions").elements().iter().any(has_choices)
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
