//! A command's long output in one line. It says what the output shows, or nothing.

use std::borrow::Cow;

use memchr::memmem;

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
    /// A pipe or a later command can hide the exit code of a test run.
    pub has_failed_tests: bool,
}

impl<'a> Log<'a> {
    pub fn read(whole: &'a str) -> Self {
        let output = memmem::find(whole.as_bytes(), b"diff --git ").map_or(whole, |at| &whole[..at]);
        let lines: Vec<_> = lines_on_tests(output).into_iter().map(without_colours).collect();
        let summaries = || lines.iter().rev().filter(|line| may_be_summary(line));
        let failed = summaries().find(|line| results::reports_failed_tests(line));
        let tests =
            failed.or_else(|| summaries().find(|line| results::is_test_summary(line))).map(|line| line.to_string());
        let has_failed_tests = failed.is_some() || lines.iter().any(|line| results::is_failed_test(line));
        Self { output, has_diff: output.len() < whole.len(), tests, has_failed_tests }
    }

    /// The first error and the test count. With neither, the last line, and the first if it gives a commit.
    pub fn summary(&self, failed: bool, ends_with_verdict: bool) -> String {
        let start = &self.output[..cut_before(self.output, SEARCHED_BYTES)];
        let mut from_error = lines_of(start).map(without_colours).skip_while(|line| !results::is_error_line(line));
        // The line after an error often gives its cause.
        let is_count = |line: &Cow<str>| self.tests.as_deref() == Some(line);
        let error = from_error
            .next()
            .map(|line| format!("{line} {}", from_error.next().filter(|it| !is_count(it)).unwrap_or_default()));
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
    lines_on_tests(text).into_iter().any(is_report)
}

/// The lines near the end that have a word for passing or failing in them. Most have none, and are never looked at.
fn lines_on_tests(text: &str) -> Vec<&str> {
    let end = &text[cut_before(text, text.len().saturating_sub(SEARCHED_BYTES))..];
    let found = ["pass", "fail", "FAIL", "not ok"].iter().flat_map(|word| memmem::find_iter(end.as_bytes(), word));
    let line_start = |at: usize| {
        let near = at.saturating_sub(LONGEST_SUMMARY_BYTES);
        memchr::memrchr(b'\n', &end.as_bytes()[near..at]).map(|before| near + before + 1).or((near == 0).then_some(0))
    };
    let mut starts: Vec<usize> = found.filter_map(line_start).collect();
    starts.sort_unstable();
    starts.dedup();
    starts.into_iter().filter_map(|start| Some(end[start..].lines().next()?.trim())).collect()
}

fn may_be_summary(line: &str) -> bool {
    line.len() <= LONGEST_SUMMARY_BYTES && !line.contains(['"', '{', '`']) && !line.starts_with(['/', '+', '✓', '✔'])
}

/// The lines that say something.
pub fn lines_of(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric) && !results::is_noise(line))
}

/// Leaves out a terminal's colour codes.
fn without_colours(line: &str) -> Cow<'_, str> {
    let line = &line[..cut_before(line, 4 * ERROR_BYTES)];
    if !line.as_bytes().contains(&0x1b) {
        return line.into();
    }
    let mut pieces = line.split("\x1b[");
    let mut plain = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        plain.push_str(piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, text)| text));
    }
    plain.into()
}

fn is_commit(word: &str) -> bool {
    (7..=40).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
