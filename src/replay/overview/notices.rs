//! The ways in which the figures are not what they seem. One session is told of in full, and several are counted.

use serde::Serialize;

use super::{SessionFigures, total};
use crate::replay::UNPRUNED;
use crate::replay::figures::{change, counted, dollars, listed, thousands};
use NoticeCode::*;

/// Less than this share of the largest request can be an error in fitting the sizes.
const LEAST_CLEARED_SHARE: f64 = 0.1;

/// The kinds of doubt about a replay's figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum NoticeCode {
    FarOff,
    DefaultPrices,
    WasPruned,
    WasCleared,
    SeveralModels,
    SimulatedCompactions,
    SharedRequests,
    Warnings,
}

/// Something that qualifies a replay's figures.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ReplayNotice {
    /// The kind of notice.
    ///
    /// - `"far-off"`: the replay without pruning is more than 25% from the recorded bill.
    /// - `"default-prices"`: the model is unknown or not named, so its prices are a guess.
    /// - `"was-pruned"`: the session was recorded with pruning on.
    /// - `"was-cleared"`: its usage shows that results had already been taken out.
    /// - `"several-models"`: all its requests are priced as one of the models that answered.
    /// - `"simulated-compactions"`: a request was over the limit, so a summary was simulated.
    /// - `"shared-requests"`: some of its requests are counted in another session.
    /// - `"warnings"`: it has `warnings`.
    pub code: NoticeCode,
    /// The notice in words.
    pub message: String,
}

pub fn notices(sessions: &[&SessionFigures]) -> Vec<ReplayNotice> {
    let notice = |code| {
        let message = match sessions {
            _ if code == SimulatedCompactions => simulated_compactions(sessions),
            [session] => about_one(code, session),
            _ => about_several(code, sessions),
        };
        Some(ReplayNotice { code, message: message? })
    };
    let codes =
        [FarOff, DefaultPrices, WasPruned, WasCleared, SeveralModels, SimulatedCompactions, SharedRequests, Warnings];
    codes.into_iter().filter_map(notice).collect()
}

fn applies(code: NoticeCode, session: &SessionFigures) -> bool {
    match code {
        FarOff => session.is_far_off,
        DefaultPrices => session.has_default_prices,
        WasPruned => session.was_pruned,
        WasCleared => session.cleared_tokens > session.outcome(UNPRUNED).peak_tokens * LEAST_CLEARED_SHARE,
        SeveralModels => !session.other_models.is_empty(),
        SimulatedCompactions => session.outcome(UNPRUNED).simulated_summaries > 0,
        SharedRequests => session.shared_requests > 0,
        // Default prices come with a warning of their own.
        Warnings => session.warnings.len() > usize::from(session.has_default_prices),
    }
}

fn about_one(code: NoticeCode, session: &SessionFigures) -> Option<String> {
    Some(match code {
        _ if !applies(code, session) => return None,
        FarOff => format!(
            "The replay is {} from this session's recorded bill, so do not rely on its saving. The host or the \
             provider did something that the file does not show.",
            session.check.map(|check| change(check.replayed, check.recorded))?
        ),
        DefaultPrices => "The model is unknown, so these are default prices.".into(),
        WasPruned => {
            let paid = |recorded| format!(" Its input in fact cost {}.", dollars(recorded));
            format!(
                "It was recorded with pruning on. \"No pruning\" is what its originals would have cost, not what you \
                 paid.{}",
                session.check.map(|check| paid(check.recorded)).unwrap_or_default()
            )
        }
        WasCleared => format!(
            "Its usage shows that the host or a pruner had already taken out about {} tokens. Every policy has that \
             saving, \"no pruning\" too.",
            thousands(session.cleared_tokens)
        ),
        SeveralModels => format!(
            "It is priced as one model, though {} answered beside {}.",
            listed(&session.other_models),
            session.recorded_model.as_deref()?
        ),
        SharedRequests if session.requests == 0 => "All its requests are counted in another session.".into(),
        SharedRequests => {
            format!(
                "{} counted in another session.",
                counted(session.shared_requests, "more request is", "more requests are")
            )
        }
        Warnings => format!("It has {}.", counted(session.warnings.len(), "warning", "warnings")),
        SimulatedCompactions => return None,
    })
}

fn about_several(code: NoticeCode, sessions: &[&SessionFigures]) -> Option<String> {
    let (one, many) = match code {
        FarOff => ("is more than 25% off its recorded bill", "are more than 25% off their recorded bills"),
        DefaultPrices => {
            ("is at default prices, its model being unknown", "are at default prices, their models being unknown")
        }
        WasPruned => (
            "was recorded with pruning on, so \"no pruning\" is not what it cost",
            "were recorded with pruning on, so \"no pruning\" is not what they cost",
        ),
        WasCleared => ("had been cut down by its host or a pruner", "had been cut down by their hosts or a pruner"),
        SeveralModels => ("had several models, and is priced as one", "had several models, and each is priced as one"),
        Warnings => ("has a warning", "have warnings"),
        SimulatedCompactions | SharedRequests => return None,
    };
    let others: Vec<&SessionFigures> = sessions.iter().copied().filter(|session| !applies(code, session)).collect();
    let count = sessions.len() - others.len();
    let mut message = counted(count, &format!("session {one}"), &format!("sessions {many}"));
    if code == FarOff && !others.is_empty() {
        message += "; for the others, the bill changes by ";
        message += &total::changes(&|policy| total::outcome(&others, policy).bill);
    }
    (count > 0).then(|| message + ".")
}

fn simulated_compactions(sessions: &[&SessionFigures]) -> Option<String> {
    let count = total::outcome(sessions, UNPRUNED).simulated_summaries;
    (count > 0).then(|| {
        let compactions = counted(count, "compaction", "compactions");
        format!("\"No pruning\" has {compactions} that the host did not record. The replay simulates one wherever a request passes the limit.")
    })
}
