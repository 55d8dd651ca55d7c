//! Which fields of a caller's objects are read at all.
//!
//! Only these fields cross from JS, so a large private field costs nothing and its getter is never run.
//! Only a message or a block of an unknown kind brings its other fields along, under `REST`, to be weighed.
//! A history from Rust is cut down to the same fields, so that both give the same result.
//! An unread field of a known kind is taken for private and is not weighed, so it escapes `limits.bytes`.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Value;

/// The fields that one reader asks for.
#[derive(Debug, Clone, Copy, Default)]
pub struct KeyList {
    /// Inside these, again only listed fields are read.
    pub structure: &'static [&'static str],
    /// These are read whole, whatever they hold.
    pub data: &'static [&'static str],
}

/// The key under which an object of an unknown kind carries the fields that no reader asks for.
pub const REST: &str = "\0rest";

/// The kinds of message and block that the readers know.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Kinds {
    /// Values of `type` or of `role`.
    pub names: &'static [&'static str],
    /// Roles that every format has. They make a message known only if its words stand in a usual field.
    pub roles: &'static [&'static str],
}

impl Kinds {
    fn include(&self, value: &Value) -> bool {
        // opencode has the role in `info`.
        let role = if value.has("role") { value } else { value.get("info") }.str("role");
        let has_body = || !value.first_of(&["content", "parts", "tool_calls"]).is_null();
        (self.roles.contains(&role) && has_body())
            || self.names.contains(&role)
            || self.names.contains(&value.str("type"))
    }
}

/// The fields of several lists together.
#[derive(Debug, Serialize)]
pub struct Keys {
    /// Each with whether it is read whole.
    fields: FxHashMap<&'static str, bool>,
    /// Without these, nothing has a `REST`.
    kinds: Option<Kinds>,
}

impl Keys {
    pub fn union(lists: impl IntoIterator<Item = KeyList>) -> Self {
        let mut is_data = FxHashMap::default();
        for list in lists {
            for &key in list.structure {
                is_data.entry(key).or_insert(false);
            }
            for &key in list.data {
                is_data.insert(key, true);
            }
        }
        Self { fields: is_data, kinds: None }
    }

    pub fn with_rest_beyond(self, kinds: Kinds) -> Self {
        Self { kinds: Some(kinds), ..self }
    }

    #[cfg(target_arch = "wasm32")]
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.fields.keys().copied()
    }

    /// What would arrive of the message if it came from JS.
    pub fn select(&self, message: &Value) -> Value {
        self.select_inside(message, self.is_unknown(message))
    }

    fn is_unknown(&self, value: &Value) -> bool {
        value.is_object() && self.kinds.is_some_and(|kinds| !kinds.include(value))
    }

    fn select_inside(&self, value: &Value, takes_rest: bool) -> Value {
        match value {
            Value::Array(blocks) => Value::Array(
                blocks.iter().map(|it| self.select_inside(it, takes_rest || self.is_unknown(it))).collect(),
            ),
            Value::Object(entries) => self.select_fields(entries, takes_rest),
            other => other.clone(),
        }
    }

    fn select_fields(&self, entries: &[(Rc<str>, Value)], takes_rest: bool) -> Value {
        let (mut selected, mut rest) = (Vec::new(), Vec::new());
        for (key, field) in entries {
            match self.fields.get(&**key) {
                Some(true) => selected.push((key.clone(), whole(field))),
                Some(false) => selected.push((key.clone(), self.select_inside(field, takes_rest))),
                None if takes_rest => rest.insert(position_in_js(&rest, key), (key.clone(), whole(field))),
                None => {}
            }
        }
        if !rest.is_empty() {
            selected.push((REST.into(), Value::Object(rest)));
        }
        Value::Object(selected)
    }
}

impl Value {
    /// Only the declared fields, which are all that may enter a recall id.
    pub(crate) fn without_rest(&self) -> Self {
        match self {
            Self::Array(elements) => Self::Array(elements.iter().map(Self::without_rest).collect()),
            Self::Object(entries) => {
                let declared = entries.iter().filter(|(key, _)| &**key != REST);
                Self::Object(declared.map(|(key, field)| (key.clone(), field.without_rest())).collect())
            }
            other => other.clone(),
        }
    }
}

/// All of the value, with its keys in the order that JS gives them.
fn whole(value: &Value) -> Value {
    match value {
        Value::Array(elements) => Value::Array(elements.iter().map(whole).collect()),
        Value::Object(entries) => {
            let mut ordered = Vec::new();
            for (key, field) in entries {
                ordered.insert(position_in_js(&ordered, key), (key.clone(), whole(field)));
            }
            Value::Object(ordered)
        }
        other => other.clone(),
    }
}

/// Where JS would put a new key: whole numbers come first, in order. The order enters the recall id of a JSON result.
fn position_in_js(entries: &[(Rc<str>, Value)], key: &str) -> usize {
    let Some(index) = as_array_index(key) else { return entries.len() };
    entries.partition_point(|(other, _)| as_array_index(other).is_some_and(|other| other < index))
}

fn as_array_index(key: &str) -> Option<u32> {
    key.parse::<u32>().ok().filter(|index| index.to_string() == key)
}
