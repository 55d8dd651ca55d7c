//! What the formats have in common: content that is a string or a list of typed blocks.

use crate::formats::Read;
use crate::transcript::{Media, Message, Part, PartKind, Role, Slot, whole_size};
use crate::value::{KeyList, Path, Value, object};

pub const KEYS: KeyList = KeyList {
    structure: &[
        "role",
        "type",
        "content",
        "text",
        "id",
        "name",
        "data",
        "url",
        "timestamp",
        "createdAt",
        "created_at",
        "transcript",
    ],
    data: &[],
};

/// A message with no content that weighs more than this has its words in some other field.
const MOST_EMPTY_TOKENS: usize = 100;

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
        let part = match read_block(block, &block_path) {
            Some(part) if part.kind == PartKind::Attachment => part.with_transcript(block.get("transcript")),
            Some(part) => part,
            None => speech(block).unwrap_or_else(|| Part::unknown(block)),
        };
        parts.push(part.at(block_path));
    }
    Ok(parts)
}

/// A spoken turn of which only the words are at hand.
pub fn speech(audio: &Value) -> Option<Part> {
    let words = Part::text(audio.get("transcript").as_str().map(|_| audio.get("transcript"))?, Slot::Fixed);
    let rest = whole_size(audio) - words.text_size;
    Some(words.heavier_by(rest).once_unknown(audio))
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

/// What a computer tool gives. The provider takes nothing but an image there, so it goes only with its step.
pub fn screenshot(url: &Value, file_id: &str) -> Part {
    let media = if url.is_null() { Media::reference(file_id, true) } else { Media::new(url, "", true) };
    Part::attachment(media, Slot::Fixed)
}

/// A block that we know, and only weigh.
pub fn carried(block: &Value) -> Part {
    Part::carried(whole_size(block))
}

/// Whether this is what a tool search found, in Anthropic's shape or in OpenAI's.
pub fn lists_tools(found: &Value) -> bool {
    let is_definition = |tool: &Value| tool.has("type") && !tool.first_of(&["name", "server_label"]).is_null();
    found.elements().iter().any(|block| block.str("type") == "tool_reference")
        || (found.entries().len() == 1 && found.get("tools").elements().iter().any(is_definition))
}

/// A turn whose words stand in a field that its format does not have is unknown, and not empty.
pub fn with_unread_body(read: Message, message: &Value) -> Message {
    let is_empty = matches!(&read.parts[..], [part] if part.kind == PartKind::Filler && part.path.is_none());
    if !is_empty || !matches!(read.role, Role::User | Role::Model) || !message.has("role") || message.has("content") {
        return read;
    }
    let body = Part::unknown(message);
    if body.size.tokens > MOST_EMPTY_TOKENS { Message { parts: vec![body], ..read } } else { read }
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
