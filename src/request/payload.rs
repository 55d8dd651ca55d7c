//! Marks a request that the host has already translated for Anthropic, as pi does after its hooks have pruned it.
//!
//! The host merges and drops messages on the way, so the anchor is found by its content and not by its index.

use serde::{Deserialize, Serialize};

use super::breakpoints::Marking;
use super::messages::{Place, Sent};
use super::stable_end::{StableEnd, stable_end};
use super::{MarkerOptions, Request, Ttl};
use crate::formats::Format;
use crate::formats::markers::{MarkerStyle, markers_in};
use crate::history::Output;
use crate::value::{Patch, Path, Value};

/// What a block can be known by, in pi's messages and in the payload alike.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Landmark {
    kind: LandmarkKind,
    /// The block's text, or the id of its call.
    key: String,
    /// How many blocks just like it come before it.
    earlier: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
enum LandmarkKind {
    Text,
    /// The host wraps a summary in words of its own, so the block only contains this text.
    Summary,
    Call,
    Result,
}

type BlockKey<'a> = Option<(LandmarkKind, &'a str)>;

impl Landmark {
    /// The landmark at the end of these pi messages, if their last block is one that can be found again.
    pub fn at_end_of(messages: &[Value]) -> Option<Self> {
        let conversation = || messages.iter().filter(|message| message.str("role") != "system");
        let last = conversation().next_back()?;
        if let Some(summary) = last.get("summary").as_str().filter(|summary| !summary.is_empty()) {
            return Some(Self { kind: LandmarkKind::Summary, key: summary.into(), earlier: 0 });
        }
        let (kind, key) = keys_of_pi_message(last).pop()??;
        let alike = conversation().flat_map(keys_of_pi_message).filter(|other| *other == Some((kind, key))).count();
        Some(Self { kind, key: key.into(), earlier: alike - 1 })
    }

    fn find_in(&self, messages: &[Value]) -> Option<Place> {
        let is_match = |key: &BlockKey| match (self.kind, key) {
            (LandmarkKind::Summary, Some((LandmarkKind::Text, text))) => text.contains(&self.key),
            _ => *key == Some((self.kind, &self.key)),
        };
        let mut matches = Vec::new();
        for (index, message) in messages.iter().enumerate() {
            let keys = keys_of_content(message.get("content"));
            matches.extend((0..keys.len()).filter(|&block| is_match(&keys[block])).map(|block| (index, block)));
        }
        let &(message, block) = matches.get(self.earlier)?;
        // A plain string is no block yet.
        Some(Place { message, block: messages[message].get("content").is_array().then_some(block) })
    }
}

fn keys_of_pi_message(message: &Value) -> Vec<BlockKey<'_>> {
    match message.str("role") {
        "toolResult" => vec![Some((LandmarkKind::Result, message.str("toolCallId")))],
        _ => keys_of_content(message.get("content")),
    }
}

fn keys_of_content(content: &Value) -> Vec<BlockKey<'_>> {
    if let Some(text) = content.as_str() {
        return vec![Some((LandmarkKind::Text, text))];
    }
    content.elements().iter().map(key_of_block).collect()
}

fn key_of_block(block: &Value) -> BlockKey<'_> {
    match block.str("type") {
        "text" => Some((LandmarkKind::Text, block.str("text"))),
        "toolCall" | "tool_use" => Some((LandmarkKind::Call, block.str("id"))),
        "tool_result" => Some((LandmarkKind::Result, block.str("tool_use_id"))),
        _ => None,
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct PayloadOptions {
    pub anchor: Option<Landmark>,
    /// The marker on the request itself.
    pub on_request: Value,
    /// For oh-my-pi, which leaves its marker on the first message once any extension has a context hook.
    pub moves_marker_to_end: bool,
    /// How many of the last messages are for this request only.
    pub transient: Option<usize>,
}

/// The messages with a breakpoint at the anchor. If the host has placed none, the user has caching off.
pub fn mark_payload(request: &Request, options: &PayloadOptions) -> Vec<Output> {
    let PayloadOptions { anchor, on_request, moves_marker_to_end, transient } = options.clone();
    let (history, format) = (&*request.messages, Format::Anthropic);
    let messages = history.values().to_vec();
    let mut outputs = Vec::from_iter((0..messages.len()).map(Output::Original));
    let in_content = [request.tools, request.system].into_iter().chain(&messages).flat_map(markers_in);
    let Some(hosts_marker) = in_content.last().or(on_request.is_object().then_some(&on_request)) else {
        return outputs;
    };
    let ttl = (hosts_marker.str("ttl") == "1h").then_some(Ttl::Hour);

    // pi may add an empty system message that sets the effort. It is none of the caller's.
    let is_empty = |message: &&Value| *message.get("content") == Value::Array(Vec::new());
    let count = messages.len() - messages.iter().rev().take_while(is_empty).count();

    // The host marks its last message, which is of no use if that is a transient.
    let first_misplaced = match stable_end(format, &Sent::new(&outputs[..count], history), transient) {
        _ if moves_marker_to_end => 0,
        StableEnd::At(place) => place.message,
        StableEnd::Whole | StableEnd::Nothing => count,
    };
    for index in (first_misplaced..count).filter(|&index| history.holds_marker(index)) {
        outputs[index].amend(removing_markers(&messages[index]));
    }

    let options = &MarkerOptions { ttl, on_request, is_end_marked: !moves_marker_to_end, ..Default::default() };
    let anchor = anchor.and_then(|landmark| landmark.find_in(&messages));
    let Request { tools, system, .. } = *request;
    Marking { format, style: MarkerStyle::Anthropic, tools, system, anchor, transient, options }
        .apply(&mut outputs[..count], history);
    outputs
}

fn removing_markers(message: &Value) -> Patch {
    let blocks = message.get("content").elements();
    let marked = (0..blocks.len()).filter(|&block| blocks[block].has("cache_control"));
    Patch::new(Vec::new(), marked.map(|block| Path::to("content").index(block).key("cache_control")).collect())
}
