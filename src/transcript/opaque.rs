//! Weighs values whose shape we do not know, and tells the bytes in them from prose.

use super::{Media, Part, Size, Slot};
use crate::value::{REST, Text, Value};

/// A shorter run of base64 is an id or a hash, and costs little either way.
const SHORTEST_BYTES: usize = 256;
/// Base64 of text takes about this many bytes for each token.
pub const ENCRYPTED_BYTES_PER_TOKEN: usize = 6;
/// The fields that hold a cache marker. Callers move their markers, and that must not change a size.
pub const MARKER_KEYS: [&str; 5] =
    ["cache_control", "cacheControl", "cachePoint", "prompt_cache_breakpoint", "promptCacheBreakpoint"];
/// These say what a value is, and are no part of what it says.
const LABEL_KEYS: [&str; 3] = ["type", "role", "id"];

/// A part for the value of this field, if that is bytes which the model does not read as they are written.
fn bytes_in(key: &str, value: &Value) -> Option<Part> {
    if let Some(text) = value.as_str() {
        if text.len() < SHORTEST_BYTES {
            return None;
        }
        let key = key.to_ascii_lowercase();
        if key.contains("encrypted") {
            return Some(Part::encrypted(text));
        }
        if key.ends_with("signature") {
            return Some(Part::carried(Size::default()).signed(value));
        }
        if !is_base64(text) {
            return None;
        }
    } else if !matches!(value, Value::Bytes(_)) {
        return None;
    }
    let media = Media::unlabelled(value);
    // A short run that is no image would weigh too much as a file.
    if !media.is_image && media.source.len() / ENCRYPTED_BYTES_PER_TOKEN < media.size().tokens {
        return Some(Part::encrypted(&media.source));
    }
    Some(Part::attachment(media, Slot::Fixed))
}

fn is_base64(text: &str) -> bool {
    if text.starts_with("data:") && text.bytes().take(SHORTEST_BYTES).any(|byte| byte == b',') {
        return text.split_once(',').is_some_and(|(head, _)| head.ends_with(";base64"));
    }
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=-_".contains(&byte);
    // One long word or number has the right characters too, but not their mix.
    let classes = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
    text.bytes().all(is_digit) && classes.iter().all(|is_of_class| text.as_bytes().iter().any(is_of_class))
}

/// What all of a value weighs, cache markers aside.
pub fn whole_size(value: &Value) -> Size {
    size_in("", value)
}

fn size_in(key: &str, value: &Value) -> Size {
    const PUNCTUATION: Size = Size { tokens: 1, bytes: 2, images: 0 };
    if let Some(bytes) = bytes_in(key, value) {
        return bytes.size;
    }
    match value {
        Value::Null | Value::Opaque => Size::default(),
        Value::String(text) => Size::of_text(text),
        Value::Array(elements) => elements.iter().map(|element| size_in(key, element) + PUNCTUATION).sum(),
        Value::Object(entries) => {
            let mut size = Size::default();
            for (key, field) in entries.iter().filter(|(key, _)| !MARKER_KEYS.contains(&&**key)) {
                let inside = size_in(key, field);
                // A field that holds only a marker comes and goes with it.
                if inside != Size::default() && &**key != REST {
                    size += Size::of_text(key) + PUNCTUATION;
                }
                size += inside;
            }
            size
        }
        _ => Size::of_text(&value.to_json()),
    }
}

/// Gathers the prose in a value. `key` is that of the field that holds it.
pub fn collect_prose(key: &str, value: &Value, texts: &mut Vec<Text>) {
    if MARKER_KEYS.contains(&key) || (LABEL_KEYS.contains(&key) && !value.is_object()) {
        return;
    }
    if let Some(text) = value.as_text().filter(|_| bytes_in(key, value).is_none()) {
        texts.push(text.clone());
    }
    value.elements().iter().for_each(|element| collect_prose(key, element, texts));
    value.entries().iter().for_each(|(key, field)| collect_prose(key, field, texts));
}

/// The blocks of what a provider's own tool gave: its JSON, and apart from that the images and encrypted pages in it.
/// The provider parses these, so they cannot be rewritten.
///
/// It is not for the caller's own tools, whose base64 the model does get as text.
pub fn provider_output(output: &Value) -> Vec<Part> {
    let mut blocks = Vec::new();
    let readable = take_bytes("", output, &mut blocks);
    let mut text = Part::text(&readable, Slot::Fixed);
    if !blocks.is_empty() {
        text = text.once_read_as_text(output);
    }
    blocks.insert(0, text);
    blocks
}

/// The value without its bytes, which are added to `taken`.
fn take_bytes(key: &str, value: &Value, taken: &mut Vec<Part>) -> Value {
    if let Some(bytes) = bytes_in(key, value) {
        taken.push(bytes);
        return "".into();
    }
    match value {
        Value::Array(elements) => Value::Array(elements.iter().map(|it| take_bytes(key, it, taken)).collect()),
        Value::Object(entries) => {
            Value::Object(entries.iter().map(|(key, it)| (key.clone(), take_bytes(key, it, taken))).collect())
        }
        other => other.clone(),
    }
}
