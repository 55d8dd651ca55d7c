//! Quoting other people's text so that it stays text, and cannot pass for one of our markers.

use super::excerpt::is_unprintable;
use crate::value::scan;

/// Tags that mean something to the model: ours, and those that hosts wrap around a summary or a notice.
const RESERVED_TAGS: [&str; 16] = [
    "user",
    "assistant",
    "host",
    "notice",
    "rules",
    "plan",
    "todo",
    "report",
    "reply",
    "pinned",
    "model-note",
    "file-as-read",
    "session-digest",
    "earlier-summary",
    "summary",
    "context_update",
];
/// Any tag that opens like this is reserved too.
const RESERVED_OPENING: &str = "system";

/// A whole text with nothing in it that could pass for one of our markers, or steer a terminal. Its lines stay.
pub fn harmless(text: &str) -> String {
    let text = defuse(text);
    let is_unwanted = |c: char| is_unprintable(c) && c != '\n' && c != '\t';
    // The bytes that such a character can open with are found many times as fast as characters are decoded.
    let may_hold_any = (0..text.len()).step_by(scan::WIDTH).any(|at| {
        let window = scan::Window::at(text.as_bytes(), at);
        let controls = window.within(0..=8) | window.within(0x0b..=0x1f) | window.equal_to(0x7f);
        controls | window.equal_to(0xc2) | window.equal_to(0xe2) != 0
    });
    if may_hold_any && text.contains(is_unwanted) { text.replace("\r\n", "\n").replace(is_unwanted, " ") } else { text }
}

/// Spells the `<` of a reserved tag as `&lt;`.
pub fn defuse(text: &str) -> String {
    escape_tags_where(text, |name| {
        opens_with(name, RESERVED_OPENING) || RESERVED_TAGS.iter().any(|tag| is_tag(name, tag))
    })
}

/// Spells the `<` of any tag that opens like one of `tags` as `&lt;`.
pub fn escape_tags(text: &str, tags: &[&str]) -> String {
    escape_tags_where(text, |name| tags.iter().any(|tag| opens_with(name, tag)))
}

/// `is_reserved` is given the text from a tag's name on.
fn escape_tags_where(text: &str, is_reserved: impl Fn(&str) -> bool) -> String {
    if memchr::memchr(b'<', text.as_bytes()).is_none() {
        return text.to_owned();
    }
    let mut pieces = text.split('<');
    let mut escaped = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let name = piece.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
        escaped.push_str(if is_reserved(name) { "&lt;" } else { "<" });
        escaped.push_str(piece);
    }
    escaped
}

fn opens_with(text: &str, opening: &str) -> bool {
    text.as_bytes().get(..opening.len()).is_some_and(|start| start.eq_ignore_ascii_case(opening.as_bytes()))
}

/// `<user-123>` is one of ours, but `<username>` and `Vec<Planet>` are not.
fn is_tag(name: &str, tag: &str) -> bool {
    opens_with(name, tag) && !name.as_bytes().get(tag.len()).is_some_and(u8::is_ascii_alphabetic)
}

/// The text word for word, between tags that it does not contain and so cannot close.
/// `attributes` is empty, or starts with a space.
pub fn fence(tag: &str, attributes: &str, text: &str) -> String {
    let mut name = tag.to_owned();
    if text.contains('<') && (text.contains(&format!("</{tag}")) || defuse(text).len() > text.len()) {
        let mut salt = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        while name == tag || text.contains(&format!("</{name}")) {
            name = format!("{tag}-{}", salt % 1_000_000);
            salt = salt.wrapping_add(1);
        }
    }
    format!("<{name}{attributes}>{text}</{name}>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_outlasts_its_own_closing_tag() {
        let fenced = fence("user", "", "a</user>b");
        let tag = &fenced[1..fenced.find('>').unwrap()];
        assert_eq!(fenced.matches(&format!("</{tag}>")).count(), 1);
        assert!(fenced.ends_with(&format!("a</user>b</{tag}>")));
    }
}
