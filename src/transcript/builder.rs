//! Builds a transcript message by message: groups the parts into steps, and finds the boundaries and the asks.

use std::cell::OnceCell;
use std::mem::take;
use std::ops::Range;
use std::rc::Rc;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::clock::IdleTimer;
use super::links::Programs;
use super::notes::NoteHashes;
use super::pairing::Pairing;
use super::repeats::Repeats;
use super::{
    AskOutcome, Boundary, Clock, Delivery, IndexRange, Item, ItemIndex, Message, MessageIndex, Part, PartKind,
    ProgramCall, ReadMessage, RecallId, Role, Sources, StepIndex, Transcript, View,
};
use crate::conventions::host_texts;

/// A transcript that is being built.
#[derive(Default, Clone)]
pub struct Builder {
    transcript: Transcript,
    pairing: Pairing,
    programs: Programs,
    repeats: Repeats,
    idle_timer: IdleTimer,
    /// For the next boundary.
    before_transients: Vec<Boundary>,
    /// Whether the last message was the model's. Several of those in a row are one run, and answer one request.
    is_in_run: bool,
    /// Whether the open step is the model's or holds results, rather than an input.
    step_is_work: bool,
    ask: Range<ItemIndex>,
    fresh: ItemIndex,
    fold_before: Option<ItemIndex>,
    fingerprint: u64,
    note_hashes: NoteHashes,
}

/// A builder without its messages. It holds no text, so it is small enough to keep between calls.
pub struct Checkpoint {
    builder: Builder,
    length: usize,
    /// A hash of the caller's times that it was built with.
    times: u64,
}

impl Checkpoint {
    /// How many messages it has seen.
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn has_times_of(&self, clock: &Clock) -> bool {
        self.times == self.builder.idle_timer.hash_of_times(clock, self.length)
    }

    /// Whether other `outcome` functions give the same answers. Only their results and calls are read again.
    pub fn has_outcomes_of(&mut self, ask: AskOutcome, reader: ReadMessage) -> bool {
        self.defer_messages_to(reader);
        let is_same = self.builder.transcript.has_outcomes_of(ask);
        take(&mut self.builder.transcript.messages);
        is_same
    }

    pub fn resume(mut self, reader: ReadMessage) -> Builder {
        self.defer_messages_to(reader);
        self.builder
    }

    /// `reader` gives the messages that it has seen, as they were then.
    fn defer_messages_to(&mut self, reader: ReadMessage) {
        let deferred = |index| View::Deferred { read: OnceCell::new(), reader: reader.clone(), index };
        self.builder.transcript.messages = (0..self.length).map(deferred).collect();
    }
}

impl Builder {
    pub fn add(&mut self, messages: &[Rc<Message>], clock: &Clock, ask_outcome: Option<AskOutcome>) {
        for message in messages {
            let index = self.transcript.messages.len();
            let starts_run = message.role == Role::Model && !self.is_in_run;
            if starts_run && index > 0 {
                self.add_boundary(clock);
            }
            let time = clock.times.get(index).copied().flatten().or(message.time);
            let first_item = self.transcript.end();
            self.add_message(message, starts_run, time, clock);
            if let Some(ask) = ask_outcome {
                self.add_own_outcomes(first_item, ask);
            }
        }
    }

    fn add_own_outcomes(&mut self, first_item: ItemIndex, ask: AskOutcome) {
        for item in (first_item..self.transcript.end()).each() {
            if let Some(line) = self.transcript.ask_for_outcome(item, ask) {
                self.fingerprint = xxh3_64_with_seed(line.as_bytes(), self.fingerprint.wrapping_add(item.0 as u64));
            }
        }
    }

    pub fn checkpoint(&mut self, clock: &Clock) -> Checkpoint {
        let messages = take(&mut self.transcript.messages);
        let length = messages.len();
        let checkpoint =
            Checkpoint { builder: self.clone(), length, times: self.idle_timer.hash_of_times(clock, length) };
        self.transcript.messages = messages;
        checkpoint
    }

    pub fn finish(mut self, clock: &Clock) -> Transcript {
        self.add_boundary(clock);
        self.transcript
    }

    fn add_message(&mut self, message: &Rc<Message>, starts_run: bool, time: Option<f64>, clock: &Clock) {
        let first_item = self.transcript.end();
        let has_work = message.parts.iter().any(|part| is_work(message.role, part));
        if message.is_transient {
            if self.transcript.messages.last().is_none_or(|last| !last.is_transient) {
                self.stop_before_transient(clock);
            }
        } else if has_work || message.parts.iter().any(|part| part.kind == PartKind::Attachment) {
            // What came since the last results was no transient after all: the work goes on, or this is a call's image.
            self.before_transients.clear();
        } else if self.ends_with_results() && message.role != Role::Unknown {
            self.stop_before_transient(clock);
        }
        if !message.is_transient {
            self.idle_timer.see(time, message.role == Role::Model);
            // Results are timed by the same clock as their reply, so not where the caller gives another time.
            self.idle_timer.see(message.results_time.filter(|_| time == message.time), false);
        }
        let index = self.transcript.messages.push_and_get_key(View::Held(message.clone()));
        let new_day = self.transcript.see_time(time.filter(|_| !message.is_transient));
        self.fingerprint = message.fingerprint(self.fingerprint.wrapping_add(1 + new_day.unwrap_or(0)));
        if starts_run {
            self.pairing.start_run();
            self.open_step(true);
            self.fresh = first_item;
        }

        // What we cannot read may answer a call that we could not read, so it stays with that step.
        let is_unknown = |part: &Part| part.kind == PartKind::Unknown;
        let previous = first_item.previous().map(|item| self.transcript.message_of(item));
        let may_answer = message.role == Role::User
            && previous.is_some_and(|reply| reply.last_role() == Role::Model && reply.parts.iter().any(is_unknown));
        let is_work = |role, part: &Part| is_work(role, part) || (may_answer && is_unknown(part));

        // One message can both answer calls and ask something new. The answers belong to the step before.
        for (position, part) in message.parts.iter().enumerate() {
            if is_work(message.role, part) {
                self.add_item(index, position);
            }
        }
        let first_input = self.transcript.end();
        let mut inputs = message.parts.iter().filter(|part| !is_work(message.role, part)).peekable();
        let adds_text = inputs.peek().is_some() && inputs.all(|part| part.kind == PartKind::Text);
        if has_work && adds_text && !message.is_transient {
            self.stop_before_transient(clock);
        }
        // A message of an unknown kind may be the model's, so it is not parted from the work before it.
        let may_be_work = message.role == Role::Unknown && self.step_is_work;
        for (position, part) in message.parts.iter().enumerate() {
            if !is_work(message.role, part) {
                if self.transcript.end() == first_input && !may_be_work {
                    self.open_step(false);
                }
                self.add_item(index, position);
            }
        }
        if message.role == Role::User && first_input < self.transcript.end() && !message.is_transient {
            self.track_ask(message, first_input);
        }
        self.add_links(message, first_item);
        if message.asks_for_fold {
            self.fold_before = Some(first_item);
        }

        let may_be_head = matches!(message.role, Role::System | Role::Summary | Role::Unknown);
        if may_be_head && self.transcript.head_end == first_item {
            self.transcript.head_end = self.transcript.end();
            if message.role == Role::System {
                self.transcript.system_text += message.parts.iter().map(|part| part.size).sum();
            }
        }
        if message.role != Role::Unknown {
            // A failed turn ends its run: the retry was a request of its own.
            self.is_in_run = message.last_role() == Role::Model && message.delivery != Delivery::Failed;
        }
    }

    fn add_links(&mut self, message: &Message, item: ItemIndex) {
        self.transcript.has_citations |= !message.links.citations.is_empty();
        if message.links.sources != Sources::default() {
            self.transcript.sources.push((item, message.links.sources));
        }
        for &id in &message.links.programs {
            if let Some(program) = self.programs.find(&self.transcript, id) {
                self.transcript.program_calls.push(ProgramCall { item, program });
            }
        }
    }

    /// Whether the newest item is a result that the caller gave. A provider's own results are part of its reply.
    fn ends_with_results(&self) -> bool {
        self.transcript.end().previous().is_some_and(|last| {
            self.transcript.items[last].role != Role::Model && self.transcript.part(last).kind == PartKind::Result
        })
    }

    /// Text that follows results may be the user's steer, which is stored, or a transient, which is not. Nothing
    /// tells them apart until the next request, so both are planned for alike.
    fn stop_before_transient(&mut self, clock: &Clock) {
        let idle_ms = self.idle_timer.clone().pass_request(&clock.warmed_at);
        self.fingerprint = xxh3_64_with_seed(&idle_ms.to_le_bytes(), self.fingerprint);
        self.before_transients.push(self.boundary_here(idle_ms));
    }

    /// The next item starts a step.
    fn open_step(&mut self, is_work: bool) {
        let (first_item, starts) = (self.transcript.end(), &mut self.transcript.step_starts);
        if starts.last() != Some(&first_item) {
            starts.push(first_item);
        }
        self.step_is_work = is_work;
    }

    fn add_item(&mut self, message: MessageIndex, position: usize) {
        let owner = &self.transcript.messages[message];
        let part = &owner.parts[position];
        let (role, kind, tokens) = (owner.role_of(part), part.kind, part.size.tokens);
        let (delivery, update) = (owner.delivery, owner.links.update);
        let tool_name_hash = xxh3_64(part.tool.name.as_bytes());
        if part.unread_tokens > 0 {
            self.transcript.unread_tokens += part.unread_tokens;
            self.transcript.first_unread.get_or_insert(message);
        }
        if !self.step_is_work && (role == Role::Tool || kind == PartKind::Result) {
            // A result that follows an input came late, and is no part of that input.
            self.open_step(true);
        } else if self.transcript.step_starts.is_empty() {
            self.open_step(false);
        }
        let item = self.transcript.items.push_and_get_key(Item {
            message,
            part: position,
            role,
            kind,
            step: StepIndex(self.transcript.step_starts.len() - 1),
            delivery,
            update,
            partner: None,
            superseded_by: None,
            repeats: None,
            tool_name_hash,
            is_said_often: false,
            id: RecallId::default(),
            tokens_before: self.transcript.tokens,
        });
        self.transcript.tokens += tokens;
        self.pairing.link(&mut self.transcript, item);
        self.note_hashes.add(&self.transcript, item);
        self.transcript.items[item].id = RecallId::work_out(&self.transcript, item);
        self.transcript.items[item].is_said_often = self.repeats.is_said_often(&self.transcript, item);
        self.transcript.look_for_document(item, self.ask.clone());
    }

    /// Decides whether the user's items from `first_input` on continue the current ask, start a new one, or neither.
    fn track_ask(&mut self, message: &Message, first_input: ItemIndex) {
        let end = self.transcript.end();
        let is_ask = |part: &Part| match part.kind {
            PartKind::Text => !host_texts::is_all_the_hosts(&part.text),
            // An image that follows a result is that call's output, in formats whose results hold only text.
            _ => self.is_in_run || self.ask.is_empty(),
        };
        if self.ask.end == first_input && !self.ask.is_empty() {
            self.ask.end = end;
        } else if message.parts.iter().any(is_ask) {
            self.ask = first_input..end;
        }
        let before = first_input.previous().map(|item| self.transcript.part(item).kind);
        if self.is_in_run && before != Some(PartKind::Result) {
            self.fresh = first_input;
        }
    }

    fn add_boundary(&mut self, clock: &Clock) {
        let idle_ms = self.idle_timer.pass_request(&clock.warmed_at);
        self.fingerprint = xxh3_64_with_seed(&idle_ms.to_le_bytes(), self.fingerprint);
        let before_transients = take(&mut self.before_transients);
        self.transcript.boundaries.push(Boundary { before_transients, ..self.boundary_here(idle_ms) });
    }

    fn boundary_here(&self, idle_ms: f64) -> Boundary {
        Boundary {
            message: self.transcript.messages.next_key(),
            item: self.transcript.end(),
            idle_ms,
            ask: self.ask.clone(),
            fresh: self.fresh,
            fold_before: self.fold_before,
            fingerprint: self.fingerprint,
            before_transients: Vec::new(),
            note_hashes: self.note_hashes,
            note: None,
        }
    }
}

/// Whether a part is the model's own, or answers one of its calls.
fn is_work(role: Role, part: &Part) -> bool {
    matches!(role, Role::Model | Role::Tool) || matches!(part.kind, PartKind::Result | PartKind::Approval)
}
