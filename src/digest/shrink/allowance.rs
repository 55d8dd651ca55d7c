//! How many tokens a chapter may spend on each topic, and how many it does.

use crate::digest::line::{Content, Line, Topic};

pub const TALK: [Topic; 2] = [Topic::Narration, Topic::Answer];

/// How many tokens a chapter may spend on each thing.
#[derive(Debug, Clone, Copy)]
pub struct Allowance {
    /// For looks at files, and as much again for changes to them.
    pub routine: usize,
    pub commands: usize,
    /// For look-ups by other tools, and as much again for deeds. Past that, like deeds give way to one and a count.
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
    pub(super) by_topic: [usize; Topic::COUNT],
    pub names: usize,
    /// The tokens of the lines that stand for many like them. Of several chapters' such lines, most can go.
    pub repeated: usize,
    pub user_messages_left_out: usize,
}

impl Totals {
    pub fn of(lines: &[Line]) -> Self {
        let mut totals = Self::default();
        for line in lines {
            totals.by_topic[line.topic as usize] += line.tokens;
            totals.repeated += if line.like_it > 0 { line.tokens } else { 0 };
            if let Content::Gap(gap) = line.content {
                totals.user_messages_left_out = totals.user_messages_left_out.saturating_add(gap.user_messages);
            }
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
            + over(&[Topic::Change], allowance.routine)
            + over(&[Topic::Command], allowance.commands)
            + over(&[Topic::Lookup], allowance.actions)
            + over(&TALK, allowance.talk)
            + over(&[Topic::Note], allowance.notes)
            + over(&[Topic::Governing], allowance.governing)
            + self.names.saturating_sub(allowance.names)
    }

    pub fn all_lines(&self) -> usize {
        self.by_topic.iter().sum()
    }

    pub fn of_topics(&self, topics: &[Topic]) -> usize {
        topics.iter().map(|&topic| self.by_topic[topic as usize]).sum()
    }
}
