//! What a tool's result says: the wrapping that hosts put around it, and the signs of success and failure.

/// The lines that Codex puts before `Output:`.
const HEADER_OPENINGS: [&str; 7] =
    ["Chunk ID:", "Wall time:", "Process ", "Exit code:", "Original token count:", "Total output lines:", "Command:"];
const EXIT_CODE_OPENINGS: [&str; 4] =
    ["Process exited with code ", "Exit code: ", "Exit code ", "Command exited with code "];
const RUNNING_OPENING: &str = "Process running with ";

/// A result that confirms a write opens with one of these, or says "successfully".
const CONFIRMING_OPENINGS: [&str; 13] = [
    "ok",
    "done",
    "success",
    "wrote",
    "written",
    "saved",
    "created",
    "updated",
    "file written",
    "file saved",
    "file created",
    "file updated",
    "todos have been modified",
];
const CONFIRMING_PHRASES: [&str; 2] = ["successfully", " has been updated"];
/// Words that take a confirmation back.
const DOUBTING_WORDS: [&str; 22] = [
    "no",
    "not",
    "nothing",
    "never",
    "t",
    "cannot",
    "unable",
    "unsuccessfully",
    "but",
    "false",
    "0",
    "error",
    "failed",
    "denied",
    "refused",
    "rejected",
    "blocked",
    "skipped",
    "unchanged",
    "dry",
    "pending",
    "queued",
];
/// Only a result's opening is judged. What follows may quote the file.
const OPENING_BYTES: usize = 300;

/// How compilers, test runners and runtimes open a line that reports a fault.
const ERROR_OPENINGS: [&str; 15] = [
    "--- FAIL", "FAIL ", "FAIL:", "FAILED", "not ok ", "✗", "✖", "×", "error", "ERROR", "Error", "fatal:", "panic:",
    "E   ", "(fail)",
];
/// The same, for lines that open with a place or with the fault's class.
const ERROR_MARKS: [&str; 7] =
    [": error", " error TS", "Error: ", "Exception: ", " panicked at ", "ERR!", ": undefined: "];
const NOISE_OPENINGS: [&str; 5] =
    ["Debugger attached", "Waiting for the debugger", "npm notice", "(Use `node --trace", "Shell cwd was reset"];
const TEST_COUNT_WORDS: [&str; 6] = ["passed", "failed", "passing", "failing", "pass", "fail"];

/// A result without its host's wrapping.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Unwrapped<'a> {
    pub body: &'a str,
    pub exit_code: Option<i32>,
    /// What later calls know a process by, if it is still running.
    pub running_as: Option<&'a str>,
}

pub fn unwrap(text: &str) -> Unwrapped<'_> {
    let mut result = Unwrapped { body: text, ..Unwrapped::default() };
    let mut rest = text;
    while let Some((line, after)) = rest.split_once('\n').or((!rest.is_empty()).then_some((rest, ""))) {
        let is_header = HEADER_OPENINGS.iter().any(|opening| line.starts_with(opening));
        if line == "Output:" || (!is_header && exit_code_in(line).is_some()) {
            result.body = after;
        }
        result.exit_code = result.exit_code.or(exit_code_in(line));
        result.running_as = result.running_as.or(line.strip_prefix(RUNNING_OPENING));
        if !is_header {
            break;
        }
        rest = after;
    }
    // pi puts the exit code last.
    if let Some((before, last_line)) = result.body.trim_end().rsplit_once('\n')
        && let (None, Some(code)) = (result.exit_code, exit_code_in(last_line))
    {
        (result.body, result.exit_code) = (before, Some(code));
    }
    // Codex says so when it has cut the output short.
    if result.body.starts_with("Total output lines:") {
        result.body = result.body.split_once('\n').map_or("", |(_, rest)| rest);
    }
    let tagged = result.body.strip_prefix("<tool_use_error>").and_then(|body| body.strip_suffix("</tool_use_error>"));
    result.body = tagged.unwrap_or(result.body);
    result
}

fn exit_code_in(line: &str) -> Option<i32> {
    EXIT_CODE_OPENINGS.iter().find_map(|opening| line.strip_prefix(opening)?.trim().parse().ok())
}

/// Whether a result plainly says that its call did what was asked.
///
/// A refusal can come in any words and any language, and some formats have no flag for one. So it is success that has
/// to be recognised, and whatever else a result says counts as doubt.
pub fn confirms_success(text: &str) -> bool {
    let Unwrapped { body, exit_code, .. } = unwrap(text);
    let first_line = body.trim_start().lines().next().unwrap_or("");
    let opening = first_line[..crate::text::cut_before(first_line, OPENING_BYTES)].to_lowercase();
    // A path can hold any word.
    let prose = opening.split([' ', '"']).filter(|word| !word.contains(['/', '\\']));
    let words: Vec<&str> =
        prose.flat_map(|word| word.split(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty()).collect();
    let sentence = format!("{} ", words.join(" "));
    let sentence = sentence.strip_prefix("status ").unwrap_or(&sentence);

    let confirms =
        CONFIRMING_OPENINGS.iter().any(|word| sentence.strip_prefix(word).is_some_and(|rest| rest.starts_with(' ')))
            || CONFIRMING_PHRASES.iter().any(|phrase| sentence.contains(phrase));
    confirms && exit_code.is_none_or(|code| code == 0) && !words.iter().any(|word| DOUBTING_WORDS.contains(word))
}

/// Whether a line of a command's output reports a fault.
pub fn is_error_line(line: &str) -> bool {
    let line = line.trim_start();
    let opens_with = |opening: &&str| {
        // "error_handler.rs" and "Errors: 0" report nothing.
        let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || "_-./".contains(c));
        line.strip_prefix(opening).is_some_and(|rest| opening.ends_with(' ') || !goes_on(rest))
    };
    ERROR_OPENINGS.iter().any(opens_with)
        || ERROR_MARKS.iter().any(|mark| line.contains(mark))
        || opens_with_place(line)
}

/// Compilers and linters open a complaint with its place, as in `src/a.go:12:5: `.
fn opens_with_place(line: &str) -> bool {
    let is_number = |field: &str| !field.is_empty() && field.bytes().all(|byte| byte.is_ascii_digit());
    line.split(' ').take(2).any(|word| {
        let mut fields = word.rsplit(':');
        fields.next() == Some("")
            && fields.by_ref().take(2).all(is_number)
            && fields.next().is_some_and(|file| file.contains('.'))
    })
}

/// Whether a line is one that a runtime prints whatever the command did.
pub fn is_noise(line: &str) -> bool {
    NOISE_OPENINGS.iter().any(|opening| line.starts_with(opening))
}

/// Whether a line of a page reports a fault. `alert` is the role that a browser gives such a line in any language.
pub fn is_alert(line: &str) -> bool {
    let line = line.trim_start_matches(['-', ' ']);
    line.starts_with("alert") || line.starts_with("Error: ")
}

/// Whether a line counts tests, as in "3 failed, 40 passed".
pub fn is_test_summary(line: &str) -> bool {
    let mut follows_number = false;
    for word in line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if follows_number && TEST_COUNT_WORDS.contains(&word) {
            return true;
        }
        follows_number = word.bytes().all(|byte| byte.is_ascii_digit());
    }
    false
}
