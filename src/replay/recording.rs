//! A session as a row of requests, sized as its provider sized them.

use std::ops::Range;
use std::rc::Rc;

use typed_index_collections::TiVec;

use crate::cost::TokenScale;
use crate::error::{Error, Result};
use crate::formats::{self, Format};
use crate::request::size_of;
use crate::sessions::{RecordedMessage, RecordedUsage, Session, Source};
use crate::transcript::{Clock, Delivery, IndexRange, ItemIndex, Message, MessageIndex, Role, Transcript};
use crate::value::{Text, Value};

/// The usual size of a host's summary, where the file does not show it.
pub const SUMMARY_TOKENS: f64 = 2000.0;

pub struct RecordedRequest {
    /// Its index in the transcript's boundaries.
    pub boundary: usize,
    /// The items of the reply. All before them are the history.
    pub reply: Range<ItemIndex>,
    /// When it was sent, in ms. It is never earlier than the request before.
    pub time: Option<f64>,
    /// Another model answered the request before, so nothing is cached.
    pub changes_model: bool,
    pub usage: Option<RecordedUsage>,
    /// A compaction that the file recorded just before it.
    pub summary: Option<RecordedSummary>,
    /// Another session is billed for it. It is still sent here, since it fills the cache.
    pub is_shared: bool,
    /// Our count of the items that the host sent with it.
    counted: f64,
}

impl RecordedRequest {
    /// How many more tokens the provider reported than the items account for.
    fn unexplained_tokens(&self, scale: f64) -> Option<f64> {
        Some(self.usage?.context() - self.counted * scale)
    }
}

pub struct RecordedSummary {
    pub kept_from: ItemIndex,
    pub text: Text,
    pub tokens: f64,
}

pub struct Recording {
    pub format: Format,
    pub transcript: Transcript,
    pub requests: Vec<RecordedRequest>,
    /// Whether each item is sent. pi stores failed and aborted replies, but never sends them.
    pub is_sent: TiVec<ItemIndex, bool>,
    /// The provider's tokens for each of ours.
    pub scale: f64,
    /// The provider's tokens for the system prompt and the tools.
    pub overhead: f64,
    /// The largest request, with the recorded compactions and no pruning.
    pub peak: f64,
}

impl Recording {
    /// Takes the messages out of the session's entries.
    pub fn new(session: &mut Session, format: Option<Format>) -> Result<Self> {
        let values: Vec<Value> = session.entries.iter_mut().map(|entry| std::mem::take(&mut entry.message)).collect();
        let format = match session.source.format().or(format) {
            Some(format) => format,
            None => formats::detect(&values, None)?.format,
        };
        let messages = read_messages(values, format, session)?;
        warn_of_unknown_messages(&messages, &mut session.warnings);

        let clock = Clock { times: Vec::new(), warmed_at: session.warmed_at.clone() };
        let transcript = Transcript::new(&messages, &clock);
        let is_sent =
            transcript.items.keys().map(|item| transcript.message_of(item).delivery == Delivery::Sent).collect();
        let overhead = (size_of(&session.system) + size_of(&session.tools)).tokens as f64;
        let mut recording = Self { format, transcript, requests: Vec::new(), is_sent, scale: 1.0, overhead, peak: 0.0 };
        recording.requests = recording.find_requests(session);

        // The recorded usage gives the sizes that the file does not hold. How much was cached is not taken from it,
        // so that the simulated cache can be checked against it.
        recording.fit_scale();
        recording.fit_overhead();
        recording.fit_summaries_and_peak();
        Ok(recording)
    }

    fn find_requests(&self, session: &Session) -> Vec<RecordedRequest> {
        let transcript = &self.transcript;
        let sent_before = self.sent_tokens_before();
        let mut requests = Vec::new();
        let mut compactions = session.compactions.iter().peekable();
        let mut kept_from = transcript.head_end;
        let mut model = None;
        let mut time = None;
        let mut timed_until = MessageIndex(0);
        for (index, boundary) in transcript.boundaries.iter().enumerate() {
            // No reply follows the boundary at the end of the history.
            if boundary.message >= transcript.messages.next_key() {
                continue;
            }
            let reply = self.reply_at(index);
            let usage = reply.each().find_map(|item| self.entry_of(item, session).usage);
            let is_reply_sent = reply.each().any(|item| self.is_sent[item]);
            if usage.is_none() && !is_reply_sent {
                continue;
            }

            for message in &transcript.messages[timed_until..boundary.message] {
                time = later(time, message.time);
            }
            timed_until = boundary.message;

            let previous_model = model;
            model = reply.each().find_map(|item| self.entry_of(item, session).model.as_ref()).or(model);
            let changes_model = previous_model.is_some() && previous_model != model;

            // Of several compactions between two requests, only the last one is ever sent.
            let mut last_compaction = None;
            while let Some(compaction) = compactions.next_if(|next| MessageIndex(next.at) <= boundary.message) {
                last_compaction = Some(compaction);
            }
            let mut summary = None;
            if let Some(compaction) = last_compaction {
                let first_kept = MessageIndex(compaction.kept_from);
                kept_from = kept_from.max(transcript.items.partition_point(|item| item.message < first_kept));
                summary = Some(RecordedSummary { kept_from, text: compaction.summary.clone(), tokens: 0.0 });
            }

            let counted = sent_before[transcript.head_end] + sent_before[reply.start] - sent_before[kept_from];
            requests.push(RecordedRequest {
                boundary: index,
                reply,
                time,
                changes_model,
                usage,
                summary,
                is_shared: false,
                counted,
            });
        }
        requests
    }

    /// For each item, and for the end, our count of the sent items before it.
    fn sent_tokens_before(&self) -> TiVec<ItemIndex, f64> {
        let mut before = TiVec::with_capacity(self.is_sent.len() + 1);
        let mut total = 0.0;
        for (item, &is_sent) in self.is_sent.iter_enumerated() {
            before.push(total);
            if is_sent {
                total += self.transcript.part(item).size.tokens as f64;
            }
        }
        before.push(total);
        before
    }

    /// The model's items that directly follow a boundary.
    fn reply_at(&self, boundary: usize) -> Range<ItemIndex> {
        let transcript = &self.transcript;
        let start = transcript.boundaries[boundary].item;
        let next_boundary = transcript.boundaries.get(boundary + 1).map_or(transcript.end(), |next| next.item);
        let mut end = start;
        while end < next_boundary && transcript.items[end].role == Role::Model {
            end = end.next();
        }
        start..end
    }

    pub fn entry_of<'a>(&self, item: ItemIndex, session: &'a Session) -> &'a RecordedMessage {
        &session.entries[usize::from(self.transcript.items[item].message)]
    }

    /// Compares how much each request grew by the provider's count and by ours.
    fn fit_scale(&mut self) {
        let mut growth = TokenScale::default();
        for pair in self.requests.windows(2) {
            let (earlier, later) = (&pair[0], &pair[1]);
            if later.summary.is_some() || later.changes_model {
                continue;
            }
            let (Some(before), Some(after)) = (earlier.usage, later.usage) else { continue };
            // A request that shrank was edited by the host or the provider.
            if after.context() > before.context() {
                let theirs = after.context() - before.context();
                growth.add(TokenScale { theirs, ours: later.counted - earlier.counted });
            }
        }
        self.scale = growth.likeliest();
    }

    /// Until the first summary, whatever the messages do not explain is the system prompt and the tools.
    fn fit_overhead(&mut self) {
        let mut before_any_summary = self.requests.iter().take_while(|request| request.summary.is_none());
        if let Some(tokens) = before_any_summary.find_map(|request| request.unexplained_tokens(self.scale)) {
            self.overhead = tokens.max(0.0);
        }
    }

    /// After a compaction, whatever the messages and the overhead do not explain is the summary.
    fn fit_summaries_and_peak(&mut self) {
        let mut summary_tokens = 0.0;
        for request in &mut self.requests {
            let unexplained = request.unexplained_tokens(self.scale);
            if let Some(summary) = &mut request.summary {
                let counted = crate::tokens::count(&summary.text) as f64 * self.scale;
                summary.tokens = match unexplained {
                    Some(tokens) => (tokens - self.overhead).max(0.0),
                    None if counted > 0.0 => counted,
                    None => SUMMARY_TOKENS,
                };
                summary_tokens = summary.tokens;
            }
            self.peak = self.peak.max(self.overhead + summary_tokens + request.counted * self.scale);
        }
    }

    /// Some hosts record a reply's usage before the reply is complete, and hidden reasoning is only in the usage.
    pub fn output_tokens(&self, request: &RecordedRequest) -> f64 {
        let counted = self.transcript.tokens_in(request.reply.clone());
        request.usage.map_or(0.0, |usage| usage.output).max(counted as f64)
    }
}

fn read_messages(values: Vec<Value>, format: Format, session: &Session) -> Result<Vec<Rc<Message>>> {
    let mut messages = Vec::with_capacity(values.len());
    for (index, value) in values.into_iter().enumerate() {
        let entry = &session.entries[index];
        let mut message = format.read(&value, index).map_err(|error| match session.source {
            Source::Messages => error,
            _ => Error { message: format!("line {}: {error}", entry.line), ..error },
        })?;
        message.time = entry.time.or(message.time);
        let context = match entry.usage {
            Some(usage) if !session.was_pruned => usage.context(),
            _ => 0.0,
        };
        messages.push(Rc::new(message.written_by(entry.model.as_deref().unwrap_or(""), context)));
    }
    Ok(messages)
}

/// A message of an unknown kind may be a reply, and then its request goes unbilled.
fn warn_of_unknown_messages(messages: &[Rc<Message>], warnings: &mut Vec<String>) {
    if let Some(first) = messages.iter().position(|message| message.role == Role::Unknown) {
        let count = messages.iter().filter(|message| message.role == Role::Unknown).count();
        warnings.push(format!("messages of an unknown kind, replayed as input: {count}, from message {first}"));
    }
}

fn later(one: Option<f64>, other: Option<f64>) -> Option<f64> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.max(other)),
        _ => one.or(other),
    }
}
