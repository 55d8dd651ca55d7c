//! Everything that a decision at one boundary may look at. All of it is read-only.

use super::Settings;
use super::anchor::Anchor;
use super::decide::LastTry;
use super::layout::{Layout, Place};
use super::limits::Room;
use super::notes::NoteSchedule;
use super::pace::Pace;
use super::past::Past;
use super::policy::Policy;
use super::ties::Ties;
use crate::digest::Originals;
use crate::transcript::{Delivery, IndexRange, ItemIndex, Part, Role, Size};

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

    /// The tokens of the whole request.
    pub fn request_tokens(&self) -> usize {
        (self.size() + self.room.fixed_part).tokens
    }

    /// How many tokens have come since the end of an item.
    pub fn age(&self, item: ItemIndex) -> usize {
        self.past.tokens_since(item.next())
    }

    /// The first entry that counts as recent work.
    pub fn recent_start(&self) -> Place {
        let Self { past, settings, .. } = *self;
        let boundary = past.boundary;
        let ask_work = if boundary.ask.is_empty() { 0 } else { past.tokens_since(boundary.ask.start) };
        let window = settings.recent_tokens.max(ask_work.min(settings.ask_work_tokens));
        // One huge result must not turn all the work that led to it into old work before the model has answered it.
        let fresh_sizes = (boundary.fresh..boundary.item).each().map(|item| past.tokens_of(item));
        let recent_tokens = window.saturating_add(fresh_sizes.filter(|&tokens| tokens > window).sum());
        self.layout
            .entries
            .partition_point(|entry| self.age(entry.item) >= recent_tokens && entry.item < boundary.fresh)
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

    pub fn is_near_dearer_tier(&self) -> bool {
        self.size().exceeds(self.room.tier) && self.has_regrown()
    }

    /// Whether anyone would send this history. Nobody sends one that is empty or ends with the model's turn.
    pub fn awaits_reply(&self) -> bool {
        self.past
            .last_message()
            .is_some_and(|last| last.last_role() != Role::Model || last.delivery == Delivery::Failed)
    }
}
