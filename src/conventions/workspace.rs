//! Whose a file is. Anyone can name a file `AGENTS.md`, so its name alone does not make it this project's rules.
//!
//! Where the host has not named the project's folder, a path counts as the project's unless something speaks against
//! it. A stranger's branch that is checked out there counts too, as it does for the host.

use super::files::SKILL_FILE;
use super::paths::{self, is_absolute, names_in, resolve, within};

/// What stands before the project's folder, in the texts of Codex and pi, and of Claude Code and opencode.
const ROOT_LABELS: [&str; 2] = ["<cwd>", "orking directory:"];
const DEPENDENCY_FOLDERS: [&str; 11] = [
    "node_modules",
    "bower_components",
    "site-packages",
    "dist-packages",
    "vendor",
    "third_party",
    "third-party",
    "Pods",
    ".cargo",
    ".venv",
    ".terraform",
];
/// Where downloads and quick clones go.
const SCRATCH_FOLDERS: [&str; 4] = ["tmp", "temp", "Temp", "Downloads"];
/// Where agents keep the user's own rules and skills.
const AGENT_FOLDERS: [&str; 7] = [".agents", ".claude", ".codex", ".gemini", ".omp", ".pi", ".config"];
const HOME_FOLDERS: [&str; 3] = ["home", "Users", "root"];
/// More than any host lists, and any session clones. It bounds the work for each read.
const MOST_REMEMBERED: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// The project or the user.
    Project,
    Unknown,
    /// A web site, a dependency or the project next door.
    Stranger,
}

/// What the history has shown so far of where the agent works.
#[derive(Debug, Clone, Default)]
pub struct Workspace {
    /// The project's folder, or empty if the host has not named it.
    root: String,
    /// Where a shell that keeps its folder between calls has moved to, as seen from the root.
    shell_folder: String,
    /// The skills that the host offers, wherever they are installed.
    listed_skills: Vec<String>,
    clones: Vec<String>,
}

impl Workspace {
    /// Takes in a text that only the host can have written.
    pub fn see_host_text(&mut self, text: &str) {
        for (at, label) in ROOT_LABELS.iter().filter_map(|label| Some((text.rfind(label)?, label))) {
            let folder = text[at + label.len()..].trim_start().split(['\n', '<']).next().unwrap_or("").trim_end();
            if is_absolute(folder) {
                self.root = resolve("", folder);
            }
        }
        for (at, _) in text.match_indices(SKILL_FILE).take(MOST_REMEMBERED) {
            let path = text[..at + SKILL_FILE.len()].rsplit([' ', '\n', '>', '"', '(', '`']).next().unwrap_or("");
            let skill = self.resolve(path, false);
            remember(&mut self.listed_skills, skill);
        }
    }

    pub fn see_clone(&mut self, folder: &str) {
        let folder = self.resolve(folder, true);
        remember(&mut self.clones, folder);
    }

    pub fn move_shell(&mut self, folder: &str) {
        self.shell_folder = resolve(&self.shell_folder, folder);
    }

    pub fn reset_shell(&mut self) {
        self.shell_folder.clear();
    }

    pub fn resolve(&self, path: &str, is_from_shell: bool) -> String {
        resolve(&self.root, &resolve(if is_from_shell { &self.shell_folder } else { "" }, path))
    }

    /// `path` is as the call gave it, and `resolved` is what that comes to.
    pub fn owner_of(&self, path: &str, resolved: &str) -> Owner {
        let in_root = within(&self.root, resolved).filter(|_| !self.root.is_empty());
        let passes = |folders: &[&str]| names_in(in_root.unwrap_or(resolved)).any(|name| folders.contains(&name));
        // The rules of a parent folder apply here too, but not those of a folder beside this one.
        let beside = path.strip_prefix("../").map(|rest| rest.trim_start_matches("../"));
        let is_next_door = beside.is_some_and(|rest| rest.contains('/') && !rest.starts_with('.'));

        if self.listed_skills.iter().any(|skill| skill == resolved) {
            Owner::Project
        } else if paths::is_url(resolved) || passes(&DEPENDENCY_FOLDERS) || resolved.contains("/pkg/mod/") {
            Owner::Stranger
        } else if is_next_door {
            if path.ends_with(SKILL_FILE) { Owner::Unknown } else { Owner::Stranger }
        } else if self.clones.iter().any(|clone| within(clone, resolved).is_some()) {
            Owner::Unknown
        } else if self.is_above_root(resolved) || is_in_agents_home(resolved) {
            Owner::Project
        } else if passes(&SCRATCH_FOLDERS) || (in_root.is_none() && !self.root.is_empty()) {
            Owner::Unknown
        } else {
            Owner::Project
        }
    }

    /// Whether the file, or the agent's folder that holds it, stands in the root or in a folder above it.
    fn is_above_root(&self, resolved: &str) -> bool {
        let mut root = names_in(&self.root);
        let mut rest = names_in(resolved).skip_while(|name| root.next() == Some(name));
        let is_rooted = !self.root.is_empty();
        is_rooted && rest.next().is_some_and(|first| AGENT_FOLDERS.contains(&first) || rest.next().is_none())
    }
}

/// Such as `~/.claude/CLAUDE.md` or `/home/someone/.codex/skills/ship/SKILL.md`.
fn is_in_agents_home(resolved: &str) -> bool {
    let names: Vec<&str> = names_in(resolved).skip_while(|name| name.ends_with(':')).take(3).collect();
    match names[..] {
        ["~" | "$HOME" | "root", folder, ..] => AGENT_FOLDERS.contains(&folder),
        [home, _, folder] => HOME_FOLDERS.contains(&home) && AGENT_FOLDERS.contains(&folder),
        _ => false,
    }
}

fn remember(paths: &mut Vec<String>, path: String) {
    if paths.len() < MOST_REMEMBERED && !paths.contains(&path) {
        paths.push(path);
    }
}
