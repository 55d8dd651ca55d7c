//! What came of a call, in a line: a short result whole, the first real error, a test summary, or the ids in it.

use super::log::{Log, is_test_log};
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
pub const ERROR_BYTES: usize = 220;
pub const EXCERPT_BYTES: usize = 120;
pub const LAST_LINE_BYTES: usize = 80;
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
    pub is_running: bool,
    /// On one line, and harmless. It is empty if the result says nothing that the call does not.
    pub text: String,
    /// The host's markers around the result, which must stand around `text` too.
    pub fence: Fence,
}

/// `own` is the caller's line. It takes the place of ours, but cannot hide a failure or show a file of secrets.
/// `previous` is the result before this one, which for a browser is the page as it was before the action.
pub fn outcome_of(result: &Part, call: &Tool, own: Option<&str>, previous: Option<&Part>) -> CallOutcome {
    let Unwrapped { body, exit_code, running_as, stopped } = results::unwrap(&result.text);
    let fenced = Some(&*body).filter(|body| body.len() > WHOLE_BYTES).and_then(Fence::take_from);
    let (body, kind) = (fenced.as_ref().map_or(&*body, |(_, bare)| bare).trim(), call.meaning.kind);
    let only_looks = call.meaning.only_looks();
    // A search that finds nothing exits with 1.
    if only_looks && kind == ToolKind::Shell && exit_code == Some(1) && matches!(body, "" | "(no output)") {
        return CallOutcome { failed: false, text: own.unwrap_or("nothing found").into(), ..CallOutcome::default() };
    }
    let json = if only_looks { None } else { as_json(body) };
    let is_command = kind == ToolKind::Shell || exit_code.is_some() || (kind == ToolKind::Other && is_test_log(body));
    let log = (is_command && !only_looks && json.is_none()).then(|| Log::read(body));
    let stopped = stopped.filter(|_| result.tool.failed || (!only_looks && kind != ToolKind::Report));
    let failed = result.tool.failed
        || stopped.is_some()
        || exit_code.is_some_and(|code| code != 0)
        || json.as_ref().is_some_and(reports_error)
        || log.as_ref().is_some_and(|log| log.has_failed_tests);

    let changes_state = matches!(kind, ToolKind::Write | ToolKind::Edit | ToolKind::Plan);
    let mut text = if own.is_none() && changes_state && !failed && results::confirms_success(&result.text) {
        String::new()
    } else if !failed && !body.is_empty() && (shows_secret_file(call) || is_bare_secret(body, call)) {
        secrets::MASK.into()
    } else if let Some(own) = own {
        own.into()
    } else if let Some(refusal) = Refusal::in_result(body).filter(|refusal| !refusal.reason.is_empty()) {
        format!("{} … {}", refusal.opening(), one_line(refusal.reason, WHOLE_BYTES))
    } else if let Some(cause) = stopped.or(killed_by(exit_code)) {
        // What it printed until then is no verdict.
        one_line(&cause, EXCERPT_BYTES)
    } else if body.len() <= WHOLE_BYTES {
        one_line(&body.lines().filter(|line| !results::is_noise(line)).collect::<Vec<_>>().join(" "), WHOLE_BYTES)
    } else if let Some(json) = &json {
        summary_of_json(json, if kind == ToolKind::Shell { EXCERPT_BYTES } else { WHOLE_BYTES })
    } else if only_looks && !failed {
        String::new()
    } else if let Some(log) = &log {
        // Without an exit code, a poll may have caught its process in the middle.
        let has_ended = running_as.is_none() && (exit_code.is_some() || call.polled_process().is_none());
        log.summary(failed, has_ended && !call.meaning.script.ends_with_look)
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
    CallOutcome {
        failed,
        is_running: running_as.is_some(),
        text: text.trim().into(),
        fence: fenced.map(|(fence, _)| fence).unwrap_or_default(),
    }
}

/// `timeout` exits with 124, and a shell with 128 and the number of the signal that killed its command.
fn killed_by(exit_code: Option<i32>) -> Option<String> {
    exit_code.filter(|code| matches!(code, 124 | 130 | 137 | 143)).map(|code| format!("stopped, with exit code {code}"))
}

fn reports_error(json: &Value) -> bool {
    match json.get("error") {
        Value::String(text) => !text.is_empty(),
        Value::Number(code) => *code != 0.0,
        Value::Null => matches!(json.first_of(&["ok", "success"]), Value::Bool(false)) || json.get("isError").is_true(),
        error => error.is_true() || !error.entries().is_empty() || !error.elements().is_empty(),
    }
}

fn as_json(body: &str) -> Option<Value> {
    let may_be_json = body.starts_with(['{', '[']) && body.len() <= SEARCHED_BYTES;
    may_be_json.then(|| Value::from_json(body).ok()).flatten()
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
                let from = fields.len();
                collect_fields(key, first, depth, fields);
                // Unmarked, they would seem to hold for the whole list.
                for (_, text) in fields[from..].iter_mut().filter(|_| elements.len() > 1) {
                    *text += " (first entry)";
                }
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
