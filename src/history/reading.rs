//! Reads a history into a transcript, going on from where the last call had come to.

use std::rc::Rc;

use super::Values;
use crate::conventions::ToolKinds;
use crate::error::Result;
use crate::formats::Format;
use crate::transcript::{Builder, Checkpoint, Clock, Message, Notes, ReportedUsage, Transcript};

/// The newest messages change most: a retry replaces them, and cache markers move among them.
pub const UNSETTLED_MESSAGES: usize = 6;

/// What the caller says of a history, beyond what its messages do.
#[derive(Default)]
pub struct Reading<'a> {
    pub format: Option<Format>,
    pub tools: ToolKinds,
    /// The indexes of the pinned messages.
    pub pinned: &'a [usize],
    /// How many of the whole history's last messages are transient.
    pub transient: usize,
    /// By message index. It takes precedence over the messages' own.
    pub usage: &'a [Option<ReportedUsage>],
    pub clock: Clock,
    pub notes: Option<&'a Notes>,
}

/// How far a history has been read, and in what way.
#[derive(Default)]
pub struct Progress {
    read_as: Option<(Format, ToolKinds)>,
    /// With what the caller had said of the messages when it was made.
    checkpoint: Option<(Checkpoint, Rc<Answers>)>,
}

/// What the caller's functions said of single messages.
struct Answers {
    /// In order.
    pinned: Vec<usize>,
    usage: Vec<Option<ReportedUsage>>,
}

impl Answers {
    fn pins_before(&self, end: usize) -> &[usize] {
        &self.pinned[..self.pinned.partition_point(|&index| index < end)]
    }

    fn usage_at(&self, index: usize) -> Option<ReportedUsage> {
        self.usage.get(index).copied().flatten()
    }

    fn agree_before(&self, other: &Self, end: usize) -> bool {
        self.pins_before(end) == other.pins_before(end) && (0..end).all(|at| self.usage_at(at) == other.usage_at(at))
    }
}

impl Progress {
    /// Records that the message at this index has changed or gone.
    pub fn record_change(&mut self, index: usize) {
        self.checkpoint.take_if(|(checkpoint, _)| index < checkpoint.len());
    }

    /// The transcript of the first `length` messages.
    pub fn read(
        &mut self,
        values: &mut Rc<Values>,
        length: usize,
        format: Format,
        reading: Reading,
    ) -> Result<Transcript> {
        let Reading { tools, pinned, transient, usage, clock, notes, .. } = reading;
        let read_as = Some((format, tools.clone()));
        if self.read_as != read_as {
            Rc::make_mut(values).forget_views();
            *self = Self { read_as, checkpoint: None };
        }
        let mut pinned = pinned.to_vec();
        pinned.sort_unstable();
        let first_transient = values.len().saturating_sub(transient);
        let answers = Rc::new(Answers { pinned, usage: usage.to_vec() });
        let reader = MessageReader { values: values.clone(), format, tools, answers: answers.clone(), first_transient };

        let lasting = length.min(first_transient);
        self.checkpoint.take_if(|(checkpoint, earlier)| {
            checkpoint.len() > lasting
                || !checkpoint.has_times_of(&clock)
                || !answers.agree_before(earlier, checkpoint.len())
        });
        let start = self.checkpoint.as_ref().map_or(0, |(checkpoint, _)| checkpoint.len());
        let new_messages = (start..length).map(|index| reader.read(index)).collect::<Result<Vec<_>>>()?;
        let (settled, unsettled) = new_messages.split_at(lasting.saturating_sub(start + UNSETTLED_MESSAGES));

        let mut builder = match self.checkpoint.take() {
            Some((checkpoint, _)) => checkpoint.resume(Rc::new(move |index| reader.read_again(index))),
            None => Builder::default(),
        };
        builder.add(settled, &clock);
        self.checkpoint = Some((builder.checkpoint(&clock), answers));
        builder.add(unsettled, &clock);
        let mut transcript = builder.finish(&clock);
        if let Some(notes) = notes {
            transcript.attach_notes(notes);
        }
        Ok(transcript)
    }
}

struct MessageReader {
    values: Rc<Values>,
    format: Format,
    tools: ToolKinds,
    answers: Rc<Answers>,
    first_transient: usize,
}

impl MessageReader {
    fn read(&self, index: usize) -> Result<Rc<Message>> {
        let mut message = self.values.view(index, self.format, &self.tools)?;
        let (is_pinned, usage) = (self.answers.pinned.binary_search(&index).is_ok(), self.answers.usage_at(index));
        let is_transient = index >= self.first_transient;
        if is_pinned || is_transient || usage.is_some() {
            // This edits a copy, so the view that is kept stays as it was read.
            let copy = Rc::make_mut(&mut message);
            copy.is_pinned |= is_pinned;
            copy.is_transient |= is_transient;
            if let Some(usage) = usage {
                copy.set_usage(usage);
            }
        }
        Ok(message)
    }

    /// For a message before the checkpoint. It has been read in the same way before, so it cannot be malformed.
    fn read_again(&self, index: usize) -> Rc<Message> {
        self.read(index).unwrap_or_else(|_| unreachable!("message {index} was read before"))
    }
}
