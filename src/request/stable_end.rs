//! Where the part of a request ends that the next request will repeat. A breakpoint after that is never read.

use super::messages::Messages;
use crate::formats::Format;
use crate::transcript::{PartKind, Role};

/// The last thing that is sure to be sent again, in a request that goes on with a transient.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StableEnd {
    /// All of the request is transient.
    Nothing,
    Message(usize),
    /// A result in a message of Anthropic's or Bedrock's that holds the transient too.
    Block(usize, usize),
}

/// `None` if the request ends with no transient. Text after the newest results may be one, whatever `transient` says.
pub fn stable_end(format: Format, messages: &dyn Messages, transient: Option<usize>) -> Option<StableEnd> {
    let stored = messages.count().saturating_sub(transient.unwrap_or(0));
    let declared = || stored.checked_sub(1).map_or(StableEnd::Nothing, StableEnd::Message);
    if stored == messages.count() {
        return end_of_results(format, messages);
    }
    // Where neighbours are joined, the transient shares its message with the results before it.
    let in_message = if format.joins_neighbours() { end_of_results(format, messages) } else { None };
    Some(in_message.unwrap_or_else(declared))
}

/// The end of the newest results, if text and nothing else follows them.
fn end_of_results(format: Format, messages: &dyn Messages) -> Option<StableEnd> {
    for index in (0..messages.count()).rev() {
        let is_last = index + 1 == messages.count();
        let message = format.read(messages.at(index), index).ok().filter(|message| message.role != Role::Model)?;
        let is_text = |kind| matches!(kind, PartKind::Text | PartKind::Filler);
        let Some(last) = message.parts.iter().rposition(|part| !is_text(part.kind)) else { continue };
        if message.parts[last].kind != PartKind::Result {
            return None;
        }
        let holds_transient =
            matches!(format, Format::Anthropic | Format::BedrockConverse) && last + 1 < message.parts.len();
        return if holds_transient {
            Some(StableEnd::Block(index, last))
        } else {
            (!is_last).then_some(StableEnd::Message(index))
        };
    }
    None
}
