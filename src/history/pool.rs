//! The histories that are remembered between calls, within a bound on the memory in use.
//!
//! A history is known by the fingerprints of its messages. What is kept of it is small and dear to work out: its
//! transcript's items and its plan. Its text stays with the caller, and is fetched when something looks at it.

use std::rc::Rc;

use super::reading::UNSETTLED_MESSAGES;
use super::values::Fetch;
use super::{History, Values};

/// These many keep the text that they have fetched, while there is room. One request can use three: its history, for
/// pruning and for recall, and the messages to mark.
const RECENT_HISTORIES: usize = 3;
/// Finding a history takes a look at each.
const MOST_HISTORIES: usize = 4096;
const PROBES: usize = 4;

/// What a history is remembered under.
pub struct Key {
    /// A history and its pruned copy are much alike. Kept apart, they do not take each other's place on every call.
    pub purpose: u32,
    /// One for each message.
    pub fingerprints: Vec<u64>,
}

impl Key {
    /// Any answer gives the right result. A good one gives it quickly.
    fn seems_to_lead_to(&self, later: &Self) -> bool {
        let length = self.fingerprints.len();
        if self.purpose != later.purpose {
            return false;
        }
        // The first message may be a system prompt that all conversations share.
        let last = (length - 1).min(length.saturating_sub(1 + UNSETTLED_MESSAGES).max(1));
        let is_shared = |at: usize| self.fingerprints.get(at) == later.fingerprints.get(at);
        (1..=PROBES).rev().all(|probe| is_shared((last * probe).div_ceil(PROBES)))
    }

    /// Whether `later` is this history with its oldest messages left out, but for a head that both have.
    /// A slide goes unseen if the system prompt changes too, or if the messages get new ids.
    fn slid_to(&self, later: &Self) -> bool {
        let head = self.fingerprints.iter().zip(&later.fingerprints).take_while(|(old, new)| old == new).count();
        let opening = later.fingerprints.get(head..head + 2).filter(|_| self.purpose == later.purpose);
        opening.is_some_and(|opening| self.fingerprints[head..].windows(2).any(|pair| pair == opening))
    }
}

pub struct Pool {
    /// Least recently used first.
    #[allow(clippy::vec_box, reason = "a history is large, and taking one out moves all after it")]
    kept: Vec<Box<(Key, History)>>,
    /// All that is allocated counts, the history in use included.
    pub most_bytes: usize,
    bytes_in_use: fn() -> usize,
}

impl Pool {
    pub const fn new(bytes_in_use: fn() -> usize) -> Self {
        Self { kept: Vec::new(), most_bytes: 0, bytes_in_use }
    }

    /// Takes out the history that most likely grew into this one, or gives an empty one.
    pub fn take(&mut self, key: &Key) -> Taken {
        let found = self.kept.iter().rposition(|kept| kept.0.seems_to_lead_to(key));
        let Some(found) = found else {
            let has_slid = self.kept.iter().any(|kept| kept.0.slid_to(key));
            return Taken { history: History { has_slid, ..History::default() }, ..Taken::default() };
        };
        let (Key { fingerprints, .. }, history) = *self.kept.remove(found);
        Taken { fingerprints, history }
    }

    pub fn put(&mut self, key: Key, mut history: History) {
        // An empty history would seem to lead to every other, and hide the one that does.
        if key.fingerprints.is_empty() {
            return;
        }
        Rc::make_mut(&mut history.values).fetch = None;
        self.kept.push(Box::new((key, history)));
        if let Some(no_longer_recent) = self.kept.iter_mut().nth_back(RECENT_HISTORIES) {
            no_longer_recent.1.forget_text();
        }
        if self.kept.len() > MOST_HISTORIES {
            self.forget_one();
        }
        self.shrink_to(0);
    }

    /// Makes room for a call's own work. The recent histories stay, since a search must not cost its session the plan.
    pub fn make_room(&mut self) {
        self.shrink_to(RECENT_HISTORIES);
    }

    /// Forgets what is cheapest to work out again for its size: text, then search indexes, then whole histories.
    fn shrink_to(&mut self, fewest_histories: usize) {
        let has_room = || (self.bytes_in_use)() <= self.most_bytes;
        let first_recent = self.kept.len().saturating_sub(RECENT_HISTORIES);
        for kept in self.kept[first_recent..].iter_mut().take_while(|_| !has_room()) {
            kept.1.forget_text();
        }
        for kept in self.kept.iter_mut().filter(|kept| !kept.1.index.is_empty()).take_while(|_| !has_room()) {
            kept.1.index = Default::default();
        }
        while (self.bytes_in_use)() > self.most_bytes && self.kept.len() > fewest_histories {
            self.forget_one();
        }
    }

    /// Forgets the older of two that are picked by chance. If it were always the oldest, then one conversation too many
    /// among some that take turns would push out each just before its turn.
    fn forget_one(&mut self) {
        let choices = self.kept.len().saturating_sub(RECENT_HISTORIES).max(1);
        let chance = self.kept.last().and_then(|newest| newest.0.fingerprints.last().copied()).unwrap_or(0);
        let [first, second] = [chance as u32, (chance >> 32) as u32].map(|bits| bits as usize % choices);
        self.kept.remove(first.min(second));
    }
}

/// A history as it was when it was last used.
#[derive(Default)]
pub struct Taken {
    fingerprints: Vec<u64>,
    history: History,
}

impl Taken {
    /// Brings it up to date with the caller's messages.
    pub fn updated(self, key: &Key, fetch: Fetch) -> History {
        let Self { fingerprints: known, mut history } = self;
        let length = key.fingerprints.len();
        let changed = (0..length).filter(|&index| known.get(index) != Some(&key.fingerprints[index]));
        history.update_selected(length, changed.map(|index| (index, fetch(index))));
        Rc::make_mut(&mut history.values).fetch = Some(fetch);
        history
    }
}

impl History {
    fn forget_text(&mut self) {
        self.values = Rc::<Values>::default();
    }
}
