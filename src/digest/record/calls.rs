//! The lines for calls. A run of like calls shares one.
//!
//! ```text
//! - read src/a.ts r481927365018; src/b.ts r902817364550
//! - bash npm test FAILED -> 2 failed, 40 passed r115502938471
//! ```

use crate::conventions::{Effect, ToolKind};
use crate::digest::call::{name_of, target_of};
use crate::digest::line::{Line, Topic};
use crate::digest::outcome::{CallOutcome, outcome_of};
use crate::digest::quote::ALSO_SENT;
use crate::digest::secrets::KnownSecrets;
use crate::transcript::{Day, ItemIndex, Part, RecallId, Tool, Transcript};

/// A longer run starts a new line, so that it can be given up bit by bit.
const MOST_ENTRIES_IN_A_LINE: usize = 8;
/// A process is looked for among the results of so many commands before its poll.
const MOST_RUNNING: usize = 30;

/// One call, or the same call with the same outcome several times in a row.
struct Repeated {
    text: String,
    times: usize,
    newest_id: RecallId,
    is_also_sent: bool,
}

struct CallRun {
    tool: String,
    topic: Topic,
    first_id: RecallId,
    day: Option<Day>,
    entries: Vec<Repeated>,
    /// A call with an outcome has its line to itself, or it would be hard to tell whose the outcome is.
    has_outcome: bool,
}

#[derive(Default)]
pub struct CallLines<'a> {
    pub secrets: KnownSecrets,
    run: Option<CallRun>,
    previous_call: Option<&'a Tool>,
    previous_result: Option<&'a Part>,
    /// The commands so far, each with a result of its own or of a poll for it.
    commands: Vec<(&'a Tool, &'a Part)>,
}

impl<'a> CallLines<'a> {
    /// Adds the call that `item` answers. A line that this completes goes to `lines`.
    pub fn add_result(
        &mut self,
        transcript: &'a Transcript,
        item: ItemIndex,
        is_also_sent: bool,
        lines: &mut Vec<Line>,
    ) {
        let (result, call) = (transcript.part(item), &transcript.call_of(item).tool);
        let previous = self.previous_call.replace(call).filter(|previous| previous.name == call.name);
        let (tool, id) = (name_of(call), RecallId::of(transcript, item));
        let own_outcome = transcript.own_outcome(item);
        let outcome = outcome_of(result, call, own_outcome, self.previous_result.replace(result));
        let has_outcome = outcome.failed || !outcome.text.is_empty();
        let started_by = call.polled_process().and_then(|process| self.command_running_as(&process));
        let topic = if call.polled_process().is_some() && (outcome.is_running || !has_outcome) {
            Topic::Routine
        } else {
            topic_of(started_by.unwrap_or(call), &outcome)
        };
        // The caller chose these words, so they get the most room that a call's line can have, short of a deed's.
        let topic = if own_outcome.is_some_and(|line| !line.is_empty()) { topic.max(Topic::Lookup) } else { topic };
        if call.meaning.is_shell && (started_by.is_some() || call.polled_process().is_none()) {
            self.commands.push((started_by.unwrap_or(call), result));
        }

        let mut text =
            started_by.map_or_else(|| target_of(call, previous), |it| format!("{} (continued)", target_of(it, None)));
        if outcome.failed {
            text.push_str(" FAILED");
        }
        if !outcome.text.is_empty() {
            text = format!("{text} -> {}", outcome.fence.around(&outcome.text));
        }
        let text = self.secrets.mask(text);
        let entry = Repeated { text: text.trim_start().into(), times: 1, newest_id: id, is_also_sent };

        let day = transcript.day_of(item);
        if let Some(run) = self.run.as_mut().filter(|run| run.tool == tool && run.topic == topic && run.day == day) {
            if let Some(last) = run.entries.last_mut().filter(|last| last.text == entry.text) {
                last.times += 1;
                last.newest_id = id;
                last.is_also_sent |= is_also_sent;
                return;
            }
            if !has_outcome && !run.has_outcome && topic != Topic::Deed && run.entries.len() < MOST_ENTRIES_IN_A_LINE {
                return run.entries.push(entry);
            }
        }
        self.finish(lines);
        self.run = Some(CallRun { tool, topic, first_id: id, day, entries: vec![entry], has_outcome });
    }

    /// The recent command whose result gave this as the id of its process, in its first or its last lines.
    fn command_running_as(&self, process: &str) -> Option<&'a Tool> {
        let gives_id =
            |line: &str| line.contains("ID") && line.split(|c: char| !c.is_alphanumeric()).any(|word| word == process);
        let names_it = |text: &str| text.lines().take(3).chain(text.lines().rev().take(2)).any(gives_id);
        let mut recent = self.commands.iter().rev().take(MOST_RUNNING);
        recent.find(|(_, result)| names_it(&result.text)).map(|&(command, _)| command)
    }

    /// Ends the current run.
    pub fn finish(&mut self, lines: &mut Vec<Line>) {
        let Some(run) = self.run.take() else { return };
        let mut text = format!("- {}", run.tool);
        let (mut count, mut last_id) = (0, run.first_id);
        for entry in &run.entries {
            text += if count > 0 { ";" } else { "" };
            if !entry.text.is_empty() {
                text += &format!(" {}", entry.text);
            }
            if entry.times > 1 {
                text += &format!(" ({} times)", entry.times);
            }
            text += &format!(" {}", entry.newest_id);
            if entry.is_also_sent {
                text += &format!(" ({ALSO_SENT})");
            }
            count += entry.times;
            last_id = entry.newest_id;
        }
        lines.push(Line::record(run.topic, &text, count, Some((run.first_id, last_id))).on(run.day));
    }
}

fn topic_of(call: &Tool, outcome: &CallOutcome) -> Topic {
    match (call.meaning.kind, call.meaning.script.effect) {
        (_, Effect::Acts) => Topic::Deed,
        (ToolKind::Shell, Effect::Runs) => Topic::Command,
        // A write with an outcome is one that may not have happened.
        (ToolKind::Write, _) if outcome.failed || !outcome.text.is_empty() => Topic::Command,
        (ToolKind::Write, _) => Topic::Change,
        (ToolKind::Rules | ToolKind::Question | ToolKind::Report | ToolKind::Other, _) => Topic::Lookup,
        _ => Topic::Routine,
    }
}
