//! opencode's `{ info, parts }`. One reply is one request, and holds the results of its own calls.

mod read;

pub use read::usage;
use xxhash_rust::xxh3::xxh3_64;

use crate::formats::detect::Clue;
use crate::formats::markers::{Marker, MarkerStyle};
use crate::formats::{Dialect, Read, content};
use crate::transcript::Message;
use crate::value::{KeyList, Patch, Path, Value, object};

pub struct OpenCode;

impl Dialect for OpenCode {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "info",
                "sessionID",
                "agent",
                "model",
                "providerID",
                "modelID",
                "summary",
                "error",
                "time",
                "created",
                "end",
                "tokens",
                "total",
                "reasoning",
                "cache",
                "read",
                "write",
                "parts",
                "ignored",
                "synthetic",
                "mime",
                "filename",
                "tool",
                "callID",
                "state",
                "status",
                "attachments",
                "metadata",
                "interrupted",
                "loaded",
                "providerExecuted",
                "anthropic",
                "bedrock",
                "amazonBedrock",
                "openai",
                "azure",
                "signature",
                "redactedData",
                "redactedContent",
                "reasoningEncryptedContent",
                "itemId",
            ],
            data: &["input", "output"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        (message.get("info").has("role") && message.get("parts").is_array()).then_some(Clue::Wrapper)
    }

    fn read(&self, message: &Value) -> Read<Message> {
        read::message(message)
    }

    /// opencode itself needs only the role and the text. Other plugins look for the rest on any user message.
    fn user_message(&self, text: &str, like: &Value) -> Value {
        let id = format!("msg_secateur{:016x}", xxh3_64(text.as_bytes()));
        let mut info = object! { "id": id.as_str(), "role": "user" };
        for key in ["sessionID", "agent", "model", "time"] {
            if like.get("info").has(key) {
                info = info.with(key, like.get("info").get(key).clone());
            }
        }
        object! { "info": info, "parts": vec![content::text_block(text)] }
    }

    fn has_results_in_replies(&self) -> bool {
        true
    }

    /// Only a reply's text can take a marker. opencode passes on no options of a user's part, and copies those of a
    /// tool's part to both the call and the result, which would use up two markers.
    fn mark(&self, message: &Value, marker: &Marker) -> Option<Patch> {
        if marker.style != MarkerStyle::Anthropic || !read::is_sent_reply(message) {
            return None;
        }
        let has_words = |part: &Value| part.str("type") == "text" && !part.str("text").trim().is_empty();
        let last = message.get("parts").elements().iter().rposition(has_words)?;
        let options = Path::to("parts").index(last).key("metadata").key("anthropic");
        Some(Patch::setting(options.key("cacheControl"), marker.cache_control()))
    }
}
