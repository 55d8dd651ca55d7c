//! Which messages hold a file's text, for a host whose user pins files.

use crate::conventions::{ToolKind, arguments};
use crate::error::Result;
use crate::history::{DigestOptions, History};
use crate::transcript::{IndexRange, ItemIndex, PartKind};

/// The indexes of the messages that show the file as the model last saw it: the newest whole read or write, and the
/// reads of some of its lines since then. `spellings` are the ways to write its path.
pub fn file_copies(history: &mut History, spellings: &[&str], options: &DigestOptions) -> Result<Vec<usize>> {
    let transcript = history.transcript_for(options)?;
    let mut messages = Vec::new();
    for item in (ItemIndex(0)..transcript.end()).each().rev() {
        let (result, call) = (transcript.part(item), &transcript.call_of(item).tool);
        if result.kind != PartKind::Result || result.tool.failed {
            continue;
        }
        let Some(selector) = call.meaning.file.as_ref().and_then(|path| selector_in(path, spellings)) else { continue };
        let entry = &transcript.items[item];
        match (call.meaning.kind, entry.partner) {
            (ToolKind::Read | ToolKind::Rules, _) if entry.superseded_by.is_none() => {
                messages.push(entry.message.0);
                // A shell command names its file, and any range, inside its text.
                let is_shell = arguments::files_in(&call.arguments).is_empty();
                let has_range = arguments::RANGES.iter().any(|key| call.arguments.has(key));
                if !is_shell && !has_range && matches!(selector, "" | ":raw") {
                    break;
                }
            }
            // What was written stands in the call.
            (ToolKind::Write, Some(call_item)) if selector.is_empty() => {
                messages.push(transcript.items[call_item].message.0);
                if !arguments::may_append(&call.arguments) {
                    break;
                }
            }
            _ => {}
        }
    }
    Ok(messages)
}

/// What follows the file in `path`, if it names the file. oh-my-pi chooses a part of it there, as in `a.ts:10-20`.
fn selector_in<'a>(path: &'a str, spellings: &[&str]) -> Option<&'a str> {
    let mut rests = spellings.iter().filter_map(|spelling| path.strip_prefix(spelling));
    rests.find(|rest| rest.is_empty() || rest.starts_with(':'))
}
