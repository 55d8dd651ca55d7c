//! One history, with what was worked out about it last time. That memory only saves time: it never changes a result.

#[cfg(target_arch = "wasm32")]
mod fingerprints;
#[cfg(debug_assertions)]
mod invariant;
mod join;
mod notes;
mod options;
mod output;
mod patches;
#[cfg(target_arch = "wasm32")]
mod pool;
mod reading;
mod report;
mod snapshots;
mod values;

use std::rc::Rc;

#[cfg(target_arch = "wasm32")]
pub use fingerprints::Fingerprints;
pub(crate) use join::join_neighbours;
pub use notes::{MissingNotes, NoteKeys, NoteRequest};
pub use options::{DigestOptions, FormatOptions, PruneOptions, RecallOptions, ValidateOptions};
pub use output::Output;
use patches::Patches;
#[cfg(target_arch = "wasm32")]
pub use pool::{Key, Pool};
pub use reading::{Outcomes, ToolResult};
use reading::{Progress, Reading};
pub(crate) use report::warnings;
pub use report::{PruneReport, Warning};
use serde::Serialize;
use snapshots::Snapshots;
pub(crate) use values::Values;

use crate::cost::Effect;
use crate::error::Result;
use crate::formats::{self, Detected, Evidence, Format, Violation, markers};
use crate::models::{self, Resolved};
use crate::recall::{self, MaxTokens, RecallResult};
use crate::transcript::{Size, Transcript};
use crate::value::Value;

/// A history that is asked about more than once. Only the messages that have changed are read again.
#[derive(Default)]
pub struct History {
    values: Rc<Values>,
    evidence: Vec<Evidence>,
    /// Whether each message has a cache marker's key anywhere in it.
    holds_marker: Vec<bool>,
    progress: Progress,
    snapshots: Snapshots,
    patches: Patches,
    /// Empty until the first search.
    index: recall::Index,
    /// The caller's `outcome` functions, for as long as its call lasts.
    pub outcomes: Option<Outcomes>,
    /// Whether it was seen before with older messages at its start. Only a host's warning rests on that.
    pub(crate) has_slid: bool,
}

/// What to send, told in terms of the caller's own messages.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Pruning {
    pub outputs: Vec<Output>,
    pub report: PruneReport,
    /// The largest page of a recall that the next request can hold whole.
    #[serde(skip)]
    pub recall_tokens: MaxTokens,
    #[serde(skip)]
    pub effect: Effect,
    /// Only where they were asked for.
    #[serde(skip)]
    pub missing_notes: Option<MissingNotes>,
}

impl History {
    pub fn new(messages: &[Value]) -> Self {
        let mut history = Self::default();
        history.update(messages.len(), messages.iter().enumerate());
        history
    }

    /// Makes the history `length` messages long, with each of `changed` at its index.
    pub fn update<'a>(&mut self, length: usize, changed: impl IntoIterator<Item = (usize, &'a Value)>) {
        let keys = formats::message_keys();
        self.update_selected(length, changed.into_iter().map(|(index, message)| (index, keys.select(message))));
    }

    /// The same, for messages that already hold only the fields that are read.
    pub(crate) fn update_selected(&mut self, length: usize, changed: impl Iterator<Item = (usize, Value)>) {
        let values = Rc::make_mut(&mut self.values);
        values.resize(length);
        self.evidence.resize(length, Evidence::None);
        self.holds_marker.resize(length, false);
        self.progress.record_change(length);
        for (index, value) in changed.filter(|(index, _)| *index < length) {
            self.evidence[index] = Evidence::of(&value);
            self.holds_marker[index] = markers::has_marker_key(&value);
            self.progress.record_change(index);
            self.patches.forget(index);
            values.set(index, value);
        }
    }

    pub fn len(&self) -> usize {
        self.evidence.len()
    }

    pub fn is_empty(&self) -> bool {
        self.evidence.is_empty()
    }

    /// What to send for this history.
    pub fn prune(&mut self, options: &PruneOptions) -> Result<Pruning> {
        self.prune_first(self.len(), options, &models::resolve(options.model.as_ref()), Size::default(), false)
    }

    /// Answers a call of the recall tool. `arguments` come from a model, so a fault in them is answered in words.
    pub fn recall(&mut self, arguments: &Value, options: &RecallOptions) -> Result<RecallResult> {
        let bound = options.max_tokens.unwrap_or(MaxTokens::UNBOUNDED);
        Ok(recall::recall(&self.transcript(options.format)?, &mut self.index, arguments, bound))
    }

    /// The digest of the whole history as one text, for a host's own compaction.
    pub fn digest(&mut self, options: &DigestOptions) -> Result<String> {
        Ok(crate::digest::digest_of(&self.transcript_for(options)?, &options.settings()))
    }

    /// What is to follow a model's `summary` of the whole history: the rules, the plan and what the caller wants kept.
    pub fn standing_after(&mut self, summary: &str, options: &DigestOptions) -> Result<String> {
        Ok(crate::digest::standing_after(summary, &self.transcript_for(options)?, &options.settings()))
    }

    pub(crate) fn transcript_for(&mut self, options: &DigestOptions) -> Result<Transcript> {
        let DigestOptions { format, tools, protect, notes, .. } = options;
        let reading = Reading {
            format: *format,
            tools: tools.clone(),
            pinned: &protect.messages,
            notes: Some(notes),
            ..Reading::default()
        };
        Ok(self.read(self.len(), reading)?.1)
    }

    /// Why a provider would refuse these messages.
    pub fn validate(&mut self, options: &ValidateOptions) -> Result<Vec<Violation>> {
        let (detected, transcript) = self.read(self.len(), Reading { format: options.format, ..Reading::default() })?;
        let model = models::resolve(options.model.as_ref());
        let known_profile = (options.model.is_some() && model.unknown_id.is_none()).then_some(&model.profile);
        Ok(formats::validate(detected.format, &self.values.to_vec(), &transcript, model.profile.family, known_profile))
    }

    /// Prunes the history as it was when it had `length` messages.
    pub(crate) fn prune_first(
        &mut self,
        length: usize,
        options: &PruneOptions,
        model: &Resolved,
        measured_overhead: Size,
        lists_missing_notes: bool,
    ) -> Result<Pruning> {
        let (detected, transcript) = self.read(length, options.reading())?;
        let planner = self
            .snapshots
            .plan(&transcript, options.settings(detected.format, model.profile.clone(), measured_overhead));
        let edits = planner.edits(&transcript);
        if let Some(doubt) = detected.doubt.as_ref().filter(|_| !edits.is_empty()) {
            return Err(doubt.clone());
        }
        let mut written = output::write(planner, &transcript, &self.values, &detected, &mut self.patches);
        let mut transient = transcript.messages.iter().rev().take_while(|it| it.is_transient).count();
        if detected.format.joins_neighbours() && options.alternate_roles != Some(false) {
            transient = written.join_neighbours(&self.values, transient);
        }
        #[cfg(debug_assertions)]
        invariant::assert_no_new_violation(
            &written.outputs,
            &self.values,
            &transcript,
            detected.format,
            options,
            model,
        );
        let report = PruneReport {
            format: detected.format,
            tokens_before: transcript.tokens(),
            tokens_after: written.tokens,
            fits: planner.fits(),
            cache_anchor: written.cache_anchor,
            transient: Some(transient).filter(|&it| it > 0),
            edits,
            warnings: report::warnings(planner, &transcript, model),
        };
        let recall_tokens = MaxTokens::for_room(planner.room().tokens, &transcript);
        let (values, last_output) = (&self.values, written.outputs.last());
        let pruned =
            notes::PrunedRequest { planner, transcript: &transcript, values, detected: &detected, last_output };
        let missing_notes = lists_missing_notes.then(|| pruned.missing_notes(&options.notes));
        Ok(Pruning {
            outputs: written.outputs,
            report,
            recall_tokens,
            effect: planner.effect(&transcript),
            missing_notes,
        })
    }

    pub(crate) fn holds_marker(&self, index: usize) -> bool {
        self.holds_marker[index]
    }

    pub(crate) fn format(&self, named: Option<Format>) -> Result<Format> {
        Ok(formats::settle(&self.evidence, named)?.format)
    }

    pub(crate) fn values(&self) -> &Values {
        &self.values
    }

    /// The whole history in the neutral view, with no regard to time.
    pub(crate) fn transcript(&mut self, named: Option<Format>) -> Result<Transcript> {
        let (_, transcript) = self.read(self.len(), Reading { format: named, ..Reading::default() })?;
        Ok(transcript)
    }

    /// Reads the first `length` messages.
    fn read(&mut self, length: usize, reading: Reading) -> Result<(Detected, Transcript)> {
        let detected = formats::settle(&self.evidence[..length], reading.format)?;
        let transcript =
            self.progress.read(&mut self.values, length, detected.format, reading, self.outcomes.as_ref())?;
        Ok((detected, transcript))
    }
}
