//! A batch that is being considered: what would happen to each entry, and about what that would save.
//!
//! A draft is made at every boundary and mostly thrown away, so it works with estimates and writes no text.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::edits::Reason;
use super::entry::{Entry, Rewrite};
use super::layout::Place;
use super::priority::{self, Priority};
use super::situation::Situation;
use crate::transcript::{IndexRange, Role, Size, StepIndex};

/// What a batch would do with one entry.
#[derive(Debug, Clone)]
pub enum Action {
    Keep,
    /// It gives way to a line in the digest, together with its whole step.
    Fold,
    /// It gives way to a stub, because it is old or a limit demands it.
    Evict,
    /// It gives way to a stub, because a later result has made it redundant.
    EvictSuperseded,
    Clip(Rc<Rewrite>),
    /// It is reasoning that is left out.
    Strip(Reason),
}

impl Action {
    pub fn is_keep(&self) -> bool {
        matches!(self, Self::Keep)
    }

    pub fn is_fold(&self) -> bool {
        matches!(self, Self::Fold)
    }
}

pub struct Draft<'a> {
    pub situation: Situation<'a>,
    pub actions: TiVec<Place, Action>,
    pub priorities: TiVec<Place, Priority>,
    /// The entries before this one are old.
    pub recent_start: Place,
}

impl<'a> Draft<'a> {
    /// A draft that keeps everything.
    pub fn new(situation: Situation<'a>) -> Self {
        let recent_start = situation.recent_start();
        let actions = vec![Action::Keep; situation.layout.entries.len()].into();
        Self { situation, actions, priorities: priority::priorities(&situation, recent_start), recent_start }
    }

    pub fn entries(&self) -> &'a TiVec<Place, Entry> {
        &self.situation.layout.entries
    }

    pub fn places(&self) -> impl DoubleEndedIterator<Item = Place> + ExactSizeIterator + use<> {
        (Place(0)..self.actions.next_key()).each()
    }

    /// A step stays or goes as a whole, so it has the highest priority of its entries.
    pub fn priority_of(&self, step: Range<Place>) -> Priority {
        self.priorities[step].iter().copied().max().unwrap_or(Priority::Ordinary)
    }

    pub fn folds(&self) -> bool {
        self.actions.iter().any(Action::is_fold)
    }

    pub fn first_change(&self) -> Option<Place> {
        self.actions.position(|action| !action.is_keep())
    }

    /// Takes back all that the draft would do before `place`.
    pub fn keep_before(&mut self, place: Place) {
        self.actions[..place].fill(Action::Keep);
    }

    /// Folds the old steps whose priority is `highest` or lower.
    pub fn fold_old(&mut self, highest: Priority) {
        for step in self.situation.layout.steps().take_while(|step| step.end <= self.recent_start) {
            if self.priority_of(step.clone()) <= highest {
                self.actions[step].fill(Action::Fold);
            }
        }
        self.undo_invalid_folds();
    }

    /// Takes back the folds that would leave the request invalid.
    pub fn undo_invalid_folds(&mut self) {
        self.keep_late_pairs_together();
        while self.keep_programs_whole() {
            self.keep_late_pairs_together();
        }
        self.keep_model_turns_apart();
        self.keep_answers_before_inputs();
    }

    /// A late result and its call stand in different steps. If either of those stays, both must.
    fn keep_late_pairs_together(&mut self) {
        let Situation { transcript, layout, .. } = self.situation;
        let mut partners = FxHashMap::<StepIndex, Vec<StepIndex>>::default();
        for entry in layout.entries.iter() {
            if let Some(calls_step) = transcript.step_answered_late(entry.item) {
                partners.entry(entry.step).or_default().push(calls_step);
                partners.entry(calls_step).or_default().push(entry.step);
            }
        }
        let places = |step: StepIndex| layout.places_of(transcript.step_items(step));
        let mut staying: Vec<StepIndex> =
            partners.keys().copied().filter(|&step| !self.is_folded(places(step))).collect();
        // Keeping one step can bring back another.
        while let Some(step) = staying.pop() {
            for partner in partners.remove(&step).unwrap_or_default() {
                if !places(partner).is_empty() && self.is_folded(places(partner)) {
                    self.actions[places(partner)].fill(Action::Keep);
                    staying.push(partner);
                }
            }
        }
    }

    /// A step that has already gone counts as folded.
    fn is_folded(&self, step: Range<Place>) -> bool {
        self.actions[step].iter().all(Action::is_fold)
    }

    /// Two of the model's turns may not meet. Where a fold would bring them together, the step after the first stays.
    fn keep_model_turns_apart(&mut self) {
        let Situation { transcript, layout, .. } = self.situation;
        let is_model = |place: Place| layout.entries[place].role == Role::Model;
        let is_system = |place: Place| layout.entries[place].role == Role::System;
        let mut last_kept: Option<Place> = None;
        for place in self.places() {
            // System text does not part them, since it moves when a fold passes it.
            if self.actions[place].is_fold() || is_system(place) {
                continue;
            }
            if let Some(last) = last_kept
                && is_model(last)
                && is_model(place)
                && let Some(next) = (last.next()..place).each().find(|&next| !is_system(next))
                && !is_model(next)
            {
                let between = transcript.step_items(layout.entries[next].step);
                self.actions[layout.places_of(between)].fill(Action::Keep);
            }
            last_kept = Some(place);
        }
    }

    /// About what would be sent, without the leading system text and the digest.
    pub fn size(&self) -> Size {
        self.places().map(|place| self.size_after(place)).sum::<Size>() - self.situation.capacity.system_text
    }

    /// The part of `size` that can neither go nor be clipped.
    pub fn immovable_size(&self) -> Size {
        let mut size = Size::default();
        for (place, entry) in self.entries().iter_enumerated() {
            if self.priorities[place] >= Priority::Fresh && !entry.is_rewritable {
                size += entry.size;
            }
        }
        size - self.situation.capacity.system_text
    }

    /// About what would be sent in an entry's place.
    pub fn size_after(&self, place: Place) -> Size {
        let entry = &self.entries()[place];
        match &self.actions[place] {
            Action::Keep => entry.size,
            Action::Fold | Action::Strip(_) => Size::default(),
            Action::Clip(rewrite) => rewrite.size,
            Action::Evict | Action::EvictSuperseded => Size::of_part_with(entry.stub_tokens),
        }
    }

    /// About how many tokens would stand for an entry, in its place or in the digest.
    pub fn tokens_after(&self, place: Place) -> usize {
        match self.actions[place] {
            Action::Fold => self.entries()[place].line_tokens,
            _ => self.size_after(place).tokens,
        }
    }

    /// About how many tokens the draft saves on an entry. A short one's line can be longer than the entry itself.
    pub fn saving(&self, place: Place) -> f64 {
        self.entries()[place].size.tokens as f64 - self.tokens_after(place) as f64
    }
}
