//! Turns a passage of the history into the lines of a chapter.

mod calls;
mod open_items;
mod proposals;
mod quoted;
mod remarks;

use std::rc::Rc;

use calls::CallLines;
use open_items::OpenItems;
use quoted::Quoted;

use super::call::{describe_attachment, describe_call, name_of, path_end, source_of_document};
use super::chapter::{Chapter, ChapterContent};
use super::line::{Line, Topic};
use super::names::Ranking;
use super::quote::{Echo, Quote, QuoteKind, Source};
use super::role::{DigestRole, LONG_NOTICE_TOKENS};
use super::secrets::each_secret;
use crate::conventions::host_texts::HostText;
use crate::conventions::{ToolKind, arguments, results, todos};
use crate::text::{fenced_line, one_line, opening};
use crate::tokens;
use crate::transcript::{IndexRange, ItemIndex, MessageIndex, PartKind, RecallId, Role, StepIndex, Transcript};
use crate::value::Text;

/// A text in the user's turn of up to this many characters stays whole, even if we take it for the host's.
const SHORT_TEXT_CHARACTERS: usize = 2000;
const QUESTION_BYTES: usize = 1200;
const POINTER_BYTES: usize = 200;
const SOURCE_BYTES: usize = 400;
/// A name met this long before the end of its chapter counts half.
const HALF_FRESH_TOKENS: f32 = 30_000.0;

/// The items that a chapter is written on.
pub struct ChapterItems<'a> {
    pub transcript: &'a Transcript,
    /// In the order of the history.
    pub items: Vec<(ItemIndex, Coverage)>,
    /// The first item that is yet to happen.
    pub horizon: ItemIndex,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    /// The same, for an item that is still sent. Unmarked, it would seem to have happened twice.
    AlsoSent,
    /// The item is long and is still sent, so the chapter only marks its place.
    PlaceOnly,
    /// An earlier chapter marked its place, and now it goes.
    Overdue,
    /// The caller protects its tool's results, so it stands whole.
    Protected,
}

impl Coverage {
    /// For a digest that stands in place of all its items.
    pub fn of(transcript: &Transcript, item: ItemIndex, protected_tools: &[String]) -> Self {
        let is_protected = transcript.items[item].kind == PartKind::Result
            && protected_tools.iter().any(|tool| tool == &*transcript.call_of(item).tool.name);
        if is_protected { Self::Protected } else { Self::Whole }
    }
}

pub fn record(passage: &ChapterItems, earlier: &[Rc<Chapter>]) -> ChapterContent {
    let transcript = passage.transcript;
    let mut quoted = Quoted::default();
    for line in earlier.iter().flat_map(|chapter| &chapter.content.lines) {
        quoted.add(line);
    }
    let mut recorder = Recorder {
        passage,
        quoted,
        last_call_of_step: None,
        users_message: None,
        content: ChapterContent::default(),
        calls: CallLines::default(),
        open_items: OpenItems::after(earlier),
    };
    let mut ranking = Ranking::default();
    for secret in earlier.last().iter().flat_map(|chapter| chapter.content.secrets.each()) {
        ranking.add_secret(secret);
        recorder.calls.secrets.add(secret);
    }
    let end = passage.items.last().map_or(0, |&(last, _)| transcript.tokens_before(last));
    for &(item, coverage) in &passage.items {
        if coverage == Coverage::PlaceOnly {
            recorder.mark_place(item);
            continue;
        }
        each_secret(transcript, item, &mut |secret| {
            ranking.add_secret(secret);
            recorder.calls.secrets.add(secret);
        });
        recorder.add(item, coverage);
        let age = (end - transcript.tokens_before(item)) as f32;
        ranking.add_item(transcript, item, 1.0 / (1.0 + age / HALF_FRESH_TOKENS));
    }
    recorder.calls.finish(&mut recorder.content.lines);
    recorder.content.lines.extend(recorder.open_items.line());
    ChapterContent { names: ranking.finish(), secrets: recorder.calls.secrets, ..recorder.content }
}

struct Recorder<'a> {
    passage: &'a ChapterItems<'a>,
    quoted: Quoted,
    /// For the step and the message that were last asked about. Each can have very many parts.
    last_call_of_step: Option<(StepIndex, Option<ItemIndex>)>,
    users_message: Option<(MessageIndex, bool)>,
    content: ChapterContent,
    /// The newest calls, which may yet come to share a line.
    calls: CallLines<'a>,
    open_items: OpenItems,
}

impl<'a> Recorder<'a> {
    fn add(&mut self, item: ItemIndex, coverage: Coverage) {
        let transcript = self.passage.transcript;
        let part = transcript.part(item);
        let digest_role = DigestRole::of(transcript, item);
        let is_pinned = transcript.message_of(item).is_pinned || coverage == Coverage::Protected;
        if is_pinned && digest_role != DigestRole::Attachment {
            return self.add_pinned(item, digest_role);
        }
        // What governs the task is still quoted below, since the caller's line cannot stand for that.
        if digest_role != DigestRole::Work && transcript.own_outcome(item).is_some() {
            self.calls.add_result(transcript, item, false, &mut self.content.lines);
        }
        match digest_role {
            DigestRole::UserText => self.add_user_text(item, part.text.clone(), coverage),
            DigestRole::Host(kind) => self.add_host_text(item, kind),
            DigestRole::Summary => self.quote(item, Topic::User, Quote::of(QuoteKind::Summary, part.text.clone())),
            DigestRole::ModelText => self.add_model_text(item),
            DigestRole::Attachment => self.add_attachment(item),
            DigestRole::Rules => self.add_document(item, Topic::Governing, QuoteKind::Rules, unwrapped(&part.text)),
            DigestRole::DoubtfulRules => {
                self.add_document(item, Topic::Governing, QuoteKind::Output, unwrapped(&part.text))
            }
            DigestRole::Document => {
                self.add_document(item, Topic::Governing, QuoteKind::Document, unwrapped(&part.text))
            }
            DigestRole::Report => self.add_document(item, Topic::Answer, QuoteKind::Report, unwrapped(&part.text)),
            DigestRole::AgentMessage => {
                let source = Source::named(&one_line(&transcript.message_of(item).speaker, SOURCE_BYTES));
                self.quote(item, Topic::Answer, Quote::new(QuoteKind::Report, source, part.text.clone()));
            }
            DigestRole::Plan(plan) => self.add_plan(item, plan),
            DigestRole::Reply => self.add_reply(item),
            DigestRole::Refusal(reason) => self.add_refusal(item, reason),
            DigestRole::Work => self.add_work(item, coverage == Coverage::AlsoSent),
            DigestRole::Unknown => self.record(item, Topic::Lookup, "(other content)"),
            DigestRole::Nothing => {
                let is_answered = transcript.items[item].partner.is_some_and(|result| result < self.passage.horizon);
                if part.kind == PartKind::Call && !is_answered {
                    self.record(item, Topic::Command, &format!("{} UNANSWERED", describe_call(part)));
                }
            }
        }
    }

    fn add_work(&mut self, item: ItemIndex, is_also_sent: bool) {
        let transcript = self.passage.transcript;
        let (result, call) = (transcript.part(item), &transcript.call_of(item).tool);
        self.add_changed_files(item);
        let is_todo = call.meaning.kind == ToolKind::Plan && !result.tool.failed;
        if let Some(change) = is_todo.then(|| todos::change_in(&call.arguments, &result.text)).flatten() {
            self.open_items.apply(change);
        } else if !(is_also_sent && (is_todo || call.meaning.only_looks())) {
            // Where a look or a list stood among the others matters too little to tell of it twice.
            self.calls.add_result(transcript, item, is_also_sent, &mut self.content.lines);
        }
    }

    fn add_plan(&mut self, item: ItemIndex, plan: &Text) {
        let transcript = self.passage.transcript;
        let call = &transcript.call_of(item).tool;
        self.add_changed_files(item);
        self.add_document(item, Topic::Governing, QuoteKind::Plan, unwrapped(plan));
        // The answer to a proposed plan can lift a notice that forbade all changes.
        if call.meaning.kind == ToolKind::Plan {
            let answer = opening(transcript.part(item).text.trim(), POINTER_BYTES / 2);
            self.record(item, Topic::Deed, &format!("{} -> {}", name_of(call), one_line(answer, POINTER_BYTES)));
        }
    }

    /// Without the ask, the steps after it would make no sense. Without its place, system text could seem to be newer
    /// than what lifted it.
    fn mark_place(&mut self, item: ItemIndex) {
        let transcript = self.passage.transcript;
        let start = fenced_line(&transcript.part(item).text, POINTER_BYTES / 2);
        if DigestRole::of(transcript, item) == DigestRole::UserText {
            self.record(
                item,
                Topic::Permanent,
                &format!("(the user's message that opens \"{start}\", in full further on)"),
            );
        } else if transcript.items[item].role == Role::System && !start.is_empty() {
            self.record(item, Topic::Lookup, &format!("(it was here that the system message \"{start}\" was given)"));
        }
    }

    fn add_user_text(&mut self, item: ItemIndex, text: Text, coverage: Coverage) {
        let echo = match coverage {
            Coverage::Overdue => Echo::FurtherUp,
            Coverage::AlsoSent => Echo::AlsoSent,
            _ => Echo::None,
        };
        let quote = Quote::of(QuoteKind::User, text).said_by(&self.passage.transcript.message_of(item).speaker);
        self.quote(item, Topic::User, Quote { echo, ..quote });
    }

    fn add_host_text(&mut self, item: ItemIndex, kind: HostText) {
        let text = &self.passage.transcript.part(item).text;
        let is_short = text.chars().nth(SHORT_TEXT_CHARACTERS).is_none();
        match kind {
            HostText::Rules { end, .. } if is_short && !text[end..].trim().is_empty() => {
                self.add_user_text(item, text.clone(), Coverage::Whole);
            }
            HostText::Rules { name, end } => {
                let source = Source::named(&one_line(name.trim_start_matches("# "), SOURCE_BYTES));
                let rules = if end == text.len() { text.clone() } else { text.slice(0..end) };
                let quote = Quote::new(QuoteKind::HostRules, source, rules);
                if !self.quoted.has_as_newest(&quote) {
                    self.quote(item, if is_short { Topic::User } else { Topic::Governing }, quote);
                }
                if !text[end..].trim().is_empty() {
                    self.quote(item, Topic::User, Quote::of(QuoteKind::User, text[end..].trim().into()));
                }
            }
            HostText::Notice => {
                let quote = Quote::of(QuoteKind::Notice, text.clone());
                let is_in_users_turn = self.passage.transcript.items[item].role == Role::User;
                self.quote(item, if is_short && is_in_users_turn { Topic::Notice } else { Topic::Narration }, quote);
                if let Some(line) = self.content.lines.last_mut().filter(|_| !is_short) {
                    line.abridge(LONG_NOTICE_TOKENS * 2 / 3, LONG_NOTICE_TOKENS / 3);
                }
            }
        }
    }

    fn add_model_text(&mut self, item: ItemIndex) {
        let (transcript, horizon) = (self.passage.transcript, self.passage.horizon);
        let mut text = transcript.part(item).text.clone();
        let (topic, kind) = if self.is_beside_calls(item) {
            text = text.slice(0..remarks::without_announcement(&text).len());
            (Topic::Narration, QuoteKind::Assistant)
        } else if proposals::is_approved_plan(transcript, item, horizon) {
            (Topic::Governing, QuoteKind::Proposal)
        } else {
            (Topic::Answer, QuoteKind::Assistant)
        };
        if !text.is_empty() {
            self.quote(item, topic, Quote::of(kind, text).said_by(&transcript.message_of(item).speaker));
        }
    }

    fn add_attachment(&mut self, item: ItemIndex) {
        let transcript = self.passage.transcript;
        let (part, is_from_user) = (transcript.part(item), self.is_from_user(item));
        let start =
            if part.media.is_empty() { format!(": {}", fenced_line(&part.text, POINTER_BYTES)) } else { String::new() };
        let what = format!("(attached {}{start})", describe_attachment(part));
        self.record(item, if is_from_user { Topic::Permanent } else { Topic::Command }, &what);
    }

    /// Quotes what a call gave or proposed, unless the digest already holds just that.
    fn add_document(&mut self, item: ItemIndex, topic: Topic, kind: QuoteKind, body: Text) {
        let transcript = self.passage.transcript;
        let call = transcript.call_of(item);
        let quote = Quote::new(kind, source_of_document(call, transcript.document(item)), body);
        if self.quoted.has_as_newest(&quote) {
            self.record(item, Topic::Routine, &format!("{} (the same as above)", describe_call(call)));
        } else {
            self.quote(item, topic, quote);
        }
    }

    /// An answer means nothing without its question and the choices offered.
    fn add_reply(&mut self, item: ItemIndex) {
        let (result, call) = (self.passage.transcript.part(item), &self.passage.transcript.call_of(item).tool);
        let mut texts = Vec::new();
        call.arguments.each_string(&mut |text| texts.push(&**text));
        let exchange = format!("Asked: {}\nAnswer: {}", one_line(&texts.join(" | "), QUESTION_BYTES), &*result.text);
        let quote = Quote::new(QuoteKind::Reply, Source::named(&name_of(call)), exchange.as_str().into());
        self.quote(item, Topic::User, quote);
    }

    fn add_refusal(&mut self, item: ItemIndex, reason: &str) {
        let call = self.passage.transcript.call_of(item);
        // A plan is often refused only to be amended, and what follows then refers to it.
        if let Some(plan) =
            arguments::proposed_plan(&call.tool.arguments).filter(|_| call.tool.meaning.kind == ToolKind::Plan)
        {
            let source = Source::named(&format!("{}, not accepted", name_of(&call.tool)));
            self.quote(item, Topic::Governing, Quote::new(QuoteKind::Plan, source, plan.clone()));
        }
        let refused = format!("{} REFUSED by the user", describe_call(call));
        if reason.trim().is_empty() {
            self.record(item, Topic::Deed, &refused);
        } else {
            self.quote(item, Topic::User, Quote::new(QuoteKind::Reply, Source::named(&refused), reason.into()));
        }
    }

    fn add_pinned(&mut self, item: ItemIndex, digest_role: DigestRole) {
        let transcript = self.passage.transcript;
        let (part, call) = (transcript.part(item), transcript.call_of(item));
        let pinned = |source: &str, body| Quote::new(QuoteKind::Pinned, Source::named(source), body);
        let quote = match (part.kind, digest_role) {
            (PartKind::Call, _) => pinned(&name_of(&call.tool), call.tool.arguments_text()),
            (PartKind::Result, _) if part.tool.failed => {
                pinned(&format!("{} FAILED", describe_call(call)), part.text.clone())
            }
            (PartKind::Result, _) => pinned(&describe_call(call), part.text.clone()),
            (_, DigestRole::Nothing) => return,
            (_, DigestRole::UserText) => Quote::of(QuoteKind::PinnedUser, part.text.clone()),
            (_, DigestRole::ModelText) => pinned("assistant", part.text.clone()),
            _ => pinned("host", part.text.clone()),
        };
        if !quote.body.is_empty() || part.media.is_empty() {
            self.quote(item, Topic::Governing, quote);
        }
        if !part.media.is_empty() {
            let attached = format!("({} attached to the result of {})", part.media.len(), describe_call(call));
            self.record(item, Topic::Permanent, &attached);
        }
    }

    fn add_changed_files(&mut self, item: ItemIndex) {
        let (result, call) = (self.passage.transcript.part(item), &self.passage.transcript.call_of(item).tool);
        // Where a result is in doubt, its call's line shows it, and the list does not claim a change.
        let succeeded = || !result.tool.failed && (result.text.is_empty() || results::confirms_success(&result.text));
        if matches!(call.meaning.kind, ToolKind::Write | ToolKind::Edit) && succeeded() {
            for file in arguments::files_in(call.plain_arguments()) {
                self.content.add_changed(&path_end(file).into());
            }
        }
    }

    fn quote(&mut self, item: ItemIndex, topic: Topic, quote: Quote) {
        let part = self.passage.transcript.part(item);
        let is_counted = part.kind == PartKind::Text && quote.body.len() == part.text.len();
        let body_tokens = if is_counted { part.text_size.tokens } else { tokens::count(&quote.body) };
        let id = RecallId::of(self.passage.transcript, item);
        self.push(Line::quote(topic, quote, body_tokens, Some(id)).on(self.passage.transcript.day_of(item)));
    }

    fn record(&mut self, item: ItemIndex, topic: Topic, what: &str) {
        let id = RecallId::of(self.passage.transcript, item);
        self.push(
            Line::record(topic, &format!("- {what} {id}"), 1, Some((id, id))).on(self.passage.transcript.day_of(item)),
        );
    }

    fn push(&mut self, line: Line) {
        self.calls.finish(&mut self.content.lines);
        self.quoted.add(&line);
        self.content.lines.push(line);
    }

    /// Whether a call follows this item within its step.
    fn is_beside_calls(&mut self, item: ItemIndex) -> bool {
        let transcript = self.passage.transcript;
        let step = transcript.items[item].step;
        if self.last_call_of_step.is_none_or(|(known, _)| known != step) {
            let is_call = |&item: &ItemIndex| transcript.part(item).kind == PartKind::Call;
            self.last_call_of_step = Some((step, transcript.step_items(step).each().rfind(is_call)));
        }
        self.last_call_of_step.is_some_and(|(_, last_call)| last_call > Some(item))
    }

    fn is_from_user(&mut self, item: ItemIndex) -> bool {
        let transcript = self.passage.transcript;
        let (index, message) = (transcript.items[item].message, transcript.message_of(item));
        if self.users_message.is_none_or(|(known, _)| known != index) {
            self.users_message = Some((index, message.role == Role::User && !transcript.carries_tools_output(index)));
        }
        self.users_message.is_some_and(|(_, is_users)| is_users)
    }
}

/// A document as it is, without what the tool put around it and before its lines.
fn unwrapped(result: &Text) -> Text {
    let body = results::unwrap(result).body;
    match results::without_line_numbers(&body) {
        Some(plain) => plain.as_str().into(),
        None if body.len() == result.len() => result.clone(),
        None => Text::from(&*body),
    }
}
