//! One message in the neutral view.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Links, Part, PartKind, ReportedUsage, Size};
use crate::conventions::{Meaning, ToolPolicies};
use crate::cost::ReportedInput;
use crate::models::{Family, Vendor};
use crate::value::{Text, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    System,
    /// A host's own summary of what went before.
    Summary,
    User,
    /// Sent in the user's place, but written by the host.
    Notice,
    Model,
    Tool,
    Unknown,
}

/// Whether the host sends a stored message to the model. pi stores replies that it never sends again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Delivery {
    Sent,
    /// A reply that the user aborted, or that ended in an error after it had called a tool.
    Unsent,
    /// A failed turn: a reply that ended in an error and called no tool. It is not sent either.
    Failed,
}

#[derive(Debug, Clone)]
pub struct Message {
    pub role: Role,
    /// Never empty.
    pub parts: Vec<Part>,
    /// Who wrote it, where several people or agents share the chat. It is empty if the message does not say.
    pub speaker: Text,
    /// Whether it is what another agent has sent.
    pub is_from_agent: bool,
    /// In ms.
    pub time: Option<f64>,
    /// Whether this is a reply that ends with the results of its own calls, as opencode stores it.
    pub holds_results: bool,
    /// When the last of those results came, in ms.
    pub results_time: Option<f64>,
    /// On a reply, the size that the provider reported for the request that it answered.
    pub reported_input: Option<ReportedInput>,
    /// A hash of the name of the model that wrote it, or 0 if its format has no place for one.
    pub model: u64,
    pub delivery: Delivery,
    /// Whether the message itself says that Claude wrote it.
    pub is_by_claude: bool,
    /// The caller wants it kept whole.
    pub is_pinned: bool,
    /// The caller wants all the work before it folded.
    pub asks_for_fold: bool,
    /// The caller adds it to this request only.
    pub is_transient: bool,
    pub links: Links,
}

impl Message {
    pub fn new(role: Role, mut parts: Vec<Part>) -> Self {
        if parts.is_empty() {
            parts.push(Part::filler());
        }
        Self {
            role,
            parts,
            speaker: Text::default(),
            is_from_agent: false,
            time: None,
            holds_results: false,
            results_time: None,
            reported_input: None,
            model: 0,
            delivery: Delivery::Sent,
            is_by_claude: false,
            is_pinned: false,
            asks_for_fold: false,
            is_transient: false,
            links: Links::default(),
        }
    }

    pub fn unknown(value: &Value) -> Self {
        Self::new(Role::Unknown, vec![Part::unknown(value)])
    }

    /// Adds the model that wrote this reply, and the usage that it reported.
    pub fn written_by(mut self, model: &str, usage: ReportedUsage) -> Self {
        self.model = xxh3_64(model.as_bytes());
        self.is_by_claude = Family::of(model).vendor == Vendor::Anthropic;
        self.set_usage(usage);
        self
    }

    /// Only a reply has usage, so any other message stays as it is.
    pub fn set_usage(&mut self, ReportedUsage { input, output }: ReportedUsage) {
        let reported = ReportedInput { model: self.model, tokens: input as usize, output: output as usize };
        self.reported_input = (self.role == Role::Model && reported.tokens > 0).then_some(reported);
    }

    /// Only the user's and the model's messages have a speaker. A result's `name` is its tool's.
    pub fn spoken_by(self, name: &Value) -> Self {
        let speaker = name.as_text().filter(|_| matches!(self.role, Role::User | Role::Model) || self.is_from_agent);
        Self { speaker: speaker.cloned().unwrap_or(self.speaker), ..self }
    }

    /// Ends this reply with the results of its calls. They count as a tool's message would after it.
    pub fn with_results(mut self, results: Vec<Part>, results_time: Option<f64>) -> Self {
        let holds_results = !results.is_empty();
        self.parts.extend(results);
        Self { holds_results, results_time, ..self }
    }

    /// Who wrote one of its parts.
    pub fn role_of(&self, part: &Part) -> Role {
        if self.holds_results && part.kind == PartKind::Result { Role::Tool } else { self.role }
    }

    /// Who wrote its last part.
    pub fn last_role(&self) -> Role {
        if self.holds_results { Role::Tool } else { self.role }
    }

    /// Gives the calls of the tools that the caller has described their meaning.
    pub fn with_tool_kinds(mut self, tools: &ToolPolicies) -> Self {
        for call in self.parts.iter_mut().filter(|part| part.kind == PartKind::Call) {
            if let Some(kind) = tools.of(&call.tool.name).kind {
                call.tool.meaning = Meaning::of_kind(kind, &call.tool.arguments);
            }
        }
        self
    }

    pub fn size(&self) -> Size {
        self.parts.iter().map(|part| part.size).sum()
    }

    /// A hash of all that the planner reads of the message. Cache markers are not among that, since callers move them.
    pub(super) fn fingerprint(&self, seed: u64) -> u64 {
        let mut hasher = FxHasher::default();
        (&*self.speaker, self.is_from_agent, self.asks_for_fold).hash(&mut hasher);
        (self.is_transient, self.links.compaction, self.links.update, &self.links.programs).hash(&mut hasher);
        let mut fingerprint = seed ^ hasher.finish();
        for part in &self.parts {
            let (tool, mut hasher) = (&part.tool, FxHasher::default());
            (self.role, self.reported_input, self.delivery, self.is_by_claude, self.is_pinned).hash(&mut hasher);
            (part.kind, part.size, part.holds_unknown, part.is_rewritable()).hash(&mut hasher);
            (&*tool.id, &*tool.name, tool.spelling, tool.failed, tool.is_running, tool.is_refused, tool.meaning.kind)
                .hash(&mut hasher);
            (&*part.title, tool.meaning.file.as_deref()).hash(&mut hasher);
            part.media.iter().for_each(|(media, _)| media.name.hash(&mut hasher));
            let hashes = [part.hash_with_unread(), hasher.finish()].map(u64::to_le_bytes);
            fingerprint = xxh3_64_with_seed(hashes.as_flattened(), fingerprint);
        }
        fingerprint
    }
}
