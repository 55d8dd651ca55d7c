//! The one neutral view of a history: all its parts in a row, grouped into steps that must stay together.
//!
//! What the transcript says of an item depends only on the items before it, except for the links that point forward.
//! The planner decides from a `Past`, which leaves out those that point past its boundary.

mod builder;
mod calendar;
mod clock;
mod documents;
mod id;
mod index;
mod links;
mod media;
mod message;
mod notes;
mod opaque;
mod open_calls;
mod own_outcomes;
mod pairing;
mod part;
mod repeats;
mod size;
mod tool;
mod usage;
mod view;

use std::ops::Range;
use std::rc::Rc;

pub use builder::{Builder, Checkpoint};
pub use calendar::Day;
pub use clock::{Clock, time_in_ms};
pub use documents::{Document, DocumentKind};
pub use id::RecallId;
pub(crate) use index::index_type;
pub use index::{IndexRange, ItemIndex, MessageIndex, StepIndex};
pub use links::{Citations, Compaction, Links, ProgramCall, Sources, Update};
pub use media::Media;
pub use message::{Delivery, Message, Role};
pub use notes::{NoteScope, Notes};
pub use opaque::{ENCRYPTED_BYTES_PER_TOKEN, MARKER_KEYS, provider_output, whole_size};
pub use own_outcomes::{AskOutcome, OwnOutcome};
pub use part::{FRAME, Part, PartKind, Signature, Slot};
pub use repeats::OFTEN;
pub use size::Size;
pub use tool::Tool;
use typed_index_collections::TiVec;
pub use usage::ReportedUsage;
pub use view::{ReadMessage, View};

use crate::value::Text;

/// One part of one message, with its links to other items.
#[derive(Debug, Clone, Copy)]
pub struct Item {
    pub message: MessageIndex,
    /// Its position among the message's parts.
    pub part: usize,
    pub role: Role,
    pub kind: PartKind,
    pub step: StepIndex,
    /// These two are its message's, and are here so that ties can be worked out without reading that.
    pub delivery: Delivery,
    pub update: Option<Update>,
    /// For a call its result, for a result its call, and for an approval the question that it answers.
    pub partner: Option<ItemIndex>,
    /// The later result that makes this one redundant.
    pub superseded_by: Option<ItemIndex>,
    /// The earlier result that this one fetched again.
    pub repeats: Option<ItemIndex>,
    /// Tells which tool a call is of, without fetching its message.
    pub tool_name_hash: u64,
    /// Whether it is a text of the user's that has come often before.
    pub is_said_often: bool,
    id: RecallId,
    tokens_before: usize,
}

impl Item {
    /// Whether it counts in the order of roles. System text does not, nor what is unknown or never sent.
    pub fn takes_turn(&self) -> bool {
        self.delivery == Delivery::Sent && !matches!(self.role, Role::System | Role::Unknown)
    }
}

/// A point at which a request was sent: before each run of the model's messages, and at the end.
#[derive(Debug, Clone)]
pub struct Boundary {
    /// The first message that the request did not hold.
    pub message: MessageIndex,
    /// The first item that the request did not hold.
    pub item: ItemIndex,
    /// How long the cache had lain unused.
    pub idle_ms: f64,
    /// The items of the user's current ask.
    pub ask: Range<ItemIndex>,
    /// The start of the fresh items: those that the model is about to answer.
    pub fresh: ItemIndex,
    /// The first item of the newest message before which the caller wants all the work folded.
    pub fold_before: Option<ItemIndex>,
    /// A hash of everything before the boundary.
    pub fingerprint: u64,
    /// The request as it stood before each transient at its end, which the next request may no longer hold.
    pub before_transients: Vec<Boundary>,
    note_hashes: notes::NoteHashes,
    /// The note that a model wrote here, if the caller gave one.
    pub note: Option<Text>,
}

#[derive(Default, Clone)]
pub struct Transcript {
    pub messages: TiVec<MessageIndex, View>,
    pub items: TiVec<ItemIndex, Item>,
    pub boundaries: Vec<Boundary>,
    /// The end of the head: the leading system messages and a host's summary, with anything unknown among them.
    pub head_end: ItemIndex,
    /// The size of the system messages in the head.
    pub system_text: Size,
    /// In the order of the history.
    pub program_calls: Vec<ProgramCall>,
    pub has_citations: bool,
    /// The first item of each message that holds something to cite, with those sources.
    pub sources: Vec<(ItemIndex, Sources)>,
    /// The tokens that we do not understand, and the first message that has any.
    pub unread_tokens: usize,
    pub first_unread: Option<MessageIndex>,
    documents: documents::Documents,
    /// In the order of the history.
    own_outcomes: Vec<(ItemIndex, OwnOutcome)>,
    /// The first item of each day.
    days: Vec<(ItemIndex, Day)>,
    /// The first item of each step.
    step_starts: TiVec<StepIndex, ItemIndex>,
    tokens: usize,
}

impl Transcript {
    pub fn new(messages: &[Rc<Message>], clock: &Clock) -> Self {
        let mut builder = Builder::default();
        builder.add(messages, clock, None);
        builder.finish(clock)
    }

    /// The index after the last item.
    pub fn end(&self) -> ItemIndex {
        self.items.next_key()
    }

    pub fn tokens(&self) -> usize {
        self.tokens
    }

    #[inline]
    pub fn part(&self, item: ItemIndex) -> &Part {
        let Item { message, part, .. } = self.items[item];
        &self.messages[message].parts[part]
    }

    pub fn message_of(&self, item: ItemIndex) -> &Message {
        &self.messages[self.items[item].message]
    }

    /// The call that a result answers. For any other item, and for a result with no call, the item's own part.
    pub fn call_of(&self, item: ItemIndex) -> &Part {
        match self.items[item].partner {
            Some(call) if self.items[item].kind == PartKind::Result => self.part(call),
            _ => self.part(item),
        }
    }

    /// The tokens of all items before this one, which may be the `end`.
    pub fn tokens_before(&self, item: ItemIndex) -> usize {
        self.items.get(item).map_or(self.tokens, |item| item.tokens_before)
    }

    pub fn tokens_in(&self, items: Range<ItemIndex>) -> usize {
        self.tokens_before(items.end) - self.tokens_before(items.start)
    }

    pub fn first_user_message(&self) -> Option<MessageIndex> {
        self.items.iter().find(|item| item.role == Role::User).map(|item| item.message)
    }

    /// Where results hold only text, a tool's screenshot comes in a user message with no words, right after them.
    pub fn carries_tools_output(&self, index: MessageIndex) -> bool {
        let message = &self.messages[index];
        message.role == Role::User
            && index.previous().is_some_and(|before| self.messages[before].last_role() == Role::Tool)
            && message.parts.iter().all(|part| part.kind != PartKind::Text)
    }

    /// All the items of the message that this one is of.
    pub fn items_of_message(&self, item: ItemIndex) -> Range<ItemIndex> {
        let is_beside = |other: &&Item| other.message == self.items[item].message;
        let before = self.items[..item].iter().rev().take_while(is_beside).count();
        ItemIndex(item.0 - before)..ItemIndex(item.0 + self.items[item..].iter().take_while(is_beside).count())
    }

    pub fn step_items(&self, step: StepIndex) -> Range<ItemIndex> {
        self.step_starts[step]..self.step_starts.get(step.next()).copied().unwrap_or(self.end())
    }

    /// The items of earlier steps that this one stays or goes with: the call that it answers late, and its programs.
    pub fn ties_of(&self, item: ItemIndex) -> impl Iterator<Item = ItemIndex> {
        let Item { partner, step, .. } = self.items[item];
        self.programs_of(item).chain(partner).filter(move |&other| self.items[other].step < step)
    }

    /// For each message, and for the end, whether a cut just before it parts nothing that belongs together.
    pub fn cut_points(&self) -> TiVec<MessageIndex, bool> {
        let mut can_cut: TiVec<MessageIndex, bool> = vec![true; self.messages.len() + 1].into();
        for (index, item) in self.items.iter_enumerated() {
            let step = self.ties_of(index).map(|other| self.items[other].step).min().unwrap_or(item.step);
            let first_message = self.items[self.step_starts[step]].message;
            can_cut[first_message.next()..item.message.next()].fill(false);
        }
        can_cut
    }
}
