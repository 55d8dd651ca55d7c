//! A session as a row of requests, sized as its provider sized them.

use std::ops::Range;
use std::rc::Rc;

use typed_index_collections::TiVec;

use super::ReplaySettings;
use super::fit::{Sizes, mark_side_requests};
use crate::conventions::RecallOffer;
use crate::error::{Error, Result};
use crate::formats::{self, Format};
use crate::request::size_of;
use crate::sessions::{RecordedMessage, RecordedUsage, Session, Source};
use crate::transcript::{
    Clock, Delivery, FRAME, IndexRange, ItemIndex, Message, MessageIndex, PartKind, ReportedUsage, Role, Transcript,
};
use crate::value::{Text, Value};

pub struct RecordedRequest {
    /// Its index in the transcript's boundaries.
    pub boundary: usize,
    /// The items of the reply. All before them are the history.
    pub reply: Range<ItemIndex>,
    /// When it was sent, in ms. It is never earlier than the request before.
    pub time: Option<f64>,
    pub model: Option<Rc<str>>,
    /// It is a small request beside the conversation, so every policy pays for it what was recorded.
    pub is_side: bool,
    /// Another model answered the request before, so nothing is cached.
    pub changes_model: bool,
    pub usage: Option<RecordedUsage>,
    /// A compaction that the file recorded just before it.
    pub summary: Option<RecordedSummary>,
    /// Another session is billed for it. It is still sent here, since it fills the cache.
    pub is_shared: bool,
    /// Our count of the items that the host sent with it.
    pub counted: f64,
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
    pub sizes: Sizes,
}

impl Recording {
    /// Takes the messages out of the session's entries.
    pub fn new(session: &mut Session, options: &ReplaySettings) -> Result<Self> {
        let values: Vec<Value> = session.entries.iter_mut().map(|entry| std::mem::take(&mut entry.message)).collect();
        let format = match session.source.format().or(options.format) {
            Some(format) => format,
            None => formats::detect(&values, None)?.format,
        };
        let messages = read_messages(values, format, session, options)?;
        // Most hosts keep no record of pruning. A call of the recall tool gives it away.
        let recall = options.recall.as_ref().unwrap_or(&RecallOffer::Offered);
        let mut parts = messages.iter().flat_map(|message| &message.parts);
        session.was_pruned |= parts.any(|part| part.kind == PartKind::Call && recall.names(&part.tool.name));
        warn_of_unknown_messages(&messages, &mut session.warnings);

        let clock = Clock { times: Vec::new(), warmed_at: session.warmed_at.clone() };
        let transcript = Transcript::new(&messages, &clock);
        let is_sent =
            transcript.items.keys().map(|item| transcript.message_of(item).delivery == Delivery::Sent).collect();
        let overhead = options.overhead.or(size_of(&session.system) + size_of(&session.tools)).tokens as f64;
        // A file that begins with a summary went on from another. Every policy sends that summary.
        let opening = session.compactions.iter().filter(|compaction| compaction.at == 0);
        let overhead = overhead + opening.map(|it| crate::tokens::count(&it.summary)).sum::<usize>() as f64;
        let mut recording = Self { format, transcript, requests: Vec::new(), is_sent, sizes: Sizes::default() };
        let mut requests = recording.find_requests(session);
        let fits = session.usage_fits_messages();
        if fits {
            mark_side_requests(&mut requests);
        }
        mark_model_changes(&mut requests);
        let sizes = Sizes::fit(&mut requests, &recording.transcript, &recording.is_sent, overhead, fits);
        (recording.requests, recording.sizes) = (requests, sizes);
        Ok(recording)
    }

    fn find_requests(&self, session: &Session) -> Vec<RecordedRequest> {
        let transcript = &self.transcript;
        let sent_before = self.sent_tokens_before();
        let mut requests = Vec::new();
        let mut compactions = session.compactions.iter().peekable();
        let mut kept_from = transcript.head_end;
        let mut time = None;
        let mut timed_until = MessageIndex(0);
        for (boundary, reply) in self.replies(session) {
            let first_message = transcript.items[reply.start].message;
            let usage = reply.each().find_map(|item| self.entry_of(item, session).usage);
            let is_reply_sent = reply.each().any(|item| self.is_sent[item]);
            let had_no_request = reply.each().all(|item| self.entry_of(item, session).had_no_request);
            if had_no_request || (usage.is_none() && !is_reply_sent) {
                continue;
            }
            let is_shared = reply.each().all(|item| self.entry_of(item, session).is_copy);

            for message in &transcript.messages[timed_until..first_message] {
                time = later(time, later(message.time, message.results_time));
            }
            timed_until = first_message;

            let model = reply.each().find_map(|item| self.entry_of(item, session).model.clone());

            // Of several compactions between two requests, only the last one is ever sent.
            let mut last_compaction = None;
            while let Some(compaction) = compactions.next_if(|next| MessageIndex(next.at) <= first_message) {
                last_compaction = Some(compaction);
            }
            let mut summary = None;
            if let Some(compaction) = last_compaction.filter(|compaction| compaction.at > 0) {
                let first_kept = MessageIndex(compaction.kept_from);
                kept_from = kept_from.max(transcript.items.partition_point(|item| item.message < first_kept));
                summary = Some(RecordedSummary { kept_from, text: compaction.summary.clone(), tokens: 0.0 });
            }

            let counted = sent_before[transcript.head_end] + sent_before[reply.start] - sent_before[kept_from];
            requests.push(RecordedRequest {
                boundary,
                reply,
                time,
                model,
                is_side: false,
                changes_model: false,
                usage,
                summary,
                is_shared,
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

    /// The items of each reply, with the boundary before them. The model's messages that follow one another are one
    /// reply, unless each has usage of its own.
    fn replies(&self, session: &Session) -> Vec<(usize, Range<ItemIndex>)> {
        let Transcript { boundaries, items, .. } = &self.transcript;
        let mut replies = Vec::new();
        for (index, boundary) in boundaries.iter().enumerate() {
            let next_boundary = boundaries.get(index + 1).map_or(items.next_key(), |next| next.item);
            let mut reply = boundary.item..boundary.item;
            let mut has_usage = false;
            while reply.end < next_boundary && items[reply.end].role == Role::Model {
                let brings_usage = items[reply.end].part == 0 && self.entry_of(reply.end, session).usage.is_some();
                if brings_usage && has_usage {
                    replies.push((index, reply.clone()));
                    reply.start = reply.end;
                }
                has_usage |= brings_usage;
                reply.end = reply.end.next();
            }
            if !reply.is_empty() {
                replies.push((index, reply));
            }
        }
        replies
    }

    /// The models that answered beside `main`, in the order of their first replies.
    pub fn models_beside(&self, main: Option<&str>) -> Vec<String> {
        let mut others: Vec<String> = Vec::new();
        for model in self.requests.iter().filter(|it| !it.is_shared).filter_map(|it| it.model.as_deref()) {
            if Some(model) != main && !others.iter().any(|known| known == model) {
                others.push(model.into());
            }
        }
        others
    }

    /// The tokens of the results that a fall in the usage was put down to.
    pub fn cleared_tokens(&self) -> f64 {
        let weights = self.transcript.items.keys().zip(&self.sizes.weights);
        let results = weights.filter(|(item, _)| self.transcript.part(*item).kind == PartKind::Result);
        results.filter(|(_, weight)| weight.dropped_at < usize::MAX).fold(0.0, |sum, (_, weight)| sum + weight.tokens)
    }

    pub fn entry_of<'a>(&self, item: ItemIndex, session: &'a Session) -> &'a RecordedMessage {
        &session.entries[usize::from(self.transcript.items[item].message)]
    }

    /// Another program's log can have our roles, and its words in fields that we do not know.
    pub fn has_readable_reply(&self) -> bool {
        let has_content = |item| {
            let part = self.transcript.part(item);
            part.size.tokens > FRAME.tokens + part.unread_tokens
        };
        self.requests.iter().any(|request| request.usage.is_some() || request.reply.each().any(has_content))
    }

    /// Some hosts record a reply's usage before the reply is complete, and hidden reasoning is only in the usage.
    pub fn output_tokens(&self, request: &RecordedRequest) -> f64 {
        let counted = self.transcript.tokens_in(request.reply.clone());
        request.usage.map_or(0.0, |usage| usage.output).max(counted as f64)
    }
}

fn mark_model_changes(requests: &mut [RecordedRequest]) {
    let mut last_model = None;
    for request in requests.iter_mut().filter(|request| !request.is_side && request.model.is_some()) {
        request.changes_model = last_model.is_some() && last_model != request.model;
        last_model.clone_from(&request.model);
    }
}

fn read_messages(
    values: Vec<Value>,
    format: Format,
    session: &Session,
    options: &ReplaySettings,
) -> Result<Vec<Rc<Message>>> {
    let mut messages = Vec::with_capacity(values.len());
    for (index, value) in values.into_iter().enumerate() {
        let entry = &session.entries[index];
        let mut message = format.read(&value, index).map_err(|error| match session.source {
            Source::Messages => error,
            _ => Error { message: format!("line {}: {error}", entry.line), ..error },
        })?;
        message = message.with_tool_kinds(&options.tools);
        message.time = entry.time.or(message.time);
        let usage = match entry.usage {
            Some(usage) if session.usage_fits_messages() => {
                ReportedUsage { input: usage.context(), output: usage.output }
            }
            _ => ReportedUsage::default(),
        };
        messages.push(Rc::new(message.written_by(entry.model.as_deref().unwrap_or(""), usage)));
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
