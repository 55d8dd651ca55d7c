//! Compacts to a budget: the first item, one summary for the middle, and the last few.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::append::{format_beyond_items, notice, plain_notice};
use crate::conventions::RecallOffer;
use crate::digest::{self, SUMMARY_OPENING};
use crate::error::Result;
use crate::formats::{Detected, Format};
use crate::history::{History, Output};
use crate::transcript::{FRAME, MessageIndex, Role, Transcript};
use crate::value::{Patch, Text, Value};

/// A digest shorter than this says too little, so it gets this much wherever there is room.
const SMALLEST_USEFUL_DIGEST_TOKENS: usize = 1000;

/// When a `Compactor` compacts, and what it keeps.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CompactorOptions {
    /// A history of more tokens than this is compacted. By default 4,000.
    pub max_tokens: f64,
    /// How many of the newest messages stay. By default 4.
    pub keep_recent: usize,
    /// The shape of the messages. By default it is detected. With a format, the summary holds a digest and no call is
    /// parted from its result. Plain items are only counted.
    pub format: Option<Format>,
    /// `true` if the model is offered the recall tool as `recall_history`, or else its name. By default `false`, and
    /// the summary does not mention it.
    pub recall: RecallOffer,
}

impl Default for CompactorOptions {
    fn default() -> Self {
        Self { max_tokens: 4000.0, keep_recent: 4, format: None, recall: RecallOffer::NotOffered }
    }
}

/// A quarter of the code points, and at least 1.
pub fn estimate_tokens(text: &str) -> usize {
    (text.chars().count() / 4).max(1)
}

pub fn estimate_items(items: &[Value]) -> usize {
    let estimate = |item: &Value| match item.get("content") {
        Value::Null => estimate_tokens(""),
        Value::String(text) => estimate_tokens(text),
        other => estimate_tokens(&other.to_json()),
    };
    items.iter().map(estimate).sum()
}

/// `[summary of 56 earlier items: 28 tool_call, 28 tool_result]`
fn tally(items: &[Value]) -> String {
    let mut kinds: Vec<(&str, usize)> = Vec::new();
    for kind in items.iter().map(|item| item.get("type").as_str().unwrap_or("message")) {
        match kinds.iter_mut().find(|(name, _)| *name == kind) {
            Some((_, count)) => *count += 1,
            None => kinds.push((kind, 1)),
        }
    }
    let kinds: Vec<_> = kinds.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    format!("{SUMMARY_OPENING}{} earlier items: {}]", items.len(), kinds.join(", "))
}

/// Where a history is cut.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CompactionCut {
    /// The tokens of the whole history.
    pub tokens: usize,
    /// Left out for plain items and for plain text.
    pub format: Option<Format>,
    /// Whether a summary must share a message with its neighbours.
    pub joins_neighbours: bool,
    /// It is empty when the history is within the budget, or has no middle.
    pub whole: Middle,
    /// The middle without the summaries that a model wrote earlier.
    pub unsummarised: Middle,
}

/// The messages that a summary would replace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Middle {
    pub start: usize,
    pub end: usize,
    /// The tokens of all the other messages.
    pub kept_tokens: usize,
}

pub struct Compactor {
    values: Vec<Value>,
    options: CompactorOptions,
    /// `None` for plain items, which are estimated and never read.
    read: Option<(Detected, Transcript)>,
}

impl Compactor {
    pub fn new(history: &mut History, options: CompactorOptions) -> Result<Self> {
        let values = history.values().to_vec();
        let read = match format_beyond_items(&values, options.format)? {
            Some(detected) => Some((detected.clone(), history.transcript(Some(detected.format))?)),
            None => None,
        };
        Ok(Self { values, options, read })
    }

    pub fn cut(&self) -> CompactionCut {
        let tokens = self.tokens_outside(0..0);
        let Range { start, end } = self.middle();
        let end = if tokens as f64 > self.options.max_tokens { end.max(start) } else { start };
        let summaries = (start..end).take_while(|&index| self.is_models_summary(index)).count();
        let middle_from = |start| Middle { start, end, kept_tokens: self.tokens_outside(start..end) };
        let format = self.read.as_ref().filter(|(detected, _)| !detected.is_plain).map(|(detected, _)| detected.format);
        let joins_neighbours = format.is_some_and(Format::joins_neighbours);
        CompactionCut {
            tokens,
            format,
            joins_neighbours,
            whole: middle_from(start),
            unsummarised: middle_from(start + summaries),
        }
    }

    /// All between the first message and the last few, narrowed so that no call is parted from its result.
    fn middle(&self) -> Range<usize> {
        let length = self.values.len();
        let recent = length.saturating_sub(self.options.keep_recent);
        let Some((_, transcript)) = &self.read else { return 1..recent };
        let cut_points = transcript.cut_points();
        let can_cut = |&index: &usize| cut_points[MessageIndex(index)];
        let first = transcript.messages.iter().take_while(|message| message.role == Role::System).count();
        (first + 1..length).find(can_cut).unwrap_or(length)..(0..=recent).rfind(can_cut).unwrap_or(0)
    }

    /// Whether the message is a summary that a model wrote, rather than a tally or a digest of ours.
    fn is_models_summary(&self, index: usize) -> bool {
        let text = match &self.read {
            Some((_, transcript)) => &transcript.messages[MessageIndex(index)].parts[0].text,
            None => self.values[index].str("content"),
        };
        let is_summary = self.values[index].str("role") == "developer" || text.starts_with(SUMMARY_OPENING);
        let is_tally = text.starts_with(SUMMARY_OPENING) && !text.contains('\n');
        is_summary && !is_tally && digest::embedded_chapter(text).is_none()
    }

    fn tokens_outside(&self, middle: Range<usize>) -> usize {
        let tokens = |index: usize| match &self.read {
            Some((_, transcript)) => transcript.messages[MessageIndex(index)].size().tokens,
            None => estimate_items(&self.values[index..=index]),
        };
        (0..self.values.len()).filter(|index| !middle.contains(index)).map(tokens).sum()
    }

    /// The default summary of a history that is only a middle, beside `kept_tokens` that stay.
    pub fn summary(&self, kept_tokens: usize) -> String {
        let line = tally(&self.values);
        let Some((_, transcript)) = &self.read else { return line };
        let spent = kept_tokens + crate::tokens::count(&line) + FRAME.tokens + 1;
        let room = (self.options.max_tokens as usize).saturating_sub(spent);
        // The digest gets half of what is left, so that the next compaction is not due at once.
        let budget = (room / 2).max(room.min(SMALLEST_USEFUL_DIGEST_TOKENS)).min(transcript.tokens());
        let settings =
            digest::DigestSettings { max_tokens: budget, recall: self.options.recall.clone(), ..Default::default() };
        let digest = digest::digest_of(transcript, &settings);
        if digest.is_empty() { line } else { format!("{line}\n{digest}") }
    }

    /// The message that carries a summary. `summarised_by_model` is the middle, if a model wrote the summary.
    pub fn message(&self, summary: &Text, summarised_by_model: Option<Range<usize>>) -> Output {
        let Some((detected, _)) = &self.read else { return plain_notice(summary.clone()) };
        // Where a notice is a user turn, the tally on top is what tells a model's summary from an ask.
        let is_user_turn = !matches!(detected.format, Format::Items | Format::OpenAiResponses);
        match summarised_by_model.and_then(|middle| self.values.get(middle)) {
            Some(middle) if is_user_turn => {
                notice(detected, &self.values, &format!("{}\n{}", tally(middle), &**summary))
            }
            // Among the blocks of a joined turn, only our opening shows where the user's own words end.
            None if detected.format.joins_neighbours() && !summary.starts_with(SUMMARY_OPENING) => {
                let opening = notice(detected, &self.values, &format!("{SUMMARY_OPENING}earlier items]"));
                Output::Joined {
                    joined: vec![opening, notice(detected, &self.values, summary)],
                    patch: Patch::default(),
                }
            }
            _ => notice(detected, &self.values, summary),
        }
    }
}
