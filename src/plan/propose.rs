//! Stage 2: drafts a batch of all that could go at this boundary, without asking whether it pays.

use super::draft::{Action, Draft};
use super::edits::Reason;
use super::layout::Place;
use super::priority::Priority;
use super::situation::Situation;
use super::timing::{self, Terms};
use crate::models::Vendor;
use crate::transcript::{IndexRange, ItemIndex, PartKind, Signature};

pub fn propose(situation: Situation<'_>) -> Draft<'_> {
    let mut draft = Draft::new(situation);
    if situation.anchor.allows_folding() {
        draft.fold_old(Priority::Ordinary);
        // A step that stays for the sake of one result can still lose its others.
        evict_old(&mut draft, Priority::Ordinary);
    } else {
        // A result left in place would hold the anchor back, and every later batch would pay for that.
        evict_old(&mut draft, Priority::WorkingSet);
    }
    remove_useless(&mut draft);
    // A dearer tier raises the price of the whole request, so avoiding it is worth breaking the anchor's promise.
    // At a limit, `fit` does the folding.
    let may_leave_tier = situation.awaits_reply() && !situation.is_at_limit() && timing::is_in_dearer_tier(&situation);
    if may_leave_tier && !situation.anchor.allows_folding() {
        let unfolded = draft.folds.clone();
        draft.fold_old(Priority::Ordinary);
        if !Terms::of(&draft).leaves_tier {
            draft.folds = unfolded;
        }
    }
    draft
}

/// The fold that the caller asked for. The task is finished, so the files that it was editing need not stay.
pub fn fold_before(situation: Situation<'_>, item: ItemIndex) -> Draft<'_> {
    let mut draft = Draft::new(situation);
    draft.recent_start = situation.layout.place_of(item);
    draft.fold_old(Priority::Recalled);
    evict_old(&mut draft, Priority::Recalled);
    remove_useless(&mut draft);
    draft
}

/// Adds the results that the caller keeps only briefly. They join a batch that is due, and never bring one about.
pub fn evict_brief(draft: &mut Draft) {
    for place in draft.places() {
        let may_go = draft.keeps(place) && draft.priorities[place] < Priority::Protected;
        if may_go && draft.entries()[place].goes_with_next_batch() {
            draft.actions[place] = Action::Evict;
        }
    }
}

/// Evicts the old results whose priority is `highest` or lower.
fn evict_old(draft: &mut Draft, highest: Priority) {
    for place in (Place(0)..draft.recent_start).each() {
        let may_go = draft.keeps(place) && draft.priorities[place] <= highest;
        if may_go && draft.entries()[place].is_evicted_when_old() {
            draft.actions[place] = Action::Evict;
        }
    }
}

/// Everything after the draft's first change is cached anew anyway. So there it also takes what has become useless,
/// however recent: superseded results, and thinking about earlier asks.
fn remove_useless(draft: &mut Draft) {
    let Situation { past, layout, .. } = draft.situation;
    let Some(first_change) = draft.first_change() else { return };
    // Claude lets thinking go only from the start, and only a fold is sure to take all of it from there.
    let may_strip = draft.has_folds();
    for place in (first_change..layout.place_of(past.boundary.fresh)).each() {
        if !draft.keeps(place) {
            continue;
        }
        let entry = &layout.entries[place];
        let is_superseded = past.item(entry.item).superseded_by.is_some();
        if is_superseded && draft.priorities[place] < Priority::Protected && entry.is_worth_evicting() {
            draft.actions[place] = Action::EvictSuperseded;
        } else if may_strip && is_spent_thinking(&draft.situation, entry.item) {
            draft.actions[place] = Action::Strip(Reason::SpentReasoning);
        }
    }
}

/// Whether the item is Claude's thinking about an earlier ask. Other vendors sign their thinking as Claude does,
/// but refuse a call that comes without it.
fn is_spent_thinking(situation: &Situation, item: ItemIndex) -> bool {
    let Situation { past, settings, .. } = situation;
    item < past.boundary.ask.start
        && past.item(item).kind == PartKind::Reasoning(Signature::Removable)
        && (settings.profile.family.vendor == Vendor::Anthropic || past.message_of(item).is_by_claude)
}
