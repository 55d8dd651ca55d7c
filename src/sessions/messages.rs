//! Messages without a host: a JSON array, one message to a line, or a request body.

use std::rc::Rc;

use super::other_logs::{is_tool_event, mentions_a_call, mentions_a_reply};
use super::records::FaultyLines;
use super::session::{RecordedMessage, Session, Source};
use super::{opencode, take_field};
use crate::body::{HISTORY_FIELDS, model_of, system_of, tools_of};
use crate::transcript::time_in_ms;
use crate::value::Value;

fn is_message(value: &Value) -> bool {
    let kind = value.str("type");
    let has_role = value.get("role").as_str().is_some();
    let is_gemini = value.get("parts").is_array();
    let is_serialised_langchain = value.has("lc") && value.has("kwargs");
    let is_plain_langchain =
        matches!(kind, "human" | "ai" | "system" | "tool") && (value.has("content") || value.has("data"));
    let is_responses_item = match kind {
        // A host's own record can have one of these types too, but it has a timestamp.
        "reasoning" | "item_reference" | "compaction" => !value.has("timestamp"),
        _ => kind.ends_with("_call") || kind.ends_with("_output") || kind.ends_with("_call_result"),
    };
    has_role
        || is_gemini
        || is_serialised_langchain
        || is_plain_langchain
        || is_responses_item
        || opencode::is_message(value)
}

/// The field that holds a body's messages: a provider's own, or else the longest array of messages.
fn history_field(body: &Value) -> Option<&str> {
    if is_message(body) {
        return None;
    }
    if let Some(name) = HISTORY_FIELDS.into_iter().find(|&name| body.get(name).is_array()) {
        return Some(name);
    }
    let (name, longest) = body.entries().iter().max_by_key(|(_, value)| count_messages(value))?;
    if count_messages(longest) > 0 { Some(name) } else { None }
}

fn count_messages(array: &Value) -> usize {
    array.elements().iter().filter(|element| is_message(element)).count()
}

#[derive(Default)]
pub struct MessagesReader {
    session: Session,
    /// How many arrays and bodies held messages.
    pub conversations: usize,
    non_messages: FaultyLines,
    /// Records that are no messages, and still seem to hold a reply.
    unread_replies: usize,
    /// A record that is no message tells of a call to a model.
    has_unread_call: bool,
    has_tool_events: bool,
    /// The first message that the user has undone. opencode keeps it, and all after it, until the next ask.
    undone_from: Option<Rc<str>>,
}

impl MessagesReader {
    pub fn add(&mut self, value: Value, line: usize) {
        self.has_tool_events |= is_tool_event(&value);
        let undone_from = value.get("info").get("revert").get("messageID").as_str().map(Rc::from);
        let tells_of_undo = undone_from.is_some();
        self.undone_from = undone_from.or(self.undone_from.take());
        if let Some(name) = history_field(&value).map(String::from) {
            (self.session.system, self.session.tools) = (system_of(&value).clone(), tools_of(&value).clone());
            let model = model_of(&value).map(Rc::from);
            self.add_conversation(take_field(value, &name), line, model);
            self.session.history_field = Some(name);
        } else if value.elements().iter().any(is_message) {
            self.add_conversation(value, line, None);
        } else if is_message(&value) {
            self.add_message(value, line, None);
        } else if !tells_of_undo {
            self.non_messages.add(line);
            self.count_unread(&value);
        }
    }

    fn add_conversation(&mut self, messages: Value, line: usize, model: Option<Rc<str>>) {
        self.conversations += 1;
        if let Value::Array(messages) = messages {
            for message in messages {
                self.add_message(message, line, model.clone());
            }
        }
    }

    fn add_message(&mut self, message: Value, line: usize, model: Option<Rc<str>>) {
        if !is_message(&message) {
            self.count_unread(&message);
        }
        let time = time_in_ms(message.get("timestamp"));
        let model = model.or_else(|| message.get("model").as_str().map(Rc::from));
        let usage = super::pi::usage_of(&message);
        self.session.entries.push(RecordedMessage { message, line, time, model, usage, ..RecordedMessage::default() });
    }

    fn count_unread(&mut self, record: &Value) {
        self.unread_replies += usize::from(mentions_a_reply(record));
        self.has_unread_call = self.has_unread_call || mentions_a_call(record);
    }

    pub fn finish(mut self) -> Session {
        let is_first_undone = |RecordedMessage { message, .. }: &RecordedMessage| {
            let id = if message.has("info") { message.get("info") } else { message }.str("id");
            self.undone_from.as_deref() == Some(id)
        };
        if let Some(first) = self.session.entries.iter().position(is_first_undone) {
            self.session.hidden = self.session.entries.drain(first..).len();
        }
        self.non_messages.warn("not a message, skipped", &mut self.session.warnings);
        let replies = self.session.entries.iter().filter(|it| is_message(&it.message) && mentions_a_reply(&it.message));
        let has_only_calls = self.has_unread_call && !self.session.entries.iter().any(|it| is_message(&it.message));
        let is_other_log = self.has_tool_events || has_only_calls || self.unread_replies > replies.count();
        Session { source: Source::Messages, is_other_log, ..self.session }
    }
}
