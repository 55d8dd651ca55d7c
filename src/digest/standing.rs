//! What must outlast a summary that a model wrote: the rules, the plan and what the caller wants kept.

use super::line::Topic;
use super::record::{ChapterItems, Coverage, record};
use super::settings::DigestSettings;
use super::shrink::{Allowance, shrink};
use crate::transcript::{IndexRange, ItemIndex, Role, Transcript};

const OPENING: &str = "Kept word for word from before this summary. The rules among it still hold.\n";

/// The text to follow `summary`, which stands for the transcript. What the summary quotes already is not repeated.
///
/// Rules and plans take at most `max_tokens`, and with what is pinned at most three times that.
pub fn standing_after(summary: &str, transcript: &Transcript, settings: &DigestSettings) -> String {
    let &DigestSettings { max_tokens, ref recall, ref protected_tools, ref sections } = settings;
    // The host keeps its system messages through a summary.
    let items = (ItemIndex(0)..transcript.end()).each().filter(|&item| transcript.items[item].role != Role::System);
    let items = items.map(|item| (item, Coverage::of(transcript, item, protected_tools))).collect();
    let mut lines = record(&ChapterItems { transcript, items, horizon: transcript.end() }, &[]).lines;
    lines.retain(|line| line.topic == Topic::Governing);
    lines.extend(sections.lines());
    let allowance = Allowance {
        routine: 0,
        commands: 0,
        actions: 0,
        talk: 0,
        governing: max_tokens,
        notes: 0,
        one_note: 0,
        names: 0,
        abridges_pastes: false,
        total: max_tokens.saturating_mul(3),
    };

    let mut text = String::new();
    for line in shrink(lines, &allowance) {
        let written = line.written();
        if matches!(line.topic, Topic::Governing | Topic::Permanent) && !summary.contains(&written) {
            text += &written;
        }
    }
    if !text.is_empty() {
        text.insert_str(0, OPENING);
    }
    if let Some(tool) = recall.tool_name() {
        text += &format!("All the work before this summary is still stored: {tool} searches it by a query.");
    }
    text
}
