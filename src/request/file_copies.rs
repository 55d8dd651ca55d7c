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
        let is_this_file = call.meaning.file.as_ref().is_some_and(|file| spellings.contains(&&**file));
        if result.kind != PartKind::Result || result.tool.failed || !is_this_file {
            continue;
        }
        let entry = &transcript.items[item];
        match (call.meaning.kind, entry.partner) {
            (ToolKind::Read | ToolKind::Rules, _) if entry.superseded_by.is_none() => {
                messages.push(entry.message.0);
                // A shell command names its file, and any range, inside its text.
                let is_shell = arguments::files_in(&call.arguments).is_empty();
                if !is_shell && !arguments::RANGES.iter().any(|key| call.arguments.has(key)) {
                    break;
                }
            }
            // What was written stands in the call.
            (ToolKind::Write, Some(call_item)) => {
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
