//! An exchange is a message of the user's and all that came of it. What is said often goes before what was said once,
//! an exchange goes whole, and the user's other words go oldest first, so that no order outlives its retraction.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use super::{BARE_TOKENS, Fate, Goal, Shrinker};
use crate::digest::line::{Line, Topic};
use crate::digest::quote::{Echo, QuoteKind};
use crate::text::Pattern;
use crate::transcript::OFTEN;

/// A message this long, its tags included, does not lean on the one before it. A scheduled prompt is one.
const STANDALONE_TOKENS: usize = 30;
/// One as short as this, such as "Yes, the second one.", can only be a reply.
const STOCK_REPLY_TOKENS: usize = 14;
/// So many short messages after something new may approve it or take it back, however often they are said.
const REPLIES_TO_NEW: usize = 2;
/// Long messages that differ only in numbers come from a program once there are this many.
const MECHANICALLY_OFTEN: usize = 20;
/// Figures hold still if at most one reply in this many has others.
const SELDOM: usize = 10;
/// What stays at the start of a repeated prompt whose exchange must stay.
const PROMPT_OPENING_TOKENS: usize = 10;

/// How alike two messages of the user's must be, to count as the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    Exact,
    /// Their numbers may differ if they seem to come from a program.
    Mechanical,
    /// Their numbers may differ.
    Loose,
}

/// Which of the exchanges that open with a repeated message stay all the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spared {
    None,
    /// Those of which something came where mostly nothing does, and those that hold more of the user's words.
    News,
    NewsAndDeeds,
}

/// An exchange whose message a later one repeats.
struct Repeat {
    lines: Range<usize>,
    /// The index of the last message like it, which counts those that go.
    last: usize,
    /// Whether what came of it has often come of it.
    is_idle: bool,
    /// Whether it is idle, and its reply has the same figures as that to the last message like it.
    has_same_figures: bool,
    /// Whether something came of it, where mostly nothing does.
    is_news: bool,
}

impl Shrinker {
    /// The lines of each exchange. The first range has those before any message.
    fn exchanges(&self) -> Vec<Range<usize>> {
        let opens = |&index: &usize| self.stays(index) && is_message(&self.lines[index]);
        let starts: Vec<usize> = [0].into_iter().chain((1..self.lines.len()).filter(opens)).collect();
        let ends = starts.iter().copied().skip(1).chain([self.lines.len()]);
        starts.iter().zip(ends).map(|(&start, end)| start..end).filter(|lines| !lines.is_empty()).collect()
    }

    /// Oldest first.
    fn repeats(&self, likeness: Likeness) -> Vec<Repeat> {
        let mut exchanges = self.exchanges();
        exchanges.retain(|lines| self.stays(lines.start) && is_message(&self.lines[lines.start]));
        let messages = || exchanges.iter().map(|lines| &self.lines[lines.start]);
        let loosely = tally(messages().map(|message| (message.pattern.loose, message.like_it)));
        let key_of = |message: &Line| {
            let is_mechanical =
                message.tokens >= STANDALONE_TOKENS && loosely[&message.pattern.loose] >= MECHANICALLY_OFTEN;
            match likeness {
                Likeness::Mechanical if is_mechanical => message.pattern.loose,
                Likeness::Exact | Likeness::Mechanical => message.pattern.exact,
                Likeness::Loose => message.pattern.loose,
            }
        };
        let keys: Vec<u64> = messages().map(key_of).collect();
        let (courses, in_figures) = self.courses_of(&exchanges, &keys);
        let said = tally(keys.iter().copied().zip(messages().map(|message| message.like_it)));
        let happened = tally(courses.iter().copied().zip(messages().map(|message| message.went_alike)));
        let last_of = |keys: &[u64]| -> FxHashMap<u64, usize> { keys.iter().copied().zip(0..).collect() };
        let (last_said, last_happened) = (last_of(&keys), last_of(&courses));
        let mostly_idle: FxHashSet<u64> = keys
            .iter()
            .zip(&courses)
            .filter(|(key, course)| 2 * happened[course] > said[key])
            .map(|(&key, _)| key)
            .collect();

        let (mut repeats, mut replies_left) = (Vec::<Repeat>::new(), 0);
        for (at, lines) in exchanges.iter().enumerate() {
            let (key, course) = (&keys[at], &courses[at]);
            let (message, is_idle) = (&self.lines[lines.start], happened[course] >= OFTEN);
            let is_news = !is_idle && mostly_idle.contains(key);
            let last = if is_idle { last_happened[course] } else { last_said[key] };
            if said[key] < OFTEN {
                replies_left = REPLIES_TO_NEW;
            } else if message.tokens < STANDALONE_TOKENS && replies_left > 0 && message.like_it == 0 {
                replies_left -= 1;
            } else if last != at {
                let has_same_figures = is_idle && in_figures[at] == in_figures[last];
                let last = exchanges[last].start;
                repeats.push(Repeat { lines: lines.clone(), last, is_idle, has_same_figures, is_news });
                replies_left = if is_news { REPLIES_TO_NEW } else { replies_left };
            }
        }
        // The last of a short message stays, and means nothing without the exchange before it.
        let is_short = |last: &usize| self.lines[*last].tokens <= STOCK_REPLY_TOKENS;
        let replies: FxHashSet<usize> = repeats.iter().map(|repeat| repeat.last).filter(is_short).collect();
        repeats.retain(|repeat| !replies.contains(&repeat.lines.end));
        repeats
    }

    /// The figures in a reply make a difference only where they nearly always hold still, and this time did not.
    /// Beside those courses it gives the ones in which every figure makes a difference.
    fn courses_of(&self, exchanges: &[Range<usize>], keys: &[u64]) -> (Vec<u64>, Vec<u64>) {
        let courses_by = |hash_of_reply| -> Vec<u64> {
            exchanges.iter().zip(keys).map(|(lines, &key)| self.course_of(key, lines, hash_of_reply)).collect()
        };
        let (in_words, in_figures) = (courses_by(|reply| reply.loose), courses_by(|reply| reply.exact));
        let messages = || exchanges.iter().map(|lines| &self.lines[lines.start]);
        let same_words = tally(in_words.iter().copied().zip(messages().map(|message| message.went_alike)));
        let same_figures = tally(in_figures.iter().copied().zip(messages().map(|message| message.had_same_figures)));
        let courses = || in_words.iter().copied().zip(in_figures.iter().copied());
        let usual_figures: FxHashMap<u64, u64> = courses()
            .filter(|(words, figures)| same_figures[figures] >= same_words[words] - same_words[words] / SELDOM)
            .collect();
        let is_unusual = |words, figures| usual_figures.get(&words).is_some_and(|&usual| usual != figures);
        let chosen = courses().map(|(words, figures)| if is_unusual(words, figures) { figures } else { words });
        (chosen.collect(), in_figures)
    }

    /// A hash of a message and what came of it. A call that is no deed counts only if it failed.
    fn course_of(&self, key: u64, exchange: &Range<usize>, hash_of_reply: fn(Pattern) -> u64) -> u64 {
        let mut hasher = FxHasher::default();
        key.hash(&mut hasher);
        for line in exchange.clone().skip(1).filter(|&index| self.stays(index)).map(|index| &self.lines[index]) {
            match line.topic {
                Topic::Narration | Topic::Answer => hash_of_reply(line.pattern).hash(&mut hasher),
                Topic::Deed | Topic::User => line.pattern.exact.hash(&mut hasher),
                _ if line.tells_of_failure() => line.pattern.loose.hash(&mut hasher),
                _ => {}
            }
        }
        hasher.finish()
    }

    /// Exchanges that keep going the same way give way to the last of them and a count. That loses next to nothing.
    pub(super) fn collapse_idle_exchanges(&mut self) {
        for repeat in self.repeats(Likeness::Exact) {
            if repeat.is_idle {
                self.drop_repeat(&repeat);
            } else {
                self.edit(repeat.lines.start, |prompt| prompt.abridge(PROMPT_OPENING_TOKENS, 0));
            }
        }
    }

    /// Drops exchanges that open with what is often said, oldest first.
    pub(super) fn drop_repeats(&mut self, likeness: Likeness, spared: Spared, goal: Goal) {
        if self.is_met(goal) {
            return;
        }
        for repeat in self.repeats(likeness) {
            let has =
                |topic| repeat.lines.clone().skip(1).any(|index| self.stays(index) && self.lines[index].topic == topic);
            let is_spared = (spared >= Spared::News && (repeat.is_news || has(Topic::User)))
                || (spared == Spared::NewsAndDeeds && has(Topic::Deed));
            if !self.is_met(goal) && !is_spared {
                self.drop_repeat(&repeat);
            }
        }
    }

    fn drop_repeat(&mut self, repeat: &Repeat) {
        let (first, last) = (&self.lines[repeat.lines.start], &self.lines[repeat.last]);
        // A message with other numbers in it is not said again, though it is like one that is.
        let is_said_again = first.pattern.exact == last.pattern.exact;
        if is_said_again {
            let went_alike = last.went_alike + if repeat.is_idle { first.went_alike + 1 } else { 0 };
            let had_same_figures =
                last.had_same_figures + if repeat.has_same_figures { first.had_same_figures + 1 } else { 0 };
            self.lines[repeat.last].like_it = last.like_it.saturating_add(first.like_it + 1);
            self.lines[repeat.last].went_alike = went_alike;
            self.lines[repeat.last].had_same_figures = had_same_figures;
        }
        self.settle(repeat.lines.start, if is_said_again { Fate::Repeat } else { Fate::LeftOut });
        for index in repeat.lines.clone().skip(1) {
            let line = &self.lines[index];
            if goes_with_exchange(line) && !matches!(line.topic, Topic::Notice | Topic::User) {
                self.settle(index, if is_said_again { Fate::Replaced } else { Fate::LeftOut });
            }
        }
    }

    /// Drops the answers that are often given word for word, to messages that differ only in figures. Oldest first.
    pub(super) fn drop_stock_answers(&mut self, goal: Goal) {
        if self.is_met(goal) {
            return;
        }
        let mut answers = Vec::new();
        for exchange in self.exchanges() {
            let asked = self.lines[exchange.start].pattern.loose;
            for index in exchange.filter(|&index| self.stays(index) && self.lines[index].topic == Topic::Answer) {
                answers.push((index, FxBuildHasher.hash_one((asked, self.lines[index].pattern.exact))));
            }
        }
        let mut left = tally(answers.iter().map(|&(_, key)| (key, 0)));
        for (index, key) in answers {
            let count = left.entry(key).or_default();
            if *count >= MECHANICALLY_OFTEN && !self.is_met(goal) && self.terse_reply_to(index).is_none() {
                *count -= 1;
                self.settle(index, Fate::LeftOut);
            }
        }
    }

    pub(super) fn drop_oldest_exchanges(&mut self, goal: Goal) {
        for exchange in self.exchanges() {
            // A bare "Yes" goes with the question that has just gone.
            let is_bare_reply = exchange.start > 0
                && !self.stays(exchange.start - 1)
                && self.lines[exchange.start].tokens <= BARE_TOKENS;
            if self.is_met(goal) && !(is_bare_reply && self.lines[exchange.start - 1].topic == Topic::Answer) {
                return;
            }
            for index in exchange {
                if goes_with_exchange(&self.lines[index]) {
                    self.settle(index, Fate::LeftOut);
                }
            }
        }
    }

    /// Drops the calls of a topic, oldest first, of whose kind the same exchange has a later one.
    pub(super) fn thin_calls(&mut self, topic: Topic, goal: Goal) {
        if self.is_met(goal) {
            return;
        }
        for exchange in self.exchanges() {
            let calls: Vec<usize> =
                exchange.filter(|&index| self.stays(index) && self.lines[index].topic == topic).collect();
            let last_of_kind: FxHashMap<u64, usize> =
                calls.iter().map(|&it| (self.lines[it].pattern.loose, it)).collect();
            for index in calls {
                let last = last_of_kind[&self.lines[index].pattern.loose];
                if last != index && !self.is_met(goal) {
                    if topic == Topic::Deed {
                        self.lines[last].like_it =
                            self.lines[last].like_it.saturating_add(self.lines[index].like_it + 1);
                    }
                    self.settle(index, Fate::LeftOut);
                }
            }
        }
    }
}

/// How often each key has come. With each stands how many like it have gone already.
fn tally(keys: impl Iterator<Item = (u64, usize)>) -> FxHashMap<u64, usize> {
    let mut counts = FxHashMap::<u64, usize>::default();
    for (key, gone) in keys {
        let count = counts.entry(key).or_default();
        *count = count.saturating_add(gone + 1);
    }
    counts
}

fn is_message(line: &Line) -> bool {
    line.as_quote().is_some_and(|quote| quote.kind == QuoteKind::User && quote.echo != Echo::FurtherUp)
}

/// Rules and notes hold beyond the exchange that they came in.
fn goes_with_exchange(line: &Line) -> bool {
    !matches!(line.topic, Topic::Governing | Topic::Note | Topic::Permanent | Topic::Gap)
        && line.kind() != Some(QuoteKind::HostRules)
}
