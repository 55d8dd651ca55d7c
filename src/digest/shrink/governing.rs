//! Rules, plans and the host's notices: which copy holds, and which gives way first.

use rustc_hash::FxHashSet;

use super::{Fate, Goal, SHORTENED, Shrinker};
use crate::conventions::files;
use crate::digest::line::{Line, Topic};
use crate::digest::quote::{Quote, QuoteKind};
use crate::digest::role::SHORTEST_DOCUMENT_BYTES;

/// Older plans are most likely done, and count as answers.
const PLANS_KEPT: usize = 2;
/// So is a plan after which the user has asked for so many other things.
const ASKS_AFTER_PLAN: usize = 12;
/// A shorter text of the user's, its tags included, only steers the work that is going on.
const SHORTEST_ASK_TOKENS: usize = 20;
/// More documents than this could not be shown, and each is compared with each.
const MOST_COPIES_COMPARED: usize = 200;

impl Shrinker {
    /// Only the newest copy of a set of rules, a plan or a notice holds. It stands where it was last given, since
    /// something between the two may have lifted the first.
    pub(super) fn retire_old_copies(&mut self) {
        let mut newer: Vec<Quote> = Vec::new();
        let (mut notices, mut sections) = (FxHashSet::default(), FxHashSet::default());
        for index in (0..self.lines.len()).rev() {
            let line = &self.lines[index];
            let Some(quote) = line.as_quote() else { continue };
            let is_replaced = match quote.kind {
                QuoteKind::Notice => !notices.insert(line.pattern.exact),
                // An empty one only removes those before it.
                QuoteKind::Section => !sections.insert(quote.source.name.clone()) || quote.body.is_empty(),
                _ if line.topic != Topic::Governing => false,
                _ => newer.iter().rev().take(MOST_COPIES_COMPARED).any(|later| replaces(later, quote)),
            };
            if is_replaced {
                self.settle(index, Fate::Replaced);
            } else if line.topic == Topic::Governing {
                newer.push(quote.clone());
            }
        }
    }

    pub(super) fn retire_old_plans(&mut self) {
        let mut asks = self.indexes_of(&[Topic::User]);
        asks.retain(|&index| self.lines[index].tokens >= SHORTEST_ASK_TOKENS);
        let long_ago = asks.len().checked_sub(ASKS_AFTER_PLAN).map_or(0, |first| asks[first]);
        for kind in [QuoteKind::Plan, QuoteKind::Document, QuoteKind::Output, QuoteKind::Proposal] {
            let mut plans = self.indexes_of(&[Topic::Governing]);
            plans.retain(|&index| self.lines[index].kind() == Some(kind));
            for (newer_plans, &index) in plans.iter().rev().enumerate() {
                if newer_plans >= PLANS_KEPT || (index < long_ago && is_plan(&self.lines[index])) {
                    self.demote(index);
                }
            }
        }
    }

    /// Of a plan, what it was about and how it ended stay. A proposal also gives reasons, and shrinks as any answer does.
    fn demote(&mut self, index: usize) {
        self.edit(index, |line| {
            line.topic = Topic::Answer;
            if line.kind() != Some(QuoteKind::Proposal) {
                line.abridge(SHORTENED.0, SHORTENED.1);
            }
        });
    }

    /// Where not all fits, the caller's sections take at most half, so that they cannot crowd out the user's words.
    /// The long ones share what the short ones leave of that.
    pub(super) fn abridge_sections(&mut self, total: usize) {
        if self.totals.all_lines() <= total {
            return;
        }
        let mut sections = self.indexes_of(&[Topic::Governing]);
        sections.retain(|&index| self.lines[index].kind() == Some(QuoteKind::Section));
        let mut room = (total / 2).max(total.saturating_sub(self.totals.all_lines() - self.tokens_of(&sections)));
        while let Some(at) = (0..sections.len()).min_by_key(|&at| self.lines[sections[at]].tokens) {
            let (share, index) = (room / sections.len(), sections.swap_remove(at));
            if self.lines[index].tokens > share {
                // A tenth is to spare, since the ends are cut by bytes.
                self.edit(index, |line| line.abridge(share * 6 / 10, share * 3 / 10));
            }
            room = room.saturating_sub(self.lines[index].tokens);
        }
    }

    /// What is pinned comes before all else, so everything else would go for the sake of a pin that cannot fit anyway.
    /// Such pins go first: those that are too long by themselves, and then the oldest. Sections go last.
    pub(super) fn name_pins_that_cannot_fit(&mut self, total: usize) {
        let mut pins = self.indexes_of(&[Topic::Governing]);
        pins.retain(|&index| is_pinned(&self.lines[index]));
        let mut pinned = self.tokens_of(&pins);
        let mut room = total - (self.totals.all_lines() - pinned).min(total / 8);
        let (too_long, others): (Vec<_>, Vec<_>) = pins.into_iter().partition(|&index| self.lines[index].tokens > room);
        let (sections, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|&index| self.lines[index].kind() == Some(QuoteKind::Section));
        for index in [too_long, others, sections].concat() {
            if pinned <= room {
                return;
            }
            pinned -= self.lines[index].tokens;
            self.name_only(index);
            room = room.saturating_sub(self.lines[index].tokens);
        }
    }

    fn tokens_of(&self, indexes: &[usize]) -> usize {
        indexes.iter().map(|&index| self.lines[index].tokens).sum()
    }

    /// Rules are of no use in part. So the oldest give way whole, to a line with their name and id.
    ///
    /// A skill is for one task, so it goes before the plan that is being followed. Then go the project's own rules, and
    /// last what is pinned.
    pub(super) fn name_instead_of_quoting(&mut self, goal: Goal) {
        let governing = self.indexes_of(&[Topic::Governing]);
        let newest_plan = governing.iter().copied().rfind(|&index| is_plan(&self.lines[index]));
        let rank = |index: usize, line: &Line| match line.as_quote() {
            _ if line.tokens > goal.tokens => 0,
            _ if is_pinned(line) => 4,
            Some(quote) if files::names_project_rules(&quote.source.name) && quote.kind != QuoteKind::Output => 3,
            _ if Some(index) == newest_plan || line.kind() == Some(QuoteKind::Todo) => 2,
            _ => 1,
        };
        let mut in_order = Vec::new();
        for wanted in 0..=4 {
            in_order.extend(governing.iter().copied().filter(|&index| rank(index, &self.lines[index]) == wanted));
        }
        for index in in_order {
            if self.is_met(goal) {
                return;
            }
            // The user's "yes" would mean nothing without it.
            if self.lines[index].kind() == Some(QuoteKind::Proposal) {
                self.edit(index, |line| line.topic = Topic::Answer);
            } else {
                self.name_only(index);
            }
        }
    }

    fn name_only(&mut self, index: usize) {
        let line = &self.lines[index];
        let Some(quote) = line.as_quote() else { return };
        let id = line.id().map(|id| format!(" {id}")).unwrap_or_default();
        let what = if quote.kind == QuoteKind::HostRules { QuoteKind::Rules } else { quote.kind }.tag();
        let text = format!("- ({what} from {}, too long to show){id}", quote.source.name);
        self.edit(index, |line| *line = Line::record(Topic::Permanent, &text, 1, line.ids).on(line.day));
    }
}

fn is_plan(line: &Line) -> bool {
    matches!(line.kind(), Some(QuoteKind::Plan | QuoteKind::Proposal))
}

pub fn is_pinned(line: &Line) -> bool {
    matches!(line.kind(), Some(QuoteKind::Pinned | QuoteKind::PinnedUser | QuoteKind::Section))
}

/// A copy replaces another only if it covers it. A short or much shorter one from a tool may only say "unchanged".
fn replaces(later: &Quote, earlier: &Quote) -> bool {
    let is_real_copy = later.body.len() >= earlier.body.len() / 2;
    let covers = later.source.covers(&earlier.source);
    later.kind == earlier.kind
        && match later.kind {
            QuoteKind::HostRules | QuoteKind::Todo => covers,
            QuoteKind::Rules | QuoteKind::Document | QuoteKind::Output => {
                covers && is_real_copy && later.body.len() >= SHORTEST_DOCUMENT_BYTES
            }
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
