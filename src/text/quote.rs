//! Quoting other people's text so that it stays text, and cannot pass for one of our markers.

use super::excerpt::is_unprintable;
use crate::value::scan;

/// Tags that mean something to the model: ours, and those that hosts wrap around a summary or a notice.
const RESERVED_TAGS: [&str; 22] = [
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
    "app-section",
    "model-note",
    "file-as-read",
    "session-digest",
    "earlier-summary",
    "summary",
    "context_update",
    "output",
    "instructions",
    "environment_context",
    "collaboration_mode",
    "permissions",
];
/// Any tag that opens like this is reserved too.
const RESERVED_OPENING: &str = "system";
/// `<`, and its wide and its small form.
const BRACKETS: [char; 3] = ['<', '＜', '﹤'];
/// No reserved name has as many characters.
const LONGEST_NAME: usize = 32;

/// A whole text with nothing in it that could pass for one of our markers, or steer a terminal. Its lines stay.
pub fn harmless(text: &str) -> String {
    let is_unwanted = |c: char| is_unprintable(c) && c != '\n' && c != '\t';
    // The bytes that such a character can open with are found many times as fast as characters are decoded.
    let may_hold_any = (0..text.len()).step_by(scan::WIDTH).any(|at| {
        let window = scan::Window::at(text.as_bytes(), at);
        let controls = window.within(0..=8) | window.within(0x0b..=0x1f) | window.equal_to(0x7f);
        controls | window.equal_to(0xc2) | window.equal_to(0xe2) != 0
    });
    let holds_any = may_hold_any && text.contains(is_unwanted);
    if holds_any { defuse(&text.replace("\r\n", "\n").replace(is_unwanted, " ")) } else { defuse(text) }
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

/// `is_reserved` is given the start of what a reader would take for a tag's name.
fn escape_tags_where(text: &str, is_reserved: impl Fn(&str) -> bool) -> String {
    // The look-alikes open with the second of these bytes.
    if memchr::memchr2(b'<', 0xef, text.as_bytes()).is_none() {
        return text.to_owned();
    }
    let (mut escaped, mut done) = (String::new(), 0);
    for (at, bracket) in text.match_indices(BRACKETS) {
        let rest = &text[at + bracket.len()..];
        if is_reserved(&visible_name(rest)) || is_disguised(rest) {
            escaped.extend([&text[done..at], "&lt;"]);
            done = at + bracket.len();
        }
    }
    escaped + &text[done..]
}

/// Only printable ASCII counts, so that no character that a reader overlooks can hide a name.
fn visible_name(after_bracket: &str) -> String {
    let tag = after_bracket.chars().take_while(|c| !BRACKETS.contains(c));
    let from_name = tag.skip_while(|&c| c == '/' || !c.is_ascii_graphic());
    from_name.filter(|&c| c == ' ' || c == '\n' || c.is_ascii_graphic()).take(LONGEST_NAME).collect()
}

/// Whether it is a tag whose name has letters that only look like ours: wide ones, or a few of another script.
fn is_disguised(after_bracket: &str) -> bool {
    let name = after_bracket.chars().take(LONGEST_NAME).take_while(|&c| !matches!(c, '>' | '＞' | ' ' | '\n'));
    let is_closed = after_bracket.chars().take(LONGEST_NAME).any(|c| matches!(c, '>' | '＞'));
    let is_lookalike = |c: char| matches!(c, 'Ͱ'..='ԯ' | 'Ａ'..='ｚ' | '𝐀'..='𝟿');
    is_closed && name.clone().any(is_lookalike) && !name.clone().all(|c| matches!(c, 'Ͱ'..='ԯ'))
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
pub fn enclose(tag: &str, attributes: &str, text: &str) -> String {
    let mut name = tag.to_owned();
    if text.contains(BRACKETS) && (text.contains(&format!("</{tag}")) || defuse(text) != text) {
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
    fn no_spelling_gets_a_tag_past() {
        for tag in
            ["<\u{1}user>", "<\u{200b}/ user>", "<us\u{ad}er>", "<u\u{301}ser a>", "＜user＞", "<usеr>", "<ｕｓｅｒ>"]
        {
            assert!(harmless(tag).starts_with("&lt;"), "{tag:?}");
        }
        let code = "Vec<Planet>, <username>, a < b, <файл>, 1<2，然后 use";
        assert_eq!(harmless(code), code);
    }

    #[test]
    fn a_quote_outlasts_its_own_closing_tag() {
        let fenced = enclose("user", "", "a</user>b");
        let tag = &fenced[1..fenced.find('>').unwrap()];
        assert_eq!(fenced.matches(&format!("</{tag}>")).count(), 1);
        assert!(fenced.ends_with(&format!("a</user>b</{tag}>")));
    }
}
