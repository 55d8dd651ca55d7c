//! What has gone is told by gaps, each with the range of ids that lists it.

use crate::digest::line::{Content, Gap, Line, Topic};

/// Older gaps are joined into one.
const MOST_GAPS: usize = 40;

/// What becomes of a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Stays,
    LeftOut,
    /// It opens an exchange that goes, and a later line says the same.
    Repeat,
    /// It goes with such an exchange, or a newer copy replaces it. No gap counts it.
    Replaced,
}

/// The lines that stay. What went between two of the user's texts is told by one gap.
pub fn with_gaps(lines: Vec<Line>, fates: &[Fate], total: usize) -> Vec<Line> {
    let mut kept: Vec<Line> = Vec::new();
    let mut open_gap: Option<usize> = None;
    for (line, &fate) in lines.into_iter().zip(fates) {
        if fate == Fate::Stays && line.topic != Topic::Gap {
            open_gap = open_gap.filter(|_| line.topic != Topic::User);
            kept.push(line);
            continue;
        }
        // A note is not in the history, so no gap could lead to it.
        if line.topic == Topic::Note || fate == Fate::Replaced {
            continue;
        }
        let gap = *open_gap.get_or_insert_with(|| {
            kept.push(Line::gap(Gap::default(), None));
            kept.len() - 1
        });
        absorb(&mut kept[gap], &line, fate);
    }
    // Gaps may take a tenth of the total.
    join_oldest_gaps(kept, (total / 10 / Line::gap(Gap::default(), None).tokens).clamp(1, MOST_GAPS))
}

fn join_oldest_gaps(lines: Vec<Line>, most: usize) -> Vec<Line> {
    let mut surplus = lines.iter().filter(|line| line.topic == Topic::Gap).count().saturating_sub(most);
    let (mut kept, mut first_gap) = (Vec::<Line>::new(), None::<usize>);
    for line in lines {
        match first_gap {
            Some(first) if line.topic == Topic::Gap && surplus > 0 => {
                absorb(&mut kept[first], &line, Fate::LeftOut);
                if let Content::Gap(gap) = &mut kept[first].content {
                    gap.is_scattered = true;
                }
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
fn absorb(gap_line: &mut Line, line: &Line, fate: Fate) {
    let Content::Gap(gap) = &mut gap_line.content else { return };
    let more = match &line.content {
        _ if fate == Fate::Repeat => Gap { repeats: 1, ..Gap::default() },
        Content::Record { count, .. } => Gap { calls: *count, ..Gap::default() },
        Content::Quote(_) if line.topic == Topic::User => Gap { user_messages: 1, ..Gap::default() },
        Content::Quote(_) => Gap { remarks: 1, ..Gap::default() },
        Content::Gap(other) => *other,
    };
    gap.calls = gap.calls.saturating_add(more.calls);
    gap.remarks = gap.remarks.saturating_add(more.remarks);
    gap.user_messages = gap.user_messages.saturating_add(more.user_messages);
    gap.is_scattered |= more.is_scattered;
    gap.repeats = gap.repeats.saturating_add(more.repeats);
    if let Some((first, last)) = line.ids {
        gap_line.ids = Some((gap_line.id().unwrap_or(first), last));
    }
}
