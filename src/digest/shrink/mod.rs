//! Brings a chapter's lines within an allowance. Detail goes before topics do, and whatever goes leaves an id.
//!
//! First each topic is held to its own allowance. That is a matter of price, and takes none of the user's words that
//! are not said again. Then the whole is held to the total, which is a matter of limits.

mod allowance;
mod exchanges;
mod gaps;
mod governing;

pub use allowance::{Allowance, TALK, Totals};
use exchanges::{Likeness, Spared};
use gaps::Fate;

use super::line::{Line, Topic};
use super::notes::note_line;
use super::quote::QuoteKind;
use crate::text::is_clock_time;

/// What stays at the start and the end of a quote, in tokens, as it is abridged further and further.
const USED_REPORT: (usize, usize) = (600, 400);
const SHORTENED: (usize, usize) = (260, 140);
const BRIEF: (usize, usize) = (90, 60);
const GIST: (usize, usize) = (30, 30);
/// A text of the user's that is longer than this is most likely pasted, unless it is the task.
const PASTE_TOKENS: usize = 4000;
const FEWEST_LOG_LINES: usize = 20;
/// A text of the user's that is shorter than this may only answer the question before it.
const TERSE_TOKENS: usize = 30;
/// One that is no longer than this, its tags included, is a word or two and can only be an answer.
const BARE_TOKENS: usize = 9;
/// What stays of a note until it goes whole, and about what its tags take.
const SHORTEST_NOTE_TOKENS: usize = 300;
const NOTE_FRAME_TOKENS: usize = 30;

const CALLS: [Topic; 4] = [Topic::Routine, Topic::Change, Topic::Command, Topic::Lookup];
/// All that goes when an exchange does, once the calls above have gone.
const EXCHANGES: [Topic; 5] = [Topic::User, Topic::Notice, Topic::Deed, Topic::Narration, Topic::Answer];

pub fn shrink(lines: Vec<Line>, allowance: &Allowance) -> Vec<Line> {
    let mut shrinker = Shrinker { totals: Totals::of(&lines), fates: vec![Fate::Stays; lines.len()], lines };
    shrinker.hold_topics(allowance);
    shrinker.hold_total(allowance.total);
    gaps::with_gaps(shrinker.lines, &shrinker.fates, allowance.total)
}

/// How far a step of shrinking goes: until these topics together take no more than this many tokens.
#[derive(Clone, Copy)]
struct Goal<'a> {
    topics: &'a [Topic],
    tokens: usize,
}

struct Shrinker {
    lines: Vec<Line>,
    fates: Vec<Fate>,
    /// Of the lines that stay.
    totals: Totals,
}

impl Shrinker {
    fn hold_topics(&mut self, allowance: &Allowance) {
        self.retire_old_copies();
        self.retire_old_plans();
        self.collapse_idle_exchanges();
        // What the caller pinned gives way only to the total.
        let pinned: usize = self.lines.iter().filter(|line| governing::is_pinned(line)).map(|line| line.tokens).sum();
        let tokens = allowance.governing.saturating_add(pinned);
        self.name_instead_of_quoting(Goal { topics: &[Topic::Governing], tokens });
        let for_calls = [allowance.routine, allowance.routine, allowance.commands, allowance.actions];
        for (topic, tokens) in CALLS.into_iter().zip(for_calls) {
            self.drop_calls(topic, Goal { topics: &[topic], tokens });
        }
        // A tool that we take for a deed may only look, and the user may ask for it every day.
        self.drop_repeats(
            Likeness::Exact,
            Spared::News,
            Goal { topics: &[Topic::Deed], tokens: allowance.actions / 4 },
        );
        self.thin_calls(Topic::Deed, Goal { topics: &[Topic::Deed], tokens: allowance.actions });
        self.abridge_reports();
        self.shrink_talk(Goal { topics: &TALK, tokens: allowance.talk });
        self.shrink_notes(Goal { topics: &[Topic::Note], tokens: allowance.notes });
        self.abridge_pastes(allowance.abridges_pastes);
    }

    /// Once the model has answered the user, it has said what a long report came to.
    fn abridge_reports(&mut self) {
        let is_answer = |line: &Line| {
            line.topic != Topic::Narration
                && matches!(line.kind(), Some(QuoteKind::Assistant | QuoteKind::Proposal | QuoteKind::Plan))
        };
        let last_answer = self.lines.iter().rposition(is_answer).unwrap_or(0);
        for index in self.indexes_of(&[Topic::Answer]) {
            if index < last_answer && self.lines[index].kind() == Some(QuoteKind::Report) {
                self.edit(index, |line| line.abridge(USED_REPORT.0, USED_REPORT.1));
            }
        }
    }

    /// A pasted log has been looked into by the time that it is folded. With `all`, so has any other paste.
    fn abridge_pastes(&mut self, all: bool) {
        let first = self.first_message();
        for index in self.indexes_of(&[Topic::User]) {
            let line = &self.lines[index];
            let is_paste = line.tokens > PASTE_TOKENS && Some(index) != first && line.kind() == Some(QuoteKind::User);
            if is_paste && (all || line.as_quote().is_some_and(|quote| is_log(&quote.body))) {
                self.edit(index, |line| line.abridge(SHORTENED.0, SHORTENED.1));
            }
        }
    }

    /// Each step is taken only as far as it is needed. The first steps leave each topic a share of the total.
    fn hold_total(&mut self, total: usize) {
        self.abridge_sections(total);
        self.name_pins_that_cannot_fit(total);
        self.drop_calls(Topic::Routine, self.goal(&[Topic::Routine], total, total / 20));
        self.drop_calls(Topic::Change, self.goal(&[Topic::Change], total, total / 20));
        self.abridge_user_texts(PASTE_TOKENS.min(total / 4), self.goal_for_user(total));
        self.drop_calls(Topic::Command, self.goal(&[Topic::Command], total, total / 12));
        self.drop_calls(Topic::Lookup, self.goal(&[Topic::Lookup], total, total / 6));
        self.thin_calls(Topic::Deed, self.goal(&[Topic::Deed], total, total / 6));
        self.shrink_talk(self.goal(&TALK, total, total / 4));
        self.drop_repeats(Likeness::Exact, Spared::None, self.goal(&EXCHANGES, total, 0));
        self.drop_repeats(Likeness::Mechanical, Spared::News, self.goal(&EXCHANGES, total, 0));
        self.drop_repeats(Likeness::Mechanical, Spared::None, self.goal(&EXCHANGES, total, 0));
        self.abridge_user_texts(2 * (SHORTENED.0 + SHORTENED.1), self.goal_for_user(total));
        self.shrink_notes(self.goal(&[Topic::Note], total, total / 3));

        // From here on whole topics go.
        for topic in CALLS {
            self.drop_calls(topic, self.goal(&[topic], total, 0));
        }
        self.thin_calls(Topic::Deed, self.goal(&[Topic::Deed], total, 0));
        self.shrink_talk(self.goal(&TALK, total, 0));
        // Where the user's words must go in any case, the newest note is what carries them on.
        let loses_user_words = !self.is_met(self.goal_for_user(total)) || self.totals.user_messages_left_out > 0;
        let newest_note = self.indexes_of(&[Topic::Note]).last().map_or(0, |&note| self.lines[note].tokens);
        self.shrink_notes(self.goal(&[Topic::Note], total, if loses_user_words { newest_note } else { 0 }));
        self.drop_oldest(Topic::Notice, self.goal(&[Topic::Notice], total, 0));
        self.drop_repeats(Likeness::Loose, Spared::None, self.goal(&EXCHANGES, total, 0));
        self.drop_questions_of_fuller_replies(total);
        self.abridge_first_message(total / 2, total);
        self.drop_oldest_exchanges(self.goal(&EXCHANGES, total, total / 8));
        self.drop_oldest(Topic::Note, self.goal(&[Topic::Note], total, 0));
        self.name_instead_of_quoting(self.goal(&[Topic::Governing], total, 0));
        self.drop_oldest(Topic::Permanent, self.goal(&[Topic::Permanent], total, 0));
        self.drop_oldest_exchanges(self.goal(&EXCHANGES, total, 0));
        self.drop_oldest(Topic::User, self.goal(&[Topic::User], total, 0));
    }

    /// The goal for `topics` that brings the whole within `total`, but leaves them at least `floor`.
    fn goal<'a>(&self, topics: &'a [Topic], total: usize, floor: usize) -> Goal<'a> {
        let others = self.totals.all_lines() - self.totals.of_topics(topics);
        Goal { topics, tokens: total.saturating_sub(others).max(floor) }
    }

    /// Notes stand beside the user's words and never in their place, so they do not count against those.
    fn goal_for_user(&self, total: usize) -> Goal<'static> {
        self.goal(&[Topic::User], total.saturating_add(self.totals.of_topics(&[Topic::Note])), 0)
    }

    fn is_met(&self, goal: Goal) -> bool {
        self.totals.of_topics(goal.topics) <= goal.tokens
    }

    fn stays(&self, index: usize) -> bool {
        self.fates[index] == Fate::Stays
    }

    /// The lines of these topics that are still there, oldest first.
    fn indexes_of(&self, topics: &[Topic]) -> Vec<usize> {
        (0..self.lines.len()).filter(|&index| topics.contains(&self.lines[index].topic) && self.stays(index)).collect()
    }

    fn edit(&mut self, index: usize, change: impl FnOnce(&mut Line)) {
        let line = &mut self.lines[index];
        self.totals.by_topic[line.topic as usize] -= line.tokens;
        change(line);
        self.totals.by_topic[line.topic as usize] += line.tokens;
    }

    /// Takes a line out, unless it has gone already.
    fn settle(&mut self, index: usize, fate: Fate) {
        if self.stays(index) {
            self.fates[index] = fate;
            self.totals.by_topic[self.lines[index].topic as usize] -= self.lines[index].tokens;
        }
    }

    fn drop_oldest(&mut self, topic: Topic, goal: Goal) {
        for index in self.indexes_of(&[topic]) {
            if self.is_met(goal) {
                return;
            }
            self.settle(index, Fate::LeftOut);
        }
    }

    /// A call that was made once outlasts those that were made again and again.
    fn drop_calls(&mut self, topic: Topic, goal: Goal) {
        if topic != Topic::Routine {
            self.thin_calls(topic, goal);
        }
        self.drop_oldest(topic, goal);
    }

    fn abridge_oldest(&mut self, indexes: &[usize], (opening, ending): (usize, usize), goal: Goal) {
        for &index in indexes {
            if self.is_met(goal) {
                return;
            }
            // A very long text loses no more than it must, with a tenth to spare for ending at a whole sentence.
            let surplus = self.totals.of_topics(goal.topics) - goal.tokens;
            let may_keep = self.lines[index].tokens.saturating_sub(surplus) / 10 * 9;
            let more = may_keep.saturating_sub(opening + ending);
            self.edit(index, |line| line.abridge(opening + more / 2, ending + more / 2));
        }
    }

    /// Long texts lose their middle before any text goes, since a text's ends say what it was about and what came of it.
    fn shrink_talk(&mut self, goal: Goal) {
        if self.is_met(goal) {
            return;
        }
        self.abridge_oldest(&self.indexes_of(&TALK), SHORTENED, goal);
        self.drop_repeats(Likeness::Exact, Spared::NewsAndDeeds, goal);
        self.abridge_oldest(&self.indexes_of(&TALK), BRIEF, goal);
        self.drop_oldest(Topic::Narration, goal);
        let answers = self.indexes_of(&[Topic::Answer]);
        self.abridge_oldest(&answers, GIST, goal);
        self.drop_stock_answers(goal);
        // What is left of a long answer says less than a short one, which is often a promise or a verdict.
        let (cut, whole): (Vec<_>, Vec<_>) =
            answers.into_iter().partition(|&index| self.lines[index].as_quote().is_some_and(|quote| quote.is_abridged));
        for index in cut.into_iter().chain(whole) {
            if !self.is_met(goal) && self.terse_reply_to(index).is_none() {
                self.settle(index, Fate::LeftOut);
            }
        }
    }

    /// A note has what matters most at its start, so the old ones lose their ends before any of them goes.
    fn shrink_notes(&mut self, goal: Goal) {
        for index in self.indexes_of(&[Topic::Note]) {
            let surplus = self.totals.of_topics(goal.topics).saturating_sub(goal.tokens);
            let may_keep =
                self.lines[index].tokens.saturating_sub(surplus + NOTE_FRAME_TOKENS).max(SHORTEST_NOTE_TOKENS);
            let Some(quote) = self.lines[index].as_quote().filter(|_| surplus > 0) else { break };
            let shorter = note_line(&quote.body, may_keep);
            self.edit(index, |line| *line = shorter.on(line.day));
        }
        self.drop_oldest(Topic::Note, goal);
    }

    /// The user's next line, if it means nothing without the question at the end of this answer.
    fn terse_reply_to(&self, answer: usize) -> Option<usize> {
        let next = (answer + 1..self.lines.len())
            .find(|&next| !matches!(self.lines[next].topic, Topic::Notice | Topic::Gap))?;
        let asks = self.lines[answer].as_quote()?.body.trim_end().lines().next_back()?.contains(['?', '？', '؟']);
        let longest = if asks { TERSE_TOKENS } else { BARE_TOKENS };
        (self.stays(next) && self.lines[next].topic == Topic::User && self.lines[next].tokens <= longest)
            .then_some(next)
    }

    /// The answers that are left are questions. A bare "Yes" needs its own, but a fuller reply can do without.
    fn drop_questions_of_fuller_replies(&mut self, total: usize) {
        for answer in self.indexes_of(&[Topic::Answer]) {
            if self.totals.all_lines() <= total {
                return;
            }
            if self.terse_reply_to(answer).is_none_or(|reply| self.lines[reply].tokens > BARE_TOKENS) {
                self.settle(answer, Fate::LeftOut);
            }
        }
    }

    /// The first message mostly sets the task, and is no paste however long it is.
    fn first_message(&self) -> Option<usize> {
        let first = self.lines.iter().position(|line| line.kind() == Some(QuoteKind::User));
        first.filter(|&first| self.stays(first) && self.totals.user_messages_left_out == 0)
    }

    fn abridge_user_texts(&mut self, longer_than: usize, goal: Goal) {
        let (mut long, first) = (self.indexes_of(&[Topic::User]), self.first_message());
        long.retain(|&index| self.lines[index].tokens > longer_than && Some(index) != first);
        self.abridge_oldest(&long, SHORTENED, goal);
    }

    fn abridge_first_message(&mut self, tokens: usize, total: usize) {
        if let Some(first) = self.first_message().filter(|_| self.totals.all_lines() > total) {
            self.edit(first, |line| line.abridge(tokens / 2, tokens / 4));
        }
    }
}

/// Most lines of a log give a clock time, and hardly any that a person writes do.
fn is_log(text: &str) -> bool {
    let timed = text.lines().filter(|line| line.split_whitespace().any(is_clock_time)).count();
    timed >= FEWEST_LOG_LINES && 2 * timed > text.lines().count()
}
