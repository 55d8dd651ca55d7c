//! What came of a call, in a line: a short result whole, the first real error, a test summary, or the ids in it.

use super::page::summary_of_page;
use super::secrets::{is_bare_secret, shows_secret_file};
use crate::conventions::ToolKind;
use crate::conventions::refusals::Refusal;
use crate::conventions::results::{self, Unwrapped};
use crate::text::{Fence, cut_before, one_line, secrets};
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
pub const SEARCHED_BYTES: usize = 64_000;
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
pub struct CallOutcome {
    pub failed: bool,
    /// On one line, and harmless. It is empty if the result says nothing that the call does not.
    pub text: String,
    /// The host's markers around the result, which must stand around `text` too.
    pub fence: Fence,
}

/// `previous` is the result before this one, which for a browser is the page as it was before the action.
pub fn outcome_of(result: &Part, call: &Tool, previous: Option<&Part>) -> CallOutcome {
    let Unwrapped { body, exit_code, running_as } = results::unwrap(&result.text);
    let fenced = Some(body).filter(|body| body.len() > WHOLE_BYTES).and_then(Fence::take_from);
    let (body, kind) = (fenced.as_ref().map_or(body, |(_, bare)| bare).trim(), call.meaning.kind);
    let only_looks = call.meaning.only_looks();
    let json = if only_looks { None } else { as_json(body) };
    // A search that finds nothing exits with 1.
    if only_looks && kind == ToolKind::Shell && exit_code == Some(1) && matches!(body, "" | "(no output)") {
        return CallOutcome { failed: false, text: "nothing found".into(), ..CallOutcome::default() };
    }
    let failed =
        result.tool.failed || exit_code.is_some_and(|code| code != 0) || json.as_ref().is_some_and(reports_error);

    let changes_state = matches!(kind, ToolKind::Write | ToolKind::Edit | ToolKind::Plan);
    let mut text = if changes_state && !failed && results::confirms_success(body) {
        String::new()
    } else if !failed && !body.is_empty() && (shows_secret_file(call) || is_bare_secret(body, call)) {
        secrets::MASK.into()
    } else if let Some(refusal) = Refusal::in_result(body).filter(|refusal| !refusal.reason.is_empty()) {
        format!("{} … {}", refusal.opening(), one_line(refusal.reason, WHOLE_BYTES))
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
        summary_of_page(&body[..cut_before(body, SEARCHED_BYTES)], previous.map_or("", |previous| &previous.text))
    };
    if let Some(process) = running_as {
        text = format!("still running as {} {text}", one_line(process, 40));
    }
    if !result.media.is_empty() {
        text = format!("{text} [{} attached]", result.media.len());
    }
    CallOutcome { failed, text: text.trim().into(), fence: fenced.map(|(fence, _)| fence).unwrap_or_default() }
}

fn reports_error(json: &Value) -> bool {
    match json.get("error") {
        Value::String(text) => !text.is_empty(),
        Value::Number(code) => *code != 0.0,
        error => error.is_true() || !error.entries().is_empty() || !error.elements().is_empty(),
    }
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
pub fn lines_of(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric) && !results::is_noise(line))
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

fn is_commit(word: &str) -> bool {
    (7..=40).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The plain fields of a JSON result, the most telling first. A list is told by its length and its first entry.
fn summary_of_json(json: &Value, bytes: usize) -> String {
    let mut fields = Vec::new();
    collect_fields("", json, 0, &mut fields);
    let is_telling = |key: &str| TELLING_KEYS.iter().any(|telling| key.to_ascii_lowercase().ends_with(telling));
    let (telling, others): (Vec<_>, Vec<_>) = fields.into_iter().partition(|(key, _)| is_telling(key));
    // The start of a long text says little for its room, so it is shown only where there is little else.
    let (long, short): (Vec<_>, Vec<_>) = others.into_iter().partition(|(_, text)| text.len() > LAST_LINE_BYTES);
    let listed: Vec<String> = telling
        .iter()
        .chain(&short)
        .chain(long.iter().filter(|_| telling.len() + short.len() < 3))
        .map(|(key, text)| format!("{key}: {text}"))
        .collect();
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
        Value::String(_) | Value::Number(_) if secrets::is_secret_label(key) => {}
        // Without its key, a random id would be taken for a secret.
        Value::String(id) if secrets::is_id_label(key) && id.len() <= EXCERPT_BYTES => {
            fields.push((key, id.to_string()))
        }
        Value::String(text) if text.contains("://") => fields.push((key, one_line(text, ERROR_BYTES))),
        Value::String(text) if !text.is_empty() => fields.push((key, one_line(text, EXCERPT_BYTES))),
        Value::Number(_) | Value::Raw(_) | Value::Bool(_) => fields.push((key, value.to_json())),
        _ => {}
    }
}
