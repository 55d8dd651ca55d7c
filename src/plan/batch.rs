//! Stage 5: carries a draft out. It writes the stubs and the chapter, and keeps the digest within its bound.

use std::rc::Rc;

use super::anchor::Anchor;
use super::digest_budget::DigestBudget;
use super::draft::{Action, Draft};
use super::edits::{EditKind, Reason};
use super::entry::{Entry, Rewrite};
use super::layout::{Layout, Place};
use super::situation::Situation;
use super::timing::is_bound_reasoning;
use crate::digest::{self, ChapterItems, Coverage, Shown};
use crate::transcript::{ItemIndex, Part, Role};

/// A chapter repeats an entry that is still sent only if its line is no longer than this.
const LONGEST_REPEATED_TOKENS: usize = 300;

/// Edits that are made together, so that they break the cache only once.
pub struct Batch {
    /// What the request holds afterwards.
    pub layout: Layout,
    pub changes: Vec<Change>,
}

pub struct Change {
    pub item: ItemIndex,
    pub kind: EditKind,
    pub reason: Reason,
}

// Inlined, the rare steps make one huge function that V8 is slow to compile in a new process.
#[inline(never)]
pub fn write(draft: &Draft, reason: Reason, note: Option<&str>) -> Batch {
    let situation = &draft.situation;
    let before = situation.layout;
    let layout = Layout { digest: before.digest.clone(), folded_until: before.folded_until, ..Layout::default() };
    let mut batch = Batch { layout, changes: Vec::new() };

    let recorded = batch.write_chapter(draft, note);
    batch.write_entries(draft, reason, &recorded);
    batch.shrink_digest_to_fit(situation);
    let first_changed = batch.changes.first().map(|change| change.item);
    batch.strip_voided_reasoning(situation, first_changed);
    batch
}

impl Batch {
    /// Adds a chapter on all up to the last step that the draft folds. Returns the items that it records whole.
    #[inline(never)]
    fn write_chapter(&mut self, draft: &Draft, note: Option<&str>) -> Vec<ItemIndex> {
        let Situation { transcript, boundary, originals, anchor, .. } = draft.situation;
        let Some(last_folded) = draft.actions.rposition(Action::is_fold) else { return Vec::new() };
        self.layout.folded_until = self.layout.folded_until.max(draft.entries()[last_folded].item.next());
        let places = draft.places().take_while(|&place| place <= last_folded);
        let items =
            places.filter_map(|place| Some((draft.entries()[place].item, coverage_of(draft, place)?))).collect();
        let folded = ChapterItems { transcript, items, horizon: boundary.item };

        let (digest, budget) = (&mut self.layout.digest, DigestBudget::new(&draft.situation));
        let is_cold = draft.situation.is_cold();
        // The old chapters may change only if no breakpoint stands after them, or it is of no use now.
        let may_rewrite = anchor == Anchor::AfterHead || is_cold || draft.situation.is_at_limit();
        if may_rewrite && budget.is_worth_shrinking(digest, is_cold || anchor == Anchor::AfterHead) {
            digest.condense(budget.for_old_chapters(budget.most_tokens), originals);
        }
        if !folded.items.is_empty() {
            let folded_tokens = folded.items.iter().map(|&(item, _)| transcript.part(item).size.tokens).sum();
            // The anchor was placed without regard to a note. Room for one is made below, from old detail.
            let note_tokens = if note.is_some() { budget.note_tokens() } else { 0 };
            let taken = if may_rewrite { 0 } else { digest.size().tokens.saturating_sub(note_tokens) };
            let room = budget.most_tokens.saturating_sub(taken);
            digest.append(&folded, note, budget.for_new_chapter(folded_tokens, room), originals);
        }
        if digest.size().tokens > budget.most_tokens {
            digest.condense(budget.for_old_chapters(budget.most_tokens / 8 * 7), originals);
        }
        folded.items.iter().filter(|(_, coverage)| *coverage != Coverage::PlaceOnly).map(|&(item, _)| item).collect()
    }

    /// Fills the new layout with the entries that stay, whole or rewritten.
    fn write_entries(&mut self, draft: &Draft, batch_reason: Reason, recorded: &[ItemIndex]) {
        let Situation { transcript, originals, .. } = draft.situation;
        let mut shown = names_in_kept_stubs(draft);
        let mut stub_for = |item: ItemIndex| {
            let part = transcript.part(item);
            Rewrite::new(part, digest::stub(transcript, item, &mut shown, originals), part.media.len())
        };
        for (entry, action) in draft.entries().iter().zip(&draft.actions) {
            let item = entry.item;
            let entry = if recorded.binary_search(&item).is_ok() { entry.clone().recorded() } else { entry.clone() };
            let (kind, reason, rewrite) = match action {
                Action::Keep => {
                    self.layout.entries.push(entry);
                    continue;
                }
                Action::Fold => (EditKind::Fold, batch_reason, None),
                Action::Strip(reason) => (EditKind::Strip, *reason, None),
                Action::Clip(rewrite) => (EditKind::Clip, batch_reason, Some(rewrite.clone())),
                Action::Evict => (EditKind::Evict, batch_reason, Some(stub_for(item))),
                Action::EvictSuperseded => (EditKind::Evict, Reason::Superseded, Some(stub_for(item))),
            };
            self.changes.push(Change { item, kind, reason });
            if let Some(rewrite) = rewrite {
                self.layout.entries.push(Entry { size: rewrite.size, rewrite: Some(rewrite), rent: 0.0, ..entry });
            }
        }
    }

    /// The last resort, when what cannot go leaves the digest less than its bound.
    fn shrink_digest_to_fit(&mut self, situation: &Situation) {
        let (layout, budget) = (&mut self.layout, DigestBudget::new(situation));
        let limit = situation.capacity.exact_limit + situation.capacity.system_text;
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
        let first = layout.entries.get(layout.place_of(situation.transcript.head_end));
        if layout.size().exceeds_in_volume(limit) && first.is_some_and(|entry| entry.role == Role::User) {
            layout.digest.chapters.clear();
        }
    }

    /// Whether the batch has written a chapter.
    pub fn adds_chapter(&self, before: &Layout) -> bool {
        self.layout.folded_until > before.folded_until
    }

    /// Whether the batch changes the digest or what directly follows it, and so the prefix of everything after.
    pub fn moves_everything(&self, before: &Layout) -> bool {
        let (old, new) = (&before.digest.chapters, &self.layout.digest.chapters);
        let keeps_digest = old.len() == new.len() && old.iter().zip(new).all(|(old, new)| Rc::ptr_eq(old, new));
        !keeps_digest || self.changes.iter().any(|change| change.kind == EditKind::Fold)
    }

    /// Bound reasoning after the first change would be refused, so it is left out from now on.
    pub fn strip_voided_reasoning(&mut self, situation: &Situation, first_changed: Option<ItemIndex>) {
        let Situation { transcript, boundary, settings, layout, .. } = *situation;
        let moves_everything = self.moves_everything(layout);
        self.layout.entries.retain(|&Entry { item, .. }| {
            let part = transcript.part(item);
            let follows_change = moves_everything || first_changed.is_some_and(|first| item > first);
            if !follows_change || !is_bound_reasoning(&settings.profile, part.kind) || !part.is_removable_reasoning() {
                return true;
            }
            // The request's last message must keep its role, so it cannot be emptied.
            let is_last_message = transcript.items[item].message.next() == boundary.message;
            if is_last_message && transcript.message_of(item).parts.iter().all(Part::is_removable_reasoning) {
                return true;
            }
            self.changes.push(Change { item, kind: EditKind::Strip, reason: Reason::VoidedReasoning });
            false
        });
    }
}

/// How the new chapter tells of an entry that stands before the last folded step.
///
/// It also tells of those that stay, such as the current ask, so that the digest has everything in its true order.
fn coverage_of(draft: &Draft, place: Place) -> Option<Coverage> {
    let entry = &draft.entries()[place];
    let was_passed_before = entry.item < draft.situation.layout.folded_until;
    if entry.is_recorded || matches!(entry.role, Role::System | Role::Summary) {
        None
    } else if draft.actions[place].is_fold() {
        Some(if was_passed_before { Coverage::Overdue } else { Coverage::Whole })
    } else if was_passed_before {
        None
    } else {
        Some(if entry.line_tokens <= LONGEST_REPEATED_TOKENS { Coverage::AlsoSent } else { Coverage::PlaceOnly })
    }
}

/// A new stub need not repeat a name that an older one shows.
fn names_in_kept_stubs(draft: &Draft) -> Shown {
    let mut shown = Shown::default();
    for (entry, action) in draft.entries().iter().zip(&draft.actions) {
        if let (Some(rewrite), Action::Keep) = (&entry.rewrite, action) {
            shown.add(&rewrite.text);
        }
    }
    shown
}
