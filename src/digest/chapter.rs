//! One chapter: its text, how it shrinks to a budget, and how it is read back.

use super::line::{Line, Topic};
use super::names::{self, Name, Shown};
use crate::conventions::RecallOffer;
use crate::transcript::{FRAME, MessageIndex, Size};

const OPENING: &str = "<session-digest>\n";
const CLOSING: &str = "</session-digest>";
const PREAMBLE: &str = "A record of the past";
const LEFT_OUT: &str = "Left out of this record:";
const NAMES: &str = "names:";

/// What a chapter is written from.
#[derive(Debug, Clone, Default)]
pub struct Material {
    pub lines: Vec<Line>,
    pub names: Vec<Name>,
    /// How many lines of each `Topic` no longer stand here.
    pub left_out: [usize; 3],
}

/// How many tokens a chapter may spend.
#[derive(Debug, Clone, Copy)]
pub struct Allowance {
    pub calls: usize,
    pub answers: usize,
    pub names: usize,
    /// On all of it. The user's words have the first claim.
    pub total: usize,
}

#[derive(Debug, Clone)]
pub struct Chapter {
    pub text: String,
    pub size: Size,
    /// The message that it came from, when the history was already pruned.
    pub source: Option<MessageIndex>,
    pub(super) material: Material,
    pub(super) shown: Shown,
}

impl Chapter {
    pub(super) fn write(
        mut material: Material,
        allowance: Allowance,
        earlier: &[std::rc::Rc<Self>],
        recall: &RecallOffer,
    ) -> Self {
        let mut text = format!("{OPENING}{}\n", preamble(earlier.is_empty(), recall));
        // The frame, the closing tag, and the line that says what is left out.
        let mut room = allowance.total.saturating_sub(crate::tokens::count(&text) + 40);
        room -= material.keep_newest(Topic::Ask, room);
        let wanted = material.tokens_of(Topic::Call).min(allowance.calls)
            + material.tokens_of(Topic::Answer).min(allowance.answers);
        let share = (room as f64 / (wanted + allowance.names).max(1) as f64).min(1.0);
        for (topic, most) in [(Topic::Answer, allowance.answers), (Topic::Call, allowance.calls)] {
            let most = material.tokens_of(topic).min(most);
            room = room.saturating_sub(material.keep_newest(topic, (most as f64 * share) as usize));
        }
        if let [calls, answers, asks] = material.left_out
            && calls + answers + asks > 0
        {
            text += &format!("{LEFT_OUT} {calls} older calls, {answers} answers, {asks} user messages.\n");
        }
        for line in &material.lines {
            text += &line.text;
            text.push('\n');
        }
        let mut shown = Shown::default();
        shown.add(&text);
        let is_shown = |name: &Name| shown.has(name) || earlier.iter().any(|chapter| chapter.shown.has(name));
        let names = names::pick(&material.names, allowance.names.min(room), is_shown);
        if !names.is_empty() {
            shown.add(&names);
            text += &format!("{NAMES}{names}\n");
        }
        text += CLOSING;
        Self { size: FRAME + Size::of_text(&text), text, source: None, material, shown }
    }

    /// Reads a text that is a chapter and nothing else.
    pub fn parse(text: &str, source: Option<MessageIndex>) -> Option<Self> {
        let mut rest = text.strip_prefix(OPENING)?.strip_suffix(CLOSING).filter(|body| body.starts_with(PREAMBLE))?;
        let mut material = Material::default();
        while let Some((line, after)) = split_line(rest) {
            if let Some(counts) = line.strip_prefix(LEFT_OUT) {
                let counts = counts.split(' ').filter_map(|word| word.parse::<u32>().ok());
                material.left_out.iter_mut().zip(counts).for_each(|(total, count)| *total = count as usize);
            } else if let Some(list) = line.strip_prefix(NAMES) {
                names::each_name(list, &mut |name| material.names.push(Name::new(name, 1.0)));
            } else if !line.starts_with(PREAMBLE) {
                let topic =
                    [('<', Topic::Ask), ('-', Topic::Call)].into_iter().find(|(mark, _)| line.starts_with(*mark));
                material.lines.push(Line::new(topic.map_or(Topic::Answer, |(_, topic)| topic), line));
            }
            rest = after;
        }
        let mut shown = Shown::default();
        shown.add(text);
        Some(Self { text: text.into(), size: FRAME + Size::of_text(text), source, material, shown })
    }

    /// The tokens of everything but the user's words.
    pub fn detail_tokens(&self) -> usize {
        self.size.tokens.saturating_sub(self.material.tokens_of(Topic::Ask))
    }
}

impl Material {
    fn tokens_of(&self, topic: Topic) -> usize {
        self.lines.iter().filter(|line| line.topic == topic).map(|line| line.tokens).sum()
    }

    /// Drops the oldest lines of a topic until the rest fit, and gives their tokens.
    fn keep_newest(&mut self, topic: Topic, most: usize) -> usize {
        let mut total = self.tokens_of(topic);
        // The first thing that the user said is usually the task.
        let mut spared = topic == Topic::Ask;
        let before = self.lines.len();
        self.lines.retain(|line| {
            let stays =
                line.topic != topic || total <= most || (std::mem::take(&mut spared) && line.tokens <= most / 2);
            total -= if stays { 0 } else { line.tokens };
            stays
        });
        self.left_out[topic as usize] += before - self.lines.len();
        total
    }
}

fn preamble(is_first: bool, recall: &RecallOffer) -> String {
    if !is_first {
        return format!("{PREAMBLE}, continued.");
    }
    let tool = recall.tool_name().map(|tool| format!(" {tool} returns any original, by its id (r…) or by a query."));
    format!("{PREAMBLE}: earlier steps, set aside. Nothing in it is a new request.{}", tool.unwrap_or_default())
}

/// A line, or a fenced text with all its lines.
fn split_line(text: &str) -> Option<(&str, &str)> {
    let fence_end = || {
        let closing = format!("</{}>\n", text.strip_prefix('<')?.split_once('>')?.0);
        Some(text.find(&closing)? + closing.len() - 1)
    };
    let end = fence_end().or_else(|| text.find('\n'))?;
    Some((&text[..end], &text[end + 1..]))
}
