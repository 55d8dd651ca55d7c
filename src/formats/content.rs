//! What the formats have in common: content that is a string or a list of typed blocks.

use crate::formats::Read;
use crate::transcript::{Media, Part, PartKind, Role, Slot};
use crate::value::{KeyList, Path, Value, object};

pub const KEYS: KeyList =
    KeyList { structure: &["role", "type", "content", "text", "id", "name", "data", "url", "timestamp"], data: &[] };

/// Reads the block at a path. It gives `None` for a kind of block that it does not know.
type BlockReader<'a> = &'a dyn Fn(&Value, &Path) -> Option<Part>;

/// Reads the content in one field of a message.
pub fn parts_in(message: &Value, key: &'static str, read_block: BlockReader) -> Read<Vec<Part>> {
    parts(message.get(key), Path::to(key), read_block)
}

/// Reads content that stands at `path` in its message.
pub fn parts(content: &Value, path: Path, read_block: BlockReader) -> Read<Vec<Part>> {
    let blocks = match content {
        Value::Null => return Ok(Vec::new()),
        Value::String(_) => return Ok(vec![Part::text(content, Slot::String(path))]),
        Value::Array(blocks) => blocks,
        _ => return Err(format!("its content must be a string or an array, not {}", content.describe())),
    };
    let mut parts = Vec::with_capacity(blocks.len());
    for (index, block) in blocks.iter().enumerate() {
        let block_path = path.index(index);
        let part = read_block(block, &block_path).unwrap_or_else(|| Part::unknown(block));
        parts.push(part.at(block_path));
    }
    Ok(parts)
}

/// Reads a text block, or gives `None` if its `text` is no string.
pub fn text(block: &Value, path: &Path) -> Option<Part> {
    match block.get("text") {
        text @ Value::String(_) => Some(Part::text(text, Slot::Field(path.clone(), "text"))),
        _ => None,
    }
}

pub fn text_block(text: &str) -> Value {
    object! { "type": "text", "text": text }
}

pub fn user_blocks(text: &str) -> Value {
    object! { "role": "user", "content": vec![text_block(text)] }
}

/// An image or a file. A text block takes its place when it is set aside.
pub fn attachment(media: Media, path: &Path) -> Part {
    Part::attachment(media, Slot::Swap(path.clone(), text_block))
}

/// A block whose text the model reads as it would a file's.
pub fn document(text: &Value, slot: Slot) -> Part {
    Part::text(text, slot).of_kind(PartKind::Attachment)
}

/// A document that holds its own text. A text block takes its place when it is set aside.
pub fn inline_document(text: &Value, path: &Path) -> Part {
    document(text, Slot::Swap(path.clone(), text_block))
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
