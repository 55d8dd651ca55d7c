//! What the digest says of each item.

use std::rc::Rc;

use crate::conventions::host_texts;
use crate::text::{fence, head_and_tail, one_line};
use crate::transcript::{Delivery, IndexRange, Part, PartKind, Role, Transcript};
use crate::transcript::{ItemIndex, RecallId};

const VERBATIM_CHARACTERS: usize = 2000;
const PASTE_BYTES: usize = 900;
const TARGET_BYTES: usize = 80;
const PATH_BYTES: usize = 48;
const ANSWER_BYTES: usize = 240;
const NOTE_BYTES: usize = 120;

/// In the order in which they give way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Call,
    Answer,
    /// The user's words, or a summary that stands for many steps.
    Ask,
}

#[derive(Debug, Clone)]
pub struct Line {
    pub topic: Topic,
    pub text: Rc<str>,
    pub tokens: usize,
}

impl Line {
    pub fn new(topic: Topic, text: &str) -> Self {
        Self { topic, text: text.into(), tokens: crate::tokens::count(text) + 1 }
    }

    /// `horizon` is the first item that is yet to happen.
    pub fn of(transcript: &Transcript, item: ItemIndex, horizon: ItemIndex) -> Option<Self> {
        let (part, at) = (transcript.part(item), transcript.items[item]);
        let id = || RecallId::of(transcript, item);
        let (topic, text) = match (part.kind, at.role) {
            (PartKind::Result, _) => {
                let failed = if part.tool.failed { " FAILED" } else { "" };
                (Topic::Call, format!("- {}{failed} {}", describe_call(transcript.call_of(item)), id()))
            }
            (PartKind::Call, _) if at.partner.is_none_or(|result| result >= horizon) => {
                (Topic::Call, format!("- {} UNANSWERED {}", describe_call(part), id()))
            }
            (PartKind::Attachment, _) => (Topic::Call, format!("- ({}) {}", describe_attachment(part), id())),
            (PartKind::Text | PartKind::Unknown, _) if part.text.trim().is_empty() => return None,
            (PartKind::Unknown, _) => (Topic::Call, format!("- (other content) {}", id())),
            (PartKind::Text, Role::User) => (
                Topic::Ask,
                verbatim(if host_texts::is_notice(&part.text) { "notice" } else { "user" }, &part.text, id()),
            ),
            (PartKind::Text, Role::Summary) => (Topic::Ask, fence("earlier-summary", &part.text)),
            (PartKind::Text, Role::Model) if is_answer(transcript, item) => {
                (Topic::Answer, clipped("assistant", &part.text, ANSWER_BYTES, id()))
            }
            (PartKind::Text, Role::Note | Role::System) => {
                (Topic::Answer, clipped("note", &part.text, NOTE_BYTES, id()))
            }
            _ => return None,
        };
        Some(Self::new(topic, &text))
    }

    /// About how many tokens `of` will take, for deciding whether a fold pays before writing it.
    pub fn estimate(part: &Part, role: Role) -> usize {
        match (part.kind, role) {
            (PartKind::Text, Role::User) if part.text.len() <= 3 * VERBATIM_CHARACTERS => part.size.tokens + 4,
            (PartKind::Text, Role::User) => PASTE_BYTES / 3,
            (PartKind::Text, _) => part.size.tokens.min(30),
            (PartKind::Result | PartKind::Attachment, _) => 24,
            _ => 0,
        }
    }
}

pub fn describe_call(call: &Part) -> String {
    let name = if call.tool.name.is_empty() { "tool" } else { &call.tool.name };
    one_line(&format!("{} {}", one_line(name, 64), shorten_target(&call.tool.target())), 200)
}

/// Leaves out what every call repeats: a leading `cd`, and the start of a deep path.
fn shorten_target(target: &str) -> String {
    let after_cd =
        target.strip_prefix("cd /").and_then(|rest| rest.split_once(" && ")).filter(|(dir, _)| !dir.contains(' '));
    let words = after_cd.map_or(target, |(_, command)| command).split_whitespace().take(TARGET_BYTES);
    let shorten = |word: &str| {
        let slashes = word.match_indices('/').map(|(at, _)| at);
        match slashes.filter(|_| word.starts_with('/')).find(|at| word.len() - at <= PATH_BYTES) {
            Some(at @ 8..) => format!("…{}", &word[at..]),
            _ => word.to_owned(),
        }
    };
    one_line(&words.map(shorten).collect::<Vec<_>>().join(" "), TARGET_BYTES)
}

pub fn describe_attachment(part: &Part) -> String {
    part.media.first().map_or_else(|| "text".into(), |(media, _)| media.describe())
}

/// What the model says between calls is narration. Its answer is what it says when it stops calling.
fn is_answer(transcript: &Transcript, item: ItemIndex) -> bool {
    let step = transcript.step_items(transcript.items[item].step);
    transcript.message_of(item).delivery != Delivery::Failed
        && !(item..step.end).each().any(|later| transcript.part(later).kind == PartKind::Call)
}

fn verbatim(speaker: &str, text: &str, id: RecallId) -> String {
    if text.chars().nth(VERBATIM_CHARACTERS).is_none() {
        return fence(speaker, text);
    }
    let (head, tail) = head_and_tail(text, PASTE_BYTES);
    fence(speaker, &format!("{head}\n[… the whole text is {id} …]\n{tail}"))
}

fn clipped(speaker: &str, text: &str, bytes: usize, id: RecallId) -> String {
    let line = one_line(text, bytes);
    if line.ends_with('…') { format!("{speaker}: {line} {id}") } else { format!("{speaker}: {line}") }
}
