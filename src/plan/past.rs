//! The history as it stood at one boundary.
//!
//! A transcript also knows what came later, and a decision that used any of that would change as the history grows.
//! So deciding is given a `Past`, which keeps the transcript to itself.

use std::ops::Range;

use super::entry::Rewrite;
use crate::digest::{self, ChapterItems, Coverage, DigestRole, Originals, Shown};
use crate::transcript::{Boundary, IndexRange, Item, ItemIndex, Message, Part, PartKind, Size, StepIndex, Transcript};

#[derive(Clone, Copy)]
pub struct Past<'a> {
    transcript: &'a Transcript,
    /// Where the past ends.
    pub boundary: &'a Boundary,
    /// The request's position among the transcript's boundaries.
    pub request: usize,
}

impl<'a> Past<'a> {
    /// The whole of one request.
    pub fn at(transcript: &'a Transcript, request: usize) -> Self {
        Self { transcript, boundary: &transcript.boundaries[request], request }
    }

    /// This request without its transients, and then with one more each time.
    pub fn stages(self) -> impl Iterator<Item = Self> {
        let before_transients = self.boundary.before_transients.iter();
        before_transients.map(move |boundary| Self { boundary, ..self }).chain([self])
    }

    pub fn earlier_boundaries(self) -> &'a [Boundary] {
        &self.transcript.boundaries[..self.request]
    }

    pub fn head_end(self) -> ItemIndex {
        self.transcript.head_end.min(self.boundary.item)
    }

    /// The size of the system messages in the head.
    pub fn system_text(self) -> Size {
        self.transcript.system_text
    }

    /// The item, without its links to what came later.
    pub fn item(self, index: ItemIndex) -> Item {
        let mut item = self.transcript.items[self.seen(index)];
        item.partner.take_if(|partner| *partner >= self.boundary.item);
        item.superseded_by.take_if(|later| *later >= self.boundary.item);
        item
    }

    pub fn part(self, item: ItemIndex) -> &'a Part {
        self.transcript.part(self.seen(item))
    }

    pub fn message_of(self, item: ItemIndex) -> &'a Message {
        self.transcript.message_of(self.seen(item))
    }

    pub fn last_message(self) -> Option<&'a Message> {
        self.boundary.item.previous().map(|last| self.message_of(last))
    }

    pub fn call_of(self, item: ItemIndex) -> &'a Part {
        self.transcript.call_of(self.seen(item))
    }

    /// The results that an item may be the output of: itself, or those that a tool's screenshot follows.
    pub fn results_behind(self, item: ItemIndex) -> impl Iterator<Item = ItemIndex> {
        let Item { kind, message, step, .. } = self.item(item);
        let is_sent_apart = kind == PartKind::Attachment && self.transcript.carries_tools_output(message);
        let items = step.previous().filter(|_| is_sent_apart).map_or(item..item.next(), |step| self.step_items(step));
        items.each().filter(move |&item| self.item(item).kind == PartKind::Result)
    }

    pub fn programs_of(self, item: ItemIndex) -> impl Iterator<Item = ItemIndex> {
        self.transcript.programs_of(self.seen(item))
    }

    pub fn ties_of(self, item: ItemIndex) -> impl Iterator<Item = ItemIndex> {
        self.transcript.ties_of(self.seen(item))
    }

    pub fn sets_provider_to_work(self) -> bool {
        self.transcript.sets_provider_to_work(self.boundary)
    }

    pub fn step_items(self, step: StepIndex) -> Range<ItemIndex> {
        let items = self.transcript.step_items(step);
        self.seen(items.start)..items.end.min(self.boundary.item)
    }

    pub fn tokens_of(self, item: ItemIndex) -> usize {
        self.transcript.tokens_in(self.seen(item)..item.next())
    }

    /// The tokens from the start of this item to the boundary.
    pub fn tokens_since(self, item: ItemIndex) -> usize {
        self.transcript.tokens_in(item.min(self.boundary.item)..self.boundary.item)
    }

    #[inline]
    fn seen(self, item: ItemIndex) -> ItemIndex {
        debug_assert!(item < self.boundary.item, "{item:?} came after the boundary");
        item
    }
}

/// What the digest makes of the past. It is told where that ends, and keeps to it.
impl<'a> Past<'a> {
    /// The item's role, and about how many tokens its line would take.
    pub fn digest_role(self, item: ItemIndex) -> (DigestRole<'a>, usize) {
        let role = DigestRole::of(self.transcript, self.seen(item));
        (role, role.estimate(self.transcript, item))
    }

    pub fn chapter_items(self, items: Vec<(ItemIndex, Coverage)>) -> ChapterItems<'a> {
        ChapterItems { transcript: self.transcript, items, horizon: self.boundary.item }
    }

    pub fn stub(self, item: ItemIndex, shown: &mut Shown, originals: Originals) -> Rewrite {
        let part = self.part(item);
        Rewrite::new(part, digest::stub(self.transcript, item, shown, originals), part.media.len())
    }

    pub fn clip(self, item: ItemIndex, bytes: usize, media_gone: usize, originals: Originals) -> Rewrite {
        Rewrite::new(self.part(item), digest::clip(self.transcript, item, bytes, media_gone, originals), media_gone)
    }
}
