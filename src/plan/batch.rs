//! Stage 5: carries a draft out. It writes the stubs and the chapter, and keeps the digest within its bound.

use std::rc::Rc;

use super::anchor::Anchor;
use super::digest_budget::DigestBudget;
use super::draft::{Action, Draft};
use super::edits::{Cause, EditKind, Reason};
use super::entry::Entry;
use super::layout::{Layout, Place};
use super::situation::Situation;
use crate::digest::{Coverage, Sections, Shown};
use crate::transcript::{IndexRange, ItemIndex, Role};

/// A chapter repeats an entry that is still sent only if its line is no longer than this.
const LONGEST_REPEATED_TOKENS: usize = 60;

/// Edits that are made together, so that they break the cache only once.
pub struct Batch {
    /// What the request holds afterwards.
    pub layout: Layout,
    /// The items that change, each with its new cause.
    pub changes: Vec<(ItemIndex, Cause)>,
    request: usize,
}

impl Batch {
    pub fn write(draft: &Draft, reason: Reason) -> Self {
        let situation = &draft.situation;
        let before = situation.layout;
        let layout = Layout { digest: before.digest.clone(), folded_until: before.folded_until, ..Layout::default() };
        let mut batch = Self { layout, changes: Vec::new(), request: situation.past.request };

        let recorded = batch.write_chapter(draft);
        batch.write_entries(draft, reason, &recorded);
        batch.shrink_digest_to_fit(situation);
        // A chapter that came with the history is folded when it is condensed.
        for item in before.digest.chapters.iter().filter_map(|chapter| chapter.source) {
            if batch.layout.digest.chapters.iter().all(|chapter| chapter.source != Some(item)) {
                batch.record(item, EditKind::Fold, reason);
            }
        }
        let first_change = batch.first_change(before);
        for item in batch.layout.strip_voided_reasoning(first_change, situation.past, &situation.settings.profile) {
            batch.record(item, EditKind::Strip, Reason::VoidedReasoning);
        }
        batch
    }

    fn record(&mut self, item: ItemIndex, kind: EditKind, reason: Reason) {
        self.changes.push((item, Cause { kind, reason, request: self.request }));
    }

    /// Adds a chapter on all up to the last step that the draft folds. Returns the items that it records whole.
    fn write_chapter(&mut self, draft: &Draft) -> Vec<ItemIndex> {
        let Situation { past, originals, anchor, note_schedule, .. } = draft.situation;
        let Some(last_folded) = draft.folds.last() else { return Vec::new() };
        let folded_until = draft.entries()[last_folded].item.next();
        // A note waits for a fold of new work.
        let note = note_schedule.note_for(past).filter(|_| folded_until > self.layout.folded_until).map(|it| &**it);
        let is_first_fold = self.layout.folded_until == ItemIndex(0);
        let sections = if is_first_fold { sections_not_in_head(&draft.situation) } else { Sections::default() };
        self.layout.folded_until = self.layout.folded_until.max(folded_until);
        let places = draft.places().take_while(|&place| place <= last_folded);
        let items =
            places.filter_map(|place| Some((draft.entries()[place].item, coverage_of(draft, place)?))).collect();
        let folded = past.chapter_items(items);

        let (digest, budget) = (&mut self.layout.digest, DigestBudget::new(&draft.situation));
        let is_cold = draft.situation.is_cold();
        // The old chapters may change only if no breakpoint stands after them, or it is of no use now.
        let may_rewrite = anchor == Anchor::AfterHead || is_cold || draft.situation.is_at_limit();
        if !folded.items.is_empty() {
            let folded_tokens = folded.items.iter().map(|&(item, _)| past.tokens_of(item)).sum();
            // The anchor was placed without regard to a note. Room for one is made below, from old detail.
            let note_tokens = if note.is_some() { budget.note_tokens() } else { 0 };
            let taken = if may_rewrite { 0 } else { digest.size().tokens.saturating_sub(note_tokens) };
            let room = budget.most_tokens.saturating_sub(taken);
            digest.append(&folded, note, &sections, budget.for_new_chapter(folded_tokens, room), originals);
        }
        if digest.size().tokens > budget.most_tokens {
            digest.condense(budget.for_old_chapters(budget.most_tokens / 8 * 7), originals);
        } else if may_rewrite && budget.is_worth_shrinking(digest, is_cold || anchor == Anchor::AfterHead) {
            digest.condense(budget.for_old_chapters(budget.most_tokens), originals);
        }
        folded.items.iter().filter(|(_, coverage)| *coverage != Coverage::PlaceOnly).map(|&(item, _)| item).collect()
    }

    /// Fills the new layout with the entries that stay, whole or rewritten.
    fn write_entries(&mut self, draft: &Draft, batch_reason: Reason, recorded: &[ItemIndex]) {
        let Situation { past, originals, .. } = draft.situation;
        let mut shown = names_in_kept_stubs(draft);
        let mut stub_for = |item: ItemIndex| Rc::new(past.stub(item, &mut shown, originals));
        for (place, entry) in draft.entries().iter_enumerated() {
            let item = entry.item;
            let entry = if recorded.binary_search(&item).is_ok() { entry.clone().recorded() } else { entry.clone() };
            let (kind, reason, rewrite) = match &draft.actions[place] {
                _ if draft.folds.has(place) => (EditKind::Fold, batch_reason, None),
                Action::Keep => {
                    self.layout.entries.push(entry);
                    continue;
                }
                Action::Strip(reason) => (EditKind::Strip, *reason, None),
                Action::Clip(rewrite) => (EditKind::Clip, batch_reason, Some(rewrite.clone())),
                Action::Evict => (EditKind::Evict, batch_reason, Some(stub_for(item))),
                Action::EvictSuperseded => (EditKind::Evict, Reason::Superseded, Some(stub_for(item))),
            };
            self.record(item, kind, reason);
            if let Some(rewrite) = rewrite {
                let (size, rewrite) = (rewrite.size, Some(rewrite));
                self.layout.entries.push(Entry { size, hidden_tokens: 0, rewrite, rent: 0.0, ..entry });
            }
        }
    }

    /// The last resort, when what cannot go leaves the digest less than its bound.
    fn shrink_digest_to_fit(&mut self, situation: &Situation) {
        let (layout, budget) = (&mut self.layout, DigestBudget::new(situation));
        let limit = situation.room.exact + situation.room.system_text;
        let without_digest = layout.size() - layout.digest.size();
        if without_digest.exceeds_in_volume(limit) {
            return;
        }
        let mut tokens = (limit - without_digest).tokens;
        while layout.size().exceeds_in_volume(limit) && tokens > 0 {
            tokens = tokens.min(layout.digest.size().tokens) / 4 * 3;
            layout.digest.condense(budget.for_old_chapters(tokens), situation.originals);
        }
        // Even an empty chapter is too much. It can go unless it is what makes the request open with a user turn.
        let first = layout.entries.get(layout.place_of(situation.past.head_end()));
        if layout.size().exceeds_in_volume(limit) && first.is_some_and(|entry| entry.role == Role::User) {
            layout.digest.chapters.clear();
        }
    }

    /// The first item that is no longer sent as it was. A fold or a new digest moves them all, and gives `None`.
    pub fn first_change(&self, before: &Layout) -> Option<ItemIndex> {
        let (old, new) = (&before.digest.chapters, &self.layout.digest.chapters);
        let keeps_digest = old.len() == new.len() && old.iter().zip(new).all(|(old, new)| Rc::ptr_eq(old, new));
        let folds = self.changes.iter().any(|(_, cause)| cause.kind == EditKind::Fold);
        (keeps_digest && !folds)
            .then(|| self.changes.iter().map(|&(item, _)| item).fold(ItemIndex(usize::MAX), Ord::min))
    }
}

/// How the new chapter tells of an entry that stands before the last folded step.
///
/// It also tells of those that stay, such as the current ask, so that the digest has everything in its true order.
fn coverage_of(draft: &Draft, place: Place) -> Option<Coverage> {
    let entry = &draft.entries()[place];
    let was_passed_before = entry.item < draft.situation.layout.folded_until;
    if entry.is_recorded || entry.item < draft.situation.past.head_end() || entry.role == Role::Summary {
        None
    } else if draft.folds.has(place) {
        Some(if was_passed_before { Coverage::Overdue } else { Coverage::Whole })
    } else if was_passed_before {
        None
    } else {
        let is_repeated = entry.line_tokens <= LONGEST_REPEATED_TOKENS && entry.role != Role::System;
        Some(if is_repeated { Coverage::AlsoSent } else { Coverage::PlaceOnly })
    }
}

/// A host's summary can be a digest that has them already.
fn sections_not_in_head(&Situation { past, settings, .. }: &Situation) -> Sections {
    let summaries = (ItemIndex(0)..past.head_end()).each().filter(|&item| past.item(item).role == Role::Summary);
    summaries.fold(settings.sections.clone(), |sections, item| sections.missing_from(&past.part(item).text))
}

/// A new stub need not repeat a name that an older one shows.
fn names_in_kept_stubs(draft: &Draft) -> Shown {
    let mut shown = Shown::default();
    for (place, entry) in draft.entries().iter_enumerated() {
        if let Some(rewrite) = entry.rewrite.as_ref().filter(|_| draft.keeps(place)) {
            shown.add(&rewrite.text);
        }
    }
    shown
}
