//! What the terminal, the JSON and the page say of a set of replayed sessions: their `total`, the `advice` on a
//! preset, and the `notices` that qualify the figures.

mod advice;
mod notices;
mod total;

use advice::Advice;
use notices::ReplayNotice;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use total::ReplayTotal;

use super::figures::{change, counted, dollars};
use super::outcome::{BillCheck, Explanation, Outcome};

/// What is read of a `SessionReplay` when its caller hands it back.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SessionFigures {
    source: String,
    model: Option<String>,
    recorded_model: Option<String>,
    other_models: Vec<String>,
    was_pruned: bool,
    cleared_tokens: f64,
    is_repriced: bool,
    has_default_prices: bool,
    requests: usize,
    shared_requests: usize,
    outcomes: FxHashMap<String, Outcome>,
    explanations: FxHashMap<String, Explanation>,
    check: Option<BillCheck>,
    is_far_off: bool,
    warnings: Vec<String>,
}

impl SessionFigures {
    fn outcome(&self, policy: &str) -> Outcome {
        self.outcomes.get(policy).copied().unwrap_or_default()
    }
}

/// What some sessions come to together.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Overview {
    /// Their figures, summed as those of one session.
    pub total: ReplayTotal,
    /// Which preset to use for them, and why.
    pub advice: Advice,
    /// What a reader must know before relying on the figures.
    pub notices: Vec<ReplayNotice>,
    /// Short phrases for under a heading, such as the number of requests.
    pub facts: Vec<String>,
    /// The total's `check`, as a sentence.
    pub check_sentence: String,
}

pub fn overview(sessions: &[SessionFigures]) -> Overview {
    let sessions: Vec<&SessionFigures> = sessions.iter().collect();
    let total = ReplayTotal::of(&sessions);
    Overview {
        advice: advice::advise(&sessions),
        notices: notices::notices(&sessions),
        facts: facts(&sessions, &total),
        check_sentence: check_sentence(total.check, sessions.iter().any(|session| session.is_repriced)),
        total,
    }
}

fn facts(sessions: &[&SessionFigures], total: &ReplayTotal) -> Vec<String> {
    let mut facts = match sessions {
        [session] => vec![session.source.clone(), session.recorded_model.clone().unwrap_or("no model recorded".into())],
        _ => Vec::new(),
    };
    for session in sessions.iter().filter(|session| session.is_repriced) {
        let fact = format!("priced as {}", session.model.as_deref().unwrap_or("the given profile"));
        if !facts.contains(&fact) {
            facts.push(fact);
        }
    }
    facts.push(counted(total.requests, "request", "requests"));
    facts
}

fn check_sentence(check: Option<BillCheck>, is_repriced: bool) -> String {
    let Some(BillCheck { requests, recorded, replayed }) = check else {
        return "No usage was recorded without pruning, so the bill could not be checked against it.".into();
    };
    format!(
        "Without pruning{}, input replays at {}: {} from the {} of usage recorded for {}.",
        if is_repriced { ", and at the recorded model's prices" } else { "" },
        dollars(replayed),
        change(replayed, recorded),
        dollars(recorded),
        counted(requests, "request", "requests"),
    )
}
