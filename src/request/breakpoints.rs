//! Where cache breakpoints go. This is the only place that adds one, so it alone must keep to the provider's four.

use serde::{Deserialize, Serialize};

use super::messages::Messages;
use super::provider::vendors_style;
use super::stable_end::{StableEnd, stable_end};
use crate::error::Result;
use crate::formats::markers::{MOST_BREAKPOINTS, Marker, MarkerStyle, is_cleared_after_turn, markers_on_wire};
use crate::formats::{self, Format};
use crate::models::{self, Model};
use crate::value::{Patch, Path, Value, object};

/// How far before its place a breakpoint may stand, when the message there cannot take one.
const MOST_STEPS_BACK: usize = 20;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MarkCacheOptions {
    /// By default the one in the report.
    pub format: Option<Format>,
    /// Needed for the OpenAI formats, where only some models take a breakpoint.
    pub model: Option<Model>,
    /// How many breakpoints are in use outside the messages: on the system prompt, the tools or the request.
    pub used: usize,
    /// The lifetime to ask for, where no marker in the messages shows one.
    pub ttl: Option<Ttl>,
    /// `false` marks only the anchor, for a request that has automatic caching on.
    pub end: Option<bool>,
    /// How many of the last messages are for this request only. By default the number in the report.
    pub transient: Option<usize>,
}

/// How long a cache entry lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Ttl {
    #[serde(rename = "5m")]
    FiveMinutes,
    #[serde(rename = "1h")]
    Hour,
}

impl From<Ttl> for Value {
    fn from(ttl: Ttl) -> Self {
        match ttl {
            Ttl::FiveMinutes => "5m".into(),
            Ttl::Hour => "1h".into(),
        }
    }
}

/// A patch for the message at `index`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MessagePatch {
    pub index: usize,
    pub patch: Patch,
}

/// The patches that put breakpoints at the end of the messages and at `anchor`, as far as there are any to spare.
pub fn mark_cache(messages: &[Value], anchor: Option<usize>, options: &MarkCacheOptions) -> Result<Vec<MessagePatch>> {
    let format = formats::detect(messages, options.format)?.format;
    Ok(mark_messages(&messages.iter().collect::<Vec<_>>(), format, anchor, options))
}

/// The same, for messages whose format is settled.
pub(crate) fn mark_messages(
    messages: &dyn Messages,
    format: Format,
    anchor: Option<usize>,
    options: &MarkCacheOptions,
) -> Vec<MessagePatch> {
    let Some(style) = vendors_style(&models::resolve(options.model.as_ref())) else { return Vec::new() };
    let mut breakpoints = Breakpoints::new(format, messages, style, options.used);
    breakpoints.default_ttl = options.ttl.into();
    if !breakpoints.mark_stable_end(options.transient) && options.end.unwrap_or(true) {
        breakpoints.mark_end();
    }
    if let Some(anchor) = anchor {
        breakpoints.mark_message(anchor);
    }
    breakpoints.into_patches()
}

/// The breakpoints of one request: the caller's, and ours so far.
pub struct Breakpoints<'a> {
    /// The lifetime to ask for where no marker in the messages shows one.
    pub default_ttl: Value,
    format: Format,
    style: MarkerStyle,
    messages: &'a dyn Messages,
    /// The caller's markers in each message.
    existing: Vec<Vec<&'a Value>>,
    spare: usize,
    patches: Vec<MessagePatch>,
}

impl<'a> Breakpoints<'a> {
    /// `used_elsewhere` is how many breakpoints stand outside the messages.
    pub fn new(format: Format, messages: &'a dyn Messages, style: MarkerStyle, used_elsewhere: usize) -> Self {
        let markers_at = |index| {
            if messages.may_hold_marker(index) { markers_on_wire(messages.at(index), style) } else { Vec::new() }
        };
        let existing: Vec<_> = (0..messages.count()).map(markers_at).collect();
        let used = used_elsewhere.saturating_add(existing.iter().map(Vec::len).sum());
        let spare = MOST_BREAKPOINTS.saturating_sub(used);
        Self { default_ttl: Value::Null, format, style, messages, existing, spare, patches: Vec::new() }
    }

    /// Sets one breakpoint aside for use outside the messages, and says whether there was one.
    pub fn reserve_one(&mut self) -> bool {
        let had_one = self.spare > 0;
        self.spare = self.spare.saturating_sub(1);
        had_one
    }

    pub fn mark_end(&mut self) {
        // OpenAI puts a breakpoint at the end by itself.
        if !matches!(self.style, MarkerStyle::OpenAi | MarkerStyle::Azure) && self.messages.count() > 0 {
            self.mark_message(self.messages.count() - 1);
        }
    }

    /// If the request ends with a transient, marks the end of what stands before it and says so. A provider's automatic
    /// breakpoint would land on the transient, so this one is needed even beside that.
    pub fn mark_stable_end(&mut self, transient: Option<usize>) -> bool {
        let Some(end) = stable_end(self.format, self.messages, transient) else { return false };
        match end {
            StableEnd::Nothing => {}
            StableEnd::Message(index) => self.mark_message(index),
            StableEnd::Block(index, _) if self.format == Format::BedrockConverse => {
                if let Some(patch) = formats::point_after_results(self.messages.at(index), &self.marker_at(index)) {
                    self.add(index, patch);
                }
            }
            StableEnd::Block(index, block) => self.mark_block(index, block),
        }
        true
    }

    /// For LangChain on Anthropic: the index of the result before a transient, and a marked message to send in its place.
    pub fn result_at_stable_end(&mut self, transient: Option<usize>) -> Option<(usize, Value)> {
        let StableEnd::Message(index) = stable_end(self.format, self.messages, transient)? else { return None };
        let marked = formats::marked_result(self.messages.at(index), &self.marker_at(index))?;
        self.reserve_one().then_some((index, marked))
    }

    /// Marks the end of this message, or of the nearest one before it that can take a marker.
    pub fn mark_message(&mut self, target: usize) {
        if target >= self.messages.count() {
            return;
        }
        for index in (0..=target).rev().take(MOST_STEPS_BACK) {
            let is_marked = !self.existing[index].is_empty() || self.patches.iter().any(|ours| ours.index == index);
            if is_marked {
                return;
            }
            if is_cleared_after_turn(self.messages.at(index)) {
                continue;
            }
            if let Some(patch) = self.format.mark(self.messages.at(index), &self.marker_at(index)) {
                return self.add(index, patch);
            }
        }
    }

    /// The patch for a system message with this content, which the host sends ahead of the messages.
    pub fn mark_system(&mut self, content: &Value) -> Option<Patch> {
        if !markers_on_wire(content, self.style).is_empty() {
            return None;
        }
        let patch = self.format.mark(&object! { "role": "system", "content": content.clone() }, &self.marker_at(0))?;
        self.reserve_one().then_some(patch)
    }

    /// Marks one block of a message in Anthropic's format.
    pub fn mark_block(&mut self, index: usize, block: usize) {
        let Some(content) = self.messages.at(index).get("content").elements().get(block) else {
            // The content is a plain string, which is the message's only block.
            return self.mark_message(index);
        };
        let path = Path::to("content").index(block).key("cache_control");
        let ours = MessagePatch { index, patch: Patch::setting(path, self.marker_at(index).cache_control()) };
        if !content.has("cache_control") && !self.patches.contains(&ours) {
            self.add(index, ours.patch);
        }
    }

    pub fn into_patches(self) -> Vec<MessagePatch> {
        self.patches
    }

    fn add(&mut self, index: usize, patch: Patch) {
        if self.reserve_one() {
            self.patches.push(MessagePatch { index, patch });
        }
    }

    /// A long-lived marker may not follow a short-lived one, so ours takes the lifetime of its neighbour.
    fn marker_at(&self, index: usize) -> Marker {
        let (before, after) = self.existing.split_at(index);
        let neighbour = after.iter().flatten().next().or(before.iter().flatten().last());
        Marker { style: self.style, ttl: neighbour.map_or(&self.default_ttl, |marker| marker.get("ttl")).clone() }
    }
}
