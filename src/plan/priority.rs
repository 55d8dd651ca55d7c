//! What stays although it is old, and how firmly.

use typed_index_collections::TiVec;

use super::entry::Entry;
use super::layout::Place;
use super::situation::Situation;
use crate::conventions::{ToolKind, files};
use crate::transcript::{Role, Update};

/// An entry's claim to stay. Under a limit the weakest give way first, and the recent work after `Recalled`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// It goes once it is old.
    Ordinary,
    /// It shows the state of a file that is still being edited.
    WorkingSet,
    /// It was set aside once, and the model fetched it again.
    Recalled,
    /// The newest to-do list.
    Plan,
    /// The caller protects it, or we do not understand it.
    Protected,
    /// It is part of the step that the model is about to answer.
    Fresh,
    /// System text, a host's summary and the user's current ask.
    Essential,
}

pub fn priorities(situation: &Situation, recent_start: Place) -> TiVec<Place, Priority> {
    let entries = &situation.layout.entries;
    let mut priorities: TiVec<Place, _> = entries.iter().map(|entry| own_priority(situation, entry)).collect();
    // A plan in prose needs no priority, since the digest keeps it whole.
    let sets_todo_list = |entry: &Entry| entry.accomplished == ToolKind::Plan && !entry.is_more_than_work;
    if let Some(plan) = entries.rposition(sets_todo_list) {
        priorities[plan] = priorities[plan].max(Priority::Plan);
    }
    for place in working_set(situation, recent_start) {
        priorities[place] = priorities[place].max(Priority::WorkingSet);
    }
    rank_overridden(situation, &mut priorities);
    rank_running(situation, &mut priorities);
    priorities
}

/// The newest compaction block stays, since it is all that the model has of what came before. An older one is spent,
/// and so is an update of settings once a compaction or later updates have overridden it.
fn rank_overridden(&Situation { past, layout, ties, .. }: &Situation, priorities: &mut TiVec<Place, Priority>) {
    let mut newest_compaction = None;
    let mut set_later = Update::default();
    let may_override = |entry: &Entry| entry.is_compaction || (ties.has_updates && entry.role == Role::System);
    for (place, entry) in layout.entries.iter_enumerated().rev().filter(|(_, entry)| may_override(entry)) {
        let item = past.item(entry.item);
        if entry.is_compaction && *newest_compaction.get_or_insert(item.message) == item.message {
            priorities[place] = Priority::Essential;
            continue;
        }
        let is_spent = item.update.map_or(entry.role == Role::Model, |update| {
            update.is_alone && (newest_compaction.is_some() || set_later.covers(update))
        });
        set_later.add(item.update.unwrap_or_default());
        if is_spent
            && (past.head_end()..past.boundary.fresh).contains(&entry.item)
            && !past.message_of(entry.item).is_pinned
        {
            priorities[place] = Priority::Ordinary;
        }
    }
}

/// A call that is still running stays. A program may be replayed from its calls' results, so those stay too.
/// One that the user has talked past was abandoned.
fn rank_running(&Situation { past, layout, ties, .. }: &Situation, priorities: &mut TiVec<Place, Priority>) {
    if ties.running_tools.is_empty() && ties.running_programs.is_empty() {
        return;
    }
    let of_this_ask = &layout.entries[layout.place_of(past.boundary.ask.start)..];
    let programs = of_this_ask.iter().filter(|entry| ties.running_programs.contains(&entry.item));
    let groups: Vec<_> = programs.map(|program| ties.group(program.step)).collect();
    for (entry, priority) in layout.entries.iter().zip(priorities) {
        if ties.running_tools.contains(&entry.item) || groups.contains(&ties.group(entry.step)) {
            *priority = Priority::Protected.max(*priority);
        }
    }
}

/// The priority that an entry has whatever the other entries are.
fn own_priority(situation: &Situation, entry: &Entry) -> Priority {
    let boundary = situation.past.boundary;
    if matches!(entry.role, Role::System | Role::Summary) || boundary.ask.contains(&entry.item) {
        Priority::Essential
    } else if entry.item >= boundary.fresh {
        Priority::Fresh
    } else if entry.is_protected {
        Priority::Protected
    } else if entry.was_recalled && situation.age(entry.item) < situation.recalled_tokens() {
        Priority::Recalled
    } else {
        Priority::Ordinary
    }
}

/// The working set's budget could not hold more, and each entry is compared with each of them.
const MOST_EDITED_FILES: usize = 24;

struct EditedFile<'a> {
    path: &'a str,
    /// Whether the walk back through the history has met a result that shows the whole file.
    is_shown_whole: bool,
}

/// The old results that show the state of the files still being edited: the newest read or write of each, and the
/// edits since. The newest are taken first, as far as the budget goes.
fn working_set(situation: &Situation, recent_start: Place) -> Vec<Place> {
    let Situation { past, settings, policy, layout, .. } = *situation;
    let mut budget = situation.room.in_our_tokens(settings.working_set_tokens);
    let mut edited: Vec<EditedFile> = Vec::new();
    let mut kept = Vec::new();
    for (place, entry) in layout.entries.iter_enumerated().rev() {
        let kind @ (ToolKind::Read | ToolKind::Write | ToolKind::Edit) = entry.accomplished else { continue };
        let path = entry.file.as_deref().unwrap_or("");
        let is_this_file = |file: &EditedFile| files::may_be_same(file.path, path);
        let is_old = place < recent_start;

        let is_live_edit =
            kind != ToolKind::Read && (!is_old || situation.age(entry.item) < policy.still_edited_tokens);
        if is_live_edit && edited.len() < MOST_EDITED_FILES && !edited.iter().any(is_this_file) {
            edited.push(EditedFile { path, is_shown_whole: false });
        }
        let Some(file) = edited.iter_mut().find(|file| is_this_file(file)) else { continue };
        if file.is_shown_whole {
            continue;
        }

        let call = past.item(entry.item).partner.unwrap_or(entry.item);
        let tokens = entry.size.tokens + past.tokens_of(call);
        file.is_shown_whole = kind == ToolKind::Write || (kind == ToolKind::Read && tokens >= policy.glimpse_tokens);
        if is_old && entry.rewrite.is_none() && tokens <= budget {
            budget -= tokens;
            kept.push(place);
        }
    }
    kept
}
