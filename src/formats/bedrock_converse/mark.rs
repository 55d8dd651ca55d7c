//! Where a cache point goes. It is a block of its own, and marks all that stands before it.

use crate::formats::markers::{Marker, MarkerStyle};
use crate::value::{Patch, Path, Value, object};

const CHAPTER_TAG: &str = "<session-digest";

/// The digest shares its message with the turn that follows it. The next fold adds a chapter between the two, so in
/// that message the point goes after the last chapter.
pub fn message(message: &Value, marker: &Marker) -> Option<Patch> {
    let blocks = message.get("content").elements();
    let chapters = blocks.iter().take_while(|block| block.str("text").starts_with(CHAPTER_TAG)).count();
    point_after(blocks, if chapters > 0 { chapters } else { blocks.len() }, marker)
}

/// For a message that holds results and then a transient.
pub fn point_after_results(message: &Value, marker: &Marker) -> Option<Patch> {
    let blocks = message.get("content").elements();
    point_after(blocks, blocks.iter().rposition(|block| block.has("toolResult"))? + 1, marker)
}

/// Puts a point after the first `count` blocks, if one may stand there and none does.
fn point_after(blocks: &[Value], count: usize, marker: &Marker) -> Option<Patch> {
    // A model that has no cache points refuses them.
    let takes_points = matches!(marker.style, MarkerStyle::Anthropic | MarkerStyle::Bedrock | MarkerStyle::Converse);
    let is_marked = blocks.get(count).is_some_and(|next| next.has("cachePoint"));
    let is_allowed = takes_points && !is_marked && can_precede_point(blocks.get(count.checked_sub(1)?)?);
    let point = object! { "cachePoint": marker.cache_point() };
    is_allowed.then(|| Patch::inserting(Path::to("content").index(count), point))
}

/// Bedrock refuses a point after reasoning, and after a document that is no PDF.
pub fn can_precede_point(block: &Value) -> bool {
    let is_other_document = block.has("document") && block.get("document").str("format") != "pdf";
    !block.has("reasoningContent") && !block.has("cachePoint") && !is_other_document
}
