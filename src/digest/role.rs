//! What an item is to the digest: whose words it holds, or that it is work.

use crate::conventions::host_texts::{self, HostText};
use crate::conventions::refusals::Refusal;
use crate::conventions::{ToolKind, arguments, results, todos};
use crate::transcript::{Delivery, DocumentKind, ItemIndex, PartKind, Role, Transcript};
use crate::value::Text;

/// A result shorter than this can stand whole in its call's line, and may be only a notice, such as "unchanged".
pub const SHORTEST_DOCUMENT_BYTES: usize = 200;
/// A document that the user points to is taken to say what to do, unless it is so long that it must be for reference.
const LONGEST_BRIEF_TOKENS: usize = 5000;
/// About what a call's line takes: for a look at a file or a change to one, and for a call with an outcome.
const ROUTINE_LINE_TOKENS: usize = 16;
const LINE_TOKENS: usize = 50;
/// About what the tags around a quoted text take.
const QUOTE_TOKENS: usize = 8;
/// What is kept of a long text from the host that is not a rule.
pub const LONG_NOTICE_TOKENS: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DigestRole<'a> {
    /// The digest says nothing of it. A call is told of with its result, and reasoning is left to recall.
    Nothing,
    UserText,
    /// Text in the user's turn that the host wrote.
    Host(HostText<'a>),
    /// A host's summary of what went before.
    Summary,
    ModelText,
    /// An image or a file.
    Attachment,
    /// A result that is the project's own rules or a skill, and nothing else.
    Rules,
    /// A result that holds rules which we cannot vouch for. It stays in view, as a tool's output.
    DoubtfulRules,
    /// The result of a call that proposed, wrote or read this plan.
    Plan(&'a Text),
    /// The result of reading a document that the user pointed to.
    Document,
    /// A subagent's findings.
    Report,
    /// What another agent has sent, outside any call.
    AgentMessage,
    /// The user's answer through a question tool.
    Reply,
    /// The result of a call that the user refused, with their reason, which may be empty.
    Refusal(&'a str),
    /// Any other result.
    Work,
    /// A part that we do not understand.
    Unknown,
}

impl<'a> DigestRole<'a> {
    pub fn of(transcript: &'a Transcript, item: ItemIndex) -> Self {
        let (part, role) = (transcript.part(item), transcript.items[item].role);
        match part.kind {
            PartKind::Result => Self::of_result(transcript, item),
            PartKind::Attachment if part.is_speech() && role == Role::User => Self::UserText,
            PartKind::Attachment if part.is_speech() && role == Role::Model => Self::ModelText,
            PartKind::Attachment => Self::Attachment,
            PartKind::Text | PartKind::Unknown if part.text.trim().is_empty() => Self::Nothing,
            PartKind::Unknown => Self::Unknown,
            PartKind::Text if transcript.message_of(item).is_from_agent => Self::AgentMessage,
            PartKind::Text => match role {
                Role::User => host_texts::recognise(&part.text).map_or(Self::UserText, Self::Host),
                Role::System => Self::Host(match host_texts::recognise(&part.text) {
                    Some(HostText::Rules { name, .. }) => HostText::Rules { name, end: part.text.len() },
                    _ => HostText::Notice,
                }),
                // It can be a command's output or a file, whatever it looks like.
                Role::Notice => Self::Host(HostText::Notice),
                Role::Summary => Self::Summary,
                Role::Model if transcript.message_of(item).delivery != Delivery::Failed => Self::ModelText,
                _ => Self::Nothing,
            },
            _ => Self::Nothing,
        }
    }

    fn of_result(transcript: &'a Transcript, item: ItemIndex) -> Self {
        let (result, call) = (transcript.part(item), &transcript.call_of(item).tool);
        let is_the_hosts = |refusal: &Refusal| refusal.is_the_hosts(&call.name, &call.meaning, result.tool.failed);
        if result.tool.is_refused {
            return Self::Refusal(&result.text);
        } else if let Some(refusal) = Refusal::in_result(&result.text).filter(is_the_hosts) {
            return Self::Refusal(refusal.reason);
        } else if result.tool.failed {
            return Self::Work;
        }
        let (has_text, has_own_outcome) = (!result.text.trim().is_empty(), transcript.own_outcome(item).is_some());
        // Where the call's line has the caller's words, it has no place for a short text either.
        let is_long = result.text.len() >= SHORTEST_DOCUMENT_BYTES || (has_text && has_own_outcome);
        // In a call's line even a short file of rules would count as data.
        let is_file = has_text && transcript.document(item).is_some_and(|document| document.path.is_some());
        let is_brief = is_long && result.text_size.tokens <= LONGEST_BRIEF_TOKENS;
        let is_asked_for = transcript.document(item).is_some_and(|document| document.is_asked_for);
        // A provider's own tools have no way to ask the user.
        let is_run_by_host = transcript.items[item].role != Role::Model;
        let is_confirmed = || result.text.is_empty() || results::confirms_success(&result.text);
        match (call.meaning.kind, transcript.document(item).map(|document| document.kind)) {
            (ToolKind::Question, _) if is_run_by_host => Self::Reply,
            (ToolKind::Report, _) if is_long && !has_own_outcome => Self::Report,
            (ToolKind::Plan, _) if todos::change_in(&call.arguments, &result.text).is_some() => Self::Work,
            (ToolKind::Plan, _) => arguments::proposed_plan(&call.arguments).map_or(Self::Work, Self::Plan),
            (ToolKind::Write, Some(DocumentKind::Plan)) if is_confirmed() => {
                arguments::written_text(&call.arguments).map_or(Self::Work, Self::Plan)
            }
            (ToolKind::Read, Some(DocumentKind::Plan)) if is_brief || (is_long && is_asked_for) => {
                Self::Plan(&result.text)
            }
            (_, Some(DocumentKind::Rules)) if is_long || is_file => Self::Rules,
            (_, Some(DocumentKind::DoubtfulRules)) if is_long => Self::DoubtfulRules,
            (_, Some(DocumentKind::Other)) if is_brief => Self::Document,
            _ => Self::Work,
        }
    }

    /// Whether it belongs to the conversation, so that a stub in its place would lose too much.
    pub fn is_more_than_work(self) -> bool {
        !matches!(self, Self::Nothing | Self::Host(_) | Self::Attachment | Self::Work | Self::Unknown)
    }

    /// Whether it shares the room for the model's own words.
    pub fn is_talk(self) -> bool {
        matches!(self, Self::ModelText | Self::Report | Self::AgentMessage)
    }

    /// About how many tokens the digest will spend on the item, for deciding whether a fold pays before writing it.
    pub fn estimate(self, transcript: &Transcript, item: ItemIndex) -> usize {
        let (tokens, call) = (transcript.part(item).text_size.tokens, transcript.call_of(item));
        match self {
            Self::Nothing => 0,
            Self::UserText if transcript.items[item].is_said_often => 0,
            Self::Host(HostText::Notice) => tokens.min(LONG_NOTICE_TOKENS) + QUOTE_TOKENS,
            Self::UserText | Self::Host(_) | Self::Summary | Self::ModelText | Self::AgentMessage => {
                tokens + QUOTE_TOKENS
            }
            Self::Rules | Self::DoubtfulRules | Self::Document | Self::Report | Self::Refusal(_) => {
                tokens + ROUTINE_LINE_TOKENS + QUOTE_TOKENS
            }
            Self::Plan(_) | Self::Reply => tokens + call.size.tokens + 2 * QUOTE_TOKENS,
            Self::Attachment | Self::Unknown => ROUTINE_LINE_TOKENS,
            Self::Work => match call.tool.meaning.kind {
                ToolKind::Shell | ToolKind::Other => LINE_TOKENS.min(ROUTINE_LINE_TOKENS + tokens + call.size.tokens),
                _ => ROUTINE_LINE_TOKENS,
            },
        }
    }
}
