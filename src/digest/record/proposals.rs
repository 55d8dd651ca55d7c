//! Recognises a plan that the model proposed in a reply and the user approved.
//!
//! It goes by the shape of the exchange and not by its words, so that it works in any language: the model changed
//! nothing and gave a list, the user answered briefly, and work followed.
//! A brief "no" looks the same, but the answer stands right after the plan in the digest.

use crate::conventions::ToolKind;
use crate::digest::role::DigestRole;
use crate::transcript::{IndexRange, ItemIndex, PartKind, Role, Transcript};

const FEWEST_LIST_ENTRIES: usize = 3;
/// A longer answer from the user is a task of its own.
const LONGEST_APPROVAL_BYTES: usize = 400;
const FEWEST_CALLS_AFTER: usize = 3;

/// `answer` is a text with which the model ended its turn.
pub fn is_approved_plan(transcript: &Transcript, answer: ItemIndex, horizon: ItemIndex) -> bool {
    if transcript.part(answer).text.lines().filter(|line| is_list_entry(line)).count() < FEWEST_LIST_ENTRIES {
        return false;
    }
    let is_user_text = |item: &ItemIndex| {
        transcript.part(*item).kind == PartKind::Text && DigestRole::of(transcript, *item) == DigestRole::UserText
    };
    let is_call = |item: &ItemIndex| transcript.part(*item).kind == PartKind::Call;
    let changes_file = |item| matches!(transcript.part(item).tool.meaning.kind, ToolKind::Write | ToolKind::Edit);

    let ends_turn = transcript.items.get(answer.next()).is_some_and(|next| next.role != Role::Model);
    if !ends_turn {
        return false;
    }
    // A list after changes reports what was done.
    let mut own_turn = (ItemIndex(0)..answer).each().rev().take_while(|item| !is_user_text(item));
    let Some(reply) = (answer..horizon).each().find(|item| is_user_text(item) || is_call(item)).filter(is_user_text)
    else {
        return false;
    };
    let next_turn = (reply.next()..horizon).each().take_while(|item| !is_user_text(item));
    transcript.part(reply).text.len() <= LONGEST_APPROVAL_BYTES
        && next_turn.filter(is_call).nth(FEWEST_CALLS_AFTER - 1).is_some()
        && !own_turn.any(changes_file)
}

/// A line that opens with a bullet, a heading's mark or a number.
fn is_list_entry(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches("**");
    let after_number = line.trim_start_matches(char::is_numeric);
    let is_numbered = after_number.len() < line.len() && after_number.starts_with(['.', ')', '、', '．', '）']);
    is_numbered
        || line.starts_with(['•', '・'])
        || ["- ", "* ", "## ", "### "].iter().any(|bullet| line.starts_with(bullet))
}
