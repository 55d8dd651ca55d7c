//! The digest as one text, for a host's own compaction.

use super::chapter::{Chapter, ChapterContent, Originals};
use super::line::{Line, Topic};
use super::notes::{MOST_NOTE_TOKENS, is_blank_note, note_line};
use super::quote::{Quote, QuoteKind, Source};
use super::record::{ChapterItems, Coverage, record};
use super::role::DigestRole;
use super::settings::DigestSettings;
use super::shrink::Allowance;
use crate::conventions::{ToolKind, todos};
use crate::tokens;
use crate::transcript::{FRAME, IndexRange, ItemIndex, PartKind, RecallId, Role, Transcript};
use crate::value::Text;

/// How the `Compactor`'s summary starts. Its digest follows on the next line.
pub const SUMMARY_OPENING: &str = "[summary of ";
/// In the first version of the format, the to-do list followed the chapter.
const FIRST_VERSION_TODO: &str = "\nThe newest plan: ";

/// At most `max_tokens` long, and empty when not even its frame fits. Earlier digests among the items are carried on.
pub fn digest_of(transcript: &Transcript, settings: &DigestSettings) -> String {
    let &DigestSettings { max_tokens, ref recall, ref protected_tools, ref sections } = settings;
    let mut carried = Vec::new();
    let mut passage = ChapterItems { transcript, items: Vec::new(), horizon: transcript.end() };
    for item in (ItemIndex(0)..transcript.end()).each() {
        let (part, role) = (transcript.part(item), transcript.items[item].role);
        // A host's summary comes first, and the `Compactor`'s after the first item.
        let stands_where_ours_would = passage.items.is_empty() || part.text.starts_with(SUMMARY_OPENING);
        let may_be_ours = stands_where_ours_would && part.kind == PartKind::Text && role != Role::Model;
        if let Some(chapter) = may_be_ours.then(|| embedded_chapter(&part.text)).flatten() {
            carried.push(chapter.into());
        } else if role != Role::System || item >= transcript.head_end {
            passage.items.push((item, Coverage::of(transcript, item, protected_tools)));
        }
    }
    if passage.items.is_empty() && carried.is_empty() && sections.is_empty() {
        return String::new();
    }

    let mut new = record(&passage, &carried);
    let notes = transcript.boundaries.iter().filter_map(|boundary| boundary.note.as_ref());
    new.lines.extend(notes.filter(|note| !is_blank_note(note)).map(|note| note_line(note, MOST_NOTE_TOKENS)));
    new.lines.extend(newest_todo_list(transcript));
    new.lines.extend(sections.lines());
    let contents: Vec<&ChapterContent> = carried.iter().map(|chapter| &chapter.content).chain([&new]).collect();
    // This text is written once and not kept up, so price plays no part. Only its total holds the topics back.
    let allowance = Allowance {
        routine: usize::MAX,
        commands: usize::MAX,
        actions: usize::MAX,
        talk: usize::MAX,
        governing: max_tokens / 2,
        notes: usize::MAX,
        one_note: MOST_NOTE_TOKENS,
        names: (max_tokens / 12).min(transcript.tokens() / 40 + 100),
        abridges_pastes: false,
        total: max_tokens.saturating_add(FRAME.tokens),
    };
    let originals = recall.tool_name().map_or(Originals::NotOffered, Originals::Recalled);
    let chapter = Chapter::write(super::merged(&contents), allowance, &[], originals);
    if chapter.size.tokens <= allowance.total { chapter.text } else { String::new() }
}

/// In a request the newest to-do list stays as a step of its own. Here the digest is all that stays.
fn newest_todo_list(transcript: &Transcript) -> Option<Line> {
    let sets_list = |&item: &ItemIndex| {
        transcript.call_of(item).tool.meaning.kind == ToolKind::Plan
            && !transcript.part(item).tool.failed
            && todos::change_in(&transcript.call_of(item).tool.arguments, &transcript.part(item).text).is_none()
            && DigestRole::of(transcript, item) == DigestRole::Work
    };
    let item = (ItemIndex(0)..transcript.end()).each().rfind(sets_list)?;
    Some(todo_line(transcript.call_of(item).tool.arguments_text(), Some(RecallId::of(transcript, item))))
}

fn todo_line(list: Text, id: Option<RecallId>) -> Line {
    let list_tokens = tokens::count(&list);
    let quote = Quote::new(QuoteKind::Todo, Source::named("the newest to-do list"), list);
    Line::quote(Topic::Governing, quote, list_tokens, id)
}

/// The chapter in a text that `digest_of` or the `Compactor` wrote.
pub fn embedded_chapter(text: &str) -> Option<Chapter> {
    let text = if text.starts_with(SUMMARY_OPENING) { text.split_once('\n')?.1 } else { text };
    let last_line = text.rfind('\n').unwrap_or(0);
    let Some(list) = text[last_line..].strip_prefix(FIRST_VERSION_TODO) else { return Chapter::parse(text, None) };
    let mut chapter = Chapter::parse(&text[..last_line], None)?;
    chapter.content.lines.push(todo_line(list.into(), None));
    Some(chapter)
}
