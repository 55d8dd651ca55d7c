//! Stage 1: brings the layout up to date with the items that came since the last boundary.

use std::ops::Range;
use std::rc::Rc;

use super::Planner;
use super::anchor::Anchor;
use super::batch::Batch;
use super::capacity::Capacity;
use super::edits::{Cause, EditKind, Reason};
use super::entry::Entry;
use crate::digest::Chapter;
use crate::transcript::{Delivery, IndexRange, Item, ItemIndex, PartKind, Role, StepIndex, Transcript};

/// The newest failed turn stays, so that a retry still sees why the last try failed.
pub const FAILED_TURNS_KEPT: usize = 1;

impl Planner {
    pub(super) fn admit(&mut self, transcript: &Transcript) {
        let new_items = self.causes.next_key()..self.boundary(transcript).item;
        // The first new item is the reply to the last request, and that request is still in the layout.
        if !new_items.is_empty()
            && let Some(reported) = transcript.message_of(new_items.start).reported_input
        {
            self.calibration.observe(reported, (self.layout.size() - self.capacity.system_text).tokens);
        }
        for item in new_items.each() {
            self.admit_item(transcript, item);
        }
        self.capacity = Capacity::new(transcript, &self.settings, &self.calibration);
        self.drop_failed_turns(transcript);
        self.restore_steps_answered_late(transcript, new_items);
    }

    fn admit_item(&mut self, transcript: &Transcript, item: ItemIndex) {
        self.causes.push(None);
        if let Some(text) = self.text_in_place_of_chapter(transcript, item) {
            self.opens_with_digest |= Chapter::opens(text);
            if let Some(chapter) = Chapter::parse(text, Some(item)) {
                self.layout.digest.chapters.push(Rc::new(chapter));
                self.carried_chapters += 1;
                return;
            }
        }
        let message = transcript.items[item].message;
        if transcript.messages[message].delivery == Delivery::Failed && self.failed_turns.last() != Some(&message) {
            self.failed_turns.push(message);
        }
        let was_recalled = self.fetches_again(transcript, item);
        self.layout.entries.push(Entry { was_recalled, ..Entry::whole(transcript, item, &self.settings) });
    }

    /// The item's text, if it stands where a chapter would: in the user's turn, right after the head. The same text
    /// anywhere else, or in a file or a result, is only text.
    fn text_in_place_of_chapter<'a>(&self, transcript: &'a Transcript, item: ItemIndex) -> Option<&'a str> {
        let Item { role, kind, .. } = transcript.items[item];
        let follows_head = item.0 == transcript.head_end.0 + self.carried_chapters;
        (follows_head && role == Role::User && kind == PartKind::Text).then(|| &*transcript.part(item).text)
    }

    /// Whether the model got this item from the recall tool, or by repeating a call whose result was set aside.
    fn fetches_again(&self, transcript: &Transcript, item: ItemIndex) -> bool {
        self.settings.is_answer_of_recall(transcript, item)
            || transcript.items[item].repeats.is_some_and(|earlier| self.causes[earlier].is_some())
    }

    /// Hosts never send a failed turn, so dropping one costs no cache and need not wait for a batch.
    fn drop_failed_turns(&mut self, transcript: &Transcript) {
        let count = self.failed_turns.len().saturating_sub(FAILED_TURNS_KEPT);
        if count == 0 {
            return;
        }
        let dropped: Vec<_> = self.failed_turns.drain(..count).collect();
        let cause = Cause { kind: EditKind::Drop, reason: Reason::FailedTurn, boundary: self.boundaries_passed };
        self.layout.entries.retain(|entry| {
            let is_dropped = dropped.contains(&transcript.items[entry.item].message);
            if is_dropped {
                self.causes[entry.item] = Some(cause);
            }
            !is_dropped
        });
    }

    /// A program can call again after it was folded. It then comes back with all its calls.
    fn steps_of_folded_programs(&self, transcript: &Transcript, new_items: Range<ItemIndex>) -> Vec<StepIndex> {
        let mut programs: Vec<_> = new_items.each().flat_map(|item| transcript.programs_of(item)).collect();
        programs.retain(|&program| self.causes[program].is_some());
        if programs.is_empty() {
            return Vec::new();
        }
        let calls = transcript.program_calls.iter().filter(|call| programs.contains(&call.program));
        calls.flat_map(|call| [call.item, call.program]).map(|item| transcript.items[item].step).collect()
    }

    /// A result can arrive after its call was folded. The call's step then comes back, or the result would be an orphan.
    #[inline(never)]
    fn restore_steps_answered_late(&mut self, transcript: &Transcript, new_items: Range<ItemIndex>) {
        let mut steps: Vec<StepIndex> =
            new_items.each().filter_map(|item| transcript.step_answered_late(item)).collect();
        steps.extend(self.steps_of_folded_programs(transcript, new_items.clone()));
        let mut restored = Vec::new();
        while let Some(step) = steps.pop() {
            for item in transcript.step_items(step).each().take_while(|&item| item < new_items.end) {
                let is_folded = self.causes[item].is_some_and(|cause| cause.kind == EditKind::Fold);
                // Claude refuses thinking that was once left out and then comes back.
                if !is_folded || transcript.part(item).is_removable_reasoning() {
                    continue;
                }
                let entry = Entry::whole(transcript, item, &self.settings).recorded();
                self.layout.entries.insert(self.layout.place_of(item), entry);
                self.causes[item] = None;
                restored.push(item);
                // The step may itself hold a late result, or a call that was answered late.
                if let Some(partner) = transcript.items[item].partner.filter(|&partner| partner < new_items.end) {
                    steps.push(transcript.items[partner].step);
                }
            }
        }
        let Some(first) = restored.into_iter().min() else { return };
        let unchanged = &self.layout.entries[..self.layout.place_of(first)];
        let unchanged_tokens: usize = unchanged.iter().map(|entry| entry.size.tokens).sum();
        self.record_break(self.layout.digest.size().tokens + unchanged_tokens);
        if let Anchor::Before(item) = self.anchor {
            self.anchor = Anchor::Before(item.min(first));
        }
        if self.settings.profile.bound_reasoning && transcript.has_reasoning {
            let mut batch = Batch { layout: self.layout.clone(), changes: Vec::new() };
            batch.strip_voided_reasoning(&self.situation(transcript), Some(first));
            self.commit(batch, transcript);
        }
    }
}
