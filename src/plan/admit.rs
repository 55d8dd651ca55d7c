//! Stage 1: brings the layout up to date with the items that came since the last boundary.

use std::rc::Rc;

use super::Planner;
use super::back_off::BackOff;
use super::edits::{Cause, EditKind, Reason};
use super::entry::Entry;
use super::past::Past;
use crate::cost::ReportedInput;
use crate::digest::Chapter;
use crate::transcript::{Delivery, IndexRange, Item, ItemIndex, PartKind, Role};

impl Planner {
    /// `usage` is that of the last request, which the first new item answers. Returns the tokens that were added.
    pub(super) fn admit(&mut self, past: Past, usage: Option<ReportedInput>) -> usize {
        let new_items = self.causes.next_key()..past.boundary.item;
        if let Some(usage) = usage {
            self.follow_usage(usage, past);
        }
        // What the model needed in view for one ask says little about the next.
        if past.boundary.ask.start >= new_items.start && !past.boundary.ask.is_empty() {
            self.back_off = BackOff::default();
        }
        let mut needed = Vec::new();
        for item in new_items.each() {
            let tied = self.ties.admit(past, item).into_iter();
            needed.extend(tied.filter(|&tied| self.is_folded(tied)).map(|tied| past.item(tied).step));
            self.admit_item(past, item);
        }
        let hidden_tokens = self.weigh_reasoning(new_items.clone(), usage.map_or(0, |usage| usage.output), past);
        self.room = self.settings.limits.room(past.system_text(), self.settings.overhead, &self.calibration);
        if !needed.is_empty() {
            self.restore(needed, past);
        }
        past.tokens_since(new_items.start) + hidden_tokens
    }

    fn admit_item(&mut self, past: Past, item: ItemIndex) {
        self.causes.push(None);
        let Item { role, kind, delivery, repeats, .. } = past.item(item);
        // A chapter stands in the user's turn, right after the head. The same text anywhere else is only text.
        if item == self.stored_chapters_end(past) && role == Role::User && kind == PartKind::Text {
            let text = &past.part(item).text;
            self.opens_with_digest |= Chapter::opens(text);
            if let Some(chapter) = Chapter::parse(text, Some(item)) {
                self.layout.digest.chapters.push(Rc::new(chapter));
                self.stored_chapters += 1;
                return;
            }
        }
        if delivery == Delivery::Failed {
            self.drop_failed_turns_before(past, item);
        }
        let was_recalled =
            self.settings.is_answer_of_recall(past, item) || repeats.is_some_and(|it| self.causes[it].is_some());
        // A file that has changed since would have been read again anyway.
        let was_just_set_aside = |earlier: ItemIndex| {
            self.causes[earlier].is_some_and(|cause| self.break_at(cause.request).is_some())
                && past.part(earlier).hash == past.part(item).hash
        };
        if self.settings.is_answer_of_recall(past, item) || repeats.is_some_and(was_just_set_aside) {
            self.back_off.add_reread(past.tokens_of(item));
        }
        self.layout.entries.push(Entry { was_recalled, ..Entry::whole(past, item, &self.settings) });
    }

    pub(super) fn stored_chapters_end(&self, past: Past) -> ItemIndex {
        ItemIndex(past.head_end().0 + self.stored_chapters)
    }

    /// Hosts never send a failed turn, so dropping one costs no cache and need not wait for a batch. The newest
    /// stays, so that a retry still sees why the last try failed.
    fn drop_failed_turns_before(&mut self, past: Past, newest: ItemIndex) {
        let cause = Cause { kind: EditKind::Drop, reason: Reason::FailedTurn, request: past.request };
        self.layout.entries.retain(|entry| {
            let Item { message, delivery, .. } = past.item(entry.item);
            let is_dropped = delivery == Delivery::Failed && message < past.item(newest).message;
            if is_dropped {
                self.causes[entry.item] = Some(cause);
            }
            !is_dropped
        });
    }

    pub(super) fn is_folded(&self, item: ItemIndex) -> bool {
        self.causes[item].is_some_and(|cause| cause.kind == EditKind::Fold)
    }
}
