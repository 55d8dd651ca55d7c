//! A request as the bytes of its body. It goes the same way as any other, and all that is not edited keeps its bytes.

mod fields;
mod live;
#[cfg(test)]
mod tests;
mod voided;

use std::ops::Range;

pub use fields::{HISTORY_FIELDS, model_of, system_of, tools_of};

use crate::error::Result;
use crate::formats::Format;
use crate::history::{History, Output, PruneOptions};
use crate::request::{Observed, Prepared, Request};
use crate::value::{Member, Patch, Value, members};

/// A body that is cut into its messages. They are parsed only when asked for, so a warm request parses only new ones.
pub struct Body {
    json: String,
    /// Where each message stands in `json`.
    messages: Vec<Range<usize>>,
    /// All its other fields.
    pub(crate) fields: Value,
    /// Whether the messages stand in the field that the Responses API has for them.
    is_input: bool,
}

impl Body {
    /// `None` unless the text is one array, or one object with its messages in one of `history_fields`.
    pub fn read(json: String, history_fields: &[&str]) -> Option<Self> {
        let mut outer = Member::all_in(&json, 0..json.len(), history_fields).ok()?;
        if json.trim_ascii_start().starts_with('[') {
            let messages = outer.into_iter().map(|member| member.value).collect();
            return Some(Self { json, messages, fields: Value::Null, is_input: false });
        }
        let holding = |name: &&str, opening| {
            outer.iter().position(|field| field.key == *name && json[field.value.clone()].starts_with(opening))
        };
        // A first turn may be one string, which leaves nothing to prune.
        let (messages, is_input) = match history_fields.iter().find_map(|name| holding(name, '[')) {
            Some(position) => {
                let Member { key, elements, .. } = outer.remove(position);
                (elements, key == "input")
            }
            None => history_fields.iter().find_map(|name| holding(name, '"')).map(|_| (Vec::new(), false))?,
        };
        let parsed = outer.into_iter().map(|field| (field.key.into(), Value::from_valid_json(&json[field.value])));
        let fields = Value::Object(parsed.collect());
        Some(Self { json, messages, fields, is_input })
    }

    /// The text of each message.
    pub fn messages(&self) -> impl ExactSizeIterator<Item = &str> {
        self.messages.iter().map(|place| self.text(place))
    }

    pub fn message(&self, index: usize) -> Value {
        Value::from_valid_json(self.text(&self.messages[index]))
    }

    /// For a caller that remembers nothing of the body before.
    pub fn to_history(&self) -> History {
        History::new(&Vec::from_iter(self.messages().map(Value::from_valid_json)))
    }

    /// The body to send. `messages` must be this body's. What the body says of the request is added to `host`.
    pub fn prepare(
        &self,
        messages: &mut History,
        options: &PruneOptions,
        host: &Observed,
    ) -> Result<(String, Prepared)> {
        // Plain text fits most formats, and is then taken for Chat Completions.
        let is_plain_input = self.is_input
            && messages.format(None) == Ok(Format::OpenAiChat)
            && messages.format(Some(Format::OpenAiResponses)).is_ok();
        let format = options.format.or(is_plain_input.then_some(Format::OpenAiResponses));
        let mut request = Request { system: system_of(&self.fields), tools: tools_of(&self.fields), messages };
        let observed = fields::observed_in(&self.fields, host);
        let mut options = PruneOptions { format, ..options.clone() };
        let is_proxied = self.is_input && host.is_live;
        if is_proxied {
            live::add_to(&mut options, self, host);
        }
        let mut prepared = request.prepare(&options, &observed)?;
        if is_proxied {
            voided::strip_reasoning(&mut prepared, self);
        }
        Ok((self.with_messages(&prepared.outputs), prepared))
    }

    /// Parses one field of the message at `index`. A missing one is `Null`.
    fn field_of(&self, index: usize, key: &str) -> Value {
        let fields = members(&self.json, self.messages[index].clone()).unwrap_or_default();
        let field = fields.iter().find(|field| field.key == key);
        field.map_or(Value::Null, |field| Value::from_valid_json(self.text(&field.value)))
    }

    fn text(&self, place: &Range<usize>) -> &str {
        &self.json[place.clone()]
    }

    fn with_messages(&self, outputs: &[Output]) -> String {
        let (Some(first), Some(last)) = (self.messages.first(), self.messages.last()) else { return self.json.clone() };
        let mut json = self.json[..first.start].to_owned();
        for (position, output) in outputs.iter().enumerate() {
            // Even the comma before a message, and the spaces around that, stay as they were.
            json += match *output {
                _ if position == 0 => "",
                Output::Original(index) | Output::Edited { index, .. } if index > 0 => {
                    &self.json[self.messages[index - 1].end..self.messages[index].start]
                }
                _ => ",",
            };
            json += &self.json_of(output);
        }
        json + &self.json[last.end..]
    }

    fn json_of(&self, output: &Output) -> String {
        match output {
            Output::Original(index) => self.text(&self.messages[*index]).into(),
            Output::Edited { index, patch } => patch.apply_to_json(self.text(&self.messages[*index])),
            Output::New { message, .. } => message.to_json(),
            Output::Joined { joined, patch } => {
                let turns = Vec::from_iter(joined.iter().map(|turn| with_blocks_as_text(&self.json_of(turn))));
                let joined = (0..turns.len()).map(Output::Original).collect();
                patch
                    .apply_to_json(&Output::Joined { joined, patch: Patch::default() }.to_message(&turns[..]).to_json())
            }
        }
    }
}

/// A message that is parsed only as far as joining needs: its blocks and its other fields stay text.
fn with_blocks_as_text(json: &str) -> Value {
    let members_at = |place| members(json, place).unwrap_or_default().into_iter();
    let as_text = |place: Range<usize>| Value::Raw(json[place].into());
    let field = |Member { key, value, .. }| match &*key {
        "content" => (key.into(), Value::Array(members_at(value).map(|block| as_text(block.value)).collect())),
        _ => (key.into(), as_text(value)),
    };
    Value::Object(members_at(0..json.len()).map(field).collect())
}
