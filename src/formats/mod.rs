//! The message formats. Each folder is one format, and all have the same shape:
//!
//! - `mod.rs` has its keys, its clue for detection, its new messages, its cache markers and the shape of its tools.
//! - `read.rs` turns one of its messages into the neutral view, unless the reader is short enough for `mod.rs`.
//! - `rules.rs` says what its provider refuses, if it has one provider.
//!
//! The files beside the folders hold what the formats share.

mod ai_sdk;
mod anthropic;
mod bedrock_converse;
mod chat_reasoning;
mod content;
mod detect;
mod gemini;
mod items;
mod kinds;
mod langchain;
mod links;
pub mod markers;
mod openai_agents;
mod openai_chat;
mod openai_responses;
mod opencode;
mod opencode_2;
mod pi;
mod placement;
#[cfg(test)]
mod samples;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod usage_tests;
mod validate;
mod write;

pub use bedrock_converse::point_after_results;
pub use detect::{Detected, Evidence, detect, settle};
pub use langchain::marked_result;
pub use pi::is_failed_turn;
use serde::{Deserialize, Serialize};
pub use validate::{Violation, validate};
pub use write::MessageEdit;

use crate::error::{Error, ErrorCode, Result};
use crate::formats::detect::Clue;
use crate::formats::markers::Marker;
use crate::formats::validate::Check;
use crate::transcript::{Message, Role, time_in_ms};
use crate::value::{KeyList, Keys, Patch, Value, object};

/// The shape of a history's messages.
///
/// - `"pi"`: pi's and oh-my-pi's `AgentMessage`.
/// - `"ai-sdk"`: `ModelMessage`, or the prompt that middleware sees. For `UIMessage`, call `convertToModelMessages`
///   first.
/// - `"anthropic"`, `"openai-chat"`, `"openai-responses"`, `"gemini"`, `"bedrock-converse"`: the messages of those
///   APIs.
/// - `"openai-agents"`: `AgentInputItem` of `@openai/agents`.
/// - `"langchain"`: message instances, plain objects, and both serialised forms.
/// - `"opencode"`, `"opencode-2"`: opencode's `{ info, parts }`, and the messages of an opencode 2 request.
/// - `"items"`: `{ role, type, content }`, with the types `message`, `tool_call` and `tool_result`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Format {
    Pi,
    AiSdk,
    Anthropic,
    #[serde(rename = "openai-chat")]
    OpenAiChat,
    #[serde(rename = "openai-responses")]
    OpenAiResponses,
    Gemini,
    #[serde(rename = "langchain")]
    LangChain,
    Items,
    #[serde(rename = "opencode")]
    OpenCode,
    #[serde(rename = "opencode-2")]
    OpenCode2,
    #[serde(rename = "openai-agents")]
    OpenAiAgents,
    BedrockConverse,
}

/// The result of reading a message. The error says what was expected of a malformed one.
type Read<T> = std::result::Result<T, String>;

/// All that is particular to one format.
trait Dialect {
    /// The fields that it reads, beyond those of `content` and `markers`.
    /// A field that no list has never arrives from JS, so `tests.rs` checks this one against what is read.
    fn keys(&self) -> KeyList;

    /// The fields that it reads through a block reader that it shares with other formats.
    fn block_keys(&self) -> KeyList {
        KeyList::default()
    }

    /// What a message shows of being in this format.
    fn clue(&self, message: &Value) -> Option<Clue>;

    fn read(&self, message: &Value) -> Read<Message>;

    /// A user turn that holds `text`. `like` is a neighbour, for formats that have several forms.
    fn user_message(&self, text: &str, like: &Value) -> Value;

    /// A message from the program to the model.
    fn notice(&self, text: &str, like: &Value) -> Value {
        self.user_message(text, like)
    }

    /// Reports what the format's provider would refuse. By default the format is one that an SDK translates for many.
    fn check(&self, check: &mut Check) {
        check.translated_format();
    }

    /// Whether a result may come later than straight after its call.
    fn takes_late_results(&self) -> bool {
        false
    }

    /// Whether a reply holds the results of its own calls. Each reply then answers a request of its own.
    fn has_results_in_replies(&self) -> bool {
        false
    }

    /// Whether the API refuses two messages of one role in a row, so that they must be sent as one.
    fn joins_neighbours(&self) -> bool {
        false
    }

    fn most_breakpoints(&self) -> Option<usize> {
        Some(markers::MOST_BREAKPOINTS)
    }

    /// Puts a cache breakpoint at the end of the message, if it can take one.
    fn mark(&self, _message: &Value, _marker: &Marker) -> Option<Patch> {
        None
    }

    /// A tool's definition, in the shape of the format's SDK.
    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "name": name, "description": description, "parameters": schema }
    }
}

impl Format {
    pub const ALL: [Self; 12] = [
        Self::Pi,
        Self::AiSdk,
        Self::Anthropic,
        Self::OpenAiChat,
        Self::OpenAiResponses,
        Self::Gemini,
        Self::LangChain,
        Self::Items,
        Self::OpenCode,
        Self::OpenCode2,
        Self::OpenAiAgents,
        Self::BedrockConverse,
    ];

    /// The format's name in options and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pi => "pi",
            Self::AiSdk => "ai-sdk",
            Self::Anthropic => "anthropic",
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiResponses => "openai-responses",
            Self::Gemini => "gemini",
            Self::LangChain => "langchain",
            Self::Items => "items",
            Self::OpenCode => "opencode",
            Self::OpenCode2 => "opencode-2",
            Self::OpenAiAgents => "openai-agents",
            Self::BedrockConverse => "bedrock-converse",
        }
    }

    fn key_lists(self) -> [KeyList; 2] {
        [self.dialect().keys(), self.dialect().block_keys()]
    }

    fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::Pi => &pi::Pi,
            Self::AiSdk => &ai_sdk::AiSdk,
            Self::Anthropic => &anthropic::Anthropic,
            Self::OpenAiChat => &openai_chat::OpenAiChat,
            Self::OpenAiResponses => &openai_responses::OpenAiResponses,
            Self::Gemini => &gemini::Gemini,
            Self::LangChain => &langchain::LangChain,
            Self::Items => &items::Items,
            Self::OpenCode => &opencode::OpenCode,
            Self::OpenCode2 => &opencode_2::OpenCode2,
            Self::OpenAiAgents => &openai_agents::OpenAiAgents,
            Self::BedrockConverse => &bedrock_converse::BedrockConverse,
        }
    }

    pub(crate) fn read(self, message: &Value, index: usize) -> Result<Message> {
        if !message.is_object() {
            return Ok(Message::unknown(message));
        }
        let read = self.dialect().read(message).map_err(|expected| {
            let cause = format!("message {index} is malformed for {}: {expected}", self.name());
            Error::new(ErrorCode::InvalidMessage, cause).in_message(index)
        })?;
        let read = content::with_unread_body(read, message).spoken_by(message.get("name"));
        let time = read.time.or(time_in_ms(message.first_of(&["timestamp", "createdAt", "created_at"])));
        Ok(Message { time, links: links::read(self, message), ..read })
    }

    /// Whether the model wrote the message. It works on a malformed message too, since it leaves the content unread.
    pub(crate) fn is_reply(self, message: &Value) -> bool {
        let role = message.get("role").clone();
        let kind = message.get("type").clone();
        // Gemini's reader knows no message without `parts`.
        let outline = object! { "role": role, "type": kind, "info": message.get("info").clone(), "parts": Vec::new() };
        self.dialect().read(&outline).is_ok_and(|outline| outline.role == Role::Model)
    }

    /// Whether a request was sent between these two messages, which may be malformed.
    pub(crate) fn starts_reply(self, previous: &Value, message: &Value) -> bool {
        self.is_reply(message) && (self.dialect().has_results_in_replies() || !self.is_reply(previous))
    }

    pub(crate) fn joins_neighbours(self) -> bool {
        self.dialect().joins_neighbours()
    }

    pub(crate) fn mark(self, message: &Value, marker: &Marker) -> Option<Patch> {
        self.dialect().mark(message, marker)
    }

    pub(crate) fn tool(self, name: &str, description: &str, schema: Value) -> Value {
        self.dialect().tool(name, description, schema)
    }
}

/// The fields of a message that are read. They are those of every format, since the format may be yet to detect.
pub fn message_keys() -> Keys {
    let of_formats = Format::ALL.into_iter().flat_map(Format::key_lists);
    Keys::union(of_formats.chain([content::KEYS, markers::KEYS, links::KEYS, chat_reasoning::KEYS]))
        .with_rest_beyond(kinds::KINDS)
}
