//! The arguments of a call, in whatever way a model has spelt them.

use std::ops::RangeInclusive;

use crate::value::Value;

pub struct Arguments {
    /// Empty if none was given, and so is `query`.
    pub id: String,
    pub query: String,
    /// From 1.
    pub lines: Option<RangeInclusive<usize>>,
    /// From 1.
    pub page: usize,
}

impl Arguments {
    /// The error is advice for the model.
    pub fn read(arguments: &Value) -> Result<Self, &'static str> {
        let decoded = arguments.as_str().and_then(|json| Value::from_json(json).ok());
        let arguments = decoded.as_ref().unwrap_or(arguments);
        let text = |key| match arguments.get(key) {
            number @ (Value::Number(_) | Value::Raw(_)) => number.to_json(),
            other => other.as_str().unwrap_or("").trim().to_owned(),
        };
        let id = text("id");
        let page = match text("page").as_str() {
            "" => 1,
            page => from_one(page).ok_or("`page` must be a whole number from 1.")?,
        };
        let lines = match text("lines").as_str() {
            lines if lines.is_empty() || id.is_empty() => None,
            lines => {
                Some(line_range(lines).ok_or("`lines` must be a range of the id's lines from 1, as \"120-180\".")?)
            }
        };
        Ok(Self { id, query: text("query"), lines, page })
    }
}

fn from_one(number: &str) -> Option<usize> {
    number.trim().parse().ok().filter(|&number| number > 0)
}

/// Reads "120-180", "120" or "120-".
fn line_range(text: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = text.split_once(['-', '–', ':']).unwrap_or((text, text));
    let (first, last) = (from_one(first)?, if last.is_empty() { usize::MAX } else { from_one(last)? });
    (first <= last).then_some(first..=last)
}
