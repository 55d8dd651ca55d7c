//! What a file holds, going by its name. Whose file it is, is for `workspace` to say.

pub use super::paths::may_be_same;
use super::paths::name_of;

/// The files from which agents take their standing instructions, spelt as they look for them.
const RULE_FILES: [&str; 9] = [
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    "copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
];
pub const SKILL_FILE: &str = "SKILL.md";
/// Every text in one of these folders is a rule, or a part of a skill.
const RULE_FOLDERS: [&str; 7] = [
    "/.agents/",
    "/.claude/rules/",
    "/.claude/skills/",
    "/.pi/skills/",
    "/.cursor/rules/",
    "/.github/instructions/",
    "/.clinerules/",
];
const TEXT_ENDINGS: [&str; 5] = [".md", ".mdc", ".mdx", ".txt", ".rst"];
/// Parts of the names of files that exist to hold secrets.
const SECRET_FILES: [&str; 10] =
    [".env", "credentials", "secrets.", ".netrc", ".npmrc", ".pgpass", ".pem", ".key", "id_rsa", "id_ed25519"];

/// `path` is resolved.
pub fn holds_rules(path: &str) -> bool {
    let name = name_of(path);
    // In a folder of pages, `gemini.md` is about Gemini. At the top it can only be the rules, in another spelling.
    let is_named = |known: &&str| *known == name || known.eq_ignore_ascii_case(path);
    let is_in_rule_folder = |folder: &&str| path.contains(folder) || path.starts_with(&folder[1..]);
    name == SKILL_FILE
        || RULE_FILES.iter().any(is_named)
        || (holds_prose(path) && RULE_FOLDERS.iter().any(is_in_rule_folder))
}

/// Whether a text names a file of rules for the whole project, rather than a skill.
pub fn names_project_rules(text: &str) -> bool {
    RULE_FILES.iter().any(|name| text.contains(name) || text.eq_ignore_ascii_case(name))
}

pub fn holds_prose(path: &str) -> bool {
    TEXT_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// Whether it is a text such as `PLAN.md`, `migration-plan.md` or `plans/login.md`.
pub fn holds_plan(path: &str) -> bool {
    let Some(stem) = path.strip_suffix(".md").or(path.strip_suffix(".txt")) else { return false };
    let mut words_in_name_and_folder =
        stem.rsplit(['/', '\\']).take(2).flat_map(|name| name.split(['-', '_', '.', ' ']));
    words_in_name_and_folder.any(|word| word.eq_ignore_ascii_case("plan") || word.eq_ignore_ascii_case("plans"))
}

pub fn holds_secrets(path: &str) -> bool {
    let name = name_of(path);
    SECRET_FILES.iter().any(|part| name.starts_with(part) || name.ends_with(part))
}
