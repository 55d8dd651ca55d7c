//! What a shell command does, as far as its first words show. This is no parser: a wrong guess only costs some detail.

use crate::value::Value;

/// Programs that print the files that they are given.
const PRINTERS: [&str; 8] = ["cat", "sed", "head", "tail", "nl", "bat", "type", "Get-Content"];
/// Programs that only look. An "error" in their output is something that they found, not something that happened.
const LOOKERS: [&str; 11] = ["rg", "grep", "ls", "find", "fd", "tree", "wc", "jq", "awk", "pwd", "which"];
const GIT_LOOKERS: [&str; 6] = ["diff", "show", "log", "grep", "blame", "status"];

/// The command in a shell tool's arguments, without the `cd` or the `bash -c` around it.
pub fn command_in(arguments: &Value) -> String {
    let given = if arguments.is_object() { arguments.first_of(&["command", "cmd", "commands"]) } else { arguments };
    let mut words = Vec::new();
    given.each_string(&mut |word| words.push(&**word));
    match words[..] {
        [_, "-c" | "-lc", script] | [script] => without_cd(script).to_owned(),
        _ => words.join(if arguments.has("commands") { "; " } else { " " }),
    }
}

/// Leaves out a `cd` to an absolute path, which an agent tends to repeat before every command.
fn without_cd(command: &str) -> &str {
    match command.strip_prefix("cd /").and_then(|rest| rest.split_once(" && ")) {
        Some((folder, rest)) if !folder.contains(' ') => rest,
        _ => command,
    }
}

#[derive(Default)]
pub struct Printed<'a> {
    pub files: Vec<&'a str>,
    pub does_nothing_else: bool,
}

/// The files whose text a command prints.
pub fn files_printed(command: &str) -> Printed<'_> {
    if may_write(command) {
        return Printed::default();
    }
    let mut printed = Printed { files: Vec::new(), does_nothing_else: true };
    for pipeline in pipelines(command) {
        let mut stages = pipeline.split('|').map(str::split_whitespace);
        let Some(mut first) = stages.next() else { continue };
        let is_printer = |program: Option<&str>| program.is_some_and(|program| PRINTERS.contains(&program));
        // After a filter such as `grep`, what is printed is no longer the file.
        if is_printer(first.next()) && stages.all(|mut stage| is_printer(stage.next())) {
            let names = first.map(|word| word.trim_matches(['"', '\'']));
            printed.files.extend(names.filter(|word| word.contains('.') && !word.starts_with('-')));
        } else {
            printed.does_nothing_else = false;
        }
    }
    printed
}

/// Whether the command changes nothing, and its output is what it found.
pub fn only_looks(command: &str) -> bool {
    let looks = |pipeline: &str| {
        let mut words = pipeline.split_whitespace();
        match (words.next().unwrap_or(""), words.next().unwrap_or("")) {
            ("git", action) => GIT_LOOKERS.contains(&action),
            (program, _) => PRINTERS.contains(&program) || LOOKERS.contains(&program),
        }
    };
    !command.is_empty() && !may_write(command) && pipelines(command).all(looks)
}

fn may_write(command: &str) -> bool {
    command.contains("<<") || command.contains(" > ") || command.contains(">>") || command.contains("sed -i")
}

/// The parts of a command that run one after another, but for those that only move about or print a heading.
fn pipelines(command: &str) -> impl Iterator<Item = &str> {
    let parts = command.split(['\n', ';']).flat_map(|part| part.split("&&")).flat_map(|part| part.split("||"));
    let is_incidental =
        |part: &str| ["cd", "echo", "printf", "true", ""].contains(&part.split(' ').next().unwrap_or(""));
    parts.map(str::trim).filter(move |part| !is_incidental(part))
}
