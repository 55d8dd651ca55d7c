//! Gives each reply its usage. Codex logs that in an event of its own: after the reply today, and before it in older
//! versions, which wrote a reply only once its tools had run.

use std::rc::Rc;

use crate::sessions::session::{RecordedMessage, RecordedUsage, token_count};
use crate::value::Value;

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
    Usage(RecordedUsage, Rc<str>),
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

    /// `last` is the usage of one request, and `total` that of all requests so far.
    pub fn add_usage(&mut self, at: usize, last: &Value, total: &Value) {
        if !total.is_null() && *total == self.total {
            return;
        }
        // Codex counts what was read from the cache or written to it among the input.
        let cache_read = token_count(last, "cached_input_tokens");
        let cache_write = token_count(last, "cache_write_input_tokens");
        let input = (token_count(last, "input_tokens") - cache_read - cache_write).max(0.0);
        let output = token_count(last, "output_tokens");
        if let Some(usage) =
            (RecordedUsage { input, cache_read, cache_write, cache_write_hour: 0.0, output }).reported()
        {
            self.pass_over(total);
            // A fork gives its copies new times, but leaves their usage as it was.
            let id = format!("{}/{cache_read}", usage.context());
            self.events.push((at, Event::Usage(usage, id.into())));
        }
    }

    /// Notes a running total, so that no later event with the same one counts.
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

    /// The order is settled turn by turn, since a session can be resumed in a newer version.
    pub fn give_out(&self, entries: &mut [RecordedMessage]) {
        let turns = || self.events.split(|(_, event)| matches!(event, Event::Ask));
        let count = |is_first: bool| turns().filter(|turn| is_usage_first(turn) == Some(is_first)).count();
        let is_usually_first = count(true) > count(false);
        for turn in turns() {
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
        match event {
            Event::Reply => reply = Some(*at),
            Event::Usage(..) => {
                if let Some(at) = reply.take() {
                    give(event, &mut entries[at]);
                }
            }
            _ => {}
        }
    }
}

fn give_to_next_reply(turn: &[(usize, Event)], entries: &mut [RecordedMessage]) {
    let mut usage = None;
    let mut is_answered = false;
    for (at, event) in turn {
        match event {
            Event::Usage(..) => usage = Some(event),
            Event::Reply => match usage.take() {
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

fn give(event: &Event, reply: &mut RecordedMessage) {
    if let Event::Usage(usage, id) = event {
        (reply.usage, reply.reply_id) = (Some(*usage), Some(id.clone()));
    }
}
