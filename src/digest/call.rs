//! How a call is named: its tool, and the part of its arguments that tells it from its neighbours.

use super::quote::Source;
use crate::conventions::{Lines, ToolKind, arguments, shell};
use crate::text::{cut_before, masked_start, one_line, secrets};
use crate::transcript::{Document, Part, Tool};
use crate::value::Value;

const NAME_BYTES: usize = 64;
const COMMAND_BYTES: usize = 110;
const ARGUMENTS_BYTES: usize = 200;
const VALUE_BYTES: usize = 90;
const PATH_BYTES: usize = 52;
/// Half a URL is of no use, so one stays whole unless it is longer than this.
const URL_BYTES: usize = 400;
/// No line could show more values than this.
const MOST_VALUES: usize = 40;

pub fn describe_call(call: &Part) -> String {
    format!("{} {}", name_of(&call.tool), target_of(&call.tool, None)).trim_end().into()
}

pub fn describe_attachment(part: &Part) -> String {
    let Some((media, _)) = part.media.first() else {
        return format!("text {}", one_line(&part.title, NAME_BYTES).replace(']', ")")).trim_end().into();
    };
    media.describe()
}

pub fn name_of(tool: &Tool) -> String {
    if tool.name.is_empty() { "tool".into() } else { one_line(&tool.name, NAME_BYTES) }
}

/// What a call was aimed at. `previous` is the call of the same tool before it.
pub fn target_of(tool: &Tool, previous: Option<&Tool>) -> String {
    let given = tool.plain_arguments();
    let files = arguments::files_in(given);
    let command = if files.is_empty() { shell::command_in(given) } else { String::new() };
    let deeds = &tool.meaning.script.deeds;
    match tool.meaning.kind {
        // The deed of a long command can stand past the end of its line.
        ToolKind::Shell if command.len() > COMMAND_BYTES && !deeds.is_empty() => {
            let opens_with_deed = command.split(' ').take(2).eq(deeds.split(' ').take(2));
            format!("{}{}", if opens_with_deed { "" } else { "… " }, shortened(deeds, COMMAND_BYTES))
        }
        ToolKind::Shell | ToolKind::Read | ToolKind::Rules if !command.is_empty() => {
            shortened(&without_cd(&command).trim().replace('\n', " ; "), COMMAND_BYTES)
        }
        ToolKind::Read | ToolKind::Rules if !files.is_empty() => format!("{}{}", path_end(files[0]), range_in(given)),
        ToolKind::Write | ToolKind::Edit if !files.is_empty() => one_line(
            &files.iter().take(MOST_VALUES).map(|file| path_end(file)).collect::<Vec<_>>().join(" "),
            ARGUMENTS_BYTES,
        ),
        ToolKind::Report if given.has("description") => shortened(given.str("description"), VALUE_BYTES),
        // An older to-do list is of little use, and the newest stands whole elsewhere.
        ToolKind::Plan => String::new(),
        _ => listed_arguments(given, previous.map(Tool::plain_arguments)),
    }
}

/// Leaves out a `cd` to an absolute path, which an agent tends to repeat before every command.
fn without_cd(command: &str) -> &str {
    match command.strip_prefix("cd /").and_then(|rest| rest.split_once(" && ")) {
        Some((folder, rest)) if !folder.contains(' ') => rest,
        _ => command,
    }
}

/// What tells a document from others: its resolved path and its lines, or else the call that gave it.
pub fn source_of_document(call: &Part, document: Option<&Document>) -> Source {
    let name = match document.and_then(|document| document.path.as_ref()) {
        Some(path) => one_line(path, URL_BYTES),
        // Two calls that read the same can be made in different folders.
        None => one_line(&format!("{} {}", describe_call(call), call.tool.meaning.script.folder), URL_BYTES),
    };
    Source { lines: document.map_or(Lines::ALL, |document| document.lines), ..Source::named(&name) }
}

/// The end of a long path, which is the part that tells it from others.
pub fn path_end(path: &str) -> String {
    let mut separators = path.match_indices(['/', '\\']).map(|(at, _)| at);
    let start = separators.clone().find(|at| path.len() - at <= PATH_BYTES).or(separators.next_back());
    match start {
        Some(start) if path.len() > PATH_BYTES + 8 && start > 0 => one_line(&format!("…{}", &path[start..]), URL_BYTES),
        _ => one_line(path, URL_BYTES),
    }
}

/// Such as ` offset=120 limit=60`.
fn range_in(given: &Value) -> String {
    let ranges = arguments::RANGES.iter().filter(|key| given.has(key));
    ranges.map(|key| format!(" {key}={}", one_line(&given.get(key).to_json(), 24))).collect()
}

/// The text on one line, with its paths cut to their ends. URLs stay whole, and do not count against `bytes`.
pub fn shortened(text: &str, mut bytes: usize) -> String {
    let mut line = String::new();
    let mut urls = 0;
    for word in masked_start(text, bytes + 3 * URL_BYTES).split_whitespace() {
        line.push_str(if line.is_empty() { "" } else { " " });
        if word.contains("://") && word.len() <= URL_BYTES && urls < 2 {
            line.push_str(word);
            bytes += word.len();
            urls += 1;
        } else if word.starts_with(['/', '~']) || word.contains(":\\") {
            // Two paths can differ only in their start, as when a file is copied to another checkout.
            let end = path_end(word);
            let is_ambiguous = end.starts_with('…') && line.contains(&end);
            bytes += if is_ambiguous { word.len().min(URL_BYTES) } else { 0 };
            line.push_str(if is_ambiguous { &word[..cut_before(word, URL_BYTES)] } else { &end });
        } else {
            line.push_str(&word[..cut_before(word, bytes + URL_BYTES)]);
        }
        if line.len() > bytes {
            break;
        }
    }
    one_line(&line, bytes)
}

/// `order=A1001 amount=129.9`. If they do not all fit, those that differ from the previous call's come first.
fn listed_arguments(given: &Value, previous: Option<&Value>) -> String {
    let mut values = labelled_values(given);
    let length = |values: &[String]| {
        values.iter().map(|value| if value.contains("://") { 0 } else { value.len() + 1 }).sum::<usize>()
    };
    if let Some(previous) = previous.filter(|_| length(&values) > ARGUMENTS_BYTES) {
        let before = labelled_values(previous);
        let (same, different): (Vec<_>, Vec<_>) = values.into_iter().partition(|value| before.contains(value));
        values = [different, same].concat();
    }
    let fitting =
        (1..=values.len()).take_while(|&count| count == 1 || length(&values[..count]) <= ARGUMENTS_BYTES).count();
    let ellipsis = if fitting < values.len() { " …" } else { "" };
    format!("{}{ellipsis}", values[..fitting].join(" "))
}

fn labelled_values(given: &Value) -> Vec<String> {
    let mut values = Vec::new();
    collect_values("", given, &mut values);
    // One text alone needs no label.
    if let [(key, only)] = given.entries()
        && let Some(text) = only.as_str().filter(|_| !secrets::is_secret_label(key))
    {
        return vec![shortened(text, ARGUMENTS_BYTES)];
    }
    values
}

fn collect_values(key: &str, value: &Value, values: &mut Vec<String>) {
    if values.len() >= MOST_VALUES || arguments::INCIDENTAL.contains(&key) {
        return;
    }
    let text = match value {
        Value::Object(entries) => return entries.iter().for_each(|(key, field)| collect_values(key, field, values)),
        Value::Array(elements) => return elements.iter().for_each(|element| collect_values(key, element, values)),
        Value::String(_) | Value::Number(_) if secrets::is_secret_label(key) => secrets::MASK.into(),
        Value::String(text) => shortened(text, VALUE_BYTES),
        Value::Number(_) | Value::Raw(_) | Value::Bool(_) => value.to_json(),
        _ => return,
    };
    if !text.is_empty() {
        values.push(if key.is_empty() { text } else { format!("{}={text}", one_line(key, NAME_BYTES)) });
    }
}
