//! A JS value as Rust sees it: JSON, plus bytes and strings that are not well-formed.

mod js_json;
mod json;
mod json_text;
mod keys;
pub mod options;
mod patch;
#[cfg(test)]
pub mod probe;
pub mod scan;
mod serde_impls;
#[cfg(target_arch = "wasm32")]
mod tape;
mod text;

use std::rc::Rc;

pub use json_text::{Member, members};
pub use keys::{KeyList, Keys, Kinds, REST};
pub use patch::{Patch, PatchStep, Path};
pub use text::Text;

/// A message, or any part of one.
///
/// Cloning shares the strings, so a view can hold on to text without copying it.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Value {
    /// `null`, `undefined`, or a field that is not there.
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    /// JSON that is kept as it was written: a number that a float may round, or what is nested too deep to read.
    Raw(Rc<str>),
    String(Text),
    Bytes(Rc<[u8]>),
    Array(Vec<Value>),
    Object(Vec<(Rc<str>, Value)>),
    /// A function or a symbol.
    Opaque,
}

/// How many arrays and objects may lie one inside another, a message's own included. `bridge/flatten.ts` has the same.
pub const MOST_DEPTH: usize = 256;

const NULL: &Value = &Value::Null;

/// Builds a `Value::Object`: `object! { "type": "text", "text": words }`.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::value::Value::Object(vec![$(($key.into(), $crate::value::Value::from($value))),*])
    };
}
pub(crate) use object;

impl Value {
    /// The field, or `Null` when this is no object or lacks it.
    pub fn get(&self, key: &str) -> &Value {
        #[cfg(test)]
        probe::record(self, key);
        self.entries().iter().find(|(name, _)| &**name == key).map_or(NULL, |(_, value)| value)
    }

    pub fn has(&self, key: &str) -> bool {
        !self.get(key).is_null()
    }

    /// The field's text, or `""` when it is no string.
    pub fn str(&self, key: &str) -> &str {
        self.get(key).as_str().unwrap_or("")
    }

    pub fn entries(&self) -> &[(Rc<str>, Value)] {
        if let Self::Object(entries) = self { entries } else { &[] }
    }

    pub fn elements(&self) -> &[Value] {
        if let Self::Array(elements) = self { elements } else { &[] }
    }

    pub fn as_text(&self) -> Option<&Text> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_text().map(|text| &**text)
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Raw(json) => json.parse().ok(),
            _ => None,
        }
    }

    /// How many arrays and objects lie one inside another, this one included.
    pub(crate) fn depth(&self) -> usize {
        match self {
            Self::Array(elements) => 1 + elements.iter().map(Self::depth).max().unwrap_or(0),
            Self::Object(entries) => 1 + entries.iter().map(|(_, field)| field.depth()).max().unwrap_or(0),
            _ => 0,
        }
    }

    pub(crate) fn holds_raw(&self) -> bool {
        let is_inside = self.elements().iter().any(Self::holds_raw) || self.entries().iter().any(|it| it.1.holds_raw());
        is_inside || matches!(self, Self::Raw(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(_))
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    /// The first of these fields that is there, or `Null`.
    pub(crate) fn first_of(&self, keys: &[&str]) -> &Value {
        keys.iter().map(|key| self.get(key)).find(|field| !field.is_null()).unwrap_or(NULL)
    }

    /// This object with one more field.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        if let Self::Object(entries) = &mut self {
            entries.push((key.into(), value.into()));
        }
        self
    }

    /// Calls `visit` on every string in the value, at any depth.
    pub(crate) fn each_string<'a>(&'a self, visit: &mut dyn FnMut(&'a Text)) {
        match self {
            Self::String(text) => visit(text),
            Self::Array(elements) => elements.iter().for_each(|element| element.each_string(visit)),
            Self::Object(entries) => entries.iter().for_each(|(_, value)| value.each_string(visit)),
            _ => {}
        }
    }

    /// How an error message names this value.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Number(number) if number.is_nan() => "NaN".into(),
            Self::Number(number) if number.is_infinite() => format!("{}Infinity", if *number < 0.0 { "-" } else { "" }),
            Self::String(text) if text.len() > 60 => "a long string".into(),
            Self::Bytes(_) => "bytes".into(),
            Self::Array(_) => "an array".into(),
            Self::Object(_) => "an object".into(),
            Self::Opaque => "a function".into(),
            _ => self.to_json(),
        }
    }
}

impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        // Any JSON is a `Value`, so this cannot fail.
        serde_json::from_value(json).unwrap_or_default()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<Vec<Value>> for Value {
    fn from(elements: Vec<Value>) -> Self {
        Self::Array(elements)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::String(text)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
