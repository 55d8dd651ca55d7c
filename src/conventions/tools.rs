//! The table of tools: what those of pi, Claude Code, Codex, opencode and the providers do.

use serde::Deserialize;

use super::{Effect, RecallOffer, arguments};
use crate::value::Value;

/// What a tool does, which decides how long its results matter.
///
/// - `"read"` shows a file. A later read or write of that file makes the result stale.
/// - `"write"` replaces a file, and `"edit"` changes a part of one.
/// - `"shell"` runs a command.
/// - `"plan"` sets the to-do list or proposes a plan. The newest stays.
/// - `"rules"` gives instructions to follow, such as a skill. They stay whole in the digest.
/// - `"question"` asks the user. The answer stays, like the user's other words.
/// - `"report"` gives a subagent's findings. They stay, like the model's own answers.
/// - `"other"`: nothing is assumed.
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
        "settodos", "updatetodos", "updatetodolist", "managetodolist", "taskcreate", "taskupdate",
    ]),
    (ToolKind::Rules, &["skill", "loadskill", "useskill", "readskill", "activateskill"]),
    (ToolKind::Question, &[
        "ask", "askuser", "askuserquestion", "askhuman", "askfollowupquestion", "question", "questionnaire",
        "requestuserinput",
    ]),
    (ToolKind::Report, &["task", "agent", "subagent", "taskoutput", "waitagent", "delegatetask"]),
    (ToolKind::Search, &[
        "grep", "glob", "find", "ls", "list", "listdir", "listdirectory", "listfiles", "searchfiles", "findfile",
        "todoread", "tasklist", "toolsearch",
    ]),
];

/// With one of these words in its name, a tool that we do not know is taken only to look something up.
#[rustfmt::skip]
const LOOKING_WORDS: [&str; 30] = [
    "get", "list", "search", "websearch", "find", "fetch", "webfetch", "read", "view", "query", "lookup", "look", "check",
    "describe", "show", "browse", "open", "navigate", "scroll", "snapshot", "screenshot", "wait", "poll", "status",
    "think", "calculate", "retrieve", "inspect", "test", "tests",
];
/// With one of these it does more, whatever else its name says.
const ACTING_WORDS: [&str; 8] = ["create", "update", "set", "send", "add", "delete", "mark", "book"];

/// These do not say who is asked.
const VAGUE_QUESTION_NAMES: [&str; 3] = ["ask", "question", "questionnaire"];

/// Anthropic's editor and memory tools. Their `command` argument says what each call does.
const EDITORS: [&str; 5] =
    ["strreplacebasededittool", "strreplaceeditor", "texteditor", "texteditorcodeexecution", "memory"];

/// What the table says of a call. A name such as `skill` or `ask` can be any tool's, so the arguments must fit too.
pub(super) fn kind_in_table(name: &str, arguments: &Value) -> ToolKind {
    let own_name = name.rsplit_once("__").map_or(name, |(_, own_name)| own_name);
    let letters: String = own_name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    let listed = TABLE.iter().find(|(_, names)| names.contains(&letters.as_str()));
    let kind = match (EDITORS.contains(&letters.as_str()), arguments.str("command")) {
        (true, "view") => ToolKind::Read,
        (true, "create") => ToolKind::Write,
        (true, _) => ToolKind::Edit,
        (false, _) if RecallOffer::Offered.names(name) => ToolKind::Search,
        // Codex waits so for a script that is still running.
        (false, _) if name == "wait" && arguments.has("cell_id") => ToolKind::Shell,
        (false, _) => listed.map_or(ToolKind::Other, |&(kind, _)| kind),
    };
    let fits = match kind {
        ToolKind::Read | ToolKind::Write | ToolKind::Edit => !arguments::files_in(arguments).is_empty(),
        // A server speaks neither for the user nor for the project.
        ToolKind::Rules | ToolKind::Question if is_from_server(name) => false,
        ToolKind::Rules => arguments::names_only_a_skill(arguments),
        ToolKind::Question => !VAGUE_QUESTION_NAMES.contains(&letters.as_str()) || arguments::offers_choices(arguments),
        _ => true,
    };
    if fits { kind } else { ToolKind::Other }
}

/// What a tool does that the table lacks. In doubt it is a deed.
pub(super) fn effect_by_name(name: &str) -> Effect {
    let mut spaced = String::new();
    for c in name.rsplit("__").next().unwrap_or(name).chars() {
        spaced.extend((c.is_uppercase() && spaced.ends_with(char::is_lowercase)).then_some(' '));
        spaced.push(c);
    }
    let spaced = spaced.to_ascii_lowercase();
    let has = |known: &[&str]| spaced.split(|c: char| !c.is_ascii_alphabetic()).any(|word| known.contains(&word));
    if has(&LOOKING_WORDS) && !has(&ACTING_WORDS) { Effect::Runs } else { Effect::Acts }
}

/// Whether the name has an MCP server's prefix. Codex leaves only the `_` of one.
pub(super) fn is_from_server(name: &str) -> bool {
    name.contains("__") || name.starts_with('_') || name.contains(['.', '/', ':'])
}
