//! Plain `{ role, type, content }` items. Calls and results have no ids, so they pair by position.

use crate::formats::detect::Clue;
use crate::formats::{Dialect, Read, content};
use crate::transcript::{Message, Part, Role, Signature, Slot, Tool};
use crate::value::{KeyList, Path, Value, object};

pub struct Items;

impl Dialect for Items {
    fn keys(&self) -> KeyList {
        KeyList { structure: &["call_id"], data: &[] }
    }

    fn clue(&self, item: &Value) -> Option<Clue> {
        match item.str("type") {
            "tool_call" | "tool_result" => Some(Clue::Structure),
            _ => None,
        }
    }

    fn read(&self, item: &Value) -> Read<Message> {
        let content = item.get("content");
        if !content.is_null() && content.as_text().is_none() {
            return Err(format!("its content must be a string, not {}", content.describe()));
        }
        let text = || Part::text(content, Slot::String(Path::to("content")));
        let tool = || Tool::new(item.get("call_id"), item.get("name"));
        let (role, part) = match (item.str("type"), content::role(item.str("role"))) {
            ("tool_call", _) => (Role::Model, Part::call(tool(), content)),
            ("tool_result", _) | (_, Some(Role::Tool)) => (Role::Tool, Part::result(tool(), vec![text()])),
            ("reasoning", _) => (Role::Model, Part::reasoning(content, &Value::Null, Signature::None)),
            ("" | "message", Some(role)) => (role, text()),
            _ => return Ok(Message::unknown(item)),
        };
        Ok(Message::new(role, vec![part]))
    }

    fn user_message(&self, text: &str, _: &Value) -> Value {
        object! { "role": "user", "type": "message", "content": text }
    }

    fn notice(&self, text: &str, _: &Value) -> Value {
        object! { "role": "developer", "type": "message", "content": text }
    }
}
