//! Brings a chapter's lines within an allowance. Detail goes before topics do, and whatever goes leaves an id.
//!
//! First each topic is held to its own allowance, which is a matter of price and never touches the user's words.
//! Then the whole is held to the total, which is a matter of limits.

use super::line::{Content, Gap, Line, Topic};
use super::notes::note_line;
use super::quote::{Quote, QuoteKind};
use crate::conventions::files;

/// What stays at the start and the end of a quote, in tokens, as it is abridged further and further.
const SHORTENED: (usize, usize) = (260, 140);
const BRIEF: (usize, usize) = (90, 60);
const GIST: (usize, usize) = (30, 30);
/// A text of the user's that is longer than this is most likely pasted, unless it is the task.
const PASTE_TOKENS: usize = 4000;
/// A text of the user's that is shorter than this may only answer the question before it.
const TERSE_TOKENS: usize = 30;
/// One that is no longer than this, its tags included, is a word or two and can only be an answer.
const BARE_TOKENS: usize = 9;
/// What stays of a note until it goes whole, and about what its tags take.
const SHORTEST_NOTE_TOKENS: usize = 300;
const NOTE_FRAME_TOKENS: usize = 30;
/// Older plans are most likely done, and count as answers.
const PLANS_KEPT: usize = 2;
/// More documents than this could not be shown, and each is compared with each.
const MOST_COPIES_COMPARED: usize = 200;
/// Older gaps are joined into one.
const MOST_GAPS: usize = 40;

const CALLS: [Topic; 3] = [Topic::Routine, Topic::Command, Topic::Action];
const TALK: [Topic; 2] = [Topic::Narration, Topic::Answer];

/// How many tokens a chapter may spend on each thing.
#[derive(Debug, Clone, Copy)]
pub struct Allowance {
    pub routine: usize,
    pub commands: usize,
    pub actions: usize,
    /// The model's narration and answers, and subagents' reports.
    pub talk: usize,
    /// Rules, plans and what is pinned.
    pub governing: usize,
    /// All the notes together, and any one of them.
    pub notes: usize,
    pub one_note: usize,
    pub names: usize,
    /// Whether long pastes are abridged even while they fit.
    pub abridges_pastes: bool,
    /// On all of it.
    pub total: usize,
}

/// The tokens that some lines spend on each topic, and on names.
#[derive(Debug, Clone, Copy, Default)]
pub struct Totals {
    by_topic: [usize; Topic::COUNT],
    pub names: usize,
}

impl Totals {
    pub fn of(lines: &[Line]) -> Self {
        let mut totals = Self::default();
        for line in lines {
            totals.by_topic[line.topic as usize] += line.tokens;
        }
        totals
    }

    pub fn add(&mut self, other: &Self) {
        for (total, more) in self.by_topic.iter_mut().zip(other.by_topic) {
            *total += more;
        }
        self.names += other.names;
    }

    /// By how much the topics are over their own allowances.
    pub fn excess(&self, allowance: &Allowance) -> usize {
        let over = |topics: &[Topic], allowed: usize| self.of_topics(topics).saturating_sub(allowed);
        over(&[Topic::Routine], allowance.routine)
            + over(&[Topic::Command], allowance.commands)
            + over(&[Topic::Action], allowance.actions)
            + over(&TALK, allowance.talk)
            + over(&[Topic::Note], allowance.notes)
            + over(&[Topic::Governing], allowance.governing)
            + self.names.saturating_sub(allowance.names)
    }

    pub fn all_lines(&self) -> usize {
        self.by_topic.iter().sum()
    }

    fn of_topics(&self, topics: &[Topic]) -> usize {
        topics.iter().map(|&topic| self.by_topic[topic as usize]).sum()
    }
}

/// `opens_digest` says that the first of the user's texts among the lines is the first of the session: the task.
pub fn shrink(lines: Vec<Line>, allowance: &Allowance, opens_digest: bool) -> Vec<Line> {
    let is_users_own =
        |line: &Line| line.topic == Topic::User && line.as_quote().is_some_and(|quote| quote.kind == QuoteKind::User);
    let task = lines.iter().position(is_users_own).filter(|_| opens_digest);
    let mut shrinker = Shrinker { totals: Totals::of(&lines), is_gone: vec![false; lines.len()], lines, task };
    shrinker.hold_topics(allowance);
    shrinker.hold_total(allowance.total);
    shrinker.with_gaps(allowance.total)
}

/// How far a step of shrinking goes: until these topics together take no more than this many tokens.
#[derive(Clone, Copy)]
struct Goal<'a> {
    topics: &'a [Topic],
    tokens: usize,
}

struct Shrinker {
    lines: Vec<Line>,
    is_gone: Vec<bool>,
    totals: Totals,
    /// The index of the line that holds the task.
    task: Option<usize>,
}

impl Shrinker {
    fn hold_topics(&mut self, allowance: &Allowance) {
        self.retire_old_copies();
        self.retire_old_plans();
        // What the caller pinned gives way only to the total.
        let pinned: usize = self.lines.iter().filter(|line| is_pinned(line)).map(|line| line.tokens).sum();
        let tokens = allowance.governing.saturating_add(pinned);
        self.name_instead_of_quoting(Goal { topics: &[Topic::Governing], tokens });
        for (topic, tokens) in CALLS.into_iter().zip([allowance.routine, allowance.commands, allowance.actions]) {
            self.drop_oldest(topic, Goal { topics: &[topic], tokens });
        }
        self.shrink_talk(Goal { topics: &TALK, tokens: allowance.talk });
        self.shrink_notes(Goal { topics: &[Topic::Note], tokens: allowance.notes });
        if allowance.abridges_pastes {
            self.abridge_user_texts(PASTE_TOKENS, SHORTENED, Goal { topics: &[Topic::User], tokens: 0 });
        }
    }

    /// Each step is taken only as far as it is needed. The first steps leave each topic a share of the total.
    fn hold_total(&mut self, total: usize) {
        self.drop_oldest(Topic::Routine, self.goal(&[Topic::Routine], total, total / 20));
        self.abridge_user_texts(PASTE_TOKENS.min(total / 4), SHORTENED, self.goal_for_user(total));
        self.drop_oldest(Topic::Command, self.goal(&[Topic::Command], total, total / 12));
        self.drop_oldest(Topic::Action, self.goal(&[Topic::Action], total, total / 6));
        self.shrink_talk(self.goal(&TALK, total, total / 4));
        self.abridge_user_texts(2 * (SHORTENED.0 + SHORTENED.1), SHORTENED, self.goal_for_user(total));
        self.shrink_notes(self.goal(&[Topic::Note], total, total / 3));

        // From here on whole topics go.
        for topic in CALLS {
            self.drop_oldest(topic, self.goal(&[topic], total, 0));
        }
        self.shrink_talk(self.goal(&TALK, total, 0));
        self.shrink_notes(self.goal(&[Topic::Note], total, 0));
        self.drop_oldest(Topic::Notice, self.goal(&[Topic::Notice], total, 0));
        self.drop_questions_with_their_replies(total);
        self.abridge_task(total / 2, total);
        self.drop_oldest(Topic::User, self.goal(&[Topic::User], total, 0));
        self.name_instead_of_quoting(self.goal(&[Topic::Governing], total, 0));
        self.drop_oldest(Topic::Permanent, self.goal(&[Topic::Permanent], total, 0));
        self.task = None;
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

    /// The lines of a topic that are still there, oldest first.
    fn indexes_of(&self, topic: Topic) -> Vec<usize> {
        (0..self.lines.len()).filter(|&index| self.lines[index].topic == topic && !self.is_gone[index]).collect()
    }

    fn edit(&mut self, index: usize, change: impl FnOnce(&mut Line)) {
        let line = &mut self.lines[index];
        self.totals.by_topic[line.topic as usize] -= line.tokens;
        change(line);
        self.totals.by_topic[line.topic as usize] += line.tokens;
    }

    fn remove(&mut self, index: usize) {
        self.is_gone[index] = true;
        self.totals.by_topic[self.lines[index].topic as usize] -= self.lines[index].tokens;
    }

    /// Only the newest copy of a set of rules or of a plan holds.
    fn retire_old_copies(&mut self) {
        let mut newer: Vec<Quote> = Vec::new();
        for index in self.indexes_of(Topic::Governing).into_iter().rev() {
            let Some(quote) = self.lines[index].as_quote() else { continue };
            if newer.iter().rev().take(MOST_COPIES_COMPARED).any(|later| replaces(later, quote)) {
                self.remove(index);
            } else {
                newer.push(quote.clone());
            }
        }
    }

    fn retire_old_plans(&mut self) {
        for kind in [QuoteKind::Plan, QuoteKind::Document, QuoteKind::Output, QuoteKind::Proposal] {
            let mut plans = self.indexes_of(Topic::Governing);
            plans.retain(|&index| self.lines[index].as_quote().is_some_and(|quote| quote.kind == kind));
            for &index in &plans[..plans.len().saturating_sub(PLANS_KEPT)] {
                self.edit(index, |line| line.topic = Topic::Answer);
            }
        }
    }

    /// What governs is of no use in part. So the oldest gives way whole, to a line with its name and id.
    ///
    /// A skill or a plan is for one task, so these go before the project's own rules, and what is pinned goes last.
    fn name_instead_of_quoting(&mut self, goal: Goal) {
        let governing = self.indexes_of(Topic::Governing);
        let rank = |line: &Line| match line.as_quote() {
            _ if line.tokens > goal.tokens => 0,
            _ if is_pinned(line) => 3,
            Some(quote) if files::names_project_rules(&quote.source.name) && quote.kind != QuoteKind::Output => 2,
            _ => 1,
        };
        let mut in_order = Vec::new();
        for wanted in 0..=3 {
            in_order.extend(governing.iter().copied().filter(|&index| rank(&self.lines[index]) == wanted));
        }
        for index in in_order {
            let (line, false) = (&self.lines[index], self.is_met(goal)) else { return };
            let Some(quote) = line.as_quote() else { continue };
            let id = line.id().map(|id| format!(" {id}")).unwrap_or_default();
            let what = if quote.kind == QuoteKind::HostRules { QuoteKind::Rules } else { quote.kind }.tag();
            let name = Line::record(
                Topic::Permanent,
                &format!("- ({what} from {}, too long to show){id}", quote.source.name),
                1,
                line.ids,
            );
            self.edit(index, |line| *line = name);
        }
    }

    fn drop_oldest(&mut self, topic: Topic, goal: Goal) {
        for index in self.indexes_of(topic) {
            if self.is_met(goal) {
                return;
            }
            if Some(index) != self.task {
                self.remove(index);
            }
        }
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
        let talk: Vec<usize> = (0..self.lines.len())
            .filter(|&index| TALK.contains(&self.lines[index].topic) && !self.is_gone[index])
            .collect();
        self.abridge_oldest(&talk, SHORTENED, goal);
        self.abridge_oldest(&talk, BRIEF, goal);
        self.drop_oldest(Topic::Narration, goal);
        let answers = self.indexes_of(Topic::Answer);
        self.abridge_oldest(&answers, GIST, goal);
        for index in answers {
            if !self.is_met(goal) && self.terse_reply_to(index).is_none() {
                self.remove(index);
            }
        }
    }

    /// A note has what matters most at its start, so the old ones lose their ends before any of them goes.
    fn shrink_notes(&mut self, goal: Goal) {
        for index in self.indexes_of(Topic::Note) {
            let surplus = self.totals.of_topics(goal.topics).saturating_sub(goal.tokens);
            let may_keep =
                self.lines[index].tokens.saturating_sub(surplus + NOTE_FRAME_TOKENS).max(SHORTEST_NOTE_TOKENS);
            let Some(quote) = self.lines[index].as_quote().filter(|_| surplus > 0) else { break };
            let shorter = note_line(&quote.body, may_keep);
            self.edit(index, |line| *line = shorter);
        }
        self.drop_oldest(Topic::Note, goal);
    }

    /// The user's next line, if it means nothing without the question at the end of this answer.
    fn terse_reply_to(&self, answer: usize) -> Option<usize> {
        let next = (answer + 1..self.lines.len())
            .find(|&next| !matches!(self.lines[next].topic, Topic::Notice | Topic::Gap))?;
        let asks = self.lines[answer].as_quote()?.body.trim_end().lines().next_back()?.contains(['?', '？', '؟']);
        let longest = if asks { TERSE_TOKENS } else { BARE_TOKENS };
        (!self.is_gone[next] && self.lines[next].topic == Topic::User && self.lines[next].tokens <= longest)
            .then_some(next)
    }

    /// The answers that are left are questions. A bare "Yes" must not outlive its own, but a fuller reply can.
    fn drop_questions_with_their_replies(&mut self, total: usize) {
        for answer in self.indexes_of(Topic::Answer) {
            if self.totals.all_lines() <= total {
                return;
            }
            let reply = self.terse_reply_to(answer).filter(|&reply| Some(reply) != self.task);
            if let Some(reply) = reply.filter(|&reply| self.lines[reply].tokens <= BARE_TOKENS) {
                self.remove(reply);
            }
            self.remove(answer);
        }
    }

    fn abridge_user_texts(&mut self, longer_than: usize, kept: (usize, usize), goal: Goal) {
        let mut long = self.indexes_of(Topic::User);
        long.retain(|&index| self.lines[index].tokens > longer_than && Some(index) != self.task);
        self.abridge_oldest(&long, kept, goal);
    }

    /// The task is abridged only so that it does not push all the user's later words out.
    fn abridge_task(&mut self, tokens: usize, total: usize) {
        if let Some(task) = self.task.filter(|_| self.totals.all_lines() > total) {
            self.edit(task, |line| line.abridge(tokens / 2, tokens / 4));
        }
    }

    /// The lines that stay. What went between two of the user's texts is told by one gap.
    fn with_gaps(self, total: usize) -> Vec<Line> {
        let mut kept: Vec<Line> = Vec::new();
        let mut open_gap: Option<usize> = None;
        for (line, is_gone) in self.lines.into_iter().zip(self.is_gone) {
            // A note is not in the history, so no gap could lead to it.
            if is_gone && line.topic == Topic::Note {
                continue;
            }
            if !is_gone && line.topic != Topic::Gap {
                open_gap = open_gap.filter(|_| line.topic != Topic::User);
                kept.push(line);
            } else if let Some(gap) = open_gap {
                absorb(&mut kept[gap], &line);
            } else {
                open_gap = Some(kept.len());
                let mut gap = Line::gap(Gap::default(), None);
                absorb(&mut gap, &line);
                kept.push(gap);
            }
        }
        // Gaps may take a tenth of the total.
        join_oldest_gaps(kept, (total / 10 / Line::gap(Gap::default(), None).tokens).clamp(1, MOST_GAPS))
    }
}

/// A copy replaces another only if it covers it. A much shorter one from a tool may only say "unchanged".
fn replaces(later: &Quote, earlier: &Quote) -> bool {
    let is_real_copy = later.body.len() >= earlier.body.len() / 2;
    let covers = later.source.covers(&earlier.source);
    later.kind == earlier.kind
        && match later.kind {
            QuoteKind::HostRules | QuoteKind::Todo => covers,
            QuoteKind::Rules | QuoteKind::Document | QuoteKind::Output => covers && is_real_copy,
            // One plan can be written to a file, read back and proposed. Its title shows it to be the same.
            QuoteKind::Plan => {
                let has_same_title = title_of(&later.body).is_some_and(|title| Some(title) == title_of(&earlier.body));
                is_real_copy && (covers || (has_same_title && later.source.lines.covers(earlier.source.lines)))
            }
            _ => false,
        }
}

/// A title as short as "# Plan" could be any plan's.
fn title_of(plan: &str) -> Option<&str> {
    plan.lines().next().filter(|title| title.len() >= 16)
}

fn is_pinned(line: &Line) -> bool {
    line.as_quote().is_some_and(|quote| matches!(quote.kind, QuoteKind::Pinned | QuoteKind::PinnedUser))
}

fn join_oldest_gaps(lines: Vec<Line>, most: usize) -> Vec<Line> {
    let mut surplus = lines.iter().filter(|line| line.topic == Topic::Gap).count().saturating_sub(most);
    let (mut kept, mut first_gap) = (Vec::<Line>::new(), None);
    for line in lines {
        match first_gap {
            Some(first) if line.topic == Topic::Gap && surplus > 0 => {
                absorb(&mut kept[first], &line);
                surplus -= 1;
            }
            _ => {
                first_gap = first_gap.or((line.topic == Topic::Gap).then_some(kept.len()));
                kept.push(line);
            }
        }
    }
    kept
}

/// Makes a gap stand for one more line.
fn absorb(gap_line: &mut Line, line: &Line) {
    let Content::Gap(gap) = &mut gap_line.content else { return };
    let more = match &line.content {
        Content::Record { count, .. } => Gap { calls: *count, ..Gap::default() },
        Content::Quote(_) if line.topic == Topic::User => Gap { user_messages: 1, ..Gap::default() },
        Content::Quote(_) => Gap { remarks: 1, ..Gap::default() },
        Content::Gap(other) => *other,
    };
    gap.calls = gap.calls.saturating_add(more.calls);
    gap.remarks = gap.remarks.saturating_add(more.remarks);
    gap.user_messages = gap.user_messages.saturating_add(more.user_messages);
    if let Some((first, last)) = line.ids {
        gap_line.ids = Some((gap_line.id().unwrap_or(first), last));
    }
}
