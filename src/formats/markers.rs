//! How cache breakpoints are spelt. `request::breakpoints` decides where they go.

use crate::models::{Family, Vendor};
use crate::transcript::MARKER_KEYS;
use crate::value::{KeyList, Patch, Path, Value, object};

pub const MOST_BREAKPOINTS: usize = 4;
pub const KEYS: KeyList = KeyList { structure: &["openrouter", "clearAt"], data: &MARKER_KEYS };
/// A tool's arguments, results and schema are the caller's own data, so a marker's name means nothing in them.
const DATA_KEYS: [&str; 8] =
    ["input", "json", "arguments", "args", "response", "parameters", "inputSchema", "input_schema"];

/// Whose spelling of a marker a request needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MarkerStyle {
    Anthropic,
    /// For one of Bedrock's ids, where it is not known which of Bedrock's APIs is in use.
    Bedrock,
    Converse,
    OpenAi,
    Azure,
    OpenRouter,
    Unknown,
}

impl MarkerStyle {
    /// The names under which the AI SDK's package for this provider looks for a marker, the winning one first.
    fn option_names(self) -> &'static [&'static str] {
        match self {
            Self::Anthropic | Self::Unknown => &["anthropic", "openrouter"],
            Self::Bedrock => &["amazonBedrock", "bedrock", "anthropic"],
            Self::Converse => &["amazonBedrock", "bedrock"],
            Self::OpenAi => &["openai"],
            Self::Azure => &["azure"],
            Self::OpenRouter => &["openrouter", "anthropic"],
        }
    }

    pub(crate) fn of(family: Family) -> Self {
        match family.vendor {
            Vendor::Anthropic if family.is_on_bedrock => Self::Bedrock,
            Vendor::Anthropic => Self::Anthropic,
            Vendor::OpenAi => Self::OpenAi,
            _ => Self::Unknown,
        }
    }
}

pub struct Marker {
    pub style: MarkerStyle,
    /// The lifetime to ask for, or `Null` for the provider's default.
    pub ttl: Value,
}

impl Marker {
    pub fn cache_control(&self) -> Value {
        self.with_ttl(object! { "type": "ephemeral" })
    }

    pub fn cache_point(&self) -> Value {
        self.with_ttl(object! { "type": "default" })
    }

    /// The field for a content block, in a format that several vendors serve. Others refuse a marker they do not know.
    pub fn for_block(&self) -> Option<(&'static str, Value)> {
        match self.style {
            MarkerStyle::OpenAi | MarkerStyle::Azure => {
                Some(("prompt_cache_breakpoint", object! { "mode": "explicit" }))
            }
            MarkerStyle::Anthropic | MarkerStyle::Bedrock | MarkerStyle::OpenRouter => {
                Some(("cache_control", self.cache_control()))
            }
            MarkerStyle::Converse => Some(("cachePoint", self.cache_point())),
            MarkerStyle::Unknown => None,
        }
    }

    fn with_ttl(&self, marker: Value) -> Value {
        if self.ttl.is_null() { marker } else { marker.with("ttl", self.ttl.clone()) }
    }
}

/// opencode 2 calls its marker `cache`, a name that counts of tokens have too.
fn is_marker(key: &str, field: &Value) -> bool {
    field.is_object() && (MARKER_KEYS.contains(&key) || (key == "cache" && field.str("type") == "ephemeral"))
}

/// If not, the value holds no marker, in whichever way they are looked for.
pub fn has_marker_key(value: &Value) -> bool {
    value.elements().iter().any(has_marker_key)
        || value.entries().iter().any(|(key, field)| is_marker(key, field) || has_marker_key(field))
}

/// The markers anywhere in a message, a system prompt or a tool definition, in order.
pub fn markers_in(value: &Value) -> Vec<&Value> {
    let mut found = Vec::new();
    for element in value.elements() {
        found.extend(markers_in(element));
    }
    for (key, field) in value.entries() {
        if is_marker(key, field) {
            found.push(field);
        } else if !DATA_KEYS.contains(&&**key) {
            found.extend(markers_in(field));
        }
    }
    found
}

/// The markers that the provider will find, which are not always those that the caller wrote: the AI SDK sends only
/// the options for the provider in use, and OpenRouter's package copies a tool message's marker to each of its results.
pub fn markers_on_wire(value: &Value, style: MarkerStyle) -> Vec<&Value> {
    let options = value.get("providerOptions");
    let own = style.option_names().iter().find_map(|name| markers_in(options.get(name)).first().copied());
    if let Some(marker) = own
        && style == MarkerStyle::OpenRouter
        && value.str("role") == "tool"
    {
        return vec![marker; value.get("content").elements().len()];
    }
    let mut found = Vec::new();
    for element in value.elements() {
        found.extend(markers_on_wire(element, style));
    }
    for (key, field) in value.entries() {
        if is_marker(key, field) {
            found.push(field);
        } else if &**key != "providerOptions" && !DATA_KEYS.contains(&&**key) {
            found.extend(markers_on_wire(field, style));
        }
    }
    found.extend(own);
    found
}

/// Anthropic refuses a marker on a system message that lasts for one turn.
pub fn is_cleared_after_turn(message: &Value) -> bool {
    let in_ai_sdk = message.get("providerOptions").get("anthropic").str("clearAt");
    [message.str("clear_at"), in_ai_sdk].contains(&"next_user_message")
}

/// Adds a block that is nothing but a marker to the content at `path`, as Bedrock's Converse API has it.
pub fn add_cache_point(message: &Value, path: Path, marker: &Marker) -> Option<Patch> {
    let content = path.follow(message);
    let point = object! { "type": "cache_point", "cachePoint": marker.cache_point() };
    if let Some(text) = content.as_text() {
        let blocks = vec![object! { "type": "text", "text": text.clone() }, point];
        return (!text.is_empty()).then(|| Patch::setting(path, blocks));
    }
    let blocks = content.elements();
    blocks.iter().any(can_carry_marker).then(|| Patch::setting(path.index(blocks.len()), point))
}

/// Sets `key` to `marker` on the last block that can carry it, in the content at `path`.
pub fn mark_last_block(
    message: &Value,
    path: Path,
    text_type: &str,
    key: &'static str,
    marker: Value,
) -> Option<Patch> {
    let content = path.follow(message);
    // A plain string has nowhere to put a marker, so it becomes a block of `text_type`.
    if let Some(text) = content.as_text()
        && !text.is_empty()
    {
        let block = object! { "type": text_type, "text": text.clone() }.with(key, marker);
        return Some(Patch::setting(path, vec![block]));
    }
    let last = content.elements().iter().rposition(can_carry_marker)?;
    Some(Patch::setting(path.index(last).key(key), marker))
}

/// Providers refuse a marker on thinking and on empty text.
fn can_carry_marker(block: &Value) -> bool {
    block.is_object() && !block.str("type").contains("thinking") && block.get("text").as_str() != Some("")
}
