//! Shortening text without breaking a character.

use std::borrow::Cow;

use unicode_segmentation::GraphemeCursor;

use super::{defuse, secrets};

/// No real character is longer than this. A pile of combining marks that is gets cut between two of them.
const LONGEST_CLUSTER: usize = 256;

/// How far past the end of a line its text is searched for secrets.
const LOOKAHEAD_BYTES: usize = 120;

/// The last place at or before byte `limit` that is not inside a character as a reader sees it.
pub fn cut_before(text: &str, limit: usize) -> usize {
    if limit >= text.len() {
        return text.len();
    }
    let floor = (0..=limit).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let mut cursor = GraphemeCursor::new(floor, text.len(), true);
    if cursor.is_boundary(text, 0) == Ok(true) {
        return floor;
    }
    let before = GraphemeCursor::new(floor, text.len(), true).prev_boundary(text, 0).ok().flatten();
    before.filter(|at| floor - at <= LONGEST_CLUSTER).unwrap_or(floor)
}

/// About `bytes` of the text: two thirds from its start and one from its end.
pub fn head_and_tail(text: &str, bytes: usize) -> (&str, &str) {
    let head = cut_before(text, bytes / 3 * 2);
    (&text[..head], &text[cut_before(text, text.len().saturating_sub(bytes / 3)).max(head)..])
}

/// Control characters, and the line breaks that not every reader takes for one.
pub(super) fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

/// The start of the text with its secrets masked, enough for a line of `bytes`. Half a secret could not be told.
pub fn masked_start(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes.saturating_add(LOOKAHEAD_BYTES) {
        return secrets::masked(text);
    }
    let mut seen = 0;
    let is_past_line = |c: char| {
        seen += if c.is_whitespace() || is_unprintable(c) { 0 } else { c.len_utf8() };
        seen > bytes.saturating_add(LOOKAHEAD_BYTES)
    };
    secrets::masked(&text[..text.find(is_past_line).unwrap_or(text.len())])
}

/// At most `bytes` of the text, on one line, with no secret and nothing that could pass for one of our markers.
pub fn one_line(text: &str, bytes: usize) -> String {
    let mut line = String::new();
    for word in masked_start(text, bytes)
        .split(|c: char| c.is_whitespace() || is_unprintable(c))
        .filter(|word| !word.is_empty())
    {
        line.push_str(if line.is_empty() { "" } else { " " });
        line.push_str(&word[..cut_before(word, bytes + LONGEST_CLUSTER)]);
        if line.len() > bytes {
            line.truncate(cut_before(&line, bytes));
            line.push('…');
            break;
        }
    }
    defuse(&line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_splits_a_character() {
        for cluster in ["👩‍👩‍👧‍👦", "e\u{301}", "🇯🇵", "中", "مُ"] {
            let text = format!("{cluster} ").repeat(200);
            for limit in 0..text.len() {
                let head = &text[..cut_before(&text, limit)];
                assert!(head.len() <= limit && head.split(' ').all(|it| it.is_empty() || it == cluster), "{head:?}");
            }
        }
    }

    #[test]
    fn no_cut_splits_a_row_of_flags() {
        let flags = "🇯🇵".repeat(200);
        assert!((0..flags.len()).all(|limit| cut_before(&flags, limit) == limit / 8 * 8));
    }
}
