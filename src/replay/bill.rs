//! What a bill was spent on, and why a policy's came to more than that without pruning.

use serde::{Deserialize, Serialize};

use super::figures::{counted, dollars};
use super::tariff::Tariff;
use super::walk::Run;

/// A bill counts as dearer from this share above the other. Less would be shown as no change.
const DEARER_BY: f64 = 0.0005;
/// What a model read again after each fold, in live runs.
const REREAD_TOKENS: f64 = crate::plan::REREAD_TOKENS as f64;

/// A bill in dollars, by what it was spent on. The parts add up to the bill.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BillParts {
    /// Input that was read from the cache.
    pub cache_reads: f64,
    /// Old input, or what stands in its place, that was paid for in full after an edit or a pause.
    pub rewrites: f64,
    /// Input that was sent for the first time.
    pub new_input: f64,
    /// The recorded replies.
    pub output: f64,
    /// One more request for each missed quote: an edit that quoted lines which had been set aside.
    pub refetches: f64,
    /// The requests in which a model summarised the history.
    pub summaries: f64,
}

/// The tokens of one request, as the cache divides them.
pub struct InputTokens {
    pub cached: f64,
    pub written: f64,
}

impl BillParts {
    pub fn total(&self) -> f64 {
        self.cache_reads + self.rewrites + self.new_input + self.output + self.refetches + self.summaries
    }

    /// Adds one request's input. `rewritten` is the share of its written tokens that is not new.
    pub(super) fn add_input(&mut self, tariff: &Tariff, input: &InputTokens, rewritten: f64) {
        let rates = tariff.rates_at(input.cached + input.written);
        self.cache_reads += input.cached * rates.read;
        self.rewrites += rewritten * rates.write;
        self.new_input += (input.written - rewritten) * rates.write;
    }
}

/// What no recording shows: after each of these requests the model asks for some text again, which takes one more
/// request, and which every request then carries until the next of them.
pub fn rereading(run: &Run, cuts: &[usize], tariff: &Tariff) -> f64 {
    let mut dollars = 0.0;
    for (place, &cut) in cuts.iter().enumerate() {
        let size = run.cached[cut] + run.written[cut];
        let carried_by = cuts.get(place + 1).unwrap_or(&run.cached.len()) - cut - 1;
        dollars += tariff.input(size, REREAD_TOKENS) + carried_by as f64 * REREAD_TOKENS * tariff.rates_at(size).read;
    }
    dollars
}

/// One sentence that names the extra costs, the largest first, if the run cost more than the unpruned one.
/// `compactions` are those that the file records. One that the replay only simulated is never given as a cause.
pub fn why_dearer(run: &Run, unpruned: &Run, compactions: usize) -> Option<String> {
    let extra = run.bill.total() - unpruned.bill.total();
    if extra <= unpruned.bill.total() * DEARER_BY {
        return None;
    }
    let (edits, refetches) = (run.rewrites_after_edits, run.bill.refetches - unpruned.bill.refetches);
    // The rest of the difference comes from the size of the requests, and from the summaries that their size led to.
    let sizes = extra - edits - refetches;
    if sizes > edits.max(refetches) {
        return Some(why_larger(run, unpruned, compactions, sizes));
    }

    let batches = counted(run.batches.len(), "batch", "batches");
    let quotes = counted(run.misses.len(), "missed quote", "missed quotes");
    let rewriting = format!("rewriting the cache after {batches} cost {}", dollars(edits));
    let fetching = format!("fetching text again for {quotes} cost {}", dollars(refetches));
    let (mut sentence, second) = if edits >= refetches { (rewriting, fetching) } else { (fetching, rewriting) };
    sentence[..1].make_ascii_uppercase();
    if edits.min(refetches) > 0.0 {
        sentence += &format!(" and {second}");
    }
    let rest = if sizes > 0.0 { "and the requests themselves cost another" } else { "while pruning saved only" };
    Some(format!("{sentence}, {rest} {} {}.", dollars(sizes.abs()), why_so_little(run, compactions)))
}

/// A saving is small where the host already kept the requests short, or where too few requests followed.
fn why_so_little(run: &Run, compactions: usize) -> String {
    if compactions > 0 {
        return format!("against {}", compacting_host(compactions));
    }
    match run.batches.first() {
        Some(first) => format!("in the {} that it shortened", counted(run.cached.len() - first, "request", "requests")),
        None => "in all".into(),
    }
}

fn why_larger(run: &Run, unpruned: &Run, compactions: usize, cost: f64) -> String {
    let (ours, theirs) = (mean_thousands(run), mean_thousands(unpruned));
    if ours <= theirs {
        let has_more_summaries = run.bill.summaries - unpruned.bill.summaries > cost / 2.0;
        let cause =
            if has_more_summaries { "It went over the limit more often" } else { "Less was read from the cache" };
        return format!("{cause}, which cost {} more.", dollars(cost));
    }
    let cost = dollars(cost);
    if compactions == 0 {
        return format!("The mean request was {ours}k tokens against {theirs}k, for {cost} more.");
    }
    let rival = compacting_host(compactions);
    format!("It kept more than {rival}, so the mean request was {ours}k tokens against {theirs}k, for {cost} more.")
}

fn compacting_host(compactions: usize) -> String {
    match compactions {
        1 => "a host that compacted the history once".into(),
        2 => "a host that compacted the history twice".into(),
        count => format!("a host that compacted the history {count} times"),
    }
}

/// The mean request, in whole thousands of tokens.
fn mean_thousands(run: &Run) -> usize {
    let tokens: f64 = run.cached.iter().chain(&run.written).sum();
    (tokens / run.cached.len() as f64 / 1000.0).round() as usize
}
