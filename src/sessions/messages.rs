//! Messages without a host: a JSON array, one message to a line, or a request body.

use std::rc::Rc;

use super::field;
use super::records::Lines;
use super::session::{RecordedMessage, Session, Source};
use crate::transcript::time_in_ms;
use crate::value::Value;

/// Where the providers' bodies keep their messages.
const HISTORY_FIELDS: [&str; 3] = ["messages", "input", "contents"];
const SYSTEM_FIELDS: [&str; 4] = ["system", "instructions", "systemInstruction", "system_instruction"];

pub fn is_message(value: &Value) -> bool {
    let kind = value.str("type");
    value.get("role").as_str().is_some()
        || value.get("parts").is_array()
        || value.has("lc") && value.has("kwargs")
        || matches!(kind, "human" | "ai" | "system" | "tool") && (value.has("content") || value.has("data"))
        || matches!(kind, "reasoning" | "item_reference" | "compaction" if !value.has("timestamp"))
        || kind.ends_with("_call")
        || kind.ends_with("_output")
}

/// The field that holds a body's messages: a provider's own, or else the longest array of messages.
pub fn history_field(body: &Value) -> Option<&str> {
    if is_message(body) {
        return None;
    }
    let messages = |value: &Value| value.elements().iter().filter(|element| is_message(element)).count();
    let longest = || body.entries().iter().max_by_key(|(_, value)| messages(value)).filter(|it| messages(&it.1) > 0);
    HISTORY_FIELDS.into_iter().find(|&name| body.get(name).is_array()).or_else(|| longest().map(|(key, _)| &**key))
}

#[derive(Default)]
pub struct Messages {
    session: Session,
    /// Arrays and bodies that held messages.
    pub conversations: usize,
    others: Lines,
}

impl Messages {
    pub fn add(&mut self, value: Value, line: usize) {
        if let Some(name) = history_field(&value).map(String::from) {
            // Gemini's SDK keeps these one level down.
            let beside = |names: &[&str]| match value.first_of(names) {
                Value::Null => value.get("config").first_of(names).clone(),
                found => found.clone(),
            };
            (self.session.system, self.session.tools) = (beside(&SYSTEM_FIELDS), beside(&["tools"]));
            let model = value.get("model").as_str().map(Rc::from);
            self.add_conversation(field(value, &name), line, model);
        } else if value.elements().iter().any(is_message) {
            self.add_conversation(value, line, None);
        } else if is_message(&value) {
            self.add_message(value, line, None);
        } else {
            self.others.add(line);
        }
    }

    fn add_conversation(&mut self, messages: Value, line: usize, model: Option<Rc<str>>) {
        self.conversations += 1;
        if let Value::Array(messages) = messages {
            messages.into_iter().for_each(|message| self.add_message(message, line, model.clone()));
        }
    }

    fn add_message(&mut self, message: Value, line: usize, model: Option<Rc<str>>) {
        let time = time_in_ms(message.get("timestamp"));
        let model = model.or_else(|| message.get("model").as_str().map(Rc::from));
        let usage = super::pi::usage(message.get("usage")).reported().filter(|_| message.str("role") == "assistant");
        self.session.entries.push(RecordedMessage { message, line, time, model, usage });
    }

    pub fn finish(mut self) -> Session {
        self.session.warnings.extend(self.others.warning("not a message, skipped"));
        Session { source: Source::Messages, ..self.session }
    }
}
