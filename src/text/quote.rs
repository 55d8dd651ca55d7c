//! Quoting other people's text so that it stays text, and cannot pass for one of our markers.

/// Tags that mean something to the model: ours, and those that hosts wrap around a summary or a notice.
const RESERVED_TAGS: [&str; 7] =
    ["user", "notice", "session-digest", "earlier-summary", "summary", "system", "context_update"];

/// Spells the `<` of a reserved tag as `&lt;`.
pub fn defuse(text: &str) -> String {
    escape_tags(text, &RESERVED_TAGS)
}

pub fn escape_tags(text: &str, tags: &[&str]) -> String {
    let mut pieces = text.split('<');
    let mut escaped = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let name = piece.trim_start_matches(|c: char| c == '/' || c.is_whitespace()).as_bytes();
        let is_reserved =
            tags.iter().any(|tag| name.get(..tag.len()).is_some_and(|it| it.eq_ignore_ascii_case(tag.as_bytes())));
        escaped.push_str(if is_reserved { "&lt;" } else { "<" });
        escaped.push_str(piece);
    }
    escaped
}

/// The text word for word, between tags that it does not contain and so cannot close.
pub fn fence(tag: &str, text: &str) -> String {
    let mut name = tag.to_owned();
    let mut salt = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
    while text.contains(&format!("</{name}")) || (name == tag && defuse(text).len() > text.len()) {
        name = format!("{tag}-{}", salt % 1_000_000);
        salt = salt.wrapping_add(1);
    }
    format!("<{name}>{text}</{name}>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_outlasts_its_own_closing_tag() {
        let fenced = fence("user", "a</user>b");
        let tag = &fenced[1..fenced.find('>').unwrap()];
        assert_eq!(fenced.matches(&format!("</{tag}>")).count(), 1);
        assert!(fenced.ends_with(&format!("a</user>b</{tag}>")));
    }
}
