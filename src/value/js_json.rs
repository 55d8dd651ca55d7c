//! Parses JSON text as `JSON.parse` does: half of a surrogate pair is kept, where serde_json would refuse it.

use std::fmt;

use serde::de::{Deserializer, Visitor};

use super::{MOST_DEPTH, Member, Text, Value, members};

impl Value {
    /// For text that is known to be one JSON value. What cannot be read of it, such as `1e999`, is kept as written.
    pub(crate) fn from_valid_json(json: &str) -> Self {
        parse(json, 0)
    }
}

/// Leaves all that it can to serde_json, and takes a value apart only where that fails.
fn parse(json: &str, depth: usize) -> Value {
    let inner = |member: &Member| parse(&json[member.value.clone()], depth + 1);
    let taken_apart = |_| match json.as_bytes().first().filter(|_| depth < MOST_DEPTH) {
        Some(b'[') => members(json, 0..json.len()).map(|all| Value::Array(all.iter().map(inner).collect())),
        Some(b'{') => members(json, 0..json.len())
            .map(|all| Value::Object(all.iter().map(|field| (field.key.as_str().into(), inner(field))).collect())),
        _ => serde_json::Deserializer::from_str(json).deserialize_bytes(AnyString).map(Value::String),
    };
    Value::from_json(json).or_else(taken_apart).unwrap_or_else(|_| Value::Raw(json.into()))
}

struct AnyString;

impl Visitor<'_> for AnyString {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    /// The bytes are UTF-8, but for each lone surrogate, which is spelt as if it were a three-byte character.
    fn visit_bytes<E>(self, mut bytes: &[u8]) -> Result<Text, E> {
        let mut units = Vec::new();
        while let Some(chunk) = bytes.utf8_chunks().next() {
            units.extend(chunk.valid().encode_utf16());
            let [_, second, third, rest @ ..] = &bytes[chunk.valid().len()..] else { break };
            units.push(0xd000 | u16::from(second & 0x3f) << 6 | u16::from(third & 0x3f));
            bytes = rest;
        }
        Ok(Text::from_code_units(units))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_surrogate_survives_a_round_trip() {
        let json = r#"{"role":"user","content":[{"text":"é\ud83d and \udc00\ud83d"},"😀",1.5,1e999]}"#;
        assert_eq!(Value::from_valid_json(json).to_json(), json);
    }
}
