//! On which day each item happened, as far as the history's times tell.

use std::fmt;

use chrono::{Datelike, NaiveDate};

use super::{ItemIndex, Transcript};

const DAY_MS: f64 = 86_400_000.0;
/// An earlier time is counted from the start of a process, and not from 1970.
const EARLIEST_MS: f64 = 1e12;

/// A date in UTC. Nothing in a history tells the user's own zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Day(NaiveDate);

impl Day {
    fn of(time_ms: f64) -> Option<Self> {
        NaiveDate::from_epoch_days((time_ms / DAY_MS) as i32).filter(|_| time_ms >= EARLIEST_MS).map(Self)
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        text.strip_suffix(" UTC")?.split_once(' ')?.1.parse().ok().map(Self)
    }
}

/// With its weekday, so that "next Friday" can be worked out.
impl fmt::Display for Day {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {} UTC", self.0.weekday(), self.0)
    }
}

impl Transcript {
    /// An item with no time has the day of the one before it.
    pub fn day_of(&self, item: ItemIndex) -> Option<Day> {
        self.days[..self.days.partition_point(|&(first, _)| first <= item)].last().map(|&(_, day)| day)
    }

    /// Takes in the time of the items that come next. If that is on another day, it gives a number for that day.
    pub(super) fn see_time(&mut self, time_ms: Option<f64>) -> Option<u64> {
        let day = Day::of(time_ms?).filter(|&day| self.days.last().is_none_or(|&(_, last)| last != day))?;
        self.days.push((self.end(), day));
        Some(day.0.to_epoch_days() as u64)
    }
}
