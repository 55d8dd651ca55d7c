//! Where the part of a request ends that the next request will repeat. A breakpoint after that is never read.

use super::messages::{Place, Sent};
use crate::formats::Format;
use crate::transcript::{PartKind, Role};

/// How much of a request is sure to be sent again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StableEnd {
    /// The request ends with no transient.
    Whole,
    At(Place),
    /// All of the request is transient.
    Nothing,
}

/// Text after the newest results may be a transient, whatever `transient` says.
pub fn stable_end(format: Format, messages: &Sent, transient: Option<usize>) -> StableEnd {
    let transient = transient.unwrap_or(0);
    // Where neighbours are joined, a transient shares its message with the results before it.
    if (transient == 0 || format.joins_neighbours())
        && let Some(place) = end_of_results(format, messages)
    {
        return StableEnd::At(place);
    }
    match messages.count().checked_sub(transient.saturating_add(1)) {
        _ if transient == 0 => StableEnd::Whole,
        Some(last) => StableEnd::At(Place::after(last)),
        None => StableEnd::Nothing,
    }
}

/// The end of the newest results, if text and nothing else follows them.
fn end_of_results(format: Format, messages: &Sent) -> Option<Place> {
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
            Some(Place { message: index, block: Some(last) })
        } else {
            (!is_last).then_some(Place::after(index))
        };
    }
    None
}
