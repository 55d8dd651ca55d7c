//! Marks a request that the host has already translated for Anthropic, as pi does after its hooks have pruned it.
//!
//! The host merges and drops messages on the way, so the anchor is found by its content and not by its index.

use serde::{Deserialize, Serialize};

use super::Request;
use super::breakpoints::{Breakpoints, MessagePatch};
use super::stable_end::{StableEnd, stable_end};
use crate::formats::Format;
use crate::formats::markers::{MarkerStyle, markers_in};
use crate::value::{Patch, Path, Value};

/// The kinds of block that Anthropic lets a marker stand on.
const MARKABLE_BLOCKS: [&str; 5] = ["text", "image", "document", "tool_use", "tool_result"];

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

    /// The index of the message and of the block in it.
    fn find_in(&self, messages: &[&Value]) -> Option<(usize, usize)> {
        let is_match = |key: &BlockKey| match (self.kind, key) {
            (LandmarkKind::Summary, Some((LandmarkKind::Text, text))) => text.contains(&self.key),
            _ => *key == Some((self.kind, &self.key)),
        };
        let mut matches = Vec::new();
        for (index, message) in messages.iter().enumerate() {
            let keys = keys_of_content(message.get("content"));
            matches.extend((0..keys.len()).filter(|&block| is_match(&keys[block])).map(|block| (index, block)));
        }
        matches.get(self.earlier).copied()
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

/// The patches that add a breakpoint at the anchor. If the host has placed none, the user has caching off.
pub fn mark_payload(request: &Request, options: &PayloadOptions) -> Vec<MessagePatch> {
    let originals = &request.messages.values().to_vec();
    let mut elsewhere = request.markers_beside_messages();
    if !options.on_request.is_null() {
        elsewhere.push(&options.on_request);
    }
    let in_messages = originals.iter().flat_map(markers_in);
    let Some(hosts_marker) = elsewhere.iter().copied().chain(in_messages).last() else { return Vec::new() };

    // The host marks its last message, which is of no use if that is a transient.
    let stable_end = block_at_stable_end(originals, options.transient);
    let mut patches =
        if options.moves_marker_to_end || stable_end.is_some() { removing_markers(originals) } else { Vec::new() };
    if let Some((index, _)) = stable_end.filter(|_| !options.moves_marker_to_end) {
        patches.retain(|removal| removal.index >= index);
    }
    let unmarked: Vec<Value> = patches.iter().map(|it| it.patch.apply(&originals[it.index])).collect();
    let mut messages: Vec<&Value> = originals.iter().collect();
    for (removal, message) in patches.iter().zip(&unmarked) {
        messages[removal.index] = message;
    }

    let mut breakpoints = Breakpoints::new(Format::Anthropic, &messages, MarkerStyle::Anthropic, elsewhere.len());
    breakpoints.default_ttl = hosts_marker.get("ttl").clone();
    let end = stable_end.or_else(|| last_stable_block(&messages).filter(|_| options.moves_marker_to_end));
    let anchor = options.anchor.as_ref().and_then(|landmark| landmark.find_in(&messages));
    for (index, block) in end.into_iter().chain(anchor) {
        breakpoints.mark_block(index, block);
    }
    patches.extend(breakpoints.into_patches());
    patches
}

fn removing_markers(messages: &[Value]) -> Vec<MessagePatch> {
    let mut patches = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let blocks = message.get("content").elements();
        let marked = (0..blocks.len()).filter(|&block| blocks[block].has("cache_control"));
        let paths: Vec<Path> = marked.map(|block| Path::to("content").index(block).key("cache_control")).collect();
        if !paths.is_empty() {
            patches.push(MessagePatch { index, patch: Patch::new(Vec::new(), paths) });
        }
    }
    patches
}

fn block_at_stable_end(messages: &[Value], transient: Option<usize>) -> Option<(usize, usize)> {
    // pi may add an empty system message that sets the effort. It is none of the caller's.
    let is_hosts = |message: &Value| message.get("content").is_array() && message.get("content").elements().is_empty();
    let messages: Vec<&Value> = messages[..messages.iter().rposition(|it| !is_hosts(it))? + 1].iter().collect();
    match stable_end(Format::Anthropic, &messages, transient)? {
        StableEnd::Nothing => None,
        StableEnd::Message(index) => last_stable_block(&messages[..=index]),
        StableEnd::Block(index, block) => Some((index, block)),
    }
}

/// What follows a message that the provider clears after this turn can never be read from the cache.
fn last_stable_block(messages: &[&Value]) -> Option<(usize, usize)> {
    let lasting = messages.iter().take_while(|message| message.str("clear_at") != "next_user_message").count();
    (0..lasting).rev().find_map(|index| {
        let block = match messages[index].get("content") {
            Value::String(_) => 0,
            content => content.elements().iter().rposition(|block| MARKABLE_BLOCKS.contains(&block.str("type")))?,
        };
        Some((index, block))
    })
}
