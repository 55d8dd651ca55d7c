//! The lines that a chapter is made of, and how each is written.

use std::fmt::Write;
use std::rc::Rc;

use super::quote::Quote;
use crate::text;
use crate::tokens;
use crate::transcript::RecallId;

/// A longer quote shows its id even while it is whole, so that it can still be abridged after it has been read back.
const QUOTE_WITH_ID_TOKENS: usize = 150;
/// About what the tags around a quote take, and what an id takes.
const TAG_TOKENS: usize = 6;
const ID_TOKENS: usize = 8;
pub const GAP_PREFIX: &str = "(left out: ";

/// What a line tells of. Under pressure the topics give way in about this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// A look at files or a change to one, which the files themselves still show. Also a remark that only announces it.
    Routine,
    /// A command, with what came of it.
    Command,
    /// A call of any other tool. It may have acted on the world, and may not be repeatable.
    Action,
    /// What the model wrote beside its calls.
    Narration,
    /// What the model answered, or a subagent reported.
    Answer,
    /// What a model wrote of the work before it was folded. It is all that is left of what the results showed.
    Note,
    /// A short text in the user's turn that we take for the host's. The guess may be wrong, so price never cuts it.
    Notice,
    /// The user's words, or a summary that stands for many of them.
    User,
    /// Rules, a plan, or something pinned.
    Governing,
    /// An attachment, or the name and id of something governing that had to go.
    Permanent,
    /// It tells what is left out.
    Gap,
}

impl Topic {
    pub const COUNT: usize = Self::Gap as usize + 1;
}

/// How many things of each kind a gap stands for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Gap {
    pub calls: usize,
    pub remarks: usize,
    pub user_messages: usize,
}

#[derive(Debug, Clone)]
pub enum Content {
    /// A line of ours that tells of this many calls or attachments.
    Record {
        text: Rc<str>,
        count: usize,
    },
    Quote(Quote),
    Gap(Gap),
}

#[derive(Debug, Clone)]
pub struct Line {
    pub topic: Topic,
    pub content: Content,
    /// The ids of the first and the last item that it stands for. A line that was read back may have none.
    pub ids: Option<(RecallId, RecallId)>,
    /// About how many tokens it takes.
    pub tokens: usize,
}

impl Line {
    pub fn record(topic: Topic, text: &str, count: usize, ids: Option<(RecallId, RecallId)>) -> Self {
        Self { topic, content: Content::Record { text: text.into(), count }, ids, tokens: tokens::count(text) + 1 }
    }

    /// `body_tokens` is passed in, since the transcript has already counted most texts.
    pub fn quote(topic: Topic, quote: Quote, body_tokens: usize, id: Option<RecallId>) -> Self {
        let id_tokens = if body_tokens >= QUOTE_WITH_ID_TOKENS { ID_TOKENS } else { 0 };
        let tokens = body_tokens + TAG_TOKENS + id_tokens + quote.source.name.len().div_ceil(3);
        Self { topic, content: Content::Quote(quote), ids: id.map(|id| (id, id)), tokens }
    }

    pub fn gap(gap: Gap, ids: Option<(RecallId, RecallId)>) -> Self {
        Self { topic: Topic::Gap, content: Content::Gap(gap), ids, tokens: 12 + 2 * ID_TOKENS }
    }

    pub fn as_quote(&self) -> Option<&Quote> {
        if let Content::Quote(quote) = &self.content { Some(quote) } else { None }
    }

    pub fn id(&self) -> Option<RecallId> {
        self.ids.map(|(first, _)| first)
    }

    /// Leaves out the middle of a quote, by whole sentences, so that about this many tokens stay at each end.
    pub fn abridge(&mut self, opening_tokens: usize, ending_tokens: usize) {
        let marker = self.id().map_or("[…]".into(), |id| format!("[… {id} …]"));
        let Content::Quote(quote) = &mut self.content else { return };
        // Nothing is gained unless more goes than the marker takes.
        if self.tokens <= opening_tokens + ending_tokens + 2 * (TAG_TOKENS + ID_TOKENS) {
            return;
        }
        let body = &*quote.body;
        let bytes = |tokens: usize| (body.len() as f64 * tokens as f64 / self.tokens as f64) as usize;
        let (opening, ending) = (text::opening(body, bytes(opening_tokens)), text::ending(body, bytes(ending_tokens)));
        let abridged = format!("{opening}\n{marker}\n{ending}");
        quote.body = abridged.trim().into();
        quote.is_abridged = true;
        self.tokens = tokens::count(&quote.body) + TAG_TOKENS + quote.source.name.len().div_ceil(3);
    }

    pub fn write_to(&self, chapter: &mut String) {
        match &self.content {
            Content::Record { text, .. } => chapter.push_str(text),
            Content::Quote(quote) => {
                let id = self.id().filter(|_| self.tokens >= QUOTE_WITH_ID_TOKENS && !quote.is_abridged);
                chapter.push_str(&quote.written(id));
            }
            Content::Gap(gap) => self.write_gap(*gap, chapter),
        }
        chapter.push('\n');
    }

    fn write_gap(&self, gap: Gap, chapter: &mut String) {
        let counts = [(gap.calls, "call"), (gap.remarks, "remark"), (gap.user_messages, "user message")];
        let mut separator = GAP_PREFIX;
        for (count, name) in counts.into_iter().filter(|(count, _)| *count > 0) {
            let _ = write!(chapter, "{separator}{count} {name}{}", if count == 1 { "" } else { "s" });
            separator = ", ";
        }
        let _ = match self.ids {
            Some((first, last)) if first != last => write!(chapter, "; {first}..{last})"),
            Some((only, _)) => write!(chapter, "; {only})"),
            None => write!(chapter, ")"),
        };
    }
}
