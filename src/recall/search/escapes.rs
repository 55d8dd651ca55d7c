//! JSON's escapes, which hide words from a search and make a quotation hard to read.

use std::borrow::Cow;

/// Whether the text opens as JSON does. It is not parsed, since a tool may have cut it short.
pub fn is_json(text: &str) -> bool {
    let mut marks = text.chars().filter(|c| !c.is_whitespace());
    matches!((marks.next(), marks.next()), (Some('{'), Some('"')) | (Some('['), Some('"' | '{' | '[')))
}

/// Decodes every escape in JSON. In other text only `\u` is decoded, since a backslash there may be just that.
pub fn unescape(text: &str, is_json: bool) -> Cow<'_, str> {
    if memchr::memchr(b'\\', text.as_bytes()).is_none() {
        return text.into();
    }
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, escape)) = rest.split_once('\\') {
        let (c, length) = match escape.as_bytes().first() {
            Some(b'u') => unicode_escape(escape).unwrap_or(('\\', 0)),
            Some(b'n') if is_json => ('\n', 1),
            Some(b'r') if is_json => ('\r', 1),
            Some(b't') if is_json => ('\t', 1),
            Some(&mark @ (b'"' | b'/' | b'\\')) if is_json => (mark.into(), 1),
            _ => ('\\', 0),
        };
        plain.push_str(before);
        plain.push(c);
        rest = &escape[length..];
    }
    (plain + rest).into()
}

/// The character of `u00e9` or of `ud83c\udf3f`, and the bytes that it takes.
fn unicode_escape(escape: &str) -> Option<(char, usize)> {
    let unit = |digits: &str| u16::from_str_radix(digits.get(..4)?, 16).ok();
    let first = unit(&escape[1..])?;
    let second = escape[5..].strip_prefix("\\u").and_then(unit);
    let c = char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?;
    Some((c, 6 * c.len_utf16() - 1))
}
