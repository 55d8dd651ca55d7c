//! What came of a call, in a line: a short result whole, the first real error, a test summary, or the ids in it.

use crate::conventions::results::{self, Unwrapped};
use crate::conventions::{ToolKind, shell};
use crate::text::{cut_before, one_line};
use crate::transcript::{Part, Tool};
use crate::value::Value;

/// A result up to this long stands whole.
const WHOLE_BYTES: usize = 300;
const ERROR_BYTES: usize = 220;
const EXCERPT_BYTES: usize = 120;
const LAST_LINE_BYTES: usize = 80;
/// A summary or a result's id stands among a command's last lines.
const LAST_LINES: usize = 12;
/// Only this much of a result is searched, so that a huge one costs no more than a large one.
const SEARCHED_BYTES: usize = 64_000;
const MOST_REFERENCES: usize = 3;
/// The fields of a JSON result that say most about what happened. A key counts if it ends with one of these.
const TELLING_KEYS: [&str; 14] = [
    "error",
    "status",
    "state",
    "success",
    "message",
    "reason",
    "id",
    "reference",
    "code",
    "number",
    "url",
    "total",
    "price",
    "amount",
];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub failed: bool,
    /// On one line, and harmless. It is empty if the result says nothing that the call does not.
    pub text: String,
}

pub fn outcome_of(result: &Part, call: &Tool) -> Outcome {
    let Unwrapped { body, exit_code, running_as } = results::unwrap(&result.text);
    let (body, kind) = (body.trim(), call.meaning.kind);
    let only_looks = matches!(kind, ToolKind::Read | ToolKind::Search | ToolKind::Rules)
        || (kind == ToolKind::Shell && shell::only_looks(&shell::command_in(&call.arguments)));
    let json = if only_looks { None } else { as_json(body) };
    let reports_error = json.as_ref().is_some_and(|json| {
        !matches!(json.get("error"), Value::Null | Value::Bool(false)) && json.get("error").as_str() != Some("")
    });
    let failed = result.tool.failed || exit_code.is_some_and(|code| code != 0) || reports_error;

    let changes_state = matches!(kind, ToolKind::Write | ToolKind::Edit | ToolKind::Plan);
    let mut text = if changes_state && !failed && results::confirms_success(body) {
        String::new()
    } else if body.len() <= WHOLE_BYTES {
        one_line(body, WHOLE_BYTES)
    } else if let Some(json) = &json {
        summary_of_json(json, if kind == ToolKind::Shell { EXCERPT_BYTES } else { WHOLE_BYTES })
    } else if only_looks && !failed {
        String::new()
    } else if kind == ToolKind::Shell {
        summary_of_output(body, failed)
    } else if failed || changes_state {
        one_line(body, ERROR_BYTES)
    } else {
        summary_of_page(body)
    };
    if let Some(process) = running_as {
        text = format!("still running as {} {text}", one_line(process, 40));
    }
    if !result.media.is_empty() {
        text = format!("{text} [{} attached]", result.media.len());
    }
    Outcome { failed, text: text.trim().into() }
}

fn as_json(body: &str) -> Option<Value> {
    let may_be_json = body.starts_with(['{', '[']) && body.len() <= SEARCHED_BYTES;
    may_be_json.then(|| Value::from_json(body).ok()).flatten()
}

/// The first error and the test count. With neither, the last line, and the first if it gives a commit.
fn summary_of_output(output: &str, failed: bool) -> String {
    let start = &output[..cut_before(output, SEARCHED_BYTES)];
    let mut from_error = lines_of(start).skip_while(|line| !results::is_error_line(line));
    // The line after an error often gives its cause.
    let error = from_error
        .next()
        .map(|line| format!("{} {}", without_colours(line), without_colours(from_error.next().unwrap_or(""))));
    let last_lines = || lines_of(output).rev().take(LAST_LINES).map(without_colours);
    let tests = last_lines().find(|line| results::is_test_summary(line));

    let mut parts = Vec::new();
    parts.extend(error.map(|error| one_line(&error, ERROR_BYTES)));
    parts.extend(tests.map(|tests| one_line(&tests, EXCERPT_BYTES)));
    if parts.is_empty() {
        let first = lines_of(output).next().map(without_colours).unwrap_or_default();
        let last = last_lines().find(|line| line.contains("://")).or(last_lines().next()).unwrap_or_default();
        if last != first && (failed || first.split(|c: char| !c.is_ascii_alphanumeric()).any(is_commit)) {
            parts.push(one_line(&first, EXCERPT_BYTES));
        }
        parts.push(one_line(&last, if failed || last.contains("://") { ERROR_BYTES } else { LAST_LINE_BYTES }));
    }
    parts.join(" … ")
}

/// The lines that say something.
fn lines_of(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric))
}

/// Leaves out a terminal's colour codes.
fn without_colours(line: &str) -> String {
    let mut pieces = line[..cut_before(line, 4 * ERROR_BYTES)].split("\x1b[");
    let mut plain = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        plain.push_str(piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, text)| text));
    }
    plain
}

/// A page's opening, and the first places where it gives a reference or a price.
fn summary_of_page(page: &str) -> String {
    let opening_end = cut_before(page, EXCERPT_BYTES);
    let rest = &page[opening_end..cut_before(page, SEARCHED_BYTES).max(opening_end)];
    let mut parts = vec![one_line(page, EXCERPT_BYTES).trim_end_matches('…').to_owned()];
    for is_wanted in [is_reference, is_price] {
        for line in lines_of(rest) {
            if parts.len() > MOST_REFERENCES {
                break;
            }
            if let Some(excerpt) = words_around(line, is_wanted).filter(|excerpt| !parts.contains(excerpt)) {
                parts.push(excerpt);
            }
        }
    }
    format!("{} …", parts.join(" … "))
}

/// The first wanted word in a line, with the words before it, which say what it is, and a few after.
fn words_around(line: &str, is_wanted: fn(&str) -> bool) -> Option<String> {
    const BEFORE: usize = 8;
    const AFTER: usize = 3;
    if !line.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let words: Vec<&str> = line.split_whitespace().collect();
    let found = words.iter().position(|word| is_wanted(word))?;
    let excerpt = words[found.saturating_sub(BEFORE)..words.len().min(found + 1 + AFTER)].join(" ");
    Some(one_line(&excerpt, ERROR_BYTES))
}

/// A code such as `XK72PQ` or `INV-20931`: capitals and digits, with both in it.
fn is_reference(word: &str) -> bool {
    word.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').any(|code| {
        let has = |test: fn(&u8) -> bool| code.as_bytes().iter().any(test);
        (6..=24).contains(&code.len())
            && has(u8::is_ascii_digit)
            && has(u8::is_ascii_uppercase)
            && !has(u8::is_ascii_lowercase)
    })
}

fn is_commit(word: &str) -> bool {
    (7..=40).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_price(word: &str) -> bool {
    word.contains(['$', '€', '£', '¥', '₹', '₩', '₽', '₺', '円', '元']) || ["USD", "EUR", "GBP", "CHF"].contains(&word)
}

/// The plain fields of a JSON result, the most telling first. A list is told by its length and its first entry.
fn summary_of_json(json: &Value, bytes: usize) -> String {
    let mut fields = Vec::new();
    collect_fields("", json, 0, &mut fields);
    let is_telling = |key: &str| TELLING_KEYS.iter().any(|telling| key.to_ascii_lowercase().ends_with(telling));
    let (telling, others): (Vec<_>, Vec<_>) = fields.into_iter().partition(|(key, _)| is_telling(key));
    let listed: Vec<String> = telling.iter().chain(&others).map(|(key, text)| format!("{key}: {text}")).collect();
    one_line(&listed.join(", "), bytes)
}

fn collect_fields<'a>(key: &'a str, value: &'a Value, depth: usize, fields: &mut Vec<(&'a str, String)>) {
    const MOST_DEPTH: usize = 3;
    const MOST_FIELDS: usize = 60;
    if depth > MOST_DEPTH || fields.len() >= MOST_FIELDS {
        return;
    }
    match value {
        Value::Object(entries) => {
            // An object's own fields come before those of what it holds.
            let (nested, plain): (Vec<_>, Vec<_>) = entries.iter().partition(|(_, it)| it.is_object() || it.is_array());
            for (key, field) in plain.into_iter().chain(nested) {
                collect_fields(key, field, depth + 1, fields);
            }
        }
        Value::Array(elements) => {
            let key = if key.is_empty() { "list" } else { key };
            if elements.len() != 1 {
                fields.push((key, format!("{} entries", elements.len())));
            }
            if let Some(first) = elements.first() {
                collect_fields(key, first, depth, fields);
            }
        }
        Value::String(text) if text.contains("://") => fields.push((key, one_line(text, ERROR_BYTES))),
        Value::String(text) if !text.is_empty() => fields.push((key, one_line(text, EXCERPT_BYTES))),
        Value::Number(_) | Value::Raw(_) | Value::Bool(_) => fields.push((key, value.to_json())),
        _ => {}
    }
}
