//! What the common programs do with their arguments.

use super::Effect;
use crate::conventions::Lines;
use crate::conventions::paths::name_of;

/// They print nothing, or only what the command itself says.
const INCIDENTAL: [&str; 8] = ["cd", "pushd", "echo", "printf", "true", "pwd", "test", "["];
const PRINTERS: [&str; 5] = ["cat", "nl", "bat", "type", "Get-Content"];
/// An "error" in their output is something that they found, not something that happened.
const LOOKERS: [&str; 22] = [
    "rg", "grep", "egrep", "ls", "find", "fd", "tree", "wc", "jq", "awk", "which", "sed", "head", "tail", "sort",
    "uniq", "cut", "tr", "stat", "file", "diff", "du",
];
const GIT_LOOKERS: [&str; 8] = ["diff", "show", "log", "grep", "blame", "status", "ls-files", "rev-parse"];
/// With one of these, a program that looks also changes files or runs others.
const ACTIVE_FLAGS: [&str; 6] = ["-delete", "-exec", "-execdir", "--exec", "--in-place", "inplace"];
/// The flags of `git clone` that take a value as the next word.
const CLONE_FLAGS: [&str; 6] = ["-b", "--branch", "--depth", "--filter", "-o", "-c"];

/// What a program prints, if it prints some lines of its input as they are.
pub struct Printing<'a> {
    /// With none, it reads the pipe.
    pub files: Vec<&'a str>,
    pub lines: Lines,
}

pub fn printing<'a>(words: &[&'a str]) -> Option<Printing<'a>> {
    let (lines, rest) = match words {
        [program, rest @ ..] if PRINTERS.contains(program) => (Lines::ALL, rest),
        ["sed", "-n", script, rest @ ..] if !edits_in_place(rest) => (lines_in_script(script)?, rest),
        [program @ ("head" | "tail"), rest @ ..] => {
            let (count, rest) = match rest {
                ["-n", count, rest @ ..] => (*count, rest),
                ["-c", _, rest @ ..] => ("", rest),
                [flag, rest @ ..] if flag.starts_with('-') => (flag[1..].trim_start_matches('n'), rest),
                _ => ("10", rest),
            };
            let lines = match (*program, count.parse().ok()) {
                ("head", Some(count)) => Lines::between(1, Some(count)),
                ("tail", Some(first)) if count.starts_with('+') => Lines::between(first, None),
                _ => Lines::Unknown,
            };
            (lines, rest)
        }
        _ => return None,
    };
    let has_own_range =
        rest.iter().any(|word| matches!(*word, "-r" | "--line-range" | "-TotalCount" | "-Head" | "-Tail"));
    let files = rest.iter().copied().filter(|word| !word.starts_with(|c: char| c == '-' || c.is_ascii_digit()));
    Some(Printing { files: files.collect(), lines: if has_own_range { Lines::Unknown } else { lines } })
}

/// Reads `10,40p`, `10,$p` or `10p`. Of several such ranges, the lines are not worked out.
fn lines_in_script(script: &str) -> Option<Lines> {
    let lines_in = |range: &str| {
        let range = range.trim().strip_suffix('p')?;
        let (first, last) = range.split_once(',').unwrap_or((range, range));
        let last = if last == "$" { None } else { Some(last.parse().ok()?) };
        Some(Lines::between(first.parse().ok()?, last))
    };
    script.split(';').map(lines_in).reduce(|before, next| before.and(next).map(|_| Lines::Unknown))?
}

/// `-i` can stand anywhere, and among other letters, as in `-Ei` or `-i.bak`.
fn edits_in_place(arguments: &[&str]) -> bool {
    arguments.iter().any(|word| match word.strip_prefix("--") {
        Some(name) => name.starts_with("in-place"),
        None => word.starts_with('-') && word.contains(['i', 'I']),
    })
}

pub fn effect(words: &[&str]) -> Effect {
    match words {
        [] => Effect::Prints,
        [program, ..] if INCIDENTAL.contains(program) => Effect::Prints,
        ["sed", rest @ ..] if edits_in_place(rest) => Effect::Runs,
        _ if words.iter().any(|word| ACTIVE_FLAGS.contains(word)) => Effect::Runs,
        ["git", "-C", _, action, ..] | ["git", "--no-pager", action, ..] | ["git", action, ..]
            if GIT_LOOKERS.contains(action) =>
        {
            Effect::Looks
        }
        [program, ..] if LOOKERS.contains(program) || PRINTERS.contains(program) => Effect::Looks,
        _ => Effect::Runs,
    }
}

/// The folder that a command clones a repository into.
pub fn clone_folder<'a>(words: &[&'a str]) -> Option<&'a str> {
    let (["git", "clone", arguments @ ..] | ["gh", "repo", "clone", arguments @ ..]) = words else { return None };
    let is_operand = |&at: &usize| {
        let is_value = at > 0 && CLONE_FLAGS.contains(&arguments[at - 1]);
        !is_value && !arguments[at].starts_with('-')
    };
    let mut operands = (0..arguments.len()).filter(is_operand).map(|at| arguments[at]);
    let repository = operands.next()?;
    Some(operands.next().unwrap_or(name_of(repository).trim_end_matches(".git")))
}
