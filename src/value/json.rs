//! `Value` to and from JSON text.

use std::fmt::Write;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::de::StrRead;

use super::{Text, Value, scan};

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Exact,
    /// Every number is a float, as it is in JS.
    Rounded,
    /// Rounded, and with the keys in order.
    Canonical,
}

impl Value {
    /// Refuses a lone surrogate, which `from_valid_json` takes.
    pub fn from_json(json: &str) -> serde_json::Result<Self> {
        let mut source = Self::json_source(json);
        let value = Self::deserialize(&mut source)?;
        source.end().map(|()| value)
    }

    /// serde_json's own limit on nesting is lifted, since reading a `Value` has one.
    pub(crate) fn json_source(json: &str) -> serde_json::Deserializer<StrRead<'_>> {
        let mut source = serde_json::Deserializer::from_str(json);
        source.disable_recursion_limit();
        source
    }

    /// The text that `JSON.stringify` gives, with bytes as base64.
    pub fn to_json(&self) -> String {
        let mut json = String::new();
        self.write_json(&mut json, Style::Exact);
        json
    }

    /// The text of this value had it come from JS. Recall ids are made from it, so that they are the same either way.
    pub(crate) fn to_rounded_json(&self) -> String {
        let mut json = String::new();
        self.write_json(&mut json, Style::Rounded);
        json
    }

    /// The same text for equal values, whatever the order of their keys. Its numbers are rounded.
    pub(crate) fn to_canonical_json(&self) -> String {
        let mut json = String::new();
        self.write_json(&mut json, Style::Canonical);
        json
    }

    /// The length in bytes of `text` as a JSON string.
    pub(crate) fn quoted_len(text: &str) -> usize {
        let (bytes, mut length) = (text.as_bytes(), text.len() + 2);
        for at in (0..bytes.len()).step_by(scan::WIDTH) {
            let window = scan::Window::at(bytes, at);
            let control = window.within(0..=0x1f);
            let spacing = window.within(b'\t'..=b'\n') | window.equal_to(b'\r');
            let short = spacing | window.equal_to(b'"') | window.equal_to(b'\\');
            // A short escape such as `\n` adds one byte, and one such as `\u0001` adds five.
            length += (short.count_ones() + 5 * (control & !short).count_ones()) as usize;
        }
        length
    }

    fn write_json(&self, json: &mut String, style: Style) {
        match self {
            Self::Bool(flag) => json.push_str(if *flag { "true" } else { "false" }),
            Self::Number(number) if number.is_finite() => write_number(json, *number),
            Self::Raw(raw) => match self.as_number() {
                Some(number) if style != Style::Exact => write_number(json, number),
                _ => json.push_str(raw),
            },
            Self::String(text) => write_text(json, text),
            Self::Bytes(bytes) => write_text(json, &BASE64_STANDARD.encode(bytes).as_str().into()),
            Self::Array(elements) => write_array(json, elements, style),
            Self::Object(entries) => write_object(json, entries, style),
            _ => json.push_str("null"),
        }
    }
}

fn write_array(json: &mut String, elements: &[Value], style: Style) {
    json.push('[');
    for (index, element) in elements.iter().enumerate() {
        if index > 0 {
            json.push(',');
        }
        element.write_json(json, style);
    }
    json.push(']');
}

fn write_object(json: &mut String, entries: &[(Rc<str>, Value)], style: Style) {
    // `JSON.stringify` leaves out a field that holds a function.
    let mut entries: Vec<_> = entries.iter().filter(|(_, value)| *value != Value::Opaque).collect();
    if style == Style::Canonical {
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    }
    json.push('{');
    for (index, (key, value)) in entries.into_iter().enumerate() {
        if index > 0 {
            json.push(',');
        }
        json.push('"');
        write_escaped(json, key);
        json.push_str("\":");
        value.write_json(json, style);
    }
    json.push('}');
}

fn write_number(json: &mut String, number: f64) {
    if number.fract() == 0.0 && number.abs() < 9e18 {
        let _ = write!(json, "{}", number as i64);
    } else {
        json.push_str(&serde_json::to_string(&number).unwrap_or_default());
    }
}

fn write_text(json: &mut String, text: &Text) {
    json.push('"');
    let mut written = 0;
    for &(offset, unit) in text.lone_surrogates() {
        write_escaped(json, &text[written..offset]);
        let _ = write!(json, "\\u{unit:04x}");
        written = offset + char::REPLACEMENT_CHARACTER.len_utf8();
    }
    write_escaped(json, &text[written..]);
    json.push('"');
}

fn write_escaped(json: &mut String, text: &str) {
    if text.bytes().all(|byte| byte >= 0x20 && byte != b'"' && byte != b'\\') {
        json.push_str(text);
    } else if let Ok(quoted) = serde_json::to_string(text) {
        json.push_str(&quoted[1..quoted.len() - 1]);
    }
}
