//! Text that a host sends in the user's name, although the user did not write it.
//! The notices of a host that is not known here count as the user's words.

use super::files;

/// The tags around a notice from the host: ours, Claude Code's and Codex's.
const NOTICE_TAGS: [&str; 12] = [
    "system-reminder",
    "context_update",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "bash-stdout",
    "bash-stderr",
    "task-notification",
    "environment_context",
    "turn_aborted",
    "subagent_notification",
    "ide_opened_file",
];
const NOTICE_TEXTS: [&str; 2] = ["[Request interrupted by user]", "[Request interrupted by user for tool use]"];

/// The tags around standing instructions. Each kind is a set of its own, which a newer copy replaces.
const RULE_TAGS: [&str; 7] = [
    "user_instructions",
    "skills_instructions",
    "permissions instructions",
    "collaboration_mode",
    "apps_instructions",
    "plugins_instructions",
    "personality_spec",
];
/// How Codex opens the project's instructions, and Claude Code a skill. The first line then says which they are.
const RULE_OPENINGS: [&str; 2] = ["# AGENTS.md instructions", "Base directory for this skill:"];
/// Claude Code sends `CLAUDE.md` inside a notice, under this heading.
const CLAUDE_MD_HEADING: &str = "# claudeMd";
/// What ends a skill where the user's own words follow it in the same text: in pi, and in Claude Code.
const SKILL_ENDINGS: [&str; 2] = ["</skill>", "\nARGUMENTS:"];

/// How the user messages open in which Codex passes on the environment and the project's instructions.
const CODEX_OPENINGS: [&str; 2] = ["<", "# AGENTS.md"];

/// A text in the user's turn that the host wrote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HostText<'a> {
    Notice,
    Rules {
        /// What tells this set of rules from others.
        name: &'a str,
        /// Where the rules end. Whatever follows is the user's own.
        end: usize,
    },
}

/// `None` for the user's own words.
pub fn recognise(text: &str) -> Option<HostText<'_>> {
    if is_notice(text) {
        return Some(
            rules_in_reminder(text).map_or(HostText::Notice, |name| HostText::Rules { name, end: text.len() }),
        );
    }
    let start = text.trim_start();
    let first_line = start.lines().next().unwrap_or("");
    if let Some(name) =
        RULE_TAGS.iter().find(|tag| after_element(start, tag).is_some_and(|rest| rest.trim().is_empty()))
    {
        return Some(HostText::Rules { name, end: text.len() });
    }
    let name = if first_line == "<skill>" {
        // Codex names the skill on the next line.
        start.lines().nth(1)?.trim_start_matches("<name>").trim_end_matches("</name>")
    } else if let Some(attributes) = first_line.strip_prefix("<skill name=\"") {
        attributes.split('"').next()?
    } else {
        RULE_OPENINGS.iter().any(|opening| first_line.starts_with(opening)).then_some(first_line)?
    };
    let after = |ending: &&str| Some(text.rfind(ending)? + if ending.starts_with('<') { ending.len() } else { 0 });
    let is_skill = !first_line.starts_with('#');
    Some(HostText::Rules { name, end: SKILL_ENDINGS.iter().find_map(after).filter(|_| is_skill).unwrap_or(text.len()) })
}

/// The name of the rules that Claude Code passes on in a reminder. Other notices hold output, which can say anything.
fn rules_in_reminder(text: &str) -> Option<&str> {
    let (reminder, _) = text.trim_start().strip_prefix("<system-reminder>")?.split_once("</system-reminder>")?;
    let mut lines = reminder.trim_start().lines();
    let path = lines.clone().next()?.strip_prefix("Contents of ").and_then(path_in_heading);
    let has_heading = lines.by_ref().take(2).any(|line| line == CLAUDE_MD_HEADING);
    if has_heading { Some("CLAUDE.md") } else { path }
}

/// A file that rules import is given as they are, under any name. Its path can hold spaces, and a remark can follow it.
fn path_in_heading(heading: &str) -> Option<&str> {
    let named = heading.trim_end().strip_suffix(':')?;
    let path = named.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).map_or(named, |(path, _)| path);
    (files::holds_rules(path) || files::holds_prose(path)).then_some(path)
}

/// Whether the text tells of the agent's surroundings, and holds nothing that a command or a subagent gave.
pub fn describes_surroundings(text: &str) -> bool {
    ["<environment_context>", "<skills_instructions>"].iter().any(|tag| text.trim_start().starts_with(tag))
}

/// Whether the user wrote none of the text.
pub fn is_all_the_hosts(text: &str) -> bool {
    match recognise(text) {
        Some(HostText::Rules { end, .. }) => text[end..].trim().is_empty(),
        recognised => recognised.is_some(),
    }
}

/// Whether the text is one or more notices from the host, and nothing else.
fn is_notice(text: &str) -> bool {
    let mut rest = text.trim();
    while let Some(after) = NOTICE_TAGS.iter().find_map(|tag| after_element(rest, tag)) {
        rest = after.trim_start();
    }
    // Output that closes its own element early leaves the host's closing tag over.
    let is_enclosed = rest.len() < text.trim().len() && NOTICE_TAGS.iter().any(|tag| closes_unopened(rest, tag));
    (rest.is_empty() && !text.is_empty()) || is_enclosed || NOTICE_TEXTS.contains(&rest)
}

fn closes_unopened(text: &str, tag: &str) -> bool {
    text.matches(&format!("</{tag}>")).count() > text.matches(&format!("<{tag}>")).count()
}

/// What follows the element that `text` opens with, if it opens with one of this tag.
fn after_element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let content = text.strip_prefix('<')?.strip_prefix(tag)?.strip_prefix('>')?;
    let (_, after) = content.split_once(&format!("</{tag}>"))?;
    Some(after)
}

/// Whether Codex itself wrote this text of a user message.
pub fn is_written_by_codex(text: &str) -> bool {
    CODEX_OPENINGS.iter().any(|opening| text.starts_with(opening))
}
