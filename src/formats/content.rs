//! What the formats have in common: content that is a string or a list of typed blocks.

use super::Read;
use crate::transcript::{Media, Part, PartKind, Role, Slot};
use crate::value::object;
use crate::value::{KeyList, Path, Value};

pub const KEYS: KeyList =
    KeyList { structure: &["role", "type", "content", "text", "id", "name", "data", "url", "timestamp"], data: &[] };

/// Reads the content at `path`. `block` gives `None` for a kind of block that it does not know.
pub fn parts(content: &Value, path: Path, block: &dyn Fn(&Value, &Path) -> Option<Part>) -> Read<Vec<Part>> {
    match content {
        Value::Null => Ok(Vec::new()),
        Value::String(_) => Ok(vec![Part::text(content, Slot::String(path))]),
        Value::Array(blocks) => Ok(blocks
            .iter()
            .enumerate()
            .map(|(index, value)| {
                let block_path = path.index(index);
                block(value, &block_path).unwrap_or_else(|| Part::unknown(value)).at(block_path)
            })
            .collect()),
        _ => Err(format!("its content must be a string or an array, not {}", content.describe())),
    }
}

pub fn text(block: &Value, path: &Path) -> Option<Part> {
    block.get("text").as_text().map(|_| Part::text(block.get("text"), Slot::Field(path.clone(), "text")))
}

pub fn text_block(text: &str) -> Value {
    object! { "type": "text", "text": text }
}

pub fn user_blocks(text: &str) -> Value {
    object! { "role": "user", "content": vec![text_block(text)] }
}

/// An image or a file that gives way to a text block.
pub fn attachment(media: Media, path: &Path) -> Part {
    Part::attachment(media, Slot::Swap(path.clone(), text_block))
}

/// A block whose text the model reads as it would a file's.
pub fn document(text: &Value, slot: Slot) -> Part {
    Part::text(text, slot).of_kind(PartKind::Attachment)
}

/// The first of these fields that is there.
pub fn first_of<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    value.first_of(keys)
}

/// The roles that OpenAI named and most formats took over.
pub fn role(name: &str) -> Option<Role> {
    match name {
        "system" | "developer" => Some(Role::System),
        "user" => Some(Role::User),
        "assistant" => Some(Role::Model),
        "tool" | "function" => Some(Role::Tool),
        _ => None,
    }
}

pub fn any_block(message: &Value, test: impl Fn(&Value) -> bool) -> bool {
    message.get("content").elements().iter().any(test)
}
