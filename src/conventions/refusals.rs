//! How hosts tell the model that the user refused a call. A page or a program can print the same words.

use super::{Meaning, ToolKind, results};

struct Wording {
    opening: &'static str,
    before_reason: &'static str,
    /// The host's own tools. It words their errors itself, so nobody else's text can open one.
    tools: &'static [&'static str],
}

#[rustfmt::skip]
const WORDINGS: [Wording; 2] = [
    // Claude Code.
    Wording {
        opening: "The user doesn't want to proceed with this tool use.",
        before_reason: "the user said:",
        tools: &[
            "Bash", "Read", "Glob", "Grep", "WebFetch", "WebSearch", "Task", "Agent", "Skill", "AskUserQuestion",
            "EnterPlanMode",
        ],
    },
    // opencode.
    Wording {
        opening: "The user rejected permission to use this specific tool call",
        before_reason: "the following feedback:",
        tools: &["bash", "shell", "read", "glob", "grep", "list", "webfetch", "websearch", "task", "skill"],
    },
];
/// pi's shell has the same name as opencode's, and fails with the command's own output and then a line that opens so.
const ENDING_OF_COMMAND: &str = "\nCommand ";

/// A result that reads as the user's refusal.
pub struct Refusal<'a> {
    wording: &'static Wording,
    text: &'a str,
    /// It may be empty.
    pub reason: &'a str,
}

impl<'a> Refusal<'a> {
    pub fn in_result(text: &'a str) -> Option<Self> {
        let text = text.strip_prefix("Error: ").unwrap_or(text);
        let wording = WORDINGS.iter().find(|wording| text.starts_with(wording.opening))?;
        Some(Self { wording, text, reason: text.split_once(wording.before_reason).map_or("", |(_, it)| it.trim()) })
    }

    pub fn opening(&self) -> &'static str {
        self.wording.opening
    }

    /// Whether only the host can have written it. `failed` is the format's flag, which some formats lack.
    pub fn is_the_hosts(&self, tool_name: &str, meaning: &Meaning, failed: bool) -> bool {
        let gives_no_text = matches!(meaning.kind, ToolKind::Write | ToolKind::Edit | ToolKind::Plan);
        let has_run = results::unwrap(self.text).exit_code.is_some() || self.text.contains(ENDING_OF_COMMAND);
        !meaning.is_from_server && (gives_no_text || (failed && !has_run && self.wording.tools.contains(&tool_name)))
    }
}
