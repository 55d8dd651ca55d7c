//! `Value` and `Text` to and from any serde format.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::{MOST_DEPTH, Text, Value};

/// Up to here a float holds every whole number.
const LARGEST_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;
/// Nothing is read deeper, which bounds the stack. It leaves room for the arrays and records around a file's messages.
const DEEPEST_READ: usize = MOST_DEPTH + 8;

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            // serde-wasm-bindgen would write `undefined`, which is right for a missing field but not for this.
            #[cfg(target_arch = "wasm32")]
            Self::Null => serde_wasm_bindgen::preserve::serialize(&wasm_bindgen::JsValue::NULL, serializer),
            #[cfg(not(target_arch = "wasm32"))]
            Self::Null => serializer.serialize_unit(),
            Self::Opaque => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Number(number) if number.fract() == 0.0 && number.abs() <= LARGEST_SAFE_INTEGER => {
                serializer.serialize_i64(*number as i64)
            }
            Self::Number(number) => serializer.serialize_f64(*number),
            #[cfg(target_arch = "wasm32")]
            Self::Raw(_) => self.as_number().serialize(serializer),
            #[cfg(not(target_arch = "wasm32"))]
            Self::Raw(json) => {
                serde_json::from_str::<&RawValue>(json).map_err(serde::ser::Error::custom)?.serialize(serializer)
            }
            Self::String(text) => text.serialize(serializer),
            Self::Bytes(bytes) => serializer.serialize_str(&BASE64_STANDARD.encode(bytes)),
            Self::Array(elements) => serializer.collect_seq(elements),
            Self::Object(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (&**key, value))),
        }
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // serde has no string that can hold a lone surrogate, so JS is handed a string of its own making.
        #[cfg(target_arch = "wasm32")]
        if !self.is_well_formed()
            && let Ok(exact) = js_sys::JSON::parse(&Value::from(self.clone()).to_json())
        {
            return serde_wasm_bindgen::preserve::serialize(&exact, serializer);
        }
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        AnyValue { depth: 0 }.deserialize(deserializer)
    }
}

#[derive(Clone, Copy)]
struct AnyValue {
    /// How many arrays and objects are around it.
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for AnyValue {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if self.depth < DEEPEST_READ {
            return deserializer.deserialize_any(self);
        }
        Box::<RawValue>::deserialize(deserializer).map(|raw| Value::Raw(raw.get().into()))
    }
}

fn whole_number(exact: impl fmt::Display, rounded: f64) -> Value {
    if rounded.abs() <= LARGEST_SAFE_INTEGER { rounded.into() } else { Value::Raw(exact.to_string().into()) }
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(whole_number(number, number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(whole_number(number, number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(Value::Bytes(bytes.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut elements = Vec::new();
        while let Some(element) = seq.next_element_seed(Self { depth: self.depth + 1 })? {
            elements.push(element);
        }
        Ok(Value::Array(elements))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            entries.push((key.into(), map.next_value_seed(Self { depth: self.depth + 1 })?));
        }
        Ok(Value::Object(entries))
    }
}
