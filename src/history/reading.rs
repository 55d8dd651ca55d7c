//! Reads a history into a transcript, going on from where the last call had come to.

use std::rc::Rc;

use super::Values;
use crate::conventions::ToolPolicies;
use crate::error::{Error, ErrorCode, Result};
use crate::formats::Format;
use crate::transcript::{
    AskOutcome, Builder, Checkpoint, Clock, ItemIndex, Message, Notes, OwnOutcome, ReadMessage, ReportedUsage,
    Transcript,
};

/// The newest messages change most: a retry replaces them, and cache markers move among them.
pub const UNSETTLED_MESSAGES: usize = 6;

/// A result of a tool that has an `outcome` function.
pub struct ToolResult<'a> {
    pub tool: &'a str,
    /// The call's arguments, as JSON.
    pub arguments: String,
    pub text: &'a str,
    pub is_error: bool,
    /// The index of its message.
    pub index: usize,
}

/// Calls the caller's `outcome` function for the result's tool.
pub type Outcomes = Rc<dyn Fn(ToolResult) -> Option<String>>;

/// What the caller says of a history, beyond what its messages do.
#[derive(Default)]
pub struct Reading<'a> {
    pub format: Option<Format>,
    pub tools: ToolPolicies,
    /// The indexes of the pinned messages.
    pub pinned: &'a [usize],
    /// The indexes of the messages before which all the work is to fold.
    pub fold_before: &'a [usize],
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
    read_as: Option<(Format, ToolPolicies)>,
    /// With what the caller had said of the messages when it was made.
    checkpoint: Option<(Checkpoint, Rc<Answers>)>,
}

/// What the caller's functions said of single messages.
struct Answers {
    pinned: Chosen,
    fold_before: Chosen,
    usage: Vec<Option<ReportedUsage>>,
}

/// The indexes of the messages for which a function said yes, in order.
struct Chosen(Vec<usize>);

impl Chosen {
    fn new(indexes: &[usize]) -> Self {
        let mut indexes = indexes.to_vec();
        indexes.sort_unstable();
        Self(indexes)
    }

    fn has(&self, index: usize) -> bool {
        self.0.binary_search(&index).is_ok()
    }

    fn before(&self, end: usize) -> &[usize] {
        &self.0[..self.0.partition_point(|&index| index < end)]
    }
}

impl Answers {
    fn usage_at(&self, index: usize) -> Option<ReportedUsage> {
        self.usage.get(index).copied().flatten()
    }

    fn agree_before(&self, other: &Self, end: usize) -> bool {
        self.pinned.before(end) == other.pinned.before(end)
            && self.fold_before.before(end) == other.fold_before.before(end)
            && (0..end).all(|at| self.usage_at(at) == other.usage_at(at))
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
        outcomes: Option<&Outcomes>,
    ) -> Result<Transcript> {
        let Reading { tools, pinned, fold_before, transient, usage, clock, notes, .. } = reading;
        if let (Some((tool, _)), None) = (tools.outcomes().next(), outcomes) {
            let message = format!("option `tools.{tool}.outcome` must be a function");
            return Err(Error::new(ErrorCode::InvalidOption, message));
        }
        let has_new_functions = self.read_as.as_ref().is_some_and(|(_, it)| it.outcomes().ne(tools.outcomes()));
        self.start_anew_unless_read_as(format, &tools, values);
        let policies = tools.clone();
        let ask = |transcript: &Transcript, item| ask_outcome(transcript, item, &policies, outcomes?);
        let ask: Option<AskOutcome> = policies.outcomes().next().map(|_| &ask as AskOutcome);

        let first_transient = values.len().saturating_sub(transient);
        let (pinned, fold_before) = (Chosen::new(pinned), Chosen::new(fold_before));
        let answers = Rc::new(Answers { pinned, fold_before, usage: usage.to_vec() });
        let reader = MessageReader { values: values.clone(), format, tools, answers: answers.clone(), first_transient };
        let reader = Rc::new(reader);

        let lasting = length.min(first_transient);
        self.checkpoint.take_if(|(checkpoint, earlier)| {
            checkpoint.len() > lasting
                || !checkpoint.has_times_of(&clock)
                || !answers.agree_before(earlier, checkpoint.len())
                // A function that is written in place is a new one on every call, and mostly answers as the last did.
                || (has_new_functions && ask.is_some_and(|ask| !checkpoint.has_outcomes_of(ask, reader.of_old_messages())))
        });
        let start = self.checkpoint.as_ref().map_or(0, |(checkpoint, _)| checkpoint.len());
        let new_messages = (start..length).map(|index| reader.read(index)).collect::<Result<Vec<_>>>()?;
        let (settled, unsettled) = new_messages.split_at(lasting.saturating_sub(start + UNSETTLED_MESSAGES));

        let mut builder = match self.checkpoint.take() {
            Some((checkpoint, _)) => checkpoint.resume(reader.of_old_messages()),
            None => Builder::default(),
        };
        builder.add(settled, &clock, ask);
        self.checkpoint = Some((builder.checkpoint(&clock), answers));
        builder.add(unsettled, &clock, ask);
        let mut transcript = builder.finish(&clock);
        if let Some(notes) = notes {
            transcript.attach_notes(notes);
        }
        Ok(transcript)
    }

    fn start_anew_unless_read_as(&mut self, format: Format, tools: &ToolPolicies, values: &mut Rc<Values>) {
        let earlier = self.read_as.as_ref().filter(|(earlier, _)| *earlier == format).map(|(_, tools)| tools);
        let names = |tools: &ToolPolicies| Vec::from_iter(tools.outcomes().map(|(name, _)| name.to_owned()));
        // Of a policy, only the kind enters a message's view.
        if !earlier.is_some_and(|earlier| earlier.have_same_kinds(tools)) {
            Rc::make_mut(values).forget_views();
            self.checkpoint = None;
        } else if earlier.is_some_and(|earlier| names(earlier) != names(tools)) {
            self.checkpoint = None;
        }
        self.read_as = Some((format, tools.clone()));
    }
}

fn ask_outcome(
    transcript: &Transcript,
    item: ItemIndex,
    tools: &ToolPolicies,
    outcomes: &Outcomes,
) -> Option<OwnOutcome> {
    let (result, call) = (transcript.part(item), &transcript.call_of(item).tool);
    tools.of(&call.name).outcome?;
    let answer = outcomes(ToolResult {
        tool: &call.name,
        arguments: call.arguments.to_json(),
        text: &result.text,
        is_error: result.tool.failed,
        index: transcript.items[item].message.0,
    });
    Some(OwnOutcome::new(answer.as_deref()))
}

struct MessageReader {
    values: Rc<Values>,
    format: Format,
    tools: ToolPolicies,
    answers: Rc<Answers>,
    first_transient: usize,
}

impl MessageReader {
    fn read(&self, index: usize) -> Result<Rc<Message>> {
        let mut message = self.values.view(index, self.format, &self.tools)?;
        let (is_pinned, asks_for_fold) = (self.answers.pinned.has(index), self.answers.fold_before.has(index));
        let usage = self.answers.usage_at(index);
        let is_transient = index >= self.first_transient;
        if is_pinned || asks_for_fold || is_transient || usage.is_some() {
            // This edits a copy, so the view that is kept stays as it was read.
            let copy = Rc::make_mut(&mut message);
            copy.is_pinned |= is_pinned;
            copy.asks_for_fold |= asks_for_fold;
            copy.is_transient |= is_transient;
            if let Some(usage) = usage {
                copy.set_usage(usage);
            }
        }
        Ok(message)
    }

    /// For the messages before the checkpoint. They have been read in the same way before, so none can be malformed.
    fn of_old_messages(self: &Rc<Self>) -> ReadMessage {
        let reader = self.clone();
        Rc::new(move |index| reader.read(index).unwrap_or_else(|_| unreachable!("message {index} was read before")))
    }
}
