//! Parses JSON text as `JSON.parse` does: half of a surrogate pair is kept, where serde_json would refuse it.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{MOST_DEPTH, Text, Value};

impl Value {
    pub(crate) fn from_js_json(json: &str) -> serde_json::Result<Self> {
        parse(json.trim_ascii(), 0)
    }
}

/// Leaves all that it can to serde_json, and takes a value apart only where that fails.
fn parse(json: &str, depth: usize) -> serde_json::Result<Value> {
    let error = match Value::from_json(json) {
        Ok(value) => return Ok(value),
        Err(error) if depth >= MOST_DEPTH => return Err(error),
        Err(error) => error,
    };
    let mut source = serde_json::Deserializer::from_str(json);
    match json.as_bytes().first() {
        Some(b'"') => source.deserialize_bytes(AnyString).map(Value::String),
        Some(b'{') => source.deserialize_map(AnyObject { depth }),
        Some(b'[') => {
            let elements: Vec<&RawValue> = serde_json::from_str(json)?;
            let parsed = elements.iter().map(|element| parse(element.get(), depth + 1));
            parsed.collect::<serde_json::Result<_>>().map(Value::Array)
        }
        _ => Err(error),
    }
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

struct AnyObject {
    depth: usize,
}

impl<'de> Visitor<'de> for AnyObject {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, field)) = map.next_entry::<String, &RawValue>()? {
            entries.push((key.into(), parse(field.get(), self.depth + 1).map_err(serde::de::Error::custom)?));
        }
        Ok(Value::Object(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_surrogate_survives_a_round_trip() {
        let json = r#"{"role":"user","content":[{"text":"é\ud83d and \udc00\ud83d"},"😀",1.5]}"#;
        assert_eq!(Value::from_js_json(json).unwrap().to_json(), json);
        assert!(Value::from_js_json(r#"{"text":"\ud83d"#).is_err());
    }
}
