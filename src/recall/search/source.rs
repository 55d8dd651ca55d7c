//! What is searched: the text of each item, and a line for each thing attached to it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::index::{Index, Indexed};
use super::own_calls::is_own;
use crate::conventions::host_texts;
use crate::digest::{describe_attachment, describe_call};
use crate::recall::original::Original;
use crate::text::one_line;
use crate::transcript::{IndexRange, ItemIndex, Media, PartKind, Role, Transcript};
use crate::value::Text;

/// What was said is denser in facts than what tools printed.
const CONVERSATION_WEIGHT: f32 = 1.4;
/// What the user typed is densest of all, and is stated only once. A longer message is mostly pasted or injected.
const TYPED_WEIGHT: f32 = 1.8;
const MOST_TYPED_PASSAGES: usize = 2;
/// An attachment has only a few words to be found by, and they are common ones.
const ATTACHMENT_WEIGHT: f32 = 2.0;
const MOST_NAME_BYTES: usize = 200;

const USER: &str = "user";
const ASSISTANT: &str = "assistant";
const SUMMARY: &str = "summary";

pub struct Searchable<'a> {
    pub original: Original<'a>,
    /// Whether its text is our list of what is attached, rather than the original's own.
    pub lists_attachments: bool,
    pub indexed: Rc<Indexed>,
    /// What it is also found by: a result's tool and arguments, the words that came with an attachment, or "user".
    pub context: Vec<Rc<Indexed>>,
    text: OnceCell<Text>,
}

/// What is searched, oldest first, and recall's own calls and answers, which are not.
/// The leading system text is left out, since it is never set aside.
pub fn all<'a>(transcript: &'a Transcript, index: &mut Index, query: &str) -> (Vec<Searchable<'a>>, Vec<Original<'a>>) {
    let (mut sources, mut own) = (Vec::new(), Vec::new());
    for item in (ItemIndex(0)..transcript.end()).each() {
        let original = Original::new(transcript, item);
        if item < transcript.head_end && transcript.items[item].role == Role::System {
            continue;
        }
        if is_own(original, query) {
            own.push(original);
            continue;
        }
        let part = original.part();
        let context = context_of(original, index);
        let is_attached = !part.media.is_empty() || !part.title.is_empty();
        if is_attached {
            sources.push(Searchable { context: context.clone(), ..Searchable::of_attachments(original, index) });
        }
        let has_text = !part.text.is_empty() || !part.unread_text.is_empty();
        if has_text || !is_attached && matches!(part.kind, PartKind::Call | PartKind::Result) {
            sources.push(Searchable { context, ..Searchable::of_text(original, index) });
        }
    }
    index.forget_unused();
    (sources, own)
}

impl<'a> Searchable<'a> {
    pub fn of_text(original: Original<'a>, index: &mut Index) -> Self {
        let indexed = indexed(original, index);
        Self { original, lists_attachments: false, indexed, context: Vec::new(), text: OnceCell::new() }
    }

    fn of_attachments(original: Original<'a>, index: &mut Index) -> Self {
        let part = original.part();
        let mut lines: Vec<_> = part.media.iter().map(|(media, _)| attachment_line(media)).collect();
        if lines.is_empty() {
            lines.push(format!("attachment: {} {}", describe_attachment(part), one_line(&part.title, MOST_NAME_BYTES)));
        }
        let text = Text::from(lines.join("\n").as_str());
        let indexed = index.of_text(&text);
        Self { original, lists_attachments: true, indexed, context: Vec::new(), text: text.into() }
    }

    /// A call's text has to be written out, so that is done only for those that are read.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| self.original.text())
    }

    pub fn weight(&self) -> f32 {
        match speaker(self.original) {
            _ if self.lists_attachments && self.original.part().kind == PartKind::Attachment => ATTACHMENT_WEIGHT,
            USER if self.indexed.passages.len() <= MOST_TYPED_PASSAGES => TYPED_WEIGHT,
            USER | ASSISTANT | SUMMARY => CONVERSATION_WEIGHT,
            _ => 1.0,
        }
    }

    /// Whose words these are, and when they came, so that an old fact can be told from what reversed it.
    pub fn describe(&self) -> String {
        let Original { transcript, item, .. } = self.original;
        let day = transcript.day_of(item).map(|day| format!(", {day}")).unwrap_or_default();
        format!("message {}{day}, {}", transcript.items[item].message.0 + 1, self.author())
    }

    fn author(&self) -> String {
        let Original { transcript, item, .. } = self.original;
        let part = self.original.part();
        match part.kind {
            PartKind::Result => {
                let failed = if part.tool.failed { "failed " } else { "" };
                format!("{failed}result of {}", describe_call(transcript.call_of(item)))
            }
            PartKind::Call => format!("arguments of {}", describe_call(part)),
            _ => {
                let name = one_line(&transcript.message_of(item).speaker, MOST_NAME_BYTES);
                format!("{} {name}", speaker(self.original)).trim_end().into()
            }
        }
    }
}

fn speaker(original: Original) -> &'static str {
    let part = original.part();
    match (part.kind, original.transcript.items[original.item].role) {
        (PartKind::Attachment, Role::User) if part.is_speech() => USER,
        (PartKind::Attachment, _) => "attached",
        (PartKind::Reasoning(_), _) => "reasoning",
        (PartKind::Text, Role::User) if !host_texts::is_all_the_hosts(&part.text) => USER,
        (PartKind::Text, Role::Model) => ASSISTANT,
        (_, Role::Summary) => SUMMARY,
        _ if original.transcript.message_of(original.item).is_from_agent => "agent",
        _ => "notice",
    }
}

fn indexed(original: Original, index: &mut Index) -> Rc<Indexed> {
    index.get(original.text_hash(), &|| original.text())
}

fn context_of(original: Original, index: &mut Index) -> Vec<Rc<Indexed>> {
    if let Some(call) = original.call() {
        vec![index.of_text(&call.part().tool.name), indexed(call, index)]
    } else if original.part().kind == PartKind::Call {
        vec![index.of_text(&original.part().tool.name)]
    } else if original.part().kind == PartKind::Attachment {
        let beside = original.transcript.message_of(original.item).parts.iter();
        beside.filter(|part| part.kind == PartKind::Text).map(|part| index.of_text(&part.text)).collect()
    } else if speaker(original) == USER {
        vec![index.of_text(&USER.into()), index.of_text(&original.transcript.message_of(original.item).speaker)]
    } else {
        Vec::new()
    }
}

fn attachment_line(media: &Media) -> String {
    let url = if media.is_inline { String::new() } else { one_line(&media.source, MOST_NAME_BYTES) };
    format!("attachment: {} {} {url}", media.describe(), one_line(&media.mime_type, 80)).trim_end().into()
}
