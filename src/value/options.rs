//! Reads options into their serde-derived types, with errors that name the option and say what was expected.
//!
//! serde-wasm-bindgen asks a JS object only for the fields that a struct has, so it never sees a misspelt one.
//! Options therefore cross as a whole `Value` first, and become typed here.

use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};

use super::Value;
use crate::error::{Error, ErrorCode, Result};

impl Value {
    /// Reads this value as a function's options.
    ///
    /// A field that is `null` counts as left out. Numbers must not be negative, and counts are rounded down.
    pub fn to_options<T: DeserializeOwned>(&self) -> Result<T> {
        self.to_option("")
    }

    /// Reads this value as the one option that is called `name`.
    pub(crate) fn to_option<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let reader = OptionReader { value: self, name: OptionName::Root(name) };
        T::deserialize(reader).map_err(|fault| Error::new(ErrorCode::InvalidOption, reader.explain(fault)))
    }
}

/// For a `deserialize_with` function: reads any value, and refuses it as not `expected` unless `convert` takes it.
pub fn expect<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    expected: &str,
    convert: impl FnOnce(&Value) -> Option<T>,
) -> std::result::Result<T, D::Error> {
    let value = Value::deserialize(deserializer)?;
    convert(&value).ok_or_else(|| de::Error::invalid_value(Unexpected::Other(&value.describe()), &expected))
}

/// The same, for an option that is an object whose keys the caller chooses.
pub fn expect_object<'de, D: Deserializer<'de>>(
    deserializer: D,
    expected: &str,
) -> std::result::Result<Value, D::Error> {
    expect(deserializer, expected, |value| value.is_object().then(|| value.clone()))
}

/// serde reports a fault without knowing where it is. The reader of the nearest option adds that.
#[derive(Debug)]
enum Fault {
    Expected(String),
    UnknownField(String, &'static [&'static str]),
    MissingField(&'static str),
    /// The whole message, with the option's name in it.
    Explained(String),
}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Explained(message.to_string())
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::Expected(format!("an object with one `{field}`"))
    }

    fn invalid_type(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::Expected(expected.to_string())
    }

    fn invalid_value(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::Expected(expected.to_string())
    }

    fn unknown_variant(_: &str, variants: &'static [&'static str]) -> Self {
        Self::Expected(format!("one of \"{}\"", variants.join("\", \"")))
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::UnknownField(field.into(), known)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::MissingField(field)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an option is not valid")
    }
}

impl std::error::Error for Fault {}

type Parsed<T> = std::result::Result<T, Fault>;

#[derive(Clone, Copy)]
struct OptionReader<'a> {
    value: &'a Value,
    name: OptionName<'a>,
}

/// An option's name, such as `limits.tokens`. It is spelt out only for an error.
#[derive(Clone, Copy)]
enum OptionName<'a> {
    /// Empty for the options object itself.
    Root(&'a str),
    Field(&'a OptionName<'a>, &'a str),
    Element(&'a OptionName<'a>, usize),
}

impl fmt::Display for OptionName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(name) | Self::Field(Self::Root(""), name) => f.write_str(name),
            Self::Field(parent, field) => write!(f, "{parent}.{field}"),
            Self::Element(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

impl OptionReader<'_> {
    fn explain(&self, fault: Fault) -> String {
        let (name, given) = (self.name.to_string(), self.value.describe());
        match fault {
            Fault::Expected(expected) if name.is_empty() => format!("options must be {expected}, not {given}"),
            Fault::Expected(expected) => format!("option `{name}` must be {expected}, not {given}"),
            Fault::UnknownField(field, known) => {
                format!(
                    "unknown option `{}`; expected one of {}",
                    OptionName::Field(&self.name, &field),
                    known.join(", ")
                )
            }
            Fault::MissingField(field) => format!("option `{}` must be given", OptionName::Field(&self.name, field)),
            Fault::Explained(message) => message,
        }
    }

    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Parsed<S::Value> {
        seed.deserialize(self).map_err(|fault| self.placed(fault))
    }

    // This and `next_field` are kept out of line, since the generic code that calls them is copied for every option.
    #[inline(never)]
    fn placed(&self, fault: Fault) -> Fault {
        Fault::Explained(self.explain(fault))
    }

    fn number(&self) -> Parsed<f64> {
        self.value.as_number().filter(|number| *number >= 0.0).ok_or_else(|| expected("a number ≥ 0"))
    }
}

fn expected(what: &str) -> Fault {
    Fault::Expected(what.into())
}

impl<'de> Deserializer<'de> for OptionReader<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        match self.value {
            Value::Null | Value::Opaque => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Number(number) => visitor.visit_f64(*number),
            Value::Raw(_) => self.deserialize_f64(visitor),
            Value::String(text) => visitor.visit_str(text),
            Value::Bytes(bytes) => visitor.visit_bytes(bytes),
            Value::Array(_) => self.deserialize_seq(visitor),
            Value::Object(_) => self.deserialize_struct("", &[], visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        match self.value {
            Value::Bool(flag) => visitor.visit_bool(*flag),
            _ => Err(expected("true or false")),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        visitor.visit_f64(self.number()?)
    }

    /// serde reads a `usize` this way. `Infinity` becomes the largest count.
    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        visitor.visit_u64(self.number()? as usize as u64)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        visitor.visit_str(self.value.as_str().ok_or_else(|| expected("a string"))?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        if !self.value.is_array() {
            return Err(expected("an array"));
        }
        visitor.visit_seq(Members { parent: self, next: 0, known_fields: &[] })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        known_fields: &'static [&'static str],
        visitor: V,
    ) -> Parsed<V::Value> {
        if !self.value.is_object() && !self.value.is_null() {
            return Err(expected("an object"));
        }
        visitor.visit_map(Members { parent: self, next: 0, known_fields })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Parsed<V::Value> {
        // A value that is no string matches no variant, and so gets the list of them too.
        visitor.visit_enum(StrDeserializer::new(self.value.as_str().unwrap_or("")))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct map
        identifier ignored_any
    }
}

/// The elements of an array, or the fields of an object.
struct Members<'a> {
    parent: OptionReader<'a>,
    next: usize,
    known_fields: &'static [&'static str],
}

impl<'a> Members<'a> {
    /// Moves on to the next field that is not left out, and gives its key.
    #[inline(never)]
    fn next_field(&mut self) -> Option<&'a str> {
        loop {
            let (key, value) = self.parent.value.entries().get(self.next)?;
            self.next += 1;
            if !(value.is_null() && self.known_fields.contains(&&**key)) {
                return Some(key);
            }
        }
    }
}

impl<'de> de::SeqAccess<'de> for Members<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<Option<S::Value>> {
        let Some(value) = self.parent.value.elements().get(self.next) else { return Ok(None) };
        let name = OptionName::Element(&self.parent.name, self.next);
        self.next += 1;
        OptionReader { value, name }.read(seed).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Members<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<Option<S::Value>> {
        self.next_field().map(|key| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<S::Value> {
        let (key, value) = &self.parent.value.entries()[self.next - 1];
        OptionReader { value, name: OptionName::Field(&self.parent.name, key) }.read(seed)
    }
}
