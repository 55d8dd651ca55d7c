//! Which preset to use. Any pruning costs the model some of its view, and each leaner preset more. So the advice is the
//! preset that keeps the most, among those that save enough and are nearly the cheapest.

use serde::Serialize;

use super::{SessionFigures, total};
use crate::plan::Preset;
use crate::replay::figures::{change, counted, percent, thousands};
use crate::replay::outcome::none_as_null;
use crate::replay::{BASELINES, PRESETS, UNPRUNED};

/// A smaller share of the bill is within the replay's own error.
const LEAST_SAVING: f64 = 0.05;
/// The share of the bill without pruning that is worth paying to keep more.
const PRICE_OF_KEEPING: f64 = 0.1;
/// A smaller difference in what two policies keep is not worth a word.
const LEAST_LOSS: f64 = 0.02;

/// Which preset to use: the one that keeps the most, among those that save nearly as much as the cheapest.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Advice {
    /// The preset to use, or `null` if none pays.
    #[serde(serialize_with = "none_as_null")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Preset | null"))]
    pub preset: Option<Preset>,
    /// The advice as one short sentence.
    pub verdict: String,
    /// Why, with each preset's change to the bill once likely re-reading is added.
    pub reason: String,
}

pub fn advise(all: &[&SessionFigures]) -> Advice {
    let trusted: Vec<&SessionFigures> = all.iter().copied().filter(|session| !session.is_far_off).collect();
    let is_guess = total::outcome(&trusted, UNPRUNED).bill < total::outcome(all, UNPRUNED).bill / 2.0;
    let sessions = if is_guess { all } else { &trusted };
    let cost = |policy: &str| {
        total::outcome(sessions, policy).bill + total::explanation(sessions, policy).rereading.unwrap_or(0.0)
    };
    let unpruned = cost(UNPRUNED);
    let cheapest = PRESETS.iter().map(|(name, _)| *name).min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(UNPRUNED);
    let chosen = PRESETS.into_iter().find(|(name, _)| {
        cost(name) < unpruned * (1.0 - LEAST_SAVING) && cost(name) <= cost(cheapest) + unpruned * PRICE_OF_KEEPING
    });

    let changes = format!("With likely re-reading added, the bill changes by {}.", total::changes(&cost));
    let mut sentences = match chosen {
        Some((name, _)) => {
            let why = why_chosen(name, cheapest);
            vec![Some(why), Some(changes), dearer_sessions(sessions, name), cheaper_rival(sessions, name)]
        }
        None => why_none(sessions, changes),
    };
    if is_guess {
        sentences.push(Some("This is only a guess, since the replay is far off the recorded bill.".into()));
    } else if trusted.len() < all.len() {
        sentences.push(Some("Sessions that are far off their recorded bills are not counted.".into()));
    }
    Advice {
        preset: chosen.map(|(_, preset)| preset),
        verdict: chosen.map_or("No preset pays here.".into(), |(name, _)| format!("Use {name}.")),
        reason: sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
    }
}

fn why_chosen(chosen: &str, cheapest: &str) -> String {
    if chosen != cheapest {
        format!("It keeps more than {cheapest}, and saves nearly as much.")
    } else if chosen == PRESETS[0].0 {
        "Of the presets, it saves the most and keeps the most.".into()
    } else {
        "The presets that keep more save too little beside it.".into()
    }
}

fn why_none(sessions: &[&SessionFigures], changes: String) -> Vec<Option<String>> {
    let unpruned = total::outcome(sessions, UNPRUNED);
    let why = if PRESETS.iter().any(|(name, _)| total::outcome(sessions, name).batches > 0) {
        format!("None saves {}. {changes}", percent(LEAST_SAVING))
    } else if unpruned.peak_tokens < 1000.0 {
        "There was nothing to set aside.".into()
    } else {
        format!("None found a batch worth making, in requests of up to {} tokens.", thousands(unpruned.peak_tokens))
    };
    let (most_careful, _) = PRESETS[0];
    vec![Some(why), (unpruned.summaries > 0).then(|| format!("To do without compactions, use {most_careful}."))]
}

/// A total can hide the sessions that lose. These are the bills as replayed, which the list of sessions shows.
fn dearer_sessions(sessions: &[&SessionFigures], preset: &str) -> Option<String> {
    let is_dearer =
        |session: &SessionFigures| session.explanations.get(preset).is_some_and(|it| it.why_dearer.is_some());
    let dearer = sessions.iter().filter(|session| is_dearer(session));
    let ratios: Vec<f64> =
        dearer.map(|session| session.outcome(preset).bill / session.outcome(UNPRUNED).bill).collect();
    let worst = ratios.iter().copied().reduce(f64::max)?;
    let count = counted(ratios.len(), "session is", "sessions are");
    Some(format!("As replayed, {count} dearer with {preset}, at worst {}.", change(worst, 1.0)))
}

fn cheaper_rival(sessions: &[&SessionFigures], preset: &str) -> Option<String> {
    let ours = total::outcome(sessions, preset);
    let rivals = BASELINES.iter().filter(|(_, rule)| rule.is_some());
    let (name, rival) =
        rivals.map(|(name, _)| (name, total::outcome(sessions, name))).min_by(|a, b| a.1.bill.total_cmp(&b.1.bill))?;
    if rival.bill >= ours.bill {
        return None;
    }
    let kinds = [
        ("prompts", rival.kept.prompts, ours.kept.prompts),
        ("calls", rival.kept.calls, ours.kept.calls),
        ("results", rival.kept.results, ours.kept.results),
    ];
    let largest_loss = kinds
        .into_iter()
        .filter(|(_, its, ours)| ours - its >= LEAST_LOSS)
        .max_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)));
    let loss = largest_loss
        .map(|(kind, its, ours)| format!(", but keeps {} of the {kind} against {}", percent(its), percent(ours)));
    Some(format!("{name} has a lower bill than {preset}{}.", loss.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replay::{Explanation, Outcome};

    /// A session that costs 100 without pruning, and so under each simple policy.
    fn session(bills: [f64; 3], rereading: f64) -> SessionFigures {
        let mut session = SessionFigures { requests: 1, ..SessionFigures::default() };
        for (name, _) in BASELINES {
            session.outcomes.insert(name.into(), Outcome { bill: 100.0, ..Outcome::default() });
        }
        for ((name, _), bill) in PRESETS.into_iter().zip(bills) {
            session.outcomes.insert(name.into(), Outcome { bill, batches: 1, ..Outcome::default() });
            let why_dearer = (bill > 100.0).then(String::new);
            let explanation = Explanation { rereading: Some(rereading), why_dearer, ..Explanation::default() };
            session.explanations.insert(name.into(), explanation);
        }
        session
    }

    #[test]
    fn a_leaner_preset_has_to_save_much_more() {
        let advised = |bills| advise(&[&session(bills, 0.0)]).preset;
        assert_eq!(advised([85.0, 67.0, 62.0]), Some(Preset::Balanced));
        assert_eq!(advised([70.0, 67.0, 62.0]), Some(Preset::Careful));
        assert_eq!(advised([70.0, 80.0, 90.0]), Some(Preset::Careful));
        assert_eq!(advised([85.0, 75.0, 62.0]), Some(Preset::Lean));
        assert_eq!(advised([100.0, 97.0, 92.0]), Some(Preset::Lean));
        assert_eq!(advised([100.0, 96.0, 120.0]), None);
    }

    #[test]
    fn rereading_can_eat_the_saving() {
        let Advice { preset, reason, .. } = advise(&[&session([99.0, 88.0, 86.0], 11.0)]);
        assert_eq!(preset, None);
        assert!(reason.ends_with("+10% with careful, -1% with balanced and -3% with lean."), "{reason}");
    }

    #[test]
    fn far_off_sessions_decide_only_if_they_are_most_of_the_bill() {
        let (sound, far_off) =
            (session([99.0; 3], 0.0), SessionFigures { is_far_off: true, ..session([50.0; 3], 0.0) });
        let without = advise(&[&sound, &far_off]);
        assert!(without.preset.is_none() && without.reason.contains("not counted"));
        let with = advise(&[&sound, &far_off, &far_off]);
        assert!(with.preset.is_some() && with.reason.contains("only a guess"));
    }

    #[test]
    fn it_owns_up_to_dearer_sessions_and_to_a_cheaper_rival() {
        let mut cheap = session([50.0; 3], 0.0);
        assert!(!advise(&[&cheap]).reason.contains("lower bill"));
        cheap.outcomes.insert("drop-100k".into(), Outcome { bill: 40.0, ..Outcome::default() });
        cheap.outcomes.get_mut("careful").unwrap().kept.calls = 1.0;
        cheap.outcomes.get_mut("drop-100k").unwrap().kept.calls = 0.5;
        let Advice { reason, .. } = advise(&[&cheap, &session([108.0; 3], 0.0)]);
        assert!(reason.contains("1 session is dearer with careful, at worst +8%. drop-100k has a lower"), "{reason}");
        assert!(reason.ends_with("but keeps 25% of the calls against 50%."), "{reason}");
    }
}
