//! Reads and edits JSON as text, so that all that is not edited keeps its bytes: a 64-bit id, `1.0`, or an escape.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::patch::Segment;
use super::{Patch, PatchStep, Value};

/// A field of an object, or an element of an array. Places are byte offsets into the text that holds it.
pub struct Member {
    /// Empty in an array.
    pub key: String,
    /// Where its key starts, or else its value.
    start: usize,
    pub value: Range<usize>,
    /// The places of its own elements, if it is one of the lists that were asked for.
    pub elements: Vec<Range<usize>>,
}

impl Member {
    /// As `members`. In the same pass it finds the elements of each array whose key is one of `lists`.
    pub fn all_in(text: &str, place: Range<usize>, lists: &[&str]) -> serde_json::Result<Vec<Self>> {
        let mut source = serde_json::Deserializer::from_str(&text[place]);
        let members = source.deserialize_any(Members { text, lists })?;
        source.end().map(|()| members)
    }
}

/// The members of the object or array at `place` in `text`. It fails on anything else, and on JSON that is not valid.
pub fn members(text: &str, place: Range<usize>) -> serde_json::Result<Vec<Member>> {
    Member::all_in(text, place, &[])
}

struct Members<'a> {
    text: &'a str,
    lists: &'a [&'a str],
}

impl Members<'_> {
    /// `raw` is a slice of the text.
    fn place_of(&self, raw: &RawValue) -> Range<usize> {
        let start = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + raw.get().len()
    }

    /// The place of the first byte from `place` on that is no space and no colon.
    fn next_token(&self, place: usize) -> usize {
        self.text.len() - self.text[place..].trim_start_matches([' ', '\t', '\r', '\n', ':']).len()
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Vec<Member>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut elements: A) -> Result<Vec<Member>, A::Error> {
        let mut members = Vec::new();
        while let Some(element) = elements.next_element()? {
            let value = self.place_of(element);
            members.push(Member { key: String::new(), start: value.start, value, elements: Vec::new() });
        }
        Ok(members)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut fields: A) -> Result<Vec<Member>, A::Error> {
        let mut members = Vec::new();
        while let Some(raw_key) = fields.next_key::<&RawValue>()? {
            let key = String::from(Value::from_valid_json(raw_key.get()).as_str().unwrap_or(""));
            let Range { start, end } = self.place_of(raw_key);
            let opening = self.next_token(end);
            let (value, elements) = if self.lists.contains(&&*key) && self.text[opening..].starts_with('[') {
                let elements = Vec::from_iter(fields.next_value::<Vec<_>>()?.into_iter().map(|it| self.place_of(it)));
                let closing = self.next_token(elements.last().map_or(opening + 1, |last| last.end));
                (opening..closing + 1, elements)
            } else {
                (self.place_of(fields.next_value()?), Vec::new())
            };
            members.push(Member { key, start, value, elements });
        }
        Ok(members)
    }
}

impl Patch {
    /// The same as `apply`, for a message's JSON.
    pub(crate) fn apply_to_json(&self, json: &str) -> String {
        let mut json = json.to_owned();
        for step in self.steps() {
            let (PatchStep::Set { path, .. } | PatchStep::Insert { path, .. } | PatchStep::Remove { path }) = step;
            if let Some((place, text)) = splice(&json, 0..json.len(), path.segments(), step) {
                json.replace_range(place, &text);
            }
        }
        json
    }
}

/// Which bytes the step replaces, and with what. `path` is what is left of its path at the value in `place`.
fn splice(json: &str, place: Range<usize>, path: &[Segment], step: &PatchStep) -> Option<(Range<usize>, String)> {
    let new_value = |path: &[Segment]| match step {
        PatchStep::Set { value, .. } | PatchStep::Insert { value, .. } => nested(path, value),
        PatchStep::Remove { .. } => None,
    };
    let (segment, rest) = match (path.split_first(), json.as_bytes()[place.start]) {
        (Some(split @ (Segment::Key(_), _)), b'{') | (Some(split @ (Segment::Index(_), _)), b'[') => split,
        _ => return Some((place, new_value(path)?)),
    };
    let members = members(json, place.clone()).ok()?;
    let (found, label) = match *segment {
        Segment::Key(key) => (members.iter().position(|member| member.key == key), format!("\"{key}\":")),
        Segment::Index(index) => ((index < members.len()).then_some(index), String::new()),
    };
    let Some(index) = found else {
        let (end, comma) = members.last().map_or((place.start + 1, ""), |last| (last.value.end, ","));
        return Some((end..end, format!("{comma}{label}{}", new_value(rest)?)));
    };
    let Member { start, value, .. } = &members[index];
    match step {
        PatchStep::Insert { .. } if rest.is_empty() => Some((*start..*start, new_value(rest)? + ",")),
        // One comma goes with the member.
        PatchStep::Remove { .. } if rest.is_empty() => match (members[..index].last(), members.get(index + 1)) {
            (_, Some(next)) => Some((*start..next.start, String::new())),
            (previous, None) => Some((previous.map_or(*start, |it| it.value.end)..value.end, String::new())),
        },
        _ => splice(json, value.clone(), rest, step),
    }
}

/// The JSON of `value` inside the objects that are missing on the way to it.
fn nested(path: &[Segment], value: &Value) -> Option<String> {
    match path.split_first() {
        None => Some(value.to_json()),
        Some((Segment::Key(key), rest)) => Some(format!("{{\"{key}\":{}}}", nested(rest, value)?)),
        Some((Segment::Index(_), _)) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Path;

    #[test]
    fn a_patch_changes_only_the_bytes_that_it_names() {
        let json = r#"{ "n": 1.0, "\u0061": [ "\u00e9" , {"id": 18446744073709551616} ], "none": null, "empty": { } }"#;
        let (list, remove) = (Path::to("a"), |path| Patch::new(Vec::new(), vec![path]));
        for (patch, old, new) in [
            (Patch::setting(list.index(0), "x"), r#""\u00e9""#, r#""x""#),
            (Patch::setting(list.index(1).key("b").key("c"), true), "616}", r#"616,"b":{"c":true}}"#),
            (Patch::setting(list.index(2), true), "616}", "616},true"),
            (Patch::setting(Path::to("none").key("b"), true), "null", r#"{"b":true}"#),
            (Patch::setting(Path::to("empty").key("b"), true), "{ }", r#"{"b":true }"#),
            (Patch::inserting(list.index(1), true.into()), r#"{"id"#, r#"true,{"id"#),
            (remove(list.index(0)), r#""\u00e9" , "#, ""),
            (remove(list.index(1).key("id")), r#""id": 18446744073709551616"#, ""),
            (remove(Path::to("empty")), r#", "empty": { }"#, ""),
            (remove(Path::to("missing")), "", ""),
        ] {
            let edited = patch.apply_to_json(json);
            assert_eq!(edited, json.replacen(old, new, 1));
            assert_eq!(Value::from_valid_json(&edited), patch.apply(&Value::from_valid_json(json)));
        }
    }
}
