//! Where a host should cut its stored history when it stores a digest in place of the older part.

use crate::error::Result;
use crate::formats::Format;
use crate::history::History;
use crate::transcript::{Delivery, Message, Role};

/// The index of the first message to keep, so that about `kept_tokens` of the newest steps stay, and at least one step.
/// `None` if less than the share `least_gain` of the history would go.
pub fn commit_cut(
    history: &mut History,
    format: Option<Format>,
    kept_tokens: usize,
    least_gain: f64,
) -> Result<Option<usize>> {
    let transcript = history.transcript(format)?;
    let can_cut = transcript.cut_points();
    let mut cut = None;
    let mut tokens_from_here = 0;
    for (index, message) in transcript.messages.iter_enumerated().rev() {
        tokens_from_here += message.size().tokens;
        if tokens_from_here > kept_tokens && cut.is_some() {
            break;
        }
        if can_cut[index] && can_come_first(message) {
            cut = Some(index);
        }
    }
    let Some(cut) = cut else { return Ok(None) };

    // System text stays wherever it stands, and an earlier summary is only replaced.
    let removed = transcript.messages[..cut].iter().filter(|it| !matches!(it.role, Role::System | Role::Summary));
    let gain: usize = removed.map(|message| message.size().tokens).sum();
    Ok((gain as f64 >= transcript.tokens() as f64 * least_gain).then_some(cut.0))
}

fn can_come_first(message: &Message) -> bool {
    matches!(message.role, Role::User | Role::Model) && message.delivery == Delivery::Sent
}
