//! What a shell command does. What we cannot follow is taken to do anything, and to print anything.

mod deeds;
mod programs;
mod syntax;

use syntax::Stage;

use super::{Lines, paths};
use crate::value::Value;

/// More words than these are a message or data.
const MOST_DEED_WORDS: usize = 12;

/// The most that a call does, from the least on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Its output is the files that it shows, and nothing else.
    Prints,
    /// It changes nothing, and its output is what it found on this machine.
    Looks,
    /// It builds, tests or fetches, or we do not know what it does.
    #[default]
    Runs,
    /// It is a deed: it sends, publishes or deletes something, and should not be done twice.
    Acts,
}

/// Some lines of a file that stand in a call's output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileLines {
    /// As seen from the folder that the call started in.
    pub path: String,
    pub lines: Lines,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    pub effect: Effect,
    pub shown: Vec<FileLines>,
    /// The folder that it ends in, as seen from the one that it started in.
    pub folder: String,
    /// The folders that it clones repositories into.
    pub clones: Vec<String>,
    /// Those of its commands that are deeds, with `; ` between them.
    pub deeds: String,
    /// Whether the end of its output is something that it found, such as a diff, and so no verdict.
    pub ends_with_look: bool,
}

impl Script {
    pub fn of(arguments: &Value) -> Self {
        let command = command_in(arguments);
        let Some(pipelines) = syntax::pipelines(&command) else { return Self::unparsed(&command) };
        let folder = arguments.first_of(&["workdir", "cwd", "working_directory", "directory"]).as_str();
        let mut script = Self { effect: Effect::Prints, folder: folder.unwrap_or("").into(), ..Self::default() };
        for pipeline in &pipelines {
            script.add(pipeline);
        }
        script
    }

    /// A commit's message often stands in a here-document. The deed can still be told by how a line opens.
    fn unparsed(command: &str) -> Self {
        let mut script = Self::default();
        for part in command.lines().flat_map(|line| line.split("&&")) {
            let words: Vec<&str> = part.split_whitespace().take(MOST_DEED_WORDS).collect();
            if deeds::is_deed(&words) {
                script.add_deed(&words);
            }
        }
        script
    }

    fn add_deed(&mut self, words: &[&str]) {
        self.effect = Effect::Acts;
        self.deeds += if self.deeds.is_empty() { "" } else { "; " };
        self.deeds += &words[..words.len().min(MOST_DEED_WORDS)].join(" ");
    }

    fn add(&mut self, pipeline: &[Stage]) {
        let stages: Vec<Vec<&str>> = pipeline.iter().map(|it| it.words.iter().map(String::as_str).collect()).collect();
        match stages.first().map(|words| programs::effect(words)) {
            Some(Effect::Prints) | None => {}
            Some(effect) => self.ends_with_look = effect == Effect::Looks,
        }
        if pipeline.iter().any(|stage| stage.does_more) {
            self.effect = self.effect.max(Effect::Runs);
        } else if let Some(shown) = self.shown_by(&stages) {
            return self.shown.extend(shown);
        }
        for words in &stages {
            self.effect = self.effect.max(programs::effect(words));
            if deeds::is_deed(words) {
                self.add_deed(words);
            }
            self.clones.extend(programs::clone_folder(words).map(|folder| paths::resolve(&self.folder, folder)));
            if let ["cd" | "pushd", rest @ ..] = &words[..] {
                self.folder = paths::resolve(&self.folder, rest.last().unwrap_or(&"~"));
            }
        }
    }

    /// `None` unless the pipeline prints lines of files as they are. After a filter such as `grep` it does not.
    fn shown_by(&self, stages: &[Vec<&str>]) -> Option<Vec<FileLines>> {
        let (first, filters) = stages.split_first()?;
        let source = programs::printing(first).filter(|source| !source.files.is_empty())?;
        let mut lines = source.lines;
        for filter in filters {
            lines = lines.narrowed(programs::printing(filter).filter(|it| it.files.is_empty())?.lines);
        }
        // Some programs count the lines of several files as one text.
        let lines = if source.files.len() > 1 && lines != Lines::ALL { Lines::Unknown } else { lines };
        Some(source.files.iter().map(|file| FileLines { path: paths::resolve(&self.folder, file), lines }).collect())
    }
}

/// The command in a shell tool's arguments, without the `bash -c` around it.
pub fn command_in(arguments: &Value) -> String {
    let given = if arguments.is_object() { arguments.first_of(&["command", "cmd", "commands"]) } else { arguments };
    let mut words = Vec::new();
    given.each_string(&mut |word| words.push(&**word));
    match words[..] {
        [_, "-c" | "-lc", script] | [script] => script.to_owned(),
        _ => words.join(if arguments.has("commands") { "; " } else { " " }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::object;

    fn script(command: &str) -> Script {
        Script::of(&object! { "command": command })
    }

    #[test]
    fn a_read_has_its_file_and_its_lines() {
        for (command, path, lines) in [
            ("cat ./a.md 2>/dev/null", "a.md", "1-end"),
            ("cd /repo/docs && cat '../my notes.md'", "/repo/my notes.md", "1-end"),
            ("echo '== a; b ==' && head -3 a.md", "a.md", "1-3"),
            ("tail -n +101 a.md", "a.md", "101-end"),
            ("tail -n 20 a.md", "a.md", "some"),
            ("nl -ba a.md | sed -n '11,40p' | head -n 5", "a.md", "11-15"),
            ("sed -n '1,9p;20,29p' a.md", "a.md", "some"),
        ] {
            let shown = vec![FileLines { path: path.into(), lines: Lines::parse(lines) }];
            assert_eq!((script(command).effect, script(command).shown), (Effect::Prints, shown), "{command}");
        }
    }

    #[test]
    fn quotes_hide_operators_and_flags_are_found_anywhere() {
        for command in ["grep 'a && rm b' x", "rg \"a > b\" | sort | head", "cat a.md; git -C x log", "sed 's/i/j/' a"]
        {
            assert_eq!(script(command).effect, Effect::Looks, "{command}");
        }
        for command in [
            "sed -E -i 's/a/b/' a.md",
            "sed -n 1p -i.bak a.md",
            "cat a.md>b.md",
            "cat a.md; echo \"$(curl x)\"",
            "cat a.md\ncurl x",
            "cat a.md & curl x",
            "ls | xargs rm",
            "find . -delete",
            "cat a.md <<END\nx\nEND",
        ] {
            assert_eq!(script(command).effect, Effect::Runs, "{command}");
        }
    }

    #[test]
    fn a_deed_is_told_from_a_check() {
        for (command, deeds) in [
            ("git add a b && git commit -m 'Dock it' && git push", "git commit -m Dock it; git push"),
            ("git add . && git commit -F - <<END\nDock\nEND", "git commit -F - <<END"),
            ("curl -sX POST x | jq .id", "curl -sX POST x"),
            ("npm run deploy", "npm run deploy"),
            ("gh issue view 7; curl -s x; npm test; grep 'git push' a; gh api graphql -f 'query={a}'", ""),
        ] {
            assert_eq!(script(command).deeds, deeds);
        }
    }

    #[test]
    fn a_clone_has_its_folder() {
        assert_eq!(script("cd /w && git clone --depth 1 https://x.test/a/b.git").clones, ["/w/b"]);
        assert_eq!(script("gh repo clone a/b theirs").clones, ["theirs"]);
    }

    #[test]
    fn no_command_exhausts_the_parser() {
        for depth in [40, 100, 100_000] {
            for (open, close) in
                [("(", ")"), ("$(echo ", ")"), ("\"$(a ", ")\""), ("{a,", "}"), ("A=$(", ")"), ("a|", "")]
            {
                for ending in [close.repeat(depth), String::new()] {
                    assert!(script(&format!("{}x{ending}", open.repeat(depth))).shown.is_empty());
                }
            }
        }
        assert_eq!(script("echo {-9223372036854775807..9223372036854775807}"), Script::default());
    }
}
