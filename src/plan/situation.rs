//! Everything that a decision at one boundary may look at. All of it is read-only.

use super::Settings;
use super::anchor::Anchor;
use super::back_off::BackOff;
use super::decide::LastTry;
use super::layout::{Layout, Place};
use super::limits::Room;
use super::notes::NoteSchedule;
use super::pace::Pace;
use super::past::Past;
use super::policy::Policy;
use super::tally::Tally;
use super::ties::Ties;
use crate::digest::Originals;
use crate::transcript::{Boundary, Delivery, IndexRange, ItemIndex, Part, Role, Size};

#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub past: Past<'a>,
    pub settings: &'a Settings,
    pub policy: &'static Policy,
    /// What would be sent if no batch were made.
    pub layout: &'a Layout,
    pub ties: &'a Ties,
    pub room: &'a Room,
    pub pace: &'a Pace,
    pub tally: &'a Tally,
    pub back_off: BackOff,
    pub last_try: &'a LastTry,
    pub note_schedule: &'a NoteSchedule,
    /// What the last request promised to leave alone.
    pub anchor: Anchor,
    pub originals: Originals<'a>,
}

impl<'a> Situation<'a> {
    pub fn part(&self, place: Place) -> &'a Part {
        self.past.part(self.layout.entries[place].item)
    }

    /// The size of the messages after the leading system text, which is what `room` is for.
    pub fn size(&self) -> Size {
        self.layout.size() - self.room.system_text
    }

    /// The provider's tokens for the whole request.
    pub fn request_tokens(&self) -> usize {
        self.room.request_tokens(self.size().tokens)
    }

    /// One of the policy's sizes for a batch, as it applies here and in our tokens.
    pub fn in_proportion(&self, tokens: usize) -> usize {
        self.room.in_our_tokens((tokens as f64 * self.settings.proportion) as usize)
    }

    /// What the model reads again after a batch, whatever that keeps.
    pub fn usual_reread_tokens(&self) -> usize {
        self.in_proportion(self.policy.reread_tokens)
    }

    /// The age up to which what the model fetched again stays.
    pub fn recalled_tokens(&self) -> usize {
        self.in_proportion(self.policy.recalled_tokens).max(self.settings.recent_tokens.saturating_mul(2))
    }

    /// Whether the user's ask is still unanswered.
    pub fn begins_ask(&self) -> bool {
        let Boundary { ask, fresh, .. } = self.past.boundary;
        ask.end > *fresh
    }

    /// The item before which the caller wants all the work folded, if no earlier request held it.
    pub fn requested_fold(&self, first_new: ItemIndex) -> Option<ItemIndex> {
        self.past.boundary.fold_before.filter(|&item| item >= first_new)
    }

    /// How many tokens have come since the end of an item.
    pub fn age(&self, item: ItemIndex) -> usize {
        self.past.tokens_since(item.next())
    }

    /// The first entry that counts as recent work.
    pub fn recent_start(&self) -> Place {
        let Self { past, settings, room, layout, .. } = *self;
        let (boundary, is_promised) = (past.boundary, settings.has_own_recent_tokens);
        let [recent, ask_work] = [settings.recent_tokens, settings.ask_work_tokens]
            .map(|tokens| if is_promised { tokens } else { room.in_our_tokens(tokens) });
        // One huge result must not turn all the work that led to it into old work before the model has answered it.
        let fresh_sizes = (boundary.fresh..boundary.item).each().map(|item| past.tokens_of(item));
        let huge = recent.max(self.in_proportion(self.policy.huge_tokens));
        let beyond = fresh_sizes.filter(|&tokens| tokens > huge).sum::<usize>()
            + self.back_off.kept_tokens(self.usual_reread_tokens());
        let mut hidden_since = 0;
        let last_old = layout.entries.iter_enumerated().rev().find(|(_, entry)| {
            let is_of_ask = !boundary.ask.is_empty() && entry.item >= boundary.ask.start;
            let window = if is_of_ask { recent.max(ask_work) } else { recent };
            let age = self.age(entry.item) + hidden_since;
            hidden_since += if is_promised { 0 } else { entry.hidden_tokens };
            age >= window.saturating_add(beyond) && entry.item < boundary.fresh
        });
        last_old.map_or(Place(0), |(place, _)| place.next())
    }

    /// Whether the provider's cache has expired, so that an edit costs nothing.
    pub fn is_cold(&self) -> bool {
        self.settings.outlasts_cache(self.past.boundary.idle_ms)
    }

    /// False while a poor batch holds the next one back.
    pub fn has_regrown(&self) -> bool {
        self.last_try.floor.is_passed_by(self.request_tokens() as f64)
    }

    /// Whether a limit forces a batch, whatever it costs.
    pub fn is_at_limit(&self) -> bool {
        let size = self.size();
        size.exceeds(self.room.hard) || (size.exceeds(self.room.soft) && self.has_regrown())
    }

    /// Whether anyone would send this history. Nobody sends one that is empty or ends with the model's turn.
    pub fn awaits_reply(&self) -> bool {
        self.past
            .last_message()
            .is_some_and(|last| last.last_role() != Role::Model || last.delivery == Delivery::Failed)
    }
}
