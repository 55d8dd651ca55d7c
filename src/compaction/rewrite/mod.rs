//! Makes a plan's batches for a host whose requests we cannot edit, but whose compaction we can replace: Claude Code.
//!
//! Such a host holds **rows**, one for each prompt, block of a reply and result. A compaction keeps a row by its
//! **handle**, or builds a new one from text. A **rider**, such as a reminder or a prompt typed in mid-turn, has no handle:
//! it stays or goes with the row before it, its **carrier**.
//!
//! The host's guard trusts the user's turn, and is denied tool results. So the digest goes in a result, the **record**,
//! and the prompts that it stands for go before it. The only text that we can put in a user's turn is a [`UsersWords`].

mod prompts;
#[cfg(test)]
mod tests;

pub use prompts::UsersWords;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::text::enclose;
use crate::tokens;

/// How the id of the record's call opens. Stored sessions are read back by it.
const RECORD_ID: &str = "toolu_secateur_";
/// The host moves the reminders that open a user's turn, CLAUDE.md among them, into a result that stands just before it.
/// So this reply parts the record from the user's next words.
const RECORD_CLOSING: &str = "I have read the record of the earlier steps.";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum RowKind {
    /// The host vouches that the user typed it.
    Prompt,
    /// Anything else in the user's turn, such as a command's output or a subagent's report.
    #[default]
    Notice,
    Thinking,
    Reply,
    Result,
    Chapter,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct HostRow {
    pub kind: RowKind,
    pub text: String,
    /// The id of the call that it makes or answers.
    pub call: Option<String>,
    /// Left out for a rider, and for a row that the host no longer holds as it was.
    pub handle: Option<String>,
    /// For a rider that the host holds: its carrier's handle.
    pub carrier: Option<String>,
    /// The plan has changed it, and `text` is the new text.
    pub is_edited: bool,
    /// It carries what the host says at the start, such as the environment and the list of skills.
    pub opens_session: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct HostRows {
    /// What the host holds now, without the riders. Only a row that we built needs more than its handle.
    pub held: Vec<HostRow>,
    /// How many of those stay ahead of all else, such as the host's own summary.
    pub head: usize,
    /// The request that the plan would send.
    pub planned: Vec<HostRow>,
    /// The prompts that it leaves out, oldest first.
    pub folded_prompts: Vec<HostRow>,
    /// Whether an edit voids the model's signed thinking.
    pub binds_thinking: bool,
    /// The last turn has ended, so the next row will be the user's.
    pub awaits_prompt: bool,
}

/// A row for the host to hold.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum NewRow {
    Kept {
        handle: String,
    },
    Words {
        #[cfg_attr(target_arch = "wasm32", tsify(type = "string"))]
        text: UsersWords,
    },
    /// The planned reply or result at this index, built anew.
    Rebuilt {
        index: usize,
    },
    RecordCall {
        id: String,
    },
    Record {
        id: String,
        text: String,
    },
    /// A reply of our own, after the record.
    RecordClosing {
        text: &'static str,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Rewrite {
    /// What the host is to hold. It is left out if the host holds that already.
    pub rows: Option<Vec<NewRow>>,
    /// The tokens of the prompts before the record, which the plan knows nothing of.
    pub added_tokens: usize,
}

pub fn rewrite(host: &HostRows) -> Rewrite {
    let (mut steps, strays) = host.steps();
    let chapters = host.planned.iter().filter(|row| row.kind == RowKind::Chapter).map(|row| row.text.clone());
    let record: Vec<String> = chapters.chain(strays.iter().map(|row| enclose("host", "", &row.text))).collect();

    let mut rows: Vec<NewRow> = host.held.iter().take(host.head).filter_map(HostRow::kept).collect();
    let mut added_tokens = 0;
    if !record.is_empty() {
        let (first, words) = prompts::before_record(&host.folded_prompts);
        let texts = first.map(|row| row.text.as_str()).into_iter().chain(words.as_ref().map(UsersWords::as_str));
        added_tokens = texts.map(tokens::count).sum();
        rows.extend(first.and_then(HostRow::kept));
        rows.extend(words.map(|text| NewRow::Words { text }));
        let text = record.join("\n\n");
        // The head can hold an earlier record, and two calls must not share an id.
        let id = format!("{RECORD_ID}{:08x}", xxh3_64(text.as_bytes()) as u32);
        rows.extend([NewRow::RecordCall { id: id.clone() }, NewRow::Record { id, text }]);
    }

    let wanted = rows.iter().chain(steps.iter().map(|(_, row)| row));
    // Whether the record has a closing is no reason for a batch.
    let is_closing = |index: usize, row: &HostRow| index == rows.len() && row.text == RECORD_CLOSING;
    let held: Vec<_> = host.held.iter().enumerate().filter(|&(index, row)| !is_closing(index, row)).collect();
    if rows.len() + steps.len() == held.len() && wanted.zip(held).all(|(new, (_, held))| host.is_same(new, held)) {
        return Rewrite { rows: None, added_tokens };
    }
    // A compaction also moves the host's own reminders, and may come later than planned. So no thinking is safe.
    steps.retain(|&(kind, _)| !(host.binds_thinking && kind == RowKind::Thinking));
    let is_users = |&(kind, _): &(RowKind, NewRow)| matches!(kind, RowKind::Prompt | RowKind::Notice);
    if !record.is_empty() && steps.first().map_or(host.awaits_prompt, is_users) {
        rows.push(NewRow::RecordClosing { text: RECORD_CLOSING });
    }
    rows.extend(steps.into_iter().map(|(_, row)| row));
    Rewrite { rows: Some(rows), added_tokens }
}

impl HostRows {
    /// The rows for what the plan sends after its digest, and the notices that only the record can carry.
    fn steps(&self) -> (Vec<(RowKind, NewRow)>, Vec<&HostRow>) {
        let (mut steps, mut strays) = (Vec::new(), Vec::new());
        let is_planned = |handle: &String| self.planned.iter().any(|row| row.handle.as_ref() == Some(handle));
        for (index, row) in self.planned.iter().enumerate() {
            let carries_rider = || row.handle.is_some() && self.planned.iter().any(|it| it.carrier == row.handle);
            let new = match row.kind {
                RowKind::Chapter => continue,
                // Thinking cannot be built, so once it has gone it stays gone.
                RowKind::Thinking if row.is_edited || row.handle.is_none() => continue,
                _ if row.carrier.as_ref().is_some_and(is_planned) => continue,
                RowKind::Result if row.is_edited && !carries_rider() => Some(NewRow::Rebuilt { index }),
                RowKind::Reply | RowKind::Result => row.kept().or(Some(NewRow::Rebuilt { index })),
                _ => row.kept().or_else(|| Some(NewRow::Words { text: UsersWords::of(row)? })),
            };
            match new {
                Some(new) => steps.push((row.kind, new)),
                None => strays.push(row),
            }
        }
        (steps, strays)
    }

    fn is_same(&self, new: &NewRow, held: &HostRow) -> bool {
        let (text, call) = match new {
            NewRow::Kept { handle } => return held.handle.as_ref() == Some(handle),
            NewRow::Words { text } => (text.as_str(), None),
            NewRow::Rebuilt { index } => (self.planned[*index].text.as_str(), self.planned[*index].call.as_ref()),
            NewRow::RecordCall { id } => ("", Some(id)),
            NewRow::RecordClosing { text } => (*text, None),
            NewRow::Record { id, text } => (text.as_str(), Some(id)),
        };
        held.text == text && held.call.as_ref() == call
    }
}

impl HostRow {
    fn kept(&self) -> Option<NewRow> {
        self.handle.clone().map(|handle| NewRow::Kept { handle })
    }
}
