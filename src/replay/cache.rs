//! A provider's prompt cache. It follows one conversation, so every entry is a prefix of the last request and is
//! known by its length in pieces. Length 0 is the system prompt and the tools.

use crate::models::CacheKind;

/// How many positions a breakpoint looks back for an earlier entry.
const LOOK_BACK: usize = 20;

pub struct PromptCache {
    kind: CacheKind,
    lifetime_ms: f64,
    /// The shortest comes first.
    entries: Vec<CachedPrefix>,
}

struct CachedPrefix {
    len: usize,
    expires_at: f64,
}

/// What the cache needs to know of one request.
pub struct Lookup<'a> {
    pub now: f64,
    pub len: usize,
    /// How many pieces the request shares with the one before.
    pub shared: usize,
    /// Where the caller put one more breakpoint.
    pub anchor: Option<usize>,
    /// Whether the provider counts the piece at this place and the piece before it as one position.
    pub continues: &'a dyn Fn(usize) -> bool,
}

impl Lookup<'_> {
    /// Whether a breakpoint after `breakpoint` pieces looks back far enough to find a prefix of `prefix_len`.
    fn reaches(&self, breakpoint: usize, prefix_len: usize) -> bool {
        if breakpoint < prefix_len {
            return false;
        }
        let mut positions = (prefix_len..breakpoint).filter(|&place| !(self.continues)(place));
        positions.nth(LOOK_BACK).is_none()
    }
}

impl PromptCache {
    pub fn new(kind: CacheKind, ttl_seconds: f64) -> Self {
        Self { kind, lifetime_ms: ttl_seconds * 1000.0, entries: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    pub fn is_warm(&self, now: f64) -> bool {
        self.entries.iter().any(|entry| entry.expires_at >= now)
    }

    /// Stores a request, and gives the length of the prefix that was read back.
    pub fn send(&mut self, lookup: Lookup) -> Option<usize> {
        self.entries.retain(|entry| entry.expires_at >= lookup.now);
        match self.kind {
            CacheKind::None => None,
            CacheKind::Prefix => self.send_whole(&lookup),
            CacheKind::Breakpoint => self.send_with_breakpoints(&lookup),
        }
    }

    /// Any prefix of the last request can be read back, so one entry is enough.
    fn send_whole(&mut self, lookup: &Lookup) -> Option<usize> {
        let was_alive = self.entries.pop().is_some();
        self.store(lookup.len, lookup.now);
        if was_alive { Some(lookup.shared) } else { None }
    }

    fn send_with_breakpoints(&mut self, lookup: &Lookup) -> Option<usize> {
        self.entries.retain(|entry| entry.len <= lookup.shared);
        let mut breakpoints = vec![0, lookup.len];
        if let Some(anchor) = lookup.anchor {
            breakpoints.push(anchor);
        }
        let is_reached = |len: usize| breakpoints.iter().any(|&breakpoint| lookup.reaches(breakpoint, len));
        let hit = self.entries.iter().map(|entry| entry.len).rfind(|&len| is_reached(len));

        for breakpoint in breakpoints {
            self.store(breakpoint, lookup.now);
        }
        // Reading an entry renews it.
        if let Some(len) = hit {
            self.store(len, lookup.now);
        }
        hit
    }

    /// Adds the prefix of this length, or renews it.
    fn store(&mut self, len: usize, now: f64) {
        let expires_at = now + self.lifetime_ms;
        match self.entries.binary_search_by_key(&len, |entry| entry.len) {
            Ok(at) => self.entries[at].expires_at = expires_at,
            Err(at) => self.entries.insert(at, CachedPrefix { len, expires_at }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn send(cache: &mut PromptCache, seconds: f64, len: usize, shared: usize, anchor: Option<usize>) -> Option<usize> {
        cache.send(Lookup { now: seconds * 1000.0, len, shared, anchor, continues: &|_| false })
    }

    #[test]
    fn a_prefix_cache_reads_up_to_the_edit_while_it_lives() {
        let mut cache = PromptCache::new(CacheKind::Prefix, 300.0);
        assert_eq!(send(&mut cache, 0.0, 50, 0, None), None);
        assert_eq!(send(&mut cache, 300.0, 60, 37, None), Some(37));
        assert_eq!(send(&mut cache, 601.0, 70, 60, None), None);
    }

    #[test]
    fn a_breakpoint_cache_loses_all_before_an_edit_unless_it_was_anchored() {
        for (anchor, hit) in [(None, 0), (Some(30), 30)] {
            let mut cache = PromptCache::new(CacheKind::Breakpoint, 300.0);
            send(&mut cache, 0.0, 100, 0, anchor);
            assert_eq!(send(&mut cache, 1.0, 102, 100, anchor), Some(100));
            assert_eq!(send(&mut cache, 2.0, 90, 35, anchor), Some(hit));
        }
    }

    #[test]
    fn a_breakpoint_looks_back_twenty_positions() {
        for (len, is_one_run, hit) in [(25, false, 5), (26, false, 0), (60, true, 5)] {
            let mut cache = PromptCache::new(CacheKind::Breakpoint, 300.0);
            send(&mut cache, 0.0, 5, 0, None);
            let lookup = Lookup { now: 1.0, len, shared: 5, anchor: None, continues: &|at| is_one_run && at > 5 };
            assert_eq!(cache.send(lookup), Some(hit));
        }
    }

    #[test]
    fn reading_a_long_entry_does_not_renew_a_short_one() {
        let mut cache = PromptCache::new(CacheKind::Breakpoint, 300.0);
        for (step, seconds) in [0.0, 200.0, 400.0, 600.0].into_iter().enumerate() {
            send(&mut cache, seconds, 2 * step + 2, 2 * step, None);
        }
        assert_eq!(send(&mut cache, 601.0, 8, 3, None), Some(0));
    }
}
