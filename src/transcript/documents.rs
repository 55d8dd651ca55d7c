//! Finds the results that govern the task: the project's rules, plans, and the documents that the user points to.
//!
//! A tool's output becomes rules only when it is the project's own rule files and nothing else.

use std::ops::Range;
use std::rc::Rc;

use super::{IndexRange, ItemIndex, PartKind, Role, Tool, Transcript};
use crate::conventions::workspace::{Owner, Workspace};
use crate::conventions::{Effect, Lines, ToolKind, files, host_texts, paths};

/// The one known shell that stays where a command has moved it is Claude Code's. It says so when it moves back.
const LASTING_SHELL: &str = "Bash";
const SHELL_RESET: &str = "Shell cwd was reset";
/// Only the end of an ask is searched for a file's name, so that one of very many parts costs no more.
const MOST_ASK_PARTS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DocumentKind {
    Rules,
    /// It holds a file of rules that may be somebody else's, or holds other output too.
    DoubtfulRules,
    Plan,
    /// Any other text that the user points to.
    Other,
}

#[derive(Debug)]
pub struct Document {
    pub kind: DocumentKind,
    /// The resolved path, if it is one file and nothing else.
    pub path: Option<String>,
    pub lines: Lines,
    /// Whether the user's ask names it.
    pub is_asked_for: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Documents {
    workspace: Workspace,
    /// In the order of the history.
    found: Vec<(ItemIndex, Rc<Document>)>,
}

impl Transcript {
    /// The document that this result shows, or that its call wrote.
    pub fn document(&self, result: ItemIndex) -> Option<&Document> {
        let found = &self.documents.found;
        found.binary_search_by_key(&result, |(item, _)| *item).ok().map(|at| &*found[at].1)
    }

    /// Takes in the newest item. `ask` is the user's current one.
    pub(super) fn look_for_document(&mut self, item: ItemIndex, ask: Range<ItemIndex>) {
        let mut documents = std::mem::take(&mut self.documents);
        let (part, role, workspace) = (self.part(item), self.items[item].role, &mut documents.workspace);
        let is_from_host =
            || role == Role::System || (role == Role::User && host_texts::describes_surroundings(&part.text));
        if part.kind == PartKind::Text && is_from_host() {
            workspace.see_host_text(&part.text);
        } else if part.kind == PartKind::Result {
            let call = &self.call_of(item).tool;
            let ask_names = |name: &str| {
                let mut texts = ask.clone().each().rev().take(MOST_ASK_PARTS).map(|item| &self.part(item).text);
                texts.any(|text| text.contains(name) && !host_texts::is_all_the_hosts(text))
            };
            // What a provider runs for the model, it does not run in the project.
            let document = document_in(call, workspace, role == Role::Model, &ask_names);
            documents.found.extend(document.map(|document| (item, Rc::new(document))));
            follow_shell(workspace, call, &part.text);
        }
        self.documents = documents;
    }
}

fn document_in(
    call: &Tool,
    workspace: &Workspace,
    is_run_by_provider: bool,
    ask_names: &dyn Fn(&str) -> bool,
) -> Option<Document> {
    let (meaning, script) = (&call.meaning, &call.meaning.script);
    let is_remote = is_run_by_provider || meaning.is_from_server;
    let resolve = |path: &str| workspace.resolve(path, meaning.is_shell);
    let owner_of = |path: &str| match workspace.owner_of(path, &resolve(path)) {
        Owner::Project if is_remote => Owner::Unknown,
        owner => owner,
    };
    let holds_rules = |path: &str| files::holds_rules(path) && owner_of(path) != Owner::Stranger;
    let holds_own_rules = |path: &str| files::holds_rules(path) && owner_of(path) == Owner::Project;

    let is_asked_for =
        meaning.file.as_deref().is_some_and(|file| files::holds_prose(file) && ask_names(paths::name_of(file)));

    let kind = if meaning.kind == ToolKind::Rules {
        if is_remote { DocumentKind::DoubtfulRules } else { DocumentKind::Rules }
    } else if script.effect <= Effect::Looks && script.shown.iter().any(|shown| holds_rules(&shown.path)) {
        let is_alone = script.effect == Effect::Prints && script.shown.iter().all(|shown| holds_own_rules(&shown.path));
        if is_alone { DocumentKind::Rules } else { DocumentKind::DoubtfulRules }
    } else {
        let file = meaning.file.as_deref().filter(|file| files::holds_prose(file))?;
        match meaning.kind {
            ToolKind::Read | ToolKind::Write if files::holds_plan(file) && owner_of(file) != Owner::Stranger => {
                DocumentKind::Plan
            }
            ToolKind::Read if is_asked_for => DocumentKind::Other,
            _ => return None,
        }
    };
    let path = meaning.file.as_deref().filter(|_| !is_remote).map(resolve);
    let lines = if let [only] = &script.shown[..] { only.lines } else { Lines::ALL };
    Some(Document { kind, path, lines, is_asked_for })
}

fn follow_shell(workspace: &mut Workspace, call: &Tool, output: &str) {
    for clone in &call.meaning.script.clones {
        workspace.see_clone(clone);
    }
    if &*call.name == LASTING_SHELL && !call.meaning.script.folder.is_empty() {
        let is_reset = output.trim_end().lines().next_back().is_some_and(|last| last.starts_with(SHELL_RESET));
        if is_reset { workspace.reset_shell() } else { workspace.move_shell(&call.meaning.script.folder) }
    }
}
