//! How many tokens the provider counted for each of ours, from how the requests grew by both counts.

use crate::cost::TokenScale;
use crate::replay::recording::RecordedRequest;
use crate::transcript::Transcript;

/// A smaller step says more about the provider's framing than about its tokenizer.
const LEAST_STEP_TOKENS: f64 = 100.0;
/// Usage that grows by less than this share of the messages is not their size. Some gateways log only what was not cached.
const LEAST_CREDIBLE_RATIO: f64 = 0.25;
/// It takes this many steps to doubt the usage.
const LEAST_STEPS_TO_DOUBT: usize = 4;

/// `None` if the usage is not the size of the requests.
pub fn fit_scale(requests: &[RecordedRequest], transcript: &Transcript) -> Option<f64> {
    let main: Vec<&RecordedRequest> = requests.iter().filter(|request| !request.is_side).collect();
    let mut net = TokenScale::default();
    let mut until_last_fall = None;
    let mut ratios: Vec<f64> = Vec::new();
    for pair in main.windows(2) {
        let (earlier, later) = (pair[0], pair[1]);
        let (Some(before), Some(after)) = (earlier.usage, later.usage) else { continue };
        if later.summary.is_some() || later.changes_model {
            continue;
        }
        let growth = TokenScale { theirs: after.context() - before.context(), ours: later.counted - earlier.counted };
        net.add(growth);
        if growth.theirs < 0.0 {
            until_last_fall = Some(net);
        }
        if growth.ours >= LEAST_STEP_TOKENS {
            let ratio = ratio_of(growth, before.output, transcript.tokens_in(earlier.reply.clone()) as f64);
            ratios.insert(ratios.partition_point(|&smaller| smaller < ratio), ratio);
        }
    }
    if ratios.is_empty() {
        return Some(1.0);
    }
    // The median is not moved by a few steps in which tools were loaded or a result was cut short.
    let usual = ratios[ratios.len() / 2];
    if usual < LEAST_CREDIBLE_RATIO && ratios.len() >= LEAST_STEPS_TO_DOUBT {
        // Usage that tells of cache reads is the whole request. Then the host takes out about as much as it adds.
        let is_whole = main.iter().any(|request| request.usage.is_some_and(|usage| usage.cache_read > 0.0));
        return is_whole.then_some(1.0);
    }
    // Growth that a later fall took back was not the tokenizer's.
    let ratio = usual.min(until_last_fall.unwrap_or(net).observed().max(1.0));
    Some(TokenScale { theirs: ratio * net.ours, ours: net.ours }.likeliest())
}

/// A reply can hold more reasoning than the file shows, which is no sign of another tokenizer.
fn ratio_of(growth: TokenScale, output: f64, reply_tokens: f64) -> f64 {
    let beside_reply = TokenScale { theirs: growth.theirs - output, ours: growth.ours - reply_tokens };
    if output > reply_tokens && beside_reply.ours >= LEAST_STEP_TOKENS {
        growth.observed().min(beside_reply.observed().max(1.0))
    } else {
        growth.observed()
    }
}
