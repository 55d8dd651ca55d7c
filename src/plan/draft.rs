//! A batch that is being considered: what would happen to each entry, and about what that would save.
//!
//! A draft is made at every boundary and mostly thrown away, so it works with estimates and writes no text.

use std::ops::Range;
use std::rc::Rc;

use typed_index_collections::TiVec;

use super::digest_budget::DigestBudget;
use super::edits::Reason;
use super::entry::{Entry, Rewrite};
use super::layout::Place;
use super::priority::{self, Priority};
use super::situation::Situation;
use super::ties::Folds;
use crate::transcript::{IndexRange, Size};

/// What a batch would do with an entry that it does not fold.
#[derive(Debug, Clone)]
pub enum Action {
    Keep,
    /// It gives way to a stub, because it is old or a limit demands it.
    Evict,
    /// It gives way to a stub, because a later result has made it redundant.
    EvictSuperseded,
    Clip(Rc<Rewrite>),
    /// It is reasoning that is left out.
    Strip(Reason),
}

pub struct Draft<'a> {
    pub situation: Situation<'a>,
    /// These give way to lines in the digest.
    pub folds: Folds,
    pub actions: TiVec<Place, Action>,
    pub priorities: TiVec<Place, Priority>,
    /// The entries before this one are old.
    pub recent_start: Place,
    /// By how much the digest would grow for each token of the model's words that is folded.
    talk_share: f64,
}

impl<'a> Draft<'a> {
    /// A draft that keeps everything.
    pub fn new(situation: Situation<'a>) -> Self {
        let recent_start = situation.recent_start();
        let actions = vec![Action::Keep; situation.layout.entries.len()].into();
        let priorities = priority::priorities(&situation, recent_start);
        let talk_share = DigestBudget::new(&situation).talk_share(situation.layout, recent_start);
        Self { situation, folds: Folds::default(), actions, priorities, recent_start, talk_share }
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

    pub fn has_folds(&self) -> bool {
        self.folds.last().is_some()
    }

    /// Whether the entry would be sent as it is now.
    pub fn keeps(&self, place: Place) -> bool {
        !self.folds.has(place) && matches!(self.actions[place], Action::Keep)
    }

    pub fn first_change(&self) -> Option<Place> {
        self.places().find(|&place| !self.keeps(place))
    }

    /// Takes back the edits before `place`. Folds are all or nothing, since they break the cache at the head.
    pub fn keep_before(&mut self, place: Place) {
        self.actions[..place].fill(Action::Keep);
    }

    /// Also folds the old steps whose priority is `highest` or lower.
    pub fn fold_old(&mut self, highest: Priority) {
        self.folds = Folds::among(&self.situation, |step| {
            self.folds.has(step.start) || (step.end <= self.recent_start && self.priority_of(step) <= highest)
        });
    }

    /// About what would be sent, without the leading system text and the digest.
    pub fn size(&self) -> Size {
        self.places().map(|place| self.size_after(place)).sum::<Size>() - self.situation.room.system_text
    }

    /// The part of `size` that can neither go nor be clipped.
    pub fn immovable_size(&self) -> Size {
        let mut size = Size::default();
        for (place, entry) in self.entries().iter_enumerated() {
            if self.priorities[place] >= Priority::Fresh && !entry.is_rewritable {
                size += entry.size;
            }
        }
        size - self.situation.room.system_text
    }

    /// About what would be sent in an entry's place.
    pub fn size_after(&self, place: Place) -> Size {
        let entry = &self.entries()[place];
        match &self.actions[place] {
            _ if self.folds.has(place) => Size::default(),
            Action::Keep => entry.size,
            Action::Strip(_) => Size::default(),
            Action::Clip(rewrite) => rewrite.size,
            Action::Evict | Action::EvictSuperseded => Size::of_part_with(entry.stub_tokens),
        }
    }

    /// About how many tokens would stand for an entry, in its place or in the digest.
    pub fn tokens_after(&self, place: Place) -> usize {
        match &self.entries()[place] {
            _ if !self.folds.has(place) => self.size_after(place).tokens,
            entry if entry.is_talk => (entry.line_tokens as f64 * self.talk_share) as usize,
            entry => entry.line_tokens,
        }
    }

    /// About how many tokens the draft saves on an entry. A short one's line can be longer than the entry itself.
    pub fn saving(&self, place: Place) -> f64 {
        self.entries()[place].size.tokens as f64 - self.tokens_after(place) as f64
    }

    pub fn total_saving(&self) -> f64 {
        self.places().map(|place| self.saving(place)).sum()
    }
}
