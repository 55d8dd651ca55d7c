//! What a file holds, going by its path.

/// The files from which agents take their standing instructions, in lower case.
const RULE_FILES: [&str; 10] = [
    "agents.md",
    "agents.override.md",
    "claude.md",
    "claude.local.md",
    "gemini.md",
    "skill.md",
    "copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
];
/// Every text in one of these folders is a rule, or a part of a skill.
const RULE_FOLDERS: [&str; 7] = [
    ".agents/",
    ".claude/rules/",
    ".claude/skills/",
    ".pi/skills/",
    ".cursor/rules/",
    ".github/instructions/",
    ".clinerules/",
];
const TEXT_ENDINGS: [&str; 5] = [".md", ".mdc", ".mdx", ".txt", ".rst"];

pub fn holds_rules(path: &str) -> bool {
    let path = path.to_ascii_lowercase().replace('\\', "/");
    // The rules of the project next door are only something to look at. Those of a parent folder apply here too.
    if path.starts_with("../") && path.trim_start_matches("../").contains('/') && !path.contains("skills/") {
        return false;
    }
    RULE_FILES.contains(&name_of(&path))
        || (holds_prose(&path) && RULE_FOLDERS.iter().any(|folder| path.contains(folder)))
}

/// Whether a text names a file of rules for the whole project, rather than a skill.
pub fn names_project_rules(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    RULE_FILES.iter().any(|name| *name != "skill.md" && text.contains(name))
}

pub fn holds_prose(path: &str) -> bool {
    TEXT_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// Whether it is a text such as `PLAN.md`, `migration-plan.md` or `plans/login.md`.
pub fn holds_plan(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let Some(stem) = path.strip_suffix(".md").or(path.strip_suffix(".txt")) else { return false };
    let mut words_in_name_and_folder =
        stem.rsplit(['/', '\\']).take(2).flat_map(|name| name.split(['-', '_', '.', ' ']));
    words_in_name_and_folder.any(|word| word == "plan" || word == "plans")
}

/// Whether two paths may name one file. One of them can be absolute and the other relative.
pub fn may_be_same(a: &str, b: &str) -> bool {
    let (longer, shorter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    longer.strip_suffix(shorter).is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', '\\']))
}

pub fn name_of(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
