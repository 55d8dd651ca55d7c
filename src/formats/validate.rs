//! Why a provider would refuse a request. The rules that several providers share are here, and each format's own are
//! in its `rules.rs`.

use serde::Serialize;

use crate::formats::markers::markers_in;
use crate::formats::{Dialect, Format};
use crate::models::{Family, Profile, Vendor};
use crate::transcript::{Delivery, IndexRange, ItemIndex, Message, MessageIndex, Part, PartKind, Role, Transcript};
use crate::value::Value;

/// Claude has refused a request that ends with its own turn since this version.
const FIRST_CLAUDE_WITHOUT_PREFILL: (u8, u8) = (4, 6);

/// One reason why a provider would refuse a request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Violation {
    /// The rule that is broken, such as `"unanswered-call"`, `"orphan-result"`, `"first-not-user"`, `"empty-text"` or
    /// `"too-many-tokens"`.
    pub rule: &'static str,
    /// The index of the message that breaks it.
    pub message_index: usize,
    /// What is wrong, in words.
    pub message: String,
}

impl Format {
    /// Whether messages in this format reach Claude as they stand. pi moves system text into place by itself.
    pub(crate) fn has_claudes_rules(self, family: Family) -> bool {
        let may_reach_claude = matches!(self, Self::AiSdk | Self::LangChain | Self::BedrockConverse);
        self == Self::Anthropic || (may_reach_claude && family.vendor == Vendor::Anthropic)
    }
}

/// `known_profile` is given only for a model whose limits are known.
pub fn validate(
    format: Format,
    values: &[Value],
    transcript: &Transcript,
    family: Family,
    known_profile: Option<&Profile>,
) -> Vec<Violation> {
    let dialect = format.dialect();
    let mut check = Check { values, transcript, family, found: Vec::new() };
    check.pairing(dialect);
    check.limits(dialect, known_profile);
    dialect.check(&mut check);
    check.compaction_is_first();
    check.programs_are_present();
    if family.vendor != Vendor::Anthropic {
        check.updates_are_apart();
    }
    if format.has_claudes_rules(family) {
        check.system_precedes_model();
        check.citations_have_sources();
    }
    if family.alternates_roles {
        check.roles_alternate();
    }
    check.found.sort_by_key(|violation| violation.message_index);
    check.found
}

/// One message, as a rule looks at it.
#[derive(Clone, Copy)]
pub struct Checked<'a> {
    pub index: MessageIndex,
    pub role: Role,
    pub parts: &'a [Part],
    /// The caller's own message.
    pub value: &'a Value,
    pub previous: Option<&'a Message>,
    pub next: Option<&'a Message>,
}

impl Checked<'_> {
    pub fn has(&self, kind: PartKind) -> bool {
        self.parts.iter().any(|part| part.kind == kind)
    }
}

/// A request that is being checked, with the violations found so far.
pub struct Check<'a> {
    pub values: &'a [Value],
    pub transcript: &'a Transcript,
    pub family: Family,
    found: Vec<Violation>,
}

impl<'a> Check<'a> {
    /// Reports each message that is sent and that `breaks` the rule. `fault` completes "message 3 …".
    pub fn rule(&mut self, rule: &'static str, fault: &str, breaks: impl Fn(Checked<'a>) -> bool) {
        let messages = &self.transcript.messages;
        for ((index, message), value) in messages.iter_enumerated().zip(self.values) {
            let previous = index.previous().map(|previous| &*messages[previous]);
            let next = messages.get(index.next()).map(|next| &**next);
            let checked = Checked { index, role: message.role, parts: &message.parts, value, previous, next };
            if message.delivery == Delivery::Sent && breaks(checked) {
                self.report(rule, index, fault);
            }
        }
    }

    fn report(&mut self, rule: &'static str, MessageIndex(index): MessageIndex, fault: &str) {
        self.found.push(Violation { rule, message_index: index, message: format!("message {index} {fault}") });
    }

    fn pairing(&mut self, dialect: &dyn Dialect) {
        let transcript = self.transcript;
        for (index, item) in transcript.items.iter_enumerated() {
            let part = transcript.part(index);
            let name = || format!("{} {}", &*part.tool.name, &*part.tool.id).trim().to_owned();
            match (part.kind, item.partner) {
                (PartKind::Call, None) if !self.may_wait_for_result(index) => {
                    self.report("unanswered-call", item.message, &format!("has a call ({}) with no result", name()));
                }
                (PartKind::Result, None) => {
                    self.report("orphan-result", item.message, &format!("has a result ({}) with no call", name()));
                }
                (PartKind::Result, Some(call)) if !dialect.takes_late_results() && self.is_late(index, call) => {
                    let fault = format!("has a result ({}) that does not directly follow its call", name());
                    self.report("late-result", item.message, &fault);
                }
                _ => {}
            }
        }
    }

    fn is_late(&self, result: ItemIndex, call: ItemIndex) -> bool {
        let transcript = self.transcript;
        // A provider answers its own tools when it likes, inside the model's turn.
        let is_from_provider = transcript.items[result].role == Role::Model;
        let is_first_result = transcript.items[call].partner == Some(result);
        is_first_result && !is_from_provider && transcript.items[call].step < transcript.items[result].step
    }

    fn may_wait_for_result(&self, call: ItemIndex) -> bool {
        let transcript = self.transcript;
        // An approval stands in for the result until the SDK runs the tool.
        let step = transcript.step_items(transcript.items[call].step);
        let awaits_approval = step.each().any(|item| transcript.part(item).kind == PartKind::Approval);
        let is_run_by_anthropic = transcript.part(call).tool.id.starts_with("srvtoolu_");
        awaits_approval || is_run_by_anthropic || transcript.message_of(call).delivery != Delivery::Sent
    }

    fn limits(&mut self, dialect: &dyn Dialect, profile: Option<&Profile>) {
        let window = profile.map(|profile| profile.context_window);
        let limits = profile.map(|profile| profile.limits).unwrap_or_default();
        self.limit("too-many-tokens", "the model's window", window, |message, _| message.size().tokens);
        self.limit("too-many-bytes", "the provider's size limit", limits.bytes, |message, _| message.size().bytes);
        self.limit("too-many-images", "the provider's limit on images", limits.images, |it, _| it.size().images);
        let most_markers = dialect.most_breakpoints();
        self.limit("too-many-breakpoints", "four cache breakpoints", most_markers, |_, value| markers_in(value).len());
    }

    /// Reports the message with which the sum of `amount` goes past the limit.
    fn limit(&mut self, rule: &'static str, name: &str, limit: Option<usize>, amount: fn(&Message, &Value) -> usize) {
        let Some(limit) = limit else { return };
        let mut total = 0_usize;
        for ((index, message), value) in self.transcript.messages.iter_enumerated().zip(self.values) {
            total = total.saturating_add(amount(message, value));
            if total > limit {
                return self.report(rule, index, &format!("takes the request past {name}"));
            }
        }
    }

    /// For a format that an SDK translates. It mends small faults on the way, so only what it cannot mend is checked.
    pub fn translated_format(&mut self) {
        self.vendors_first_and_last();
        self.no_thinking_alone();
    }

    pub fn vendors_first_and_last(&mut self) {
        match self.family.vendor {
            Vendor::Anthropic => self.claudes_first_and_last(),
            Vendor::Google => {
                self.opens_with_user();
                self.ends_without_model();
            }
            _ => {}
        }
    }

    pub fn claudes_first_and_last(&mut self) {
        self.opens_with_user();
        self.claudes_last();
    }

    /// Only Claude's older versions take their own turn last.
    pub fn claudes_last(&mut self) {
        let is_older = self.family.version.is_some_and(|version| version < FIRST_CLAUDE_WITHOUT_PREFILL);
        let takes_prefill = self.family.vendor == Vendor::Anthropic && is_older;
        if !takes_prefill {
            self.ends_without_model();
        }
    }

    pub fn opens_with_user(&mut self) {
        let messages = &self.transcript.messages;
        let first = messages.position(|message| !matches!(message.role, Role::System | Role::Unknown));
        self.rule("first-not-user", "must be a user turn, since it opens the conversation", |message| {
            let is_compaction = messages[message.index].links.compaction.is_some();
            Some(message.index) == first && message.role == Role::Model && !is_compaction
        });
    }

    pub fn ends_without_model(&mut self) {
        let messages = &self.transcript.messages;
        self.rule("last-is-assistant", "is the model's own, and so cannot be the last", |message| {
            message.next.is_none() && messages[message.index].last_role() == Role::Model
        });
    }

    pub fn no_thinking_alone(&mut self) {
        self.rule("thinking-only", "holds nothing but thinking", |message| {
            let is_thinking = |part: &Part| matches!(part.kind, PartKind::Reasoning(_));
            message.value.get("content").is_array() && message.parts.iter().all(is_thinking)
        });
    }

    pub fn no_empty_message(&mut self) {
        self.rule("empty-message", "has no content", |message| {
            message.parts.iter().all(|part| part.kind == PartKind::Filler)
        });
    }

    pub fn no_empty_text(&mut self) {
        self.rule("empty-text", "has an empty text block", |message| {
            message.parts.iter().any(|part| part.kind == PartKind::Text && part.text.trim().is_empty())
        });
    }
}
