//! Somebody's own words in a chapter. A quote's kind fixes whose they are, and so how they are written.

use std::fmt::Write;
use std::rc::Rc;

use crate::conventions::Lines;
use crate::text::{enclose, harmless, one_line, secrets};
use crate::transcript::RecallId;
use crate::value::Text;

pub const ASSISTANT_PREFIX: &str = "assistant: ";
/// Marks a call or an ask that the request still holds in full. The preamble explains it.
pub const ALSO_SENT: &str = "repeated-below";

const SPEAKER_BYTES: usize = 64;

/// Who a text comes from. A fold never changes that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    User,
    Host,
    /// The project's own rule files and skills.
    Rules,
    Model,
    Tool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum QuoteKind {
    User,
    PinnedUser,
    /// The user's words, as the host's question or refusal passed them on.
    Reply,
    Notice,
    /// Standing instructions that the host sent.
    HostRules,
    Summary,
    /// One of the caller's own sections.
    Section,
    Rules,
    Assistant,
    /// A plan in a reply, which the user approved.
    Proposal,
    Note,
    Todo,
    /// A plan in a file or in a call. Whoever wrote it, only a tool vouches for it.
    Plan,
    Report,
    /// A file that the user pointed to, as it was when it was read.
    Document,
    /// Output that holds rules which we cannot vouch for.
    Output,
    /// What the caller pinned, but for the user's own words.
    Pinned,
}

/// Each kind's tag, and the source that tells it from another kind with the same tag. The more special come first.
const TAGS: [(QuoteKind, &str, Option<&str>); 17] = [
    (QuoteKind::PinnedUser, "user", Some("pinned")),
    (QuoteKind::User, "user", None),
    (QuoteKind::Reply, "reply", None),
    (QuoteKind::Notice, "host", Some("")),
    (QuoteKind::HostRules, "host", None),
    (QuoteKind::Summary, "earlier-summary", None),
    (QuoteKind::Section, "app-section", None),
    (QuoteKind::Rules, "rules", None),
    (QuoteKind::Proposal, "assistant", Some("proposal")),
    (QuoteKind::Assistant, "assistant", None),
    (QuoteKind::Note, "model-note", None),
    (QuoteKind::Todo, "todo", None),
    (QuoteKind::Plan, "plan", None),
    (QuoteKind::Report, "report", None),
    (QuoteKind::Document, "file-as-read", None),
    (QuoteKind::Output, "output", None),
    (QuoteKind::Pinned, "pinned", None),
];

impl QuoteKind {
    pub fn origin(self) -> Origin {
        match self {
            Self::User | Self::PinnedUser | Self::Reply => Origin::User,
            Self::Notice | Self::HostRules | Self::Summary | Self::Section => Origin::Host,
            Self::Rules => Origin::Rules,
            Self::Assistant | Self::Proposal | Self::Note | Self::Todo => Origin::Model,
            Self::Plan | Self::Report | Self::Document | Self::Output | Self::Pinned => Origin::Tool,
        }
    }

    pub fn tag(self) -> &'static str {
        TAGS.iter().find(|(kind, ..)| *kind == self).map_or("", |(_, tag, _)| tag)
    }

    /// The kind that is written so. The first version of the format had another tag for a notice.
    pub fn written_as(tag: &str, source: &str) -> Self {
        let known = TAGS.iter().find(|(_, name, fixed)| *name == tag && fixed.is_none_or(|fixed| fixed == source));
        known.map_or(Self::Notice, |&(kind, ..)| kind)
    }

    fn fixed_source(self) -> Option<&'static str> {
        TAGS.iter().find(|(kind, ..)| *kind == self).and_then(|&(.., source)| source)
    }

    /// Text that stood in the user's turn stands word for word, between tags that it cannot close.
    fn is_verbatim(self) -> bool {
        matches!(self.origin(), Origin::User | Origin::Host) && !matches!(self, Self::Reply | Self::Section)
    }
}

/// Where a quote came from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Source {
    /// A file's resolved path, the name of a set of rules, or a call.
    pub name: Rc<str>,
    pub lines: Lines,
}

impl Source {
    pub fn named(name: &str) -> Self {
        Self { name: name.replace(['"', '>'], "'").into(), lines: Lines::ALL }
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.name == other.name && self.lines.covers(other.lines)
    }
}

/// Where else the user's message has a place.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Echo {
    #[default]
    None,
    /// The request still holds it.
    AlsoSent,
    /// An earlier chapter marked where it belongs.
    FurtherUp,
}

#[derive(Debug, Clone)]
pub struct Quote {
    pub kind: QuoteKind,
    pub source: Source,
    /// Who said it, if the message names them.
    pub speaker: Rc<str>,
    pub echo: Echo,
    pub body: Text,
    pub is_abridged: bool,
}

impl Quote {
    /// A secret is not copied out of what a tool gave, unless the caller pinned it.
    pub fn new(kind: QuoteKind, source: Source, mut body: Text) -> Self {
        if matches!(kind.origin(), Origin::Rules | Origin::Tool)
            && kind != QuoteKind::Pinned
            && let std::borrow::Cow::Owned(masked) = secrets::masked(&body)
        {
            body = masked.as_str().into();
        }
        let source = kind.fixed_source().map_or(source, Source::named);
        Self { kind, source, speaker: Rc::default(), echo: Echo::None, body, is_abridged: false }
    }

    pub fn of(kind: QuoteKind, body: Text) -> Self {
        Self::new(kind, Source::default(), body)
    }

    pub fn said_by(self, speaker: &str) -> Self {
        Self { speaker: Source::named(&one_line(speaker, SPEAKER_BYTES)).name, ..self }
    }

    pub fn attribute_tokens(&self) -> usize {
        let name_tokens = if self.speaker.is_empty() { 0 } else { 3 };
        (self.source.name.len() + self.speaker.len()).div_ceil(3) + name_tokens
    }

    /// `times` is how often it was said, up to here.
    pub fn written(&self, id: Option<RecallId>, times: usize) -> String {
        let mut attributes = String::new();
        if !self.speaker.is_empty() {
            let _ = write!(attributes, " name=\"{}\"", self.speaker);
        }
        let _ = match self.echo {
            Echo::AlsoSent => write!(attributes, " {ALSO_SENT}"),
            Echo::FurtherUp => write!(attributes, " from=\"further up\""),
            Echo::None if self.source.name.is_empty() => Ok(()),
            Echo::None => write!(attributes, " from=\"{}\"", self.source.name),
        };
        if self.source.lines != Lines::ALL {
            let _ = write!(attributes, " lines={}", self.source.lines);
        }
        if times > 1 {
            let _ = write!(attributes, " last-of={times}");
        }
        if let Some(id) = id {
            let _ = write!(attributes, " id={id}");
        }
        if self.kind.is_verbatim() {
            return enclose(self.kind.tag(), &attributes, &self.body);
        }
        let body = harmless(self.body.trim());
        if self.kind == QuoteKind::Assistant && attributes.is_empty() && !body.contains('\n') {
            format!("{ASSISTANT_PREFIX}{body}")
        } else {
            enclose(self.kind.tag(), &attributes, &body)
        }
    }
}
