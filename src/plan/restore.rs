//! Brings folded steps back. A result can arrive after its call was folded, and a folded program can call again.
//!
//! This can happen at every boundary, so it edits the layout in place and looks only at the steps beside each gap.

use super::Planner;
use super::anchor::Anchor;
use super::edits::{Cause, EditKind, Reason};
use super::entry::Entry;
use super::past::Past;
use super::ties;
use crate::transcript::{IndexRange, ItemIndex, StepIndex};

impl Planner {
    /// Brings back the steps that are `needed`, and all that a valid request then needs.
    pub(super) fn restore(&mut self, mut needed: Vec<StepIndex>, past: Past) {
        let mut first_change = ItemIndex(usize::MAX);
        while !needed.is_empty() {
            let mut restored = Vec::new();
            for step in self.ties.with_groups(needed) {
                for item in past.step_items(step).each() {
                    if self.is_folded(item) && item >= self.stored_chapters_end(past) {
                        self.restore_item(item, past);
                        first_change = first_change.min(item);
                        restored.push(step);
                    }
                }
            }
            restored.dedup();
            let situation = self.situation(past);
            needed = restored.into_iter().flat_map(|step| ties::separators_beside(&situation, step)).collect();
        }
        for item in self.layout.strip_voided_reasoning(Some(first_change), past, &self.settings.profile) {
            self.causes[item] = Some(voided(past));
        }
        if let Anchor::Before(item) = self.anchor {
            self.anchor = Anchor::Before(item.min(first_change));
        }
        self.record_break(self.layout.digest.size().tokens + self.layout.entry_tokens_before(first_change), past);
    }

    fn restore_item(&mut self, item: ItemIndex, past: Past) {
        // Claude refuses thinking that was once left out and then comes back.
        if past.part(item).is_removable_reasoning() {
            self.causes[item] = Some(voided(past));
        } else {
            self.causes[item] = None;
            self.layout.entries.insert(self.layout.place_of(item), Entry::whole(past, item, &self.settings).recorded());
        }
    }
}

fn voided(past: Past) -> Cause {
    Cause { kind: EditKind::Strip, reason: Reason::VoidedReasoning, request: past.request }
}
