//! What a model writes just before a call mostly ends by announcing it. The call's own line says as much.

use unicode_segmentation::UnicodeSegmentation;

/// A longer sentence has a reason or a finding in it.
const LONGEST_ANNOUNCEMENT_BYTES: usize = 140;
/// In other languages only the colon is known, so more stays there.
const OPENINGS: [&str; 9] =
    ["Let me ", "Let's ", "Now let", "Now I'll ", "Now I need to ", "I'll ", "I’ll ", "Next, I", "First, let"];

/// The remark without the sentence that announces its call. It is empty if that is all there is.
pub fn without_announcement(remark: &str) -> &str {
    let remark = remark.trim_end();
    let end = &remark[crate::text::cut_before(remark, remark.len().saturating_sub(2 * LONGEST_ANNOUNCEMENT_BYTES))..];
    let last = end.split_sentence_bounds().last().unwrap_or("");
    let is_all = last.len() == remark.len();
    let doing = ["I'm ", "I’m "].iter().find_map(|opening| last.strip_prefix(opening)?.split(' ').next());
    let announces = OPENINGS.iter().any(|opening| last.starts_with(opening))
        || doing.is_some_and(|verb| verb.ends_with("ing"))
        || (is_all && last.ends_with([':', '：']));
    if announces && last.len() <= LONGEST_ANNOUNCEMENT_BYTES {
        remark[..remark.len() - last.len()].trim_end()
    } else {
        remark
    }
}
