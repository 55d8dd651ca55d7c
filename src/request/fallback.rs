//! What to send when a history cannot be pruned.
//!
//! Going back to the raw history would break the cache, and might not fit. So the last request that could be pruned
//! is sent again, with the messages since. Pruning is pure, so that request is worked out anew and need not be kept.

use serde::Deserialize;

use super::Observed;
use crate::error::Result;
use crate::formats::Format;
use crate::history::{History, PruneOptions, Pruning, Values, Warning};
use crate::models::Resolved;
use crate::transcript::Size;

/// A message that could not be read, and why.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Unreadable {
    pub index: usize,
    pub cause: String,
}

/// Prunes as much of the history as can be, and says how many messages that was.
pub fn prune_what_can_be(
    history: &mut History,
    host: &Observed,
    options: &PruneOptions,
    model: &Resolved,
    overhead: Size,
) -> Result<(Pruning, usize)> {
    let mut fault = host.unreadable.clone();
    loop {
        let length = match &fault {
            Some(fault) => length_of_last_request(history.values(), fault.index, options.format),
            // The messages are then only the end of what the model will see.
            None if host.provider_holds_history => 0,
            None => history.len(),
        };
        match history.prune_first(length, options, model, overhead, host.lists_missing_notes) {
            Ok(mut pruning) => {
                if let Some(fault) = fault {
                    report_failure(&mut pruning, length, &fault.cause);
                }
                return Ok((pruning, length));
            }
            // Each try is on a shorter history than the one before, so the loop ends.
            Err(error) => match error.message_index {
                Some(index) if host.is_live && index < length => {
                    fault = Some(Unreadable { index, cause: error.message })
                }
                _ => return Err(error),
            },
        }
    }
}

/// How many messages the last request had that did not yet hold the message at `index`.
fn length_of_last_request(messages: &Values, index: usize, format: Option<Format>) -> usize {
    let format = format.unwrap_or(Format::OpenAiChat);
    let starts_reply =
        |&index: &usize| index < messages.len() && format.starts_reply(&messages[index - 1], &messages[index]);
    (1..=index).rfind(starts_reply).unwrap_or(0)
}

fn report_failure(pruning: &mut Pruning, length: usize, cause: &str) {
    // That request has been sent before, so nothing in it is new now.
    for edit in &mut pruning.report.edits {
        edit.is_new = false;
    }
    pruning.effect.unchanged_tokens = None;
    pruning.missing_notes = None;
    let message = format!("the messages from index {length} on were sent unpruned: {cause}");
    pruning.report.warnings.push(Warning { code: "prune-failed", message });
}
