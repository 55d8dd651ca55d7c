//! The table of tools: what those of pi, Claude Code, Codex, opencode and the providers do.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::{arguments, files, shell};
use crate::value::{Text, Value};

/// What a tool does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum ToolKind {
    /// Shows a file. A later read or write of that file supersedes the result.
    Read,
    /// Replaces a whole file.
    Write,
    /// Changes part of a file.
    Edit,
    /// Runs a command.
    Shell,
    /// Sets the to-do list, or proposes a plan. The newest stays.
    Plan,
    /// Gives instructions to follow, such as a skill. The newest copy of each stays whole.
    Rules,
    /// Asks the user. The answer stays, like the user's other words.
    Question,
    /// Gives a subagent's findings. They stay, like the model's own answers.
    Report,
    /// Nothing is assumed of it.
    #[default]
    Other,
    /// Looks through files, and can simply be run again. Only our own table has this kind.
    #[serde(skip)]
    Search,
}

/// Names in lower case, with nothing but their letters, and without an MCP server's prefix.
#[rustfmt::skip]
const TABLE: [(ToolKind, &[&str]); 9] = [
    (ToolKind::Read, &["read", "readfile", "readtextfile", "view", "viewfile", "notebookread"]),
    (ToolKind::Write, &["write", "writefile", "createfile", "writetofile"]),
    (ToolKind::Edit, &[
        "edit", "editfile", "multiedit", "notebookedit", "strreplace", "replace", "replaceinfile", "applypatch",
        "patch", "applydiff",
    ]),
    (ToolKind::Shell, &[
        "bash", "shell", "localshell", "shellcommand", "execcommand", "executecommand", "runshellcommand",
        "runterminalcmd", "runcommand", "powershell", "writestdin", "bashoutput", "bashcodeexecution",
    ]),
    (ToolKind::Plan, &[
        "plan", "updateplan", "writeplan", "setplan", "exitplanmode", "todo", "todos", "todowrite", "writetodos",
        "settodos", "updatetodos", "updatetodolist", "managetodolist",
    ]),
    (ToolKind::Rules, &["skill", "loadskill", "useskill", "readskill", "activateskill"]),
    (ToolKind::Question, &[
        "ask", "askuser", "askuserquestion", "askhuman", "askfollowupquestion", "question", "questionnaire",
        "requestuserinput",
    ]),
    (ToolKind::Report, &["task", "agent", "subagent", "taskoutput", "waitagent", "delegatetask"]),
    (ToolKind::Search, &[
        "grep", "glob", "find", "ls", "list", "listdir", "listdirectory", "listfiles", "searchfiles", "findfile",
        "todoread", "tasklist", "toolsearch", "recallhistory",
    ]),
];

/// Anthropic's editor and memory tools. Their `command` argument says what each call does.
const EDITORS: [&str; 5] =
    ["strreplacebasededittool", "strreplaceeditor", "texteditor", "texteditorcodeexecution", "memory"];

/// The caller's own kinds for some tools, by their exact names. They win over the table.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ToolKinds(pub Vec<(String, ToolKind)>);

impl ToolKinds {
    pub fn get(&self, name: &str) -> Option<ToolKind> {
        self.0.iter().find(|(listed, _)| listed == name).map(|&(_, kind)| kind)
    }
}

impl<'de> Deserialize<'de> for ToolKinds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let kinds = crate::value::options::expect(deserializer, "an object that gives each tool's kind", |value| {
            value.is_object().then(|| value.clone())
        })?;
        let mut list = Vec::new();
        for (name, kind) in kinds.entries() {
            list.push((name.to_string(), kind.to_option(&format!("tools.{name}")).map_err(Error::custom)?));
        }
        Ok(Self(list))
    }
}

/// What one call does. That can be more than its tool's kind says: a read of `AGENTS.md` gives rules.
#[derive(Debug, Clone, Default)]
pub struct Meaning {
    pub kind: ToolKind,
    /// The file that it reads or changes. Of several, the first.
    pub file: Option<Text>,
}

impl Meaning {
    pub fn from_table(name: &str, arguments: &Value) -> Self {
        let meaning = Self::of_kind(kind_in_table(name, arguments), arguments);
        // Names as plain as "read" and "replace" can be anything's. It is the file that shows them to be a file tool's.
        let needs_file = matches!(meaning.kind, ToolKind::Read | ToolKind::Write | ToolKind::Edit);
        if needs_file && meaning.file.is_none() { Self::default() } else { meaning }
    }

    pub fn of_kind(kind: ToolKind, arguments: &Value) -> Self {
        let file = match kind {
            ToolKind::Shell => return Self::of_command(&shell::command_in(arguments)),
            ToolKind::Read | ToolKind::Write | ToolKind::Edit | ToolKind::Rules => {
                arguments::files_in(arguments).first().copied()
            }
            _ => None,
        };
        let gives_rules = kind == ToolKind::Read && file.is_some_and(files::holds_rules);
        Self { kind: if gives_rules { ToolKind::Rules } else { kind }, file: file.map(tidy_path) }
    }

    /// Codex has no tool for reading, and uses `cat` or `sed` instead.
    fn of_command(command: &str) -> Self {
        let printed = shell::files_printed(command);
        if let Some(&rules) = printed.files.iter().find(|file| files::holds_rules(file)) {
            return Self { kind: ToolKind::Rules, file: Some(tidy_path(rules)) };
        }
        match printed.files[..] {
            [file] if printed.does_nothing_else => Self { kind: ToolKind::Read, file: Some(tidy_path(file)) },
            _ => Self { kind: ToolKind::Shell, file: None },
        }
    }
}

fn tidy_path(path: &str) -> Text {
    path.trim_start_matches("./").into()
}

fn kind_in_table(name: &str, arguments: &Value) -> ToolKind {
    let own_name = name.rsplit_once("__").map_or(name, |(_, own_name)| own_name);
    let name: String = own_name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    if EDITORS.contains(&name.as_str()) {
        return match arguments.str("command") {
            "view" => ToolKind::Read,
            "create" => ToolKind::Write,
            _ => ToolKind::Edit,
        };
    }
    TABLE.iter().find(|(_, names)| names.contains(&name.as_str())).map_or(ToolKind::Other, |&(kind, _)| kind)
}
