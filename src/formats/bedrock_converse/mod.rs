//! Amazon Bedrock's Converse API, as AWS's own SDK takes it. A block has no `type`: its one field names its kind.

mod citations;
mod mark;
mod read;
mod rules;

pub use citations::links;
pub use mark::point_after_results;

use crate::formats::content::any_block;
use crate::formats::detect::Clue;
use crate::formats::markers::Marker;
use crate::formats::validate::Check;
use crate::formats::{Dialect, Read};
use crate::transcript::Message;
use crate::value::{KeyList, Patch, Value, object};

/// The kinds of block that are enough to tell a message without calls or results.
const CONTENT_KINDS: [&str; 9] = [
    "text",
    "image",
    "document",
    "video",
    "audio",
    "reasoningContent",
    "guardContent",
    "citationsContent",
    "searchResult",
];

pub struct BedrockConverse;

impl Dialect for BedrockConverse {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "toolUse",
                "toolResult",
                "toolUseId",
                "status",
                "image",
                "document",
                "video",
                "audio",
                "format",
                "source",
                "bytes",
                "s3Location",
                "uri",
                "context",
                "title",
                "searchResult",
                "guardContent",
                "reasoningContent",
                "reasoningText",
                "redactedContent",
                "signature",
                "citationsContent",
                "location",
                "documentChar",
                "documentPage",
                "documentChunk",
                "documentIndex",
                "searchResultLocation",
                "searchResultIndex",
                "toolAddition",
                "toolRemoval",
            ],
            data: &["input", "json"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        let is_one_of = |block: &Value, kinds: &[&str]| !block.has("type") && !block.first_of(kinds).is_null();
        if any_block(message, |block| is_one_of(block, &["toolUse", "toolResult"])) {
            return Some(Clue::Structure);
        }
        let has_typed_block = any_block(message, |block| block.has("type"));
        (!has_typed_block && any_block(message, |block| is_one_of(block, &CONTENT_KINDS))).then_some(Clue::Hint)
    }

    fn read(&self, message: &Value) -> Read<Message> {
        read::message(message)
    }

    fn user_message(&self, text: &str, _: &Value) -> Value {
        object! { "role": "user", "content": vec![text_block(text)] }
    }

    fn check(&self, check: &mut Check) {
        rules::check(check);
    }

    fn joins_neighbours(&self) -> bool {
        true
    }

    fn mark(&self, message: &Value, marker: &Marker) -> Option<Patch> {
        mark::message(message, marker)
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        let spec = object! { "name": name, "description": description, "inputSchema": object! { "json": schema } };
        object! { "toolSpec": spec }
    }
}

fn text_block(text: &str) -> Value {
    object! { "text": text }
}
