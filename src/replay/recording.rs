//! A session as a row of requests, sized as its provider sized them.

use std::ops::Range;
use std::rc::Rc;

use crate::cost::TokenScale;
use crate::error::{Error, Result};
use crate::formats::{self, Format};
use crate::request::size_of;
use crate::sessions::{RecordedUsage, Session, Source};
use crate::transcript::ItemIndex;
use crate::transcript::{Delivery, Message, Role, Transcript};
use crate::value::{Text, Value};

/// The usual size of a host's summary, where the file does not show it.
pub const SUMMARY_TOKENS: f64 = 2000.0;

pub struct RecordedRequest {
    /// Its index in the transcript's boundaries.
    pub boundary: usize,
    /// The items of the reply. All before them are the history.
    pub reply: Range<usize>,
    /// In ms, never running backwards.
    pub time: Option<f64>,
    /// Another model answered the request before, so nothing is cached.
    pub changes_model: bool,
    pub usage: Option<RecordedUsage>,
    /// A compaction that the file recorded just before it.
    pub summary: Option<Summary>,
    /// Our count of the items that the host sent with it.
    counted: f64,
}

pub struct Summary {
    pub kept_from: usize,
    pub text: Text,
    pub tokens: f64,
}

pub struct Recording {
    pub format: Format,
    pub transcript: Transcript,
    pub requests: Vec<RecordedRequest>,
    /// By item. pi stores failed and aborted replies, but never sends them.
    pub is_sent: Vec<bool>,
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
        let mut messages = Vec::with_capacity(values.len());
        for (index, (value, entry)) in values.into_iter().zip(&session.entries).enumerate() {
            let message = format.read(&value, index).map_err(|error| match session.source {
                Source::Messages => error,
                _ => Error { message: format!("line {}: {error}", entry.line), ..error },
            })?;
            let message = Message { time: entry.time.or(message.time), ..message };
            let context = entry.usage.filter(|_| !session.was_pruned).map_or(0.0, |usage| usage.context());
            messages.push(Rc::new(message.written_by(entry.model.as_deref().unwrap_or(""), context)));
        }
        // One of them may be a reply, and so a request that goes unbilled.
        let mut unknown = (0..messages.len()).filter(|&index| messages[index].role == Role::Unknown);
        if let Some(first) = unknown.next() {
            let count = 1 + unknown.count();
            session
                .warnings
                .push(format!("messages of an unknown kind, replayed as input: {count}, from message {first}"));
        }
        let clock = crate::transcript::Clock { times: Vec::new(), warmed_at: session.warmed_at.clone() };
        let transcript = Transcript::new(&messages, &clock);
        let is_sent =
            transcript.items.iter().map(|item| transcript.messages[item.message].delivery == Delivery::Sent).collect();
        let overhead = (size_of(&session.system) + size_of(&session.tools)).tokens as f64;
        let mut recording = Self { format, transcript, requests: Vec::new(), is_sent, scale: 1.0, overhead, peak: 0.0 };
        recording.find_requests(session);
        recording.fit();
        Ok(recording)
    }

    fn find_requests(&mut self, session: &Session) {
        let Transcript { items, boundaries, messages, head_end: ItemIndex(head), .. } = &self.transcript;
        let (items, messages) = (&items.raw, &messages.raw);
        let mut sent_before = vec![0.0];
        for (item, &is_sent) in self.is_sent.iter().enumerate() {
            sent_before.push(
                sent_before[item]
                    + if is_sent { self.transcript.part(ItemIndex(item)).size.tokens as f64 } else { 0.0 },
            );
        }
        let mut compactions = session.compactions.iter().peekable();
        let (mut time, mut timed, mut model, mut kept_from) = (None::<f64>, 0, None, *head);
        for (index, boundary) in boundaries.iter().enumerate().filter(|(_, it)| it.message.0 < messages.len()) {
            let end = boundaries.get(index + 1).map_or(items.len(), |next| next.item.0);
            let length = items[boundary.item.0..end].iter().take_while(|item| item.role == Role::Model).count();
            let reply = boundary.item.0..boundary.item.0 + length;
            let entries = || items[reply.clone()].iter().map(|item| &session.entries[item.message.0]);
            let usage = entries().find_map(|entry| entry.usage);
            if usage.is_none() && !self.is_sent[reply.clone()].contains(&true) {
                continue;
            }
            time = messages[timed..boundary.message.0].iter().filter_map(|it| it.time).chain(time).reduce(f64::max);
            timed = boundary.message.0;
            let previous_model = model;
            model = entries().find_map(|entry| entry.model.as_ref()).or(model);
            let compaction = std::iter::from_fn(|| compactions.next_if(|it| it.at <= boundary.message.0)).last();
            let summary = compaction.map(|compaction| {
                kept_from = items.partition_point(|item| item.message.0 < compaction.kept_from).max(kept_from);
                Summary { kept_from, text: compaction.summary.clone(), tokens: 0.0 }
            });
            let counted = sent_before[*head] + sent_before[reply.start] - sent_before[kept_from];
            let changes_model = previous_model.is_some() && previous_model != model;
            self.requests.push(RecordedRequest {
                boundary: index,
                reply,
                time,
                changes_model,
                usage,
                summary,
                counted,
            });
        }
    }

    /// Takes from the recorded usage the sizes that the file does not hold. How much was cached is left alone,
    /// so that it can be checked.
    fn fit(&mut self) {
        let mut growth = TokenScale::default();
        for pair in self.requests.windows(2).filter(|pair| pair[1].summary.is_none() && !pair[1].changes_model) {
            // A request that shrank was edited by the host or the provider.
            if let (Some(before), Some(after)) = (pair[0].usage, pair[1].usage)
                && after.context() > before.context()
            {
                growth.add(TokenScale {
                    theirs: after.context() - before.context(),
                    ours: pair[1].counted - pair[0].counted,
                });
            }
        }
        self.scale = growth.likeliest();
        let scale = self.scale;
        let unexplained = |request: &RecordedRequest| Some(request.usage?.context() - request.counted * scale);
        let first = self.requests.iter().take_while(|request| request.summary.is_none()).find_map(unexplained);
        self.overhead = first.unwrap_or(self.overhead).max(0.0);
        let mut summary_tokens = 0.0;
        for request in &mut self.requests {
            let recorded = unexplained(request).map(|tokens| (tokens - self.overhead).max(0.0));
            if let Some(summary) = &mut request.summary {
                let counted = crate::tokens::count(&summary.text) as f64 * scale;
                summary.tokens = recorded.unwrap_or(if counted > 0.0 { counted } else { SUMMARY_TOKENS });
                summary_tokens = summary.tokens;
            }
            self.peak = self.peak.max(self.overhead + summary_tokens + request.counted * scale);
        }
    }

    /// Some hosts record a reply's usage before the reply is complete, and hidden reasoning is only in the usage.
    pub fn output_tokens(&self, request: &RecordedRequest) -> f64 {
        let counted = self.transcript.tokens_before(ItemIndex(request.reply.end))
            - self.transcript.tokens_before(ItemIndex(request.reply.start));
        request.usage.map_or(0.0, |usage| usage.output).max(counted as f64)
    }
}
