//! Gives each reply its usage. Codex logs that in an event of its own: after the reply today, and before it in older
//! versions, which wrote a reply only once its tools had run.

use crate::sessions::session::{RecordedMessage, RecordedUsage, token_count};
use crate::value::Value;

/// Where two requests log their usage beside one reply, one with less than this share of the other's was on the side.
const SIDE_SHARE: f64 = 0.5;

/// What a file logs, in the order in which it does. Each has the number of entries that came before it.
#[derive(Default)]
pub struct UsageLog {
    events: Vec<(usize, Event)>,
    /// The last running total. It reveals a usage event that is repeated because the rate limits changed.
    total: Value,
}

enum Event {
    /// The user asks something, which begins a turn.
    Ask,
    /// Older versions log their settings before each request.
    Settings,
    Reply,
    Usage(RecordedUsage),
}

impl UsageLog {
    pub fn add_ask(&mut self, at: usize) {
        self.events.push((at, Event::Ask));
    }

    pub fn add_settings(&mut self, at: usize) {
        self.events.push((at, Event::Settings));
    }

    pub fn add_reply(&mut self, at: usize) {
        self.events.push((at, Event::Reply));
    }

    /// `last` is the usage of one request, and `total` that of all requests so far. Says whether it is a new request's.
    pub fn add_usage(&mut self, at: usize, last: &Value, total: &Value) -> bool {
        if !total.is_null() && *total == self.total {
            return false;
        }
        // Codex counts what was read from the cache or written to it among the input.
        let cache_read = token_count(last, "cached_input_tokens");
        let cache_write = token_count(last, "cache_write_input_tokens");
        let input = (token_count(last, "input_tokens") - cache_read - cache_write).max(0.0);
        let output = token_count(last, "output_tokens");
        let usage = RecordedUsage { input, cache_read, cache_write, cache_write_hour: 0.0, output };
        let Some(usage) = usage.reported() else { return false };
        self.pass_over(total);
        self.events.push((at, Event::Usage(usage)));
        true
    }

    /// Records a running total, so that no later event with the same one counts.
    pub fn pass_over(&mut self, total: &Value) {
        if !total.is_null() {
            self.total = total.clone();
        }
    }

    /// Forgets the turn that begins with this entry, and those after it.
    pub fn rewind(&mut self, ask: usize) {
        if let Some(start) = self.events.iter().rposition(|(at, event)| *at == ask && matches!(event, Event::Ask)) {
            self.events.truncate(start);
        }
    }

    /// The order is settled turn by turn, since a session can be resumed in a newer version. A turn that does
    /// not show it follows the rest of the file.
    pub fn give_out(&self, entries: &mut [RecordedMessage]) {
        let stretches = || self.events.split(|(_, event)| matches!(event, Event::Ask | Event::Settings));
        let count = |is_first: bool| stretches().filter(|events| is_usage_first(events) == Some(is_first)).count();
        let is_usually_first = count(true) > count(false);
        for turn in self.events.split(|(_, event)| matches!(event, Event::Ask)) {
            if is_usage_first(turn).unwrap_or(is_usually_first) {
                give_to_next_reply(turn, entries);
            } else {
                give_to_last_reply(turn, entries);
            }
        }
    }
}

/// `None` if the turn does not show the order. One that begins and ends with usage had a request with no reply.
fn is_usage_first(turn: &[(usize, Event)]) -> Option<bool> {
    let mut are_usage = turn.iter().filter_map(|(_, event)| match event {
        Event::Usage(..) => Some(true),
        Event::Reply => Some(false),
        _ => None,
    });
    let (first, last) = (are_usage.next()?, are_usage.next_back()?);
    (first != last).then_some(first)
}

fn give_to_last_reply(turn: &[(usize, Event)], entries: &mut [RecordedMessage]) {
    let mut reply = None;
    for (at, event) in turn {
        match (event, reply) {
            (Event::Reply, _) => reply = Some(*at),
            (Event::Usage(usage), Some(reply)) => {
                let nearer = entries[reply].usage;
                give(nearer.map_or(*usage, |nearer| own_usage(nearer, *usage)), &mut entries[reply]);
            }
            _ => {}
        }
    }
}

fn give_to_next_reply(turn: &[(usize, Event)], entries: &mut [RecordedMessage]) {
    let mut waiting = None;
    let mut is_answered = false;
    for (at, event) in turn {
        match event {
            Event::Usage(usage) => waiting = Some(waiting.map_or(*usage, |further| own_usage(*usage, further))),
            Event::Reply => match waiting.take() {
                Some(usage) => {
                    give(usage, &mut entries[*at]);
                    is_answered = true;
                }
                // These versions wrote each of a reply's calls with its result, so one reply looks like several.
                None => entries[*at].had_no_request = is_answered,
            },
            _ => is_answered = false,
        }
    }
}

/// Of two usages beside one reply, the nearer is its own, unless that is a small request's on the side.
fn own_usage(nearer: RecordedUsage, further: RecordedUsage) -> RecordedUsage {
    if nearer.context() < further.context() * SIDE_SHARE { further } else { nearer }
}

fn give(usage: RecordedUsage, reply: &mut RecordedMessage) {
    reply.usage = Some(usage);
    // A fork gives its copies new times, but leaves their usage as it was.
    reply.reply_id = Some(format!("{}/{}", usage.context() as u32, usage.cache_read as u32).into());
}
