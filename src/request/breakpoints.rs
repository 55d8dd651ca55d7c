//! Where cache breakpoints go. This is the only place that adds one, so it alone must keep to the provider's four.

use super::MarkerOptions;
use super::messages::{Place, Sent};
use super::stable_end::{StableEnd, stable_end};
use crate::formats::markers::{MOST_BREAKPOINTS, Marker, MarkerStyle, is_cleared_after_turn, markers_on_wire};
use crate::formats::{self, Format};
use crate::history::{History, Output};
use crate::value::{Patch, Path, Value, object};

/// How far before its place a breakpoint may stand, when the message there cannot take one.
const MOST_STEPS_BACK: usize = 20;

/// What marking needs to know of a request, beside its messages.
pub struct Marking<'a> {
    pub format: Format,
    pub style: MarkerStyle,
    pub tools: &'a Value,
    pub system: &'a Value,
    pub anchor: Option<Place>,
    /// How many of the last messages are for this request only.
    pub transient: Option<usize>,
    pub options: &'a MarkerOptions,
}

/// The markers that the host must place itself, since they stand outside the messages.
#[derive(Default)]
pub struct OuterMarkers {
    pub request_marker: Option<Value>,
    pub system_patch: Option<Patch>,
}

impl Marking<'_> {
    /// Puts breakpoints at the end, at the anchor and on the system prompt, in that order while there are any to spare.
    /// The caller's own markers stay, and count towards the four.
    pub fn apply(&self, outputs: &mut [Output], history: &History) -> OuterMarkers {
        let sent = Sent::new(outputs, history);
        let mut breakpoints = Breakpoints::new(self, &sent);
        breakpoints.mark_end();
        if let Some(anchor) = self.anchor {
            breakpoints.mark(anchor);
        }
        if self.options.marks_system {
            breakpoints.mark_system();
        }
        let Breakpoints { patches, marked_result, outer, .. } = breakpoints;
        for (index, patch) in patches {
            outputs[index].amend(patch);
        }
        if let Some((index, message)) = marked_result {
            let like = history.values().iter().position(|message| message.str("type") == "human");
            outputs[index] = Output::New { message, like };
        }
        outer
    }
}

/// The breakpoints of one request: the caller's, and ours so far.
struct Breakpoints<'a> {
    marking: &'a Marking<'a>,
    messages: &'a Sent<'a>,
    /// The caller's markers on the tools and the system prompt.
    in_prompt: Vec<&'a Value>,
    /// The caller's markers in each message.
    in_messages: Vec<Vec<&'a Value>>,
    spare: usize,
    patches: Vec<(usize, Patch)>,
    /// For LangChain on Anthropic: a message that has our marker, to send in place of the result at this index.
    marked_result: Option<(usize, Value)>,
    outer: OuterMarkers,
}

impl<'a> Breakpoints<'a> {
    fn new(marking: &'a Marking, messages: &'a Sent<'a>) -> Self {
        let Marking { style, tools, system, options, .. } = *marking;
        let markers_at = |index| {
            if messages.may_hold_marker(index) { markers_on_wire(messages.at(index), style) } else { Vec::new() }
        };
        let in_prompt = [markers_on_wire(tools, style), markers_on_wire(system, style)].concat();
        let in_messages: Vec<_> = (0..messages.count()).map(markers_at).collect();
        let used = in_prompt.len() + in_messages.iter().flatten().count() + usize::from(!options.on_request.is_null());
        let spare = MOST_BREAKPOINTS.saturating_sub(used).saturating_sub(options.added_later);
        let (patches, outer) = (Vec::new(), OuterMarkers::default());
        Self { marking, messages, in_prompt, in_messages, spare, patches, marked_result: None, outer }
    }

    /// Marks the end of what the next request will repeat. Whoever else marks the end would mark a transient there,
    /// so a breakpoint before one is needed even beside theirs.
    fn mark_end(&mut self) {
        let Marking { format, style, transient, options, .. } = *self.marking;
        let mut end = stable_end(format, self.messages, transient);
        if options.ends_on_request {
            if let StableEnd::At(Place { message, block: None }) = end
                && let Some(marked) = formats::marked_result(self.messages.at(message), &self.marker_at(message))
                && self.take_one()
            {
                self.marked_result = Some((message, marked));
                return;
            }
            // The last text may be the user's own words. A marker far before them would be the worse guess.
            if transient.is_none() {
                end = StableEnd::Whole;
            }
        }
        let count = self.messages.count();
        let is_automatic = matches!(style, MarkerStyle::OpenAi | MarkerStyle::Azure);
        match end {
            StableEnd::At(place) => self.mark(place),
            StableEnd::Nothing => {}
            StableEnd::Whole if is_automatic || options.is_end_marked || !options.on_request.is_null() => {}
            StableEnd::Whole if options.ends_on_request => {
                self.outer.request_marker = self.take_one().then(|| self.marker_at(count).cache_control());
            }
            StableEnd::Whole => self.mark(Place::after(count.saturating_sub(1))),
        }
    }

    fn mark(&mut self, Place { message, block }: Place) {
        if message >= self.messages.count() {
            return;
        }
        let patch = match block {
            Some(block) => self.patch_for_block(message, block).map(|patch| (message, patch)),
            None => self.patch_at_or_before(message),
        };
        if let Some(patch) = patch
            && !self.patches.contains(&patch)
            && self.take_one()
        {
            self.patches.push(patch);
        }
    }

    /// For the nearest message that can take a marker, unless one that has a marker is nearer.
    fn patch_at_or_before(&self, target: usize) -> Option<(usize, Patch)> {
        let is_unmarked =
            |&index: &usize| self.in_messages[index].is_empty() && self.patches.iter().all(|ours| ours.0 != index);
        let nearby = (0..=target).rev().take(MOST_STEPS_BACK).take_while(is_unmarked);
        nearby
            .filter(|&index| !is_cleared_after_turn(self.messages.at(index)))
            .find_map(|index| Some((index, self.marking.format.mark(self.messages.at(index), &self.marker_at(index))?)))
    }

    /// Only Bedrock's format and Anthropic's have places inside a message.
    fn patch_for_block(&self, index: usize, block: usize) -> Option<Patch> {
        let (message, marker) = (self.messages.at(index), self.marker_at(index));
        if self.marking.format == Format::BedrockConverse {
            return formats::point_after_results(message, &marker);
        }
        let path = Path::to("content").index(block).key("cache_control");
        path.follow(message).is_null().then(|| Patch::setting(path, marker.cache_control()))
    }

    /// The host sends the system prompt as a message of its own, ahead of the others.
    fn mark_system(&mut self) {
        let Marking { format, style, system, .. } = *self.marking;
        if markers_on_wire(system, style).is_empty() {
            let patch = format.mark(&object! { "role": "system", "content": system.clone() }, &self.marker_at(0));
            self.outer.system_patch = patch.filter(|_| self.take_one());
        }
    }

    /// Uses up one breakpoint, and says whether there was one.
    fn take_one(&mut self) -> bool {
        self.spare.checked_sub(1).map(|left| self.spare = left).is_some()
    }

    /// A long-lived marker may not follow a short-lived one, so ours takes the lifetime of its neighbour.
    fn marker_at(&self, index: usize) -> Marker {
        let Marking { style, options, .. } = *self.marking;
        let (before, after) = self.in_messages.split_at(index);
        let on_request = Some(&options.on_request).filter(|marker| !marker.is_null());
        // A marker that is added later may come to stand between the prompt's and ours.
        let in_prompt = self.in_prompt.last().filter(|_| options.added_later == 0);
        let next = after.iter().flatten().copied().chain(on_request).next();
        let neighbour = next.or(before.iter().flatten().last().or(in_prompt).copied());
        Marker { style, ttl: neighbour.map_or(options.ttl.into(), |marker| marker.get("ttl").clone()) }
    }
}
