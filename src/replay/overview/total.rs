//! The sum of some sessions.

use serde::Serialize;

use super::SessionFigures;
use crate::replay::figures::{change, listed};
use crate::replay::outcome::{BillCheck, Explanation, Outcome, none_as_null, pairs_as_object};
use crate::replay::{BASELINES, PRESETS, UNPRUNED};

/// The figures of several sessions as those of one. The peak is the highest, and what is kept is the mean by requests.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ReplayTotal {
    /// How many requests are billed. One that several files hold counts once, if they shared a `counted` set.
    pub requests: usize,
    /// The outcome of each policy, under its name. `"none"` is no pruning.
    #[serde(serialize_with = "pairs_as_object")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = r#"SessionReplay["outcomes"]"#))]
    pub outcomes: Vec<(&'static str, Outcome)>,
    /// What lies behind each policy's bill.
    #[serde(serialize_with = "pairs_as_object")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = r#"SessionReplay["explanations"]"#))]
    pub explanations: Vec<(&'static str, Explanation)>,
    /// How close the replay without pruning comes to the recorded bills, or `null` with no recorded usage. Sessions
    /// that were recorded with pruning on are left out.
    #[serde(serialize_with = "none_as_null")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "BillCheck | null"))]
    pub check: Option<BillCheck>,
}

impl ReplayTotal {
    pub(super) fn of(sessions: &[&SessionFigures]) -> Self {
        let policies = || BASELINES.iter().map(|(name, _)| *name).chain(PRESETS.iter().map(|(name, _)| *name));
        let checks = sessions.iter().filter(|session| !session.was_pruned).filter_map(|session| session.check);
        Self {
            requests: sessions.iter().map(|session| session.requests).sum(),
            outcomes: policies().map(|policy| (policy, outcome(sessions, policy))).collect(),
            explanations: policies().map(|policy| (policy, explanation(sessions, policy))).collect(),
            check: checks.reduce(|sum, check| BillCheck {
                requests: sum.requests + check.requests,
                recorded: sum.recorded + check.recorded,
                replayed: sum.replayed + check.replayed,
            }),
        }
    }
}

pub fn outcome(sessions: &[&SessionFigures], policy: &str) -> Outcome {
    let requests: usize = sessions.iter().map(|session| session.requests).sum();
    let mut sum = Outcome::default();
    for session in sessions {
        let (outcome, weight) = (session.outcome(policy), session.requests as f64);
        sum.bill += outcome.bill;
        sum.peak_tokens = sum.peak_tokens.max(outcome.peak_tokens);
        sum.batches += outcome.batches;
        sum.summaries += outcome.summaries;
        sum.simulated_summaries += outcome.simulated_summaries;
        sum.missed_quotes += outcome.missed_quotes;
        sum.kept.prompts += outcome.kept.prompts * weight;
        sum.kept.replies += outcome.kept.replies * weight;
        sum.kept.calls += outcome.kept.calls * weight;
        sum.kept.results += outcome.kept.results * weight;
    }
    for share in [&mut sum.kept.prompts, &mut sum.kept.replies, &mut sum.kept.calls, &mut sum.kept.results] {
        *share = if requests == 0 { 1.0 } else { *share / requests as f64 };
    }
    sum
}

pub fn explanation(sessions: &[&SessionFigures], policy: &str) -> Explanation {
    let mut sum = Explanation::default();
    for Explanation { parts, rereading, .. } in sessions.iter().filter_map(|session| session.explanations.get(policy)) {
        sum.parts.cache_reads += parts.cache_reads;
        sum.parts.rewrites += parts.rewrites;
        sum.parts.new_input += parts.new_input;
        sum.parts.output += parts.output;
        sum.parts.refetches += parts.refetches;
        sum.parts.summaries += parts.summaries;
        sum.rereading = rereading.map(|dollars| dollars + sum.rereading.unwrap_or(0.0));
    }
    sum
}

/// "-12% with careful, -27% with balanced and -30% with lean".
pub fn changes(cost: &dyn Fn(&str) -> f64) -> String {
    listed(&PRESETS.map(|(name, _)| format!("{} with {name}", change(cost(name), cost(UNPRUNED)))))
}
