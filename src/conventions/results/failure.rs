//! The lines by which a command's output reports faults and counts tests.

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
const FAILED_TEST_OPENINGS: [&str; 7] = ["--- FAIL", "FAIL ", "FAIL:", "FAIL\t", "FAILED ", "not ok ", "(fail)"];
const PASS_WORDS: [&str; 3] = ["passed", "passing", "pass"];
const FAIL_WORDS: [&str; 5] = ["failed", "failing", "fail", "failure", "failures"];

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

/// Whether a line is a test runner's report of one failure.
pub fn is_failed_test(line: &str) -> bool {
    let line = line.trim_start();
    FAILED_TEST_OPENINGS.iter().any(|opening| line.starts_with(opening)) && !line.contains("# TODO")
}

/// Whether a line counts tests, as in "3 failed, 40 passed".
pub fn is_test_summary(line: &str) -> bool {
    counts_in(line).any(|(_, word)| PASS_WORDS.contains(&word) || FAIL_WORDS.contains(&word))
}

/// Whether a line sums up a run in which a test failed.
pub fn reports_failed_tests(line: &str) -> bool {
    let is_verdict = line == "FAIL" || line.starts_with("FAILED (") || line.starts_with("test result: FAILED");
    is_verdict || counts_in(line).any(|(count, word)| count != "0" && FAIL_WORDS.contains(&word))
}

/// Each number in a line with the word after it. Node's runner has them the other way round, as in "# fail 2".
fn counts_in(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_reversed = line.starts_with(['#', 'ℹ']) && line.split_whitespace().count() == 3;
    let pairs = words.clone().zip(words.skip(1)).map(move |(a, b)| if is_reversed { (b, a) } else { (a, b) });
    pairs.filter(|(count, _)| count.bytes().all(|byte| byte.is_ascii_digit()))
}
