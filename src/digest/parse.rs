//! Reads a chapter's text back, in every version of the format.
//!
//! The first version has no mark, calls a host's text `<notice>`, and counts what is left out in one line at the top.

use super::chapter::{CHANGED, CLOSING, Chapter, ChapterContent, NAMES, OPENING, PREAMBLE};
use super::line::{GAP_PREFIX, Gap, LIKE_IT, Line, SCATTERED, Topic, before_outcome};
use super::names::{self, Shown};
use super::quote::{ASSISTANT_PREFIX, Quote, QuoteKind, Source};
use super::shrink::Totals;
use crate::conventions::{Effect, Lines, Meaning};
use crate::tokens;
use crate::transcript::{Day, FRAME, ItemIndex, RecallId, Size};
use crate::value::object;

const OPENINGS: [&str; 3] = [OPENING, "<session-digest version=\"2\">\n", "<session-digest>\n"];
const FIRST_VERSION_LEFT_OUT: &str = "Left out of this record:";
const FIRST_VERSION_NOTE: &str = "note: ";

impl Chapter {
    /// Whether the text opens as a chapter does, whatever follows.
    pub fn opens(text: &str) -> bool {
        OPENINGS.iter().any(|opening| text.starts_with(opening))
    }

    /// Reads a text that is a chapter and nothing else. With one line that we would not have written, it is somebody's
    /// own words, which must not be condensed as a chapter's lines are.
    pub fn parse(text: &str, source: Option<ItemIndex>) -> Option<Self> {
        let body = OPENINGS.iter().find_map(|opening| text.strip_prefix(opening))?.strip_suffix(CLOSING)?;
        let (_, mut rest) = body.strip_prefix(PREAMBLE)?.split_once('\n')?;
        let mut content = ChapterContent::default();
        let mut day = None;
        while !rest.is_empty() {
            let first_new = content.lines.len();
            if let Some((quote, after)) = fenced_quote(rest) {
                content.lines.push(quote);
                rest = after;
            } else {
                let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
                match line.strip_prefix('[').and_then(|it| Day::parse(it.strip_suffix(']')?)) {
                    Some(new_day) => day = Some(new_day),
                    None => read_plain_line(line, &mut content)?,
                }
                rest = after;
            }
            for line in &mut content.lines[first_new..] {
                line.day = day;
            }
        }
        let mut shown = Shown::default();
        shown.add(text);
        let totals = Totals::of(&content.lines);
        Some(Self {
            text: text.into(),
            size: FRAME + Size::of_text(text),
            source,
            until: ItemIndex(0),
            content,
            totals,
            shown,
        })
    }
}

/// The quote that the text opens with, and what follows it.
fn fenced_quote(text: &str) -> Option<(Line, &str)> {
    let (opening, rest) = text.strip_prefix('<')?.split_once('>')?;
    let (name, attributes) = opening.split_once(' ').unwrap_or((opening, ""));
    let (body, after) = rest.split_once(&format!("</{name}>\n"))?;

    let unsalted = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('-');
    let (speaker, attributes) = quoted_attribute(attributes, "name=\"");
    let (source, others) = quoted_attribute(attributes, "from=\"");
    let attribute = |name: &str| others.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
    let kind = QuoteKind::written_as(unsalted, source);
    let topic = match kind {
        QuoteKind::User | QuoteKind::Reply | QuoteKind::Summary => Topic::User,
        QuoteKind::Notice => Topic::Notice,
        QuoteKind::Note => Topic::Note,
        QuoteKind::Assistant | QuoteKind::Report => Topic::Answer,
        _ => Topic::Governing,
    };
    let source = Source { lines: attribute("lines").map_or(Lines::ALL, Lines::parse), ..Source::named(source) };
    let marked_id = body.split_once("[… ").and_then(|(_, marker)| RecallId::parse(marker.split_once("…]")?.0));
    // What was stored stays as it is.
    let quote = Quote {
        body: body.into(),
        is_abridged: marked_id.is_some(),
        ..Quote::new(kind, source, "".into()).said_by(speaker)
    };
    let id = attribute("id").and_then(RecallId::parse).or(marked_id);
    let like_it =
        attribute("last-of").and_then(|times| times.parse::<u32>().ok()?.checked_sub(1)).unwrap_or(0) as usize;
    Some((Line { like_it, ..Line::quote(topic, quote, tokens::count(body), id) }, after))
}

/// The value of the attribute that the text opens with, if it is this one, and the rest.
fn quoted_attribute<'a>(attributes: &'a str, opening: &str) -> (&'a str, &'a str) {
    attributes.trim_start().strip_prefix(opening).and_then(|rest| rest.split_once('"')).unwrap_or(("", attributes))
}

/// `None` if it is no line of ours.
fn read_plain_line(line: &str, content: &mut ChapterContent) -> Option<()> {
    let ids = || {
        let mut ids = line.split([' ', '.', ';']).filter(|word| word.starts_with('r')).filter_map(RecallId::parse);
        ids.next().map(|first| (first, ids.next_back().unwrap_or(first)))
    };
    if let Some(list) = line.strip_prefix(NAMES) {
        names::each_name(list, &mut |name| content.names.push(name, 1.0));
    } else if let Some(list) = line.strip_prefix(CHANGED) {
        for file in list.split(", ").filter(|file| *file != "…") {
            content.add_changed(&file.into());
        }
    } else if let Some(counts) = line.strip_prefix(GAP_PREFIX).or(line.strip_prefix(FIRST_VERSION_LEFT_OUT)) {
        content.lines.push(Line::gap(gap_in(counts), ids()));
    } else if let Some(text) = line.strip_prefix(ASSISTANT_PREFIX) {
        content.lines.push(Line::quote(
            Topic::Answer,
            Quote::of(QuoteKind::Assistant, text.into()),
            tokens::count(text),
            None,
        ));
    } else if line.starts_with("- ") || line.starts_with(FIRST_VERSION_NOTE) {
        let counted = line.strip_suffix(LIKE_IT.1).and_then(|rest| rest.rsplit_once(LIKE_IT.0));
        let counted = counted.and_then(|(text, count)| Some((text, count.parse::<u32>().ok()? as usize)));
        let (text, like_it) = counted.unwrap_or((line, 0));
        // A line in brackets is ours, about an attachment or about rules.
        let topic = if line.starts_with("- (") { Topic::Permanent } else { topic_of_stored_call(text) };
        content.lines.push(Line { like_it, ..Line::record(topic, text, 1, ids()) });
    } else if !line.is_empty() {
        return None;
    }
    Some(())
}

/// A line has only the start of its call, which is enough to tell a deed.
fn topic_of_stored_call(line: &str) -> Topic {
    let (tool, target) = line.trim_start_matches("- ").split_once(' ').unwrap_or((line, ""));
    let command = before_outcome(target).trim_start_matches("… ");
    let meaning = Meaning::from_table(tool, &object! { "command": command, "path": command });
    if meaning.script.effect == Effect::Acts { Topic::Deed } else { Topic::Lookup }
}

/// Reads counts such as `3 calls, 1 user message`.
fn gap_in(counts: &str) -> Gap {
    let mut gap = Gap { is_scattered: counts.contains(SCATTERED), ..Gap::default() };
    for phrase in counts.split(',').filter(|phrase| !phrase.contains(SCATTERED)) {
        let Some((count, what)) = phrase.trim().split_once(' ') else { continue };
        let count = count.parse::<u32>().unwrap_or(0) as usize;
        match what {
            _ if what.contains("call") => gap.calls = count,
            _ if what.contains("repeat") => gap.repeats = count,
            _ if what.contains("user") => gap.user_messages = count,
            _ => gap.remarks = count,
        }
    }
    gap
}
