//! What the model's recalls added to a history. Without pruning there would have been none, so they are its price.

use xxhash_rust::xxh3::xxh3_64;

use crate::cost::Recalls;
use crate::transcript::{ItemIndex, PartKind, Role, Transcript};

/// `name` is the recall tool's.
pub fn recalls_in(transcript: &Transcript, name: &str) -> Recalls {
    let first_new = transcript.boundaries.iter().nth_back(1).map_or(ItemIndex(0), |last_request| last_request.item);
    let recall_tool = xxh3_64(name.as_bytes());
    let (mut recalls, mut has_other_cause) = (Recalls::default(), false);
    for (index, item) in transcript.items.iter_enumerated() {
        let call = match item.kind {
            PartKind::Call => Some(index),
            PartKind::Result => item.partner,
            _ => None,
        };
        let is_new = index >= first_new;
        if call.is_some_and(|call| transcript.items[call].tool_name_hash == recall_tool) {
            let tokens = transcript.tokens_in(index..index.next()) as f64;
            *(if is_new { &mut recalls.new_tokens } else { &mut recalls.earlier_tokens }) += tokens;
        } else if is_new {
            has_other_cause |=
                call.is_some() || (item.role == Role::User && !transcript.message_of(index).is_transient);
        }
    }
    Recalls { caused_request: recalls.new_tokens > 0.0 && !has_other_cause, ..recalls }
}
