//! What an item is to the digest: whose words it holds, or that it is work.

use crate::conventions::host_texts::{self, HostText};
use crate::conventions::{ToolKind, arguments, files, results};
use crate::transcript::{Delivery, ItemIndex, PartKind, Role, Transcript};
use crate::value::Text;

/// A result shorter than this stands whole in its call's line, whatever kind of tool gave it.
const SHORTEST_DOCUMENT_BYTES: usize = 200;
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
    /// A result that holds instructions to follow.
    Rules,
    /// The result of a call that proposed, wrote or read this plan.
    Plan(&'a Text),
    /// The result of reading a document that the user pointed to.
    Document,
    /// A subagent's findings.
    Report,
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
            PartKind::Attachment => Self::Attachment,
            PartKind::Text | PartKind::Unknown if part.text.trim().is_empty() => Self::Nothing,
            PartKind::Unknown => Self::Unknown,
            PartKind::Text => match role {
                Role::User => host_texts::recognise(&part.text).map_or(Self::UserText, Self::Host),
                Role::Notice | Role::System => {
                    Self::Host(host_texts::recognise(&part.text).unwrap_or(HostText::Notice))
                }
                Role::Summary => Self::Summary,
                Role::Model if transcript.message_of(item).delivery != Delivery::Failed => Self::ModelText,
                _ => Self::Nothing,
            },
            _ => Self::Nothing,
        }
    }

    fn of_result(transcript: &'a Transcript, item: ItemIndex) -> Self {
        let (result, call) = (transcript.part(item), &transcript.call_of(item).tool);
        // A host words its refusal itself, but a page that a tool fetched could open with the same words.
        let may_be_refusal =
            result.tool.failed || matches!(call.meaning.kind, ToolKind::Write | ToolKind::Edit | ToolKind::Plan);
        if result.tool.is_refused {
            return Self::Refusal(&result.text);
        } else if let Some(reason) = results::refusal_in(&result.text).filter(|_| may_be_refusal) {
            return Self::Refusal(reason);
        } else if result.tool.failed {
            return Self::Work;
        }
        let is_document = result.text.len() >= SHORTEST_DOCUMENT_BYTES;
        let is_plan_file = call.meaning.file.as_ref().is_some_and(|file| files::holds_plan(file));
        let is_brief = transcript.items[item].was_asked_for && result.text_size.tokens <= LONGEST_BRIEF_TOKENS;
        match call.meaning.kind {
            ToolKind::Question => Self::Reply,
            ToolKind::Rules if is_document => Self::Rules,
            ToolKind::Report if is_document => Self::Report,
            ToolKind::Plan => arguments::proposed_plan(&call.arguments).map_or(Self::Work, Self::Plan),
            ToolKind::Write if is_plan_file && (result.text.is_empty() || results::confirms_success(&result.text)) => {
                arguments::written_text(&call.arguments).map_or(Self::Work, Self::Plan)
            }
            ToolKind::Read if is_document && is_plan_file => Self::Plan(&result.text),
            ToolKind::Read if is_document && is_brief => Self::Document,
            _ => Self::Work,
        }
    }

    /// Whether it is a result that belongs to the conversation, so that a stub in its place would lose too much.
    pub fn is_more_than_work(self) -> bool {
        matches!(self, Self::Rules | Self::Plan(_) | Self::Document | Self::Report | Self::Reply | Self::Refusal(_))
    }

    /// About how many tokens the digest will spend on the item, for deciding whether a fold pays before writing it.
    pub fn estimate(self, transcript: &Transcript, item: ItemIndex) -> usize {
        let (tokens, call) = (transcript.part(item).text_size.tokens, transcript.call_of(item));
        match self {
            Self::Nothing => 0,
            Self::Host(HostText::Notice) => tokens.min(LONG_NOTICE_TOKENS) + QUOTE_TOKENS,
            Self::UserText | Self::Host(_) | Self::Summary | Self::ModelText => tokens + QUOTE_TOKENS,
            Self::Rules | Self::Document | Self::Report | Self::Refusal(_) => {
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
