//! Takes off what a host puts around a command's output, and reads how the command ended.

use std::borrow::Cow;

use crate::value::Value;

/// The lines that Codex puts before `Output:`.
const HEADER_OPENINGS: [&str; 8] = [
    "Chunk ID:",
    "Wall time",
    "Process ",
    "Script ",
    "Exit code:",
    "Original token count:",
    "Total output lines:",
    "Command:",
];
const EXIT_CODE_OPENINGS: [&str; 4] =
    ["Process exited with code ", "Exit code: ", "Exit code ", "Command exited with code "];
const RUNNING_OPENINGS: [&str; 2] = ["Process running with ", "Script running with "];
const EXIT_CODE_KEYS: [&str; 4] = ["exit_code", "exitCode", "returncode", "return_code"];
/// A line that tells of a command's being stopped opens with one of the first, and has one of the second in it.
const STOP_SUBJECTS: [&str; 9] =
    ["command ", "process ", "script ", "shell tool ", "bash tool ", "execution ", "user ", "killed", "terminated"];
const STOP_WORDS: [&str; 5] = ["timed out", "killed", "terminated", "aborted", "interrupted"];
const LONGEST_STOP_BYTES: usize = 400;
/// Such a line stands among so many at either end.
const END_LINES: usize = 3;

/// A result without its host's wrapping.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Unwrapped<'a> {
    pub body: Cow<'a, str>,
    pub exit_code: Option<i32>,
    /// What later calls know a process by, if it is still running.
    pub running_as: Option<&'a str>,
    /// The line that says that it did not run to its end.
    pub stopped: Option<String>,
}

pub fn unwrap(text: &str) -> Unwrapped<'_> {
    let mut result = without_header(text);
    result.stopped = stop_line(text);
    if let Some((output, exit_code)) = output_in_json(&result.body) {
        result.stopped = result.stopped.or(stop_line(&output));
        (result.body, result.exit_code) = (output.into(), exit_code.or(result.exit_code));
    }
    result
}

fn without_header(text: &str) -> Unwrapped<'_> {
    let (mut body, mut rest, mut exit_code, mut running_as) = (text, text, None, None);
    while let Some((line, after)) = rest.split_once('\n').or((!rest.is_empty()).then_some((rest, ""))) {
        let is_header = HEADER_OPENINGS.iter().any(|opening| line.starts_with(opening));
        if line == "Output:" || (!is_header && exit_code_in(line).is_some()) {
            body = after;
        }
        exit_code = exit_code.or(exit_code_in(line)).or((line == "Script failed").then_some(1));
        running_as = running_as.or(RUNNING_OPENINGS.iter().find_map(|opening| line.strip_prefix(opening)));
        if !is_header {
            break;
        }
        rest = after;
    }
    // pi puts the exit code last.
    if let Some((before, last_line)) = body.trim_end().rsplit_once('\n')
        && let (None, Some(code)) = (exit_code, exit_code_in(last_line))
    {
        (body, exit_code) = (before, Some(code));
    }
    // Codex says so when it has cut the output short.
    if body.starts_with("Total output lines:") {
        body = body.split_once('\n').map_or("", |(_, rest)| rest);
    }
    let tagged = body.strip_prefix("<tool_use_error>").and_then(|body| body.strip_suffix("</tool_use_error>"));
    Unwrapped { body: tagged.unwrap_or(body).into(), exit_code, running_as, stopped: None }
}

/// The text without the numbers that a read tool puts before its lines, if it opens with lines that are numbered so.
pub fn without_line_numbers(text: &str) -> Option<String> {
    let (mut plain, mut next, mut rest) = (String::new(), None, text);
    for line in text.split_inclusive('\n') {
        let numbered = line.split_once(['→', '\t']).and_then(|(it, text)| Some((it.trim().parse::<u32>().ok()?, text)));
        let Some((number, text)) = numbered.filter(|&(number, _)| next.is_none_or(|next| next == number)) else {
            break;
        };
        plain += text;
        (next, rest) = (number.checked_add(1), &rest[line.len()..]);
    }
    (rest.len() < text.len() / 2).then(|| plain + rest)
}

fn exit_code_in(line: &str) -> Option<i32> {
    EXIT_CODE_OPENINGS.iter().find_map(|opening| line.strip_prefix(opening)?.trim().parse().ok())
}

/// Older Codex, and many tools of users' own, give an object with the output and the exit code in it.
fn output_in_json(text: &str) -> Option<(String, Option<i32>)> {
    let text = text.trim_start();
    if !text.starts_with('{') || !EXIT_CODE_KEYS.iter().any(|key| text.contains(key)) {
        return None;
    }
    let json = Value::from_json(text).ok()?;
    let streams: Vec<&str> = ["output", "stdout", "stderr"].iter().filter_map(|key| json.get(key).as_str()).collect();
    let exit_code = [&json, json.get("metadata")].iter().find_map(|owner| owner.first_of(&EXIT_CODE_KEYS).as_number());
    (!streams.is_empty()).then(|| (streams.join("\n"), exit_code.map(|code| code as i32)))
}

fn stop_line(text: &str) -> Option<String> {
    let tells_of_stop = |line: &&str| {
        let line = line.trim_start_matches(['[', '(']).trim_start_matches("Error: ").to_ascii_lowercase();
        STOP_SUBJECTS.iter().any(|it| line.starts_with(it)) && STOP_WORDS.iter().any(|word| line.contains(word))
    };
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let ends = lines().take(END_LINES).chain(lines().rev().take(END_LINES));
    ends.filter(|line| line.len() <= LONGEST_STOP_BYTES).find(tells_of_stop).map(String::from)
}
