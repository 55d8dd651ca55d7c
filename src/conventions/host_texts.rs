//! Text that a host sends in the user's name, although the user did not write it.

/// The tags around a notice from the host.
const NOTICE_TAGS: [(&str, &str); 2] =
    [("<system-reminder>", "</system-reminder>"), ("<context_update>", "</context_update>")];

/// How the user messages open in which Codex passes on the environment and the project's instructions.
const CODEX_OPENINGS: [&str; 2] = ["<", "# AGENTS.md"];

/// Whether the text is one or more notices from the host, and nothing else.
pub fn is_notice(text: &str) -> bool {
    let mut rest = text.trim();
    while let Some(after) = after_notice(rest) {
        rest = after.trim_start();
    }
    rest.is_empty() && !text.is_empty()
}

/// What follows the notice that `text` opens with, if it opens with one.
fn after_notice(text: &str) -> Option<&str> {
    let (open, close) = NOTICE_TAGS.iter().find(|(open, _)| text.starts_with(open))?;
    let (_, after) = text[open.len()..].split_once(close)?;
    Some(after)
}

/// Whether Codex itself wrote this text of a user message.
pub fn is_written_by_codex(text: &str) -> bool {
    CODEX_OPENINGS.iter().any(|opening| text.starts_with(opening))
}
