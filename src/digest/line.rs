//! The lines that a chapter is made of, and how each is written.

use std::fmt::Write;
use std::rc::Rc;

use super::quote::{Quote, QuoteKind};
use crate::text::{self, Pattern};
use crate::tokens;
use crate::transcript::{Day, RecallId};

/// A longer quote shows its id even while it is whole, so that it can still be abridged after it has been read back.
const QUOTE_WITH_ID_TOKENS: usize = 150;
/// About what the tags around a quote take, and what an id takes.
const TAG_TOKENS: usize = 6;
const ID_TOKENS: usize = 8;
/// What stands around the number of earlier calls that a line stands for.
pub const LIKE_IT: (&str, &str) = (" (after ", " more of this kind)");
pub const SCATTERED: &str = "here and between the lines below";
pub const GAP_PREFIX: &str = "(left out: ";

/// What a line tells of. Under pressure the topics give way in about this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// A look at files, which are still there to look at.
    Routine,
    /// A change to a file. The file shows what was changed, but not whether that was before or after a test.
    Change,
    /// A command, with what came of it.
    Command,
    /// A call of another tool that only looks something up. What it found may not be there to find again.
    Lookup,
    /// A call that may have acted on the world. It stays as long as the ask for it does, lest it be done twice.
    Deed,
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
    /// Exchanges in which the user said what they say again further on.
    pub repeats: usize,
    /// Whether it also stands for what went between later lines, which then have no gap of their own.
    pub is_scattered: bool,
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
    pub day: Option<Day>,
    /// Equal for lines that say the same. For calls, `loose` is equal where they do the same kind of thing.
    pub pattern: Pattern,
    /// How many earlier lines like it have gone. It stands for them too.
    pub like_it: usize,
    /// For a message, how many of those also had the same come of them.
    pub went_alike: usize,
    /// And how many of those had the same figures in their reply.
    pub had_same_figures: usize,
    /// About how many tokens it takes.
    pub tokens: usize,
}

impl Line {
    fn new(topic: Topic, content: Content, ids: Option<(RecallId, RecallId)>, tokens: usize) -> Self {
        Self {
            topic,
            content,
            ids,
            day: None,
            pattern: Pattern::default(),
            like_it: 0,
            went_alike: 0,
            had_same_figures: 0,
            tokens,
        }
    }

    pub fn record(topic: Topic, text: &str, count: usize, ids: Option<(RecallId, RecallId)>) -> Self {
        let without_id = text.trim_end_matches(|c: char| c.is_ascii_digit());
        let pattern =
            Pattern { exact: Pattern::of("", without_id).exact, loose: Pattern::of("", &kind_of_call(text)).exact };
        Self { pattern, ..Self::new(topic, Content::Record { text: text.into(), count }, ids, tokens::count(text) + 1) }
    }

    /// `body_tokens` is passed in, since the transcript has already counted most texts.
    pub fn quote(topic: Topic, quote: Quote, body_tokens: usize, id: Option<RecallId>) -> Self {
        let id_tokens = if body_tokens >= QUOTE_WITH_ID_TOKENS { ID_TOKENS } else { 0 };
        let tokens = body_tokens + TAG_TOKENS + id_tokens + quote.attribute_tokens();
        let pattern = Pattern::of(&quote.speaker, &quote.body);
        Self { pattern, ..Self::new(topic, Content::Quote(quote), id.map(|id| (id, id)), tokens) }
    }

    pub fn gap(gap: Gap, ids: Option<(RecallId, RecallId)>) -> Self {
        Self::new(Topic::Gap, Content::Gap(gap), ids, 12 + 2 * ID_TOKENS)
    }

    pub fn on(self, day: Option<Day>) -> Self {
        Self { day, ..self }
    }

    pub fn kind(&self) -> Option<QuoteKind> {
        self.as_quote().map(|quote| quote.kind)
    }

    pub fn as_quote(&self) -> Option<&Quote> {
        if let Content::Quote(quote) = &self.content { Some(quote) } else { None }
    }

    pub fn tells_of_failure(&self) -> bool {
        matches!(&self.content, Content::Record { text, .. } if has_failed(text))
    }

    pub fn id(&self) -> Option<RecallId> {
        self.ids.map(|(first, _)| first)
    }

    /// Leaves out the middle of a quote, by whole sentences, so that about this many tokens stay at each end.
    pub fn abridge(&mut self, opening_tokens: usize, ending_tokens: usize) {
        let marker = self.id().map_or("[…]".into(), |id| format!("[… {id} …]"));
        let Content::Quote(quote) = &mut self.content else { return };
        // Nothing is gained unless more goes than the marker takes.
        if self.tokens <= opening_tokens + ending_tokens + 2 * (TAG_TOKENS + ID_TOKENS) + quote.attribute_tokens() {
            return;
        }
        let body = &*quote.body;
        let bytes = |tokens: usize| (body.len() as f64 * tokens as f64 / self.tokens as f64) as usize;
        let (opening, ending) = (text::opening(body, bytes(opening_tokens)), text::ending(body, bytes(ending_tokens)));
        let abridged = format!("{opening}\n{marker}\n{ending}");
        quote.body = abridged.trim().into();
        quote.is_abridged = true;
        self.tokens = tokens::count(&quote.body) + TAG_TOKENS + quote.attribute_tokens();
    }

    pub fn written(&self) -> String {
        let mut text = String::new();
        self.write_to(&mut text);
        text
    }

    pub fn write_to(&self, chapter: &mut String) {
        match &self.content {
            Content::Record { text, .. } if self.like_it > 0 => {
                let _ = write!(chapter, "{text}{}{}{}", LIKE_IT.0, self.like_it, LIKE_IT.1);
            }
            Content::Record { text, .. } => chapter.push_str(text),
            Content::Quote(quote) => {
                let id = self.id().filter(|_| self.tokens >= QUOTE_WITH_ID_TOKENS && !quote.is_abridged);
                chapter.push_str(&quote.written(id, self.like_it + 1));
            }
            Content::Gap(gap) => self.write_gap(*gap, chapter),
        }
        chapter.push('\n');
    }

    fn write_gap(&self, gap: Gap, chapter: &mut String) {
        let counts = [
            (gap.calls, "call"),
            (gap.remarks, "remark"),
            (gap.user_messages, "user message"),
            (gap.repeats, "repeated exchange"),
        ];
        let mut separator = GAP_PREFIX;
        for (count, name) in counts.into_iter().filter(|(count, _)| *count > 0) {
            let _ = write!(chapter, "{separator}{count} {name}{}", if count == 1 { "" } else { "s" });
            separator = ", ";
        }
        if gap.is_scattered {
            let _ = write!(chapter, ", {SCATTERED}");
        }
        let _ = match self.ids {
            Some((first, last)) if first != last => write!(chapter, "; {first}..{last})"),
            Some((only, _)) => write!(chapter, "; {only})"),
            None => write!(chapter, ")"),
        };
    }
}

/// The tool in a call's line, a command's first words, and whether it failed. Another tool's arguments have labels.
fn kind_of_call(line: &str) -> String {
    let words = before_outcome(line).split(' ').skip(1).filter(|word| *word != "…").enumerate();
    let plain = words.take_while(|(at, word)| *at == 0 || (*at <= 3 && word.bytes().all(|it| it.is_ascii_lowercase())));
    plain.map(|(_, word)| word).chain(has_failed(line).then_some("FAILED")).collect::<Vec<_>>().join(" ")
}

fn has_failed(line: &str) -> bool {
    before_outcome(line).contains(" FAILED")
}

pub fn before_outcome(line: &str) -> &str {
    line.split(" -> ").next().unwrap_or(line)
}

/// The lines, with a date before each that is the first of its day.
pub fn write_lines(lines: &[Line], chapter: &mut String) {
    let mut today = None;
    for line in lines {
        if let Some(day) = line.day.filter(|_| line.day != today && line.topic != Topic::Gap) {
            let _ = writeln!(chapter, "[{day}]");
            today = line.day;
        }
        line.write_to(chapter);
    }
}
