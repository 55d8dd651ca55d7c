//! Where to cut a history, and the text that stands for what comes before.

use serde::Serialize;

use super::{CompactionAction, HostState, refusal};
use crate::conventions::RecallOffer;
use crate::conventions::host_texts::{self, HostText};
use crate::cost::TokenScale;
use crate::error::Result;
use crate::history::{DigestOptions, History};
use crate::transcript::{Delivery, Message, PartKind, Role, Transcript};

// Shares of the room that the working copy has.
const KEPT_SHARE: f64 = 0.3;
const DIGEST_SHARE: f64 = 0.15;
/// An unpruned history that has to be shortened fills this much, so that the host does not compact at once.
const FILLED_SHARE: f64 = 0.9;
/// Until a reply says otherwise, the provider is taken to count this many tokens of such a history for each of ours.
const CAUTIOUS_SCALE: f64 = 1.25;

/// More than pi keeps by default: with less, it would refuse the user's own compaction as having nothing to do.
const MOST_KEPT_TOKENS: f64 = 32_000.0;
const MOST_DIGEST_TOKENS: f64 = 28_000.0;
/// A commit clears the user's screen, so it has to remove at least this share of the working copy.
const LEAST_GAIN: f64 = 0.25;

const REQUEST_OPENING: &str = "The steps after this summary continue the work on this request from the user:";

/// `summary` stands for the messages before `first_kept`, but for the system's.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Replacement {
    pub first_kept: usize,
    pub summary: String,
}

pub struct Cutter<'a> {
    pub history: &'a mut History,
    pub options: &'a DigestOptions,
    pub host: &'a HostState,
}

impl Cutter<'_> {
    /// A commit is read only once we are gone, and our tool with us. So it does not mention recall.
    pub fn commit(&mut self, is_forced: bool) -> Result<CompactionAction> {
        Ok(self.shorten(is_forced, &RecallOffer::NotOffered)?.map_or(CompactionAction::Wait, CompactionAction::Commit))
    }

    pub fn cut(&mut self, is_forced: bool) -> Result<CompactionAction> {
        Ok(self.shorten(is_forced, &self.options.recall)?.map_or(CompactionAction::Wait, CompactionAction::Cut))
    }

    pub fn system_tokens(&mut self) -> Result<f64> {
        Ok(system_tokens_in(&self.transcript()?))
    }

    /// Keeps as much of the history as the host has room for. Only a refusal for length calls for a new choice.
    pub fn fill_room(&mut self) -> Result<CompactionAction> {
        let (host, transcript) = (self.host, self.transcript()?);
        let room = match host.error.as_deref() {
            Some(error) if refusal::is_of_length(error) => host.request_tokens * refusal::accepted_share(error),
            Some(_) => return Ok(CompactionAction::Wait),
            None => host.room() / host.last_answered.map_or(CAUTIOUS_SCALE, TokenScale::likeliest),
        };
        if transcript.tokens() as f64 + host.overhead_tokens <= room {
            return Ok(CompactionAction::Wait);
        }
        let system = system_tokens_in(&transcript);
        let leaving = |summary_tokens: f64| {
            let cut =
                self.cut_keeping(&transcript, room * FILLED_SHARE - host.overhead_tokens - system - summary_tokens);
            cut.map(|cut| self.replacement(&transcript, cut, room, &self.options.recall)).transpose()
        };
        // A digest is mostly far under its bound. The first try tells its size, and the second gives the rest to steps.
        let Some(tried) = leaving(digest_tokens(room))? else { return Ok(CompactionAction::Wait) };
        let best = leaving(crate::tokens::count(&tried.summary) as f64)?;
        Ok(CompactionAction::Cut(best.unwrap_or(tried)))
    }

    fn transcript(&mut self) -> Result<Transcript> {
        self.history.transcript_for(self.options)
    }

    /// Shortens the working copy to its newest steps, unless too little would go.
    fn shorten(&mut self, is_forced: bool, recall: &RecallOffer) -> Result<Option<Replacement>> {
        let (room, transcript) = (self.host.room(), self.transcript()?);
        let whole = transcript.tokens() as f64;
        let (start, held, masked) =
            self.host.working_copy.map_or((0, whole, whole), |it| (it.start, it.tokens, it.masked_tokens));
        let kept = (room * KEPT_SHARE).min(MOST_KEPT_TOKENS).min(if is_forced { held / 2.0 } else { held });
        // The host keeps its messages as they are stored, which may be far longer than we read them.
        let cut = self.cut_keeping(&transcript, kept * masked / held).filter(|&cut| cut >= start);
        let going = transcript.messages.iter().take(cut.unwrap_or(0)).skip(start).filter(|it| is_step(it));
        let gain: usize = going.map(|message| message.size().tokens).sum();
        let cut = cut.filter(|_| is_forced || gain as f64 >= masked * LEAST_GAIN);
        cut.map(|cut| self.replacement(&transcript, cut, room, recall)).transpose()
    }

    /// The first message to keep, so that about `tokens` of the newest steps stay. At least one stays, and one goes.
    fn cut_keeping(&self, transcript: &Transcript, tokens: f64) -> Option<usize> {
        let can_cut = transcript.cut_points();
        let first_step = transcript.messages.iter().position(|it| is_step(it))?;
        let mut cut = None;
        let mut tokens_from_here = 0;
        for (index, message) in transcript.messages.iter_enumerated().skip(first_step + 1).rev() {
            tokens_from_here += message.size().tokens;
            if tokens_from_here as f64 > tokens && cut.is_some() {
                break;
            }
            let can_come_first = matches!(message.role, Role::User | Role::Model) && message.delivery == Delivery::Sent;
            if can_cut[index] && can_come_first && self.host.first_unread.is_none_or(|unread| index.0 <= unread) {
                cut = Some(index.0);
            }
        }
        cut
    }

    /// An earlier summary stays whole, a digest covers the steps after it, and the user's last request follows if it goes.
    fn replacement(&self, transcript: &Transcript, cut: usize, room: f64, recall: &RecallOffer) -> Result<Replacement> {
        let going = || transcript.messages.iter().take(cut).enumerate();
        let is_digested = |message: &Message| is_step(message) && message.delivery != Delivery::Failed;
        let steps: Vec<usize> = going().filter(|(_, it)| is_digested(it)).map(|(index, _)| index).collect();
        let max_tokens = digest_tokens(room) as usize;
        let mut options =
            DigestOptions { max_tokens: Some(max_tokens), recall: recall.clone(), ..self.options.clone() };
        options.protect.messages =
            options.protect.messages.iter().filter_map(|it| steps.binary_search(it).ok()).collect();
        let values: Vec<_> = steps.iter().map(|&index| self.history.values()[index].clone()).collect();

        let mut texts: Vec<_> = going().filter(|(_, it)| it.role == Role::Summary).map(|(_, it)| text_of(it)).collect();
        let mut digested = History::new(&values);
        digested.outcomes = self.history.outcomes.clone();
        texts.push(digested.digest(&options)?);
        let mut requests = transcript.messages.iter().enumerate().map(|(index, it)| (index, users_words_in(it)));
        if let Some((index, request)) = requests.rfind(|(_, words)| !words.is_empty())
            && index < cut
            && crate::tokens::count(&request) <= max_tokens
        {
            texts.push(format!("{REQUEST_OPENING}\n{request}"));
        }
        texts.retain(|text| !text.is_empty());
        Ok(Replacement { first_kept: cut, summary: texts.join("\n\n") })
    }
}

fn digest_tokens(room: f64) -> f64 {
    (room * DIGEST_SHARE).min(MOST_DIGEST_TOKENS).round()
}

/// System text stays wherever it stands, and an earlier summary is carried on.
fn is_step(message: &Message) -> bool {
    !matches!(message.role, Role::System | Role::Summary)
}

fn system_tokens_in(transcript: &Transcript) -> f64 {
    transcript.messages.iter().filter(|it| it.role == Role::System).map(|it| it.size().tokens as f64).sum()
}

/// A user's message can also hold a result, a host's notice or what another agent has sent.
fn users_words_in(message: &Message) -> String {
    let is_users = message.role == Role::User && !message.is_from_agent;
    let texts = message.parts.iter().filter(|part| is_users && part.kind == PartKind::Text).map(|part| &*part.text);
    texts.filter(|text| host_texts::recognise(text) != Some(HostText::Notice)).collect::<Vec<&str>>().join("\n")
}

fn text_of(message: &Message) -> String {
    let texts = message.parts.iter().filter(|part| part.kind == PartKind::Text);
    texts.map(|part| &*part.text).collect::<Vec<&str>>().join("\n")
}
