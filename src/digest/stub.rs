//! What stands in the place of an evicted or clipped result.

use super::call::describe_attachment;
use super::chapter::Originals;
use super::names::{self, Ranking, Shown};
use super::outcome::{CallOutcome, outcome_of};
use super::secrets::each_secret;
use crate::text::{head_and_tail, one_line};
use crate::transcript::{ItemIndex, RecallId};
use crate::transcript::{PartKind, Transcript};

/// A stub spends one token on names for this many that it replaces, up to a bound.
const TOKENS_PER_NAME_TOKEN: usize = 30;
const MOST_NAME_TOKENS: usize = 150;
const MOST_OUTCOME_TOKENS: usize = 80;
/// Less than this would be only the stump of an outcome.
const SHORTEST_OUTCOME_BYTES: usize = 8;

/// About what `stub` takes.
pub fn stub_estimate(tokens: usize) -> usize {
    28 + name_tokens(tokens) + outcome_tokens(tokens) / 2
}

fn outcome_tokens(tokens: usize) -> usize {
    (tokens / 6).min(MOST_OUTCOME_TOKENS)
}

fn name_tokens(tokens: usize) -> usize {
    (tokens / TOKENS_PER_NAME_TOKEN).min(MOST_NAME_TOKENS)
}

/// The call stays beside it, so the stub need not repeat the target, nor a name that is `shown` already.
pub fn stub(transcript: &Transcript, item: ItemIndex, shown: &mut Shown, originals: Originals) -> String {
    let (part, call) = (transcript.part(item), transcript.call_of(item));
    let what = match (part.kind, part.media.len()) {
        (PartKind::Result, 0) => format!("{} result", one_line(&call.tool.name, 64)),
        (PartKind::Result, count) => format!("{} result with {count} attached", one_line(&call.tool.name, 64)),
        _ => describe_attachment(part),
    };
    let own = transcript.own_outcome(item);
    let outcome =
        if part.kind == PartKind::Result { outcome_of(part, &call.tool, own, None) } else { CallOutcome::default() };
    let said = if part.is_speech() {
        one_line(&part.text, part.text.len())
    } else {
        let failed = if outcome.failed && !part.tool.failed { "FAILED " } else { "" };
        let said = format!("{failed}{}", outcome.text);
        // An outcome of ours takes no more than a small share of what the stub replaces.
        if own.is_some() { said } else { one_line(&said, outcome_tokens(part.text_size.tokens) * 3) }
    };
    let outcome = if said.is_empty() || (own.is_none() && said.len() < SHORTEST_OUTCOME_BYTES) {
        String::new()
    } else {
        format!(". It said: {}", outcome.fence.around(&said.replace(']', ")")))
    };
    shown.add(&outcome);
    let mut ranking = Ranking::default();
    for item in transcript.items[item].partner.into_iter().chain([item]) {
        each_secret(transcript, item, &mut |secret| ranking.add_secret(secret));
    }
    ranking.add_item(transcript, item, 1.0);
    call.tool.arguments.each_string(&mut |text| shown.add(text));
    let names = names::pick(&ranking.finish(), name_tokens(part.text_size.tokens), |name| shown.has(name));
    shown.add(&names);
    let label = if names.is_empty() { "" } else { ". Names:" };
    format!(
        "[Set aside: {}, {} tokens, {}{outcome}{label}{names}]",
        what.trim(),
        part.size.tokens,
        reference(transcript, item, originals)
    )
}

/// The head and tail of the text, about `bytes` in all, without the first `media_gone` attachments.
pub fn clip(transcript: &Transcript, item: ItemIndex, bytes: usize, media_gone: usize, originals: Originals) -> String {
    let (text, reference) = (&*transcript.part(item).text, reference(transcript, item, originals));
    let media = if media_gone > 0 {
        format!("\n[Set aside: the first {media_gone} attached, {reference}]")
    } else {
        String::new()
    };
    if bytes >= text.len() {
        return format!("{text}{media}").trim_start_matches('\n').into();
    }
    let (head, tail) = head_and_tail(text, bytes);
    let missing = text.len() - head.len() - tail.len();
    format!(
        "{head}\n[Set aside: {missing} bytes from the middle, too large to send. The whole is {reference}]\n{tail}{media}"
    )
}

fn reference(transcript: &Transcript, item: ItemIndex, originals: Originals) -> String {
    let tool = if let Originals::Recalled(tool) = originals { format!("{tool} ") } else { String::new() };
    format!("{tool}id {}", RecallId::of(transcript, item))
}
