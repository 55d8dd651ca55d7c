//! A command's long output in one line. It says what the output shows, or nothing.

use super::outcome::{ERROR_BYTES, EXCERPT_BYTES, LAST_LINE_BYTES, SEARCHED_BYTES};
use crate::conventions::results;
use crate::text::{cut_before, one_line};

/// A link to what was made stands among a command's last lines.
const LAST_LINES: usize = 12;
/// A longer line that has a count in it is a sentence or code.
const LONGEST_SUMMARY_BYTES: usize = 160;

pub struct Log<'a> {
    /// Without a diff at its end, whose lines say nothing of how the command went.
    output: &'a str,
    has_diff: bool,
    /// The last line that counts failed tests, or else the last that counts any.
    tests: Option<String>,
}

impl<'a> Log<'a> {
    pub fn read(whole: &'a str) -> Self {
        let output = whole.find("diff --git ").map_or(whole, |at| &whole[..at]);
        let end = &output[cut_before(output, output.len().saturating_sub(SEARCHED_BYTES))..];
        let may_count = |line: &&str| ["pass", "fail", "FAIL"].iter().any(|word| line.contains(word));
        let lines = lines_of(end).rev().filter(may_count).map(without_colours).filter(|line| may_be_summary(line));
        let failed = lines.clone().find(|line| results::reports_failed_tests(line));
        let tests = failed.or_else(|| lines.clone().find(|line| results::is_test_summary(line)));
        Self { output, has_diff: output.len() < whole.len(), tests }
    }

    /// A pipe or a later command can hide the exit code of a test run.
    pub fn has_failed_tests(&self) -> bool {
        self.tests.as_deref().is_some_and(results::reports_failed_tests) || is_test_log(self.output)
    }

    /// The first error and the test count. With neither, the last line, and the first if it gives a commit.
    pub fn summary(&self, failed: bool, ends_with_verdict: bool) -> String {
        let start = &self.output[..cut_before(self.output, SEARCHED_BYTES)];
        let mut from_error = lines_of(start).map(without_colours).skip_while(|line| !results::is_error_line(line));
        // The line after an error often gives its cause.
        let error = from_error.next().map(|line| format!("{line} {}", from_error.next().unwrap_or_default()));
        // Tests that passed before something else failed must not be all that is said.
        let tests =
            self.tests.as_ref().filter(|tests| !failed || error.is_some() || results::reports_failed_tests(tests));

        let mut parts = Vec::new();
        parts.extend(error.as_ref().map(|error| one_line(error, ERROR_BYTES)));
        let is_new = |tests: &&String| error.as_ref().is_none_or(|error| !error.starts_with(*tests));
        parts.extend(tests.filter(is_new).map(|tests| one_line(tests, EXCERPT_BYTES)));
        if !parts.is_empty() {
            return parts.join(" … ");
        }
        let gives_commit = |line: &str| line.split(|c: char| !c.is_ascii_alphanumeric()).any(is_commit);
        let commit = lines_of(start).find(|line| line.starts_with('[') && gives_commit(line));
        let first = commit.or(lines_of(start).next()).map(without_colours).unwrap_or_default();
        let last_lines = || lines_of(self.output).rev().take(LAST_LINES).map(without_colours);
        let last = last_lines().find(|line| line.contains("://")).or(last_lines().next());
        // A task runner echoes each command that it starts.
        let is_echo = |line: &str| line.starts_with("> ") || line.starts_with("$ ") || line.contains("] $ ");
        let last =
            last.filter(|last| (ends_with_verdict && !self.has_diff && !is_echo(last)) || last.starts_with("http"));
        if last.as_ref() != Some(&first) && ((failed && !results::is_test_summary(&first)) || gives_commit(&first)) {
            parts.push(one_line(&first, EXCERPT_BYTES));
        }
        parts.extend(
            last.map(|last| {
                one_line(&last, if failed || last.contains("://") { ERROR_BYTES } else { LAST_LINE_BYTES })
            }),
        );
        parts.join(" … ")
    }
}

/// Whether a test runner's report of a failure stands in the text.
pub fn is_test_log(text: &str) -> bool {
    let is_report = |line: &str| {
        results::is_failed_test(line)
            || (may_be_summary(line) && line.contains("pass") && results::reports_failed_tests(line))
    };
    let end = &text[cut_before(text, text.len().saturating_sub(SEARCHED_BYTES))..];
    end.lines().any(is_report)
}

fn may_be_summary(line: &str) -> bool {
    line.len() <= LONGEST_SUMMARY_BYTES && !line.contains(['"', '{', '`']) && !line.starts_with(['/', '+', '✓', '✔'])
}

/// The lines that say something.
pub fn lines_of(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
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
