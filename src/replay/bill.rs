//! What a bill was spent on, and why a policy's came to more than that without pruning.

use serde::Serialize;

use super::outcome::Explanation;
use super::tariff::Tariff;
use super::walk::Run;

/// A bill counts as dearer from this share above the other. Less would be shown as no change.
const DEARER_BY: f64 = 0.0005;

/// A bill in dollars, by what it was spent on. The parts add up to the bill.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BillParts {
    /// Input that was read from the cache.
    pub cache_reads: f64,
    /// Old input, or what stands in its place, that was paid for in full after an edit or a pause.
    pub rewrites: f64,
    /// Input that was sent for the first time.
    pub new_input: f64,
    pub output: f64,
    /// The extra requests for missed quotes.
    pub refetches: f64,
    /// The requests in which the host had a model summarise the history.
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

pub fn explain(run: &Run, unpruned: &Run) -> Explanation {
    Explanation { parts: run.bill, why_dearer: why_dearer(run, unpruned) }
}

/// One sentence that names the largest of the extra costs, if the run cost more than the unpruned one.
fn why_dearer(run: &Run, unpruned: &Run) -> Option<String> {
    let extra = run.bill.total() - unpruned.bill.total();
    if extra <= unpruned.bill.total() * DEARER_BY {
        return None;
    }
    let edits = run.rewrites_after_edits;
    let refetches = run.bill.refetches;
    let summaries = run.bill.summaries - unpruned.bill.summaries;
    // The rest of the difference comes from the size of the requests. It is negative where they were smaller.
    let sizes = extra - edits - refetches - summaries;
    let largest = edits.max(refetches).max(summaries).max(sizes);

    let cause = if largest == edits {
        let batches = counted(run.batches.len(), "batch", "batches");
        format!("Rewriting the cache after {batches} cost {}", dollars(edits))
    } else if largest == refetches {
        let quotes = counted(run.misses.len(), "missed quote", "missed quotes");
        format!("Fetching text again for {quotes} cost {}", dollars(refetches))
    } else if largest == summaries {
        format!("The host had to summarise more, which cost {}", dollars(summaries))
    } else {
        return Some(why_larger(run, unpruned, sizes));
    };
    let saved = -(sizes.min(0.0) + summaries.min(0.0));
    let others = extra + saved - largest;
    let beside = if others > largest / 20.0 { format!(", other extras {}", dollars(others)) } else { String::new() };
    let gain = if saved > 0.0 { format!("only {}", dollars(saved)) } else { "nothing".into() };
    Some(format!("{cause}{beside}, and sending less had saved {gain} when the session ended."))
}

fn why_larger(run: &Run, unpruned: &Run, cost: f64) -> String {
    let (ours, theirs) = (mean_thousands(run), mean_thousands(unpruned));
    let cost = dollars(cost);
    if ours <= theirs {
        return format!("Less of its input was read from the cache, which cost {cost} more.");
    }
    let cause = match unpruned.summaries.len() {
        0 => "It kept more than the host did".into(),
        count => format!("It kept more than the host's own {} did", counted(count, "compaction", "compactions")),
    };
    format!("{cause}, so the mean request was {ours}k tokens against {theirs}k, which cost {cost} more.")
}

/// The mean request, in whole thousands of tokens.
fn mean_thousands(run: &Run) -> usize {
    let tokens: f64 = run.cached.iter().chain(&run.written).sum();
    (tokens / run.cached.len() as f64 / 1000.0).round() as usize
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// With as many decimals as the report gives. Whole numbers keep the code that rounds floats out of the wasm.
fn dollars(amount: f64) -> String {
    let digits = if amount < 0.1 { 4 } else { 2 };
    let unit = 10_u64.pow(digits as u32);
    let units = (amount * unit as f64).round() as u64;
    format!("${}.{:0digits$}", units / unit, units % unit)
}
