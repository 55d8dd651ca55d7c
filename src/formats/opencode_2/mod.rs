//! The messages of opencode 2's requests. They have no times and no usage, and do not say who wrote a user turn. So
//! each comes with an outline of the record that it was made from, as `stored`. That is empty where there is none.

mod read;

use crate::formats::detect::Clue;
use crate::formats::markers::{Marker, MarkerStyle};
use crate::formats::{Dialect, Read, content};
use crate::transcript::Message;
use crate::value::{KeyList, Patch, Path, Value, object};

pub struct OpenCode2;

impl Dialect for OpenCode2 {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "stored",
                "time",
                "created",
                "completed",
                "model",
                "tokens",
                "total",
                "reasoning",
                "cache",
                "read",
                "write",
                "metadata",
                "instruction",
                "attachment",
                "media",
                "mediaType",
                "source",
                "filename",
                "providerExecuted",
            ],
            data: &["input", "output", "result", "providerMetadata"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        (message.get("stored").is_object() && message.has("role")).then_some(Clue::Wrapper)
    }

    fn read(&self, message: &Value) -> Read<Message> {
        read::message(message)
    }

    fn user_message(&self, text: &str, _like: &Value) -> Value {
        content::user_blocks(text).with("stored", object! {})
    }

    fn mark(&self, message: &Value, marker: &Marker) -> Option<Patch> {
        let last = message.get("content").elements().iter().rposition(can_carry_marker)?;
        let path = Path::to("content").index(last).key("cache");
        (marker.style == MarkerStyle::Anthropic).then(|| Patch::setting(path, marker.cache_control()))
    }
}

/// opencode drops a marker on reasoning, on a call and on the result of a provider's own tool.
fn can_carry_marker(part: &Value) -> bool {
    matches!(part.str("type"), "text" | "media" | "tool-result") && !part.get("providerExecuted").is_true()
}
